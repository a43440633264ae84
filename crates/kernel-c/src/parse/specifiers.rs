//! The start of a declaration: storage class, qualifiers and base type.

use wavesmith_ir::Space;
use wavesmith_support::Result;

use super::attributes::{Attributes, Marks};
use super::scope::Binding;
use super::{At, Parser};
use crate::types::{Qualifiers, Scalar, Ty};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum StorageClass {
    #[default]
    None,
    Typedef,
    Static,
    Extern,
}

#[derive(Clone, Copy)]
pub struct Specifiers {
    /// With `auto`, a qualified `void`.
    pub ty: Ty,
    pub class: StorageClass,
    pub is_inline: bool,
    pub is_constexpr: bool,
    pub is_deduced: bool,
    pub has_c_linkage: bool,
    pub attributes: Attributes,
}

/// The keywords of an arithmetic type, as they are gathered.
#[derive(Default)]
struct Words {
    base: Option<Ty>,
    signed: Option<bool>,
    longs: u8,
    is_short: bool,
}

impl Words {
    fn is_empty(&self) -> bool {
        self.base.is_none() && self.signed.is_none() && self.longs == 0 && !self.is_short
    }

    fn ty(&self, is_hip: bool) -> Option<Ty> {
        use Scalar::*;
        let signed = self.signed.unwrap_or(true);
        let scalar = match (self.base.map_or(Some(Int), Ty::scalar), self.longs, self.is_short) {
            (_, 0, false) if self.signed.is_none() => return self.base,
            (Some(Char), 0, false) if signed && is_hip => SChar,
            (Some(Char), 0, false) => Scalar::integer(8, signed),
            (Some(Int), 0, is_short) => Scalar::integer(if is_short { 16 } else { 32 }, signed),
            (Some(Int), 2, false) if is_hip => [ULongLong, LongLong][usize::from(signed)],
            (Some(Int), 1 | 2, false) => Scalar::integer(64, signed),
            (Some(Double), 1, false) if self.signed.is_none() => Double,
            _ => return None,
        };
        Some(scalar.into())
    }
}

impl Parser<'_> {
    /// Whether a declaration or the name of a type starts here.
    #[inline]
    pub fn at_type(&mut self) -> bool {
        match self.peek().text() {
            "" => {
                self.peek().is_identifier()
                    && matches!(self.lookup(self.at()), Some(Binding::Type(_)))
                    && !self.peek_second().is("::")
            }
            "void" | "bool" | "char" | "short" | "int" | "long" | "signed" | "unsigned" | "float"
            | "double" | "_Float16" | "__bf16" | "struct" | "union" | "enum" | "typedef" | "static"
            | "extern" | "auto" | "register" | "inline" | "const" | "volatile" | "restrict" | "alignas"
            | "typeof" | "__attribute__" | "__global" | "__local" | "__constant" | "__private"
            | "__generic" | "__kernel" | "constexpr" | "class" => true,
            _ => false,
        }
    }

    /// Reads one qualifier or address space, if that comes.
    pub(super) fn qualifier(&mut self, ty: &mut Ty) -> bool {
        match self.peek().text() {
            "const" => ty.qualifiers |= Qualifiers::CONST,
            "volatile" => ty.qualifiers |= Qualifiers::VOLATILE,
            "restrict" => ty.qualifiers |= Qualifiers::RESTRICT,
            "__global" => ty.space = Some(Space::GLOBAL),
            "__local" => ty.space = Some(Space::LOCAL),
            "__constant" => ty.space = Some(Space::CONSTANT),
            "__private" => ty.space = Some(Space::PRIVATE),
            "__generic" => ty.space = Some(Space::FLAT),
            _ => return false,
        }
        self.pos += 1;
        true
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let (start, mut words) = (self.at(), Words::default());
        let mut found = Specifiers {
            ty: Ty::VOID,
            class: StorageClass::None,
            is_inline: false,
            is_constexpr: false,
            is_deduced: false,
            has_c_linkage: self.has_c_linkage,
            attributes: Attributes::default(),
        };
        loop {
            if self.qualifier(&mut found.ty) || self.attributes(&mut found.attributes)? {
                continue;
            }
            let at = self.at();
            if let Some(base) = self.base_type(words.is_empty())? {
                if words.base.replace(base).is_some() {
                    return Err(
                        self.error(at, "a declaration cannot have two types; is a `;` missing before this?")
                    );
                }
                continue;
            }
            match self.peek().text() {
                sign @ ("signed" | "unsigned") => words.signed = Some(sign == "signed"),
                "long" => words.longs = words.longs.saturating_add(1),
                "short" => words.is_short = true,
                "typedef" => found.class = StorageClass::Typedef,
                "static" => found.class = StorageClass::Static,
                "extern" if self.names.bytes(self.peek_second().name) == b"\"C\"" => {
                    (found.class, found.has_c_linkage) = (StorageClass::Extern, true);
                    self.pos += 1;
                }
                "extern" => found.class = StorageClass::Extern,
                "inline" => found.is_inline = true,
                "constexpr" => found.is_constexpr = true,
                "auto" if self.is_hip() => (words.base, found.is_deduced) = (Some(Ty::VOID), true),
                "__kernel" => found.attributes.marks |= Marks::KERNEL,
                "auto" | "register" | "__extension__" => {}
                "class" | "template" | "namespace" | "operator" => return Err(self.beyond_c(at)),
                _ => break,
            }
            self.pos += 1;
        }
        if words.is_empty() {
            return Err(if self.peek().is_identifier() {
                self.undeclared(self.at(), "type")
            } else {
                self.expected("a type")
            });
        }
        let base =
            words.ty(self.is_hip()).ok_or_else(|| self.error(start, "these words do not make a type"))?;
        let ty = Ty {
            qualifiers: base.qualifiers | found.ty.qualifiers,
            space: found.ty.space.or(base.space),
            ..base
        };
        found.ty = self.attributed(ty, &mut found.attributes)?;
        Ok(found)
    }

    #[cold]
    pub(super) fn beyond_c(&self, at: At) -> Box<wavesmith_support::Diagnostic> {
        let error = self
            .error(at, "templates, classes, namespaces, lambdas and operator overloading are not supported")
            .unsupported();
        error.note(
            wavesmith_support::Loc::NONE,
            "compile such code to LLVM IR with clang, and give that to wavesmith",
        )
    }

    fn base_type(&mut self, allows_name: bool) -> Result<Option<Ty>> {
        let ty = match self.peek().text() {
            "void" => Ty::VOID,
            "bool" => Ty::BOOL,
            "char" => Scalar::Char.into(),
            "int" => Ty::INT,
            "_Float16" => Scalar::Half.into(),
            "__bf16" => Scalar::BFloat.into(),
            "float" => Scalar::Float.into(),
            "double" => Scalar::Double.into(),
            "struct" | "union" => return self.nested(Self::record).map(Some),
            "enum" => return self.nested(Self::enumeration).map(Some),
            "typeof" => {
                self.pos += 1;
                let ty = self.nested(Self::type_or_operand)?;
                return Ok(Some(Ty { space: None, ..ty }));
            }
            _ if allows_name && self.peek().is_identifier() => match self.lookup(self.at()) {
                Some(Binding::Type(ty)) => ty,
                _ => return Ok(None),
            },
            _ => return Ok(None),
        };
        self.pos += 1;
        Ok(Some(ty))
    }
}
