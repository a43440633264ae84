//! The programs in `checks/`, which test the built-in headers, constant evaluation and the C++ ABI.
//!
//! Each function `int test_NAME(int one)` of a program gives the line of its first `CHECK` that fails, or 0. It runs
//! on the emulator, where the compiler cannot know `one`. If it is `constexpr`, it is also evaluated as a constant.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use wavesmith::{CodeObject, Compiler, Launch, Options, Source, Target};

/// One for each size of wave, and for each family of 8-bit floats that a chip may convert.
const PROCESSORS: [&str; 3] = ["gfx1100", "gfx942", "gfx1201"];

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/checks").join(name)
}

fn compile(name: &str, text: &str, processor: &str) -> Vec<u8> {
    let options =
        Options::new().flag("-std=c++20").define("CHECK(...)", "if (!(__VA_ARGS__)) return __LINE__");
    let output =
        Compiler::new().compile(&Source::new(name, text), &Target::new(processor).unwrap(), &options);
    output.unwrap_or_else(|error| panic!("{processor}: {error}")).into_bytes()
}

fn with_kernel(text: &str) -> String {
    let mut body = String::new();
    for line in text.lines() {
        let Some((specifier, rest)) = line.split_once(" int test_") else { continue };
        let name = rest.split('(').next().unwrap();
        if specifier == "constexpr" {
            writeln!(body, "static_assert(test_{name}(1) == 0);").unwrap();
        }
        writeln!(body, "if (int line = test_{name}(one)) *failed = line;").unwrap();
    }
    assert!(!body.is_empty(), "a program has tests");
    format!("{text}__global__ void run(int *failed, int one) {{\n{body}}}\n")
}

fn run(name: &str) {
    let text = std::fs::read_to_string(path(name)).unwrap();
    for processor in PROCESSORS {
        let code = compile(name, &with_kernel(&text), processor);
        let mut failed = [0; 4];
        let launch = Launch::new().block([64, 1, 1]).buffer(&mut failed).value(1i32.to_le_bytes());
        launch.run(&code).unwrap_or_else(|error| panic!("{name} on {processor}: {error}"));
        if let line @ 1.. = u32::from_le_bytes(failed) as usize {
            panic!("{name}:{line} fails on {processor}: {}", text.lines().nth(line - 1).unwrap());
        }
    }
}

fn run_all(folder: &str) {
    let entries = std::fs::read_dir(path(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names.iter().for_each(|name| run(&format!("{folder}/{name}")));
}

#[test]
fn the_standard_headers_do_what_the_standard_says() {
    run_all("std");
}

#[test]
fn the_hip_headers_do_what_hip_documents() {
    run_all("hip");
}

#[test]
fn constants_have_the_values_that_the_code_gives() {
    run_all("constants");
}

#[test]
fn classes_are_laid_out_as_by_clang() {
    run("abi/layout.hip");
}

#[test]
fn kernels_have_the_symbols_that_clang_gives() {
    let code = compile("symbols.hip", include_str!("checks/abi/symbols.hip"), "gfx1100");
    let kernels = CodeObject::read(&code).unwrap().kernels().unwrap();
    let mut symbols: Vec<_> = kernels.iter().map(|kernel| kernel.name.as_str()).collect();
    symbols.sort_unstable();
    assert_eq!(symbols, include_str!("checks/abi/symbols.txt").lines().collect::<Vec<_>>());
}

#[test]
fn an_evaluation_that_passes_a_limit_is_refused_by_its_name() {
    for (body, limit) in [
        ("while (true) {}", "takes more than 33554432 steps"),
        ("return f(n + 1);", "nests more than 2048 calls"),
        ("char all[1 << 30]; return all[(1 << 30) - 1] = 1;", "holds more than 4194304 values"),
    ] {
        let text =
            format!("constexpr int f(int n) {{ {body} }}\nstatic_assert(f(0));\n__global__ void k() {{}}");
        let options = Options::new().flag("-std=c++20");
        let output =
            Compiler::new().compile(&Source::new("k.hip", &text), &Target::new("gfx1100").unwrap(), &options);
        let error = output.unwrap_err().to_string();
        assert!(error.contains(limit) && error.contains("k.hip:2:"), "{error}");
    }
}
