//! The folder in the user's cache that stands in for an installation of ROCm.

use std::collections::HashSet;
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, elf};
use wavesmith::session::{Installation, RUNTIME_SONAME};
use wavesmith::{Error, ErrorKind};

use super::forwarder::{self, Function};

const SYMBOLS: &str = include_str!("symbols.txt");
/// The runtime's calls have this before their names in our library.
const PREFIX: &str = "wavesmith_";
const MISSING: &str = "wavesmith_missing";

const OLDER_SONAMES: [&str; 2] = ["libamdhip64.so.6", "libamdhip64.so.5"];
/// Our library has these libraries' functions under their own names.
const COMPILERS: [&str; 6] = [
    "libhiprtc.so",
    "libhiprtc.so.5",
    "libhiprtc.so.6",
    "libhiprtc.so.7",
    "libamd_comgr.so",
    "libamd_comgr.so.2",
];

/// All that CuPy's headers take from rocThrust.
const THRUST_NAMESPACE: &str = "\
#ifndef THRUST_NAMESPACE_BEGIN
#define THRUST_NAMESPACE_BEGIN namespace thrust {
#define THRUST_NAMESPACE_END }
#endif
";

pub struct Folder {
    path: PathBuf,
    /// It differs for each build of the library.
    pub build: String,
}

fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// The functions of ROCm's runtime. One that our library does not export says so when it is called.
fn runtime_functions(exports: &HashSet<&str>) -> Vec<Function> {
    let mut version = "";
    let mut functions = Vec::new();
    for word in SYMBOLS.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace) {
        if let Some(heading) = word.strip_suffix(':') {
            version = heading;
            continue;
        }
        let (name, ours) = word.split_once('=').unwrap_or((word, word.trim_end_matches("_spt")));
        let target = format!("{PREFIX}{ours}");
        let is_missing = !exports.contains(target.as_str());
        functions.push(Function {
            name,
            version,
            target: if is_missing { MISSING.into() } else { target },
            passes_name: is_missing,
        });
    }
    functions
}

/// Python's extension module is our library too, but it imports the interpreter's symbols. In a copy in which those
/// are weak, any program can load it. `None` for a library that has no such imports.
fn without_python(bytes: &[u8], library: &ElfFile64<LittleEndian>) -> Option<Vec<u8>> {
    const INFO_OFFSET: usize = 4;
    let is_python = |name: &str| name.trim_start_matches('_').starts_with("Py");
    let imports = library.dynamic_symbols().filter(|it| it.is_undefined() && it.name().is_ok_and(is_python));
    let (table, _) = library.section_by_name(".dynsym")?.file_range()?;
    let mut copy = None;
    for symbol in imports {
        let info = table as usize + symbol.index().0 * size_of::<elf::Sym64<LittleEndian>>() + INFO_OFFSET;
        copy.get_or_insert_with(|| bytes.to_vec())[info] = elf::STB_WEAK << 4 | symbol.elf_symbol().st_type();
    }
    copy
}

impl Folder {
    pub fn libraries(&self) -> PathBuf {
        self.path.join("lib")
    }

    pub fn programs(&self) -> PathBuf {
        self.path.join("bin")
    }

    pub fn caches(&self) -> PathBuf {
        self.path.join("caches")
    }

    /// Makes the folder for this build, unless it is there. It then replaces those of the installation's older builds.
    pub fn prepare(installation: &Installation) -> Result<Self, Error> {
        let Installation { library, command } = installation;
        let failed = |what: &str, path: &Path, cause: io::Error| {
            Error::new(ErrorKind::Io, format!("cannot {what} {}: {cause}", path.display()))
        };
        let file = fs::metadata(library).map_err(|cause| failed("read", library, cause))?;
        let build = digest((library, file.len(), file.modified().ok(), SYMBOLS, THRUST_NAMESPACE));
        let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
        let cache =
            cache.ok_or_else(|| Error::new(ErrorKind::Io, "exec needs HOME or XDG_CACHE_HOME to be set"))?;
        let parent = cache.join("wavesmith").join(format!("exec-{}", digest((library, command))));
        let folder = Self { path: parent.join(&build), build };
        if !folder.libraries().join(RUNTIME_SONAME).exists() {
            folder.make(&parent, installation).map_err(|cause| failed("set up", &folder.path, cause))?;
        }
        Ok(folder)
    }

