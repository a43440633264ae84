//! A module's file-scope assembly, and what each function's inline assembly inherits.
//!
//! LLVM assembles a module as one text, so a macro or a `.set` holds for all that follows it. Functions
//! compile in parallel here, so the definitions at the start of each are worked out first.

use rustc_hash::FxHashMap;
use wavesmith_asm::Definitions;
use wavesmith_ir::{Function, FunctionId, Module, Opcode};
use wavesmith_isa::Os;
use wavesmith_isa::Target;
use wavesmith_object::{Object, Relocation, SectionId, Symbol, SymbolId, SymbolKind};
use wavesmith_support::{Loc, Result, bail};

use super::template::with_unknown_operands;

#[derive(Clone, Debug, Default)]
pub struct ModuleAsm {
    /// What the file-scope assembly puts in sections, if there is any.
    object: Option<Object>,
    /// By function. It is empty if no text of the module defines anything.
    inherited: Vec<Definitions>,
}

fn statements<'a>(function: &'a Function, module: &'a Module) -> impl Iterator<Item = &'a str> {
    let calls = function.body.insts.iter().filter(|inst| inst.op == Opcode::InlineAsm);
    calls.map(|inst| &*module.inline_asm[inst.assembly()].text)
}

fn may_define(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    [".macro", ".altmacro", ".set", ".equ", "="].iter().any(|word| text.contains(word))
}

impl ModuleAsm {
    pub fn new(module: &Module, target: &Target, os: Os) -> Result<Self> {
        let mut result = Self::default();
        let mut definitions = Definitions::default();
        if !module.module_asm.is_empty() {
            result.object = Some(definitions.assemble_module(&module.module_asm, target, os)?);
        } else if !module.inline_asm.iter().any(|asm| may_define(&asm.text)) {
            return Ok(result);
        }
        let mut previous = None;
        for function in &module.functions {
            if statements(function, module).next().is_none() {
                result.inherited.push(Definitions::default());
                continue;
            }
            if let Some(previous) = previous.replace(function) {
                for text in statements(previous, module) {
                    definitions.skim(&with_unknown_operands(text), target, os);
                }
            }
            result.inherited.push(definitions.clone());
        }
        Ok(result)
    }

    /// What the first statement of a function can use.
    pub fn inherited(&self, function: FunctionId) -> Definitions {
        self.inherited.get(function.index()).cloned().unwrap_or_default()
    }

    /// Appends the file-scope assembly's code and data, and joins symbols of the same name.
    pub fn add_to(&self, object: &mut Object) -> Result<()> {
        let Some(own) = &self.object else { return Ok(()) };
        let mut starts: Vec<(SectionId, u64)> = Vec::new();
        for section in &own.sections {
            let id = object.section_named(&section.name, section.kind);
            if object[id].kind != section.kind {
                bail!(Loc::NONE, "file-scope assembly gives other flags to the section `{}`", section.name);
            }
            let start = object[id].pad_to(section.align);
            object[id].bytes.extend_from_slice(&section.bytes);
            object[id].grow_to(start + section.size());
            starts.push((id, start));
        }
        let ids = add_symbols(own, &starts, object)?;
        for (section, &(id, start)) in own.sections.iter().zip(&starts) {
            for relocation in &section.relocations {
                let named = &own[relocation.symbol];
                let moved =
                    if named.kind == SymbolKind::Section { starts[named.section.index()].1 } else { 0 };
                object[id].relocations.push(Relocation {
                    offset: start + relocation.offset,
                    kind: relocation.kind,
                    symbol: ids[relocation.symbol.index()],
                    addend: relocation.addend.wrapping_add_unsigned(moved),
                });
            }
        }
        Ok(())
    }
}

/// Gives the id in `object` of each symbol of `own`, whose sections now begin at `starts`.
fn add_symbols(own: &Object, starts: &[(SectionId, u64)], object: &mut Object) -> Result<Vec<SymbolId>> {
    let compiled: FxHashMap<String, SymbolId> = object
        .symbols
        .iter()
        .enumerate()
        .map(|(index, symbol)| (symbol.name.clone(), SymbolId::new(index)))
        .collect();
    let mut ids = Vec::with_capacity(own.symbols.len());
    for symbol in &own.symbols {
        let mut moved: Symbol = symbol.clone();
        if let Some(&(section, start)) = starts.get(symbol.section.index()) {
            moved.section = section;
            moved.offset += if symbol.kind == SymbolKind::Section { 0 } else { start };
        }
        let namesake = if symbol.kind == SymbolKind::Section { None } else { compiled.get(&symbol.name) };
        let Some(&id) = namesake else {
            ids.push(SymbolId::new(object.symbols.len()));
            object.symbols.push(moved);
            continue;
        };
        if symbol.section.is_some() {
            if object[id].section.is_some() {
                bail!(
                    Loc::NONE,
                    "`{}` is defined both by file-scope assembly and by the program",
                    symbol.name
                );
            }
            object[id] = moved;
        }
        ids.push(id);
    }
    Ok(ids)
}
