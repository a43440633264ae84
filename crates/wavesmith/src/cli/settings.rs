//! The arguments that several subcommands take.

use std::ffi::OsString;
use std::path::PathBuf;

use wavesmith::{Error, Options, Source, Target};

#[derive(clap::Args)]
pub struct TargetArguments {
    /// The processor, such as gfx1100, or a target id, such as gfx90a:xnack-
    #[arg(long, value_name = "CPU")]
    pub mcpu: String,
    /// Features to switch, such as +cumode,-xnack
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    pub mattr: Vec<String>,
    /// The runtime that will load the code
    #[arg(long, default_value = "amdgcn-amd-amdhsa")]
    pub triple: String,
}

impl TargetArguments {
    pub fn target(&self) -> Result<Target, Error> {
        Target::with_features(&self.mcpu, &self.mattr.join(","))?.for_triple(&self.triple)
    }
}

/// How sources are read.
#[derive(clap::Args)]
pub struct SourceArguments {
    /// Take missing definitions from this module, such as ocml.bc
    #[arg(long, value_name = "FILE")]
    link: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=BODY]", help_heading = "Kernel C")]
    define: Vec<String>,
    /// Undefine a macro, after all definitions
    #[arg(short = 'U', value_name = "NAME", help_heading = "Kernel C")]
    undefine: Vec<String>,
    /// Search this directory for included files
    #[arg(short = 'I', value_name = "DIR", help_heading = "Kernel C")]
    include_directory: Vec<PathBuf>,
    /// Read this file first; may be spelled -include
    #[arg(long, value_name = "FILE", help_heading = "Kernel C")]
    include: Vec<PathBuf>,
    /// One of clang's -cl-… and -W… options, which may also be given as they are
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true, help_heading = "Kernel C")]
    flag: Vec<String>,
}

impl SourceArguments {
    pub fn options(&self) -> Result<Options, Error> {
        let mut options = Options::new();
        for path in &self.link {
            options = options.link(Source::read(path)?);
        }
        for definition in &self.define {
            let (name, body) = definition.split_once('=').unwrap_or((definition, "1"));
            options = options.define(name, body);
        }
        options = self.undefine.iter().fold(options, |options, name| options.undefine(name));
        options = self.include_directory.iter().fold(options, Options::include_directory);
        options = self.include.iter().fold(options, Options::include);
        Ok(self.flag.iter().fold(options, |options, flag| options.flag(flag)))
    }
}

/// Rewrites clang's long options, which have one dash, to what `clap` parses.
pub fn respelled(argument: OsString) -> Option<OsString> {
    Some(match argument.to_str() {
        Some(flag) if flag.starts_with("-cl-") || flag.starts_with("-W") || flag == "-w" => {
            format!("--flag={flag}").into()
        }
        Some("-include") => "--include".into(),
        Some("-MD") => "--dependencies".into(),
        // There is one optimisation level.
        Some("-O2" | "-O3") => return None,
        _ => argument,
    })
}
