//! Errors as values with a location. Only the `wavesmith` crate turns them into lines and carets.

crate::id! {
    /// A byte offset into the inputs of one compilation, which are numbered as if laid end to end.
    /// On an instruction it may instead be an entry of the module's [`Locations`](crate::Locations).
    pub struct Loc = "@"
}

/// Something wrong with, or unsupported in, the user's input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub loc: Loc,
    pub message: String,
    /// Further places or advice; the location may be [`Loc::NONE`].
    pub notes: Vec<(Loc, String)>,
    /// The input may well be valid, so a client can hand it to another compiler.
    pub is_unsupported: bool,
}

/// Boxed, so that the successful path returns in registers.
pub type Result<T> = std::result::Result<T, Box<Diagnostic>>;

impl Diagnostic {
    #[cold]
    pub fn error(loc: Loc, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { loc, message: message.into(), notes: Vec::new(), is_unsupported: false })
    }

    /// Marks it as a gap in wavesmith, and no fault of the input.
    #[cold]
    pub fn unsupported(mut self: Box<Self>) -> Box<Self> {
        self.is_unsupported = true;
        self
    }

    #[cold]
    pub fn note(mut self: Box<Self>, loc: Loc, message: impl Into<String>) -> Box<Self> {
        self.notes.push((loc, message.into()));
        self
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// Returns a located error from the enclosing function.
#[macro_export]
macro_rules! bail {
    ($loc:expr, $($format:tt)*) => {
        return Err($crate::Diagnostic::error($loc, format!($($format)*)))
    };
}

/// Like [`bail!`], for input that may be valid but that wavesmith cannot compile.
#[macro_export]
macro_rules! bail_unsupported {
    ($loc:expr, $($format:tt)*) => {
        return Err($crate::Diagnostic::error($loc, format!($($format)*)).unsupported())
    };
}
