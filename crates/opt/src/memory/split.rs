//! Rebuilds a group's addresses as a base, an unsigned 32-bit lane offset and an immediate.
//!
//! Terms are summed from the outermost loop inwards, uniform ones first, so that code motion and
//! scalar registers get as much as possible. Every term whose range allows goes in the lane offset,
//! where adding it is one instruction. Constants that do not fit the immediate share a new base
//! for each window of that size.

use smallvec::SmallVec;
use wavesmith_ir::{Body, Opcode::*, Space, Type, Value};
use wavesmith_isa::Feature;

use super::linear::{Addresses, Group};
use super::terms::{Extension, Term};
use crate::env::Env;
use crate::rewrite::Rewriter;

/// The range of immediates that an instruction can hold.
#[derive(Clone, Copy, PartialEq, Default)]
struct Window {
    least: i64,
    most: i64,
}

impl Window {
    const ONLY_ZERO: Self = Self::up_to(0);

    const fn up_to(most: i64) -> Self {
        Self { least: 0, most }
    }

    /// How much of a group's constants should go into its address, so that the rest fit the window best.
    fn constant_to_include(self, group: &Group) -> i64 {
        let span = group.most - group.least;
        let needs_several_bases = span > self.most - self.least;
        let starts_inside = (self.least..=self.most).contains(&group.least);
        if self == Self::ONLY_ZERO || starts_inside && (group.most <= self.most || needs_several_bases) {
            0
        } else if span <= self.most {
            group.least
        } else {
            group.least - self.least
        }
    }
}

fn immediates(env: &Env, space: Space, is_scalar: bool) -> Window {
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
        Space::LOCAL | Space::REGION => Window::up_to(0xffff),
        _ if is_scalar && env.has(Feature::ScalarOffsetInBytes) => Window::up_to((1 << 20) - 1),
        _ if is_scalar => Window::up_to(1023),
        Space::PRIVATE => Window::up_to(most),
        Space::FLAT if env.has(Feature::FlatInstOffsets) && !env.has(Feature::FlatSegmentOffsetBug) => {
            Window::up_to(most)
        }
        Space::FLAT => Window::ONLY_ZERO,
        _ if env.has(Feature::FlatGlobalInsts) => Window { least: -most - 1, most },
        _ if env.has(Feature::GlobalAccessIsFlat) => Window::ONLY_ZERO,
        _ => Window::up_to(most),
    }
}

/// A term of an address, and the loop depth at which its value is defined.
#[derive(Clone, Copy)]
pub struct NestedTerm {
    pub depth: u32,
    pub term: Term,
}

/// The two register operands of an address. `lane` may be [`Value::NONE`].
#[derive(Clone, Copy, Default)]
pub struct Operands {
    pub base: Value,
    pub lane: Value,
}

impl Operands {
    fn is_available(self, rw: &Rewriter) -> bool {
        self.base.is_some()
            && rw.out.is_available(self.base)
            && (self.lane.is_none() || rw.out.is_available(self.lane))
    }
}

/// A group's address, less its constant.
#[derive(Clone, Copy, Default)]
pub struct Split {
    operands: Operands,
    /// The constant that `operands` already include.
    included: i64,
    /// What may still be added to the lane offset.
    lane_room: i64,
    window: Window,
    /// The last constant that had to be added because it lay outside the window, and the result.
    last_added: i64,
    last_operands: Operands,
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

/// The address of a group with `constant`, as one pointer.
pub fn whole_address(rw: &mut Rewriter, addresses: &Addresses, group: u32, constant: i64) -> Value {
    let group = &addresses.groups[group as usize];
    let root = rw.get(group.root);
    let ty = rw.out.offset_type(root);
    let constant = rw.out.int(ty, constant as u64);
    let terms = addresses.terms[group.terms.clone()].iter();
    let offset = terms.fold(constant, |sum, term| add_term(rw, ty, sum, term, term.scale));
    rw.out.op(PtrAdd, &[root, offset])
}

/// Adds 64-bit terms to `base`. Those of one loop depth and scale are summed before they are scaled.
fn add_wide_terms(rw: &mut Rewriter, mut base: Value, terms: &[NestedTerm]) -> Value {
    for run in terms.chunk_by(|a, b| a.depth == b.depth && a.term.scale == b.term.scale) {
        let sum = run.iter().fold(Value::NONE, |sum, entry| add_term(rw, Type::I64, sum, &entry.term, 1));
        let offset = rw.out.op_imm(Mul, sum, run[0].term.scale as u64);
        base = rw.out.op(PtrAdd, &[base, offset]);
    }
    base
}

/// The terms of an address, divided into those whose sum fits a lane offset and those that need 64 bits.
#[derive(Default)]
struct Division {
    narrow: SmallVec<[NestedTerm; 8]>,
    wide: SmallVec<[NestedTerm; 8]>,
    /// The range of the sum of the narrow terms.
    min: i128,
    max: i128,
}

impl Division {
    /// The last terms change most often, so they are the first to be given room in the lane offset.
    fn of(body: &Body, pointer: Type, terms: &[NestedTerm]) -> Self {
        let mut division = Self::default();
        for &entry in terms.iter().rev() {
            let (low, high) = entry.term.range(body);
            let span = || (division.max + high) - (division.min + low).min(0);
            if pointer.bits() == 32 || !entry.term.is_wide(body) && span() < 1 << 32 {
                division.min = division.min.saturating_add(low);
                division.max = division.max.saturating_add(high);
                division.narrow.push(entry);
            } else {
                division.wide.push(entry);
            }
        }
        division.narrow.reverse();
        division.wide.reverse();
        division
    }

