//! Replaces loads of constant scalar variables by their values, so that branches on them fold.
//!
//! ROCm's libraries choose between chips by such constants, and a dead branch may hold instructions that
//! the target lacks.

use wavesmith_ir::{Body, Global, Init, Inst, Linkage, Module, Opcode, Value, low_mask};

/// The value of a variable of at most 64 bits that nothing can change or replace.
fn value_of(global: &Global) -> Option<u64> {
    if !global.constant || global.linkage == Linkage::Weak || global.size > 8 {
        return None;
    }
    match &global.init {
        Init::Zero => Some(0),
        Init::Data { bytes, addresses } if addresses.is_empty() => {
            Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        }
        _ => None,
    }
}

fn loaded_constant(body: &Body, load: &Inst, globals: &[Global]) -> Option<u64> {
    let mut pointer = &body[load.args[0]];
    if pointer.op == Opcode::AddrSpaceCast {
        pointer = &body[pointer.args[0]];
    }
    let access = load.access();
    if pointer.op != Opcode::GlobalAddr || !access.is_plain() || access.offset != 0 || load.ty.is_vector() {
        return None;
    }
    let global = &globals[pointer.global().index()];
    let bits = value_of(global)?;
    (u64::from(load.ty.bytes()) <= global.size).then(|| bits & low_mask(load.ty.bits()))
}

pub fn fold_loads(module: &mut Module) {
    if module.globals.iter().all(|global| value_of(global).is_none()) {
        return;
    }
    for function in &mut module.functions {
        let body = &mut function.body;
        for value in (0..body.insts.len()).map(Value::new) {
            let load = body[value];
            if load.op == Opcode::Load
                && let Some(bits) = loaded_constant(body, &load, &module.globals)
            {
                body[value] = Inst::constant(load.ty, bits);
            }
        }
    }
}
