//! `wavesmith disasm`.

use std::path::PathBuf;

use wavesmith::{CodeObject, Error, Target};

use super::settings::settings;
use super::status::Reported;
use super::{choose, hex, input, output};

/// Print a code object, a relocatable object or an offload bundle as assembly
#[derive(clap::Args)]
pub struct Arguments {
    /// A file, or `-` for standard input
    file: PathBuf,
    /// A file, or `-` for standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// The processor: of the bytes with --hex, or of the code object to take from a bundle
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Read text with one instruction a line, such as 0x00,0x00,0x81,0xbf
    #[arg(long, requires = "mcpu")]
    hex: bool,
    /// With --hex, features to switch, such as +wavefrontsize64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true, requires = "hex")]
    mattr: Vec<String>,
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let settings = settings(&arguments.mattr, None)?;
    let target = arguments.mcpu.as_ref().map(|processor| settings.target(processor)).transpose()?;
    output::spare_input(&arguments.file, &arguments.output)?;
    if arguments.hex
        && let Some(target) = &target
    {
        return Ok(output::stream(&arguments.output, |output| {
            hex::disassemble(&arguments.file, target, output)
        })?);
    }
    let text =
        input::parsed(&arguments.file, |bytes| listing(&CodeObject::read_all(bytes)?, target.as_ref()))?;
    Ok(output::write(&arguments.output, text.as_bytes())?)
}

/// The code objects for one target. A program may have several, one from each of its source files.
fn listing(objects: &[CodeObject], wanted: Option<&Target>) -> Result<String, Error> {
    let id = choose::target_id(objects.iter().map(CodeObject::target), wanted)?;
    let chosen = objects.iter().filter(|object| object.target().to_string() == id);
    let listings: Vec<_> = chosen.map(CodeObject::listing).collect();
    Ok(listings.join("\n; The next code object, which must be assembled by itself:\n"))
}
