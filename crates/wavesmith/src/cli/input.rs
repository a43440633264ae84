//! Reading inputs. The path `-` is standard input.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use wavesmith::{Error, Source};

pub fn is_standard(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What messages call it.
pub fn name(path: &Path) -> Cow<'_, str> {
    if is_standard(path) { "<stdin>".into() } else { path.to_string_lossy() }
}

/// What an output is named after.
pub fn file_name(path: &Path) -> &OsStr {
    if is_standard(path) { "stdin".as_ref() } else { path.file_name().unwrap_or_default() }
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if is_standard(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

pub fn source(path: &Path) -> Result<Source<'static>, Error> {
    Source::read_from(name(path).into(), open(path))
}

pub fn bytes(path: &Path) -> Result<Vec<u8>, Error> {
    // A pipe or a device may never end.
    const MAX_BYTES: u64 = 4 << 30;
    let mut bytes = Vec::new();
    let size = path.metadata().map_or(0, |file| file.len());
    let read = open(path).and_then(|input| {
        bytes.try_reserve_exact(size as usize)?;
        Ok(input.take(size.max(MAX_BYTES) + 1).read_to_end(&mut bytes)? as u64)
    });
    match read {
        Ok(len) if len <= size.max(MAX_BYTES) => Ok(bytes),
        Ok(_) => Err(Error::unreadable(name(path), "it has not ended after 4 GiB")),
        Err(error) => Err(Error::unreadable(name(path), error)),
    }
}

/// Names the file in an error that has no place.
pub fn about(path: &Path, error: &Error) -> Error {
    Error::new(error.kind(), format!("{}: {}", name(path), error.diagnostics()[0].message()))
}

pub fn parsed<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T, Error>) -> Result<T, Error> {
    parse(&bytes(path)?).map_err(|error| about(path, &error))
}
