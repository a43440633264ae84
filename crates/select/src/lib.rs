//! Internal to wavesmith, with no stable interface: instruction selection, legal `ir` to machine code over virtual units.
//!
//! One forward pass. A value becomes a list of 32-bit pieces, so casts, extracts and builds emit
//! nothing until a tuple is needed. Patterns look back through operands and leave the instructions
//! that they absorb for dead code removal. A value goes to the scalar unit when it is uniform and its
//! operands are there; uniform values that end up in VGPRs are read back where an SGPR is required.

mod address;
mod asm;
mod atomic;
mod barrier;
mod buffer;
mod call;
mod cluster;
mod compare;
mod control;
mod convert;
mod dead_code;
mod discard;
mod dpp;
mod emit;
mod entry;
mod float;
mod flow;
mod formats;
mod gds;
mod graphics;
mod image;
mod integer;
mod intrinsic;
mod lanes;
pub mod layout;
mod lds_pairs;
mod matrix;
mod memory;
mod modes;
mod named;
mod ordering;
mod pixel;
mod plain;
mod ray;
mod shader;
mod spaces;
mod texel;
mod transfer;
mod value;
mod vector;
mod waterfall;
mod wide;

use rustc_hash::FxHashMap;
use wavesmith_ir::{self as ir, Block, Body, Dominators, Function, Loops, Opcode, Uniformity, Value};
use wavesmith_isa::{Feature, Op, Target};
use wavesmith_support::{Diagnostic, Loc, Result};

use self::value::{Piece, Place};
use crate::flow::Flow;
use crate::layout::Layout;
use wavesmith_mir::Needs;
use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::{Bank, Code, Inst, Opd, refill};

/// The function to select, and what has been settled about it.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub module: &'a ir::Module,
    pub layout: &'a Layout,
    pub id: ir::FunctionId,
    pub target: &'a Target,
    pub inputs: &'a Inputs,
}

/// The memory of selection and of its analyses, kept from one function to the next.
#[derive(Default)]
pub struct Selection {
    cfg: ir::Cfg,
    dominators: Dominators,
    loops: Loops,
    uniformity: Uniformity,
    flow: Flow,
    tables: Tables,
    dead_code: dead_code::DeadCode,
}

impl Selection {
    /// Replaces `code` with the function's machine code, in which nothing is dead.
    pub fn run(&mut self, request: Request<'_>, code: &mut Code) -> Result<()> {
        let Request { module, layout, id, target, inputs } = request;
        let function = &module.functions[id.index()];
        let has_modes = inputs.needs.contains(Needs::WIDE_MODES);
        let with_branches = if has_modes { discard::add_branches(function) } else { None };
        let body = with_branches.as_ref().unwrap_or(&function.body);
        self.cfg.compute(body);
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg);
        self.uniformity.compute(function, body, &self.loops);
        self.flow.plan(body, &self.loops, &self.uniformity, function.convention.is_entry());
        let Self { dominators, loops, uniformity, flow, .. } = self;
        let source = Source {
            module,
            layout,
            id,
            function,
            body,
            target,
            inputs,
            dominators,
            loops,
            uniformity,
            flow,
        };
        select(source, &mut self.tables, code)?;
        self.dead_code.run(code, &mut self.tables.insertions);
        code.fill_locations();
        Ok(())
    }
}

/// What selection reads.
#[derive(Clone, Copy)]
struct Source<'a> {
    pub module: &'a ir::Module,
    pub layout: &'a Layout,
    pub id: ir::FunctionId,
    pub function: &'a Function,
    pub body: &'a Body,
    pub target: &'a Target,
    pub inputs: &'a Inputs,
    pub dominators: &'a Dominators,
    pub loops: &'a Loops,
    pub uniformity: &'a Uniformity,
    pub flow: &'a Flow,
}

