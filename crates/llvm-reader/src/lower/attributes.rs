//! The attributes of functions and parameters that mean something to us.

use std::borrow::Cow;

use wavesmith_ir::{Attributes, Convention, Inline, Param};

use super::types::Ty;

/// Like [`String::from_utf8_lossy`], but several times as fast on valid text.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    std::str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

#[derive(Clone, Copy, Default)]
pub struct ParamAttributes {
    /// All but the type and the size passed by value.
    pub param: Param,
    pub align: Option<u64>,
    pub byval: Option<Ty>,
    pub byref: Option<Ty>,
    pub element_type: Option<Ty>,
}

#[derive(Clone, Default, PartialEq)]
pub struct FunctionAttributes {
    pub ir: Attributes,
    /// Set where `f32` has a denormal mode of its own.
    f32_mode: Option<bool>,
    pub unsafe_float_atomics: bool,
}

impl FunctionAttributes {
    pub fn set_inline(&mut self, inline: Inline) {
        self.ir.inline = inline;
    }

    /// Sets whether denormals are flushed, in `f32` alone or by default.
    pub fn set_flush(&mut self, only_f32: bool, flush: bool) {
        if only_f32 {
            self.f32_mode = Some(flush);
        } else {
            self.ir.flush_f64_denormals = flush;
        }
        self.ir.flush_f32_denormals = self.f32_mode.unwrap_or(self.ir.flush_f64_denormals);
    }

    /// Takes in `"key"="value"`, or says what is wrong with it.
    pub fn set(&mut self, key: &[u8], value: &[u8]) -> Result<(), String> {
        if key.strip_prefix(b"amdgpu-no-").is_some_and(|input| INFERRED_INPUTS.contains(&input)) {
            return Ok(());
        }
        let key = lossy(key);
        let value = lossy(value);
        let malformed = || format!("`{value}` is not a valid value of `{key}`");
        let number = Attributes::parse_number;
        let numbers = || value.split(',').map(|part| number(part.trim())).collect::<Option<Vec<u32>>>();
        let ir = &mut self.ir;
        match &*key {
            "amdgpu-flat-work-group-size" => match numbers().ok_or_else(malformed)?[..] {
                [least, most] => ir.flat_workgroup_size = Some((least, most)),
                _ => return Err(malformed()),
            },
            "amdgpu-waves-per-eu" => match numbers().ok_or_else(malformed)?[..] {
                [least] => ir.waves_per_eu = Some((least, None)),
                [least, most] => ir.waves_per_eu = Some((least, Some(most))),
                _ => return Err(malformed()),
            },
            "amdgpu-max-num-workgroups" => {
                ir.max_workgroups =
                    Some(numbers().and_then(|all| all.try_into().ok()).ok_or_else(malformed)?);
            }
            "amdgpu-num-vgpr" => ir.max_vgprs = Some(number(&value).ok_or_else(malformed)?),
            "amdgpu-num-sgpr" => ir.max_sgprs = Some(number(&value).ok_or_else(malformed)?),
            "uniform-work-group-size" => ir.uniform_workgroup_size = value != "false",
            "amdgpu-ieee" => ir.ieee_mode = Some(value == "true"),
            "amdgpu-dx10-clamp" => ir.dx10_clamp = Some(value == "true"),
            "amdgpu-unsafe-fp-atomics" => self.unsafe_float_atomics = value == "true",
            "target-features" => ir.target_features = value.into_owned(),
            "denormal-fp-math" | "denormal-fp-math-f32" => {
                // The mode of inputs comes last. It is the one that binds: flushing a result is optional.
                let flush = value.ends_with("preserve-sign") || value.ends_with("positive-zero");
                self.set_flush(key.ends_with("f32"), flush);
            }
            "InitialPSInputAddr" | "ShaderType" if number(&value).is_none() => return Err(malformed()),
            _ if key.starts_with("amdgpu") || matches!(&*key, "InitialPSInputAddr" | "ShaderType") => {
                ir.others.push((key.into_owned(), value.into_owned()));
            }
            _ => {}
        }
        Ok(())
    }
}

/// `amdgpu-no-NAME` promises that a function does not use one of these. We find that out from the code.
#[rustfmt::skip]
const INFERRED_INPUTS: &[&[u8]] = &[
    b"workitem-id-x", b"workitem-id-y", b"workitem-id-z",
    b"workgroup-id-x", b"workgroup-id-y", b"workgroup-id-z",
    b"cluster-id-x", b"cluster-id-y", b"cluster-id-z",
    b"dispatch-ptr", b"dispatch-id", b"queue-ptr", b"implicitarg-ptr", b"lds-kernel-id",
    b"hostcall-ptr", b"heap-ptr", b"multigrid-sync-arg", b"default-queue", b"completion-action",
    b"flat-scratch-init", b"agpr", b"wwm",
];

/// LLVM's calling conventions: the number, the keyword, and ours.
const CONVENTIONS: [(u64, &str, Convention); 16] = [
    (91, "amdgpu_kernel", Convention::Kernel),
    (0, "ccc", Convention::C),
    (8, "fastcc", Convention::C),
    (9, "coldcc", Convention::C),
    (75, "spir_func", Convention::C),
    (76, "spir_kernel", Convention::Kernel),
    (87, "amdgpu_vs", Convention::Vs),
    (88, "amdgpu_gs", Convention::Gs),
    (89, "amdgpu_ps", Convention::Ps),
    (90, "amdgpu_cs", Convention::Cs),
    (93, "amdgpu_hs", Convention::Hs),
    (95, "amdgpu_ls", Convention::Ls),
    (96, "amdgpu_es", Convention::Es),
    (100, "amdgpu_gfx", Convention::Gfx),
    (104, "amdgpu_cs_chain", Convention::Chain),
    (105, "amdgpu_cs_chain_preserve", Convention::ChainPreserve),
];

pub fn convention_numbered(number: u64) -> Option<Convention> {
    CONVENTIONS.iter().find(|(own, ..)| *own == number).map(|&(.., convention)| convention)
}

pub fn convention_named(name: &[u8]) -> Option<Convention> {
    CONVENTIONS.iter().find(|(_, own, _)| own.as_bytes() == name).map(|&(.., convention)| convention)
}
