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
    EncodeError, Encoding, Flags, Format, Inst, Operand, Place, Target, validate_and_encode,
};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

use crate::cursor::Cursor;
use crate::operand::{Argument, Kind};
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
    let suffixes = [
        ("_e32", Suffix::E32),
        ("_e64", Suffix::E64),
        ("_e64_dpp", Suffix::E64Dpp),
        ("_dpp", Suffix::Dpp),
        ("_sdwa", Suffix::Sdwa),
    ];
    let split = suffixes.iter().find_map(|(text, suffix)| Some((mnemonic.strip_suffix(text)?, *suffix)));
    split.unwrap_or((mnemonic, Suffix::None))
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

pub struct Parsed {
    pub inst: Inst,
    pub pending: Option<Pending>,
}

struct Parser<'a, 'line> {
    cursor: &'a mut Cursor<'line>,
    symbols: &'a mut Symbols,
    target: Target,
    encoding: &'static Encoding,
    /// The place of the mnemonic.
    start: Loc,
    inst: Inst,
    arguments: SmallVec<[Argument; 8]>,
    /// The modifiers that were written.
    modifiers: SmallVec<[(&'line str, Loc); 8]>,
    wants: modifier::Wants,
    /// Where `dst[0]`, `dst[1]` and then the sources were written.
    places: [Loc; 7],
    has_literal: bool,
    pending: Option<Pending>,
}

/// Appends the instruction whose mnemonic has just been read to `out`.
pub fn assemble(
    mnemonic: &str,
    start: Loc,
    cursor: &mut Cursor,
    symbols: &mut Symbols,
    out: &mut Vec<u8>,
) -> Result<Parsed> {
    let operands = *cursor;
    let lowered =
        mnemonic.bytes().any(|byte| byte.is_ascii_uppercase()).then(|| mnemonic.to_ascii_lowercase());
    let mnemonic = lowered.as_deref().unwrap_or(mnemonic);
    parse(mnemonic, start, cursor, symbols, out)
        .map_err(|error| unknown::with_other_targets(error, mnemonic, operands, symbols))
}

fn parse(
    mnemonic: &str,
    start: Loc,
    cursor: &mut Cursor,
    symbols: &mut Symbols,
    out: &mut Vec<u8>,
) -> Result<Parsed> {
    let target = symbols.target;
    let (name, suffix) = split_suffix(mnemonic);
    let dual = name.starts_with("v_dual_");
    let Some(encoding) = (if dual { alu::dual_encoding(name, &target) } else { find(name, &target) }) else {
        return Err(unknown::mnemonic(name, start, &target));
    };
    let mut parser = Parser {
        cursor,
        symbols,
        target,
        encoding,
        start,
        inst: Inst::new(encoding.op),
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
    Ok(Parsed { inst: parser.inst, pending: parser.pending })
}

fn find(name: &str, target: &Target) -> Option<&'static Encoding> {
    let encoding = target.instruction_set().by_mnemonic(name)?;
    target.supports(encoding.op).then_some(encoding)
}

impl Parser<'_, '_> {
    /// Reads operands and then modifiers, up to the end of the line or a `::`. Commas are optional.
    fn arguments_and_modifiers(&mut self) -> Result<()> {
        while !self.cursor.at_end() && self.cursor.peek() != b':' {
            let (loc, word) = (self.cursor.loc(), self.cursor.peek_word());
            let may_be_register = !word.is_empty() && !self.is_modifier_here(word);
            let register = if may_be_register { self.symbols.register(self.cursor, word)? } else { None };
            if register.is_some() || !self.modifier(word)? {
                // Only a typed buffer access has a modifier, its format, before an operand.
                if !self.modifiers.is_empty() && self.encoding.format != Format::Mtbuf {
                    bail!(loc, "expected a modifier; operands come first");
                }
                let argument = match register {
                    Some(kind) => Argument::new(kind, loc),
                    None => self.special_argument(word)?,
                };
                self.arguments.push(argument);
            }
            if self.cursor.eat(b',') && self.cursor.at_end() {
                return Err(self.cursor.expected("an operand"));
            }
        }
        Ok(())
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
        let (name, given) = (self.encoding.mnemonic(), self.arguments.len());
        let loc = self.arguments.get(expected).map_or(self.start, |extra| extra.loc);
        let plural = if expected == 1 { "" } else { "s" };
        Diagnostic::error(loc, format!("'{name}' takes {expected} operand{plural}, but has {given}"))
    }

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
        validate_and_encode(&self.inst, &self.target, out).map_err(|error| self.located(error))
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
