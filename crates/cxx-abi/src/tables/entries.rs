//! What virtual tables hold.

use wavesmith_cxx_ast::{ClassId, FunctionId};

pub const ENTRY_BYTES: i64 = 8;

/// Which of a constructor's or destructor's functions is meant. Any other function has only `Complete`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Form {
    /// For a complete object, with its virtual bases.
    Complete,
    /// For a base subobject, without them.
    Base,
    /// Destroys a complete object and frees it.
    Deleting,
}

/// A change to a pointer, in bytes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Adjustment {
    pub fixed: i64,
    /// The object's table holds a further amount, so many bytes from its address point.
    pub position: Option<i64>,
}

impl Adjustment {
    pub fn is_none(self) -> bool {
        self == Self::default()
    }
}

/// What must be done around a call of an overrider.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Thunk {
    /// The fixed part comes first.
    pub this: Adjustment,
    /// The fixed part comes last. A null pointer stays null.
    pub result: Adjustment,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Entry {
    Offset(i64),
    /// The type information, or a slot through which nothing is called.
    Null,
    /// The function may be pure or deleted. It then has no thunk, and calling it is undefined.
    Function {
        function: FunctionId,
        form: Form,
        thunk: Option<Thunk>,
    },
}

/// The tables of a class, end to end.
#[derive(Clone, Debug)]
pub struct TableGroup {
    pub class: ClassId,
    /// Where the class lies in the complete object. That is 0 but for some construction tables.
    pub offset: u64,
    pub entries: Vec<Entry>,
    /// The offset of each virtual pointer in the complete object, with the index of the entry that it points to.
    pub address_points: Vec<(u64, u32)>,
}

impl TableGroup {
    /// The entry that the virtual pointer at this offset points to.
    pub(crate) fn address_point(&self, offset: u64) -> u32 {
        let found = self.address_points.iter().find(|point| point.0 == offset);
        found.expect("each dynamic subobject has a table").1
    }
}
