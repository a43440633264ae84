//! Writes an object as assembly that assembles to the same sections.
//!
//! Each section is cut at its symbols, and each piece is written as code or as data. Whatever the
//! assembler could not reproduce from instructions or directives is written as plain numbers.

mod code;
mod data;
mod names;
mod writer;

use std::fmt::Write;

use wavesmith_isa::Os;
use wavesmith_isa::{Feature, Target};
use wavesmith_object::{
    Binding, KernelDescriptor, Object, Record, Section, SectionId, SectionKind, Symbol, SymbolKind,
    Visibility,
};

use crate::descriptor::kernel_target;
use names::Names;
use writer::{Kernel, Piece, Writer, line};

pub fn listing(object: &Object) -> String {
    let mut writer = Writer {
        object,
        names: Names::new(object),
        out: String::with_capacity(4096 + 10 * object[SectionId::TEXT].bytes.len()),
        kernels: kernels(object),
        target: code::encoding_target(object),
        labels: 0,
    };
    writer.kernels.sort_by_key(|kernel| kernel.entry);
    if let Some(first) = writer.kernels.first() {
        writer.target = kernel_target(&first.descriptor, &writer.target);
    }
    writer.header();
    for (index, section) in object.sections.iter().enumerate() {
        writer.section(SectionId::new(index), section);
    }
    writer.other_symbols();
    writer.metadata();
    writer.out
}

fn kernels(object: &Object) -> Vec<Kernel<'_>> {
    let defined = object.symbols.iter().filter(|symbol| symbol.section.is_some());
    let functions: rustc_hash::FxHashMap<&str, &Symbol> =
        defined.map(|symbol| (&*symbol.name, symbol)).collect();
    let kernels = object.kernels().filter_map(|(name, symbol, descriptor)| {
        let code = functions.get(name)?;
        let entry = object.address_of(symbol).wrapping_add_signed(descriptor.entry_offset);
        let is_regular = symbol.size == KernelDescriptor::SIZE as u64
            && if object.linked { entry == object.address_of(code) } else { descriptor.entry_offset == 0 };
        Some(Kernel {
            name,
            entry: (code.section, code.offset),
            place: (symbol.section, symbol.offset),
            descriptor,
            is_regular,
        })
    });
    kernels.collect()
}

