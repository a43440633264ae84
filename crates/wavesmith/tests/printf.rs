//! `printf` and `assert`, from source to the emulator's text. The expected text is glibc's.

use wavesmith::{Compiler, Error, ErrorKind, Launch, Options, Source, Target};

/// Runs a kernel that takes an `int`, which is 7, and gives what it printed.
fn run(name: &str, text: &str, lanes: u32, options: &Options) -> (String, Result<(), Error>) {
    let results = ["gfx942", "gfx1100"].map(|processor| {
        let mut printed = Vec::new();
        let code =
            Compiler::new().compile(&Source::new(name, text), &Target::new(processor).unwrap(), options);
        let result = code.and_then(|code| {
            Launch::new()
                .strict(true)
                .block([lanes, 1, 1])
                .value(7i32.to_le_bytes())
                .printed(&mut printed)
                .run(code.bytes())
        });
        (String::from_utf8(printed).unwrap(), result.map(|_| ()))
    });
    let [first, second] = results;
    assert_eq!(first.0, second.0);
    second
}

fn printed(name: &str, text: &str) -> String {
    let (text, result) = run(name, text, 1, &Options::new());
    result.map(|()| text).unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn conversions_print_as_in_c() {
    let cases = [
        (
            r#""%d %i %u|%5d|%-5d|%05d|%+d|% d|%.3d|%.0d", n, -n, -n, n, n, -n, n, n, n, 0"#,
            "7 -7 4294967289|    7|7    |-0007|+7| 7|007|",
        ),
        (
            r#""%x %#X %#o %#x %hhd %hu %ld %lx", 255, 255, 8, 0, 200 + n, -n, -(1L << 40), -1L"#,
            "ff 0XFF 010 0 -49 65529 -1099511627776 ffffffffffffffff",
        ),
        (
            r#""%f %.0f %#.0f %08.2f %e %.2E", n / 2.0f, 2.5, 3.0, -1.5, 12345.678, 1e-100"#,
            "3.500000 2 3. -0001.50 1.234568e+04 1.00E-100",
        ),
        (
            r#""%g %g %g %g %.3g %#g %G", 100000.0, 1e6, 0.0001, 0.00001, 999.9, 1.0, 0.0"#,
            "100000 1e+06 0.0001 1e-05 1e+03 1.00000 0",
        ),
        (
            r#""%a %.1a %A %a %f %05F", 1.0, 1.09375, -0.75, 0.0, -INFINITY, NAN"#,
            "0x1p+0 0x1.2p+0 -0X1.8P-1 0x0p+0 -inf   NAN",
        ),
        (
            r#""%c%3c|%s|%-6s|%.2s|%*d|%.*f|100%%:\t", 'a', 'b', "four", "", "abc", -3, n, 1, 0.25"#,
            "a  b|four|      |ab|7  |0.2|100%:\t",
        ),
    ];
    let calls: String = cases.iter().map(|case| format!("printf({}); printf(\"\\n\");", case.0)).collect();
    let expected: String = cases.iter().map(|case| format!("{}\n", case.1)).collect();
    assert_eq!(printed("p.cl", &format!("kernel void k(int n) {{ {calls} }}")), expected);
    assert_eq!(
        printed("p.hip", &format!("#include <stdio.h>\n__global__ void k(int n) {{ {calls} }}")),
        expected
    );
}

#[test]
fn opencl_prints_vectors() {
    let text = r#"kernel void k(int n) {
        printf("%v2hhd %v3hhu %#v4hx %.1v3hlf %v2hg %v2ld", (char2)(n, -1), (uchar3)(1, 2, 255), (ushort4)n,
               (float3)(n, 1, 2), (half2)(0.5h, n), (long2)(-n, 1L << 40));
    }"#;
    assert_eq!(printed("v.cl", text), "7,-1 1,2,255 0x7,0x7,0x7,0x7 7.0,1.0,2.0 0.5,7 -7,1099511627776");
}

#[test]
fn hip_prints_strings_that_are_no_literals_lane_by_lane() {
    let text = r#"extern "C" __device__ int printf(const char *, ...);
    __global__ void k(int n) {
        char own[] = "exactly8";
        own[n] = '0' + threadIdx.x;
        if (threadIdx.x != 2) printf("%s %s %d\n", own, threadIdx.x & 1 ? "odd" : "a longer string", threadIdx.x);
    }"#;
    let expected = "exactly0 a longer string 0\nexactly1 odd 1\nexactly3 odd 3\n";
    assert_eq!(run("s.hip", text, 4, &Options::new()).0, expected);
}

#[test]
fn a_failed_assertion_is_the_fault_and_keeps_earlier_text() {
    let body = "void k(int n) {\nprintf(\"before\\n\");\nassert(n == 7);\nassert(n % 2 == 0);\nprintf(\"after\\n\"); }";
    for (name, start) in [("a.hip", "\n__global__"), ("a.cl", "#include <assert.h>\nkernel")] {
        let text = format!("{start} {body}");
        let (printed, result) = run(name, &text, 1, &Options::new());
        let error = result.unwrap_err();
        assert_eq!((&*printed, error.kind()), ("before\n", ErrorKind::Fault), "{error}");
        let expected = format!("error: {name}:5: k: Device-side assertion `n % 2 == 0' failed. [trap]\n");
        assert!(error.to_string().starts_with(&expected), "{error}");
        assert_eq!(run(name, &text, 1, &Options::new().define("NDEBUG", "1")).0, "before\nafter\n");
    }
}

#[test]
fn a_format_that_does_not_suit_its_values_is_an_error() {
    for (call, message) in [
        (r#""%d %d", n"#, "the format takes 2 values, not 1"),
        (r#""%f", n"#, "the format has no conversion for `int` here"),
        (r#""%v4d", (int2)n"#, "the format has no conversion for `int2` here"),
        (r#""%n", &n"#, "`%n` is no conversion"),
        (r#""%s", &n"#, "`printf` needs a string literal"),
    ] {
        let text = format!("kernel void k(int n) {{ printf({call}); }}");
        assert_eq!(run("e.cl", &text, 1, &Options::new()).1.unwrap_err().diagnostics()[0].message(), message);
    }
}

#[test]
fn formats_in_llvm_ir_are_kept() {
    let text = r#"
        declare ptr addrspace(1) @__printf_alloc(i32)
        define amdgpu_kernel void @k(i32 %n) {
          %record = call ptr addrspace(1) @__printf_alloc(i32 8)
          %both = insertelement <2 x i32> <i32 1, i32 0>, i32 %n, i32 1
          store <2 x i32> %both, ptr addrspace(1) %record, align 4
          ret void
        }
        !llvm.printf.fmts = !{!0}
        !0 = !{!"1:1:4:n\\72 %d\\n"}"#;
    assert_eq!(printed("p.ll", text), "n: 7\n");
}
