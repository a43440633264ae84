//! Lays out a kernel's explicit and hidden arguments, and maps the buffers among them.

use std::fmt;

use wavesmith_support::demangled;

use super::{Dispatch, put};
use crate::image::{Kernel, Parameter};
use crate::junk::Junk;
use crate::launch::{Argument, Launch};
use crate::lds_gaps::LdsGaps;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::store::Store;

const MAX_KERNARG_BYTES: usize = 1 << 20;

/// What messages call an argument.
#[derive(Clone, Copy)]
struct Name<'a> {
    index: usize,
    parameter: &'a Parameter,
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "argument {}", self.index)?;
        self.parameter.name.iter().try_for_each(|name| write!(f, " ({name})"))
    }
}

impl Dispatch<'_> {
    pub(super) fn kernargs(
        &mut self,
        kernel: &Kernel,
        launch: &Launch,
        queue: u64,
        junk: &mut Junk,
    ) -> Result<Vec<u8>, String> {
        let end = kernel
            .parameters
            .iter()
            .map(|it| it.offset.saturating_add(it.size))
            .fold(kernel.kernarg_bytes, usize::max);
        let end = end.max(launch.packed.map_or(0, <[u8]>::len));
        if end > MAX_KERNARG_BYTES {
            return Err(format!("the emulator's limit is {MAX_KERNARG_BYTES} bytes of arguments"));
        }
        // The runtime hands out whole cache lines, and compilers read past the last argument.
        let mut bytes: Vec<u8> = (0..end.next_multiple_of(64)).map(|_| junk.word() as u8).collect();
        let (hidden, explicit): (Vec<_>, Vec<_>) = kernel.parameters.iter().partition(|it| it.is_hidden());
        if let Some(packed) = launch.packed {
            let needed = explicit.iter().map(|it| it.offset + it.size).max().unwrap_or(0);
            if packed.len() < needed {
                let name = demangled(&kernel.name);
                return Err(format!("{name} takes {needed} bytes of arguments, not {}", packed.len()));
            }
            bytes[..packed.len()].copy_from_slice(packed);
        } else if explicit.len() != launch.arguments.len() {
            let name = demangled(&kernel.name);
            let wanted = explicit.len();
            let given = launch.arguments.len();
            return Err(format!(
                "{name} takes {wanted} argument{}, not {given}",
                if wanted == 1 { "" } else { "s" }
            ));
        }
        self.lds_gaps =
            LdsGaps::for_launch(self.lds_bytes, self.descriptor.target.lds_size(), &explicit, launch);
        for (index, (parameter, argument)) in explicit.into_iter().zip(&launch.arguments).enumerate() {
            let address = self.pass(Name { index, parameter }, parameter, argument, &mut bytes, junk)?;
            self.buffers.push(address);
        }
        for parameter in hidden {
            bytes[parameter.offset..][..parameter.size].fill(0);
            put(
                &mut bytes,
                parameter.offset,
                parameter.size,
                self.hidden(&parameter.kind["hidden_".len()..], queue),
            );
        }
        Ok(bytes)
    }

    /// Writes one explicit argument, and returns its address if it is a buffer or an image.
    fn pass(
        &mut self,
        name: Name,
        parameter: &Parameter,
        argument: &Argument,
        bytes: &mut [u8],
        junk: &mut Junk,
    ) -> Result<Option<u64>, String> {
        let offset = parameter.offset;
        let size = parameter.size;
        let is_local = parameter.kind == "dynamic_shared_pointer";
        let contents: &[u8] = match argument {
            Argument::Value(value)
                if value.len() > size || (value.len() < size && !is_padded(value.len(), size)) =>
            {
                return Err(format!("{name} has {size} bytes, and the value given has {}", value.len()));
            }
            Argument::Value(value) => {
                bytes[offset..][..value.len()].copy_from_slice(value);
                return Ok(None);
            }
            Argument::Null => {
                bytes[offset..][..size].fill(if is_local { 0xff } else { 0 });
                return Ok(None);
            }
            Argument::Local(_) if size != 4 => return Err(format!("{name} is not a pointer to LDS")),
            Argument::Local(length) => {
                let start = self.lds_bytes.next_multiple_of(parameter.pointee_align.clamp(16, 1 << 16));
                put(bytes, offset, size, self.lds_gaps.place(self.lds_bytes, start) as u64);
                self.lds_bytes = start + *length as usize;
                return Ok(None);
            }
            _ if size != 8 => {
                return Err(format!("{name} has {size} bytes, so it is not a pointer to a buffer"));
            }
            Argument::Image(layout, texels) => {
                let image = self
                    .map_image(&name.to_string(), layout, texels, junk)
                    .map_err(|problem| format!("{name}: {problem}"))?;
                put(bytes, offset, size, image.descriptor);
                return Ok(Some(image.texels));
            }
            Argument::Sampler(_) if parameter.kind != "sampler" => {
                return Err(format!("{name} is not a sampler"));
            }
            Argument::Sampler(sampler) => {
                let words = sampler.descriptor(&self.descriptor.target);
                put(bytes, offset, size, self.map_descriptor(&name.to_string(), &words, junk));
                return Ok(None);
            }
            Argument::Input(contents) => contents,
            Argument::Buffer(contents) => contents,
        };
        let address = self.map_buffer(name.to_string(), Store::from_bytes(contents, junk));
        put(bytes, offset, size, address);
        Ok(Some(address))
    }

    /// Global offsets and the buffers of services that are not there are all zero.
    fn hidden(&self, kind: &str, queue: u64) -> u64 {
        let axis = || usize::from(kind.ends_with("_y")) + 2 * usize::from(kind.ends_with("_z"));
        match kind {
            _ if kind.starts_with("block_count") => self.whole_workgroups(axis()).into(),
            _ if kind.starts_with("remainder") => self.remainder[axis()].into(),
            _ if kind.starts_with("group_size") => self.block[axis()].into(),
            "grid_dims" => self.dimensions(),
            "dynamic_lds_size" => self.lds_bytes as u64 - u64::from(self.descriptor.lds_bytes),
            "shared_base" => SHARED_APERTURE >> 32,
            "private_base" => PRIVATE_APERTURE >> 32,
            "queue_ptr" => queue,
            "printf_buffer" => self.printf_buffer.unwrap_or(0),
            "hostcall_buffer" => self.host.as_ref().map_or(0, |host| host.buffer),
            "heap_v1" => self.heap.map_or(0, |heap| heap.books),
            "multigrid_sync_arg" => self.grid_barrier.unwrap_or(0),
            _ => 0,
        }
    }
}

/// A vector of three elements takes the room of four.
fn is_padded(given: usize, size: usize) -> bool {
    given * 4 == size * 3
}
