//! The families of scalar and vector ALU instructions.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;

use super::memory::Portion;

/// A float type. Which format `Fp8` and `Bf8` stand for depends on the chip.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum FloatType {
    F64,
    F32,
    F16,
    Bf16,
    Fp8,
    Bf8,
    Fp6,
    Bf6,
    Fp4,
}

#[derive(Clone, Copy)]
pub(crate) enum Dot {
    Float {
        factors: [FloatType; 2],
        sum: FloatType,
    },
    /// `bits` is the width of each element of the factors.
    Integer {
        bits: u32,
        signs: Signs,
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Signs {
    Unsigned,
    Signed,
    /// Each factor is signed if its `neg_lo` bit is set.
    ByNegBits,
}

/// A multiply-add each of whose sources may be f16 or f32.
#[derive(Clone, Copy)]
pub(crate) struct Mix {
    pub fused: bool,
    /// A whole register is an f32, and a half is of the `narrow` type.
    pub result: Portion,
    pub narrow: FloatType,
}

/// A conversion whose narrow side shares one exponent.
#[derive(Clone, Copy)]
pub(crate) struct ScaledConversion {
    /// The elements that each lane converts.
    pub count: usize,
    pub from: FloatType,
    pub to: FloatType,
    pub second_source: SecondSource,
}

/// What the second source of a scaled conversion holds. Unless that is the scale, the third source does.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum SecondSource {
    Scale,
    /// The bits for stochastic rounding.
    Random,
    /// The first source then holds only the even elements.
    OddElements,
}

/// The groups of vector instructions that run at different rates on some chip.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Rate {
    Full,
    Quarter,
    /// It reads or writes an f64.
    Double,
    /// It multiplies two 32-bit integers.
    FullMultiply,
    /// It works on 64-bit integers.
    WideInteger,
}

/// For a packed instruction, the ordinary one that it applies to each half.
#[rustfmt::skip]
pub(crate) fn half_operation(op: Op) -> Option<Op> {
    Some(match op {
        V_PK_ADD_F16 => V_ADD_F16,
        V_PK_ADD_F32 => V_ADD_F32,
        V_PK_ADD_I16 => V_ADD_NC_I16,
        V_PK_ADD_U16 => V_ADD_NC_U16,
        V_PK_ASHRREV_I16 => V_ASHRREV_I16,
        V_PK_FMAC_F16 => V_FMAC_F16,
        V_PK_FMA_F16 => V_FMA_F16,
        V_PK_FMA_F32 => V_FMA_F32,
        V_PK_LSHLREV_B16 => V_LSHLREV_B16,
        V_PK_LSHRREV_B16 => V_LSHRREV_B16,
        V_PK_MAD_I16 => V_MAD_I16,
        V_PK_MAD_U16 => V_MAD_U16,
        V_PK_MAXIMUM3_F16 => V_MAXIMUM3_F16,
        V_PK_MAXIMUM_F16 => V_MAXIMUM_F16,
        V_PK_MAX_F16 => V_MAX_F16,
        V_PK_MAX_I16 => V_MAX_I16,
        V_PK_MAX_U16 => V_MAX_U16,
        V_PK_MINIMUM3_F16 => V_MINIMUM3_F16,
        V_PK_MINIMUM_F16 => V_MINIMUM_F16,
        V_PK_MIN_F16 => V_MIN_F16,
        V_PK_MIN_I16 => V_MIN_I16,
        V_PK_MIN_U16 => V_MIN_U16,
        V_PK_MOV_B32 => V_MOV_B32,
        V_PK_MUL_F16 => V_MUL_F16,
        V_PK_MUL_F32 => V_MUL_F32,
        V_PK_MUL_LO_U16 => V_MUL_LO_U16,
        V_PK_SUB_I16 => V_SUB_NC_I16,
        V_PK_SUB_U16 => V_SUB_NC_U16,
        V_PK_MAX3_I16 => V_MAX3_I16,
        V_PK_MAX3_U16 => V_MAX3_U16,
        V_PK_MIN3_I16 => V_MIN3_I16,
        V_PK_MIN3_U16 => V_MIN3_U16,
        V_PK_MAX3_NUM_F16 => V_MAX3_F16,
        V_PK_MIN3_NUM_F16 => V_MIN3_F16,
        V_PK_ADD_F64 => V_ADD_F64,
        V_PK_FMA_F64 => V_FMA_F64,
        V_PK_MUL_F64 => V_MUL_F64,
        V_PK_MAX_NUM_F64 => V_MAX_F64,
        V_PK_MIN_NUM_F64 => V_MIN_F64,
        V_PK_ADD_NC_U64 => V_ADD_NC_U64,
        V_PK_SUB_NC_U64 => V_SUB_NC_U64,
        V_PK_LSHL_ADD_U64 => V_LSHL_ADD_U64,
        // These have no ordinary form.
        V_PK_ADD_BF16 | V_PK_FMA_BF16 | V_PK_MAX_NUM_BF16 | V_PK_MIN_NUM_BF16 | V_PK_MUL_BF16 | V_PK_ADD_MAX_I16
        | V_PK_ADD_MAX_U16 | V_PK_ADD_MIN_I16 | V_PK_ADD_MIN_U16 => op,
        _ => return None,
    })
}

