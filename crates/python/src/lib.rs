//! `wavesmith._native`, on which the Python package builds its interface. It speaks in bytes and
//! tuples, and lets other Python threads run while it works.

mod device;
mod failure;
mod launch;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::PyDict;
use wavesmith::session::{INSTALLATION, Installation};
use wavesmith::{CodeObject, Error, ErrorKind, Language, Source, Target};
use wavesmith_capi::Request;
use wavesmith_runtime as _;

use self::failure::{Failure, Parts, detached, parts};

/// Gives the output and the warnings. The language `asm` is assembled, and none goes by the name.
#[pyfunction]
fn build(
    py: Python,
    name: &str,
    source: &[u8],
    language: Option<&str>,
    target: Option<&str>,
    options: Vec<PyBackedStr>,
) -> PyResult<(Vec<u8>, Vec<Parts>)> {
    let source = Source::new(name, source);
    let options = Vec::from_iter(options.iter().map(|option| &**option));
    let built = detached(py, || {
        let source = match language {
            None | Some("asm") => source,
            Some("llvm") => source.language(Language::Llvm),
            Some("opencl") => source.language(Language::OpenCl),
            Some("hip") => source.language(Language::Hip),
            Some(other) => return Err(Error::new(ErrorKind::Usage, format!("unknown language '{other}'"))),
        };
        let request = Request { source, target, options: &options };
        if language == Some("asm") { request.assemble() } else { request.compile() }
    })?;
    let warnings = parts(built.warnings());
    Ok((built.into_bytes(), warnings))
}

#[pyfunction]
fn bundle(py: Python, code_objects: Vec<PyBackedBytes>) -> PyResult<Vec<u8>> {
    detached(py, || wavesmith::bundle(&code_objects))
}

#[pyfunction]
fn disassemble(py: Python, code: &[u8]) -> PyResult<String> {
    detached(py, || {
        Ok(CodeObject::read_all(code)?.iter().map(CodeObject::listing).collect::<Vec<_>>().join("\n"))
    })
}

/// A dictionary with an entry for each of these fields.
macro_rules! fields {
    ($py:expr, $from:expr, $($field:ident)*) => {{
        let dictionary = PyDict::new($py);
        $(dictionary.set_item(stringify!($field), &$from.$field)?;)*
        dictionary
    }};
}

#[pyfunction]
fn inspect<'py>(py: Python<'py>, code: &[u8]) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let described = |object: &CodeObject| Ok((object.target().to_string(), object.kernels()?));
    let objects: Vec<_> = detached(py, || CodeObject::read_all(code)?.iter().map(described).collect())?;
    let kernels =
        objects.iter().flat_map(|(target, kernels)| kernels.iter().map(move |kernel| (target, kernel)));
    let described = kernels.map(|(target, kernel)| {
        let all = fields!(py, kernel, name code_size wave_size max_workgroup_size vgprs agprs sgprs lds_size
            scratch_size has_dynamic_stack occupancy limited_by);
        let arguments =
            kernel.arguments.iter().map(|it| Ok(fields!(py, it, name type_name kind offset size)));
        all.set_item("arguments", arguments.collect::<PyResult<Vec<_>>>()?)?;
        all.set_item("target", target).map(|()| all)
    });
    described.collect()
}

/// The processor, its wave size, its bytes of LDS, and the waves that fit on a SIMD.
#[pyfunction]
fn describe_target(py: Python, name: &str) -> PyResult<(String, u32, u32, u32)> {
    let target = detached(py, || Target::new(name))?;
    Ok((target.processor().into(), target.wave_size(), target.lds_size(), target.max_occupancy()))
}

/// `library` is this module's file, and `command` is what runs this function from a shell.
#[pyfunction]
fn command_line(
    py: Python,
    arguments: Vec<OsString>,
    library: PathBuf,
    command: Vec<OsString>,
) -> PyResult<u8> {
    _ = INSTALLATION.set(Installation { library, command });
    detached(py, || Ok(wavesmith::command_line(arguments)))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        Failure, build, bundle, command_line, describe_target, device::Device, device::Module, disassemble,
        inspect,
    };

    #[pymodule_export]
    const BUILD: &str = wavesmith_capi::BUILD;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
