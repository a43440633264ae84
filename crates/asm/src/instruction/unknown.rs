//! Tells the user what an unknown mnemonic probably meant.

use wavesmith_isa::{Op, Target, nearest};
use wavesmith_support::{Diagnostic, Loc};

use super::mnemonic::is_dual;

#[cold]
pub fn mnemonic(name: &str, loc: Loc, target: &Target) -> Box<Diagnostic> {
    let set = target.instruction_set();
    if Op::spelled(name).next().is_none() && !is_dual(name) {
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