/// The vector instruction that computes what a scalar float instruction does. Any other maps to itself.
#[rustfmt::skip]
pub(crate) fn vector_twin(op: Op) -> Op {
    match op {
        S_ADD_F16 => V_ADD_F16,
        S_ADD_F32 => V_ADD_F32,
        S_CEIL_F16 => V_CEIL_F16,
        S_CEIL_F32 => V_CEIL_F32,
        S_CVT_F16_F32 => V_CVT_F16_F32,
        S_CVT_F32_F16 => V_CVT_F32_F16,
        S_CVT_F32_I32 => V_CVT_F32_I32,
        S_CVT_F32_U32 => V_CVT_F32_U32,
        S_CVT_I32_F32 => V_CVT_I32_F32,
        S_CVT_PK_RTZ_F16_F32 => V_CVT_PK_RTZ_F16_F32,
        S_CVT_U32_F32 => V_CVT_U32_F32,
        V_S_EXP_F16 => V_EXP_F16,
        V_S_EXP_F32 => V_EXP_F32,
        S_FLOOR_F16 => V_FLOOR_F16,
        S_FLOOR_F32 => V_FLOOR_F32,
        S_FMAAK_F32 => V_FMAAK_F32,
        S_FMAC_F16 => V_FMAC_F16,
        S_FMAC_F32 => V_FMAC_F32,
        S_FMAMK_F32 => V_FMAMK_F32,
        V_S_LOG_F16 => V_LOG_F16,
        V_S_LOG_F32 => V_LOG_F32,
        S_MAXIMUM_F16 => V_MAXIMUM_F16,
        S_MAXIMUM_F32 => V_MAXIMUM_F32,
        S_MAX_NUM_F16 => V_MAX_F16,
        S_MAX_NUM_F32 => V_MAX_F32,
        S_MINIMUM_F16 => V_MINIMUM_F16,
        S_MINIMUM_F32 => V_MINIMUM_F32,
        S_MIN_NUM_F16 => V_MIN_F16,
        S_MIN_NUM_F32 => V_MIN_F32,
        S_MUL_F16 => V_MUL_F16,
        S_MUL_F32 => V_MUL_F32,
        V_S_RCP_F16 => V_RCP_F16,
        V_S_RCP_F32 => V_RCP_F32,
        S_RNDNE_F16 => V_RNDNE_F16,
        S_RNDNE_F32 => V_RNDNE_F32,
        V_S_RSQ_F16 => V_RSQ_F16,
        V_S_RSQ_F32 => V_RSQ_F32,
        V_S_SQRT_F16 => V_SQRT_F16,
        V_S_SQRT_F32 => V_SQRT_F32,
        S_SUB_F16 => V_SUB_F16,
        S_SUB_F32 => V_SUB_F32,
        S_TRUNC_F16 => V_TRUNC_F16,
        S_TRUNC_F32 => V_TRUNC_F32,
        _ => op,
    }
}

