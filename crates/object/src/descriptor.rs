//! The 64 bytes from which the command processor starts a kernel.

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct KernelDescriptor {
    pub group_segment_size: u32,
    pub private_segment_size: u32,
    pub kernarg_size: u32,
    /// From the descriptor to the code. It is 0 until the object is linked.
    pub entry_offset: i64,
    // Each `Field` lies in one of these.
    pub rsrc1: u32,
    pub rsrc2: u32,
    pub rsrc3: u32,
    /// The code properties in the low half, and the preloaded arguments in the high half.
    pub properties: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Word {
    Rsrc1,
    Rsrc2,
    Rsrc3,
    Properties,
}

/// A bit field of a descriptor. Which ones a processor has is its user's concern.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Field {
    word: Word,
    shift: u8,
    width: u8,
}

macro_rules! fields {
    ($($word:ident { $($(#[$meta:meta])* $name:ident = $shift:literal + $width:literal,)* })*) => {
        impl Field {
            $($($(#[$meta])* pub const $name: Self = Self { word: Word::$word, shift: $shift, width: $width };)*)*
        }
    };
}

fields! {
    Rsrc1 {
        /// In granules, less one; so is `SGPR_BLOCKS`.
        VGPR_BLOCKS = 0 + 6,
        SGPR_BLOCKS = 6 + 4,
        ROUND_MODE_32 = 12 + 2,
        ROUND_MODE_16_64 = 14 + 2,
        /// 0 flushes inputs and results; 3 flushes nothing.
        DENORM_MODE_32 = 16 + 2,
        DENORM_MODE_16_64 = 18 + 2,
        DX10_CLAMP = 21 + 1,
        /// Takes the place of `DX10_CLAMP` from GFX12 on.
        ROUND_ROBIN = 21 + 1,
        IEEE_MODE = 23 + 1,
        FP16_OVERFLOW = 26 + 1,
        WGP_MODE = 29 + 1,
        MEMORY_ORDERED = 30 + 1,
        FORWARD_PROGRESS = 31 + 1,
    }
    Rsrc2 {
        PRIVATE_SEGMENT = 0 + 1,
        USER_SGPR_COUNT = 1 + 5,
        /// Takes the place of `USER_SGPR_COUNT` on gfx125x.
        WIDE_USER_SGPR_COUNT = 1 + 6,
        WORKGROUP_ID_X = 7 + 1,
        WORKGROUP_ID_Y = 8 + 1,
        WORKGROUP_ID_Z = 9 + 1,
        WORKGROUP_INFO = 10 + 1,
        /// The last dimension whose work-item id is given.
        WORKITEM_ID = 11 + 2,
        EXCEPTION_INVALID = 24 + 1,
        EXCEPTION_DENORMAL = 25 + 1,
        EXCEPTION_DIVIDE_BY_ZERO = 26 + 1,
        EXCEPTION_OVERFLOW = 27 + 1,
        EXCEPTION_UNDERFLOW = 28 + 1,
        EXCEPTION_INEXACT = 29 + 1,
        EXCEPTION_INT_DIVIDE_BY_ZERO = 30 + 1,
    }
    Rsrc3 {
        /// Where the AGPRs start, in fours, less one.
        ACCUM_OFFSET = 0 + 6,
        TG_SPLIT = 16 + 1,
        SHARED_VGPR_COUNT = 0 + 4,
        INST_PREF_SIZE_GFX11 = 4 + 6,
        INST_PREF_SIZE_GFX12 = 4 + 8,
        NAMED_BARRIER_COUNT = 14 + 3,
    }
    Properties {
        PRIVATE_SEGMENT_BUFFER = 0 + 1,
        DISPATCH_PTR = 1 + 1,
        QUEUE_PTR = 2 + 1,
        KERNARG_SEGMENT_PTR = 3 + 1,
        DISPATCH_ID = 4 + 1,
        FLAT_SCRATCH_INIT = 5 + 1,
        PRIVATE_SEGMENT_SIZE = 6 + 1,
        WAVE32 = 10 + 1,
        USES_DYNAMIC_STACK = 11 + 1,
        /// In dwords, as is `PRELOAD_OFFSET`.
        PRELOAD_LENGTH = 16 + 7,
        PRELOAD_OFFSET = 23 + 9,
    }
}

impl Field {
    pub const fn max(self) -> u32 {
        (1 << self.width) - 1
    }
}

impl KernelDescriptor {
    pub const SIZE: usize = 64;
    /// Where `entry_offset` lies.
    pub const ENTRY_OFFSET: usize = 16;

    fn word(&mut self, field: Field) -> &mut u32 {
        match field.word {
            Word::Rsrc1 => &mut self.rsrc1,
            Word::Rsrc2 => &mut self.rsrc2,
            Word::Rsrc3 => &mut self.rsrc3,
            Word::Properties => &mut self.properties,
        }
    }

    pub fn get(mut self, field: Field) -> u32 {
        *self.word(field) >> field.shift & field.max()
    }

    /// `value` must be at most [`Field::max`].
    pub fn set(&mut self, field: Field, value: impl Into<u32>) {
        let value = value.into();
        let word = self.word(field);
        assert!(value <= field.max(), "{value} does not fit {field:?}");
        *word = *word & !(field.max() << field.shift) | value << field.shift;
    }

    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        let mut words = [0; Self::SIZE / 4];
        words[..3].copy_from_slice(&[self.group_segment_size, self.private_segment_size, self.kernarg_size]);
        words[4..6].copy_from_slice(&[self.entry_offset as u32, (self.entry_offset >> 32) as u32]);
        words[11..15].copy_from_slice(&[self.rsrc3, self.rsrc1, self.rsrc2, self.properties]);
        std::array::from_fn(|index| words[index / 4].to_le_bytes()[index % 4])
    }

    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
        let word = |index: usize| u32::from_le_bytes(std::array::from_fn(|byte| bytes[4 * index + byte]));
        Self {
            group_segment_size: word(0),
            private_segment_size: word(1),
            kernarg_size: word(2),
            entry_offset: i64::from(word(5)) << 32 | i64::from(word(4)),
            rsrc3: word(11),
            rsrc1: word(12),
            rsrc2: word(13),
            properties: word(14),
        }
    }
}
