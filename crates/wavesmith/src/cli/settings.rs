//! The arguments that several subcommands take.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use wavesmith::{
    Assembler, CodeObject, Compiler, Emit, Error, ErrorKind, Language, Options, Settings, Source, Target,
};

use super::{choose, input, output};
use crate::file_kind::{Kind, is_code_object, is_source, mismatch};
use crate::settings::{OutputKind, is_clang_flag};

/// The values of `--mattr` and `--triple`, read as the C library and Python read them.
pub fn settings(features: &[String], triple: Option<&str>) -> Result<Settings, Error> {
    let mut settings = Settings::new();
    for features in features {
        settings.set(&format!("--mattr={features}"))?;
    }
    if let Some(triple) = triple {
        settings.set(&format!("--triple={triple}"))?;
    }
    Ok(settings)
}

/// Parses the values of `--emit` that a subcommand offers.
pub fn output_kinds(is_offered: fn(Emit) -> bool) -> impl TypedValueParser<Value = OutputKind> {
    let offered = OutputKind::ALL.into_iter().filter(|kind| is_offered(kind.emit));
    PossibleValuesParser::new(offered.map(|kind| PossibleValue::new(kind.name).help(kind.help)))
        .map(|name| OutputKind::named(&name).expect("only these names are offered"))
}

#[derive(clap::Args)]
pub struct TargetArguments {
    /// The processor, such as gfx1100, or a target id, such as gfx90a:xnack-; several give an offload bundle
    /// [default: that of a triple such as amdgpu9.42-amd-amdhsa]
    #[arg(long, value_name = "CPU", value_delimiter = ',')]
    pub mcpu: Vec<String>,
    /// Features to switch, such as +cumode,-xnack
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    pub mattr: Vec<String>,
    /// The runtime that will load the code
    #[arg(long, default_value = "amdgcn-amd-amdhsa")]
    pub triple: String,
}

impl TargetArguments {
    fn target(&self, processor: &str) -> Result<Target, Error> {
        settings(&self.mattr, Some(&self.triple))?.target(processor)
    }

    /// The targets that the arguments name, which may be none.
    pub fn targets(&self) -> Result<Vec<Target>, Error> {
        match Target::processor_of_triple(&self.triple) {
            Some(processor) if self.mcpu.is_empty() => Ok(vec![self.target(&processor)?]),
            _ => self.mcpu.iter().map(|processor| self.target(processor)).collect(),
        }
    }

    /// The target of a source, where the arguments name none.
    pub fn target_of(&self, source: &Source) -> Result<Target, Error> {
        let message = || format!("{} names no processor; give one with --mcpu", source.name);
        self.target(&processor_of(source).ok_or_else(|| Error::new(ErrorKind::Usage, message()))?)
    }
}

/// The processor that the triple of LLVM IR stands for.
fn processor_of(source: &Source) -> Option<String> {
    if source.language != Language::Llvm {
        return None;
    }
    Target::processor_of_triple(&wavesmith_llvm_reader::Reader::triple(&source.bytes)?)
}

/// What a command needs that takes a code object, or anything that one can be made from.
#[derive(clap::Args)]
pub struct ProgramArguments {
    /// The processor to compile a source for, or whose code to take from a bundle
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to switch, such as +wavefrontsize64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true, requires = "mcpu")]
    mattr: Vec<String>,
    #[command(flatten)]
    source: SourceArguments,
}

impl ProgramArguments {
    /// `defaults` gives the options for a source in a language, before those of the command line.
    pub fn code_object(
        &self,
        path: &Path,
        defaults: impl FnOnce(Language) -> Options,
    ) -> Result<Vec<u8>, Error> {
        let bytes = input::bytes(path)?;
        let name = input::name(path);
        let features = self.mattr.join(",");
        let settings = settings(&self.mattr, None)?;
        let target = self.mcpu.as_ref().map(|processor| settings.target(processor)).transpose()?;
        let is_assembly = input::has_extension(path, "s") && self.source.language.is_none();
        if is_assembly || is_code_object(&bytes) {
            self.source.warn_of_unused(&name);
        }
        if let Some(files) = wavesmith_object::bundled_files(&bytes) {
            let Some(target) = target else { return Ok(bytes) };
            if features.split_terminator(',').any(|it| !it.ends_with("xnack") && !it.ends_with("sramecc")) {
                output::warning(format_args!("of --mattr, only xnack and sramecc choose code from {name}"));
            }
            return bundled(&files, &target).map_err(|error| input::about(path, &error));
        }
        if is_code_object(&bytes) {
            // Reading says what is wrong with a damaged one.
            if target.is_some() || !bytes.starts_with(b"\x7fELF") {
                CodeObject::read_all(&bytes).map_err(|error| input::about(path, &error))?;
            }
            let refusal =
                || Error::new(ErrorKind::Usage, "a code object names its own processor; leave out --mcpu");
            return if target.is_some() { Err(refusal()) } else { Ok(bytes) };
        }
        let source = self.source.in_language(Source::new(&name, &bytes));
        let target = match target {
            None => processor_of(&source).map(|processor| settings.target(&processor)).transpose()?,
            given => given,
        };
        let built = match (is_assembly, target) {
            (true, target) => {
                let assembler = match target {
                    Some(target) => Assembler::new(&target),
                    None => Assembler::for_source(&source, &features)?,
                };
                let directories = self.source.include_directory.iter();
                directories
                    .fold(assembler, Assembler::include_directory)
                    .assemble(&source, Emit::CodeObject)?
            }
            (false, Some(target)) => Compiler::new().compile(
                &source,
                &target,
                &self.source.options_after(defaults(source.language))?,
            )?,
            (false, None) => {
                let message = match mismatch(&bytes, Kind::CodeObject) {
                    Some(problem) if !is_source(&bytes) => format!("{name}: {problem}"),
                    _ => format!("{name} is not a code object; to compile it first, give --mcpu"),
                };
                return Err(Error::new(ErrorKind::Input, message));
            }
        };
        output::warnings(&built);
        Ok(built.into_bytes())
    }
}

