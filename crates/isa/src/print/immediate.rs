//! Immediates that have a syntax of their own.

use super::Printer;
use crate::symbol::{self, BufferFormat, DEFAULT_BUFFER_FORMAT, Hwreg, Message, Swizzle};
use crate::wait::{DelayAlu, Depctr, Waitcnt};
use crate::{Generation, Immediate};

impl Printer<'_> {
    pub(super) fn immediate(&mut self, syntax: Immediate, imm: u16) {
        if syntax == Immediate::Optional && imm == 0 {
            return;
        }
        let interp = self.inst.interp;
        let label = self.substitutes.label;
        let text = self.next();
        match syntax {
            Immediate::Int if imm <= 64 => _ = text.decimal(imm),
            Immediate::Int | Immediate::Hex | Immediate::Uhex => _ = text.hex(imm),
            Immediate::Label if label.is_some() => _ = text.push(label.unwrap_or_default()),
            Immediate::Optional | Immediate::Label => _ = text.decimal(imm),
            Immediate::Attr => {
                _ = text
                    .push("attr")
                    .decimal(interp.attribute)
                    .push(".")
                    .choice(&symbol::INTERP_CHANNELS, interp.channel)
            }
            Immediate::Param => _ = text.choice(&symbol::INTERP_PARAMETERS, interp.parameter),
            Immediate::Waitcnt => self.waitcnt(imm),
            Immediate::Depctr => self.depctr(imm),
            Immediate::Delay => self.delay(imm),
            Immediate::Hwreg => self.hwreg(imm),
            Immediate::Msg => self.message(imm),
            Immediate::GprIdx => self.gpr_index_mode(imm),
            Immediate::Version => self.version(imm),
        }
    }

    /// Lists the counters that wait, or all of them if none does.
    fn counters(&mut self, counters: impl Iterator<Item = (&'static str, u16, u16)> + Clone) {
        let all = counters.clone().all(|(_, count, max)| count == max);
        for (index, (name, count, _)) in counters.filter(|(_, count, max)| all || count != max).enumerate() {
            self.text.push(if index == 0 { "" } else { " " }).push(name).push("(").decimal(count).push(")");
        }
    }

    fn waitcnt(&mut self, imm: u16) {
        let counts = Waitcnt::unpack(imm, self.target);
        let max = Waitcnt::max(self.target);
        if counts.pack(self.target) != imm {
            self.text.hex(imm);
            return;
        }
        let counters = [
            ("vmcnt", counts.vm, max.vm),
            ("expcnt", counts.exp, max.exp),
            ("lgkmcnt", counts.lgkm, max.lgkm),
        ];
        self.counters(counters.into_iter().map(|(name, count, max)| (name, count.into(), max.into())));
    }

    fn depctr(&mut self, imm: u16) {
        let target = self.target;
        if imm & !Depctr::none(target) != 0 {
            self.text.hex(imm);
            return;
        }
        let fields = Depctr::ALL.into_iter().filter(|field| field.exists(target));
        self.counters(fields.map(|field| (field.name(), field.get(imm), field.max())));
    }

    fn delay(&mut self, imm: u16) {
        let delay = DelayAlu::unpack(imm);
        let fields: [(_, _, &[_]); 3] = [
            ("instid0(", delay.first, &DelayAlu::DEPENDENCY_NAMES),
            ("instskip(", delay.skip, &DelayAlu::SKIP_NAMES),
            ("instid1(", delay.second, &DelayAlu::DEPENDENCY_NAMES),
        ];
        if imm == 0
            || delay.pack() != imm
            || fields.iter().any(|(_, value, names)| usize::from(*value) >= names.len())
        {
            self.text.decimal(imm);
            return;
        }
        for (index, (name, value, names)) in fields.into_iter().filter(|field| field.1 != 0).enumerate() {
            self.text.push(if index == 0 { "" } else { " | " }).push(name).choice(names, value).push(")");
        }
    }

    fn hwreg(&mut self, imm: u16) {
        let hwreg = Hwreg::unpack(imm);
        self.text.push("hwreg(");
        match Hwreg::NAMES.name(hwreg.id.into(), self.target) {
            Some(name) => self.text.push(name),
            None => self.text.decimal(hwreg.id),
        };
        if (hwreg.offset, hwreg.size) != (0, 32) {
            self.text.push(", ").decimal(hwreg.offset).push(", ").decimal(hwreg.size);
        }
        self.text.push(")");
    }

    fn message(&mut self, imm: u16) {
        let message = Message::unpack(imm, self.target);
        let target = self.target;
        let text = &mut self.text;
        if message.pack() != imm {
            text.decimal(imm);
            return;
        }
        text.push("sendmsg(");
        if message.is_valid(target) {
            text.push(Message::NAMES.name(message.id.into(), target).unwrap_or_default());
            if let Some(name) =
                message.operations(target).and_then(|names| names.name(message.operation.into(), target))
            {
                text.push(", ").push(name);
            }
            if message.has_stream(target) {
                text.push(", ").decimal(message.stream);
            }
        } else {
            text.decimal(message.id).push(", ").decimal(message.operation).push(", ").decimal(message.stream);
        }
        text.push(")");
    }

    fn gpr_index_mode(&mut self, imm: u16) {
        if imm >> symbol::GPR_INDEX_MODES.len() != 0 {
            self.text.hex(imm);
            return;
        }
        self.text.push("gpr_idx(");
        let set = symbol::GPR_INDEX_MODES.iter().enumerate().filter(|(bit, _)| imm >> bit & 1 != 0);
        for (index, (_, name)) in set.enumerate() {
            self.text.push(if index == 0 { "" } else { "," }).push(name);
        }
        self.text.push(")");
    }

    fn version(&mut self, imm: u16) {
        let flags = symbol::MICROCODE_FLAGS.iter().filter(|flag| imm & flag.1 != 0);
        let number = flags.clone().fold(imm, |rest, flag| rest & !flag.1);
        if number > 0xff {
            self.text.hex(imm);
            return;
        }
        let nested = flags.clone().count().saturating_sub(1);
        self.text.push(&"(("[..nested]);
        match symbol::MICROCODE_VERSIONS.iter().find(|version| version.1 == number) {
            Some(version) => self.text.push(version.0),

            None => self.text.decimal(number),
        };
        for (index, flag) in flags.enumerate() {
            self.text.push("|").push(flag.0).push(if index < nested { ")" } else { "" });
        }
    }

    pub(super) fn swizzle(&mut self, offset: u16) {
        const ALL: u8 = Swizzle::LANE_MASK;
        let text = &mut self.text;
        // A pattern cannot say "set this bit and then flip it", nor "keep it and then set it".
        let writable = |swizzle: &Swizzle| match *swizzle {
            Swizzle::Bitmask { and, or, xor } => or & (and | xor) == 0 && xor & !and == 0,
            _ => true,
        };
        let Some(swizzle) =
            Swizzle::unpack(offset, self.target).filter(|swizzle| offset != 0 && writable(swizzle))
        else {
            text.nonzero("offset", offset);
            return;
        };
        text.push(" offset:swizzle(");
        match swizzle {
            Swizzle::QuadPerm(lanes) => text.push("QUAD_PERM,").fields(lanes, 2, 4),
            Swizzle::Fft(mask) => text.push("FFT,").decimal(mask),
            Swizzle::Rotate { right, count } => text.push("ROTATE,").decimal(right).push(",").decimal(count),
            Swizzle::Bitmask { and: ALL, or: 0, xor } if xor.is_power_of_two() => {
                text.push("SWAP,").decimal(xor)
            }
            Swizzle::Bitmask { and: ALL, or: 0, xor } if xor > 0 && (xor + 1).is_power_of_two() => {
                text.push("REVERSE,").decimal(xor + 1)
            }
            Swizzle::Bitmask { and, or, xor: 0 } if and < ALL && (ALL - and + 1).is_power_of_two() => {
                text.push("BROADCAST,").decimal(ALL - and + 1).push(",").decimal(or)
            }
            Swizzle::Bitmask { and, or, xor } => {
                text.push("BITMASK_PERM,\"");
                for bit in (0..5).rev() {
                    text.push(
                        [["0", "1"], ["p", "i"]][usize::from(and >> bit & 1)]
                            [usize::from((or | xor) >> bit & 1)],
                    );
                }
                text.push("\"")
            }
        }
        .push(")");
    }

    pub(super) fn buffer_format(&mut self, encoded: u8) {
        if encoded == DEFAULT_BUFFER_FORMAT {
            return;
        }
        let text = self.text.key("format");
        let Some(format) = BufferFormat::decode(encoded, self.target) else {
            text.decimal(encoded);
            return;
        };
        let data = BufferFormat::DATA_NAMES[usize::from(format.data)];
        let number = BufferFormat::number_names(self.target)[usize::from(format.number)];
        let parts: &[&str] = match (format.data, format.number) {
            (0, _) if self.target.generation() >= Generation::Gfx10 => &["BUF_FMT_", data],
            _ if self.target.generation() >= Generation::Gfx10 => &["BUF_FMT_", data, "_", number],
            (_, 0) => &["BUF_DATA_FORMAT_", data],
            (1, _) => &["BUF_NUM_FORMAT_", number],
            _ => &["BUF_DATA_FORMAT_", data, ",BUF_NUM_FORMAT_", number],
        };
        parts.iter().fold(text.push("["), |text, part| text.push(part)).push("]");
    }
}
