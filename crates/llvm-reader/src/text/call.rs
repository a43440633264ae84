//! The `call` instruction.

use smallvec::SmallVec;
use wavesmith_ir::{Convention, Flags, InlineAsm, Space, Symbol, Type, Value};
use wavesmith_support::Result;

use super::cursor::owned_name;
use super::parser::{Named, Parser, RECENT_BUILTINS};
use super::types::CallType;
use super::window::eight;
use crate::lower::intrinsic::Builtin;
use crate::lower::legacy::dialect;
use crate::lower::{Argument, Call, Callee, Ty, Typed, lossy};

impl<'a> Parser<'a, '_> {
    #[inline(never)]
    pub fn call(&mut self) -> Result<Typed> {
        let mut flags = self.flags();
        let mut result_element_type = None;
        let mut space = Space::FLAT;
        let CallType { result, fixed_arguments } = match self.common_type() {
            Some(ty) => CallType { result: ty.into(), fixed_arguments: None },
            None => {
                flags.set(Flags::GFX_CALL, self.convention()? == Convention::Gfx);
                result_element_type = self.param_attributes()?.element_type;
                if self.cursor.eat_word("addrspace") {
                    space = self.space_in_parentheses()?;
                }
                self.call_type()?
            }
        };
        let callee = match self.recent_builtin() {
            Some(builtin) => Callee::Builtin(builtin),
            None => self.callee(space)?,
        };
        if !self.cursor.eat_exactly(b"(") {
            self.cursor.expect(b'(')?;
        }
        let mut goes_on = self.plain_arguments();
        if let Callee::Builtin(builtin) = callee
            && !goes_on
            && self.cursor.peek() == b')'
            && let Some(value) = self.lower.plain_call(builtin, result, flags, &self.tables.plain_arguments)
        {
            self.end_call()?;
            return Ok(value);
        }
        let mut arguments = std::mem::take(&mut self.tables.arguments);
        arguments.clear();
        arguments.extend(
            self.tables
                .plain_arguments
                .iter()
                .map(|&value| Argument { value, attributes: Default::default() }),
        );
        let mut texts = SmallVec::<[&[u8]; 2]>::new();
        while goes_on {
            let ty = self.ty()?;
            if ty == Ty::METADATA {
                let wants_tuple = matches!(callee, Callee::Builtin(builtin) if builtin.takes_name());
                texts.extend(self.metadata_operand(wants_tuple)?);
            } else if ty == Ty::LABEL {
                let value = Typed { ty, value: Value(self.block()?.0) };
                arguments.push(Argument { value, attributes: Default::default() });
            } else {
                let attributes = self.param_attributes()?;
                arguments.push(Argument { value: self.value(ty)?, attributes });
            }
            goes_on = self.cursor.eat_exactly(b", ") || self.cursor.eat(b',');
        }
        flags.set(Flags::CONVERGENT, self.end_call()?);
        let value = self.lower.call(Call {
            callee,
            result,
            result_element_type,
            flags,
            arguments: &arguments,
            fixed_arguments,
            texts: &texts,
        });
        self.tables.arguments = arguments;
        value
    }

    /// Reads arguments into [`Tables::plain_arguments`](super::Tables) for as long as they are common ones with no
    /// attribute but `noundef`. Says whether another follows.
    #[inline(always)]
    fn plain_arguments(&mut self) -> bool {
        self.tables.plain_arguments.clear();
        if self.cursor.peek() == b')' {
            return false;
        }
        while let Some(argument) = self.known_operand(b"").or_else(|| self.other_plain_argument()) {
            self.tables.plain_arguments.push(argument);
            if !self.cursor.eat_exactly(b", ") && !self.cursor.eat(b',') {
                return false;
            }
        }
        true
    }

    #[inline(never)]
    fn other_plain_argument(&mut self) -> Option<Typed> {
        let start = self.cursor.pos;
        let ty = self.common_type()?;
        self.cursor.eat_exactly(b"noundef ");
        let value = self.known_value(b"", ty.into()).or_else(|| self.common_constant(ty));
        if value.is_none() {
            self.cursor.pos = start;
        }
        value.map(|value| Typed { ty: ty.into(), value })
    }

    /// Reads from the `)` on, and says whether the call is convergent.
    #[inline(always)]
    fn end_call(&mut self) -> Result<bool> {
        if self.cursor.rest().starts_with(b")\n  %") {
            self.cursor.pos += 4;
            return Ok(false);
        }
        let close = self.cursor.pos;
        self.cursor.expect(b')')?;
        let is_convergent = self.call_attributes(close)?;
        // Operand bundles carry assumptions and convergence tokens, which we do without.
        if self.cursor.peek() == b'[' {
            self.cursor.skip_item()?;
        }
        Ok(is_convergent)
    }

    /// Reads a metadata operand. Gives its text if it is a string, or with `wants_tuple` a tuple that holds one.
    fn metadata_operand(&mut self, wants_tuple: bool) -> Result<Option<&'a [u8]>> {
        if self.cursor.rest().starts_with(b"!\"") {
            return self.cursor.name().map(Some);
        }
        if wants_tuple {
            let node = self.node_reference()?;
            return Ok(self.nodes().first_string(node));
        }
        let mut open_vectors = 0;
        while open_vectors > 0 || !matches!(self.cursor.peek(), b',' | b')') {
            open_vectors += i32::from(self.cursor.peek() == b'<') - i32::from(self.cursor.peek() == b'>');
            self.cursor.skip_item()?;
        }
        Ok(None)
    }

    /// The entry of [`Parser::recent_builtins`] for the name at the cursor.
    #[inline(always)]
    fn recent_entry(&self) -> usize {
        // After `@llvm.`, names differ soon unless they start with `amdgcn.`.
        let window = self.cursor.window();

        let hash = (eight(window, 6) ^ eight(window, 14).rotate_left(29)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (hash >> (u64::BITS - RECENT_BUILTINS.ilog2())) as usize
    }

    /// Reads the name of an intrinsic, if it has been called lately.
    #[inline(always)]
    fn recent_builtin(&mut self) -> Option<Builtin> {
        let (text, builtin) = self.recent_builtins[self.recent_entry()]?;
        let [rest @ .., b'('] = self.cursor.rest().get(..=text.len())? else { return None };
        (rest == text).then(|| {
            self.cursor.pos += text.len();
            builtin
        })
    }

    #[inline(never)]
    fn callee(&mut self, space: Space) -> Result<Callee> {
        let start = self.cursor;
        if self.cursor.eat_word("asm") {
            let side_effects = self.cursor.eat_word("sideeffect");
            while !self.cursor.word().is_empty() {}
            let text = self.cursor.text()?;
            self.cursor.expect(b',')?;
            let mut constraints = self.cursor.text()?;
            if self.is_from_2016 {
                constraints = dialect::rename_registers(&constraints);
            }
            return Ok(Callee::Asm(InlineAsm { text, constraints, side_effects }));
        }
        if start.peek() == b'%' {
            return self.value(Type::ptr(space).into()).map(Callee::Pointer);
        }
        if start.peek() == b'@' {
            let entry = self.recent_entry();
            let name = self.cursor.name()?;
            let text = &start.bytes[start.pos..self.cursor.pos];
            match (self.symbols.get(name), name.strip_prefix(b"llvm.")) {
                (Some(&Named::Symbol(Symbol::Function(function))), _) => {
                    return Ok(Callee::Function(function));
                }
                (Some(&Named::Builtin(builtin)), _) => {
                    self.recent_builtins[entry] = Some((text, builtin));
                    return Ok(Callee::Builtin(builtin));
                }
                (None, Some(short)) => {
                    let builtin = Builtin::named(&lossy(short));
                    let unknown = || {
                        start
                            .error(format!("the intrinsic `{}` is not supported", owned_name(name)))
                            .unsupported()
                    };
                    let builtin = builtin.ok_or_else(unknown)?;
                    self.symbols.insert(name, Named::Builtin(builtin));
                    return Ok(Callee::Builtin(builtin));
                }
                _ => self.cursor = start,
            }
        }
        let target = self.constant(Type::ptr(space).into())?;
        self.lower.constant_callee(target)
    }
}
