//! Parses the immediates that have a syntax of their own.

use wavesmith_isa::symbol::{self, BufferFormat, Hwreg, Message, Missing, Names, Swizzle};
use wavesmith_isa::wait::{DelayAlu, Depctr, Waitcnt};
use wavesmith_isa::{Generation, Immediate, op};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

use super::constant::fits;
use super::parser::{Parser, Pending};
use crate::operand::Kind;

impl Parser<'_, '_> {
    pub(super) fn immediate(&mut self, syntax: Immediate) -> Result<u16> {
        let word = self.cursor.peek_word();
        let mut after = *self.cursor;
        after.advance(word.len());
        let is_call = !word.is_empty() && after.peek() == b'(';
        match syntax {
            Immediate::Waitcnt if is_call => self.waitcnt(),
            Immediate::Depctr if is_call => self.depctr(),
            Immediate::Delay if is_call => self.delay(),
            Immediate::Hwreg if self.cursor.eat_call("hwreg") => self.hwreg(),
            Immediate::Hwreg if self.cursor.eat(b'{') => self.structured_hwreg(),
            Immediate::Hex if self.inst.op == op::S_WAIT_EVENT && self.cursor.eat(b'{') => self.event(),
            Immediate::Msg if self.cursor.eat_call("sendmsg") => self.message(),
            Immediate::GprIdx if self.cursor.eat_call("gpr_idx") => self.gpr_index_mode(),
            Immediate::GprIdx => self.small("the mode", 15).map(u16::from),
            _ => self.plain_immediate(syntax),
        }
    }

    fn plain_immediate(&mut self, syntax: Immediate) -> Result<u16> {
        let argument = self.symbols.argument(self.cursor)?;
        let unsigned =
            matches!(syntax, Immediate::Uhex | Immediate::Optional | Immediate::Hwreg | Immediate::Msg);
        match argument.kind {
            Kind::Integer(value) if argument.is_plain() && fits(value, 16) && !(unsigned && value < 0) => {
                return Ok(value as u16);
            }
            Kind::Later(expr) if syntax == Immediate::Label => {
                self.pending = Some(Pending::Branch(expr, argument.loc))
            }
            Kind::Later(expr) if matches!(syntax, Immediate::Int | Immediate::Hex) => {
                self.pending = Some(Pending::Immediate(expr, argument.loc))
            }
            Kind::Later(expr) => return self.symbols.absolute(expr, argument.loc).map(|value| value as u16),
            _ if syntax == Immediate::Label => {
                bail!(argument.loc, "expected a label, or an offset of 16 bits")
            }
            _ => bail!(
                argument.loc,
                "expected {} integer of 16 bits",
                if unsigned { "an unsigned" } else { "an" }
            ),
        }
        Ok(0)
    }

    /// Calls `field` at each `name(` of a list whose items may be parted by one of `separators`.
    fn fields(
        &mut self,
        separators: &[u8],
        mut field: impl FnMut(&mut Self, &str, Loc) -> Result<()>,
    ) -> Result<()> {
        loop {
            let loc = self.cursor.loc();
            let name = self.cursor.word("a counter's name")?;
            self.cursor.expect(b'(')?;
            field(self, name, loc)?;
            self.cursor.expect(b')')?;
            if !separators.iter().any(|separator| self.cursor.eat(*separator)) && self.cursor.at_end() {
                return Ok(());
            }
        }
    }

    /// The rest of `{ export_ready: 1 }`.
    fn event(&mut self) -> Result<u16> {
        let (name, bit) = match self.target.generation() {
            Generation::Gfx11 => ("dont_wait_export_ready", 0),
            _ => ("export_ready", 1),
        };
        if self.cursor.peek_word() != name {
            return Err(self.cursor.expected(&format!("'{name}'")));
        }
        self.cursor.advance(name.len());
        self.cursor.expect(b':')?;
        let value = self.small(name, 1)?;
        self.cursor.expect(b'}')?;
        Ok(u16::from(value) << bit)
    }

