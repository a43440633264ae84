//! Building, taking apart and reinterpreting vectors.
//!
//! Legal IR depends on these folds, so the depth limit does not apply to them. They end because each
//! recursion moves to an older value or a smaller vector. When lowering, elements of 8 or 16 bits are only
//! ever extracted from, or built into, a single dword.

use smallvec::SmallVec;
use wavesmith_ir::{Inst, Opcode::*, Space, Type, Value};

use super::facts::is_tracked;
use crate::builder::Builder;

/// Whether the elements are of a type that registers and memory hold as they are.
#[inline(always)]
pub fn has_regular_elements(ty: Type) -> bool {
    const WIDTHS: u64 = 1 << 7 | 1 << 15 | 1 << 31 | 1 << 63;
    let top_bit = ty.element_bits().wrapping_sub(1);
    top_bit < 64 && WIDTHS >> top_bit & 1 != 0
}

/// The elements of a vector, or another short list of values.
pub type Lanes = SmallVec<[Value; 16]>;

/// Whether the vector is several whole dwords of narrow elements.
#[inline]
fn spans_dwords(ty: Type) -> bool {
    matches!(ty.element_bits(), 8 | 16) && ty.bits() > 32 && ty.bits().is_multiple_of(32)
}

impl Builder {
    /// The operand of `value` if that is a bitcast, and otherwise `value`.
    #[inline]
    fn uncast(&self, value: Value) -> Value {
        self.operands_of(value, Bitcast).map_or(value, |[source, ..]| source)
    }

    /// Every element of `vector`.
    pub fn lanes(&mut self, vector: Value) -> Lanes {
        let mut lanes = Lanes::from_elem(Value::NONE, self.ty(vector).lanes() as usize);
        for (lane, index) in lanes.iter_mut().zip(0..) {
            *lane = self.extract(vector, index);
        }
        lanes
    }

    pub(super) fn fold_bitcast(&mut self, ty: Type, value: Value) -> Value {
        if self.ty(value) == ty {
            return value;
        }
        let value = self.uncast(value);
        let inner = self.body[value];
        let is_small_scalar = !ty.is_vector() && ty.bits() <= 64;
        match inner.op {
            _ if inner.ty == ty => return value,
            // A global address is its own flat address.
            _ if ty == Type::ptr(Space::FLAT) && inner.ty == Type::ptr(Space::GLOBAL) => {
                return self.cast(AddrSpaceCast, ty, value);
            }
            Undef => return self.undef(ty),
            Const if is_small_scalar => return self.int(ty, inner.bits()),
            Build if is_small_scalar => {
                let lanes = self.body.operands(&inner);
                let width = inner.ty.element_bits();
                let known = |lane: Value| self.constant(lane).or((self.body[lane].op == Undef).then_some(0));
                if let Some(bits) =
                    lanes.iter().rev().try_fold(0, |bits, &lane| Some(bits << width | known(lane)?))
                {
                    return self.int(ty, bits);
                }
                if let &[low, high] = lanes
                    && ty == Type::I64
                    && self.ty(low) == Type::I32
                    && self.constant(high) == Some(0)
                {
                    return self.cast(ZExt, ty, low);
                }
            }
            _ => {}
        }
        self.number(&mut Inst::new(Bitcast, ty, &[value]))
    }

    pub(super) fn fold_extract(&mut self, vector: Value, lane: u32) -> Value {
        let inner = self.body[vector];
        let element = inner.ty.element();
        match inner.op {
            _ if !inner.ty.is_vector() => return vector,
            _ if lane >= inner.ty.lanes() => return self.undef(element),
            Undef => return self.undef(element),
            Build => return self.body.operands(&inner)[lane as usize],
            Bitcast if has_regular_elements(element) => {
                if let Some(value) = self.extract_through_cast(element, inner.args[0], lane) {
                    return value;
                }
            }
            _ => {}
        }
        if self.state.lowering && spans_dwords(inner.ty) {
            let each = 32 / element.bits();
            let dwords = self.bitcast(Type::I32.with_lanes(inner.ty.dwords()), vector);
            let dword = self.extract(dwords, lane / each);
            let part = self.bitcast(element.with_lanes(each), dword);
            return self.extract(part, lane % each);
        }
        self.number(&mut Inst::new(Extract, element, &[vector]).with_index(lane))
    }

