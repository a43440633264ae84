//! Kernel C from source to values on the emulator, and its diagnostics.

use wavesmith::{Compiler, Emit, Error, Launch, Options, Output, Source, Target};

fn compile(name: &str, text: &str, options: &Options) -> Result<Output, Error> {
    Compiler::new().compile(&Source::new(name, text), &Target::new("gfx1100").unwrap(), options)
}

/// Runs a file of `data/`, whose kernel writes the line of each failed `CHECK` and then counts them all.
fn run_checks(name: &str, text: &str, options: Options) {
    let options = options.define("CHECK(...)", "(out[0]++, (__VA_ARGS__) || (out[++out[1] + 1] = __LINE__))");
    let code = compile(name, text, &options).unwrap_or_else(|error| panic!("{error}"));
    let mut out = vec![0; 4096];
    Launch::new()
        .strict(true)
        .block([32, 1, 1])
        .buffer(&mut out)
        .value(1i32.to_le_bytes())
        .run(code.bytes())
        .unwrap();
    let words: Vec<_> =
        out.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap()) as usize).collect();
    let failed: Vec<_> =
        words[2..2 + words[1]].iter().map(|line| text.lines().nth(line - 1).unwrap()).collect();
    assert!(failed.is_empty(), "{failed:#?}");
    assert_eq!(words[0], text.matches("CHECK(").count());
}

#[test]
fn opencl_c_gives_the_values_that_it_specifies() {
    run_checks("language.cl", include_str!("data/language.cl"), Options::new().flag("-cl-std=CL2.0"));
}

#[test]
fn opencl_built_in_functions_give_the_values_that_it_specifies() {
    run_checks("functions.cl", include_str!("data/functions.cl"), Options::new().flag("-cl-std=CL2.0"));
}

#[test]
fn hip_gives_the_values_that_cpp_specifies() {
    run_checks("language.hip", include_str!("data/language.hip"), Options::new());
}

