//! The instructions that load, store and update each kind of memory.

use wavesmith_ir::{AtomicOp, Type};
use wavesmith_isa::Op;
use wavesmith_isa::op::*;

/// The kinds of vector memory instruction. Each has its own way to form an address.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MemoryKind {
    Global,
    Flat,
    Scratch,
    Buffer,
    Lds,
}

impl MemoryKind {
    fn pick(self, [global, flat, scratch, buffer, lds]: [Op; 5]) -> Op {
        match self {
            Self::Global => global,
            Self::Flat => flat,
            Self::Scratch => scratch,
            Self::Buffer => buffer,
            Self::Lds => lds,
        }
    }
}

/// The most bytes that one vector instruction moves.
pub const WIDEST_ACCESS: u32 = 16;

/// Whether a sequence of loads or stores can move exactly this many bytes.
pub fn is_access_size(bytes: u32) -> bool {
    const LARGEST_TUPLE: u32 = 128;
    matches!(bytes, 1 | 2) || (4..=LARGEST_TUPLE).contains(&bytes) && bytes.is_multiple_of(4)
}

/// A load of 1, 2, 4, 8, 12 or 16 bytes. The narrow ones extend their value to 32 bits.
#[rustfmt::skip]
pub fn load(kind: MemoryKind, bytes: u32, signed: bool) -> Op {
    kind.pick(match bytes {
        1 if signed => [GLOBAL_LOAD_I8, FLAT_LOAD_I8, SCRATCH_LOAD_I8, BUFFER_LOAD_I8, DS_LOAD_I8],
        2 if signed => [GLOBAL_LOAD_I16, FLAT_LOAD_I16, SCRATCH_LOAD_I16, BUFFER_LOAD_I16, DS_LOAD_I16],
        1 => [GLOBAL_LOAD_U8, FLAT_LOAD_U8, SCRATCH_LOAD_U8, BUFFER_LOAD_U8, DS_LOAD_U8],
        2 => [GLOBAL_LOAD_U16, FLAT_LOAD_U16, SCRATCH_LOAD_U16, BUFFER_LOAD_U16, DS_LOAD_U16],
        4 => [GLOBAL_LOAD_B32, FLAT_LOAD_B32, SCRATCH_LOAD_B32, BUFFER_LOAD_B32, DS_LOAD_B32],
        8 => [GLOBAL_LOAD_B64, FLAT_LOAD_B64, SCRATCH_LOAD_B64, BUFFER_LOAD_B64, DS_LOAD_B64],
        12 => [GLOBAL_LOAD_B96, FLAT_LOAD_B96, SCRATCH_LOAD_B96, BUFFER_LOAD_B96, DS_LOAD_B96],
        16 => [GLOBAL_LOAD_B128, FLAT_LOAD_B128, SCRATCH_LOAD_B128, BUFFER_LOAD_B128, DS_LOAD_B128],
        _ => unreachable!("no instruction loads {bytes} bytes"),
    })
}

/// A load of two bytes into the high half of a register, which keeps the low half.
pub fn load_high_half(kind: MemoryKind) -> Op {
    kind.pick([
        GLOBAL_LOAD_D16_HI_B16,
        FLAT_LOAD_D16_HI_B16,
        SCRATCH_LOAD_D16_HI_B16,
        BUFFER_LOAD_D16_HI_B16,
        DS_LOAD_U16_D16_HI,
    ])
}

