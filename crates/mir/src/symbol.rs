//! How machine code names the module's functions and variables.

use wavesmith_ir::{FunctionId, GlobalId, Init, Linkage, Module, Symbol, Visibility};
use wavesmith_isa::Os;

/// What the linker or the driver fills in.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Named {
    Function(FunctionId),
    Global(GlobalId),
    /// A word of the descriptor of private memory.
    ScratchWord(u8),
}

impl From<Symbol> for Named {
    fn from(symbol: Symbol) -> Self {
        match symbol {
            Symbol::Function(id) => Self::Function(id),
            Symbol::Global(id) => Self::Global(id),
        }
    }
}

impl Named {
    pub fn symbol(self) -> Option<Symbol> {
        match self {
            Self::Function(id) => Some(Symbol::Function(id)),
            Self::Global(id) => Some(Symbol::Global(id)),
            Self::ScratchWord(_) => None,
        }
    }
}

/// Whether the symbol is sure to be in this code object, so that its distance from the code is known.
/// The address of any other is read from the global offset table.
pub fn is_local(module: &Module, symbol: Symbol) -> bool {
    let (linkage, visibility, is_defined) = match symbol {
        Symbol::Function(id) => {
            let function = &module.functions[id.index()];
            (function.linkage, function.visibility, function.is_defined())
        }
        Symbol::Global(id) => {
            let global = &module.globals[id.index()];
            (global.linkage, global.visibility, !matches!(global.init, Init::External))
        }
    };
    is_defined || linkage == Linkage::Internal || visibility != Visibility::Default
}

/// Graphics drivers make no global offset table, and patch the code with the address instead.
pub fn is_patched(module: &Module, symbol: Symbol, os: Os) -> bool {
    matches!(os, Os::Pal | Os::Mesa) && !is_local(module, symbol)
}
