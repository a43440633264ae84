//! Adds a bounds check to each access of an LDS or private variable, for the emulator. It runs only on request.
//!
//! Machine code no longer says which variable an address is meant for, so an overrun into a neighbour looks right there.
//! Here each pointer is traced to its variable. An access that leaves it first loads from an address that no GPU maps,
//! whose bits say what happened. The pass runs before unrolling, which lets most checks fold away.

use wavesmith_ir::{
    Access, AccessFlags, Block, Body, Init, IntCond, Module, Opcode, Opcode::*, Space, Type, Value,
};
use wavesmith_support::Result;

use crate::rewrite::{Hooks, Rewriter};

// The high word of the address that is loaded. The low word is the offset in the variable.
const REPORT: u32 = 0x5b << 24;
const IS_PRIVATE: u32 = 1 << 23;
const IS_LOAD: u32 = 1 << 22;
/// The bits below those hold the variable's size.
const LARGEST_VARIABLE: u64 = (1 << 22) - 1;

const MAX_SWEEPS: u32 = 6;
/// A longer chain of additions is replaced by one subtraction.
const MAX_CHAIN: u32 = 16;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// No path to the pointer has been seen yet.
    Unseen,
    Variable(Value),
    Unknown,
}

#[derive(Default)]
pub struct BoundsChecker {
    origins: Vec<Origin>,
}

/// The size of the variable whose address `value` is. The launch decides that of dynamic LDS.
fn variable_size(body: &Body, module: &Module, value: Value) -> Option<u64> {
    let inst = &body[value];
    let size = match inst.op {
        Alloca => inst.stack_slot().bytes.into(),
        GlobalAddr if inst.ty.space() == Space::LOCAL => {
            let global = &module.globals[inst.global().index()];
            if matches!(global.init, Init::External) { 0 } else { global.size }
        }
        _ => 0,
    };
    (1..=LARGEST_VARIABLE).contains(&size).then_some(size)
}

fn meet(a: Origin, b: Origin) -> Origin {
    match (a, b) {
        (Origin::Unseen, other) | (other, Origin::Unseen) => other,
        _ if a == b => a,
        _ => Origin::Unknown,
    }
}

impl BoundsChecker {
    /// Finds each pointer's variable, and says whether any has one.
    pub fn plan(&mut self, body: &Body, module: &Module) -> bool {
        let start = |index| match Value(index) {
            value if variable_size(body, module, value).is_some() => Origin::Variable(value),
            value if matches!(body[value].op, Param | PtrAdd | AddrSpaceCast | Select) => Origin::Unseen,
            _ => Origin::Unknown,
        };
        self.origins.clear();
        self.origins.extend((0..body.insts.len() as u32).map(start));
        body.params(Block(0)).for_each(|param| self.origins[param.index()] = Origin::Unknown);
        self.origins.iter().any(|origin| matches!(origin, Origin::Variable(_)))
            && (0..MAX_SWEEPS).any(|_| !self.sweep(body))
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
                    Select => meet(of(1), of(2)),
                    _ => continue,
                };
            }
            for edge in body.edges(block) {
                for (param, &arg) in body.params(edge.target).zip(body.edge_args(edge)) {
                    let origin = meet(origins[param.index()], origins[arg.index()]);
                    let has_changed = std::mem::replace(&mut origins[param.index()], origin) != origin;
                    is_stale |= has_changed && edge.target <= block && body[param].ty.is_ptr();
                }
            }
        }
        is_stale
    }

    pub fn run(&self, rw: &mut Rewriter, module: &Module) -> Result<()> {
        rw.count_uses();
        rw.run(&mut Checks { origins: &self.origins, module })
    }
}

struct Checks<'a> {
    origins: &'a [Origin],
    module: &'a Module,
}

/// The distance of the old `pointer` from `variable`. A sum of indices leaves the variable free to live in registers.
fn offset_in(rw: &mut Rewriter, variable: Value, mut pointer: Value) -> Value {
    let mut offset = rw.out.i32(0);
    for _ in 0..MAX_CHAIN {
        let inst = rw.src[pointer];
        match inst.op {
            PtrAdd => {
                let step = rw.get(inst.args[1]);
                let step = rw.out.resize(Type::I32, step, true);
                offset = rw.out.op(Add, &[offset, step]);
            }
            AddrSpaceCast => {}
            _ => break,
        }
        pointer = inst.args[0];
    }
    if pointer == variable {
        return offset;
    }
    let own_space = rw.src[variable].ty;
    let [here, start] = [pointer, variable].map(|old| {
        let new = rw.get(old);
        let new = rw.out.cast_space(own_space, new);
        rw.out.bitcast(Type::I32, new)
    });
    let distance = rw.out.op(Sub, &[here, start]);
    rw.out.op(Add, &[offset, distance])
}

/// Loads from `report` and `offset` unless `is_inside`.
fn report_unless(rw: &mut Rewriter, is_inside: Value, report: u32, offset: Value) {
    let [outside, next] = [(); 2].map(|()| rw.out.new_label());
    rw.out.branch(is_inside, (next, &[]), (outside, &[]));
    if rw.out.enter(outside, &mut Vec::new()) {
        let high = rw.out.i32(report as i32);
        let address = rw.out.join_halves(offset, high);
        let pointer = rw.out.bitcast(Type::ptr(Space::GLOBAL), address);
        rw.out.load(Type::I8, pointer, Access { flags: AccessFlags::VOLATILE, ..Access::default() });
        rw.out.jump(next, &[]);
    }
    rw.out.enter(next, &mut Vec::new());
}

impl Hooks for Checks<'_> {
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let inst = rw.src[value];
        if matches!(inst.op, Load | Store | Atomic | CmpXchg)
            && let Origin::Variable(variable) = self.origins[inst.args[0].index()]
            && let Some(size) = variable_size(&rw.src, self.module, variable)
        {
            let bytes = if inst.op == Store { rw.src[inst.args[2]].ty } else { inst.ty }.bytes();
            let offset = offset_in(rw, variable, inst.args[0]);
            let offset = rw.out.op_imm(Add, offset, inst.access().offset as u32 as u64);
            let is_inside = rw.out.icmp_imm(IntCond::Ult, offset, (size + 1).saturating_sub(bytes.into()));
            let flag = |op: Opcode, wanted: Opcode, bit: u32| if op == wanted { bit } else { 0 };
            let report = REPORT
                | flag(rw.src[variable].op, Alloca, IS_PRIVATE)
                | flag(inst.op, Load, IS_LOAD)
                | size as u32;
            if rw.out.constant(is_inside) != Some(1) {
                report_unless(rw, is_inside, report, offset);
            }
        }
        Ok(rw.transfer(value))
    }
}
