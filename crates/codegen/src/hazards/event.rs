//! The triggers of the hazards that wait states mitigate.

use wavesmith_isa::Op;
use wavesmith_mir::Opd;

/// What an earlier instruction did.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    ValuWroteSgpr,
    ValuWroteExec,
    ValuWroteVgpr(Producer),
    SaluWroteM0,
    SaluWroteSgpr,
    SetHardwareRegister,
    /// A store of more than 64 bits is still reading its data.
    WideStore,
    MfmaWrote,
    MfmaReadsAccumulator,
    DoubleMfma,
}

impl Trigger {
    /// Whether it concerns only the instructions that name its registers.
    #[inline]
    pub fn needs_overlap(self) -> bool {
        !matches!(
            self,
            Self::SaluWroteM0 | Self::SetHardwareRegister | Self::DoubleMfma | Self::ValuWroteExec
        )
    }
}

/// How a vector result was made, which decides where it can be forwarded.
#[derive(Clone, Copy, PartialEq)]
pub enum Producer {
    Plain,
    Transcendental,
    /// It wrote only a part of the register.
    Partial,
    Dot,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Event {
    pub trigger: Trigger,
    pub registers: Opd,
    pub op: Op,
    /// Whether the next instruction was one that hides a write from the hardware's own check.
    pub is_hidden: bool,
    /// The wait states since the trigger.
    pub age: u8,
    /// The most wait states that any instruction needs after it.
    pub lifetime: u8,
}

pub fn when(is_triggered: bool, wait_states: u8) -> u8 {
    if is_triggered { wait_states } else { 0 }
}
