//! Writing results without ever leaving half a file.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::LazyLock;

use wavesmith::{Error, ErrorKind, Output};

/// Writes to standard error, where a failure could not be reported.
pub fn report(text: impl std::fmt::Display) {
    _ = io::stderr().write_all(text.to_string().as_bytes());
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

/// As [`write`], for output that comes in pieces. `produce` can fail with an [`Error`] inside its own.
pub fn stream(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let result = if path == Path::new("-") {
        // A reader that has seen enough, such as `head`, is no failure.
        let written = produce(&mut io::stdout()).and_then(|()| io::stdout().flush());
        written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
    } else {
        match fs::symlink_metadata(path) {
            Ok(old) if !old.is_file() => match fs::canonicalize(path) {
                Ok(real) if real.is_file() => replace(&real, produce),
                // A device or a pipe cannot be replaced.
                _ => fs::File::create(path).and_then(|mut file| produce(&mut file)),
            },
            _ => replace(path, produce),
        }
    };
    let unwritable = |error| Error::new(ErrorKind::Io, format!("cannot write {}: {error}", path.display()));
    result.map_err(|error| error.downcast().unwrap_or_else(unwritable))
}

fn replace(path: &Path, produce: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    static SUFFIX: LazyLock<String> = LazyLock::new(|| format!(".{}.tmp", std::process::id()));
    let mut temporary = path.as_os_str().to_owned();
    temporary.push(&*SUFFIX);
    let result = fs::File::create(&temporary)
        .and_then(|mut file| produce(&mut file))
        .and_then(|()| fs::rename(&temporary, path));
    if result.is_err() {
        _ = fs::remove_file(&temporary);
    }
    result
}