/// The forms that accumulate into their destination are among these.
#[rustfmt::skip]
pub(crate) fn dot(op: Op) -> Option<Dot> {
    use FloatType::*;
    Some(match op {
        V_DOT2_BF16_BF16 => Dot::Float { factors: [Bf16, Bf16], sum: Bf16 },
        V_DOT2_F32_BF16 | V_DOT2C_F32_BF16 => Dot::Float { factors: [Bf16, Bf16], sum: F32 },
        V_DOT4_F32_BF8_BF8 => Dot::Float { factors: [Bf8, Bf8], sum: F32 },
        V_DOT4_F32_BF8_FP8 => Dot::Float { factors: [Bf8, Fp8], sum: F32 },
        V_DOT2_F16_F16 => Dot::Float { factors: [F16, F16], sum: F16 },
        V_DOT2_F32_F16 | V_DOT2ACC_F32_F16 => Dot::Float { factors: [F16, F16], sum: F32 },
        V_DOT4_F32_FP8_BF8 => Dot::Float { factors: [Fp8, Bf8], sum: F32 },
        V_DOT4_F32_FP8_FP8 => Dot::Float { factors: [Fp8, Fp8], sum: F32 },
        V_DOT2_I32_I16 | V_DOT2C_I32_I16 => Dot::Integer { bits: 16, signs: Signs::Signed },
        V_DOT2_U32_U16 => Dot::Integer { bits: 16, signs: Signs::Unsigned },
        V_DOT8_I32_IU4 => Dot::Integer { bits: 4, signs: Signs::ByNegBits },
        V_DOT8_I32_I4 | V_DOT8C_I32_I4 => Dot::Integer { bits: 4, signs: Signs::Signed },
        V_DOT8_U32_U4 => Dot::Integer { bits: 4, signs: Signs::Unsigned },
        V_DOT4_I32_IU8 => Dot::Integer { bits: 8, signs: Signs::ByNegBits },
        V_DOT4_I32_I8 | V_DOT4C_I32_I8 => Dot::Integer { bits: 8, signs: Signs::Signed },
        V_DOT4_U32_U8 => Dot::Integer { bits: 8, signs: Signs::Unsigned },
        _ => return None,
    })
}

/// `v_fma_mix` and `v_mad_mix`.
#[rustfmt::skip]
pub(crate) fn mix(op: Op) -> Option<Mix> {
    Some(match op {
        V_MAD_MIXHI_F16 => Mix { fused: false, result: Portion::High, narrow: FloatType::F16 },
        V_MAD_MIXLO_F16 => Mix { fused: false, result: Portion::Low, narrow: FloatType::F16 },
        V_MAD_MIX_F32 => Mix { fused: false, result: Portion::Whole, narrow: FloatType::F16 },
        V_FMA_MIXHI_BF16 => Mix { fused: true, result: Portion::High, narrow: FloatType::Bf16 },
        V_FMA_MIXLO_BF16 => Mix { fused: true, result: Portion::Low, narrow: FloatType::Bf16 },
        V_FMA_MIX_F32_BF16 => Mix { fused: true, result: Portion::Whole, narrow: FloatType::Bf16 },
        V_FMA_MIXHI_F16 => Mix { fused: true, result: Portion::High, narrow: FloatType::F16 },
        V_FMA_MIXLO_F16 => Mix { fused: true, result: Portion::Low, narrow: FloatType::F16 },
        V_FMA_MIX_F32 => Mix { fused: true, result: Portion::Whole, narrow: FloatType::F16 },
        _ => return None,
    })
}

