//! The types that a call of a builtin takes and gives.

use smallvec::SmallVec;
use wavesmith_cxx_ast::{
    AddressSpace, BuiltinId, Opaque, Program, Qualifiers, Scalar, Ty, TypeKind, Vector, VectorKind,
};

use crate::amdgcn::{BuiltinInfo, Shape};
use crate::atomic::{Action, Family, Update};
use crate::builtin::{BitCount, Builtin, Operand, Operation, Setting, SpecialFloat, describe, name_of};

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    /// It is a reference only for a `va_list`.
    pub ty: Ty,
    /// The argument must be a constant, and reaches the tree as its value.
    pub is_constant: bool,
    /// The argument is converted as by a cast, so that a pointer of another type or address space will do.
    pub is_lenient: bool,
}

#[derive(Debug)]
pub struct Prototype {
    pub result: Ty,
    /// One for each argument.
    pub parameters: SmallVec<[Parameter; 4]>,
}

impl Parameter {
    fn of(ty: Ty) -> Self {
        Self { ty, is_constant: false, is_lenient: false }
    }
}

impl Prototype {
    fn new(result: Ty, parameters: &[Ty]) -> Self {
        Self { result, parameters: parameters.iter().copied().map(Parameter::of).collect() }
    }

    fn with_constant(mut self, index: usize) -> Self {
        self.parameters[index].is_constant = true;
        self
    }
}

type Checked<T> = Result<T, String>;

/// The types to which a call's arguments are converted, given their own after decay, or why the call is wrong.
/// An argument may be a class that converts to the parameter's type.
pub fn prototype(
    builtin: BuiltinId,
    arguments: &[Ty],
    program: &mut Program,
    is_hip: bool,
) -> Checked<Prototype> {
    let prototype = Call { builtin, arguments, program, is_hip }.prototype()?;
    let wanted = prototype.parameters.len();
    if wanted != arguments.len() {
        let plural = if wanted == 1 { "" } else { "s" };
        return Err(format!(
            "`{}` takes {wanted} argument{plural}, not {}",
            name_of(builtin),
            arguments.len()
        ));
    }
    Ok(prototype)
}

struct Call<'a> {
    builtin: BuiltinId,
    arguments: &'a [Ty],
    program: &'a mut Program,
    is_hip: bool,
}

