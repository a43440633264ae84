//! Reads machine code from its text.

use wavesmith_isa::{CachePolicy, Op};
use wavesmith_support::Loc;

use super::names::{BANKS, FORMS, KINDS, OPERANDS, flag_named, named, number, usual_kind};
use super::payload::parse_payload;
use crate::code::{AsmCall, AsmOperand, Block, Code, NO_BLOCK, Unit};
use crate::inst::{Inst, Kind, Marks};
use crate::operand::{Bank, Opd};
use crate::payload::Payload;

/// The most registers that one operand can name.
const LONGEST_TUPLE: usize = 63;

/// The error is the word that makes no sense where it stands.
type Outcome<'a, T = ()> = Result<T, &'a str>;

/// The error names the line and the word that could not be read.
pub fn parse(text: &str) -> Result<Code, String> {
    let mut parser = Parser::default();
    for (line, number) in text.lines().zip(1..) {
        let without_comment = line.split(';').next().unwrap_or_default();
        let words: Vec<&str> =
            without_comment.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        parser.line(&words).map_err(|word| format!("line {number}: cannot read `{word}`"))?;
    }
    Ok(parser.finish())
}

#[derive(Default)]
struct Parser {
    code: Code,
    /// The first unit of each tuple that has been declared, and where the tuple lies.
    declared: Vec<(Unit, Opd)>,
    /// Every virtual operand.
    mentioned: Vec<(Bank, Opd)>,
}

/// Splits `name:value`. A lone word has an empty value.
fn attribute(word: &str) -> (&str, &str) {
    word.split_once(':').unwrap_or((word, ""))
}

/// Reads `3` or `[4:7]` as a first register and a length.
fn register_range(text: &str) -> Option<(usize, u32)> {
    let Some(range) = text.strip_prefix('[') else { return Some((text.parse().ok()?, 1)) };
    let (first, last) = range.strip_suffix(']')?.split_once(':')?;
    let first: usize = first.parse().ok()?;
    let len = last.parse::<usize>().ok()?.checked_sub(first)? + 1;
    (len <= LONGEST_TUPLE).then_some((first, len as u32))
}

