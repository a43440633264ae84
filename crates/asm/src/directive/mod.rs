//! Directives: which there are, and those that concern sections and symbols.

mod condition;
mod data;
mod expansion;
mod kernel;
mod lines;
mod metadata;

pub use kernel::split_target_name;

use wavesmith_object::{Binding, SectionId, SectionKind, SymbolKind, Visibility};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::symbols::{Definition, Entry};

impl Assembler<'_, '_> {
    pub fn directive(&mut self, name: &str, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let name = &*name.to_ascii_lowercase();
        match name {
            ".text" | ".rodata" | ".data" | ".bss" => self.switch_to(name, None, loc),
            ".section" => self.section_directive(loc, cursor),
            ".pushsection" => {
                self.pushed.push((self.section, self.previous));
                self.section_directive(loc, cursor)
            }
            ".popsection" | ".previous" => {
                let restored =
                    if name == ".previous" { Some((self.previous, self.section)) } else { self.pushed.pop() };
                (self.section, self.previous) =
                    restored.ok_or_else(|| Diagnostic::error(loc, "no section has been pushed"))?;
                Ok(())
            }
            ".globl" | ".global" => self.each_symbol(cursor, |entry| entry.binding = Some(Binding::Global)),
            ".weak" => self.each_symbol(cursor, |entry| entry.binding = Some(Binding::Weak)),
            ".local" => self.each_symbol(cursor, |entry| entry.binding = Some(Binding::Local)),
            ".hidden" | ".internal" => {
                self.each_symbol(cursor, |entry| entry.visibility = Visibility::Hidden)
            }
            ".protected" => self.each_symbol(cursor, |entry| entry.visibility = Visibility::Protected),
            ".extern" => self.each_symbol(cursor, |_| {}),
            ".type" => self.symbol_type(cursor),
            ".size" => {
                let id = self.symbols.intern(&cursor.name()?, loc);
                cursor.expect(b',')?;
                let loc = cursor.loc();
                self.symbols[id].size = Some((self.symbols.expression(cursor)?, loc));
                Ok(())
            }
            ".set" | ".equ" | ".equiv" => {
                let loc = cursor.loc();
                let symbol = cursor.name()?;
                if name == ".equiv" && self.is_defined(&symbol) {
                    bail!(loc, "'{symbol}' is already defined");
                }
                cursor.expect(b',')?;
                self.assign(&symbol, loc, cursor)
            }
            ".error" | ".err" | ".warning" | ".print" => self.message(name, loc, cursor),
            ".end" => {
                self.input.stop();
                Ok(())
            }
            ".amdgcn_target" => self.check_target(cursor),
            ".amdhsa_code_object_version" => {
                self.result.object.version =
                    self.symbols.integer_in(cursor, 4..=6, "the code object version")? as u8;
                Ok(())
            }
            ".amdhsa_kernel" => self.kernel(loc, cursor),
            ".amdgpu_metadata" | ".amdgpu_pal_metadata" => self.metadata(name, loc),
            ".amd_kernel_code_t"
            | ".amdgpu_hsa_kernel"
            | ".hsa_code_object_version"
            | ".hsa_code_object_isa" => {
                bail!(loc, "'{name}' belongs to code object version 2; use .amdhsa_kernel")
            }
            // The compiler describes inline assembly itself.
            ".file" if self.sources.is_some() => self.file_directive(loc, cursor),
            ".loc" if self.sources.is_some() => self.loc_directive(loc, cursor),
            // These affect only debuggers and other linkers' optimisations.
            _ if matches!(
                name,
                ".file" | ".loc" | ".ident" | ".addrsig" | ".addrsig_sym" | ".amd_amdgpu_isa"
            ) || name.starts_with(".cfi_") =>
            {
                cursor.skip_line();
                Ok(())
            }
            _ if self.conditional(name, loc, cursor)?
                || self.expansion(name, loc, cursor)?
                || self.data(name, loc, cursor)? =>
            {
                Ok(())
            }
            _ if name.starts_with(".amdhsa_") => {
                bail!(loc, "'{name}' belongs between .amdhsa_kernel and .end_amdhsa_kernel")
            }
            _ => bail!(loc, "unknown directive '{name}'"),
        }
    }

    pub(super) fn is_defined(&self, name: &str) -> bool {
        self.symbols.find(name).is_some_and(|id| self.symbols[id].definition != Definition::Undefined)
            || self.symbols.predefined(name).is_some()
    }

