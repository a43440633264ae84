//! C's types and their layout.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavesmith_ir::{Space, Type};
use wavesmith_support::id;

use crate::token::Name;

id! {
    pub struct TyId = "t"
}

/// In order of rank.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Scalar {
    Bool,
    Char,
    SChar,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    LongLong,
    ULongLong,
    BFloat,
    Half,
    Float,
    Double,
}

impl Scalar {
    pub fn ir(self) -> Type {
        use Scalar::*;
        match self {
            Bool => Type::I1,
            Char | SChar | UChar => Type::I8,
            Short | UShort => Type::I16,
            Int | UInt => Type::I32,
            Long | ULong | LongLong | ULongLong => Type::I64,
            BFloat => Type::BF16,
            Half => Type::F16,
            Float => Type::F32,
            Double => Type::F64,
        }
    }

    pub fn bits(self) -> u32 {
        self.ir().bits()
    }

    pub fn is_float(self) -> bool {
        self >= Self::BFloat
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::SChar | Self::Short | Self::Int | Self::Long | Self::LongLong)
    }

    pub fn integer(bits: u32, signed: bool) -> Self {
        use Scalar::*;
        [[UChar, Char], [UShort, Short], [UInt, Int], [ULong, Long]][bits.clamp(8, 64).ilog2() as usize - 3]
            [usize::from(signed)]
    }

    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// The type that the usual arithmetic conversions give.
    pub fn common(self, other: Self) -> Self {
        match (self.promoted().max(other), self.min(other)) {
            (Self::LongLong, Self::ULong) => Self::ULongLong,
            (Self::Half, Self::BFloat) => Self::Float,
            (higher, _) => higher,
        }
    }

    /// As OpenCL names it.
    pub fn name(self) -> &'static str {
        [
            "bool",
            "char",
            "signed char",
            "uchar",
            "short",
            "ushort",
            "int",
            "uint",
            "long",
            "ulong",
            "longlong",
            "ulonglong",
            "__bf16",
            "half",
            "float",
            "double",
        ][self as usize]
    }

    /// The type that `f32`, `u8` or the like stands for.
    pub fn from_suffix(suffix: &str) -> Option<Self> {
        Some(match suffix.split_at_checked(1)? {
            ("b", "f16") => Self::BFloat,
            ("f", "16") => Self::Half,
            ("f", "32") => Self::Float,
            ("f", "64") => Self::Double,
            (sign @ ("i" | "u"), bits @ ("8" | "16" | "32" | "64")) => {
                Self::integer(bits.parse().ok()?, sign == "i")
            }
            _ => return None,
        })
    }

    /// Splits a name such as `uint4_sat` into its element, its number of lanes if any, and the rest.
    pub fn split_name(name: &str) -> Option<(Self, Option<u16>, &str)> {
        use Scalar::*;
        let all =
            [LongLong, ULongLong, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];
        let (element, rest) =
            all.into_iter().find_map(|element| Some((element, name.strip_prefix(element.name())?)))?;
        let (lanes, rest) = split_lanes(rest)?;
        Some((element, lanes, rest))
    }
}

