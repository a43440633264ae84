//! Function headers, and the statements of a body: labels, results and attachments.

use wavesmith_ir::{Block, Value};
use wavesmith_support::Result;

use super::cursor::owned_name;
use super::names::Name;
use super::outline::{Entity, Kind};
use super::parser::Parser;
use super::window::{self, has};
use crate::lower::attributes::FunctionAttributes;
use crate::lower::metadata::{Attachment, Lowered};
use crate::lower::{Parameter, Signature, Ty, Typed};

/// A low guess at the length of a line, for sizing tables.
const BYTES_PER_INST: usize = 24;

pub struct Header {
    function: usize,
    signature: Signature,
    names: Vec<Option<Name>>,
    /// From the opening brace to the end.
    pub body: std::ops::Range<usize>,
}

impl Parser<'_, '_> {
    pub fn header(&mut self, function: usize, entity: &Entity) -> Result<Header> {
        while self.cursor.peek() == b'!' {
            self.cursor.name()?;
            self.node_reference()?;
        }
        let prefix = self.prefix()?;
        let convention = self.convention()?;
        let data = &mut self.lower.module.functions[function];
        data.linkage = prefix.linkage;
        data.visibility = prefix.visibility;
        data.convention = convention;
        self.param_attributes()?;
        let mut signature = Signature { result: self.ty()?, ..Signature::default() };
        if self.cursor.peek() != b'@' {
            return Err(self.cursor.expected("the function's name"));
        }
        self.cursor.name()?;
        let names = self.parameters(&mut signature)?;
        let close = self.cursor.pos;
        self.cursor.expect(b')')?;
        let mut attributes = FunctionAttributes::default();
        let mut attachments = Vec::new();
        while if entity.kind == Kind::Definition {
            self.cursor.peek() != b'{'
        } else {
            self.at_trailing_attribute(close)
        } {
            if self.cursor.peek() == b'!' {
                attachments.push((self.cursor.name()?, self.node_reference()?));
            } else {
                self.function_attribute(&mut attributes)?;
            }
        }
        if self.is_from_2016 && entity.kind == Kind::Definition {
            self.imply_convention(function, &signature, &attributes);
        }
        self.lower.declare(function, &mut signature, attributes)?;
        for (argument, name) in self.lower.module.functions[function].kernel_args.iter_mut().zip(&names) {
            if let Some(Name::Text { start, len, .. }) = *name {
                argument.name = owned_name(&self.cursor.bytes[start as usize..][..len as usize]);
            }
        }
        for (name, node) in attachments {
            self.lower.attach_to_function(function, name, &self.nodes(), node);
        }
        Ok(Header { function, signature, names, body: self.cursor.pos..entity.end })
    }

    /// Reads up to the closing parenthesis.
    fn parameters(&mut self, signature: &mut Signature) -> Result<Vec<Option<Name>>> {
        let mut names = Vec::new();
        self.cursor.expect(b'(')?;
        while self.cursor.peek() != b')' {
            if !names.is_empty() {
                self.cursor.expect(b',')?;
            }
            if self.cursor.at_word("...") {
                signature.is_variadic = true;
                self.cursor.word();
                break;
            }
            signature.parameters.push(Parameter { ty: self.ty()?, attributes: self.param_attributes()? });
            let is_named = self.cursor.peek() == b'%';
            names.push(is_named.then(|| self.cursor.local_name()).transpose()?);
        }
        Ok(names)
    }

    pub fn body(&mut self, header: &Header) -> Result<()> {
        let mark = self.lower.constants.mark();
        self.cursor.pos = header.body.start;
        self.lower.builder.loc = self.lower.module.functions[header.function].loc;
        let expected = header.body.len() / BYTES_PER_INST + header.names.len();
        self.lower.begin_body(header.function, &header.signature, expected)?;
        self.tables.names.clear(expected);
        self.tables.predecessors.clear();
        self.next_number = 0;
        for (slot, name) in (0..).zip(&header.names) {
            let name = self.numbered(*name);
            if self.tables.names.slot(name, self.cursor.bytes, slot) != slot {
                return Err(self.lower.error("two parameters have the same name"));
            }
        }
        self.cursor.expect(b'{')?;
        let entry = self.label_definition()?;
        self.define(entry, Typed { ty: Ty::LABEL, value: Value(0) })?;
        while self.cursor.peek() != b'}' {
            self.statement()?;
        }
        self.lower.builder.loc = self.cursor.loc();
        if self.cursor.pos + 1 != header.body.end {
            return Err(self.cursor.error("this `}` ends the function too early"));
        }
        self.lower.finish_body()?;
        self.lower.constants.truncate(mark);
        Ok(())
    }

