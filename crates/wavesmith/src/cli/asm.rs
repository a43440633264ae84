//! `wavesmith asm`.

use std::fmt::Write;
use std::path::PathBuf;

use wavesmith::{Assembler, Emit, Encodings};

use super::settings::{output_kinds, settings};
use super::status::Reported;
use super::{input, output};
use crate::settings::OutputKind;

/// Assemble a file to a code object
#[derive(clap::Args)]
pub struct Arguments {
    /// Assembly in the syntax of llvm-mc, or `-` for standard input
    file: PathBuf,
    /// A file, or `-` for standard output
    #[arg(short, value_name = "FILE", required_unless_present = "show_encoding")]
    output: Option<PathBuf>,
    /// The processor or target id [default: the file's .amdgcn_target]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to switch, such as +wavefrontsize64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// The runtime that will load the code [default: amdgcn-amd-amdhsa]
    #[arg(long, requires = "mcpu")]
    triple: Option<String>,
    /// The kind of output
    #[arg(long, value_parser = output_kinds(|emit| emit != Emit::Assembly), default_value = "hsaco")]
    emit: OutputKind,
    /// Print each instruction with its bytes, and write no object
    #[arg(long, conflicts_with_all = ["output", "emit"])]
    show_encoding: bool,
    /// Search this directory for included files
    #[arg(short = 'I', value_name = "DIR")]
    include_directory: Vec<PathBuf>,
    /// Set a symbol before the first line
    #[arg(long, value_name = "NAME=INTEGER", value_parser = definition)]
    defsym: Vec<(String, i64)>,
}

pub fn definition(text: &str) -> Result<(String, i64), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=INTEGER")?;
    let value =
        value.strip_prefix("0x").map_or_else(|| value.parse(), |digits| i64::from_str_radix(digits, 16));
    Ok((name.into(), value.map_err(|error| error.to_string())?))
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let settings = settings(&arguments.mattr, arguments.triple.as_deref())?;
    let source = input::source(&arguments.file)?;
    let assembler = settings.assembler(&source, arguments.mcpu.as_deref())?;
    let assembler = arguments.include_directory.iter().fold(assembler, Assembler::include_directory);
    let assembler =
        arguments.defsym.iter().fold(assembler, |assembler, (name, value)| assembler.define(name, *value));
    let Some(path) = &arguments.output else { return show(&assembler.encodings(&source)) };
    let assembled = assembler.assemble(&source, arguments.emit.emit)?;
    output::warnings(&assembled);
    output::spare_input(&arguments.file, path)?;
    Ok(output::write(path, assembled.bytes())?)
}

fn show(encodings: &Encodings) -> Result<(), Reported> {
    output::print(encodings.to_string())?;
    report_lines(encodings)
}

/// Errors take one line each here, so that a tool can match them with the lines of its input.
pub fn report_lines(encodings: &Encodings) -> Result<(), Reported> {
    let Some(error) = encodings.error() else { return Ok(()) };
    let mut lines = String::new();
    for diagnostic in error.diagnostics() {
        let line = diagnostic.line().unwrap_or(1);
        let column = diagnostic.column().unwrap_or(1);
        _ = writeln!(
            lines,
            "{}:{line}:{column}: error: {}",
            diagnostic.file().unwrap_or_default(),
            diagnostic.message()
        );
    }
    output::report(lines);
    Err(Reported::BAD_INPUT)
}
