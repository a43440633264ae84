//! A function's block, and how its records name values.
//!
//! Values are numbered in one sequence: the module's, then the parameters, the function's constants
//! and its instructions. Those after the module's have slots, which are left empty for constants.

use wavesmith_ir::Block;
use wavesmith_support::{Loc, Result};

use super::block;
use super::debug_locations::instruction_location;
use super::parser::{BodyState, Parser};
use super::stream::{BlockSpan, Entry, Record, text};
use crate::lower::constant::{Constant, ConstantId};
use crate::lower::metadata::Lowered;
use crate::lower::{Incoming, Ty, Typed};

const DECLARE_BLOCKS: u64 = 1;
pub const SAME_DEBUG_LOCATION: u64 = 33;
pub const DEBUG_LOCATION: u64 = 35;
const OPERAND_BUNDLE: u64 = 55;
const BLOCK_ADDRESS_USERS: u64 = 60;
const FIRST_DEBUG_RECORD: u64 = 61;
const LAST_DEBUG_RECORD: u64 = 65;
const VALUE_NAME: u64 = 1;
/// A low guess at the size of an instruction's record.
const BITS_PER_INST: usize = 32;

/// The operands of an instruction that have not been used yet.
pub struct Operands<'o> {
    pub rest: &'o [u64],
    record: &'o Record<'o>,
}

impl Operands<'_> {
    #[inline]
    pub fn take(&mut self) -> Result<u64> {
        self.rest.split_off_first().copied().ok_or_else(|| self.record.malformed())
    }

    /// An operand that may be left out.
    #[inline]
    pub fn optional(&mut self) -> u64 {
        self.rest.split_off_first().copied().unwrap_or(0)
    }
}

impl Parser<'_, '_> {
    pub(super) fn function_body(&mut self, function: usize) -> Result<()> {
        let entry = &self.functions[function];
        let Some(span) = entry.body else { return Ok(()) };
        let Some(signature) = &entry.signature else { return Ok(()) };
        let constants_mark = self.lower.constants.mark();
        let metadata_mark = self.metadata.mark();
        self.lower.builder.loc = self.lower.module.functions[function].loc;
        self.lower.begin_body(function, signature, (span.end - span.start) / BITS_PER_INST)?;
        let first_param = self.lower.constants.len();
        for _ in &signature.parameters {
            self.lower.constants.add(Ty::OPAQUE, Constant::Unsupported("a constant cannot hold a parameter"));
        }
        let first_constant = self.lower.constants.len();
        let mut lowered = std::mem::take(&mut self.body.lowered);
        lowered.clear();
        self.body = BodyState {
            first_param,
            first_constant,
            first_inst: first_constant,
            blocks: 1,
            next_block: 1,
            lowered,
        };

        let mut block = self.stream.open(span);
        let mut record = Record::default();
        let mut statement = Loc::NONE;
        let mut location = None;
        while let Some(entry) = self.stream.next(&mut block, &mut record)? {
            self.lower.builder.loc = record.loc;
            match entry {
                Entry::Block(inner) => self.block_in_function(function, inner)?,
                Entry::Record(DECLARE_BLOCKS) if record.get(0) <= (span.end - span.start) as u64 => {
                    while u64::from(self.body.blocks) < record.get(0) {
                        self.body.blocks = self.lower.builder.new_block().0 + 1;
                    }
                }
                Entry::Record(code @ (DEBUG_LOCATION | SAME_DEBUG_LOCATION))
                    if self.lower.debug_locations.is_some() =>
                {
                    if code == DEBUG_LOCATION {
                        location = instruction_location(&record);
                    }
                    self.debug_location(statement, location);
                }
                Entry::Record(
                    SAME_DEBUG_LOCATION
                    | DEBUG_LOCATION
                    | OPERAND_BUNDLE
                    | BLOCK_ADDRESS_USERS
                    | FIRST_DEBUG_RECORD..=LAST_DEBUG_RECORD,
                ) => {}
                Entry::Record(code) => {
                    statement = record.loc;
                    self.statement(code, &record)?;
                }
            }
        }
        if self.body.next_block < self.body.blocks {
            return Err(self.lower.error("the bitcode declares a block that it lacks"));
        }
        self.lower.finish_body()?;
        self.lower.constants.truncate(constants_mark);
        self.metadata.truncate(metadata_mark);
        if let Some(debug) = &mut self.lower.debug_locations {
            debug.forget_nodes();
        }
        self.special.retain(|&number, _| number < first_param);
        Ok(())
    }

