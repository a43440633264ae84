//! The properties of modules, functions and globals. One list for each type drives printing and parsing.
//!
//! A property is `name=value`, or just `name` for a boolean that is set. Lists stand in `[]`, pairs in `()`
//! and nested records in `{}`.

use std::fmt::{self, Formatter, Write};

use wavesmith_support::Result;

use super::cursor::Cursor;
use super::names::{Named, type_named};
use crate::ids::{FunctionId, GlobalId};
use crate::module::{
    AddressInit, Attributes, Convention, Function, Global, Init, Inline, InlineAsm, KernelArg, Linkage,
    Module, Param, Symbol, Visibility,
};
use crate::types::{Space, Type};

/// The value of a property.
pub trait Text: Sized {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result;
    fn parse(cursor: &mut Cursor) -> Result<Self>;

    /// Prints what follows the property's name.
    fn print_assignment(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('=')?;
        self.print(f)
    }

    fn parse_assignment(cursor: &mut Cursor) -> Result<Self> {
        cursor.expect("=")?;
        Self::parse(cursor)
    }
}

/// A struct whose fields are written as properties.
pub trait Record {
    /// Writes `first` before the first property, and a space before each other.
    fn print_properties(&self, f: &mut Formatter<'_>, first: &str) -> fmt::Result;
    /// Stops at the first word that names no property.
    fn parse_properties(&mut self, cursor: &mut Cursor) -> Result<()>;
}

/// Every field has to be listed, either as a property or as written elsewhere, so none can be forgotten.
macro_rules! record {
    ($type:ident { $($field:ident),* } elsewhere { $($other:ident),* }) => {
        impl Record for $type {
            fn print_properties(&self, f: &mut Formatter<'_>, first: &str) -> fmt::Result {
                let Self { $($field,)* $($other: _,)* } = self;
                let default = Self::default();
                let mut separator = first;
                $(if *$field != default.$field {
                    f.write_str(std::mem::replace(&mut separator, " "))?;
                    f.write_str(stringify!($field))?;
                    $field.print_assignment(f)?;
                })*
                Ok(())
            }

            fn parse_properties(&mut self, cursor: &mut Cursor) -> Result<()> {
                loop {
                    $(if cursor.eat_word(stringify!($field)) {
                        self.$field = Text::parse_assignment(cursor)?;
                        continue;
                    })*
                    return Ok(());
                }
            }
        }
    };
}

record! {
    Module { code_object_version, flags, module_asm, printf_formats, pal_metadata, pal_registers }
    elsewhere { functions, globals, inline_asm, signatures, locations }
}
record! {
    Function { linkage, visibility, convention, attributes, kernel_args }
    elsewhere { name, loc, params, results, body }
}
record! {
    Attributes {
        inline, convergent, flat_workgroup_size, required_workgroup_size, max_workgroups,
        uniform_workgroup_size, waves_per_eu, max_vgprs, max_sgprs, flush_f32_denormals, flush_f64_denormals,
        ieee_mode, dx10_clamp, target_features, others
    }
    elsewhere {}
}
record! { Param { inreg, zero_extend, sign_extend, noalias, readonly, align_log2, byval_bytes } elsewhere { ty } }
record! { KernelArg { name, offset, size, align, param, type_name, qualifiers } elsewhere {} }
record! {
    Global { linkage, visibility, space, constant, size, align, section, used, is_barriers, init }
    elsewhere { name, loc }
}
record! { InlineAsm { constraints, side_effects } elsewhere { text } }

macro_rules! text_of_records {
    ($($type:ty),*) => {$(
        impl Text for $type {
            fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.write_char('{')?;
                self.print_properties(f, "")?;
                f.write_char('}')
            }

            fn parse(cursor: &mut Cursor) -> Result<Self> {
                let mut record = Self::default();
                cursor.expect("{")?;
                record.parse_properties(cursor)?;
                if cursor.eat("}") { Ok(record) } else { Err(cursor.expected("a property or `}`")) }
            }
        }
    )*};
}

macro_rules! text_of_numbers {
    ($($type:ty),*) => {$(
        impl Text for $type {
            fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }

            fn parse(cursor: &mut Cursor) -> Result<Self> {
                cursor.number()
            }
        }
    )*};
}

macro_rules! text_of_names {
    ($($type:ty: $what:literal),*) => {$(
        impl Text for $type {
            fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }

            fn parse(cursor: &mut Cursor) -> Result<Self> {
                cursor.expect_with($what, Self::from_name)
            }
        }
    )*};
}

