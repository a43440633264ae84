//! `printf` and failed assertions, which append a record to the runtime's printf buffer.
//!
//! A constant format stays on the host, in the metadata. OpenCL's record is the format's number and then the
//! arguments, whose sizes the metadata lists. HIP's is a word with its size and stream, a hash of the format or else
//! the format itself, and 8 bytes for each argument. In both, a string stands in place, padded with zeros.

use std::hash::BuildHasher;

use wavesmith_cxx_ast::{Expr, ExprId, Scalar, Ty};
use wavesmith_ir::{AccessFlags, Flags, IntCond, Opcode, Space, Type, Value};
use wavesmith_support::{Loc, Result};

use crate::place::{Address, Arguments, Operand, Wanted};
use crate::state::Lowering;
use crate::types::element_of;

const WORD: u32 = 4;
const HIP_SLOT: u32 = 8;
const HIP_TO_STANDARD_ERROR: i64 = 1;
const HIP_FORMAT_IS_HASHED: i64 = 2;
const HIP_SIZE_SHIFT: i64 = 2;
/// The runtime gives a kernel a buffer only if the metadata lists some format.
const HIP_PLACEHOLDER_FORMAT: &str = "0:0:ffffffff,\"Non const format string\"";

/// What one conversion of a format takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Conversion {
    Integer(u32),
    Float(u32),
    String,
    Pointer,
    /// The format has something else here, or has ended.
    Unknown,
}

enum Piece {
    /// A value, and the bytes that it is given.
    Value(Value, u32),
    Literal(Vec<u8>),
    /// HIP's string that is known only at run time, with its length and its padded size.
    String {
        text: Address,
        length: Value,
        size: Value,
    },
}

impl Piece {
    fn literal(mut bytes: Vec<u8>, slot: u32) -> Self {
        bytes.resize((bytes.len() + 1).next_multiple_of(slot as usize), 0);
        Self::Literal(bytes)
    }

    fn fixed_size(&self) -> u32 {
        match self {
            Self::Value(_, size) => *size,
            Self::Literal(bytes) => bytes.len() as u32,
            Self::String { .. } => 0,
        }
    }
}

/// The conversions of a format, and the first that is none.
fn conversions(format: &str) -> (Vec<Conversion>, Option<String>) {
    let mut all = Vec::new();
    let mut wrong = None;
    let mut rest = format;
    while let Some((_, after)) = rest.split_once('%') {
        let end = after.find(|c| !"-+ #'0123456789.*vhlLqzjt".contains(c)).unwrap_or(after.len());
        let options = &after[..end];
        let mut tail = after[end..].chars();
        let lanes = options
            .split_once('v')
            .map_or(1, |(_, lanes)| lanes.trim_end_matches(['h', 'l']).parse().unwrap_or(0));
        all.extend(options.matches('*').map(|_| Conversion::Integer(1)));
        match (tail.next(), lanes) {
            (Some('%'), 1) if options.is_empty() => {}
            (Some('d' | 'i' | 'o' | 'u' | 'x' | 'X'), 1..) | (Some('c'), 1) => {
                all.push(Conversion::Integer(lanes))
            }
            (Some('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A'), 1..) => all.push(Conversion::Float(lanes)),
            (Some('s'), 1) => all.push(Conversion::String),
            (Some('p'), 1) => all.push(Conversion::Pointer),
            (last, _) => {
                wrong.get_or_insert_with(|| format!("%{options}{}", String::from_iter(last)));
                all.push(Conversion::Unknown);
            }
        }
        rest = tail.as_str();
    }
    (all, wrong)
}

/// The runtime undoes these escapes in OpenCL's formats, whose fields end with colons.
fn escaped(format: &str) -> String {
    let escapes =
        [('\x07', "\\a"), ('\x08', "\\b"), ('\x0c', "\\f"), ('\n', "\\n"), ('\r', "\\r"), ('\x0b', "\\v")];
    escapes.iter().fold(format.replace(':', "\\72"), |text, &(from, to)| text.replace(from, to))
}

