//! Makes a global pointer of each flat one that a kernel loads from memory which the dispatch has not written.
//!
//! Only the host or an earlier dispatch can have stored it, and an address in LDS or private memory would mean
//! nothing here.

use wavesmith_ir::{AccessFlags, Body, Inst, Opcode, Space, Type, Value};
use wavesmith_support::Result;

use crate::rewrite::{Hooks, Rewriter};

pub fn has_candidates(body: &Body) -> bool {
    body.insts.iter().filter(|inst| inst.op == Opcode::Load).any(|inst| loads_flat_pointer(body, inst))
}

#[inline]
fn loads_flat_pointer(body: &Body, inst: &Inst) -> bool {
    inst.op == Opcode::Load
        && inst.ty == Type::ptr(Space::FLAT)
        && body[inst.args[0]].ty.space() == Space::GLOBAL
}

/// Invariant loads must have been marked.
pub fn loads_host_pointer(body: &Body, inst: &Inst) -> bool {
    loads_flat_pointer(body, inst) && inst.access().flags.contains(AccessFlags::INVARIANT)
}

pub struct HostPointers;

impl Hooks for HostPointers {
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        if !loads_host_pointer(&rw.src, &rw.src[value]) {
            return Ok(rw.transfer(value));
        }
        let load = rw.mapped(value);
        let global = rw.out.emit(Inst { ty: Type::ptr(Space::GLOBAL), ..load });
        Ok(rw.out.cast(Opcode::AddrSpaceCast, load.ty, global))
    }
}
