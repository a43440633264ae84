//! Attributes of parameters, functions and calls. Unknown ones are skipped, as each LLVM adds some.

use wavesmith_ir::{Convention, Inline};
use wavesmith_support::Result;

use super::cursor::Cursor;
use super::instruction::{binary_opcode, cast_named};
use super::parser::Parser;
use super::window::is_word;
use crate::lower::attributes::{FunctionAttributes, ParamAttributes, convention_named, convention_numbered};

/// Whether a word starts a type or a value, and so ends the attributes before it.
fn ends_attributes(word: &[u8]) -> bool {
    match word {
        [b'i' | b'b', b'0'..=b'9', ..] | [b'f' | b'u' | b's', b'0', b'x', ..] => true,
        b"noundef" | b"noalias" | b"align" => false,
        // This one starts no type, but it ends the attributes of a call's result.
        b"addrspace" => true,
        b"void"
        | b"half"
        | b"bfloat"
        | b"float"
        | b"double"
        | b"ptr"
        | b"label"
        | b"metadata"
        | b"token"
        | b"fp128"
        | b"x86_fp80"
        | b"ppc_fp128"
        | b"target"
        | b"true"
        | b"false"
        | b"null"
        | b"none"
        | b"undef"
        | b"poison"
        | b"zeroinitializer"
        | b"splat"
        | b"c"
        | b"getelementptr"
        | b"select"
        | b"icmp"
        | b"fcmp"
        | b"blockaddress"
        | b"extractelement"
        | b"insertelement"
        | b"shufflevector"
        | b"dso_local_equivalent"
        | b"no_cfi" => true,
        _ => cast_named(word).is_some() || binary_opcode(word).is_some(),
    }
}

impl Parser<'_, '_> {
    pub fn alignment(&mut self) -> Result<u64> {
        let has_parentheses = self.cursor.eat(b'(');
        let start = self.cursor;
        let align = self.cursor.number()?;
        if !align.is_power_of_two() || align > 1 << 31 {
            return Err(start.error("an alignment must be a power of two, at most 2^31"));
        }
        if has_parentheses {
            self.cursor.expect(b')')?;
        }
        Ok(align)
    }

    pub fn convention(&mut self) -> Result<Convention> {
        let start = self.cursor;
        let word = start.peek_word();
        if !(word.starts_with(b"amdgpu_")
            || word.starts_with(b"spir_")
            || word.starts_with(b"cc")
            || word.ends_with(b"cc"))
        {
            return Ok(Convention::C);
        }
        let convention = match self.cursor.word() {
            b"cc" => convention_numbered(self.cursor.number()?),
            [b'c', b'c', b'0'..=b'9', ..] => {
                let (number, _) = start.digits(start.pos + 2);
                convention_numbered(number)
            }
            name => convention_named(name),
        };
        convention.ok_or_else(|| start.error("this calling convention is not supported").unsupported())
    }

    /// Reads the attributes of a parameter or a result.
    #[inline(always)]
    pub fn param_attributes(&mut self) -> Result<ParamAttributes> {
        let mut attributes = ParamAttributes::default();
        while matches!(self.cursor.peek(), b'a'..=b'z' | b'"') && self.param_attribute(&mut attributes)? {}
        Ok(attributes)
    }

    /// Reads one attribute, or gives false if something else comes.
    #[inline(never)]
    fn param_attribute(&mut self, attributes: &mut ParamAttributes) -> Result<bool> {
        if self.cursor.peek() == b'"' {
            return self.string_attribute(&mut FunctionAttributes::default()).map(|()| true);
        }
        let word = self.cursor.peek_word();
        if ends_attributes(word) {
            return Ok(false);
        }
        self.cursor.resume(self.cursor.pos + word.len());
        match word {
            b"inreg" => attributes.param.inreg = true,
            b"zeroext" => attributes.param.zero_extend = true,
            b"signext" => attributes.param.sign_extend = true,
            b"noalias" => attributes.param.noalias = true,
            b"readonly" | b"readnone" => attributes.param.readonly = true,
            b"align" => attributes.align = Some(self.alignment()?),
            b"byval" if self.is_from_2016 && self.cursor.peek() != b'(' => attributes.param.inreg = true,
            b"byval" | b"byref" => {
                self.cursor.expect(b'(')?;
                let field = if word == b"byval" { &mut attributes.byval } else { &mut attributes.byref };
                *field = Some(self.ty()?);
                self.cursor.expect(b')')?;
            }
            b"elementtype" => {
                self.cursor.expect(b'(')?;
                attributes.element_type = Some(self.ty()?);
                self.cursor.expect(b')')?;
            }
            _ if self.cursor.peek() == b'(' => self.cursor.skip_item()?,
            _ => {}
        }
        Ok(true)
    }

