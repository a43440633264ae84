//! `wavesmith link`.

use std::path::PathBuf;

use wavesmith::CodeObject;

use super::status::Reported;
use super::{input, output};

/// Link relocatable objects into one code object
#[derive(clap::Args)]
pub struct Arguments {
    /// Objects from `--emit obj`, or from LLVM
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A file, or `-` for standard output
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    arguments.files.iter().try_for_each(|file| output::spare_input(file, &arguments.output))?;
    let objects = arguments.files.iter().map(|path| input::parsed(path, CodeObject::read));
    let linked = CodeObject::link_with_warnings(&objects.collect::<Result<Vec<_>, _>>()?)?;
    output::warnings(&linked);
    Ok(output::write(&arguments.output, linked.bytes())?)
}