/// Splits off a leading number of lanes, if there is one; it must be one that a vector's name has.
pub fn split_lanes(text: &str) -> Option<(Option<u16>, &str)> {
    let (digits, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    matches!(digits, "" | "1" | "2" | "3" | "4" | "8" | "16").then(|| (digits.parse().ok(), rest))
}

pub const BARRIER_TYPE: &str = "__amdgpu_named_workgroup_barrier_t";

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Shape {
    Void,
    /// A scalar if it has one lane, and else a vector. Enumerations are their integers.
    Number(Scalar, u16),
    Pointer(TyId),
    Reference(TyId),
    /// The element has no qualifiers or address space: they are the array's.
    Array(TyId, Option<u32>),
    Record(u32),
    Function(u32),
    /// `__amdgpu_buffer_rsrc_t`.
    Buffer,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Qualifiers: u8 {
        const CONST = 1;
        const VOLATILE = 1 << 1;
        const RESTRICT = 1 << 2;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Ty {
    pub shape: Shape,
    pub qualifiers: Qualifiers,
    /// What a pointer points to, and an object that has been declared, always have one.
    pub space: Option<Space>,
    /// The logarithm plus one of the alignment that a `typedef` has given it, or 0.
    pub realigned: u8,
}

impl From<Shape> for Ty {
    fn from(shape: Shape) -> Self {
        Self::of(shape)
    }
}

impl From<Scalar> for Ty {
    fn from(scalar: Scalar) -> Self {
        Self::vector(scalar, 1)
    }
}

impl Ty {
    pub const VOID: Self = Self::of(Shape::Void);
    pub const BOOL: Self = Self::vector(Scalar::Bool, 1);
    pub const INT: Self = Self::vector(Scalar::Int, 1);
    pub const LONG: Self = Self::vector(Scalar::Long, 1);
    pub const SIZE: Self = Self::vector(Scalar::ULong, 1);

    const fn of(shape: Shape) -> Self {
        Self { shape, qualifiers: Qualifiers::empty(), space: None, realigned: 0 }
    }

    pub const fn vector(element: Scalar, lanes: u16) -> Self {
        Self::of(Shape::Number(element, lanes))
    }

    /// The type of a value that is read from an object of this type.
    pub fn plain(self) -> Self {
        self.shape.into()
    }

    pub fn in_space(self, space: Space) -> Self {
        Self { space: Some(space), ..self }
    }

    /// A part of an object of type `whole`.
    pub fn within(self, whole: Self) -> Self {
        Self { qualifiers: self.qualifiers | whole.qualifiers, space: whole.space, ..self }
    }

    pub fn number(self) -> Option<(Scalar, u16)> {
        if let Shape::Number(element, lanes) = self.shape { Some((element, lanes)) } else { None }
    }

    pub fn scalar(self) -> Option<Scalar> {
        if let Shape::Number(scalar, 1) = self.shape { Some(scalar) } else { None }
    }

    pub fn lanes(self) -> u16 {
        self.number().map_or(1, |number| number.1)
    }

    pub fn is_integer(self) -> bool {
        self.scalar().is_some_and(|scalar| !scalar.is_float())
    }

    pub fn is_signed(self) -> bool {
        self.number().is_some_and(|number| number.0.is_signed())
    }

    pub fn is_void(self) -> bool {
        self.shape == Shape::Void
    }

    pub fn is_record(self) -> bool {
        matches!(self.shape, Shape::Record(_))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.shape, Shape::Record(_) | Shape::Array(..))
    }
}

#[derive(Clone, Copy)]
pub struct Field {
    /// None for an anonymous struct or union.
    pub name: Name,
    pub ty: Ty,
    pub offset: u64,
    /// A bit field's first bit and width, within the object of its type at `offset`.
    pub bits: Option<(u8, u8)>,
}

#[derive(Default)]
pub struct Record {
    pub name: String,
    pub is_union: bool,
    pub is_complete: bool,
    pub fields: Vec<Field>,
    pub size: u64,
    pub align: u32,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Ty,
    pub parameters: Vec<Ty>,
    pub is_variadic: bool,
}

/// A type and how deeply it nests.
type Interned = (Ty, u32);

#[derive(Default)]
pub struct Types {
    all: Vec<Interned>,
    ids: FxHashMap<Ty, TyId>,
    pub records: Vec<Record>,
    signatures: Vec<(Rc<Signature>, u32)>,
    signature_ids: FxHashMap<Rc<Signature>, u32>,
}

impl std::ops::Index<TyId> for Types {
    type Output = Ty;

    fn index(&self, id: TyId) -> &Ty {
        &self.all[id.index()].0
    }
}

impl Types {
    /// The parser refuses deeper types, which bounds every recursion over them.
    pub const MAX_DEPTH: u32 = 64;
    pub const MAX_SIZE: u64 = 1 << 40;

    pub fn intern(&mut self, ty: Ty) -> TyId {
        let depth = self.depth(ty);
        *self.ids.entry(ty).or_insert_with(|| {
            self.all.push((ty, depth));
            TyId::new(self.all.len() - 1)
        })
    }

    pub fn depth(&self, ty: Ty) -> u32 {
        match ty.shape {
            Shape::Pointer(inner) | Shape::Reference(inner) | Shape::Array(inner, _) => {
                self.all[inner.index()].1 + 1
            }
            Shape::Function(id) => self.signatures[id as usize].1 + 1,
            _ => 0,
        }
    }

    /// `target` must have an address space.
    pub fn pointer(&mut self, target: Ty) -> Ty {
        Shape::Pointer(self.intern(target)).into()
    }

    pub fn array(&mut self, element: Ty, len: Option<u32>) -> Ty {
        let bare = Ty { realigned: element.realigned, ..element.plain() };
        Ty::from(Shape::Array(self.intern(bare), len)).within(element)
    }

    pub fn function(&mut self, signature: Signature) -> Ty {
        let depth = signature
            .parameters
            .iter()
            .chain([&signature.result])
            .map(|&ty| self.depth(ty))
            .max()
            .unwrap_or(0);
        let id = *self.signature_ids.entry(Rc::new(signature)).or_insert_with_key(|signature| {
            self.signatures.push((signature.clone(), depth));
            self.signatures.len() as u32 - 1
        });
        Shape::Function(id).into()
    }

    pub fn signature(&self, ty: Ty) -> Option<Rc<Signature>> {
        if let Shape::Function(id) = ty.shape { Some(self.signatures[id as usize].0.clone()) } else { None }
    }

    pub fn pointee(&self, ty: Ty) -> Option<Ty> {
        if let Shape::Pointer(target) = ty.shape { Some(self[target]) } else { None }
    }

    pub fn element(&self, ty: Ty) -> Option<Ty> {
        if let Shape::Array(element, _) = ty.shape { Some(self[element].within(ty)) } else { None }
    }

    /// Whether it is a named barrier, or an aggregate that starts with one.
    pub fn is_barriers(&self, ty: Ty) -> bool {
        let first = |&ty: &Ty| self.element(ty).or_else(|| Some(self.record(ty)?.fields.first()?.ty));
        std::iter::successors(Some(ty), first)
            .any(|ty| self.record(ty).is_some_and(|record| record.name == BARRIER_TYPE))
    }

    pub fn record(&self, ty: Ty) -> Option<&Record> {
        if let Shape::Record(id) = ty.shape { Some(&self.records[id as usize]) } else { None }
    }

    /// How a value of the type is held. A struct is held as the address of a private copy.
    pub fn ir(&self, ty: Ty) -> Type {
        match ty.shape {
            Shape::Void | Shape::Function(_) => Type::VOID,
            Shape::Number(element, lanes) => element.ir().with_lanes(lanes.into()),
            Shape::Pointer(target) | Shape::Reference(target) => {
                Type::ptr(self[target].space.unwrap_or_default())
            }
            Shape::Array(..) | Shape::Record(_) => Type::ptr(Space::PRIVATE),
            Shape::Buffer => Type::ptr(Space::BUFFER_RESOURCE),
        }
    }

    /// None for an incomplete type.
    pub fn size(&self, ty: Ty) -> Option<u64> {
        match ty.shape {
            Shape::Void | Shape::Function(_) => None,
            Shape::Array(element, len) => Some(self.size(self[element])?.saturating_mul(len?.into())),
            Shape::Record(_) => self.record(ty).filter(|record| record.is_complete).map(|record| record.size),
            _ => Some(self.ir(ty).bytes().next_power_of_two().into()),
        }
    }

    pub fn align(&self, ty: Ty) -> u32 {
        match ty.shape {
            _ if ty.realigned != 0 => 1 << (ty.realigned - 1),
            Shape::Array(element, _) => self.align(self[element]),
            Shape::Record(id) => self.records[id as usize].align.max(1),
            _ => self.size(ty).unwrap_or(1) as u32,
        }
    }

    /// The type for a message, read from the inside out.
    pub fn name(&self, ty: Ty) -> String {
        let qualifiers = ty.qualifiers.iter_names().map(|(name, _)| name.to_lowercase());
        let spaces = [
            (Space::GLOBAL, "global"),
            (Space::LOCAL, "local"),
            (Space::CONSTANT, "constant"),
            (Space::PRIVATE, "private"),
        ];
        let space = spaces.iter().find(|space| Some(space.0) == ty.space).map(|space| space.1.to_owned());
        let mut words: Vec<_> = space.into_iter().chain(qualifiers).collect();
        match ty.shape {
            Shape::Pointer(target) => words.insert(0, self.name(self[target]) + " *"),
            Shape::Reference(target) => words.insert(0, self.name(self[target]) + " &"),
            Shape::Void => words.push("void".into()),
            Shape::Buffer => words.push("__amdgpu_buffer_rsrc_t".into()),
            Shape::Number(scalar, 1) => words.push(scalar.name().into()),
            Shape::Number(element, lanes) => words.push(format!("{}{lanes}", element.name())),
            Shape::Array(element, len) => words.push(format!(
                "{}[{}]",
                self.name(self[element]),
                len.map_or(String::new(), |len| len.to_string())
            )),
            Shape::Record(id) => {
                let record = &self.records[id as usize];
                words.extend([
                    if record.is_union { "union".into() } else { "struct".into() },
                    record.name.clone(),
                ]);
            }
            Shape::Function(id) => {
                words.push(format!("function giving {}", self.name(self.signatures[id as usize].0.result)))
            }
        }
        words.join(" ").trim_end().into()
    }
}
