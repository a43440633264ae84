//! Evaluates a global's initialiser to bytes and addresses.

use wavesmith_ir::{AddressInit, GlobalId, Init, Opcode, Space, Symbol, Type};
use wavesmith_ir_build::evaluate;
use wavesmith_support::{Budget, Result, object_too_large};

use super::constant::{Constant, ConstantId, Operation, little_endian, sign_extended, truncated};
use super::state::MAX_EXPANDED_SCALARS;
use super::{Cast, Lower, MAX_DEPTH, Ty};

/// Through aliases, or in bitcode, an expression can use one operand twice at each level.
const MAX_OPERATIONS: u64 = 1 << 10;
const NOT_CONSTANT: &str = "this initialiser cannot be written as bytes and 64-bit addresses";

/// The value of a scalar constant: a number, added to the address of a symbol if there is one.
#[derive(Clone, Copy)]
struct Scalar {
    symbol: Option<Symbol>,
    bits: u64,
}

impl Scalar {
    fn number(bits: u64) -> Self {
        Self { symbol: None, bits }
    }
}

/// The contents of a variable so far.
#[derive(Default)]
struct Image {
    bytes: Vec<u8>,
    addresses: Vec<AddressInit>,
    /// Counts the members of no size. The variable's size bounds the number of all others.
    empty_members: Budget<MAX_EXPANDED_SCALARS>,
}

impl Image {
    fn range(&mut self, at: u64, len: usize) -> &mut [u8] {
        let end = at as usize + len;
        self.bytes.resize(end.max(self.bytes.len()), 0);
        &mut self.bytes[at as usize..end]
    }

    /// Writes `width` bits, which need not start or end at a byte.
    fn write_bits(&mut self, at_bit: u64, width: u32, value: u64) {
        let shifted = u128::from(truncated(value, width)) << (at_bit % 8);
        let len = ((at_bit % 8) as usize + width.min(64) as usize).div_ceil(8);
        for (byte, new) in self.range(at_bit / 8, len).iter_mut().zip(shifted.to_le_bytes()) {
            *byte |= new;
        }
    }
}

impl Lower {
    /// Gives the symbols that must be kept, if the variable is `llvm.used` or its like.
    pub fn initialize(&mut self, global: GlobalId, value: ConstantId) -> Result<Vec<Symbol>> {
        let (ty, constant) = self.constants.get(value);
        match (&*self.module.globals[global.index()].name, constant) {
            ("llvm.used" | "llvm.compiler.used", Constant::Members(run)) => {
                let members = self.constants.children(run).iter();
                let used: Vec<_> = members.filter_map(|&member| self.evaluate(member).ok()?.symbol).collect();
                for symbol in &used {
                    if let Symbol::Global(global) = symbol {
                        self.module.globals[global.index()].used = true;
                    }
                }
                return Ok(used);
            }
            ("llvm.global_ctors" | "llvm.global_dtors", Constant::Members(_)) if self.types.len(ty) > 0 => {
                return Err(self
                    .error("global constructors and destructors are not supported")
                    .unsupported());
            }
            (name, _) if name.starts_with("llvm.") => return Ok(Vec::new()),
            _ => {}
        }
        self.module.globals[global.index()].init = match constant {
            Constant::Undef => Init::Undef,
            Constant::Zero | Constant::Bits(0) => Init::Zero,
            _ => {
                if !self.data_bytes.spend(self.types.size(ty)) {
                    return Err(self.error(object_too_large()));
                }
                let mut image = Image::default();
                self.write(&mut image, value, ty, 0, MAX_DEPTH)?;
                Init::Data { bytes: image.bytes, addresses: image.addresses }
            }
        };
        Ok(Vec::new())
    }

    fn write(&self, image: &mut Image, id: ConstantId, expected: Ty, at_bit: u64, depth: u32) -> Result<()> {
        let (ty, constant) = self.constants.get(id);
        self.require_type(ty, expected)?;
        self.require_depth(depth)?;
        let element = Ty::from(ty.ir.element());
        let lane_bits = ty.ir.element_bits();
        let lanes = (0..u64::from(ty.ir.lanes())).map(|lane| at_bit + lane * u64::from(lane_bits));
        match constant {
            Constant::Undef | Constant::Zero => {}
            Constant::Bits(bits) => lanes.for_each(|at| image.write_bits(at, lane_bits, bits)),
            Constant::Data(run) => {
                let bytes = self.constants.bytes(run);
                self.require(
                    at_bit.is_multiple_of(8) && bytes.len() as u64 <= self.types.size(ty),
                    NOT_CONSTANT,
                )?;
                image.range(at_bit / 8, bytes.len()).copy_from_slice(bytes);
            }
            Constant::Splat(scalar) => {
                for at in lanes {
                    self.write(image, scalar, element, at, depth - 1)?;
                }
            }
            Constant::Members(run) => {
                let children = self.constants.children(run);
                self.require(
                    children.len() as u64 == self.types.len(ty),
                    "the number of members differs from the type's",
                )?;
                if self.types.size(ty) == 0 && !image.empty_members.spend(children.len() as u64) {
                    return Err(self.expands_too_far());
                }
                for (index, &child) in (0..).zip(children) {
                    let (ty, offset) = match self.types.member(ty, index) {
                        Some(member) => (member.ty, 8 * member.offset),
                        None => (element, index * u64::from(lane_bits)),
                    };
                    self.write(image, child, ty, at_bit + offset, depth - 1)?;
                }
            }
            _ => match self.evaluate(id)? {
                Scalar { symbol: None, bits } => image.write_bits(at_bit, lane_bits, bits),
                Scalar { symbol: Some(target), bits: addend } => {
                    let is_relocatable = self.symbol_type(target).bits() == 64 && ty.ir.bits() == 64;
                    self.require(is_relocatable, NOT_CONSTANT)?;
                    image.range(at_bit / 8, 8);
                    image.addresses.push(AddressInit { at: at_bit / 8, target, addend: addend as i64 });
                }
            },
        }
        Ok(())
    }

