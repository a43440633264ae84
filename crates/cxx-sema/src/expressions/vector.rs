//! What only vectors can do.

use syn::ExprKind as Syntax;

use crate::prelude::*;

/// The lanes that a name such as `xy`, `s3a` or `hi` selects.
fn selected_lanes(name: &[u8], lanes: u16) -> Option<SmallVec<[u16; 16]>> {
    let half = if lanes == 3 { 2 } else { lanes / 2 };
    let by_letters = |letters: &[u8]| {
        name.iter()
            .map(|letter| letters.iter().position(|it| it == letter).map(|lane| lane as u16))
            .collect::<Option<_>>()
    };
    let selected: SmallVec<_> = match name {
        b"lo" => return Some((0..half).collect()),
        b"hi" => return Some((half..2 * half).collect()),
        b"even" => return Some((0..half).map(|lane| 2 * lane).collect()),
        b"odd" => return Some((0..half).map(|lane| 2 * lane + 1).collect()),
        [b's' | b'S', digits @ ..] => digits
            .iter()
            .map(|&digit| char::from(digit).to_digit(16).map(|lane| lane as u16))
            .collect::<Option<_>>()?,
        _ => by_letters(b"xyzw").or_else(|| by_letters(b"rgba"))?,
    };
    selected.iter().all(|&lane| lane < lanes).then_some(selected)
}

impl<'a> Sema<'a> {
    pub(super) fn swizzle(&mut self, value: ExprId, vector: Vector, name: Name, at: At) -> Result<ExprId> {
        let Expr { ty: whole, category, .. } = self[value];
        let Some(lanes) =
            selected_lanes(self.names.bytes(name), vector.lanes).filter(|lanes| !lanes.is_empty())
        else {
            fail!(self, at, "`{}` has no lanes `{}`", self.show(whole.plain()), self.spelled(name));
        };
        if let [lane] = lanes[..] {
            let lane = self.integer(Ty::INT, lane.into(), at);
            return Ok(self.node(
                ExprKind::Lane(value, lane),
                Ty::of(vector.element).within(whole),
                category,
                at,
            ));
        }
        let ty = self.vector_of(vector.element, lanes.len() as u16, vector.kind);
        // A lane that is named twice cannot be assigned.
        let has_repeats = (1..lanes.len()).any(|index| lanes[..index].contains(&lanes[index]));
        let value = if has_repeats { self.rvalue(value, at)? } else { value };
        let lanes = self.program.lane_list(&lanes);
        Ok(self.node(ExprKind::Swizzle(value, lanes), ty.within(self[value].ty), self[value].category, at))
    }

    /// The type of a comparison of vectors.
    pub(super) fn mask_type(&mut self, vector: Vector) -> Ty {
        let element = if vector.element.bytes() == 1 {
            Scalar::Char
        } else {
            Scalar::integer(vector.element.bytes(), true)
        };
        self.vector_of(element, vector.lanes, vector.kind)
    }

    /// Converts two prvalues, of which at least one is a vector, to one vector type.
    pub(super) fn common_vector(&mut self, left: ExprId, right: ExprId, at: At) -> Option<[ExprId; 2]> {
        let [a, b] = [left, right].map(|value| self[value].ty);
        let fits = |scalar: Ty, vector: Vector| {
            self.number(scalar).is_some_and(|scalar| vector.element.is_float() || !scalar.is_float())
        };
        match (self.vector(a), self.vector(b)) {
            _ if a == b => Some([left, right]),
            (Some(x), Some(y))
                if self.are_lax_vectors(x, y)
                    && y.kind == VectorKind::Extended
                    && x.kind == VectorKind::Gnu =>
            {
                Some([self.cast_node(Cast::Bits, left, b, at), right])
            }
            (Some(x), Some(y)) if self.are_lax_vectors(x, y) => {
                Some([left, self.cast_node(Cast::Bits, right, a, at)])
            }
            (Some(vector), None) if fits(b, vector) => Some([left, self.splat(right, a, at)]),
            (None, Some(vector)) if fits(a, vector) => Some([self.splat(left, b, at), right]),
            _ => None,
        }
    }

    /// All ones in each lane that is not zero, or with `Equal` in each that is.
    pub(super) fn compared_with_zero(
        &mut self,
        comparison: Comparison,
        value: ExprId,
        vector: Vector,
        at: At,
    ) -> ExprId {
        let (zero, mask) = (self.prvalue(ExprKind::Zero, self[value].ty, at), self.mask_type(vector));
        self.prvalue(ExprKind::Compare(comparison, value, zero), mask, at)
    }

    /// OpenCL's `(float4)(a, b, c, d)`. The parser takes what follows the literal for a part of the operand.
    pub(super) fn vector_literal(
        &mut self,
        id: &'a syn::TypeId<'a>,
        ty: Ty,
        operand: &'a syn::Expr<'a>,
        at: At,
    ) -> Result<Option<ExprId>> {
        let Some(vector) =
            self.vector(ty).filter(|vector| !self.is_hip() && vector.kind == VectorKind::Extended)
        else {
            return Ok(None);
        };
        let Syntax::Parenthesised(mut list) = operand.kind else {
            return self.with_literal_inside(id, operand, at).map(|expr| self.value(expr)).transpose();
        };
        let mut written = Vec::new();
        while let Syntax::Binary(Operator::Comma, left, right) = list.kind {
            written.push(right);
            list = left;
        }
        if written.is_empty() {
            return Ok(None);
        }
        written.push(list);
        let operands =
            written.into_iter().rev().map(|expr| self.operand(expr)).collect::<Result<Vec<_>>>()?;
        let (parts, lanes) = self.vector_parts(vector, &operands, at)?;
        if lanes != vector.lanes.into() {
            fail!(self, at, "`{}` has {} lanes, not {lanes}", self.show(ty.plain()), vector.lanes);
        }
        let parts = self.program.expr_list(&parts);
        Ok(Some(self.prvalue(ExprKind::Vector(parts), ty.plain(), at)))
    }

