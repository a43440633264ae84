//! Turns the bytes of inline assembly back into machine instructions, so that hazards see through it.
//!
//! The instructions are only looked at and never encoded, so they lack the modifiers that no hazard needs.

use wavesmith_isa::{self as isa, Flags, Form, Format, Operand, Target};

use wavesmith_mir::{AsmCall, Inst, Kind, Marks, Opd, Payload};

const WORD: usize = 4;
/// SDWA's selector for a whole register.
const SDWA_DWORD: u8 = 6;

/// Fills in a statement's instructions from its bytes.
pub fn decode_statement(statement: &mut AsmCall, target: &Target) {
    let mut bytes = &statement.bytes[..];
    while bytes.len() >= WORD {
        let Some((decoded, len)) = isa::decode(bytes, target) else {
            statement.is_straight = false;
            bytes = &bytes[WORD..];
            continue;
        };
        statement.is_straight &= !decoded.op.is(Flags::BRANCH);
        statement.instructions.push(from_isa(&decoded, target).at(statement.loc));
        statement.instructions.extend(further_operands(&decoded));
        bytes = &bytes[len..];
    }
}

fn opd(operand: Operand) -> Opd {
    if operand.is_none() { Opd::NONE } else { operand.into() }
}

fn from_isa(decoded: &isa::Inst, target: &Target) -> Inst {
    let op = decoded.op;
    let mut inst = Inst::new(op, Opd::NONE, &decoded.src.map(opd));
    inst.dst = decoded.dst.map(opd);
    inst.payload = if inst.kind.is_memory() {
        Payload::Offset(decoded.imm)
    } else {
        Payload::Immediate(decoded.imm as u16)
    };
    inst.op_sel = decoded.alu.op_sel;
    inst.op_sel_hi = decoded.alu.op_sel_hi;
    inst.form = decoded.form;
    inst.marks.set(Marks::TO_LDS, decoded.mem.lds || op.is(Flags::ACCESSES_LDS));
    inst.marks.set(Marks::GDS, decoded.mem.gds);
    if op.is(Flags::BRANCH) {
        inst.kind = Kind::Branch;
    } else if op.is(Flags::WAIT) || target.format(op) == Some(Format::Sopp) {
        inst.kind = Kind::Control;
    }
    if decoded.form == Form::Sdwa && decoded.sdwa.dst_sel != SDWA_DWORD {
        inst.op_sel |= Inst::DESTINATION_HIGH;
    }
    if inst.kind.is_valu() {
        if op.is(Flags::READS_VCC) {
            inst.src[3] = Opd::physical(Operand::VCC_LO, target.mask_len().into());
        } else if op.is(Flags::READS_DST) {
            inst.src[3] = inst.dst[0];
        }
        if op.is(Flags::WRITES_SRC0) {
            inst.dst[1] = inst.src[0];
        }
    }
    inst
}

/// The operands that have no slot: the second half of a dual-issue pair, a matrix instruction's scales,
/// and the parts of an image address. They come as pseudo-instructions, which belong to the one before.
fn further_operands(decoded: &isa::Inst) -> Vec<Inst> {
    let mut further = Vec::new();
    if decoded.form == Form::Dual {
        further.push(Inst::pseudo(Kind::Use, opd(decoded.dual.dst), &decoded.dual.src.map(opd)));
    }
    if !decoded.matrix.scale[0].is_none() {
        further.push(Inst::pseudo(Kind::Use, Opd::NONE, &decoded.matrix.scale.map(opd)));
    }
    for &register in &decoded.image.nsa[..usize::from(decoded.image.nsa_count)] {
        further.push(Inst::pseudo(Kind::Use, Opd::NONE, &[Operand::vgpr(register.into(), 1).into()]));
    }
    further
}
