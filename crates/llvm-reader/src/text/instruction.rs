//! Instructions and their operands, apart from memory accesses and calls.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Flags, Opcode};
use wavesmith_support::Result;

use super::keywords::Keywords;
use super::parser::Parser;
use super::window::{self, has};
use crate::lower::{Cast, FAST_MATH, FIRST_INT_PREDICATE, FLOAT_PREDICATES, Incoming, Ty, Typed};

/// The first word of an instruction.
#[derive(Clone, Copy)]
enum Keyword {
    Binary(Opcode),
    Cast(Cast),
    ElementPointer,
    Load,
    Store,
    IntCompare,
    FloatCompare,
    Select,
    ExtractElement,
    InsertElement,
    Shuffle,
    Call,
    /// A word that may precede `call`.
    Tail,
    Phi,
    Branch,
    Negate,
}

const fn cast(op: Opcode) -> Keyword {
    Keyword::Cast(Cast::Plain(op))
}

/// All but the rare instructions.
static INSTRUCTIONS: Keywords<Keyword, 48> = Keywords::new([
    ("add", Keyword::Binary(Opcode::Add)),
    ("sub", Keyword::Binary(Opcode::Sub)),
    ("mul", Keyword::Binary(Opcode::Mul)),
    ("udiv", Keyword::Binary(Opcode::UDiv)),
    ("sdiv", Keyword::Binary(Opcode::SDiv)),
    ("urem", Keyword::Binary(Opcode::URem)),
    ("srem", Keyword::Binary(Opcode::SRem)),
    ("and", Keyword::Binary(Opcode::And)),
    ("or", Keyword::Binary(Opcode::Or)),
    ("xor", Keyword::Binary(Opcode::Xor)),
    ("shl", Keyword::Binary(Opcode::Shl)),
    ("lshr", Keyword::Binary(Opcode::LShr)),
    ("ashr", Keyword::Binary(Opcode::AShr)),
    ("fadd", Keyword::Binary(Opcode::FAdd)),
    ("fsub", Keyword::Binary(Opcode::FSub)),
    ("fmul", Keyword::Binary(Opcode::FMul)),
    ("fdiv", Keyword::Binary(Opcode::FDiv)),
    ("frem", Keyword::Binary(Opcode::FRem)),
    ("getelementptr", Keyword::ElementPointer),
    ("load", Keyword::Load),
    ("store", Keyword::Store),
    ("icmp", Keyword::IntCompare),
    ("fcmp", Keyword::FloatCompare),
    ("select", Keyword::Select),
    ("extractelement", Keyword::ExtractElement),
    ("insertelement", Keyword::InsertElement),
    ("shufflevector", Keyword::Shuffle),
    ("call", Keyword::Call),
    ("tail", Keyword::Tail),
    ("notail", Keyword::Tail),
    ("musttail", Keyword::Tail),
    ("phi", Keyword::Phi),
    ("br", Keyword::Branch),
    ("fneg", Keyword::Negate),
    ("trunc", cast(Opcode::Trunc)),
    ("zext", cast(Opcode::ZExt)),
    ("sext", cast(Opcode::SExt)),
    ("fptrunc", cast(Opcode::FpTrunc)),
    ("fpext", cast(Opcode::FpExt)),
    ("fptosi", cast(Opcode::FpToSi)),
    ("fptoui", cast(Opcode::FpToUi)),
    ("sitofp", cast(Opcode::SiToFp)),
    ("uitofp", cast(Opcode::UiToFp)),
    ("bitcast", cast(Opcode::Bitcast)),
    ("addrspacecast", cast(Opcode::AddrSpaceCast)),
    ("ptrtoint", Keyword::Cast(Cast::PtrToInt)),
    ("ptrtoaddr", Keyword::Cast(Cast::PtrToInt)),
    ("inttoptr", Keyword::Cast(Cast::IntToPtr)),
]);

static FLAGS: Keywords<Flags, 16> = Keywords::new([
    ("nsw", Flags::NSW),
    ("nuw", Flags::NUW),
    ("inbounds", Flags::INBOUNDS.union(Flags::NSW)),
    ("disjoint", Flags::EXACT),
    ("contract", Flags::CONTRACT),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("afn", Flags::AFN),
    ("nneg", Flags::EXACT),
    ("exact", Flags::EXACT),
    ("nusw", Flags::NSW),
    ("samesign", Flags::empty()),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("reassoc", Flags::REASSOC),
    ("fast", FAST_MATH),
]);

