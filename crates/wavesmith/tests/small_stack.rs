//! The library works on a thread with 128 KiB of stack, which is what musl gives.

use wavesmith::{Compiler, Error, Options, Source, Target};

fn compile(name: &str, text: &str) -> Result<Vec<u8>, Error> {
    let target = Target::new("gfx1100")?;
    Ok(Compiler::new().compile(&Source::new(name, text), &target, &Options::new())?.into_bytes())
}

/// Kernels whose expressions, statements and types nest this deep.
fn nested(depth: usize) -> [(&'static str, String); 3] {
    let nest = |open: &str, core: &str, close: &str| open.repeat(depth) + core + &close.repeat(depth);
    let expression = nest("(*p + ", "tanh(*p)", ")");
    let statement = nest("if (*p++) {", "*p = 1;", "}");
    let array = nest("[1 x ", "i32", "]");
    [
        ("a.cl", format!("kernel void k(global float *p) {{ *p = {expression}; }}")),
        ("a.hip", format!("__global__ void k(int *p) {{ {statement} }}")),
        (
            "a.ll",
            format!(
                "define amdgpu_kernel void @k(ptr %p) {{ store {array} zeroinitializer, ptr %p ret void }}"
            ),
        ),
    ]
}

fn on_small_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, work).unwrap().join().unwrap()
    })
}

#[test]
fn a_small_stack_gives_the_same_code() {
    for (name, text) in nested(50) {
        assert_eq!(on_small_stack(|| compile(name, &text)).unwrap(), compile(name, &text).unwrap());
    }
}

#[test]
fn nesting_past_the_limit_is_an_error_on_a_small_stack_too() {
    let [expression, _, array] = nested(100_000);
    for (name, text) in [expression, array] {
        let error = on_small_stack(|| compile(name, &text)).unwrap_err();
        assert_eq!(error.to_string(), compile(name, &text).unwrap_err().to_string());
    }
}