impl Lowering<'_> {
    /// Gives 0, or -1 if the buffer is full.
    pub(super) fn printf(&mut self, arguments: &[ExprId], expr: Expr) -> Result<Value> {
        let mut values = Vec::new();
        for &argument in arguments {
            let Expr { ty, loc, .. } = self.program()[argument];
            if self.program().is_aggregate(ty) || ty.is_void() {
                self.locate(loc);
                return Err(self.error(format!("`printf` cannot print `{}`", self.program().show(ty))));
            }
            values.push((self.value(argument)?, ty, loc));
        }
        self.locate(expr.loc);
        if self.is_hip() { self.hip_printf(&values) } else { self.opencl_printf(&values) }
    }

    /// `(condition, file, line, function)`, with the words of ROCm's message.
    pub(super) fn assertion_failure(&mut self, operands: &[Value]) -> Result<()> {
        let known = |index: usize| {
            self.known_string(operands[index]).map(|text| String::from_utf8_lossy(&text).replace('%', "%%"))
        };
        let message = |file: &str, line: &str, function: &str, condition: &str| {
            format!("{file}:{line}: {function}: Device-side assertion `{condition}' failed.\n")
        };
        if let (Some(condition), Some(file), Some(line), Some(function)) =
            (known(0), known(1), self.b.constant(operands[2]), known(3))
        {
            self.append_record(
                Some(&message(&file, &line.to_string(), &function, &condition)),
                Vec::new(),
                true,
            )?;
        } else if self.is_hip() {
            let line = self.resize(Type::I64, operands[2], false);
            let file = self.hip_string(operands[1])?;
            let pieces = vec![
                file,
                Piece::Value(line, HIP_SLOT),
                self.hip_string(operands[3])?,
                self.hip_string(operands[0])?,
            ];
            self.append_record(Some(&message("%s", "%u", "%s", "%s")), pieces, true)?;
        }
        self.trap();
        Ok(())
    }

    /// Widens a number to fill a slot.
    fn number_piece(&mut self, value: Value, ty: Ty, slot: u32) -> Piece {
        let held = self.b.ty(value);
        if held.is_ptr() {
            return Piece::Value(self.convert_pointer(value, Type::I64), 8);
        }
        let element = element_of(self.program(), ty);
        let lanes = held.lanes().next_power_of_two();
        let stored = match element {
            _ if lanes > 1 && (element.bytes() * lanes).is_multiple_of(WORD) => element,
            _ if element.is_float() && (slot == HIP_SLOT || element.bytes() == 8) => Scalar::Double,
            _ if element.is_float() => Scalar::Float,
            _ => Scalar::integer(element.bytes().max(slot), element.is_signed()),
        };
        Piece::Value(
            self.convert_lanes(value, element, stored),
            (stored.bytes() * lanes).next_multiple_of(slot),
        )
    }

    fn opencl_printf(&mut self, arguments: &[(Value, Ty, Loc)]) -> Result<Value> {
        let call = self.b.loc;
        self.locate(arguments[0].2);
        let format = self.required_string(arguments[0].0, || "printf".into())?;
        let format = String::from_utf8_lossy(&format);
        let (conversions, wrong) = conversions(&format);
        if let Some(wrong) = wrong {
            return Err(self.error(format!("`{wrong}` is no conversion")));
        }
        if arguments.len() <= conversions.len() {
            return Err(self.error(format!(
                "the format takes {} values, not {}",
                conversions.len(),
                arguments.len() - 1
            )));
        }
        let mut pieces = Vec::new();
        for (conversion, &(value, ty, loc)) in conversions.into_iter().zip(&arguments[1..]) {
            self.locate(loc);
            let held = self.b.ty(value);
            pieces.push(match conversion {
                Conversion::String if held.is_ptr() => {
                    Piece::literal(self.required_string(value, || "printf".into())?, WORD)
                }
                Conversion::Pointer if held.is_ptr() => self.number_piece(value, ty, WORD),
                Conversion::Integer(lanes) if held.is_int() && held.lanes() == lanes => {
                    self.number_piece(value, ty, WORD)
                }
                Conversion::Float(lanes) if held.is_float() && held.lanes() == lanes => {
                    self.number_piece(value, ty, WORD)
                }
                _ => {
                    let error = self.error(format!(
                        "the format has no conversion for `{}` here",
                        self.program().show(ty)
                    ));
                    return Err(error.note(Loc::NONE, "the runtime would print other bytes than these"));
                }
            });
        }
        self.b.loc = call;
        self.append_record(Some(&format), pieces, false)
    }

    /// As in clang, any format is taken, and each argument is passed as its type says.
    fn hip_printf(&mut self, arguments: &[(Value, Ty, Loc)]) -> Result<Value> {
        let known = self.known_string(arguments[0].0);
        let conversions =
            known.as_ref().map_or_else(Vec::new, |format| conversions(&String::from_utf8_lossy(format)).0);
        // The metadata holds only UTF-8.
        let format = known.and_then(|bytes| String::from_utf8(bytes).ok());
        let mut pieces = Vec::new();
        if format.is_none() {
            pieces.push(self.hip_string(arguments[0].0)?);
        }
        let conversions = conversions.into_iter().chain(std::iter::repeat(Conversion::Unknown));
        for (conversion, &(value, ty, _)) in conversions.zip(&arguments[1..]) {
            let is_string = conversion == Conversion::String && self.b.ty(value).is_ptr();
            pieces.push(if is_string {
                self.hip_string(value)?
            } else {
                self.number_piece(value, ty, HIP_SLOT)
            });
        }
        self.append_record(format.as_deref(), pieces, false)
    }

    /// A null pointer counts as an empty string.
    fn hip_string(&mut self, pointer: Value) -> Result<Piece> {
        if let Some(bytes) = self.known_string(pointer) {
            return Ok(Piece::literal(bytes, HIP_SLOT));
        }
        let text = self.address_at(pointer, 1);
        let length = self.b.declare(Type::I32);
        let zero = self.b.i32(0);
        self.b.set(length, zero);
        let is_not_null = self.compare_with(IntCond::Ne, pointer, self.b.ty(pointer).space().null() as i64);
        self.only_if(is_not_null, |this| {
            let start = this.pointer(text);
            this.b.do_while(|b| {
                let index = b.get(length);
                let offset = b.resize(b.offset_type(start), index, false);
                let address = b.op(Opcode::PtrAdd, &[start, offset]);
                let byte = b.load(Type::I8, address, Default::default());
                let goes_on = b.icmp_imm(IntCond::Ne, byte, 0);
                let step = b.resize(Type::I32, goes_on, false);
                let next = b.op(Opcode::Add, &[index, step]);
                b.set(length, next);
                goes_on
            });
            Ok(())
        })?;
        let length = self.b.get(length);
        let beyond = self.integer_op_imm(Opcode::Add, length, HIP_SLOT.into());
        Ok(Piece::String {
            text,
            length,
            size: self.integer_op_imm(Opcode::And, beyond, -i64::from(HIP_SLOT)),
        })
    }

    /// Lists the format in the metadata, and gives the pieces that go before the arguments, and the record's size.
    fn record_heading(
        &mut self,
        format: Option<&str>,
        pieces: &[Piece],
        is_error: bool,
    ) -> (Vec<Piece>, Value) {
        let hash_size = if self.is_hip() && format.is_some() { HIP_SLOT } else { 0 };
        let mut size =
            self.b.i32((WORD + hash_size + pieces.iter().map(Piece::fixed_size).sum::<u32>()) as i32);
        if !self.is_hip() {
            let sizes: String = pieces.iter().map(|piece| format!("{}:", piece.fixed_size())).collect();
            let formats = &mut self.module.printf_formats;
            let id = formats.len() + 1;
            formats.push(format!("{id}:{}:{sizes}{}", pieces.len(), escaped(format.unwrap_or_default())));
            return (vec![Piece::Value(self.b.i32(id as i32), WORD)], size);
        }
        for piece in pieces {
            if let Piece::String { size: bytes, .. } = *piece {
                size = self.integer_op(Opcode::Add, Flags::empty(), size, bytes);
            }
        }
        let hash = format.map(|format| rustc_hash::FxBuildHasher.hash_one(format));
        let entry = format
            .zip(hash)
            .map_or(HIP_PLACEHOLDER_FORMAT.into(), |(format, hash)| format!("0:0:{hash:x},{format}"));
        if self.symbols.printf_formats.insert(entry.clone()) {
            self.module.printf_formats.push(entry);
        }
        let stream = if is_error { HIP_TO_STANDARD_ERROR } else { 0 };
        let shifted = self.integer_op_imm(Opcode::Shl, size, HIP_SIZE_SHIFT);
        let control =
            self.integer_op_imm(Opcode::Or, shifted, stream | hash.map_or(0, |_| HIP_FORMAT_IS_HASHED));
        let mut heading = vec![Piece::Value(control, WORD)];
        heading.extend(hash.map(|hash| Piece::Value(self.b.int(Type::I64, hash), HIP_SLOT)));
        (heading, size)
    }

    /// The place for so many bytes in the buffer, or null.
    fn allocate_record(&mut self, size: Value) -> Result<Value> {
        let allocator = self.definitions.library_function("__printf_alloc")?;
        let allocator = allocator.ok_or_else(|| self.error("the built-in headers lack `__printf_alloc`"))?;
        let mut arguments = Arguments::new(None);
        arguments.fixed.push(Operand::Value(size));
        let record = self.call_function(allocator.into(), arguments, Wanted::Operand)?.value();
        Ok(self.cast_space(Type::ptr(Space::GLOBAL), record))
    }

    fn append_record(&mut self, format: Option<&str>, pieces: Vec<Piece>, is_error: bool) -> Result<Value> {
        let (heading, size) = self.record_heading(format, &pieces, is_error);
        let record = self.allocate_record(size)?;
        let has_room = self.compare_with(IntCond::Ne, record, 0);
        self.only_if(has_room, |this| {
            heading
                .iter()
                .chain(&pieces)
                .try_fold(Address::new(record, WORD), |next, piece| this.append(next, piece))
                .map(drop)
        })?;
        let is_full = self.b.not(has_room);
        Ok(self.resize(Type::I32, is_full, true))
    }

    /// Gives the address after the piece.
    fn append(&mut self, to: Address, piece: &Piece) -> Result<Address> {
        match *piece {
            Piece::Value(value, _) => self.store_to(to, value, AccessFlags::empty()),
            Piece::Literal(ref bytes) => {
                for (word, index) in bytes.as_chunks().0.iter().zip(0..) {
                    let word = self.b.i32(i32::from_le_bytes(*word));
                    self.store_to(to.plus(index * i64::from(WORD)), word, AccessFlags::empty());
                }
            }
            Piece::String { text, length, size } => {
                let end = Address { align: WORD, ..self.indexed(to, size, false, 1) };
                let padding = self.b.int(Type::I64, 0);
                self.store_to(end.plus(-i64::from(HIP_SLOT)), padding, AccessFlags::empty());
                self.repeat(length, |this, index| {
                    let from = this.indexed(text, index, false, 1);
                    let byte = this.load_from(Type::I8, from, AccessFlags::empty());
                    let to = this.indexed(to, index, false, 1);
                    this.store_to(to, byte, AccessFlags::empty());
                    Ok(())
                })?;
                return Ok(end);
            }
        }
        Ok(to.plus(piece.fixed_size().into()))
    }
}
