//! A module's symbols, and the walk that decides which are read.
//!
//! A function's signature and body, and a variable's initialiser, are read only once something that
//! is wanted reaches them. The rest stay in the module as bare declarations that nothing uses.
//! Every global value and constant has the constant id that equals its value number.

use rustc_hash::FxHashMap;
use wavesmith_ir::{
    Function, FunctionId, Global, GlobalId, Linkage, Opcode, Space, Symbol, Type, Visibility,
};
use wavesmith_support::{Diagnostic, Loc, Result};

use super::block;
use super::parser::{Alias, FunctionEntry, Parser, Special};
use super::stream::{BlockSpan, Entry, Record, Stream, alignment, characters, text};
use crate::lower::attributes::convention_numbered;
use crate::lower::constant::{Constant, ConstantId, Operation};
use crate::lower::types::space_numbered;
use crate::lower::{Cast, Lower, Parameter, Signature};
use crate::position::SourcePosition;

const VERSION: u64 = 1;
const TRIPLE: u64 = 2;
const DATA_LAYOUT: u64 = 3;
const ASSEMBLY: u64 = 4;
const SECTION_NAME: u64 = 5;
const VARIABLE: u64 = 7;
const FUNCTION: u64 = 8;
const ALIAS: u64 = 14;
const INDIRECT_FUNCTION: u64 = 15;

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// Says whether a definition with this name and linkage is needed for its own sake.
pub type Wanted<'w> = &'w dyn Fn(&str, Linkage) -> bool;

pub fn read(bytes: &[u8], base: Loc, lower: &mut Lower, wanted: Wanted) -> Result<()> {
    Parser::open(bytes, base, lower)?.read_reached(wanted)
}

pub fn source_position(bytes: &[u8], offset: usize) -> Option<SourcePosition> {
    Parser::open(bytes, Loc(0), &mut Lower::default()).ok()?.source_position(Loc::new(offset))
}

pub fn triple(bytes: &[u8]) -> Option<String> {
    Parser::open(bytes, Loc(0), &mut Lower::default()).ok()?.triple
}

fn linkage(code: u64) -> Linkage {
    match code {
        2 | 3 | 9 | 13 | 14 => Linkage::Internal,
        1 | 7 | 8 | 10 | 16 | 17 => Linkage::Weak,
        4 | 11 | 12 | 18 | 19 => Linkage::LinkOnce,
        _ => Linkage::External,
    }
}

fn visibility(code: u64) -> Visibility {
    match code {
        1 => Visibility::Hidden,
        2 => Visibility::Protected,
        _ => Visibility::Default,
    }
}

impl<'a, 'r> Parser<'a, 'r> {
    /// Reads everything but the bodies and initialisers.
    fn open(bytes: &'a [u8], base: Loc, lower: &'r mut Lower) -> Result<Self> {
        let word =
            |at: usize| crate::lower::constant::little_endian(bytes.get(at..at + 4).unwrap_or(&[])) as usize;
        let is_wrapped = bytes.starts_with(WRAPPER_MAGIC);
        let start = if is_wrapped { word(8) } else { 0 };
        let len = if is_wrapped { word(12) } else { bytes.len() };
        let bytes = bytes.get(start..start + len).filter(|bytes| bytes.starts_with(MAGIC));
        let bytes = bytes.ok_or_else(|| Diagnostic::error(base, "the bitcode's wrapper is damaged"))?;
        let mut stream = Stream::new(bytes, Loc(base.0 + start as u32));
        let mut top = stream.top_level();
        let mut record = Record::default();
        let mut module = None;
        let mut strings = None;
        while strings.is_none()
            && let Some(Entry::Block(span)) = stream.next(&mut top, &mut record)?
        {
            if span.id == block::MODULE && module.replace(span).is_some() {
                return Err(Diagnostic::error(record.loc, "bitcode with several modules is not supported")
                    .unsupported());
            }
            if span.id == block::STRINGS {
                stream.next_record(&mut stream.open(span), &mut record)?;
                strings = Some(record.blob);
            }
        }
        let (module, strings) = module
            .zip(strings)
            .ok_or_else(|| Diagnostic::error(base, "the bitcode is cut short, or older than LLVM 5"))?;
        let mut parser = Self {
            stream,
            lower,
            strings,
            types: Default::default(),
            attributes: Default::default(),
            metadata: Default::default(),
            scopes: Vec::new(),
            sections: Vec::new(),
            alloca_space: Space::FLAT,
            triple: None,
            functions: Vec::new(),
            initializers: Vec::new(),
            aliases: Vec::new(),
            special: FxHashMap::default(),
            work: Vec::new(),
            body: Default::default(),
        };
        parser.module(module)?;
        Ok(parser)
    }

