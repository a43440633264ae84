//! The traits that give a `bool`.

use crate::model::special::{Property, Relation};
use crate::prelude::*;

impl<'a> Sema<'a> {
    pub fn has_property(&mut self, property: Property, ty: Ty, at: At) -> Result<bool> {
        use Property::*;
        let kind = self[ty];
        let scalar = ty.scalar();
        let is_fundamental = scalar.is_some() || matches!(kind, TypeKind::Void | TypeKind::NullPtr);
        let member = if let TypeKind::MemberPointer { member, .. } = kind { Some(member) } else { None };
        Ok(match property {
            Void => ty.is_void(),
            NullPointer => kind == TypeKind::NullPtr,
            Integral => scalar.is_some_and(|scalar| !scalar.is_float()),
            FloatingPoint => scalar.is_some_and(|scalar| scalar.is_float()),
            Array => self.is_array(ty),
            BoundedArray => matches!(kind, TypeKind::Array(..)),
            UnboundedArray => matches!(kind, TypeKind::UnboundedArray(_)),
            Pointer => self.is_pointer(ty),
            Reference => self.is_reference(ty),
            LvalueReference => matches!(kind, TypeKind::LvalueReference(_)),
            RvalueReference => matches!(kind, TypeKind::RvalueReference(_)),
            MemberPointer => member.is_some(),
            MemberObjectPointer => member.is_some_and(|member| !self.is_function(member)),
            MemberFunctionPointer => member.is_some_and(|member| self.is_function(member)),
            Enum => self.enum_of(ty).is_some(),
            ScopedEnum => self.enum_of(ty).is_some_and(|id| self[id].is_scoped),
            Union => self.class_of(ty).is_some_and(|class| self[class].is_union()),
            Class => self.class_of(ty).is_some_and(|class| !self[class].is_union()),
            Function => self.is_function(ty),
            Arithmetic => scalar.is_some(),
            Fundamental => is_fundamental,
            Compound => !is_fundamental,
            Scalar => self.is_scalar(ty),
            Object => self.is_object(ty),
            Const => ty.is_const(),
            Volatile => ty.is_volatile(),
            Signed => scalar.is_some_and(|scalar| scalar.is_signed() || scalar.is_float()),
            Unsigned => scalar.is_some_and(|scalar| !scalar.is_signed() && !scalar.is_float()),
            _ => self.has_property_of_definition(property, ty, at)?,
        })
    }

    fn is_object(&self, ty: Ty) -> bool {
        !ty.is_void() && !self.is_reference(ty) && !self.is_function(ty)
    }

    /// Those for which a class must be complete.
    fn has_property_of_definition(&mut self, property: Property, ty: Ty, at: At) -> Result<bool> {
        use Property::*;
        let element = self.innermost_element(ty);
        let class = self.class_of(element);
        if class.is_some() {
            self.require_complete(element, at)?;
        }
        let own = self.class_of(ty);
        let constant = self.lvalue_reference(element.with(Qualifiers::CONST));
        let target = self.lvalue_reference(element);
        let is_sized =
            !matches!(self[ty], TypeKind::UnboundedArray(_)) && (self.is_object(ty) || self.is_reference(ty));
        Ok(match property {
            Empty => own.is_some_and(|class| self[class].layout.is_empty && !self[class].is_union()),
            Polymorphic => own.is_some_and(|class| self[class].flags.contains(ClassFlags::POLYMORPHIC)),
            Final => own.is_some_and(|class| self[class].flags.contains(ClassFlags::FINAL)),
            Abstract => own.is_some_and(|class| self.has_trait(class, Traits::ABSTRACT)),
            Aggregate => {
                self.is_array(ty)
                    || self.vector(ty).is_some()
                    || own.is_some_and(|class| self.has_trait(class, Traits::AGGREGATE))
            }
            VirtualDestructor => own
                .and_then(|class| self[class].destructor)
                .is_some_and(|it| self[it].flags.contains(FunctionFlags::VIRTUAL)),
            TriviallyCopyable => {
                class.map_or(Ok(self.is_object(element)), |class| self.is_trivially_copyable(class, at))?
            }
            Trivial => {
                self.has_property(TriviallyCopyable, ty, at)?
                    && self.has_property(TrivialConstructor, ty, at)?
            }
            StandardLayout => class.map_or(self.is_object(element), |class| self.has_standard_layout(class)),
            Pod => self.has_property(Trivial, ty, at)? && self.has_property(StandardLayout, ty, at)?,
            Literal => {
                !self.is_function(ty)
                    && self
                        .destructor_of(ty)
                        .is_none_or(|it| self[it].flags.contains(FunctionFlags::CONSTEXPR))
            }
            UniqueRepresentations => {
                self.has_property(TriviallyCopyable, ty, at)?
                    && self.value_bits(ty) == Some(8 * self.size_of(ty))
            }
            Destructible | TriviallyDestructible | NothrowDestructible => {
                let effects =
                    self.effects_of(|sema| sema.require_destructor(element, at))?.filter(|_| is_sized);
                effects.is_some_and(|effects| match property {
                    TriviallyDestructible => self.destructor_of(ty).is_none(),
                    NothrowDestructible => !effects.may_throw,
                    _ => true,
                })
            }
            TrivialConstructor => self.relation_holds(Relation::TriviallyConstructible, &[element], at)?,
            NothrowConstructor => self.relation_holds(Relation::NothrowConstructible, &[element], at)?,
            TrivialCopy => self.relation_holds(Relation::TriviallyConstructible, &[element, constant], at)?,
            NothrowCopy => self.relation_holds(Relation::NothrowConstructible, &[element, constant], at)?,
            TrivialAssign => self.relation_holds(Relation::TriviallyAssignable, &[target, constant], at)?,
            _ => self.relation_holds(Relation::NothrowAssignable, &[target, constant], at)?,
        })
    }

