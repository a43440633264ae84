//! The pass called `lower`. It optimises addresses and accesses, and lowers everything else, in one walk.
//!
//! Assumes scalar or packed arithmetic on regular types. Afterwards every operation is [legal](crate::legal).
//!
//! 1. `alias` gives each access an alias class, and marks the invariant loads.
//! 2. `linear` reduces each address to a group and a constant.
//! 3. `merge` forwards stores to loads, and plans which accesses become one.
//! 4. `redundant` does the like across blocks. If it finds anything, `forward` rewrites the body and all begins again.
//! 5. The walk has `split` build each group's address once, so the old address arithmetic is dead. It hands
//!    every other instruction to [`crate::lower`].

mod alias;
mod effects;
mod forward;
mod host_pointers;
mod linear;
mod locations;
mod merge;
mod redundant;
mod sinking;
mod split;
mod terms;

use alias::{Aliases, kernel_argument};
pub use host_pointers::HostPointers;
use linear::{Addresses, Group};
use merge::{Merger, NO_RUN, Site};
use smallvec::SmallVec;
use split::{NestedTerm, Operands, Split};
use wavesmith_ir::{
    Access, AccessFlags, Block, Body, Flags, Function, Init, Inst, Intrinsic, Loops, Module, Opcode,
    Opcode::*, Space, Type, Uniformity, Value,
};
use wavesmith_ir_build::Lanes;
use wavesmith_support::Result;

use crate::env::Env;
use crate::lower::{Address, Lower, piece_type, treatment_of};
use crate::rewrite::{Hooks, Rewriter, Treatment};

/// Each round may take a load out of one more loop, or make more addresses equal.
const MAX_FORWARDING_ROUNDS: u32 = 2;
/// In a longer arm, sharing addresses gains little.
const MAX_ANTICIPATED_ARM: u32 = 64;

/// The widest access to LDS.
const MAX_LDS_ALIGN_LOG2: u32 = 4;

/// Aligns each LDS variable as far as its size allows without padding, so that more of its accesses can merge.
pub fn align_lds_variables(module: &mut Module) {
    for global in &mut module.globals {
        if global.space == Space::LOCAL && global.init != Init::External && global.size != 0 {
            global.align = global.align.max(1 << global.size.trailing_zeros().min(MAX_LDS_ALIGN_LOG2));
        }
    }
}

/// The loop depth of each value. Those past the end are in no loop.
#[derive(Default)]
struct Depths(Vec<u32>);

impl Depths {
    fn compute(&mut self, body: &Body, loops: &Loops) {
        self.0.clear();
        for block in body.block_ids().filter(|&block| loops.loop_of(block).is_some()) {
            let range = body.range(block);
            self.0.resize(range.end.max(self.0.len()), 0);
            self.0[range].fill(loops.depth(block));
        }
    }

    #[inline]
    fn of(&self, value: Value) -> u32 {
        self.0.get(value.index()).copied().unwrap_or(0)
    }
}

#[derive(Default)]
pub struct MemoryOptimizer {
    aliases: Aliases,
    addresses: Addresses,
    merger: Merger,
    redundancy: redundant::Redundancy,
    /// For each access, its index in [`Merger::sites`].
    site_of: Vec<u32>,
    depths: Depths,
    /// The logarithm of each group's alignment.
    alignments: Vec<u32>,
    /// Each group's address in the output.
    splits: Vec<Split>,
}

impl MemoryOptimizer {
    /// Says whether [`HostPointers`] has work to do.
    pub fn finds_host_pointers(
        &mut self,
        rw: &mut Rewriter,
        function: &Function,
        module: &Module,
        env: &Env,
    ) -> bool {
        if !env.is_kernel || !host_pointers::has_candidates(&rw.src) {
            return false;
        }
        rw.count_uses();
        self.aliases.run(rw, function, module, env);
        rw.src.insts.iter().any(|inst| host_pointers::loads_host_pointer(&rw.src, inst))
    }

    pub fn run(
        &mut self,
        rw: &mut Rewriter,
        uniformity: &mut Uniformity,
        function: &Function,
        module: &Module,
        env: &Env,
    ) -> Result<()> {
        for round in 0.. {
            uniformity.compute(function, &rw.src, &rw.loops);
            self.aliases.run(rw, function, module, env);
            self.analyse(rw, uniformity, function, module, env);
            if round == MAX_FORWARDING_ROUNDS || !self.finds_redundant_accesses(rw) {
                break;
            }
            self.remove_redundant_accesses(rw)?;
        }
        self.addresses.prefer_whole_indices(|value| self.depths.of(value) > 0);
        // The accesses no longer use their old pointers, only the roots and terms of those.
        for site in &self.merger.sites {
            rw.src[site.value].args[..2].fill(Value::NONE);
        }
        let addresses = &self.addresses;
        let roots = addresses
            .groups
            .iter()
            .map(|group| group.root)
            .chain(addresses.terms.iter().map(|term| term.value));
        rw.uses.compute(&rw.src, &rw.cfg, roots);
        self.splits.clear();
        self.splits.resize(addresses.groups.len(), Split::default());
        rw.out.state.lowering = true;
        rw.run(&mut Emit { state: self, env })
    }

