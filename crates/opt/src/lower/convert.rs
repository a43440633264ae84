//! Conversions that no one instruction makes. Those between float formats round once.

use wavesmith_ir::{FloatCond, Opcode, Opcode::*, Type, Value};

use super::context::Lower;

const TWO_POW_32: f64 = 4_294_967_296.0;
const BF16_PAIR: Type = Type::BF16.with_lanes(2);

impl Lower<'_> {
    pub(super) fn resize_float(&mut self, ty: Type, x: Value) -> Value {
        match (self.b.ty(x), ty) {
            (from, to) if from == to => x,
            (Type::BF16, Type::F32) => self.widen_bf16(x),
            (Type::F32, Type::BF16) if self.env.rounds_to_bf16() => self.b.cast(FpTrunc, ty, x),
            (Type::F32, Type::BF16) => self.round_to_bf16(x),
            (Type::F16, Type::F32) | (Type::F32, Type::F64) => self.b.cast(FpExt, ty, x),
            (Type::F64, Type::F32) | (Type::F32, Type::F16) => self.b.cast(FpTrunc, ty, x),
            (Type::F64, Type::F16) => {
                let short = self.shorten_to_odd(x);
                let single = self.b.cast(FpTrunc, Type::F32, short);
                self.b.cast(FpTrunc, ty, single)
            }
            (from, _) => {
                let single =
                    if from == Type::F64 { self.round_to_odd(x) } else { self.resize_float(Type::F32, x) };
                self.resize_float(ty, single)
            }
        }
    }

    fn widen_bf16(&mut self, x: Value) -> Value {
        let b = &mut *self.b;
        let short = b.bitcast(Type::I16, x);
        let lane = b.body[b.operands_of(short, Bitcast).map_or(short, |[source, ..]| source)];
        let bits = if lane.op == Extract && b.ty(lane.args[0]).bits() == 32 {
            let pair = b.bitcast(Type::I32, lane.args[0]);
            if lane.index() == 0 { b.op_imm(Shl, pair, 16) } else { b.op_imm(And, pair, 0xffff_0000) }
        } else {
            let dword = b.cast(ZExt, Type::I32, short);
            b.op_imm(Shl, dword, 16)
        };
        b.bitcast(Type::F32, bits)
    }

    fn round_to_bf16(&mut self, x: Value) -> Value {
        const QUIET_BIT: u64 = 1 << 22;
        let b = &mut *self.b;
        let bits = b.bitcast(Type::I32, x);
        let high = b.op_imm(LShr, bits, 16);
        let is_odd = b.op_imm(And, high, 1);
        let tied = b.op(Add, &[bits, is_odd]);
        let rounded = b.op_imm(Add, tied, 0x7fff);
        // Arithmetic gives only quiet NaNs, whose upper half is a NaN too.
        let nan = if self.is_quiet(x) { bits } else { self.b.op_imm(Or, bits, QUIET_BIT) };
        let b = &mut *self.b;
        let is_nan = b.is_nan(x);
        let chosen = b.select(is_nan, nan, rounded);
        let pair = b.bitcast(BF16_PAIR, chosen);
        b.extract(pair, 1)
    }

    /// A double with its low word folded into a sticky bit. It is then exact as a float, wherever a half is not 0 or infinite.
    fn shorten_to_odd(&mut self, x: Value) -> Value {
        let b = &mut *self.b;
        let (low, high) = b.halves(x);
        let sticky = b.op_imm(UMin, low, 1);
        let high = b.op(Or, &[high, sticky]);
        let zero = b.i32(0);
        let bits = b.join_halves(zero, high);
        b.bitcast(Type::F64, bits)
    }

    /// A double as the neighbouring float with an odd last bit, unless it is exact, so that rounding
    /// again to a narrower format gives what rounding once would.
    fn round_to_odd(&mut self, x: Value) -> Value {
        let b = &mut *self.b;
        let nearest = b.cast(FpTrunc, Type::F32, x);
        let back = b.cast(FpExt, Type::F64, nearest);
        let [size, rounded_size] = [x, back].map(|value| b.op(FAbs, &[value]));
        let grew = b.fcmp(FloatCond::GREATER, rounded_size, size);
        let is_inexact = b.fcmp(FloatCond::GREATER | FloatCond::LESS, back, x);
        let [grew, is_inexact] = [grew, is_inexact].map(|flag| b.cast(ZExt, Type::I32, flag));
        let bits = b.bitcast(Type::I32, nearest);
        let truncated = b.op(Sub, &[bits, grew]);
        let odd = b.op(Or, &[truncated, is_inexact]);
        b.bitcast(Type::F32, odd)
    }

    pub(super) fn float_to_int(&mut self, ty: Type, x: Value, signed: bool) -> Value {
        let from = self.b.ty(x);
        let x = if from.bits() == 16 { self.resize_float(Type::F32, x) } else { x };
        if ty.bits() <= 32 || from == Type::F16 {
            let dword = self.b.cast(if signed { FpToSi } else { FpToUi }, Type::I32, x);
            return if ty.bits() < 32 { self.truncate(ty, dword) } else { self.b.resize(ty, dword, signed) };
        }
        // The low half is what the high half leaves of the magnitude, which is exact.
        let b = &mut *self.b;
        let size = if signed { b.op(FAbs, &[x]) } else { x };
        let scaled = b.op_float(FMul, size, 1.0 / TWO_POW_32);
        let high = b.cast(FpToUi, Type::I32, scaled);
        let whole = b.cast(UiToFp, b.ty(x), high);
        let weight = b.float(b.ty(x), -TWO_POW_32);
        let rest = b.op(Fma, &[whole, weight, size]);
        let low = b.cast(FpToUi, Type::I32, rest);
        if !signed {
            return b.join_halves(low, high);
        }
        let top = b.slice(x, b.ty(x).bytes() - 4, Type::I32);
        let sign = b.op_imm(AShr, top, 31);
        let [low, high] = [low, high].map(|half| b.op(Xor, &[half, sign]));
        let flipped = b.join_halves(low, high);
        let sign = b.join_halves(sign, sign);
        b.op(Sub, &[flipped, sign])
    }

    pub(super) fn int_to_float(&mut self, ty: Type, x: Value, signed: bool) -> Value {
        let b = &mut *self.b;
        if b.ty(x) == Type::I1 {
            let one = b.float(ty, if signed { -1.0 } else { 1.0 });
            let zero = b.float(ty, 0.0);
            return b.select(x, one, zero);
        }
        let facts = b.facts(x);
        if ty.bits() == 16 {
            // An integer that is inexact as an `f32` overflows an `f16` anyway.
            let single = self.int_to_float(Type::F32, x, signed);
            return self.resize_float(ty, single);
        }
        let signed = signed && !facts.is_non_negative();
        let op = if signed { SiToFp } else { UiToFp };
        if b.ty(x).bits() <= 32 || if signed { facts.fits_signed(32) } else { facts.fits_unsigned(32) } {
            let dword = b.resize(Type::I32, x, signed);
            return b.cast(op, ty, dword);
        }
        if ty == Type::F64 {
            return self.join_floats(ty, x, op);
        }
        self.long_to_f32(x, signed)
    }

    /// Converts the halves of `x`, the high one by `op`, and adds them. In `f32` this rounds twice.
    pub(super) fn join_floats(&mut self, ty: Type, x: Value, op: Opcode) -> Value {
        let b = &mut *self.b;
        let (low, high) = b.halves(x);
        let operands = [b.cast(op, ty, high), b.float(ty, TWO_POW_32), b.cast(UiToFp, ty, low)];
        b.op(Fma, &operands)
    }

    /// Shifts the significant bits into the high half, and keeps a sticky bit for the rest.
    fn long_to_f32(&mut self, x: Value, signed: bool) -> Value {
        let b = &mut *self.b;
        let (low, high) = b.halves(x);
        let count = if signed {
            // One copy of the sign must stay.
            let count = b.i32(31);
            let doubled = b.op(FShr, &[high, low, count]);
            let changes = b.op(Xor, &[high, doubled]);
            b.op(Ctlz, &[changes])
        } else {
            b.op(Ctlz, &[high])
        };
        let wide_count = b.cast(ZExt, Type::I64, count);
        let shifted = b.op(Shl, &[x, wide_count]);
        let (rest, top) = b.halves(shifted);
        let sticky = b.op_imm(UMin, rest, 1);
        let top = b.op(Or, &[top, sticky]);
        let float = b.cast(if signed { SiToFp } else { UiToFp }, Type::F32, top);
        let width = b.i32(32);
        let exponent = b.op(Sub, &[width, count]);
        b.op(Ldexp, &[float, exponent])
    }
}