    fn waitcnt(&mut self) -> Result<u16> {
        let max = Waitcnt::max(&self.target);
        let mut counts = Waitcnt::NONE;
        self.fields(b"&,", |parser, name, loc| {
            let saturating = name.strip_suffix("_sat");
            let (count, max) = match saturating.unwrap_or(name) {
                "vmcnt" => (&mut counts.vm, max.vm),
                "expcnt" => (&mut counts.exp, max.exp),
                "lgkmcnt" => (&mut counts.lgkm, max.lgkm),
                _ => bail!(loc, "unknown counter '{name}'; there are vmcnt, expcnt and lgkmcnt"),
            };
            *count = match saturating {
                Some(_) => (parser.symbols.integer(parser.cursor)? as u64).min(max.into()) as u8,
                None => parser.small(name, max)?,
            };
            Ok(())
        })?;
        Ok(counts.pack(&self.target))
    }

    fn depctr(&mut self) -> Result<u16> {
        let mut imm = Depctr::none(&self.target);
        let mut given = 0u8;
        self.fields(b"&,", |parser, name, loc| {
            let Some(field) =
                Depctr::ALL.into_iter().find(|field| field.name() == name && field.exists(&parser.target))
            else {
                bail!(loc, "{} has no counter '{name}'", parser.target.processor().name);
            };
            if given >> field as u8 & 1 != 0 {
                bail!(loc, "'{name}' is given twice");
            }
            given |= 1 << field as u8;
            imm = field.set(imm, parser.small(name, field.max() as u8)?.into());
            Ok(())
        })?;
        Ok(imm)
    }

    fn delay(&mut self) -> Result<u16> {
        let mut delay = DelayAlu::default();
        self.fields(b"|", |parser, name, loc| {
            match name {
                "instid0" => delay.first = parser.choice(&DelayAlu::DEPENDENCY_NAMES)?,
                "instskip" => delay.skip = parser.choice(&DelayAlu::SKIP_NAMES)?,
                "instid1" => delay.second = parser.choice(&DelayAlu::DEPENDENCY_NAMES)?,
                _ => bail!(loc, "unknown field '{name}'; there are instid0, instskip and instid1"),
            }
            Ok(())
        })?;
        Ok(delay.pack())
    }

    /// One of `names` or a number up to `max`, and whether it was a name.
    fn named(&mut self, names: Option<Names>, max: u8, what: &str) -> Result<(u8, bool)> {
        let word = self.cursor.peek_word();
        match names.map_or(Err(Missing::Unknown), |names| names.value(word, &self.target)) {
            Ok(value) => {
                self.cursor.advance(word.len());
                Ok((value as u8, true))
            }
            Err(Missing::NotOnTarget) => {
                bail!(self.cursor.loc(), "{} does not have {word}", self.target.processor().name)
            }
            Err(Missing::Unknown) => Ok((self.small(what, max)?, false)),
        }
    }

    fn bit_count(&mut self) -> Result<u8> {
        Ok(self.symbols.integer_in(self.cursor, 1..=32, "the number of bits")? as u8)
    }

    fn hwreg(&mut self) -> Result<u16> {
        let mut hwreg =
            Hwreg { id: self.named(Some(Hwreg::NAMES), 63, "the register's number")?.0, offset: 0, size: 32 };
        if self.cursor.eat(b',') {
            hwreg.offset = self.small("the first bit", 31)?;
            self.cursor.expect(b',')?;
            hwreg.size = self.bit_count()?;
        }
        self.cursor.expect(b')').map(|()| hwreg.pack())
    }

    /// `{id: 1, offset: 2, size: 3}`
    fn structured_hwreg(&mut self) -> Result<u16> {
        let mut hwreg = Hwreg { id: 0, offset: 0, size: 32 };
        let mut given = [false; 3];
        if self.cursor.eat(b'}') {
            return Ok(hwreg.pack());
        }
        loop {
            let loc = self.cursor.loc();
            let field = self.choice(&["id", "offset", "size"])?;
            if std::mem::replace(&mut given[usize::from(field)], true) {
                bail!(loc, "this field is given twice");
            }
            self.cursor.expect(b':')?;
            match field {
                0 => hwreg.id = self.small("the register's number", 63)?,
                1 => hwreg.offset = self.small("the first bit", 31)?,
                _ => hwreg.size = self.bit_count()?,
            }
            if !self.cursor.eat(b',') {
                return self.cursor.expect(b'}').map(|()| hwreg.pack());
            }
        }
    }

