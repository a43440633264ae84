//! Joins modules: copies into one module the definitions that it reaches in others.
//!
//! A definition in the module itself always wins, and then the first library's. What is copied
//! becomes internal, so that the middle end may inline and drop it.

use rustc_hash::{FxHashMap, FxHashSet};
use wavesmith_support::{Diagnostic, Result};

use crate::{
    Function, FunctionId, Global, GlobalId, Init, Inst, Linkage, Module, Opcode, Payload, Space, Symbol,
    Visibility,
};

impl Inst {
    /// The function or variable that it names, if any.
    pub fn referent(&self) -> Option<Symbol> {
        match self.op {
            Opcode::Call | Opcode::FunctionAddr => Some(Symbol::Function(self.function())),
            Opcode::GlobalAddr => Some(Symbol::Global(self.global())),
            _ => None,
        }
    }
}

impl Symbol {
    /// The instruction that gives its address.
    pub fn address(self, ty: crate::Type) -> Inst {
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

    fn exports(&self, symbol: Symbol) -> bool {
        Linkage::Internal
            != match symbol {
                Symbol::Function(id) => self.functions[id.index()].linkage,
                Symbol::Global(id) => self.globals[id.index()].linkage,
            }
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

    /// Defines what `libraries` can of the symbols that the module uses. Others stay undefined.
    pub fn link(&mut self, libraries: &[Module]) -> Result<()> {
        self.printf_formats.extend(libraries.iter().flat_map(|library| library.printf_formats.clone()));
        let mut offered = FxHashMap::default();
        for (index, library) in libraries.iter().enumerate() {
            for symbol in
                library.symbols().filter(|&symbol| library.defines(symbol) && library.exports(symbol))
            {
                offered.entry(library.name_of(symbol)).or_insert((index, symbol));
            }
        }
        let names = self
            .symbols()
            .map(|symbol| (self.name_of(symbol).to_owned(), self.exports(symbol).then_some(symbol)));
        let names = names.collect();
        let missing = self.missing();
        let mut linker = Linker {
            module: self,
            libraries,
            offered,
            names,
            copies: FxHashMap::default(),
            work: Vec::new(),
        };
        missing.into_iter().for_each(|symbol| linker.request(symbol));
        while let Some((library, original, copy)) = linker.work.pop() {
            linker.copy(library, original, copy)?;
        }
        Ok(())
    }
}

struct Linker<'a> {
    module: &'a mut Module,
    libraries: &'a [Module],
    /// The library and symbol that define each name.
    offered: FxHashMap<&'a str, (usize, Symbol)>,
    /// Every name in the module, with its symbol unless libraries cannot see that.
    names: FxHashMap<String, Option<Symbol>>,
    /// What each library's symbols have become.
    copies: FxHashMap<(usize, Symbol), Symbol>,
    work: Vec<(usize, Symbol, Symbol)>,
}

/// Checks that code written against one symbol can use the other.
fn require_alike(a: (&Module, Symbol), b: (&Module, Symbol)) -> Result<()> {
    let describe = |(module, symbol): (&Module, Symbol)| match symbol {
        Symbol::Function(id) => {
            let function = &module.functions[id.index()];
            let params: Vec<_> = function.params.iter().map(|param| param.ty).collect();
            (function.loc, Ok((function.convention, params, function.results.clone())))
        }
        Symbol::Global(id) => (module.globals[id.index()].loc, Err(module.globals[id.index()].space)),
    };
    let (here, expected) = describe(a);
    let (there, found) = describe(b);
    if expected == found {
        return Ok(());
    }
    let message = format!("`{}` has another type in a linked module", a.0.name_of(a.1));
    Err(Diagnostic::error(here, message).note(there, "this is the other one"))
}

impl Linker<'_> {
    /// Queues the definition of an undefined symbol of the module, if there is one.
    fn request(&mut self, symbol: Symbol) {
        if let Some((library, original)) = self.offered.remove(self.module.name_of(symbol)) {
            self.work.push((library, original, symbol));
        }
    }

