//! The rows of `amdgcn.txt`, and which processors have each.

use wavesmith_cxx_ast::{AddressSpace, Scalar};
use wavesmith_isa::{Feature, Generation, Processor, Target};

use crate::table::Table;

include!(concat!(env!("OUT_DIR"), "/amdgcn.rs"));

const PREFIX: &str = "__builtin_amdgcn_";

// The columns of a row.
const NAME: usize = 0;
const PROTOTYPE: usize = 1;
const FEATURES: usize = 2;
const LOWERING: usize = 3;

/// One AMDGPU builtin.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct BuiltinInfo(u16);

/// A type in a prototype.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Shape {
    Void,
    /// A scalar or a vector, with its lanes.
    Number(Scalar, u16),
    /// It points to a number or to `void`. With no address space it may point into any.
    Pointer(Option<(Scalar, u16)>, Option<AddressSpace>),
    /// The type of the first argument.
    Any,
    Buffer,
    Texture,
    /// A string literal.
    String,
    /// Any number of string literals.
    Strings,
}

/// How an intrinsic's operands and results differ from its builtin's.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Adapter {
    None,
    /// It has one more operand, a flag that the builtin leaves clear.
    ClearFlag,
    /// It has a first operand, the value of lanes that are not written, which the builtin leaves undefined.
    NoOldValue,
    /// It has `bfloat` where the builtin has `short`.
    BFloat,
    /// Its second result is stored through the last argument.
    StoresFlag,
    /// So are the origin and the direction that a ray has afterwards.
    StoresRay,
    /// The builtin's origin and directions have a fourth element that means nothing.
    PaddedRay,
    /// It takes a pointer to a barrier in the LDS.
    Barrier,
    /// Its two results make a vector.
    Pair,
    /// Its first operand is the image form of this name.
    Image(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum AmdgcnAtomic {
    FloatAdd,
    FloatMin,
    FloatMax,
    Increment,
    Decrement,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Lowering {
    /// The name after `llvm.amdgcn.`.
    Intrinsic(&'static str, Adapter),
    /// Along an axis.
    WorkgroupSize(u8),
    GridSize(u8),
    Ldexp,
    AlignBit,
    /// The mask of active lanes, from this lane on.
    Exec(u8),
    Fence,
    /// After the pointer and the value may come an ordering, a scope and a volatile flag.
    Atomic(AmdgcnAtomic),
    GetFloatEnvironment,
    SetFloatEnvironment,
    NoInstruction,
}

impl Shape {
    fn number(text: &str) -> Option<(Scalar, u16)> {
        let (element, lanes) = text.split_once('x').unwrap_or((text, "1"));
        let element = match element {
            "bool" => Scalar::Bool,
            "i8" => Scalar::Char,
            "u8" => Scalar::UChar,
            "i16" => Scalar::Short,
            "u16" => Scalar::UShort,
            "i32" => Scalar::Int,
            "u32" => Scalar::UInt,
            "i64" => Scalar::Long,
            "u64" => Scalar::ULong,
            "bf16" => Scalar::BFloat,
            "f16" => Scalar::Float16,
            "f32" => Scalar::Float,
            "f64" => Scalar::Double,
            _ => return None,
        };
        Some((element, lanes.parse().ok()?))
    }

    fn parse(text: &str) -> Self {
        if let Some((target, space)) = text.split_once('*') {
            return Self::Pointer(Self::number(target), space.parse().ok().map(AddressSpace));
        }
        match text {
            "any" => Self::Any,
            "buffer" => Self::Buffer,
            "texture" => Self::Texture,
            "string" => Self::String,
            "..." => Self::Strings,
            _ => Self::number(text).map_or(Self::Void, |(element, lanes)| Self::Number(element, lanes)),
        }
    }
}

impl Adapter {
    fn parse(variant: &'static str) -> Self {
        match variant {
            "" => Self::None,
            "false" => Self::ClearFlag,
            "no_old" => Self::NoOldValue,
            "bf16" => Self::BFloat,
            "flag" => Self::StoresFlag,
            "changes_ray" => Self::StoresRay,
            "ray" => Self::PaddedRay,
            "barrier" => Self::Barrier,
            "pair" => Self::Pair,
            form => Self::Image(form),
        }
    }
}

impl BuiltinInfo {
    pub(crate) fn at(index: usize) -> Self {
        Self(index as u16)
    }

    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    fn column(&self, column: usize) -> &'static str {
        ROWS.row(self.index()).split(' ').nth(column).unwrap_or("-")
    }

    pub fn all() -> impl ExactSizeIterator<Item = Self> {
        (0..ROWS.len()).map(Self::at)
    }

    pub fn named(name: &str) -> Option<Self> {
        ROWS.find(name.strip_prefix(PREFIX)?).map(Self::at)
    }

    pub fn name(&self) -> String {
        format!("{PREFIX}{}", self.column(NAME))
    }

    pub fn lowering(&self) -> Lowering {
        let column = self.column(LOWERING);
        let (name, variant) = column.split_once('/').unwrap_or((column, ""));
        let axis = || "xyz".find(variant).unwrap_or(0) as u8;
        match (name, variant) {
            ("=workgroup_size", _) => Lowering::WorkgroupSize(axis()),
            ("=grid_size", _) => Lowering::GridSize(axis()),
            ("=ldexp", _) => Lowering::Ldexp,
            ("=alignbit", _) => Lowering::AlignBit,
            ("=exec", _) => Lowering::Exec(variant.parse().unwrap_or(0)),
            ("=fence", _) => Lowering::Fence,
            ("=atomic", "fadd") => Lowering::Atomic(AmdgcnAtomic::FloatAdd),
            ("=atomic", "fmin") => Lowering::Atomic(AmdgcnAtomic::FloatMin),
            ("=atomic", "fmax") => Lowering::Atomic(AmdgcnAtomic::FloatMax),
            ("=atomic", "inc") => Lowering::Atomic(AmdgcnAtomic::Increment),
            ("=atomic", "dec") => Lowering::Atomic(AmdgcnAtomic::Decrement),
            ("=get_fpenv", _) => Lowering::GetFloatEnvironment,
            ("=set_fpenv", _) => Lowering::SetFloatEnvironment,
            ("=no_instruction", _) => Lowering::NoInstruction,
            _ => Lowering::Intrinsic(name, Adapter::parse(variant)),
        }
    }

    pub fn is_supported(&self) -> bool {
        self.lowering() != Lowering::NoInstruction
    }

    /// The name after `llvm.amdgcn.`, if it becomes one intrinsic.
    pub fn intrinsic(&self) -> Option<&'static str> {
        if let Lowering::Intrinsic(name, _) = self.lowering() { Some(name) } else { None }
    }

    pub fn features(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.column(FEATURES).split(',').filter(|&feature| feature != "-")
    }

    pub fn missing_feature(&self, target: &Target) -> Option<&'static str> {
        self.features().find(|feature| !has(target, feature))
    }

    /// The processors that have it in some wave size.
    pub fn processors(&self) -> impl Iterator<Item = &'static str> {
        let has_it = |processor: &&Processor| {
            let target = Target::from_processor(processor);
            [32, 64].into_iter().any(|size| {
                target.supports_wave_size(size)
                    && self.missing_feature(&target.with_wave_size(size)).is_none()
            })
        };
        Processor::ALL.iter().filter(has_it).map(|processor| processor.name)
    }

    /// The prototype in C's order, with `const` before each argument that must be a constant.
    pub fn signature(&self) -> String {
        let (result, parameters) = self.written_types();
        format!("{result} {}({})", self.column(NAME), parameters.replace(',', ", ").replace('#', "const "))
    }

    fn written_types(&self) -> (&'static str, &'static str) {
        self.column(PROTOTYPE).trim_end_matches(')').split_once('(').unwrap_or(("void", ""))
    }

    pub fn result(&self) -> Shape {
        Shape::parse(self.written_types().0)
    }

    /// Each parameter's type, and whether its argument must be a constant.
    pub fn parameters(&self) -> impl Iterator<Item = (Shape, bool)> + use<> {
        let parameters = self.written_types().1.split_terminator(',');
        parameters.map(|text| (Shape::parse(text.trim_start_matches('#')), text.starts_with('#')))
    }
}

