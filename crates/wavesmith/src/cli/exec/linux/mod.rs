//! Puts our libraries in ROCm's place, runs the program, and reports what its journal says.

mod child;
mod folder;
mod forwarder;
mod summary;

use std::env;
use std::ffi::OsString;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use wavesmith::session::{INSTALLATION, Installation, Session};
use wavesmith::{Error, ErrorKind};

use self::folder::Folder;
use self::summary::Summary;
use crate::cli::output;
use crate::cli::status::Reported;

const NO_LIBRARY: &str = "\
exec needs libwavesmith.so, which `cargo install` does not install. Either
  - install the Python package, whose `wavesmith` command has it: `pip install .` in wavesmith's source, or
  - run `cargo build --release -p libwavesmith` there, and then copy target/release/libwavesmith.so beside this
    command, or name it with --library";

fn io_error(what: impl std::fmt::Display) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::new(ErrorKind::Io, format!("cannot {what}: {cause}"))
}

fn installation(library: Option<PathBuf>) -> Result<Installation, Error> {
    let own = env::current_exe().map_err(io_error("find this command"))?;
    let beside =
        || Installation { library: own.with_file_name("libwavesmith.so"), command: vec![own.clone().into()] };
    let found = INSTALLATION.get().cloned().unwrap_or_else(beside);
    let library = match library {
        Some(path) => path.canonicalize().map_err(io_error(format!("read {}", path.display())))?,
        None => found.library.canonicalize().map_err(|_| Error::new(ErrorKind::Io, NO_LIBRARY))?,
    };
    Ok(Installation { library, ..found })
}

fn set_variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

/// Each client finds the runtime and the compiler in its own way.
fn point_at(folder: &Folder, command: &mut Command) -> Result<(), Error> {
    for (list, own) in [
        ("LD_LIBRARY_PATH", folder.libraries()),
        ("LIBRARY_PATH", folder.libraries()),
        ("PATH", folder.programs()),
    ] {
        let others = Vec::from_iter(set_variable(list).iter().flat_map(env::split_paths));
        let joined = env::join_paths([own].into_iter().chain(others));
        command.env(
            list,
            joined.map_err(|cause| Error::new(ErrorKind::Io, format!("cannot set {list}: {cause}")))?,
        );
    }
    let runtime = folder.libraries().join("libamdhip64.so");
    command.env("HIP_PATH", &runtime).env("TRITON_LIBHIP_PATH", &runtime);
    command.env("COMGR_PATH", folder.libraries().join("libamd_comgr.so"));
    Ok(())
}

/// Code from our compiler must never reach a real GPU through a client's cache, nor LLVM's code stand in for ours.
fn separate_caches(folder: &Folder, session: &Session, command: &mut Command) {
    let kind = if session.instruments() { "" } else { "-plain" };
    let own = format!("wavesmith-{}-{}{kind}", folder.build, session.target.replace(':', "_"));
    for (variable, client) in [("TRITON_CACHE_DIR", "triton"), ("CUPY_CACHE_DIR", "cupy")] {
        command.env(
            variable,
            set_variable(variable).map_or(folder.caches().join(client), PathBuf::from).join(&own),
        );
    }
    let database = set_variable("CACHEDB").map_or(folder.caches().join("tinygrad.db"), PathBuf::from);
    let name = Path::new(database.file_name().unwrap_or_default());
    command.env("CACHEDB", database.with_file_name(format!("{own}-{}", name.display())));
}

pub fn run(words: &[OsString], library: Option<PathBuf>, mut session: Session) -> Result<(), Reported> {
    let folder = Folder::prepare(&installation(library)?)?;
    let journal = tempfile::NamedTempFile::new().map_err(io_error("make a temporary file"))?;
    session.journal = Some(std::path::absolute(journal.path()).map_err(io_error("find a temporary file"))?);

    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(session.environment()).env("HCC_AMDGPU_TARGET", &session.target);
    point_at(&folder, &mut command)?;
    separate_caches(&folder, &session, &mut command);
    let status = child::run(command).map_err(|cause| {
        // As a shell does.
        let status = if cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 };
        output::report(format_args!("{}\n", io_error(format!("run {}", words[0].display()))(cause)));
        Reported::status(status)
    })?;

    let summary = Summary::read(BufReader::new(journal));
    output::report(format_args!("{}", summary.text(&session)));
    match summary.faults {
        0 => child::end_like(status),
        _ => Err(Reported::FAULT),
    }
}
