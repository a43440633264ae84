//! Instructions and their operands, apart from memory accesses and calls.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Flags, Opcode};
use wavesmith_support::Result;

use super::parser::Parser;
use crate::lower::{Cast, FAST_MATH, FIRST_INT_PREDICATE, FLOAT_PREDICATES, Incoming, Ty, Typed};

#[inline(always)]
pub fn binary_opcode(word: &[u8]) -> Option<Opcode> {
    Some(match word {
        b"add" => Opcode::Add,
        b"sub" => Opcode::Sub,
        b"mul" => Opcode::Mul,
        b"udiv" => Opcode::UDiv,
        b"sdiv" => Opcode::SDiv,
        b"urem" => Opcode::URem,
        b"srem" => Opcode::SRem,
        b"and" => Opcode::And,
        b"or" => Opcode::Or,
        b"xor" => Opcode::Xor,
        b"shl" => Opcode::Shl,
        b"lshr" => Opcode::LShr,
        b"ashr" => Opcode::AShr,
        b"fadd" => Opcode::FAdd,
        b"fsub" => Opcode::FSub,
        b"fmul" => Opcode::FMul,
        b"fdiv" => Opcode::FDiv,
        b"frem" => Opcode::FRem,
        _ => return None,
    })
}

pub fn cast_named(word: &[u8]) -> Option<Cast> {
    Some(Cast::Plain(match word {
        b"trunc" => Opcode::Trunc,
        b"zext" => Opcode::ZExt,
        b"sext" => Opcode::SExt,
        b"fptrunc" => Opcode::FpTrunc,
        b"fpext" => Opcode::FpExt,
        b"fptosi" => Opcode::FpToSi,
        b"fptoui" => Opcode::FpToUi,
        b"sitofp" => Opcode::SiToFp,
        b"uitofp" => Opcode::UiToFp,
        b"bitcast" => Opcode::Bitcast,
        b"addrspacecast" => Opcode::AddrSpaceCast,
        b"ptrtoint" | b"ptrtoaddr" => return Some(Cast::PtrToInt),
        b"inttoptr" => return Some(Cast::IntToPtr),
        _ => return None,
    }))
}

/// In LLVM's order.
const INT_PREDICATES: [&[u8]; 10] =
    [b"eq", b"ne", b"ugt", b"uge", b"ult", b"ule", b"sgt", b"sge", b"slt", b"sle"];

