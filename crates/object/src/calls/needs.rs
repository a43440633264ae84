//! What the linker finds out about a kernel.

use super::scan::Registers;
use crate::{Field, KernelDescriptor, Object, SymbolId};

/// What a kernel's callees need.
pub struct Needs {
    /// The kernel's descriptor.
    pub descriptor: SymbolId,
    /// The kernel's own routine, and those that it may reach.
    pub kernel: usize,
    pub callees: Vec<usize>,
    pub registers: Registers,
    /// The frames of the deepest chain of calls, without the kernel's own.
    pub stack: u32,
    pub has_dynamic_stack: bool,
}

pub fn read_descriptor(object: &Object, symbol: SymbolId) -> KernelDescriptor {
    let symbol = &object[symbol];
    let bytes = object[symbol.section].bytes[symbol.offset as usize..].first_chunk();
    KernelDescriptor::from_bytes(bytes.expect("`Routines` lists only whole descriptors"))
}

pub fn wave_size(object: &Object, descriptor: &KernelDescriptor) -> u32 {
    let asks_for_32 = descriptor.get(Field::WAVE32) != 0 && object.target.supports_wave_size(32);
    if asks_for_32 || !object.target.supports_wave_size(64) { 32 } else { 64 }
}