/// Each has its place in LLVM's order.
static INT_COMPARISONS: Keywords<u8, 10> =
    numbered(["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"]);
static FLOAT_COMPARISONS: Keywords<u8, 16> = numbered(FLOAT_PREDICATES);

const fn numbered<const N: usize>(words: [&str; N]) -> Keywords<u8, N> {
    let mut list = [("", 0); N];
    let mut index = 0;
    while index < N {
        list[index] = (words[index], index as u8);
        index += 1;
    }
    Keywords::new(list)
}

pub fn binary_opcode(word: &[u8]) -> Option<Opcode> {
    if let Keyword::Binary(op) = INSTRUCTIONS.find(word)? { Some(op) } else { None }
}

pub fn cast_named(word: &[u8]) -> Option<Cast> {
    if let Keyword::Cast(cast) = INSTRUCTIONS.find(word)? { Some(cast) } else { None }
}

impl Parser<'_, '_> {
    #[inline(always)]
    pub fn flags(&mut self) -> Flags {
        if FLAGS.may_come(&self.cursor) { self.some_flags() } else { Flags::empty() }
    }

    #[inline(never)]
    fn some_flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        while FLAGS.may_come(&self.cursor)
            && let Some(flag) = FLAGS.read(&mut self.cursor)
        {
            flags |= flag;
        }
        flags
    }

    /// Reads a comparison, and gives LLVM's number for it.
    #[inline]
    pub fn predicate(&mut self, is_int: bool) -> Result<u8> {
        let number = if is_int {
            INT_COMPARISONS.read(&mut self.cursor).map(|index| FIRST_INT_PREDICATE + index)
        } else {
            FLOAT_COMPARISONS.read(&mut self.cursor)
        };
        number.ok_or_else(|| self.cursor.expected("a comparison"))
    }

    /// Reads a comma, unless it starts the attachments.
    #[inline(always)]
    pub fn continues(&mut self) -> bool {
        if self.cursor.peek() != b',' {
            return false;
        }
        let before = self.cursor.pos;
        let continues =
            (self.cursor.eat_exactly(b", ") || self.cursor.eat(b',')) && self.cursor.peek() != b'!';
        if !continues {
            self.cursor.pos = before;
        }
        continues
    }

    #[inline(always)]
    pub fn instruction(&mut self) -> Result<Typed> {
        let Some(keyword) = INSTRUCTIONS.read(&mut self.cursor) else { return self.rare_instruction() };
        match keyword {
            Keyword::Binary(op) => {
                let flags = self.flags();
                let (a, b) = self.two_operands()?;
                self.lower.binary(op, flags, a, b)
            }
            Keyword::Cast(cast) => self.cast(cast),
            Keyword::ElementPointer => self.element_pointer(),
            Keyword::Load => self.load(),
            Keyword::Store => self.store(),
            Keyword::IntCompare | Keyword::FloatCompare => {
                let flags = self.flags();
                let predicate = self.predicate(matches!(keyword, Keyword::IntCompare))?;
                let (a, b) = self.two_operands()?;
                self.lower.compare(predicate, flags, a, b)
            }
            Keyword::Select => {
                let flags = self.flags();
                let condition = self.operand()?;
                let a = self.next_operand()?;
                let b = self.next_operand()?;
                self.lower.select(flags, condition, a, b)
            }
            Keyword::ExtractElement => {
                let vector = self.operand()?;
                self.cursor.comma()?;
                if let Some(lane) = self.common_lane(vector) {
                    return Ok(self.lower.extract_lane(vector, lane));
                }
                let index = self.operand()?;
                self.lower.extract_element(vector, index)
            }
            Keyword::InsertElement => {
                let vector = self.operand()?;
                let element = self.next_operand()?;
                self.cursor.comma()?;
                if let Some(lane) = self.common_lane(vector) {
                    return self.lower.insert_lane(vector, element, lane);
                }
                let index = self.operand()?;
                self.lower.insert_element(vector, element, index)
            }
            Keyword::Shuffle => self.shuffle(),
            Keyword::Call => self.call(),
            Keyword::Tail if self.cursor.eat_exactly(b"call ") => self.call(),
            Keyword::Tail => self.cursor.expect_word("call").and_then(|()| self.call()),
            Keyword::Phi => self.phi(),
            Keyword::Branch => self.branch().map(|()| Typed::VOID),
            Keyword::Negate => {
                let flags = self.flags();
                let value = self.operand()?;
                self.lower.negate(flags, value)
            }
        }
    }

    /// Reads an index into `vector` that is spelled as in `i32 7`.
    #[inline(always)]
    fn common_lane(&mut self, vector: Typed) -> Option<u32> {
        let window = self.cursor.window();
        if !vector.ty.ir.is_vector() || !(has(window, 0, b"i64 ") || has(window, 0, b"i32 ")) {
            return None;
        }
        let (lane, end) = window::number::<4>(window, 4)?;
        self.cursor.pass(window, end);
        Some(lane as u32)
    }

    #[inline(never)]
    fn cast(&mut self, cast: Cast) -> Result<Typed> {
        let is_nonnull = cast == Cast::Plain(Opcode::AddrSpaceCast) && self.cursor.eat_word("nonnull");
        let flags = self.flags();
        let value = self.operand()?;
        if !self.cursor.eat_exactly(b"to ") {
            self.cursor.expect_word("to")?;
        }
        let ty = self.ty()?;
        self.lower.cast(cast, if is_nonnull { Flags::NONZERO } else { flags }, value, ty)
    }

    #[inline(never)]
    fn rare_instruction(&mut self) -> Result<Typed> {
        let start = self.cursor.pos;
        match self.cursor.word() {
            b"freeze" => self.operand().and_then(|value| self.lower.freeze(value)),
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
                self.cursor.comma()?;
                let ty = self.ty()?;
                self.lower.next_variadic(list, ty)
            }
            word => self.terminator(word, start).map(|()| Typed::VOID),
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

    #[inline(never)]
    fn phi(&mut self) -> Result<Typed> {
        self.flags();
        let ty = self.ty()?;
        let phi = self.lower.phi(ty)?;
        let mut goes_on = self.cursor.peek() == b'[';
        let mut position = 0;
        while goes_on {
            if !self.cursor.eat_exactly(b"[ ") {
                self.cursor.expect(b'[')?;
            }
            let value = if self.cursor.peek() == b'%' {
                let name = self.cursor.local_name()?;
                Incoming::Local(self.slot(name))
            } else {
                Incoming::Constant(self.constant(ty)?)
            };
            let from = self.predecessor(position)?;
            position += 1;
            self.lower.add_incoming(from, value);
            goes_on = self.continues();
        }
        Ok(phi)
    }

    /// Reads `, %block ]` in the entry of a phi at `position`. The phis of a block mostly list the same blocks.
    #[inline(always)]
    fn predecessor(&mut self, position: usize) -> Result<Block> {
        let start = self.cursor;
        if let Some((text, block)) = self.tables.predecessors.get(position)
            && start.rest().starts_with(&start.bytes[text.clone()])
        {
            self.cursor.resume(start.pos + text.len());
            return Ok(*block);
        }
        self.cursor.comma()?;
        let block = self.block()?;
        let text = start.pos..self.cursor.pos + 1;
        self.cursor.expect(b']')?;
        self.tables.predecessors.truncate(position);
        self.tables.predecessors.push((text, block));
        Ok(block)
    }

    fn next_label(&mut self) -> Result<Block> {
        self.cursor.comma()?;
        self.cursor.expect_word("label")?;
        self.block()
    }

    #[inline(never)]
    fn branch(&mut self) -> Result<()> {
        if self.cursor.eat_word("label") {
            return self.block().and_then(|target| self.lower.jump(target));
        }
        let condition = self.operand()?;
        let taken = self.next_label()?;
        let otherwise = self.next_label()?;
        self.lower.branch(condition, taken, otherwise)
    }

    fn terminator(&mut self, word: &[u8], start: usize) -> Result<()> {
        match word {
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
