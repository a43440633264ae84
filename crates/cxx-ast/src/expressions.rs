//! Typed expressions.
//!
//! As in C++17, a glvalue names an object, and a prvalue of class or array type initialises one: its user says
//! where. No expression has a reference type. Default arguments and default member initialisers are shared
//! between their uses, so one node may be reached several times, even in one function.

use wavesmith_support::Loc;

use crate::ids::{
    BuiltinId, ClassId, ConstantId, ErrorId, ExprId, FieldId, FunctionId, List, StmtId, TextId, VariableId,
};
use crate::types::Ty;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Category {
    Prvalue,
    Lvalue,
    Xvalue,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    pub category: Category,
    /// None in the built-in headers.
    pub loc: Loc,
}

impl Expr {
    pub fn is_glvalue(&self) -> bool {
        self.category != Category::Prvalue
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum UnaryOp {
    Negate,
    Complement,
    /// Of a `bool`.
    Not,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    /// The amount may be any integer type with as many lanes. In OpenCL it counts modulo the width.
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

/// A conversion of one prvalue to another.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cast {
    /// Between arithmetic types and enumerations, `bool` included, or each lane of a vector.
    Number,
    /// A pointer or member pointer, to whether it is not null.
    IsNotNull,
    PointerToInteger,
    IntegerToPointer,
    /// Between pointer types, perhaps in other address spaces, or between member pointer types of one class.
    Pointer,
    /// Evaluates the operand for its effects, and gives a null pointer or member pointer.
    Null,
    /// A scalar of the element type, to every lane.
    Splat,
    /// The same bits as another type of the same size. A vector of three lanes has the size of four.
    /// An operand of class or array type is a glvalue.
    Bits,
    /// Evaluates an operand of any category for its effects. It is no prvalue of class or array type.
    Void,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee {
    Direct(FunctionId),
    /// The final overrider of this function in the object. A destructor is that of the complete object.
    Virtual(FunctionId),
    /// The form of this virtual destructor that also frees the object.
    Deleting(FunctionId),
    /// A prvalue that points to a function.
    Pointer(ExprId),
    /// A prvalue that points to a member function of the object's class.
    MemberPointer(ExprId),
}

/// Where no order is stated, operands are evaluated from left to right.
#[derive(Clone, Copy, Debug)]
pub enum ExprKind {
    // Constants. All are prvalues, but for `Text`, `Function` and a `Constant` that is a glvalue.
    /// An integer or enumeration that needs no more than 64 bits: the low bits of its value, which its type's
    /// sign extends.
    Int(u64),
    /// The bits, in the format of its type.
    Float(u64),
    /// A prvalue's value, or a glvalue's address.
    Constant(ConstantId),
    /// Zero-initialises any type. A pointer becomes null, which is not zero in every address space.
    Zero,
    /// Default-initialises a type for which that does nothing.
    Uninitialised,
    Text(TextId),
    Function(FunctionId),

    // Objects.
    /// The variable, or what it refers to.
    Variable(VariableId),
    /// A prvalue that points to the object of the function, or of the innermost [`Self::WithThis`].
    This,
    /// A field of a glvalue of the field's own class, or what that field refers to. It may be a bit field.
    Field(ExprId, FieldId),
    /// An element of a glvalue array, by any integer type.
    Element(ExprId, ExprId),
    /// What a pointer points to.
    Deref(ExprId),
    /// The field of a glvalue that a member pointer of the same class selects.
    FieldThrough(ExprId, ExprId),
    /// The same object as a glvalue of another type, or category.
    Reinterpret(ExprId),
    /// An xvalue: the temporary that this prvalue initialises, destroyed at the end of the full expression.
    Temporary(ExprId),
    /// A temporary that lives as long as a reference or a block. It is this variable, which has no declaration
    /// and no initialiser of its own, and is initialised here by the prvalue. If it is automatic, it is destroyed
    /// with the variables of the enclosing block.
    Extended(VariableId, ExprId),
    /// A lane of a vector, by any integer type. It is a glvalue if the vector is.
    Lane(ExprId, ExprId),
    /// Lanes of a vector, as another vector. It is a glvalue if the vector is. A lane past the last is undefined.
    Swizzle(ExprId, List<u16>),

    // Conversions.
    /// Reads a glvalue. For a class or an array it is a trivial copy.
    Load(ExprId),
    /// A pointer to a glvalue, in the address space that the pointer's type names.
    AddressOf(ExprId),
    /// A pointer to the first element of a glvalue array.
    Decay(ExprId),
    Cast(Cast, ExprId),
    /// From a glvalue, a pointer or a member pointer of the class `derived` to one of its direct base with this
    /// index. Null stays null. The base may be virtual, but not for a member pointer.
    ToBase {
        operand: ExprId,
        derived: ClassId,
        base: u32,
    },
    /// The reverse, for a base that is not virtual.
    ToDerived {
        operand: ExprId,
        derived: ClassId,
        base: u32,
    },

    // Operators.
    Unary(UnaryOp, ExprId),
    /// On scalars or vectors of the result's type.
    Binary(BinaryOp, ExprId, ExprId),
    /// On two numbers, enumerations, pointers or member pointers of one type, giving a `bool`. On vectors it gives a
    /// vector of integers that are all ones where it holds.
    Compare(Comparison, ExprId, ExprId),
    /// A pointer, moved on or back by a count of elements of any integer type. `void` counts as one byte.
    Offset {
        pointer: ExprId,
        count: ExprId,
        is_backward: bool,
    },
    /// The elements between two pointers of one type.
    Distance(ExprId, ExprId),
    /// `&&` on two `bool`s.
    And(ExprId, ExprId),
    Or(ExprId, ExprId),
    /// Evaluates the first, which is `void`, and gives the second.
    Comma(ExprId, ExprId),
    /// A `bool`, and two branches of the result's type and category. A branch that is `Invalid` may differ.
    Conditional(ExprId, ExprId, ExprId),
    /// OpenCL's `?:` on vectors, which evaluates all three and selects each lane by the sign of the first.
    Select(ExprId, ExprId, ExprId),
    /// Evaluates `value` and then `target`, and gives the target. The value is a prvalue of the target's type, but
    /// for a class or an array it is a glvalue, whose bytes are copied.
    Assign {
        target: ExprId,
        value: ExprId,
    },
    /// Evaluates `value` and then `target`, and gives the target. The target is read and converted to the type of
    /// the computation, and the result is converted back. `value` has that type, unless it is the amount of a
    /// shift, or the count that is added to or subtracted from a pointer.
    Update {
        op: BinaryOp,
        target: ExprId,
        value: ExprId,
        computation: Ty,
    },
    /// `++` or `--` on a number, a vector or a pointer. The prefix form gives the target, and the postfix form its
    /// old value.
    Step {
        target: ExprId,
        is_decrement: bool,
        is_postfix: bool,
    },

    // Calls.
    /// `object` is a glvalue of the callee's class, or none. A reference parameter has a glvalue, and any other a
    /// prvalue of its type; the caller destroys it at the end of the full expression. The object comes first, or
    /// with `is_right_to_left` last. A result that is a reference makes the call a glvalue.
    Call {
        callee: Callee,
        object: ExprId,
        arguments: List<ExprId>,
        is_right_to_left: bool,
    },
    /// The arguments are as `cxx-builtin` asked. Those that must be constants are `Int`, `Float` or `Constant`.
    Builtin(BuiltinId, List<ExprId>),

    // Initialisers, which are all prvalues.
    /// Calls a constructor that is not trivial, perhaps after zero-initialising the object.
    Construct {
        constructor: FunctionId,
        arguments: List<ExprId>,
        zeroes_first: bool,
    },
    /// A class that is no union: its direct bases and then all its fields, in place and in order. A field that is
    /// a reference has a glvalue.
    Record(List<ExprId>),
    /// A union with this active member. The rest of its bytes are zero.
    Union(FieldId, ExprId),
    /// An array's first elements, in place and in order. `rest` is evaluated for each of the others, if there are
    /// any. A string literal that initialises an array is a [`Self::Constant`].
    Array {
        elements: List<ExprId>,
        rest: ExprId,
    },
    /// A vector from scalars and vectors of its element type, whose lanes add up to its own.
    Vector(List<ExprId>),
    /// A default member initialiser inside a `Record` or `Union`: `this` is the object that the innermost of those
    /// is initialising.
    WithThis(ExprId),
    /// Initialises what a pointer points to with `value`, and gives the pointer. With a count, a `size_t` that is
    /// evaluated second, it initialises so many elements, each with `value`.
    ConstructAt {
        pointer: ExprId,
        count: ExprId,
        value: ExprId,
    },
    /// Runs the destructors of so many elements at a pointer, the last first.
    DestroyElements {
        pointer: ExprId,
        count: ExprId,
    },

    // The rest.
    /// Initialises this automatic variable, which needs no destructor, and gives the expression.
    Let(VariableId, ExprId),
    /// GNU's `({ … })`. The result is a prvalue or none, and is evaluated inside the block.
    Statements(List<StmtId>, ExprId),
    /// What only the host can do, such as `throw`. It is an error to compile it or to evaluate it.
    Invalid(ErrorId),
}
