//! The IR types of C++ types.

use wavesmith_cxx_ast::{AddressSpace, ClassId, FunctionId, Opaque, Owner, Program, Scalar, Ty, TypeKind};
use wavesmith_ir::{Space, Type};

pub const FLAT: Type = Type::ptr(Space::FLAT);
pub const PRIVATE: Type = Type::ptr(Space::PRIVATE);
/// A pointer to a virtual table or into a VTT.
pub const TABLE: Type = Type::ptr(Space::GLOBAL);
/// A function's address, or one more than its offset in the virtual table; and then the adjustment to `this`.
pub const METHOD_POINTER: Type = Type::I64.with_lanes(2);

/// Runs one level of a recursion over the input, on a new stack if this one is nearly full.
#[inline]
pub fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, step)
}

pub fn pointer_into(space: AddressSpace) -> Type {
    Type::ptr(Space(space.0))
}

pub fn scalar_type(scalar: Scalar) -> Type {
    match scalar {
        Scalar::BFloat => Type::BF16,
        Scalar::Float16 | Scalar::Half => Type::F16,
        Scalar::Float => Type::F32,
        Scalar::Double | Scalar::LongDouble => Type::F64,
        _ => Type::int(scalar.bits()),
    }
}

/// The type of a value. It is void for a class or an array, and a pointer for a reference.
#[inline]
pub fn value_type(program: &Program, ty: Ty) -> Type {
    if let Some(scalar) = ty.scalar() {
        return scalar_type(scalar);
    }
    match program[ty] {
        TypeKind::Pointer(target) | TypeKind::LvalueReference(target) | TypeKind::RvalueReference(target) => {
            pointer_into(target.space())
        }
        TypeKind::Vector(vector) => scalar_type(vector.element).with_lanes(vector.lanes.into()),
        TypeKind::Enum(id) => scalar_type(program[id].underlying),
        TypeKind::NullPtr => FLAT,
        TypeKind::MemberPointer { member, .. } if program.signature(member).is_some() => METHOD_POINTER,
        TypeKind::MemberPointer { .. } => Type::I64,
        TypeKind::Opaque(Opaque::BufferResource) => Type::ptr(Space::BUFFER_RESOURCE),
        TypeKind::Opaque(Opaque::Texture | Opaque::Image(..)) => Type::ptr(Space::CONSTANT),
        TypeKind::Opaque(Opaque::NamedBarrier) => Type::I32.with_lanes(4),
        _ => Type::VOID,
    }
}

/// A `bool` takes a byte in memory.
#[inline]
pub fn stored(ty: Type) -> Type {
    if ty.element() == Type::I1 { Type::I8.with_lanes(ty.lanes()) } else { ty }
}

/// The scalar that a number, an enumeration or each lane of a vector is held as. A pointer counts as unsigned.
#[inline]
pub fn element_of(program: &Program, ty: Ty) -> Scalar {
    match program[ty] {
        TypeKind::Scalar(scalar) => scalar,
        TypeKind::Enum(id) => program[id].underlying,
        TypeKind::Vector(vector) => vector.element,
        _ => Scalar::ULong,
    }
}

/// The bits of each lane of a zero-initialised scalar or vector.
pub fn zero_bits(program: &Program, ty: Ty) -> u64 {
    match program[ty] {
        TypeKind::Pointer(target) => Space(target.space().0).null(),
        TypeKind::MemberPointer { member, .. } if program.signature(member).is_none() => u64::MAX,
        _ => 0,
    }
}

/// The alignment that a pointer to this type promises. It may point to a base, which lacks its virtual bases.
pub fn pointee_align(program: &Program, ty: Ty) -> u32 {
    match program.class_of(ty) {
        _ if ty.qualifiers().contains(wavesmith_cxx_ast::Qualifiers::UNALIGNED) => 1,
        Some(class) => program[class].layout.non_virtual_align.max(1),
        None => program.align_of(ty),
    }
}

/// The size without the tail padding that another object may use.
pub fn data_size(program: &Program, ty: Ty) -> u64 {
    program.class_of(ty).map_or_else(|| program.size_of(ty), |class| program[class].layout.data_size)
}

pub fn class_of_member(program: &Program, function: FunctionId) -> ClassId {
    let Owner::Class(class) = program[function].owner else { unreachable!("only a member has an object") };
    class
}

pub fn has_virtual_bases(program: &Program, class: ClassId) -> bool {
    !program[class].layout.virtual_bases.is_empty()
}
