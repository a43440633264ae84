//! Namespaces, classes, enumerations, functions and variables.

use std::rc::Rc;

use wavesmith_cxx_lex::{Contraction, Name};
use wavesmith_support::Loc;

use crate::constant::Constant;
use crate::ids::{
    Args, ClassId, EnumId, ExprId, FieldId, FunctionId, NamespaceId, StmtId, TemplateId, VariableId,
};
use crate::operator::DeclName;
use crate::scalar::Scalar;
use crate::types::Ty;

/// What a declaration is a member of, as its mangled name has it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Owner {
    Namespace(NamespaceId),
    Class(ClassId),
    Function(FunctionId),
    /// Only a closure: it stands in the initialiser of this variable with static storage.
    Variable(VariableId),
}

#[derive(Debug)]
pub struct Namespace {
    /// None for the global namespace and for an unnamed one.
    pub name: Name,
    /// None for the global namespace.
    pub parent: NamespaceId,
    pub is_inline: bool,
}

/// The template of which something is a specialisation, with the primary template's arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Specialisation {
    pub template: TemplateId,
    pub args: Args,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Access {
    Public,
    Protected,
    Private,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ClassKey {
    Struct,
    Class,
    Union,
}

#[derive(Clone, Copy, Debug)]
pub struct Base {
    pub class: ClassId,
    pub is_virtual: bool,
    pub access: Access,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct ClassFlags: u16 {
        /// It has its members and its layout.
        const COMPLETE = 1;
        /// It declares or inherits a virtual function.
        const POLYMORPHIC = 1 << 1;
        /// A POD by the rules of C++03, so that nothing may be placed in its tail padding.
        const POD_FOR_LAYOUT = 1 << 2;
        /// Its copy and move constructors and its destructor are trivial or deleted, and one of the constructors
        /// is not deleted. Any other class is passed and returned in memory, at an address that stays the same.
        const TRIVIAL_FOR_CALLS = 1 << 3;
        const PACKED = 1 << 4;
        const FINAL = 1 << 5;
        /// It follows C, where a struct with no members has no size.
        const FROM_C = 1 << 6;
        /// It holds something of an unknown type, and so has no layout.
        const HOST_ONLY = 1 << 7;
        /// It or a subobject has a `mutable` member.
        const HAS_MUTABLE = 1 << 8;
    }
}

#[derive(Debug)]
pub struct Class {
    /// Its own name, or the typedef's that names it for linkage, or none.
    pub name: Name,
    pub owner: Owner,
    pub loc: Loc,
    pub key: ClassKey,
    pub specialisation: Option<Specialisation>,
    /// How many before it in its owner look the same: local classes of its name, unnamed classes, or closures
    /// of its signature.
    pub discriminator: u32,
    /// For a closure, the function type of its call operator. That is a pattern if the lambda is generic.
    pub closure: Option<Ty>,
    pub flags: ClassFlags,
    pub bases: Vec<Base>,
    /// In order, with unnamed bit fields and the members that hold anonymous structs and unions.
    pub fields: Vec<FieldId>,
    /// The virtual functions that it declares, in order. An implicit destructor comes last.
    pub virtual_functions: Vec<FunctionId>,
    /// Its destructor, unless that is trivial.
    pub destructor: Option<FunctionId>,
    /// What `alignas` asks for, or 0.
    pub align: u32,
    /// The limit of `#pragma pack`.
    pub packing: Option<u32>,
    pub layout: Layout,
}

impl Class {
    pub fn new(name: Name, owner: Owner, loc: Loc, key: ClassKey) -> Self {
        Self {
            name,
            owner,
            loc,
            key,
            specialisation: None,
            discriminator: 0,
            closure: None,
            flags: ClassFlags::empty(),
            bases: Vec::new(),
            fields: Vec::new(),
            virtual_functions: Vec::new(),
            destructor: None,
            align: 0,
            packing: None,
            layout: Layout::default(),
        }
    }

    pub fn is_union(&self) -> bool {
        self.key == ClassKey::Union
    }
}

/// Where a class's parts lie, in bytes.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub size: u64,
    pub align: u32,
    /// The size without the tail padding that another object may use. It is 0 for an empty class.
    pub data_size: u64,
    pub non_virtual_size: u64,
    pub non_virtual_align: u32,
    pub is_empty: bool,
    /// The size of the largest empty class among itself and its subobjects, or 0.
    pub largest_empty_size: u64,
    /// It has a pointer to a virtual table, at offset 0.
    pub is_dynamic: bool,
    /// The base whose virtual table it shares, and whether that base is virtual.
    pub primary_base: Option<(ClassId, bool)>,
    /// For each direct base. That of a virtual base holds only in a complete object.
    pub base_offsets: Vec<u64>,
    /// Each direct or indirect virtual base with its offset in a complete object, in order of construction.
    pub virtual_bases: Vec<(ClassId, u64)>,
}

