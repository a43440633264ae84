//! Leaves unused LDS before each `local` argument, so that an overrun does not land in the next one.

use std::ops::Range;

use crate::image::Parameter;
use crate::launch::{Argument, Launch};

/// A whole row of banks, so that conflicts are as they would be with no gap.
const GAP_BYTES: usize = 256;

/// The gaps count for neither the launch's size nor its occupancy.
#[derive(Default)]
pub(crate) struct LdsGaps {
    have_room: bool,
    ranges: Vec<Range<u64>>,
}

impl LdsGaps {
    /// `used` bytes of the chip's `capacity` come before the arguments.
    pub fn for_launch(used: usize, capacity: u32, parameters: &[&Parameter], launch: &Launch) -> Self {
        let lengths = launch.arguments.iter().filter_map(|argument| match argument {
            Argument::Local(length) => Some(*length as usize),
            _ => None,
        });
        // Alignment may take as much again as a gap.
        let most = used + lengths.map(|length| length + 2 * GAP_BYTES).sum::<usize>();
        let keeps_alignment = parameters.iter().all(|parameter| parameter.pointee_align <= GAP_BYTES);
        Self { have_room: keeps_alignment && most <= capacity as usize, ranges: Vec::new() }
    }

    /// The address of an argument that would otherwise lie at `start`, after something that ends at `end`.
    pub fn place(&mut self, end: usize, start: usize) -> usize {
        if self.have_room && end > 0 {
            self.ranges.push((end + self.added()) as u64..(start + self.added() + GAP_BYTES) as u64);
        }
        start + self.added()
    }

    pub fn added(&self) -> usize {
        GAP_BYTES * self.ranges.len()
    }

    pub fn ranges(&self) -> &[Range<u64>] {
        &self.ranges
    }
}
