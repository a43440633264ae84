//! Lays out a kernel's explicit and hidden arguments, and maps the buffers among them.

use wavesmith_support::demangled;

use super::{Dispatch, put};
use crate::image::{Kernel, Parameter};
use crate::junk::Junk;
use crate::launch::{Argument, Launch};
use crate::memory::{MAX_REGIONS, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::store::Store;

const MAX_KERNARG_BYTES: usize = 1 << 20;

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
        if end > MAX_KERNARG_BYTES || launch.arguments.len() + 5 > MAX_REGIONS {
            let count = MAX_REGIONS - 5;
            return Err(format!(
                "the emulator's limit is {count} arguments, of {MAX_KERNARG_BYTES} bytes in all"
            ));
        }
        // The runtime hands out whole cache lines, and compilers read past the last argument.
        let mut bytes: Vec<u8> = (0..end.next_multiple_of(64)).map(|_| junk.word() as u8).collect();
        let (hidden, explicit): (Vec<_>, Vec<_>) =
            kernel.parameters.iter().partition(|it| it.kind.starts_with("hidden_"));
        if explicit.len() != launch.arguments.len() {
            let name = demangled(&kernel.name);
            let wanted = explicit.len();
            let given = launch.arguments.len();
            return Err(format!(
                "{name} takes {wanted} argument{}, not {given}",
                if wanted == 1 { "" } else { "s" }
            ));
        }
        for (index, (parameter, argument)) in explicit.into_iter().zip(&launch.arguments).enumerate() {
            let name = match &parameter.name {
                Some(name) => format!("argument {index} ({name})"),
                None => format!("argument {index}"),
            };
            let address = self.pass(name, parameter, argument, &mut bytes, junk)?;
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

    /// Writes one explicit argument, and returns its address if it is a buffer.
    fn pass(
        &mut self,
        name: String,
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
                self.lds_bytes = start + *length as usize;
                put(bytes, offset, size, start as u64);
                return Ok(None);
            }
            _ if size != 8 => {
                return Err(format!("{name} has {size} bytes, so it is not a pointer to a buffer"));
            }
            Argument::Input(contents) => contents,
            Argument::Buffer(contents) => contents,
        };
        let address = self.memory.map_buffer(name, Store::from_bytes(contents, junk));
        put(bytes, offset, size, address);
        Ok(Some(address))
    }

    /// Remainders, global offsets and the buffers of services that are not there are all zero.
    fn hidden(&self, kind: &str, queue: u64) -> u64 {
        let axis = || usize::from(kind.ends_with("_y")) + 2 * usize::from(kind.ends_with("_z"));
        match kind {
            _ if kind.starts_with("block_count") => self.grid[axis()].into(),
            _ if kind.starts_with("group_size") => self.block[axis()].into(),
            "grid_dims" => self.dimensions(),
            "dynamic_lds_size" => self.lds_bytes as u64 - u64::from(self.descriptor.lds_bytes),
            "shared_base" => SHARED_APERTURE >> 32,
            "private_base" => PRIVATE_APERTURE >> 32,
            "queue_ptr" => queue,
            "printf_buffer" => self.printf_buffer.unwrap_or(0),
            _ => 0,
        }
    }
}

/// A vector of three elements takes the room of four.
fn is_padded(given: usize, size: usize) -> bool {
    given * 4 == size * 3
}
