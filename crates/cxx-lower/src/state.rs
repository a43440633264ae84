//! What lowering remembers: of the module, of the IR function being built, and of the source function being walked.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use wavesmith_cxx_abi::{Thunk, VirtualPointer, Vtt};
use wavesmith_cxx_ast::{self as ast, ClassId, Definitions, Program, TextId, Ty, VariableId};
use wavesmith_cxx_lex::Flags;
use wavesmith_ir::{self as ir, Block, GlobalId, Module, StackSlot, Symbol, Type, Value};
use wavesmith_ir_build::{FunctionBuilder, Variable};
use wavesmith_isa::Target;
use wavesmith_support::{Diagnostic, Loc, Sources};

use crate::pieces::Pieces;
use crate::place::{Address, Choice, Operand, Place, Variant, Wanted};
use crate::positions::Positions;
use crate::summary::{Summary, Usage};
use crate::types::value_type;

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub flags: &'a Flags,
    /// With none, every builtin is accepted.
    pub target: Option<&'a Target>,
    /// Nothing will be linked with the result, so all that is not exported is internal.
    pub whole_program: bool,
    /// With the files, instructions get their positions in them.
    pub debug_sources: Option<&'a Sources<'a>>,
}

/// What an IR function is made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Routine {
    Plain(Variant),
    /// A kernel as the runtime launches it. OpenCL may call one as a `Plain` function too.
    Kernel(ast::FunctionId),
    Thunk(Variant, Thunk),
    /// What stands in a virtual table for a function that must not be called.
    Trap,
}

/// What an IR global is made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Data {
    Variable(VariableId),
    /// The pointer through which a `__managed__` variable is reached.
    Managed(VariableId),
    Guard(VariableId),
    Text(TextId),
    Constant(ast::ConstantId, Ty),
    Table(ClassId),
    Vtt(ClassId),
}

#[derive(Default)]
pub struct Symbols {
    pub routines: FxHashMap<Routine, ir::FunctionId>,
    pub data: FxHashMap<Data, GlobalId>,
    /// Declarations in different scopes may name one symbol.
    pub by_name: FxHashMap<String, Symbol>,
    /// What each function that has a body is made from.
    pub sources: FxHashMap<ir::FunctionId, Routine>,
    /// The functions that something calls or points to, and those of them that still need their bodies.
    pub required: FxHashSet<ir::FunctionId>,
    pub pending: VecDeque<(Routine, ir::FunctionId)>,
    pub virtual_pointers: FxHashMap<ClassId, Rc<[VirtualPointer]>>,
    pub vtts: FxHashMap<ClassId, Rc<Vtt>>,
    pub printf_formats: FxHashSet<String>,
    /// Whether each class holds a null pointer whose bits are not zero.
    pub nonzero_nulls: FxHashMap<ClassId, bool>,
}

/// What is known of a source function that has a body.
#[derive(Clone, Default)]
pub struct Known {
    pub summary: Option<Rc<Summary>>,
    /// The most [work](Lowering::work) that inlining it has taken.
    pub cost: usize,
    /// Its body is being walked, so a call of it is recursive.
    pub is_active: bool,
    pub is_recursive: bool,
}

/// An object that must be destroyed.
#[derive(Clone, Copy)]
pub struct Cleanup {
    pub address: Address,
    pub ty: Ty,
    /// The variable whose scope it lives in, or none.
    pub variable: VariableId,
    /// Says whether it was constructed, if that happens in one branch of an expression. Otherwise none.
    pub flag: Variable,
}

/// How many cleanups of each kind are pending at some point.
#[derive(Clone, Copy, PartialEq, Default)]
pub struct Depth {
    pub variables: usize,
    pub temporaries: usize,
}

/// Where `break`, `continue` or `return` leads. The block is none until something jumps to it.
#[derive(Clone, Copy, Default)]
pub struct Exit {
    pub block: Block,
    pub depth: Depth,
}

#[derive(Clone, Copy, Default)]
pub struct FloatMode {
    pub flags: ir::Flags,
    /// A product and a sum in one expression become one operation that may be fused.
    pub fuses: bool,
    /// Division and square roots of `float` may be as inexact as OpenCL allows.
    pub is_loose: bool,
}

