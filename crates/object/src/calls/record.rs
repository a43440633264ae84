//! What a compiler tells the linker about a function, where the code does not show it.
//!
//! Each figure is a local absolute symbol such as `f.frame_size`, so it survives a listing, and assembly can
//! state it with `.set`.

use std::collections::BTreeMap;

use crate::{Binding, Object, SectionId, Symbol};

const FRAME_SIZE: &str = ".frame_size";
const LDS_SIZE: &str = ".lds_size";
const NAMED_BARRIERS: &str = ".named_barriers";
const WAVE_SIZE: &str = ".wave_size";
/// LLVM's name for the frames of a function and its callees. Only some of its objects keep the symbol.
const LLVM_STACK_SIZE: &str = ".private_seg_size";

#[derive(Clone, Copy, Debug, Default)]
pub struct Record {
    /// The bytes of stack for each work-item, without those of callees.
    pub frame_size: Option<u32>,
    /// Where its object's LDS variables end and dynamic LDS starts, if it uses either. They start at 0.
    pub lds_size: Option<u32>,
    pub named_barriers: Option<u32>,
    pub wave_size: Option<u32>,
}

impl Record {
    pub fn add_to(self, object: &mut Object, function: &str) {
        for (suffix, value) in [
            (FRAME_SIZE, self.frame_size),
            (LDS_SIZE, self.lds_size),
            (NAMED_BARRIERS, self.named_barriers),
            (WAVE_SIZE, self.wave_size),
        ] {
            object.symbols.extend(value.map(|value| Symbol {
                name: [function, suffix].concat(),
                section: SectionId::ABSOLUTE,
                offset: value.into(),
                binding: Binding::Local,
                ..Symbol::default()
            }));
        }
    }

    /// Whether the symbol is one of a record's figures.
    pub fn has_symbol(symbol: &Symbol) -> bool {
        symbol.section == SectionId::ABSOLUTE && Self::has_name(&symbol.name)
    }

    pub fn has_name(name: &str) -> bool {
        [FRAME_SIZE, LDS_SIZE, NAMED_BARRIERS, WAVE_SIZE].iter().any(|suffix| name.ends_with(suffix))
    }

    /// The records of an object, by the name of their function.
    pub(super) fn read_all(object: &Object) -> BTreeMap<&str, Self> {
        let mut records = BTreeMap::<&str, Self>::new();
        for symbol in object.symbols.iter().filter(|symbol| symbol.section == SectionId::ABSOLUTE) {
            let Some(dot) = symbol.name.rfind('.') else { continue };
            let (function, suffix) = symbol.name.split_at(dot);
            let record = records.entry(function).or_default();
            let figure = match suffix {
                FRAME_SIZE | LLVM_STACK_SIZE => &mut record.frame_size,
                LDS_SIZE => &mut record.lds_size,
                NAMED_BARRIERS => &mut record.named_barriers,
                WAVE_SIZE => &mut record.wave_size,
                _ => continue,
            };
            *figure = Some(symbol.offset.try_into().unwrap_or(u32::MAX));
        }
        records
    }
}