    /// Another process may be doing the same, so the folder gets its name only when it is whole.
    fn make(&self, parent: &Path, installation: &Installation) -> io::Result<()> {
        fs::create_dir_all(parent)?;
        let draft = tempfile::tempdir_in(parent)?;
        self.write_libraries(&draft.path().join("lib"), &installation.library)?;
        self.write_hipcc(draft.path(), &installation.command)?;
        if let Err(cause) = fs::rename(draft.path(), &self.path)
            && !self.libraries().join(RUNTIME_SONAME).exists()
        {
            return Err(cause);
        }
        for entry in fs::read_dir(parent)?.flatten() {
            if entry.path() != self.path && !entry.file_name().as_bytes().starts_with(b".") {
                _ = fs::remove_dir_all(entry.path());
            }
        }
        Ok(())
    }

    fn write_libraries(&self, draft: &Path, library: &Path) -> io::Result<()> {
        let bytes = fs::read(library)?;
        let unfit =
            || io::Error::other(format!("{} is not this version's libwavesmith.so", library.display()));
        let file = ElfFile64::<LittleEndian>::parse(&*bytes).map_err(|_| unfit())?;
        let defined = file.dynamic_symbols().filter(|symbol| !symbol.is_undefined());
        let exports = HashSet::from_iter(defined.filter_map(|symbol| symbol.name().ok()));
        exports.get(MISSING).ok_or_else(unfit)?;

        fs::create_dir(draft)?;
        let library = match without_python(&bytes, &file) {
            Some(copy) => {
                const NAME: &str = "libwavesmith-without-python.so";
                fs::write(draft.join(NAME), copy)?;
                self.libraries().join(NAME)
            }
            None => library.into(),
        };
        let write = |soname: &str, functions: &[Function]| {
            fs::write(
                draft.join(soname),
                forwarder::library(soname, &library, functions).map_err(io::Error::other)?,
            )
        };
        let functions = runtime_functions(&exports);
        OLDER_SONAMES.iter().chain([&RUNTIME_SONAME]).try_for_each(|soname| write(soname, &functions))?;
        symlink(RUNTIME_SONAME, draft.join("libamdhip64.so"))?;
        COMPILERS.iter().try_for_each(|name| symlink(&library, draft.join(name)))?;

        // CuPy cannot be imported without these two.
        let tracer = [("roctracer_start", "hipProfilerStart"), ("roctracer_stop", "hipProfilerStop")].map(
            |(name, ours)| Function {
                name,
                version: "ROCTRACER_4.0",
                target: format!("{PREFIX}{ours}"),
                passes_name: false,
            },
        );
        write("libroctracer64.so.4", &tracer)?;
        write("librocfft.so.0", &[])
    }

    /// CuPy asks `hipcc` for its search path, and passes that on to hiprtc.
    fn write_hipcc(&self, draft: &Path, command: &[OsString]) -> io::Result<()> {
        let headers = draft.join("include/thrust/detail/config");
        fs::create_dir_all(&headers)?;
        fs::write(headers.join("namespace.h"), THRUST_NAMESPACE)?;

        let own = ["hipcc".into(), "-isystem".into(), self.path.join("include").into_os_string()];
        let words = command.iter().chain(&own).map(|word| word.as_bytes());
        let line = shlex::bytes::try_join(words).map_err(io::Error::other)?;
        let script = draft.join("bin/hipcc");
        fs::create_dir(draft.join("bin"))?;
        fs::write(&script, [b"#!/bin/sh\nexec ", &*line, b" \"$@\"\n"].concat())?;
        fs::set_permissions(script, fs::Permissions::from_mode(0o755))
    }
}