/// The `v_cvt_scalef32` family of gfx950 and gfx1250.
#[rustfmt::skip]
pub(crate) fn scaled_conversion(op: Op) -> Option<ScaledConversion> {
    use {FloatType::*, SecondSource::*};
    let convert = |count, from, to, second_source| ScaledConversion { count, from, to, second_source };
    Some(match op {
        V_CVT_SCALEF32_SR_BF8_BF16 => convert(1, Bf16, Bf8, Random),
        V_CVT_SCALEF32_SR_FP8_BF16 => convert(1, Bf16, Fp8, Random),
        V_CVT_SCALEF32_F16_BF8 => convert(1, Bf8, F16, Scale),
        V_CVT_SCALEF32_F32_BF8 => convert(1, Bf8, F32, Scale),
        V_CVT_SCALEF32_SR_BF8_F16 => convert(1, F16, Bf8, Random),
        V_CVT_SCALEF32_SR_FP8_F16 => convert(1, F16, Fp8, Random),
        V_CVT_SCALEF32_SR_BF8_F32 => convert(1, F32, Bf8, Random),
        V_CVT_SCALEF32_SR_FP8_F32 => convert(1, F32, Fp8, Random),
        V_CVT_SCALEF32_F16_FP8 => convert(1, Fp8, F16, Scale),
        V_CVT_SCALEF32_F32_FP8 => convert(1, Fp8, F32, Scale),
        V_CVT_SCALEF32_PK_BF8_BF16 => convert(2, Bf16, Bf8, Scale),
        V_CVT_SCALEF32_SR_PK_FP4_BF16 => convert(2, Bf16, Fp4, Random),
        V_CVT_SCALEF32_PK_FP4_BF16 => convert(2, Bf16, Fp4, Scale),
        V_CVT_SCALEF32_PK_FP8_BF16 => convert(2, Bf16, Fp8, Scale),
        V_CVT_SCALEF32_PK_BF16_BF8 => convert(2, Bf8, Bf16, Scale),
        V_CVT_SCALEF32_PK_F16_BF8 => convert(2, Bf8, F16, Scale),
        V_CVT_SCALEF32_PK_F32_BF8 => convert(2, Bf8, F32, Scale),
        V_CVT_SCALEF32_PK_BF8_F16 => convert(2, F16, Bf8, Scale),
        V_CVT_SCALEF32_SR_PK_FP4_F16 => convert(2, F16, Fp4, Random),
        V_CVT_SCALEF32_PK_FP4_F16 => convert(2, F16, Fp4, Scale),
        V_CVT_SCALEF32_PK_FP8_F16 => convert(2, F16, Fp8, Scale),
        V_CVT_SCALEF32_PK_BF8_F32 => convert(2, F32, Bf8, OddElements),
        V_CVT_SCALEF32_PK_FP4_F32 => convert(2, F32, Fp4, OddElements),
        V_CVT_SCALEF32_SR_PK_FP4_F32 => convert(2, F32, Fp4, Random),
        V_CVT_SCALEF32_PK_FP8_F32 => convert(2, F32, Fp8, OddElements),
        V_CVT_SCALEF32_PK_BF16_FP4 => convert(2, Fp4, Bf16, Scale),
        V_CVT_SCALEF32_PK_F16_FP4 => convert(2, Fp4, F16, Scale),
        V_CVT_SCALEF32_PK_F32_FP4 => convert(2, Fp4, F32, Scale),
        V_CVT_SCALEF32_PK_BF16_FP8 => convert(2, Fp8, Bf16, Scale),
        V_CVT_SCALEF32_PK_F16_FP8 => convert(2, Fp8, F16, Scale),
        V_CVT_SCALEF32_PK_F32_FP8 => convert(2, Fp8, F32, Scale),
        V_CVT_SCALEF32_SR_PK32_BF6_BF16 => convert(32, Bf16, Bf6, Random),
        V_CVT_SCALEF32_PK32_BF6_BF16 => convert(32, Bf16, Bf6, Scale),
        V_CVT_SCALEF32_SR_PK32_FP6_BF16 => convert(32, Bf16, Fp6, Random),
        V_CVT_SCALEF32_PK32_FP6_BF16 => convert(32, Bf16, Fp6, Scale),
        V_CVT_SCALEF32_PK32_BF16_BF6 => convert(32, Bf6, Bf16, Scale),
        V_CVT_SCALEF32_PK32_F16_BF6 => convert(32, Bf6, F16, Scale),
        V_CVT_SCALEF32_PK32_F32_BF6 => convert(32, Bf6, F32, Scale),
        V_CVT_SCALEF32_SR_PK32_BF6_F16 => convert(32, F16, Bf6, Random),
        V_CVT_SCALEF32_PK32_BF6_F16 => convert(32, F16, Bf6, Scale),
        V_CVT_SCALEF32_SR_PK32_FP6_F16 => convert(32, F16, Fp6, Random),
        V_CVT_SCALEF32_PK32_FP6_F16 => convert(32, F16, Fp6, Scale),
        V_CVT_SCALEF32_2XPK16_BF6_F32 => convert(32, F32, Bf6, OddElements),
        V_CVT_SCALEF32_SR_PK32_BF6_F32 => convert(32, F32, Bf6, Random),
        V_CVT_SCALEF32_2XPK16_FP6_F32 => convert(32, F32, Fp6, OddElements),
        V_CVT_SCALEF32_SR_PK32_FP6_F32 => convert(32, F32, Fp6, Random),
        V_CVT_SCALEF32_PK32_BF16_FP6 => convert(32, Fp6, Bf16, Scale),
        V_CVT_SCALEF32_PK32_F16_FP6 => convert(32, Fp6, F16, Scale),
        V_CVT_SCALEF32_PK32_F32_FP6 => convert(32, Fp6, F32, Scale),
        V_CVT_SCALEF32_PK8_BF8_BF16 => convert(8, Bf16, Bf8, Scale),
        V_CVT_SCALEF32_SR_PK8_BF8_BF16 => convert(8, Bf16, Bf8, Random),
        V_CVT_SCALEF32_PK8_BF8_F16 => convert(8, F16, Bf8, Scale),
        V_CVT_SCALEF32_SR_PK8_BF8_F16 => convert(8, F16, Bf8, Random),
        V_CVT_SCALEF32_PK8_BF8_F32 => convert(8, F32, Bf8, Scale),
        V_CVT_SCALEF32_SR_PK8_BF8_F32 => convert(8, F32, Bf8, Random),
        V_CVT_SCALEF32_PK8_FP4_BF16 => convert(8, Bf16, Fp4, Scale),
        V_CVT_SCALEF32_SR_PK8_FP4_BF16 => convert(8, Bf16, Fp4, Random),
        V_CVT_SCALEF32_PK8_FP4_F16 => convert(8, F16, Fp4, Scale),
        V_CVT_SCALEF32_SR_PK8_FP4_F16 => convert(8, F16, Fp4, Random),
        V_CVT_SCALEF32_PK8_FP4_F32 => convert(8, F32, Fp4, Scale),
        V_CVT_SCALEF32_SR_PK8_FP4_F32 => convert(8, F32, Fp4, Random),
        V_CVT_SCALEF32_PK8_FP8_BF16 => convert(8, Bf16, Fp8, Scale),
        V_CVT_SCALEF32_SR_PK8_FP8_BF16 => convert(8, Bf16, Fp8, Random),
        V_CVT_SCALEF32_PK8_FP8_F16 => convert(8, F16, Fp8, Scale),
        V_CVT_SCALEF32_SR_PK8_FP8_F16 => convert(8, F16, Fp8, Random),
        V_CVT_SCALEF32_PK8_FP8_F32 => convert(8, F32, Fp8, Scale),
        V_CVT_SCALEF32_SR_PK8_FP8_F32 => convert(8, F32, Fp8, Random),
        V_CVT_SCALEF32_PK16_BF6_BF16 => convert(16, Bf16, Bf6, Scale),
        V_CVT_SCALEF32_SR_PK16_BF6_BF16 => convert(16, Bf16, Bf6, Random),
        V_CVT_SCALEF32_PK16_BF6_F16 => convert(16, F16, Bf6, Scale),
        V_CVT_SCALEF32_SR_PK16_BF6_F16 => convert(16, F16, Bf6, Random),
        V_CVT_SCALEF32_PK16_BF6_F32 => convert(16, F32, Bf6, Scale),
        V_CVT_SCALEF32_SR_PK16_BF6_F32 => convert(16, F32, Bf6, Random),
        V_CVT_SCALEF32_PK16_FP6_BF16 => convert(16, Bf16, Fp6, Scale),
        V_CVT_SCALEF32_SR_PK16_FP6_BF16 => convert(16, Bf16, Fp6, Random),
        V_CVT_SCALEF32_PK16_FP6_F16 => convert(16, F16, Fp6, Scale),
        V_CVT_SCALEF32_SR_PK16_FP6_F16 => convert(16, F16, Fp6, Random),
        V_CVT_SCALEF32_PK16_FP6_F32 => convert(16, F32, Fp6, Scale),
        V_CVT_SCALEF32_SR_PK16_FP6_F32 => convert(16, F32, Fp6, Random),
        _ => return None,
    })
}