    /// Lane `lane` of `source` seen as a vector of `element`.
    #[inline(never)]
    fn extract_through_cast(&mut self, element: Type, source: Value, lane: u32) -> Option<Value> {
        let inner = self.body[source];
        let width = element.bits();
        let source_width = inner.ty.element_bits();
        if !has_regular_elements(inner.ty) {
            return None;
        }
        let value = match inner.op {
            Const => self.int(element, inner.bits() >> (lane * width)),
            Build if source_width > width => {
                let each = source_width / width;
                let wide = self.extract(source, lane / each);
                let part = self.bitcast(element.with_lanes(each), wide);
                self.extract(part, lane % each)
            }
            Build => {
                let each = width / source_width;
                let lanes =
                    Lanes::from_slice(&self.body.operands(&inner)[(lane * each) as usize..][..each as usize]);
                self.build(inner.ty.with_lanes(each), &lanes)
            }
            _ if source_width == width => self.extract(source, lane),
            _ if inner.ty == Type::I64 && width == 32 => self.half_of(source, lane)?,
            _ => return None,
        };
        Some(self.bitcast(element, value))
    }

    /// The low (0) or high (1) dword of an `i64`, if it can be computed in 32 bits.
    fn half_of(&mut self, value: Value, half: u32) -> Option<Value> {
        let inner = self.body[value];
        let facts = self.facts(value);
        let [x, y, _] = inner.args;
        match inner.op {
            // The high half needs the whole sum or product, so the low one should not be made apart.
            Add | Sub | Mul if !facts.fits_unsigned(32) => None,
            _ if half == 0 => Some(self.cast(Trunc, Type::I32, value)),
            _ if facts.fits_unsigned(32) => Some(self.i32(0)),
            SExt if self.ty(x).bits() <= 32 => {
                let low = self.resize(Type::I32, x, true);
                Some(self.op_imm(AShr, low, 31))
            }
            Shl => {
                let count = self.constant(y)?.checked_sub(32)?;
                let low = self.cast(Trunc, Type::I32, x);
                Some(self.op_imm(Shl, low, count))
            }
            Or | Xor => {
                let rest = if self.facts(y).fits_unsigned(32) {
                    x
                } else {
                    self.facts(x).fits_unsigned(32).then_some(y)?
                };
                (self.body[rest].op == Shl).then(|| {
                    let (_, high) = self.halves(rest);
                    high
                })
            }
            _ => None,
        }
    }

    /// The vector whose lanes these are, in order, if there is one.
    fn common_source(&self, ty: Type, lanes: &[Value]) -> Option<Value> {
        let mut source = None;
        for (index, &lane) in lanes.iter().enumerate() {
            let inst = &self.body[self.uncast(lane)];
            let (vector, position) = match inst.op {
                Undef => continue,
                Extract => (self.uncast(inst.args[0]), u64::from(inst.index())),
                Trunc if is_tracked(self.ty(inst.args[0])) => (self.uncast(inst.args[0]), 0),
                _ => return None,
            };
            if position != index as u64 || *source.get_or_insert(vector) != vector {
                return None;
            }
        }
        source.filter(|&source| self.ty(source).bits() == ty.bits() && has_regular_elements(self.ty(source)))
    }

    pub(super) fn fold_build(&mut self, ty: Type, lanes: &[Value]) -> Value {
        if let [only] = *lanes {
            return only;
        }
        if lanes.iter().all(|&lane| self.body[lane].op == Undef) {
            return self.undef(ty);
        }
        if has_regular_elements(ty)
            && let Some(source) = self.common_source(ty, lanes)
        {
            return self.bitcast(ty, source);
        }
        if self.state.lowering && spans_dwords(ty) {
            let each = 32 / ty.element_bits();
            let dword = |chunk| {
                let part = self.build(ty.with_lanes(each), chunk);
                self.bitcast(Type::I32, part)
            };
            let dwords: Lanes = lanes.chunks(each as usize).map(dword).collect();
            let whole = self.build(Type::I32.with_lanes(ty.dwords()), &dwords);
            return self.bitcast(ty, whole);
        }
        self.number_pooled(Inst::new(Build, ty, &[]), lanes)
    }

