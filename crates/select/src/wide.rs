//! 64-bit integer arithmetic, on pairs of pieces. A half that is a known constant costs nothing.

use wavesmith_ir::{self as ir, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};

use crate::Selector;
use crate::emit::Src;
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Marks, Opd};

type Pair = [Piece; 2];

fn halves(opd: Opd) -> Pair {
    [Piece::of(opd), Piece::of(opd.part(1, 1))]
}

impl Selector<'_> {
    /// Picks the scalar instruction if it can read all the sources.
    pub(crate) fn either(&mut self, scalar: Op, vector: Op, sources: [Piece; 2]) -> Piece {
        let is_scalar =
            self.target.supports(scalar) && sources.iter().all(|&piece| self.is_scalar_piece(piece));
        let [a, b] = sources.map(Src::from);
        Piece::of(match vector {
            _ if is_scalar => self.salu(scalar, &[a, b]),
            V_LSHLREV_B32 | V_LSHRREV_B32 | V_ASHRREV_I32 => self.valu(vector, &[b, a]),
            V_ADD_NC_U32 => self.add(a, b),
            _ => self.valu(vector, &[a, b]),
        })
    }

    pub(crate) fn shift_piece(&mut self, op: Opcode, piece: Piece, amount: u32) -> Piece {
        let sources = [piece, Piece::Const(amount)];
        match (op, piece) {
            _ if amount == 0 => piece,
            (Opcode::Shl, Piece::Const(bits)) => Piece::Const(bits << amount),
            (Opcode::LShr, Piece::Const(bits)) => Piece::Const(bits >> amount),
            (_, Piece::Const(bits)) => Piece::Const((bits as i32 >> amount) as u32),
            (_, Piece::Undef) => Piece::ZERO,
            (Opcode::Shl, _) => self.either(S_LSHL_B32, V_LSHLREV_B32, sources),
            (Opcode::LShr, _) => self.either(S_LSHR_B32, V_LSHRREV_B32, sources),
            _ => self.either(S_ASHR_I32, V_ASHRREV_I32, sources),
        }
    }

    pub(crate) fn logic_piece(&mut self, op: Opcode, a: Piece, b: Piece) -> Piece {
        match (op, a, b) {
            (Opcode::And, Piece::Const(a), Piece::Const(b)) => Piece::Const(a & b),
            (Opcode::Or, Piece::Const(a), Piece::Const(b)) => Piece::Const(a | b),
            (_, Piece::Const(a), Piece::Const(b)) => Piece::Const(a ^ b),
            (_, Piece::Const(_), _) => self.logic_piece(op, b, a),
            (Opcode::And, _, Piece::ZERO) | (Opcode::Or, _, Piece::Const(u32::MAX)) => b,
            (Opcode::And, _, Piece::Const(u32::MAX)) | (_, _, Piece::ZERO) => a,
            (Opcode::And, ..) => self.either(S_AND_B32, V_AND_B32, [a, b]),
            (Opcode::Or, ..) => self.either(S_OR_B32, V_OR_B32, [a, b]),
            _ => self.either(S_XOR_B32, V_XOR_B32, [a, b]),
        }
    }

    /// The halves of a value, with those that are known to be zero as constants.
    pub(crate) fn known_pair(&mut self, value: Value) -> Pair {
        let mut pair = self.pair(value);
        let zeros = self.body.facts(value).known_zeros();
        for (piece, zeros) in pair.iter_mut().zip([zeros as u32, (zeros >> 32) as u32]) {
            if zeros == u32::MAX {
                *piece = Piece::ZERO;
            }
        }
        pair
    }

    pub(crate) fn wide_logic(&mut self, value: Value, inst: &ir::Inst) {
        let a = self.pieces(inst.args[0]);
        let b = self.pieces(inst.args[1]);
        let scalar = |pieces: &Pieces| {
            self.contiguous(pieces, wavesmith_mir::Bank::Scalar).filter(|opd| opd.len() == 2)
        };
        if let (Some(a), Some(b)) = (scalar(&a), scalar(&b)) {
            let op = match inst.op {
                Opcode::And => S_AND_B64,
                Opcode::Or => S_OR_B64,
                _ => S_XOR_B64,
            };
            let result = self.salu(op, &[a.into(), b.into()]);
            return self.bind(value, result);
        }
        let result: Pieces = a.into_iter().zip(b).map(|(a, b)| self.logic_piece(inst.op, a, b)).collect();
        self.set(value, &result);
    }

    pub(crate) fn wide(&mut self, value: Value, inst: &ir::Inst) {
        let a = self.known_pair(inst.args[0]);
        let b = self.known_pair(inst.args[1]);
        let result = match inst.op {
            Opcode::Add | Opcode::PtrAdd => {
                self.fused_wide_add(inst).unwrap_or_else(|| self.add_pairs(a, b, false))
            }
            Opcode::Sub => self.add_pairs(a, b, true),
            Opcode::Mul => self.multiply_pairs(inst, a, b),
            _ => self.shift_pair(inst, a),
        };
        self.set(value, &result);
    }

    fn is_scalar_pair(&self, pair: Pair) -> bool {
        pair.iter().all(|&piece| self.is_scalar_piece(piece))
    }

    /// Whether a pair can be a 64-bit source with no copy of a vector register.
    fn is_whole(&self, pair: Pair) -> bool {
        self.is_scalar_pair(pair) || pair.iter().all(|&piece| !self.is_scalar_piece(piece))
    }

    pub(crate) fn add_pairs(&mut self, a: Pair, b: Pair, subtract: bool) -> Pair {
        if !subtract && (a[0] == Piece::ZERO || b[0] == Piece::ZERO) {
            let mut add = |a: Piece, b: Piece| match (a, b) {
                (Piece::ZERO, other) | (other, Piece::ZERO) => other,
                _ => self.either(S_ADD_I32, V_ADD_NC_U32, [a, b]),
            };
            return [add(a[0], b[0]), add(a[1], b[1])];
        }
        let [a_low, a_high] = a.map(Src::from);
        let [b_low, b_high] = b.map(Src::from);
        if self.is_scalar_pair(a) && self.is_scalar_pair(b) {
            let is_tuple = |pair: Pair| {
                self.contiguous(&pair, wavesmith_mir::Bank::Scalar).is_some()
                    || matches!(pair, [Piece::Const(0..=0x7fff_ffff), Piece::ZERO])
            };
            if self.target.supports(S_ADD_NC_U64) && is_tuple(a) && is_tuple(b) {
                let sources = [self.wide_src(a), self.wide_src(b)];
                return halves(self.salu(if subtract { S_SUB_NC_U64 } else { S_ADD_NC_U64 }, &sources));
            }
            let dst = self.sgpr(2);
            let ops = if subtract { [S_SUB_U32, S_SUBB_U32] } else { [S_ADD_U32, S_ADDC_U32] };
            let low = self.make_salu(ops[0], dst.part(0, 1), &[a_low, b_low]);
            let high = self.make_salu(ops[1], dst.part(1, 1), &[a_high, b_high]);
            self.push_glued(&[low, high]);
            return halves(dst);
        }
        // It needs no wait for a carry, which is worth a copy.
        if !subtract && self.target.supports(V_LSHL_ADD_U64) {
            let sources = [self.wide_src(a), Src::constant(0), self.wide_src(b)];
            return halves(self.valu(V_LSHL_ADD_U64, &sources));
        }
        let dst = self.vgpr(2);
        let carry = self.new_mask();
        let ops = if subtract { [V_SUB_CO_U32, V_SUB_CO_CI_U32] } else { [V_ADD_CO_U32, V_ADD_CO_CI_U32] };
        let mut low = self.make_valu(ops[0], dst.part(0, 1), &[a_low, b_low]);
        let mut high = self.make_valu(ops[1], dst.part(1, 1), &[a_high, b_high, carry.into()]);
        low.dst[1] = carry;
        high.dst[1] = self.unused_mask();
        self.push(low);
        self.push(high);
        halves(dst)
    }

    /// Two 32-bit factors whose full product `value` is, and whether they are signed.
    fn narrow_factors(&mut self, value: Value) -> Option<([Src; 2], bool)> {
        let inst = self.absorbs(value, Opcode::Mul).or(self.absorbs(value, Opcode::Shl))?;
        let facts = self.body.facts(inst.args[0]);
        let (factor, other) = if inst.op == Opcode::Shl {
            let factor = 1u64 << self.body.constant(inst.args[1]).filter(|&amount| amount < 31)?;
            (Src::constant(factor), ir::Facts::constant(factor, 64))
        } else {
            (self.piece(inst.args[1], 0).into(), self.body.facts(inst.args[1]))
        };
        let signed = !(facts.fits_unsigned(32) && other.fits_unsigned(32));
        (!signed || facts.fits_signed(32) && other.fits_signed(32))
            .then(|| ([self.piece(inst.args[0], 0).into(), factor], signed))
    }

    fn multiply_add_pair(&mut self, [a, b]: [Src; 2], signed: bool, addend: Src) -> Pair {
        let result = self.valu(if signed { V_MAD_I64_I32 } else { V_MAD_U64_U32 }, &[a, b, addend]);
        if self.target.has(Feature::MadIntraForwardBug) {
            self.last().marks |= Marks::EARLY;
        }
        halves(result)
    }

    fn fused_wide_add(&mut self, inst: &ir::Inst) -> Option<Pair> {
        for (first, other) in [(inst.args[1], inst.args[0]), (inst.args[0], inst.args[1])] {
            let addend = self.pair(other);
            if self.is_scalar(first) || !self.is_whole(addend) {
                continue;
            }
            // Up to four places: the instruction reads only three bits of the amount.
            if let Some(shift) = self.absorbs(first, Opcode::Shl)
                && let Some(amount @ 0..=4) = self.body.constant(shift.args[1])
                && self.target.supports(V_LSHL_ADD_U64)
            {
                let sources = [self.src(shift.args[0]), Src::constant(amount), self.wide_src(addend)];
                return Some(halves(self.valu(V_LSHL_ADD_U64, &sources)));
            }
            if self.target.supports(V_MAD_U64_U32)
                && let Some((factors, signed)) = self.narrow_factors(first)
            {
                let addend = self.wide_src(addend);
                return Some(self.multiply_add_pair(factors, signed, addend));
            }
        }
        None
    }

    fn multiply_pairs(&mut self, inst: &ir::Inst, a: Pair, b: Pair) -> Pair {
        let facts = [self.body.facts(inst.args[0]), self.body.facts(inst.args[1])];
        let signed =
            (a[1], b[1]) != (Piece::ZERO, Piece::ZERO) && facts.iter().all(|facts| facts.fits_signed(32));
        let is_scalar = self.is_scalar_piece(a[0]) && self.is_scalar_piece(b[0]);
        if self.is_scalar_pair(a) && self.is_scalar_pair(b) && self.target.supports(S_MUL_U64) {
            let sources = [self.wide_src(a), self.wide_src(b)];
            return halves(self.salu(S_MUL_U64, &sources));
        }
        let [low, mut high] = if !is_scalar && self.target.supports(V_MAD_U64_U32) {
            self.multiply_add_pair([a[0].into(), b[0].into()], signed, Src::constant(0))
        } else {
            let ops = if signed { (S_MUL_HI_I32, V_MUL_HI_I32) } else { (S_MUL_HI_U32, V_MUL_HI_U32) };
            [self.either(S_MUL_I32, V_MUL_LO_U32, [a[0], b[0]]), self.either(ops.0, ops.1, [a[0], b[0]])]
        };
        let crossed = [[a[0], b[1]], [a[1], b[0]]]
            .into_iter()
            .filter(|factors| !signed && !factors.contains(&Piece::ZERO));
        let terms: Pieces = crossed.map(|factors| self.either(S_MUL_I32, V_MUL_LO_U32, factors)).collect();
        match terms[..] {
            [x, y] if !self.is_scalar_piece(high) && self.target.supports(V_ADD3_U32) => {
                high = Piece::of(self.valu(V_ADD3_U32, &[high.into(), x.into(), y.into()]));
            }
            _ => terms.iter().for_each(|&term| high = self.either(S_ADD_I32, V_ADD_NC_U32, [high, term])),
        }
        [low, high]
    }

    fn shift_pair(&mut self, inst: &ir::Inst, [low, high]: Pair) -> Pair {
        let op = inst.op;
        match self.body.constant(inst.args[1]).map(|amount| amount as u32 & 63) {
            Some(amount @ 32..) => {
                return match op {
                    Opcode::Shl => [Piece::ZERO, self.shift_piece(op, low, amount - 32)],
                    Opcode::LShr => [self.shift_piece(op, high, amount - 32), Piece::ZERO],
                    _ => [self.shift_piece(op, high, amount - 32), self.shift_piece(op, high, 31)],
                };
            }
            Some(amount @ 1..) if op == Opcode::Shl && high == Piece::ZERO => {
                return [self.shift_piece(op, low, amount), self.shift_piece(Opcode::LShr, low, 32 - amount)];
            }
            // Two full-rate instructions, of which often only one is needed.
            Some(amount @ 1..) if op != Opcode::Shl && !self.is_scalar_pair([low, high]) => {
                let low = self.valu(V_ALIGNBIT_B32, &[high.into(), low.into(), amount.into()]);
                return [Piece::of(low), self.shift_piece(op, high, amount)];
            }
            _ => {}
        }
        let operand = self.src(inst.args[0]);
        let amount = self.shift_amount(inst.args[1], 64);
        let (scalar, reversed, plain) = match op {
            Opcode::Shl => (S_LSHL_B64, V_LSHLREV_B64, V_LSHL_B64),
            Opcode::LShr => (S_LSHR_B64, V_LSHRREV_B64, V_LSHR_B64),
            _ => (S_ASHR_I64, V_ASHRREV_I64, V_ASHR_I64),
        };
        halves(if !self.is_vector_src(operand) && !self.is_vector_src(amount) {
            self.salu(scalar, &[operand, amount])
        } else if self.target.supports(reversed) {
            self.valu(reversed, &[amount, operand])
        } else {
            self.valu(plain, &[operand, amount])
        })
    }
}
