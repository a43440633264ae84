//! Arithmetic on pointers, their comparison, and their way up and down a class's bases.

use std::cmp::Ordering;

use wavesmith_cxx_ast::{
    AddressBase, ClassId, Comparison, Member, MemberPointer, Owner, Program, Step, TextId, Ty,
};

use crate::arithmetic::holds;
use crate::evaluator::Evaluator;
use crate::failure::{Outcome, refusal, refuse};
use crate::place::{Place, Root, Shape};
use crate::value::Value;

/// The bytes of an element that a pointer of this type steps over.
pub fn stride(program: &Program, pointer: Ty) -> u64 {
    program.pointee(pointer).map_or(1, |target| program.size_of(target))
}

/// The subobject of class `wanted` in the one of `class` at `place`. With an offset, it must be at that one.
pub fn find_base(
    program: &Program,
    place: Place,
    class: ClassId,
    wanted: ClassId,
    offset: Option<i64>,
) -> Option<Place> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = vec![(place, class)];
    while let Some((place, class)) = pending.pop() {
        if class == wanted && offset.is_none_or(|offset| offset == place.offset) {
            return Some(place);
        }
        let may_hold_it = offset.is_none_or(|offset| place.offset <= offset);
        if may_hold_it && seen.insert((class, offset.map(|_| place.offset))) {
            let bases = program[class].bases.iter().enumerate().filter(|(_, base)| !base.is_virtual);
            pending
                .extend(bases.map(|(index, base)| (place.clone().base(program, class, index), base.class)));
        }
    }
    None
}

