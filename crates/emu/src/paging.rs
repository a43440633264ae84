//! On gfx1250, an instruction names a VGPR by its low eight bits, and MODE has two more for each operand.

use wavesmith_isa::{Form, Format, Inst, Operand, Target};

use crate::opcode::alu::accumulates;
use crate::opcode::memory::{Direction, async_copy};

/// The two high bits of the destination and of each source, laid out as in the operand of `s_set_vgpr_msb`.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct Pages(pub u8);

const DESTINATION: usize = 3;

impl Pages {
    fn move_operand(self, operand: &mut Operand, field: usize) {
        if operand.is_vgpr() {
            operand.code += u16::from(self.0 >> (2 * field) & 3) << 8;
        }
    }

    /// The instruction with the whole numbers of its VGPRs. The scales of a WMMA have no high bits.
    pub fn apply(self, mut inst: Inst, target: &Target) -> Inst {
        // The field goes by where an operand is encoded, and some sources share the destination's place.
        let data_is_in_destination = target.format(inst.op) == Some(Format::Mubuf)
            || async_copy(inst.op).is_some_and(|copy| copy.direction == Direction::Load);
        let fields = |op| {
            [
                0,
                if data_is_in_destination { DESTINATION } else { 1 },
                if accumulates(op) { DESTINATION } else { 2 },
            ]
        };
        self.move_operand(&mut inst.dst[0], DESTINATION);
        for (source, field) in inst.src.iter_mut().zip(fields(inst.op)) {
            self.move_operand(source, field);
        }
        if inst.form == Form::Dual {
            self.move_operand(&mut inst.dual.dst, DESTINATION);
            for (source, field) in inst.dual.src.iter_mut().zip(fields(inst.dual.op)) {
                self.move_operand(source, field);
            }
        }
        inst
    }
}
