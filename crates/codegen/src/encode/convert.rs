//! Turns a machine instruction into the instruction table's form, from which it is encoded.

use wavesmith_isa::op::{S_MOVRELS_B32, S_SETREG_IMM32_B32, V_MOV_B32, V_MOVRELD_B32, V_MOVRELS_B32};
use wavesmith_isa::{self as isa, Dpp, Dual, Feature, Flags, Format, Operand, Plain, Sdwa, Target, Traits};
use wavesmith_mir::{
    Dpp16, ImageControls, ImageFlags, Inst, Kind, Marks, Opd, Payload, SDWA_SIGNED, WmmaControls,
};

/// SDWA's selector for a whole register.
const SDWA_DWORD: u8 = 6;
/// The count at which an interpolation waits for nothing. The wait is an instruction of its own.
const NO_EXPORT_WAIT: u8 = 7;

/// Gives none for an instruction with any modifier that the short way to its bytes lacks.
#[inline(always)]
pub fn to_plain(inst: &Inst) -> Option<Plain> {
    let number = match inst.payload {
        Payload::None => 0,
        Payload::Literal(bits) => bits,
        Payload::Immediate(bits) => bits.into(),
        Payload::Offset(offset) => offset as u32,
        _ => return None,
    };
    let is_modified = inst.has(Marks::CLAMP | Marks::TO_LDS | Marks::GDS) || !inst.cache.is_empty();
    if is_modified || inst.kind == Kind::Lds && inst.tied_slot() != 0 {
        return None;
    }
    let Inst { op, form, dst, src, neg, abs, op_sel, op_sel_hi, .. } = *inst;
    let dst = [dst[0].code(), dst[1].code()];
    let src = [src[0].code(), src[1].code(), src[2].code()];
    Some(Plain { op, form, dst, src, number, neg, abs, op_sel, op_sel_hi })
}

/// `before` is the code up to the instruction, whose [`Kind::Use`]s may hold parts of its address.
#[inline]
pub fn to_isa(inst: &Inst, before: &[Inst], target: &Target) -> isa::Inst {
    let mut out = isa::Inst {
        form: inst.form,
        dst: [inst.dst[0].operand(), inst.dst[1].operand()],
        src: std::array::from_fn(|slot| inst.src[slot].operand()),
        ..isa::Inst::new(inst.op)
    };
    // An indexed move names the first register of its tuple.
    if matches!(inst.op, V_MOV_B32 | V_MOVRELS_B32 | V_MOVRELD_B32 | S_MOVRELS_B32) {
        out.dst[0].len = 1;
        out.src[0].len = 1;
    }
    if inst.kind.is_memory() {
        add_memory_modifiers(inst, &mut out, target);
    } else if inst.kind.is_valu() {
        add_vector_modifiers(inst, &mut out, target);
    }
    match inst.payload {
        Payload::Literal(bits) if inst.has_literal() => out.literal = bits.into(),
        Payload::Immediate(bits) => {
            out.imm = bits.into();
            // Its constant has to be a literal, but the payload is taken. So it is held as a small integer.
            if inst.op == S_SETREG_IMM32_B32 {
                out.literal = u64::from(inst.src[0].code() - Operand::INT0);
                out.src[0] = Opd::LITERAL.operand();
            }
        }
        Payload::Offset(offset) => out.imm = offset,
        Payload::Formatted { offset, format, has_status } => {
            out.imm = offset;
            out.mem.format = format;
            out.mem.tfe = has_status;
            drop_tied_data(inst, &mut out);
        }
        Payload::Dpp16(Dpp16 { control, row_mask, bank_mask, bound_ctrl }) => {
            out.dpp = Dpp { ctrl: control.into(), row_mask, bank_mask, bound_ctrl, fetch_inactive: false };
        }
        Payload::Dpp8(lanes) => out.dpp.ctrl = lanes,
        Payload::Sdwa([first, second]) => {
            let dst_sel = if inst.op.is(Flags::COMPARE) { 0 } else { SDWA_DWORD };
            let second = if inst.src[1].is_some() { second } else { 0 };
            let sext = u8::from(first & SDWA_SIGNED != 0) | u8::from(second & SDWA_SIGNED != 0) << 1;
            out.sdwa = Sdwa {
                dst_sel,
                src_sel: [first, second].map(|it| it & !SDWA_SIGNED),
                sext,
                ..Sdwa::default()
            };
        }
        Payload::Selector(selector) => add_selector(selector, &mut out, target),
        Payload::Mfma { cbsz, abid, blgp } => {
            out.alu.cbsz = cbsz;
            out.alu.abid = abid;
            out.alu.blgp = blgp;
        }
        Payload::Wmma(WmmaControls { format, scale_row, scale_format }) => {
            out.matrix = isa::Matrix { format, scale_row, scale_format, ..out.matrix };
        }
        Payload::Image(controls) => add_image(inst, controls, before, &mut out, target),
        Payload::Export(export) => out.export = export,
        Payload::Interp { attribute, channel, parameter, high } => {
            out.interp = isa::Interp { attribute, channel, parameter, high, ..out.interp };
        }
        _ => {}
    }
    out
}

/// Adds the second half of a dual-issue pair.
pub fn add_second_half(second: &Inst, out: &mut isa::Inst) {
    let [a, b, c, _] = second.src.map(Opd::operand);
    out.dual = Dual { op: second.op, dst: second.dst[0].operand(), src: [a, b, c], ..Dual::default() };
    if second.has_literal() {
        out.literal = second.literal().into();
    }
}

