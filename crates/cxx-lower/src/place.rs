//! Where objects live, and what calls take and give.

use smallvec::SmallVec;
use wavesmith_cxx_abi::Form;
use wavesmith_cxx_ast::{FunctionId, Ty};
use wavesmith_ir::{Type, Value};
use wavesmith_ir_build::Variable;

/// An address in memory. The offset is kept apart, so that naming a member emits nothing.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// A pointer into the most specific address space that is known, whatever the object's type says.
    pub base: Value,
    pub offset: i64,
    /// The alignment of the sum.
    pub align: u32,
}

impl Address {
    pub fn new(base: Value, align: u32) -> Self {
        Self { base, offset: 0, align }
    }

    pub fn plus(self, bytes: i64) -> Self {
        Self { base: self.base, offset: self.offset.wrapping_add(bytes), align: self.align_after(bytes) }
    }

    /// The alignment that is left after a move by a multiple of `bytes`.
    pub fn align_after(self, bytes: i64) -> u32 {
        1 << (bytes | i64::from(self.align)).trailing_zeros()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Home {
    Memory(Address),
    /// A scalar or a vector whose address is never taken.
    Register(Variable),
    /// The same, if it is never assigned to either.
    Fixed(Value),
    /// An index into the function's [`Choice`]s.
    Either(u32),
}

/// One of two objects in memory, as `std::min` gives. A select of their addresses would keep both out of registers.
#[derive(Clone, Copy)]
pub struct Choice {
    pub condition: Value,
    pub yes: Home,
    pub no: Home,
    /// How many addresses it chooses among, with those of the choices inside it.
    pub leaves: u32,
}

/// The bits of a bit field within the integer that is accessed for it.
#[derive(Clone, Copy, Debug)]
pub struct BitRange {
    pub unit: Type,
    pub first: u8,
    pub width: u8,
    pub is_signed: bool,
}

/// Which part of what a home holds is meant.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    Whole,
    Bits(BitRange),
    /// One lane of a vector, by an `i32`.
    Lane {
        vector: Type,
        index: Value,
    },
    /// The lanes of a vector that a run of the function's `lane_lists` names.
    Lanes {
        vector: Type,
        start: u32,
        count: u16,
    },
}

/// What a glvalue names.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub home: Home,
    pub part: Part,
}

impl From<Home> for Place {
    fn from(home: Home) -> Self {
        Self { home, part: Part::Whole }
    }
}

impl From<Address> for Place {
    fn from(address: Address) -> Self {
        Home::Memory(address).into()
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Role {
    Complete,
    /// A `[[no_unique_address]]` member, whose tail padding may hold other objects.
    Overlapping,
    /// A base, with its part of the VTT if it has virtual bases. Its tail padding is not its own either.
    Base {
        vtt: Value,
    },
}

/// The object that a prvalue initialises.
#[derive(Clone, Copy, Debug)]
pub struct Destination {
    pub address: Address,
    pub role: Role,
}

impl From<Address> for Destination {
    fn from(address: Address) -> Self {
        Self { address, role: Role::Complete }
    }
}

/// An argument or a result.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// `void`, or a result that has been put in its destination.
    Nothing,
    Value(Value),
    /// What a reference refers to, or an argument of class type.
    Place(Place),
}

impl Operand {
    /// [`Value::NONE`] for `void`.
    pub fn value(self) -> Value {
        if let Self::Value(value) = self { value } else { Value::NONE }
    }
}

/// What a caller does with a result.
#[derive(Clone, Copy, Debug)]
pub enum Wanted {
    /// It takes the value, or the place that a reference refers to.
    Operand,
    /// It only reads a value of this type through the reference, so the callee may do that for it.
    Loaded(Ty),
    Object(Destination),
}

/// Everything that a call passes.
#[derive(Clone)]
pub struct Arguments {
    pub this: Option<Address>,
    /// For the `Base` form of a constructor or destructor of a class with virtual bases.
    pub vtt: Value,
    pub fixed: SmallVec<[Operand; 4]>,
    /// A flat pointer to the further arguments of a variadic function.
    pub further: Value,
}

impl Arguments {
    pub fn new(this: Option<Address>) -> Self {
        Self { this, vtt: Value::NONE, fixed: SmallVec::new(), further: Value::NONE }
    }
}

/// A function as the ABI counts them, where a constructor or a destructor is several.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Variant {
    pub function: FunctionId,
    pub form: Form,
}

impl From<FunctionId> for Variant {
    fn from(function: FunctionId) -> Self {
        Self { function, form: Form::Complete }
    }
}
