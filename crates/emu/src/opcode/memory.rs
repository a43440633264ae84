//! Loads and stores: what they move, and how they find it.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Direction {
    Load,
    Store,
}

/// What each lane moves.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Data {
    U8,
    I8,
    U16,
    I16,
    Words(u8),
}

impl Data {
    pub fn bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::Words(count) => 4 * usize::from(count),
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16)
    }
}

/// The part of a register that holds a value.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Portion {
    Whole,
    Low,
    High,
}

/// A load or a store that does not convert its data.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    pub direction: Direction,
    pub data: Data,
    pub portion: Portion,
}

/// A buffer load or store that converts an element to or from its format.
#[derive(Clone, Copy)]
pub(crate) struct Formatted {
    pub direction: Direction,
    pub components: u8,
    /// Where the first component lies. Unless it is a whole register, the components have 16 bits.
    pub portion: Portion,
}

/// How an LDS instruction finds its addresses.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum LdsAddressing {
    /// A VGPR plus an offset in bytes.
    Single,
    /// A VGPR plus each of two offsets, which count elements.
    Pair,
    /// As [`Self::Pair`], with offsets that count 64 elements.
    WidePair,
    /// `m0` plus an offset plus four times the lane's number.
    ByLane,
    /// An atomic that takes its data from a second address.
    DataInMemory,
}

