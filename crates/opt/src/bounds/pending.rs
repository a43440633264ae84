//! Writes the tests of a run of accesses: one branch for them all, and behind it one for each, which knows its line.

use wavesmith_ir::{Access, AccessFlags, IntCond, Opcode::*, Space, Type, Value};
use wavesmith_support::Loc;

use crate::rewrite::Rewriter;

// The high word of the address that is loaded. The low word is the offset in the variable.
const REPORT: u32 = 0x5b << 24;
const REPORT_OF_DEVICE: u32 = 0x5c << 24;
const IS_PRIVATE: u32 = 1 << 23;
const IS_LOAD: u32 = 1 << 22;
/// The bits below those hold the variable's size.
pub const LARGEST_VARIABLE: u64 = (1 << 22) - 1;

/// A longer chain of additions is replaced by one subtraction.
const MAX_CHAIN: u32 = 16;

/// The bytes from `base + start` to `base + end`, which must lie in a variable of `size` bytes.
#[derive(Clone, Copy)]
struct Extent {
    base: Value,
    start: i64,
    end: i64,
    size: u64,
    /// If the access may be meant for another variable, where its root lies relative to this one.
    root: Option<Value>,
}

struct Test {
    extent: Extent,
    report: u32,
    loc: Loc,
}

#[derive(Default)]
pub struct Pending(Vec<Test>);

/// From the old `variable` to the old `pointer`, in the width of the pointer.
fn distance(rw: &mut Rewriter, variable: Value, pointer: Value) -> Value {
    let ty = rw.src[pointer].ty;
    let ends = [pointer, variable].map(|old| {
        let new = rw.get(old);
        let new = rw.out.cast_space(ty, new);
        rw.out.bitcast(Type::int(ty.bits()), new)
    });
    rw.out.op(Sub, &ends)
}

/// The same as a value and a constant. A sum of indices leaves the variable free to live in registers.
fn offset_in(rw: &mut Rewriter, variable: Value, mut pointer: Value) -> (Value, i32) {
    let mut steps = Vec::new();
    for _ in 0..MAX_CHAIN {
        let inst = rw.src[pointer];
        match inst.op {
            PtrAdd => steps.push(rw.get(inst.args[1])),
            AddrSpaceCast => {}
            _ => break,
        }
        pointer = inst.args[0];
    }
    if pointer != variable {
        steps.push(distance(rw, variable, pointer));
    }
    let mut base = rw.out.i32(0);
    let mut constant = 0i32;
    for step in steps {
        let step = rw.out.resize(Type::I32, step, true);
        let (rest, fixed) = match (rw.out.constant(step), rw.out.with_constant(step, Add)) {
            (Some(fixed), _) => (rw.out.i32(0), fixed),
            (_, Some((rest, fixed, _))) => (rest, fixed),
            _ => (step, 0),
        };
        base = rw.out.op(Add, &[base, rest]);
        constant = constant.wrapping_add(fixed as i32);
    }
    (base, constant)
}

impl Extent {
    fn offset(self, rw: &mut Rewriter) -> Value {
        rw.out.op_imm(Add, self.base, self.start as u32 as u64)
    }

    fn fits(self, rw: &mut Rewriter) -> Value {
        let offset = self.offset(rw);
        let room = (self.size + 1).saturating_sub((self.end - self.start) as u64);
        let is_inside = rw.out.icmp_imm(IntCond::Ult, offset, room);
        let Some(root) = self.root else { return is_inside };
        let is_elsewhere = rw.out.icmp_imm(IntCond::Uge, root, self.size);
        // The start of one variable may be the end of another.
        let is_at_start = rw.out.icmp_imm(IntCond::Eq, root, 0);
        let goes_back = rw.out.icmp_imm(IntCond::Slt, offset, 0);
        let may_be_end = rw.out.op(And, &[is_at_start, goes_back]);
        let is_excused = rw.out.op(Or, &[is_elsewhere, may_be_end]);
        rw.out.op(Or, &[is_inside, is_excused])
    }
}

/// Writes `otherwise` behind a branch.
fn unless(rw: &mut Rewriter, condition: Value, otherwise: impl FnOnce(&mut Rewriter)) {
    if rw.out.constant(condition) == Some(1) {
        return;
    }
    let [aside, next] = [(); 2].map(|()| rw.out.new_label());
    rw.out.branch(condition, (next, &[]), (aside, &[]));
    if rw.out.enter(aside, &mut Vec::new()) {
        otherwise(rw);
        rw.out.jump(next, &[]);
    }
    rw.out.enter(next, &mut Vec::new());
}

impl Test {
    fn write(&self, rw: &mut Rewriter) {
        rw.out.loc = self.loc;
        let fits = self.extent.fits(rw);
        unless(rw, fits, |rw| {
            let offset = self.extent.offset(rw);
            let high = rw.out.i32(self.report as i32);
            let address = rw.out.join_halves(offset, high);
            let pointer = rw.out.bitcast(Type::ptr(Space::GLOBAL), address);
            rw.out.load(Type::I8, pointer, Access { flags: AccessFlags::VOLATILE, ..Access::default() });
        });
    }
}

impl Pending {
    /// The old `access` must lie in `variable`. With a `root`, only if that lies there.
    pub fn add(&mut self, rw: &mut Rewriter, access: Value, variable: Value, size: u64, root: Option<Value>) {
        let inst = rw.src[access];
        let bytes = if inst.op == Store { rw.src[inst.args[2]].ty } else { inst.ty }.bytes();
        let (base, constant) = offset_in(rw, variable, inst.args[0]);
        let start = i64::from(constant) + i64::from(inst.access().offset);
        let root = root.map(|root| distance(rw, variable, root));
        let kind = match rw.src[variable].ty.space() {
            Space::LOCAL => REPORT,
            Space::PRIVATE => REPORT | IS_PRIVATE,
            _ => REPORT_OF_DEVICE,
        };
        let direction = if inst.op == Load { IS_LOAD } else { 0 };
        let extent = Extent { base, start, end: start + i64::from(bytes), size, root };
        let fits = extent.fits(rw);
        if rw.out.constant(fits) != Some(1) {
            self.0.push(Test { extent, report: kind | direction | size as u32, loc: inst.loc });
        }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Extents that have all those of the tests.
    fn hulls(&self) -> Vec<Extent> {
        let mut hulls: Vec<Extent> = Vec::new();
        for &Test { extent, .. } in &self.0 {
            let is_alike = |hull: &&mut Extent| {
                hull.base == extent.base && hull.size == extent.size && hull.root.is_none()
            };
            match hulls.iter_mut().find(is_alike) {
                Some(hull) if extent.root.is_none() => {
                    hull.start = hull.start.min(extent.start);
                    hull.end = hull.end.max(extent.end);
                }
                _ => hulls.push(extent),
            }
        }
        hulls
    }

    pub fn test(&mut self, rw: &mut Rewriter) {
        let loc = rw.out.loc;
        match &self.0[..] {
            [] => {}
            [only] => only.write(rw),
            tests => {
                let mut all_fit = rw.out.bool(true);
                for hull in self.hulls() {
                    let fits = hull.fits(rw);
                    all_fit = rw.out.op(And, &[all_fit, fits]);
                }
                unless(rw, all_fit, |rw| tests.iter().for_each(|test| test.write(rw)));
            }
        }
        self.0.clear();
        rw.out.loc = loc;
    }
}
