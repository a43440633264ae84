//! Joins modules: copies into one module the definitions that it reaches in others.
//!
//! A definition in the module itself always wins, and then the first library's. What is copied
//! becomes internal, so that the middle end may inline and drop it.

use rustc_hash::FxHashMap;
use wavesmith_support::{Diagnostic, Loc, Result};

use crate::ids::{FunctionId, GlobalId};
use crate::module::{Convention, Function, Global, Init, Linkage, Module, Symbol, Visibility};
use crate::opcode::Opcode;
use crate::payload::Payload;
use crate::types::{Space, Type};

impl Module {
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
        let translations: Vec<_> =
            libraries.iter().map(|library| self.locations.import(&library.locations)).collect();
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
            linker.copy(library, original, copy, &translations[library])?;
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
    /// The definitions still to be copied: each library, its symbol and the module's.
    work: Vec<(usize, Symbol, Symbol)>,
}

/// What two symbols must agree on, if code that was written against one is to use the other.
#[derive(PartialEq)]
enum Interface {
    Function { convention: Convention, params: Vec<Type>, results: Vec<Type> },
    Variable(Space),
}

fn interface_of(module: &Module, symbol: Symbol) -> (Interface, Loc) {
    match symbol {
        Symbol::Function(id) => {
            let function = &module.functions[id.index()];
            let params = function.params.iter().map(|param| param.ty).collect();
            let results = function.results.clone();
            (Interface::Function { convention: function.convention, params, results }, function.loc)
        }
        Symbol::Global(id) => {
            let global = &module.globals[id.index()];
            (Interface::Variable(global.space), global.loc)
        }
    }
}

fn require_alike(module: &Module, symbol: Symbol, library: &Module, original: Symbol) -> Result<()> {
    let (expected, here) = interface_of(module, symbol);
    let (found, there) = interface_of(library, original);
    if expected == found {
        return Ok(());
    }
    let message = format!("`{}` has another type in a linked module", module.name_of(symbol));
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
                require_alike(self.module, known, library, original)?;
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

    /// Fills in `copy` from a library's definition. `relocate` translates that library's locations.
    fn copy(
        &mut self,
        index: usize,
        original: Symbol,
        copy: Symbol,
        relocate: impl Fn(Loc) -> Loc,
    ) -> Result<()> {
        let library = &self.libraries[index];
        require_alike(self.module, copy, library, original)?;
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
                    inst.loc = relocate(inst.loc);
                    if let Some(symbol) = inst.referent() {
                        inst.set_referent(self.translate(index, symbol)?);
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
