//! What every part of selection gets as `cx`: the function, its analyses, the value map and the builder.
//!
//! Its methods only answer questions. Whatever emits an instruction is a free function in another module.

mod piece;
mod source;
mod state;
mod values;

use std::fmt::Display;

use wavesmith_ir::{self as ir, Block, Body, Dominators, Function, Loops, Opcode, Type, Uniformity, Value};
use wavesmith_isa::{Feature, Op, Target};
use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::{Bank, Builder, Code, LaneOps, make_room};
use wavesmith_support::{Diagnostic, Result};

pub use self::piece::{Pair, Piece, Pieces};
pub use self::source::Src;
use self::state::{Blocks, Copies, LaneState, RecentAccesses, Registers};
pub use self::state::{CopyKey, Hoisting, Insertion, Label, MadeCopy, MovedPointer, Tail};
pub use self::values::Place;
use self::values::ValueMap;
use crate::analysis::Analyses;
use crate::analysis::flow::{BlockPlan, Flow};
use crate::analysis::modes::Modes;
use crate::analysis::uses::Uses;
use crate::layout::Layout;

/// The function to select, and what has been settled about it.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub module: &'a ir::Module,
    pub layout: &'a Layout,
    pub id: ir::FunctionId,
    pub target: &'a Target,
    pub inputs: &'a Inputs,
}

/// The parts of a [`Context`] whose memory is kept from one function to the next.
#[derive(Default)]
pub struct Buffers {
    values: ValueMap,
    blocks: Blocks,
    copies: Copies,
    accesses: RecentAccesses,
    used_elements: Vec<u8>,
    pub insertions: Vec<Insertion>,
}

pub struct Context<'a> {
    pub module: &'a ir::Module,
    pub layout: &'a Layout,
    pub id: ir::FunctionId,
    pub function: &'a Function,
    /// The function's body, with a branch for each `kill`.
    pub body: &'a Body,
    pub target: &'a Target,
    pub inputs: &'a Inputs,
    pub lane_ops: LaneOps,

    pub dominators: &'a Dominators,
    pub loops: &'a Loops,
    pub uniformity: &'a Uniformity,
    pub flow: &'a Flow,
    pub modes: &'a Modes,
    uses: &'a [Uses],

    pub values: &'a mut ValueMap,
    pub mir: Builder<'a>,
    pub insertions: &'a mut Vec<Insertion>,
    /// The block that is being selected, and its first value.
    pub block: Block,
    pub block_start: Value,

    pub blocks: &'a mut Blocks,
    pub copies: &'a mut Copies,
    pub accesses: &'a mut RecentAccesses,
    pub lanes: LaneState,
    pub registers: Registers,
    /// For each vector, a bit for each element that is read. It is filled when first wanted.
    pub used_elements: &'a mut Vec<u8>,
    /// Whether a DPP move has been selected, which arithmetic might absorb.
    pub has_dpp_moves: bool,
}

impl<'a> Context<'a> {
    /// Empties `code` and `buffers`, ready for the function's first block.
    pub fn new(
        request: Request<'a>,
        body: &'a Body,
        analyses: &'a Analyses,
        buffers: &'a mut Buffers,
        code: &'a mut Code,
    ) -> Self {
        let Request { module, layout, id, target, inputs } = request;
        let Buffers { values, blocks, copies, accesses, used_elements, insertions } = buffers;
        let function = &module.functions[id.index()];
        code.clear();
        // Nearly every function stays within these.
        make_room(&mut code.insts, 2 * body.insts.len());
        make_room(&mut code.units, 4 * body.insts.len());
        values.reset(body.insts.len());
        blocks.reset(body.blocks.len());
        copies.reset();
        used_elements.clear();
        insertions.clear();
        Self {
            module,
            layout,
            id,
            function,
            body,
            target,
            inputs,
            lane_ops: LaneOps::of(target),
            dominators: &analyses.dominators,
            loops: &analyses.loops,
            uniformity: &analyses.uniformity,
            flow: &analyses.flow,
            modes: &analyses.modes,
            uses: &analyses.uses,
            values,
            mir: Builder { code, loc: function.loc },
            insertions,
            block: Block(0),
            block_start: Value(0),
            blocks,
            copies,
            accesses,
            lanes: LaneState::default(),
            registers: Registers::default(),
            used_elements,
            has_dpp_moves: false,
        }
    }
}

/// Questions about the target.
impl Context<'_> {
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.target.has(feature)
    }

    #[inline]
    pub fn supports(&self, op: Op) -> bool {
        self.target.supports(op)
    }

    /// The SGPRs of a lane mask.
    #[inline]
    pub fn mask_len(&self) -> u32 {
        u32::from(self.target.mask_len())
    }

    /// The registers that a value of this type fills.
    #[inline]
    pub fn width(&self, ty: Type) -> u32 {
        if ty == Type::I1 { self.mask_len() } else { ty.dwords() }
    }
}