/// Block moves and transposing loads are not among these.
#[rustfmt::skip]
pub(crate) fn plain_move(op: Op) -> Option<Move> {
    use {Data::*, Portion::*};
    let load = |data, portion| Move { direction: Direction::Load, data, portion };
    let store = |data, portion| Move { direction: Direction::Store, data, portion };
    Some(match op {
        BUFFER_LOAD_I16 | DS_LOAD_I16 | FLAT_LOAD_I16 | GLOBAL_LOAD_I16 | GLOBAL_LOAD_LDS_SSHORT
        | S_BUFFER_LOAD_I16 | S_LOAD_I16 | SCRATCH_LOAD_I16 | SCRATCH_LOAD_LDS_SSHORT => load(I16, Whole),
        BUFFER_LOAD_D16_HI_I8 | DS_LOAD_I8_D16_HI | FLAT_LOAD_D16_HI_I8 | GLOBAL_LOAD_D16_HI_I8
        | SCRATCH_LOAD_D16_HI_I8 => load(I8, High),
        BUFFER_LOAD_D16_I8 | DS_LOAD_I8_D16 | FLAT_LOAD_D16_I8 | GLOBAL_LOAD_D16_I8 | SCRATCH_LOAD_D16_I8
            => load(I8, Low),
        BUFFER_LOAD_I8 | DS_LOAD_I8 | FLAT_LOAD_I8 | GLOBAL_LOAD_I8 | GLOBAL_LOAD_LDS_SBYTE
        | S_BUFFER_LOAD_I8 | S_LOAD_I8 | SCRATCH_LOAD_I8 | SCRATCH_LOAD_LDS_SBYTE => load(I8, Whole),
        BUFFER_LOAD_D16_HI_B16 | DS_LOAD_U16_D16_HI | FLAT_LOAD_D16_HI_B16 | GLOBAL_LOAD_D16_HI_B16
        | SCRATCH_LOAD_D16_HI_B16 => load(U16, High),
        BUFFER_LOAD_D16_B16 | DS_LOAD_U16_D16 | FLAT_LOAD_D16_B16 | GLOBAL_LOAD_D16_B16
        | SCRATCH_LOAD_D16_B16 => load(U16, Low),
        BUFFER_LOAD_U16 | DS_LOAD_U16 | FLAT_LOAD_U16 | GLOBAL_LOAD_LDS_USHORT | GLOBAL_LOAD_U16
        | S_BUFFER_LOAD_U16 | S_LOAD_U16 | SCRATCH_LOAD_LDS_USHORT | SCRATCH_LOAD_U16 => load(U16, Whole),
        BUFFER_LOAD_D16_HI_U8 | DS_LOAD_U8_D16_HI | FLAT_LOAD_D16_HI_U8 | GLOBAL_LOAD_D16_HI_U8
        | SCRATCH_LOAD_D16_HI_U8 => load(U8, High),
        BUFFER_LOAD_D16_U8 | DS_LOAD_U8_D16 | FLAT_LOAD_D16_U8 | GLOBAL_LOAD_D16_U8 | SCRATCH_LOAD_D16_U8
            => load(U8, Low),
        BUFFER_LOAD_U8 | DS_LOAD_U8 | FLAT_LOAD_U8 | GLOBAL_LOAD_LDS_UBYTE | GLOBAL_LOAD_U8
        | S_BUFFER_LOAD_U8 | S_LOAD_U8 | SCRATCH_LOAD_LDS_UBYTE | SCRATCH_LOAD_U8 => load(U8, Whole),
        BUFFER_LOAD_B32 | DS_LOAD_2ADDR_B32 | DS_LOAD_2ADDR_STRIDE64_B32 | DS_LOAD_ADDTID_B32 | DS_LOAD_B32
        | FLAT_LOAD_B32 | GLOBAL_LOAD_ADDTID_B32 | GLOBAL_LOAD_B32 | GLOBAL_LOAD_LDS_DWORD
        | S_BUFFER_LOAD_B32 | S_LOAD_B32 | SCRATCH_LOAD_B32 | SCRATCH_LOAD_LDS_DWORD
        | CLUSTER_LOAD_B32 | FLAT_LOAD_MONITOR_B32 | GLOBAL_LOAD_MONITOR_B32 => load(Words(1), Whole),
        S_BUFFER_LOAD_B512 | S_LOAD_B512 => load(Words(16), Whole),
        BUFFER_LOAD_B64 | DS_LOAD_2ADDR_B64 | DS_LOAD_2ADDR_STRIDE64_B64 | DS_LOAD_B64 | FLAT_LOAD_B64
        | GLOBAL_LOAD_B64 | S_BUFFER_LOAD_B64 | S_LOAD_B64 | SCRATCH_LOAD_B64
        | CLUSTER_LOAD_B64 | FLAT_LOAD_MONITOR_B64 | GLOBAL_LOAD_MONITOR_B64 => load(Words(2), Whole),
        BUFFER_LOAD_B96 | DS_LOAD_B96 | FLAT_LOAD_B96 | GLOBAL_LOAD_B96 | GLOBAL_LOAD_LDS_DWORDX3
        | S_BUFFER_LOAD_B96 | S_LOAD_B96 | SCRATCH_LOAD_B96 => load(Words(3), Whole),
        BUFFER_LOAD_B128 | DS_LOAD_B128 | FLAT_LOAD_B128 | GLOBAL_LOAD_B128 | GLOBAL_LOAD_LDS_DWORDX4
        | S_BUFFER_LOAD_B128 | S_LOAD_B128 | SCRATCH_LOAD_B128
        | CLUSTER_LOAD_B128 | FLAT_LOAD_MONITOR_B128 | GLOBAL_LOAD_MONITOR_B128 => load(Words(4), Whole),
        S_BUFFER_LOAD_B256 | S_LOAD_B256 => load(Words(8), Whole),
        BUFFER_STORE_D16_HI_B16 | DS_STORE_B16_D16_HI | FLAT_STORE_D16_HI_B16 | GLOBAL_STORE_D16_HI_B16
        | SCRATCH_STORE_D16_HI_B16 => store(U16, High),
        BUFFER_STORE_B16 | DS_STORE_B16 | FLAT_STORE_B16 | GLOBAL_STORE_B16 | SCRATCH_STORE_B16
            => store(U16, Whole),
        BUFFER_STORE_D16_HI_B8 | DS_STORE_B8_D16_HI | FLAT_STORE_D16_HI_B8 | GLOBAL_STORE_D16_HI_B8
        | SCRATCH_STORE_D16_HI_B8 => store(U8, High),
        BUFFER_STORE_B8 | DS_STORE_B8 | FLAT_STORE_B8 | GLOBAL_STORE_B8 | SCRATCH_STORE_B8
            => store(U8, Whole),
        BUFFER_STORE_B32 | DS_STORE_2ADDR_B32 | DS_STORE_2ADDR_STRIDE64_B32 | DS_STORE_ADDTID_B32
        | DS_STORE_B32 | FLAT_STORE_B32 | GLOBAL_STORE_ADDTID_B32 | GLOBAL_STORE_B32 | S_BUFFER_STORE_DWORD
        | S_STORE_DWORD | SCRATCH_STORE_B32 => store(Words(1), Whole),
        BUFFER_STORE_B64 | DS_STORE_2ADDR_B64 | DS_STORE_2ADDR_STRIDE64_B64 | DS_STORE_B64 | FLAT_STORE_B64
        | GLOBAL_STORE_B64 | S_BUFFER_STORE_DWORDX2 | S_STORE_DWORDX2 | SCRATCH_STORE_B64
            => store(Words(2), Whole),
        BUFFER_STORE_B96 | DS_STORE_B96 | FLAT_STORE_B96 | GLOBAL_STORE_B96 | SCRATCH_STORE_B96
            => store(Words(3), Whole),
        BUFFER_STORE_B128 | DS_STORE_B128 | FLAT_STORE_B128 | GLOBAL_STORE_B128 | S_BUFFER_STORE_DWORDX4
        | S_STORE_DWORDX4 | SCRATCH_STORE_B128 => store(Words(4), Whole),
        _ => return None,
    })
}

