//! The macros that every translation unit starts with.

use std::fmt::Write;

use wavesmith_ir::Flags as FloatFlags;
use wavesmith_isa::Feature;

use crate::flags::Flags;
use crate::{Dialect, Settings};

pub fn text(settings: &Settings, flags: &Flags) -> String {
    let own = match settings.dialect {
        Dialect::OpenCl => include_str!("../../library/opencl.h"),
        Dialect::Hip => include_str!("../../library/hip.h"),
    };
    let mut text = [include_str!("../../library/common.h"), own].concat();
    let mut define = |name: &str, value: &dyn std::fmt::Display| _ = writeln!(text, "#define {name} {value}");
    if settings.dialect == Dialect::OpenCl {
        let version = flags.opencl_version.unwrap_or(120);
        define("__OPENCL_C_VERSION__", &version);
        define("__OPENCL_VERSION__", &version);
        if version >= 200 {
            define("__opencl_c_generic_address_space", &1);
        }
    }
    define("__FINITE_MATH_ONLY__", &u8::from(flags.float.contains(FloatFlags::NINF)));
    if flags.relaxed_math {
        define("__FAST_RELAXED_MATH__", &1);
    }
    if let Some(target) = settings.target {
        let (name, major) = (target.processor().name, target.processor().version()[0]);
        define(&format!("__{}__", name.replace('-', "_")), &1);
        define(&format!("__GFX{major}__"), &1);
        define("__amdgcn_processor__", &format_args!("\"{name}\""));
        define("__amdgcn_target_id__", &format_args!("\"{}\"", target.id()));
        define("__AMDGCN_WAVEFRONT_SIZE__", &target.wave_size());
        define("__AMDGCN_WAVEFRONT_SIZE", &target.wave_size());
        define("__AMDGCN_CUMODE__", &u8::from(!target.wgp_mode()));
        if target.has(Feature::FastFma) {
            define("FP_FAST_FMAF", &1);
        }
    }
    text
}