impl Writer<'_> {
    fn header(&mut self) {
        let object = self.object;
        let out = &mut self.out;
        if self.target.supports_wave_size(32) && self.target.wave_size() == 64 {
            line!(out, "; Assemble with --mattr=+wavefrontsize64");
        }
        let mut name = object.target_name();
        let processor = object.target.processor();
        let is_usual = Target::from_processor(processor).has(Feature::UnusedSourcesAreZero);
        if self.target.has(Feature::UnusedSourcesAreZero) && !is_usual {
            // The version asks the assembler for LLVM 24's bytes.
            name = name.replacen("amdgcn", &processor.triple_architecture(), 1);
        }
        line!(out, "\t.amdgcn_target \"{name}\"");
        if object.os == Os::Hsa {
            line!(out, "\t.amdhsa_code_object_version {}", object.version);
        }
    }

    fn section(&mut self, id: SectionId, section: &Section) {
        let mut symbols = self.names.defined_in(self.object, id);
        let made_by_linker = self.object.linked && matches!(&*section.name, ".comment" | ".relro_padding");
        if section.size() == 0 && symbols.is_empty() || made_by_linker {
            return;
        }
        self.switch_to(id, section);
        let mut relocations = section.relocations.clone();
        relocations.sort_by_key(|relocation| relocation.offset);
        let piece = |start: u64, end: u64| {
            let range = [start, end].map(|offset| relocations.partition_point(|r| r.offset < offset));
            let bytes = section.bytes.get(start as usize..end as usize).unwrap_or_default();
            Piece { section: id, start, bytes, relocations: &relocations[range[0]..range[1]] }
        };
        let mut cuts: Vec<u64> =
            symbols.iter().map(|(symbol, _)| symbol.offset).chain([0, section.size()]).collect();
        cuts.sort_unstable();
        cuts.dedup();
        let pieces: Vec<_> = cuts.windows(2).map(|cut| piece(cut[0], cut[1])).collect();
        let branch_targets = (section.kind == SectionKind::Code).then(|| self.scan(&pieces));
        symbols.reverse();
        for (index, &start) in cuts.iter().enumerate() {
            let piece = pieces.get(index);
            let mut holds_data = false;
            let block = piece.and_then(|piece| self.kernel_block(piece));
            while let Some((symbol, name)) = symbols.pop_if(|(symbol, _)| symbol.offset == start) {
                holds_data |= symbol.kind == SymbolKind::Object;
                if block.is_none() || !symbol.name.ends_with(".kd") {
                    self.define(symbol, &name);
                }
            }
            match (piece, &branch_targets) {
                (None, _) => {}
                (Some(_), _) if section.kind == SectionKind::Zero => {
                    line!(self.out, "\t.zero {}", cuts[index + 1] - start)
                }
                (Some(piece), _) if block.is_some() => self.descriptor(piece, &block.unwrap_or_default()),
                (Some(piece), Some(scan)) if !holds_data => self.code(piece, scan),
                (Some(piece), _) => self.data(piece),
            }
        }
    }

    fn switch_to(&mut self, id: SectionId, section: &Section) {
        let attributes = match section.kind {
            SectionKind::Code => "\"ax\",@progbits",
            SectionKind::ReadOnly => "\"a\",@progbits",
            SectionKind::Data => "\"aw\",@progbits",
            SectionKind::Zero => "\"aw\",@nobits",
            SectionKind::Note => "\"a\",@note",
            SectionKind::Unloaded
                if matches!(&*section.name, ".comment" | ".debug_str" | ".debug_line_str") =>
            {
                "\"MS\",@progbits,1"
            }
            SectionKind::Unloaded => "\"\",@progbits",
        };
        match &*section.name {
            ".text" => line!(self.out, "\n\t.text"),
            name => line!(self.out, "\n\t.section {},{attributes}", names::quoted(name)),
        }
        if section.align > 1 {
            line!(self.out, "\t.p2align {}", section.align.ilog2());
        }
        if self.names.has_anchor(id) {
            line!(self.out, "{}:", names::anchor(id));
        }
    }

    fn attributes(&mut self, symbol: &Symbol, name: &str) {
        match symbol.binding {
            Binding::Global => line!(self.out, "\t.globl {name}"),
            Binding::Weak => line!(self.out, "\t.weak {name}"),
            Binding::Local => {}
        }
        match symbol.visibility {
            Visibility::Hidden => line!(self.out, "\t.hidden {name}"),
            Visibility::Protected => line!(self.out, "\t.protected {name}"),
            Visibility::Default => {}
        }
    }

    fn define(&mut self, symbol: &Symbol, name: &str) {
        if symbol.kind != SymbolKind::None {
            self.out.push('\n');
        }
        self.attributes(symbol, name);
        match symbol.kind {
            SymbolKind::Function => line!(self.out, "\t.type {name},@function"),
            SymbolKind::Object => line!(self.out, "\t.type {name},@object"),
            SymbolKind::None | SymbolKind::Section => {}
        }
        if symbol.size != 0 {
            line!(self.out, "\t.size {name}, {}", symbol.size);
        }
        line!(self.out, "{name}:");
    }

    /// Undefined symbols, and numbers that other objects can see.
    fn other_symbols(&mut self) {
        for (index, symbol) in self.object.symbols.iter().enumerate() {
            let name = self.names.of(index).to_owned();
            let used = symbol.binding != Binding::Local
                || self.names.is_referenced(index)
                || Record::has_symbol(symbol);
            if symbol.section == SectionId::LDS {
                self.attributes(symbol, &name);
                line!(self.out, "\t.amdgpu_lds {name}, {}, {}", symbol.size, symbol.offset);
            } else if used
                && !name.is_empty()
                && (symbol.section.is_none() || symbol.section == SectionId::ABSOLUTE)
            {
                self.attributes(symbol, &name);
                if symbol.section.is_some() {
                    line!(self.out, "\t.set {name}, {}", symbol.offset as i64);
                }
            }
        }
    }

    fn metadata(&mut self) {
        let directive = if self.object.os == Os::Pal { "amdgpu_pal_metadata" } else { "amdgpu_metadata" };
        match self.object.metadata_document() {
            Ok(Some(document)) => line!(self.out, "\n\t.{directive}\n---\n{document}...\n\t.end_{directive}"),
            Ok(None) => {}
            Err(error) => line!(self.out, "\n\t.error \"{error}\""),
        }
    }
}
