//! A translation unit: functions with their signatures and attributes, and global variables.

use wavesmith_support::{Loc, Locations};

use crate::function::Body;
use crate::ids::{FunctionId, GlobalId};
use crate::types::{Space, Type};

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub inline_asm: Vec<InlineAsm>,
    /// The parameters of those indirect calls that pass some in SGPRs or by value.
    pub signatures: Vec<Vec<Param>>,
    /// Assembly outside any function.
    pub module_asm: String,
    /// 4, 5 or 6, where the input asks for one.
    pub code_object_version: Option<u8>,
    /// The other module flags whose names start with `amdgpu`, each with its value if that is a number.
    pub flags: Vec<(String, Option<i64>)>,
    /// What the runtime needs to print each call of `printf`, as the metadata spells it.
    pub printf_formats: Vec<String>,
    /// What the driver has put in PAL's metadata: a MessagePack document, or pairs of a key and a value.
    pub pal_metadata: Vec<u8>,
    pub pal_registers: Vec<u32>,
    /// What the instructions' debug locations stand for. It is empty unless they were asked for.
    pub locations: Locations,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Linkage {
    #[default]
    External,
    /// Another definition may win, but this one is emitted.
    Weak,
    /// Like `Weak`, and dropped when unused.
    LinkOnce,
    Internal,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Convention {
    #[default]
    C,
    Kernel,
    Vs,
    Gs,
    Ps,
    Cs,
    Hs,
    Es,
    Ls,
    Gfx,
    /// A compute shader that another jumps to. The second kind preserves its VGPRs from `v8` on.
    Chain,
    ChainPreserve,
}

impl Convention {
    /// Whether nothing calls it, so that it starts with an empty stack and never returns.
    #[inline]
    pub fn is_entry(self) -> bool {
        !matches!(self, Self::C | Self::Gfx)
    }

    #[inline]
    pub fn is_chain(self) -> bool {
        matches!(self, Self::Chain | Self::ChainPreserve)
    }

    #[inline]
    pub fn is_shader(self) -> bool {
        self.is_entry() && self != Self::Kernel
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub loc: Loc,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub convention: Convention,
    /// One for each parameter of the entry block.
    pub params: Vec<Param>,
    pub results: Vec<Type>,
    /// A kernel's explicit arguments as the runtime sees them. Its body has no parameters: it loads
    /// them, as invariant, from `kernarg.segment.ptr`.
    pub kernel_args: Vec<KernelArg>,
    pub attributes: Attributes,
    /// A declaration has no blocks.
    pub body: Body,
}

impl Function {
    pub fn is_defined(&self) -> bool {
        !self.body.blocks.is_empty()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Param {
    pub ty: Type,
    pub inreg: bool,
    pub zero_extend: bool,
    pub sign_extend: bool,
    pub noalias: bool,
    pub readonly: bool,
    pub align_log2: u8,
    /// The size of what a private pointer passes by value, or 0.
    pub byval_bytes: u32,
}

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct KernelArg {
    pub name: String,
    pub offset: u32,
    pub size: u32,
    pub align: u32,
    /// Its type and attributes; the type is void for an aggregate, or for one passed `byref`.
    pub param: Param,
    /// From OpenCL's `!kernel_arg_type` and `!kernel_arg_type_qual`. Without those, a number has its type
    /// as LLVM spells it, and a pointer that is used for one float type is `ptr to` that type.
    pub type_name: String,
    pub qualifiers: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Inline {
    #[default]
    Auto,
    Always,
    Never,
}

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Attributes {
    pub inline: Inline,
    pub convergent: bool,
    /// The least and most work-items of a workgroup.
    pub flat_workgroup_size: Option<(u32, u32)>,
    pub required_workgroup_size: Option<[u32; 3]>,
    pub max_workgroups: Option<[u32; 3]>,
    pub uniform_workgroup_size: bool,
    pub waves_per_eu: Option<(u32, Option<u32>)>,
    pub max_vgprs: Option<u32>,
    pub max_sgprs: Option<u32>,
    pub flush_f32_denormals: bool,
    /// `f16` shares this mode bit.
    pub flush_f64_denormals: bool,
    pub ieee_mode: Option<bool>,
    pub dx10_clamp: Option<bool>,
    /// `"target-features"`, as written.
    pub target_features: String,
    /// The other `amdgpu-*` and shader attributes, as written, less those that promise not to use an input.
    pub others: Vec<(String, String)>,
}

impl Attributes {
    /// Whether one of [`Self::others`] is there, and does not say `false`.
    pub fn is_set(&self, key: &str) -> bool {
        self.others.iter().any(|(name, value)| name == key && value != "false")
    }

    /// One of [`Self::others`], if it is there and a number.
    pub fn number(&self, key: &str) -> Option<u32> {
        let (_, value) = self.others.iter().find(|(name, _)| name == key)?;
        Self::parse_number(value)
    }

    pub fn parse_number(text: &str) -> Option<u32> {
        match text.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).ok(),
            None => text.parse().ok(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Global {
    pub name: String,
    pub loc: Loc,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub space: Space,
    pub constant: bool,
    pub size: u64,
    pub align: u32,
    pub section: Option<String>,
    pub init: Init,
    /// Named by `llvm.used` or `llvm.compiler.used`, so it stays even if nothing refers to it.
    pub used: bool,
    /// It is one or more named barriers, which have addresses as if in LDS but take none of it.
    pub is_barriers: bool,
}

impl Global {
    pub const BARRIER_BYTES: u32 = 16;
}

#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub enum Init {
    /// Defined elsewhere. In LDS, it marks where the dispatch's dynamic allocation starts.
    #[default]
    External,
    Undef,
    Zero,
    /// Bytes past the end of `bytes` are zero.
    Data {
        bytes: Vec<u8>,
        addresses: Vec<AddressInit>,
    },
}

/// A 64-bit address within an initialiser.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct AddressInit {
    pub at: u64,
    pub target: Symbol,
    pub addend: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Symbol {
    Function(FunctionId),
    Global(GlobalId),
}

#[derive(Clone, Debug, Default)]
pub struct InlineAsm {
    pub text: String,
    /// In LLVM's syntax, such as `=v,s,~{vcc}`.
    pub constraints: String,
    pub side_effects: bool,
}