    /// Adds every term to `base`, for an instruction without a lane offset. `lane` is the sum of the narrow ones.
    fn add_all(&self, rw: &mut Rewriter, base: Value, lane: Value) -> Value {
        let lane_depth = self.narrow.last().map(|entry| entry.depth);
        let before_lane = if lane_depth > self.wide.last().map(|entry| entry.depth) {
            self.wide.len()
        } else {
            self.wide.partition_point(|entry| !entry.term.is_divergent && Some(entry.depth) <= lane_depth)
        };
        let base = add_wide_terms(rw, base, &self.wide[..before_lane]);
        let offset = rw.out.resize(rw.out.offset_type(base), lane, false);
        let base = rw.out.op(PtrAdd, &[base, offset]);
        add_wide_terms(rw, base, &self.wide[before_lane..])
    }
}

impl Split {
    pub fn new(
        rw: &mut Rewriter,
        env: &Env,
        group: &Group,
        terms: &mut [NestedTerm],
        is_invariant: bool,
    ) -> Self {
        terms.sort_by_key(|entry| (entry.depth, entry.term.is_divergent));
        let root = rw.get(group.root);
        let ty = rw.out.ty(root);
        let is_uniform = |terms: &[NestedTerm]| {
            !group.root_is_divergent && terms.iter().all(|entry| !entry.term.is_divergent)
        };
        let division = Division::of(&rw.src, ty, terms);
        let Division { min, max, .. } = division;

        // Where the bounds check ignores the immediate, a base that may be negative cannot have one.
        let checks_base_alone = ty.space() == Space::PRIVATE || env.has(Feature::LdsBoundsCheckIgnoresOffset);
        let window = if ty.bits() == 32 && min < 0 && checks_base_alone {
            Window::ONLY_ZERO
        } else {
            immediates(env, ty.space(), is_uniform(terms) && is_invariant)
        };

        // Of the included constant, this much goes into the lane offset, which must stay unsigned.
        let mut included = window.constant_to_include(group);
        let mut in_lane = 0;
        if ty.bits() == 32 {
            in_lane = included;
        } else if !division.narrow.is_empty() {
            let fits = min + i128::from(included) >= 0 && max + i128::from(included) < 1 << 32;
            in_lane = if fits { included } else { (-min).max(0) as i64 };
            if in_lane > included && group.least - in_lane >= window.least {
                included = in_lane;
            }
        }

        let mut lane = if in_lane == 0 { Value::NONE } else { rw.out.int(Type::I32, in_lane as u64) };
        for NestedTerm { term, .. } in &division.narrow {
            lane = add_term(rw, Type::I32, lane, term, term.scale);
        }
        let base = rw.out.pointer_add_imm(root, included - in_lane);
        let takes_lane_offset =
            matches!(ty.space(), Space::GLOBAL | Space::CONSTANT) && is_uniform(&division.wide);
        let operands = if lane.is_none() || takes_lane_offset {
            Operands { base: add_wide_terms(rw, base, &division.wide), lane }
        } else {
            Operands { base: division.add_all(rw, base, lane), lane: Value::NONE }
        };
        let lane_room = if operands.lane.is_some() { (1 << 32) - 1 - max as i64 - in_lane } else { -1 };
        Self { operands, included, lane_room, window, last_added: 0, last_operands: operands }
    }

    #[inline]
    pub fn is_available(&self, rw: &Rewriter) -> bool {
        self.operands.is_available(rw)
    }

    /// The operands and the immediate of the address with `constant`.
    #[inline]
    pub fn at(&mut self, rw: &mut Rewriter, constant: i64) -> (Operands, i32) {
        let window_size = self.window.most - self.window.least + 1;
        let rest = constant - self.included;
        if (self.window.least..=self.window.most).contains(&rest) {
            return (self.operands, rest as i32);
        }
        let added = (rest - self.window.least).div_euclid(window_size) * window_size;
        if added != self.last_added || !self.last_operands.is_available(rw) {
            let Operands { base, lane } = self.operands;
            self.last_added = added;
            self.last_operands = if (0..=self.lane_room).contains(&added) {
                Operands { base, lane: rw.out.op_imm(Add, lane, added as u64) }
            } else {
                Operands { base: rw.out.pointer_add_imm(base, added), lane }
            };
        }
        (self.last_operands, (rest - added) as i32)
    }
}
