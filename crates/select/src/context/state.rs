//! What selection remembers as it goes, besides the value map.

use rustc_hash::FxHashMap;
use wavesmith_ir::{Block, FunctionId, GlobalId, Value};
use wavesmith_mir::{Bank, Inst, NO_BLOCK, Opd, refill};

use super::piece::{Pair, Piece, Pieces};
use crate::analysis::modes::Mode;

/// An instruction that belongs before an earlier one. Dead code removal puts it there.
#[derive(Clone, Copy)]
pub struct Insertion {
    pub before: u32,
    pub inst: Inst,
}

/// Names a machine block that may not exist yet. Branches and edges hold labels until the function is done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label(pub u32);

impl Label {
    pub const NONE: Self = Self(NO_BLOCK);

    /// Where a block of `ir` restores `exec`, and is skipped if that is empty.
    pub fn entry(block: Block) -> Self {
        Self(2 * block.0)
    }

    /// Where a block of `ir` has its own instructions. Back edges go here.
    pub fn body(block: Block) -> Self {
        Self(2 * block.0 + 1)
    }
}

/// Where the instructions that leave a block of `ir` start.
#[derive(Clone, Copy, Default)]
pub struct Tail {
    pub position: u32,
    /// Units below this one are defined before the tail.
    pub first_unit: u32,
}

#[derive(Default)]
pub struct Blocks {
    /// The number of the machine block that each label names.
    pub numbers: Vec<u32>,
    /// One for each block of `ir`.
    pub tails: Vec<Tail>,
    /// For each block of `ir` and for the exit, the mask of the lanes that wait for it. It is made when first needed.
    pub waiting_masks: Vec<Opd>,
    /// The variable that the edges into a block write for each of its parameters.
    pub incoming: FxHashMap<Value, Opd>,
}

impl Blocks {
    pub fn reset(&mut self, block_count: usize) {
        let exit = Block::new(block_count);
        refill(&mut self.numbers, Label::body(exit).0 as usize + 1, NO_BLOCK);
        refill(&mut self.tails, block_count, Tail::default());
        refill(&mut self.waiting_masks, block_count + 1, Opd::NONE);
        self.incoming.clear();
    }
}

/// What a copy holds, so that later instructions that want the same can share it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CopyKey {
    One(Piece, Bank),
    Two(Pair, Bank),
    /// Four VGPRs of zeros.
    Zeros,
    /// A factor of matrix multiplies, in VGPRs.
    Factor(Value),
    /// The descriptor of an image or of a sampler, in SGPRs.
    Descriptor(Value),
    FunctionAddress(FunctionId),
    GlobalAddress(GlobalId),
}

#[derive(Clone, Copy)]
pub struct MadeCopy {
    pub registers: Opd,
    pub block: Block,
}

/// Where work that does not depend on the current loop nest can go.
#[derive(Clone, Copy)]
pub struct Hoisting {
    /// The preheader of the outermost loop.
    pub preheader: Block,
    pub tail: Tail,
    /// How many registers of each bank hold hoisted copies.
    pub spent: [u32; 3],
}

/// The constants, addresses and copies that are already in registers.
#[derive(Default)]
pub struct Copies {
    pub made: FxHashMap<CopyKey, MadeCopy>,
    /// It is `None` outside loops.
    pub hoisting: Option<Hoisting>,
    /// Whether the machine block serves one edge of a branch, so that the other cannot use what it makes.
    pub is_on_edge: bool,
}

impl Copies {
    pub fn reset(&mut self) {
        self.made.clear();
        self.hoisting = None;
        self.is_on_edge = false;
    }
}

/// A pointer, moved by what an instruction's offset could not hold.
#[derive(Clone, Copy)]
pub struct MovedPointer {
    pub pointer: Value,
    pub distance: i32,
    pub moved: Pair,
}

/// The memory accesses of the current block that later ones may share work with.
#[derive(Default)]
pub struct RecentAccesses {
    /// The last instruction that may have written memory, or the block's first if there is none.
    pub last_write: Value,
    /// The positions of the LDS loads that a later one may pair with.
    pub lds_loads: Vec<usize>,
    /// The position of an LDS store that the next one may pair with.
    pub lds_store: Option<usize>,
    pub moved_pointers: Vec<MovedPointer>,
}

impl RecentAccesses {
    /// Keeps later LDS accesses from pairing with earlier ones.
    #[inline]
    pub fn forget_lds(&mut self) {
        self.lds_loads.clear();
        self.lds_store = None;
    }

    /// Keeps later accesses from merging with any before `value`.
    #[inline]
    pub fn note_write(&mut self, value: Value) {
        self.last_write = value;
        self.forget_lds();
    }
}

/// Which lanes run, beyond what control flow says.
pub struct LaneState {
    pub mode: Mode,
    pub has_helpers: bool,
    /// The lanes that did not start as helpers and have not been killed or demoted. It is absent if nothing asks.
    pub live: Opd,
    /// Whether some of a returning shader's lanes may get to its end before others.
    pub may_end_apart: bool,
    /// Whether lanes may be killed without a branch.
    pub kills_in_place: bool,
    /// Where a pixel shader ends once no lane is alive.
    pub early_end: Option<Label>,
}

impl Default for LaneState {
    fn default() -> Self {
        Self {
            mode: Mode::Exact,
            has_helpers: false,
            live: Opd::NONE,
            may_end_apart: false,
            kills_in_place: false,
            early_end: None,
        }
    }
}

/// Copies of the function's inputs, which are free to be allocated anywhere, and the variables of its results.
#[derive(Default)]
pub struct Registers {
    pub dispatch_ptr: Option<Opd>,
    pub queue_ptr: Option<Opd>,
    pub kernarg_ptr: Option<Opd>,
    pub dispatch_id: Option<Opd>,
    pub workgroup_id: [Option<Opd>; 3],
    /// Only the first is set where the three share a register.
    pub workitem_id: [Option<Opd>; 3],
    pub buffer_ptr: Option<Opd>,
    pub return_address: Option<Opd>,
    /// The dwords of a kernel's arguments. Those that have not been loaded are undefined.
    pub arguments: Pieces,
    pub results: Vec<Opd>,
    /// For each of a shader's results, whether any return gives it a value.
    pub is_result_defined: Vec<bool>,
    /// Where results go that are too many for registers.
    pub result_address: Option<Opd>,
}