    /// Moves the cast in `(float4)(a, b, c, d).x` onto the parentheses.
    fn with_literal_inside(
        &self,
        id: &'a syn::TypeId<'a>,
        expr: &'a syn::Expr<'a>,
        at: At,
    ) -> Option<&'a syn::Expr<'a>> {
        let kind = match expr.kind {
            Syntax::Parenthesised(&syn::Expr { kind: Syntax::Binary(Operator::Comma, ..), .. }) => {
                Syntax::Cast(CastStyle::C, id, expr)
            }
            Syntax::Member { object, is_arrow: false, name } => {
                Syntax::Member { object: self.with_literal_inside(id, object, at)?, is_arrow: false, name }
            }
            Syntax::Binary(Operator::Subscript, vector, index) => {
                Syntax::Binary(Operator::Subscript, self.with_literal_inside(id, vector, at)?, index)
            }
            _ => return None,
        };
        Some(self.keep(syn::Expr { at, kind }))
    }

    pub(super) fn converted_lanes(&mut self, value: ExprId, to: Ty, at: At) -> Result<ExprId> {
        let value = self.rvalue(value, at)?;
        match (self.vector(self[value].ty), self.vector(to)) {
            (Some(a), Some(b)) if a.lanes == b.lanes => Ok(self.cast_node(Cast::Number, value, to, at)),
            // To the templates of the built-in headers, a scalar is a vector of one lane.
            (None, None) if self.in_library() && self.number(self[value].ty).is_some() => {
                Ok(self.cast_number(value, to, at))
            }
            _ => fail!(
                self,
                at,
                "`{}` and `{}` must be vectors with as many lanes",
                self.show(self[value].ty),
                self.show(to)
            ),
        }
    }

    /// `__builtin_shufflevector`.
    pub(super) fn shuffle(&mut self, operands: &[Operand<'a>], at: At) -> Result<ExprId> {
        let [first, second, indices @ ..] = operands else {
            fail!(self, at, "a shuffle takes two vectors and the lanes to select")
        };
        let (first, second) = (self.resolved(*first)?, self.resolved(*second)?);
        let sources = [self.rvalue(first, at)?, self.rvalue(second, at)?];
        let (Some(vector), Some(other)) =
            (self.vector(self[sources[0]].ty), self.vector(self[sources[1]].ty))
        else {
            fail!(self, at, "a shuffle takes two vectors")
        };
        if (vector.element, vector.lanes) != (other.element, other.lanes) || indices.is_empty() {
            fail!(self, at, "a shuffle takes two vectors of one type and the lanes to select");
        }
        let mut lanes = Vec::new();
        for &index in indices {
            lanes.push(match self.given_integer(Given::Operand(index), at)? {
                -1 => 2 * vector.lanes,
                lane if (0..2 * i128::from(vector.lanes)).contains(&lane) => lane as u16,
                lane => fail!(self, at, "the vectors have no lane {lane}"),
            });
        }
        let (both, parts) =
            (self.vector_of(vector.element, 2 * vector.lanes, vector.kind), self.program.expr_list(&sources));
        let both = self.prvalue(ExprKind::Vector(parts), both, at);
        let ty = self.vector_of(vector.element, lanes.len() as u16, vector.kind);
        let lanes = self.program.lane_list(&lanes);
        Ok(self.prvalue(ExprKind::Swizzle(both, lanes), ty, at))
    }

    /// `__builtin_lanewise`. `shared` holds the operands so far, each of which has been evaluated once.
    pub(super) fn lanewise(
        &mut self,
        function: Operand<'a>,
        operands: &[Operand<'a>],
        shared: &mut Values,
        at: At,
    ) -> Result<ExprId> {
        if let Some((&next, rest)) = operands.split_first() {
            let value = self.resolved(next).and_then(|value| self.rvalue(value, at))?;
            return self.with_shared(value, at, |sema, value| {
                shared.push(value);
                sema.lanewise(function, rest, shared, at)
            });
        }
        let Some(vector) = shared.iter().find_map(|&value| self.vector(self[value].ty)) else {
            return self.call_operand(
                function,
                &shared.iter().map(|&value| value.into()).collect::<Operands>(),
                at,
            );
        };
        let mut results = Vec::new();
        for lane in 0..vector.lanes {
            let lane = self.integer(Ty::INT, lane.into(), at);
            let argument = |&value: &ExprId| {
                self.vector(self[value].ty)
                    .map_or(value, |own| self.prvalue(ExprKind::Lane(value, lane), Ty::of(own.element), at))
                    .into()
            };
            let arguments: Operands = shared.iter().map(argument).collect();
            results.push(
                self.call_operand(function, &arguments, at).and_then(|result| self.rvalue(result, at))?,
            );
        }
        let ty = self.declared_vector(self[results[0]].ty, vector.lanes.into(), VectorKind::Extended, at)?;
        let results = self.program.expr_list(&results);
        Ok(self.prvalue(ExprKind::Vector(results), ty, at))
    }
}
