//! Runs lane loops with the widest vector instructions of the host.
//!
//! Baseline x86-64 has no fused multiply-add, so each lane of a `v_fma_f32` would be a library call.
//! This one `unsafe` call is what lets the matmul of `cargo xtask bench` reach its speed.

/// Calls `work`, which should be `#[inline(always)]` so that it is compiled for each instruction set.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn widest<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma,popcnt")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("popcnt")
        {
            // SAFETY: the host has the features that the function is compiled for.
            return unsafe { with_avx2(work) };
        }
    }
    work()
}
