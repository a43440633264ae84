//! Registers and constants as operands.

use wavesmith_isa::Operand;

/// Whether an operand that is spelled `name` would not be read as a symbol.
pub fn is_reserved_word(name: &str) -> bool {
    let digits = ["v", "s", "a", "ttmp"].iter().find_map(|file| name.strip_prefix(file));
    digits.is_some_and(|digits| digits.parse::<u32>().is_ok()) || Operand::from_name(name).is_some()
}