/// A conversion of gfx1250's `v_cvt_scale` family, whose scale is a byte in some lane.
#[derive(Clone, Copy)]
pub(crate) struct Widening {
    pub count: usize,
    pub from: FloatType,
    pub to: FloatType,
}

#[rustfmt::skip]
pub(crate) fn widening(op: Op) -> Option<Widening> {
    use FloatType::*;
    let (count, from, to) = match op {
        V_CVT_SCALE_PK8_BF16_BF8 => (8, Bf8, Bf16),
        V_CVT_SCALE_PK8_F16_BF8 => (8, Bf8, F16),
        V_CVT_SCALE_PK8_F32_BF8 => (8, Bf8, F32),
        V_CVT_SCALE_PK8_BF16_FP4 => (8, Fp4, Bf16),
        V_CVT_SCALE_PK8_F16_FP4 => (8, Fp4, F16),
        V_CVT_SCALE_PK8_F32_FP4 => (8, Fp4, F32),
        V_CVT_SCALE_PK8_BF16_FP8 => (8, Fp8, Bf16),
        V_CVT_SCALE_PK8_F16_FP8 => (8, Fp8, F16),
        V_CVT_SCALE_PK8_F32_FP8 => (8, Fp8, F32),
        V_CVT_SCALE_PK16_BF16_BF6 => (16, Bf6, Bf16),
        V_CVT_SCALE_PK16_F16_BF6 => (16, Bf6, F16),
        V_CVT_SCALE_PK16_F32_BF6 => (16, Bf6, F32),
        V_CVT_SCALE_PK16_BF16_FP6 => (16, Fp6, Bf16),
        V_CVT_SCALE_PK16_F16_FP6 => (16, Fp6, F16),
        V_CVT_SCALE_PK16_F32_FP6 => (16, Fp6, F32),
        _ => return None,
    };
    Some(Widening { count, from, to })
}

