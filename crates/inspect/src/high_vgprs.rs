//! Follows `s_set_vgpr_msb`, which gives the operands of gfx1250's instructions their high bits.

use wavesmith_isa::{Flags, Inst, Operand, Role, Target, Traits, op};

const DESTINATION: u8 = 3;

/// Two bits for each source and for the destination, as the code so far has set them.
#[derive(Default)]
pub struct HighBits(u8);

impl HighBits {
    /// Takes the instructions in the order of the listing, and gives them the whole numbers of their VGPRs.
    pub fn apply(&mut self, mut inst: Inst, target: &Target) -> Inst {
        if inst.op == op::S_SET_VGPR_MSB {
            self.0 = inst.imm as u8;
        }
        if self.0 == 0 {
            return inst;
        }
        let raise = |operand: &mut Operand, field: u8| {
            if operand.is_vgpr() {
                operand.code += u16::from(self.0 >> (2 * field) & 3) << 8;
            }
        };
        let halves = [
            (inst.op, &mut inst.dst[0], &mut inst.src[..]),
            (inst.dual.op, &mut inst.dual.dst, &mut inst.dual.src[..]),
        ];
        for (op, destination, sources) in halves {
            // Some sources are encoded in the destination's place.
            let has_data_there = op.is(Flags::BUFFER) || target.traits(op).contains(Traits::LDS_ADDRESS);
            let is_tied = op.shape().src[2].role == Role::Tied;
            let fields =
                [0, if has_data_there { DESTINATION } else { 1 }, if is_tied { DESTINATION } else { 2 }];
            raise(destination, DESTINATION);
            sources.iter_mut().zip(fields).for_each(|(source, field)| raise(source, field));
        }
        inst
    }
}
