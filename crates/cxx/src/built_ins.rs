//! The answers to the preprocessor's questions: predefined macros, built-in headers and builtins.

use std::borrow::Cow;

use wavesmith_cxx_lex::{BuiltIns, Flags};
use wavesmith_cxx_library::{self as library, Library};
use wavesmith_isa::{Feature, Target};

pub struct Environment<'a> {
    pub flags: &'a Flags,
    pub target: Option<&'a Target>,
}

fn body(value: impl std::fmt::Display) -> Option<String> {
    Some(format!(" {value}"))
}

fn one_if(holds: bool) -> Option<String> {
    holds.then(|| " 1".into())
}

fn of_target(name: &[u8], target: &Target) -> Option<String> {
    let processor = target.processor();
    match name {
        b"__amdgcn_processor__" => body(format_args!("\"{}\"", processor.name)),
        b"__amdgcn_target_id__" => body(format_args!("\"{}\"", target.id())),
        b"__AMDGCN_WAVEFRONT_SIZE__" | b"__AMDGCN_WAVEFRONT_SIZE" => body(target.wave_size()),
        b"__AMDGCN_CUMODE__" => body(u8::from(!target.wgp_mode())),
        b"FP_FAST_FMAF" => one_if(target.has(Feature::FastFma)),
        [b'_', b'_', own @ .., b'_', b'_'] if own.starts_with(b"gfx") => {
            one_if(own == processor.name.replace('-', "_").as_bytes())
        }
        [b'_', b'_', b'G', b'F', b'X', major @ .., b'_', b'_'] => {
            one_if(major == processor.version()[0].to_string().as_bytes())
        }
        _ => None,
    }
}

impl Environment<'_> {
    pub fn library(&self) -> Library {
        if self.flags.is_hip() { Library::Hip } else { Library::OpenCl }
    }

    fn cxx_year(&self) -> u32 {
        self.flags.cxx_year.unwrap_or(2017)
    }

    fn of_options(&self, name: &[u8]) -> Option<String> {
        let flags = self.flags;
        let has_images = || self.target.is_none_or(|target| target.has(Feature::ImageInsts));
        match name {
            b"__cplusplus" if flags.is_hip() => body(match self.cxx_year() {
                2011 => "201103L",
                2014 => "201402L",
                2017 => "201703L",
                // Of C++23 there is too little to claim it.
                _ => "202002L",
            }),
            b"__OPENCL_C_VERSION__" if !flags.is_hip() => body(flags.opencl_version.unwrap_or(120)),
            // The device's version, which is never below that of the language.
            b"__OPENCL_VERSION__" if !flags.is_hip() => body(flags.opencl_version.unwrap_or(120).max(120)),
            b"__IMAGE_SUPPORT__" | b"cl_khr_3d_image_writes" | b"cl_khr_depth_images" => {
                one_if(!flags.is_hip() && has_images())
            }
            b"__opencl_c_images"
            | b"__opencl_c_read_write_images"
            | b"__opencl_c_3d_image_writes"
            | b"cl_khr_mipmap_image"
            | b"cl_khr_mipmap_image_writes" => {
                one_if(flags.has_generic_space() && !flags.is_hip() && has_images())
            }
            b"__HIP_NO_IMAGE_SUPPORT" | b"__HIP_NO_IMAGE_SUPPORT__" => {
                one_if(flags.is_hip() && !has_images())
            }
            b"__FINITE_MATH_ONLY__" => body(u8::from(flags.finite_math)),
            b"__FAST_RELAXED_MATH__" => one_if(flags.relaxed_math && !flags.is_hip()),
            b"__FAST_MATH__" => one_if(flags.relaxed_math),
            b"__AMDGCN_UNSAFE_FP_ATOMICS__" => one_if(flags.unsafe_float_atomics),
            _ => None,
        }
    }

    /// The files of predefined macros that apply. An earlier one hides a later one.
    fn files(&self) -> &'static [&'static str] {
        match self.cxx_year() {
            _ if !self.flags.is_hip() && self.flags.has_generic_space() => {
                &["opencl20.h", "opencl.h", "common.h"]
            }
            _ if !self.flags.is_hip() => &["opencl.h", "common.h"],
            2020.. => &["cxx20.h", "cxx17.h", "hip.h", "common.h"],
            2017.. => &["cxx17.h", "hip.h", "common.h"],
            _ => &["hip.h", "common.h"],
        }
    }
}

impl BuiltIns for Environment<'_> {
    fn predefined(&self, name: &[u8]) -> Option<Cow<'static, str>> {
        let varying = || self.of_options(name).or_else(|| of_target(name, self.target?));
        library::predefined(self.files(), name).map(Cow::Borrowed).or_else(|| varying().map(Cow::Owned))
    }

    fn header(&self, name: &str) -> Option<&'static str> {
        library::header(name)
    }

    fn has_builtin(&self, name: &str) -> bool {
        if let Some(builtin) = wavesmith_cxx_builtin::named(name) {
            return wavesmith_cxx_builtin::is_available(builtin, self.target);
        }
        let is_in_library = |name: &str| self.library().declarations(b"", name.as_bytes()).next().is_some();
        wavesmith_cxx_sema::is_special_builtin(name)
            || name
                .strip_prefix("__builtin_")
                .is_some_and(|short| is_in_library(name) || is_in_library(short))
    }

    fn has_attribute(&self, name: &str) -> bool {
        wavesmith_cxx_sema::is_known_attribute(name)
    }
}