impl Parser<'_, '_> {
    #[inline(always)]
    pub fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        loop {
            let (flag, len) = match self.cursor.rest() {
                [b'n', b's', b'w', b' ', ..] => (Flags::NSW, 4),
                [b'n', b'u', b'w', b' ', ..] => (Flags::NUW, 4),
                // The commonest types, which end the flags.
                [b'i', b'0'..=b'9', ..] | [b'f', b'l', ..] | [b'<' | b'h' | b'p', ..] => return flags,
                _ => {
                    let word = self.cursor.peek_word();
                    let Some(flag) = flag_named(word) else { return flags };
                    (flag, word.len())
                }
            };
            flags |= flag;
            self.cursor.resume(self.cursor.pos + len);
        }
    }

    /// Reads a comparison, and gives LLVM's number for it.
    pub fn predicate(&mut self, is_int: bool) -> Result<u8> {
        let start = self.cursor;
        let word = self.cursor.word();
        let names = if is_int { &INT_PREDICATES[..] } else { &FLOAT_PREDICATES[..] };
        let first = if is_int { FIRST_INT_PREDICATE } else { 0 };
        let index = names.iter().position(|name| name.len() == word.len() && name.iter().eq(word));
        Ok(first + index.ok_or_else(|| start.expected("a comparison"))? as u8)
    }

    /// Reads a value whose type is known.
    pub fn value(&mut self, ty: Ty) -> Result<Typed> {
        if self.cursor.peek() == b'%' {
            let name = self.cursor.local_name(self.cursor.pos + 1)?;
            let slot = self.slot(name);
            return self.lower.local(slot, ty);
        }
        match self.small_integer(ty.ir) {
            Some(bits) => Ok(Typed { ty, value: self.lower.builder.int(ty.ir, bits) }),
            None => self.constant_value(ty),
        }
    }

    #[inline(never)]
    fn constant_value(&mut self, ty: Ty) -> Result<Typed> {
        let mark = self.lower.constants.mark();
        let id = self.constant(ty)?;
        let value = self.lower.constant(id);
        self.lower.constants.truncate(mark);
        value
    }

    /// Reads a type and a value.
    pub fn operand(&mut self) -> Result<Typed> {
        let ty = self.ty()?;
        self.value(ty)
    }

    #[inline]
    pub fn next_operand(&mut self) -> Result<Typed> {
        self.cursor.expect(b',')?;
        self.operand()
    }

    /// Reads `type a, b`.
    #[inline(always)]
    fn two_operands(&mut self) -> Result<(Typed, Typed)> {
        let a = self.operand()?;
        self.cursor.expect(b',')?;
        Ok((a, self.value(a.ty)?))
    }

    /// Reads a comma, unless it starts the attachments.
    #[inline]
    pub fn continues(&mut self) -> bool {
        let before = self.cursor.pos;
        let continues = self.cursor.eat(b',') && self.cursor.peek() != b'!';
        if !continues {
            self.cursor.pos = before;
        }
        continues
    }

    #[inline(always)]
    pub fn instruction(&mut self) -> Result<Typed> {
        let start = self.cursor.pos;
        let word = self.cursor.word();
        if let Some(op) = binary_opcode(word) {
            let flags = self.flags();
            let (a, b) = self.two_operands()?;
            return self.lower.binary(op, flags, a, b);
        }
        match word {
            b"getelementptr" => self.element_pointer(),
            b"load" => self.load(),
            b"store" => self.store(),
            b"icmp" | b"fcmp" => {
                let flags = self.flags();
                let predicate = self.predicate(word[0] == b'i')?;
                let (a, b) = self.two_operands()?;
                self.lower.compare(predicate, flags, a, b)
            }
            b"select" => {
                let flags = self.flags();
                let condition = self.operand()?;
                let a = self.next_operand()?;
                let b = self.next_operand()?;
                self.lower.select(flags, condition, a, b)
            }
            b"extractelement" => {
                let vector = self.operand()?;
                let index = self.next_operand()?;
                self.lower.extract_element(vector, index)
            }
            b"insertelement" => {
                let vector = self.operand()?;
                let element = self.next_operand()?;
                let index = self.next_operand()?;
                self.lower.insert_element(vector, element, index)
            }
            b"call" => self.call(),
            b"tail" | b"notail" | b"musttail" => self.cursor.expect_word("call").and_then(|()| self.call()),
            b"phi" => self.phi(),
            _ => self.other_instruction(word, start),
        }
    }

    /// The less common instructions, which are kept out of the hot loop. `word` stands at `start`.
    fn other_instruction(&mut self, word: &[u8], start: usize) -> Result<Typed> {
        if let Some(cast) = cast_named(word) {
            let is_nonnull = cast == Cast::Plain(Opcode::AddrSpaceCast) && self.cursor.eat_word("nonnull");
            let flags = self.flags();
            let value = self.operand()?;
            self.cursor.expect_word("to")?;
            let ty = self.ty()?;
            let flags = if is_nonnull { Flags::NONZERO } else { flags };
            return self.lower.cast(cast, flags, value, ty);
        }
        match word {
            b"fneg" => {
                let flags = self.flags();
                let value = self.operand()?;
                self.lower.negate(flags, value)
            }
            b"freeze" => self.operand().and_then(|value| self.lower.freeze(value)),
            b"shufflevector" => {
                let a = self.operand()?;
                let b = self.next_operand()?;
                self.cursor.expect(b',')?;
                let mark = self.lower.constants.mark();
                let mask = self.typed_constant()?;
                let value = self.lower.shuffle(a, b, mask);
                self.lower.constants.truncate(mark);
                value
            }
            b"extractvalue" => {
                let aggregate = self.operand()?;
                let path = self.path()?;
                self.lower.extract_value(aggregate, &path)
            }
            b"insertvalue" => {
                let aggregate = self.operand()?;
                let member = self.next_operand()?;
                let path = self.path()?;
                self.lower.insert_value(aggregate, member, &path)
            }
            b"alloca" => self.alloca(),
            b"atomicrmw" => self.atomic(),
            b"cmpxchg" => self.compare_exchange(),
            b"fence" => self.fence(),
            b"va_arg" => {
                let list = self.operand()?;
                self.cursor.expect(b',')?;
                let ty = self.ty()?;
                self.lower.next_variadic(list, ty)
            }
            _ => self.terminator(word, start).map(|()| Typed::VOID),
        }
    }

    /// The indices of `extractvalue` or `insertvalue`.
    fn path(&mut self) -> Result<SmallVec<[u64; 4]>> {
        let mut path = SmallVec::new();
        while self.continues() {
            path.push(self.cursor.number()?);
        }
        Ok(path)
    }

    fn phi(&mut self) -> Result<Typed> {
        self.flags();
        let ty = self.ty()?;
        let phi = self.lower.phi(ty)?;
        let mut goes_on = self.cursor.peek() == b'[';
        while goes_on {
            self.cursor.expect(b'[')?;
            let value = if self.cursor.peek() == b'%' {
                let name = self.cursor.local_name(self.cursor.pos + 1)?;
                Incoming::Local(self.slot(name))
            } else {
                Incoming::Constant(self.constant(ty)?)
            };
            self.cursor.expect(b',')?;
            let from = self.block()?;
            self.cursor.expect(b']')?;
            self.lower.add_incoming(from, value);
            goes_on = self.continues();
        }
        Ok(phi)
    }

    fn next_label(&mut self) -> Result<Block> {
        self.cursor.expect(b',')?;
        self.cursor.expect_word("label")?;
        self.block()
    }

    fn terminator(&mut self, word: &[u8], start: usize) -> Result<()> {
        match word {
            b"br" if self.cursor.eat_word("label") => self.block().and_then(|target| self.lower.jump(target)),
            b"br" => {
                let condition = self.operand()?;
                let taken = self.next_label()?;
                let otherwise = self.next_label()?;
                self.lower.branch(condition, taken, otherwise)
            }
            b"switch" => {
                let value = self.operand()?;
                let default = self.next_label()?;
                let mut cases = Vec::new();
                self.cursor.expect(b'[')?;
                while !self.cursor.eat(b']') {
                    let case = self.operand()?;
                    cases.push((self.next_label()?, case));
                }
                self.lower.switch(value, default, &cases)
            }
            b"ret" => {
                let ty = self.ty()?;
                let value = if ty == Ty::VOID { Typed::VOID } else { self.value(ty)? };
                self.lower.ret(value)
            }
            b"unreachable" => self.lower.unreachable(),
            b"invoke" | b"callbr" | b"indirectbr" | b"resume" | b"landingpad" | b"catchswitch"
            | b"catchpad" | b"catchret" | b"cleanuppad" | b"cleanupret" => Err(self
                .cursor
                .at(start)
                .error(format!("`{}` is not supported", word.escape_ascii()))
                .unsupported()),
            _ if self.cursor.peek() == b':' => {
                Err(self.lower.error("the block before this one has no terminator"))
            }
            _ => Err(self.cursor.at(start).expected("an instruction")),
        }
    }
}

fn flag_named(word: &[u8]) -> Option<Flags> {
    Some(match word {
        b"nsw" | b"nusw" => Flags::NSW,
        b"nuw" => Flags::NUW,
        b"exact" | b"disjoint" | b"nneg" => Flags::EXACT,
        b"inbounds" => Flags::INBOUNDS | Flags::NSW,
        b"samesign" => Flags::empty(),
        b"nnan" => Flags::NNAN,
        b"ninf" => Flags::NINF,
        b"nsz" => Flags::NSZ,
        b"arcp" => Flags::ARCP,
        b"contract" => Flags::CONTRACT,
        b"afn" => Flags::AFN,
        b"reassoc" => Flags::REASSOC,
        b"fast" => FAST_MATH,
        _ => return None,
    })
}
