//! OpenCL's images, group functions and options, and HIP's textures, from source to values on the emulator.

mod groups;
mod images;
mod options;
mod textures;

use wavesmith::{Compiler, Error, Options, Source, Target};

/// A chip is a processor, and after a space any features.
fn try_compile(name: &str, text: &str, chip: &str, flags: &[&str]) -> Result<Vec<u8>, Error> {
    let (processor, features) = chip.split_once(' ').unwrap_or((chip, ""));
    let options = flags.iter().fold(Options::new(), |options, flag| options.flag(flag));
    let output = Compiler::new().compile(
        &Source::new(name, text),
        &Target::with_features(processor, features)?,
        &options,
    )?;
    Ok(output.bytes().into())
}

fn compile(name: &str, text: &str, chip: &str, flags: &[&str]) -> Vec<u8> {
    try_compile(name, text, chip, flags).unwrap_or_else(|error| panic!("{chip}: {error}"))
}

fn bytes_of(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    words(bytes).into_iter().map(f32::from_bits).collect()
}
