//! The flags that LLVM's tools share.
//!
//! They have one dash or two, and a value after `=` or in the next argument. A flag is accepted only if it is
//! obeyed or cannot change what the output means.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wavesmith::{Emit, Error, ErrorKind, Output, Source, Target};
use wavesmith_support::decoded;

use crate::cli::status::Reported;
use crate::cli::{examples, input, output};

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Arguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

impl Arguments {
    pub fn all(&self) -> &[OsString] {
        &self.arguments
    }
}

pub struct Tool {
    pub name: &'static str,
    /// Its flags, for `--help`.
    pub help: &'static str,
    /// The flags of its own whose value may be the next argument.
    pub with_values: &'static [&'static str],
    /// The letters that take a value with nothing between, as in `-O3`.
    pub prefixes: &'static str,
}

/// What both tools are told.
#[derive(Default)]
pub struct Invocation {
    input: Option<PathBuf>,
    pub output: Option<PathBuf>,
    triple: Option<String>,
    has_architecture: bool,
    processor: Option<String>,
    features: Vec<String>,
    /// None for `-filetype=null`.
    pub emit: Option<Emit>,
    /// The tool's own flags, with their values.
    pub others: Vec<(String, Option<String>)>,
}

pub fn usage(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

impl Tool {
    pub fn unsupported(&self, name: &str, value: Option<&str>) -> Error {
        let value = value.map(|value| format!("={value}")).unwrap_or_default();
        usage(format!("-{name}{value} is not supported; `wavesmith {} --help` lists what is", self.name))
    }

    /// Gives none if it has answered `--help` or `--version`.
    pub fn parse(&self, arguments: &Arguments) -> Result<Option<Invocation>, Error> {
        const WITH_VALUES: [&str; 8] =
            ["o", "mtriple", "triple", "march", "arch", "mcpu", "mattr", "filetype"];
        let mut found = Invocation { emit: Some(Emit::Assembly), ..Invocation::default() };
        let mut rest = arguments.arguments.iter();
        while let Some(argument) = rest.next() {
            let text = argument.to_string_lossy();
            let Some(flag) =
                text.strip_prefix("--").or(text.strip_prefix('-')).filter(|flag| !flag.is_empty())
            else {
                if found.input.replace(argument.into()).is_some() {
                    return Err(usage(format!("{} takes one input, and {text} is a second", self.name)));
                }
                continue;
            };
            let (name, mut value) = match flag.split_once('=') {
                Some((name, value)) => (name, Some(OsString::from(value))),
                None if flag.len() > 1 && flag.starts_with(|c| self.prefixes.contains(c)) => {
                    (&flag[..1], Some(flag[1..].into()))
                }
                None => (flag, None),
            };
            if value.is_none() && (WITH_VALUES.contains(&name) || self.with_values.contains(&name)) {
                value = Some(rest.next().ok_or_else(|| usage(format!("-{name} needs a value")))?.clone());
            }
            let print = |text: String| output::print(text).map(|()| None);
            match (name, value.as_ref().map(|value| value.to_string_lossy()).as_deref()) {
                ("h" | "help", _) => return print(format!("{}\n{}\n", self.help, examples::of(self.name))),
                ("version", _) => return print(format!("wavesmith {}\n", env!("CARGO_PKG_VERSION"))),
                ("o", _) => found.output = value.map(PathBuf::from),
                ("mtriple" | "triple", Some(triple)) => found.triple = Some(triple.into()),
                ("march" | "arch", Some("amdgcn")) => found.has_architecture = true,
                ("mcpu", Some(processor)) => found.processor = Some(processor.into()),
                ("mattr", Some(features)) => found.features.push(features.into()),
                ("filetype", Some("asm")) => found.emit = Some(Emit::Assembly),
                ("filetype", Some("obj")) => found.emit = Some(Emit::Object),
                ("filetype", Some("null")) => found.emit = None,
                (_, value) => found.others.push((name.into(), value.map(String::from))),
            }
        }
        Ok(Some(found))
    }
}

impl Invocation {
    /// None for standard input.
    pub fn file(&self) -> Option<&Path> {
        self.input.as_deref().filter(|path| !input::is_standard(path))
    }

    /// The input, with its text as UTF-8.
    pub fn read(&self) -> Result<Source<'static>, Error> {
        let source = input::source(self.file().unwrap_or(Path::new("-")))?;
        Ok(Source { bytes: decoded(source.bytes), ..source })
    }

    /// The flags win over what the input names. An architecture alone names no runtime, as in LLVM.
    pub fn target(&self, own_triple: Option<&str>, own_processor: Option<&str>) -> Result<Target, Error> {
        let triple = self.triple.as_deref().or(own_triple).or(self.has_architecture.then_some("amdgcn"));
        let of_triple = triple.and_then(Target::processor_of_triple);
        let processor = self.processor.as_deref().or(own_processor).or(of_triple.as_deref());
        Target::with_features(
            processor.ok_or_else(|| usage("give the processor with -mcpu"))?,
            &self.features.join(","),
        )?
        .for_triple(triple.ok_or_else(|| usage("give a triple, as in -mtriple=amdgcn-amd-amdhsa"))?)
    }

    pub fn write(&self, default: &Path, bytes: &[u8]) -> Result<(), Reported> {
        let path = self.output.as_deref().unwrap_or(default);
        self.file().map(|input| output::spare_input(input, path)).transpose()?;
        Ok(self.emit.map_or(Ok(()), |_| output::write(path, bytes))?)
    }

    pub fn finish(&self, default: &Path, built: &Output) -> Result<(), Reported> {
        output::warnings(built);
        self.write(default, built.bytes())
    }
}
