//! Finds the code objects in clang offload bundles, alone or inside a host program.

use crate::{Error, Object};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";

/// The file itself if it is a code object, or else each AMD GPU entry of the bundles in it.
pub fn code_objects(file: &[u8]) -> Result<Vec<Object>, Error> {
    match Object::read(file) {
        Err(Error::NotCodeObject) => {}
        object => return Ok(vec![object?]),
    }
    if file.starts_with(COMPRESSED_MAGIC) {
        return Err(Error::Unsupported(
            "a compressed offload bundle (build without --offload-compress)".into(),
        ));
    }
    let mut objects = Vec::new();
    for start in memchr::memmem::find_iter(file, MAGIC) {
        // Within a program, the magic may be only a string.
        let entries = match entries(&file[start..]) {
            None if start == 0 => return Err(Error::Damaged("its bundle is cut short".into())),
            entries => entries.unwrap_or_default(),
        };
        for entry in entries {
            match Object::read(entry) {
                Err(Error::NotCodeObject) => {}
                object => objects.push(object?),
            }
        }
    }
    if objects.is_empty() { Err(Error::NotCodeObject) } else { Ok(objects) }
}

/// The files in a bundle, if `file` is a whole one.
pub fn bundled_files(file: &[u8]) -> Option<Vec<&[u8]>> {
    file.starts_with(MAGIC).then(|| entries(file))?
}

/// A count follows the magic, and then each entry's offset, size and name.
fn entries(bundle: &[u8]) -> Option<Vec<&[u8]>> {
    fn number(rest: &mut &[u8]) -> Option<usize> {
        u64::from_le_bytes(*rest.split_off(..8)?.first_chunk()?).try_into().ok()
    }
    let mut rest = &bundle[MAGIC.len()..];
    let entries = (0..number(&mut rest)?).map(|_| {
        let (offset, size, name_len) = (number(&mut rest)?, number(&mut rest)?, number(&mut rest)?);
        rest.split_off(..name_len)?;
        bundle.get(offset..)?.get(..size)
    });
    entries.collect()
}
