//! Instructions as text, spelled as `llvm-mc` spells them.

mod alu;
mod immediate;
mod memory;
mod operand;
mod text;

pub use operand::print_operand;

use crate::{Encoding, Form, Format, Inst, Target};
use text::Text;

/// Text to show in place of an instruction's numbers.
#[derive(Clone, Copy, Default)]
pub struct Substitutes<'a> {
    /// For a branch's offset.
    pub label: Option<&'a str>,
    pub literal: Option<&'a str>,
}

/// Appends the instruction, without indentation or a line break.
pub fn print(inst: &Inst, target: &Target, out: &mut String) {
    print_with(inst, target, Substitutes::default(), out);
}

pub fn print_with(inst: &Inst, target: &Target, substitutes: Substitutes, out: &mut String) {
    let Some(encoding) = target.instruction_set().encoding(inst.op) else {
        return out.extend(["<", inst.op.name(), " does not exist on ", target.processor().name, ">"]);
    };
    let mut printer = Printer { text: Text(out), inst, encoding, target, substitutes, has_operand: false };
    if inst.form == Form::Dual {
        return printer.dual();
    }
    printer.text.push(encoding.mnemonic());
    match encoding.format {
        Format::Smem => printer.scalar_memory(),
        Format::Ds => printer.ds(),
        Format::Flat | Format::Global | Format::Scratch => printer.flat(),
        Format::Mubuf | Format::Mtbuf => printer.buffer(),
        Format::Mimg | Format::Vimage | Format::Vsample => printer.image(),
        Format::Exp => printer.export(),
        Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => printer.scalar(),
        _ => printer.vector(),
    }
}

struct Printer<'a> {
    text: Text<'a>,
    inst: &'a Inst,
    encoding: &'static Encoding,
    target: &'a Target,
    substitutes: Substitutes<'a>,
    /// Whether the next operand needs a comma before it.
    has_operand: bool,
}

impl<'a> Printer<'a> {
    /// Starts the next operand.
    #[inline]
    fn next(&mut self) -> &mut Text<'a> {
        if std::mem::replace(&mut self.has_operand, true) {
            self.text.push(", ")
        } else {
            self.text.push(" ")
        }
    }
}