    fn block_in_function(&mut self, function: usize, span: BlockSpan) -> Result<()> {
        match span.id {
            block::CONSTANTS if self.body.lowered.is_empty() => {
                self.constants(span)?;
                self.body.first_inst = self.lower.constants.len();
                self.lower
                    .locals
                    .resize((self.body.first_inst - self.body.first_param) as usize, Typed::VOID);
                Ok(())
            }
            block::METADATA => self.each_record(span, Self::metadata_record),
            block::ATTACHMENTS => {
                self.each_record(span, |parser, _, record| parser.attachments(function, record))
            }
            block::VALUE_NAMES if !self.lower.module.functions[function].kernel_args.is_empty() => self
                .each_record(span, |parser, code, record| {
                    let index = record.get(0).wrapping_sub(parser.body.first_param.into());
                    let argument =
                        parser.lower.module.functions[function].kernel_args.get_mut(index as usize);
                    if let Some(argument) =
                        argument.filter(|argument| code == VALUE_NAME && argument.name.is_empty())
                    {
                        argument.name = text(record.from(1));
                    }
                    Ok(())
                }),
            _ => Ok(()),
        }
    }

    #[inline]
    fn statement(&mut self, code: u64, record: &Record) -> Result<()> {
        if !self.lower.builder.in_block() {
            self.lower.begin_block(self.block(self.body.next_block.into())?)?;
            self.body.next_block += 1;
        }
        let block = self.lower.builder.current_block();
        let first = self.lower.builder.body.insts.len() as u32;
        let value = self.instruction(code, &mut Operands { rest: &record.operands, record })?;
        if value.ty != Ty::VOID {
            self.lower.locals.push(value);
        }
        self.body.lowered.push(Lowered { block, first, end: self.lower.builder.body.insts.len() as u32 });
        Ok(())
    }

    pub(super) fn block(&self, number: u64) -> Result<Block> {
        let exists = number < self.body.blocks.into();
        exists
            .then_some(Block(number as u32))
            .ok_or_else(|| self.lower.error("the bitcode names a block that it lacks"))
    }

    /// The number of the value `distance` before the one being defined; it wraps for later ones.
    #[inline]
    pub(super) fn relative(&self, distance: u64) -> u32 {
        (self.body.first_param + self.lower.locals.len() as u32).wrapping_sub(distance as u32)
    }

    #[inline]
    pub(super) fn classify(&self, number: u32) -> Incoming {
        if number < self.body.first_param
            || (self.body.first_constant..self.body.first_inst).contains(&number)
        {
            Incoming::Constant(ConstantId(number))
        } else {
            Incoming::Local(number - self.body.first_param)
        }
    }

    /// The value with this number, whose type the instruction implies.
    #[inline]
    pub(super) fn absolute(&mut self, number: u32, ty: Ty) -> Result<Typed> {
        match self.classify(number) {
            Incoming::Constant(id) => self.lower.constant(id),
            Incoming::Local(slot) => self.lower.local(slot, ty),
        }
    }

    #[inline]
    pub(super) fn value(&mut self, operands: &mut Operands, ty: Ty) -> Result<Typed> {
        self.absolute(self.relative(operands.take()?), ty)
    }

    /// A value that is followed by its type if it is defined later.
    #[inline]
    pub(super) fn operand(&mut self, operands: &mut Operands) -> Result<Typed> {
        match self.classify(self.relative(operands.take()?)) {
            Incoming::Constant(id) => self.lower.constant(id),
            Incoming::Local(slot) => match self.lower.locals.get(slot as usize) {
                Some(&local) => Ok(local),
                None => self.lower.local(slot, self.ty(operands.take()?)?),
            },
        }
    }
}
