//! Booleans: comparisons, logic and selects.
//!
//! A boolean is a *flag*, whose bits are all alike, or a *lane mask*, whose inactive lanes hold junk.
//! `scc` is never kept: a comparison is repeated right before each instruction that reads it.

use wavesmith_ir::{self as ir, FloatCond, IntCond, Opcode, Type, Value};
use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_support::Result;

use crate::Selector;
use crate::emit::Src;
use crate::float::by_width;
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Inst, Opd};

/// By [`IntCond`]: the scalar instruction, and the vector ones for 16, 32 and 64 bits.
const INTEGER: [(Op, [Op; 3]); 10] = [
    (S_CMP_EQ_U32, [V_CMP_EQ_U16, V_CMP_EQ_U32, V_CMP_EQ_U64]),
    (S_CMP_LG_U32, [V_CMP_NE_U16, V_CMP_NE_U32, V_CMP_NE_U64]),
    (S_CMP_GT_U32, [V_CMP_GT_U16, V_CMP_GT_U32, V_CMP_GT_U64]),
    (S_CMP_GE_U32, [V_CMP_GE_U16, V_CMP_GE_U32, V_CMP_GE_U64]),
    (S_CMP_LT_U32, [V_CMP_LT_U16, V_CMP_LT_U32, V_CMP_LT_U64]),
    (S_CMP_LE_U32, [V_CMP_LE_U16, V_CMP_LE_U32, V_CMP_LE_U64]),
    (S_CMP_GT_I32, [V_CMP_GT_I16, V_CMP_GT_I32, V_CMP_GT_I64]),
    (S_CMP_GE_I32, [V_CMP_GE_I16, V_CMP_GE_I32, V_CMP_GE_I64]),
    (S_CMP_LT_I32, [V_CMP_LT_I16, V_CMP_LT_I32, V_CMP_LT_I64]),
    (S_CMP_LE_I32, [V_CMP_LE_I16, V_CMP_LE_I32, V_CMP_LE_I64]),
];

/// By [`FloatCond`], less the two that are constant.
const FLOAT: [[Op; 3]; 14] = [
    [V_CMP_EQ_F16, V_CMP_EQ_F32, V_CMP_EQ_F64],
    [V_CMP_GT_F16, V_CMP_GT_F32, V_CMP_GT_F64],
    [V_CMP_GE_F16, V_CMP_GE_F32, V_CMP_GE_F64],
    [V_CMP_LT_F16, V_CMP_LT_F32, V_CMP_LT_F64],
    [V_CMP_LE_F16, V_CMP_LE_F32, V_CMP_LE_F64],
    [V_CMP_LG_F16, V_CMP_LG_F32, V_CMP_LG_F64],
    [V_CMP_O_F16, V_CMP_O_F32, V_CMP_O_F64],
    [V_CMP_U_F16, V_CMP_U_F32, V_CMP_U_F64],
    [V_CMP_NLG_F16, V_CMP_NLG_F32, V_CMP_NLG_F64],
    [V_CMP_NLE_F16, V_CMP_NLE_F32, V_CMP_NLE_F64],
    [V_CMP_NLT_F16, V_CMP_NLT_F32, V_CMP_NLT_F64],
    [V_CMP_NGE_F16, V_CMP_NGE_F32, V_CMP_NGE_F64],
    [V_CMP_NGT_F16, V_CMP_NGT_F32, V_CMP_NGT_F64],
    [V_CMP_NEQ_F16, V_CMP_NEQ_F32, V_CMP_NEQ_F64],
];