/// Memory that is kept from one function to the next.
#[derive(Default)]
struct Tables {
    places: Vec<Place>,
    pieces: Vec<Piece>,
    uses: Vec<Uses>,
    modes: Vec<modes::Mode>,
    /// For each vector, a bit for each element that is read; filled when first wanted.
    used_elements: Vec<u8>,
    /// Copies that keep each lane's last value of something uniform in a divergent loop.
    shadows: FxHashMap<Value, Place>,
    /// Constants and copies that are already in registers, and the block that made each.
    made: FxHashMap<([Piece; 2], Bank), (Opd, Block)>,
    /// Where the edges into a block put each parameter.
    incoming: FxHashMap<Value, Opd>,
    masks: Vec<Opd>,
    /// The machine block of each label, and for each block where its control instructions start.
    labels: Vec<u32>,
    tails: Vec<u32>,
    first_tail_units: Vec<u32>,
    /// The positions of recent LDS loads that a later one may pair with.
    lds_loads: Vec<usize>,
    /// Pointers of the current block, moved by what an instruction's offset could not hold.
    moved_bases: Vec<((Value, i32), [Piece; 2])>,
    /// Instructions that belong before an earlier position.
    pub insertions: Vec<(u32, Inst)>,
    /// The instruction of the last intrinsic that had to be found by its name.
    last_named: Option<(ir::Intrinsic, Op)>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u8,
    /// Whether any use is not a sign extension.
    other_than_sext: bool,
    after_divergent_loop: bool,
    in_later_loop: bool,
    /// A guess, made before selection, that only decides where parameters live.
    in_vgpr: bool,
    /// Whether a matrix multiply adds to it, on the chip where only AGPRs will do for that.
    accumulates: bool,
}

struct Selector<'a> {
    s: Source<'a>,
    body: &'a Body,
    target: &'a Target,
    code: &'a mut Code,
    t: &'a mut Tables,
    block: Block,
    loc: Loc,
    /// The first value of the current block.
    block_start: Value,
    is_on_edge: bool,
    has_dpp_moves: bool,
    widened: modes::Widened,
    pixels: pixel::Pixels,
    hoisting: emit::Hoisting,
    registers: entry::Registers,
    /// The last instruction that may have written memory.
    last_write: Value,
    /// The position of an LDS store that the next one may pair with.
    last_lds_store: Option<usize>,
    lane_mask: wavesmith_mir::LaneOps,
}

fn select(source: Source<'_>, tables: &mut Tables, code: &mut Code) -> Result<()> {
    let body = source.body;
    code.clear();
    refill(&mut tables.places, body.insts.len(), Place::UNSET);
    refill(&mut tables.masks, body.blocks.len() + 1, Opd::NONE);
    refill(&mut tables.tails, body.blocks.len(), 0);
    refill(&mut tables.first_tail_units, body.blocks.len(), 0);
    tables.last_named = None;
    tables.pieces.clear();
    tables.used_elements.clear();
    tables.shadows.clear();
    tables.made.clear();
    tables.incoming.clear();
    tables.insertions.clear();
    count_uses(&source, &mut tables.uses);
    let mut selector = Selector {
        s: source,
        body,
        target: source.target,
        code,
        t: tables,
        block: Block(0),
        loc: source.function.loc,
        block_start: Value(0),
        is_on_edge: false,
        has_dpp_moves: false,
        widened: modes::Widened::default(),
        pixels: pixel::Pixels::default(),
        hoisting: emit::Hoisting::default(),
        registers: entry::Registers::default(),
        last_write: Value(0),
        last_lds_store: None,
        lane_mask: wavesmith_mir::LaneOps::of(source.target),
    };
    selector.find_modes();
    selector.function()?;
    if code.units.len() > Opd::MAX_UNITS / 2 {
        return Err(Diagnostic::error(source.function.loc, "the function is too large to compile"));
    }
    Ok(())
}

fn count_uses(source: &Source<'_>, uses: &mut Vec<Uses>) {
    let Source { body, uniformity, loops, .. } = *source;
    refill(uses, body.insts.len(), Uses::default());
    let needs_agprs = source.target.has(Feature::Mai) && !source.target.has(Feature::Gfx90aInsts);
    for block in body.block_ids() {
        let id = loops.loop_of(block);
        let loop_start = if id.is_some() { body.blocks[loops[id].header.index()].start } else { 0 };
        let note = |uses: &mut [Uses], arg: Value, user: Opcode| {
            let entry = &mut uses[arg.index()];
            entry.count = entry.count.saturating_add(1);
            entry.other_than_sext |= user != Opcode::SExt;
            entry.after_divergent_loop |= uniformity.has_left_loop(arg, block);
            entry.in_later_loop |= arg.0 < loop_start;
            entry.in_vgpr
        };
        for value in body.values(block) {
            let inst = &body[value];
            let mut in_vgpr = uniformity.is_divergent(value) || has_no_scalar_form(body, inst, source.target);
            for &arg in body.operands(inst).iter().filter(|arg| arg.is_some()) {
                in_vgpr |= note(uses, arg, inst.op);
            }
            if needs_agprs && inst.intrinsic().is_some_and(|intrinsic| intrinsic.name().starts_with("mfma."))
            {
                body.operands(inst).get(2).into_iter().for_each(|sum| uses[sum.index()].accumulates = true);
            }
            let is_scalar = inst.intrinsic().is_some_and(|intrinsic| intrinsic.lanes() == ir::Lanes::Uniform);
            uses[value.index()].in_vgpr |= in_vgpr && !is_scalar;
        }
        for edge in body.edges(block) {
            for (param, &arg) in body.params(edge.target).zip(body.edge_args(edge)) {
                let in_vgpr = note(uses, arg, Opcode::Jump);
                uses[param.index()].in_vgpr |= in_vgpr;
            }
        }
    }
}

