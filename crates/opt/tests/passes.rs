//! File tests. Each `passes/*.ll` names a pass and a processor on its first line, and ends with what
//! that pass must print, or with the error that the input must give.
//!
//! `WAVESMITH_BLESS=1` rewrites those endings.

use std::fmt::{Display, Write};
use std::path::Path;

use wavesmith_isa::Target;
use wavesmith_llvm_reader::Reader;
use wavesmith_opt::Optimizer;
use wavesmith_support::{Loc, Observer, Result};

const MARKER: &str = "\n; Expected:\n";

struct Recorder<'a> {
    pass: &'a str,
    text: String,
}

impl Observer for Recorder<'_> {
    fn after(&mut self, pass: &'static str, code: &dyn Display) {
        if pass == self.pass {
            write!(self.text, "{code}").unwrap();
        }
    }

    fn verifies(&self) -> bool {
        true
    }
}

fn optimize(input: &str, target: &Target, recorder: &mut Recorder) -> Result<()> {
    let mut module = Reader::default().read(input.as_bytes(), Loc(0))?;
    let mut optimizer = Optimizer::default();
    Optimizer::prepare(&mut module, recorder);
    for function in module.functions.iter().filter(|function| function.is_defined()) {
        optimizer.optimize(&mut function.clone(), &module, target, recorder)?;
    }
    Ok(())
}

/// The file as it should be.
fn render(file: &str) -> String {
    let input = file.split(MARKER).next().unwrap();
    let header = input.lines().next().and_then(|line| line.strip_prefix("; After "));
    let (pass, cpu) = header
        .and_then(|rest| rest.split_once(" on "))
        .expect("a first line like `; After place on gfx1100`");
    let mut recorder = Recorder { pass, text: String::new() };
    if let Err(error) = optimize(input, &Target::new(cpu, "").unwrap(), &mut recorder) {
        recorder.text = format!("line {}: {error}", input[..error.loc.index()].matches('\n').count() + 1);
    }
    assert!(!recorder.text.is_empty(), "`{pass}` did not run on\n{input}");
    recorder.text.lines().fold(format!("{input}{MARKER}"), |file, line| file + "; " + line + "\n")
}

#[test]
fn passes_print_what_their_files_expect() {
    let mut failures = String::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let file = std::fs::read_to_string(&path).unwrap();
        let actual = render(&file);
        if std::env::var_os("WAVESMITH_BLESS").is_some() {
            std::fs::write(&path, actual).unwrap();
        } else if actual != file {
            writeln!(failures, "{} now gives:\n{actual}", path.display()).unwrap();
        }
    }
    assert!(failures.is_empty(), "{failures}");
}
