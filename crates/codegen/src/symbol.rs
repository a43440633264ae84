//! How machine code names the module's functions and variables.

use wavesmith_ir::{FunctionId, GlobalId, Init, Linkage, Module, Symbol, Visibility};
use wavesmith_object::Os;

pub fn encode(symbol: Symbol) -> i32 {
    match symbol {
        Symbol::Function(id) => (id.0 << 1 | 1) as i32,
        Symbol::Global(id) => (id.0 << 1) as i32,
    }
}

/// The code of a word of the scratch descriptor that the driver patches in.
pub fn scratch_word(index: u32) -> i32 {
    !index as i32
}

/// What a code stands for.
#[derive(Clone, Copy, Debug)]
pub enum Named {
    Symbol(Symbol),
    ScratchWord(usize),
}

pub fn decode_any(code: i32) -> Named {
    if code < 0 { Named::ScratchWord(!code as usize) } else { Named::Symbol(decode(code)) }
}

pub fn decode(code: i32) -> Symbol {
    let index = code as u32 >> 1;
    if code & 1 == 1 { Symbol::Function(FunctionId(index)) } else { Symbol::Global(GlobalId(index)) }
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

/// Whether reading the program counter gives its 48 bits without their sign.
pub fn counter_lacks_sign(target: &wavesmith_isa::Target) -> bool {
    use wavesmith_isa::Feature;
    target.has(Feature::Gfx12Insts) && !target.has(Feature::Gfx1250Insts)
}
