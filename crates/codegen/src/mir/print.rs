//! The text form of machine code, for `--print-after` and file tests.

use std::fmt::{self, Display, Formatter};

use wavesmith_isa::{Form, Operand};

use super::{Bank, Code, Inst, Kind, Marks, Opd};

impl Code {
    fn write_operand(&self, f: &mut Formatter<'_>, opd: Opd, imm: i32) -> fmt::Result {
        let letter = ["s", "v", "a"][self.bank(opd) as usize];
        let (prefix, first) = match opd.code() {
            _ if opd.is_virtual() => ("%", opd.first()),
            Operand::LITERAL => return write!(f, "{imm:#x}"),
            Operand::VCC_LO => return f.write_str("vcc"),
            Operand::EXEC_LO => return f.write_str("exec"),
            Operand::M0 => return f.write_str("m0"),
            Operand::NULL => return f.write_str("null"),
            code @ 128..=192 => return write!(f, "{}", code - 128),
            code @ 193..=208 => return write!(f, "-{}", code - 192),
            code @ 240..=248 => {
                let names = ["0.5", "-0.5", "1.0", "-1.0", "2.0", "-2.0", "4.0", "-4.0", "0.15915494"];
                return f.write_str(names[usize::from(code - 240)]);
            }
            code if self.bank(opd) == Bank::Scalar && code > Operand::VCC_LO => {
                return write!(f, "special{code}");
            }
            code => ("", usize::from(code & 255)),
        };
        match opd.len() as usize {
            1 => write!(f, "{prefix}{letter}{first}"),
            len => write!(f, "{prefix}{letter}[{first}:{}]", first + len - 1),
        }
    }

    fn write_inst(&self, f: &mut Formatter<'_>, inst: &Inst) -> fmt::Result {
        f.write_str("  ")?;
        for (index, &opd) in inst.dst.iter().filter(|opd| opd.is_some()).enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            self.write_operand(f, opd, inst.imm)?;
        }
        if inst.dst != [Opd::NONE; 2] {
            f.write_str(" = ")?;
        }
        if inst.kind.is_real() {
            f.write_str(inst.op.name())?;
        } else {
            f.write_str(&format!("{:?}", inst.kind).to_lowercase())?;
        }
        let mut separator = " ";
        for (slot, &opd) in inst.src.iter().enumerate().filter(|(_, opd)| opd.is_some()) {
            f.write_str(std::mem::replace(&mut separator, ", "))?;
            let bar = if inst.abs >> slot & 1 != 0 { "|" } else { "" };
            write!(f, "{}{bar}", if inst.neg >> slot & 1 != 0 { "-" } else { "" })?;
            self.write_operand(f, opd, inst.imm)?;
            write!(f, "{}{bar}", if inst.op_sel >> slot & 1 != 0 { ".h" } else { "" })?;
        }
        if inst.kind == Kind::Branch {
            write!(f, " m{}", inst.imm)?;
        } else if inst.imm != 0 && !inst.has_literal() {
            write!(f, " imm:{}", inst.imm)?;
        }
        if !matches!(inst.form, Form::Native | Form::Vop3) {
            write!(f, " {:?}", inst.form)?;
        }
        writeln!(f, "{}", if inst.has(Marks::GLUED) { " &" } else { "" })
    }
}

impl Display for Code {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, block) in self.blocks.iter().enumerate() {
            let (linear, logical): (Vec<_>, Vec<_>) =
                (block.linear_successors().collect(), block.logical_successors().collect());
            writeln!(f, "m{index}: linear {linear:?}, logical {logical:?}")?;
            self.insts[block.range()].iter().try_for_each(|inst| self.write_inst(f, inst))?;
        }
        Ok(())
    }
}
