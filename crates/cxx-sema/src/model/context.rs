//! Where the analysis stands, and the state of the function whose body it is in.

use rustc_hash::FxHashMap;
use wavesmith_cxx_ast::*;
use wavesmith_cxx_lex::{At, Name};
use wavesmith_support::id;

use super::scope::ScopeId;

#[derive(Clone, Copy, Default)]
pub struct Context {
    pub scope: ScopeId,
    /// The function whose body this is, or none.
    pub function: FunctionId,
    /// What `this` points to.
    pub this: Option<Ty>,
    /// The variable with static storage whose initialiser this is, or none.
    pub variable: VariableId,
    /// The side of the caller, which overload resolution prefers.
    pub side: Option<Side>,
    /// The rules of OpenCL C hold, and not those of C++.
    pub is_c: bool,
    /// This is the immediate context of a substitution, so an error is [`Soft`](crate::failure::Error::Soft).
    pub is_quiet: bool,
    pub is_unevaluated: bool,
    /// This is host code, in which what cannot be analysed has an unknown type.
    pub is_tolerant: bool,
    pub ignores_access: bool,
    pub allows_narrowing: bool,
    /// This is the condition of `if constexpr` or its like, in which `consteval` calls need no early evaluation.
    pub is_constant: bool,
    pub expansion: Option<Expansion>,
    /// What the calls so far may do, if someone wants to know.
    pub effects: Option<Effects>,
    /// A name has been found that depends on a template's parameters, whether or not they have arguments.
    pub uses_parameters: bool,
    /// A term has been made that only an instantiation can evaluate.
    pub is_dependent: bool,
    /// The call whose default argument this is, for `__builtin_LINE`.
    pub call_site: At,
}

/// The innermost pack expansion that is under way. It learns its length from the first pack that it meets.
#[derive(Clone, Copy, Default)]
pub struct Expansion {
    /// None while a pattern is tried for packs that have no elements yet.
    pub index: Option<usize>,
    pub length: Option<usize>,
    /// The element at hand stands for any number of elements.
    pub is_open: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Effects {
    pub may_throw: bool,
    pub is_nontrivial: bool,
}

id! {
    /// An initialised variable whose scope no jump may enter. Each knows the one before it.
    pub struct GuardId = "guard"
}

#[derive(Clone, Copy)]
pub struct Jump {
    pub at: At,
    pub guard: GuardId,
}

pub struct Label {
    pub id: LabelId,
    pub target: Option<Jump>,
    pub sources: Vec<Jump>,
}

pub struct Switch {
    pub ty: Ty,
    pub guard: GuardId,
    pub cases: Vec<(Case, At)>,
    pub default: LabelId,
}

/// What the `return` statements so far have given.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum Returned {
    #[default]
    Nothing,
    Always(VariableId),
    Various,
}

#[derive(Default)]
pub struct Frame {
    pub function: FunctionId,
    pub labels: FxHashMap<Name, Label>,
    pub label_count: u32,
    pub guards: Vec<(GuardId, VariableId)>,
    pub guard: GuardId,
    pub switch: Option<Switch>,
    pub can_break: bool,
    pub can_continue: bool,
    /// The variables from this one on are declared inside a loop or a `switch`, if one is open.
    pub first_in_loop: VariableId,
    pub returned: Returned,
    /// The result type as it is written, if it has a placeholder.
    pub placeholder: Option<Ty>,
    /// Statements that cannot lead to a kernel are skipped.
    pub skims: bool,
}

impl Frame {
    pub fn new_label(&mut self) -> LabelId {
        self.label_count += 1;
        LabelId(self.label_count - 1)
    }
}