    fn message(&mut self) -> Result<u16> {
        let loc = self.cursor.loc();
        let target = self.target;
        let (id, is_named) =
            self.named(Some(Message::NAMES), Message::max_id(&target), "the message's number")?;
        let mut message = Message { id, ..Message::default() };
        let has_operation = self.cursor.eat(b',');
        if has_operation {
            message.operation = self.named(message.operations(&target), 7, "the operation")?.0;
        }
        let has_stream = has_operation && self.cursor.eat(b',');
        if has_stream {
            message.stream = self.small("the stream", 3)?;
        }
        self.cursor.expect(b')')?;
        // A message that is given by number may have any operation and stream.
        match (message.operations(&target).is_some(), has_operation) {
            _ if !is_named => {}
            (true, false) => bail!(loc, "this message needs an operation"),
            (false, true) => bail!(loc, "this message has no operations"),
            _ if has_stream && !message.has_stream(&target) => bail!(loc, "this operation has no stream"),
            _ if !message.is_valid(&target) => bail!(loc, "this message does not have this operation"),
            _ => {}
        }
        Ok(message.pack())
    }

    fn gpr_index_mode(&mut self) -> Result<u16> {
        let mut mode = 0;
        while !self.cursor.eat(b')') {
            if mode != 0 {
                self.cursor.expect(b',')?;
            }
            let loc = self.cursor.loc();
            let bit = 1 << self.choice(&symbol::GPR_INDEX_MODES)?;
            if mode & bit != 0 {
                bail!(loc, "this mode is given twice");
            }
            mode |= bit;
        }
        Ok(mode)
    }

    /// What follows `swizzle(`.
    pub(super) fn swizzle(&mut self) -> Result<u16> {
        const MODES: [&str; 7] =
            ["QUAD_PERM", "BITMASK_PERM", "BROADCAST", "SWAP", "REVERSE", "FFT", "ROTATE"];
        const ALL: u8 = Swizzle::LANE_MASK;
        let known = if self.target.generation() >= Generation::Gfx9 { &MODES[..] } else { &MODES[..5] };
        let swizzle = match MODES[usize::from(self.choice(known)?)] {
            "QUAD_PERM" => Swizzle::QuadPerm((0..4).try_fold(0, |lanes, index| {
                self.next_small("a lane", 3).map(|lane| lanes | lane << (2 * index))
            })?),
            "BITMASK_PERM" => self.swizzle_pattern()?,
            "BROADCAST" => {
                let size = self.group_size(2, 32)?;
                Swizzle::Bitmask { and: ALL - (size - 1), or: self.next_small("the lane", size - 1)?, xor: 0 }
            }
            "SWAP" => Swizzle::Bitmask { and: ALL, or: 0, xor: self.group_size(1, 16)? },
            "REVERSE" => Swizzle::Bitmask { and: ALL, or: 0, xor: self.group_size(2, 32)? - 1 },
            "FFT" => Swizzle::Fft(self.next_small("the mask", ALL)?),
            _ => Swizzle::Rotate {
                right: self.next_small("the direction", 1)? != 0,
                count: self.next_small("the count", ALL)?,
            },
        };
        self.cursor.expect(b')').map(|()| swizzle.pack())
    }

    fn next_small(&mut self, what: &str, max: u8) -> Result<u8> {
        self.cursor.expect(b',')?;
        self.small(what, max)
    }

    fn group_size(&mut self, least: u8, most: u8) -> Result<u8> {
        let loc = self.cursor.loc();
        let size = self.next_small("the size of a group", most)?;
        if size < least || !size.is_power_of_two() {
            bail!(loc, "the size of a group is a power of two from {least} to {most}");
        }
        Ok(size)
    }

    fn swizzle_pattern(&mut self) -> Result<Swizzle> {
        self.cursor.expect(b',')?;
        let loc = self.cursor.loc();
        let pattern = self.cursor.string()?;
        if pattern.len() != 5 || !pattern.iter().all(|letter| b"01pi".contains(letter)) {
            bail!(loc, "a pattern has five of 0, 1, p (preserve) and i (invert)");
        }
        let mask = |letters: &[u8]| {
            pattern.iter().fold(0, |mask, letter| mask << 1 | u8::from(letters.contains(letter)))
        };
        Ok(Swizzle::Bitmask { and: mask(b"pi"), or: mask(b"1"), xor: mask(b"i") })
    }