#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub class: ClassId,
    /// Its place among its class's fields.
    pub index: u32,
    pub loc: Loc,
    pub ty: Ty,
    /// The width of a bit field.
    pub width: Option<u32>,
    /// What `alignas` asks for, or 0.
    pub align: u32,
    /// The alignment that a typedef gives its type in place of the natural one, or 0.
    pub type_align: u32,
    pub is_packed: bool,
    pub is_mutable: bool,
    pub no_unique_address: bool,
    /// From the start of the class, once that is laid out.
    pub bit_offset: u64,
}

impl Field {
    pub fn offset(&self) -> u64 {
        self.bit_offset / 8
    }

    pub fn is_unnamed_bit_field(&self) -> bool {
        self.name.is_none() && self.width.is_some()
    }
}

#[derive(Debug)]
pub struct Enum {
    /// Its own name, or the typedef's that names it for linkage, or none.
    pub name: Name,
    pub owner: Owner,
    pub loc: Loc,
    pub discriminator: u32,
    pub underlying: Scalar,
    /// The type that it promotes to.
    pub promoted: Scalar,
    pub is_scoped: bool,
    pub has_fixed_type: bool,
    pub enumerators: Vec<(Name, i128)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Linkage {
    External,
    /// Declared `static`, or a `const` variable that is not `extern`. The mangled name has an `L`.
    Static,
    /// In an unnamed namespace, or local to something that other units cannot name.
    Internal,
    /// Inline or implicitly instantiated: each unit that uses it defines it.
    Inline,
    /// Explicitly instantiated or `weak`: defined even if unused, and others may define it too.
    Weak,
}

/// Where a function can run. Every function of OpenCL that is no kernel is `Device`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Side {
    Host,
    Device,
    Both,
    Kernel,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct FunctionFlags: u32 {
        /// A member that is not static, or a constructor or destructor.
        const HAS_THIS = 1;
        /// Its symbol is its plain name.
        const UNMANGLED = 1 << 1;
        const CONSTEXPR = 1 << 2;
        const CONSTEVAL = 1 << 3;
        const VIRTUAL = 1 << 4;
        const PURE = 1 << 5;
        const FINAL = 1 << 6;
        const DELETED = 1 << 7;
        const EXPLICIT = 1 << 8;
        /// Declared by the compiler, or `= default`.
        const DEFAULTED = 1 << 9;
        /// A special member that does no more than copy bytes.
        const TRIVIAL = 1 << 10;
        const ALWAYS_INLINE = 1 << 11;
        const NO_INLINE = 1 << 12;
        const NO_RETURN = 1 << 13;
        /// `__attribute__((used))`.
        const USED = 1 << 14;
        /// It comes from the built-in headers.
        const LIBRARY = 1 << 15;
    }
}

/// The attributes that bound a kernel's launches and registers.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct LaunchAttributes {
    pub required_workgroup_size: Option<[u32; 3]>,
    pub flat_workgroup_size: Option<(u32, u32)>,
    pub waves_per_eu: Option<(u32, Option<u32>)>,
    pub max_vgprs: Option<u32>,
    pub max_sgprs: Option<u32>,
}

#[derive(Debug)]
pub struct Function {
    pub name: DeclName,
    pub owner: Owner,
    pub loc: Loc,
    /// Its function type, with a result of `auto` replaced once it is known.
    pub ty: Ty,
    pub specialisation: Option<Specialisation>,
    pub linkage: Linkage,
    pub side: Side,
    pub flags: FunctionFlags,
    /// The symbol that an `asm` label gives it, or none.
    pub symbol: Name,
    /// The virtual functions of its bases that it overrides, the nearest on each path.
    pub overrides: Vec<FunctionId>,
    /// None until it is asked for, and for good if the program only declares it.
    pub body: Option<Rc<Body>>,
}

