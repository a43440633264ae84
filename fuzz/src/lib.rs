//! What the fuzz targets share. An input is a plain file, so that any real one is a seed, and
//! the command line reproduces a finding.

#[path = "../../crates/wavesmith/tests/random/mutate.rs"]
mod mutate;

use wavesmith::{Compiler, Emit, Error, ErrorKind, Options, Source, Target};

pub fn contains(input: &[u8], word: &str) -> bool {
    input.windows(word.len()).any(|window| window == word.as_bytes())
}

/// The processor that the input names first, or else one picked by its length.
pub fn target_of(input: &[u8]) -> Target {
    let named = input.windows(3).position(|window| window == b"gfx").and_then(|start| {
        let name = input[start..].split(|byte| !byte.is_ascii_alphanumeric()).next()?;
        Target::new(str::from_utf8(name).ok()?).ok()
    });
    // Bitcode comes in words of four bytes.
    named.or_else(|| Target::all().nth(input.len() / 4 % Target::all().count())).unwrap()
}

/// Whether the input could include a file from outside the working directory.
pub fn names_other_directories(input: &[u8]) -> bool {
    ["\"/", "</", "../"].iter().any(|start| contains(input, start))
}

/// Any refusal is fine, but not one that blames wavesmith.
pub fn accepted<T>(result: Result<T, Error>) -> Option<T> {
    let is_internal = |error: &Error| {
        error.kind() == ErrorKind::Internal || error.diagnostics()[0].message().starts_with("internal error")
    };
    result.inspect_err(|error| assert!(!is_internal(error), "{error}")).ok()
}

/// Takes the input through the whole compiler, with each pass verified. `name` picks the language, and the input
/// may name some options, as in a comment.
pub fn compile(name: &str, input: &[u8]) {
    let mut target = target_of(input);
    if contains(input, "amdpal") {
        target = target.for_triple("amdgcn-amd-amdpal").unwrap();
    }
    let emit = [Emit::CodeObject, Emit::Object, Emit::Assembly][input.len() % 3];
    let mut options = Options::new().emit(emit).parallel(false).verify(true);
    for flag in ["--check-all", "-std=c++20", "-cl-std=CL2.0"].into_iter().filter(|flag| contains(input, flag)) {
        options = options.flag(flag);
    }
    accepted(Compiler::new().compile(&Source::new(name, input), &target, &options));
}

/// Changes words and lines, and one time in four leaves the change to libFuzzer.
pub fn mutate_text(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if random.u8(..4) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let text = mutate::mutated(&data[..size], &mut |bound| random.usize(..bound));
    let size = text.len().min(max_size);
    data[..size].copy_from_slice(&text[..size]);
    size
}
