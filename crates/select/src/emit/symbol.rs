//! The addresses of functions and variables.

use smallvec::smallvec;
use wavesmith_ir::{self as ir, Opcode, Space};
use wavesmith_isa::op::*;
use wavesmith_mir::symbol::{Named, is_local, is_patched};
use wavesmith_mir::{Inst, Kind, Marks, Opd};

use crate::context::{Context, CopyKey, Piece, Pieces};
use crate::emit::copy;

/// The value of a `FunctionAddr` or a `GlobalAddr`.
pub fn pieces(cx: &mut Context<'_>, inst: &ir::Inst) -> Pieces {
    let symbol = if inst.op == Opcode::FunctionAddr {
        ir::Symbol::Function(inst.function())
    } else if matches!(inst.ty.space(), Space::LOCAL | Space::REGION | Space::BARRIER) {
        return smallvec![Piece::Const(cx.layout.lds_address(cx.id, inst.global()))];
    } else {
        ir::Symbol::Global(inst.global())
    };
    Piece::all(address(cx, symbol).part(0, inst.ty.dwords().min(2)))
}

/// A pair of SGPRs with the symbol's address. It is computed once a block, and never in a loop.
pub fn address(cx: &mut Context<'_>, symbol: ir::Symbol) -> Opd {
    let key = match symbol {
        ir::Symbol::Function(id) => CopyKey::FunctionAddress(id),
        ir::Symbol::Global(id) => CopyKey::GlobalAddress(id),
    };
    if let Some(&made) = cx.copies.made.get(&key)
        && copy::is_near(cx, made)
    {
        return made.registers;
    }
    let start = cx.mir.position();
    let mut address = cx.mir.sgpr(2);
    cx.mir.push(Inst::pseudo(Kind::Address, address, &[]).with(Named::from(symbol).into()));
    if !is_local(cx.module, symbol) && !is_patched(cx.module, symbol, cx.inputs.os) {
        // That was the address of its entry in the global offset table.
        let entry = address;
        address = cx.mir.sgpr(2);
        cx.mir.push(Inst::new(S_LOAD_B64, address, &[Opd::NONE, Opd::NONE, entry]).marked(Marks::INVARIANT));
    }
    let hoisted_to = copy::hoist(cx, start);
    copy::remember(cx, key, address, hoisted_to);
    address
}
