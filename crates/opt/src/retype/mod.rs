//! Replaces the types that no register holds: odd and wide integers, and fat buffer pointers.
//!
//! Assumes scalar arithmetic. An odd integer lives zero-extended in an `i32` or `i64`, a wide one in a
//! vector of `i64`, and a fat pointer in five dwords: its offset and then its resource.

mod buffer;
mod containers;
mod limbs;
mod wide;

use wavesmith_ir::{Function, Inst, Intrinsic, Opcode, Opcode::*, Space, Type, Value};
use wavesmith_ir_build::{Builder, Lanes};
use wavesmith_support::{Result, bail, bail_unsupported};

use self::containers::{
    FAT, RESOURCE, bytes_type, container, from_bytes, is_irregular, normalize, sign_fill,
};
use crate::env::Env;
use crate::lower::{Lower, is_signed};
use crate::rewrite::{Hooks, Rewriter};

/// Multiplication is quadratic in the width.
const MAX_INT_BITS: u32 = 8192;

pub fn is_needed(rw: &mut Rewriter) -> bool {
    let needs = |rw: &Rewriter, inst: &Inst| {
        is_irregular(inst.ty) || inst.op == ICmp && rw.src[inst.args[0]].ty == RESOURCE
    };
    let Some(first) = rw.src.insts.iter().position(|inst| needs(rw, inst)) else { return false };
    rw.count_uses();
    (first..rw.src.insts.len())
        .map(Value::new)
        .any(|value| rw.uses.is_live(value) && needs(rw, &rw.src[value]))
}

pub fn run(rw: &mut Rewriter, function: &mut Function, env: &Env) -> Result<()> {
    for (index, inst) in rw.src.insts.iter().enumerate() {
        let bits = inst.ty.element_bits();
        let is_too_wide = bits > MAX_INT_BITS || bits > 64 && inst.ty.is_vector();
        if is_too_wide && rw.uses.is_live(Value::new(index)) {
            let loc = if inst.loc.is_some() { inst.loc } else { function.loc };
            bail_unsupported!(
                loc,
                "values of type {} are not supported: an integer has at most {MAX_INT_BITS} bits, and 64 in a vector",
                inst.ty
            );
        }
    }
    function.params.iter_mut().for_each(|param| param.ty = container(param.ty));
    function.results.iter_mut().for_each(|ty| *ty = container(*ty));
    rw.run(&mut Retype { env })
}

struct Retype<'a> {
    env: &'a Env,
}

impl Hooks for Retype<'_> {
    fn function_param(&mut self, rw: &mut Rewriter, param: Value) -> Value {
        rw.out.param(container(rw.src[param].ty))
    }

    fn start(&mut self, rw: &mut Rewriter) {
        for value in (0..rw.src.insts.len()).map(Value::new) {
            let inst @ Inst { op, ty, .. } = rw.src[value];
            if !is_irregular(ty) || !rw.uses.is_live(value) {
                continue;
            }
            let b = &mut rw.out;
            let held = container(ty);
            let new = match op {
                Const | Undef => {
                    let lanes: Lanes = (0..held.lanes())
                        .map(|lane| b.int(held.element(), if lane == 0 { inst.bits() } else { 0 }))
                        .collect();
                    b.build(held, &lanes)
                }
                Param if value.0 < rw.src.blocks[0].params && !ty.is_vector() => {
                    let passed = rw.get(value);
                    normalize(&mut rw.out, ty, passed)
                }
                _ => continue,
            };
            rw.set(value, new);
        }
    }

    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let old = rw.src[value];
        let type_of = |operand: Value| if operand.is_some() { rw.src[operand].ty } else { Type::VOID };
        if old.op.is_pooled() {
            return Ok(pooled(rw, value));
        }
        let types = old.args.map(type_of);
        let compares_resources = old.op == ICmp && types[0] == RESOURCE;
        if !is_irregular(old.ty) && !types.into_iter().any(is_irregular) && !compares_resources {
            return Ok(rw.copy(value));
        }
        let inst = rw.mapped(value);
        self.irregular(&mut rw.out, inst, types)
    }
}

