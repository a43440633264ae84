//! `wavesmith hipcc`: device-only compilations, with the flags of hipcc.

use std::path::{Path, PathBuf};

use wavesmith::{Compiler, Emit, Error, HipOptions, Language, Output, Target};

use super::llvm::flags::{Arguments, usage};
use super::make::Rule;
use super::status::Reported;
use super::{examples, input, output};

const HELP: &str = "\
Compile the device code of HIP files, with the flags of hipcc

Usage: wavesmith hipcc --genco [FLAGS] FILE...

Every input is HIP, whatever its name. @FILE stands for the arguments in that file.

Flags:
  --genco, --offload-device-only   Give an offload bundle, for hipModuleLoad or a host program
  --no-gpu-bundle-output           Give a bare code object
  -fgpu-rdc                        Give a relocatable object, for `wavesmith link`
  -S, -E, -fsyntax-only            Give assembly, preprocessed text (-P: without line markers) or nothing
  -o FILE                          [default: the input's name with .hsaco, .o or .s]
  --offload-arch=CPU,...           Processors or target ids [default: native]
  -M, -MD, -MMD, -MF, -MT, -MP     Write a rule for make
  -v, --version                    Show the version, and with -v the search path of #include

It also takes -std, -D, -U, -I, -isystem, -include, -O, -W, -ffast-math, -ffp-contract, -munsafe-fp-atomics,
-fgpu-flush-denormals-to-zero, -mcumode, -mwavefrontsize64 and --check-all. Flags for the host have no effect.
";

/// The processor whose macros clang shows when it has nothing to go by.
const DEFAULT_FOR_TEXT: &str = "--offload-arch=gfx906";

/// The last stage to run. An earlier one wins, since ccache adds `-E` to a whole command line.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
enum Stage {
    Dependencies,
    Preprocess,
    Check,
    Assembly,
    #[default]
    Code,
}

#[derive(Default)]
struct Invocation {
    hip: HipOptions,
    inputs: Vec<PathBuf>,
    output: Option<PathBuf>,
    stage: Stage,
    is_device_only: bool,
    is_unbundled: bool,
    omits_line_markers: bool,
    is_verbose: bool,
    shows_version: bool,
    shows_help: bool,
    writes_rule: bool,
    rule_file: Option<PathBuf>,
    rule: Rule,
}

/// The arguments as text, with each `@FILE` replaced by its contents.
fn expanded(arguments: &Arguments) -> Result<Vec<String>, Error> {
    let mut expanded = Vec::new();
    for argument in arguments.all() {
        let argument =
            argument.to_str().ok_or_else(|| usage(format!("{} is not UTF-8", argument.display())))?;
        let Some(file) = argument.strip_prefix('@') else {
            expanded.push(argument.into());
            continue;
        };
        let words = shlex::split(&String::from_utf8_lossy(&input::bytes(file.as_ref())?));
        expanded.extend(words.ok_or_else(|| usage(format!("{file} has a quote that is never closed")))?);
    }
    Ok(expanded)
}

impl Invocation {
    fn parse(arguments: &[String]) -> Result<Self, Error> {
        let mut this = Self::default();
        let mut rest = arguments.iter().map(String::as_str);
        while let Some(argument) = rest.next() {
            if !this.hip.take(argument, &mut rest)? {
                this.take(argument, &mut rest)?;
            }
        }
        Ok(this)
    }

    fn take<'a>(&mut self, argument: &'a str, rest: &mut impl Iterator<Item = &'a str>) -> Result<(), Error> {
        let with_value =
            ["-o", "-x", "-MF", "-MT", "-MQ"].into_iter().find(|flag| argument.starts_with(flag));
        if let Some(flag) = with_value {
            let joined = &argument[flag.len()..];
            let value = if joined.is_empty() { rest.next() } else { Some(joined) };
            match (flag, value.ok_or_else(|| usage(format!("{flag} needs a value")))?) {
                ("-o", path) => self.output = Some(path.into()),
                ("-x", "hip" | "cuda" | "c++" | "none") => {}
                ("-x", other) => return Err(usage(format!("hipcc compiles HIP, not '{other}'"))),
                ("-MF", path) => self.rule_file = Some(path.into()),
                ("-MT", target) => self.rule.targets.push(target.into()),
                (_, target) => self.rule.add_target(target.as_ref()),
            }
            return Ok(());
        }
        match argument {
            "--genco" | "--offload-device-only" | "--cuda-device-only" => self.is_device_only = true,
            "--no-gpu-bundle-output" | "--gpu-bundle-output" => {
                self.is_unbundled = argument.starts_with("--no")
            }
            "-c" => {}
            "-S" => self.stage = self.stage.min(Stage::Assembly),
            "-fsyntax-only" => self.stage = self.stage.min(Stage::Check),
            "-E" | "--preprocess" => self.stage = self.stage.min(Stage::Preprocess),
            "-M" | "-MM" => self.stage = Stage::Dependencies,
            "-P" => self.omits_line_markers = true,
            "-MD" | "-MMD" => self.writes_rule = true,
            "-MP" => self.rule.has_phony_headers = true,
            "-v" => self.is_verbose = true,
            "--version" => self.shows_version = true,
            "-h" | "--help" => self.shows_help = true,
            _ if argument.starts_with('-') && argument != "-" => {
                return Err(usage(format!("unknown option '{argument}'")));
            }
            file => self.inputs.push(file.into()),
        }
        Ok(())
    }

    /// What to emit, and the extension of its file.
    fn emit(&self) -> (Emit, &'static str) {
        match self.stage {
            Stage::Dependencies | Stage::Preprocess => (Emit::Preprocessed, "hsaco"),
            Stage::Check => (Emit::Nothing, "hsaco"),
            Stage::Assembly => (Emit::Assembly, "s"),
            Stage::Code if self.hip.is_relocatable() => (Emit::Object, "o"),
            Stage::Code => (Emit::CodeObject, "hsaco"),
        }
    }

    fn is_bundled(&self) -> bool {
        self.emit().0 == Emit::CodeObject && !self.is_unbundled
    }

    fn targets(&mut self) -> Result<Vec<Target>, Error> {
        let generates_code = self.stage > Stage::Check;
        if generates_code && !self.is_device_only {
            return Err(usage(
                "wavesmith compiles only device code, so give --genco or --offload-device-only",
            ));
        }
        if !generates_code && !self.hip.names_processor() && Target::installed().is_empty() {
            self.hip.take(DEFAULT_FOR_TEXT, &mut std::iter::empty())?;
        }
        let targets = self.hip.targets()?;
        if generates_code && targets.len() > 1 && !self.is_bundled() {
            return Err(usage("only code objects can be bundled, so give one --offload-arch"));
        }
        Ok(targets)
    }

    fn compile(&self, file: &Path, targets: &[Target], compiler: &mut Compiler) -> Result<(), Error> {
        let (emit, extension) = self.emit();
        let source = input::source(file)?.language(Language::Hip);
        let options = self.hip.options()?.emit(emit).line_markers(!self.omits_line_markers).parallel(true);
        let compiled = targets.iter().map(|target| compiler.compile(&source, target, &options));
        let compiled = compiled.collect::<Result<Vec<_>, _>>()?;
        compiled.iter().for_each(output::warnings);
        let parts = Vec::from_iter(compiled.iter().map(Output::bytes));
        let bytes = if self.is_bundled() { wavesmith::bundle(&parts)? } else { parts.concat() };

        let default_file = Path::new(input::file_name(file)).with_extension(extension);
        let default = if emit == Emit::Preprocessed { Path::new("-") } else { &default_file };
        let destination = self.output.as_deref().unwrap_or(default);
        output::spare_input(file, destination)?;
        let product = if emit == Emit::Preprocessed { &default_file } else { destination };
        let beside = self.output.as_deref().unwrap_or(&default_file).with_extension("d");
        let only_lists = self.stage == Stage::Dependencies;
        let rule_file = self.rule_file.as_deref().unwrap_or(if only_lists { destination } else { &beside });
        let mut files = output::Files::default();
        if !only_lists && emit != Emit::Nothing {
            files.write(destination, &bytes)?;
        }
        if only_lists || self.writes_rule {
            output::spare_input(file, rule_file)?;
            files.write(rule_file, self.rule.text(product, file, &compiled).as_bytes())?;
        }
        files.commit()
    }
}

