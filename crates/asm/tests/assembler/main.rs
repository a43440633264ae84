//! Tests of the assembler and the listing writer together.

mod directives;
mod instructions;
mod listings;
mod properties;

use wavesmith_asm::{Assembly, Settings, assemble};
use wavesmith_isa::Os;
use wavesmith_isa::Target;
use wavesmith_object::{Object, SectionId};
use wavesmith_support::{Loc, Sources};

fn run(target: Target, text: &str) -> Assembly {
    let mut sources = Sources::default();
    let base = sources.add("test.s".into(), text.as_bytes().into(), Loc::NONE).unwrap().base;
    assemble(&mut sources, base, &Settings::new(target, Os::Hsa)).unwrap()
}

fn target(cpu: &str) -> Target {
    let (cpu, mattr) = cpu.split_once('/').unwrap_or((cpu, ""));
    Target::new(cpu, mattr).unwrap()
}

#[track_caller]
fn object(cpu: &str, text: &str) -> Object {
    let assembly = run(target(cpu), text);
    assert_eq!(assembly.errors, [], "{text}");
    assembly.object
}

#[track_caller]
fn text_bytes(cpu: &str, text: &str) -> Vec<u8> {
    object(cpu, text)[SectionId::TEXT].bytes.clone()
}

/// The first error: the rest of the line from its place, its message, and its notes.
#[track_caller]
fn error(cpu: &str, text: &str) -> String {
    let errors = run(target(cpu), text).errors;
    let error = errors.first().unwrap_or_else(|| panic!("accepted: {text}"));
    let place = text[error.loc.index()..].lines().next().unwrap_or_default();
    error
        .notes
        .iter()
        .fold(format!("{place} => {}", error.message), |all, note| format!("{all} [{}]", note.1))
}
