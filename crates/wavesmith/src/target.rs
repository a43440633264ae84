//! What to compile for.

use std::collections::BTreeSet;

use wavesmith_isa::Os;
use wavesmith_isa::TargetError;

use crate::{Error, ErrorKind};

/// A processor with its features, and the runtime that will load the code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub(crate) isa: wavesmith_isa::Target,
    pub(crate) os: Os,
    /// `-unaligned-access-mode` was given. The feature's bit cannot say so, since it is clear by default.
    pub(crate) asks_for_aligned_access: bool,
}

fn target_error(cause: TargetError) -> Error {
    let error = Error::new(ErrorKind::Target, &cause);
    match cause {
        TargetError::UnknownFeature { .. }
        | TargetError::BadTargetId(_)
        | TargetError::Unsupported { .. }
        | TargetError::Required { .. }
        | TargetError::BothWaveSizes => error,
        // The processor may be newer than wavesmith.
        _ => error.unsupported(),
    }
}

/// The processor in the properties of one of the Linux driver's nodes. A CPU has none.
fn processor_of_node(properties: &str) -> Option<String> {
    let version: u32 =
        properties.lines().find_map(|line| line.strip_prefix("gfx_target_version "))?.parse().ok()?;
    (version != 0).then(|| format!("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100))
}

impl Target {
    pub(crate) fn from_isa(isa: wavesmith_isa::Target, os: Os) -> Self {
        Self { isa, os, asks_for_aligned_access: false }
    }

    /// A processor such as `gfx1100`, or a target id such as `gfx90a:xnack-`, with the wave size and
    /// features that `llc` gives it, for the triple `amdgcn-amd-amdhsa`.
    pub fn new(processor: &str) -> Result<Self, Error> {
        Self::with_features(processor, "")
    }

    /// Like [`Target::new`], with features switched as by `--mattr`, such as `+cumode,-xnack`.
    pub fn with_features(processor: &str, features: &str) -> Result<Self, Error> {
        let isa = wavesmith_isa::Target::new(processor, features);
        let asks_for_aligned_access = features.split(',').any(|it| it.trim() == "-unaligned-access-mode");
        Ok(Self { isa: isa.map_err(target_error)?, os: Os::Hsa, asks_for_aligned_access })
    }

    /// The same processor for another triple, such as `amdgcn-amd-amdpal`.
    pub fn for_triple(self, triple: &str) -> Result<Self, Error> {
        let unknown =
            || Error::new(ErrorKind::Target, format!("'{triple}' is not a triple such as amdgcn-amd-amdhsa"));
        Ok(Self { os: Os::from_triple(triple).ok_or_else(unknown)?, ..self })
    }

    /// The processor that a triple with a version stands for: `gfx942` for `amdgpu9.42-amd-amdhsa`, and the
    /// generic processor of a family, as `gfx11-generic` for `amdgpu11-amd-amdhsa`. It may be one that
    /// [`Target::new`] does not know.
    pub fn processor_of_triple(triple: &str) -> Option<String> {
        let version = triple.split('-').next()?.strip_prefix("amdgpu")?;
        Some(match version.split_once('.') {
            None => match version {
                "" => return None,
                // These families have no generic processor, so LLVM takes their first.
                "6" => "gfx600".into(),
                "7" => "gfx700".into(),
                "8" => "gfx801".into(),
                major => format!("gfx{major}-generic"),
            },
            Some((major, minor)) if minor.len() == 1 => format!("gfx{major}-{minor}-generic"),
            Some((major, rest)) => match rest.strip_suffix('s') {
                Some(rest) => format!("gfx{major}{rest}-strict"),
                None => format!("gfx{major}{rest}"),
            },
        })
    }

    /// The processors of this machine's AMD GPUs, each once. As for hipcc, a list in the environment variable
    /// `HCC_AMDGPU_TARGET` takes their place.
    pub fn installed() -> Vec<String> {
        if let Ok(list) = std::env::var("HCC_AMDGPU_TARGET") {
            return list.split_terminator(',').map(String::from).collect();
        }
        let nodes = std::fs::read_dir("/sys/class/kfd/kfd/topology/nodes").into_iter().flatten().flatten();
        let properties =
            nodes.filter_map(|node| std::fs::read_to_string(node.path().join("properties")).ok());
        BTreeSet::from_iter(properties.filter_map(|text| processor_of_node(&text))).into_iter().collect()
    }

    /// Every processor, with its default wave size and features.
    pub fn all() -> impl Iterator<Item = Self> {
        let processors = wavesmith_isa::Processor::ALL.iter();
        processors.map(|processor| Self::from_isa(wavesmith_isa::Target::from_processor(processor), Os::Hsa))
    }

    /// The processor's other names, such as `fiji`.
    pub fn aliases(&self) -> impl Iterator<Item = &str> {
        self.isa.processor().code_names().map(|name| -> &str { name })
    }

    /// The bytes of LDS that a workgroup can have.
    pub fn lds_size(&self) -> u32 {
        self.isa.lds_size()
    }

    /// The most waves that one SIMD holds.
    pub fn max_occupancy(&self) -> u32 {
        self.isa.max_waves_per_simd()
    }

    /// Appends the instruction at the start of `code` to `text`, and gives its length in bytes.
    ///
    /// Bits that the hardware ignores are not shown, and its rules are not checked. Gives none, and
    /// appends nothing, for an unknown opcode or operand.
    pub fn disassemble(&self, code: &[u8], text: &mut String) -> Option<usize> {
        let (inst, len) = wavesmith_isa::decode(code, &self.isa)?;
        let groups = [&inst.dst[..], &inst.src, &inst.dual.src, &inst.matrix.scale];
        // Without early exits, this needs no branch.
        if groups.into_iter().flatten().fold(false, |found, operand| found | operand.is_reserved()) {
            return None;
        }
        wavesmith_isa::print(&inst, &self.isa, text);
        Some(len)
    }

    /// The processor's name, such as `gfx1100`.
    pub fn processor(&self) -> &str {
        self.isa.processor().name
    }

    /// The number of lanes in a wave: 32 or 64.
    pub fn wave_size(&self) -> u32 {
        self.isa.wave_size()
    }
}

/// Prints the target id, such as `gfx90a:xnack-`.
impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.isa.id())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_drivers_versions_name_processors() {
        let named =
            |version| super::processor_of_node(&format!("simd_count 4\ngfx_target_version {version}\n"));
        assert_eq!([90010, 110000, 0].map(named), [Some("gfx90a".into()), Some("gfx1100".into()), None]);
    }
}
