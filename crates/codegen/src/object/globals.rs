//! Puts the module's variables into the object's sections.

use wavesmith_ir::{self as ir, Init, Module, Space, Symbol};
use wavesmith_object::{Object, Relocation, RelocationKind, SectionKind};
use wavesmith_support::{
    Budget, MAX_OBJECT_BYTES, MAX_ZERO_BYTES, Result, bail, object_too_large, zeros_too_large,
};

use super::symbols::Symbols;

pub fn add(module: &Module, object: &mut Object, symbols: &mut Symbols<'_>) -> Result<()> {
    let mut in_file = Budget::<MAX_OBJECT_BYTES>::default();
    let mut zeros = Budget::<MAX_ZERO_BYTES>::default();
    for (index, global) in module.globals.iter().enumerate() {
        if matches!(global.init, Init::External)
            || matches!(global.space, Space::LOCAL | Space::REGION | Space::BARRIER)
        {
            continue;
        }
        let (bytes, addresses) = match &global.init {
            Init::Data { bytes, addresses } => (&bytes[..], &addresses[..]),
            _ => (&[][..], &[][..]),
        };
        let (name, kind) = if !addresses.is_empty() {
            // The loader writes the addresses, even into a constant.
            (".data", SectionKind::Data)
        } else if global.constant {
            (".rodata", SectionKind::ReadOnly)
        } else if bytes.is_empty() && global.section.is_none() {
            (".bss", SectionKind::Zero)
        } else {
            (".data", SectionKind::Data)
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