    pub(super) fn fold_dynamic_lane(&mut self, inst: &Inst) -> Option<Value> {
        let [vector, b, c] = inst.args;
        if inst.op == ExtractDyn {
            return Some(self.extract(vector, self.constant(b)?.min(u32::MAX.into()) as u32));
        }
        let index = self.constant(c)?;
        let mut lanes = self.lanes(vector);
        if let Some(lane) = lanes.get_mut(index as usize) {
            *lane = b;
        }
        Some(self.build(inst.ty, &lanes))
    }

    /// The widest of `i32`, `i16` and `i8` whose size divides each of `sizes`, which are ORed together.
    fn unit(sizes: u32) -> Type {
        Type::int(8 << sizes.trailing_zeros().min(2))
    }

    /// The `ty` that starts `offset` bytes into `whole`. Both types are whole bytes.
    pub fn slice(&mut self, whole: Value, offset: u32, ty: Type) -> Value {
        let size = self.ty(whole).bytes();
        if size == ty.bytes() {
            return self.bitcast(ty, whole);
        }
        if self.ty(whole).element() == ty && offset.is_multiple_of(ty.bytes()) {
            return self.extract(whole, offset / ty.bytes());
        }
        let unit = if self.ty(whole).element_bits() == 32 && (offset | ty.bytes()).is_multiple_of(4) {
            self.ty(whole).element()
        } else {
            Self::unit(size | offset | ty.bytes())
        };
        if size / unit.bytes() > Type::MAX_LANES {
            let element = self.ty(whole).element();
            let lanes = offset / element.bytes()..(offset + ty.bytes()).div_ceil(element.bytes());
            let lanes: Lanes = lanes.map(|lane| self.extract(whole, lane)).collect();
            if lanes.len() < self.ty(whole).lanes() as usize {
                let window = self.build(element.with_lanes(lanes.len() as u32), &lanes);
                return self.slice(window, offset % element.bytes(), ty);
            }
        }
        let units = self.bitcast(unit.with_lanes(size / unit.bytes()), whole);
        let first = offset / unit.bytes();
        let count = ty.bytes() / unit.bytes();
        let lanes: Lanes = (first..first + count).map(|lane| self.extract(units, lane)).collect();
        let part = self.build(unit.with_lanes(count), &lanes);
        self.bitcast(ty, part)
    }

    /// The `ty` whose bytes are those of `parts`, in order.
    pub fn concatenate(&mut self, ty: Type, parts: &[Value]) -> Value {
        if let [only] = *parts {
            return self.bitcast(ty, only);
        }
        if ty.bytes() > Type::MAX_LANES && ty.is_vector() {
            return self.concatenate_elements(ty, parts);
        }
        self.concatenate_units(ty, parts)
    }

    /// Joins as few parts at a time as make whole elements, since no vector could hold all the bytes.
    fn concatenate_elements(&mut self, ty: Type, parts: &[Value]) -> Value {
        let element = ty.element();
        let mut lanes = Lanes::new();
        let mut start = 0;
        let mut bytes = 0;
        for (index, &part) in parts.iter().enumerate() {
            bytes += self.ty(part).bytes();
            if bytes.is_multiple_of(element.bytes()) {
                let group = self
                    .concatenate_units(element.with_lanes(bytes / element.bytes()), &parts[start..=index]);
                lanes.extend(self.lanes(group));
                start = index + 1;
                bytes = 0;
            }
        }
        self.build(ty, &lanes)
    }

    fn concatenate_units(&mut self, ty: Type, parts: &[Value]) -> Value {
        let first = self.ty(parts[0]);
        let whole = if !first.is_vector()
            && has_regular_elements(first)
            && parts.iter().all(|&part| self.ty(part) == first)
        {
            self.build(first.with_lanes(parts.len() as u32), parts)
        } else {
            let unit = Self::unit(parts.iter().fold(0, |sizes, &part| sizes | self.ty(part).bytes()));
            let mut lanes = Lanes::new();
            for &part in parts {
                let units = self.bitcast(unit.with_lanes(self.ty(part).bytes() / unit.bytes()), part);
                lanes.extend(self.lanes(units));
            }
            self.build(unit.with_lanes(lanes.len() as u32), &lanes)
        };
        self.bitcast(ty, whole)
    }
}
