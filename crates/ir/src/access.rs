//! What a memory instruction says besides its operands.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Ordering {
    #[default]
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Ordering {
    /// The ordering that C's `memory_order` gives this number. Others get the strongest.
    pub const fn numbered_by_c(number: u64) -> Self {
        match number {
            0 => Self::Monotonic,
            1 | 2 => Self::Acquire,
            3 => Self::Release,
            4 => Self::AcqRel,
            _ => Self::SeqCst,
        }
    }

    pub const fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    /// One ordering that serves a compare-and-swap, which has this one if it succeeds.
    pub const fn or_on_failure(self, failure: Self) -> Self {
        match (self, failure) {
            (_, Self::SeqCst) => Self::SeqCst,
            (Self::Monotonic, Self::Acquire) => Self::Acquire,
            (Self::Release, Self::Acquire) => Self::AcqRel,
            _ => self,
        }
    }

    pub const fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, Default)]
pub enum Scope {
    Thread,
    Wave,
    Workgroup,
    Cluster,
    Agent,
    #[default]
    System,
}

impl Scope {
    /// A `syncscope` name as a scope, with [`AccessFlags::ONE_SPACE`] where it ends in `one-as`.
    pub fn named(name: &[u8]) -> Option<(Self, AccessFlags)> {
        let (name, flags) = match name.strip_suffix(b"one-as") {
            Some(rest) => (rest.strip_suffix(b"-").unwrap_or(rest), AccessFlags::ONE_SPACE),
            None => (name, AccessFlags::empty()),
        };
        let scope = match name {
            b"" => Self::System,
            b"agent" => Self::Agent,
            b"cluster" => Self::Cluster,
            b"workgroup" => Self::Workgroup,
            b"wavefront" => Self::Wave,
            b"singlethread" => Self::Thread,
            _ => return None,
        };
        Some((scope, flags))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum AtomicOp {
    #[default]
    Xchg,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMax,
    SMin,
    UMax,
    UMin,
    FAdd,
    FSub,
    FMax,
    FMin,
    FMaximum,
    FMinimum,
    IncWrap,
    DecWrap,
    SubCond,
    SubSat,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct AccessFlags: u16 {
        const VOLATILE = 1;
        const NONTEMPORAL = 1 << 1;
        /// Nothing in the dispatch writes this memory before the load, so a scalar load may serve it.
        const INVARIANT = 1 << 2;
        /// A `one-as` scope: only the accessed address space is ordered.
        const ONE_SPACE = 1 << 3;
        /// A fence that `!mmra` keeps from ordering LDS, or global memory.
        const SKIPS_LOCAL = 1 << 4;
        const SKIPS_GLOBAL = 1 << 5;
        /// The `!amdgpu.*` promises, which let hardware atomics serve.
        const NO_FINE_GRAINED = 1 << 6;
        const NO_REMOTE = 1 << 7;
        const IGNORE_DENORMAL_MODE = 1 << 8;
        /// `!noalias.addrspace` says that a flat pointer is not private.
        const NOT_PRIVATE = 1 << 9;
        /// An invariant load whose memory is not written after it either, so it may pass any store.
        const READ_ONLY = 1 << 10;
        /// A store that is not joined with others, so that the emulator cannot take its data for their padding.
        const APART = 1 << 11;
        /// The four alias scopes of a kernel. See [`Alias::scopes`].
        const SCOPE_0 = 1 << 12;
        const SCOPE_1 = 1 << 13;
        const SCOPE_2 = 1 << 14;
        const SCOPE_3 = 1 << 15;
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Access {
    /// Added to the address. It has 24 bits, as the widest hardware field does.
    pub offset: i32,
    /// The logarithm of the whole address's alignment, at most 15.
    pub align_log2: u8,
    pub ordering: Ordering,
    pub scope: Scope,
    pub op: AtomicOp,
    pub flags: AccessFlags,
    /// Accesses with different classes, neither of them 0, never overlap.
    pub alias_class: u8,
}

impl Access {
    pub const MAX_OFFSET: i32 = (1 << 23) - 1;
    pub const MAX_ALIGN_LOG2: u32 = 15;

    /// A plain access to an address that is a multiple of `bytes`.
    #[inline]
    pub fn aligned(bytes: u64) -> Self {
        Self { align_log2: bytes.trailing_zeros().min(Self::MAX_ALIGN_LOG2) as u8, ..Self::default() }
    }

    /// Whether it is neither volatile nor atomic, and so may be moved, merged or dropped.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.ordering == Ordering::NotAtomic && !self.flags.contains(AccessFlags::VOLATILE)
    }
}

/// What an access, or an intrinsic that takes a pointer to LDS, is known not to overlap.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Alias {
    /// As in [`Access::alias_class`].
    pub class: u8,
    /// A bit for each alias scope. A load to LDS has that of its own scope. Any other access has the bits of
    /// the scopes whose loads to LDS it does not overlap.
    pub scopes: u8,
}

impl Alias {
    pub const SCOPE_COUNT: usize = 4;
}
