//! Types.

use std::rc::Rc;

use wavesmith_cxx_lex::Name;

use crate::ids::{Args, ClassId, EnumId, SignatureId, TemplateId, TermId};
use crate::image::{ImageAccess, ImageShape};
use crate::scalar::Scalar;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 1 << 1;
        const RESTRICT = 1 << 2;
/// Only behind a pointer: a typedef has given the type less than its own alignment.
const UNALIGNED = 1 << 3;
    }
}

impl Qualifiers {
    /// Those that a conversion may drop.
    pub const HINTS: Self = Self::RESTRICT.union(Self::UNALIGNED);
}

/// An address space, numbered as in the IR.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct AddressSpace(pub u8);

impl AddressSpace {
    /// What an unqualified type has. Where OpenCL means `private` by that, the type says so.
    pub const GENERIC: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const LOCAL: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const PRIVATE: Self = Self(5);
    pub const MAX: u8 = 15;
    const REGION: Self = Self(2);
    const CONSTANT32: Self = Self(6);
    const BUFFER_RESOURCE: Self = Self(8);

    pub const fn pointer_bytes(self) -> u32 {
        match self {
            Self::REGION | Self::LOCAL | Self::PRIVATE | Self::CONSTANT32 => 4,
            Self::BUFFER_RESOURCE => 16,
            _ => 8,
        }
    }
}

/// An interned type with its qualifiers and address space, which take no entry of their own.
///
/// An array's qualifiers stand on the array, and its element type has none.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Ty(u32);

const SPACE_SHIFT: u32 = 4;
const INDEX_SHIFT: u32 = 8;
const QUALIFIER_MASK: u32 = (1 << SPACE_SHIFT) - 1;
const DECORATION_MASK: u32 = (1 << INDEX_SHIFT) - 1;

/// The types that every program starts with, after the scalars.
pub(crate) const FIXED_TYPES: [TypeKind; 5] =
    [TypeKind::Void, TypeKind::NullPtr, TypeKind::Unknown, TypeKind::Auto, TypeKind::DecltypeAuto];

impl Ty {
    pub const BOOL: Self = Self::of(Scalar::Bool);
    pub const CHAR: Self = Self::of(Scalar::Char);
    pub const INT: Self = Self::of(Scalar::Int);
    pub const UINT: Self = Self::of(Scalar::UInt);
    pub const FLOAT: Self = Self::of(Scalar::Float);
    pub const DOUBLE: Self = Self::of(Scalar::Double);
    /// `size_t`.
    pub const SIZE: Self = Self::of(Scalar::ULong);
    /// `ptrdiff_t`.
    pub const DIFFERENCE: Self = Self::of(Scalar::Long);
    pub const VOID: Self = Self::new(Scalar::ALL.len());
    pub const NULLPTR: Self = Self::new(Scalar::ALL.len() + 1);
    pub const UNKNOWN: Self = Self::new(Scalar::ALL.len() + 2);
    pub const AUTO: Self = Self::new(Scalar::ALL.len() + 3);
    pub const DECLTYPE_AUTO: Self = Self::new(Scalar::ALL.len() + 4);

    pub(crate) const fn new(index: usize) -> Self {
        Self((index as u32) << INDEX_SHIFT)
    }

    /// Its place in the table of types, which its qualified forms share.
    #[inline]
    pub const fn index(self) -> usize {
        (self.0 >> INDEX_SHIFT) as usize
    }

    pub const fn of(scalar: Scalar) -> Self {
        Self::new(scalar as usize)
    }

    /// The arithmetic type that it is. An enumeration is none.
    #[inline]
    pub fn scalar(self) -> Option<Scalar> {
        Scalar::ALL.get(self.index()).copied()
    }

    #[inline]
    pub const fn qualifiers(self) -> Qualifiers {
        Qualifiers::from_bits_retain((self.0 & QUALIFIER_MASK) as u8)
    }

    #[inline]
    pub const fn space(self) -> AddressSpace {
        AddressSpace(((self.0 & DECORATION_MASK) >> SPACE_SHIFT) as u8)
    }

    /// Without qualifiers and address space.
    #[inline]
    pub const fn plain(self) -> Self {
        Self(self.0 & !DECORATION_MASK)
    }

    #[inline]
    pub const fn with(self, qualifiers: Qualifiers) -> Self {
        Self(self.0 | qualifiers.bits() as u32)
    }

    #[inline]
    pub const fn without(self, qualifiers: Qualifiers) -> Self {
        Self(self.0 & !(qualifiers.bits() as u32))
    }

    #[inline]
    pub const fn in_space(self, space: AddressSpace) -> Self {
        Self(self.plain().with(self.qualifiers()).0 | (space.0 as u32) << SPACE_SHIFT)
    }