    fn each_symbol(&mut self, cursor: &mut Cursor, change: impl Fn(&mut Entry)) -> Result<()> {
        loop {
            let loc = cursor.loc();
            let name = cursor.name()?;
            let id = self.symbols.intern(&name, loc);
            change(&mut self.symbols[id]);
            if !cursor.eat(b',') {
                return Ok(());
            }
        }
    }

    fn symbol_type(&mut self, cursor: &mut Cursor) -> Result<()> {
        let loc = cursor.loc();
        let name = cursor.name()?;
        let id = self.symbols.intern(&name, loc);
        cursor.eat(b',');
        _ = cursor.eat(b'@') || cursor.eat(b'%');
        let loc = cursor.loc();
        self.symbols[id].kind = match &*cursor.name()? {
            "function" | "STT_FUNC" => SymbolKind::Function,
            "object" | "STT_OBJECT" => SymbolKind::Object,
            "notype" | "STT_NOTYPE" => SymbolKind::None,
            other => bail!(loc, "a symbol is a @function, an @object or @notype, not '{other}'"),
        };
        Ok(())
    }

    fn message(&mut self, name: &str, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let text = if cursor.at_end() { format!("{name} was reached") } else { cursor.text_string()? };
        let diagnostic = Diagnostic::error(loc, text);
        if name.starts_with(".err") {
            return Err(diagnostic);
        }
        const MAX_WARNINGS: usize = 50;
        if self.result.warnings.len() < MAX_WARNINGS {
            self.result.warnings.push(*diagnostic);
        }
        Ok(())
    }

    /// `.section NAME[, "FLAGS"[, @TYPE…]]`, or with flags such as `#alloc`.
    fn section_directive(&mut self, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let name = if cursor.peek() == b'"' {
            cursor.text_string()?
        } else {
            let rest = cursor.rest();
            let name = &rest[..rest.find([',', ' ', '\t', '\r', ';']).unwrap_or(rest.len())];
            cursor.advance(name.len());
            name.into()
        };
        if name.is_empty() {
            return Err(cursor.expected("a section's name"));
        }
        if !cursor.eat(b',') {
            return self.switch_to(&name, None, loc);
        }
        let mut flags = if cursor.peek() == b'#' { String::new() } else { cursor.text_string()? };
        while cursor.eat(b'#') {
            flags.push_str(match cursor.word("a flag")? {
                "alloc" => "a",
                "write" => "w",
                "execinstr" => "x",
                other => bail!(loc, "unknown section flag '#{other}'"),
            });
            cursor.eat(b',');
        }
        let ty =
            if cursor.eat(b',') && (cursor.eat(b'@') || cursor.eat(b'%')) { cursor.any_word() } else { "" };
        // An entry size and a group matter only to a linker that merges sections.
        cursor.skip_line();
        let kind = match ty {
            "nobits" => SectionKind::Zero,
            "note" if flags.contains('a') => SectionKind::Note,
            _ if flags.contains('x') => SectionKind::Code,
            _ if flags.contains('w') => SectionKind::Data,
            _ if flags.contains('a') => SectionKind::ReadOnly,
            _ => SectionKind::Unloaded,
        };
        self.switch_to(&name, Some(kind), loc)
    }

    fn switch_to(&mut self, name: &str, written: Option<SectionKind>, loc: Loc) -> Result<()> {
        const MAX_SECTIONS: usize = 30_000;
        let usual = match name.strip_prefix('.').and_then(|rest| rest.split('.').next()) {
            Some("text") => Some(SectionKind::Code),
            Some("rodata" | "rodata1") => Some(SectionKind::ReadOnly),
            Some("data" | "init_array" | "fini_array") => Some(SectionKind::Data),
            Some("bss") => Some(SectionKind::Zero),
            _ => None,
        };
        let id = self.section_named(name, usual.or(written).unwrap_or(SectionKind::Unloaded));
        if id.index() >= MAX_SECTIONS {
            self.result.object.sections.pop();
            bail!(loc, "an object has at most {MAX_SECTIONS} sections");
        }
        self.previous = self.section;
        self.section = id;
        Ok(())
    }

    pub(super) fn section_named(&mut self, name: &str, kind: SectionKind) -> SectionId {
        self.result.object.section_named(name, kind)
    }
}
