//! The traits and builtins that take types or names.

use syn::ExprKind as Syntax;

use crate::model::special::{Intrinsic, Property, Relation};
use crate::prelude::*;

impl<'a> Sema<'a> {
    pub(super) fn special(
        &mut self,
        name: Name,
        arguments: &'a [syn::Argument<'a>],
        at: At,
    ) -> Result<Operand<'a>> {
        let spelling = self.names.bytes(name);
        let (property, relation) = (Property::named(spelling), Relation::named(spelling));
        if let Some(intrinsic) = Intrinsic::named(spelling) {
            return self.intrinsic(intrinsic, name, arguments, at);
        }
        let mut types = SmallVec::<[Ty; 4]>::new();
        for given in self.given_arguments(arguments)? {
            match given {
                Given::Arg(Arg::Type(ty)) if ty.is_unknown() => {
                    return Err(self
                        .diagnostic(at, "a trait cannot ask about a type that is not known".into())
                        .into());
                }
                Given::Arg(Arg::Type(ty)) => types.push(ty),
                _ => fail!(self, at, "`{}` takes types", self.spelled(name)),
            }
        }
        let holds = match (property, relation, &types[..]) {
            (Some(property), _, &[ty]) => self.has_property(property, ty, at)?,
            (_, Some(relation), _) => self.relation_holds(relation, &types, at)?,
            _ => fail!(self, at, "`{}` takes one type", self.spelled(name)),
        };
        Ok(self.integer(if self.context.is_c { Ty::INT } else { Ty::BOOL }, holds.into(), at).into())
    }

    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        name: Name,
        arguments: &'a [syn::Argument<'a>],
        at: At,
    ) -> Result<Operand<'a>> {
        use Intrinsic::*;
        use syn::Argument::{Expr as Value, Type};
        let value = match (intrinsic, arguments) {
            (BitCast, &[Type(id), Value(operand)]) | (AsType, &[Value(operand), Type(id)]) => {
                let (ty, value) = (self.type_id(id)?, self.value(operand)?);
                self.bit_cast(value, ty.plain(), at)?
            }
            (ConvertVector, &[Value(operand), Type(id)]) => {
                let (ty, value) = (self.type_id(id)?, self.value(operand)?);
                self.converted_lanes(value, ty.plain(), at)?
            }
            (ShuffleVector, _) => {
                let operands = self.special_operands(arguments)?;
                self.shuffle(&operands, at)?
            }
            (Lanewise, [_, _, ..]) => {
                let operands = self.special_operands(arguments)?;
                self.lanewise(operands[0], &operands[1..], &mut Values::new(), at)?
            }
            (VectorElements, &[only]) => {
                let ty = self.type_of_argument(only)?.0.ty;
                let Some(vector) = self.vector(ty) else {
                    fail!(self, at, "`{}` is no vector", self.show(ty))
                };
                self.integer(Ty::SIZE, vector.lanes.into(), at)
            }
            (OffsetOf, &[Type(id), member]) => {
                let ty = self.type_id(id)?;
                self.offset_of(ty, member, at)?
            }
            (AddressOf, &[Value(operand)]) => {
                self.value(operand).and_then(|value| self.address_of(value, at))?
            }
            (Launder, &[Value(operand)]) => self.value(operand).and_then(|value| self.rvalue(value, at))?,
            (Choose, &[Value(condition), Value(then), Value(otherwise)]) => {
                let holds = self.constant_condition(condition)?;
                return self.operand(if holds { then } else { otherwise });
            }
            (VaArg, &[Value(list), Type(id)]) => self.va_arg(list, id, at)?,
            (Line | File | Function, []) => self.source_location(intrinsic, at)?,
            (IsInvocable, &[only]) => self.is_invocable(only, at),
            (ArrayRank, &[Type(id)]) => {
                let rank = std::iter::successors(Some(self.type_id(id)?), |&ty| self.element(ty)).count() - 1;
                self.integer(Ty::SIZE, rank as i128, at)
            }
            (ArrayExtent, &[Type(id), Value(dimension)]) => {
                let (ty, dimension) = (self.type_id(id)?, self.constant_integer(dimension)?);
                let array = std::iter::successors(Some(ty), |&ty| self.element(ty)).nth(dimension as usize);
                let count = array
                    .map_or(0, |array| if let TypeKind::Array(_, count) = self[array] { count } else { 0 });
                self.integer(Ty::SIZE, count.into(), at)
            }
            (OperatorNew | OperatorDelete, _) => {
                let operands = self.special_operands(arguments)?;
                let set = self.allocation_functions(
                    if intrinsic == OperatorNew { Operator::New } else { Operator::Delete },
                    None,
                    at,
                )?;
                self.call_overloads(&set, &operands, at)?
            }
            _ => fail!(self, at, "`{}` does not take these arguments", self.spelled(name)),
        };
        Ok(value.into())
    }

    fn special_operands(&mut self, arguments: &'a [syn::Argument<'a>]) -> Result<Operands<'a>> {
        let mut operands = Operands::new();
        for &argument in arguments {
            match argument {
                syn::Argument::Expr(expr) => operands.push(self.operand(expr)?),
                syn::Argument::Expansion(&syn::Argument::Expr(pattern)) => {
                    operands.extend(
                        self.expand(pattern.at, |sema| sema.operand(pattern))?
                            .into_iter()
                            .map(|element| element.0),
                    );
                }
                _ => fail!(self, argument.at(), "expected a value, not a type"),
            }
        }
        Ok(operands)
    }

    pub fn bit_cast(&mut self, value: ExprId, to: Ty, at: At) -> Result<ExprId> {
        let from = self[value].ty;
        if self.checked_size(from, at)? != self.checked_size(to, at)? {
            fail!(self, at, "`{}` and `{}` differ in size", self.show(from.plain()), self.show(to));
        }
        let value =
            if self.is_aggregate(from) { self.materialised(value, at)? } else { self.rvalue(value, at)? };
        Ok(self.cast_node(Cast::Bits, value, to, at))
    }

    fn offset_of(&mut self, ty: Ty, member: syn::Argument<'a>, at: At) -> Result<ExprId> {
        let member = match member {
            syn::Argument::Expr(expr) => expr,
            // The member has the name of a type.
            syn::Argument::Type(id) if id.bare_name().is_some() => {
                self.keep(syn::Expr { at, kind: Syntax::Name(id.bare_name().expect("it was just tested")) })
            }
            _ => fail!(self, at, "expected a member"),
        };
        let (offset, _) = self.member_offset(ty, member)?;
        Ok(self.integer(Ty::SIZE, offset, at))
    }

    fn member_offset(&mut self, outermost: Ty, member: &'a syn::Expr<'a>) -> Result<(i128, Ty)> {
        let at = member.at;
        let ((mut offset, whole), path) = match member.kind {
            Syntax::Name(path) => ((0, outermost), path),
            Syntax::Member { object, is_arrow: false, name } => {
                (self.deeper(|sema| sema.member_offset(outermost, object))?, name)
            }
            Syntax::Binary(Operator::Subscript, array, index) => {
                let (offset, ty) = self.deeper(|sema| sema.member_offset(outermost, array))?;
                let Some(element) = self.element(ty) else {
                    fail!(self, at, "`{}` is no array", self.show(ty))
                };
                return Ok((
                    offset + self.constant_integer(index)? * i128::from(self.size_of(element)),
                    element,
                ));
            }
            _ => fail!(self, at, "expected a member"),
        };
        self.checked_size(whole, at)?;
        let Some(class) = self.class_of(whole) else {
            fail!(self, at, "`{}` has no members", self.show(whole))
        };
        let Entity::Field(field) = self.look_up_one(Qualifier::Class(class), &path.last, Filter::Any)?.entity
        else {
            fail!(self, at, "this is no field")
        };
        let fields = self.field_path(field);
        match wavesmith_cxx_abi::base_offset(self, class, self[fields[0]].class) {
            Some((None, base)) if self[field].width.is_none() => offset += i128::from(base),
            _ => fail!(self, at, "this field has no fixed offset in bytes"),
        }
        Ok((
            offset + fields.iter().map(|&field| i128::from(self[field].offset())).sum::<i128>(),
            self[field].ty,
        ))
    }

    fn va_arg(&mut self, list: &'a syn::Expr<'a>, id: &'a syn::TypeId<'a>, at: At) -> Result<ExprId> {
        let (list, ty) = (self.value(list)?, self.type_id(id)?);
        let (size, align) = (self.checked_size(ty, at)?, self.checked_align(ty, at)?);
        let next = wavesmith_cxx_builtin::named("__builtin_va_next").expect("the table has it");
        let arguments =
            [list, self.integer(Ty::SIZE, size.into(), at), self.integer(Ty::SIZE, align.into(), at)];
        let address = self.builtin_with(next, &arguments, at)?;
        let pointer = self.program.pointer_to(ty);
        let address = self.cast_node(Cast::Pointer, address, pointer, at);
        let place = self.dereference(address, at)?;
        self.copy_of(place, at)
    }

    /// In a default argument, it tells of the call.
    fn source_location(&mut self, intrinsic: Intrinsic, at: At) -> Result<ExprId> {
        let place = if self.context.call_site.is_some() { self.context.call_site } else { at };
        let file = self.settings.sources.find(self.loc(place));
        let text = match intrinsic {
            Intrinsic::Line => {
                let line = file
                    .map_or(0, |(file, offset)| file.bytes[..offset].split(|&byte| byte == b'\n').count());
                return Ok(self.integer(Ty::UINT, line as i128, at));
            }
            Intrinsic::File => file.map_or(String::new(), |(file, _)| file.name.to_string()),
            _ => self.frames.last().map_or(String::new(), |frame| self.plain_function_name(frame.function)),
        };
        let text = self.narrow_text(text.as_bytes(), at);
        self.rvalue(text, at)
    }

    fn is_invocable(&mut self, argument: syn::Argument<'a>, at: At) -> ExprId {
        let name = self.spelled(self.token(argument.at()).name);
        let is_available = wavesmith_cxx_builtin::named(&name)
            .is_some_and(|builtin| wavesmith_cxx_builtin::is_available(builtin, self.settings.target));
        self.integer(Ty::BOOL, is_available.into(), at)
    }
}