/// Transcendentals are slower than this says.
#[rustfmt::skip]
pub(crate) fn rate(op: Op) -> Rate {
    match op {
        V_ADD_F64 | V_CEIL_F64 | V_CMP_CLASS_F64 | V_CMP_EQ_F64 | V_CMP_F_F64 | V_CMP_GE_F64 | V_CMP_GT_F64
        | V_CMP_LE_F64 | V_CMP_LG_F64 | V_CMP_LT_F64 | V_CMP_NEQ_F64 | V_CMP_NGE_F64 | V_CMP_NGT_F64
        | V_CMP_NLE_F64 | V_CMP_NLG_F64 | V_CMP_NLT_F64 | V_CMP_O_F64 | V_CMP_T_F64 | V_CMP_U_F64
        | V_CMPS_EQ_F64 | V_CMPS_F_F64 | V_CMPS_GE_F64 | V_CMPS_GT_F64 | V_CMPS_LE_F64 | V_CMPS_LG_F64
        | V_CMPS_LT_F64 | V_CMPS_NEQ_F64 | V_CMPS_NGE_F64 | V_CMPS_NGT_F64 | V_CMPS_NLE_F64 | V_CMPS_NLG_F64
        | V_CMPS_NLT_F64 | V_CMPS_O_F64 | V_CMPS_TRU_F64 | V_CMPS_U_F64 | V_CMPSX_EQ_F64 | V_CMPSX_F_F64
        | V_CMPSX_GE_F64 | V_CMPSX_GT_F64 | V_CMPSX_LE_F64 | V_CMPSX_LG_F64 | V_CMPSX_LT_F64
        | V_CMPSX_NEQ_F64 | V_CMPSX_NGE_F64 | V_CMPSX_NGT_F64 | V_CMPSX_NLE_F64 | V_CMPSX_NLG_F64
        | V_CMPSX_NLT_F64 | V_CMPSX_O_F64 | V_CMPSX_TRU_F64 | V_CMPSX_U_F64 | V_CMPX_CLASS_F64
        | V_CMPX_EQ_F64 | V_CMPX_F_F64 | V_CMPX_GE_F64 | V_CMPX_GT_F64 | V_CMPX_LE_F64 | V_CMPX_LG_F64
        | V_CMPX_LT_F64 | V_CMPX_NEQ_F64 | V_CMPX_NGE_F64 | V_CMPX_NGT_F64 | V_CMPX_NLE_F64 | V_CMPX_NLG_F64
        | V_CMPX_NLT_F64 | V_CMPX_O_F64 | V_CMPX_T_F64 | V_CMPX_U_F64 | V_CVT_F32_F64 | V_CVT_F64_F32
        | V_CVT_F64_I32 | V_CVT_F64_U32 | V_CVT_I32_F64 | V_CVT_U32_F64 | V_DIV_FIXUP_F64 | V_DIV_FMAS_F64
        | V_DIV_SCALE_F64 | V_FLOOR_F64 | V_FMA_F64 | V_FMAC_F64 | V_FRACT_F64 | V_FREXP_EXP_I32_F64
        | V_FREXP_MANT_F64 | V_LDEXP_F64 | V_MAX_F64 | V_MAXIMUM_F64 | V_MIN_F64 | V_MINIMUM_F64 | V_MUL_F64
        | V_RCP_CLAMP_F64 | V_RCP_F64 | V_RNDNE_F64 | V_RSQ_CLAMP_F64 | V_RSQ_F64 | V_SQRT_F64
        | V_TRIG_PREOP_F64 | V_TRUNC_F64 | V_FMAAK_F64 | V_FMAMK_F64
        | V_PK_ADD_F64 | V_PK_FMA_F64 | V_PK_MAX_NUM_F64 | V_PK_MIN_NUM_F64 | V_PK_MUL_F64 => Rate::Double,
        V_MAD_I64_I32 | V_MAD_U64_U32 | V_MUL_HI_I32 | V_MUL_HI_U32 | V_MUL_LO_U32 | V_MAD_NC_I64_I32
        | V_MAD_NC_U64_U32 | V_MAD_U32 | V_MUL_U64 => Rate::FullMultiply,
        V_MQSAD_PK_U16_U8 | V_MQSAD_U32_U8 | V_QSAD_PK_U16_U8 => Rate::Quarter,
        V_ASHR_I64 | V_ASHRREV_I64 | V_CMP_EQ_I64 | V_CMP_EQ_U64 | V_CMP_F_I64 | V_CMP_F_U64 | V_CMP_GE_I64
        | V_CMP_GE_U64 | V_CMP_GT_I64 | V_CMP_GT_U64 | V_CMP_LE_I64 | V_CMP_LE_U64 | V_CMP_LT_I64
        | V_CMP_LT_U64 | V_CMP_NE_I64 | V_CMP_NE_U64 | V_CMP_T_I64 | V_CMP_T_U64 | V_CMPX_EQ_I64
        | V_CMPX_EQ_U64 | V_CMPX_F_I64 | V_CMPX_F_U64 | V_CMPX_GE_I64 | V_CMPX_GE_U64 | V_CMPX_GT_I64
        | V_CMPX_GT_U64 | V_CMPX_LE_I64 | V_CMPX_LE_U64 | V_CMPX_LT_I64 | V_CMPX_LT_U64 | V_CMPX_NE_I64
        | V_CMPX_NE_U64 | V_CMPX_T_I64 | V_CMPX_T_U64 | V_LSHL_ADD_U64 | V_LSHL_B64 | V_LSHLREV_B64
        | V_LSHR_B64 | V_LSHRREV_B64 | V_MOV_B64 | V_ADD_NC_U64 | V_SUB_NC_U64 | V_MAX_I64 | V_MAX_U64
        | V_MIN_I64 | V_MIN_U64 | V_PK_ADD_NC_U64 | V_PK_LSHL_ADD_U64 | V_PK_SUB_NC_U64 => Rate::WideInteger,
        _ => Rate::Full,
    }
}