/// Typed and untyped buffer instructions alike.
#[rustfmt::skip]
pub(crate) fn formatted(op: Op) -> Option<Formatted> {
    use {Direction::*, Portion::*};
    let formatted = |direction, components, portion| Formatted { direction, components, portion };
    Some(match op {
        BUFFER_LOAD_D16_HI_FORMAT_X => formatted(Load, 1, High),
        BUFFER_LOAD_D16_FORMAT_X | TBUFFER_LOAD_D16_FORMAT_X => formatted(Load, 1, Low),
        BUFFER_LOAD_FORMAT_X | TBUFFER_LOAD_FORMAT_X => formatted(Load, 1, Whole),
        BUFFER_LOAD_D16_FORMAT_XY | TBUFFER_LOAD_D16_FORMAT_XY => formatted(Load, 2, Low),
        BUFFER_LOAD_FORMAT_XY | TBUFFER_LOAD_FORMAT_XY => formatted(Load, 2, Whole),
        BUFFER_LOAD_D16_FORMAT_XYZ | TBUFFER_LOAD_D16_FORMAT_XYZ => formatted(Load, 3, Low),
        BUFFER_LOAD_FORMAT_XYZ | TBUFFER_LOAD_FORMAT_XYZ => formatted(Load, 3, Whole),
        BUFFER_LOAD_D16_FORMAT_XYZW | TBUFFER_LOAD_D16_FORMAT_XYZW => formatted(Load, 4, Low),
        BUFFER_LOAD_FORMAT_XYZW | TBUFFER_LOAD_FORMAT_XYZW => formatted(Load, 4, Whole),
        BUFFER_STORE_D16_HI_FORMAT_X => formatted(Store, 1, High),
        BUFFER_STORE_D16_FORMAT_X | TBUFFER_STORE_D16_FORMAT_X => formatted(Store, 1, Low),
        BUFFER_STORE_FORMAT_X | TBUFFER_STORE_FORMAT_X => formatted(Store, 1, Whole),
        BUFFER_STORE_D16_FORMAT_XY | TBUFFER_STORE_D16_FORMAT_XY => formatted(Store, 2, Low),
        BUFFER_STORE_FORMAT_XY | TBUFFER_STORE_FORMAT_XY => formatted(Store, 2, Whole),
        BUFFER_STORE_D16_FORMAT_XYZ | TBUFFER_STORE_D16_FORMAT_XYZ => formatted(Store, 3, Low),
        BUFFER_STORE_FORMAT_XYZ | TBUFFER_STORE_FORMAT_XYZ => formatted(Store, 3, Whole),
        BUFFER_STORE_D16_FORMAT_XYZW | TBUFFER_STORE_D16_FORMAT_XYZW => formatted(Store, 4, Low),
        BUFFER_STORE_FORMAT_XYZW | TBUFFER_STORE_FORMAT_XYZW => formatted(Store, 4, Whole),
        _ => return None,
    })
}

/// Moves of up to 32 registers, which `m0` chooses.
#[rustfmt::skip]
pub(crate) fn block_move(op: Op) -> Option<Direction> {
    Some(match op {
        GLOBAL_LOAD_BLOCK | SCRATCH_LOAD_BLOCK => Direction::Load,
        GLOBAL_STORE_BLOCK | SCRATCH_STORE_BLOCK => Direction::Store,
        _ => return None,
    })
}

/// Only meaningful for an LDS instruction.
#[rustfmt::skip]
pub(crate) fn lds_addressing(op: Op) -> LdsAddressing {
    use LdsAddressing::*;
    match op {
        DS_LOAD_ADDTID_B32 | DS_STORE_ADDTID_B32 => ByLane,
        DS_ADD_SRC2_F32 | DS_ADD_SRC2_U32 | DS_ADD_SRC2_U64 | DS_AND_SRC2_B32 | DS_AND_SRC2_B64
        | DS_DEC_SRC2_U32 | DS_DEC_SRC2_U64 | DS_INC_SRC2_U32 | DS_INC_SRC2_U64 | DS_MAX_SRC2_F32
        | DS_MAX_SRC2_F64 | DS_MAX_SRC2_I32 | DS_MAX_SRC2_I64 | DS_MAX_SRC2_U32 | DS_MAX_SRC2_U64
        | DS_MIN_SRC2_F32 | DS_MIN_SRC2_F64 | DS_MIN_SRC2_I32 | DS_MIN_SRC2_I64 | DS_MIN_SRC2_U32
        | DS_MIN_SRC2_U64 | DS_OR_SRC2_B32 | DS_OR_SRC2_B64 | DS_RSUB_SRC2_U32 | DS_RSUB_SRC2_U64
        | DS_SUB_SRC2_U32 | DS_SUB_SRC2_U64 | DS_WRITE_SRC2_B32 | DS_WRITE_SRC2_B64 | DS_XOR_SRC2_B32
        | DS_XOR_SRC2_B64 => DataInMemory,
        DS_LOAD_2ADDR_B32 | DS_LOAD_2ADDR_B64 | DS_STORE_2ADDR_B32 | DS_STORE_2ADDR_B64
        | DS_STOREXCHG_2ADDR_RTN_B32 | DS_STOREXCHG_2ADDR_RTN_B64 => Pair,
        DS_LOAD_2ADDR_STRIDE64_B32 | DS_LOAD_2ADDR_STRIDE64_B64 | DS_STORE_2ADDR_STRIDE64_B32
        | DS_STORE_2ADDR_STRIDE64_B64 | DS_STOREXCHG_2ADDR_STRIDE64_RTN_B32
        | DS_STOREXCHG_2ADDR_STRIDE64_RTN_B64 => WidePair,
        _ => Single,
    }
}