/// Clang has some features that the instruction set's description has no need of.
fn has(target: &Target, feature: &str) -> bool {
    let generation = target.generation();
    let is_gfx6_or_7 = generation <= Generation::Gfx7;
    let is_gfx1250 = target.has(Feature::Gfx1250Insts);
    match feature {
        _ if feature.contains('|') => feature.split('|').any(|choice| has(target, choice)),
        "wavefrontsize32" => target.wave_size() == 32,
        "wavefrontsize64" => target.wave_size() == 64,
        "cube-insts" | "lerp-inst" | "sad-insts" | "cvt-pknorm-vop2-insts" => true,
        "qsad-insts" => target.has(Feature::CiInsts),
        "atomic-fmin-fmax-global-f32" => is_gfx6_or_7 || generation >= Generation::Gfx10,
        "atomic-fmin-fmax-global-f64" => {
            is_gfx6_or_7 || generation == Generation::Gfx10 || target.has(Feature::Gfx90aInsts) || is_gfx1250
        }
        "ashr-pk-insts" => target.has(Feature::Gfx950Insts) || is_gfx1250,
        _ if feature.ends_with("cvt-scale-insts") || feature.ends_with("cvt-sr-insts") => {
            target.has(Feature::Gfx950Insts)
        }
        _ => Feature::from_name(feature).map_or(is_gfx1250, |feature| target.has(feature)),
    }
}
