//! Puts a module's compiled functions and its variables in one object.

mod config;
mod descriptor;
mod globals;
mod pal;
mod program;
mod resources;
mod symbols;

use wavesmith_ir::{self as ir, Convention, Module, Symbol};
use wavesmith_isa::op::{S_CODE_END, S_NOP};
use wavesmith_isa::{Feature, Inst, Os, Target, encode};
use wavesmith_mir::Needs;
use wavesmith_mir::limits::check_private_memory;
use wavesmith_object::{LocatedFunction, Object, Record, Relocation, SectionId, SymbolId};
use wavesmith_select::layout::FunctionLayout;
use wavesmith_support::Result;

use self::descriptor::describe;
use self::pal::Pipeline;
use self::program::Program;
use self::symbols::Symbols;
use crate::compiled::Compiled;
use crate::encode::Encoded;
use crate::shared::Shared;

/// The stack that is reserved for a dynamic one, where the runtime cannot be told to choose its size.
const ASSUMED_STACK: u32 = 16 * 1024;

/// Each function comes with its index in `module`. The paths in line tables count from `directory`.
pub fn assemble(
    module: &Module,
    shared: &Shared,
    functions: &[(usize, Compiled)],
    target: &Target,
    directory: &str,
) -> Result<Object> {
    let layout = &shared.layout;
    let os = layout.os;
    let version = module.code_object_version.unwrap_or(Object::DEFAULT_VERSION);
    let mut object = Object::new(*target, os, version);
    let mut symbols = Symbols::new(module);
    let totals = resources::totals(functions, module, layout);
    let runtime_sizes_stack = version >= 5 && matches!(os, Os::Hsa | Os::Pal);
    if os == Os::Hsa {
        object.metadata.kernels().printf.clone_from(&module.printf_formats);
    }
    let mut pipeline = (os == Os::Pal).then(|| Pipeline::new(module)).transpose()?;

    let mut located = Vec::new();
    for &(index, ref compiled) in functions {
        let function = &module.functions[index];
        let own_layout = &layout.functions[index];
        let is_kernel = function.convention == Convention::Kernel;
        let mut resources = totals[index];
        check_private_memory(function, resources.stack, target)?;
        if resources.has_dynamic_stack && !runtime_sizes_stack {
            resources.stack = resources.stack.saturating_add(ASSUMED_STACK);
        }
        // HSA describes only kernels. The graphics drivers are told about every function.
        let program = (is_kernel || os != Os::Hsa).then(|| {
            let (descriptor, metadata) = describe(function, compiled, resources, own_layout, target, version);
            Program { function, stage: &compiled.inputs.stage, descriptor, metadata, target }
        });
        let header = match &program {
            Some(program) if is_kernel && os == Os::Mesa => &config::kernel_header(program)[..],
            _ => &[],
        };
        let symbol = symbols.get(Symbol::Function(ir::FunctionId::new(index)), &mut object);
        let start = add_code(function, symbol, header, compiled, &mut symbols, &mut object);
        let Encoded { bytes, locations, .. } = &compiled.encoded;
        if !locations.is_empty() {
            located.push(LocatedFunction {
                symbol: &function.name,
                offsets: start..start + bytes.len() as u64,
                locations,
            });
        }
        if os == Os::Hsa {
            record(function, compiled, own_layout, target).add_to(&mut object, &function.name);
        }
        let Some(program) = program else { continue };
        match &mut pipeline {
            Some(pipeline) => pipeline.add(&program),
            None if os == Os::Hsa => _ = object.add_kernel(symbol, &program.descriptor, &program.metadata),
            None => config::add(&program, &mut object),
        }
    }

    if let Some(pipeline) = pipeline {
        pipeline.finish(&mut object);
    }
    globals::add(module, &mut object, &mut symbols)?;
    shared.asm.add_to(&mut object)?;
    object.add_debug_information(&located, &module.locations, directory);
    if !functions.is_empty() && matches!(os, Os::Hsa | Os::Pal) {
        pad_code(&mut object, target);
    }
    Ok(object)
}

/// Defines `symbol` as the header followed by the function's code, and gives the code's offset.
fn add_code(
    function: &ir::Function,
    symbol: SymbolId,
    header: &[u8],
    compiled: &Compiled,
    symbols: &mut Symbols<'_>,
    object: &mut Object,
) -> u64 {
    let encoded = &compiled.encoded;
    let header_size = header.len() as u64;
    let relocations: Vec<Relocation> = (encoded.references.iter())
        .map(|reference| Relocation {
            offset: header_size + u64::from(reference.offset),
            kind: reference.kind,
            symbol: symbols.named(reference.symbol, object),
            addend: reference.addend,
        })
        .collect();
    let code = if header.is_empty() { &encoded.bytes } else { &[header, &encoded.bytes].concat() };
    let align = if function.convention.is_entry() { Object::KERNEL_ALIGN } else { 4 };
    let start = object.add_function(symbol, code, align, &relocations) + header_size;
    object.remarks.extend(encoded.remarks.iter().map(|&(offset, text)| (start + u64::from(offset), text)));
    start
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
    let (op, lines) = if target.has(Feature::DeepInstructionPrefetch) {
        (S_NOP, 16)
    } else if target.supports(S_CODE_END) {
        (S_CODE_END, 3)
    } else {
        return;
    };
    let line = if target.has(Feature::WideInstructionCacheLines) { 128 } else { 64 };
    let mut word = Vec::new();
    encode(&Inst::new(op), target, &mut word).expect("the target has the instruction");
    let text = &mut object[SectionId::TEXT];
    let missing = text.bytes.len().next_multiple_of(line) + line * lines - text.bytes.len();
    text.align = text.align.max(line as u64);
    text.bytes.extend_from_slice(&word.repeat(missing / word.len()));
}
