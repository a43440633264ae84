//! The records of instructions other than calls.

use smallvec::SmallVec;
use wavesmith_ir::{Access, AccessFlags, AtomicOp, Flags, Opcode, Ordering, Scope, Type};
use wavesmith_support::Result;

use super::function::Operands;
use super::parser::Parser;
use super::stream::{alignment, signed};
use crate::lower::types::space_numbered;
use crate::lower::{Cast, FAST_MATH, Incoming, Ty, Typed};

const BINARY: u64 = 2;
const CAST: u64 = 3;
const EXTRACT_ELEMENT: u64 = 6;
const INSERT_ELEMENT: u64 = 7;
const SHUFFLE: u64 = 8;
const RETURN: u64 = 10;
const BRANCH: u64 = 11;
const SWITCH: u64 = 12;
const UNREACHABLE: u64 = 15;
const PHI: u64 = 16;
const ALLOCA: u64 = 19;
const LOAD: u64 = 20;
const NEXT_VARIADIC: u64 = 23;
const EXTRACT_VALUE: u64 = 26;
const INSERT_VALUE: u64 = 27;
const COMPARE: u64 = 28;
const SELECT: u64 = 29;
const CALL: u64 = 34;
const FENCE: u64 = 36;
const ATOMIC_LOAD: u64 = 41;
const ELEMENT_POINTER: u64 = 43;
const STORE: u64 = 44;
const ATOMIC_STORE: u64 = 45;
const COMPARE_EXCHANGE: u64 = 46;
const NEGATE: u64 = 56;
const FREEZE: u64 = 58;
const ATOMIC: u64 = 59;

/// A bit beside the number of an atomic operation.
const ELEMENTWISE: u64 = 1 << 5;

pub fn binary_opcode(number: u64, ty: Type) -> Option<Opcode> {
    use Opcode::*;
    const FLOATS: [Option<Opcode>; 7] =
        [Some(FAdd), Some(FSub), Some(FMul), None, Some(FDiv), None, Some(FRem)];
    const INTS: [Opcode; 13] = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
    if ty.is_float() { *FLOATS.get(number as usize)? } else { INTS.get(number as usize).copied() }
}

pub fn cast_numbered(number: u64) -> Option<Cast> {
    use Opcode::*;
    Some(match number {
        0 => Cast::Plain(Trunc),
        1 => Cast::Plain(ZExt),
        2 => Cast::Plain(SExt),
        3 => Cast::Plain(FpToUi),
        4 => Cast::Plain(FpToSi),
        5 => Cast::Plain(UiToFp),
        6 => Cast::Plain(SiToFp),
        7 => Cast::Plain(FpTrunc),
        8 => Cast::Plain(FpExt),
        9 | 13 => Cast::PtrToInt,
        10 => Cast::IntToPtr,
        11 => Cast::Plain(Bitcast),
        12 => Cast::Plain(AddrSpaceCast),
        _ => return None,
    })
}

/// The flags whose bits are set, counting from the lowest.
fn flags_from(bits: u64, meanings: &[Flags]) -> Flags {
    meanings.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0).map(|(_, &flag)| flag).collect()
}

pub fn pointer_flags(bits: u64) -> Flags {
    flags_from(bits, &[Flags::INBOUNDS | Flags::NSW, Flags::NSW, Flags::NUW])
}

pub fn float_flags(bits: u64) -> Flags {
    flags_from(
        bits,
        &[
            FAST_MATH,
            Flags::NNAN,
            Flags::NINF,
            Flags::NSZ,
            Flags::ARCP,
            Flags::CONTRACT,
            Flags::AFN,
            Flags::REASSOC,
        ],
    )
}