fn pooled(rw: &mut Rewriter, value: Value) -> Value {
    let inst = rw.src[value];
    let mut operands = rw.mapped_operands(value);
    let b = &mut rw.out;
    let held = container(inst.ty);
    if inst.ty == FAT && inst.intrinsic() == Some(Intrinsic::MAKE_BUFFER_RSRC) {
        let resource = b.emit_pooled(Inst { ty: RESOURCE, ..inst }, &operands);
        return buffer::fat_pointer(b, resource);
    }
    if let Some(intrinsic @ (Intrinsic::LOAD_TO_LDS | Intrinsic::LOAD_ASYNC_TO_LDS)) = inst.intrinsic()
        && rw.src[rw.src.operands(&inst)[0]].ty == FAT
    {
        return buffer::load_to_lds(b, intrinsic, &operands);
    }
    if inst.op == Build && inst.ty.element() == Type::I1 {
        operands.iter_mut().for_each(|lane| *lane = b.cast(ZExt, Type::I32, *lane));
    }
    let new = b.emit_pooled(Inst { ty: held, ..inst }, &operands);
    // Its results come before whatever normalises them.
    for result in rw.src.insts[value.index() + 1..].iter().take_while(|next| next.op == Opcode::Result) {
        b.emit(Inst::new(Opcode::Result, container(result.ty), &[new]).with_index(result.index()));
    }
    if is_irregular(inst.ty) && !inst.ty.is_vector() { normalize(b, inst.ty, new) } else { new }
}

impl Retype<'_> {
    /// `inst` has its old type and contained operands, whose old types are `types`.
    fn irregular(&self, b: &mut Builder, mut inst: Inst, types: [Type; 3]) -> Result<Value> {
        let ty = inst.ty;
        let held = container(inst.ty);
        let [x, y, z] = inst.args;
        let result = match inst.op {
            Load | Store | Atomic | CmpXchg => return self.access(b, inst, types),
            Select => {
                let mut yes = b.lanes(y);
                let no = b.lanes(z);
                yes.iter_mut().zip(no).for_each(|(yes, no)| *yes = b.select(x, *yes, no));
                return Ok(b.build(held, &yes));
            }
            Bitcast => {
                let bytes = b.slice(x, 0, bytes_type(ty.bytes()));
                return Ok(if is_irregular(ty) { from_bytes(b, ty, bytes) } else { b.bitcast(ty, bytes) });
            }
            Extract if ty == Type::I1 => {
                let lane = b.extract(x, inst.index());
                return Ok(b.cast(Trunc, ty, lane));
            }
            Extract | Opcode::Result => b.emit(Inst { ty: held, ..inst }),
            _ if types[0].is_ptr() || ty.is_ptr() => return buffer::pointer_operation(b, &inst, types[0]),
            Trunc | ZExt | SExt => {
                let x = if inst.op == SExt && is_irregular(types[0]) { sign_fill(b, types[0], x) } else { x };
                wide::resize(b, held, x, inst.op == SExt)
            }
            _ => {
                let signed =
                    is_signed(inst.op) || inst.op == SiToFp || inst.op == ICmp && inst.int_cond().is_signed();
                for (index, arg) in inst.args.iter_mut().enumerate() {
                    if signed && is_irregular(types[index]) && !(inst.op == AShr && index == 1) {
                        *arg = sign_fill(b, types[index], *arg);
                    }
                }
                inst.ty = held;
                match inst.op {
                    _ if ty.bits() > 64 || types[0].bits() > 64 => wide::operation(b, &inst, ty.bits())?,
                    ICmp | SiToFp | UiToFp | FpToSi | FpToUi | FrexpExp | Ldexp | PowI | ExtractDyn
                    | InsertDyn => b.emit(inst),
                    _ => Lower { b, env: self.env }.extended(inst, ty.bits()),
                }
            }
        };
        Ok(if is_irregular(ty) && !ty.is_vector() { normalize(b, ty, result) } else { result })
    }

    fn access(&self, b: &mut Builder, mut inst: Inst, types: [Type; 3]) -> Result<Value> {
        let ty = inst.ty;
        let data = types[2];
        if matches!(inst.op, Atomic | CmpXchg) && is_irregular(ty) {
            bail_unsupported!(inst.loc, "no atomic operation works on {} bits", ty.bits());
        }
        if types[0].space() == Space::BUFFER_STRIDED {
            bail!(inst.loc, "a strided buffer pointer can be stored and passed, but not followed");
        }
        if is_irregular(ty) {
            inst.ty = bytes_type(ty.bytes());
        }
        if is_irregular(data) {
            inst.args[2] = b.slice(inst.args[2], 0, bytes_type(data.bytes()));
        }
        let result = if types[0] == FAT { buffer::access(b, self.env, &inst)? } else { b.emit(inst) };
        Ok(if is_irregular(ty) { from_bytes(b, ty, result) } else { result })
    }
}
