//! `wavesmith report`: one HTML page that needs no other file and runs no script.

mod figures;
mod page;
mod words;

use std::path::PathBuf;

use wavesmith::{CodeObject, Error, ErrorKind, Kernel, Options};
use wavesmith_inspect::Function;
use wavesmith_object::Object;

use self::page::{Described, page};
use super::settings::ProgramArguments;
use super::status::Reported;
use super::{input, output};

/// Write an HTML page on each kernel's occupancy, register pressure, control flow and spills
#[derive(clap::Args)]
pub struct Arguments {
    /// A code object, an offload bundle, assembly (.s), or with --mcpu a source to compile first
    file: PathBuf,
    /// A file, or `-` for standard output [default: the input's name with .html, in this directory]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramArguments,
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let file = &arguments.file;
    let name = input::file_name(&arguments.file);
    let path = arguments.output.clone().unwrap_or_else(|| PathBuf::from(name).with_extension("html"));
    output::spare_input(file, &path)?;
    let bytes = arguments.program.code_object(file, |_| Options::new())?;
    let named = |error: String| input::about(file, &Error::new(ErrorKind::Input, error));
    let described = CodeObject::read_all(&bytes).map_err(|error| input::about(file, &error))?;
    let objects = wavesmith_object::code_objects(&bytes).map_err(|error| named(error.to_string()))?;
    let mut all = Vec::new();
    for (object, described) in objects.iter().zip(described) {
        all.extend(functions(object, &described.kernels()?));
    }
    if all.is_empty() {
        return Err(named("it has no functions".into()).into());
    }
    output::write(&path, page(&name.to_string_lossy(), &all).as_bytes())?;
    if arguments.output.is_none() {
        output::report(format_args!("wrote {}\n", path.display()));
    }
    Ok(())
}

/// The kernels come first.
fn functions<'a>(object: &'a Object, kernels: &[Kernel]) -> Vec<Described<'a>> {
    let describe = |function: Function<'a>| {
        let kernel = kernels.iter().find(|kernel| kernel.name == function.name).cloned();
        Described { function, kernel }
    };
    let mut functions: Vec<_> = wavesmith_inspect::functions(object).into_iter().map(describe).collect();
    functions.sort_by_key(|function| function.kernel.is_none());
    functions
}
