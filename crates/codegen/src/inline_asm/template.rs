//! Fills in the operands of a statement of inline assembly.

use std::fmt::{Display, Write};

use wavesmith_isa::Operand;
use wavesmith_mir::{AsmCall, AsmOperand, Bank, Opd};
use wavesmith_support::{Result, bail};

fn write_register(text: &mut String, register: Opd) {
    let letter = ["s", "v", "a"][Bank::of_code(register.code()) as usize];
    let first = u32::from(register.code() & 255);
    let _ = match (register.code(), register.len()) {
        (Operand::VCC_LO, 2) => text.write_str("vcc"),
        (Operand::VCC_LO, _) => text.write_str("vcc_lo"),
        (Operand::VCC_HI, _) => text.write_str("vcc_hi"),
        (Operand::M0, _) => text.write_str("m0"),
        (_, 1) => write!(text, "{letter}{first}"),
        (_, len) => write!(text, "{letter}[{first}:{}]", first + len - 1),
    };
}

/// Replaces each `$` of a template, and what follows it.
///
/// `field` writes those that vary: it gets the `0` of `$0` and `${0}`, the `0:c` of `${0:c}`, or `:uid`.
fn expand(template: &str, mut field: impl FnMut(&str, &mut String) -> Result<()>) -> Result<String> {
    let mut text = String::with_capacity(template.len());
    let mut rest = template;
    let mut has_dialects = false;
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        let name;
        (name, rest) = match after.strip_prefix('{').and_then(|inside| inside.split_once('}')) {
            Some(braced) => braced,
            None if after.starts_with(['$', '(', '|', ')']) => after.split_at(1),
            None => after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()),
        };
        match name {
            "$" => text.push('$'),
            ":comment" => text.push(';'),
            ":private" => text.push_str(".L"),
            // Of the dialects in `$(first$|second$)`, ours is the first.
            "(" => has_dialects = true,
            "|" if has_dialects => rest = &rest[rest.find("$)").unwrap_or(rest.len())..],
            ")" if has_dialects => has_dialects = false,
            // Clang writes every `|` and `}` so, such as the bars of an absolute value.
            "|" => text.push('|'),
            ")" => text.push('}'),
            _ => field(name, &mut text)?,
        }
    }
    Ok(text + rest)
}

/// The text of a statement whose operands have their registers. `${:uid}` becomes `unique`.
pub fn substitute(template: &str, call: &AsmCall, unique: impl Display) -> Result<String> {
    expand(template, |name, text| {
        if name == ":uid" {
            _ = write!(text, "{unique}");
            return Ok(());
        }
        let (number, modifier) = name.split_once(':').unwrap_or((name, ""));
        let Some(&operand) = number.parse().ok().and_then(|index: usize| call.operands.get(index)) else {
            bail!(call.loc, "the inline assembly has no operand `${name}`");
        };
        match (operand, modifier) {
            (AsmOperand::Register(register), "" | "r") => write_register(text, register),
            (AsmOperand::Constant(value), "" | "r" | "c" | "a") => _ = write!(text, "{value}"),
            (AsmOperand::Constant(value), "n") => _ = write!(text, "{}", value.wrapping_neg()),
            (_, "c" | "a" | "n") => {
                bail!(
                    call.loc,
                    "the modifier `{modifier}` needs a constant, and operand {number} is a register"
                )
            }
            _ => bail!(call.loc, "unknown operand modifier `{modifier}`; there are `c`, `n`, `a` and `r`"),
        }
        Ok(())
    })
}

/// The text of a statement with an undefined symbol for each operand, so that what depends on one has no value.
pub fn with_unknown_operands(template: &str) -> String {
    let unknown = |_: &str, text: &mut String| {
        text.push_str(".Lunknown_operand");
        Ok(())
    };
    expand(template, unknown).unwrap_or_default()
}
