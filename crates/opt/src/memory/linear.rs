//! Writes each address as a root pointer, a sum of scaled values and a constant, and groups the
//! addresses that differ only in the constant.
//!
//! The walk passes through an extension only where flags or ranges show that nothing wraps under it.

use std::hash::Hasher;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHasher};
use wavesmith_ir::{Block, Body, Facts, Flags, Inst, Opcode::*, Space, Type, Uniformity, Value, sign_extend};

use wavesmith_isa::Feature;

use crate::env::Env;

/// Limits on the addresses whose index may be extended whole: how many groups, and how many bytes in one.
const MAX_WHOLE_GROUPS: usize = 12;
const MAX_WHOLE_SPAN: i64 = 4096;
/// Bounds on the work for one address.
const MAX_STEPS: u32 = 48;
const MAX_POINTER_STEPS: usize = 8;
const MAX_STEM_STEPS: u32 = 8;
const RECENT_STEMS: usize = 32;
/// Offsets stay well inside what later sums can hold.
const MAX_CONSTANT: u64 = 1 << 60;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extension {
    /// It has the width of the pointer.
    None,
    Signed,
    Unsigned,
}

/// `extend(value ^ flipped) * scale`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Term {
    pub value: Value,
    /// Bits of `value` that are inverted, as in a swizzled LDS address.
    pub flipped: u32,
    pub extension: Extension,
    pub is_divergent: bool,
    pub scale: i64,
}

impl Term {
    #[inline]
    pub fn facts(&self, body: &Body) -> Facts {
        let facts = body.facts(self.value);
        // Only bits that are not known to be zero are flipped.
        if self.flipped == 0 { facts } else { Facts::new(32, facts.known_zeros(), i64::MIN, i64::MAX) }
    }

    #[inline]
    pub fn range(&self, body: &Body) -> (i128, i128) {
        let facts = self.facts(body);
        let (min, max) = match self.extension {
            Extension::Unsigned => (facts.unsigned_min().into(), facts.unsigned_max().into()),
            _ => (i128::from(facts.signed_min()), i128::from(facts.signed_max())),
        };
        let a = min * i128::from(self.scale);
        let b = max * i128::from(self.scale);
        (a.min(b), a.max(b))
    }

    /// Whether it is too wide for a lane offset.
    #[inline]
    pub fn is_wide(&self, body: &Body) -> bool {
        let (min, max) = self.range(body);
        min <= -(1 << 31) || max >= 1 << 32 || max - min >= 1 << 32
    }
}

/// `extend(value) * scale`, where `value` may be a sum or a product itself.
#[derive(Clone, Copy, PartialEq)]
struct Part {
    value: Value,
    extension: Extension,
    scale: i64,
}

/// What a [`Part`] is the sum of. Each `i64` is a constant.
enum Expansion {
    Constant(i64),
    One(Part, i64),
    Two(Part, Part),
    Term(Term, i64),
}

impl Part {
    fn of_offset(value: Value) -> Self {
        Self { value, extension: Extension::None, scale: 1 }
    }

