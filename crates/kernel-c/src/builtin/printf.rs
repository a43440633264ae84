//! `printf` and failed assertions, which append a record to the runtime's printf buffer.
//!
//! The format stays on the host, in the metadata. OpenCL's record is the format's number and then the
//! arguments, whose sizes the metadata lists. HIP's is a word with its size and stream, a hash of
//! the format, and 8 bytes for each argument. In both, a string stands in place, padded with zeros.

use std::hash::BuildHasher;

use wavesmith_ir::{Access, Flags, Inst, IntCond, Opcode, Space, Type, Value};
use wavesmith_support::{Loc, Result};

use crate::parse::{At, Expr, Parser};
use crate::types::{Scalar, Signature, Ty};

const WORD: u32 = 4;
const HIP_SLOT: u32 = 8;
const HIP_TO_STANDARD_ERROR: u64 = 1;
const HIP_FORMAT_IS_HASHED: u64 = 2;
const HIP_SIZE_SHIFT: u64 = 2;

/// What one conversion of a format takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    Integer(u16),
    Float(u16),
    String,
    Pointer,
}

enum Piece {
    /// A value, and the bytes that it is given.
    Value(Value, u32),
    Literal(Vec<u8>),
    /// HIP's string that is known only at run time, and its padded size.
    String(Expr, Value),
}

fn conversions(format: &str, has_vectors: bool) -> std::result::Result<Vec<Wanted>, String> {
    let (mut wanted, mut rest) = (Vec::new(), format);
    while let Some((_, after)) = rest.split_once('%') {
        let end = after.find(|c| !"-+ #0123456789.*vhlzjt".contains(c)).unwrap_or(after.len());
        let (options, mut tail) = (&after[..end], after[end..].chars());
        let lanes = match options.split_once('v') {
            Some((_, lanes)) if has_vectors => lanes.trim_end_matches(['h', 'l']).parse().unwrap_or(0),
            Some(_) => 0,
            None => 1,
        };
        wanted.extend(options.matches('*').map(|_| Wanted::Integer(1)));
        match (tail.next(), lanes) {
            (Some('%'), 1) if options.is_empty() => {}
            (Some('d' | 'i' | 'o' | 'u' | 'x' | 'X'), 1..) | (Some('c'), 1) => {
                wanted.push(Wanted::Integer(lanes))
            }
            (Some('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A'), 1..) => wanted.push(Wanted::Float(lanes)),
            (Some('s'), 1) => wanted.push(Wanted::String),
            (Some('p'), 1) => wanted.push(Wanted::Pointer),
            (last, _) => return Err(format!("`%{options}{}` is no conversion", String::from_iter(last))),
        }
        rest = tail.as_str();
    }
    Ok(wanted)
}

/// The runtime undoes these escapes in OpenCL's formats, whose fields end with colons.
fn escaped(format: &str) -> String {
    let escapes =
        [('\x07', "\\a"), ('\x08', "\\b"), ('\x0c', "\\f"), ('\n', "\\n"), ('\r', "\\r"), ('\x0b', "\\v")];
    escapes.iter().fold(format.replace(':', "\\72"), |text, &(from, to)| text.replace(from, to))
}

