//! Maps the images and samplers among a launch's arguments.

use super::Dispatch;
use crate::junk::Junk;
use crate::limits;
use crate::memory::{Owner, READ_ONLY, Region};
use crate::store::Store;
use crate::texture::{ImageLayout, ROW_ALIGNMENT};

/// Where an image argument lies.
pub(super) struct MappedImage {
    pub texels: u64,
    pub descriptor: u64,
}

/// The bytes of a row without its padding.
fn row_bytes(layout: &ImageLayout) -> usize {
    layout.size[0] as usize * layout.texel_bytes() as usize
}

/// Copies an image from the device's padded rows to packed ones.
pub(crate) fn read_rows(layout: &ImageLayout, store: &Store, texels: &mut [u8]) {
    for (index, row) in texels.chunks_mut(row_bytes(layout)).enumerate() {
        store.read_bytes(index * layout.row_pitch() as usize, row);
    }
}

impl Dispatch<'_> {
    pub(super) fn map_descriptor(&mut self, name: &str, words: &[u32], junk: &mut Junk) -> u64 {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let region =
            Region::new(format!("the descriptor of {name}"), Owner::Launch, Store::from_bytes(&bytes, junk));
        self.memory.map(region.writable_from(READ_ONLY), ROW_ALIGNMENT)
    }

    /// `texels` has no padding.
    pub(super) fn map_image(
        &mut self,
        name: &str,
        layout: &ImageLayout,
        texels: &[u8],
        junk: &mut Junk,
    ) -> Result<MappedImage, String> {
        let target = self.descriptor.target;
        layout.check(&target)?;
        let wanted = layout.rows() * row_bytes(layout) as u64;
        if texels.len() as u64 != wanted {
            return Err(format!("the image has {wanted} bytes, and {} are given", texels.len()));
        }
        let size = (layout.rows() * layout.row_pitch()) as usize;
        limits::check_region(size)?;
        let store = Store::zeroed(size).ok_or_else(|| limits::refused(size))?;
        for (index, row) in texels.chunks(row_bytes(layout)).enumerate() {
            store.write_bytes(index * layout.row_pitch() as usize, row);
        }
        let texels = self.memory.map(Region::new(name.to_owned(), Owner::Launch, store), ROW_ALIGNMENT);
        let words = layout.descriptor(texels, layout.row_pitch(), &target)?;
        Ok(MappedImage { texels, descriptor: self.map_descriptor(name, &words, junk) })
    }
}
