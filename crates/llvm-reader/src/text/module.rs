//! The top level of a module: its variables, aliases, functions and flags.

use wavesmith_ir::{Function, FunctionId, Global, GlobalId, Linkage, Space, Symbol, Visibility};
use wavesmith_support::{Loc, Result};

use super::cursor::{self, Cursor, owned_name};
use super::dialect::is_from_2016;
use super::function::Header;
use super::outline::{BodyEnds, Entity, Kind, Outline};
use super::parallel;
use super::parser::{Named, Parser, Tables};
use crate::lower::constant::{Constant, ConstantId};
use crate::lower::intrinsic::{Builtin, Generic};
use crate::lower::legacy::dialect;
use crate::lower::{Lower, metadata as lowered};

/// The keywords before `global`, `constant` or `alias`, or before a function's result.
#[derive(Default)]
pub struct Prefix {
    pub linkage: Linkage,
    pub visibility: Visibility,
    is_declaration: bool,
    externally_initialized: bool,
    space: Space,
}

struct Alias<'a, 'r> {
    entity: &'r Entity<'a>,
    prefix: Prefix,
    target: ConstantId,
}

/// What is left to do when all names have been declared.
pub struct Declarations<'a, 'r> {
    pub bodies: Vec<Header>,
    aliases: Vec<Alias<'a, 'r>>,
}

pub fn read(bytes: &[u8], base: Loc, lower: &mut Lower, tables: &mut Tables, parallel: bool) -> Result<()> {
    let cursor = Cursor::new(bytes, base);
    let mut read_with = |lower: &mut Lower, body_ends| {
        let outline = Outline::with(cursor, body_ends)?;
        Parser::new(cursor, &outline, is_from_2016(&outline, bytes), lower, tables).module(parallel)
    };
    // Any error may come of a wrong guess.
    read_with(lower, BodyEnds::Guessed).or_else(|_| {
        lower.reset();
        read_with(lower, BodyEnds::Matched)
    })
}

pub fn triple(bytes: &[u8]) -> Option<String> {
    Outline::of(Cursor::new(bytes, Loc(0))).ok()?.triple
}

impl<'a, 'r> Parser<'a, 'r> {
    /// Reads all that has a name, but for the functions' bodies.
    pub fn declarations(&mut self) -> Result<Declarations<'a, 'r>> {
        let entities = &self.outline.entities;
        for entity in entities {
            self.register(entity)?;
        }
        let mut bodies = Vec::new();
        let mut aliases = Vec::new();
        let mut parsed_to = 0;
        for entity in entities {
            self.cursor.pos = entity.pos;
            self.lower.builder.loc = self.cursor.at(entity.name_pos).loc();
            match (entity.kind, self.symbols.get(entity.name).copied()) {
                (Kind::Continuation, _) if entity.pos < parsed_to => continue,
                (Kind::Continuation, _) => return Err(self.cursor.expected("a definition or a declaration")),
                (Kind::ModuleAsm, _) => {
                    self.cursor.expect_word("asm")?;
                    self.lower.module.module_asm += &(self.cursor.text()? + "\n");
                }
                (_, Some(Named::Symbol(Symbol::Global(global)))) => self.global(global)?,
                (_, Some(Named::Symbol(Symbol::Function(function)))) => {
                    let header = self.header(function.index(), entity)?;
                    bodies.extend((entity.kind == Kind::Definition).then_some(header));
                }
                (_, Some(Named::Alias(target))) => {
                    let prefix = self.prefix()?;
                    self.cursor.pos = target;
                    aliases.push(Alias { entity, prefix, target: self.aliasee()? });
                }
                // An intrinsic's calls say all that we need, but its declaration may span lines.
                _ => self.cursor.pos = usize::MAX,
            }
            parsed_to = self.cursor.pos;
        }
        Ok(Declarations { bodies, aliases })
    }

    fn module(&mut self, parallel: bool) -> Result<()> {
        let Declarations { bodies, aliases } = self.declarations()?;
        let mut read = if parallel { parallel::read_bodies(self, &bodies) } else { Vec::new() }.into_iter();
        for header in &bodies {
            if !read.next().flatten().is_some_and(|body| self.lower.adopt(body)) {
                self.body(header)?;
            }
        }
        for Alias { entity, prefix, target } in aliases {
            self.lower.builder.loc = self.cursor.at(entity.name_pos).loc();
            if let Some(symbol) = self.lower.named_symbol(target) {
                self.lower.export_alias(owned_name(entity.name), prefix.linkage, prefix.visibility, symbol);
            }
        }
        if let Some(flags) = self.outline.module_flags {
            lowered::children(&self.nodes(), flags).for_each(|flag| self.lower.module_flag(&flag));
        }
        if let Some(node) = self.outline.pal_metadata
            && let Some(items) = lowered::children(&self.nodes(), node).next()
        {
            self.lower.pal_metadata(&items, |raw| cursor::unescape(raw).into_owned());
        }
        if let Some(formats) = self.outline.printf_formats {
            for format in lowered::children(&self.nodes(), formats) {
                if let [lowered::Item::String(text)] = format[..] {
                    self.lower.module.printf_formats.push(owned_name(text));
                }
            }
        }
        Ok(())
    }

