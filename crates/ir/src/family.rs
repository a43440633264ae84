//! The families of target intrinsics. Instruction selection has one function for each.

use crate::access::AtomicOp;

/// A column of `intrinsics.txt`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Family {
    /// One vector ALU instruction, whose sources are the operands in order.
    Alu,
    /// The same, but the type decides which instruction.
    OverloadedAlu,
    /// One vector ALU instruction, whose last operands are constants that pick parts or set modifiers.
    AluWithSelectors,
    Dot,
    /// The steps of a float division.
    Division,
    /// A conversion of 8-bit or 4-bit floats, whose last operand says which part of a register holds them.
    PartConversion,
    /// Any other conversion that takes a scale.
    ScaledConversion,
    /// Scalar operations on a lane mask that is held as an integer.
    MaskArithmetic,
    /// MFMA and WMMA, dense or sparse.
    Matrix,

    /// Moves data between lanes.
    CrossLane,
    /// Turns a boolean into a lane mask that is held as an integer, or back.
    Ballot,
    /// Combines the values of all active lanes.
    Reduction,
    /// Asks for whole-wave or whole-quad mode.
    Mode,
    /// The marks that LLVM leaves in control flow that it has structured.
    StructuredControl,

    /// Reads what the dispatch gives every wave: ids and pointers.
    Dispatch,
    /// Reads where the workgroup lies in its cluster.
    Cluster,
    /// Saves or restores the stack pointer.
    Stack,
    /// Makes, casts or tests a pointer, without accessing memory.
    Pointer,

    Buffer(BufferAddressing, BufferAccess),
    /// A load from a buffer that the scalar unit may serve.
    ConstantBufferLoad,
    /// A load through a pointer that transposes, monitors or multicasts.
    Load,
    /// A load from global memory whose data goes straight to LDS, and the marks that wait for such loads.
    LoadToLds,
    /// An asynchronous copy between memory and LDS, or a barrier in LDS that such copies report to.
    Transfer,
    /// An atomic access that lanes make together. Where LLVM names its scope, it has a packed
    /// [`Access`](crate::Access).
    Cooperative,
    /// The counters and semaphores of the local and global data shares.
    DataShare,
    /// Invalidates a cache or writes it back.
    CacheControl,

    Barrier,
    /// One scalar instruction, whose 16-bit immediate is the operand.
    ScalarImmediate,
    /// Changes the state of the wave: messages, traps and hardware registers.
    WaveControl,
    /// Reads the state of the wave or a clock.
    WaveState,
    /// Affects speed or order, but no result.
    Hint,
    /// Gives undefined values.
    Undefined,

    Image,
    Ray,
    Export,
    Interpolation,
    /// Ends lanes of a pixel shader, or asks which are alive.
    Pixel,
    /// Starts a shader, chains to the next, or reads one of its special inputs.
    Shader,

    /// It is known by name, but no code selects it.
    Unselected,
}

impl Family {
    /// Whether its intrinsics load to LDS, at the address in their second operand.
    pub const fn loads_to_lds(self) -> bool {
        matches!(
            self,
            Self::LoadToLds | Self::Buffer(_, BufferAccess::LoadToLds | BufferAccess::AsyncLoadToLds)
        )
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BufferAddressing {
    /// By a byte offset.
    Raw,
    /// By the index of a record, and a byte offset within it.
    Structured,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BufferAccess {
    Load,
    /// A load that keeps its place among the other accesses.
    AtomicLoad,
    Store,
    /// These two convert their data by the format in the buffer's descriptor.
    LoadFormat,
    StoreFormat,
    /// These two convert their data by a format that an operand names.
    TypedLoad,
    TypedStore,
    LoadToLds,
    AsyncLoadToLds,
    Atomic(AtomicOp),
    CompareSwap,
}
