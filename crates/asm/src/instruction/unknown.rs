//! Tells the user what was probably meant, and which targets would take a line that this one refuses.

use wavesmith_isa::{Inst, Op, Target, nearest};
use wavesmith_support::{Diagnostic, Loc};

use crate::cursor::Cursor;
use crate::explain::processor_runs;
use crate::symbols::Symbols;

#[cold]
pub fn mnemonic(name: &str, loc: Loc, target: &Target) -> Box<Diagnostic> {
    let set = target.instruction_set();
    if Op::spelled(name).next().is_none() && !name.starts_with("v_dual_") {
        // Comparing with every mnemonic would make a file of many errors slow.
        let alike = set
            .mnemonics()
            .filter(|other| other.len().abs_diff(name.len()) <= 2 && other.get(..2) == name.get(..2));
        let advice = match nearest(name, alike) {
            "" => String::new(),
            nearest => format!("; did you mean '{nearest}'?"),
        };
        return Diagnostic::error(loc, format!("unknown instruction '{name}'{advice}"));
    }
    let processor = target.processor().name;
    match Op::spelled(name).filter(|op| target.supports(*op)).find_map(|op| set.encoding(op)) {
        Some(here) => Diagnostic::error(loc, format!("{processor} spells '{name}' as '{}'", here.mnemonic())),
        None => Diagnostic::error(loc, format!("{processor} does not have '{name}'")),
    }
}

/// Adds a note that names the processors on which the line assembles.
#[cold]
pub fn with_other_targets(
    error: Box<Diagnostic>,
    mnemonic: &str,
    operands: Cursor,
    symbols: &mut Symbols,
) -> Box<Diagnostic> {
    let own = symbols.target;
    let name = super::split_suffix(mnemonic).0;
    let mut accepts = |target: Target| {
        symbols.target = target;
        let exists = name.starts_with("v_dual_") || target.instruction_set().by_mnemonic(name).is_some();
        exists
            && super::parse(
                mnemonic,
                Loc::NONE,
                &mut { operands },
                symbols,
                &mut Inst::default(),
                &mut Vec::new(),
            )
            .is_ok()
    };
    let other_size = if own.wave_size() == 32 { 64 } else { 32 };
    let note = if own.supports_wave_size(other_size) && accepts(own.with_wave_size(other_size)) {
        Some(format!("this is valid with --mattr=+wavefrontsize{other_size}"))
    } else {
        let runs = processor_runs(|target| accepts(target).then_some(()));
        let runs: Vec<_> = runs.into_iter().map(|run| run.0).collect();
        (!runs.is_empty()).then(|| format!("this is valid on {}", runs.join(", ")))
    };
    symbols.target = own;
    match note {
        Some(note) => error.note(Loc::NONE, note),
        None => error,
    }
}
