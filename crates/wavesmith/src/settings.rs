//! Options as text. The command, the C library and the Python package all spell them this way.

use crate::{Assembler, Emit, Error, ErrorKind, Options, Source, Target};

/// Options that are given as strings, such as `--mattr=+cumode` or `-DN=4`.
///
/// ```
/// let mut settings = wavesmith::Settings::new();
/// settings.set("--mattr=+wavefrontsize64")?;
/// assert_eq!(settings.target("gfx1100")?.wave_size(), 64);
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Settings {
    emit: Emit,
    features: Vec<String>,
    triple: Option<String>,
    /// Those that only the compiler or only the assembler takes.
    others: Vec<String>,
}

/// A value of `--emit`.
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the command names files and shows help"))]
#[derive(Clone, Copy)]
pub(crate) struct OutputKind {
    pub name: &'static str,
    pub emit: Emit,
    pub extension: &'static str,
    pub help: &'static str,
}

impl OutputKind {
    pub const ALL: [Self; 3] = [
        Self { name: "hsaco", emit: Emit::CodeObject, extension: "hsaco", help: "A linked code object" },
        Self { name: "obj", emit: Emit::Object, extension: "o", help: "A relocatable object" },
        Self { name: "asm", emit: Emit::Assembly, extension: "s", help: "Assembly text" },
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name == name)
    }
}

/// Whether this is spelled as one of the options of clang that go to [`Options::flag`] as they are, other than
/// `-D`, `-U` and `-I`.
pub(crate) fn is_clang_flag(argument: &str) -> bool {
    const STARTS: [&str; 7] = ["-cl-", "-W", "-f", "-m", "-g", "-std=", "--std="];
    let is_whole = matches!(
        argument,
        "-w" | "-O0" | "-Ofast" | "--check-all" | "--instrument" | "-create-library" | "-enable-link-options"
    );
    is_whole || (STARTS.iter().any(|start| argument.starts_with(start)) && argument != "-fsyntax-only")
}

fn usage(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

impl Settings {
    /// No options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `--emit=KIND`, `--mattr=FEATURES`, `--triple=TRIPLE`, `--link=FILE`, `--include=FILE`, or anything
    /// that [`Options::flag`] takes. An unknown option is an error when the settings are used.
    pub fn set(&mut self, option: &str) -> Result<(), Error> {
        match option.split_once('=') {
            Some(("--emit", name)) => {
                let kind = OutputKind::named(name);
                self.emit =
                    kind.ok_or_else(|| usage(format!("--emit={name} is not hsaco, obj or asm")))?.emit;
            }
            Some(("--mattr", features)) => {
                self.features.extend(features.split_terminator(',').map(String::from))
            }
            Some(("--triple", triple)) => self.triple = Some(triple.into()),
            None if option == "-create-library" => self.emit = Emit::Object,
            _ => self.others.push(option.into()),
        }
        Ok(())
    }

    /// The kind of output.
    pub fn emit(&self) -> Emit {
        self.emit
    }

    /// A processor or a target id, with these features and this triple.
    pub fn target(&self, processor: &str) -> Result<Target, Error> {
        let target = Target::with_features(processor, &self.features.join(","))?;
        match &self.triple {
            Some(triple) => target.for_triple(triple),
            None => Ok(target),
        }
    }

    /// The options for compiling. This reads the files of `--link`.
    pub fn options(&self) -> Result<Options, Error> {
        let mut options = Options::new().emit(self.emit);
        for option in &self.others {
            options = match option.split_once('=') {
                Some(("--link", path)) => options.link(Source::read(path)?),
                Some(("--include", path)) => options.include(path),
                _ => options.flag(option),
            };
        }
        Ok(options)
    }

    /// An assembler for `processor`, or without one, for the target that `source` names.
    pub fn assembler(&self, source: &Source, processor: Option<&str>) -> Result<Assembler, Error> {
        let mut assembler = match processor {
            Some(processor) => Assembler::new(&self.target(processor)?),
            None if self.triple.is_some() => return Err(usage("a triple needs a target")),
            None => Assembler::for_source(source, &self.features.join(","))?,
        };
        for option in &self.others {
            let directory =
                option.strip_prefix("-I").ok_or_else(|| usage(format!("unknown option '{option}'")))?;
            assembler = assembler.include_directory(directory);
        }
        Ok(assembler)
    }
}