/// Questions about the `ir`, as seen from the current block.
impl<'a> Context<'a> {
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    #[inline]
    pub fn is_divergent(&self, value: Value) -> bool {
        self.uniformity.is_divergent_at(value, self.block)
    }

    #[inline]
    pub fn uses(&self, value: Value) -> Uses {
        self.uses[value.index()]
    }

    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.uses(value).count != 0
    }

    /// Whether it has one use, and is defined in the current block.
    #[inline]
    pub fn is_single_use(&self, value: Value) -> bool {
        value >= self.block_start && self.uses(value).count == 1
    }

    /// The instruction of `value`, if it is an `op` that a pattern may look through.
    #[inline]
    pub fn matches(&self, value: Value, op: Opcode) -> Option<&'a ir::Inst> {
        let inst = &self.body[value];
        (inst.op == op && !self.uniformity.has_left_loop(value, self.block)).then_some(inst)
    }

    /// Like [`Self::matches`], for an `op` whose second operand is a constant. Gives both operands.
    #[inline]
    pub fn matches_with_constant(&self, value: Value, op: Opcode) -> Option<(Value, u64)> {
        let inst = self.matches(value, op)?;
        Some((inst.args[0], self.body.constant(inst.args[1])?))
    }

    /// Like [`Self::matches`], where absorbing the instruction makes it dead and moves no work into a loop.
    #[inline]
    pub fn absorbs(&self, value: Value, op: Opcode) -> Option<&'a ir::Inst> {
        let inst = &self.body[value];
        (inst.op == op && self.is_single_use(value)).then_some(inst)
    }

    /// The `Result` that picks result `index` of `value`, if it is used.
    pub fn result(&self, value: Value, index: usize) -> Option<Value> {
        let body = self.body;
        (value.0 + 1..body.blocks[self.block.index()].end)
            .map(Value)
            .filter(|&next| !body[next].op.is_positionless() && body[next].op != Opcode::Nop)
            .take_while(|&next| body[next].op == Opcode::Result)
            .find(|&next| body[next].args[0] == value && body[next].index() == index as u32)
    }

    /// What the current block does with `exec`.
    #[inline]
    pub fn plan(&self) -> &'a BlockPlan {
        &self.flow.blocks[self.block.index()]
    }
}

/// Questions about registers. Constants count as scalar.
impl Context<'_> {
    #[inline]
    pub fn is_scalar_piece(&self, piece: Piece) -> bool {
        !matches!(piece, Piece::Unit(unit) if self.mir.code.units[unit as usize].bank != Bank::Scalar)
    }

    #[inline]
    pub fn are_scalar(&self, pieces: &[Piece]) -> bool {
        pieces.iter().all(|&piece| self.is_scalar_piece(piece))
    }

    #[inline]
    pub fn is_vector_src(&self, src: Src) -> bool {
        src.opd.is_virtual() && self.mir.code.units[src.opd.first()].bank != Bank::Scalar
    }

    #[inline]
    pub fn are_scalar_srcs(&self, sources: &[Src]) -> bool {
        sources.iter().all(|&src| !self.is_vector_src(src))
    }
}

/// Errors at the current instruction.
impl Context<'_> {
    #[cold]
    pub fn error<T>(&self, message: &str) -> Result<T> {
        Err(Diagnostic::error(self.mir.loc, message))
    }

    #[cold]
    pub fn unsupported<T>(&self, what: impl Display) -> Result<T> {
        let loc = if self.mir.loc.is_some() { self.mir.loc } else { self.function.loc };
        let message = format!("{what} is not supported on {}", self.target.processor().name);
        Err(Diagnostic::error(loc, message).unsupported())
    }

    /// For an instruction that the middle end should have lowered.
    #[cold]
    pub fn illegal<T>(&self, inst: &ir::Inst) -> Result<T> {
        self.unsupported(format_args!("`{:?}` on {}", inst.op, inst.ty))
    }

    #[cold]
    pub fn wrong_operands<T>(&self) -> Result<T> {
        self.error("the operands do not match the intrinsic's signature")
    }

    /// An operand that has to be a constant.
    pub fn immediate(&self, value: Value) -> Result<u64> {
        match self.body.constant(value) {
            Some(bits) => Ok(bits),
            None => self.error("this operand of the intrinsic must be a constant"),
        }
    }

    /// An operand that has to be a constant, as a boolean.
    pub fn immediate_flag(&self, value: Value) -> Result<bool> {
        Ok(self.immediate(value)? != 0)
    }

    /// An operand that has to be a constant below `limit`.
    pub fn small_immediate(&self, value: Value, limit: u64) -> Result<u8> {
        match self.immediate(value)? {
            number if number < limit => Ok(number as u8),
            number => self.unsupported(format_args!("{number}, where an operand has to be below {limit},")),
        }
    }
}
