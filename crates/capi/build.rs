//! Names the build by its version and a digest of the sources, for the keys of clients' caches.
//!
//! The digest covers only relative paths and contents, so it is the same wherever the same sources are built.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// Nothing in these can change what the compiler emits.
const SKIPPED: [&str; 3] = ["tests", "examples", "target"];

fn entries(directory: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(directory)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    paths.sort();
    Ok(paths)
}

fn add(path: &Path, digest: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        return entries(path)?.iter().try_for_each(|entry| add(entry, digest));
    }
    path.hash(digest);
    fs::read(path)?.hash(digest);
    Ok(())
}

fn main() -> io::Result<()> {
    let mut sources = vec![PathBuf::from("../../Cargo.lock")];
    for member in entries(Path::new(".."))?.iter().filter(|path| path.is_dir()) {
        sources.extend(entries(member)?);
    }
    let mut digest = DefaultHasher::new();
    for path in sources.iter().filter(|path| !SKIPPED.iter().any(|name| path.ends_with(name))) {
        println!("cargo::rerun-if-changed={}", path.display());
        add(path, &mut digest)?;
    }
    let version = env!("CARGO_PKG_VERSION");
    println!("cargo::rustc-env=WAVESMITH_BUILD_NAME=wavesmith-{version}-{:016x}", digest.finish());
    Ok(())
}
