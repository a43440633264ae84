//! What the catalog says about each check.

/// The broad kind of a check.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FaultKind {
    MissingWait,
    Hazard,
    StaleScalarLoad,
    BadAccess,
    BadRegister,
    Deadlock,
    StepLimit,
    Race,
    Uninitialised,
    Trap,
    IllegalInstruction,
    /// No fault of the kernel's: the emulator lacks the instruction.
    Unimplemented,
}

/// What breaking a rule does to a run that has not allowed it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Level {
    /// A warning even in a strict run. The result is right but for its rounding, and does not depend on timing.
    Advice,
    /// A warning, or in a strict run a fault. For the rules that LLVM's code often breaks.
    Warning,
    Fault,
    /// A fault that cannot be allowed, because the wave has no way to go on.
    Stop,
}

pub struct Entry {
    pub name: &'static str,
    pub topic: &'static str,
    pub kind: FaultKind,
    pub level: Level,
    pub chips: &'static str,
    pub triggered_by: &'static str,
    pub mitigated_by: &'static str,
    pub source: &'static str,
}
