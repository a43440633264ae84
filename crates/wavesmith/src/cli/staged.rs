//! A file that is written out of sight, and then takes its name in one step.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

pub struct Staged {
    pub file: File,
    destination: PathBuf,
    replaces: bool,
    /// Its name until it is committed. Where it can do without one, a kill leaves nothing behind.
    temporary: Option<PathBuf>,
}

impl Staged {
    /// The new file gets the permissions of the `old` one that it will replace.
    pub fn new(destination: PathBuf, old: Option<fs::Metadata>) -> io::Result<Self> {
        let (file, temporary) = match unnamed::create(&destination) {
            Some(file) => (file, None),
            None => {
                let temporary = temporary_name(&destination);
                (File::create(&temporary)?, Some(temporary))
            }
        };
        let staged = Self { file, destination, replaces: old.is_some(), temporary };
        // Some file systems have no permissions to set.
        _ = old.map(|old| staged.file.set_permissions(old.permissions()));
        Ok(staged)
    }

    pub fn commit(mut self) -> io::Result<()> {
        if self.temporary.is_none() {
            if !self.replaces && unnamed::link(&self.file, &self.destination).is_ok() {
                return Ok(());
            }
            // Only renaming can replace a file.
            let temporary = self.temporary.insert(temporary_name(&self.destination));
            unnamed::link(&self.file, temporary).or_else(|_| copy(&self.file, temporary))?;
        }
        self.temporary.iter().try_for_each(|temporary| fs::rename(temporary, &self.destination))?;
        self.temporary = None;
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        _ = self.temporary.as_ref().map(fs::remove_file);
    }
}

fn temporary_name(beside: &Path) -> PathBuf {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    beside.with_file_name(format!(".wavesmith.{}.{}.tmp", std::process::id(), COUNT.fetch_add(1, Relaxed)))
}

/// Linking needs `/proc`, which a container may lack.
fn copy(mut file: &File, to: &Path) -> io::Result<()> {
    io::Seek::rewind(&mut file)?;
    io::copy(&mut file, &mut File::create(to)?)?;
    fs::set_permissions(to, file.metadata()?.permissions())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use super::{File, Path, io};

    /// Gives none on a file system that has no such files.
    pub fn create(beside: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        rustix::fs::open(beside.with_file_name("."), flags, Mode::from(0o666)).ok().map(File::from)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let source = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, source, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(not(target_os = "linux"))]
mod unnamed {
    use super::{File, Path, io};

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