impl Call<'_> {
    fn argument(&self, index: usize) -> Checked<Ty> {
        let missing =
            || format!("`{}` needs more than {} arguments", name_of(self.builtin), self.arguments.len());
        self.arguments.get(index).map(|ty| ty.plain()).ok_or_else(missing)
    }

    fn refuse<T>(&self, wanted: &str, found: Ty) -> Checked<T> {
        Err(format!("`{}` needs {wanted}, not `{}`", name_of(self.builtin), self.program.show(found)))
    }

    /// The element and the lanes of a scalar, an enumeration or a vector.
    fn number(&self, ty: Ty) -> Option<(Scalar, u16)> {
        let vector = self.program.vector(ty).map(|vector| (vector.element, vector.lanes));
        vector.or_else(|| Some((self.program.representation(ty)?, 1)))
    }

    fn number_type(&mut self, element: Scalar, lanes: u16) -> Ty {
        let element = if element == Scalar::Float16 && !self.is_hip { Scalar::Half } else { element };
        if lanes == 1 {
            return Ty::of(element);
        }
        self.program.ty(TypeKind::Vector(Vector { element, lanes, kind: VectorKind::Extended }))
    }

    /// A pointer keeps its own type, so that its address space and its alignment are still known.
    fn pointer(&mut self, index: usize, target: Ty) -> Ty {
        match self.arguments.get(index) {
            Some(&ty) if self.program.pointee(ty).is_some() => ty.plain(),
            _ => self.program.pointer_to(target),
        }
    }

    /// A pointer to `target`, in the address space that the argument points into.
    fn pointer_like(&mut self, index: usize, target: Ty) -> Ty {
        let given = self.arguments.get(index).and_then(|&ty| self.program.pointee(ty));
        self.program.pointer_to(target.in_space(given.map_or(AddressSpace::GENERIC, Ty::space)))
    }

    fn string(&mut self, index: usize) -> Ty {
        self.pointer_like(index, Ty::CHAR.with(Qualifiers::CONST))
    }

    fn pointee(&self, index: usize) -> Checked<Ty> {
        let ty = self.argument(index)?;
        self.program.pointee(ty).map_or_else(|| self.refuse("a pointer", ty), Ok)
    }

    fn integer(&self, ty: Ty) -> Checked<Ty> {
        match self.program.representation(ty) {
            Some(scalar) if !scalar.is_float() => Ok(Ty::of(scalar)),
            _ => self.refuse("an integer", ty),
        }
    }

    fn float(&self, index: usize) -> Checked<Ty> {
        let ty = self.argument(index)?;
        if ty.scalar().is_some_and(Scalar::is_float) { Ok(ty) } else { self.refuse("a floating type", ty) }
    }

    /// The type of the first vector among so many arguments, or else their common type.
    fn common_type(&self, count: usize) -> Checked<Ty> {
        let mut common = None;
        for index in 0..count {
            let ty = self.argument(index)?;
            if self.program.vector(ty).is_some() {
                return Ok(ty);
            }
            let Some(scalar) = self.program.representation(ty) else { return self.refuse("a number", ty) };
            common =
                Some(common.filter(|&other| other != scalar).map_or(scalar, |other| scalar.common(other)));
        }
        Ok(Ty::of(common.unwrap_or(Scalar::Int)))
    }

    /// `required`, and then as many of `optional` as there are arguments.
    fn with_optional(&self, result: Ty, required: &[Ty], optional: &[Ty]) -> Prototype {
        let given = self.arguments.len().saturating_sub(required.len()).min(optional.len());
        Prototype::new(result, &[required, &optional[..given]].concat())
    }

    /// `first`, and then the other arguments as they are.
    fn variadic(&self, result: Ty, first: Ty) -> Prototype {
        let mut prototype = Prototype::new(result, &[first]);
        prototype.parameters.extend(self.arguments.iter().skip(1).map(|ty| Parameter::of(ty.plain())));
        prototype
    }

    fn lanewise(&mut self, operation: Operation, operand: Operand) -> Checked<Prototype> {
        let has_exponent = matches!(operation, Operation::Ldexp | Operation::PowInteger);
        let count = operation.operand_count();
        let ty = match operand {
            Operand::Of(scalar) => self.number_type(scalar, 1),
            Operand::Deduced => self.common_type(if has_exponent { 1 } else { count })?,
        };
        let (element, lanes) = self.number(ty).expect("the type is that of a number");
        if !operation.takes(element) || element == Scalar::Bool {
            return self.refuse(if operation.takes(Scalar::Int) { "integers" } else { "floating types" }, ty);
        }
        Ok(match operation {
            _ if has_exponent => Prototype::new(ty, &[ty, self.number_type(Scalar::Int, lanes)]),
            Operation::LeadingZeros | Operation::TrailingZeros => self.with_optional(ty, &[ty], &[ty]),
            _ => Prototype::new(ty, &[ty; 3][..count]),
        })
    }

    fn arithmetic(&mut self, builtin: Builtin) -> Checked<Prototype> {
        Ok(match builtin {
            Builtin::Lanewise(operation, operand) => self.lanewise(operation, operand)?,
            Builtin::Native(operation) => self.lanewise(operation, Operand::Deduced)?,
            Builtin::OpenClSqrt => self.lanewise(Operation::Sqrt, Operand::Deduced)?,
            Builtin::Frexp(scalar) => {
                let ty = self.number_type(scalar, 1);
                Prototype::new(ty, &[ty, self.pointer_like(1, Ty::INT)])
            }
            Builtin::Reduce(operation) => match self.program.vector(self.argument(0)?) {
                Some(vector) if operation.takes(vector.element) => {
                    Prototype::new(Ty::of(vector.element), &[self.argument(0)?])
                }
                _ => return self.refuse("a vector of another type", self.argument(0)?),
            },
            Builtin::Count(_, Operand::Of(scalar)) => Prototype::new(Ty::INT, &[Ty::of(scalar)]),
            Builtin::Count(count, Operand::Deduced) => {
                let fallback: &[Ty] = if count == BitCount::Population { &[] } else { &[Ty::INT] };
                self.with_optional(Ty::INT, &[self.integer(self.argument(0)?)?], fallback)
            }
            Builtin::Overflow(_, Operand::Of(scalar)) => {
                let ty = Ty::of(scalar);
                Prototype::new(Ty::BOOL, &[ty, ty, self.pointer_like(2, ty)])
            }
            Builtin::Overflow(_, Operand::Deduced) => {
                let target = self.pointee(2)?;
                if self.integer(target).is_err() || target.is_const() {
                    return self.refuse("a pointer to an integer that is not `const`", self.argument(2)?);
                }
                let a = self.integer(self.argument(0)?)?;
                let b = self.integer(self.argument(1)?)?;
                Prototype::new(Ty::BOOL, &[a, b, self.argument(2)?])
            }
            Builtin::Carry(_, scalar) => {
                let ty = Ty::of(scalar);
                Prototype::new(ty, &[ty, ty, ty, self.pointer_like(3, ty)])
            }
            Builtin::Special(SpecialFloat::Infinity, scalar) => {
                Prototype::new(self.number_type(scalar, 1), &[])
            }
            Builtin::Special(_, scalar) => Prototype::new(self.number_type(scalar, 1), &[self.string(0)]),
            Builtin::SignBit(Operand::Of(scalar)) => Prototype::new(Ty::INT, &[Ty::of(scalar)]),
            Builtin::IsFpClass => {
                let ty = self.argument(0)?;
                let result = match self.number(ty) {
                    Some((element, 1)) if element.is_float() => Ty::INT,
                    Some((element, lanes)) if element.is_float() => {
                        let mask = Scalar::integer(element.bytes(), true);
                        self.number_type(mask, lanes)
                    }
                    _ => return self.refuse("a floating type", ty),
                };
                Prototype::new(result, &[ty, Ty::INT]).with_constant(1)
            }
            Builtin::FpClassify => {
                Prototype::new(Ty::INT, &[Ty::INT, Ty::INT, Ty::INT, Ty::INT, Ty::INT, self.float(5)?])
            }
            Builtin::Relation(_) => match self.common_type(2)? {
                ty if ty.scalar().is_some_and(Scalar::is_float) => Prototype::new(Ty::INT, &[ty, ty]),
                ty => return self.refuse("a floating type", ty),
            },
            _ => Prototype::new(Ty::INT, &[self.float(0)?]),
        })
    }

    fn prototype(&mut self) -> Checked<Prototype> {
        use Builtin::*;
        let long = Ty::of(Scalar::Long);
        let any_object = Ty::VOID.with(Qualifiers::CONST | Qualifiers::VOLATILE);
        Ok(match describe(self.builtin) {
            builtin @ (Lanewise(..) | Native(_) | OpenClSqrt | Frexp(_) | Reduce(_) | Count(..)
            | Overflow(..) | Carry(..) | Special(..) | IsInClasses(_) | IsFpClass | FpClassify
            | InfinitySign | SignBit(_) | Relation(_)) => self.arithmetic(builtin)?,
            builtin @ (MemCpy | MemMove | MemSet) => {
                if self.pointee(0).is_ok_and(Ty::is_const) {
                    return self.refuse("a destination that is not `const`", self.argument(0)?);
                }
                let source = if builtin == MemSet { Ty::INT } else { self.pointer(1, any_object) };
                Prototype::new(self.pointer_like(0, Ty::VOID), &[self.pointer(0, Ty::VOID), source, Ty::SIZE])
            }
            NontemporalLoad => Prototype::new(self.nontemporal_type(0)?, &[self.argument(0)?]),
            NontemporalStore => Prototype::new(Ty::VOID, &[self.nontemporal_type(1)?, self.argument(1)?]),
            Alloca => Prototype::new(self.stack_pointer(), &[Ty::SIZE]),
            AllocaAligned => Prototype::new(self.stack_pointer(), &[Ty::SIZE, Ty::SIZE]).with_constant(1),
            ObjectSize => Prototype::new(Ty::SIZE, &[self.pointer(0, any_object), Ty::INT]).with_constant(1),
            builtin @ (VaStart | VaEnd | VaCopy | VaNext) => self.variable_arguments(builtin),
            Expect => self.with_optional(long, &[long], &[long, Ty::DOUBLE]),
            Assume => Prototype::new(Ty::VOID, &[Ty::BOOL]),
            AssumeAligned => {
                let result = self.pointer_like(0, Ty::VOID);
                let pointer = self.pointer(0, any_object);
                self.with_optional(result, &[pointer, Ty::SIZE], &[Ty::SIZE]).with_constant(1)
            }
            Prefetch => {
                let pointer = self.pointer(0, any_object);
                self.with_optional(Ty::VOID, &[pointer], &[Ty::INT, Ty::INT])
            }
            Unreachable | Trap | DebugTrap | AmdilBarrier(_) => Prototype::new(Ty::VOID, &[]),
            ConstantP => Prototype::new(Ty::INT, &[self.argument(0)?]),
            ReadCycleCounter | ReadSteadyCounter => {
                Prototype::new(if self.is_hip { Ty::of(Scalar::ULongLong) } else { Ty::SIZE }, &[])
            }
            Printf => {
                let format = self.string(0);
                self.variadic(Ty::INT, format)
            }
            AssertFail => {
                Prototype::new(Ty::VOID, &[self.string(0), self.string(1), Ty::UINT, self.string(3)])
            }
            Query(Setting::ProcessorIs) => Prototype::new(Ty::BOOL, &[self.string(0)]),
            IsConstantEvaluated | Query(_) => Prototype::new(Ty::BOOL, &[]),
            Atomic(family, action) => self.atomic(family, action)?,
            IsLockFree => Prototype::new(Ty::BOOL, &[Ty::SIZE, self.pointer(1, any_object)]),
            Amdgcn(info) => self.amdgcn(info)?,
        })
    }

    fn stack_pointer(&mut self) -> Ty {
        self.program.pointer_to(if self.is_hip { Ty::VOID } else { Ty::VOID.in_space(AddressSpace::PRIVATE) })
    }

    fn nontemporal_type(&self, index: usize) -> Checked<Ty> {
        let target = self.pointee(index)?;
        if self.number(target).is_none() && self.program.pointee(target).is_none() {
            return self.refuse("a pointer to a number, a pointer or a vector", self.argument(index)?);
        }
        Ok(target.plain())
    }

    fn variable_arguments(&mut self, builtin: Builtin) -> Prototype {
        let list = self.program.pointer_to(Ty::CHAR);
        let reference = self.program.ty(TypeKind::LvalueReference(list));
        match builtin {
            Builtin::VaStart => self.variadic(Ty::VOID, reference),
            Builtin::VaCopy => Prototype::new(Ty::VOID, &[reference, list]),
            Builtin::VaNext => {
                Prototype::new(self.program.pointer_to(Ty::VOID), &[reference, Ty::SIZE, Ty::SIZE])
            }
            _ => Prototype::new(Ty::VOID, &[reference]),
        }
    }

    /// The type of the object that the first argument points to, if the action can work on it.
    fn atomic_type(&self, action: Action) -> Checked<Ty> {
        use Action::*;
        let target = self.pointee(0)?;
        let number = self.number(target);
        let is_pointer = self.program.pointee(target).is_some();
        let is_suited = match action {
            TestAndSet | Clear => true,
            FetchThen(update) | ThenFetch(update) => match update {
                Update::Add | Update::Subtract => number.is_some() || is_pointer,
                Update::Min | Update::Max => number.is_some(),
                _ => number.is_some_and(|(element, lanes)| !element.is_float() && lanes == 1),
            },
            LoadByAddress | StoreByAddress | ExchangeByAddress | CompareExchangeByAddress => {
                !target.is_void()
            }
            _ => number.is_some() || is_pointer,
        };
        if !is_suited {
            return self.refuse("a pointer to a type that it can work on", self.argument(0)?);
        }
        if target.is_const() && !matches!(action, Load | LoadByAddress) {
            return self.refuse("a pointer to an object that is not `const`", self.argument(0)?);
        }
        Ok(target.plain())
    }

    fn atomic(&mut self, family: Family, action: Action) -> Checked<Prototype> {
        use Action::*;
        let mut prototype = Prototype::new(Ty::VOID, &[]);
        if action.operand_count() > 0 {
            let ty = self.atomic_type(action)?;
            let object = self.argument(0)?;
            prototype = match action {
                Load => Prototype::new(ty, &[object]),
                Store => Prototype::new(Ty::VOID, &[object, ty]),
                CompareExchange => Prototype::new(Ty::BOOL, &[object, self.pointer(1, ty), ty]),
                LoadByAddress | StoreByAddress => Prototype::new(Ty::VOID, &[object, self.pointer(1, ty)]),
                ExchangeByAddress => {
                    Prototype::new(Ty::VOID, &[object, self.pointer(1, ty), self.pointer(2, ty)])
                }
                CompareExchangeByAddress => {
                    Prototype::new(Ty::BOOL, &[object, self.pointer(1, ty), self.pointer(2, ty)])
                }
                FetchThen(_) | ThenFetch(_) if self.program.pointee(ty).is_some() => {
                    Prototype::new(ty, &[object, Ty::DIFFERENCE])
                }
                SwapGivingOld => Prototype::new(ty, &[object, ty, ty]),
                SwapGivingSuccess => Prototype::new(Ty::BOOL, &[object, ty, ty]),
                TestAndSet => Prototype::new(Ty::BOOL, &[object]),
                Clear => Prototype::new(Ty::VOID, &[object]),
                _ => Prototype::new(ty, &[object, ty]),
            };
        }
        if family.has_weak_flag(action) {
            prototype.parameters.push(Parameter::of(Ty::BOOL));
        }
        // An ordering or a scope may be a scoped enumeration.
        let count = family.ordering_count(action) + usize::from(family.has_scope());
        prototype
            .parameters
            .extend((0..count).map(|_| Parameter { is_lenient: true, ..Parameter::of(Ty::INT) }));
        Ok(prototype)
    }

    fn shaped(&mut self, shape: Shape) -> Checked<Ty> {
        Ok(match shape {
            Shape::Void => Ty::VOID,
            Shape::Number(element, lanes) => self.number_type(element, lanes),
            Shape::Pointer(target, space) => {
                let target = target.map_or(Ty::VOID, |(element, lanes)| self.number_type(element, lanes));
                self.program.pointer_to(target.in_space(space.unwrap_or_default()))
            }
            Shape::Any => self.common_type(1)?,
            Shape::Buffer => self.program.ty(TypeKind::Opaque(Opaque::BufferResource)),
            Shape::Texture => self.program.ty(TypeKind::Opaque(Opaque::Texture)),
            Shape::String | Shape::Strings => self.program.pointer_to(Ty::CHAR.with(Qualifiers::CONST)),
        })
    }

    /// Pointers and vectors keep their types where their bits will do, and lowering reinterprets them.
    fn amdgcn_parameter(&mut self, shape: Shape, index: usize) -> Checked<Ty> {
        let wanted = self.shaped(shape)?;
        let Some(given) = self.arguments.get(index).map(|ty| ty.plain()) else { return Ok(wanted) };
        let keeps_type = match shape {
            Shape::String | Shape::Strings => return Ok(self.string(index)),
            Shape::Pointer(_, space) => self.program.pointee(given).is_some_and(|target| {
                let is_global = |space| matches!(space, AddressSpace::GLOBAL | AddressSpace::CONSTANT);
                let own = target.space();
                own == AddressSpace::GENERIC
                    || space.is_none_or(|space| space == own || (is_global(space) && is_global(own)))
            }),
            Shape::Number(element, lanes @ 2..) => self.program.vector(given).is_some_and(|vector| {
                let has_same_bits =
                    vector.element.bytes() * u32::from(vector.lanes) == element.bytes() * u32::from(lanes);
                let has_same_lanes = vector.lanes == lanes && vector.element.is_float() == element.is_float();
                has_same_bits && (self.is_hip || has_same_lanes)
            }),
            _ => false,
        };
        Ok(if keeps_type { given } else { wanted })
    }

    fn amdgcn(&mut self, info: BuiltinInfo) -> Checked<Prototype> {
        let mut prototype = Prototype::new(self.shaped(info.result())?, &[]);
        for (shape, is_constant) in info.parameters() {
            let start = prototype.parameters.len();
            let end = if shape == Shape::Strings { self.arguments.len() } else { start + 1 };
            for index in start..end {
                let ty = self.amdgcn_parameter(shape, index)?;
                prototype.parameters.push(Parameter { is_constant, ..Parameter::of(ty) });
            }
        }
        Ok(prototype)
    }
}