    fn module(&mut self, span: BlockSpan) -> Result<()> {
        let mut module = self.stream.open(span);
        let mut record = Record::default();
        let mut next_body = 0;
        while let Some(entry) = self.stream.next(&mut module, &mut record)? {
            self.lower.builder.loc = record.loc;
            let span = match entry {
                Entry::Block(span) => span,
                Entry::Record(code) => {
                    self.module_record(code, &record)?;
                    continue;
                }
            };
            match span.id {
                block::INFO => self.stream.read_block_info(span)?,
                block::TYPES => self.each_record(span, Self::type_record)?,
                block::ATTRIBUTE_GROUPS => {
                    self.each_record(span, |parser, _, record| parser.attributes.add_group(record))?
                }
                block::ATTRIBUTE_LISTS => {
                    self.each_record(span, |parser, _, record| parser.attributes.add_list(record))?
                }
                block::CONSTANTS => self.constants(span)?,
                block::METADATA | block::METADATA_KINDS => self.each_record(span, Self::metadata_record)?,
                block::SCOPE_NAMES => self.each_record(span, |parser, _, record| {
                    parser.scopes.push(characters(&record.operands));
                    Ok(())
                })?,
                // Bodies come in the order of their functions.
                block::FUNCTION => {
                    let skipped =
                        self.functions[next_body..].iter().position(|function| function.body.is_some());
                    next_body += 1 + skipped.ok_or_else(|| record.malformed())?;
                    self.functions[next_body - 1].body = Some(span);
                }
                _ => {}
            }
        }
        if self.functions[next_body..].iter().any(|function| function.body.is_some()) {
            return Err(self.lower.error("a function's body is missing from the bitcode"));
        }
        self.module_flags();
        Ok(())
    }

    fn module_record(&mut self, code: u64, record: &Record) -> Result<()> {
        match code {
            VERSION if record.get(0) != 2 => {
                return Err(self.lower.error("this version of bitcode is not supported").unsupported());
            }
            TRIPLE => {
                crate::triple::check_triple(record.loc, self.triple.insert(text(&record.operands)))?;
            }
            DATA_LAYOUT if text(&record.operands).split('-').any(|part| part == "A5") => {
                self.alloca_space = Space::PRIVATE
            }
            ASSEMBLY => self.lower.module.module_asm = text(&record.operands),
            SECTION_NAME => self.sections.push(text(&record.operands)),
            VARIABLE | FUNCTION | ALIAS => self.symbol(code, record)?,
            INDIRECT_FUNCTION => return Err(self.lower.error("`ifunc` is not supported").unsupported()),
            _ => {}
        }
        Ok(())
    }

    fn symbol(&mut self, code: u64, record: &Record) -> Result<()> {
        let name =
            self.strings.get(record.get(0) as usize..).and_then(|rest| rest.get(..record.get(1) as usize));
        let raw_name = name.ok_or_else(|| record.malformed())?;
        let number = self.lower.constants.len();
        let name = match raw_name {
            [] => format!("__unnamed_{number}"),
            [1, rest @ ..] | rest => String::from_utf8_lossy(rest).into_owned(),
        };
        // The fields are numbered from after the name's offset and length.
        let field = |index: usize| record.get(2 + index);
        let loc = record.loc;
        let (space, constant) = match code {
            FUNCTION if raw_name.starts_with(b"llvm.") => {
                self.special.insert(number, Special::Intrinsic(raw_name, None));
                (Space::FLAT, Constant::Unsupported("an intrinsic has no address"))
            }
            FUNCTION => {
                let [ty, convention, is_declaration, linkage_code, attributes] = [0, 1, 2, 3, 4].map(field);
                let [visibility_code, prologue, prefix, personality] = [7, 10, 13, 14].map(field);
                let linkage = linkage(linkage_code);
                let visibility = visibility(visibility_code);
                self.lower.module.functions.push(Function {
                    name,
                    loc,
                    linkage,
                    visibility,
                    ..Function::default()
                });
                self.functions.push(FunctionEntry {
                    ty,
                    convention,
                    attributes,
                    has_prologue: prologue != 0 || prefix != 0 || personality != 0,
                    body: (is_declaration == 0).then(BlockSpan::default),
                    signature: None,
                });
                (Space::FLAT, Constant::Symbol(Symbol::Function(FunctionId::new(self.functions.len() - 1))))
            }
            VARIABLE => {
                let [ty, flags, initializer, linkage_code, align, section] = [0, 1, 2, 3, 4, 5].map(field);
                let [visibility_code, thread_local, externally_initialized] = [6, 7, 9].map(field);
                let ty = self.ty(ty)?;
                let is_constant = flags & 1 != 0;
                let space = space_numbered(flags >> 2);
                if thread_local != 0 {
                    return Err(self.lower.error("thread-local variables are not supported").unsupported());
                }
                self.lower.module.globals.push(Global {
                    name,
                    loc,
                    space,
                    linkage: linkage(linkage_code),
                    visibility: visibility(visibility_code),
                    constant: is_constant && externally_initialized == 0,
                    size: self.lower.types.size(ty),
                    is_barriers: self.lower.types.is_barriers(ty),
                    align: alignment(align).map_or(self.lower.types.align(ty), |align| align as u32),
                    section: section
                        .checked_sub(1)
                        .and_then(|index| self.sections.get(index as usize))
                        .cloned(),
                    ..Global::default()
                });
                self.initializers.push(initializer.checked_sub(1).map(|value| ConstantId(value as u32)));
                (space, Constant::Symbol(Symbol::Global(GlobalId::new(self.initializers.len() - 1))))
            }
            _ => {
                let [space, aliasee, linkage_code, visibility_code] = [1, 2, 3, 4].map(field);
                let linkage = linkage(linkage_code);
                let visibility = visibility(visibility_code);
                self.aliases.push(Alias { name, linkage, visibility, value: ConstantId(number) });
                let target = self.lower.constants.add_children(&[ConstantId(aliasee as u32)]);
                (
                    space_numbered(space),
                    Constant::Expression(Operation::Cast(Cast::Plain(Opcode::Bitcast)), target),
                )
            }
        };
        self.lower.constants.add(Type::ptr(space).into(), constant);
        Ok(())
    }

