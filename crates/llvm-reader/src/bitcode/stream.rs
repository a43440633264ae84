//! LLVM's bitstream container: nested blocks of records, packed by abbreviations.

use std::ops::Range;

use wavesmith_support::{Diagnostic, Loc, Result};

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;
const SET_BLOCK_ID: u64 = 1;
/// How a field of an abbreviation is encoded, unless it is a literal.
const FIXED: u64 = 1;
const VARIABLE: u64 = 2;
const ARRAY: u64 = 3;
const CHARACTER: u64 = 4;
const BLOB: u64 = 5;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Char6,
    /// Its element is the next field.
    Array,
    Blob,
}

/// Where a block's contents lie, in bits.
#[derive(Clone, Copy, Default)]
pub struct BlockSpan {
    pub id: u64,
    width: u32,
    pub start: usize,
    pub end: usize,
}

/// A block that is being read.
pub struct OpenBlock {
    span: BlockSpan,
    pos: usize,
    /// Ranges of [`Stream::fields`].
    abbreviations: Vec<Range<usize>>,
}

pub enum Entry {
    /// The record's code. Its operands are in the [`Record`].
    Record(u64),
    /// A nested block, which has been skipped.
    Block(BlockSpan),
}

#[derive(Default)]
pub struct Record<'a> {
    pub operands: Vec<u64>,
    pub blob: &'a [u8],
    pub loc: Loc,
}

pub struct Stream<'a> {
    bytes: &'a [u8],
    base: Loc,
    pos: usize,
    fields: Vec<Field>,
    /// The abbreviations that every block of an id starts with.
    shared: Vec<(u64, Range<usize>)>,
}

impl Record<'_> {
    /// An operand that may be left out.
    pub fn get(&self, index: usize) -> u64 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    pub fn from(&self, index: usize) -> &[u64] {
        self.operands.get(index..).unwrap_or(&[])
    }

    #[cold]
    pub fn malformed(&self) -> Box<Diagnostic> {
        Diagnostic::error(self.loc, "the bitcode has a malformed record")
    }
}

/// Operands that each hold a byte.
pub fn characters(operands: &[u64]) -> Vec<u8> {
    operands.iter().map(|&operand| operand as u8).collect()
}

pub fn text(operands: &[u64]) -> String {
    String::from_utf8_lossy(&characters(operands)).into_owned()
}

/// Undoes the rotation that puts the sign in the lowest bit.
pub fn signed(operand: u64) -> u64 {
    match operand {
        1 => 1 << 63,
        _ if operand & 1 == 1 => (operand >> 1).wrapping_neg(),
        _ => operand >> 1,
    }
}

impl<'a> Stream<'a> {
    /// `bytes` start with the magic number.
    pub fn new(bytes: &'a [u8], base: Loc) -> Self {
        Self { bytes, base, pos: 0, fields: Vec::new(), shared: Vec::new() }
    }

    pub fn top_level(&self) -> OpenBlock {
        self.open(BlockSpan { id: u64::MAX, width: 2, start: 32, end: 8 * self.bytes.len() })
    }

    pub fn open(&self, span: BlockSpan) -> OpenBlock {
        let shared = self.shared.iter().filter(|&&(id, _)| id == span.id);
        OpenBlock { span, pos: span.start, abbreviations: shared.map(|(_, fields)| fields.clone()).collect() }
    }

    pub fn loc(&self, bit: usize) -> Loc {
        Loc(self.base.0 + (bit / 8).min(self.bytes.len()) as u32)
    }

    #[cold]
    fn damaged(&self) -> Box<Diagnostic> {
        Diagnostic::error(self.loc(self.pos), "the bitcode is cut short or damaged")
    }

    /// Up to 32 bits. Past the end they are zero, which the caller finds out from the position.
    #[inline]
    fn fixed(&mut self, width: u32) -> u64 {
        let rest = self.bytes.get(self.pos / 8..).unwrap_or(&[]);
        let word = rest
            .first_chunk()
            .map_or_else(|| crate::lower::constant::little_endian(rest), |word| u64::from_le_bytes(*word));
        let value = word >> (self.pos % 8) & ((1 << width) - 1);
        self.pos += width as usize;
        value
    }

