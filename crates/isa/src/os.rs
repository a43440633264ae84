//! The operating system of a triple.

/// The runtime that a triple names.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Os {
    #[default]
    Hsa,
    Pal,
    Mesa,
    None,
}

impl Os {
    /// Takes `amdgcn` triples, and the `amdgpu9.42` spelling of newer LLVMs.
    pub fn from_triple(triple: &str) -> Option<Self> {
        let mut parts = triple.split('-');
        parts
            .next()
            .filter(|architecture| *architecture == "amdgcn" || architecture.starts_with("amdgpu"))?;
        let os = parts
            .find_map(|part| [Self::Hsa, Self::Pal, Self::Mesa].into_iter().find(|os| os.name() == part));
        Some(os.unwrap_or(Self::None))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Hsa => "amdhsa",
            Self::Pal => "amdpal",
            Self::Mesa => "mesa3d",
            Self::None => "unknown",
        }
    }
}