    /// As a part of `whole`: with its qualifiers too, and in its address space.
    #[inline]
    pub const fn within(self, whole: Self) -> Self {
        self.with(whole.qualifiers()).in_space(whole.space())
    }

    #[inline]
    pub const fn is_const(self) -> bool {
        self.qualifiers().contains(Qualifiers::CONST)
    }

    #[inline]
    pub const fn is_volatile(self) -> bool {
        self.qualifiers().contains(Qualifiers::VOLATILE)
    }

    #[inline]
    pub const fn is_void(self) -> bool {
        self.plain().0 == Self::VOID.0
    }

    #[inline]
    pub const fn is_unknown(self) -> bool {
        self.plain().0 == Self::UNKNOWN.0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum VectorKind {
    /// `ext_vector_type`, as OpenCL's vectors are.
    Extended,
    /// `vector_size`.
    Gnu,
}

/// A vector. Its size and alignment are those of its lanes, rounded up to a power of two.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Vector {
    pub element: Scalar,
    pub lanes: u16,
    pub kind: VectorKind,
}

/// A built-in type with no operators.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Opaque {
    /// `__amdgpu_buffer_rsrc_t`.
    BufferResource,
    /// `__amdgpu_texture_t`.
    Texture,
    /// `__amdgpu_named_workgroup_barrier_t`.
    NamedBarrier,
    /// One of OpenCL's images.
    Image(ImageShape, ImageAccess),
}

impl Opaque {
    /// The type with this name. An image is read-only unless a qualifier says otherwise.
    pub fn named(name: &str) -> Option<Self> {
        let images = ImageShape::ALL.map(|shape| Self::Image(shape, ImageAccess::ReadOnly));
        [Self::BufferResource, Self::Texture, Self::NamedBarrier]
            .into_iter()
            .chain(images)
            .find(|opaque| opaque.name() == name)
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::BufferResource => "__amdgpu_buffer_rsrc_t",
            Self::Texture => "__amdgpu_texture_t",
            Self::NamedBarrier => "__amdgpu_named_workgroup_barrier_t",
            Self::Image(shape, _) => shape.name(),
        }
    }

    pub const fn size(self) -> u32 {
        match self {
            Self::BufferResource | Self::NamedBarrier => 16,
            Self::Texture | Self::Image(..) => 8,
        }
    }

    pub const fn align(self) -> u32 {
        match self {
            Self::BufferResource => 16,
            Self::Texture | Self::Image(..) => 8,
            Self::NamedBarrier => 4,
        }
    }
}

/// A template's parameter, as it stands in a pattern. The depth counts only the parameter lists that have
/// no arguments yet, so a member template of an instantiated class has depth 0.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Parameter {
    pub depth: u8,
    pub index: u16,
    pub is_pack: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum TypeKind {
    Scalar(Scalar),
    Void,
    NullPtr,
    Pointer(Ty),
    LvalueReference(Ty),
    RvalueReference(Ty),
    Array(Ty, u64),
    /// `T[]`.
    UnboundedArray(Ty),
    Vector(Vector),
    Function(SignatureId),
    Class(ClassId),
    Enum(EnumId),
    MemberPointer {
        class: Ty,
        member: Ty,
    },
    Opaque(Opaque),
    /// A type of the host's libraries that we have no declaration of. It never reaches device code.
    Unknown,

    // The rest stand only in patterns: the signatures of templates, and types that are yet to be deduced.
    Auto,
    DecltypeAuto,
    /// A class template's name, whose arguments an initialiser will give.
    Deduced(TemplateId),
    /// A type parameter, or a template template parameter.
    Parameter(Parameter),
    /// A class template with arguments of which some are dependent.
    Specialisation(TemplateId, Args),
    /// A template template parameter or a dependent member template, with arguments.
    Applied(Ty, Args),
    /// `typename T::name`.
    Member(Ty, Name),
    Decltype(TermId),
    /// A trait such as `__underlying_type(T)`.
    Transformed(Name, Args),
    DependentArray(Ty, TermId),
    /// For [`VectorKind::Gnu`] the term counts bytes, and else lanes.
    DependentVector(Ty, TermId, VectorKind),
    /// `T...`.
    Expansion(Ty),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum RefQualifier {
    #[default]
    None,
    Lvalue,
    Rvalue,
}

/// A function type. Its parameters have decayed and have no qualifiers.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Signature {
    pub result: Ty,
    pub parameters: Rc<[Ty]>,
    pub is_variadic: bool,
    /// Those of a member function's object.
    pub qualifiers: Qualifiers,
    pub reference: RefQualifier,
    pub is_noexcept: bool,
}

impl Signature {
    pub fn new(result: Ty, parameters: &[Ty]) -> Self {
        Self {
            result,
            parameters: parameters.into(),
            is_variadic: false,
            qualifiers: Qualifiers::empty(),
            reference: RefQualifier::None,
            is_noexcept: false,
        }
    }
}