    /// The module's symbol for one that a library's definition uses.
    fn translate(&mut self, index: usize, original: Symbol) -> Result<Symbol> {
        if let Some(&copy) = self.copies.get(&(index, original)) {
            return Ok(copy);
        }
        let library = &self.libraries[index];
        let name = library.name_of(original);
        let is_shared = library.exports(original);
        let copy = match self.names.get(name) {
            Some(&Some(known)) if is_shared => {
                require_alike((self.module, known), (library, original))?;
                known
            }
            _ => self.declare(index, original),
        };
        self.copies.insert((index, original), copy);
        if is_shared && !self.module.defines(copy) && self.module.name_of(copy) == name {
            self.request(copy);
        } else if !self.module.defines(copy) && library.defines(original) {
            self.work.push((index, original, copy));
        }
        Ok(copy)
    }

    fn declare(&mut self, index: usize, original: Symbol) -> Symbol {
        let library = &self.libraries[index];
        let mut name = library.name_of(original).to_owned();
        let is_shared = library.exports(original);
        while self.names.contains_key(&name) || (!is_shared && self.offered.contains_key(&*name)) {
            name = format!("{name}.{}", self.names.len());
        }
        let copy = match original {
            Symbol::Function(id) => {
                let Function { loc, linkage, convention, ref params, ref results, .. } =
                    library.functions[id.index()];
                let params = params.clone();
                let results = results.clone();
                let declaration = Function {
                    name: name.clone(),
                    loc,
                    linkage,
                    convention,
                    params,
                    results,
                    ..Function::default()
                };
                self.module.functions.push(declaration);
                Symbol::Function(FunctionId::new(self.module.functions.len() - 1))
            }
            Symbol::Global(id) => {
                let Global { loc, linkage, space, constant, size, align, is_barriers, .. } =
                    library.globals[id.index()];
                self.module.globals.push(Global {
                    name: name.clone(),
                    loc,
                    linkage,
                    space,
                    constant,
                    size,
                    align,
                    is_barriers,
                    ..Global::default()
                });
                Symbol::Global(GlobalId::new(self.module.globals.len() - 1))
            }
        };
        self.names.insert(name, is_shared.then_some(copy));
        copy
    }

    fn copy(&mut self, index: usize, original: Symbol, copy: Symbol) -> Result<()> {
        let library = &self.libraries[index];
        require_alike((self.module, copy), (library, original))?;
        let name = self.module.name_of(copy).to_owned();
        let linkage = Linkage::Internal;
        let visibility = Visibility::Default;
        match (original, copy) {
            (Symbol::Function(from), Symbol::Function(to)) => {
                let mut function =
                    Function { name, linkage, visibility, ..library.functions[from.index()].clone() };
                // A library names the features that it needs, and serves any processor that has them.
                function.attributes.target_features.clear();
                for inst in &mut function.body.insts {
                    if let Some(symbol) = inst.referent() {
                        let (Symbol::Function(FunctionId(id)) | Symbol::Global(GlobalId(id))) =
                            self.translate(index, symbol)?;
                        inst.payload = Payload::position(id);
                    } else if inst.op == Opcode::CallIndirect
                        && let Some(signature) = inst.signature()
                    {
                        self.module.signatures.push(library.signatures[signature].clone());
                        inst.payload = Payload::signature(Some(self.module.signatures.len() - 1));
                    } else if inst.op == Opcode::InlineAsm {
                        self.module.inline_asm.push(library.inline_asm[inst.assembly()].clone());
                        inst.payload = Payload::assembly(self.module.inline_asm.len() - 1);
                    }
                }
                self.module.functions[to.index()] = function;
            }
            (Symbol::Global(from), Symbol::Global(to)) => {
                let mut global =
                    Global { name, linkage, visibility, ..library.globals[from.index()].clone() };
                if let Init::Data { addresses, .. } = &mut global.init {
                    for address in addresses {
                        address.target = self.translate(index, address.target)?;
                    }
                }
                self.module.globals[to.index()] = global;
            }
            _ => unreachable!("a function and a variable are not alike"),
        }
        Ok(())
    }
}
