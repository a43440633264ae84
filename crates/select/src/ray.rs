//! Ray tracing: queries of a bounding volume hierarchy, and the stack in LDS that walks one.
//!
//! Some of these instructions change a source. It is then the tail of the destination, which is tied.

use wavesmith_ir::{self as ir, Intrinsic as I, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Generation, Image, Op};
use wavesmith_support::Result;

use crate::Selector;
use crate::image::Access;
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Inst, Marks, Payload};

impl Selector<'_> {
    /// Returns whether it knows the intrinsic.
    pub(crate) fn ray_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let op = match intrinsic {
            I::IMAGE_BVH_INTERSECT_RAY => return self.trace_ray(value, inst).map(|()| true),
            I::IMAGE_BVH8_INTERSECT_RAY => IMAGE_BVH8_INTERSECT_RAY,
            I::IMAGE_BVH_DUAL_INTERSECT_RAY => IMAGE_BVH_DUAL_INTERSECT_RAY,
            I::DS_BVH_STACK_RTN | I::DS_BVH_STACK_PUSH4_POP1_RTN => DS_BVH_STACK_RTN_B32,
            I::DS_BVH_STACK_PUSH8_POP1_RTN => DS_BVH_STACK_PUSH8_POP1_RTN_B32,
            I::DS_BVH_STACK_PUSH8_POP2_RTN => DS_BVH_STACK_PUSH8_POP2_RTN_B64,
            _ => return Ok(false),
        };
        match op {
            _ if !self.target.supports(op) => return Ok(false),
            IMAGE_BVH8_INTERSECT_RAY | IMAGE_BVH_DUAL_INTERSECT_RAY => {
                self.trace_wide_node(value, inst, op)?
            }
            _ => self.walk_stack(value, inst, op)?,
        }
        Ok(true)
    }

    /// An instruction whose results are its own destination and then the `changed` sources.
    fn changing(&mut self, value: Value, op: Op, changed: &[Value]) -> Inst {
        let own = u32::from(self.target.dst_len(op, 0));
        let mut start: Pieces = (0..own).map(|_| Piece::Undef).collect();
        changed.iter().for_each(|&source| start.extend(self.pieces(source)));
        let mut machine = Inst::new(op, self.vgpr(start.len() as u32), &[]).marked(Marks::TIED_3);
        machine.src[3] = self.gather(&start, Bank::Vector);
        let mut offset = 0;
        for index in 0..=changed.len() {
            let len = if index == 0 { own } else { self.ty(changed[index - 1]).dwords() };
            if let Some(result) = self.result(value, index) {
                self.bind(result, machine.dst[0].part(offset, len));
            }
            offset += len;
        }
        machine
    }

    fn walk_stack(&mut self, value: Value, inst: &ir::Inst, op: Op) -> Result<()> {
        let [stack, last_node, children, layout] = self.operands(inst)?;
        let data = [last_node, children].map(|operand| self.vgprs(operand));
        let mut walk = self.changing(value, op, &[stack]).marked(Marks::EFFECT | Marks::ORDERED);
        walk.src[1] = data[0];
        walk.src[2] = data[1];
        walk.payload = Payload::Offset(i32::from(self.immediate(layout)? as u16));
        self.push(walk);
        self.note_write(value);
        Ok(())
    }

    /// At an instance's node, the ray comes back in that instance's coordinates.
    fn trace_wide_node(&mut self, value: Value, inst: &ir::Inst, op: Op) -> Result<()> {
        let [base, extent, instances, origin, direction, nodes, resource] = self.operands(inst)?;
        let instances = self.piece(instances, 0);
        let instances = self.logic_piece(ir::Opcode::And, instances, Piece::Const(0xff));
        let mut address = self.pieces(base);
        address.extend([self.piece(extent, 0), instances]);
        [origin, direction, nodes].into_iter().for_each(|part| address.extend(self.pieces(part)));
        let inst = self.changing(value, op, &[origin, direction]);
        self.emit_image(Access { inst, image: Image::default(), address, resource, sampler: None });
        Ok(())
    }

    fn trace_ray(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let [node, extent, origin, direction, inverse, resource] = self.operands(inst)?;
        let bits =
            [node, extent, origin, direction, inverse, resource].map(|operand| self.ty(operand).bits());
        let (128, [32 | 64, 32, 96, 48, 48, 128] | [32 | 64, 32, 96, 96, 96, 128]) = (inst.ty.bits(), bits)
        else {
            return self.wrong_operands();
        };
        let mut address: Pieces =
            [node, extent, origin].into_iter().flat_map(|part| self.pieces(part)).collect();
        let directions = [direction, inverse].map(|vector| self.pieces(vector));
        let a16 = bits[3] == 48;
        if a16 {
            // Each direction and its inverse share a word from gfx11 on; before, the six follow each other.
            let order = if self.at_least(Generation::Gfx11) {
                [[0, 3], [1, 4], [2, 5]]
            } else {
                [[0, 1], [2, 3], [4, 5]]
            };
            for pair in order {
                let [low, high] = pair.map(|index: usize| {
                    self.shift_piece(
                        ir::Opcode::LShr,
                        directions[index / 3][index % 3 / 2],
                        index as u32 % 3 % 2 * 16,
                    )
                });
                address.push(self.join_halves(low, high));
            }
        } else {
            address.extend(directions.into_iter().flatten());
        }
        let op = if bits[0] == 64 { IMAGE_BVH64_INTERSECT_RAY } else { IMAGE_BVH_INTERSECT_RAY };
        let dst = self.vgpr(4);
        let image = Image { a16, ..Image::default() };
        if self.target.supports(op) {
            self.emit_image(Access {
                inst: Inst::new(op, dst, &[]),
                image,
                address,
                resource,
                sampler: None,
            });
            self.bind(value, dst);
            return Ok(());
        }
        self.unsupported("a ray query")
    }
}
