//! Finds the functions of a code object.

use wavesmith_isa::{Feature, Operand, Target};
use wavesmith_object::{Field, KernelDescriptor, Object, Symbol, SymbolKind};

use crate::flow::Flow;

/// A kernel, or a function that kernels call.
pub struct Function<'a> {
    pub name: &'a str,
    /// In a linked object.
    pub address: u64,
    /// With the wave size that it runs at.
    pub target: Target,
    pub flow: Flow,
}

/// Those that have any code, in the order of that code.
pub fn functions(object: &Object) -> Vec<Function<'_>> {
    let kernels: Vec<_> = object.kernels().map(|(name, _, descriptor)| (name, descriptor)).collect();
    let own_descriptor = |symbol: &Symbol| kernels.iter().find(|(name, _)| *name == symbol.name);
    let is_code = |symbol: &&Symbol| symbol.kind == SymbolKind::Function || own_descriptor(symbol).is_some();
    let mut symbols: Vec<_> = object.symbols.iter().filter(is_code).collect();
    symbols.sort_by_key(|symbol| (symbol.section, symbol.offset));

    let mut functions = Vec::new();
    for (index, &symbol) in symbols.iter().enumerate() {
        let Some(code) = code_of(object, symbol, symbols.get(index + 1).copied()) else { continue };
        let is_kernel = own_descriptor(symbol).is_some();
        // A function runs as the kernels do.
        let descriptor = own_descriptor(symbol).or(kernels.first()).map(|(_, descriptor)| descriptor);
        let target = descriptor.map_or(object.target, |descriptor| target_of(descriptor, object));
        let flow = Flow::of(code, &target, is_kernel, descriptor.and_then(scratch_resource));
        if !flow.lines.is_empty() {
            functions.push(Function { name: &symbol.name, address: object.address_of(symbol), target, flow });
        }
    }
    functions
}

/// Assembly often gives a symbol no size. Its code then runs to the next symbol, or to the end of the section.
fn code_of<'a>(object: &'a Object, symbol: &Symbol, next: Option<&Symbol>) -> Option<&'a [u8]> {
    let rest = object.sections.get(symbol.section.index())?.bytes.get(symbol.offset as usize..)?;
    let size = match next {
        _ if symbol.size > 0 => symbol.size,
        Some(next) if next.section == symbol.section => next.offset - symbol.offset,
        _ => return Some(rest),
    };
    Some(rest.get(..size as usize).unwrap_or(rest))
}

fn target_of(descriptor: &KernelDescriptor, object: &Object) -> Target {
    let target = wavesmith_asm::kernel_target(descriptor, &object.target);
    target.with_feature(Feature::CuMode, descriptor.get(Field::WGP_MODE) == 0)
}

fn scratch_resource(descriptor: &KernelDescriptor) -> Option<Operand> {
    let is_given =
        descriptor.get(Field::PRIVATE_SEGMENT_BUFFER) != 0 && descriptor.get(Field::PRIVATE_SEGMENT) != 0;
    is_given.then_some(Operand::sgpr(0, 4))
}
