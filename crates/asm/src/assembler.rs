//! Reads a file line by line. An error costs only its own line, so that all are reported at once.

use std::path::PathBuf;

use wavesmith_isa::Os;
use wavesmith_isa::{Inst, Operand, Target};
use wavesmith_object::{Object, Section, SectionId, SectionKind};
use wavesmith_support::{Budget, Diagnostic, Loc, MAX_OBJECT_BYTES, MAX_ZERO_BYTES, Result, Sources, bail};

use crate::cursor::Cursor;
use crate::deferred::{Fixup, Kernel, Use};
use crate::input::{Input, Kind, Text};
use crate::instruction::{self, Pending};
use crate::line_table::Lines;
use crate::macros::Macros;
use crate::symbols::{Definition, Expr, NameId, Symbols};

/// A file with more errors than this is not assembly, or not for this target.
const MAX_ERRORS: usize = 100_000;

#[derive(Clone, Debug)]
pub struct Settings {
    pub target: Target,
    pub os: Os,
    /// Where `.include` looks, after the including file's own directory.
    pub include_directories: Vec<PathBuf>,
    /// Symbols that are set before the first line.
    pub definitions: Vec<(String, i64)>,
    /// Whether to fill [`Assembly::instructions`].
    pub keep_instructions: bool,
}

impl Settings {
    pub fn new(target: Target, os: Os) -> Self {
        Self {
            target,
            os,
            include_directories: Vec::new(),
            definitions: Vec::new(),
            keep_instructions: false,
        }
    }
}

/// An instruction, and where its bytes are.
#[derive(Clone, Debug)]
pub struct Placed {
    pub inst: Inst,
    pub section: SectionId,
    pub bytes: std::ops::Range<usize>,
    /// Whether a field was filled in at the end of the file, so that only the bytes have it.
    pub was_pending: bool,
}

pub struct Assembly {
    /// Incomplete if there are errors.
    pub object: Object,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// Those that have no error.
    pub instructions: Vec<Placed>,
}

/// An open conditional.
pub struct Condition {
    pub loc: Loc,
    pub is_active: bool,
    /// Whether no later branch can be taken.
    pub is_decided: bool,
    pub has_else: bool,
}

pub struct Assembler<'a, 'sources> {
    pub settings: &'a Settings,
    /// None where files must not be read.
    pub sources: Option<&'a mut Sources<'sources>>,
    pub input: Input,
    pub symbols: Symbols,
    pub result: Assembly,
    pub section: SectionId,
    /// For `.previous`, and for `.popsection`.
    pub previous: SectionId,
    pub pushed: Vec<(SectionId, SectionId)>,
    pub fixups: Vec<Fixup>,
    pub kernels: Vec<Kernel>,
    pub lines: Lines,
    /// What directives have put in the file, and beyond it. The size of the text bounds instructions.
    pub data_bytes: Budget<MAX_OBJECT_BYTES>,
    pub zero_bytes: Budget<MAX_ZERO_BYTES>,
    pub macros: Macros,
    /// Puts an error inside a macro at its call. In inline assembly, the macro's text may be another piece's.
    pub blames_calls: bool,
    pub conditions: Vec<Condition>,
    /// `.amdgcn.next_free_vgpr` and `.amdgcn.next_free_sgpr`.
    next_free: [NameId; 2],
    /// Whether the file could read those two.
    counts_registers: bool,
    /// The last instruction.
    inst: Inst,
}

impl<'a, 'sources> Assembler<'a, 'sources> {
    pub fn new(settings: &'a Settings, sources: Option<&'a mut Sources<'sources>>) -> Self {
        let mut symbols = Symbols::new(settings.target, settings.os);
        let mut set = |name: &str, value| {
            let id = symbols.intern(name, Loc::NONE);
            symbols[id].definition = Definition::Variable(Expr::Constant(value));
            id
        };
        let next_free = [set(".amdgcn.next_free_vgpr", 0), set(".amdgcn.next_free_sgpr", 0)];
        for (name, value) in &settings.definitions {
            set(name, *value);
        }
        let object = Object::new(settings.target, settings.os, Object::DEFAULT_VERSION);
        Self {
            settings,
            sources,
            input: Input::default(),
            symbols,
            result: Assembly { object, errors: Vec::new(), warnings: Vec::new(), instructions: Vec::new() },
            section: SectionId::TEXT,
            previous: SectionId::TEXT,
            pushed: Vec::new(),
            fixups: Vec::new(),
            kernels: Vec::new(),
            lines: Lines::default(),
            data_bytes: Budget::default(),
            zero_bytes: Budget::default(),
            macros: Macros::default(),
            blames_calls: false,
            conditions: Vec::new(),
            next_free,
            counts_registers: false,
            inst: Inst::default(),
        }
    }

    pub fn run(mut self, text: Text) -> Assembly {
        self.read(text);
        self.finish()
    }

