//! Compiles each file of `data/areas/` and runs it on the emulator.
//!
//! A file has one `KERNEL`, in which `one` is 1 though the compiler cannot know that, and each `CHECK` must hold.
//! `FN` marks its other functions, so that the same file tests inlined code and both calling conventions.

use wavesmith::{CodeObject, Compiler, Emit, Launch, Options, Source, Target};

const OUTPUT_BYTES: usize = 1024;

/// Counts the checks in `out[0]`, and the failed ones in `out[1]`, after which come their lines.
const CHECK: &str = "(out[0]++, (__VA_ARGS__) || (out[++out[1] + 1] = __LINE__))";

fn run_area(name: &str, text: &str, specifiers: &str, emit: Emit, processor: &str) {
    let options = Options::new()
        .emit(emit)
        .define("FN", specifiers)
        .define("KERNEL", "extern \"C\" __global__ void test(int *out, int one)")
        .define("CHECK(...)", CHECK);
    let output =
        Compiler::new().compile(&Source::new(name, text), &Target::new(processor).unwrap(), &options);
    let mut code = output.unwrap_or_else(|error| panic!("{error}")).into_bytes();
    if emit == Emit::Object {
        code = CodeObject::link(&[CodeObject::read(&code).unwrap()]).unwrap();
    }
    let mut out = vec![0; OUTPUT_BYTES];
    Launch::new().block([1, 1, 1]).buffer(&mut out).value(1i32.to_le_bytes()).run(&code).unwrap();
    let words: Vec<_> = out.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word) as usize).collect();
    let failed: Vec<_> =
        words[2..2 + words[1]].iter().map(|line| text.lines().nth(line - 1).unwrap()).collect();
    assert!(failed.is_empty(), "with `{specifiers}` as {emit:?}: {failed:#?}");
    assert_eq!(words[0], text.matches("CHECK(").count());
}

macro_rules! areas {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let name = concat!(stringify!($name), ".hip");
            let text = include_str!(concat!("data/areas/", stringify!($name), ".hip"));
            run_area(name, text, "__device__", Emit::CodeObject, "gfx1100");
            run_area(name, text, "__device__ __noinline__", Emit::CodeObject, "gfx942");
            run_area(name, text, "__device__ __noinline__", Emit::Object, "gfx1201");
        }
    )*};
}

areas! { atomics bit_fields control lifetimes member_pointers numbers passing references statics templates virtuals }
