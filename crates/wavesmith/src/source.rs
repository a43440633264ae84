//! An input of the compiler.

use std::borrow::Cow;
use std::path::Path;

use crate::{Error, ErrorKind};

/// What a [`Source`] is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// LLVM IR, as text or bitcode.
    Llvm,
    /// OpenCL C.
    OpenCl,
    /// The C-like part of HIP.
    Hip,
}

/// The contents of one file, and the name that diagnostics give it.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) bytes: Cow<'a, [u8]>,
    pub(crate) language: Language,
}

impl<'a> Source<'a> {
    /// The name's extension picks the language: `.cl` is OpenCL C, `.hip` is HIP, and any other is
    /// LLVM IR. `#include "…"` also looks in the name's directory.
    pub fn new(name: &'a str, contents: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self::of(name.into(), contents.as_ref().into())
    }

    /// Reads a file, whose extension picks the language as for [`Source::new`].
    pub fn read(path: impl AsRef<Path>) -> Result<Source<'static>, Error> {
        let name = path.as_ref().to_string_lossy().into_owned();
        match std::fs::read(path) {
            Ok(bytes) => Ok(Source::of(name.into(), bytes.into())),
            Err(error) => Err(Error::new(ErrorKind::Io, format!("cannot read {name}: {error}"))),
        }
    }

    fn of(name: Cow<'a, str>, bytes: Cow<'a, [u8]>) -> Self {
        let language = match name.rsplit_once('.') {
            Some((_, extension)) if extension.eq_ignore_ascii_case("cl") => Language::OpenCl,
            Some((_, extension)) if extension.eq_ignore_ascii_case("hip") => Language::Hip,
            _ => Language::Llvm,
        };
        Self { name, bytes, language }
    }

    /// Sets the language, whatever the name.
    #[must_use]
    pub fn language(self, language: Language) -> Self {
        Self { language, ..self }
    }
}