impl Evaluator<'_> {
    /// In folding, null points to address 0, which is how C programs spell `offsetof`.
    pub fn pointee(&self, pointer: Value) -> Outcome<Place> {
        match pointer {
            Value::Pointer(place) => Ok(std::rc::Rc::unwrap_or_clone(place)),
            Value::Null if self.is_folding() => Ok(Place::absolute(0)),
            Value::Null => refuse("it follows a null pointer"),
            _ => refuse("it follows a pointer that is not initialised"),
        }
    }

    /// The index of a place in its array and that array's length. Any other object is an array of one.
    fn position(&self, place: &Place) -> Outcome<(u64, u64)> {
        match *place.steps()? {
            [ref outer @ .., Step::Element(index)] => Ok((
                index,
                self.memory.shape_at(self.program(), place.root, outer)?.part_count(self.program()),
            )),
            [.., Step::PastEnd] => Ok((1, 1)),
            _ => Ok((0, 1)),
        }
    }

    /// A place whose parts are to be named must be an object.
    pub fn require_object(&self, place: &Place) -> Outcome<()> {
        if matches!(place.last_step(), Some(Step::Element(_) | Step::PastEnd)) && !self.is_folding() {
            let (index, count) = self.position(place)?;
            if index == count {
                return refuse("it reaches past the end of an object");
            }
        }
        Ok(())
    }

    pub fn advance(&self, mut place: Place, count: i128, element_size: u64) -> Outcome<Place> {
        place.offset = place.offset.wrapping_add((count as i64).wrapping_mul(element_size as i64));
        if place.path.is_none() {
            return Ok(place);
        }
        let (index, length) = self.position(&place)?;
        let target = count.checked_add(index.into()).and_then(|target| u64::try_from(target).ok());
        match (target.filter(|&target| target <= length), &mut place.path) {
            (Some(target), Some(path)) => match path.last_mut() {
                Some(Step::Element(index)) => *index = target,
                Some(Step::PastEnd) if target == 0 => drop(path.pop()),
                _ if target != index => path.push(Step::PastEnd),
                _ => {}
            },
            _ if self.is_folding() => place.path = None,
            _ => return refuse("it moves a pointer outside its array"),
        }
        Ok(place)
    }

    pub fn offset_pointer(&self, pointer: Value, ty: Ty, count: i128) -> Outcome<Value> {
        if count == 0 {
            return Ok(pointer);
        }
        let mut place = self.pointee(pointer)?;
        if self.program().pointee(ty).is_some_and(Ty::is_void) {
            place = self.without_path(place)?;
        }
        Ok(Value::pointer(self.advance(place, count, stride(self.program(), ty))?))
    }

    /// The same address, as that of another type.
    pub fn without_path(&self, place: Place) -> Outcome<Place> {
        match self.is_folding() {
            true => Ok(Place { path: None, ..place }),
            false => refuse("it reinterprets an object as another type"),
        }
    }

    pub fn distance(&self, a: Value, b: Value, ty: Ty) -> Outcome<Value> {
        if let (Value::Null, Value::Null) = (&a, &b) {
            return Ok(Value::Int(0));
        }
        let a = self.pointee(a)?;
        let b = self.pointee(b)?;
        fn array_of(place: &Place) -> Outcome<&[Step]> {
            Ok(match place.steps()? {
                [outer @ .., Step::Element(_) | Step::PastEnd] => outer,
                steps => steps,
            })
        }
        if a.root != b.root || (!self.is_folding() && array_of(&a)? != array_of(&b)?) {
            return refuse("it subtracts pointers into different arrays");
        }
        let elements = a.offset.wrapping_sub(b.offset).checked_div(stride(self.program(), ty) as i64);
        Ok(Value::Int(elements.ok_or_else(|| refusal("it subtracts pointers to a type of no size"))?.into()))
    }

    fn is_past_root(&self, place: &Place) -> bool {
        let program = self.program();
        let size = match self.memory.shape_at(program, place.root, &[]) {
            Ok(Shape::Class(class)) => program[class].layout.size,
            Ok(Shape::Sequence(element, count)) => program.size_of(element).saturating_mul(count),
            Ok(Shape::Scalar(ty)) => program.size_of(ty),
            Err(_) => return false,
        };
        place.offset as u64 >= size
    }

    /// Of two pointers or member pointers.
    pub fn compare_pointers(&self, comparison: Comparison, a: &Value, b: &Value) -> Outcome<bool> {
        let is_equal = match (a, b) {
            (Value::Null, Value::Null) => return Ok(holds(comparison, Some(Ordering::Equal))),
            (Value::Pointer(a), Value::Pointer(b)) if a.root == b.root => {
                return Ok(holds(comparison, Some((a.offset as u64).cmp(&(b.offset as u64)))));
            }
            (Value::Pointer(a), Value::Pointer(b)) => {
                let may_abut = |end: &Place, start: &Place| start.offset == 0 && self.is_past_root(end);
                // Two literals may share their characters, if one ends as the other does.
                let may_overlap = match (a.root, b.root) {
                    (Root::Named(AddressBase::Text(first)), Root::Named(AddressBase::Text(second))) => {
                        let rest = |text: TextId, place: &Place| {
                            self.program()[text].units.get(place.offset as usize..)
                        };
                        rest(first, a) == rest(second, b)
                    }
                    _ => false,
                };
                if a.is_absolute() || b.is_absolute() || may_abut(a, b) || may_abut(b, a) || may_overlap {
                    return refuse("it compares addresses that may or may not be equal");
                }
                false
            }
            (Value::MemberPointer(a), Value::MemberPointer(b)) => a == b,
            (Value::Null, Value::Pointer(_) | Value::MemberPointer(_)) => false,
            (Value::Pointer(_) | Value::MemberPointer(_), Value::Null) => false,
            _ => return refuse("it uses a value that is not initialised"),
        };
        match comparison {
            Comparison::Equal => Ok(is_equal),
            Comparison::NotEqual => Ok(!is_equal),
            _ => refuse("it orders pointers into different objects"),
        }
    }

    pub fn base_place(&self, place: Place, derived: ClassId, base: u32) -> Outcome<Place> {
        if self.program()[derived].bases[base as usize].is_virtual {
            return refuse("it converts to a virtual base");
        }
        self.require_object(&place)?;
        Ok(place.base(self.program(), derived, base as usize))
    }

    pub fn derived_place(&self, mut place: Place, derived: ClassId, base: u32) -> Outcome<Place> {
        let program = self.program();
        place.offset = place.offset.wrapping_sub(program[derived].layout.base_offsets[base as usize] as i64);
        let Some(path) = &mut place.path else { return Ok(place) };
        if matches!(path.pop(), Some(Step::Base(_)))
            && self.memory.shape_at(program, place.root, path)? == Shape::Class(derived)
        {
            return Ok(place);
        }
        self.without_path(place)
            .map_err(|_| refusal("it casts to a derived class that the object does not have"))
    }

    /// The object of which the one at `place` is a direct base, if there is one.
    pub fn holder(&self, place: &Place) -> Outcome<Option<(Place, ClassId)>> {
        let program = self.program();
        let [outer @ .., step @ Step::Base(_)] = place.steps()? else { return Ok(None) };
        let shape = self.memory.shape_at(program, place.root, outer)?;
        let Shape::Class(class) = shape else { return Ok(None) };
        let index = shape.part(program, *step)?.0;
        Ok(Some((self.derived_place(place.clone(), class, index as u32)?, class)))
    }

    /// The member, and the subobject of the object that has it.
    pub fn apply_member_pointer(&self, mut object: Place, pointer: &Value) -> Outcome<(Place, Member)> {
        let program = self.program();
        let Value::MemberPointer(MemberPointer { member, adjustment }) = *pointer else {
            return refuse("it follows a null member pointer");
        };
        let owner = match member {
            Member::Field(field) => Owner::Class(program[field].class),
            Member::Function(function) => program[function].owner,
        };
        let offset = object.offset.wrapping_add(adjustment);
        while let Some((holder, _)) = self.holder(&object)? {
            object = holder;
        }
        let found = match (self.memory.shape_at(program, object.root, object.steps()?)?, owner) {
            (Shape::Class(class), Owner::Class(wanted)) => {
                find_base(program, object, class, wanted, Some(offset))
            }
            _ => None,
        };
        Ok((
            found.ok_or_else(|| refusal("it follows a member pointer to a member that the object lacks"))?,
            member,
        ))
    }
}
