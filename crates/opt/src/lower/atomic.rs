//! Atomics: one instruction where the chip has it and the memory is known to support it, else a
//! compare-and-swap loop. Narrow ones work on the dword around them, and private ones need no atomicity.

use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, Flags, Inst, IntCond, Intrinsic, Opcode::*, Ordering, Scope, Space, Type,
    Value, low_mask,
};
use wavesmith_ir_build::Lanes;
use wavesmith_isa::Feature;
use wavesmith_support::{Result, bail_unsupported};

use super::access::Address;
use super::context::Lower;
use crate::env::Env;

/// Whether the chip has the instruction at all.
pub fn has_instruction(env: &Env, space: Space, ty: Type, access: Access) -> bool {
    use AtomicOp as Op;
    let is_lds = matches!(space, Space::LOCAL | Space::REGION);
    let is_flat = space == Space::FLAT;
    match access.op {
        _ if ty.bits() < 32 => false,
        // One wide operation would carry from one element into the next.
        op if ty.is_vector() && ty.is_int() => op == Op::Xchg,
        Op::Nand | Op::FSub | Op::FMaximum | Op::FMinimum => false,
        Op::SubCond | Op::SubSat => ty == Type::I32 && env.has(Feature::AtomicClampedSubtraction),
        Op::FAdd => match ty {
            Type::F32 if is_lds => env.has(Feature::LdsAtomicFadd),
            Type::F32 => {
                let denormals_agree = env.has(Feature::AtomicFaddDenormals)
                    || env.modes.flush_f32
                    || access.flags.contains(AccessFlags::IGNORE_DENORMAL_MODE);
                let has_flat = env.has(Feature::FlatAtomicFaddF32);
                env.has(Feature::AtomicFaddRtn) && denormals_agree && (has_flat || !is_flat)
            }
            Type::F64 => env.has(Feature::AtomicFaddF64),
            _ if ty.lanes() != 2 || ty.bits() != 32 => false,
            _ if is_lds => env.has(Feature::AtomicDsPkAdd16),
            _ if is_flat => env.has(Feature::AtomicFlatPkAdd16),
            _ if ty.element() == Type::F16 => env.has(Feature::AtomicBufferGlobalPkAddF16),
            _ => env.has(Feature::AtomicGlobalPkAddBf16),
        },
        Op::FMax | Op::FMin => match ty {
            _ if ty.is_vector() => false,
            _ if is_lds => true,
            Type::F32 => env.has(Feature::AtomicFloatMinMaxF32),
            _ => env.has(Feature::AtomicFloatMinMaxF64),
        },
        _ => true,
    }
}

/// The bus to fine-grained or remote memory carries only exchange, addition and compare-and-swap.
fn reaches_memory(env: &Env, space: Space, ty: Type, access: Access) -> bool {
    let within_agent = env.has(Feature::FineGrainedRemoteAtomics);
    matches!(space, Space::LOCAL | Space::REGION)
        || matches!(access.op, AtomicOp::Xchg | AtomicOp::Add)
        || access.flags.contains(AccessFlags::NO_FINE_GRAINED)
        || access.flags.contains(AccessFlags::NO_REMOTE) && (within_agent || ty.is_int())
        || within_agent && access.scope != Scope::System
}

fn is_extreme(op: AtomicOp) -> bool {
    use AtomicOp::*;
    matches!(op, SMax | SMin | UMax | UMin | FMax | FMin | FMaximum | FMinimum)
}

/// Where a value lies within the word that is swapped.
struct Field {
    word: Address,
    word_type: Type,
    /// In bits, or [`Value::NONE`] if it is the whole word.
    shift: Value,
}

