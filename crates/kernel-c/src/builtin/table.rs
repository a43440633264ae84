//! The rows of `builtins.txt`, and which processors have each.

use wavesmith_isa::{Feature, Generation, Processor, Target};

include!(concat!(env!("OUT_DIR"), "/builtins.rs"));

const PREFIX: &str = "__builtin_amdgcn_";

/// One AMDGPU builtin.
#[derive(Clone, Copy, Debug)]
pub struct BuiltinInfo {
    short_name: &'static str,
    /// In the notation that `builtins.txt` explains.
    prototype: &'static str,
    /// With commas between them.
    features: &'static str,
    pub(super) lowering: &'static str,
}

impl BuiltinInfo {
    fn parse((short_name, rest): (&'static str, &'static str)) -> Self {
        let mut columns = rest.split(' ');
        let [prototype, features, lowering] = std::array::from_fn(|_| columns.next().unwrap_or("-"));
        Self { short_name, prototype, features, lowering }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        BUILTINS.rows().map(Self::parse)
    }

    pub fn named(name: &str) -> Option<Self> {
        BUILTINS.find(name.strip_prefix(PREFIX)?).next().map(Self::parse)
    }

    pub fn name(&self) -> String {
        format!("{PREFIX}{}", self.short_name)
    }

    pub fn is_supported(&self) -> bool {
        self.lowering != "=no_instruction"
    }

    /// The name after `llvm.amdgcn.`, if it becomes one intrinsic.
    pub fn intrinsic(&self) -> Option<&'static str> {
        self.lowering.split('/').next().filter(|name| !name.starts_with(['=', '-']))
    }

    pub fn features(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.features.split(',').filter(|&feature| feature != "-")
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
        let (result, parameters) = self.types();
        let parameters: Vec<_> = parameters.map(|parameter| parameter.replace('#', "const ")).collect();
        format!("{result} {}({})", self.short_name, parameters.join(", "))
    }

    /// The types of the result and of the parameters.
    pub(super) fn types(&self) -> (&'static str, impl Iterator<Item = &'static str> + use<>) {
        let (result, parameters) =
            self.prototype.trim_end_matches(')').split_once('(').unwrap_or(("void", ""));
        (result, parameters.split(',').filter(|parameter| !parameter.is_empty()))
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
