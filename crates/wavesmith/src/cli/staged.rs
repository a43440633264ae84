//! A file that is written out of sight, and then takes its name in one step.
//!
//! `atomic-write-file` does this too, but always syncs the file and its folder. That was measured at 14 ms a file,
//! five times a whole small compilation. So naming and renaming come from `tempfile`, and syncing is the caller's choice.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempPath};

pub struct Staged {
    pub file: File,
    destination: PathBuf,
    replaces: bool,
    /// Its name until it is committed. Where it can do without one, a kill leaves nothing behind.
    temporary: Option<TempPath>,
}

impl Staged {
    /// The new file gets the permissions of the `old` one that it will replace.
    pub fn new(destination: PathBuf, old: Option<fs::Metadata>) -> io::Result<Self> {
        let (file, temporary) = match unnamed::create(&destination) {
            Some(file) => (file, None),
            None => {
                let (file, path) =
                    temporary_beside(&destination, |path| File::create_new(path))?.into_parts();
                (file, Some(path))
            }
        };
        if let Some(old) = &old {
            // Some file systems have no permissions to set.
            _ = file.set_permissions(old.permissions());
        }
        Ok(Self { file, destination, replaces: old.is_some(), temporary })
    }

    pub fn commit(self) -> io::Result<()> {
        let temporary = match self.temporary {
            Some(temporary) => temporary,
            None if !self.replaces && unnamed::link(&self.file, &self.destination).is_ok() => return Ok(()),
            // Only renaming can replace a file.
            None => {
                let link = |path: &Path| unnamed::link(&self.file, path).or_else(|_| copy(&self.file, path));
                temporary_beside(&self.destination, link)?.into_temp_path()
            }
        };
        // ext4 writes a file to disk before it is renamed over another, which takes a fifth of a small compilation.
        // After an exchange, it is the old file that goes with the temporary name.
        if self.replaces && unnamed::exchange(&temporary, &self.destination).is_ok() {
            return Ok(());
        }
        Ok(temporary.persist(&self.destination)?)
    }
}

fn temporary_beside<T>(
    path: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<NamedTempFile<T>> {
    Builder::new().prefix(".wavesmith.").suffix(".tmp").make_in(path.with_file_name("."), create)
}

/// Linking needs `/proc`, which a container may lack.
fn copy(mut file: &File, to: &Path) -> io::Result<()> {
    let mut copy = File::create_new(to)?;
    io::Seek::rewind(&mut file)?;
    let copied = io::copy(&mut file, &mut copy)
        .and_then(|_| copy.set_permissions(file.metadata()?.permissions()))
        .and_then(|()| copy.sync_all());
    copied.inspect_err(|_| _ = fs::remove_file(to))
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags};

    use std::fs::File;
    use std::io;
    use std::path::Path;

    /// Gives none on a file system that has no such files.
    pub fn create(beside: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        rustix::fs::open(beside.with_file_name("."), flags, Mode::from(0o666)).ok().map(File::from)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let source = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, source, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    pub fn exchange(a: &Path, b: &Path) -> io::Result<()> {
        Ok(rustix::fs::renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn exchange(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
