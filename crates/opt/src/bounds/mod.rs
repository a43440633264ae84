//! Adds a bounds check to each access of a variable, for the emulator. It runs only on request.
//!
//! Machine code no longer says which variable an address is meant for, so an overrun into a neighbour looks right there.
//! Here each pointer is traced to its variable. An access that leaves it first loads from an address that no GPU maps,
//! whose bits say what happened. The pass runs after unrolling, so that neighbouring loads can share a test.
//!
//! A pointer that was loaded, or chosen from several variables, belongs to the variable in which it then lay.

mod pending;

use wavesmith_ir::{AccessFlags, Block, Body, Init, Module, Opcode::*, Space, Value};
use wavesmith_ir_build::cost;
use wavesmith_support::Result;

use self::pending::{LARGEST_VARIABLE, Pending};
use crate::rewrite::{Hooks, Rewriter};

const MAX_SWEEPS: u32 = 16;

/// A pointer with a root is compared with at most this many variables.
const MAX_ESCAPED: usize = 8;
/// At most this many accesses share a branch.
const MAX_PENDING: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// No path to the pointer has been seen yet.
    Unseen,
    Variable(Value),
    /// It is this pointer plus an offset, and only a run tells what that points to.
    Root(Value),
    Unknown,
}

#[derive(Default)]
pub struct BoundsChecker {
    origins: Vec<Origin>,
    /// The LDS and private variables to which a root may point.
    escaped: Vec<Value>,
}

/// The size of the variable whose address `value` is. The launch decides that of dynamic LDS.
fn variable_size(body: &Body, module: &Module, value: Value) -> Option<u64> {
    let inst = &body[value];
    let size = match inst.op {
        Alloca => inst.stack_slot().bytes.into(),
        GlobalAddr => {
            let global = &module.globals[inst.global().index()];
            match &global.init {
                Init::External => 0,
                // A flexible array member may make it longer than its type.
                Init::Data { bytes, .. } => global.size.max(bytes.len() as u64),
                _ => global.size,
            }
        }
        _ => 0,
    };
    (1..=LARGEST_VARIABLE).contains(&size).then_some(size)
}

/// The origin of `choice`, which is one of two pointers.
fn meet(choice: Value, a: Origin, b: Origin) -> Origin {
    match (a, b) {
        (Origin::Unseen, other) | (other, Origin::Unseen) => other,
        _ if a == b => a,
        _ => Origin::Root(choice),
    }
}

impl BoundsChecker {
    /// Finds each pointer's variable, and says whether any has one.
    pub fn plan(&mut self, body: &Body, module: &Module) -> bool {
        let start = |index| match Value(index) {
            value if variable_size(body, module, value).is_some() => Origin::Variable(value),
            value if matches!(body[value].op, Param | PtrAdd | AddrSpaceCast | Select) => Origin::Unseen,
            value
                if body[value].op == Load && !body[value].access().flags.contains(AccessFlags::INVARIANT) =>
            {
                Origin::Root(value)
            }
            _ => Origin::Unknown,
        };
        self.origins.clear();
        self.origins.extend((0..body.insts.len() as u32).map(start));
        body.params(Block(0)).for_each(|param| self.origins[param.index()] = Origin::Unknown);
        let is_settled = self.origins.iter().any(|origin| matches!(origin, Origin::Variable(_)))
            && (0..MAX_SWEEPS).any(|_| !self.sweep(body));
        self.find_escaped(body);
        is_settled
    }

    fn find_escaped(&mut self, body: &Body) {
        let is_root = |value: Value| self.origins[value.index()] == Origin::Root(value);
        let mut pointers = Vec::new();
        for block in body.block_ids() {
            for value in body.values(block) {
                match body[value].op {
                    Store => pointers.push(body[value].args[2]),
                    Select if is_root(value) => pointers.extend(&body[value].args[1..]),
                    _ => {}
                }
            }
            for edge in body.edges(block) {
                let args = body.params(edge.target).zip(body.edge_args(edge));
                pointers.extend(args.filter(|&(param, _)| is_root(param)).map(|(_, &arg)| arg));
            }
        }
        self.escaped.clear();
        for pointer in pointers {
            if let Origin::Variable(variable) = self.origins[pointer.index()]
                && (body[variable].ty.space() == Space::LOCAL
                    || body[variable].op == Alloca && variable.0 < body.blocks[0].end)
                && self.escaped.len() < MAX_ESCAPED
                && !self.escaped.contains(&variable)
            {
                self.escaped.push(variable);
            }
        }
    }

    /// Carries origins forwards, and says whether a back edge has changed one.
    fn sweep(&mut self, body: &Body) -> bool {
        let origins = &mut self.origins;
        let mut is_stale = false;
        for block in body.block_ids() {
            for value in body.values(block).filter(|&value| body[value].ty.is_ptr()) {
                let of = |operand: usize| origins[body[value].args[operand].index()];
                origins[value.index()] = match body[value].op {
                    PtrAdd | AddrSpaceCast => of(0),
                    Select => meet(value, of(1), of(2)),
                    _ => continue,
                };
            }
            for edge in body.edges(block) {
                for (param, &arg) in body.params(edge.target).zip(body.edge_args(edge)) {
                    let origin = meet(param, origins[param.index()], origins[arg.index()]);
                    let has_changed = std::mem::replace(&mut origins[param.index()], origin) != origin;
                    is_stale |= has_changed && edge.target <= block && body[param].ty.is_ptr();
                }
            }
        }
        is_stale
    }

    pub fn run(&self, rw: &mut Rewriter, module: &Module) -> Result<()> {
        rw.count_uses();
        let mut checks =
            Checks { origins: &self.origins, escaped: &self.escaped, module, pending: Pending::default() };
        rw.begin(&mut checks);
        for block in rw.src.block_ids() {
            if rw.enter_block(&mut checks, block) {
                rw.insts(&mut checks, block)?;
                checks.pending.test(rw);
                rw.leave(&mut checks, block);
            }
        }
        rw.finish()
    }
}

struct Checks<'a> {
    origins: &'a [Origin],
    escaped: &'a [Value],
    module: &'a Module,
    pending: Pending,
}

impl Checks<'_> {
    fn add(&mut self, rw: &mut Rewriter, access: Value, variable: Value, root: Option<Value>) {
        if let Some(size) = variable_size(&rw.src, self.module, variable) {
            self.pending.add(rw, access, variable, size, root);
        }
    }
}

impl Hooks for Checks<'_> {
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let inst = rw.src[value];
        let earlier = self.pending.len();
        if matches!(inst.op, Load | Store | Atomic | CmpXchg) {
            match self.origins[inst.args[0].index()] {
                Origin::Variable(variable) => self.add(rw, value, variable, None),
                Origin::Root(root) => {
                    for &variable in self.escaped {
                        let own = rw.src[variable];
                        let may_reach = |pointer: Value| {
                            [Space::FLAT, own.ty.space()].contains(&rw.src[pointer].ty.space())
                        };
                        if may_reach(root)
                            && may_reach(inst.args[0])
                            && (own.op != Alloca || variable < value)
                        {
                            self.add(rw, value, variable, Some(root));
                        }
                    }
                }
                _ => {}
            }
        }
        // A stray load does no harm until something happens that others can see.
        let is_harmless = inst.op == Store
            && rw.src[inst.args[0]].ty.space() == Space::PRIVATE
            && self.pending.len() == earlier;
        if cost::has_effect(&inst) && !is_harmless || self.pending.len() >= MAX_PENDING {
            self.pending.test(rw);
        }
        Ok(rw.transfer(value))
    }
}
