//! The types that an intrinsic takes and gives. Passes rely on them, so readers refuse any others.
//!
//! `intrinsics.txt` writes them as `RESULTS(OPERANDS)`. Each is a type as the printer shows it, or the
//! letter of a [`Class`]. One letter stands for one type throughout, and a digit after it tells two
//! apart. A last `...` leaves the rest to selection, where the list depends on the chip or on LLVM's version.

use std::fmt;

use crate::{Kind, Type};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// `T`: whatever lies in registers as it does in memory.
    Data,
    /// `B`: that, or a boolean.
    DataOrBoolean,
    /// `I`
    Integer,
    /// `N`
    Narrow,
    /// `W`
    Word,
    /// `F`
    Float,
    /// `D`
    WideFloat,
    /// `P`
    Pointer,
}

impl Class {
    #[inline]
    pub fn has(self, ty: Type) -> bool {
        match self {
            Self::Data => {
                let bits = ty.element_bits();
                matches!(bits, 8 | 16) || bits > 0 && bits.is_multiple_of(32)
            }
            Self::DataOrBoolean => ty == Type::I1 || Self::Data.has(ty),
            _ if ty.is_vector() => false,
            Self::Integer => ty.is_int() && ty.bits() <= 64,
            Self::Narrow => matches!(ty, Type::I16 | Type::I32),
            Self::Word => matches!(ty, Type::I32 | Type::I64),
            Self::Float => ty.is_float(),
            Self::WideFloat => matches!(ty, Type::F32 | Type::F64),
            Self::Pointer => ty.is_ptr(),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Slot {
    Fixed(Type),
    /// With its number among the prototype's letters.
    Variable(Class, u8),
    Rest,
}

const MOST_VARIABLES: usize = 4;

#[derive(Clone, Copy)]
pub struct Prototype {
    pub(crate) results: &'static [Slot],
    pub(crate) operands: &'static [Slot],
}

impl Prototype {
    pub fn accepts(&self, results: &[Type], operands: impl Iterator<Item = Type>) -> bool {
        let mut chosen = [Type::VOID; MOST_VARIABLES];
        fill(self.results, results.iter().copied(), bfloat_as_integer, &mut chosen)
            && fill(self.operands, operands, float_as_integer, &mut chosen)
    }

    /// The types of one call. `choose` picks one for each variable, by its class and number.
    pub fn instance(&self, mut choose: impl FnMut(Class, u8) -> Type) -> [Vec<Type>; 2] {
        [self.results, self.operands].map(|slots| {
            let types = slots.iter().filter_map(|&slot| match slot {
                Slot::Fixed(ty) => Some(ty),
                Slot::Variable(class, number) => Some(choose(class, number)),
                Slot::Rest => None,
            });
            types.collect()
        })
    }
}

/// Fixed types are compared as `seen` gives them, since older LLVMs passed some floats as integers.
#[inline(always)]
fn fill(
    slots: &[Slot],
    mut types: impl Iterator<Item = Type>,
    seen: fn(Type) -> Type,
    chosen: &mut [Type],
) -> bool {
    let fits = |&slot: &Slot| match slot {
        Slot::Fixed(wanted) => types.next().is_some_and(|ty| ty == wanted || seen(ty) == seen(wanted)),
        Slot::Variable(class, number) => types.next().is_some_and(|ty| {
            let earlier = std::mem::replace(&mut chosen[usize::from(number)], ty);
            class.has(ty) && (earlier == Type::VOID || earlier == ty)
        }),
        Slot::Rest => types.all(|ty| Class::DataOrBoolean.has(ty)),
    };
    slots.iter().all(fits) && types.next().is_none()
}

fn float_as_integer(ty: Type) -> Type {
    if ty.is_float() { Type::int(ty.element_bits()).with_lanes(ty.lanes()) } else { ty }
}

fn bfloat_as_integer(ty: Type) -> Type {
    if ty.kind() == Kind::BFloat { float_as_integer(ty) } else { ty }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Fixed(ty) => return ty.fmt(f),
            Self::Rest => "...",
            Self::Variable(Class::Data | Class::DataOrBoolean, _) => "data",
            Self::Variable(Class::Integer, _) => "integer",
            Self::Variable(Class::Narrow, _) => "i16|i32",
            Self::Variable(Class::Word, _) => "i32|i64",
            Self::Variable(Class::Float, _) => "float",
            Self::Variable(Class::WideFloat, _) => "f32|f64",
            Self::Variable(Class::Pointer, _) => "pointer",
        })
    }
}

impl fmt::Display for Prototype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |slots: &[Slot]| slots.iter().map(Slot::to_string).collect::<Vec<_>>().join(", ");
        write!(f, "({}) -> ({})", list(self.operands), list(self.results))
    }
}
