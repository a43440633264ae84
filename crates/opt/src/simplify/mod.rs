//! The first rewrite of each instruction, which scalarises vector operations.
//!
//! Assumes canonical control flow. Afterwards arithmetic is scalar, or on a pair that the target packs. No
//! `Insert`, stated rounding mode or boolean in memory is left, and everything has been folded once. The only block
//! copies are those that `in_place` looks at.
//!
//! A vector lives on as a `Build` of its lanes, which dies once every `Extract` of it has folded.

mod assume;
mod block_copy;
mod constant_copy;
mod freeze;
mod rounding;

use wavesmith_ir::{Block, Body, Inst, Opcode, Opcode::*, Space, Type, Value, sign_extend};
use wavesmith_ir_build::{Builder, Lanes};
use wavesmith_support::Result;

pub use self::block_copy::expand as expand_block_copy;
pub use self::constant_copy::{Source, source_of};
use crate::dynamic_lane::{replace_lane, select_lane};
use crate::env::{Env, has_regular_elements};
use crate::rewrite::{Hooks, Rewriter, Treatment};

pub struct Scalarize<'a> {
    pub env: &'a Env,
}

impl Hooks for Scalarize<'_> {
    /// An arm that only builds constant vectors is left empty, so that it goes away.
    fn before_arm(&mut self, rw: &mut Rewriter, arm: Block) {
        let is_constant = |inst: &Inst| {
            inst.op.is_positionless()
                || inst.op == Build
                    && rw.src.operands(inst).iter().all(|&lane| rw.src[lane].op.is_positionless())
        };
        if rw.interior(arm).all(|index| is_constant(&rw.src[Value(index)])) {
            for value in rw.interior(arm).map(Value) {
                if rw.is_kept(value) {
                    rw.copy(value);
                }
            }
        }
    }

    #[inline(always)]
    fn treatment(&self, body: &Body, inst: &Inst) -> Treatment {
        let is_scalar = !inst.ty.is_vector();
        let is_plain = match inst.op {
            Extract => true,
            Bitcast => !is_irregular_vector(inst.ty) && !is_irregular_vector(body[inst.args[0]].ty),
            Freeze | ExtractDyn => false,
            op => op.is_simple() && is_scalar && inst.rounding().is_none(),
        };
        if is_plain { Treatment::Fold } else { Treatment::Ask }
    }

    #[inline(always)]
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let old = &rw.src[value];
        Ok(match old.op {
            Insert if rw.uses.only_feeds_insert(value) => Value::NONE,
            Insert => insert(rw, value),
            Intrinsic if old.intrinsic() == Some(wavesmith_ir::Intrinsic::ASSUME) => {
                let condition = rw.get(rw.src.operands(old)[0]);
                assume::assume(rw, condition);
                Value::NONE
            }
            op if op.is_pooled() => rw.copy_pooled(value),
            _ => self.expand(rw, value),
        })
    }
}

impl Scalarize<'_> {
    /// Rewrites an instruction with inline operands that may become several.
    #[inline(always)]
    fn expand(&self, rw: &mut Rewriter, value: Value) -> Value {
        let inst = rw.mapped(value);
        let b = &mut rw.out;
        let [x, y, z] = inst.args;
        if let Some(mode) = inst.rounding() {
            return rounding::expand(b, inst, mode);
        }
        match inst.op {
            Load if z.is_some() => {
                let loaded = b.emit(Inst { args: [x, y, Value::NONE], ..inst });
                assume::at_most(b, loaded, z)
            }
            Load => load_either(b, inst).unwrap_or_else(|| load(b, inst)),
            Store if !has_regular_elements(b.ty(z)) => store_irregular(b, inst),
            MemCpy | MemMove | MemSet => block_copy(b, inst),
            Freeze => freeze::freeze(b, x),
            Bitcast if is_irregular_vector(inst.ty) || is_irregular_vector(b.ty(x)) => {
                let bits = pack(b, x);
                unpack(b, inst.ty, bits)
            }
            ExtractDyn if !has_regular_elements(inst.ty) => select_lane(b, x, y),
            InsertDyn if !has_regular_elements(inst.ty) => replace_lane(b, x, y, z),
            _ if !inst.ty.is_vector() => b.emit(inst),
            Bitcast | InsertDyn | Atomic | CmpXchg | Opcode::Result => b.emit(inst),
            Select
                if !b.ty(x).is_vector()
                    && inst.ty.element_bits() < 32
                    && inst.ty.bits().is_multiple_of(32)
                    && has_regular_elements(inst.ty) =>
            {
                let dwords = Type::I32.with_lanes(inst.ty.dwords());
                let operands = [x, b.bitcast(dwords, y), b.bitcast(dwords, z)];
                let chosen = self.by_lanes(b, Inst::new(Select, dwords, &operands));
                b.bitcast(inst.ty, chosen)
            }
            _ => self.by_lanes(b, inst),
        }
    }

    #[inline(never)]
    fn by_lanes(&self, b: &mut Builder, inst: Inst) -> Value {
        let element = inst.ty.element();
        let count = inst.ty.lanes();
        let is_packed = self.env.packs(if inst.op == FMulAdd { Fma } else { inst.op }, element);
        let mut lanes = Lanes::new();
        while let lane = lanes.len() as u32
            && lane < count
        {
            let width = if is_packed && lane + 1 < count { 2 } else { 1 };
            let args = inst.args.map(|arg| {
                if arg.is_none() || !b.ty(arg).is_vector() {
                    return arg;
                }
                let low = b.extract(arg, lane);
                if width == 1 {
                    return low;
                }
                let high = b.extract(arg, lane + 1);
                b.build(b.ty(arg).with_lanes(2), &[low, high])
            });
            let part = b.emit(Inst { ty: element.with_lanes(width), args, ..inst });
            (0..width).for_each(|lane| lanes.push(b.extract(part, lane)));
        }
        b.build(inst.ty, &lanes)
    }
}

