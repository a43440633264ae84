//! Finds the code objects in clang offload bundles, alone or inside a host program.

use std::io::Read;
use std::mem::offset_of;

use wavesmith_support::MAX_OBJECT_BYTES;

use crate::{Error, Object};

const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
/// A file's bundles may unpack to this many times its size, or to [`MAX_OBJECT_BYTES`] if that is more.
const MAX_COMPRESSION: u64 = 256;

/// The file itself if it is a code object, or else each AMD GPU entry of the bundles in it.
pub fn code_objects(file: &[u8]) -> Result<Vec<Object>, Error> {
    match Object::read(file) {
        Err(Error::NotCodeObject) => {}
        object => return Ok(vec![object?]),
    }
    let mut objects = Vec::new();
    add_bundles(file, &mut objects)?;
    let limit = MAX_OBJECT_BYTES.max(MAX_COMPRESSION * file.len() as u64);
    let mut left = limit;
    for start in memchr::memmem::find_iter(file, COMPRESSED_MAGIC) {
        let packed = Packed::read(&file[start + COMPRESSED_MAGIC.len()..]);
        if let Some(packed) = &packed {
            left = left.checked_sub(packed.size).ok_or_else(|| {
                Error::TooLarge(format!("its bundles unpack to more than {} MiB", limit >> 20))
            })?;
        }
        match packed.and_then(Packed::unpack) {
            Some(bundle) => add_bundles(&bundle, &mut objects)?,
            None if start == 0 => return Err(Error::Damaged("its bundle does not decompress".into())),
            None => {}
        }
    }
    if objects.is_empty() { Err(Error::NotCodeObject) } else { Ok(objects) }
}

/// A compressed bundle.
struct Packed<'a> {
    is_zstd: bool,
    /// When it is unpacked.
    size: u64,
    stream: &'a [u8],
}

impl<'a> Packed<'a> {
    /// After the magic come a version, a method, the sizes with and without compression, and a hash.
    fn read(mut rest: &'a [u8]) -> Option<Self> {
        const ZLIB: u64 = 0;
        const ZSTD: u64 = 1;
        let mut number = |bytes: usize| {
            Some(rest.split_off(..bytes)?.iter().rfold(0, |high, &low| high << 8 | u64::from(low)))
        };
        let version = number(2)?;
        let method = number(2)?;
        let (compressed_width, width) = *[(0, 4), (4, 4), (8, 8)].get((version as usize).wrapping_sub(1))?;
        let _ = number(compressed_width)?;
        let size = number(width)?;
        let _ = number(8)?;
        matches!(method, ZLIB | ZSTD).then_some(Self { is_zstd: method == ZSTD, size, stream: rest })
    }

    fn unpack(self) -> Option<Vec<u8>> {
        let mut bundle = Vec::new();
        if self.is_zstd {
            let decoder = ruzstd::decoding::StreamingDecoder::new(self.stream).ok()?;
            decoder.take(self.size).read_to_end(&mut bundle).ok()?;
        } else {
            let size = self.size.try_into().ok()?;
            bundle = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(self.stream, size).ok()?;
        }
        (bundle.len() as u64 == self.size).then_some(bundle)
    }
}

fn add_bundles(file: &[u8], objects: &mut Vec<Object>) -> Result<(), Error> {
    let mut left = file.len();
    for start in memchr::memmem::find_iter(file, MAGIC) {
        // Within a program, the magic may be only a string.
        let entries = match entries(&file[start..]) {
            None if start == 0 => return Err(Error::Damaged("its bundle is cut short".into())),
            entries => entries.unwrap_or_default(),
        };
        for entry in entries {
            left = left
                .checked_sub(entry.len())
                .ok_or_else(|| Error::Damaged("the files in its bundle overlap".into()))?;
            match Object::read(entry) {
                Err(Error::NotCodeObject) => {}
                object => objects.push(object?),
            }
        }
    }
    Ok(())
}

