//! An input of the compiler.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use wavesmith_support::{Loc, SourceFile, Sources};

use crate::Error;

const USUAL_BYTES: usize = 64 << 10;

/// What a [`Source`] is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Language {
    /// LLVM IR, as text or bitcode.
    Llvm,
    /// OpenCL C.
    OpenCl,
    /// HIP C++.
    Hip,
}

/// The contents of one file, and the name that diagnostics give it. Text is UTF-8, or UTF-16 with a
/// byte-order mark.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) bytes: Cow<'a, [u8]>,
    pub(crate) language: Language,
}

impl<'a> Source<'a> {
    /// The name's extension picks the language: `.cl` is OpenCL C, `.hip`, `.cu` and `.cuh` are HIP, and any
    /// other is LLVM IR. `#include "…"` also looks in the name's directory.
    pub fn new(name: &'a str, contents: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self::of(name.into(), contents.as_ref().into())
    }

    /// Reads a file, whose extension picks the language as for [`Source::new`].
    pub fn read(path: impl AsRef<Path>) -> Result<Source<'static>, Error> {
        let name = path.as_ref().to_string_lossy().into_owned();
        Source::read_from(name, File::open(path))
    }

    /// Stops at the most that a compilation can hold, since a pipe or a device may never end.
    pub(crate) fn read_from(name: String, input: io::Result<impl Read>) -> Result<Source<'static>, Error> {
        // Most inputs then take one call.
        let mut bytes = Vec::with_capacity(USUAL_BYTES);
        match input.and_then(|input| input.take(Sources::LIMIT.into()).read_to_end(&mut bytes)) {
            Ok(len) if len < Sources::LIMIT as usize => Ok(Source::of(name.into(), bytes.into())),
            Ok(_) => Err(Error::unreadable(name, "it exceeds 2 GiB")),
            Err(error) => Err(Error::unreadable(name, error)),
        }
    }

    pub(crate) fn add_to<'s, 'b>(
        &'b self,
        sources: &'s mut Sources<'b>,
    ) -> wavesmith_support::Result<&'s SourceFile<'b>> {
        sources.add((*self.name).into(), (*self.bytes).into(), Loc::NONE)
    }

    fn of(name: Cow<'a, str>, bytes: Cow<'a, [u8]>) -> Self {
        let language = match name.rsplit_once('.') {
            Some((_, extension)) if extension.eq_ignore_ascii_case("cl") => Language::OpenCl,
            Some((_, extension))
                if ["hip", "cu", "cuh"].iter().any(|it| extension.eq_ignore_ascii_case(it)) =>
            {
                Language::Hip
            }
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