/// Whether it runs on the transcendental unit.
#[rustfmt::skip]
pub(crate) fn is_transcendental(op: Op) -> bool {
    matches!(
        op,
        V_COS_F16 | V_COS_F32 | V_EXP_F16 | V_EXP_F32 | V_EXP_LEGACY_F32 | V_LOG_CLAMP_F32 | V_LOG_F16
        | V_LOG_F32 | V_LOG_LEGACY_F32 | V_RCP_CLAMP_F32 | V_RCP_CLAMP_F64 | V_RCP_F16 | V_RCP_F32
        | V_RCP_F64 | V_RCP_IFLAG_F32 | V_RCP_LEGACY_F32 | V_RSQ_CLAMP_F32 | V_RSQ_CLAMP_F64 | V_RSQ_F16
        | V_RSQ_F32 | V_RSQ_F64 | V_RSQ_LEGACY_F32 | V_S_EXP_F16 | V_S_EXP_F32 | V_S_LOG_F16 | V_S_LOG_F32
        | V_S_RCP_F16 | V_S_RCP_F32 | V_S_RSQ_F16 | V_S_RSQ_F32 | V_S_SQRT_F16 | V_S_SQRT_F32 | V_SIN_F16
        | V_SIN_F32 | V_SQRT_F16 | V_SQRT_F32 | V_SQRT_F64 | V_COS_BF16 | V_EXP_BF16 | V_LOG_BF16
        | V_RCP_BF16 | V_RSQ_BF16 | V_SIN_BF16 | V_SQRT_BF16 | V_TANH_BF16 | V_TANH_F16 | V_TANH_F32
    )
}

