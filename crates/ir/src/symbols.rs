//! Questions about a module's functions and variables, and what refers to them.

use rustc_hash::FxHashSet;

use crate::ids::{FunctionId, GlobalId};
use crate::inst::Inst;
use crate::module::{Init, Linkage, Module, Symbol};
use crate::opcode::Opcode;
use crate::types::{Space, Type};

impl Inst {
    /// The function or variable that it names, if any.
    #[inline]
    pub fn referent(&self) -> Option<Symbol> {
        match self.op {
            Opcode::Call | Opcode::FunctionAddr => Some(Symbol::Function(self.function())),
            Opcode::GlobalAddr => Some(Symbol::Global(self.global())),
            _ => None,
        }
    }

    /// Makes it name another function or variable.
    pub fn set_referent(&mut self, symbol: Symbol) {
        self.payload = match symbol {
            Symbol::Function(id) => id.into(),
            Symbol::Global(id) => id.into(),
        };
    }
}

impl Symbol {
    /// The instruction that gives its address.
    pub fn address(self, ty: Type) -> Inst {
        match self {
            Self::Function(id) => Inst::new(Opcode::FunctionAddr, ty, &[]).with(id),
            Self::Global(id) => Inst::new(Opcode::GlobalAddr, ty, &[]).with(id),
        }
    }
}

impl Module {
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> + use<> {
        let functions = (0..self.functions.len()).map(|index| Symbol::Function(FunctionId::new(index)));
        functions.chain((0..self.globals.len()).map(|index| Symbol::Global(GlobalId::new(index))))
    }

    pub fn name_of(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(id) => &self.functions[id.index()].name,
            Symbol::Global(id) => &self.globals[id.index()].name,
        }
    }

    pub fn defines(&self, symbol: Symbol) -> bool {
        match symbol {
            Symbol::Function(id) => self.functions[id.index()].is_defined(),
            Symbol::Global(id) => !matches!(self.globals[id.index()].init, Init::External),
        }
    }

    /// Whether other modules can refer to it.
    pub(crate) fn exports(&self, symbol: Symbol) -> bool {
        let linkage = match symbol {
            Symbol::Function(id) => self.functions[id.index()].linkage,
            Symbol::Global(id) => self.globals[id.index()].linkage,
        };
        linkage != Linkage::Internal
    }

    /// Visits what a function's body or a variable's initialiser names, with repeats.
    pub fn each_reference(&self, symbol: Symbol, visit: impl FnMut(Symbol)) {
        match symbol {
            Symbol::Function(id) => {
                self.functions[id.index()].body.insts.iter().filter_map(Inst::referent).for_each(visit)
            }
            Symbol::Global(id) => {
                if let Init::Data { addresses, .. } = &self.globals[id.index()].init {
                    addresses.iter().map(|address| address.target).for_each(visit);
                }
            }
        }
    }

    /// What the module uses and does not define, in order, other than dynamic LDS.
    pub fn missing(&self) -> Vec<Symbol> {
        let is_dynamic_lds =
            |symbol| matches!(symbol, Symbol::Global(id) if self.globals[id.index()].space == Space::LOCAL);
        let mut missing: Vec<_> =
            self.symbols().filter(|&symbol| !self.defines(symbol) && !is_dynamic_lds(symbol)).collect();
        if !missing.is_empty() {
            let mut used = FxHashSet::default();
            self.symbols()
                .for_each(|symbol| self.each_reference(symbol, |reference| _ = used.insert(reference)));
            missing.retain(|symbol| used.contains(symbol));
        }
        missing
    }
}