#[test]
fn macros_expand_as_c_specifies() {
    for (text, expected) in [
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2*9*g"),
        ("#define x x+1\n#define id(a) a\nid(x) id(id)(1)", "x+1id(1)"),
        ("#define s(a) #a\ns( \"q\\n\"  + 'c' )", r#""\"q\\n\"+'c'""#),
        ("#define c(a,b,d) a##b##d\nc(,,) c(1,,3) c(,x,) c(<,<,=)", "13x<<="),
        ("#define p(f,...) g(f,##__VA_ARGS__)\np(1) p(1,2,3)", "g(1)g(1,2,3)"),
        ("#define o(...) [__VA_OPT__(x,)__VA_ARGS__]\no() o(1)", "[][x,1]"),
        ("// a\r#define b \\\r\n 1 // c \\\r\n d\r\nb", "1"),
        ("#if -1 < 0u || 0 && 1/0\na\n#elif defined(__gfx1100__) && 2 <= 2\nb\n#else\nc\n#endif", "b"),
        ("#define n 40\n#line n \"a.c\"\n__LINE__\n# 7\n__FILE__ __LINE__", r#"40"a.c"7"#),
        ("#if 0\n#if '\n#else\n#endif\n#else\nlo\\\nng __LINE__\n#endif", "long7"),
        (
            "__has_builtin(__builtin_amdgcn_permlane64) __has_builtin(__builtin_amdgcn_mfma_f32_4x4x1f32)",
            "10",
        ),
    ] {
        let output = compile("m.cl", text, &Options::new().emit(Emit::Preprocessed)).unwrap();
        assert_eq!(
            String::from_utf8_lossy(output.bytes()).split_whitespace().collect::<String>(),
            expected,
            "{text}"
        );
    }
}

#[test]
fn each_error_is_reported_once_with_its_place() {
    let text = "#define TWICE(x) (x + missing)
kernel void k(global int *out, float f) {
  int count = TWICE(1);
  out[f] = 1;
  if (cuont) { out[0] = 2; } else { out[0] = 3; }
  __builtin_amdgcn_s_sleep(count);
  local int *near = out;
  count = 1
}
kernel void matrix(float f) { float4 zero=0; __builtin_amdgcn_mfma_f32_4x4x1f32(f, f, zero, 0, 0, 0); }
kernel void reduction(float f) { __builtin_amdgcn_trig_preopf(f, 0); }";
    let error = compile("e.cl", text, &Options::new()).unwrap_err();
    let found: Vec<_> =
        error.diagnostics().iter().map(|d| (d.line().unwrap(), d.column().unwrap(), d.message())).collect();
    assert_eq!(
        found,
        [
            (3, 15, "unknown name `missing`"),
            (4, 6, "`[]` cannot take `global int *` and `float`"),
            (5, 7, "unknown name `cuont`"),
            (6, 3, "this argument is not a constant expression"),
            (7, 14, "cannot convert `global int *` to `local int *`"),
            (9, 1, "expected `;`, found `}`"),
            (
                10,
                46,
                "`__builtin_amdgcn_mfma_f32_4x4x1f32` needs the feature `mai-insts`, which this gfx1100 target lacks"
            ),
            (11, 34, "no AMD GPU has an instruction for `__builtin_amdgcn_trig_preopf`"),
        ]
    );
    for note in ["expanded from this macro", "did you mean `count`?", "it is available on gfx908"] {
        assert!(error.to_string().contains(note), "{error}");
    }
}

#[test]
fn a_name_that_an_error_kept_from_being_declared_is_not_reported_too() {
    let text =
        "kernel void k(global int *out, int n) { int tile[n]; tile[0] = 1; *out = tile[1]; *out = other; }";
    let error = compile("e.cl", text, &Options::new()).unwrap_err();
    let found: Vec<_> = error.diagnostics().iter().map(|diagnostic| diagnostic.message()).collect();
    assert_eq!(found, ["this is not a constant expression", "unknown name `other`"]);
}

#[test]
fn a_function_that_no_kernel_reaches_is_checked_on_request() {
    let text = "void unused(void) { break; } kernel void k() {}";
    assert!(compile("u.cl", text, &Options::new()).is_ok());
    let error = compile("u.cl", text, &Options::new().flag("--check-all")).unwrap_err();
    assert_eq!(error.diagnostics()[0].column(), Some(21), "{error}");
}

#[test]
fn warning_options_change_what_is_an_error() {
    let text = "kernel void k(global int *a) { global float *b = a; *b = 1; }";
    assert!(compile("w.cl", text, &Options::new()).is_err());
    let lenient = Options::new().flag("-Wno-error=incompatible-pointer-types");
    assert_eq!(compile("w.cl", text, &lenient).unwrap().warnings().len(), 1);
    assert!(compile("w.cl", text, &lenient.flag("-w")).unwrap().warnings().is_empty());
}

#[test]
fn a_kernel_without_c_linkage_has_its_itanium_name() {
    let text = "struct P { int a; }; __global__ void add(const float *a, const float *b, float *c, P p, P *q, size_t n) {}";
    let listing = compile("n.hip", text, &Options::new().emit(Emit::Assembly)).unwrap().into_bytes();
    assert!(String::from_utf8_lossy(&listing).contains(".amdhsa_kernel _Z3addPKfS0_Pf1PPS2_m\n"));
}

#[test]
fn deep_nesting_is_an_error_on_a_small_stack() {
    for (open, close) in
        [("(", ")"), ("-", " "), ("1?", ":1"), ("abs(", ")"), ("*o=", ""), ("(int)", ""), ("1&&(", ")")]
    {
        let text = format!(
            "kernel void k(global int *o) {{ {} 1 {}; }}",
            format!("{open} ").repeat(5000),
            close.repeat(5000)
        );
        let error = compile("d.cl", &text, &Options::new()).unwrap_err();
        assert!(error.diagnostics()[0].message().starts_with("this is nested more"), "{open}");
    }
}

#[test]
fn a_source_with_any_one_token_left_out_compiles_or_is_refused() {
    for (name, text) in
        [("l.cl", include_str!("data/language.cl")), ("l.hip", include_str!("data/language.hip"))]
    {
        let options = Options::new().flag("-cl-std=CL2.0").define("CHECK(...)", "*out += (__VA_ARGS__)");
        let tokens: Vec<_> = text.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_').collect();
        for skipped in (0..tokens.len()).step_by(7) {
            let damaged = [&tokens[..skipped], &tokens[skipped + 1..]].concat().concat();
            if let Err(error) = compile(name, &damaged, &options) {
                assert!(error.diagnostics().iter().all(|diagnostic| diagnostic.line().is_some()), "{error}");
            }
        }
    }
}

#[test]
fn explain_knows_builtins_and_intrinsics() {
    let builtin = wavesmith::explain("__builtin_amdgcn_sdot4").unwrap();
    assert!(
        builtin.starts_with("i32 sdot4(i32, i32, i32, const bool)\n") && builtin.contains("gfx906"),
        "{builtin}"
    );
    assert!(wavesmith::explain("llvm.amdgcn.rcp.f32").unwrap().contains("__builtin_amdgcn_rcpf"));
}
