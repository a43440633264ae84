//! Removes `freeze`. A register always holds some value, so it needs no instruction.
//!
//! But the known range of an integer may rest on a flag such as `nsw`, which does not hold of the frozen value.
//! So its arithmetic is built again without those flags, down to a barrier that no analysis sees through.

use wavesmith_ir::{Facts, Flags, Inst, Opcode::*, Type, Value};
use wavesmith_ir_build::{Builder, is_tracked};

/// How many levels of arithmetic are built again without their flags.
const MAX_DEPTH: u32 = 4;

pub fn freeze(b: &mut Builder, value: Value) -> Value {
    let ty = b.ty(value);
    if ty.element_bits() > 64 || ty.is_vector() && !matches!(b.body[value].op, Undef | Build) {
        return value;
    }
    let mut lanes = b.lanes(value);
    for lane in &mut lanes {
        *lane = match b.body[*lane].op {
            Undef => b.int(ty.element(), 0),
            _ => without_flags(b, *lane, MAX_DEPTH),
        };
    }
    b.build(ty, &lanes)
}

fn without_flags(b: &mut Builder, value: Value, depth: u32) -> Value {
    let inst = b.body[value];
    if !is_tracked(inst.ty) || inst.ty == Type::I1 {
        return value;
    }
    match inst.op {
        Const | Load | Freeze => value,
        Intrinsic if b.body.operands(&inst).is_empty() => value,
        Param if b.facts(value) == Facts::any(inst.ty.bits()) => value,
        Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | Trunc | ZExt | SExt if depth > 0 => {
            let args =
                inst.args.map(|arg| if arg.is_some() { without_flags(b, arg, depth - 1) } else { arg });
            b.emit(Inst { args, flags: Flags::empty(), ..inst })
        }
        // An instruction that no analysis sees through.
        _ => {
            let register = if inst.ty.bits() <= 32 { Type::I32 } else { Type::I64 };
            let wide = b.resize(register, value, false);
            let frozen = b.transfer(Inst::new(Freeze, register, &[wide]), Facts::any(register.bits()));
            b.resize(inst.ty, frozen, false)
        }
    }
}