    /// The symbol whose very address a constant is, through any casts and aliases.
    pub fn named_symbol(&self, id: ConstantId) -> Option<Symbol> {
        self.evaluate(id).ok().filter(|scalar| scalar.bits == 0)?.symbol
    }

    /// Follows the symbol through an expression, and leaves the arithmetic to the constant folder.
    fn evaluate(&self, id: ConstantId) -> Result<Scalar> {
        self.evaluate_within(id, MAX_DEPTH, &mut Budget::default())
    }

    fn evaluate_within(
        &self,
        id: ConstantId,
        depth: u32,
        operations: &mut Budget<MAX_OPERATIONS>,
    ) -> Result<Scalar> {
        let (ty, constant) = self.constants.get(id);
        self.require_depth(depth)?;
        self.require(ty.is_plain() && !ty.ir.is_vector(), NOT_CONSTANT)?;
        let (operation, run) = match constant {
            Constant::Undef | Constant::Zero => return Ok(Scalar::number(0)),
            Constant::Bits(bits) => return Ok(Scalar::number(bits)),
            Constant::Data(run) if ty.ir.bits() <= 64 => {
                return Ok(Scalar::number(little_endian(self.constants.bytes(run))));
            }
            Constant::Symbol(symbol) => return Ok(Scalar { symbol: Some(symbol), bits: 0 }),
            Constant::Expression(operation, run) if ty.ir.bits() <= 64 => (operation, run),
            Constant::Unsupported(why) => return Err(self.error(why)),
            _ => return Err(self.error(NOT_CONSTANT)),
        };
        if !operations.spend(1) {
            return Err(self.error(format!("this constant has more than {MAX_OPERATIONS} operations")));
        }
        let [first, rest @ ..] = self.constants.children(run) else { return Err(self.error(NOT_CONSTANT)) };
        let Scalar { symbol, bits: a } = self.evaluate_within(*first, depth - 1, operations)?;
        let from = self.constants.ty(*first).ir;
        let mut number = |id: ConstantId| match self.evaluate_within(id, depth - 1, operations)? {
            Scalar { symbol: None, bits } => Ok(bits),
            _ => Err(self.error(NOT_CONSTANT)),
        };
        let bits = match (operation, rest) {
            (Operation::Cast(cast), []) if symbol.is_some() => keeps_address(cast, from, ty.ir).then_some(a),
            (Operation::Cast(cast), []) => cast_number(cast, from, ty.ir, a),
            (Operation::Binary(Opcode::Mul | Opcode::Xor), _) if symbol.is_some() => None,
            (Operation::Binary(op @ (Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Xor)), &[b]) => {
                evaluate::integer(op, ty.ir.bits(), [a, number(b)?, 0])
            }
            (Operation::ElementPointer(mut source, _), indices) => {
                let mut address = a;
                for (position, &index) in indices.iter().enumerate() {
                    let index = sign_extended(number(index)?, self.constants.ty(index).ir.bits()) as u64;
                    let step = self.step_into(source, position == 0, Some(index))?;
                    address = address.wrapping_add(step.distance(index));
                    source = step.ty;
                }
                Some(address)
            }
            _ => None,
        };
        let bits = bits.ok_or_else(|| self.error(NOT_CONSTANT))?;
        Ok(Scalar { symbol, bits: truncated(bits, ty.ir.bits()) })
    }
}

/// Whether the cast of a symbol's address still stands for that address.
fn keeps_address(cast: Cast, from: Type, to: Type) -> bool {
    use Opcode::*;
    let copies_bits =
        matches!(cast, Cast::PtrToInt | Cast::IntToPtr | Cast::Plain(Trunc | ZExt | Bitcast | AddrSpaceCast));
    copies_bits && (to.bits() >= from.bits() || to == Type::ptr(Space::CONSTANT32))
}

fn cast_number(cast: Cast, from: Type, to: Type, bits: u64) -> Option<u64> {
    use Opcode::*;
    match cast {
        Cast::PtrToInt | Cast::IntToPtr => Some(bits),
        // Spaces whose pointers have one width share their addresses.
        Cast::Plain(AddrSpaceCast) if bits != from.space().null() => {
            (from.bits() == to.bits()).then_some(bits)
        }
        // The folder takes integers of up to 64 bits.
        Cast::Plain(SExt) if from.bits() > 64 => None,
        Cast::Plain(op @ (Trunc | ZExt | SExt | Bitcast | AddrSpaceCast)) => {
            evaluate::cast(op, from, to, bits)
        }
        Cast::Plain(_) => None,
    }
}