    fn read_reached(mut self, wanted: Wanted) -> Result<()> {
        for index in 0..self.functions.len() {
            let function = &self.lower.module.functions[index];
            if self.functions[index].body.is_some() && wanted(&function.name, function.linkage) {
                self.reach_function(FunctionId::new(index))?;
            }
        }
        for (index, global) in self.lower.module.globals.iter().enumerate() {
            if global.name.starts_with("llvm.") || wanted(&global.name, global.linkage) {
                self.work.push(Symbol::Global(GlobalId::new(index)));
            }
        }
        let mut exports = Vec::new();
        for alias in
            std::mem::take(&mut self.aliases).into_iter().filter(|alias| wanted(&alias.name, alias.linkage))
        {
            if let Some(target @ Symbol::Function(function)) = self.lower.named_symbol(alias.value) {
                self.reach_function(function)?;
                exports.push((alias, target));
            }
        }
        while let Some(symbol) = self.work.pop() {
            let mut references = Vec::new();
            match symbol {
                Symbol::Function(function) => self.function_body(function.index())?,
                Symbol::Global(global) => {
                    // An intrinsic can add a variable that the file does not have.
                    let Some(value) = self.initializers.get_mut(global.index()).and_then(Option::take) else {
                        continue;
                    };
                    self.lower.builder.loc = self.lower.module.globals[global.index()].loc;
                    references = self.lower.initialize(global, value)?;
                }
            }
            self.lower.module.each_reference(symbol, |reference| references.push(reference));
            for reference in references {
                match reference {
                    Symbol::Function(function) => self.reach_function(function)?,
                    Symbol::Global(_) => self.work.push(reference),
                }
            }
        }
        for (alias, target) in exports {
            self.lower.export_alias(alias.name, alias.linkage, alias.visibility, target);
        }
        Ok(())
    }

    /// Declares a function and queues its body, the first time only.
    pub(super) fn reach_function(&mut self, id: FunctionId) -> Result<()> {
        let entry = &self.functions[id.index()];
        if entry.signature.is_some() {
            return Ok(());
        }
        let use_loc =
            std::mem::replace(&mut self.lower.builder.loc, self.lower.module.functions[id.index()].loc);
        let convention = convention_numbered(entry.convention)
            .ok_or_else(|| self.lower.error("this calling convention is not supported").unsupported())?;
        let ty = self.function_type(entry.ty)?;
        if entry.body.is_some() && entry.has_prologue {
            return Err(self
                .lower
                .error("prefix data, prologue data and personalities are not supported")
                .unsupported());
        }
        let parameters = ty
            .parameters
            .iter()
            .enumerate()
            .map(|(index, &ty)| Parameter { ty, attributes: self.param_attributes(entry.attributes, index) });
        let mut signature = Signature {
            result: ty.result,
            parameters: parameters.collect(),
            is_variadic: ty.is_variadic,
            ..Signature::default()
        };
        let attributes =
            self.attributes.of_function(entry.attributes).map_err(|message| self.lower.error(message))?;
        self.work.extend(entry.body.map(|_| Symbol::Function(id)));
        self.lower.module.functions[id.index()].convention = convention;
        self.lower.declare(id.index(), &mut signature, attributes)?;
        self.functions[id.index()].signature = Some(signature);
        self.lower.builder.loc = use_loc;
        Ok(())
    }
}