/// What `-v` shows. Programs such as CuPy read the search path from it. The built-in headers are in no directory.
fn search_path(hip: &HipOptions) -> Result<String, Error> {
    let directories = hip.options()?.include_directories;
    let lines = Vec::from_iter(directories.iter().map(|directory| format!(" {}", directory.display())));
    Ok(format!(
        "#include \"...\" search starts here:\n#include <...> search starts here:\n{}\nEnd of search list.\n",
        lines.join("\n")
    ))
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let mut invocation = Invocation::parse(&expanded(arguments)?)?;
    let version = concat!("wavesmith version ", env!("CARGO_PKG_VERSION"), ", as hipcc for device code\n");
    if invocation.shows_help {
        return Ok(output::print(format!("{HELP}\n{}\n", examples::of("hipcc")))?);
    }
    if invocation.shows_version {
        return Ok(output::print(version)?);
    }
    if invocation.is_verbose {
        output::report(format_args!("{version}{}", search_path(&invocation.hip)?));
    }
    match invocation.inputs.len() {
        0 if invocation.is_verbose => return Ok(()),
        0 => return Err(usage("there is no input").into()),
        2.. if invocation.output.is_some() => return Err(usage("with several inputs, leave out -o").into()),
        _ => {}
    }
    invocation.hip.warnings().iter().for_each(output::warning);
    let targets = invocation.targets()?;
    let mut compiler = Compiler::new();
    let results = invocation.inputs.iter().map(|file| invocation.compile(file, &targets, &mut compiler));
    results.filter_map(Result::err).map(Reported::from).max().map_or(Ok(()), Err)
}