/// The part of the object that a constructor initialises.
#[derive(Clone, Debug)]
pub enum Subobject {
    /// A delegating constructor initialises it all.
    Whole,
    /// Only the constructor of a complete object runs this.
    VirtualBase(ClassId),
    /// An index into the class's bases.
    Base(u32),
    /// The last field, inside the anonymous structs and unions before it.
    Field(Vec<FieldId>),
}

/// A destructor runs its statements, and then destroys the fields and bases whose classes have a destructor.
/// The members of a union, anonymous or not, are not destroyed.
#[derive(Debug)]
pub struct Body {
    pub parameters: Vec<VariableId>,
    /// A constructor's, in the order in which they run. Each is a full expression. What is absent is left alone.
    pub initialisers: Vec<(Subobject, ExprId)>,
    pub statement: StmtId,
    pub label_count: u32,
    /// The local variable that every `return` gives, and that may therefore live where the result goes. Each
    /// such `return` still holds the copy, which is to be skipped along with the variable's destruction.
    pub named_result: Option<VariableId>,
    /// For a virtual destructor, the `operator delete` that its deleting form calls.
    pub deallocator: Option<FunctionId>,
    pub contraction: Contraction,
    pub launch: LaunchAttributes,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Storage {
    /// A local variable, or a temporary whose life one extends.
    Automatic,
    Parameter,
    /// Static storage in global memory: `__device__`, `__managed__`, OpenCL's `global`, or a local `static`.
    Global,
    /// `__constant__`, OpenCL's `constant`, or a constant of the host that device code refers to.
    Constant,
    /// `__shared__`, or OpenCL's `local`. If it is only declared, it is the dynamic part of the LDS.
    Shared,
    /// Static storage on the host.
    Host,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct VariableFlags: u16 {
        /// The program defines it, and does not only declare it.
        const DEFINED = 1;
        const UNMANGLED = 1 << 1;
        const CONSTEXPR = 1 << 2;
        /// Constant expressions may read it, if it turns out to have a `value`.
        const READABLE_IN_CONSTANTS = 1 << 3;
        /// Marked for the device at namespace or class scope, so that a host program may find it by name.
        const VISIBLE_TO_HOST = 1 << 4;
        const MANAGED = 1 << 5;
        const USED = 1 << 6;
    }
}

#[derive(Debug)]
pub struct Variable {
    /// None for one that the compiler made.
    pub name: Name,
    pub owner: Owner,
    pub loc: Loc,
    /// In OpenCL it has the variable's address space, and in HIP none.
    pub ty: Ty,
    pub storage: Storage,
    pub linkage: Linkage,
    pub flags: VariableFlags,
    pub specialisation: Option<Specialisation>,
    /// How many static variables of its name its function has before it.
    pub discriminator: u32,
    /// The alignment that an attribute gives it in place of its type's, or 0.
    pub align: u32,
    /// A prvalue of its type, or a glvalue if it is a reference. None leaves it uninitialised, or zero if static.
    pub initialiser: ExprId,
    /// The initialiser's value, if that is constant and the variable is static or readable in constants.
    pub value: Option<Constant>,
}

impl Variable {
    pub fn new(name: Name, owner: Owner, loc: Loc, ty: Ty, storage: Storage) -> Self {
        Self {
            name,
            owner,
            loc,
            ty,
            storage,
            linkage: Linkage::Internal,
            flags: VariableFlags::DEFINED,
            specialisation: None,
            discriminator: 0,
            align: 0,
            initialiser: ExprId::NONE,
            value: None,
        }
    }

    pub fn is_local(&self) -> bool {
        matches!(self.storage, Storage::Automatic | Storage::Parameter)
    }
}

/// What a unit exports, or a name expression names.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Symbol {
    Function(FunctionId),
    Variable(VariableId),
}

/// A named type, where classes and enumerations are treated alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Tag {
    Class(ClassId),
    Enum(EnumId),
}
