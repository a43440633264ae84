//! Puts a module's compiled functions and its variables in one object.

mod config;
mod descriptor;
mod pal;
mod program;

use std::borrow::Cow;

use wavesmith_ir::{self as ir, Convention, Init, Linkage, Module, Space, Symbol};
use wavesmith_isa::Os;
use wavesmith_isa::op::{S_CODE_END, S_NOP};
use wavesmith_isa::{Feature, Generation, Inst, Target, encode};
use wavesmith_object::{
    Binding, Object, Record, Relocation, RelocationKind, SectionId, SectionKind, SymbolId, Visibility,
};
use wavesmith_support::{
    Budget, MAX_OBJECT_BYTES, MAX_ZERO_BYTES, Result, bail, object_too_large, zeros_too_large,
};

use self::descriptor::{Resources, describe};
use self::pal::Pipeline;
use self::program::Program;
use crate::compiled::Compiled;
use crate::lower::scratch::PATCHED_WORDS;
use crate::registers::Usage;
use crate::shared::Shared;
use wavesmith_mir::Needs;
use wavesmith_mir::limits::check_private_memory;
use wavesmith_mir::symbol::Named;
use wavesmith_select::layout::{FunctionLayout, Layout};

/// What is assumed of a function in another object, as LLVM assumes it. Linking corrects it.
const UNKNOWN_CALLEE: Usage = Usage { sgprs: 48, vgprs: 32, agprs: 0, uses_vcc: true };
/// The stack that versions before 5 reserve where its size is open.
const ASSUMED_STACK: u32 = 16 * 1024;

struct Symbols<'a> {
    module: &'a Module,
    functions: Vec<SymbolId>,
    globals: Vec<SymbolId>,
}

