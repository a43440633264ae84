//! The object's symbols for the module's functions and variables, each declared when it is first needed.

use wavesmith_ir::{self as ir, Linkage, Module, Symbol};
use wavesmith_mir::symbol::Named;
use wavesmith_object::{Binding, Object, SymbolId, Visibility};

use crate::lower::scratch::PATCHED_WORDS;

pub struct Symbols<'a> {
    module: &'a Module,
    functions: Vec<SymbolId>,
    globals: Vec<SymbolId>,
    scratch_words: [Option<SymbolId>; PATCHED_WORDS.len()],
}

impl<'a> Symbols<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self {
            module,
            functions: vec![SymbolId::NONE; module.functions.len()],
            globals: vec![SymbolId::NONE; module.globals.len()],
            scratch_words: Default::default(),
        }
    }

    pub fn named(&mut self, named: Named, object: &mut Object) -> SymbolId {
        match named {
            Named::Function(id) => self.get(Symbol::Function(id), object),
            Named::Global(id) => self.get(Symbol::Global(id), object),
            Named::ScratchWord(word) => *self.scratch_words[usize::from(word)].get_or_insert_with(|| {
                object.declare(PATCHED_WORDS[usize::from(word)], Binding::Global, Visibility::Default)
            }),
        }
    }

    pub fn get(&mut self, symbol: Symbol, object: &mut Object) -> SymbolId {
        let (id, name, linkage, visibility) = match symbol {
            Symbol::Function(id) => {
                let function = &self.module.functions[id.index()];
                (&mut self.functions[id.index()], &function.name, function.linkage, function.visibility)
            }
            Symbol::Global(id) => {
                let global = &self.module.globals[id.index()];
                (&mut self.globals[id.index()], &global.name, global.linkage, global.visibility)
            }
        };
        if id.is_none() {
            let binding = match linkage {
                Linkage::External => Binding::Global,
                Linkage::Weak | Linkage::LinkOnce => Binding::Weak,
                Linkage::Internal => Binding::Local,
            };
            let visibility = match visibility {
                ir::Visibility::Hidden => Visibility::Hidden,
                // The code finds it by its distance, so no other object may take its place.
                _ if binding != Binding::Local && wavesmith_mir::symbol::is_local(self.module, symbol) => {
                    Visibility::Protected
                }
                _ => Visibility::Default,
            };
            *id = object.declare(name.as_str(), binding, visibility);
        }
        *id
    }
}
