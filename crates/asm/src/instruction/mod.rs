//! Parses one instruction and encodes it.
//!
//! Operands are read without regard to the encoding. They are then put in the row's slots, and the
//! forms that the text allows are tried from the shortest on.

mod alu;
mod constant;
mod immediate;
mod memory;
mod modifier;
mod unknown;

pub use constant::fits;
pub use modifier::is_flag;

use smallvec::SmallVec;
use wavesmith_isa::{
    EncodeError, Encoding, Feature, Flags, Format, Inst, Operand, Place, Target, Traits, op,
    validate_and_encode,
};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

use crate::cursor::Cursor;
use crate::operand::{Argument, Kind, plain_register};
use crate::symbols::{Expr, Symbols};

/// The encoding that a mnemonic's ending asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suffix {
    None,
    E32,
    E64,
    Sdwa,
    Dpp,
    E64Dpp,
}

pub fn split_suffix(mnemonic: &str) -> (&str, Suffix) {
    let (len, suffix) = match mnemonic.as_bytes() {
        bytes if bytes.ends_with(b"_e32") => (4, Suffix::E32),
        bytes if bytes.ends_with(b"_e64") => (4, Suffix::E64),
        bytes if bytes.ends_with(b"_e64_dpp") => (8, Suffix::E64Dpp),
        bytes if bytes.ends_with(b"_dpp") => (4, Suffix::Dpp),
        bytes if bytes.ends_with(b"_sdwa") => (5, Suffix::Sdwa),
        _ => (0, Suffix::None),
    };
    (&mnemonic[..mnemonic.len() - len], suffix)
}

/// A field that must wait for the end of the file.
#[derive(Clone, Copy)]
pub enum Pending {
    /// A branch's offset, in the first two bytes.
    Branch(Expr, Loc),
    /// A literal of this many bytes, at the end.
    Literal(Expr, u8, Loc),
    /// An immediate in the first two bytes.
    Immediate(Expr, Loc),
}

struct Parser<'a, 'line> {
    cursor: &'a mut Cursor<'line>,
    symbols: &'a mut Symbols,
    target: Target,
    encoding: &'static Encoding,
    /// The place of the mnemonic.
    start: Loc,
    inst: &'a mut Inst,
    arguments: SmallVec<[Argument; 8]>,
    /// The modifiers that were written.
    modifiers: SmallVec<[(&'line str, Loc); 8]>,
    wants: modifier::Wants,
    /// Where `dst[0]`, `dst[1]` and then the sources were written.
    places: [Loc; 7],
    has_literal: bool,
    pending: Option<Pending>,
}

/// Parses the instruction whose mnemonic has just been read into `inst`, and appends its bytes to `out`.
pub fn assemble(
    mnemonic: &str,
    start: Loc,
    cursor: &mut Cursor,
    symbols: &mut Symbols,
    inst: &mut Inst,
    out: &mut Vec<u8>,
) -> Result<Option<Pending>> {
    let operands = *cursor;
    let lowered = mnemonic
        .bytes()
        .fold(false, |found, byte| found | byte.is_ascii_uppercase())
        .then(|| mnemonic.to_ascii_lowercase());
    let mnemonic = lowered.as_deref().unwrap_or(mnemonic);
    parse(mnemonic, start, cursor, symbols, inst, out)
        .map_err(|error| unknown::with_other_targets(error, mnemonic, operands, symbols))
}

fn parse(
    mnemonic: &str,
    start: Loc,
    cursor: &mut Cursor,
    symbols: &mut Symbols,
    inst: &mut Inst,
    out: &mut Vec<u8>,
) -> Result<Option<Pending>> {
    let mut target = symbols.target;
    let (name, suffix) = split_suffix(mnemonic);
    // llvm-mc takes halves on gfx12 only with +real-true16; a line that names one needs no switch here.
    if target.has(Feature::True16Encoding)
        && !target.has(Feature::True16)
        && target.instruction_set().by_mnemonic(name).is_some_and(|row| row.has(Traits::NEEDS_TRUE16))
        && (cursor.rest().contains(".l") || cursor.rest().contains(".h"))
    {
        target = target.with_feature(Feature::True16, true);
    }
    let dual = name.starts_with("v_dual_");
    let Some(encoding) = (if dual { alu::dual_encoding(name, &target) } else { find(name, &target) }) else {
        return Err(unknown::mnemonic(name, start, &target));
    };
    *inst = Inst::new(encoding.op);
    // Where one dot product serves both signs, its `neg_lo` bits say that a factor is signed.
    if matches!(
        (name, encoding.op),
        ("v_dot4_i32_i8", op::V_DOT4_I32_IU8) | ("v_dot8_i32_i4", op::V_DOT8_I32_IU4)
    ) {
        inst.alu.neg = 0b11;
    }
    let mut parser = Parser {
        cursor,
        symbols,
        target,
        encoding,
        start,
        inst,
        arguments: SmallVec::new(),
        modifiers: SmallVec::new(),
        wants: modifier::Wants::default(),
        places: [Loc::NONE; 7],
        has_literal: false,
        pending: None,
    };
    let vector = encoding.is(Flags::VALU | Flags::LDS_DIRECT);
    if (!vector || dual) && !matches!(suffix, Suffix::None | Suffix::E32) {
        bail!(start, "'{name}' has only one encoding, so it takes no suffix");
    }
    if dual {
        parser.dual(out)?;
    } else if vector {
        parser.vector(suffix, out)?;
    } else {
        if encoding.is(Flags::SALU) {
            parser.scalar()?
        } else {
            parser.memory()?
        }
        parser.cursor.expect_end()?;
        parser.encode(out)?;
    }
    Ok(parser.pending)
}

fn find(name: &str, target: &Target) -> Option<&'static Encoding> {
    let encoding = target.instruction_set().by_mnemonic(name)?;
    target.supports(encoding.op).then_some(encoding)
}

impl Parser<'_, '_> {
    /// Reads operands and then modifiers, up to the end of the line or a `::`. Commas are optional.
    fn arguments_and_modifiers(&mut self) -> Result<()> {
        while !self.cursor.at_end() && self.cursor.peek() != b':' {
            let loc = self.cursor.loc();
            let argument = match plain_register(self.cursor) {
                Some(register) => Some(Argument::new(Kind::Register(register, None), loc)),
                None => self.argument_or_modifier()?,
            };
            if let Some(argument) = argument {
                // Only a typed buffer access has a modifier, its format, before an operand.
                if !self.modifiers.is_empty() && self.encoding.format != Format::Mtbuf {
                    bail!(loc, "expected a modifier; operands come first");
                }
                self.arguments.push(argument);
            }
            if self.cursor.eat(b',') && self.cursor.at_end() {
                return Err(self.cursor.expected("an operand"));
            }
        }
        Ok(())
    }