/// The file of a bundle that suits `wanted`.
fn bundled(files: &[&[u8]], wanted: &Target) -> Result<Vec<u8>, Error> {
    let files =
        Vec::from_iter(files.iter().filter_map(|&file| Some((CodeObject::read(file).ok()?.target(), file))));
    let id = choose::target_id(files.iter().map(|entry| entry.0.clone()), Some(wanted))?;
    Ok(files.iter().find(|entry| entry.0.to_string() == id).map_or(Vec::new(), |entry| entry.1.into()))
}

/// How sources are read.
#[derive(clap::Args)]
pub struct SourceArguments {
    /// The language, whatever the file's name; kernel C on standard input needs it
    #[arg(short = 'x', value_enum)]
    language: Option<LanguageName>,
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
    /// One of clang's -std=…, -cl-…, -f…, -m… and -W… options, --check-all or --instrument, which may also be given as they are
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true, help_heading = "Kernel C")]
    flag: Vec<String>,
}

/// As clang names them.
#[derive(Clone, Copy, clap::ValueEnum)]
enum LanguageName {
    Ir,
    Cl,
    Hip,
}

impl SourceArguments {
    pub fn read(&self, path: &Path) -> Result<Source<'static>, Error> {
        input::source(path).map(|source| self.in_language(source))
    }

    fn in_language<'a>(&self, source: Source<'a>) -> Source<'a> {
        match self.language {
            Some(LanguageName::Ir) => source.language(Language::Llvm),
            Some(LanguageName::Cl) => source.language(Language::OpenCl),
            Some(LanguageName::Hip) => source.language(Language::Hip),
            None => source,
        }
    }

    pub fn options(&self) -> Result<Options, Error> {
        self.options_after(Options::new())
    }

    fn options_after(&self, defaults: Options) -> Result<Options, Error> {
        let definitions = self.define.iter().map(|definition| format!("-D{definition}"));
        let removals = self.undefine.iter().map(|name| format!("-U{name}"));
        let spelled = definitions.chain(removals).chain(self.flag.iter().cloned());
        let mut options = spelled.fold(defaults, |options, flag| options.flag(&flag));
        // Paths need not be UTF-8, so they are not spelled as text.
        for path in &self.link {
            options = options.link(Source::read(path)?);
        }
        options = self.include_directory.iter().fold(options, Options::include_directory);
        Ok(self.include.iter().fold(options, Options::include))
    }

    /// For an input that is not compiled.
    fn warn_of_unused(&self, name: &str) {
        for (option, is_given) in [
            ("--link", !self.link.is_empty()),
            ("-D", !self.define.is_empty()),
            ("-U", !self.undefine.is_empty()),
            ("-include", !self.include.is_empty()),
        ] {
            if is_given {
                output::warning(format_args!("{option} is not honoured: {name} is not compiled"));
            }
        }
        // Whether a program is compiled or not, `run` shows the lines that it has.
        for flag in self.flag.iter().filter(|flag| *flag != "-g") {
            output::warning(format_args!("{flag} is not honoured: {name} is not compiled"));
        }
    }
}

/// Rewrites clang's long options, which have one dash, to what `clap` parses.
pub fn respelled(argument: OsString) -> Option<OsString> {
    Some(match argument.to_str() {
        Some(flag) if is_clang_flag(flag) => format!("--flag={flag}").into(),
        Some("-include") => "--include".into(),
        Some("-fsyntax-only") => "--syntax-only".into(),
        Some("-MD") => "--dependencies".into(),
        // There is one optimisation level.
        Some("-O" | "-O1" | "-O2" | "-O3" | "-Os" | "-Oz") => return None,
        _ => argument,
    })
}