    fn has_fields(&self, class: ClassId) -> bool {
        !self[class].fields.is_empty() || self[class].bases.iter().any(|base| self.has_fields(base.class))
    }

    fn has_standard_layout(&self, class: ClassId) -> bool {
        let Class { fields, bases, layout, .. } = &self[class];
        let access = |field: &FieldId| self.tables.fields[field.index()].access;
        let is_standard = |ty: Ty| {
            !self.is_reference(ty)
                && self
                    .class_of(self.innermost_element(ty))
                    .is_none_or(|class| self.has_standard_layout(class))
        };
        let holders =
            bases.iter().filter(|base| self.has_fields(base.class)).count() + usize::from(!fields.is_empty());
        !layout.is_dynamic
            && holders <= 1
            && fields.iter().all(|field| access(field) == access(&fields[0]) && is_standard(self[*field].ty))
            && bases.iter().all(|base| self.has_standard_layout(base.class))
            && fields
                .first()
                .and_then(|&first| self.class_of(self[first].ty))
                .is_none_or(|first| !self.derives(class, first))
    }

    /// How many bits hold the value, if each pattern of them is another value.
    fn value_bits(&self, ty: Ty) -> Option<u64> {
        match self[ty] {
            TypeKind::Array(element, count) => Some(self.value_bits(element)? * count),
            TypeKind::Class(class) => {
                let fields = self[class].fields.iter().map(|&field| {
                    self[field].width.map(u64::from).or_else(|| self.value_bits(self[field].ty))
                });
                if self[class].is_union() {
                    return fields.min().flatten();
                }
                let bases = self[class].bases.iter().map(|base| self.value_bits_of_class(base.class));
                fields.chain(bases).sum()
            }
            TypeKind::Pointer(_) | TypeKind::MemberPointer { .. } => Some(8 * self.size_of(ty)),
            _ => self.is_discrete(ty).then(|| 8 * self.size_of(ty)),
        }
    }

    fn value_bits_of_class(&self, class: ClassId) -> Option<u64> {
        let fields = self[class].fields.iter().map(|&field| self.value_bits(self[field].ty));
        fields.chain(self[class].bases.iter().map(|base| self.value_bits_of_class(base.class))).sum()
    }

    /// What an operation may do, if code outside any class could do it at all.
    pub fn effects_of<T>(
        &mut self,
        operation: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<Effects>> {
        let scope = self.namespace(NamespaceId::GLOBAL).scope;
        let context =
            Context { scope, is_unevaluated: true, effects: Some(Effects::default()), ..Context::default() };
        self.within(context, |sema| {
            // As in a template, argument-dependent lookup sees the whole program.
            sema.in_new_scope(ScopeKind::Template(&[], &[]), |sema| {
                Ok(sema.attempt(operation)?.and(sema.context.effects))
            })
        })
    }

    pub fn relation_holds(&mut self, relation: Relation, types: &[Ty], at: At) -> Result<bool> {
        use Relation::*;
        let effects = match (relation, types) {
            (Same, &[a, b]) => return Ok(a == b),
            (Compatible, &[a, b]) => return Ok(a.plain() == b.plain()),
            (BaseOf, &[base, derived]) => {
                let (Some(base), Some(class)) = (self.class_of(base), self.class_of(derived)) else {
                    return Ok(false);
                };
                if base != class {
                    self.require_members(class, at)?;
                }
                return Ok(!self[class].is_union() && (base == class || self.derives(class, base)));
            }
            (Convertible | NothrowConvertible, &[from, to]) if from.is_void() || to.is_void() => {
                return Ok(from.is_void() && to.is_void());
            }
            (Convertible | NothrowConvertible, &[_, to]) if self.is_array(to) || self.is_function(to) => None,
            (Convertible | NothrowConvertible, &[from, to]) => self.effects_of(|sema| {
                let value = sema.declval(from, at)?;
                sema.convert(value.into(), to, at)?;
                sema.require_object(to, at)
            })?,
            (Constructible | TriviallyConstructible | NothrowConstructible, &[ty, ref arguments @ ..]) => {
                self.effects_of(|sema| {
                    if !sema.is_reference(ty) {
                        sema.checked_size(ty, at)?;
                    }
                    let arguments = arguments
                        .iter()
                        .map(|&ty| sema.declval(ty, at).map(Operand::from))
                        .collect::<Result<Operands>>()?;
                    sema.initialise(ty, Initialiser::List(&arguments), at)?;
                    sema.require_object(ty, at)
                })?
            }
            (Assignable | TriviallyAssignable | NothrowAssignable, &[target, value]) => {
                self.effects_of(|sema| {
                    let [target, value] = [sema.declval(target, at)?, sema.declval(value, at)?];
                    sema.binary(Operator::Assign, target.into(), value.into(), at)
                })?
            }
            _ => fail!(self, at, "this trait does not take {} types", types.len()),
        };
        Ok(effects.is_some_and(|effects| match relation {
            TriviallyConstructible | TriviallyAssignable => !effects.is_nontrivial,
            NothrowConstructible | NothrowAssignable | NothrowConvertible => !effects.may_throw,
            _ => true,
        }))
    }

    /// What `std::declval<T>()` gives.
    fn declval(&mut self, ty: Ty, at: At) -> Result<ExprId> {
        if !self.is_referenceable(ty) {
            fail!(self, at, "there are no values of the type `{}`", self.show(ty));
        }
        let reference = self.rvalue_reference(ty);
        Ok(self.imagined(reference, at))
    }
}
