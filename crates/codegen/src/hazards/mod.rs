//! Separates instructions that the hardware does not keep apart by itself.
//!
//! Assumes allocated code whose waits for memory are in place. Guarantees that no hazard of the target is
//! left, on any path and around inline assembly. What lies within one statement of inline assembly is up
//! to its author.
//!
//! Each hazard is written once, under its name, with the chips that have it, its trigger, its remedy and
//! where it is documented. [`tracker`] follows the hazards along the linear edges.
//!
//! | Module | Hazards of |
//! |---|---|
//! | [`wait_states`], [`mfma`] | GCN and CDNA 1 to 4 (gfx6 to gfx9) |
//! | [`rdna1`] | RDNA 1 and 2 (gfx10) |
//! | [`rdna3`], [`sgpr_read`] | RDNA 3 and 4 (gfx11, gfx12.0) |
//! | [`cdna5`] | gfx1250 and gfx1251 |
//! | [`clauses`] | chips that replay page faults |
//! | [`exports`] | graphics shaders |
//! | [`shift`] | 64-bit shifts on gfx90a to gfx950 |
//!
//! Some hazards are avoided by never writing the trigger. Those of dual issue are in `dual.rs`, and those
//! of single instructions are where the instruction is selected.

mod cdna5;
mod clauses;
mod event;
pub mod exports;
mod mfma;
mod rdna1;
mod rdna3;
mod sgpr_read;
pub mod shift;
mod tracker;
mod wait_states;

use wavesmith_isa::Target;

pub use self::cdna5::is_perm_pk16;
use self::tracker::{Hazard, track};
use crate::dataflow::Start;
use crate::registers::Usage;
use wavesmith_mir::Code;

type Rdna1 = (
    rdna1::VmemToScalarWrite,
    rdna1::SmemToVectorWrite,
    rdna1::LdsBranchVmem,
    rdna1::CompareAfterExecRead,
    rdna1::NsaToBuffer,
    rdna1::AtomicToDenormMode,
);
type Rdna3 = (rdna3::TransUse, rdna3::PartialForwarding, rdna3::WmmaFactor, sgpr_read::SgprRead);
/// All that RDNA 3 has of those in wave32. They leave most instructions alone.
type Rdna3Results = (rdna3::TransUse, rdna3::WmmaFactor);
type Cdna5 =
    (cdna5::PermPk16, cdna5::Translation, cdna5::Coexecution, cdna5::TensorQueue, cdna5::StatusAccess);

pub fn avoid(code: &mut Code, usage: &mut Usage, target: &Target, start: Start) {
    track::<wait_states::WaitStates>(code, target, start);
    track::<Rdna1>(code, target, start);
    if rdna3::PartialForwarding::affects(target) || sgpr_read::SgprRead::affects(target) {
        track::<Rdna3>(code, target, start);
    } else {
        track::<Rdna3Results>(code, target, start);
    }
    track::<Cdna5>(code, target, start);
    // Only inline assembly has `v_cmpx`.
    if !code.asm.is_empty() {
        track::<rdna1::CompareToPermlane>(code, target, start);
    }
    clauses::break_replayed_clauses(code, target);
    if start == Start::Hardware {
        cdna5::add_entry_sequence(code, usage, target);
    }
}
