//! Intrinsics of the newest chips that have the name of their one instruction.
//!
//! The instruction's row says how many operands are sources. One more may be the old value of a
//! destination that is written in part, and constants that pick parts or set modifiers come last.

use wavesmith_ir::{self as ir, Intrinsic as I, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Accepts, Feature, Flags, Form, Op, OperandType, Traits, scales_blocks_of_16};
use wavesmith_support::Result;

use crate::Selector;
use crate::address::{Address, Family};
use crate::emit::Src;
use wavesmith_mir::{Inst, Marks, Opd, Payload};

const ARITHMETIC: [&str; 7] = ["cvt.", "add.m", "pk.add.m", "bitop3", "perm.pk16.", "permlane.", "sat.pk4."];
const LOADS: [&str; 5] =
    ["ds.load.tr", "global.load.tr", "global.load.monitor", "flat.load.monitor", "cluster.load.b"];
const DESTINATION_HIGH: u8 = 1 << 3;
/// Where `op_sel` has the number of the destination's byte.
const DESTINATION_BYTE_SHIFT: u8 = 2;

fn arithmetic_op(intrinsic: I, ty: Type) -> Option<Op> {
    let name = match intrinsic {
        I::EXP2 if ty == Type::BF16 => "exp_bf16".into(),
        I::RCP | I::RSQ | I::SQRT | I::LOG | I::SIN | I::COS | I::TANH if ty == Type::BF16 => {
            format!("{}_bf16", intrinsic.name())
        }
        _ if ARITHMETIC.iter().any(|start| intrinsic.name().starts_with(start)) => {
            intrinsic.name().trim_end_matches(".e5m3").replace('.', "_")
        }
        _ => return None,
    };
    Op::from_name(&format!("v_{name}")).or_else(|| Op::from_name(&format!("v_{name}_b{}", ty.bits())))
}

impl Selector<'_> {
    /// Returns whether it knows the intrinsic.
    pub(crate) fn named_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let is_load = LOADS.iter().any(|start| intrinsic.name().starts_with(start));
        let op = if is_load {
            Op::from_name(&intrinsic.name().replace('.', "_"))
        } else {
            arithmetic_op(intrinsic, inst.ty)
        };
        let Some(op) = op.filter(|&op| self.target.supports(op)) else { return Ok(false) };
        if inst.ty.dwords() != u32::from(self.target.dst_len(op, 0)) {
            return self.wrong_operands();
        }
        let dst = self.vgpr(inst.ty.dwords());
        let machine = Inst::new(op, dst, &[]);
        let operands = self.body.operands(inst);
        if is_load {
            self.named_load(machine, operands)?;
        } else {
            self.named_arithmetic(machine, operands, intrinsic.name().ends_with(".e5m3"))?;
        }
        self.bind(value, dst);
        Ok(true)
    }

    fn named_arithmetic(&mut self, mut machine: Inst, operands: &[Value], is_e5m3: bool) -> Result<()> {
        let op = machine.op;
        let traits = self.target.traits(machine.op);
        let arity = (0..3).take_while(|&slot| op.src_type(slot) != OperandType::None).count();
        let keeps_rest = op.is(Flags::READS_DST);
        let is_scaled = op.name().starts_with("v_cvt_scale");
        let (old, sources, constants) = match operands.split_at_checked(arity + usize::from(keeps_rest)) {
            Some((sources, constants)) if !keeps_rest => (None, sources, constants),
            Some(([old, sources @ ..], constants))
                if is_scaled || matches!(op, V_CVT_SR_F16_F32 | V_CVT_SR_BF16_F32) =>
            {
                (Some(*old), sources, constants)
            }
            Some(([sources @ .., old], constants)) => (Some(*old), sources, constants),
            _ => return self.wrong_operands(),
        };
        // A literal would take the place of a selector, so constants go through registers.
        for (slot, &source) in sources.iter().enumerate() {
            if self.width(self.ty(source)) != u32::from(self.target.src_len(op, slot)) {
                return self.wrong_operands();
            }
            let is_vector = op.shape().src[slot].accepts.contains(Accepts::VGPR);
            machine.src[slot] = if is_vector { self.vgprs(source) } else { self.sgprs(source) };
        }
        if let Some(old) = old {
            machine.src[3] = self.vgprs(old);
            machine.marks = Marks::TIED_3;
        }
        for &constant in constants {
            match (self.ty(constant) == Type::I1, self.immediate(constant)? as u8) {
                (true, high) if keeps_rest => machine.op_sel |= high * DESTINATION_HIGH,
                (true, clamps) => machine.marks.set(Marks::CLAMP, clamps != 0),
                (false, selector)
                    if traits.intersects(Traits::BYTE_SEL | Traits::SCALE_SEL | Traits::BITOP3) =>
                {
                    if selector != 0 {
                        machine.payload = Payload::Selector(selector);
                    }
                }
                // With a flag for the destination's half after it, it picks the source's byte.
                (false, byte) if constants.len() == 2 => machine.op_sel = byte & 3,
                (false, byte) => machine.op_sel = (byte & 3) << DESTINATION_BYTE_SHIFT,
            }
        }
        if traits.contains(Traits::SCALE_SEL)
            && self.target.has(Feature::Block16ConversionBug)
            && scales_blocks_of_16(op, machine.selector())
        {
            return self.unsupported("a conversion with one scale for each 16 values");
        }
        // These conversions cannot clamp, and the bit picks their other format.
        if is_e5m3 {
            if !traits.contains(Traits::CLAMP) {
                return self.unsupported("the format e5m3");
            }
            machine.marks |= Marks::CLAMP;
        }
        machine.marks.set(Marks::EARLY, is_scaled || machine.dst[0].len() > 1);
        machine.marks.set(Marks::CONVERGENT, op.is(Flags::CROSS_LANE));
        machine.op_sel_hi = if op.is(Flags::PACKED) { 0b111 } else { 0 };
        if machine.payload != Payload::None && self.target.has_form(op, Form::Vop3) {
            machine.form = Form::Vop3;
        }
        self.push(machine);
        Ok(())
    }

    /// After the pointer may come a cache policy, and then the mask of a cluster's workgroups.
    fn named_load(&mut self, Inst { op, dst: [dst, _], .. }: Inst, operands: &[Value]) -> Result<()> {
        let (pointer, policy, mask) = match *operands {
            [pointer] => (pointer, 0, None),
            [pointer, policy] => (pointer, self.immediate(policy)?, None),
            [pointer, policy, mask] => (pointer, self.immediate(policy)?, Some(mask)),
            _ => return self.wrong_operands(),
        };
        let address = match self.ty(pointer).dwords() {
            1 if op.is(Flags::DS) => self.lds_address(pointer, 0, 4 * dst.len() as i32),
            2 if op.is(Flags::FLAT_GLOBAL) => self.global_address(pointer, Value::NONE, 0),
            2 if op.is(Flags::FLAT) => Address::new(Family::Flat, self.vgprs(pointer), 0),
            _ => return self.wrong_operands(),
        };
        let mut load = address.instruction(op, dst, Opd::NONE).marked(Marks::CONVERGENT);
        if operands.len() > 1 {
            load.cache = self.policy_bits(policy);
            load.marks = load.marks | Marks::EFFECT | Marks::ORDERED;
        }
        self.last_lds_store = None;
        match mask.map(|mask| Src::from(self.sgprs(mask))) {
            Some(mask) => self.push_with_m0(mask, load),
            None => self.push(load),
        }
        Ok(())
    }
}
