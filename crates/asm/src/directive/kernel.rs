//! `.amdhsa_kernel` blocks, and `.amdgcn_target`.

use wavesmith_isa::Os;
use wavesmith_isa::{Feature, Generation, Processor, Target, nearest};
use wavesmith_object::{Binding, Field, KernelDescriptor, RelocationKind, SymbolKind, Visibility};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::deferred::{Fixup, Kernel, Use};
use crate::descriptor::{Block, Directive};
use crate::operator::Operator;
use crate::symbols::{Expr, Node};

/// The runtime and the target id in a name such as `amdgcn-amd-amdhsa--gfx90a:xnack-`.
pub fn split_target_name(name: &str) -> Option<(Os, &str)> {
    let (triple, id) = name.split_at(name.find("-gfx")?);
    Some((Os::from_triple(triple)?, &id[1..]))
}

impl Assembler<'_, '_> {
    pub(super) fn check_target(&mut self, cursor: &mut Cursor) -> Result<()> {
        let loc = cursor.loc();
        let name = cursor.text_string()?;
        let Some((os, id)) = split_target_name(&name) else {
            bail!(loc, "expected a target such as \"amdgcn-amd-amdhsa--gfx1100\"")
        };
        let named = Target::new(id, "").map_err(|error| Diagnostic::error(loc, error.to_string()))?;
        if os != self.settings.os || named.id() != self.settings.target.id() {
            bail!(
                loc,
                "this file is for {name}, but is being assembled for {}",
                self.result.object.target_name()
            );
        }
        // A triple with a version comes from LLVM 24, whose bytes the file then gets.
        let versioned =
            Processor::from_triple(&name).map_err(|error| Diagnostic::error(loc, error.to_string()))?;
        if versioned.is_some() && named.generation() >= Generation::Gfx10 {
            self.symbols.target = self.symbols.target.with_feature(Feature::UnusedSourcesAreZero, true);
        }
        Ok(())
    }

    pub(super) fn kernel(&mut self, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let body = self.body(&[], &[".end_amdhsa_kernel"], loc)?;
        let name = cursor.name()?;
        if self.settings.os != Os::Hsa {
            bail!(loc, "kernel descriptors need the triple amdgcn-amd-amdhsa");
        }
        let section = self.section;
        let offset = self.contents(loc)?.len();
        let mut kernel = Kernel { section, offset, loc, values: Vec::new() };
        let mut is_whole = true;
        for (line, origin) in body.lines() {
            let result = self.kernel_line(&mut kernel, &mut Cursor::new(line, origin));
            is_whole &= result.is_ok();
            self.report(result);
        }

        let code = self.symbols.intern(&name, loc);
        let descriptor = self.symbols.intern(&format!("{name}.kd"), loc);
        self.symbols.define_label(descriptor, loc)?;
        let binding = self.symbols[code].binding;
        let visibility = self.symbols[code].visibility;
        let entry = &mut self.symbols[descriptor];
        entry.binding = binding.or(Some(Binding::Local));
        entry.visibility = visibility;
        entry.kind = SymbolKind::Object;
        entry.size = Some((Expr::Constant(KernelDescriptor::SIZE as i64), loc));
        // Otherwise a linker could not fix the distance from the descriptor to the code.
        if visibility == Visibility::Default {
            self.symbols[code].visibility = Visibility::Protected;
        }
        let address = self.symbols.reference(code, Some(RelocationKind::Rel64));
        let expr = self.symbols.node(Node::Binary(
            Operator::Add,
            address,
            Expr::Constant(KernelDescriptor::ENTRY_OFFSET as i64),
        ));
        self.fixups.push(Fixup {
            section,
            offset: offset + KernelDescriptor::ENTRY_OFFSET,
            width: 8,
            usage: Use::Data,
            expr,
            loc,
        });
        let section = self.current();
        section.grow_to((offset + KernelDescriptor::SIZE) as u64);
        self.kernels.extend(is_whole.then_some(kernel));
        Ok(())
    }

    fn kernel_line(&mut self, kernel: &mut Kernel, cursor: &mut Cursor) -> Result<()> {
        if self.is_skipping() {
            return self.skipped_line(cursor);
        } else if cursor.at_end() {
            return Ok(());
        }
        let loc = cursor.loc();
        let word = cursor.word("an .amdhsa_ directive")?;
        if self.conditional(word, loc, cursor)? {
            return Ok(());
        }
        let name = word.strip_prefix(".amdhsa_").unwrap_or(word);
        let Some(directive) =
            Directive::all().iter().find(|directive| directive.name == name && name != word)
        else {
            let nearest = nearest(name, Directive::all().iter().map(|directive| directive.name));
            bail!(loc, "a kernel has no '{word}'; did you mean '.amdhsa_{nearest}'?");
        };
        if !directive.exists(&self.settings.target) {
            bail!(loc, "{} does not have {word}", self.settings.target.processor().name);
        } else if kernel.values.iter().any(|(earlier, ..)| earlier.name == name) {
            bail!(loc, "{word} is given twice");
        }
        let loc = cursor.loc();
        kernel.values.push((directive, self.symbols.expression(cursor)?, loc));
        cursor.expect_end()
    }

    pub fn write_descriptor(&mut self, kernel: &Kernel) -> Result<()> {
        let target = self.settings.target;
        let mut block = Block::default();
        for &(directive, expr, loc) in &kernel.values {
            let value = self.symbols.absolute(expr, loc)?;
            let max = directive.max(&target);
            match u32::try_from(value) {
                Ok(value) if value <= max => block.0.push((directive, value)),
                _ => bail!(loc, ".amdhsa_{} must be from 0 to {max}, but is {value}", directive.name),
            }
        }
        let at = |name: &str| {
            kernel
                .values
                .iter()
                .find(|(directive, ..)| directive.name == name)
                .map_or(kernel.loc, |&(.., loc)| loc)
        };
        let descriptor =
            block.descriptor(&target).map_err(|(name, message)| Diagnostic::error(at(name), message))?;
        if descriptor.get(Field::WAVE32) == 0 && target.has(Feature::Wave32Only) {
            bail!(at("wavefront_size32"), "{} has only wave32", target.processor().name);
        }
        self.result.object[kernel.section].bytes[kernel.offset..][..KernelDescriptor::SIZE]
            .copy_from_slice(&descriptor.to_bytes());
        Ok(())
    }
}