    /// Takes one step. An extended sum of two variables stays whole unless `splits_sums`.
    #[inline(always)]
    fn expand(self, body: &Body, splits_sums: bool, may_go_on: bool) -> Expansion {
        let Self { value, mut extension, scale } = self;
        let inst = &body[value];
        let [x, y, _] = inst.args;
        let widened = |constant: &Inst, extension| match extension {
            Extension::Unsigned => constant.bits() as i64,
            _ => sign_extend(constant.bits(), constant.ty.bits()),
        };
        if inst.op == Const {
            return Expansion::Constant(widened(inst, extension).wrapping_mul(scale));
        }
        // A value that is not negative can be extended either way, so the way that its flags suit is chosen.
        let is_either = extension != Extension::None && body.facts(value).is_non_negative();
        if is_either {
            let is_signed = inst.flags.contains(Flags::NSW) || inst.op == SExt;
            extension = if is_signed { Extension::Signed } else { Extension::Unsigned };
        }
        let never_wraps = || {
            inst.flags.contains(match extension {
                Extension::None => Flags::empty(),
                Extension::Signed => Flags::NSW,
                Extension::Unsigned => Flags::NUW,
            })
        };
        let may_split = || splits_sums || extension == Extension::None || body[y].op == Const;
        let is_disjoint = || {
            inst.op == Or && inst.flags.contains(Flags::EXACT)
                || body.facts(x).known_zeros() | body.facts(y).known_zeros() == u64::MAX
        };
        let left = Self { value: x, extension, scale };
        let sum = |scale: i64| match &body[y] {
            right if right.op == Const => Expansion::One(left, widened(right, extension).wrapping_mul(scale)),
            _ => Expansion::Two(left, Self { value: y, extension, scale }),
        };
        match inst.op {
            _ if !may_go_on => {}
            Add if never_wraps() && may_split() => return sum(scale),
            Sub if never_wraps() && may_split() => return sum(scale.wrapping_neg()),
            Or | Xor if is_disjoint() && may_split() => return sum(scale),
            Xor if inst.ty == Type::I32 && extension == Extension::None && body[y].op == Const => {
                let added = body[y].bits() & body.facts(x).known_zeros();
                let term = Term {
                    value: x,
                    flipped: (body[y].bits() ^ added) as u32,
                    extension,
                    is_divergent: false,
                    scale,
                };
                return Expansion::Term(term, (added as i64).wrapping_mul(scale));
            }
            Mul | Shl if never_wraps() && body[y].op == Const => {
                let factor =
                    if inst.op == Shl { 1 << (body[y].bits() & 63) } else { widened(&body[y], extension) };
                return Expansion::One(Self { scale: scale.wrapping_mul(factor), ..left }, 0);
            }
            ZExt | SExt if inst.op == ZExt || extension != Extension::Unsigned => {
                let is_signed = inst.op == SExt || inst.flags.contains(Flags::EXACT);
                let extension = if is_signed { Extension::Signed } else { Extension::Unsigned };
                return Expansion::One(Self { extension, ..left }, 0);
            }
            _ => {}
        }
        let extension = if is_either { Extension::Unsigned } else { extension };
        Expansion::Term(Term { value, flipped: 0, extension, is_divergent: false, scale }, 0)
    }
}

/// Whether `inst` adds an offset to a pointer, and the two may be taken apart.
#[inline(always)]
fn is_separable(body: &Body, inst: &Inst) -> bool {
    // The base of a flat address picks the aperture, so it must stay within the object.
    inst.op == PtrAdd
        && (inst.ty.space() != Space::FLAT
            || inst.flags.contains(Flags::INBOUNDS) && body[inst.args[1]].op == Const)
}

/// An address without its outer constants. Neighbouring accesses mostly share one, and so are in one group.
#[derive(Clone, Copy, PartialEq)]
struct Stem {
    base: Value,
    /// What is added to `base`. Its value may be none.
    part: Part,
    block: Block,
}

impl Stem {
    /// The stem of `pointer` and the constant outside it.
    #[inline(always)]
    fn of(body: &Body, pointer: Value, block: Block) -> (Self, i64) {
        let mut stem = Self { base: pointer, part: Part::of_offset(Value::NONE), block };
        let mut constant = 0i64;
        for _ in 0..MAX_STEM_STEPS {
            let expansion = match &body[stem.base] {
                _ if stem.part.value.is_some() => stem.part.expand(body, true, true),
                inst if is_separable(body, inst) => {
                    stem.base = inst.args[0];
                    stem.part = Part::of_offset(inst.args[1]);
                    continue;
                }
                _ => break,
            };
            let (part, addend) = match expansion {
                Expansion::Constant(addend) => (Part::of_offset(Value::NONE), addend),
                Expansion::One(part, addend) => (part, addend),
                Expansion::Two(..) | Expansion::Term(..) => break,
            };
            stem.part = part;
            constant = constant.wrapping_add(addend);
        }
        (stem, constant)
    }

    #[inline(always)]
    fn hash(&self) -> usize {
        ((self.base.0 ^ self.part.value.0.rotate_left(11)).wrapping_mul(0x9e37_79b9) >> 16) as usize
    }
}

/// Addresses that differ only in their constant.
#[derive(Clone)]
pub struct Group {
    pub root: Value,
    pub root_is_divergent: bool,
    pub terms: Range<usize>,
    /// The least and greatest constant of its addresses.
    pub least: i64,
    pub most: i64,
    /// If all its addresses extend the same index: that index, and the constant that it includes.
    whole: Option<(Term, i64)>,
    /// The part of each address's constant that the terms already include.
    pub hidden: i64,
}