fn has_no_scalar_form(body: &Body, inst: &ir::Inst, target: &Target) -> bool {
    match inst.op {
        Opcode::Load => !memory::may_be_scalar(body, inst, target),
        op => (Opcode::FAdd as u8..=Opcode::FCmp as u8).contains(&(op as u8)) || convert::is_numeric(op),
    }
}

impl Selector<'_> {
    #[cold]
    fn unsupported<T>(&self, what: impl std::fmt::Display) -> Result<T> {
        let loc = if self.loc.is_some() { self.loc } else { self.s.function.loc };
        Err(Diagnostic::error(loc, format!("{what} is not supported on {}", self.target.processor().name))
            .unsupported())
    }

    #[cold]
    fn illegal<T>(&self, inst: &ir::Inst) -> Result<T> {
        self.unsupported(format_args!("`{:?}` on {}", inst.op, inst.ty))
    }

    fn value(&mut self, value: Value) -> Result<()> {
        use Opcode::*;
        let inst = &self.body[value];
        self.loc = inst.loc;
        match inst.op {
            Nop | Const | Undef | GlobalAddr | FunctionAddr => return Ok(()),
            // Whatever defines these has placed them.
            Param | Result => {}
            _ if self.absorb_dpp(value, inst) => {}
            And | Or | Xor | Select if inst.ty == ir::Type::I1 => self.boolean(value, inst),
            ICmp | FCmp | IsFpClass => self.compare(value, inst)?,
            Select => self.select(value, inst),
            Add | Sub | Mul | Shl | LShr | AShr | SMin | SMax | UMin | UMax if inst.ty.is_vector() => {
                self.packed_integer(value, inst)?;
            }
            UAddSat | USubSat | SAddSat | SSubSat if inst.ty.element_bits() == 16 => {
                self.packed_integer(value, inst)?
            }
            And | Or | Xor if inst.ty.bits() > 32 => self.wide_logic(value, inst),
            Add | Sub | Mul | Shl | LShr | AShr | PtrAdd if inst.ty.bits() == 64 => self.wide(value, inst),
            Add | Sub | Mul | MulHiU | MulHiS | And | Or | Xor | Shl | LShr | AShr | SMin | SMax | UMin
            | UMax | Abs | UAddSat | USubSat | SAddSat | SSubSat | Ctpop | Ctlz | Cttz | BitReverse
            | ByteSwap | FShl | FShr | PtrAdd
                if inst.ty.bits() <= 32 =>
            {
                self.integer(value, inst)?
            }
            FAdd | FSub | FMul | Fma | FNeg | FAbs | CopySign | FMin | FMax | Floor | Ceil | FTrunc
            | RoundEven | Ldexp | FrexpMant | FrexpExp | Canonicalize => self.float(value, inst)?,
            Trunc | Bitcast | Freeze => self.alias(value, inst.args[0], 0),
            ZExt | SExt => self.extend(value, inst),
            FpTrunc | FpExt | FpToSi | FpToUi | SiToFp | UiToFp => self.convert(value, inst)?,
            AddrSpaceCast => self.cast_space(value, inst.args[0], inst.flags.contains(ir::Flags::NONZERO))?,
            Build => self.build(value, inst),
            Extract => self.extract(value, inst),
            ExtractDyn | InsertDyn => self.index_vector(value, inst)?,
            Alloca => self.alloca(value, inst)?,
            DynAlloca => self.dynamic_alloca(value, inst),
            Load => self.load(value, inst)?,
            Store => self.store(value, inst)?,
            Atomic | CmpXchg => self.atomic(value, inst)?,
            Fence => self.fence(value, inst.access()),
            Call | CallIndirect => self.call(value, inst)?,
            Intrinsic => self.intrinsic(value, inst)?,
            InlineAsm => self.inline_asm(value, inst)?,
            _ => return self.illegal(inst),
        }
        if self.t.uses[value.index()].after_divergent_loop {
            self.keep_for_after_loop(value);
        }
        Ok(())
    }
}
