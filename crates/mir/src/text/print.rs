//! Writes machine code as text.

use std::fmt::{self, Display, Formatter};

use wavesmith_isa::{Operand, op};

use super::names::{BANKS, FORMS, KINDS, OPERANDS, join_flags, name_of, usual_kind};
use crate::code::{AsmOperand, Block, Code, Unit};
use crate::frame::Frame;
use crate::inst::{Inst, Marks};
use crate::operand::{Bank, Opd};
use crate::payload::Payload;

impl Code {
    /// One instruction of this code, without its location.
    pub fn display<'a>(&'a self, inst: &'a Inst) -> impl Display + 'a {
        struct Line<'a>(&'a Code, &'a Inst);
        impl Display for Line<'_> {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write_inst(f, self.0, self.1)
            }
        }
        Line(self, inst)
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_frame(f, &self.frame)?;
        write_tuples(f, self)?;
        for statement in &self.asm {
            write!(f, "statement {}", statement.index)?;
            for operand in &statement.operands {
                match *operand {
                    AsmOperand::Register(register) => write!(f, " {}", operand_text(self, register))?,
                    AsmOperand::Constant(value) => write!(f, " #{value}")?,
                }
            }
            writeln!(f)?;
        }
        for (index, block) in self.blocks.iter().enumerate() {
            write_label(f, index, block)?;
            for inst in &self.insts[block.range()] {
                f.write_str("  ")?;
                write_inst(f, self, inst)?;
                if f.alternate() && inst.loc.is_some() {
                    write!(f, " at:{}", inst.loc.0)?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

/// Writes ` name:value` for each value that is not zero.
fn write_numbers(f: &mut Formatter<'_>, numbers: &[(&str, u32)]) -> fmt::Result {
    for (name, value) in numbers {
        if *value != 0 {
            write!(f, " {name}:{value}")?;
        }
    }
    Ok(())
}

fn write_frame(f: &mut Formatter<'_>, frame: &Frame) -> fmt::Result {
    // The capacity matters only once something is spilled.
    let lane_capacity = if frame.lane_slots == 0 { 0 } else { frame.lane_capacity };
    let numbers = [
        ("size", frame.size),
        ("align", frame.align),
        ("lane_slots", frame.lane_slots),
        ("lane_capacity", lane_capacity),
        ("vgpr_spills", frame.vgpr_spills),
        ("calls", frame.has_calls.into()),
    ];
    if numbers.iter().any(|number| number.1 != 0) {
        f.write_str("frame")?;
        write_numbers(f, &numbers)?;
        writeln!(f)?;
    }
    Ok(())
}

/// Declares the tuples that are in use and that their operands do not describe.
fn write_tuples(f: &mut Formatter<'_>, code: &Code) -> fmt::Result {
    let mut longest_mention = vec![0; code.units.len()];
    for opd in code.insts.iter().flat_map(|inst| inst.virtual_defs().chain(inst.virtual_uses())) {
        let longest = &mut longest_mention[code.tuple_of(opd).first()];
        *longest = opd.len().max(*longest);
    }
    for (first, &longest) in longest_mention.iter().enumerate() {
        if longest == 0 {
            continue;
        }
        let tuple = code.tuple_of(Opd::units(first, 1));
        let units = &code.units[tuple.range()];
        let mut properties = String::new();
        if units.iter().any(|unit| unit.is_mask) {
            properties.push_str(" mask");
        }
        if units.iter().any(|unit| unit.is_whole_wave) {
            properties.push_str(" whole_wave");
        }
        if units.iter().any(|unit| unit.is_variable) {
            properties.push_str(" variable");
        }
        if units[0].fixed != Unit::FREE {
            properties.push_str(" in:");
            properties.push_str(&operand_text(code, Opd::physical(units[0].fixed, tuple.len())));
        }
        if !properties.is_empty() || longest < tuple.len() {
            writeln!(f, "tuple {}{properties}", operand_text(code, tuple))?;
        }
    }
    Ok(())
}

fn write_label(f: &mut Formatter<'_>, index: usize, block: &Block) -> fmt::Result {
    write!(f, "m{index}:")?;
    for successor in block.linear_successors() {
        write!(f, " linear:{successor}")?;
    }
    for successor in block.logical_successors() {
        write!(f, " logical:{successor}")?;
    }
    write_numbers(f, &[("depth", block.loop_depth.into())])?;
    writeln!(f)
}

fn operand_text(code: &Code, opd: Opd) -> String {
    if let Some(name) = name_of(OPERANDS, opd) {
        return name.into();
    }
    if let Some(value) = Opd::INLINE_INTEGERS.into_iter().find(|&value| Opd::int(value) == opd) {
        return value.to_string();
    }
    let bank = code.bank(opd);
    let letter = name_of(BANKS, bank).unwrap_or_default();
    let (prefix, first) = if opd.is_virtual() {
        (format!("%{letter}"), opd.first())
    } else if bank == Bank::Scalar && opd.code() >= Operand::VCC_LO {
        ("special".into(), opd.first())
    } else {
        (letter.into(), opd.first() - usize::from(bank.first_code()))
    };
    match opd.len() as usize {
        1 => format!("{prefix}{first}"),
        len => format!("{prefix}[{first}:{}]", first + len - 1),
    }
}

/// The slots up to the last that is filled.
fn operand_list(code: &Code, inst: &Inst, slots: &[Opd]) -> String {
    let len = slots.iter().rposition(|opd| opd.is_some()).map_or(0, |last| last + 1);
    let text = |&opd: &Opd| match inst.payload {
        Payload::Literal(bits) if opd == Opd::LITERAL => format!("{bits:#x}"),
        _ => operand_text(code, opd),
    };
    slots[..len].iter().map(text).collect::<Vec<_>>().join(", ")
}

fn write_inst(f: &mut Formatter<'_>, code: &Code, inst: &Inst) -> fmt::Result {
    let destinations = operand_list(code, inst, &inst.dst);
    if !destinations.is_empty() {
        write!(f, "{destinations} = ")?;
    }
    let kind = name_of(KINDS, inst.kind).ok_or(fmt::Error)?;
    f.write_str(if inst.kind.is_real() { inst.op.name() } else { kind })?;
    let sources = operand_list(code, inst, &inst.src);
    if !sources.is_empty() {
        write!(f, " {sources}")?;
    }
    match inst.payload {
        Payload::None => {}
        Payload::Literal(_) if inst.src.contains(&Opd::LITERAL) => {}
        payload => write!(f, " {payload}")?,
    }
    if inst.kind.is_real() && inst.kind != usual_kind(inst) {
        write!(f, " kind:{kind}")?;
    } else if !inst.kind.is_real() && inst.op != op::S_NOP {
        write!(f, " op:{}", inst.op.name())?;
    }
    if let Some(form) = name_of(FORMS, inst.form) {
        write!(f, " form:{form}")?;
    }
    let modifiers = [
        ("neg", inst.neg),
        ("abs", inst.abs),
        ("op_sel", inst.op_sel),
        ("op_sel_hi", inst.op_sel_hi),
        ("cache", inst.cache.bits()),
        ("alias", inst.alias.0),
    ];
    write_numbers(f, &modifiers.map(|(name, value)| (name, value.into())))?;
    let marks = inst.marks - Marks::GLUED;
    if !marks.is_empty() {
        write!(f, " {}", join_flags(marks, " "))?;
    }
    if inst.has(Marks::GLUED) {
        f.write_str(" &")?;
    }
    Ok(())
}