    /// Gives none for a modifier.
    fn argument_or_modifier(&mut self) -> Result<Option<Argument>> {
        let loc = self.cursor.loc();
        let word = self.cursor.peek_word();
        if !word.is_empty() {
            if !self.is_modifier_here(word)
                && let Some(register) = self.symbols.register(self.cursor, word)?
            {
                return Ok(Some(Argument::new(register, loc)));
            } else if self.modifier(word)? {
                return Ok(None);
            }
        }
        self.special_argument(word).map(Some)
    }

    /// `a16` and `scc` name registers too, but not once a memory instruction has its operands.
    #[inline]
    fn is_modifier_here(&self, word: &str) -> bool {
        if !self.encoding.is(Flags::VMEM) {
            return false;
        }
        let after_resource = matches!(self.arguments.last(), Some(Argument { kind: Kind::Register(last, _), .. }) if last.is_scalar_register() && last.len == 4);
        match word {
            "a16" => self.encoding.is(Flags::IMAGE) && self.arguments.len() >= 3,
            "scc" => !(self.encoding.is(Flags::BUFFER) && after_resource),
            _ => false,
        }
    }

    /// An operand that does not start with a register's name.
    fn special_argument(&mut self, word: &str) -> Result<Argument> {
        let loc = self.cursor.loc();
        if self.cursor.peek() == b'[' && self.encoding.is(Flags::IMAGE) && self.arguments.len() == 1 {
            self.address_list()
        } else if self.encoding.has_attribute() && self.interpolation_operand(word)? {
            Ok(Argument::new(Kind::Off, loc))
        } else {
            self.symbols.argument(self.cursor)
        }
    }

    #[cold]
    fn wrong_count(&self, expected: usize) -> Box<Diagnostic> {
        let name = self.encoding.mnemonic();
        let given = self.arguments.len();
        let loc = self.arguments.get(expected).map_or(self.start, |extra| extra.loc);
        let plural = if expected == 1 { "" } else { "s" };
        Diagnostic::error(loc, format!("'{name}' takes {expected} operand{plural}, but has {given}"))
    }

    #[inline(always)]
    fn slot_mut(&mut self, place: Place, loc: Loc) -> &mut Operand {
        self.places[place_index(place).unwrap_or_default()] = loc;
        match place {
            Place::Src(index @ 3..) if self.encoding.format == Format::Scaled => {
                &mut self.inst.matrix.scale[usize::from(index - 3)]
            }
            Place::Src(index) => &mut self.inst.src[usize::from(index)],
            Place::Dst(index) => &mut self.inst.dst[usize::from(index)],
            Place::Whole | Place::Modifier(_) => &mut self.inst.dst[0],
        }
    }

    fn encode(&self, out: &mut Vec<u8>) -> Result<()> {
        validate_and_encode(self.inst, &self.target, out).map_err(|error| self.located(error))
    }

    #[cold]
    fn located(&self, error: EncodeError) -> Box<Diagnostic> {
        match error.place {
            Place::Modifier(name) => {
                let written = self.modifiers.iter().find(|modifier| modifier.0.starts_with(name));
                Diagnostic::error(written.map_or(self.start, |modifier| modifier.1), error.to_string())
            }
            place => match place_index(place).map(|index| self.places[index]).filter(|loc| loc.is_some()) {
                Some(loc) => Diagnostic::error(loc, format!("this operand {}", error.message)),
                None => Diagnostic::error(self.start, error.to_string()),
            },
        }
    }
}

fn place_index(place: Place) -> Option<usize> {
    match place {
        Place::Dst(index) => Some(index.into()),
        Place::Src(index) => Some(2 + usize::from(index)),
        Place::Whole | Place::Modifier(_) => None,
    }
}