    /// A number in chunks of `width` bits, each of whose top bit says that another follows.
    #[inline]
    fn variable(&mut self, width: u32) -> u64 {
        let more = 1 << (width - 1);
        let mut value = 0;
        let mut shift = 0;
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            shift += width - 1;
            if chunk & more == 0 || shift >= 64 {
                return value;
            }
        }
    }

    /// A number of items that each take at least a bit.
    fn count(&mut self, width: u32, end: usize) -> Result<usize> {
        let count = self.variable(width);
        if count > end.saturating_sub(self.pos) as u64 { Err(self.damaged()) } else { Ok(count as usize) }
    }

    #[inline]
    fn scalar(&mut self, field: Field) -> u64 {
        match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            _ => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    /// The next record or nested block, or nothing at the block's end.
    pub fn next(&mut self, block: &mut OpenBlock, record: &mut Record<'a>) -> Result<Option<Entry>> {
        self.pos = block.pos;
        record.operands.clear();
        let end = block.span.end;
        let entry = loop {
            record.loc = self.loc(self.pos);
            match self.fixed(block.span.width) {
                END_BLOCK => return Ok(None),
                ENTER_BLOCK => break Entry::Block(self.skip_block()?),
                DEFINE_ABBREVIATION => block.abbreviations.push(self.abbreviation(end)?),
                UNABBREVIATED => {
                    let code = self.variable(6);
                    let count = self.count(6, end)?;
                    record.operands.extend((0..count).map(|_| self.variable(6)));
                    break Entry::Record(code);
                }
                id => {
                    let fields = block
                        .abbreviations
                        .get((id - FIRST_ABBREVIATION) as usize)
                        .ok_or_else(|| self.damaged())?;
                    break Entry::Record(self.abbreviated(fields.clone(), end, record)?);
                }
            }
        };
        block.pos = self.pos;
        if self.pos > end { Err(self.damaged()) } else { Ok(Some(entry)) }
    }

    /// The code of the next record, passing over nested blocks.
    pub fn next_record(&mut self, block: &mut OpenBlock, record: &mut Record<'a>) -> Result<Option<u64>> {
        loop {
            match self.next(block, record)? {
                Some(Entry::Block(_)) => {}
                Some(Entry::Record(code)) => return Ok(Some(code)),
                None => return Ok(None),
            }
        }
    }

    fn skip_block(&mut self) -> Result<BlockSpan> {
        let id = self.variable(8);
        let width = self.variable(4);
        self.pos = self.pos.next_multiple_of(32);
        let words = self.fixed(32);
        let start = self.pos;
        self.pos += 32 * words as usize;
        if !(2..=32).contains(&width) {
            Err(self.damaged())
        } else {
            Ok(BlockSpan { id, width: width as u32, start, end: self.pos })
        }
    }

    /// Reads the definition of an abbreviation, and gives its run of `fields`.
    fn abbreviation(&mut self, end: usize) -> Result<Range<usize>> {
        let first = self.fields.len();
        let count = self.count(5, end)?;
        for index in 0..count {
            let is_literal = self.fixed(1) == 1;
            if is_literal {
                let value = self.variable(8);
                self.fields.push(Field::Literal(value));
                continue;
            }
            let field = match self.fixed(3) {
                encoding @ (FIXED | VARIABLE) => match self.variable(5) {
                    0 => Field::Literal(0),
                    width @ 1..=32 if encoding == FIXED => Field::Fixed(width as u32),
                    width @ 2..=32 => Field::Variable(width as u32),
                    _ => return Err(self.damaged()),
                },
                ARRAY if index > 0 && index + 2 == count => Field::Array,
                CHARACTER => Field::Char6,
                BLOB if index > 0 => Field::Blob,
                _ => return Err(self.damaged()),
            };
            self.fields.push(field);
        }
        if count == 0 { Err(self.damaged()) } else { Ok(first..first + count) }
    }

    #[inline]
    fn abbreviated(&mut self, fields: Range<usize>, end: usize, record: &mut Record<'a>) -> Result<u64> {
        let code = self.scalar(self.fields[fields.start]);
        for index in fields.skip(1) {
            match self.fields[index] {
                Field::Array => {
                    let count = self.count(6, end)?;
                    let element = self.fields[index + 1];
                    record.operands.extend((0..count).map(|_| self.scalar(element)));
                    break;
                }
                Field::Blob => {
                    let len = self.count(6, end)?;
                    let start = self.pos.next_multiple_of(32) / 8;
                    record.blob = self.bytes.get(start..start + len).ok_or_else(|| self.damaged())?;
                    self.pos = (8 * (start + len)).next_multiple_of(32);
                }
                field => record.operands.push(self.scalar(field)),
            }
        }
        Ok(code)
    }

    /// Reads the block that defines abbreviations for the other blocks.
    pub fn read_block_info(&mut self, span: BlockSpan) -> Result<()> {
        let mut block = self.open(span);
        let mut record = Record::default();
        let mut subject = None;
        loop {
            let code = self.next_record(&mut block, &mut record)?;
            let defined = block.abbreviations.drain(..);
            self.shared.extend(defined.filter_map(|fields| Some((subject?, fields))));
            match code {
                Some(SET_BLOCK_ID) => subject = Some(record.get(0)),
                Some(_) => {}
                None => return Ok(()),
            }
        }
    }

    /// Splits a blob of `count` lengths, followed from `offset` on by the strings themselves.
    pub fn strings(blob: &'a [u8], count: u64, offset: u64) -> Option<Vec<&'a [u8]>> {
        let (lengths, mut rest) = blob.split_at_checked(offset as usize)?;
        let mut lengths = Stream::new(lengths, Loc(0));
        // Each length takes six bits or more.
        if count > 2 * offset {
            return None;
        }
        (0..count).map(|_| rest.split_off(..lengths.variable(6) as usize)).collect()
    }
}

/// An alignment is stored as its logarithm plus one, or as 0 if there is none.
pub fn alignment(code: u64) -> Option<u64> {
    code.checked_sub(1).map(|log| 1 << log.min(31))
}
