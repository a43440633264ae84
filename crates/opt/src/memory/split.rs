//! Rebuilds a group's addresses as a base, an unsigned 32-bit lane offset and an immediate.
//!
//! Terms are summed from the outermost loop inwards, uniform ones first, so that code motion and
//! scalar registers get as much as possible. Every term whose range allows goes in the lane offset,
//! where adding it is one instruction. Constants beyond the immediate share a base for each window.

use smallvec::SmallVec;
use wavesmith_ir::{Opcode::*, Space, Type, Value};
use wavesmith_isa::Feature;

use super::linear::{Extension, Group, Term};
use crate::env::Env;
use crate::rewrite::Rewriter;

/// The immediates that an instruction holds.
fn immediates(env: &Env, space: Space, is_scalar: bool) -> (i64, i64) {
    let signed_bits = if env.has(Feature::VectorOffset24Bits) {
        // One bit less than it has, so that the pieces of a long access still fit an `Access`.
        23
    } else if env.has(Feature::FlatOffset12Bits) {
        12
    } else {
        13
    };
    let most = (1 << (signed_bits - 1)) - 1;
    match space {
        Space::LOCAL | Space::REGION => (0, 0xffff),
        _ if is_scalar && env.has(Feature::ScalarOffsetInBytes) => (0, (1 << 20) - 1),
        _ if is_scalar => (0, 1023),
        Space::PRIVATE => (0, most),
        Space::FLAT if env.has(Feature::FlatInstOffsets) && !env.has(Feature::FlatSegmentOffsetBug) => {
            (0, most)
        }
        Space::FLAT => (0, 0),
        _ if env.has(Feature::FlatGlobalInsts) => (-most - 1, most),
        _ if env.has(Feature::GlobalAccessIsFlat) => (0, 0),
        _ => (0, most),
    }
}

/// A group's address, less its constant.
#[derive(Clone, Copy, Default)]
pub struct Split {
    pub base: Value,
    lane: Value,
    /// The constant that `base` and `lane` already include.
    included: i64,
    /// What may still be added to `lane`.
    lane_room: i64,
    window: (i64, i64),
    /// The last further constant that was added, and the result.
    last: (i64, Value, Value),
}

/// `sum + term` in the type `ty`.
fn add_term(rw: &mut Rewriter, ty: Type, sum: Value, term: &Term, scale: i64) -> Value {
    let value = rw.get(term.value);
    let b = &mut rw.out;
    let value = if term.flipped == 0 { value } else { b.op_imm(Xor, value, term.flipped.into()) };
    let value = b.resize(ty, value, term.extension != Extension::Unsigned);
    if sum.is_none() {
        return b.op_imm(Mul, value, scale as u64);
    }
    let subtracts = scale < 0 && scale.unsigned_abs().is_power_of_two();
    let scaled = b.op_imm(Mul, value, if subtracts { scale.unsigned_abs() } else { scale as u64 });
    b.op(if subtracts { Sub } else { Add }, &[sum, scaled])
}

/// Adds 64-bit terms to `base`. Those of one level and scale are summed before they are scaled.
fn add_wide_terms(rw: &mut Rewriter, mut base: Value, terms: &[(u32, Term)]) -> Value {
    for run in terms.chunk_by(|a, b| (a.0, a.1.scale) == (b.0, b.1.scale)) {
        let sum = run.iter().fold(Value::NONE, |sum, (_, term)| add_term(rw, Type::I64, sum, term, 1));
        let offset = rw.out.op_imm(Mul, sum, run[0].1.scale as u64);
        base = rw.out.op(PtrAdd, &[base, offset]);
    }
    base
}

