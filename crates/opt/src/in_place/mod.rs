//! Reads constant tables and a kernel's aggregate arguments where they lie, and not from a private copy.
//!
//! `simplify` leaves the block copies for which [`source_of`] holds, since only after promotion is it clear what
//! becomes of the copy's address. Afterwards no block copy is left.

use wavesmith_ir::{Access, Body, Inst, Opcode::*, Value};
use wavesmith_support::Result;

use crate::rewrite::{Hooks, Rewriter};
use crate::simplify::{self, Source, source_of};

#[derive(Clone, Copy)]
enum Contents {
    Unwritten,
    Copied(Source),
    /// Something else may write it, or see its address.
    Unknown,
}

#[derive(Default)]
pub struct InPlace {
    /// For each pointer, the index in `allocas` of the one that it comes from.
    origins: Vec<Option<usize>>,
    allocas: Vec<Contents>,
}

impl InPlace {
    /// Says whether there is a block copy.
    pub fn plan(&mut self, rw: &mut Rewriter) -> bool {
        if !rw.src.has(|inst| matches!(inst.op, MemCpy | MemMove)) {
            return false;
        }
        rw.count_uses();
        let body = &rw.src;
        self.origins.clear();
        self.origins.resize(body.insts.len(), None);
        self.allocas.clear();
        for block in body.block_ids() {
            body.values(block)
                .filter(|&value| rw.uses.is_live(value))
                .for_each(|value| self.visit(body, value));
            body.edges(block).iter().flat_map(|edge| body.edge_args(edge)).for_each(|&arg| self.escape(arg));
        }
        true
    }

    fn origin(&self, pointer: Value) -> Option<usize> {
        *self.origins.get(pointer.index())?
    }

    fn escape(&mut self, value: Value) {
        if let Some(alloca) = self.origin(value) {
            self.allocas[alloca] = Contents::Unknown;
        }
    }

    fn visit(&mut self, body: &Body, value: Value) {
        let inst = &body[value];
        match inst.op {
            Alloca => {
                self.origins[value.index()] = Some(self.allocas.len());
                self.allocas.push(Contents::Unwritten);
            }
            PtrAdd | AddrSpaceCast => self.origins[value.index()] = self.origin(inst.args[0]),
            Load if inst.access().is_plain() => {}
            MemCpy | MemMove => {
                let Some(alloca) = self.origin(inst.args[0]) else { return };
                self.allocas[alloca] = match (self.allocas[alloca], source_of(body, inst)) {
                    (Contents::Unwritten, Some(source)) => Contents::Copied(source),
                    _ => Contents::Unknown,
                };
            }
            _ => body.operands(inst).iter().for_each(|&operand| self.escape(operand)),
        }
    }

    fn source(&self, pointer: Value) -> Option<Source> {
        match self.allocas[self.origin(pointer)?] {
            Contents::Copied(source) => Some(source),
            _ => None,
        }
    }
}

impl Hooks for InPlace {
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let op = rw.src[value].op;
        let pointer = match op {
            Alloca => value,
            PtrAdd | AddrSpaceCast | Load | MemCpy | MemMove => rw.src[value].args[0],
            _ => return Ok(rw.transfer(value)),
        };
        let Some(source) = self.source(pointer) else {
            if !matches!(op, MemCpy | MemMove) {
                return Ok(rw.transfer(value));
            }
            let copy = rw.mapped(value);
            simplify::expand_block_copy(&mut rw.out, &copy);
            return Ok(Value::NONE);
        };
        let inst = rw.mapped(value);
        let b = &mut rw.out;
        let [pointer, offset, _] = inst.args;
        Ok(match op {
            Alloca => {
                let Inst { op, ty, payload, .. } = source.object;
                let object = if op == GlobalAddr {
                    b.positionless(op, ty, payload)
                } else {
                    b.emit_pooled(source.object, &[])
                };
                b.pointer_add_imm(object, source.offset as i64)
            }
            AddrSpaceCast => pointer,
            PtrAdd => {
                let offset = b.resize(b.offset_type(pointer), offset, true);
                b.flagged(PtrAdd, inst.flags, &[pointer, offset])
            }
            Load => {
                let align_log2 = inst.access().align_log2.min(source.align_log2);
                simplify::load(b, inst.with(Access { align_log2, ..inst.access() }))
            }
            _ => Value::NONE,
        })
    }
}