    pub fn read(&mut self, text: Text) {
        let mentions = |word: &str| memchr::memmem::find(text.text.as_bytes(), word.as_bytes()).is_some();
        self.counts_registers = mentions("gcn.next") || mentions(".include") || mentions("\\");
        let started = self.input.push(text, Kind::File, 1, Loc::NONE, 0);
        self.report(started);
        while let Some(line) = self.input.next_line() {
            let result = self.line(&mut line.cursor());
            self.report(result);
        }
        if let Some(open) = self.conditions.pop()
            && self.result.errors.is_empty()
        {
            self.report(Err(Diagnostic::error(open.loc, "this conditional has no .endif")));
        }
    }

    #[inline]
    pub fn report(&mut self, result: Result<()>) {
        if let Err(mut error) = result {
            if self.blames_calls
                && let Some(call) = self.input.outermost_call()
            {
                error.loc = call;
            }
            self.result.errors.push(*self.input.with_callers(error));
            if self.result.errors.len() >= MAX_ERRORS {
                self.input.stop();
            }
        }
    }

    pub fn current(&mut self) -> &mut Section {
        &mut self.result.object[self.section]
    }

    /// The bytes of the present section, which is about to get more.
    pub fn contents(&mut self, loc: Loc) -> Result<&mut Vec<u8>> {
        let section = self.current();
        if section.kind == SectionKind::Zero {
            bail!(loc, "'{}' can hold only zeros", section.name);
        }
        Ok(&mut section.bytes)
    }

    fn line(&mut self, cursor: &mut Cursor) -> Result<()> {
        if self.is_skipping() {
            return self.skipped_line(cursor);
        }
        self.symbols.here = (self.section, self.current().size());
        while !cursor.at_end() {
            let loc = cursor.loc();
            if cursor.peek().is_ascii_digit() {
                let number = match cursor.any_word().parse() {
                    Ok(number) if cursor.eat(b':') => number,
                    _ => bail!(loc, "expected an instruction, a directive or a label"),
                };
                self.symbols.define_numbered_label(number, loc)?;
                continue;
            }
            let name = if cursor.peek() == b'"' {
                cursor.name()?
            } else {
                cursor.word("an instruction, a directive or a label")?.into()
            };
            if cursor.eat(b':') {
                let id = self.symbols.intern(&name, loc);
                self.symbols.define_label(id, loc)?;
            } else if cursor.ahead(1) != b'=' && cursor.eat(b'=') {
                self.assign(&name, loc, cursor)?;
                return cursor.expect_end();
            } else if let Some((called, earlier_uses)) = self.macros.call(&name) {
                return self.expand(&called, earlier_uses, loc, cursor);
            } else if name.starts_with('.') {
                self.directive(&name, loc, cursor)?;
                return cursor.expect_end();
            } else {
                return self.instruction(&name, loc, cursor);
            }
        }
        Ok(())
    }

    pub fn assign(&mut self, name: &str, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let expr = self.symbols.expression(cursor)?;
        let value = self.symbols.known(expr).map_or(expr, Expr::Constant);
        if name == "." {
            return self.move_to(value, 0, loc);
        }
        let id = self.symbols.intern(name, loc);
        self.symbols.define(id, Definition::Variable(value), loc)
    }

    fn instruction(&mut self, mnemonic: &str, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let section = self.section;
        let start = self.contents(loc)?.len();
        let out = &mut self.result.object[section].bytes;
        let pending = instruction::assemble(mnemonic, loc, cursor, &mut self.symbols, &mut self.inst, out)?;
        let end = out.len();
        if let Some(pending) = pending {
            let (offset, width, usage, expr, loc) = match pending {
                Pending::Branch(expr, loc) => (start, 2, Use::Branch, expr, loc),
                Pending::Immediate(expr, loc) => (start, 2, Use::Data, expr, loc),
                Pending::Literal(expr, width, loc) => {
                    (end - usize::from(width), width, Use::Literal, expr, loc)
                }
            };
            self.fixups.push(Fixup { section, offset, width, usage, expr, loc });
        }
        if self.counts_registers {
            self.count_registers();
        }
        if self.settings.keep_instructions {
            self.result.instructions.push(Placed {
                inst: self.inst,
                section,
                bytes: start..end,
                was_pending: pending.is_some(),
            });
        }
        Ok(())
    }

    fn count_registers(&mut self) {
        let inst = &self.inst;
        let mut ends = [0; 2];
        let mut note = |operand: &Operand| match operand.code {
            Operand::VGPR0..Operand::AGPR0 => {
                ends[0] = ends[0].max(operand.code - Operand::VGPR0 + u16::from(operand.len))
            }
            ..Operand::VCC_LO => ends[1] = ends[1].max(operand.code + u16::from(operand.len)),
            _ => {}
        };
        inst.dst.iter().chain(&inst.src).for_each(&mut note);
        inst.dual.src.iter().chain([&inst.dual.dst]).chain(&inst.matrix.scale).for_each(&mut note);
        if inst.image.nsa_count != 0 {
            let parts = wavesmith_isa::image::address_parts(inst, &self.settings.target);
            inst.image
                .nsa
                .iter()
                .zip(&parts[1..])
                .for_each(|(first, len)| note(&Operand::vgpr((*first).into(), *len)));
        }
        for (id, end) in self.next_free.into_iter().zip(ends) {
            if let Definition::Variable(Expr::Constant(count)) = &mut self.symbols[id].definition {
                *count = (*count).max(end.into());
            }
        }
    }
}