    fn string_attribute(&mut self, attributes: &mut FunctionAttributes) -> Result<()> {
        let start = self.cursor;
        let key = self.cursor.raw_string()?;
        let value = if self.cursor.eat(b'=') { self.cursor.raw_string()? } else { b"" };
        attributes.set(key, value).map_err(|message| start.error(message))
    }

    /// Reads one attribute of a function, or a reference to a group of them.
    pub fn function_attribute(&mut self, attributes: &mut FunctionAttributes) -> Result<()> {
        match self.cursor.peek() {
            b'"' => return self.string_attribute(attributes),
            b'#' => {
                self.cursor.pos += 1;
                let number = self.cursor.number()?;
                return self.attribute_group(number, attributes);
            }
            byte if !is_word(byte) => return Err(self.cursor.expected("an attribute")),
            _ => {}
        }
        let start = self.cursor;
        match self.cursor.word() {
            b"alwaysinline" => attributes.set_inline(Inline::Always),
            b"noinline" => attributes.set_inline(Inline::Never),
            b"convergent" => attributes.ir.convergent = true,
            b"denormal_fpenv" => denormal_modes(&mut self.cursor, attributes)?,
            b"prefix" | b"prologue" | b"personality" => {
                return Err(start
                    .error("prefix data, prologue data and personalities are not supported")
                    .unsupported());
            }
            b"section" | b"partition" | b"gc" => self.cursor.skip_item()?,
            _ if self.cursor.peek() == b'(' || self.cursor.eat(b'=') => self.cursor.skip_item()?,
            _ => {}
        }
        Ok(())
    }

    /// Like LLVM, takes a group that is never defined for an empty one.
    fn attribute_group(&mut self, number: u64, attributes: &mut FunctionAttributes) -> Result<()> {
        let Some(&pos) = self.outline.attribute_groups.get(&number) else { return Ok(()) };
        if *attributes != FunctionAttributes::default() {
            return self.parse_attribute_group(pos, attributes);
        }
        // Many functions name one group, and have no other attributes.
        match self.attribute_groups.get(&number) {
            Some(known) => attributes.clone_from(known),
            None => {
                self.parse_attribute_group(pos, attributes)?;
                self.attribute_groups.insert(number, attributes.clone());
            }
        }
        Ok(())
    }

    fn parse_attribute_group(&mut self, pos: usize, attributes: &mut FunctionAttributes) -> Result<()> {
        self.elsewhere(pos, |parser| {
            parser.cursor.expect(b'{')?;
            while !parser.cursor.eat(b'}') {
                if parser.cursor.peek() == b'#' {
                    return Err(parser.cursor.error("a group of attributes cannot name another"));
                }
                parser.function_attribute(attributes)?;
            }
            Ok(())
        })
    }

    /// Whether an attribute follows the `)` of a call or a declaration. A keyword there could also
    /// start the next statement, so only one on the same line counts.
    #[inline]
    pub fn at_trailing_attribute(&self, line_start: usize) -> bool {
        match self.cursor.peek() {
            b'#' => self.cursor.byte(self.cursor.pos + 1).is_ascii_digit(),
            b'"' | b'a'..=b'z' => {
                let is_statement =
                    matches!(self.cursor.peek_word(), b"ret" | b"br" | b"store" | b"call" | b"unreachable");
                !is_statement && !self.cursor.bytes[line_start..self.cursor.pos].contains(&b'\n')
            }
            _ => false,
        }
    }

    /// Reads the attributes after a call's `)`, which stands at `close`, and says if it is convergent.
    pub fn call_attributes(&mut self, close: usize) -> Result<bool> {
        let mut is_convergent = false;
        while self.at_trailing_attribute(close) {
            // Many calls name one group, which is parsed only for the first.
            let group = (self.cursor.peek() == b'#').then(|| self.cursor.digits(self.cursor.pos + 1));
            if let Some((number, end)) = group
                && let Some(known) = self.attribute_groups.get(&number)
            {
                is_convergent |= known.ir.convergent;
                self.cursor.resume(end);
                continue;
            }
            let mut attributes = FunctionAttributes::default();
            self.function_attribute(&mut attributes)?;

            is_convergent |= attributes.ir.convergent;
        }
        Ok(is_convergent)
    }
}

/// Reads `(output|input, float: output|input)`, in which every part is optional.
fn denormal_modes(cursor: &mut Cursor, attributes: &mut FunctionAttributes) -> Result<()> {
    cursor.expect(b'(')?;
    loop {
        let only_f32 = cursor.eat_word("float") && cursor.eat(b':');
        let mut mode = cursor.word();
        if cursor.eat(b'|') {
            mode = cursor.word();
        }
        attributes.set_flush(only_f32, matches!(mode, b"preservesign" | b"positivezero"));
        if !cursor.eat(b',') {
            return cursor.expect(b')');
        }
    }
}
