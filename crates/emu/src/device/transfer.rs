//! The host's reads, writes, fills and copies of a device's memory. Each is checked whole before it starts.

use super::Device;
use crate::fault::Error;
use crate::memory::{Owner, Region};

/// A fill or a copy goes through a buffer of about this size.
const CHUNK_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Read,
    Write,
}

/// Bytes that lie in one region.
#[derive(Clone, Copy)]
struct Extent<'a> {
    region: &'a Region,
    /// In the region's store.
    offset: usize,
}

impl Extent<'_> {
    /// The offset, the size and the uninitialised bits of each word that has any, in `len` bytes from `start` on.
    fn unset_words(self, start: usize, len: usize) -> Vec<(usize, usize, u32)> {
        let Some(written) = &self.region.store.written else { return Vec::new() };
        let words = (start..start + len).step_by(4).map(|at| (at, 4.min(start + len - at)));
        words
            .map(|(at, size)| (at, size, written.unset_bits(self.offset + at, size)))
            .filter(|it| it.2 != 0)
            .collect()
    }
}

impl Device {
    fn extent(&self, what: &str, address: u64, size: usize, usage: Use) -> Result<Extent<'_>, Error> {
        // The host sets a module's constants, which kernels may only read.
        let allows =
            |it: &&Region| usage == Use::Read || it.owner == Owner::Module || it.is_writable(address);
        let region = self.memory.region_at(address).filter(allows).filter(|region| size <= region.len);
        region
            .and_then(|region| Some(Extent { region, offset: region.locate(address, size, 1)? }))
            .ok_or_else(|| {
                let trap = self.memory.refusal(what, address, size);
                Error::Misuse(trap.check, trap.message)
            })
    }

    /// Fails unless the bytes lie in one region. `what` is the use that the message names.
    pub fn check_extent(&self, what: &str, address: u64, size: usize) -> Result<(), Error> {
        if size == 0 { Ok(()) } else { self.extent(what, address, size, Use::Read).map(drop) }
    }

    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        if !bytes.is_empty() {
            let Extent { region, offset } = self.extent("a copy", address, bytes.len(), Use::Read)?;
            region.store.read_bytes(offset, bytes);
        }
        Ok(())
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        if !bytes.is_empty() {
            let Extent { region, offset } = self.extent("a copy", address, bytes.len(), Use::Write)?;
            region.store.write_bytes(offset, bytes);
        }
        Ok(())
    }

    /// Repeats `pattern` over `size` bytes.
    pub fn fill(&mut self, address: u64, size: usize, pattern: &[u8]) -> Result<(), Error> {
        if size == 0 || pattern.is_empty() {
            return Ok(());
        }
        let Extent { region, offset } = self.extent("a fill", address, size, Use::Write)?;
        let chunk = pattern.repeat(size.min(CHUNK_BYTES).div_ceil(pattern.len()));
        for done in (0..size).step_by(chunk.len()) {
            region.store.write_bytes(offset + done, &chunk[..chunk.len().min(size - done)]);
        }
        Ok(())
    }

    /// The two stretches may overlap.
    pub fn copy(&mut self, to: u64, from: u64, size: usize) -> Result<(), Error> {
        if size == 0 {
            return Ok(());
        }
        let source = self.extent("a copy", from, size, Use::Read)?;
        let destination = self.extent("a copy", to, size, Use::Write)?;
        let mut buffer = vec![0; size.min(CHUNK_BYTES)];
        let copy_chunk = |done: usize| {
            let chunk = &mut buffer[..CHUNK_BYTES.min(size - done)];
            source.region.store.read_bytes(source.offset + done, chunk);
            let unset = source.unset_words(done, chunk.len());
            destination.region.store.write_bytes(destination.offset + done, chunk);
            if let Some(written) = &destination.region.store.written {
                unset
                    .into_iter()
                    .for_each(|(at, size, bits)| written.note(destination.offset + at, size, bits));
            }
        };
        let starts = (0..size).step_by(CHUNK_BYTES);
        if to < from {
            starts.for_each(copy_chunk)
        } else {
            starts.rev().for_each(copy_chunk)
        }
        Ok(())
    }
}
