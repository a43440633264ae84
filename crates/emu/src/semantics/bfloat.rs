//! gfx1250's arithmetic on bf16, which rounds to nearest even and keeps denormals whatever MODE holds.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;

use super::float::{cosine_of_turns, max, min, select2, sine_of_turns, through_f64};
use super::kernel::{Bf16, Float, Kernel, binary, ternary};

/// A packed instruction stands here for what it does to one half.
pub(super) fn kernel(op: Op) -> Option<Kernel> {
    let function = through_f64::<Bf16>;
    Some(match op {
        V_PK_ADD_BF16 => binary(|a: Bf16, b: Bf16| Bf16::narrow(a.wide() + b.wide())),
        V_PK_MUL_BF16 => binary(|a: Bf16, b: Bf16| Bf16::narrow(a.wide() * b.wide())),
        V_PK_FMA_BF16 => ternary(Bf16::fma),
        V_PK_MIN_NUM_BF16 => select2::<Bf16>(min),
        V_PK_MAX_NUM_BF16 => select2::<Bf16>(max),
        V_RCP_BF16 => function(f64::recip),
        V_RSQ_BF16 => function(|a| a.sqrt().recip()),
        V_SQRT_BF16 => function(f64::sqrt),
        V_EXP_BF16 => function(libm::exp2),
        V_LOG_BF16 => function(libm::log2),
        V_SIN_BF16 => function(sine_of_turns),
        V_COS_BF16 => function(cosine_of_turns),
        V_TANH_BF16 => function(libm::tanh),
        _ => return None,
    })
}
