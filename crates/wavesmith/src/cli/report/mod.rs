//! `wavesmith report`: one HTML page that needs no other file and runs no script.

mod figures;
mod page;
mod source;
mod words;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use wavesmith::{CodeObject, Error, ErrorKind, Kernel, Options};
use wavesmith_emu::{ProfileLine, SourceMap};
use wavesmith_inspect::Function;
use wavesmith_object::Object;

use self::page::{Described, page};
use self::source::Annotation;
use super::settings::ProgramArguments;
use super::status::Reported;
use super::{input, output};

/// Write an HTML page on each kernel's source, occupancy, register pressure, control flow and spills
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
    let bytes = arguments.program.code_object(file, |_| Options::new().flag("-g"))?;
    output::write(&path, html(file, &bytes, &[])?.as_bytes())?;
    if arguments.output.is_none() {
        output::report(format_args!("wrote {}\n", path.display()));
    }
    Ok(())
}

/// The page on the code objects in `bytes`, which come from `file`. `profile` is that of a run, or empty.
pub fn html(file: &Path, bytes: &[u8], profile: &[ProfileLine]) -> Result<String, Error> {
    let named = |error: String| input::about(file, &Error::new(ErrorKind::Input, error));
    let described = CodeObject::read_all(bytes).map_err(|error| input::about(file, &error))?;
    let objects = wavesmith_object::code_objects(bytes).map_err(|error| named(error.to_string()))?;
    let objects = Vec::from_iter(objects.into_iter().map(with_addresses));
    let cycles = BTreeMap::from_iter(profile.iter().map(|line| (line.address, line.cycles)));
    let mut all = Vec::new();
    for (object, described) in objects.iter().zip(described) {
        all.extend(functions(object, &described.kernels()?, &cycles));
    }
    if all.is_empty() {
        return Err(named("it has no functions".into()));
    }
    Ok(page(&input::file_name(file).to_string_lossy(), &all))
}

/// Line tables have their addresses only once they are linked.
fn with_addresses(object: Object) -> Object {
    if object.linked || object.sections.iter().all(|section| section.name != ".debug_line") {
        return object;
    }
    let linked = wavesmith_object::link(&[&object]).and_then(|(bytes, _)| Object::read(&bytes));
    linked.unwrap_or(object)
}

/// The kernels come first.
fn functions<'a>(object: &'a Object, kernels: &[Kernel], cycles: &BTreeMap<u64, u64>) -> Vec<Described<'a>> {
    let places = SourceMap::new(object);
    let describe = |function: Function<'a>| {
        let kernel = kernels.iter().find(|kernel| kernel.name == function.name).cloned();
        let annotation = |address| Annotation {
            frames: if object.linked { places.frames(address) } else { Vec::new() },
            cycles: cycles.get(&address).copied(),
        };
        let annotations = function
            .flow
            .lines
            .iter()
            .map(|line| annotation(function.address + line.offset as u64))
            .collect();
        Described { function, kernel, annotations }
    };
    let mut functions: Vec<_> = wavesmith_inspect::functions(object).into_iter().map(describe).collect();
    functions.sort_by_key(|function| function.kernel.is_none());
    functions
}