#[derive(Default)]
pub struct Addresses {
    pub groups: Vec<Group>,
    pub terms: Vec<Term>,
    by_hash: FxHashMap<u64, u32>,
    /// The parts still to be expanded.
    work: Vec<Part>,
    /// Addresses that have been classified lately: each stem, its group, and the constant within it.
    recent: [Option<(Stem, u32, i64)>; RECENT_STEMS],
    /// With this many wide terms, splitting an index takes more instructions than it saves.
    wide_terms_for_whole: usize,
}

impl Addresses {
    pub fn clear(&mut self, env: &Env) {
        self.wide_terms_for_whole = if env.has(Feature::PrefersShiftAdd64) { 1 } else { 2 };
        self.groups.clear();
        self.terms.clear();
        self.by_hash.clear();
        self.recent.fill(None);
    }

    /// The group and constant of `pointer + offset`, as seen from `block`.
    #[inline(always)]
    pub fn classify(
        &mut self,
        body: &Body,
        uniformity: &Uniformity,
        pointer: Value,
        offset: i32,
        block: Block,
    ) -> (u32, i64) {
        let (stem, outer) = Stem::of(body, pointer, block);
        // Below this, the sum of two constants wraps in no address space.
        let is_small = |constant: i64| constant.unsigned_abs() < 1 << 30;
        let entry = stem.hash() % RECENT_STEMS;
        let (index, constant) = match self.recent[entry] {
            Some((own, index, inner)) if own == stem && is_small(outer) => (index, inner + outer),
            _ => {
                let (index, constant) = self.find_group(body, uniformity, pointer, block);
                // A constant that is too large is left in the root.
                let is_split = self.groups[index as usize].root != pointer || stem.base == pointer;
                if is_split && is_small(outer) && is_small(constant - outer) {
                    self.recent[entry] = Some((stem, index, constant - outer));
                }
                (index, constant)
            }
        };
        let constant = constant + i64::from(offset);
        let group = &mut self.groups[index as usize];
        group.least = group.least.min(constant);
        group.most = group.most.max(constant);
        (index, constant)
    }

    #[inline(never)]
    fn find_group(
        &mut self,
        body: &Body,
        uniformity: &Uniformity,
        pointer: Value,
        block: Block,
    ) -> (u32, i64) {
        let start = self.terms.len();
        let (mut root, mut constant) = self.expand(body, pointer, true);
        let mark = |terms: &mut [Term]| {
            terms
                .iter_mut()
                .for_each(|term| term.is_divergent = uniformity.is_divergent_at(term.value, block));
        };
        mark(&mut self.terms[start..]);
        // Extending several wide terms in every lane costs more than extending their sum.
        let wide = || {
            self.terms[start..].iter().filter(|term| term.extension != Extension::None && term.is_wide(body))
        };
        if self.terms.len() > start + 1 && wide().any(|term| term.is_divergent) && wide().count() > 1 {
            self.terms.truncate(start);
            (root, constant) = self.expand(body, pointer, false);
            mark(&mut self.terms[start..]);
        }
        if constant.unsigned_abs() > MAX_CONSTANT {
            self.terms.truncate(start);
            root = pointer;
            constant = 0;
        }

        self.terms[start..].sort_unstable_by_key(|term| (term.value, term.flipped, term.extension));
        let root_is_divergent = uniformity.is_divergent_at(root, block);
        let hash = hash_of(root, root_is_divergent, &self.terms[start..]);
        let is_same = |group: &Group| {
            group.root == root
                && group.root_is_divergent == root_is_divergent
                && self.terms[group.terms.clone()] == self.terms[start..]
        };
        let known = self.by_hash.get(&hash).copied().filter(|&index| is_same(&self.groups[index as usize]));
        let index = known.unwrap_or(self.groups.len() as u32);
        let may_stay_whole = match known {
            Some(index) => {
                self.terms.truncate(start);
                self.groups[index as usize].whole.is_some()
            }
            None => {
                self.by_hash.insert(hash, index);
                let terms = start..self.terms.len();
                self.groups.push(Group {
                    root,
                    root_is_divergent,
                    terms,
                    least: i64::MAX,
                    most: i64::MIN,
                    whole: None,
                    hidden: 0,
                });
                let terms = &self.terms[start..];
                let wide =
                    terms.iter().filter(|term| term.extension != Extension::None && term.is_wide(body));
                terms.len() > 1 && body[pointer].ty.bits() == 64 && wide.count() >= self.wide_terms_for_whole
            }
        };
        let whole = if may_stay_whole { self.whole_index(body, uniformity, pointer, block) } else { None };
        let whole = whole.map(|(term, outside)| (term, constant.wrapping_sub(outside)));
        let group = &mut self.groups[index as usize];
        group.whole = if known.is_none() || group.whole == whole { whole } else { None };
        (index, constant)
    }