fn flags_of(op: Opcode, bits: u64) -> Flags {
    use Opcode::*;
    match op {
        _ if bits == 0 => Flags::empty(),
        Add | Sub | Mul | Shl | Trunc => flags_from(bits, &[Flags::NUW, Flags::NSW]),
        UDiv | SDiv | LShr | AShr | Or | ZExt | UiToFp => flags_from(bits, &[Flags::EXACT]),
        FAdd | FSub | FMul | FDiv | FRem | FpTrunc | FpExt => float_flags(bits),
        _ => Flags::empty(),
    }
}

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn instruction(&mut self, code: u64, operands: &mut Operands) -> Result<Typed> {
        match code {
            BINARY => {
                let a = self.operand(operands)?;
                let b = self.value(operands, a.ty)?;
                let op = binary_opcode(operands.take()?, a.ty.ir).ok_or_else(|| self.unsupported())?;
                self.lower.binary(op, flags_of(op, operands.optional()), a, b)
            }
            CAST => {
                let a = self.operand(operands)?;
                let ty = self.ty(operands.take()?)?;
                let cast = cast_numbered(operands.take()?).ok_or_else(|| self.unsupported())?;
                let flags = if let Cast::Plain(op) = cast {
                    flags_of(op, operands.optional())
                } else {
                    Flags::empty()
                };
                self.lower.cast(cast, flags, a, ty)
            }
            COMPARE => {
                let a = self.operand(operands)?;
                let b = self.value(operands, a.ty)?;
                let predicate = operands.take()?;
                let flags = float_flags(if a.ty.ir.is_float() { operands.optional() } else { 0 });
                self.lower.compare(predicate as u8, flags, a, b)
            }
            SELECT => {
                let a = self.operand(operands)?;
                let b = self.value(operands, a.ty)?;
                let condition = self.operand(operands)?;
                self.lower.select(float_flags(operands.optional()), condition, a, b)
            }
            NEGATE => {
                let a = self.operand(operands)?;
                let _operation = operands.take()?;
                let flags = float_flags(operands.optional());
                self.lower.negate(flags, a)
            }
            FREEZE => self.operand(operands).and_then(|a| self.lower.freeze(a)),
            ELEMENT_POINTER => {
                let flags = pointer_flags(operands.take()?);
                let ty = self.ty(operands.take()?)?;
                let base = self.operand(operands)?;
                let mut indices = SmallVec::<[Typed; 4]>::new();
                while !operands.rest.is_empty() {
                    indices.push(self.operand(operands)?);
                }
                self.lower.element_pointer(ty, flags, base, &indices)
            }
            CALL => self.call(operands),
            NEXT_VARIADIC => {
                let list_type = self.ty(operands.take()?)?;
                let list = self.value(operands, list_type)?;
                self.lower.next_variadic(list, self.ty(operands.take()?)?)
            }
            PHI => self.phi(operands),
            EXTRACT_ELEMENT | INSERT_ELEMENT | SHUFFLE | EXTRACT_VALUE | INSERT_VALUE => {
                self.member_access(code, operands)
            }
            RETURN | BRANCH | SWITCH | UNREACHABLE => self.terminator(code, operands).map(|()| Typed::VOID),
            _ => self.memory_access(code, operands),
        }
    }

    #[cold]
    fn unsupported(&self) -> Box<wavesmith_support::Diagnostic> {
        self.lower.error("this instruction is not supported").unsupported()
    }

    /// The instructions that take vectors and aggregates apart, or put them together.
    fn member_access(&mut self, code: u64, operands: &mut Operands) -> Result<Typed> {
        let whole = self.operand(operands)?;
        match code {
            EXTRACT_VALUE => self.lower.extract_value(whole, operands.rest),
            INSERT_VALUE => self
                .operand(operands)
                .and_then(|member| self.lower.insert_value(whole, member, operands.rest)),
            EXTRACT_ELEMENT => {
                self.operand(operands).and_then(|index| self.lower.extract_element(whole, index))
            }
            INSERT_ELEMENT => {
                let element = self.value(operands, whole.ty.ir.element().into())?;
                let index = self.operand(operands)?;
                self.lower.insert_element(whole, element, index)
            }
            _ => {
                let other = self.value(operands, whole.ty)?;
                let Incoming::Constant(mask) = self.classify(self.relative(operands.take()?)) else {
                    return Err(self.lower.error("the mask must be a constant"));
                };
                self.lower.shuffle(whole, other, mask)
            }
        }
    }

    fn phi(&mut self, operands: &mut Operands) -> Result<Typed> {
        let phi = self.lower.phi(self.ty(operands.take()?)?)?;
        // An odd operand at the end holds flags.
        for pair in operands.rest.chunks_exact(2) {
            self.lower.add_incoming(self.block(pair[1])?, self.classify(self.relative(signed(pair[0]))));
        }
        Ok(phi)
    }

    fn terminator(&mut self, code: u64, operands: &mut Operands) -> Result<()> {
        match (code, operands.rest) {
            (UNREACHABLE, _) => self.lower.unreachable(),
            (RETURN, []) => self.lower.ret(Typed::VOID),
            (RETURN, _) => self.operand(operands).and_then(|value| self.lower.ret(value)),
            (BRANCH, &[target]) => self.lower.jump(self.block(target)?),
            (BRANCH, _) => {
                let taken = self.block(operands.take()?)?;
                let otherwise = self.block(operands.take()?)?;
                let condition = self.value(operands, Type::I1.into())?;
                self.lower.branch(condition, taken, otherwise)
            }
            _ => {
                let ty = self.ty(operands.take()?)?;
                let value = self.value(operands, ty)?;
                let default = self.block(operands.take()?)?;
                let case = |pair: &[u64]| Ok((self.block(pair[1])?, self.absolute(pair[0] as u32, ty)?));
                let cases = operands.rest.chunks_exact(2).map(case).collect::<Result<Vec<_>>>()?;
                self.lower.switch(value, default, &cases)
            }
        }
    }

    fn ordering(&self, operands: &mut Operands) -> Result<Ordering> {
        use Ordering::*;
        let all = [NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst];
        all.get(operands.take()? as usize).copied().ok_or_else(|| self.unsupported())
    }

    /// Reads the volatile flag if the instruction has one, then the ordering and scope if it has those.
    fn access(&self, operands: &mut Operands, has_volatile: bool, is_atomic: bool) -> Result<Access> {
        let mut access = Access::default();
        access.flags.set(AccessFlags::VOLATILE, has_volatile && operands.take()? != 0);
        if is_atomic {
            access.ordering = self.ordering(operands)?;
            let scope = self.scopes.get(operands.take()? as usize).and_then(|name| Scope::named(name));
            let (scope, flags) = scope.ok_or_else(|| self.lower.error("AMD GPUs have no such scope"))?;
            access.scope = scope;
            access.flags |= flags;
        }
        Ok(access)
    }

    fn aligned(&self, access: Access, ty: Ty, code: u64) -> Access {
        Access { align_log2: self.lower.align_log2(ty, alignment(code)), ..access }
    }

    fn memory_access(&mut self, code: u64, operands: &mut Operands) -> Result<Typed> {
        match code {
            LOAD | ATOMIC_LOAD => {
                let pointer = self.operand(operands)?;
                let ty = self.ty(operands.take()?)?;
                let align = operands.take()?;
                let access = self.access(operands, true, code == ATOMIC_LOAD)?;
                let access = self.aligned(access, ty, align);
                if code == ATOMIC_LOAD && operands.optional() != 0 {
                    return self.lower.elementwise_load(ty, pointer, access);
                }
                self.lower.load(ty, pointer, access)
            }
            STORE | ATOMIC_STORE => {
                let pointer = self.operand(operands)?;
                let value = self.operand(operands)?;
                let align = operands.take()?;
                let access = self.access(operands, true, code == ATOMIC_STORE)?;
                let access = self.aligned(access, value.ty, align);
                if code == ATOMIC_STORE && operands.optional() != 0 {
                    return self.lower.elementwise_store(value, pointer, access).map(|()| Typed::VOID);
                }
                self.lower.store(value, pointer, access).map(|()| Typed::VOID)
            }
            ATOMIC => {
                let pointer = self.operand(operands)?;
                let operand = self.operand(operands)?;
                let operation = operands.take()?;
                let op = atomic_op(operation & !ELEMENTWISE).ok_or_else(|| self.unsupported())?;
                let access = Access { op, ..self.access(operands, true, true)? };
                let access = self.aligned(access, operand.ty, operands.optional());
                if operation & ELEMENTWISE != 0 {
                    return self.lower.elementwise_atomic(pointer, operand, access);
                }
                self.lower.atomic(pointer, operand, access)
            }
            COMPARE_EXCHANGE => {
                let pointer = self.operand(operands)?;
                let expected = self.operand(operands)?;
                let new = self.value(operands, expected.ty)?;
                let mut access = self.access(operands, true, true)?;
                access.ordering = access.ordering.or_on_failure(self.ordering(operands)?);
                let _weak = operands.optional();
                let align = operands.optional();
                self.lower.compare_exchange(pointer, expected, new, self.aligned(access, new.ty, align))
            }
            FENCE => {
                self.lower.fence(self.access(operands, false, true)?);
                Ok(Typed::VOID)
            }
            ALLOCA => {
                let ty = self.ty(operands.take()?)?;
                let count_type = self.ty(operands.take()?)?;
                let count = self.absolute(operands.take()? as u32, count_type)?;
                let packed = operands.take()?;
                let space = operands.rest.first().map_or(self.alloca_space, |&space| space_numbered(space));
                // Three flags lie between the two parts of the alignment.
                self.lower.alloca(ty, Some(count), alignment(packed & 0x1f | packed >> 3 & 0xe0), space)
            }
            _ => Err(self.unsupported()),
        }
    }
}

fn atomic_op(number: u64) -> Option<AtomicOp> {
    use AtomicOp::*;
    let all = [
        Xchg, Add, Sub, And, Nand, Or, Xor, SMax, SMin, UMax, UMin, FAdd, FSub, FMax, FMin, IncWrap, DecWrap,
        SubCond, SubSat, FMaximum, FMinimum, FMax, FMin,
    ];
    all.get(number as usize).copied()
}