/// The bundle that `file` holds, if it is a compressed one.
pub fn unpacked_bundle(file: &[u8]) -> Option<Vec<u8>> {
    let packed = Packed::read(file.strip_prefix(COMPRESSED_MAGIC)?)?;
    (packed.size <= MAX_OBJECT_BYTES.max(MAX_COMPRESSION * file.len() as u64)).then(|| packed.unpack())?
}

/// The size of an ELF file or a bundle, from its headers. `prefix` gives the first so many bytes, and is not asked
/// for more than those so far have shown to be there.
pub fn file_size<'a>(prefix: impl Fn(usize) -> &'a [u8]) -> Option<usize> {
    const LARGEST_FILE: usize = u32::MAX as usize;
    let number = |offset: usize, size: usize| {
        let end = offset.checked_add(size).filter(|&end| end <= LARGEST_FILE)?;
        Some(prefix(end)[offset..].iter().rfold(0, |high, &low| high << 8 | usize::from(low)))
    };
    let starts_with = |magic: &[u8]| (1..=magic.len()).all(|len| prefix(len) == &magic[..len]);
    let mut end = 0;
    if starts_with(&object::elf::ELFMAG) {
        use object::elf::{FileHeader64, SHT_NOBITS, SectionHeader64};
        type File = FileHeader64<object::LittleEndian>;
        type Section = SectionHeader64<object::LittleEndian>;
        let table = number(offset_of!(File, e_shoff), 8)?;
        for index in 0..number(offset_of!(File, e_shnum), 2)? {
            let header = table.checked_add(index * size_of::<Section>()).filter(|&it| it < LARGEST_FILE)?;
            end = end.max(header + size_of::<Section>());
            if number(header + offset_of!(Section, sh_type), 4)? != SHT_NOBITS as usize {
                let start = number(header + offset_of!(Section, sh_offset), 8)?;
                end = end.max(start.checked_add(number(header + offset_of!(Section, sh_size), 8)?)?);
            }
        }
    } else if starts_with(MAGIC) {
        let mut entry = MAGIC.len() + 8;
        for _ in 0..number(MAGIC.len(), 8)? {
            end = end.max(number(entry, 8)?.checked_add(number(entry + 8, 8)?)?);
            entry = (entry + 24).checked_add(number(entry + 16, 8)?)?;
        }
        end = end.max(entry);
    } else if starts_with(COMPRESSED_MAGIC) {
        // The first version does not state its size.
        end = number(8, *[4, 8].get(number(4, 2)?.checked_sub(2)?)?)?;
    }
    (1..=LARGEST_FILE).contains(&end).then_some(end)
}

/// The files in a bundle, if `file` is a whole one.
pub fn bundled_files(file: &[u8]) -> Option<Vec<&[u8]>> {
    file.starts_with(MAGIC).then(|| entries(file))?
}

/// The same, each after its name, such as `hipv4-amdgcn-amd-amdhsa--gfx942`.
pub fn bundled_entries(file: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    file.starts_with(MAGIC).then(|| named_entries(file))?
}

/// The files in an archive, if `file` is one.
pub fn archive_members(file: &[u8]) -> Option<Vec<&[u8]>> {
    let archive = object::read::archive::ArchiveFile::parse(file).ok()?;
    archive.members().map(|member| member.ok()?.data(file).ok()).collect()
}

fn entries(bundle: &[u8]) -> Option<Vec<&[u8]>> {
    Some(named_entries(bundle)?.into_iter().map(|(_, file)| file).collect())
}

/// A count follows the magic, and then each entry's offset, size and name.
fn named_entries(bundle: &[u8]) -> Option<Vec<(&[u8], &[u8])>> {
    fn number(rest: &mut &[u8]) -> Option<usize> {
        u64::from_le_bytes(*rest.split_off(..8)?.first_chunk()?).try_into().ok()
    }
    let mut rest = &bundle[MAGIC.len()..];
    let entries = (0..number(&mut rest)?).map(|_| {
        let offset = number(&mut rest)?;
        let size = number(&mut rest)?;
        let name_len = number(&mut rest)?;
        Some((rest.split_off(..name_len)?, bundle.get(offset..)?.get(..size)?))
    });
    entries.collect()
}