    /// Gives a function or a variable its id and address space, which any constant may need.
    fn register(&mut self, entity: &Entity<'a>) -> Result<()> {
        let at_name = self.cursor.at(entity.name_pos);
        let name = || owned_name(entity.name);
        let loc = at_name.loc();
        let named = match entity.kind {
            Kind::ModuleAsm | Kind::Continuation => return Ok(()),
            Kind::Declaration if entity.name.starts_with(b"llvm.") => return Ok(()),
            Kind::Declaration
                if self.is_from_2016
                    && let Some(op) = dialect::library_function(entity.name) =>
            {
                Named::Builtin(Builtin::Generic(Generic::Float(op, 1)))
            }
            Kind::Declaration | Kind::Definition => {
                let functions = &mut self.lower.module.functions;
                functions.push(Function { name: name(), loc, ..Function::default() });
                Named::Symbol(Symbol::Function(FunctionId::new(functions.len() - 1)))
            }
            Kind::Global => {
                self.cursor.pos = entity.pos;
                let Prefix { linkage, visibility, space, .. } = self.prefix()?;
                if self.cursor.eat_word("alias") {
                    self.ty()?;
                    self.cursor.expect(b',')?;
                    Named::Alias(self.cursor.pos)
                } else {
                    let globals = &mut self.lower.module.globals;
                    globals.push(Global {
                        name: name(),
                        loc,
                        linkage,
                        visibility,
                        space,
                        ..Global::default()
                    });
                    Named::Symbol(Symbol::Global(GlobalId::new(globals.len() - 1)))
                }
            }
        };
        match self.symbols.insert(entity.name, named) {
            Some(_) => Err(at_name.error(format!("`@{}` is defined twice", name()))),
            None => Ok(()),
        }
    }

    pub fn prefix(&mut self) -> Result<Prefix> {
        let mut prefix = Prefix::default();
        loop {
            let before = self.cursor;
            match self.cursor.word() {
                b"private" | b"internal" | b"appending" => prefix.linkage = Linkage::Internal,
                b"linkonce" | b"linkonce_odr" | b"available_externally" => prefix.linkage = Linkage::LinkOnce,
                b"weak" | b"weak_odr" | b"common" => prefix.linkage = Linkage::Weak,
                b"extern_weak" => {
                    prefix.linkage = Linkage::Weak;
                    prefix.is_declaration = true;
                }
                b"external" => prefix.is_declaration = true,
                b"hidden" => prefix.visibility = Visibility::Hidden,
                b"protected" => prefix.visibility = Visibility::Protected,
                b"externally_initialized" => prefix.externally_initialized = true,
                b"addrspace" => prefix.space = self.space_in_parentheses()?,
                b"default"
                | b"dso_local"
                | b"dso_preemptable"
                | b"unnamed_addr"
                | b"local_unnamed_addr"
                | b"dllimport"
                | b"dllexport" => {}
                b"thread_local" => {
                    return Err(before.error("thread-local variables are not supported").unsupported());
                }
                _ => {
                    self.cursor = before;
                    return Ok(prefix);
                }
            }
        }
    }

    fn global(&mut self, id: GlobalId) -> Result<()> {
        let prefix = self.prefix()?;
        let constant = self.cursor.eat_word("constant");
        if !constant {
            self.cursor.expect_word("global")?;
        }
        let ty = self.ty()?;
        if !prefix.is_declaration {
            if !ty.is_sized() {
                return Err(self.lower.has_no_size("a variable", ty));
            }
            let mark = self.lower.constants.mark();
            let value = self.constant(ty)?;
            self.lower.initialize(id, value)?;
            self.lower.constants.truncate(mark);
        }
        let mut align = u64::from(self.lower.types.align(ty));
        let mut section = None;
        while self.cursor.eat(b',') {
            if self.cursor.peek() == b'!' {
                self.cursor.name()?;
                self.node_reference()?;
                continue;
            }
            match self.cursor.word() {
                b"align" => align = self.alignment()?,
                b"section" => section = Some(self.cursor.text()?),
                _ if matches!(self.cursor.peek(), b'(' | b'"') => self.cursor.skip_item()?,
                _ => {}
            }
        }
        let global = &mut self.lower.module.globals[id.index()];
        global.is_barriers = self.lower.types.is_barriers(ty);
        global.constant = constant && !prefix.externally_initialized;
        global.size = self.lower.types.size(ty);
        global.align = align as u32;
        global.section = section;
        Ok(())
    }

    /// The target of an alias. An expression there has no type before it.
    fn aliasee(&mut self) -> Result<ConstantId> {
        match self.cursor.peek_word() {
            b"getelementptr" | b"bitcast" | b"addrspacecast" | b"inttoptr" => self.expression(None),
            _ => self.typed_constant(),
        }
    }

    /// The constant that the `@name` at the cursor stands for.
    pub fn symbol(&mut self) -> Result<ConstantId> {
        let start = self.cursor;
        let name = self.cursor.name()?;
        match self.symbols.get(name).copied() {
            Some(Named::Symbol(symbol)) => {
                let ty = self.lower.symbol_type(symbol).into();
                Ok(self.lower.constants.add(ty, Constant::Symbol(symbol)))
            }
            Some(Named::Alias(pos)) => {
                // It is read anew at each use, and may use other aliases.
                const SCALARS_PER_ALIAS: u64 = 8;
                self.lower.spend(SCALARS_PER_ALIAS)?;
                self.elsewhere(pos, Self::aliasee)
            }
            _ if name.starts_with(b"llvm.") => Err(start.error("an intrinsic has no address")),
            _ => Err(start.error(format!("`@{}` is not declared", owned_name(name)))),
        }
    }
}
