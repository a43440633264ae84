//! Conversions.

use wavesmith_cxx_ast::{Cast, Enum, ExprId, Program, Step, Ty, TypeKind};

use crate::arithmetic::{Number, convert};
use crate::bits::bit_cast;
use crate::evaluator::Evaluator;
use crate::failure::{Mode, Outcome, refuse};
use crate::memory::Origin;
use crate::place::{Place, Root, Shape};
use crate::value::Value;

/// Whether two types differ only in qualifiers, in `noexcept`, or in that an array's bound is left out.
pub fn is_similar(program: &Program, mut a: Ty, mut b: Ty) -> bool {
    while a.plain() != b.plain() {
        (a, b) = match (program[a], program[b]) {
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) => (a, b),
            (TypeKind::Array(a, count), TypeKind::Array(b, other)) if count == other => (a, b),
            (TypeKind::Array(a, _) | TypeKind::UnboundedArray(a), TypeKind::UnboundedArray(b)) => (a, b),
            (TypeKind::UnboundedArray(a), TypeKind::Array(b, _)) => (a, b),
            (
                TypeKind::MemberPointer { class, member: a },
                TypeKind::MemberPointer { class: other, member: b },
            ) if class == other => (a, b),
            (TypeKind::Function(a), TypeKind::Function(b)) => {
                return program[a].result == program[b].result
                    && program[a].parameters == program[b].parameters;
            }
            _ => return false,
        };
    }
    true
}

/// An enumeration with no fixed type has only the values of the smallest bit field that holds its enumerators.
fn has_value(enumeration: &Enum, value: i128) -> bool {
    let magnitude_bits = |value: i128| 128 - (if value < 0 { !value } else { value }).leading_zeros();
    let values = || enumeration.enumerators.iter().map(|enumerator| enumerator.1);
    let is_signed = values().any(|value| value < 0);
    let bits = values().map(magnitude_bits).max().unwrap_or(0).max((!is_signed).into());
    enumeration.has_fixed_type || (magnitude_bits(value) <= bits && (is_signed || value >= 0))
}

