//! What a front end's builder remembers about the body so far.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_ir::{Block, Type, Value};
use wavesmith_support::id;

use crate::builder::Builder;

/// The builder of front ends.
///
/// 1. [`start_function`](Self::start_function) opens the entry block, whose [parameters](Self::param) are
///    the function's.
/// 2. [`new_block`](Self::new_block) makes a block that can be jumped to at once and filled later.
/// 3. [`begin_block`](Self::begin_block) opens it. Its parameters come first, then its instructions, and
///    then a terminator, which closes it. One block is open at a time, and none is opened twice.
/// 4. [`finish`](Self::finish) gives the body.
///
/// Source variables are [declared](Self::declare), [set](Self::set) and [read](Self::get). Input that is
/// in SSA form already needs [placeholders](Self::placeholder) and [late arguments](Self::set_edge_args).
pub type FunctionBuilder = Builder<Verbatim>;

id! {
    /// A mutable variable, which becomes SSA values as it is set and read.
    pub struct Variable = "var"
}

id! {
    /// A possible block parameter that merges the values of a variable.
    pub struct PhiId = "phi"
}

id! {
    /// An index into the body's edges.
    pub struct EdgeId = "e"
}

#[derive(Clone, Copy, Default)]
pub(super) struct BlockState {
    /// The block that this one continues, if it was made for [`FunctionBuilder::if_then`] or the like.
    pub origin: Block,
    /// The head of the list of the edges that lead here.
    pub latest_edge: EdgeId,
    /// The head of the list of the phis that wait for the block to be sealed.
    pub latest_incomplete: PhiId,
    /// Whether all the edges that lead here are known.
    pub is_sealed: bool,
    pub ancestry: Ancestry,
}

/// A block's place in the forest of [`super::shortcuts`]. A root has the default.
#[derive(Clone, Copy, Default)]
pub(super) struct Ancestry {
    pub parent: Block,
    pub far: Block,
    /// How many parents away the far ancestor is.
    pub distance: u32,
}

/// When a block was opened, as the number of instructions before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Time(pub u32);

#[derive(Clone, Copy, Default)]
pub(super) struct EdgeState {
    pub from: Block,
    /// The edge to the same target that was added before this one.
    pub earlier: EdgeId,
}

pub(super) struct VariableState {
    pub ty: Type,
    /// Its value in the open block, if that has set or read it.
    pub current: Value,
    /// When each block that assigns it was opened, in order.
    pub assignments: SmallVec<[Time; 4]>,
}

pub(super) struct Phi {
    /// The placeholder that stands for it.
    pub value: Value,
    pub variable: Variable,
    pub block: Block,
    /// A run of [`Variables::operands`], with a value for each edge to the block, the latest edge first.
    pub operands: Range<usize>,
    /// The phis that have this one as an operand.
    pub users: SmallVec<[PhiId; 4]>,
    pub earlier_incomplete: PhiId,
}

#[derive(Default)]
pub(super) struct Variables {
    pub declared: Vec<VariableState>,
    /// The variables that have a current value.
    pub touched: Vec<Variable>,
    /// The value that a variable has at the end of a block.
    pub at_exit: FxHashMap<(Variable, Block), Value>,
    pub phis: Vec<Phi>,
    pub operands: Vec<Value>,
    /// The phis whose operands are to be found or checked.
    pub work: Vec<PhiId>,
    /// The blocks that the current lookup has passed through.
    pub path: Vec<Block>,
}

/// The [strategy](crate::Strategy) that appends each instruction as it is.
#[derive(Default)]
pub struct Verbatim {
    /// The open block, or none after a terminator.
    pub(super) current: Block,
    pub(super) blocks: Vec<BlockState>,
    pub(super) edges: Vec<EdgeState>,
    /// Constants made lately, by a hash of their bits. Entries are checked on use, never cleared.
    pub(super) recent_constants: [Value; 32],
    pub(super) has_placeholders: bool,
    pub(super) variables: Variables,
}
