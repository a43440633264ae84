//! The conversions that call no function.

use crate::prelude::*;

impl Sema<'_> {
    pub fn is_null_constant(&self, value: ExprId) -> bool {
        let Expr { kind, ty, .. } = self[value];
        match kind {
            _ if ty.plain() == Ty::NULLPTR => true,
            ExprKind::Zero if ty.scalar().is_some() => self.is_integral(ty),
            ExprKind::Int(0) => self.context.is_c && self.is_integral(ty),
            // C's `NULL`, which suits a pointer in any address space.
            ExprKind::Zero => self.context.is_c && self.pointee(ty).is_some_and(Ty::is_void),
            _ => false,
        }
    }

    /// The type after the integer promotions, which for a bit field depend on its width.
    pub fn promoted_type(&self, value: ExprId) -> Option<Scalar> {
        let mut place = value;
        while let ExprKind::Load(inner)
        | ExprKind::Assign { target: inner, .. }
        | ExprKind::Update { target: inner, .. }
        | ExprKind::Step { target: inner, is_postfix: false, .. }
        | ExprKind::Comma(_, inner) = self[place].kind
        {
            place = inner;
        }
        let width = if let ExprKind::Field(_, field) = self[place].kind { self[field].width } else { None };
        match (self[self[value].ty], width) {
            (TypeKind::Scalar(_), Some(..32)) => Some(Scalar::Int),
            (TypeKind::Scalar(scalar), Some(32)) => Some(Scalar::integer(4, scalar.is_signed())),
            // In C++ it is only a format for storage.
            (TypeKind::Scalar(Scalar::Half), _) if self.is_hip() => Some(Scalar::Float),
            (TypeKind::Scalar(scalar), _) => Some(scalar.promoted()),
            (TypeKind::Enum(id), _) if !self[id].is_scoped => Some(self[id].promoted),
            _ => None,
        }
    }

    /// The rank of the conversion from a value to a type, of which neither is a class.
    pub fn standard_conversion(&mut self, value: ExprId, to: Ty, at: At) -> Result<Option<Conversion>> {
        let (from, to) = (self.decayed(self[value].ty), to.plain());
        let rank = if from == to {
            Some(Rank::Exact).filter(|_| !to.is_void())
        } else {
            self.standard_rank(value, from, to, at)?
        };
        Ok(rank.map(|rank| Conversion::standard(rank, from, to)))
    }

    fn standard_rank(&mut self, value: ExprId, from: Ty, to: Ty, at: At) -> Result<Option<Rank>> {
        use TypeKind::{Enum, MemberPointer, NullPtr, Pointer};
        let is_number = self.number(from).is_some();
        Ok(Some(match (self[from], self[to]) {
            (_, TypeKind::Scalar(target)) if is_number => {
                let is_fixed_type = self
                    .enum_of(from)
                    .is_some_and(|id| self[id].has_fixed_type && self[id].underlying == target);
                let widens_float = (from == Ty::FLOAT && target == Scalar::Double)
                    || (from.scalar() == Some(Scalar::Half) && target == Scalar::Float);
                if self.promoted_type(value) == Some(target) || is_fixed_type || widens_float {
                    Rank::Promotion
                } else {
                    Rank::Conversion
                }
            }
            (_, Enum(_)) if is_number && self.context.is_c => Rank::Conversion,
            (Pointer(_) | MemberPointer { .. }, TypeKind::Scalar(Scalar::Bool)) => Rank::Conversion,
            (_, Pointer(_) | MemberPointer { .. } | NullPtr) if self.is_null_constant(value) => {
                Rank::Conversion
            }
            (Pointer(source), Pointer(target)) => return self.pointer_rank(value, source, target, at),
            (MemberPointer { class: base, member: source }, MemberPointer { class, member: target })
                if self.is_compatible_target(source, target) =>
            {
                match base == class {
                    true => Rank::Exact,
                    false if self.is_derived(class, base, at)? => Rank::Conversion,
                    false => return Ok(None),
                }
            }
            (_, TypeKind::Vector(vector)) if is_number && vector.kind == VectorKind::Extended => Rank::Vector,
            (TypeKind::Vector(a), TypeKind::Vector(b)) if (a.element, a.lanes) == (b.element, b.lanes) => {
                Rank::Conversion
            }
            // In clang the result of a builtin is one of GNU's vectors.
            (TypeKind::Vector(_), TypeKind::Vector(_))
                if matches!(self[value].kind, ExprKind::Builtin(..))
                    && self.size_of(from) == self.size_of(to)
                    && !self.in_library() =>
            {
                Rank::Vector
            }
            (TypeKind::Vector(a), TypeKind::Vector(b)) if self.are_lax_vectors(a, b) => Rank::Vector,
            (Pointer(_), TypeKind::Scalar(_)) | (TypeKind::Scalar(_), Pointer(_))
                if self.context.is_c && (self.is_integral(from) || self.is_integral(to)) =>
            {
                Rank::Lax
            }
            _ => return Ok(None),
        }))
    }

    /// GNU's vectors convert to any other vector of their size. So do those whose lanes differ only in name.
    pub fn are_lax_vectors(&self, a: Vector, b: Vector) -> bool {
        let bytes = |vector: Vector| vector.element.bytes() * u32::from(vector.lanes);
        let are_alike = a.lanes == b.lanes
            && a.element.rank() == b.element.rank()
            && a.element.is_signed() == b.element.is_signed();
        bytes(a) == bytes(b) && (are_alike || [a.kind, b.kind].contains(&VectorKind::Gnu))
    }

    pub fn is_space_convertible(&self, from: AddressSpace, to: AddressSpace) -> bool {
        from == to || to == AddressSpace::GENERIC
    }

    fn pointer_rank(&mut self, value: ExprId, source: Ty, target: Ty, at: At) -> Result<Option<Rank>> {
        if !self.is_space_convertible(source.space(), target.space()) {
            return Ok(None);
        }
        let keeps_qualifiers = target.qualifiers().contains(source.qualifiers() - Qualifiers::HINTS);
        Ok(if self.is_compatible_target(source, target) {
            Some(if source.space() == target.space() { Rank::Exact } else { Rank::Promotion })
        } else if keeps_qualifiers
            && ((target.is_void() && !self.is_function(source)) || self.is_derived(source, target, at)?)
        {
            Some(Rank::Conversion)
        } else {
            let is_literal = matches!(self[value].kind, ExprKind::Text(_))
                && source.plain() == target.plain()
                && !self.context.is_quiet;
            (self.context.is_c || is_literal).then_some(Rank::Lax)
        })
    }

    /// Whether a pointer to `source` converts to one to `target` by gaining qualifiers or losing `noexcept`.
    pub fn is_compatible_target(&mut self, mut source: Ty, mut target: Ty) -> bool {
        if self.is_function(source) {
            return source == target
                || self.changed_signature(source, |signature| signature.is_noexcept = false) == target;
        }
        let mut is_const_so_far = true;
        loop {
            let [present, wanted] = [source, target].map(|ty| ty.qualifiers() - Qualifiers::HINTS);
            if !wanted.contains(present) || (wanted != present && !is_const_so_far) {
                return false;
            }
            is_const_so_far &= target.is_const();
            (source, target) = match (self[source], self[target]) {
                _ if source.plain() == target.plain() => return true,
                (TypeKind::Pointer(a), TypeKind::Pointer(b)) if a.space() == b.space() => (a, b),
                (
                    TypeKind::MemberPointer { class: x, member: a },
                    TypeKind::MemberPointer { class: y, member: b },
                ) if x == y => (a, b),
                (TypeKind::Array(a, x), TypeKind::Array(b, y)) if x == y => {
                    (a.within(target), b.within(target))
                }
                (TypeKind::Array(a, _), TypeKind::UnboundedArray(b)) => (a.within(target), b.within(target)),
                _ => return false,
            };
        }
    }

    /// Whether two types differ only in qualifiers, at any level.
    pub fn are_similar(&self, mut a: Ty, mut b: Ty) -> bool {
        loop {
            (a, b) = match (self[a], self[b]) {
                _ if a.plain() == b.plain() => return true,
                (TypeKind::Pointer(a), TypeKind::Pointer(b)) => (a, b),
                (
                    TypeKind::MemberPointer { class: x, member: a },
                    TypeKind::MemberPointer { class: y, member: b },
                ) if x == y => (a, b),
                (TypeKind::Array(a, x), TypeKind::Array(b, y)) if x == y => (a, b),
                _ => return false,
            };
        }
    }

    /// Carries out a conversion that is known to exist.
    pub fn apply_standard(&mut self, value: ExprId, to: Ty, at: At) -> Result<ExprId> {
        let to = to.plain();
        if !self.is_pointer(self[value].ty)
            && self.representation(to).is_some()
            && self.representation(self[value].ty).is_some()
        {
            let value = self.rvalue(value, at)?;
            return Ok(self.cast_number(value, to, at));
        }
        let is_null = self.is_null_constant(value);
        let value = self.rvalue(value, at)?;
        let from = self[value].ty;
        let cast = match (self[from], self[to]) {
            _ if from == to => return Ok(value),
            (TypeKind::NullPtr, TypeKind::Scalar(_)) => {
                let (effects, zero) = (self.discarded(value, at)?, self.integer(to, 0, at));
                return Ok(self.prvalue(ExprKind::Comma(effects, zero), to, at));
            }
            (_, TypeKind::Scalar(Scalar::Bool)) => Cast::IsNotNull,
            (_, TypeKind::Pointer(_) | TypeKind::MemberPointer { .. } | TypeKind::NullPtr) if is_null => {
                if matches!(self[value].kind, ExprKind::Zero | ExprKind::Int(_)) {
                    return Ok(self.prvalue(ExprKind::Zero, to, at));
                }
                Cast::Null
            }
            (TypeKind::Pointer(source), TypeKind::Pointer(target))
                if self.is_derived(source, target, at)? =>
            {
                let base = self.base_of(value, target, at)?;
                return Ok(self.cast_node(Cast::Pointer, base, to, at));
            }
            (TypeKind::MemberPointer { class: base, .. }, TypeKind::MemberPointer { class, .. })
                if base != class =>
            {
                let derived = self.derived_of(value, class, at)?;
                return Ok(self.cast_node(Cast::Pointer, derived, to, at));
            }
            (
                TypeKind::Pointer(_) | TypeKind::MemberPointer { .. },
                TypeKind::Pointer(_) | TypeKind::MemberPointer { .. },
            ) => Cast::Pointer,
            (TypeKind::Pointer(_), _) => Cast::PointerToInteger,
            (_, TypeKind::Pointer(_)) => Cast::IntegerToPointer,
            (TypeKind::Vector(_), _) => Cast::Bits,
            // OpenCL's true is all ones in a vector.
            (TypeKind::Scalar(Scalar::Bool), TypeKind::Vector(vector))
                if self.context.is_c && !vector.element.is_float() =>
            {
                let minus = self.prefix(Operator::Minus, value.into(), at)?;
                return Ok(self.splat(minus, to, at));
            }
            _ => return Ok(self.splat(value, to, at)),
        };
        Ok(self.cast_node(cast, value, to, at))
    }

    /// A number in each lane of a vector.
    pub fn splat(&mut self, value: ExprId, vector: Ty, at: At) -> ExprId {
        let element = self.vector(vector).map_or(vector, |vector| Ty::of(vector.element));
        let element = self.cast_number(value, element, at);
        self.cast_node(Cast::Splat, element, vector, at)
    }

    /// C allows these conversions, with a warning or an error that an option can turn off.
    pub(super) fn warn_of_lax_conversion(&mut self, from: Ty, to: Ty, at: At) -> Result<()> {
        let message = format!("`{}` is used as `{}`", self.show(from), self.show(to));
        let (Some(source), Some(target)) = (self.pointee(from), self.pointee(to)) else {
            let message = format!("cannot convert `{}` to `{}`", self.show(from), self.show(to));
            return self.warn("int-conversion", Severity::Error, at, message);
        };
        let bits = |ty: Ty| match self[ty] {
            TypeKind::Vector(vector) => Some((vector.element.rank(), vector.lanes)),
            _ => self.representation(ty).map(|scalar| (scalar.rank(), 0)),
        };
        let is_other_type = source.plain() != target.plain() && !source.is_void() && !target.is_void();
        let differs_in_sign = is_other_type && bits(source).is_some() && bits(source) == bits(target);
        let loses_qualifiers = !target.qualifiers().contains(source.qualifiers() - Qualifiers::HINTS)
            && target.space() != AddressSpace::CONSTANT;
        if is_other_type && !differs_in_sign && !self.are_similar(source, target) {
            self.warn("incompatible-pointer-types", Severity::Error, at, message)
        } else if loses_qualifiers {
            self.warn("incompatible-pointer-types-discards-qualifiers", Severity::Warning, at, message)
        } else if differs_in_sign {
            self.warn("pointer-sign", Severity::Warning, at, message)
        } else {
            Ok(())
        }
    }
}