#[inline]
fn add_memory_modifiers(inst: &Inst, out: &mut isa::Inst, target: &Target) {
    out.mem.cache = inst.cache;
    out.mem.offen = inst.has(Marks::OFFEN);
    out.mem.idxen = inst.has(Marks::IDXEN);
    out.mem.gds = inst.has(Marks::GDS);
    out.mem.lds = inst.has(Marks::TO_LDS) && !inst.op.is(Flags::ACCESSES_LDS);
    out.mem.addr64 = inst.op.is(Flags::BUFFER) && inst.src[0].is_some() && !out.mem.offen && !out.mem.idxen;
    if inst.kind == Kind::Lds && inst.tied_slot() == 3 {
        // A ray's stack changes its address, which is the destination's last register.
        out.src[0] = inst.dst[0].part(inst.dst[0].len() - 1, 1).operand();
        out.src[3] = Operand::NONE;
    }
    if inst.op.is(Flags::ATOMIC) && inst.dst[0].is_some() {
        // A buffer's compare-and-swap is tied to both its operands, and returns one value.
        out.dst[0].len = target.dst_len(inst.op, 0);
    }
}

#[inline]
fn add_vector_modifiers(inst: &Inst, out: &mut isa::Inst, target: &Target) {
    out.src[3] = Operand::NONE;
    out.alu.neg = inst.neg;
    out.alu.abs = inst.abs;
    out.alu.op_sel = inst.op_sel;
    out.alu.op_sel_hi = inst.op_sel_hi;
    out.alu.clamp = inst.has(Marks::CLAMP);
    if inst.op.is(Flags::WRITES_SRC0) {
        out.dst[1] = Operand::NONE;
    }
    if inst.op.is(Flags::INTERP) && target.format(inst.op) == Some(Format::Vinterp) {
        out.interp.wait = NO_EXPORT_WAIT;
    }
    if inst.op.is(Flags::WMMA) && target.format(inst.op) == Some(Format::Scaled) {
        // The scales of both factors lie side by side.
        let len = inst.src[3].len() / 2;
        out.matrix.scale = [0, len].map(|first| inst.src[3].part(first, len).operand());
    }
}

fn add_selector(selector: u8, out: &mut isa::Inst, target: &Target) {
    let traits = target.traits(out.op);
    if traits.contains(Traits::BYTE_SEL) {
        out.alu.byte_sel = selector;
    } else if traits.contains(Traits::SCALE_SEL) {
        out.alu.scale_sel = selector;
    } else {
        out.alu.bitop3 = selector;
    }
}

/// A load with a status is tied to registers that start out as zero. The encoding does not name them.
fn drop_tied_data(inst: &Inst, out: &mut isa::Inst) {
    if inst.op.is(Flags::LOAD) {
        out.src[1] = Operand::NONE;
    }
}

fn vgpr_index(opd: Opd) -> u8 {
    (opd.code() - Operand::VGPR0) as u8
}

fn add_image(inst: &Inst, controls: ImageControls, before: &[Inst], out: &mut isa::Inst, target: &Target) {
    let ImageControls { dmask, dim, nsa_count, flags } = controls;
    out.mem.tfe = flags.contains(ImageFlags::TFE);
    out.image = isa::Image {
        dmask,
        dim,
        nsa_count,
        unorm: flags.contains(ImageFlags::UNORM),
        da: flags.contains(ImageFlags::DA),
        r128: flags.contains(ImageFlags::R128),
        a16: flags.contains(ImageFlags::A16),
        d16: flags.contains(ImageFlags::D16),
        lwe: flags.contains(ImageFlags::LWE),
        nsa: [0; 12],
    };
    drop_tied_data(inst, out);
    let uses = before.iter().rev().filter(|inst| inst.kind == Kind::Use);
    let parts_backwards = uses.flat_map(|inst| inst.src.into_iter().rev().filter(|opd| opd.is_some()));
    for (register, part) in out.image.nsa[..usize::from(nsa_count)].iter_mut().rev().zip(parts_backwards) {
        *register = vgpr_index(part);
    }
    if !target.has(Feature::ImageAddressAlwaysListed) {
        join_adjacent_address(out, target);
    }
    out.dst[0] = inst.dst[0].operand();
    if inst.tied_slot() == 3 {
        // The origin and the direction of the ray that a query changes follow its results.
        out.dst[0].len = target.dst_len(inst.op, 0);
        out.src[3] = Operand::NONE;
        let origin = vgpr_index(inst.dst[0]) + out.dst[0].len;
        out.image.nsa[1] = origin;
        out.image.nsa[2] = origin + 3;
    } else if inst.tied_slot() != 0 && inst.op.is(Flags::LOAD) && !out.mem.tfe {
        // The encoding does not count the register of a warning about the level of detail.
        out.dst[0].len -= 1;
    }
}

/// Drops the list of an address whose parts have turned out to lie side by side.
fn join_adjacent_address(inst: &mut isa::Inst, target: &Target) {
    let parts = isa::image::address_parts(inst, target);
    let first = inst.src[0].code - Operand::VGPR0;
    let mut listed = inst.image.nsa[..usize::from(inst.image.nsa_count)].iter().zip(first + 1..);
    let are_adjacent = listed.all(|(&register, expected)| u16::from(register) == expected);
    if parts.len() > 1 && are_adjacent && !isa::image::traces_ray(inst.op) {
        inst.src[0].len = parts.iter().sum();
        inst.image.nsa_count = 0;
        inst.image.nsa = [0; 12];
    }
}