/// Loads whose data goes to LDS even without the `lds` modifier.
#[rustfmt::skip]
pub(crate) fn always_fills_lds(op: Op) -> bool {
    matches!(
        op,
        GLOBAL_LOAD_LDS_DWORD | GLOBAL_LOAD_LDS_DWORDX3 | GLOBAL_LOAD_LDS_DWORDX4 | GLOBAL_LOAD_LDS_SBYTE
        | GLOBAL_LOAD_LDS_SSHORT | GLOBAL_LOAD_LDS_UBYTE | GLOBAL_LOAD_LDS_USHORT | SCRATCH_LOAD_LDS_DWORD
        | SCRATCH_LOAD_LDS_SBYTE | SCRATCH_LOAD_LDS_SSHORT | SCRATCH_LOAD_LDS_UBYTE
        | SCRATCH_LOAD_LDS_USHORT
    )
}

/// Invalidations and write-backs of the vector caches.
#[rustfmt::skip]
pub(crate) fn controls_vector_cache(op: Op) -> bool {
    matches!(
        op,
        BUFFER_GL0_INV | BUFFER_GL1_INV | BUFFER_INV | BUFFER_INVL2 | BUFFER_WBINVL1 | BUFFER_WBINVL1_SC
        | BUFFER_WBINVL1_VOL | BUFFER_WBL2 | GLOBAL_INV | GLOBAL_WB | GLOBAL_WBINV
    )
}

/// Prefetches, probes and the operations on scalar caches that change nothing that a wave can see.
#[rustfmt::skip]
pub(crate) fn is_scalar_cache_hint(op: Op) -> bool {
    matches!(
        op,
        S_ATC_PROBE | S_ATC_PROBE_BUFFER | S_BUFFER_PREFETCH_DATA | S_DCACHE_DISCARD | S_DCACHE_DISCARD_X2
        | S_DCACHE_WB | S_DCACHE_WB_VOL | S_GL1_INV | S_PREFETCH_DATA | S_PREFETCH_DATA_PC_REL
        | S_PREFETCH_INST | S_PREFETCH_INST_PC_REL
    )
}

/// One of gfx1250's copies between global memory and LDS, in which each lane has its own addresses.
#[derive(Clone, Copy)]
pub(crate) struct AsyncCopy {
    /// As global memory sees it.
    pub direction: Direction,
    pub bytes: usize,
}

#[rustfmt::skip]
pub(crate) fn async_copy(op: Op) -> Option<AsyncCopy> {
    let load = |bytes| AsyncCopy { direction: Direction::Load, bytes };
    let store = |bytes| AsyncCopy { direction: Direction::Store, bytes };
    Some(match op {
        CLUSTER_LOAD_ASYNC_TO_LDS_B8 | GLOBAL_LOAD_ASYNC_TO_LDS_B8 => load(1),
        CLUSTER_LOAD_ASYNC_TO_LDS_B32 | GLOBAL_LOAD_ASYNC_TO_LDS_B32 => load(4),
        CLUSTER_LOAD_ASYNC_TO_LDS_B64 | GLOBAL_LOAD_ASYNC_TO_LDS_B64 => load(8),
        CLUSTER_LOAD_ASYNC_TO_LDS_B128 | GLOBAL_LOAD_ASYNC_TO_LDS_B128 => load(16),
        GLOBAL_STORE_ASYNC_FROM_LDS_B8 => store(1),
        GLOBAL_STORE_ASYNC_FROM_LDS_B32 => store(4),
        GLOBAL_STORE_ASYNC_FROM_LDS_B64 => store(8),
        GLOBAL_STORE_ASYNC_FROM_LDS_B128 => store(16),
        _ => return None,
    })
}

/// Whether it counts in `asynccnt` or in `tensorcnt`.
pub(crate) fn is_asynchronous(op: Op) -> bool {
    async_copy(op).is_some()
        || matches!(op, TENSOR_LOAD_TO_LDS | TENSOR_STORE_FROM_LDS | DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64)
}
