//! The files of one compilation, which give each [`Loc`] its meaning.

use std::borrow::Cow;

use crate::{Diagnostic, Loc, Result};

/// Text that starts with a byte-order mark, as UTF-8 without one. Other files stay as they are, since the
/// bytes of a string literal are data.
pub fn decoded(file: Cow<[u8]>) -> Cow<[u8]> {
    match encoding_rs::Encoding::for_bom(&file) {
        Some((encoding, _)) => encoding.decode(&file).0.into_owned().into_bytes().into(),
        None => file,
    }
}

pub struct SourceFile<'a> {
    pub name: Cow<'a, str>,
    pub bytes: Cow<'a, [u8]>,
    /// The location of its first byte.
    pub base: Loc,
    /// The `#include` that brought it in, or none.
    pub included_at: Loc,
}

#[derive(Default)]
pub struct Sources<'a> {
    files: Vec<SourceFile<'a>>,
}

impl<'a> Sources<'a> {
    /// Locations from here on belong to no file. They are entries of [`Locations`](crate::Locations).
    pub const LIMIT: u32 = 1 << 31;

    /// Adds a file, [`decoded`].
    pub fn add(
        &mut self,
        name: Cow<'a, str>,
        bytes: Cow<'a, [u8]>,
        included_at: Loc,
    ) -> Result<&SourceFile<'a>> {
        let bytes = decoded(bytes);
        // The end of a file is a location too.
        let base = self.files.last().map_or(0, |last| last.base.index() + last.bytes.len() + 1);
        if base + bytes.len() >= Self::LIMIT as usize {
            return Err(Diagnostic::error(included_at, format!("with {name}, the input exceeds 2 GiB")));
        }
        self.files.push(SourceFile { name, bytes, base: Loc::new(base), included_at });
        Ok(&self.files[self.files.len() - 1])
    }

    pub fn files(&self) -> &[SourceFile<'a>] {
        &self.files
    }

    /// The file that holds `loc`, and the offset in it.
    pub fn find(&self, loc: Loc) -> Option<(&SourceFile<'a>, usize)> {
        let file = self.files[..self.files.partition_point(|file| file.base <= loc)].last()?;
        let offset = loc.index() - file.base.index();
        (offset <= file.bytes.len()).then_some((file, offset))
    }
}
