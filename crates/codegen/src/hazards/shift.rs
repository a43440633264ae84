//! The hazard of 64-bit shifts. Its remedy moves data, so it is applied before the waits are placed.

use wavesmith_isa::op::*;
use wavesmith_isa::{Operand, Target};

use crate::registers::Usage;
use wavesmith_mir::{Code, Inst, Opd};

/// A wave owns a multiple of this many VGPRs.
const GRANULE: u32 = 8;

fn swap(first: Opd, second: Opd) -> Inst {
    Inst { dst: [first, second], ..Inst::new(V_SWAP_B32, first, &[second, Opd::NONE, Opd::NONE, first]) }
}

/// - Chips: gfx90a to gfx950.
/// - Triggered by: a 64-bit shift takes its count from the last VGPR that the wave owns.
/// - Mitigated by: moving the count elsewhere. Inline assembly cannot be changed, so there the wave gets
///   one more VGPR.
/// - Source: llvm/llvm-project#183839.
pub fn move_counts_off_last_vgpr(code: &mut Code, usage: &mut Usage, target: &Target) {
    if usage.vgprs == 0 {
        return;
    }
    let last = Opd::from(Operand::vgpr(usage.vgprs.next_multiple_of(GRANULE) as u16 - 1, 1));
    let is_affected =
        |inst: &Inst| matches!(inst.op, V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64) && inst.src[0] == last;
    if code.insts.iter().any(is_affected) {
        code.stream(|_, _, insts, out| {
            for inst in insts {
                if is_affected(inst) {
                    shift_by_moved_count(*inst, out);
                } else {
                    out.push(*inst);
                }
            }
        });
        code.fill_locations();
    }
    let is_in_assembly = code.asm.iter().flat_map(|statement| &statement.instructions).any(is_affected);
    if is_in_assembly && usage.vgprs < target.addressable_vgprs() {
        usage.vgprs += 1;
    }
}

/// Pairs are aligned on these chips, so two of them are the same or apart, and `v[0:1]` is not the last.
fn shift_by_moved_count(mut shift: Inst, out: &mut Vec<Inst>) {
    let count = shift.src[0];
    let result = shift.dst[0];
    if result != shift.src[1] {
        shift.src[0] = result.part(0, 1);
        out.push(Inst::new(V_MOV_B32, shift.src[0], &[count]));
        out.push(shift);
        return;
    }
    // No register is known to be free, so the operands trade places with others and then back.
    let first_spare = if result.code() == Operand::VGPR0 { 2 } else { 0 };
    let spare = Opd::from(Operand::vgpr(first_spare, 2));
    let mut swaps = vec![swap(spare.part(1, 1), count)];
    shift.src[0] = spare.part(1, 1);
    if result.overlaps(count) {
        swaps.push(swap(spare.part(0, 1), result.part(0, 1)));
        shift.dst[0] = spare;
        shift.src[1] = spare;
    }
    out.extend_from_slice(&swaps);
    out.push(shift);
    out.extend_from_slice(&swaps);
}
