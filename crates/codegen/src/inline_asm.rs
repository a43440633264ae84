//! Fills in the operands of an inline assembly statement and assembles it.

use std::fmt::Write;

use wavesmith_isa::Operand;
use wavesmith_support::{Result, bail, bail_unsupported};

use crate::finish::encode::Encoder;
use crate::mir::{AsmCall, AsmOperand, Bank, Opd};

fn write_register(text: &mut String, register: Opd) {
    let (letter, first) =
        (["s", "v", "a"][Bank::of_code(register.code()) as usize], u32::from(register.code() & 255));
    let _ = match (register.code(), register.len()) {
        (Operand::VCC_LO, 2) => text.write_str("vcc"),
        (Operand::VCC_LO, _) => text.write_str("vcc_lo"),
        (Operand::VCC_HI, _) => text.write_str("vcc_hi"),
        (Operand::M0, _) => text.write_str("m0"),
        (_, 1) => write!(text, "{letter}{first}"),
        (_, len) => write!(text, "{letter}[{first}:{}]", first + len - 1),
    };
}

/// Replaces `$0`, `${0}` and `${0:modifier}`, `$$`, and `${:uid}`, which becomes `unique`.
fn substitute(template: &str, call: &AsmCall, unique: usize) -> Result<String> {
    let mut text = String::with_capacity(template.len());
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        let (name, after) = match after.strip_prefix('{').and_then(|inside| inside.split_once('}')) {
            Some(braced) => braced,
            None if after.starts_with('$') => after.split_at(1),
            None => {
                after.split_at(after.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(after.len()))
            }
        };
        let (number, modifier) = name.split_once(':').unwrap_or((name, ""));
        let _ = match (number.parse().ok().and_then(|index: usize| call.operands.get(index)), modifier) {
            _ if name == "$" => text.write_char('$'),
            (None, "uid") => write!(text, "{unique}"),
            (None, "comment") => text.write_char(';'),
            (Some(&AsmOperand::Register(register)), "" | "r") => {
                write_register(&mut text, register);
                Ok(())
            }
            (Some(&AsmOperand::Constant(value)), "n") => write!(text, "{}", value.wrapping_neg()),
            (Some(&AsmOperand::Constant(value)), "" | "c") => write!(text, "{value}"),
            _ => bail!(call.loc, "the inline assembly has no operand `${name}`"),
        };
        rest = after;
    }
    Ok(text + rest)
}

pub fn assemble(call: &AsmCall, encoder: &mut Encoder<'_>) -> Result<()> {
    let text = substitute(&encoder.module.inline_asm[call.index].text, call, encoder.bytes.len())?;

    let snippet = wavesmith_asm::assemble_snippet(&text, call.loc, encoder.target)?;
    if !snippet.relocations.is_empty() {
        bail_unsupported!(
            call.loc,
            "inline assembly that names a symbol is not supported; pass its address as an operand"
        );
    }
    // The text may name registers that no constraint mentions, and the wave must have those too.
    for operand in snippet.instructions.iter().flat_map(|(_, inst)| inst.dst.into_iter().chain(inst.src)) {
        encoder.usage.add(operand.into());
    }
    encoder.bytes.extend_from_slice(&snippet.code);
    Ok(())
}
