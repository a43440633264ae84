//! Why an instruction cannot be encoded, or a target cannot be made.

/// The part of an instruction that an error is about.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Whole,
    Dst(u8),
    /// 3 and 4 of a scaled matrix instruction are its scales.
    Src(u8),
    /// A modifier, by its name in assembly.
    Modifier(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct EncodeError {
    pub place: Place,
    /// A whole sentence for [`Place::Whole`]; otherwise what follows the place's name.
    pub message: &'static str,
    /// A longer encoding would accept the instruction, and go wrong in the same way.
    pub affects_every_form: bool,
}

impl EncodeError {
    pub(crate) const UNSUPPORTED_HERE: &str = "is not supported by this instruction on this target";
    pub(crate) const OUT_OF_RANGE: &str = "is out of range";

    pub(crate) const fn new(place: Place, message: &'static str) -> Self {
        Self { place, message, affects_every_form: false }
    }
}

impl std::fmt::Display for EncodeError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.place {
            Place::Whole => {}
            Place::Dst(0) => f.write_str("the destination ")?,
            Place::Dst(_) => f.write_str("the second destination ")?,
            Place::Src(index) => write!(f, "source {index} ")?,
            Place::Modifier(name) => write!(f, "'{name}' ")?,
        }
        f.write_str(self.message)
    }
}

impl std::error::Error for EncodeError {}

/// Why a processor name, a triple or a list of features is no target.
#[derive(Clone, PartialEq, Eq, Debug, thiserror::Error)]
pub enum TargetError {
    #[error("unknown processor '{name}'; did you mean '{nearest}'?")]
    UnknownProcessor { name: String, nearest: &'static str },
    #[error("the triple's architecture '{0}' names no known processor")]
    UnknownArchitecture(String),
    #[error("'{0}' belongs to gfx13, which is not supported yet")]
    Gfx13(String),
    #[error("unknown feature '{name}'; did you mean '{nearest}'?")]
    UnknownFeature { name: String, nearest: &'static str },
    #[error("'{0}' in a target id must be xnack+, xnack-, sramecc+ or sramecc-")]
    BadTargetId(String),
    #[error("{processor} does not support {feature}")]
    Unsupported { processor: &'static str, feature: &'static str },
    #[error("{feature} cannot be switched off on {processor}")]
    Required { processor: &'static str, feature: &'static str },
    #[error("wavefrontsize32 and wavefrontsize64 exclude each other")]
    BothWaveSizes,
    #[error("unknown processor number {0:#x} in the ELF header")]
    UnknownElfMach(u8),
}