    /// The name that a definition has, or the next number.
    #[inline(always)]
    fn numbered(&mut self, name: Option<Name>) -> Name {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number + 1;
        }
        name
    }

    #[inline(always)]
    pub fn slot(&mut self, name: Name) -> u32 {
        let fresh = self.lower.locals.len() as u32;
        let slot = self.tables.names.slot(name, self.cursor.bytes, fresh);
        if slot == fresh {
            self.lower.locals.push(Typed::VOID);
        }
        slot
    }

    #[inline(always)]
    fn define(&mut self, name: Option<Name>, value: Typed) -> Result<()> {
        let name = self.numbered(name);
        let fresh = self.lower.locals.len() as u32;
        let slot = self.tables.names.slot(name, self.cursor.bytes, fresh);
        let Some(local) = self.lower.locals.get_mut(slot as usize) else {
            self.lower.locals.push(value);
            return Ok(());
        };
        let old = std::mem::replace(local, value);
        if old.value.is_some() { Err(self.lower.error("this name is already in use")) } else { Ok(()) }
    }

    #[inline(always)]
    fn block_named(&mut self, name: Name) -> Result<Block> {
        let slot = self.slot(name) as usize;
        if self.lower.locals[slot].value.is_none() {
            self.lower.locals[slot] = Typed { ty: Ty::LABEL, value: Value(self.lower.builder.new_block().0) };
        }
        match self.lower.locals[slot] {
            Typed { ty: Ty::LABEL, value } => Ok(Block(value.0)),
            _ => Err(self.lower.error("a value is named where a block is needed")),
        }
    }

    /// Reads `%name` as a block.
    pub fn block(&mut self) -> Result<Block> {
        if self.cursor.peek() != b'%' {
            return Err(self.cursor.expected("the name of a block"));
        }
        let name = self.cursor.local_name()?;
        self.block_named(name)
    }

    /// Reads `name:`, if that comes.
    fn label_definition(&mut self) -> Result<Option<Name>> {
        let cursor = &mut self.cursor;
        if cursor.peek() != b'"' && cursor.byte(cursor.word_end(cursor.pos)) != b':' {
            return Ok(None);
        }
        let name = cursor.name_at(cursor.pos)?;
        cursor.expect(b':')?;
        Ok(Some(name))
    }

    #[inline(always)]
    fn statement(&mut self) -> Result<()> {
        self.lower.builder.loc = self.cursor.loc();
        if !self.lower.builder.in_block() {
            return self.start_block();
        }
        let window = self.cursor.window();
        let name = if window[0] == b'%'
            && let Some((name, end)) = self.cursor.short_name(window, 1)
            && has(window, end, b" = ")
        {
            self.cursor.pass_space(window, end + 2);
            Some(name)
        } else if self.cursor.peek() == b'%' {
            let name = self.cursor.name_at(self.cursor.pos + 1)?;
            self.cursor.expect(b'=')?;
            Some(name)
        } else if self.cursor.peek() == b'#' {
            self.cursor.name()?;
            return self.cursor.skip_item();
        } else {
            None
        };
        let block = self.lower.builder.current_block();
        let first = self.lower.builder.body.insts.len() as u32;
        let value = self.instruction()?;
        if value.ty != Ty::VOID {
            self.define(name, value)?;
        } else if name.is_some() {
            return Err(self.lower.error("this instruction gives no value to name"));
        }
        while self.cursor.peek() == b',' {
            if self.common_attachment().is_some() {
                continue;
            }
            self.cursor.expect(b',')?;
            self.attachment(Lowered { block, first, end: self.lower.builder.body.insts.len() as u32 })?;
        }
        Ok(())
    }

    #[inline(never)]
    fn start_block(&mut self) -> Result<()> {
        if self.cursor.eat_word("uselistorder") {
            while self.cursor.peek() != b'{' {
                self.cursor.skip_item()?;
            }
            return self.cursor.skip_item();
        }
        let name = self.label_definition()?;
        let name = self.numbered(name);
        let block = self.block_named(name)?;
        self.lower.begin_block(block)
    }

    /// Reads `, !tbaa !7`, which most of clang's accesses have and which we do not use.
    #[inline(never)]
    fn common_attachment(&mut self) -> Option<()> {
        const START: &[u8; 9] = b", !tbaa !";
        let window = self.cursor.full_window().filter(|window| has(window, 0, START))?;
        let (number, end) = window::number::<6>(window, START.len())?;
        self.outline.node(number).map(|_| self.cursor.pass(window, end))
    }

    #[inline(never)]
    fn attachment(&mut self, to: Lowered) -> Result<()> {
        if self.cursor.peek() != b'!' {
            return Err(self.cursor.expected("metadata"));
        }
        self.cursor.pos += 1;
        let name = self.cursor.word();
        let node = self.node_reference()?;
        if let Some(attachment) = Attachment::named(name) {
            self.lower.attach(to, attachment, &self.nodes(), node);
        } else if self.lower.debug_locations.is_some() && name == b"dbg" {
            self.debug_location(node);
        }
        Ok(())
    }
}