impl Parser {
    fn line<'a>(&mut self, words: &[&'a str]) -> Outcome<'a> {
        match *words {
            [] => Ok(()),
            ["frame", ref attributes @ ..] => self.frame(attributes),
            ["tuple", tuple, ref properties @ ..] => self.tuple(tuple, properties),
            ["statement", index, ref operands @ ..] => self.statement(index, operands),
            [label, ref attributes @ ..] if label.ends_with(':') => self.label(label, attributes),
            [first, ..] => {
                let inst = self.instruction(words)?;
                self.code.insts.push(inst);
                self.code.blocks.last_mut().ok_or(first)?.end += 1;
                Ok(())
            }
        }
    }

    fn frame<'a>(&mut self, attributes: &[&'a str]) -> Outcome<'a> {
        let frame = &mut self.code.frame;
        for &word in attributes {
            let (name, value) = attribute(word);
            let value = number(value).ok_or(word)?;
            match name {
                "size" => frame.size = value,
                "align" => frame.align = value,
                "lane_slots" => frame.lane_slots = value,
                "lane_capacity" => frame.lane_capacity = value,
                "vgpr_spills" => frame.vgpr_spills = value,
                "calls" => frame.has_calls = value != 0,
                _ => return Err(word),
            }
        }
        Ok(())
    }

    fn tuple<'a>(&mut self, text: &'a str, properties: &[&'a str]) -> Outcome<'a> {
        let (bank, tuple) = virtual_operand(text).ok_or(text)?;
        let mut unit = Unit::first_of(bank, tuple.len());
        for &word in properties {
            match attribute(word) {
                ("mask", "") => unit.is_mask = true,
                ("whole_wave", "") => unit.is_whole_wave = true,
                ("variable", "") => unit.is_variable = true,
                ("in", register) => unit.fixed = physical_operand(register).ok_or(word)?.code(),
                _ => return Err(word),
            }
        }
        self.declared.push((unit, tuple));
        Ok(())
    }

    fn statement<'a>(&mut self, index: &'a str, words: &[&'a str]) -> Outcome<'a> {
        let mut operands = Vec::new();
        for &word in words {
            operands.push(match word.strip_prefix('#') {
                Some(value) => AsmOperand::Constant(number(value).ok_or(word)?),
                None => AsmOperand::Register(self.operand(word).ok_or(word)?),
            });
        }
        self.code.asm.push(AsmCall::new(number(index).ok_or(index)?, Loc::NONE, operands));
        Ok(())
    }

    /// Blocks are numbered in order.
    fn label<'a>(&mut self, label: &'a str, attributes: &[&'a str]) -> Outcome<'a> {
        if label != format!("m{}:", self.code.blocks.len()) {
            return Err(label);
        }
        let start = self.code.insts.len() as u32;
        let mut block =
            Block { start, end: start, linear: [NO_BLOCK; 2], logical: [NO_BLOCK; 2], loop_depth: 0 };
        for &word in attributes {
            let (name, value) = attribute(word);
            let successors = match name {
                "linear" => &mut block.linear,
                "logical" => &mut block.logical,
                "depth" => {
                    block.loop_depth = number(value).ok_or(word)?;
                    continue;
                }
                _ => return Err(word),
            };
            let free = successors.iter_mut().find(|successor| **successor == NO_BLOCK).ok_or(word)?;
            *free = number(value).ok_or(word)?;
        }
        self.code.blocks.push(block);
        Ok(())
    }

    fn instruction<'a>(&mut self, words: &[&'a str]) -> Outcome<'a, Inst> {
        let mut inst = Inst::pseudo(Kind::Dead, Opd::NONE, &[]);
        let name_position = words.iter().position(|&word| word == "=").map_or(0, |equals| equals + 1);
        for (slot, &word) in words[..name_position.saturating_sub(1)].iter().enumerate() {
            *inst.dst.get_mut(slot).ok_or(word)? = self.operand(word).ok_or(word)?;
        }
        let (&name, rest) = words[name_position..].split_first().ok_or("=")?;
        let mut rest = rest.iter().copied().peekable();
        for slot in &mut inst.src {
            let Some(&word) = rest.peek() else { break };
            if word.starts_with("0x") {
                inst.payload = Payload::Literal(number(word).ok_or(word)?);
                *slot = Opd::LITERAL;
            } else if let Some(operand) = self.operand(word) {
                *slot = operand;
            } else {
                break;
            }
            rest.next();
        }
        if let Some(op) = Op::from_name(name) {
            inst.op = op;
            inst.kind = usual_kind(&inst);
        } else {
            inst.kind = named(KINDS, name).filter(|kind| !kind.is_real()).ok_or(name)?;
        }
        for word in rest {
            apply_attribute(&mut inst, word).ok_or(word)?;
        }
        Ok(inst)
    }

    fn operand(&mut self, text: &str) -> Option<Opd> {
        let Some((bank, units)) = virtual_operand(text) else { return physical_operand(text) };
        self.mentioned.push((bank, units));
        Some(units)
    }

    /// Makes the table of units. A tuple that was not declared is the longest operand that names it.
    fn finish(mut self) -> Code {
        self.mentioned.sort_by_key(|(_, units)| units.len());
        let inferred = self.mentioned.iter().map(|&(bank, units)| (Unit::first_of(bank, units.len()), units));
        for (first, tuple) in inferred.chain(self.declared) {
            let units = &mut self.code.units;
            units.resize(units.len().max(tuple.range().end), Unit::first_of(Bank::Scalar, 1));
            for (unit, offset) in units[tuple.range()].iter_mut().zip(0..) {
                *unit = Unit { offset, ..first };
                if first.fixed != Unit::FREE {
                    unit.fixed += u16::from(offset);
                }
            }
        }
        self.code
    }
}

fn virtual_operand(text: &str) -> Option<(Bank, Opd)> {
    let (letter, range) = text.strip_prefix('%')?.split_at_checked(1)?;
    let (first, len) = register_range(range)?;
    (first < Opd::MAX_UNITS).then_some((named(BANKS, letter)?, Opd::units(first, len)))
}

fn physical_operand(text: &str) -> Option<Opd> {
    if let Some(operand) = named(OPERANDS, text) {
        return Some(operand);
    }
    if let Ok(value) = text.parse() {
        return Opd::INLINE_INTEGERS.contains(&value).then(|| Opd::int(value));
    }
    let (first_code, range) = match text.strip_prefix("special") {
        Some(range) => (0, range),
        None => {
            let (letter, range) = text.split_at_checked(1)?;
            (named(BANKS, letter)?.first_code(), range)
        }
    };
    let (first, len) = register_range(range)?;
    Some(Opd::physical(first_code.checked_add(first.try_into().ok()?)?, len))
}

fn apply_attribute(inst: &mut Inst, word: &str) -> Option<()> {
    let Some((name, value)) = word.split_once(':') else {
        inst.marks |= if word == "&" { Marks::GLUED } else { flag_named(word)? };
        return Some(());
    };
    match name {
        "kind" => inst.kind = named(KINDS, value)?,
        "op" => inst.op = Op::from_name(value)?,
        "form" => inst.form = named(FORMS, value)?,
        "neg" => inst.neg = number(value)?,
        "abs" => inst.abs = number(value)?,
        "op_sel" => inst.op_sel = number(value)?,
        "op_sel_hi" => inst.op_sel_hi = number(value)?,
        "cache" => inst.cache = CachePolicy::from_bits_retain(number(value)?),
        "alias" => inst.alias.0 = number(value)?,
        "at" => inst.loc = Loc(number(value)?),
        _ => inst.payload = parse_payload(name, value)?,
    }
    Some(())
}