    #[inline(never)]
    fn finds_redundant_accesses(&mut self, rw: &Rewriter) -> bool {
        let is_repeated = |site: &Site| {
            let group = &self.addresses.groups[site.group as usize];
            let terms = self.addresses.terms[group.terms.clone()].iter().map(|term| term.value);
            let depth = self.depths.of(site.value);
            let is_outside =
                |input: Value| self.depths.of(input) < depth || rw.src[input].op.is_positionless();
            depth > 0 && terms.chain([group.root]).all(is_outside)
        };
        rw.src.blocks.len() > 1
            && self.redundancy.find(rw, &self.aliases.effects, &self.merger.sites, &self.site_of, is_repeated)
    }

    fn remove_redundant_accesses(&mut self, rw: &mut Rewriter) -> Result<()> {
        // An access that nothing uses may still provide the value of a later one.
        let roles = (0..).map(Value).zip(&self.redundancy.roles);
        rw.uses.compute(&rw.src, &rw.cfg, roles.filter_map(|(value, role)| role.map(|_| value)));
        forward::Forward::new(&self.redundancy, &self.addresses).run(rw)
    }

    #[inline(never)]
    fn analyse(
        &mut self,
        rw: &mut Rewriter,
        uniformity: &Uniformity,
        function: &Function,
        module: &Module,
        env: &Env,
    ) {
        let body = &mut rw.src;
        self.addresses.clear(env);
        self.merger.clear();
        self.alignments.clear();
        self.site_of.resize(body.insts.len().max(self.site_of.len()), 0);
        self.depths.compute(body, &rw.loops);
        for block in body.block_ids() {
            for &value in self.aliases.effects.of(block) {
                let inst = &body[value];
                if !matches!(inst.op, Load | Store | Atomic | CmpXchg) {
                    self.merger.pass(inst);
                    continue;
                }
                let pointer = inst.args[0];
                let access = inst.access();
                let (index, constant) =
                    self.addresses.classify(body, uniformity, pointer, access.offset, block);
                let group = &self.addresses.groups[index as usize];
                if index as usize == self.alignments.len() {
                    self.alignments.push(self.alignment(body, function, module, group));
                }
                let known = self.alignments[index as usize].min(constant.trailing_zeros());

                let bytes = if inst.op == Store { body[inst.args[2]].ty.bytes() } else { inst.ty.bytes() };
                let site = Site {
                    value,
                    group: index,
                    constant,
                    bytes,
                    space: body[pointer].ty.space(),
                    run: NO_RUN,
                };
                let is_argument = body[group.root].intrinsic() == Some(Intrinsic::KERNARG_SEGMENT_PTR);
                body[value].set_align_log2(access.align_log2.max(known as u8));
                self.site_of[value.index()] = self.merger.sites.len() as u32;
                self.merger.visit(body, site, !is_argument && !access.flags.contains(AccessFlags::APART));
            }
            self.merger.end_block(body, env);
        }
    }

    fn alignment(&self, body: &Body, function: &Function, module: &Module, group: &Group) -> u32 {
        let root = &body[group.root];
        let of_root = match root.op {
            Alloca => root.stack_slot().align_log2,
            GlobalAddr => module.globals[root.global().index()].align.max(1).trailing_zeros(),
            Opcode::Intrinsic if root.ty.space() == Space::CONSTANT => 2,
            _ => kernel_argument(body, function, root).map_or(0, |argument| argument.param.align_log2.into()),
        };
        let terms = self.addresses.terms[group.terms.clone()].iter();
        let of_terms = terms.map(|term| term.scale.trailing_zeros() + term.facts(body).trailing_zeros());
        of_terms.fold(of_root.min(Access::MAX_ALIGN_LOG2), u32::min)
    }
}

/// Whether it is an approximate `x / sqrt(y)`. That can only be seen in the input, before the root is expanded.
fn is_division_by_root(body: &Body, division: Value) -> bool {
    let inst = &body[division];
    inst.ty == Type::F32 && inst.flags.contains(Flags::AFN) && body[inst.args[1]].op == Sqrt
}

/// Whether it is the low half of a 64-bit product that is needed anyway.
fn is_half_of_shared_product(rw: &Rewriter, truncation: Value) -> bool {
    let inst = &rw.src[truncation];
    let product = inst.args[0];
    inst.ty == Type::I32
        && rw.src[product].op == Mul
        && rw.src[product].ty == Type::I64
        && rw.uses.count(product) > 1
}

struct Emit<'a> {
    state: &'a mut MemoryOptimizer,
    env: &'a Env,
}

