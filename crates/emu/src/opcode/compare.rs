//! Comparisons, scalar and vector: the condition and the type of each.

use std::ops::{BitOr, Not};

use wavesmith_isa::Op;
use wavesmith_isa::op::*;

/// The outcomes of a comparison for which a condition holds, one bit for each.
#[derive(Clone, Copy)]
pub(crate) struct Condition(u8);

const NEVER: Condition = Condition(0);
pub(crate) const LESS: Condition = Condition(1);
pub(crate) const EQUAL: Condition = Condition(2);
pub(crate) const GREATER: Condition = Condition(4);
/// One of the operands is a NaN.
pub(crate) const UNORDERED: Condition = Condition(8);

impl Condition {
    pub fn includes(self, outcome: Self) -> bool {
        self.0 & outcome.0 != 0
    }
}

impl BitOr for Condition {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Compared {
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

/// gfx6's `v_cmps` differs from `v_cmp` only in the exceptions that it raises.
#[rustfmt::skip]
pub(crate) fn comparison(op: Op) -> Option<(Condition, Compared)> {
    use Compared::*;
    Some(match op {
        S_CMP_NGE_F16 | V_CMP_NGE_F16 | V_CMPX_NGE_F16 => (!(GREATER | EQUAL), F16),
        S_CMP_NGE_F32 | V_CMP_NGE_F32 | V_CMPS_NGE_F32 | V_CMPSX_NGE_F32 | V_CMPX_NGE_F32
            => (!(GREATER | EQUAL), F32),
        V_CMP_NGE_F64 | V_CMPS_NGE_F64 | V_CMPSX_NGE_F64 | V_CMPX_NGE_F64 => (!(GREATER | EQUAL), F64),
        S_CMP_NLE_F16 | V_CMP_NLE_F16 | V_CMPX_NLE_F16 => (!(LESS | EQUAL), F16),
        S_CMP_NLE_F32 | V_CMP_NLE_F32 | V_CMPS_NLE_F32 | V_CMPSX_NLE_F32 | V_CMPX_NLE_F32
            => (!(LESS | EQUAL), F32),
        V_CMP_NLE_F64 | V_CMPS_NLE_F64 | V_CMPSX_NLE_F64 | V_CMPX_NLE_F64 => (!(LESS | EQUAL), F64),
        S_CMP_NLG_F16 | V_CMP_NLG_F16 | V_CMPX_NLG_F16 => (!(LESS | GREATER), F16),
        S_CMP_NLG_F32 | V_CMP_NLG_F32 | V_CMPS_NLG_F32 | V_CMPSX_NLG_F32 | V_CMPX_NLG_F32
            => (!(LESS | GREATER), F32),
        V_CMP_NLG_F64 | V_CMPS_NLG_F64 | V_CMPSX_NLG_F64 | V_CMPX_NLG_F64 => (!(LESS | GREATER), F64),
        S_CMP_NEQ_F16 | V_CMP_NEQ_F16 | V_CMPX_NEQ_F16 => (!EQUAL, F16),
        S_CMP_NEQ_F32 | V_CMP_NEQ_F32 | V_CMPS_NEQ_F32 | V_CMPSX_NEQ_F32 | V_CMPX_NEQ_F32 => (!EQUAL, F32),
        V_CMP_NEQ_F64 | V_CMPS_NEQ_F64 | V_CMPSX_NEQ_F64 | V_CMPX_NEQ_F64 => (!EQUAL, F64),
        S_CMP_NGT_F16 | V_CMP_NGT_F16 | V_CMPX_NGT_F16 => (!GREATER, F16),
        S_CMP_NGT_F32 | V_CMP_NGT_F32 | V_CMPS_NGT_F32 | V_CMPSX_NGT_F32 | V_CMPX_NGT_F32 => (!GREATER, F32),
        V_CMP_NGT_F64 | V_CMPS_NGT_F64 | V_CMPSX_NGT_F64 | V_CMPX_NGT_F64 => (!GREATER, F64),
        S_CMP_NLT_F16 | V_CMP_NLT_F16 | V_CMPX_NLT_F16 => (!LESS, F16),
        S_CMP_NLT_F32 | V_CMP_NLT_F32 | V_CMPS_NLT_F32 | V_CMPSX_NLT_F32 | V_CMPX_NLT_F32 => (!LESS, F32),
        V_CMP_NLT_F64 | V_CMPS_NLT_F64 | V_CMPSX_NLT_F64 | V_CMPX_NLT_F64 => (!LESS, F64),
        V_CMP_T_F16 | V_CMPX_T_F16 => (!NEVER, F16),
        V_CMP_T_F32 | V_CMPS_TRU_F32 | V_CMPSX_TRU_F32 | V_CMPX_T_F32 => (!NEVER, F32),
        V_CMP_T_F64 | V_CMPS_TRU_F64 | V_CMPSX_TRU_F64 | V_CMPX_T_F64 => (!NEVER, F64),
        V_CMP_T_I16 | V_CMPX_T_I16 => (!NEVER, I16),
        V_CMP_T_I32 | V_CMPX_T_I32 => (!NEVER, I32),
        V_CMP_T_I64 | V_CMPX_T_I64 => (!NEVER, I64),
        V_CMP_T_U16 | V_CMPX_T_U16 => (!NEVER, U16),
        V_CMP_T_U32 | V_CMPX_T_U32 => (!NEVER, U32),
        V_CMP_T_U64 | V_CMPX_T_U64 => (!NEVER, U64),
        S_CMP_O_F16 | V_CMP_O_F16 | V_CMPX_O_F16 => (!UNORDERED, F16),
        S_CMP_O_F32 | V_CMP_O_F32 | V_CMPS_O_F32 | V_CMPSX_O_F32 | V_CMPX_O_F32 => (!UNORDERED, F32),
        V_CMP_O_F64 | V_CMPS_O_F64 | V_CMPSX_O_F64 | V_CMPX_O_F64 => (!UNORDERED, F64),
        S_CMP_EQ_F16 | V_CMP_EQ_F16 | V_CMPX_EQ_F16 => (EQUAL, F16),
        S_CMP_EQ_F32 | V_CMP_EQ_F32 | V_CMPS_EQ_F32 | V_CMPSX_EQ_F32 | V_CMPX_EQ_F32 => (EQUAL, F32),
        V_CMP_EQ_F64 | V_CMPS_EQ_F64 | V_CMPSX_EQ_F64 | V_CMPX_EQ_F64 => (EQUAL, F64),
        V_CMP_EQ_I16 | V_CMPX_EQ_I16 => (EQUAL, I16),
        S_CMP_EQ_I32 | S_CMPK_EQ_I32 | V_CMP_EQ_I32 | V_CMPX_EQ_I32 => (EQUAL, I32),
        V_CMP_EQ_I64 | V_CMPX_EQ_I64 => (EQUAL, I64),
        V_CMP_EQ_U16 | V_CMPX_EQ_U16 => (EQUAL, U16),
        S_CMP_EQ_U32 | S_CMPK_EQ_U32 | V_CMP_EQ_U32 | V_CMPX_EQ_U32 => (EQUAL, U32),
        S_CMP_EQ_U64 | V_CMP_EQ_U64 | V_CMPX_EQ_U64 => (EQUAL, U64),
        S_CMP_GE_F16 | V_CMP_GE_F16 | V_CMPX_GE_F16 => (GREATER | EQUAL, F16),
        S_CMP_GE_F32 | V_CMP_GE_F32 | V_CMPS_GE_F32 | V_CMPSX_GE_F32 | V_CMPX_GE_F32
            => (GREATER | EQUAL, F32),
        V_CMP_GE_F64 | V_CMPS_GE_F64 | V_CMPSX_GE_F64 | V_CMPX_GE_F64 => (GREATER | EQUAL, F64),
        V_CMP_GE_I16 | V_CMPX_GE_I16 => (GREATER | EQUAL, I16),
        S_CMP_GE_I32 | S_CMPK_GE_I32 | V_CMP_GE_I32 | V_CMPX_GE_I32 => (GREATER | EQUAL, I32),
        V_CMP_GE_I64 | V_CMPX_GE_I64 => (GREATER | EQUAL, I64),
        V_CMP_GE_U16 | V_CMPX_GE_U16 => (GREATER | EQUAL, U16),
        S_CMP_GE_U32 | S_CMPK_GE_U32 | V_CMP_GE_U32 | V_CMPX_GE_U32 => (GREATER | EQUAL, U32),
        V_CMP_GE_U64 | V_CMPX_GE_U64 => (GREATER | EQUAL, U64),
        S_CMP_GT_F16 | V_CMP_GT_F16 | V_CMPX_GT_F16 => (GREATER, F16),
        S_CMP_GT_F32 | V_CMP_GT_F32 | V_CMPS_GT_F32 | V_CMPSX_GT_F32 | V_CMPX_GT_F32 => (GREATER, F32),
        V_CMP_GT_F64 | V_CMPS_GT_F64 | V_CMPSX_GT_F64 | V_CMPX_GT_F64 => (GREATER, F64),
        V_CMP_GT_I16 | V_CMPX_GT_I16 => (GREATER, I16),
        S_CMP_GT_I32 | S_CMPK_GT_I32 | V_CMP_GT_I32 | V_CMPX_GT_I32 => (GREATER, I32),
        V_CMP_GT_I64 | V_CMPX_GT_I64 => (GREATER, I64),
        V_CMP_GT_U16 | V_CMPX_GT_U16 => (GREATER, U16),
        S_CMP_GT_U32 | S_CMPK_GT_U32 | V_CMP_GT_U32 | V_CMPX_GT_U32 => (GREATER, U32),
        V_CMP_GT_U64 | V_CMPX_GT_U64 => (GREATER, U64),
        S_CMP_LE_F16 | V_CMP_LE_F16 | V_CMPX_LE_F16 => (LESS | EQUAL, F16),
        S_CMP_LE_F32 | V_CMP_LE_F32 | V_CMPS_LE_F32 | V_CMPSX_LE_F32 | V_CMPX_LE_F32 => (LESS | EQUAL, F32),
        V_CMP_LE_F64 | V_CMPS_LE_F64 | V_CMPSX_LE_F64 | V_CMPX_LE_F64 => (LESS | EQUAL, F64),
        V_CMP_LE_I16 | V_CMPX_LE_I16 => (LESS | EQUAL, I16),
        S_CMP_LE_I32 | S_CMPK_LE_I32 | V_CMP_LE_I32 | V_CMPX_LE_I32 => (LESS | EQUAL, I32),
        V_CMP_LE_I64 | V_CMPX_LE_I64 => (LESS | EQUAL, I64),
        V_CMP_LE_U16 | V_CMPX_LE_U16 => (LESS | EQUAL, U16),
        S_CMP_LE_U32 | S_CMPK_LE_U32 | V_CMP_LE_U32 | V_CMPX_LE_U32 => (LESS | EQUAL, U32),
        V_CMP_LE_U64 | V_CMPX_LE_U64 => (LESS | EQUAL, U64),
        S_CMP_LG_F16 | V_CMP_LG_F16 | V_CMPX_LG_F16 => (LESS | GREATER, F16),
        S_CMP_LG_F32 | V_CMP_LG_F32 | V_CMPS_LG_F32 | V_CMPSX_LG_F32 | V_CMPX_LG_F32 => (LESS | GREATER, F32),
        V_CMP_LG_F64 | V_CMPS_LG_F64 | V_CMPSX_LG_F64 | V_CMPX_LG_F64 => (LESS | GREATER, F64),
        V_CMP_NE_I16 | V_CMPX_NE_I16 => (LESS | GREATER, I16),
        S_CMP_LG_I32 | S_CMPK_LG_I32 | V_CMP_NE_I32 | V_CMPX_NE_I32 => (LESS | GREATER, I32),
        V_CMP_NE_I64 | V_CMPX_NE_I64 => (LESS | GREATER, I64),
        V_CMP_NE_U16 | V_CMPX_NE_U16 => (LESS | GREATER, U16),
        S_CMP_LG_U32 | S_CMPK_LG_U32 | V_CMP_NE_U32 | V_CMPX_NE_U32 => (LESS | GREATER, U32),
        S_CMP_LG_U64 | V_CMP_NE_U64 | V_CMPX_NE_U64 => (LESS | GREATER, U64),
        S_CMP_LT_F16 | V_CMP_LT_F16 | V_CMPX_LT_F16 => (LESS, F16),
        S_CMP_LT_F32 | V_CMP_LT_F32 | V_CMPS_LT_F32 | V_CMPSX_LT_F32 | V_CMPX_LT_F32 => (LESS, F32),
        V_CMP_LT_F64 | V_CMPS_LT_F64 | V_CMPSX_LT_F64 | V_CMPX_LT_F64 => (LESS, F64),
        V_CMP_LT_I16 | V_CMPX_LT_I16 => (LESS, I16),
        S_CMP_LT_I32 | S_CMPK_LT_I32 | V_CMP_LT_I32 | V_CMPX_LT_I32 => (LESS, I32),
        V_CMP_LT_I64 | V_CMPX_LT_I64 => (LESS, I64),
        V_CMP_LT_U16 | V_CMPX_LT_U16 => (LESS, U16),
        S_CMP_LT_U32 | S_CMPK_LT_U32 | V_CMP_LT_U32 | V_CMPX_LT_U32 => (LESS, U32),
        V_CMP_LT_U64 | V_CMPX_LT_U64 => (LESS, U64),
        V_CMP_F_F16 | V_CMPX_F_F16 => (NEVER, F16),
        V_CMP_F_F32 | V_CMPS_F_F32 | V_CMPSX_F_F32 | V_CMPX_F_F32 => (NEVER, F32),
        V_CMP_F_F64 | V_CMPS_F_F64 | V_CMPSX_F_F64 | V_CMPX_F_F64 => (NEVER, F64),
        V_CMP_F_I16 | V_CMPX_F_I16 => (NEVER, I16),
        V_CMP_F_I32 | V_CMPX_F_I32 => (NEVER, I32),
        V_CMP_F_I64 | V_CMPX_F_I64 => (NEVER, I64),
        V_CMP_F_U16 | V_CMPX_F_U16 => (NEVER, U16),
        V_CMP_F_U32 | V_CMPX_F_U32 => (NEVER, U32),
        V_CMP_F_U64 | V_CMPX_F_U64 => (NEVER, U64),
        S_CMP_U_F16 | V_CMP_U_F16 | V_CMPX_U_F16 => (UNORDERED, F16),
        S_CMP_U_F32 | V_CMP_U_F32 | V_CMPS_U_F32 | V_CMPSX_U_F32 | V_CMPX_U_F32 => (UNORDERED, F32),
        V_CMP_U_F64 | V_CMPS_U_F64 | V_CMPSX_U_F64 | V_CMPX_U_F64 => (UNORDERED, F64),
        _ => return None,
    })
}

/// The comparisons and class tests whose result also goes to `exec`.
#[rustfmt::skip]
pub(crate) fn compares_into_exec(op: Op) -> bool {
    matches!(
        op,
        V_CMPSX_EQ_F32 | V_CMPSX_EQ_F64 | V_CMPSX_F_F32 | V_CMPSX_F_F64 | V_CMPSX_GE_F32 | V_CMPSX_GE_F64
        | V_CMPSX_GT_F32 | V_CMPSX_GT_F64 | V_CMPSX_LE_F32 | V_CMPSX_LE_F64 | V_CMPSX_LG_F32
        | V_CMPSX_LG_F64 | V_CMPSX_LT_F32 | V_CMPSX_LT_F64 | V_CMPSX_NEQ_F32 | V_CMPSX_NEQ_F64
        | V_CMPSX_NGE_F32 | V_CMPSX_NGE_F64 | V_CMPSX_NGT_F32 | V_CMPSX_NGT_F64 | V_CMPSX_NLE_F32
        | V_CMPSX_NLE_F64 | V_CMPSX_NLG_F32 | V_CMPSX_NLG_F64 | V_CMPSX_NLT_F32 | V_CMPSX_NLT_F64
        | V_CMPSX_O_F32 | V_CMPSX_O_F64 | V_CMPSX_TRU_F32 | V_CMPSX_TRU_F64 | V_CMPSX_U_F32 | V_CMPSX_U_F64
        | V_CMPX_CLASS_F16 | V_CMPX_CLASS_F32 | V_CMPX_CLASS_F64 | V_CMPX_EQ_F16 | V_CMPX_EQ_F32
        | V_CMPX_EQ_F64 | V_CMPX_EQ_I16 | V_CMPX_EQ_I32 | V_CMPX_EQ_I64 | V_CMPX_EQ_U16 | V_CMPX_EQ_U32
        | V_CMPX_EQ_U64 | V_CMPX_F_F16 | V_CMPX_F_F32 | V_CMPX_F_F64 | V_CMPX_F_I16 | V_CMPX_F_I32
        | V_CMPX_F_I64 | V_CMPX_F_U16 | V_CMPX_F_U32 | V_CMPX_F_U64 | V_CMPX_GE_F16 | V_CMPX_GE_F32
        | V_CMPX_GE_F64 | V_CMPX_GE_I16 | V_CMPX_GE_I32 | V_CMPX_GE_I64 | V_CMPX_GE_U16 | V_CMPX_GE_U32
        | V_CMPX_GE_U64 | V_CMPX_GT_F16 | V_CMPX_GT_F32 | V_CMPX_GT_F64 | V_CMPX_GT_I16 | V_CMPX_GT_I32
        | V_CMPX_GT_I64 | V_CMPX_GT_U16 | V_CMPX_GT_U32 | V_CMPX_GT_U64 | V_CMPX_LE_F16 | V_CMPX_LE_F32
        | V_CMPX_LE_F64 | V_CMPX_LE_I16 | V_CMPX_LE_I32 | V_CMPX_LE_I64 | V_CMPX_LE_U16 | V_CMPX_LE_U32
        | V_CMPX_LE_U64 | V_CMPX_LG_F16 | V_CMPX_LG_F32 | V_CMPX_LG_F64 | V_CMPX_LT_F16 | V_CMPX_LT_F32
        | V_CMPX_LT_F64 | V_CMPX_LT_I16 | V_CMPX_LT_I32 | V_CMPX_LT_I64 | V_CMPX_LT_U16 | V_CMPX_LT_U32
        | V_CMPX_LT_U64 | V_CMPX_NE_I16 | V_CMPX_NE_I32 | V_CMPX_NE_I64 | V_CMPX_NE_U16 | V_CMPX_NE_U32
        | V_CMPX_NE_U64 | V_CMPX_NEQ_F16 | V_CMPX_NEQ_F32 | V_CMPX_NEQ_F64 | V_CMPX_NGE_F16 | V_CMPX_NGE_F32
        | V_CMPX_NGE_F64 | V_CMPX_NGT_F16 | V_CMPX_NGT_F32 | V_CMPX_NGT_F64 | V_CMPX_NLE_F16
        | V_CMPX_NLE_F32 | V_CMPX_NLE_F64 | V_CMPX_NLG_F16 | V_CMPX_NLG_F32 | V_CMPX_NLG_F64
        | V_CMPX_NLT_F16 | V_CMPX_NLT_F32 | V_CMPX_NLT_F64 | V_CMPX_O_F16 | V_CMPX_O_F32 | V_CMPX_O_F64
        | V_CMPX_T_F16 | V_CMPX_T_F32 | V_CMPX_T_F64 | V_CMPX_T_I16 | V_CMPX_T_I32 | V_CMPX_T_I64
        | V_CMPX_T_U16 | V_CMPX_T_U32 | V_CMPX_T_U64 | V_CMPX_U_F16 | V_CMPX_U_F32 | V_CMPX_U_F64
    )
}

/// The scalar comparisons whose second operand is a 16-bit immediate.
#[rustfmt::skip]
pub(crate) fn compares_with_immediate(op: Op) -> bool {
    matches!(
        op,
        S_CMPK_EQ_I32 | S_CMPK_EQ_U32 | S_CMPK_GE_I32 | S_CMPK_GE_U32 | S_CMPK_GT_I32 | S_CMPK_GT_U32
        | S_CMPK_LE_I32 | S_CMPK_LE_U32 | S_CMPK_LG_I32 | S_CMPK_LG_U32 | S_CMPK_LT_I32 | S_CMPK_LT_U32
    )
}