text_of_records!(Attributes, KernelArg);
text_of_numbers!(u8, u32, u64, i64);
text_of_names!(
    Linkage: "a linkage", Visibility: "a visibility", Convention: "a convention", Inline: "`always` or `never`"
);

impl Text for bool {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        cursor.expect_with("`true` or `false`", |word| word.parse().ok())
    }

    fn print_assignment(&self, _: &mut Formatter<'_>) -> fmt::Result {
        Ok(())
    }

    fn parse_assignment(_: &mut Cursor) -> Result<Self> {
        Ok(true)
    }
}

impl Text for String {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        print_bytes(f, self.as_bytes())
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        cursor.string()
    }
}

impl Text for Type {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        cursor.expect_with("a type", type_named)
    }
}

impl Text for Space {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.print(f)
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        cursor.number().map(Self)
    }
}

impl Text for Param {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.ty.print(f)?;
        self.print_properties(f, " ")
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let mut param = Self { ty: Type::parse(cursor)?, ..Self::default() };
        param.parse_properties(cursor)?;
        Ok(param)
    }
}

impl Text for Symbol {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Function(id) => write!(f, "{id}"),
            Self::Global(id) => write!(f, "{id}"),
        }
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        eat_symbol(cursor).ok_or_else(|| cursor.expected("a function or a global"))
    }
}

pub fn eat_symbol(cursor: &mut Cursor) -> Option<Symbol> {
    match cursor.eat_numbered("fn") {
        Some(number) => Some(Symbol::Function(FunctionId(number))),
        None => cursor.eat_numbered("g").map(|number| Symbol::Global(GlobalId(number))),
    }
}

/// `8: g0 + 4` puts the address of `g0`, plus 4, at byte 8.
impl Text for AddressInit {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.at)?;
        self.target.print(f)?;
        write!(f, " + {}", self.addend)
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let at = cursor.number()?;
        cursor.expect(":")?;
        let target = Symbol::parse(cursor)?;
        cursor.expect("+")?;
        Ok(Self { at, target, addend: cursor.number()? })
    }
}

impl Text for Init {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::External => f.write_str("external"),
            Self::Undef => f.write_str("undef"),
            Self::Zero => f.write_str("zero"),
            Self::Data { bytes, addresses } => {
                print_bytes(f, bytes)?;
                if addresses.is_empty() { Ok(()) } else { addresses.print(f) }
            }
        }
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let keyword = cursor.eat_with(|word| match word {
            "external" => Some(Self::External),
            "undef" => Some(Self::Undef),
            "zero" => Some(Self::Zero),
            _ => None,
        });
        if let Some(init) = keyword {
            return Ok(init);
        }
        let bytes = cursor.bytes()?;
        let addresses = if cursor.eat("[") { cursor.list("]", AddressInit::parse)? } else { Vec::new() };
        Ok(Self::Data { bytes, addresses })
    }
}

impl<T: Text> Text for Option<T> {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Some(value) => value.print(f),
            None => f.write_char('_'),
        }
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        if cursor.eat_word("_") { Ok(None) } else { T::parse(cursor).map(Some) }
    }
}

impl<A: Text, B: Text> Text for (A, B) {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_char('(')?;
        self.0.print(f)?;
        f.write_str(", ")?;
        self.1.print(f)?;
        f.write_char(')')
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        cursor.expect("(")?;
        let first = A::parse(cursor)?;
        cursor.expect(",")?;
        let second = B::parse(cursor)?;
        cursor.expect(")")?;
        Ok((first, second))
    }
}

impl<T: Text> Text for Vec<T> {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        print_list(f, ['[', ']'], self)
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        cursor.expect("[")?;
        cursor.list("]", T::parse)
    }
}

impl Text for [u32; 3] {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        print_list(f, ['[', ']'], self)
    }

    fn parse(cursor: &mut Cursor) -> Result<Self> {
        let start = *cursor;
        Vec::parse(cursor)?.try_into().map_err(|_| start.expected("a list of three numbers"))
    }
}

pub fn print_list<T: Text>(f: &mut Formatter<'_>, [open, close]: [char; 2], items: &[T]) -> fmt::Result {
    f.write_char(open)?;
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            f.write_str(", ")?;
        }
        item.print(f)?;
    }
    f.write_char(close)
}

fn print_bytes(f: &mut Formatter<'_>, bytes: &[u8]) -> fmt::Result {
    write!(f, "\"{}\"", bytes.escape_ascii())
}