impl Emit<'_> {
    fn address(&mut self, rw: &mut Rewriter, group: u32, constant: i64, access: Access) -> Address {
        let MemoryOptimizer { splits, addresses, depths, .. } = self.state;
        let split = &mut splits[group as usize];
        let group = &addresses.groups[group as usize];
        if !split.is_available(rw) {
            let terms = addresses.terms[group.terms.clone()].iter();
            let mut nested = SmallVec::<[_; 8]>::new();
            terms.for_each(|term| nested.push(NestedTerm { depth: depths.of(term.value), term: *term }));
            let may_be_scalar = access.flags.contains(AccessFlags::INVARIANT) && access.align_log2 >= 2;
            *split = Split::new(rw, self.env, group, &mut nested, may_be_scalar);
        }
        let (Operands { base, lane }, offset) = split.at(rw, constant - group.hidden);
        Address { base, lane, access: Access { offset, ..access } }
    }

    #[inline(never)]
    fn access(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let site = self.state.merger.sites[self.state.site_of[value.index()] as usize];
        let mut inst = rw.src[value];
        inst.args[2] = rw.get(inst.args[2]);
        let env = self.env;
        let Some(run) = self.state.merger.runs.get(site.run as usize).cloned() else {
            let address = self.address(rw, site.group, site.constant, inst.access());
            let mut lower = Lower { b: &mut rw.out, env };
            return match inst.op {
                Load => Ok(lower.load(inst.ty, address)),
                Store => {
                    lower.store(inst.args[2], address);
                    Ok(Value::NONE)
                }
                _ => lower.atomic(&inst, address),
            };
        };
        if inst.op == Load {
            let mut whole = run.value;
            if whole.is_none() {
                let address = self.address(rw, site.group, run.constant, run.access);
                let ty = match inst.ty.element_bits() {
                    _ if run.bytes == site.bytes => inst.ty,
                    32 if !inst.ty.is_ptr() => inst.ty.with_lanes(run.bytes / 4),
                    _ => piece_type(run.bytes),
                };
                whole = Lower { b: &mut rw.out, env }.load(ty, address);
                self.state.merger.runs[site.run as usize].value = whole;
            }
            return Ok(rw.out.slice(whole, (site.constant - run.constant) as u32, inst.ty));
        }
        if run.value == value {
            let parts: Lanes =
                self.state.merger.stored[run.members].iter().map(|&data| rw.get(data)).collect();
            let whole = rw.out.concatenate(piece_type(run.bytes), &parts);
            let address = self.address(rw, site.group, run.constant, run.access);
            Lower { b: &mut rw.out, env }.store(whole, address);
        }
        Ok(Value::NONE)
    }
}

impl Hooks for Emit<'_> {
    /// Builds the arm's addresses before the branch, where later arms can share them. `place` sinks the
    /// unshared ones back.
    fn before_arm(&mut self, rw: &mut Rewriter, arm: Block) {
        let own = rw.src.blocks[arm.index()];
        if rw.src.edges(arm).is_empty() || own.end - own.start > MAX_ANTICIPATED_ARM {
            return;
        }
        for value in rw.interior(arm).map(Value) {
            if !matches!(rw.src[value].op, Load | Store) || !rw.uses.is_live(value) {
                continue;
            }
            let site = self.state.merger.sites[self.state.site_of[value.index()] as usize];
            let group = &self.state.addresses.groups[site.group as usize];
            let mut inputs = self.state.addresses.terms[group.terms.clone()]
                .iter()
                .map(|term| term.value)
                .chain([group.root]);
            if inputs
                .all(|input| !(own.start..own.end).contains(&input.0) || rw.src[input].op.is_positionless())
            {
                self.address(rw, site.group, site.constant, rw.src[value].access());
            }
        }
    }

    #[inline(always)]
    fn treatment(&self, body: &Body, inst: &Inst) -> Treatment {
        treatment_of(body, inst)
    }

    #[inline(always)]
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        match rw.src[value].op {
            Load | Store | Atomic | CmpXchg => self.access(rw, value),
            op if op.is_pooled() => Ok(rw.copy_pooled(value)),
            Trunc if is_half_of_shared_product(rw, value) => {
                let product = rw.get(rw.src[value].args[0]);
                let (low, _) = rw.out.halves(product);
                Ok(low)
            }
            FDiv if is_division_by_root(&rw.src, value) => {
                let inst = rw.src[value];
                let root = rw.src[rw.src[value].args[1]];
                let x = rw.get(inst.args[0]);
                let radicand = rw.get(root.args[0]);
                Ok(Lower { b: &mut rw.out, env: self.env }
                    .divide_by_root(x, radicand, inst.flags, root.flags))
            }
            _ => {
                let inst = rw.mapped(value);
                Lower { b: &mut rw.out, env: self.env }.inst(inst)
            }
        }
    }
}
