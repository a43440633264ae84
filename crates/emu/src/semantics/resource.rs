//! A buffer resource: its fields, its range check and its swizzle.

use wavesmith_isa::{Feature, Target};

use crate::wave::Wave;

/// What an access is compared with. The first three are fixed by the chip; from gfx10 on, the resource chooses.
#[derive(Clone, Copy)]
enum RangeCheck {
    Records,
    BytesUnlessSwizzled,
    RecordsIfIndexed,
    IndexAndOffset,
    Index,
    NotEmpty,
    Raw,
    /// gfx1250's three: none under swizzling, and else the buffer's size, perhaps with the record's.
    Never,
    Bytes,
    BytesAndStride,
}

impl RangeCheck {
    fn of(flags: u32, target: &Target) -> Self {
        if target.has(Feature::BufferRangeCheckModes) {
            [Self::IndexAndOffset, Self::Index, Self::NotEmpty, Self::Raw][flags as usize >> 28 & 3]
        } else if target.has(Feature::BufferRangeInRecords) {
            Self::Records
        } else if target.has(Feature::BufferRangeInBytes) {
            Self::BytesUnlessSwizzled
        } else {
            Self::RecordsIfIndexed
        }
    }
}

/// A buffer resource, as four SGPRs hold it.
pub(super) struct Resource {
    pub base: u64,
    pub stride: u64,
    pub records: u64,
    /// The bytes that stay together under swizzling, if it is on.
    swizzle: Option<u64>,
    /// How many records are interleaved.
    index_stride: u64,
    pub adds_lane: bool,
    check: RangeCheck,
}

impl Resource {
    pub fn read(wave: &Wave, slot: usize, target: &Target) -> Self {
        if target.has(Feature::WideBufferDescriptor) {
            return Self::wide(u128::from(wave.pair(slot + 2)) << 64 | u128::from(wave.pair(slot)));
        }
        let high = wave.scalars[slot + 1];
        let flags = wave.scalars[slot + 3];
        let swizzle = match high >> 30 {
            3 if target.has(Feature::SwizzleEnableHasSize) => Some(16),
            1 if target.has(Feature::SwizzleEnableHasSize) => Some(4),
            2 | 3 if target.has(Feature::DescriptorElementSize) => Some(2 << (flags >> 19 & 3)),
            2 | 3 => Some(4),
            _ => None,
        };
        let stride_scale =
            if target.has(Feature::BufferStrideScale) { [1, 4, 8, 32][flags as usize >> 18 & 3] } else { 1 };
        Self {
            base: wave.pair(slot) & ((1 << 48) - 1),
            stride: u64::from(high >> 16 & 0x3fff) * stride_scale,
            records: wave.scalars[slot + 2].into(),
            swizzle,
            index_stride: 8 << (flags >> 21 & 3),
            adds_lane: flags >> 23 & 1 != 0,
            check: RangeCheck::of(flags, target),
        }
    }

    /// gfx1250's layout.
    fn wide(bits: u128) -> Self {
        let field = |low: u32, width: u32| (bits >> low) as u64 & ((1 << width) - 1);
        let is_swizzled = field(124, 1) != 0;
        Self {
            base: field(0, 57),
            records: field(57, 45),
            stride: field(108, 14) * [1, 4, 8, 32][field(122, 2) as usize],
            swizzle: is_swizzled.then_some(16),
            index_stride: 32,
            adds_lane: false,
            check: match field(125, 1) {
                _ if is_swizzled => RangeCheck::Never,
                0 => RangeCheck::Bytes,
                _ => RangeCheck::BytesAndStride,
            },
        }
    }

    /// Whether the bytes up to `end` of record `index` exist. `shift` is the scalar offset.
    pub fn contains(&self, index: u64, indexed: bool, end: u64, shift: u64) -> bool {
        let in_record = index < self.records && end <= self.stride;
        use RangeCheck::*;
        match self.check {
            Records | BytesUnlessSwizzled | RecordsIfIndexed if self.adds_lane && !indexed => true,
            BytesUnlessSwizzled if self.swizzle.is_none() => {
                index * self.stride + end + shift <= self.records
            }
            BytesUnlessSwizzled | RecordsIfIndexed if indexed && self.stride != 0 => index < self.records,
            Records if self.stride != 0 => index < self.records,
            Never => true,
            BytesAndStride if end + shift > self.stride => false,
            Bytes | BytesAndStride => index * self.stride + end + shift <= self.records,
            IndexAndOffset => in_record,
            Index => index < self.records,
            NotEmpty => self.records != 0,
            Raw if self.swizzle.is_some() && self.stride != 0 => in_record,
            _ => end + shift <= self.records,
        }
    }

    pub fn offset_of(&self, index: u64, offset: u64) -> u64 {
        let Some(element) = self.swizzle else { return index * self.stride + offset };
        let group = index / self.index_stride * self.stride + offset / element * element;
        group * self.index_stride + index % self.index_stride * element + offset % element
    }
}