    /// The value of `format`, `dfmt` or `nfmt`. Says whether the target has that modifier.
    pub(super) fn buffer_format(&mut self, name: &str, loc: Loc) -> Result<bool> {
        let unified = self.target.generation() >= Generation::Gfx10;
        let given =
            self.modifiers.iter().filter(|modifier| matches!(modifier.name, "format" | "dfmt" | "nfmt"));
        if given.clone().count() > 1 && given.clone().any(|modifier| modifier.name == "format") {
            bail!(loc, "the format is given twice");
        }
        let old = self.inst.mem.format;
        self.inst.mem.format = match name {
            "dfmt" | "nfmt" if unified => return Ok(false),
            "dfmt" => old & !15 | self.small(name, 15)?,
            "nfmt" => old & 15 | self.small(name, 7)? << 4,
            _ if self.cursor.eat(b'[') => {
                let format = self.symbolic_format(unified)?.encode(&self.target);
                self.cursor.expect(b']')?;
                format.ok_or_else(|| {
                    Diagnostic::error(
                        loc,
                        format!("{} does not have this format", self.target.processor().name),
                    )
                })?
            }
            _ => self.small(name, 127)?,
        };
        Ok(true)
    }

    fn symbolic_format(&mut self, unified: bool) -> Result<BufferFormat> {
        let numbers = BufferFormat::number_names(&self.target);
        let find = |names: &[&str], name: &str| {
            names.iter().position(|other| *other == name).map(|index| index as u8)
        };
        let mut data = None;
        let mut number = None;
        loop {
            let loc = self.cursor.loc();
            let word = self.cursor.word("a format")?;
            let both =
                if unified && data.or(number).is_none() { word.strip_prefix("BUF_FMT_") } else { None };
            let parts =
                match (both, word.strip_prefix("BUF_DATA_FORMAT_"), word.strip_prefix("BUF_NUM_FORMAT_")) {
                    (Some("INVALID"), ..) => Some((Some(0), Some(0))),
                    (Some(both), ..) => both.rsplit_once('_').and_then(|(data, number)| {
                        Some((
                            Some(find(&BufferFormat::DATA_NAMES[1..], data)? + 1),
                            Some(find(&numbers, number)?),
                        ))
                    }),
                    (_, Some(name), _) if data.is_none() => {
                        find(&BufferFormat::DATA_NAMES, name).map(|found| (Some(found), number))
                    }
                    (.., Some(name)) if number.is_none() => {
                        find(&numbers, name).map(|found| (data, Some(found)))
                    }
                    _ => None,
                };
            (data, number) =
                parts.ok_or_else(|| Diagnostic::error(loc, format!("'{word}' is not a format here")))?;
            if !self.cursor.eat(b',') {
                let default = BufferFormat::DEFAULT;
                return Ok(BufferFormat {
                    data: data.unwrap_or(default.data),
                    number: number.unwrap_or(default.number),
                });
            }
        }
    }

    /// Reads `attr3.y` or `p10`, if `word`, which comes next, is one.
    pub(super) fn interpolation_operand(&mut self, word: &str) -> Result<bool> {
        let slot = self.encoding.shape().src.get(self.arguments.len().wrapping_sub(1)).map(|slot| slot.role);
        match slot {
            Some(wavesmith_isa::Role::Immediate(Immediate::Param)) => {
                self.inst.interp.parameter = self.choice(&symbol::INTERP_PARAMETERS)?
            }
            Some(wavesmith_isa::Role::Immediate(_)) => {
                let parts = word.strip_prefix("attr").and_then(|rest| rest.split_once('.')).and_then(
                    |(number, channel)| {
                        let number =
                            number.parse().ok().filter(|number| *number <= symbol::LAST_ATTRIBUTE)?;
                        Some((
                            number,
                            symbol::INTERP_CHANNELS.iter().position(|name| *name == channel)? as u8,
                        ))
                    },
                );
                let parts =
                    parts.ok_or_else(|| self.cursor.expected("an attribute from attr0.x to attr32.w"))?;
                (self.inst.interp.attribute, self.inst.interp.channel) = parts;
                self.cursor.advance(word.len());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
