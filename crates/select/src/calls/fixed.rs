//! Moves values out of and into the registers that a convention fixes.

use smallvec::SmallVec;
use wavesmith_isa::Operand;
use wavesmith_mir::{Inst, Kind, Marks, Opd};

use crate::context::{Context, Piece, Pieces};
use crate::emit::copy;

/// Collects the registers that hold a function's inputs. All of them are declared before any is copied, since they
/// are live at once.
#[derive(Default)]
pub struct Receiver {
    /// They are not yet emitted.
    pub copies: SmallVec<[Inst; 8]>,
}

impl Receiver {
    /// Declares an input. Returns the copy of it that the function uses.
    pub fn receive(&mut self, cx: &mut Context<'_>, register: Operand) -> Opd {
        let fixed = cx.mir.code.fixed_tuple(register);
        cx.mir.push(Inst::pseudo(Kind::Def, fixed, &[]).marked(Marks::PINNED));
        let copy = cx.mir.code.tuple(cx.mir.code.bank(fixed), fixed.len());
        self.copies.push(Inst::copy(copy, fixed).marked(Marks::PINNED));
        copy
    }

    /// Declares those of the dispatch's pointers and workgroup ids that the function gets.
    pub fn receive_dispatch(&mut self, cx: &mut Context<'_>) {
        let inputs = cx.inputs;
        let mut sgprs = |cx: &mut Context<'_>, first: Option<u16>, len: u8| {
            Some(self.receive(cx, Operand::sgpr(first?, len)))
        };
        cx.registers.dispatch_ptr = sgprs(cx, inputs.dispatch_ptr, 2);
        cx.registers.queue_ptr = sgprs(cx, inputs.queue_ptr, 2);
        cx.registers.kernarg_ptr = sgprs(cx, inputs.kernarg_ptr, 2);
        cx.registers.dispatch_id = sgprs(cx, inputs.dispatch_id, 2);
        cx.registers.workgroup_id = inputs.workgroup_id.map(|first| sgprs(cx, first, 1));
    }
}

/// Something that a call passes in a register.
pub struct Passed {
    register: Operand,
    pieces: Pieces,
}

impl Passed {
    pub fn new(register: Operand, pieces: &[Piece]) -> Self {
        Self { register, pieces: Pieces::from_slice(pieces) }
    }
}

/// Writes each to its register, and returns the fixed tuples.
pub fn fill(cx: &mut Context<'_>, passed: &[Passed]) -> Vec<Opd> {
    let fill_one = |passed: &Passed| {
        let tuple = cx.mir.code.fixed_tuple(passed.register);
        copy::fill(cx, tuple, &passed.pieces);
        tuple
    };
    passed.iter().map(fill_one).collect()
}

/// Pseudo-instructions that keep these registers live up to them.
pub fn uses_of(registers: &[Opd]) -> impl Iterator<Item = Inst> {
    registers
        .chunks(Inst::SOURCE_SLOTS)
        .map(|chunk| Inst::pseudo(Kind::Use, Opd::NONE, chunk).marked(Marks::EFFECT | Marks::PINNED))
}
