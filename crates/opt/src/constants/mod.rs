//! Replaces loads from constant variables by their values, where the offset is known.
//!
//! ROCm's libraries choose between chips by scalar constants, and a dead branch may hold instructions that the
//! target lacks. Those are folded before any other pass. Tables wait for the passes that make indices constant.

use wavesmith_ir::{Body, Global, Init, Inst, Linkage, Module, Opcode, Type, Value, low_mask};
use wavesmith_ir_build::{Lanes, has_regular_elements};
use wavesmith_support::Result;

use crate::rewrite::{Hooks, Rewriter};

/// The bytes of a variable that nothing can change or replace. Any after these are zero.
fn contents(global: &Global) -> Option<&[u8]> {
    match &global.init {
        _ if !global.constant || global.linkage == Linkage::Weak => None,
        Init::Zero => Some(&[]),
        Init::Data { bytes, addresses } if addresses.is_empty() => Some(bytes),
        _ => None,
    }
}

/// The bytes from where `load` reads on, if they are known.
fn loaded_bytes<'a>(body: &Body, load: &Inst, globals: &'a [Global]) -> Option<&'a [u8]> {
    let mut pointer = &body[load.args[0]];
    if pointer.op == Opcode::AddrSpaceCast {
        pointer = &body[pointer.args[0]];
    }
    let mut offset = 0;
    if pointer.op == Opcode::PtrAdd {
        offset = body.constant(pointer.args[1])?;
        pointer = &body[pointer.args[0]];
    }
    let access = load.access();
    let has_small_lanes =
        load.ty.element_bits() <= 64 && (!load.ty.is_vector() || has_regular_elements(load.ty));
    if pointer.op != Opcode::GlobalAddr || !access.is_plain() || access.offset != 0 || !has_small_lanes {
        return None;
    }
    let global = &globals[pointer.global().index()];
    let is_inside = offset.checked_add(load.ty.bytes().into())? <= global.size;
    is_inside.then_some(contents(global)?.get(offset as usize..).unwrap_or_default())
}

fn lane_bits(bytes: &[u8], element: Type, lane: u32) -> u64 {
    let own = bytes.iter().skip((lane * element.bytes()) as usize).take(element.bytes() as usize);
    own.rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) & low_mask(element.bits())
}

fn has_constants(globals: &[Global]) -> bool {
    globals.iter().any(|global| contents(global).is_some())
}

/// Folds the scalar loads of a front end's bodies, in place.
pub fn fold_loads(module: &mut Module) {
    if !has_constants(&module.globals) {
        return;
    }
    for function in &mut module.functions {
        let body = &mut function.body;
        for value in (0..body.insts.len()).map(Value::new) {
            let load = body[value];
            if load.op == Opcode::Load
                && !load.ty.is_vector()
                && let Some(bytes) = loaded_bytes(body, &load, &module.globals)
            {
                body[value] = Inst::constant(load.ty, lane_bits(bytes, load.ty, 0));
            }
        }
    }
}

/// Folds the loads of one function, and what follows from their values.
pub struct Tables<'a> {
    pub globals: &'a [Global],
}

impl Tables<'_> {
    pub fn has_work(&self, body: &Body) -> bool {
        let is_known =
            |inst: &Inst| inst.op == Opcode::Load && loaded_bytes(body, inst, self.globals).is_some();
        has_constants(self.globals) && body.insts.iter().any(is_known)
    }
}

impl Hooks for Tables<'_> {
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        if rw.src[value].op != Opcode::Load {
            return Ok(rw.transfer(value));
        }
        let load = rw.mapped(value);
        let Some(bytes) = loaded_bytes(&rw.out.body, &load, self.globals) else {
            return Ok(rw.transfer(value));
        };
        let element = load.ty.element();
        let lanes: Lanes =
            (0..load.ty.lanes()).map(|lane| rw.out.int(element, lane_bits(bytes, element, lane))).collect();
        Ok(rw.out.build(load.ty, &lanes))
    }
}
