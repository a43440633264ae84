//! The atomic builtins of GCC, clang, HIP and OpenCL.

/// Decides which arguments follow the operands, and how scopes are numbered.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Family {
    /// `__atomic_*`: orderings.
    Gnu,
    /// `__scoped_atomic_*`: orderings and a `__MEMORY_SCOPE_*`.
    Scoped,
    /// `__hip_atomic_*`: orderings and a `__HIP_MEMORY_SCOPE_*`.
    Hip,
    /// `__opencl_atomic_*`: orderings and a `memory_scope`.
    OpenCl,
    /// `__sync_*`: nothing.
    Sync,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Update {
    Add,
    Subtract,
    And,
    Or,
    Xor,
    Nand,
    Min,
    Max,
    UnsignedMin,
    UnsignedMax,
    /// Counts up, and wraps to zero after the operand.
    Increment,
    /// Counts down, and wraps from zero to the operand.
    Decrement,
}

/// What is done to the object at `p`. The arguments that the [`Family`] adds are not shown.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Action {
    /// `T (p)`.
    Load,
    /// `void (p, T)`.
    Store,
    /// `T (p, T)`.
    Exchange,
    /// `bool (p, T *expected, T)`.
    CompareExchange,
    /// `void (p, T *result)`.
    LoadByAddress,
    /// `void (p, T *value)`.
    StoreByAddress,
    /// `void (p, T *value, T *result)`.
    ExchangeByAddress,
    /// `bool (p, T *expected, T *desired)`.
    CompareExchangeByAddress,
    /// `T (p, T)`, giving the old value. A pointer takes a `ptrdiff_t`.
    FetchThen(Update),
    /// The same, giving the new value.
    ThenFetch(Update),
    /// `T (p, T expected, T desired)`.
    SwapGivingOld,
    /// `bool (p, T expected, T desired)`.
    SwapGivingSuccess,
    /// `bool (p)`, on one byte.
    TestAndSet,
    /// `void (p)`, which stores zero.
    Clear,
    /// `void ()`.
    ThreadFence,
    SignalFence,
}

impl Action {
    /// How many arguments it has before those of its family, the pointer included.
    pub const fn operand_count(self) -> usize {
        use Action::*;
        match self {
            ThreadFence | SignalFence => 0,
            Load | TestAndSet | Clear => 1,
            Store | Exchange | LoadByAddress | StoreByAddress | FetchThen(_) | ThenFetch(_) => 2,
            CompareExchange | CompareExchangeByAddress | ExchangeByAddress => 3,
            SwapGivingOld | SwapGivingSuccess => 3,
        }
    }

    pub const fn is_compare_exchange(self) -> bool {
        matches!(self, Self::CompareExchange | Self::CompareExchangeByAddress)
    }
}

impl Family {
    /// Whether a flag that allows spurious failure comes before the orderings.
    pub const fn has_weak_flag(self, action: Action) -> bool {
        action.is_compare_exchange() && matches!(self, Self::Gnu | Self::Scoped)
    }

    pub const fn ordering_count(self, action: Action) -> usize {
        match self {
            Self::Sync => 0,
            _ if action.is_compare_exchange() => 2,
            _ => 1,
        }
    }

    /// Whether the last argument is a scope.
    pub const fn has_scope(self) -> bool {
        matches!(self, Self::Scoped | Self::Hip | Self::OpenCl)
    }
}
