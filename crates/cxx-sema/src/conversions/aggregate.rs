//! Initialises arrays and aggregate classes, with brace elision and designators.

use crate::prelude::*;

/// A designator may leave gaps, and each element up to the last takes a node.
const MAX_ELEMENTS: u64 = 1 << 24;

/// What the list has given a subobject so far.
#[derive(Clone, Default)]
enum Filled {
    #[default]
    Nothing,
    Whole(ExprId),
    /// By the index of the element, or of the base or the field. A union has at most one that is not `Nothing`.
    Parts(Vec<Filled>),
}

struct Cursor<'a> {
    braces: Braces<'a>,
    next: usize,
    /// The designators of the next element have been followed.
    is_designated: bool,
}

impl<'a> Cursor<'a> {
    fn designators(&self) -> &'a [Designator] {
        self.braces.designators.get(self.next).filter(|_| !self.is_designated).copied().unwrap_or_default()
    }
}

impl<'a> Sema<'a> {
    pub(super) fn parenthesised_aggregate(
        &mut self,
        ty: Ty,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Result<ExprId> {
        let count = self.part_count(ty).unwrap_or(u64::MAX);
        if arguments.len() as u64 > count {
            fail!(self, at, "there are too many values for `{}`", self.show(ty));
        }
        let mut parts = Vec::new();
        for (index, &argument) in arguments.iter().enumerate() {
            let part = self.part_type(ty, index as u64);
            parts.push(Filled::Whole(self.convert(argument, part, at)?));
        }
        self.built(ty, Filled::Parts(parts), at)
    }

    pub(super) fn aggregate(&mut self, ty: Ty, braces: &Braces<'a>) -> Result<ExprId> {
        self.require_complete(self.element(ty).unwrap_or(ty), braces.at)?;
        let mut cursor = Cursor { braces: *braces, next: 0, is_designated: false };
        let mut filled = Filled::Parts(Vec::new());
        self.fill_parts(ty, &mut filled, &mut cursor, true, &[])?;
        if cursor.next < braces.elements.len() {
            let message = format!("there are too many values for `{}`", self.show(ty.plain()));
            if !self.context.is_c {
                fail!(self, braces.at, "{message}");
            }
            self.warn("excess-initializers", Severity::Warning, braces.at, message)?;
        }
        self.built(ty, filled, braces.at)
    }

    /// None for an array that the list gives its size.
    fn part_count(&self, ty: Ty) -> Option<u64> {
        match self[ty] {
            TypeKind::Array(_, count) => Some(count),
            TypeKind::Class(class) => Some((self[class].bases.len() + self[class].fields.len()) as u64),
            TypeKind::Vector(vector) => Some(vector.lanes.into()),
            _ => None,
        }
    }

    fn field_at(&self, ty: Ty, index: u64) -> Option<FieldId> {
        let class = &self[self.class_of(ty)?];
        class.fields.get((index as usize).checked_sub(class.bases.len())?).copied()
    }

    fn part_type(&mut self, ty: Ty, index: u64) -> Ty {
        match (self[ty], self.field_at(ty, index)) {
            (_, Some(field)) => self[field].ty,
            (TypeKind::Class(class), None) => self.class_type(self[class].bases[index as usize].class),
            (TypeKind::Vector(vector), _) => Ty::of(vector.element),
            _ => self.element(ty).unwrap_or(ty).plain(),
        }
    }

    /// Takes elements for the parts of an aggregate. Only if it `has_braces` do new designators refer to it.
    fn fill_parts(
        &mut self,
        ty: Ty,
        filled: &mut Filled,
        cursor: &mut Cursor<'a>,
        has_braces: bool,
        mut designators: &'a [Designator],
    ) -> Result<()> {
        let at = cursor.braces.at;
        let count = self.part_count(ty).unwrap_or(u64::MAX);
        let is_union = self.class_of(ty).is_some_and(|class| self[class].is_union());
        let parts = self.opened(filled, at)?;
        let mut index = 0;
        while cursor.next < cursor.braces.elements.len() {
            if designators.is_empty() && !cursor.designators().is_empty() {
                if !has_braces {
                    break;
                }
                designators = cursor.designators();
                cursor.is_designated = true;
            }
            let mut last = index;
            if !designators.is_empty() {
                (index, last, designators) = self.designated(ty, designators, at)?;
            } else if index >= count {
                break;
            } else if self.field_at(ty, index).is_some_and(|field| self[field].is_unnamed_bit_field()) {
                index += 1;
                continue;
            }
            if last >= MAX_ELEMENTS {
                unsupported!(
                    self,
                    at,
                    "an initialiser of more than {MAX_ELEMENTS} elements is not supported"
                );
            }
            if is_union {
                parts
                    .iter_mut()
                    .enumerate()
                    .filter(|part| part.0 as u64 != index)
                    .for_each(|part| *part.1 = Filled::Nothing);
            }
            if parts.len() as u64 <= last {
                parts.resize(last as usize + 1, Filled::Nothing);
            }
            let part = self.part_type(ty, index);
            let inner = std::mem::take(&mut designators);
            self.deeper(|sema| sema.fill_part(part, &mut parts[index as usize], cursor, inner))?;
            for other in index + 1..=last {
                parts[other as usize] = parts[index as usize].clone();
            }
            index = if is_union { count } else { last + 1 };
        }
        Ok(())
    }

    /// The parts so far. In C a designator may change a part of what an earlier element gave.
    fn opened<'f>(&mut self, filled: &'f mut Filled, at: At) -> Result<&'f mut Vec<Filled>> {
        let wholes = |list: List<ExprId>| self[list].iter().copied().map(Filled::Whole).collect();
        match *filled {
            Filled::Nothing => *filled = Filled::Parts(Vec::new()),
            Filled::Whole(value) => match self[value].kind {
                ExprKind::Zero => *filled = Filled::Parts(Vec::new()),
                ExprKind::Record(list) | ExprKind::Array { elements: list, .. } => {
                    *filled = Filled::Parts(wholes(list))
                }
                _ => unsupported!(
                    self,
                    at,
                    "a designator that changes a part of an earlier value is not supported"
                ),
            },
            Filled::Parts(_) => {}
        }
        let Filled::Parts(parts) = filled else { unreachable!("it has just been opened") };
        Ok(parts)
    }

    /// The first and the last part that a designator names, and the designators that are left for those.
    fn designated(
        &mut self,
        ty: Ty,
        designators: &'a [Designator],
        at: At,
    ) -> Result<(u64, u64, &'a [Designator])> {
        match (designators[0], self.class_of(ty)) {
            (Designator::Elements(first, last), None)
                if self.is_array(ty)
                    && first <= last
                    && self.part_count(ty).is_none_or(|count| last < count) =>
            {
                Ok((first, last, &designators[1..]))
            }
            (Designator::Field(name), Some(class)) => {
                let has_name = |&field: &FieldId| match self.anonymous_in(field) {
                    Some(inner) => self.named_fields(inner).iter().any(|&field| self[field].name == name),
                    None => self[field].name == name,
                };
                let Some(field) = self[class].fields.iter().copied().find(has_name) else {
                    fail!(self, at, "`{}` has no member `{}`", self.show(ty.plain()), self.spelled(name));
                };
                let index = self[class].bases.len() as u64 + u64::from(self[field].index);
                Ok((index, index, if self[field].name == name { &designators[1..] } else { designators }))
            }
            _ => fail!(self, at, "`{}` has no such part", self.show(ty.plain())),
        }
    }

    fn fill_part(
        &mut self,
        ty: Ty,
        filled: &mut Filled,
        cursor: &mut Cursor<'a>,
        designators: &'a [Designator],
    ) -> Result<()> {
        let at = cursor.braces.at;
        let operand = cursor.braces.elements[cursor.next];
        if matches!(self[ty], TypeKind::UnboundedArray(_)) {
            unsupported!(self, at, "a flexible array member cannot be initialised");
        }
        if !designators.is_empty() || self.elides_braces(ty, operand, at)? {
            let start = cursor.next;
            self.fill_parts(ty, filled, cursor, false, designators)?;
            if cursor.next == start {
                fail!(self, at, "`{}` has no members, so its initialiser needs braces", self.show(ty));
            }
            return Ok(());
        }
        *filled = Filled::Whole(
            self.convert_without_narrowing(operand, ty, at)
                .map_err(|error| self.at_operand(error, operand))?,
        );
        cursor.next += 1;
        cursor.is_designated = false;
        Ok(())
    }

    /// An operand knows its place only as a location, and the error so far has that of the opening brace.
    pub fn at_operand(&self, mut error: Error, operand: Operand) -> Error {
        if let (Error::Hard(diagnostic), Some(value)) = (&mut error, operand.value())
            && self[value].loc.is_some()
            && diagnostic.notes.is_empty()
        {
            diagnostic.loc = self[value].loc;
        }
        error
    }

    /// Whether the operand is for the first member of a part, and not for the whole part.
    fn elides_braces(&mut self, ty: Ty, operand: Operand<'a>, at: At) -> Result<bool> {
        let value = match operand {
            Operand::Braces(_) => return Ok(false),
            _ if ty.scalar().is_some() => return Ok(false),
            _ => operand.value(),
        };
        Ok(match self[ty] {
            TypeKind::Array(..) => self.string_for(operand, ty).is_none(),
            TypeKind::Class(class) => {
                self.has_trait(class, Traits::AGGREGATE)
                    && self.implicit_conversion(operand, ty, true, at)?.is_none()
            }
            TypeKind::Vector(vector) => {
                vector.kind == VectorKind::Gnu
                    && value.is_some_and(|value| self.number(self[value].ty).is_some())
            }
            _ => false,
        })
    }

    fn built(&mut self, ty: Ty, filled: Filled, at: At) -> Result<ExprId> {
        let mut parts = match filled {
            Filled::Whole(value) => return Ok(value),
            Filled::Nothing => return self.left_out(ty, at),
            Filled::Parts(parts) => parts,
        };
        let count = self.part_count(ty).unwrap_or(parts.len() as u64);
        let mut ty = ty.plain();
        if let Some(class) = self.class_of(ty).filter(|&class| self[class].is_union()) {
            return self.built_union(class, parts, at);
        }
        if !self.is_array(ty) {
            parts.resize(count as usize, Filled::Nothing);
        }
        let mut values = Vec::with_capacity(parts.len());
        for (index, part) in (0..).zip(parts) {
            let part_type = self.part_type(ty, index);
            values.push(match (self.field_at(ty, index), part) {
                (Some(field), Filled::Nothing)
                    if self.tables.fields[field.index()].initialiser != Definition::None =>
                {
                    self.aggregate_default(field, at)?
                }
                (_, part) => self.deeper(|sema| sema.built(part_type, part, at))?,
            });
        }
        let list = self.program.expr_list(&values);
        let kind = match self.element(ty) {
            Some(element) => {
                ty = self.array_of(element, count);
                let rest =
                    if count > values.len() as u64 { self.left_out(element, at)? } else { ExprId::NONE };
                ExprKind::Array { elements: list, rest }
            }
            None if self.is_class(ty) => ExprKind::Record(list),
            None => ExprKind::Vector(list),
        };
        let is_zero = |value: ExprId| {
            value.is_none()
                || matches!(self[value].kind, ExprKind::Zero | ExprKind::Int(0) | ExprKind::Float(0))
        };
        let is_all_zero = values.iter().all(|&value| is_zero(value))
            && !matches!(kind, ExprKind::Array { rest, .. } if !is_zero(rest));
        let holds_union = self
            .class_of(self.innermost_element(ty))
            .is_some_and(|class| !self.has_trait(class, Traits::PLAIN));
        Ok(self.prvalue(if is_all_zero && !holds_union { ExprKind::Zero } else { kind }, ty, at))
    }

    fn built_union(&mut self, class: ClassId, parts: Vec<Filled>, at: At) -> Result<ExprId> {
        let ty = self.class_type(class);
        let fields = &self[class].fields;
        let given =
            parts.into_iter().zip(fields.iter().copied()).find(|(part, _)| !matches!(part, Filled::Nothing));
        let with_default = fields
            .iter()
            .copied()
            .find(|&field| self.tables.fields[field.index()].initialiser != Definition::None);
        let first = fields.iter().copied().find(|&field| !self[field].is_unnamed_bit_field());
        let kind = match (given, with_default, first) {
            (Some((part, field)), ..) => ExprKind::Union(field, self.built(self[field].ty, part, at)?),
            (None, Some(field), _) => ExprKind::Union(field, self.aggregate_default(field, at)?),
            (None, None, Some(field)) if !self.has_trait(class, Traits::PLAIN) => {
                ExprKind::Union(field, self.left_out(self[field].ty, at)?)
            }
            _ => ExprKind::Zero,
        };
        Ok(self.prvalue(kind, ty, at))
    }

    /// What `{}` gives.
    fn left_out(&mut self, ty: Ty, at: At) -> Result<ExprId> {
        match self.class_of(self.innermost_element(ty)) {
            _ if matches!(self[ty], TypeKind::UnboundedArray(_)) => {
                Ok(self.prvalue(ExprKind::Uninitialised, ty.plain(), at))
            }
            _ if ty.is_unknown() => Ok(self.unknown(at)),
            Some(class) if !self.has_trait(class, Traits::PLAIN) => self.list_initialised(
                ty,
                self.keep(Braces { at, elements: &[], designators: &[] }),
                Style::Copy,
            ),
            _ => self.value_initialised(ty, at),
        }
    }
}
