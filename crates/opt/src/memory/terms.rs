//! Takes an offset apart into scaled values and constants, one step at a time.
//!
//! A step passes through an extension only where flags or ranges show that nothing wraps under it.

use wavesmith_ir::{Block, Body, Facts, Flags, Inst, Opcode::*, Space, Type, Value, sign_extend};

/// Bounds the work for one stem.
const MAX_STEM_STEPS: u32 = 8;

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
pub struct Part {
    value: Value,
    extension: Extension,
    scale: i64,
}

/// What a [`Part`] is the sum of. Each `i64` is a constant.
pub enum Expansion {
    Constant(i64),
    One(Part, i64),
    Two(Part, Part),
    Term(Term, i64),
}

impl Part {
    pub fn of_offset(value: Value) -> Self {
        Self { value, extension: Extension::None, scale: 1 }
    }

    /// Takes one step, or makes a term of it unless `may_go_on`. An extended sum of two variables stays whole unless
    /// `splits_sums`.
    #[inline(always)]
    pub fn expand(self, body: &Body, splits_sums: bool, may_go_on: bool) -> Expansion {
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
pub fn is_separable(body: &Body, inst: &Inst) -> bool {
    // The base of a flat address picks the aperture, so it must stay within the object.
    inst.op == PtrAdd
        && (inst.ty.space() != Space::FLAT
            || inst.flags.contains(Flags::INBOUNDS) && body[inst.args[1]].op == Const)
}

/// An address without its outer constants. Neighbouring accesses mostly share one, and so are in one group.
#[derive(Clone, Copy, PartialEq)]
pub struct Stem {
    pub base: Value,
    /// What is added to `base`. Its value may be none.
    part: Part,
    block: Block,
}

impl Stem {
    /// The stem of `pointer` and the constant outside it.
    #[inline(always)]
    pub fn of(body: &Body, pointer: Value, block: Block) -> (Self, i64) {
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
    pub fn hash(&self) -> usize {
        ((self.base.0 ^ self.part.value.0.rotate_left(11)).wrapping_mul(0x9e37_79b9) >> 16) as usize
    }
}