/// The scalar instructions whose results take longer on RDNA: float arithmetic, and the search for a zero.
#[rustfmt::skip]
pub(crate) fn is_slow_scalar(op: Op) -> bool {
    matches!(
        op,
        S_ADD_F16 | S_ADD_F32 | S_CEIL_F16 | S_CEIL_F32 | S_CMP_EQ_F16 | S_CMP_EQ_F32 | S_CMP_GE_F16
        | S_CMP_GE_F32 | S_CMP_GT_F16 | S_CMP_GT_F32 | S_CMP_LE_F16 | S_CMP_LE_F32 | S_CMP_LG_F16
        | S_CMP_LG_F32 | S_CMP_LT_F16 | S_CMP_LT_F32 | S_CMP_NEQ_F16 | S_CMP_NEQ_F32 | S_CMP_NGE_F16
        | S_CMP_NGE_F32 | S_CMP_NGT_F16 | S_CMP_NGT_F32 | S_CMP_NLE_F16 | S_CMP_NLE_F32 | S_CMP_NLG_F16
        | S_CMP_NLG_F32 | S_CMP_NLT_F16 | S_CMP_NLT_F32 | S_CMP_O_F16 | S_CMP_O_F32 | S_CMP_U_F16
        | S_CMP_U_F32 | S_CVT_F16_F32 | S_CVT_F32_F16 | S_CVT_F32_I32 | S_CVT_F32_U32 | S_CVT_HI_F32_F16
        | S_CVT_I32_F32 | S_CVT_PK_RTZ_F16_F32 | S_CVT_U32_F32 | S_FLOOR_F16 | S_FLOOR_F32 | S_FMAAK_F32
        | S_FMAC_F16 | S_FMAC_F32 | S_FMAMK_F32 | S_MAX_NUM_F16 | S_MAX_NUM_F32 | S_MAXIMUM_F16
        | S_MAXIMUM_F32 | S_MIN_NUM_F16 | S_MIN_NUM_F32 | S_MINIMUM_F16 | S_MINIMUM_F32 | S_MUL_F16
        | S_MUL_F32 | S_RNDNE_F16 | S_RNDNE_F32 | S_SUB_F16 | S_SUB_F32 | S_TRUNC_F16 | S_TRUNC_F32
        | S_FF0_I32_B32 | S_FF0_I32_B64
    )
}

/// The multiply-adds whose third source is their destination.
#[rustfmt::skip]
pub(crate) fn accumulates(op: Op) -> bool {
    matches!(
        op,
        S_FMAC_F16 | S_FMAC_F32 | V_FMAC_DX9_ZERO_F32 | V_FMAC_F16 | V_FMAC_F32 | V_FMAC_F64 | V_MAC_F16
        | V_MAC_F32 | V_MAC_LEGACY_F32 | V_PK_FMAC_F16
    )
}

/// The instructions whose third source is a lane mask, which selects or carries in.
#[rustfmt::skip]
pub(crate) fn takes_mask(op: Op) -> bool {
    matches!(
        op,
        V_ADD_CO_CI_U32 | V_CNDMASK_B16 | V_CNDMASK_B32 | V_SUB_CO_CI_U32 | V_SUBREV_CO_CI_U32
    )
}

/// The scalar instructions that combine their source with `exec` and write the result there.
#[rustfmt::skip]
pub(crate) fn combines_with_exec(op: Op) -> bool {
    matches!(
        op,
        S_AND_NOT0_SAVEEXEC_B32 | S_AND_NOT0_SAVEEXEC_B64 | S_AND_NOT0_WREXEC_B32 | S_AND_NOT0_WREXEC_B64
        | S_AND_NOT1_SAVEEXEC_B32 | S_AND_NOT1_SAVEEXEC_B64 | S_AND_NOT1_WREXEC_B32 | S_AND_NOT1_WREXEC_B64
        | S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64 | S_NAND_SAVEEXEC_B32 | S_NAND_SAVEEXEC_B64
        | S_NOR_SAVEEXEC_B32 | S_NOR_SAVEEXEC_B64 | S_OR_NOT0_SAVEEXEC_B32 | S_OR_NOT0_SAVEEXEC_B64
        | S_OR_NOT1_SAVEEXEC_B32 | S_OR_NOT1_SAVEEXEC_B64 | S_OR_SAVEEXEC_B32 | S_OR_SAVEEXEC_B64
        | S_XNOR_SAVEEXEC_B32 | S_XNOR_SAVEEXEC_B64 | S_XOR_SAVEEXEC_B32 | S_XOR_SAVEEXEC_B64
    )
}

/// The instructions that have `scc` as an implied source.
#[rustfmt::skip]
pub(crate) fn reads_scc(op: Op) -> bool {
    matches!(
        op,
        S_ADDC_U32 | S_CBRANCH_SCC0 | S_CBRANCH_SCC1 | S_CMOV_B32 | S_CMOV_B64 | S_CMOVK_I32 | S_CSELECT_B32
        | S_CSELECT_B64 | S_SUBB_U32
    )
}
