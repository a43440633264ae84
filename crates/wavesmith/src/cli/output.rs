//! Writing results without ever leaving half a file.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use wavesmith::{Diagnostic, Error, ErrorKind, Output};

use super::input::is_standard;
use super::staged::Staged;

/// Writes to standard error, where a failure could not be reported.
pub fn report(text: impl std::fmt::Display) {
    _ = io::stderr().write_all(text.to_string().as_bytes());
}

pub fn warning(message: impl std::fmt::Display) {
    report(format_args!("{}\n", Diagnostic::warning(message)));
}

pub fn warnings(built: &Output) {
    built.warnings().iter().for_each(|warning| report(format_args!("{warning}\n\n")));
}

/// Refuses an output that is the input under any name.
pub fn spare_input(input: &Path, output: &Path) -> Result<(), Error> {
    if output
        .canonicalize()
        .is_ok_and(|output| output.is_file() && input.canonicalize().is_ok_and(|input| input == output))
    {
        return Err(Error::new(
            ErrorKind::Usage,
            format!("the output would replace the input, {}", input.display()),
        ));
    }
    Ok(())
}

/// Replaces the file at `path` in one step; `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    stream(path, |output| output.write_all(bytes))
}

pub fn print(text: impl AsRef<[u8]>) -> Result<(), Error> {
    write(Path::new("-"), text.as_ref())
}

/// As [`write`], for output that comes in pieces. `produce` can fail with an [`Error`] inside its own.
pub fn stream(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut files = Files::default();
    files.stream(path, produce)?;
    files.commit()
}

/// Results that belong together. None replaces its file until all have been written.
#[derive(Default)]
pub struct Files<'a> {
    staged: Vec<(&'a Path, Staged)>,
    is_synced: bool,
}

impl<'a> Files<'a> {
    /// For results that could not be made again. They reach the disk before they replace anything, so a
    /// loss of power leaves the old contents or the new.
    pub fn synced() -> Self {
        Self { staged: Vec::new(), is_synced: true }
    }

    pub fn write(&mut self, path: &'a Path, bytes: &[u8]) -> Result<(), Error> {
        self.stream(path, |output| output.write_all(bytes))
    }

    fn stream(
        &mut self,
        path: &'a Path,
        produce: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Error> {
        // Where standard output is a file, replacing that would lose what else is written to it.
        let staged = if is_standard(path) || path == Path::new("/dev/stdout") {
            // A reader that has seen enough, such as `head`, is no failure.
            match produce(&mut io::stdout()).and_then(|()| io::stdout().flush()) {
                Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
                _ => Ok(None),
            }
        } else {
            stage(path, produce)
        };
        self.staged.extend(staged.map_err(|error| unwritable(path, error))?.map(|staged| (path, staged)));
        Ok(())
    }

    pub fn commit(self) -> Result<(), Error> {
        if self.is_synced {
            for (path, staged) in &self.staged {
                staged.file.sync_all().map_err(|error| unwritable(path, error))?;
            }
        }
        self.staged
            .into_iter()
            .try_for_each(|(path, staged)| staged.commit().map_err(|error| unwritable(path, error)))
    }
}

fn unwritable(path: &Path, error: io::Error) -> Error {
    let name = if is_standard(path) { "standard output".into() } else { path.to_string_lossy() };
    error
        .downcast()
        .unwrap_or_else(|error| Error::new(ErrorKind::Io, format!("cannot write {name}: {error}")))
}

/// Gives none for a device or a pipe, which cannot be replaced and is written at once.
fn stage(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<Option<Staged>> {
    let mut staged = match fs::symlink_metadata(path) {
        Ok(old) if !old.is_file() => match fs::canonicalize(path) {
            Ok(real) if real.is_file() => Staged::new(real, fs::metadata(path).ok())?,
            _ => return produce(&mut fs::File::create(path)?).map(|()| None),
        },
        old => Staged::new(path.into(), old.ok())?,
    };
    produce(&mut staged.file).map(|()| Some(staged))
}