impl Symbols<'_> {
    fn get(&mut self, symbol: Symbol, object: &mut Object) -> SymbolId {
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

/// The registers and stack of each function with its callees. A depth-first walk, on a stack of its own.
fn total_resources(functions: &[(usize, Compiled)], module: &Module, layout: &Layout) -> Vec<Resources> {
    let mut own = vec![Resources::default(); layout.functions.len()];
    let mut any_callee = UNKNOWN_CALLEE;
    for (index, compiled) in functions {
        let has_dynamic_stack =
            layout.functions[*index].needs.intersects(Needs::DYNAMIC_ALLOCA | Needs::UNKNOWN_CALLS);
        own[*index] = Resources { usage: compiled.usage, stack: compiled.frame.size, has_dynamic_stack };
        if !module.functions[*index].convention.is_entry() {
            any_callee = any_callee.max(compiled.usage);
        }
    }
    let mut totals = own.clone();
    let mut is_entered = vec![false; own.len()];
    let mut is_finished = vec![false; own.len()];
    let mut stack: Vec<usize> = functions.iter().map(|(index, _)| *index).collect();
    while let Some(&index) = stack.last() {
        let callees = layout.functions[index].callees.iter().map(|callee| callee.index());
        if !std::mem::replace(&mut is_entered[index], true) {
            stack.extend(callees.filter(|&callee| !is_entered[callee]));
            continue;
        }
        stack.pop();
        if is_finished[index] {
            continue;
        }
        let mut total = own[index];
        // A callee that is not finished is on the way here, so this is recursion.
        if layout.functions[index].needs.contains(Needs::UNKNOWN_CALLS)
            || callees.clone().any(|callee| !is_finished[callee])
        {
            total.usage = total.usage.max(any_callee);
            total.has_dynamic_stack = true;
        }
        for callee in callees.map(|callee| totals[callee]) {
            total.usage = total.usage.max(callee.usage);
            total.stack = total.stack.max(own[index].stack.saturating_add(callee.stack));
            total.has_dynamic_stack |= callee.has_dynamic_stack;
        }
        totals[index] = total;
        is_finished[index] = true;
    }
    totals
}

/// What the linker must know if this function calls into another object, or is called from one.
fn record(function: &ir::Function, compiled: &Compiled, layout: &FunctionLayout, target: &Target) -> Record {
    if function.convention.is_entry() {
        // A kernel's descriptor has the rest, but does not show dynamic LDS.
        let has_hidden_lds = layout.has_dynamic_lds && layout.needs.contains(Needs::CALLS);
        return Record { lds_size: has_hidden_lds.then_some(layout.lds_size), ..Record::default() };
    }
    let has_choice = target.supports_wave_size(32) && target.supports_wave_size(64);
    Record {
        frame_size: Some(compiled.frame.size),
        lds_size: (layout.lds_size > 0 || layout.has_dynamic_lds).then_some(layout.lds_size),
        named_barriers: (layout.named_barriers > 0).then_some(layout.named_barriers),
        wave_size: has_choice.then_some(target.wave_size()),
    }
}

/// The instruction prefetcher reads past the end of the code, and must find nothing harmful there.
fn pad_code(object: &mut Object, target: &Target) {
    let (op, line, lines) = match target.generation() {
        _ if target.has(Feature::Gfx90aInsts) => (S_NOP, 64, 16),
        Generation::Gfx10 => (S_CODE_END, 64, 3),
        Generation::Gfx11 | Generation::Gfx12 => (S_CODE_END, 128, 3),
        _ => return,
    };
    let mut word = Vec::new();
    encode(&Inst::new(op), target, &mut word).expect("the target has the instruction");
    let text = &mut object[SectionId::TEXT];
    let missing = text.bytes.len().next_multiple_of(line) + line * lines - text.bytes.len();
    text.align = text.align.max(line as u64);
    text.bytes.extend(word.repeat(missing / word.len()));
}

fn add_globals(object: &mut Object, symbols: &mut Symbols<'_>) -> Result<()> {
    let mut in_file = Budget::<MAX_OBJECT_BYTES>::default();
    let mut zeros = Budget::<MAX_ZERO_BYTES>::default();
    for (index, global) in symbols.module.globals.iter().enumerate() {
        if matches!(global.init, Init::External)
            || matches!(global.space, Space::LOCAL | Space::REGION | Space::BARRIER)
        {
            continue;
        }
        let (bytes, addresses) = match &global.init {
            Init::Data { bytes, addresses } => (&bytes[..], &addresses[..]),
            _ => (&[][..], &[][..]),
        };
        let (name, kind) = match () {
            _ if global.constant && addresses.is_empty() => (".rodata", SectionKind::ReadOnly),
            _ if bytes.is_empty() && addresses.is_empty() && global.section.is_none() => {
                (".bss", SectionKind::Zero)
            }
            // The loader writes the addresses.
            _ => (".data", SectionKind::Data),
        };
        let (size_in_file, size_in_zeros) =
            if kind == SectionKind::Zero { (0, global.size) } else { (global.size, 0) };
        if !in_file.spend(size_in_file + u64::from(global.align)) {
            bail!(global.loc, "{}", object_too_large());
        } else if !zeros.spend(size_in_zeros) {
            bail!(global.loc, "{}", zeros_too_large());
        }
        let relocations: Vec<Relocation> = (addresses.iter())
            .map(|address| Relocation {
                offset: address.at,
                kind: RelocationKind::Abs64,
                symbol: symbols.get(address.target, object),
                addend: address.addend,
            })
            .collect();
        let symbol = symbols.get(Symbol::Global(ir::GlobalId::new(index)), object);
        let section = object.section_named(global.section.as_deref().unwrap_or(name), kind);
        object.add_data(symbol, section, bytes, global.size, u64::from(global.align.max(1)), &relocations);
    }
    Ok(())
}

/// Each function comes with its index in `module`.
pub fn assemble(
    module: &Module,
    shared: &Shared,
    functions: &[(usize, Compiled)],
    target: &Target,
) -> Result<Object> {
    let layout = &shared.layout;
    let os = layout.os;
    let mut object = Object::new(*target, os, module.code_object_version.unwrap_or(Object::DEFAULT_VERSION));
    let mut symbols = Symbols {
        module,
        functions: vec![SymbolId::NONE; module.functions.len()],
        globals: vec![SymbolId::NONE; module.globals.len()],
    };
    let totals = total_resources(functions, module, layout);
    if os == Os::Hsa {
        object.metadata.kernels().printf.clone_from(&module.printf_formats);
    }
    let mut pipeline = (os == Os::Pal).then(|| Pipeline::new(module)).transpose()?;
    let mut patched = [None; PATCHED_WORDS.len()];
    for (index, compiled) in functions {
        let function = &module.functions[*index];
        let symbol = symbols.get(Symbol::Function(ir::FunctionId::new(*index)), &mut object);
        let mut relocations: Vec<Relocation> = (compiled.encoded.references.iter())
            .map(|own| Relocation {
                offset: u64::from(own.offset),
                kind: own.kind,
                symbol: match own.symbol {
                    Named::Function(id) => symbols.get(Symbol::Function(id), &mut object),
                    Named::Global(id) => symbols.get(Symbol::Global(id), &mut object),
                    Named::ScratchWord(word) => *patched[usize::from(word)].get_or_insert_with(|| {
                        object.declare(PATCHED_WORDS[usize::from(word)], Binding::Global, Visibility::Default)
                    }),
                },
                addend: own.addend,
            })
            .collect();
        let is_kernel = function.convention == Convention::Kernel;
        let mut resources = totals[*index];
        check_private_memory(function, resources.stack, target)?;
        if resources.has_dynamic_stack && (object.version < 5 || os != Os::Hsa && os != Os::Pal) {
            resources.stack = resources.stack.saturating_add(ASSUMED_STACK);
        }
        let program = (is_kernel || os != Os::Hsa).then(|| {
            let (descriptor, metadata) =
                describe(function, compiled, resources, &layout.functions[*index], target, object.version);
            Program { function, stage: &compiled.inputs.stage, descriptor, metadata, target }
        });
        let header = program.as_ref().filter(|_| is_kernel && os == Os::Mesa).map(config::kernel_header);
        let code = header.map_or(Cow::from(&compiled.encoded.bytes), |header| {
            [&header[..], &compiled.encoded.bytes].concat().into()
        });
        let lead = (code.len() - compiled.encoded.bytes.len()) as u64;
        relocations.iter_mut().for_each(|relocation| relocation.offset += lead);
        let align = if function.convention.is_entry() { Object::KERNEL_ALIGN } else { 4 };
        let start = object.add_function(symbol, &code, align, &relocations) + lead;
        object
            .remarks
            .extend(compiled.encoded.remarks.iter().map(|&(offset, text)| (start + u64::from(offset), text)));
        if os == Os::Hsa {
            record(function, compiled, &layout.functions[*index], target).add_to(&mut object, &function.name);
        }
        match (program, &mut pipeline) {
            (None, _) => {}
            (Some(program), Some(pipeline)) => pipeline.add(&program),
            (Some(program), _) if os == Os::Hsa => {
                _ = object.add_kernel(symbol, &program.descriptor, &program.metadata)
            }
            (Some(program), _) => config::add(&program, &mut object),
        }
    }
    if let Some(pipeline) = pipeline {
        pipeline.finish(&mut object);
    }
    add_globals(&mut object, &mut symbols)?;
    shared.asm.add_to(&mut object)?;
    if !functions.is_empty() && matches!(os, Os::Hsa | Os::Pal) {
        pad_code(&mut object, target);
    }
    Ok(object)
}