impl Evaluator<'_> {
    pub fn cast(&mut self, cast: Cast, operand: ExprId, to: Ty) -> Outcome<Value> {
        let from = self.expr(operand).ty;
        match cast {
            Cast::Void => self.discard(operand).map(|()| Value::Indeterminate),
            Cast::Null => self.discard(operand).map(|()| Value::Null),
            Cast::Number => {
                let value = self.prvalue(operand)?;
                self.convert(&value, from, to)
            }
            Cast::Splat => {
                let value = self.prvalue(operand)?;
                Number::of(self.program(), to)?.map(|_| Ok(value.clone()))
            }
            Cast::IsNotNull => match self.prvalue(operand)? {
                Value::Null => Ok(false.into()),
                Value::Pointer(_) | Value::MemberPointer(_) => Ok(true.into()),
                _ => refuse("it uses a value that is not initialised"),
            },
            Cast::Bits => {
                let value = self.value_of(operand)?;
                self.spend(self.program().size_of(to))?;
                bit_cast(self.program(), &value, from, to)
            }
            Cast::Pointer => {
                let value = self.prvalue(operand)?;
                self.cast_pointer(value, from, to)
            }
            Cast::PointerToInteger | Cast::IntegerToPointer if !self.is_folding() => {
                refuse("it casts between a pointer and an integer")
            }
            Cast::PointerToInteger => {
                let value = self.prvalue(operand)?;
                self.pointer_to_integer(value, from, to)
            }
            Cast::IntegerToPointer => match self.prvalue(operand)? {
                Value::Pointer(place) => Ok(Value::pointer(self.without_path((*place).clone())?)),
                _ if self.program().size_of(to) != 8 => refuse("it casts an integer to a pointer of 32 bits"),
                value => Ok(Value::pointer(Place::absolute(value.int()? as i64))),
            },
        }
    }

    pub fn convert(&self, value: &Value, from: Ty, to: Ty) -> Outcome<Value> {
        let program = self.program();
        let source = Number::of(program, from)?;
        let target = Number::of(program, to)?;
        let result =
            target.map(|lane| convert(source.element, target.element, &value.part(lane), self.mode))?;
        if let TypeKind::Enum(id) = program[to]
            && self.mode == Mode::Strict
            && !has_value(&program[id], result.int()?)
        {
            return refuse("it converts a value to an enumeration that cannot hold it");
        }
        Ok(result)
    }

    fn pointer_to_integer(&self, pointer: Value, from: Ty, to: Ty) -> Outcome<Value> {
        let program = self.program();
        let scalar = Number::of(program, to)?.element;
        // A narrow pointer's null need not be 0.
        if program.size_of(from) != 8 {
            return refuse("it casts a pointer of 32 bits to an integer");
        }
        match self.pointee(pointer)? {
            place if place.is_absolute() => Ok(Value::Int(scalar.wrap((place.offset as u64).into()))),
            place if scalar.bytes() == 8 => Ok(Value::pointer(place)),
            _ => refuse("it casts an address to an integer of another size"),
        }
    }

    fn cast_pointer(&mut self, value: Value, from: Ty, to: Ty) -> Outcome<Value> {
        let program = self.program();
        let (Some(source), Some(target)) = (program.pointee(from), program.pointee(to)) else {
            let is_allowed =
                is_similar(program, from, to) || self.is_folding() || matches!(value, Value::Null);
            return if is_allowed { Ok(value) } else { refuse("it reinterprets a member pointer") };
        };
        let keeps_type = target.is_void() || is_similar(program, source, target);
        let Value::Pointer(place) = &value else {
            let is_allowed = keeps_type || source.is_void() || self.mode != Mode::Strict;
            return if is_allowed { Ok(value) } else { refuse("it reinterprets a pointer as another type") };
        };
        if place.is_absolute() && program.size_of(from) != program.size_of(to) {
            return refuse("it moves an integer's address to another address space");
        }
        if keeps_type {
            return Ok(value);
        }
        let place = (**place).clone();
        if let Some(place) = self.as_new_array(&place, source, target) {
            return Ok(Value::pointer(place));
        }
        Ok(Value::pointer(if source.is_void() {
            self.restore_type(place, target)?
        } else {
            self.without_path(place)?
        }))
    }

    /// `new T[n]{…}` initialises its storage as one array, and gives the first element of that.
    fn as_new_array(&self, place: &Place, source: Ty, target: Ty) -> Option<Place> {
        self.heap_bytes(place)?;
        let is_element_of = |element, array| {
            self.program().element(array).is_some_and(|own| is_similar(self.program(), own, element))
        };
        match place.steps().ok()? {
            [Step::Element(0)] if is_element_of(source, target) => Some(Place::whole(place.root)),
            [] if is_element_of(target, source) => Some(place.clone().element(0, 0)),
            _ => None,
        }
    }

    /// The size of the array from `operator new` that holds the place, if one does.
    pub fn heap_bytes(&self, place: &Place) -> Option<u64> {
        let object = self.memory.object(self.memory.own(place.root)?).ok()?;
        match (object.origin, object.shape) {
            (Origin::Heap, Shape::Sequence(element, count)) => Some(self.program().size_of(element) * count),
            _ => None,
        }
    }

    /// A pointer to `void` may go back to the type of its object. Fresh storage takes any type.
    fn restore_type(&mut self, place: Place, target: Ty) -> Outcome<Place> {
        let program = self.definitions.program();
        if let Root::Own(id) = place.root
            && let object = self.memory.object_mut(id)?
            && let Origin::RawHeap(bytes) = object.origin
        {
            object.shape = Shape::Sequence(target.plain(), bytes / program.size_of(target).max(1));
            object.origin = Origin::Heap;
            return Ok(place.element(0, 0));
        }
        let shape = place.steps().and_then(|steps| self.memory.shape_at(program, place.root, steps));
        let is_same = match (shape, Shape::of(program, target)) {
            (Ok(Shape::Scalar(own)), Shape::Scalar(wanted)) => is_similar(program, own, wanted),
            (Ok(own), wanted) => own == wanted,
            (Err(_), _) => false,
        };
        if is_same { Ok(place) } else { self.without_path(place) }
    }
}
