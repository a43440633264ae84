//! Passes a vector that no register tuple holds as its lanes, in every signature and call.
//!
//! The calling convention places each dword on its own, so this changes nothing in the machine code.
//! Narrow lanes go a dword at a time. Assumes raw bodies, and that inlining is over.

use wavesmith_ir::{Block, Body, Inst, Module, Opcode, Opcode::*, Param, Type, Value};
use wavesmith_ir_build::{Builder, Lanes};
use wavesmith_support::Result;

use crate::env::{Env, MAX_VECTOR_DWORDS};
use crate::rewrite::{Hooks, Rewriter};

#[inline]
fn is_oversized(ty: Type) -> bool {
    ty.is_vector() && (ty.dwords() > MAX_VECTOR_DWORDS || ty.element_bits() > 64)
}

/// The types in which a `ty` is passed.
fn pieces(ty: Type) -> impl Iterator<Item = Type> {
    let each = match ty.element_bits() {
        _ if !is_oversized(ty) => ty.lanes(),
        16 => 2,
        _ => 1,
    };
    (0..ty.lanes()).step_by(each as usize).map(move |first| ty.with_lanes(each.min(ty.lanes() - first)))
}

fn split(b: &mut Builder, values: &[Value]) -> Lanes {
    let mut parts = Lanes::new();
    for &value in values {
        let lanes = b.lanes(value);
        let mut first = 0;
        for piece in pieces(b.ty(value)) {
            let own = &lanes[first..first + piece.lanes() as usize];
            parts.push(if piece == b.ty(value) { value } else { b.build(piece, own) });
            first += own.len();
        }
    }
    parts
}

/// Gives each of the `old` values its pieces, which are numbered from `first` on.
fn join(rw: &mut Rewriter, old: &[Value], mut first: Value) {
    for &value in old {
        let ty = rw.src[value].ty;
        let mut lanes = Lanes::new();
        let whole = first;
        for _ in pieces(ty) {
            lanes.extend(rw.out.lanes(first));
            first.0 += 1;
        }
        let new = if is_oversized(ty) { rw.out.build(ty, &lanes) } else { whole };
        rw.set(value, new);
    }
}

fn passes_oversized(body: &Body) -> bool {
    let passed = |inst: &Inst| match inst.op {
        Call | CallIndirect | Return => {
            is_oversized(inst.ty) || body.operands(inst).iter().any(|&operand| is_oversized(body[operand].ty))
        }
        Opcode::Result => is_oversized(inst.ty),
        _ => false,
    };
    body.insts
        .iter()
        .filter(|inst| matches!(inst.op, Call | CallIndirect | Return | Opcode::Result))
        .any(passed)
        || body.params(Block(0)).any(|param| is_oversized(body[param].ty))
}

pub fn split_signatures(module: &mut Module) {
    for function in &mut module.functions {
        let types = function.params.iter().map(|param| &param.ty).chain(&function.results);
        if types.copied().any(is_oversized) {
            let split = |&param: &Param| pieces(param.ty).map(move |ty| Param { ty, ..param });
            function.params = function.params.iter().flat_map(split).collect();
            function.results = function.results.iter().flat_map(|&ty| pieces(ty)).collect();
        }
    }
}

/// Makes the body in `rw` agree with the split signatures.
pub fn split_in_body(rw: &mut Rewriter, env: &Env) -> Result<()> {
    if passes_oversized(&rw.src) {
        rw.start_function(env);
        rw.run(&mut SplitSignatures)?;
    }
    Ok(())
}

struct SplitSignatures;

impl Hooks for SplitSignatures {
    fn function_param(&mut self, rw: &mut Rewriter, param: Value) -> Value {
        for ty in pieces(rw.src[param].ty) {
            rw.out.param(ty);
        }
        // `start` joins the pieces, once every parameter has been added.
        Value::NONE
    }

    fn start(&mut self, rw: &mut Rewriter) {
        let params: Lanes = rw.src.params(Block(0)).collect();
        join(rw, &params, Value(0));
    }

    fn results(&mut self, rw: &mut Rewriter, values: &mut Lanes) {
        *values = split(&mut rw.out, values);
    }

    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let inst = rw.src[value];
        match inst.op {
            Call | CallIndirect => {}
            Opcode::Result if matches!(rw.src[inst.args[0]].op, Call | CallIndirect) => {
                return Ok(rw.get(value));
            }
            _ => return Ok(rw.copy(value)),
        }
        let operands = rw.mapped_operands(value);
        let operands = split(&mut rw.out, &operands);
        if inst.ty != Type::VOID && !is_oversized(inst.ty) {
            return Ok(rw.out.emit_pooled(inst, &operands));
        }
        let following = (value.0 + 1..).map(Value).take_while(|&next| rw.src[next].op == Opcode::Result);
        let mut results = Lanes::new();
        if inst.ty != Type::VOID {
            results.push(value);
        }
        results.extend(following);
        let call = rw.out.emit_pooled(Inst { ty: Type::VOID, ..inst }, &operands);
        for (ty, index) in results.iter().flat_map(|&result| pieces(rw.src[result].ty)).zip(0..) {
            rw.out.emit(Inst::new(Opcode::Result, ty, &[call]).with_index(index));
        }
        join(rw, &results, Value(call.0 + 1));
        Ok(if inst.ty == Type::VOID { call } else { rw.get(value) })
    }
}