impl Selector<'_> {
    pub(crate) fn compare(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let ty = self.ty(inst.args[0]);
        if ty.is_vector() || ty == Type::BF16 || !matches!(ty.bits(), 16 | 32 | 64) {
            return self.unsupported(format_args!("a comparison of {ty}"));
        }
        if inst.op == Opcode::FCmp && matches!(inst.float_cond().0, 0 | 15) {
            let bits = Piece::Const(if inst.float_cond().0 == 0 { 0 } else { u32::MAX });
            self.set(value, &[bits; 2][..self.mask_len() as usize]);
        } else if let Some(test) = self.scalar_test(inst) {
            let flag = self.sgpr(self.mask_len());
            self.push_glued(&[test, Inst::new(self.lane_mask.select, flag, &[Opd::int(-1), Opd::ZERO])]);
            self.bind_boolean(value, flag, true);
        } else {
            let mask = self.vector_test(inst, false);
            self.bind(value, mask);
        }
        Ok(())
    }

    /// The scalar comparison for `inst`, not yet emitted, if the scalar unit can do it.
    fn scalar_test(&mut self, inst: &ir::Inst) -> Option<Inst> {
        let [a, b, _] = inst.args;
        if inst.op != Opcode::ICmp || !self.is_scalar(a) || !self.is_scalar(b) {
            return None;
        }
        let cond = inst.int_cond();
        let bits = self.ty(a).bits();
        let sources = if bits == 64 {
            [self.src(a), self.src(b)]
        } else {
            [a, b].map(|operand| self.extended(operand, cond.is_signed()).into())
        };
        self.make_scalar_test(cond, bits, sources)
    }

    fn make_scalar_test(&mut self, cond: IntCond, bits: u32, sources: [Src; 2]) -> Option<Inst> {
        let op = match cond {
            _ if bits < 64 => INTEGER[cond as usize].0,
            IntCond::Eq => S_CMP_EQ_U64,
            IntCond::Ne => S_CMP_LG_U64,
            _ => return None,
        };
        let is_scalar = self.target.supports(op) && sources.iter().all(|&src| !self.is_vector_src(src));
        is_scalar.then(|| self.make_salu(op, Opd::NONE, &sources))
    }

    /// Emits the vector comparison of `inst`, or of its negation. Inactive lanes get 0.
    pub(crate) fn vector_test(&mut self, inst: &ir::Inst, negated: bool) -> Opd {
        let [a, b, _] = inst.args;
        let ty = self.ty(inst.args[0]);
        match inst.op {
            Opcode::ICmp => {
                let cond = if negated { inst.int_cond().negated() } else { inst.int_cond() };
                if ty.bits() == 16 && !self.target.supports(V_CMP_EQ_U16) {
                    let sources = [a, b].map(|operand| self.extended(operand, cond.is_signed()).into());
                    return self.compare_integers(cond, 32, sources);
                }
                let sources = [self.half_src(a), self.half_src(b)];
                self.compare_integers(cond, ty.bits(), sources)
            }
            Opcode::FCmp => {
                let mut cond = if negated { inst.float_cond().negated() } else { inst.float_cond() };
                let mut sources = [self.float_src(a), self.float_src(b)];
                if !self.is_vector_src(sources[1]) {
                    sources.swap(0, 1);
                    cond = FloatCond::swapped(cond);
                }
                self.valu(by_width(ty, FLOAT[usize::from(cond.0) - 1]), &sources)
            }
            _ => {
                const ALL_CLASSES: u64 = 0x3ff;
                let classes = if negated { !inst.classes() & ALL_CLASSES } else { inst.classes() };
                self.test_class(a, Src::constant(classes))
            }
        }
    }

    pub(crate) fn test_class(&mut self, operand: Value, classes: Src) -> Opd {
        let sources = [self.float_src(operand), classes];
        self.valu(by_width(self.ty(operand), [V_CMP_CLASS_F16, V_CMP_CLASS_F32, V_CMP_CLASS_F64]), &sources)
    }

    pub(crate) fn compare_integers(&mut self, mut cond: IntCond, bits: u32, mut sources: [Src; 2]) -> Opd {
        if !self.is_vector_src(sources[1]) {
            sources.swap(0, 1);
            cond = cond.swapped();
        }
        self.valu(INTEGER[cond as usize].1[bits as usize / 32], &sources)
    }

    /// The boolean below any negations, and whether their number is odd.
    fn below_nots(&self, mut value: Value) -> (Value, bool) {
        let mut negated = false;
        while let Some(xor) =
            self.matches(value, Opcode::Xor).filter(|xor| self.body.constant(xor.args[1]) == Some(1))
        {
            value = xor.args[0];
            negated = !negated;
        }
        (value, negated)
    }

    /// An instruction, not yet emitted, that sets `scc` to a uniform boolean, or to its negation if
    /// the flag is set.
    pub(crate) fn make_scc(&mut self, condition: Value) -> (Inst, bool) {
        let (condition, inverted) = self.below_nots(condition);
        let test = self.matches(condition, Opcode::ICmp).and_then(|inst| self.scalar_test(inst));
        let test = test.unwrap_or_else(|| {
            if self.is_flag(condition) {
                let low = self.piece(condition, 0);
                self.make_salu(S_CMP_LG_U32, Opd::NONE, &[low.into(), Src::constant(0)])
            } else {
                let mask = self.src(condition);
                let active = self.sgpr(self.mask_len());
                self.make_salu(self.lane_mask.and, active, &[mask, self.lane_mask.exec.into()])
            }
        });
        (test, inverted)
    }

    pub(crate) fn select_by_scc(&mut self, condition: Value, op: Op, dst: Opd, sources: [Src; 2]) {
        let mut select = self.make_salu(op, dst, &sources);
        let (test, inverted) = self.make_scc(condition);
        if inverted {
            select.src.swap(0, 1);
        }
        self.push_glued(&[test, select]);
    }

    /// The mask of a divergent branch, and whether the lanes where it is clear are the ones that stay.
    pub(crate) fn branch_mask(&mut self, condition: Value, negated: bool) -> (Src, bool) {
        let (below, inverted) = self.below_nots(condition);
        let inst = &self.body[below];
        let is_comparison =
            inst.op == Opcode::ICmp || inst.op == Opcode::FCmp && !matches!(inst.float_cond().0, 0 | 15);
        if negated != inverted && is_comparison && self.is_single_use(below) {
            return (self.vector_test(inst, true).into(), false);
        }
        (self.src(below), negated != inverted)
    }

    pub(crate) fn boolean(&mut self, value: Value, inst: &ir::Inst) {
        let ops = self.lane_mask;
        let [mut a, mut b, c] = inst.args;
        let is_flag = inst.args.iter().all(|&arg| arg.is_none() || self.is_flag(arg));
        let result = if inst.op == Opcode::Select {
            let sources = [self.src(a), self.src(b), self.src(c)];
            let yes = self.salu(ops.and, &[sources[1], sources[0]]);
            let no = self.salu(ops.and_not, &[sources[2], sources[0]]);
            self.salu(ops.or, &[yes.into(), no.into()])
        } else {
            if self.below_nots(a).1 {
                std::mem::swap(&mut a, &mut b);
            }
            let (op, b) = match (inst.op, self.below_nots(b)) {
                (Opcode::And, (below, true)) => (ops.and_not, below),
                (Opcode::Or, (below, true)) => (ops.or_not, below),
                (Opcode::And, _) => (ops.and, b),
                (Opcode::Or, _) => (ops.or, b),
                _ => (ops.xor, b),
            };
            let sources = [self.src(a), self.src(b)];
            self.salu(op, &sources)
        };
        self.code.units[result.first()].is_mask = true;
        self.bind_boolean(value, result, is_flag);
    }

    pub(crate) fn select(&mut self, value: Value, inst: &ir::Inst) {
        let [condition, yes, no] = inst.args;
        let is_signed = |arm: Value| matches!(self.body[arm].op, Opcode::FNeg | Opcode::FAbs);
        if inst.ty == Type::F32 && (is_signed(yes) || is_signed(no)) && self.is_divergent(value) {
            let sources = [self.float_src(no), self.float_src(yes), self.src(condition)];
            let result = self.valu(V_CNDMASK_B32, &sources);
            return self.bind(value, result);
        }
        let yes = self.pieces(yes);
        let no = self.pieces(no);
        let result = self.choose(condition, &yes, &no);
        self.set(value, &result);
    }

    pub(crate) fn choose(&mut self, condition: Value, yes: &[Piece], no: &[Piece]) -> Pieces {
        if !self.is_divergent(condition)
            && self.is_flag(condition)
            && self.are_scalar(yes)
            && self.are_scalar(no)
        {
            let (test, inverted) = self.make_scc(condition);
            return if inverted {
                self.choose_by_scc(test, no, yes)
            } else {
                self.choose_by_scc(test, yes, no)
            };
        }
        let (below, inverted) = self.below_nots(condition);
        let mask = self.src(below);
        if inverted { self.choose_by_mask(mask, no, yes) } else { self.choose_by_mask(mask, yes, no) }
    }

    pub(crate) fn choose_by_comparison(
        &mut self,
        cond: IntCond,
        bits: u32,
        sources: [Src; 2],
        yes: &[Piece],
        no: &[Piece],
    ) -> Pieces {
        if self.are_scalar(yes)
            && self.are_scalar(no)
            && let Some(test) = self.make_scalar_test(cond, bits, sources)
        {
            return self.choose_by_scc(test, yes, no);
        }
        let mask = self.compare_integers(cond, bits, sources);
        self.choose_by_mask(mask.into(), yes, no)
    }

    pub(crate) fn are_scalar(&self, pieces: &[Piece]) -> bool {
        pieces.iter().all(|&piece| self.is_scalar_piece(piece))
    }

    fn choose_by_scc(&mut self, test: Inst, yes: &[Piece], no: &[Piece]) -> Pieces {
        let dst = self.code.tuple(Bank::Scalar, yes.len() as u32);
        let mut run = smallvec::SmallVec::<[Inst; 3]>::from_slice(&[test]);
        for (index, (&yes, &no)) in yes.iter().zip(no).enumerate() {
            run.push(self.make_salu(S_CSELECT_B32, dst.part(index as u32, 1), &[yes.into(), no.into()]));
        }
        self.push_glued(&run);
        Piece::all(dst)
    }

    fn choose_by_mask(&mut self, mask: Src, yes: &[Piece], no: &[Piece]) -> Pieces {
        let dst = self.vgpr(yes.len() as u32);
        let mut result = Piece::all(dst);
        for (index, (&yes, &no)) in yes.iter().zip(no).enumerate() {
            if yes == no || no == Piece::Undef {
                result[index] = yes;
            } else {
                let inst =
                    self.make_valu(V_CNDMASK_B32, dst.part(index as u32, 1), &[no.into(), yes.into(), mask]);
                self.push(inst);
            }
        }
        result
    }
}