impl Split {
    /// `terms` come with the loop depth at which each is defined.
    pub fn new(
        rw: &mut Rewriter,
        env: &Env,
        group: &Group,
        terms: &mut [(u32, Term)],
        is_invariant: bool,
    ) -> Self {
        terms.sort_by_key(|(depth, term)| (*depth, term.is_divergent));
        let root = rw.get(group.root);
        let ty = rw.out.ty(root);
        let is_uniform = !group.root_is_divergent && terms.iter().all(|(_, term)| !term.is_divergent);
        let mut window = immediates(env, ty.space(), is_uniform && is_invariant);
        let mut narrow = SmallVec::<[_; 8]>::new();
        let mut wide = SmallVec::<[_; 8]>::new();
        let mut min = 0i128;
        let mut max = 0i128;
        for &entry in terms.iter().rev() {
            let (low, high) = entry.1.range(&rw.src);
            if ty.bits() == 32 || !entry.1.is_wide(&rw.src) && (max + high) - (min + low).min(0) < 1 << 32 {
                min = min.saturating_add(low);
                max = max.saturating_add(high);
                narrow.insert(0, entry);
            } else {
                wide.insert(0, entry);
            }
        }
        // Where the bounds check ignores the immediate, a base that may be negative cannot have one.
        let checks_base_alone = ty.space() == Space::PRIVATE || env.has(Feature::LdsBoundsCheckIgnoresOffset);
        if ty.bits() == 32 && min < 0 && checks_base_alone {
            window = (0, 0);
        }
        let (least, most) = group.constants;
        let mut included = match () {
            () if least >= window.0
                && (most <= window.1 || most - least > window.1 - window.0 && least <= window.1) =>
            {
                0
            }
            () if most - least <= window.1 => least,
            () => least - window.0,
        };
        if window == (0, 0) {
            included = 0;
        }
        let mut in_lane = 0;
        if ty.bits() == 32 {
            in_lane = included;
        } else if !narrow.is_empty() {
            let fits =
                |constant: i64| min + i128::from(constant) >= 0 && max + i128::from(constant) < 1 << 32;
            in_lane = if fits(included) { included } else { (-min).max(0) as i64 };
            if in_lane > included && least - in_lane >= window.0 {
                included = in_lane;
            }
        }
        let first = if in_lane == 0 { Value::NONE } else { rw.out.int(Type::I32, in_lane as u64) };
        let lane = narrow.iter().fold(first, |sum, (_, term)| add_term(rw, Type::I32, sum, term, term.scale));
        let base = rw.out.pointer_add_imm(root, included - in_lane);
        let has_lane_operand = matches!(ty.space(), Space::GLOBAL | Space::CONSTANT)
            && !group.root_is_divergent
            && wide.iter().all(|(_, term)| !term.is_divergent);
        let is_lane_deeper = narrow.last().map(|entry| entry.0) > wide.last().map(|entry| entry.0);
        let add_lane = |rw: &mut Rewriter, base: Value| {
            let offset = rw.out.resize(rw.out.offset_type(base), lane, false);
            rw.out.op(PtrAdd, &[base, offset])
        };
        let (base, lane) = match () {
            () if lane.is_none() || has_lane_operand => (add_wide_terms(rw, base, &wide), lane),
            () if is_lane_deeper => {
                let base = add_wide_terms(rw, base, &wide);
                (add_lane(rw, base), Value::NONE)
            }
            () => {
                let outer = wide.partition_point(|(depth, term)| {
                    !term.is_divergent && Some(*depth) <= narrow.last().map(|entry| entry.0)
                });
                let base = add_wide_terms(rw, base, &wide[..outer]);
                let base = add_lane(rw, base);
                (add_wide_terms(rw, base, &wide[outer..]), Value::NONE)
            }
        };
        let lane_room = if lane.is_some() { (1 << 32) - 1 - max as i64 - in_lane } else { -1 };
        Self { base, lane, included, lane_room, window, last: (0, base, lane) }
    }

    pub fn is_available(&self, rw: &Rewriter) -> bool {
        self.base.is_some()
            && [self.base, self.lane].iter().all(|&value| value.is_none() || rw.out.is_available(value))
    }

    /// The base, lane offset and immediate of the address with `constant`.
    pub fn at(&mut self, rw: &mut Rewriter, constant: i64) -> (Value, Value, i32) {
        let (low, high) = self.window;
        let rest = constant - self.included;
        let further = (rest - low).div_euclid(high - low + 1) * (high - low + 1);
        let (known, base, lane) = self.last;
        if further == 0 {
            return (self.base, self.lane, rest as i32);
        }
        if further != known || !rw.out.is_available(base) || lane.is_some() && !rw.out.is_available(lane) {
            self.last = if (0..=self.lane_room).contains(&further) {
                (further, self.base, rw.out.op_imm(Add, self.lane, further as u64))
            } else {
                (further, rw.out.pointer_add_imm(self.base, further), self.lane)
            };
        }
        (self.last.1, self.last.2, (rest - further) as i32)
    }
}