    /// The one term of `pointer` when its sums stay whole, and the constant outside that.
    fn whole_index(
        &mut self,
        body: &Body,
        uniformity: &Uniformity,
        pointer: Value,
        block: Block,
    ) -> Option<(Term, i64)> {
        let start = self.terms.len();
        let (_, constant) = self.expand(body, pointer, false);
        let only = (self.terms.len() == start + 1 && constant.unsigned_abs() <= MAX_CONSTANT)
            .then(|| self.terms[start]);
        self.terms.truncate(start);
        only.map(|term| {
            (Term { is_divergent: uniformity.is_divergent_at(term.value, block), ..term }, constant)
        })
    }

    /// Gives up splitting where extending the whole index is shorter. That takes two vector registers
    /// for each group, so it is for groups that are few, close together and outside loops.
    pub fn prefer_whole_indices(&mut self, is_in_loop: impl Fn(Value) -> bool) {
        if self.groups.len() > MAX_WHOLE_GROUPS {
            return;
        }
        for group in &mut self.groups {
            let is_close = group.least >= 0 && group.most < MAX_WHOLE_SPAN;
            if let Some((term, hidden)) = group.whole.filter(|&(term, _)| is_close && !is_in_loop(term.value))
            {
                self.terms[group.terms.clone()].fill(term);
                group.terms.end = group.terms.start + 1;
                group.hidden = hidden;
                group.least -= hidden;
                group.most -= hidden;
            }
        }
    }

    /// Appends the terms of `pointer`. Extended sums of two variables stay whole unless `splits_sums`.
    fn expand(&mut self, body: &Body, mut pointer: Value, splits_sums: bool) -> (Value, i64) {
        let ty = body[pointer].ty;
        let start = self.terms.len();
        for _ in 0..MAX_POINTER_STEPS {
            let inst = &body[pointer];
            if !is_separable(body, inst) {
                break;
            }
            self.work.push(Part::of_offset(inst.args[1]));
            pointer = inst.args[0];
        }
        let mut constant = 0i64;
        let mut steps = 0;
        // The part to expand next, which is spared the stack.
        let mut next = None;
        while let Some(part) = next.take().or_else(|| self.work.pop()) {
            steps += 1;
            let addend = match part.expand(body, splits_sums, steps <= MAX_STEPS) {
                Expansion::Constant(addend) => addend,
                Expansion::One(inner, addend) => {
                    next = Some(inner);
                    addend
                }
                Expansion::Two(left, right) => {
                    self.work.push(left);
                    next = Some(right);
                    0
                }
                Expansion::Term(term, addend) => {
                    self.add_term(start, term);
                    addend
                }
            };
            constant = constant.wrapping_add(addend);
        }
        if ty.bits() == 32 {
            constant = i64::from(constant as i32);
        }
        (pointer, constant)
    }

    #[inline]
    fn add_term(&mut self, start: usize, new: Term) {
        match self.terms[start..].iter_mut().find(|term| Term { scale: new.scale, ..**term } == new) {
            Some(term) => term.scale = term.scale.wrapping_add(new.scale),
            None => self.terms.push(new),
        }
    }
}

#[inline]
fn hash_of(root: Value, root_is_divergent: bool, terms: &[Term]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_u32(root.0);
    hasher.write_u8(root_is_divergent.into());
    for term in terms {
        hasher.write_u64(u64::from(term.flipped) << 32 | u64::from(term.value.0));
        hasher.write_i64(term.scale);
        hasher.write_u8((term.extension as u8) << 1 | u8::from(term.is_divergent));
    }
    hasher.finish()
}