/// A store of 1, 2, 4, 8, 12 or 16 bytes. The narrow ones can take their value from the high half of a register.
pub fn store(kind: MemoryKind, bytes: u32, from_high_half: bool) -> Op {
    kind.pick(match bytes {
        1 if from_high_half => [
            GLOBAL_STORE_D16_HI_B8,
            FLAT_STORE_D16_HI_B8,
            SCRATCH_STORE_D16_HI_B8,
            BUFFER_STORE_D16_HI_B8,
            DS_STORE_B8_D16_HI,
        ],
        2 if from_high_half => [
            GLOBAL_STORE_D16_HI_B16,
            FLAT_STORE_D16_HI_B16,
            SCRATCH_STORE_D16_HI_B16,
            BUFFER_STORE_D16_HI_B16,
            DS_STORE_B16_D16_HI,
        ],
        1 => [GLOBAL_STORE_B8, FLAT_STORE_B8, SCRATCH_STORE_B8, BUFFER_STORE_B8, DS_STORE_B8],
        2 => [GLOBAL_STORE_B16, FLAT_STORE_B16, SCRATCH_STORE_B16, BUFFER_STORE_B16, DS_STORE_B16],
        4 => [GLOBAL_STORE_B32, FLAT_STORE_B32, SCRATCH_STORE_B32, BUFFER_STORE_B32, DS_STORE_B32],
        8 => [GLOBAL_STORE_B64, FLAT_STORE_B64, SCRATCH_STORE_B64, BUFFER_STORE_B64, DS_STORE_B64],
        12 => [GLOBAL_STORE_B96, FLAT_STORE_B96, SCRATCH_STORE_B96, BUFFER_STORE_B96, DS_STORE_B96],
        16 => [GLOBAL_STORE_B128, FLAT_STORE_B128, SCRATCH_STORE_B128, BUFFER_STORE_B128, DS_STORE_B128],
        _ => unreachable!("no instruction stores {bytes} bytes"),
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AtomicKind {
    Update(AtomicOp),
    CompareSwap,
}

/// The atomic instruction, if any chip has one. Only LDS has separate instructions that return the old value.
pub fn atomic(kind: MemoryKind, operation: AtomicKind, ty: Type, returns: bool) -> Option<Op> {
    let [global, flat, buffer, lds, lds_returning] = atomics(operation, ty)?;
    match kind {
        MemoryKind::Global => Some(global),
        MemoryKind::Flat => Some(flat),
        MemoryKind::Buffer => Some(buffer),
        MemoryKind::Lds => Some(if returns { lds_returning } else { lds }),
        MemoryKind::Scratch => None,
    }
}

/// The older LDS compare-and-swap that does what `op` does. It takes its two data operands in the other order.
pub fn older_compare_swap(op: Op) -> Option<Op> {
    match op {
        DS_CMPSTORE_B32 => Some(DS_CMPST_B32),
        DS_CMPSTORE_B64 => Some(DS_CMPST_B64),
        DS_CMPSTORE_RTN_B32 => Some(DS_CMPST_RTN_B32),
        DS_CMPSTORE_RTN_B64 => Some(DS_CMPST_RTN_B64),
        _ => None,
    }
}

/// The instructions for global memory, flat addresses, buffers, LDS, and LDS with a result.
#[rustfmt::skip]
fn atomics(operation: AtomicKind, ty: Type) -> Option<[Op; 5]> {
    use AtomicKind::*;
    use AtomicOp::*;
    Some(match (operation, ty.bits()) {
        (CompareSwap, 32) =>
            [GLOBAL_ATOMIC_CMPSWAP_B32, FLAT_ATOMIC_CMPSWAP_B32, BUFFER_ATOMIC_CMPSWAP_B32, DS_CMPSTORE_B32, DS_CMPSTORE_RTN_B32],
        (CompareSwap, 64) =>
            [GLOBAL_ATOMIC_CMPSWAP_B64, FLAT_ATOMIC_CMPSWAP_B64, BUFFER_ATOMIC_CMPSWAP_B64, DS_CMPSTORE_B64, DS_CMPSTORE_RTN_B64],
        (Update(Xchg), 32) =>
            [GLOBAL_ATOMIC_SWAP_B32, FLAT_ATOMIC_SWAP_B32, BUFFER_ATOMIC_SWAP_B32, DS_STOREXCHG_RTN_B32, DS_STOREXCHG_RTN_B32],
        (Update(Xchg), 64) =>
            [GLOBAL_ATOMIC_SWAP_B64, FLAT_ATOMIC_SWAP_B64, BUFFER_ATOMIC_SWAP_B64, DS_STOREXCHG_RTN_B64, DS_STOREXCHG_RTN_B64],
        (Update(Add), 32) =>
            [GLOBAL_ATOMIC_ADD_U32, FLAT_ATOMIC_ADD_U32, BUFFER_ATOMIC_ADD_U32, DS_ADD_U32, DS_ADD_RTN_U32],
        (Update(Add), 64) =>
            [GLOBAL_ATOMIC_ADD_U64, FLAT_ATOMIC_ADD_U64, BUFFER_ATOMIC_ADD_U64, DS_ADD_U64, DS_ADD_RTN_U64],
        (Update(Sub), 32) =>
            [GLOBAL_ATOMIC_SUB_U32, FLAT_ATOMIC_SUB_U32, BUFFER_ATOMIC_SUB_U32, DS_SUB_U32, DS_SUB_RTN_U32],
        (Update(Sub), 64) =>
            [GLOBAL_ATOMIC_SUB_U64, FLAT_ATOMIC_SUB_U64, BUFFER_ATOMIC_SUB_U64, DS_SUB_U64, DS_SUB_RTN_U64],
        (Update(And), 32) =>
            [GLOBAL_ATOMIC_AND_B32, FLAT_ATOMIC_AND_B32, BUFFER_ATOMIC_AND_B32, DS_AND_B32, DS_AND_RTN_B32],
        (Update(And), 64) =>
            [GLOBAL_ATOMIC_AND_B64, FLAT_ATOMIC_AND_B64, BUFFER_ATOMIC_AND_B64, DS_AND_B64, DS_AND_RTN_B64],
        (Update(Or), 32) =>
            [GLOBAL_ATOMIC_OR_B32, FLAT_ATOMIC_OR_B32, BUFFER_ATOMIC_OR_B32, DS_OR_B32, DS_OR_RTN_B32],
        (Update(Or), 64) =>
            [GLOBAL_ATOMIC_OR_B64, FLAT_ATOMIC_OR_B64, BUFFER_ATOMIC_OR_B64, DS_OR_B64, DS_OR_RTN_B64],
        (Update(Xor), 32) =>
            [GLOBAL_ATOMIC_XOR_B32, FLAT_ATOMIC_XOR_B32, BUFFER_ATOMIC_XOR_B32, DS_XOR_B32, DS_XOR_RTN_B32],
        (Update(Xor), 64) =>
            [GLOBAL_ATOMIC_XOR_B64, FLAT_ATOMIC_XOR_B64, BUFFER_ATOMIC_XOR_B64, DS_XOR_B64, DS_XOR_RTN_B64],
        (Update(SMax), 32) =>
            [GLOBAL_ATOMIC_MAX_I32, FLAT_ATOMIC_MAX_I32, BUFFER_ATOMIC_MAX_I32, DS_MAX_I32, DS_MAX_RTN_I32],
        (Update(SMax), 64) =>
            [GLOBAL_ATOMIC_MAX_I64, FLAT_ATOMIC_MAX_I64, BUFFER_ATOMIC_MAX_I64, DS_MAX_I64, DS_MAX_RTN_I64],
        (Update(SMin), 32) =>
            [GLOBAL_ATOMIC_MIN_I32, FLAT_ATOMIC_MIN_I32, BUFFER_ATOMIC_MIN_I32, DS_MIN_I32, DS_MIN_RTN_I32],
        (Update(SMin), 64) =>
            [GLOBAL_ATOMIC_MIN_I64, FLAT_ATOMIC_MIN_I64, BUFFER_ATOMIC_MIN_I64, DS_MIN_I64, DS_MIN_RTN_I64],
        (Update(UMax), 32) =>
            [GLOBAL_ATOMIC_MAX_U32, FLAT_ATOMIC_MAX_U32, BUFFER_ATOMIC_MAX_U32, DS_MAX_U32, DS_MAX_RTN_U32],
        (Update(UMax), 64) =>
            [GLOBAL_ATOMIC_MAX_U64, FLAT_ATOMIC_MAX_U64, BUFFER_ATOMIC_MAX_U64, DS_MAX_U64, DS_MAX_RTN_U64],
        (Update(UMin), 32) =>
            [GLOBAL_ATOMIC_MIN_U32, FLAT_ATOMIC_MIN_U32, BUFFER_ATOMIC_MIN_U32, DS_MIN_U32, DS_MIN_RTN_U32],
        (Update(UMin), 64) =>
            [GLOBAL_ATOMIC_MIN_U64, FLAT_ATOMIC_MIN_U64, BUFFER_ATOMIC_MIN_U64, DS_MIN_U64, DS_MIN_RTN_U64],
        (Update(IncWrap), 32) =>
            [GLOBAL_ATOMIC_INC_U32, FLAT_ATOMIC_INC_U32, BUFFER_ATOMIC_INC_U32, DS_INC_U32, DS_INC_RTN_U32],
        (Update(IncWrap), 64) =>
            [GLOBAL_ATOMIC_INC_U64, FLAT_ATOMIC_INC_U64, BUFFER_ATOMIC_INC_U64, DS_INC_U64, DS_INC_RTN_U64],
        (Update(DecWrap), 32) =>
            [GLOBAL_ATOMIC_DEC_U32, FLAT_ATOMIC_DEC_U32, BUFFER_ATOMIC_DEC_U32, DS_DEC_U32, DS_DEC_RTN_U32],
        (Update(DecWrap), 64) =>
            [GLOBAL_ATOMIC_DEC_U64, FLAT_ATOMIC_DEC_U64, BUFFER_ATOMIC_DEC_U64, DS_DEC_U64, DS_DEC_RTN_U64],
        (Update(SubCond), 32) =>
            [GLOBAL_ATOMIC_COND_SUB_U32, FLAT_ATOMIC_COND_SUB_U32, BUFFER_ATOMIC_COND_SUB_U32, DS_COND_SUB_U32, DS_COND_SUB_RTN_U32],
        (Update(SubSat), 32) =>
            [GLOBAL_ATOMIC_CSUB_U32, FLAT_ATOMIC_SUB_CLAMP_U32, BUFFER_ATOMIC_CSUB_U32, DS_SUB_CLAMP_U32, DS_SUB_CLAMP_RTN_U32],
        (Update(FAdd), 32) if ty.is_vector() && ty.element() == Type::BF16 =>
            [GLOBAL_ATOMIC_PK_ADD_BF16, FLAT_ATOMIC_PK_ADD_BF16, BUFFER_ATOMIC_PK_ADD_BF16, DS_PK_ADD_BF16, DS_PK_ADD_RTN_BF16],
        (Update(FAdd), 32) if ty.is_vector() =>
            [GLOBAL_ATOMIC_PK_ADD_F16, FLAT_ATOMIC_PK_ADD_F16, BUFFER_ATOMIC_PK_ADD_F16, DS_PK_ADD_F16, DS_PK_ADD_RTN_F16],
        (Update(FAdd | FMax | FMin), _) if ty.is_vector() => return None,
        (Update(FAdd), 32) =>
            [GLOBAL_ATOMIC_ADD_F32, FLAT_ATOMIC_ADD_F32, BUFFER_ATOMIC_ADD_F32, DS_ADD_F32, DS_ADD_RTN_F32],
        (Update(FAdd), 64) =>
            [GLOBAL_ATOMIC_ADD_F64, FLAT_ATOMIC_ADD_F64, BUFFER_ATOMIC_ADD_F64, DS_ADD_F64, DS_ADD_RTN_F64],
        (Update(FMax), 32) =>
            [GLOBAL_ATOMIC_MAX_F32, FLAT_ATOMIC_MAX_F32, BUFFER_ATOMIC_MAX_F32, DS_MAX_F32, DS_MAX_RTN_F32],
        (Update(FMax), 64) =>
            [GLOBAL_ATOMIC_MAX_F64, FLAT_ATOMIC_MAX_F64, BUFFER_ATOMIC_MAX_F64, DS_MAX_F64, DS_MAX_RTN_F64],
        (Update(FMin), 32) =>
            [GLOBAL_ATOMIC_MIN_F32, FLAT_ATOMIC_MIN_F32, BUFFER_ATOMIC_MIN_F32, DS_MIN_F32, DS_MIN_RTN_F32],
        (Update(FMin), 64) =>
            [GLOBAL_ATOMIC_MIN_F64, FLAT_ATOMIC_MIN_F64, BUFFER_ATOMIC_MIN_F64, DS_MIN_F64, DS_MIN_RTN_F64],
        _ => return None,
    })
}

/// A buffer load that converts one to four components. A typed one names their format.
pub fn load_formatted(is_typed: bool, is_d16: bool, components: u32) -> Op {
    let by_components = match (is_typed, is_d16) {
        (false, false) => {
            [BUFFER_LOAD_FORMAT_X, BUFFER_LOAD_FORMAT_XY, BUFFER_LOAD_FORMAT_XYZ, BUFFER_LOAD_FORMAT_XYZW]
        }
        (false, true) => [
            BUFFER_LOAD_D16_FORMAT_X,
            BUFFER_LOAD_D16_FORMAT_XY,
            BUFFER_LOAD_D16_FORMAT_XYZ,
            BUFFER_LOAD_D16_FORMAT_XYZW,
        ],
        (true, false) => {
            [TBUFFER_LOAD_FORMAT_X, TBUFFER_LOAD_FORMAT_XY, TBUFFER_LOAD_FORMAT_XYZ, TBUFFER_LOAD_FORMAT_XYZW]
        }
        (true, true) => [
            TBUFFER_LOAD_D16_FORMAT_X,
            TBUFFER_LOAD_D16_FORMAT_XY,
            TBUFFER_LOAD_D16_FORMAT_XYZ,
            TBUFFER_LOAD_D16_FORMAT_XYZW,
        ],
    };
    by_components[components as usize - 1]
}

/// A buffer store that converts one to four components. A typed one names their format.
pub fn store_formatted(is_typed: bool, is_d16: bool, components: u32) -> Op {
    let by_components = match (is_typed, is_d16) {
        (false, false) => {
            [BUFFER_STORE_FORMAT_X, BUFFER_STORE_FORMAT_XY, BUFFER_STORE_FORMAT_XYZ, BUFFER_STORE_FORMAT_XYZW]
        }
        (false, true) => [
            BUFFER_STORE_D16_FORMAT_X,
            BUFFER_STORE_D16_FORMAT_XY,
            BUFFER_STORE_D16_FORMAT_XYZ,
            BUFFER_STORE_D16_FORMAT_XYZW,
        ],
        (true, false) => [
            TBUFFER_STORE_FORMAT_X,
            TBUFFER_STORE_FORMAT_XY,
            TBUFFER_STORE_FORMAT_XYZ,
            TBUFFER_STORE_FORMAT_XYZW,
        ],
        (true, true) => [
            TBUFFER_STORE_D16_FORMAT_X,
            TBUFFER_STORE_D16_FORMAT_XY,
            TBUFFER_STORE_D16_FORMAT_XYZ,
            TBUFFER_STORE_D16_FORMAT_XYZW,
        ],
    };
    by_components[components as usize - 1]
}
