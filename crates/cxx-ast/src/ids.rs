//! The ids of what a program's tables hold.

use std::marker::PhantomData;

use wavesmith_support::id;

id! { pub struct NamespaceId = "namespace" }
id! { pub struct ClassId = "class" }
id! { pub struct EnumId = "enum" }
id! { pub struct FieldId = "field" }
id! { pub struct FunctionId = "function" }
id! { pub struct VariableId = "variable" }
id! { pub struct TemplateId = "template" }
id! { pub struct ExprId = "expr" }
id! { pub struct StmtId = "stmt" }
id! { pub struct AsmId = "asm" }
id! {
    /// An interned string literal.
    pub struct TextId = "text"
}
id! {
    /// An interned [`Constant`](crate::Constant).
    pub struct ConstantId = "constant"
}
id! {
    /// An interned list of template arguments.
    pub struct Args = "args"
}
id! {
    /// An interned dependent expression.
    pub struct TermId = "term"
}
id! {
    /// An interned function type.
    pub struct SignatureId = "signature"
}
id! {
    /// A place to jump to, numbered from 0 in each function.
    pub struct LabelId = "label"
}
id! {
    /// A function of `cxx-builtin`, which gives the number its meaning.
    pub struct BuiltinId = "builtin"
}
id! {
    /// An error that counts only if its code is compiled for the device.
    pub struct ErrorId = "error"
}

impl NamespaceId {
    pub const GLOBAL: Self = Self(0);
}

impl Args {
    pub const EMPTY: Self = Self(0);
}

/// A run of items in one of the program's pools.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct List<T> {
    start: u32,
    len: u32,
    item: PhantomData<T>,
}

impl<T: Copy> List<T> {
    pub const EMPTY: Self = Self { start: 0, len: 0, item: PhantomData };

    pub(crate) fn append(pool: &mut Vec<T>, items: &[T]) -> Self {
        let start = pool.len() as u32;
        pool.extend_from_slice(items);
        Self { start, len: items.len() as u32, item: PhantomData }
    }

    pub(crate) fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }

    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}