fn block_copy(b: &mut Builder, mut copy: Inst) -> Value {
    copy.args = copy.args.map(|arg| b.specific_pointer(arg));
    if source_of(&b.body, &copy).is_some() {
        return b.emit(copy);
    }
    expand_block_copy(b, &copy);
    Value::NONE
}

#[inline]
fn is_irregular_vector(ty: Type) -> bool {
    ty.is_vector() && !has_regular_elements(ty)
}

/// Builds a vector once, at the end of a chain of inserts.
#[inline(never)]
fn insert(rw: &mut Rewriter, value: Value) -> Value {
    let ty = rw.src[value].ty;
    let mut lanes = Lanes::from_elem(Value::NONE, ty.lanes() as usize);
    let lanes = &mut lanes[..];
    let mut link = value;
    loop {
        let [vector, element, _] = rw.src[link].args;
        if let Some(lane) = lanes.get_mut(rw.src[link].index() as usize).filter(|lane| lane.is_none()) {
            *lane = rw.get(element);
        }
        link = vector;
        if rw.src[link].op != Insert || !rw.uses.only_feeds_insert(link) {
            break;
        }
    }
    let rest = rw.get(link);
    for (index, lane) in lanes.iter_mut().enumerate().filter(|(_, lane)| lane.is_none()) {
        *lane = rw.out.extract(rest, index as u32);
    }
    rw.out.build(ty, lanes)
}

/// A pointer without the constant that is added to it, and that constant.
#[inline]
fn base_and_offset(b: &Builder, pointer: Value) -> (Value, i64) {
    let bits = b.ty(pointer).bits().min(64);
    b.with_constant(pointer, PtrAdd)
        .map_or((pointer, 0), |(base, offset, _)| (base, sign_extend(offset, bits)))
}

/// Loads from each of two allocas, in place of one load from a select of them, which would keep both in memory.
fn load_either(b: &mut Builder, inst: Inst) -> Option<Value> {
    let (chosen, offset) = base_and_offset(b, b.specific_pointer(inst.args[0]));
    let [condition, yes, no] = b.operands_of(chosen, Select)?;
    let is_inside = |pointer: Value| {
        let (base, start) = base_and_offset(b, pointer);
        let room = i64::from(b.body[base].stack_slot().bytes) - i64::from(inst.ty.bytes());
        b.body[base].op == Alloca && (0..=room).contains(&start.wrapping_add(offset))
    };
    if inst.ty.is_vector() || !inst.access().is_plain() || !is_inside(yes) || !is_inside(no) {
        return None;
    }
    let [yes, no] = [yes, no].map(|pointer| {
        let pointer = b.pointer_add_imm(pointer, offset);
        load(b, Inst { args: [pointer, Value::NONE, Value::NONE], ..inst })
    });
    Some(b.select(condition, yes, no))
}

pub fn load(b: &mut Builder, inst: Inst) -> Value {
    // Constant memory is written by the host, which has only global addresses.
    if inst.ty == Type::ptr(Space::FLAT) && b.ty(b.specific_pointer(inst.args[0])).space() == Space::CONSTANT
    {
        let global = b.emit(Inst { ty: Type::ptr(Space::GLOBAL), ..inst });
        return b.cast(AddrSpaceCast, inst.ty, global);
    }
    if inst.ty != Type::I1 && !is_irregular_vector(inst.ty) {
        return b.emit(inst);
    }
    let bytes = b.emit(Inst { ty: Type::int(inst.ty.bytes() * 8), ..inst });
    let bits = b.resize(Type::int(inst.ty.bits()), bytes, false);
    unpack(b, inst.ty, bits)
}

fn store_irregular(b: &mut Builder, mut inst: Inst) -> Value {
    let ty = b.ty(inst.args[2]);
    if ty == Type::I1 || ty.is_vector() {
        let bits = pack(b, inst.args[2]);
        inst.args[2] = b.resize(Type::int(ty.bytes() * 8), bits, false);
    }
    b.emit(inst)
}

/// The bits of `value` as one integer.
fn pack(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    let whole = Type::int(ty.bits());
    if !is_irregular_vector(ty) {
        return b.bitcast(whole, value);
    }
    let wide = Type::int(ty.bits().max(32));
    let mut bits = b.int(wide, 0);
    for (index, lane) in b.lanes(value).into_iter().enumerate() {
        let lane = b.bitcast(Type::int(ty.element_bits()), lane);
        let lane = b.resize(wide, lane, false);
        let placed = b.op_imm(Shl, lane, index as u64 * u64::from(ty.element_bits()));
        bits = b.op(Or, &[bits, placed]);
    }
    b.resize(whole, bits, false)
}

fn unpack(b: &mut Builder, ty: Type, bits: Value) -> Value {
    if !is_irregular_vector(ty) {
        return b.bitcast(ty, bits);
    }
    let bits = b.resize(Type::int(ty.bits().max(32)), bits, false);
    let lane = |index| {
        let shifted = b.op_imm(LShr, bits, u64::from(index * ty.element_bits()));
        let lane = b.cast(Trunc, Type::int(ty.element_bits()), shifted);
        b.bitcast(ty.element(), lane)
    };
    let lanes: Lanes = (0..ty.lanes()).map(lane).collect();
    b.build(ty, &lanes)
}