impl Lower<'_> {
    pub fn atomic(&mut self, inst: &Inst, address: Address) -> Result<Value> {
        let ty = inst.ty;
        let space = self.b.ty(address.base).space();
        if !matches!(ty.bits(), 8 | 16 | 32 | 64) {
            bail_unsupported!(inst.loc, "no atomic operation works on {} bits", ty.bits());
        }
        if space == Space::PRIVATE {
            return self.private_atomic(inst, address);
        }
        let may_be_private = space == Space::FLAT && !address.access.flags.contains(AccessFlags::NOT_PRIVATE);
        if ty.bits() == 64 && may_be_private {
            return self.private_or_shared_atomic(inst, address);
        }
        self.shared_atomic(inst, address)
    }

    /// A 64-bit flat atomic does nothing to private memory (llvm/llvm-project#109407).
    fn private_or_shared_atomic(&mut self, inst: &Inst, address: Address) -> Result<Value> {
        let pointer = self.b.pointer_add_imm(address.base, address.access.offset.into());
        let is_private = self.b.intrinsic(Intrinsic::IS_PRIVATE, Type::I1, &[pointer]);
        let [private, shared, done] = [(); 3].map(|()| self.b.new_label());
        let mut values = Vec::new();
        self.b.branch(is_private, (private, &[]), (shared, &[]));
        if self.b.enter(private, &mut values) {
            let old = self.private_atomic(inst, address)?;
            self.b.jump(done, &[old]);
        }
        if self.b.enter(shared, &mut values) {
            let old = self.shared_atomic(inst, address)?;
            self.b.jump(done, &[old]);
        }
        self.b.enter(done, &mut values);
        Ok(values[0])
    }

    fn shared_atomic(&mut self, inst: &Inst, mut address: Address) -> Result<Value> {
        let ty = inst.ty;
        let operand = inst.args[2];
        let space = self.b.ty(address.base).space();
        if inst.op == CmpXchg && ty.bits() >= 32 {
            return Ok(self.b.emit(address.inst(CmpXchg, ty, operand)));
        }
        let is_word = ty.bits() >= 32 && !ty.is_vector();
        if inst.op == Atomic && is_word && !reaches_memory(self.env, space, ty, address.access) {
            let is_identity = matches!(address.access.op, AtomicOp::Or | AtomicOp::Xor)
                && self.b.constant(operand) == Some(0);
            if is_identity || address.access.op == AtomicOp::Sub {
                address.access.op = AtomicOp::Add;
                let negated = self.b.neg(operand);
                return Ok(self.b.emit(address.inst(Atomic, ty, negated)));
            }
        }
        let access = address.access;
        if inst.op == Atomic
            && has_instruction(self.env, space, ty, access)
            && reaches_memory(self.env, space, ty, access)
        {
            return Ok(self.b.emit(address.inst(Atomic, ty, operand)));
        }
        self.swap_until_done(inst, address)
    }

    fn private_atomic(&mut self, inst: &Inst, address: Address) -> Result<Value> {
        let address =
            Address { access: Access { ordering: Ordering::NotAtomic, ..address.access }, ..address };
        let old = self.load(inst.ty, address);
        let new = self.updated(inst, old)?;
        self.store(new, address);
        Ok(old)
    }

    /// What the atomic leaves in memory that held `old`.
    pub fn updated(&mut self, inst: &Inst, old: Value) -> Result<Value> {
        if inst.op == CmpXchg {
            let new = self.b.extract(inst.args[2], 0);
            let expected = self.b.extract(inst.args[2], 1);
            let is_expected = self.compare_values(IntCond::Eq, old, expected);
            return Ok(self.b.select(is_expected, new, old));
        }
        let mut lanes = self.b.lanes(old);
        let operands = self.b.lanes(inst.args[2]);
        for (lane, operand) in lanes.iter_mut().zip::<Lanes>(operands) {
            *lane = self.apply(inst.access().op, *lane, operand)?;
        }
        Ok(self.b.build(inst.ty, &lanes))
    }

    fn compare_values(&mut self, cond: IntCond, x: Value, y: Value) -> Value {
        self.compare(Inst::new(ICmp, Type::I1, &[x, y]).with(cond))
    }

    fn apply(&mut self, op: AtomicOp, old: Value, operand: Value) -> Result<Value> {
        use AtomicOp as Op;
        let ty = self.b.ty(old);
        let plain = match op {
            Op::Xchg => return Ok(operand),
            Op::Add => Add,
            Op::Sub | Op::SubCond => Sub,
            Op::And | Op::Nand => And,
            Op::Or => Or,
            Op::Xor => Xor,
            Op::SMax => SMax,
            Op::SMin => SMin,
            Op::UMax => UMax,
            Op::UMin => UMin,
            Op::SubSat => USubSat,
            Op::FAdd => FAdd,
            Op::FSub => FSub,
            Op::FMax => FMax,
            Op::FMin => FMin,
            Op::FMaximum => FMaximum,
            Op::FMinimum => FMinimum,
            Op::IncWrap => {
                let wraps = self.compare_values(IntCond::Uge, old, operand);
                let zero = self.b.int(ty, 0);
                let next = self.b.op_imm(Add, old, 1);
                return Ok(self.b.select(wraps, zero, next));
            }
            Op::DecWrap => {
                // One less than zero is above any operand.
                let previous = self.b.op_imm(Sub, old, 1);
                return Ok(self.int_op(UMin, &[previous, operand]));
            }
        };
        if ty.is_float() {
            return self.float_op(plain, Flags::empty(), &[old, operand]);
        }
        let result = self.int_op(plain, &[old, operand]);
        Ok(match op {
            Op::Nand => self.b.not(result),
            Op::SubCond => {
                let suffices = self.compare_values(IntCond::Uge, old, operand);
                self.b.select(suffices, result, old)
            }
            _ => result,
        })
    }

    fn field(&mut self, ty: Type, address: Address) -> Field {
        if ty.bits() >= 32 {
            return Field { word: address, word_type: Type::int(ty.bits()), shift: Value::NONE };
        }
        let b = &mut *self.b;
        let mut pointer = b.pointer_add_imm(address.base, address.access.offset.into());
        let offset_type = b.offset_type(pointer);
        if address.lane.is_some() {
            let lane = b.resize(offset_type, address.lane, false);
            pointer = b.op(PtrAdd, &[pointer, lane]);
        }
        let bits = b.bitcast(offset_type, pointer);
        let byte = b.op_imm(And, bits, if address.access.align_log2 >= 2 { 0 } else { 3 });
        let back = b.neg(byte);
        let byte = b.resize(Type::I32, byte, false);
        let access = Access { offset: 0, align_log2: 2, ..address.access };
        let word = Address { base: b.op(PtrAdd, &[pointer, back]), lane: Value::NONE, access };
        Field { word, word_type: Type::I32, shift: b.op_imm(Shl, byte, 3) }
    }

    fn swap_until_done(&mut self, inst: &Inst, address: Address) -> Result<Value> {
        let ty = inst.ty;
        let Field { word, word_type, shift } = self.field(ty, address);
        // Most lanes' operands do not beat a running extreme, and those lanes then only need to read it.
        let may_skip = inst.op == Atomic
            && is_extreme(word.access.op)
            && word.access.ordering == Ordering::Monotonic
            && !word.access.flags.contains(AccessFlags::VOLATILE);
        let ordering = if may_skip { Ordering::Monotonic } else { Ordering::NotAtomic };
        let flags = word.access.flags & AccessFlags::VOLATILE;
        // Whatever alignment the input states, the swap needs the word's own.
        let align_log2 = word.access.align_log2.max(word_type.bytes().ilog2() as u8);
        let first_guess = Address {
            access: Access { ordering, op: AtomicOp::default(), flags, align_log2, ..word.access },
            ..word
        };
        let guess = self.b.emit(first_guess.inst(Load, word_type, Value::NONE));
        let again = self.b.new_label();
        let done = self.b.new_label();
        let mut values = Vec::new();
        let header = self.b.enter_loop(&[guess], &mut values);
        self.b.loop_back(again, header);
        let expected = values[0];
        let old = if shift.is_some() { self.b.op(LShr, &[expected, shift]) } else { expected };
        let old = self.b.resize(Type::int(ty.bits()), old, false);
        let old = self.b.bitcast(ty, old);
        let new = self.updated(inst, old)?;
        let b = &mut *self.b;
        let mut new = b.bitcast(Type::int(ty.bits()), new);
        if shift.is_some() {
            let mask = b.int(Type::I32, low_mask(ty.bits()));
            let wide = b.cast(ZExt, Type::I32, new);
            let [mask, placed] = [mask, wide].map(|value| b.op(Shl, &[value, shift]));
            let others = b.not(mask);
            let kept = b.op(And, &[expected, others]);
            new = b.op(Or, &[kept, placed]);
        }
        if may_skip {
            let changes = b.icmp(IntCond::Ne, new, expected);
            let swap = b.new_label();
            b.branch(changes, (swap, &[]), (done, &[]));
            if !b.enter(swap, &mut values) {
                b.enter(done, &mut values);
                return Ok(old);
            }
        }
        let pair = b.build(word_type.with_lanes(2), &[new, expected]);
        let word = Address { access: Access { op: AtomicOp::default(), ..word.access }, ..word };
        let seen = b.emit(word.inst(CmpXchg, word_type, pair));
        let succeeded = b.icmp(IntCond::Eq, seen, expected);
        b.branch(succeeded, (done, &[]), (again, &[seen]));
        b.enter(done, &mut values);
        Ok(old)
    }
}
