//! The macros that a file has defined.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::input::Text;

pub struct Macro {
    pub parameters: Vec<Parameter>,
    pub body: Text,
}

/// The macros that are defined, and the state of their expansion.
#[derive(Clone, Default)]
pub struct Macros {
    pub by_name: FxHashMap<String, Defined>,
    /// How many have been expanded, for `\@`.
    pub expansions: u64,
    /// After `.altmacro`, an argument may be `%expression` and a parameter needs no backslash.
    pub evaluates_arguments: bool,
    /// The number of the piece of inline assembly that is being read.
    pub piece: u64,
}

#[derive(Clone)]
pub struct Defined {
    pub definition: Arc<Macro>,
    /// How often it has been used, for `\+`.
    pub uses: u64,
    pub piece: u64,
}

impl Macros {
    /// The macros so far may be defined again, since inlining and unrolling copy their definitions.
    pub fn start_piece(&mut self) {
        self.piece += 1;
    }

    /// Counts a use of a macro, and gives it with the number of its earlier uses.
    pub fn call(&mut self, name: &str) -> Option<(Arc<Macro>, u64)> {
        let defined = self.by_name.get_mut(name)?;
        defined.uses += 1;
        Some((defined.definition.clone(), defined.uses - 1))
    }
}

#[derive(Default)]
pub struct Parameter {
    pub name: String,
    pub default: String,
    pub is_required: bool,
    pub takes_rest: bool,
}
