//! Links the functions of `wavesmith-capi` and `wavesmith-runtime` as `libwavesmith`. The Python extension holds
//! them too, which is why they have crates of their own.

use wavesmith_capi as _;
use wavesmith_runtime as _;

/// Adds `NAME@VERSION` for each function, as a jump to it. `build.rs` says why.
macro_rules! versioned {
    ($version:literal: $($name:literal)*) => {$(
        #[cfg(symbol_versions)]
        std::arch::global_asm!(
            ".text",
            concat!(".globl versioned_", $name),
            concat!(".type versioned_", $name, ", @function"),
            concat!("versioned_", $name, ": jmp ", $name, "@PLT"),
            concat!(".symver versioned_", $name, ", ", $name, "@", $version),
        );
    )*};
}

versioned! {
    "hip_4.2":
    "hiprtcVersion" "hiprtcGetErrorString" "hiprtcCreateProgram" "hiprtcDestroyProgram" "hiprtcAddNameExpression"
    "hiprtcCompileProgram" "hiprtcGetLoweredName" "hiprtcGetProgramLog" "hiprtcGetProgramLogSize" "hiprtcGetCode"
    "hiprtcGetCodeSize" "hiprtcLinkCreate" "hiprtcLinkAddFile" "hiprtcLinkAddData" "hiprtcLinkComplete"
    "hiprtcLinkDestroy"
}
versioned! { "hip_5.3": "hiprtcGetBitcode" "hiprtcGetBitcodeSize" }
