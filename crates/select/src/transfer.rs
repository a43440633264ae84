//! gfx1250's copies between memory and LDS, and the barriers in LDS that they report to.
//!
//! A copy has a counter of its own, which the program waits for itself.

use wavesmith_ir::{self as ir, Intrinsic as I, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Flags, Op};
use wavesmith_support::Result;

use crate::Selector;
use crate::address::Address;
use crate::value::Piece;
use wavesmith_mir::{Inst, Marks, Opd, Waits};

const ACCESS: Marks = Marks::EFFECT.union(Marks::ORDERED);
const FAMILIES: [&str; 5] =
    ["global.load.async.to.", "global.store.async.", "cluster.load.async.", "tensor.", "ds.atomic."];

impl Selector<'_> {
    /// Returns whether it knows the intrinsic.
    pub(crate) fn transfer_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let op = Some(intrinsic.name())
            .filter(|name| FAMILIES.iter().any(|start| name.starts_with(start)))
            .and_then(|name| Op::from_name(&name.trim_end_matches(".d2").replace('.', "_")));
        let Some(op) = op.filter(|&op| self.target.supports(op)) else { return Ok(false) };
        if op.is(Flags::STORE) {
            self.wait(Waits::LDS_WRITES);
        }
        let operands = self.body.operands(inst);
        match op {
            TENSOR_LOAD_TO_LDS | TENSOR_STORE_FROM_LDS => self.copy_tensor(op, operands)?,
            _ if op.is(Flags::DS) => self.arrive(value, op, operands),
            _ => self.copy_by_lanes(op, operands)?,
        }
        self.note_write(value);
        Ok(true)
    }

    /// The offset moves both addresses. A cluster's load ends with the mask of the workgroups that get the data.
    fn copy_by_lanes(&mut self, op: Op, operands: &[Value]) -> Result<()> {
        let [pointer, lds, offset, policy, ref mask @ ..] = *operands else { return self.wrong_operands() };
        let offset = self.immediate(offset)? as i32;
        if !self.target.offset_range(op).contains(&offset) {
            return self.unsupported(format_args!("a copy at an offset of {offset}"));
        }
        let address = Address { offset, ..self.global_address(pointer, Value::NONE, 0) };
        let mut copy = address.instruction(op, Opd::NONE, self.vgprs(lds)).marked(ACCESS);
        copy.cache = self.policy_bits(self.immediate(policy)?);
        match mask.first().map(|&mask| self.sgprs(mask)) {
            Some(mask) => self.push_with_m0(mask.into(), copy),
            None => self.push(copy),
        }
        Ok(())
    }

    fn copy_tensor(&mut self, op: Op, operands: &[Value]) -> Result<()> {
        let (groups, policy) = match *operands {
            [_, _, policy] => (&operands[..2], policy),
            // No chip reads the fifth group yet.
            [_, _, third, fourth, policy] | [_, _, third, fourth, _, policy]
                if [third, fourth].map(|group| self.ty(group).bits()) == [128; 2] =>
            {
                let is_zero = |group| self.pieces(group).iter().all(|&piece| piece == Piece::ZERO);
                let has_two_dimensions = [third, fourth].into_iter().all(is_zero);
                (&operands[..if has_two_dimensions { 2 } else { 4 }], policy)
            }
            _ => return self.wrong_operands(),
        };
        let mut copy = Inst::new(op, Opd::NONE, &[]).marked(ACCESS);
        copy.cache = self.policy_bits(self.immediate(policy)?);
        for (slot, &group) in groups.iter().enumerate() {
            copy.src[slot] = self.sgprs(group);
        }
        self.push(copy);
        Ok(())
    }

    fn arrive(&mut self, value: Value, op: Op, operands: &[Value]) {
        let address = self.lds_address(operands[0], 0, 8);
        if let [_, count] = *operands {
            let state = self.vgpr(2);
            let count = self.vgprs(count);
            self.push(address.instruction(op, state, count).marked(ACCESS));
            return self.set(value, &Piece::all(state));
        }
        // An erratum: no other access may still be reading its sources beside this one.
        let sources_read = Inst::control(S_WAITCNT_DEPCTR, Depctr::VmVsrc.set(Depctr::none(self.target), 0));
        let arrival = address.instruction(op, Opd::NONE, Opd::NONE).marked(ACCESS);
        self.push_glued(&[sources_read, arrival, sources_read]);
    }
}