impl Parser<'_> {
    /// Gives 0, or -1 if the buffer is full.
    pub fn printf(&mut self, arguments: &[Expr], at: At) -> Result<Expr> {
        let (&first, arguments) =
            arguments.split_first().ok_or_else(|| self.error(at, "`printf` needs a format"))?;
        let format = self.string_of(first)?;
        let format = format.split('\0').next().unwrap_or_default();
        let wanted = conversions(format, !self.is_hip()).map_err(|message| self.error(first.at, message))?;
        if arguments.len() < wanted.len() {
            let message = format!("the format takes {} values, not {}", wanted.len(), arguments.len());
            return Err(self.error(first.at, message));
        }
        let pieces = wanted.iter().zip(arguments).map(|(&wanted, &argument)| self.piece(wanted, argument));
        let pieces = pieces.collect::<Result<_>>()?;
        self.append_record(format, pieces, false, at)
    }

    /// `__assert_fail(condition, file, line, function)`, with the words of ROCm's message.
    pub(super) fn assertion_failure(&mut self, arguments: &[Expr], at: At) -> Result<Expr> {
        self.check_count(arguments, 4, at)?;
        let [condition, file, function] = [0, 1, 3].map(|index| self.string_of(arguments[index]));
        let line = self.constant_argument(arguments[2], Ty::INT, at)?;
        let text =
            format!("{}:{line}: {}: Device-side assertion `{}' failed.\n", file?, function?, condition?);
        self.append_record(&text.replace('%', "%%"), Vec::new(), true, at)?;
        self.generic_builtin("trap", &[], at).map(|_| Expr::void(at))
    }

    fn piece(&mut self, wanted: Wanted, argument: Expr) -> Result<Piece> {
        let slot = if self.is_hip() { HIP_SLOT } else { WORD };
        if wanted == Wanted::String && (!self.is_hip() || self.string_of(argument).is_ok()) {
            let mut bytes = self.string_of(argument)?.into_bytes();
            bytes.truncate(bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()));
            bytes.resize((bytes.len() + 1).next_multiple_of(slot as usize), 0);
            return Ok(Piece::Literal(bytes));
        }
        let argument = self.decayed(argument)?;
        let is_pointer = self.types.pointee(argument.ty).is_some();
        let (element, lanes) = match (wanted, argument.ty.number()) {
            (Wanted::String, _) if is_pointer => {
                let size = self.runtime_call("__padded_string_size", &[argument], argument.at)?;
                return Ok(Piece::String(argument, self.rvalue(size)?.1));
            }
            (Wanted::Pointer, _) if is_pointer => {
                let address = self.cast(argument, Ty::SIZE, argument.at)?;
                return Ok(Piece::Value(self.rvalue(address)?.1, 8));
            }
            (Wanted::Integer(count), Some((element, lanes))) if count == lanes && !element.is_float() => {
                (element, lanes)
            }
            (Wanted::Float(count), Some((element, lanes))) if count == lanes && element.is_float() => {
                (element, lanes)
            }
            _ => {
                let error =
                    self.type_error(argument.at, "the format has no conversion for {} here", argument.ty);
                return Err(error.note(Loc::NONE, "the runtime would print other bytes than these"));
            }
        };
        let padded = u32::from(lanes.next_power_of_two());
        let stored = match element {
            _ if lanes > 1 && (element.bits() * padded).is_multiple_of(8 * WORD) => element,
            _ if element.is_float() && (self.is_hip() || element == Scalar::Double) => Scalar::Double,
            _ if element.is_float() => Scalar::Float,
            _ => Scalar::integer(element.bits().max(8 * slot), element.is_signed()),
        };
        let value = self.rvalue(argument)?.1;
        Ok(Piece::Value(self.convert_number(value, element, stored), stored.bits() / 8 * padded))
    }

    pub(super) fn runtime_call(&mut self, name: &str, arguments: &[Expr], at: At) -> Result<Expr> {
        self.library_call(name, arguments, at)?.ok_or_else(|| self.undeclared(at, "function"))
    }

    /// Lists the format in the metadata, and gives the pieces that go before the arguments.
    fn record_heading(&mut self, format: &str, pieces: &[Piece], is_error: bool) -> (Vec<Piece>, Value) {
        let fixed_size = |piece: &Piece| match piece {
            Piece::Value(_, size) => *size,
            Piece::Literal(bytes) => bytes.len() as u32,
            Piece::String(..) => 0,
        };
        let heading_size = if self.is_hip() { WORD + HIP_SLOT } else { WORD };
        let size = heading_size + pieces.iter().map(fixed_size).sum::<u32>();
        let mut size = self.code.constant(Type::I32, size.into());
        if !self.is_hip() {
            let id = self.module.printf_formats.len() + 1;
            let sizes: String = pieces.iter().map(|piece| format!("{}:", fixed_size(piece))).collect();
            self.module.printf_formats.push(format!("{id}:{}:{sizes}{}", pieces.len(), escaped(format)));
            return (vec![Piece::Value(self.code.constant(Type::I32, id as u64), WORD)], size);
        }
        for piece in pieces {
            if let Piece::String(_, bytes) = piece {
                size = self.code.apply(Opcode::Add, Flags::empty(), &[size, *bytes]);
            }
        }
        let hash = rustc_hash::FxBuildHasher.hash_one(format);
        let entry = format!("0:0:{hash:x},{format}");
        if !self.module.printf_formats.contains(&entry) {
            self.module.printf_formats.push(entry);
        }
        let marks = HIP_FORMAT_IS_HASHED | if is_error { HIP_TO_STANDARD_ERROR } else { 0 };
        let [shift, marks] = [HIP_SIZE_SHIFT, marks].map(|bits| self.code.constant(Type::I32, bits));
        let shifted = self.code.apply(Opcode::Shl, Flags::empty(), &[size, shift]);
        let control = self.code.apply(Opcode::Or, Flags::empty(), &[shifted, marks]);
        (vec![Piece::Value(control, WORD), Piece::Value(self.code.constant(Type::I64, hash), HIP_SLOT)], size)
    }

    fn append_record(&mut self, format: &str, pieces: Vec<Piece>, is_error: bool, at: At) -> Result<Expr> {
        let (heading, size) = self.record_heading(format, &pieces, is_error);
        let pointer = self.types.pointer(Ty::from(Scalar::Char).in_space(Space::GLOBAL));
        let signature =
            Signature { result: pointer, parameters: vec![Scalar::UInt.into()], is_variadic: false };
        let allocator = self.types.function(signature);
        let allocator = self.function_named("__printf_alloc".into(), allocator, at)?;
        let record = self.call_function(allocator, &[Expr::value(Scalar::UInt, at, size)], at)?;
        let mut place = self.rvalue(record)?.1;
        let address = self.code.reinterpret(place, Type::I64);
        let (is_full, [write, end]) = (self.code.test(IntCond::Eq, address, 0), self.code.blocks());
        self.code.branch(is_full, end, write);
        self.code.begin(write);
        for piece in heading.into_iter().chain(pieces) {
            match piece {
                Piece::Value(value, size) => place = self.append(place, value, size),
                Piece::Literal(bytes) => {
                    for word in bytes.as_chunks().0 {
                        let word = self.code.constant(Type::I32, u32::from_le_bytes(*word).into());
                        place = self.append(place, word, WORD);
                    }
                }
                Piece::String(string, size) => {
                    let arguments =
                        [Expr::value(pointer, at, place), string, Expr::value(Scalar::UInt, at, size)];
                    let next = self.runtime_call("__append_string", &arguments, at)?;
                    place = self.rvalue(next)?.1;
                }
            }
        }
        self.code.begin(end);
        Ok(Expr::value(Ty::INT, at, self.code.resize(is_full, Type::I32, true)))
    }

    fn append(&mut self, place: Value, value: Value, size: u32) -> Value {
        let store = Inst::new(Opcode::Store, Type::VOID, &[]).with(Access::aligned(WORD.into()));
        self.code.push(store, &[place, Value::NONE, value]);
        self.code.advance(place, size.into())
    }
}
