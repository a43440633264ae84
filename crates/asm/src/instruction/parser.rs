//! The state of one instruction while it is parsed, and the steps that all kinds of instruction share.

use smallvec::SmallVec;
use wavesmith_isa::{
    EncodeError, Encoding, Flags, Form, Format, Inst, Operand, Place, Target, validate_and_encode,
};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

use crate::cursor::Cursor;
use crate::operand::{Argument, Kind, plain_register};
use crate::symbols::{Expr, Symbols};

/// What the modifiers ask of the encoding, beyond the fields that they set.
#[derive(Default)]
pub struct Wants {
    /// [`Form::Dpp16`] or [`Form::Dpp8`].
    pub dpp: Option<Form>,
    pub sdwa: bool,
    /// A modifier that no 32-bit encoding has, even with its default value.
    pub long: bool,
    /// The list as written, whose last bit is the destination's.
    pub op_sel: Option<(u8, Loc)>,
    /// Whether the temporal hint's name needs system scope, or excludes it.
    pub system_scope: Option<(bool, Loc)>,
    /// The widths of the parts of an image address that is written as a list.
    pub address_lens: smallvec::SmallVec<[u8; 16]>,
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

/// A modifier that was written.
#[derive(Clone, Copy)]
pub(super) struct Modifier<'line> {
    pub name: &'line str,
    pub loc: Loc,
}

pub(super) struct Parser<'a, 'line> {
    pub cursor: &'a mut Cursor<'line>,
    pub symbols: &'a mut Symbols,
    pub target: Target,
    pub encoding: &'static Encoding,
    /// The place of the mnemonic.
    pub start: Loc,
    pub inst: &'a mut Inst,
    pub arguments: SmallVec<[Argument; 8]>,
    pub modifiers: SmallVec<[Modifier<'line>; 8]>,
    pub wants: Wants,
    /// Where `dst[0]`, `dst[1]` and then the sources were written.
    pub places: [Loc; 7],
    pub has_literal: bool,
    pub pending: Option<Pending>,
}

impl Parser<'_, '_> {
    /// Reads operands and then modifiers, up to the end of the line or a `::`. Commas are optional.
    pub(super) fn arguments_and_modifiers(&mut self) -> Result<()> {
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
        let after_resource = match self.arguments.last().map(|argument| argument.kind) {
            Some(Kind::Register(last, _)) => last.is_scalar_register() && last.len == 4,
            _ => false,
        };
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
    pub(super) fn wrong_count(&self, expected: usize) -> Box<Diagnostic> {
        let name = self.encoding.mnemonic();
        let given = self.arguments.len();
        let loc = self.arguments.get(expected).map_or(self.start, |extra| extra.loc);
        let plural = if expected == 1 { "" } else { "s" };
        Diagnostic::error(loc, format!("'{name}' takes {expected} operand{plural}, but has {given}"))
    }

    #[inline(always)]
    pub(super) fn slot_mut(&mut self, place: Place, loc: Loc) -> &mut Operand {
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

    pub(super) fn encode(&self, out: &mut Vec<u8>) -> Result<()> {
        validate_and_encode(self.inst, &self.target, out).map_err(|error| self.located(error))
    }

    #[cold]
    pub(super) fn located(&self, error: EncodeError) -> Box<Diagnostic> {
        match error.place {
            Place::Modifier(name) => {
                let written = self.modifiers.iter().find(|modifier| modifier.name.starts_with(name));
                Diagnostic::error(written.map_or(self.start, |modifier| modifier.loc), error.to_string())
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
