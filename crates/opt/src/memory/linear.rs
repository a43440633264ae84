//! Writes each address as a root pointer, a sum of scaled values and a constant, and groups the
//! addresses that differ only in the constant.

use std::hash::Hasher;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHasher};
use wavesmith_ir::{Block, Body, Uniformity, Value};

use wavesmith_isa::Feature;

use super::terms::{Expansion, Extension, Part, Stem, Term, is_separable};
use crate::env::Env;

/// Limits on the addresses whose index may be extended whole: how many groups, and how many bytes in one.
const MAX_WHOLE_GROUPS: usize = 12;
const MAX_WHOLE_SPAN: i64 = 4096;
/// Bounds on the work for one address.
const MAX_STEPS: u32 = 48;
const MAX_POINTER_STEPS: usize = 8;

/// How many addresses are remembered.
const RECENT_STEMS: usize = 32;
/// Offsets stay well inside what later sums can hold.
const MAX_CONSTANT: u64 = 1 << 60;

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