/// One walk over the body of a source function, which is inlined unless it is the outermost.
pub struct Frame {
    pub function: ast::FunctionId,
    pub summary: Rc<Summary>,
    /// The call's location, which code from the built-in headers takes.
    pub loc: Loc,
    pub is_library: bool,
    pub float: FloatMode,
    pub this: Option<Address>,
    /// The object that the innermost aggregate initialiser is filling.
    pub record: Option<Address>,
    pub further_arguments: Value,
    pub wanted: Wanted,
    /// The variable that lives in the result's place, or none.
    pub named_result: VariableId,
    /// The variable whose initialiser is being lowered, or none.
    pub declaring: VariableId,
    /// Set by a `return` that every path reaches. It leaves the block open, and the rest of the body is skipped.
    pub returned: Option<Operand>,
    pub on_return: Exit,
    pub on_break: Exit,
    pub on_continue: Exit,
    pub labels: Vec<Block>,
    /// How many branches, loops and statement expressions are around this point.
    pub nesting: u32,
    /// How many branches of the current full expression are around this point.
    pub branches: u32,
}

impl Frame {
    /// A frame for code that belongs to no body.
    pub fn new(summary: Rc<Summary>, loc: Loc) -> Self {
        Self {
            function: ast::FunctionId::NONE,
            summary,
            loc,
            is_library: false,
            float: FloatMode::default(),
            this: None,
            record: None,
            further_arguments: Value::NONE,
            wanted: Wanted::Operand,
            named_result: VariableId::NONE,
            declaring: VariableId::NONE,
            returned: None,
            on_return: Exit::default(),
            on_break: Exit::default(),
            on_continue: Exit::default(),
            labels: Vec::new(),
            nesting: 0,
            branches: 0,
        }
    }
}

/// The tables of the IR function being built.
#[derive(Default)]
pub struct Tables {
    /// The placeholder of each alloca, in ascending order. The allocas go into a block that precedes all others.
    pub slots: Vec<(Value, StackSlot)>,
    /// The [flags](Cleanup::flag) of cleanups, which that block clears.
    pub flags: Vec<Variable>,
    pub choices: Vec<Choice>,
    pub lane_lists: Vec<u16>,
    pub variable_cleanups: Vec<Cleanup>,
    pub temporary_cleanups: Vec<Cleanup>,
    /// The addresses of functions. One that is only called through has been inlined, and needs no body.
    pub function_addresses: Vec<Value>,
    pub inlined_calls: usize,
    pub inlining_depth: u32,
}

pub struct Lowering<'a> {
    pub definitions: &'a mut dyn Definitions,
    pub settings: Settings<'a>,
    pub module: Module,
    pub symbols: Symbols,
    pub pieces: Pieces,
    /// Indexed by source function.
    pub known: Vec<Known>,
    /// These two are indexed by variable. A function is never inlined into itself, so one entry each is enough.
    pub usages: Vec<Usage>,
    pub bindings: Vec<Option<Place>>,
    /// The [work](Self::work) of the functions that are finished.
    pub finished_work: usize,
    pub b: FunctionBuilder,
    pub tables: Tables,
    pub frame: Frame,
    pub positions: Option<Positions<'a>>,
}

impl<'a> Lowering<'a> {
    pub fn new(definitions: &'a mut dyn Definitions, settings: Settings<'a>) -> Self {
        Self {
            definitions,
            settings,
            module: Module::default(),
            symbols: Symbols::default(),
            pieces: Pieces::default(),
            known: Vec::new(),
            usages: Vec::new(),
            bindings: Vec::new(),
            finished_work: 0,
            b: FunctionBuilder::default(),
            tables: Tables::default(),
            frame: Frame::new(Rc::default(), Loc::NONE),
            positions: settings.debug_sources.map(Positions::new),
        }
    }

    #[inline]
    pub fn program(&self) -> &Program {
        self.definitions.program()
    }

    #[inline]
    pub fn type_of(&self, ty: Ty) -> Type {
        value_type(self.program(), ty)
    }

    pub fn is_hip(&self) -> bool {
        self.settings.flags.is_hip()
    }

    /// Gives what is emitted next this location, or the call's if it is none.
    #[inline]
    pub fn locate(&mut self, loc: Loc) {
        self.b.loc = if loc.is_some() { loc } else { self.frame.loc };
    }

    /// An error at the current location.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Diagnostic::error(self.b.loc, message)
    }

    /// A measure of the time that the current IR function has taken. Calls that emit nothing count too.
    pub fn work(&self) -> usize {
        self.b.body.insts.len() + self.tables.inlined_calls
    }
}
