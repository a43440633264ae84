//! The hazards of RDNA 1, two of which later chips kept. The manuals omit them all. Unless it says
//! otherwise, each comes from Mesa's notes on the ISA (`src/amd/compiler/README-ISA.md`).

use wavesmith_isa::op::*;
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Feature, Flags, Operand, Target};

use super::tracker::{Hazard, Issue, Remedy, merge_bits};
use wavesmith_mir::{Inst, Kind, Marks, Opd};

const EXEC: u128 = 3 << Operand::EXEC_LO;
const M0: u128 = 1 << Operand::M0;

fn written_sgprs(issue: Issue<'_>) -> u128 {
    if issue.is_opaque() {
        return u128::MAX;
    }
    issue.written_sgprs() | if issue.inst.writes_exec() { EXEC } else { 0 }
}

/// - Chips: gfx1010 to gfx1013.
/// - Triggered by: a vector memory or LDS instruction reads an SGPR, `exec` or `m0`, and the scalar unit
///   then writes it.
/// - Mitigated by: a vector ALU instruction, or a wait for `vm_vsrc`.
#[derive(Clone, Default)]
pub struct VmemToScalarWrite {
    being_read: u128,
}

impl Hazard for VmemToScalarWrite {
    fn affects(target: &Target) -> bool {
        target.has(Feature::VmemToScalarWriteHazard)
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        if !next.inst.kind.is_valu() && written_sgprs(next) & self.being_read != 0 {
            remedy.drain(Depctr::VmVsrc);
        }
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.inst.kind.is_valu() || issued.drains(Depctr::VmVsrc) {
            self.being_read = 0;
        }
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        if matches!(issued.inst.kind, Kind::Lds | Kind::Vmem | Kind::Flat) {
            self.being_read |= issued.read_sgprs() | EXEC | M0;
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_bits(&mut self.being_read, other.being_read)
    }
}

/// - Chips: gfx1010 to gfx1013.
/// - Triggered by: a scalar load reads an SGPR, and a vector instruction then writes it.
/// - Mitigated by: a scalar ALU instruction.
#[derive(Clone, Default)]
pub struct SmemToVectorWrite {
    being_read: u128,
}

impl Hazard for SmemToVectorWrite {
    fn affects(target: &Target) -> bool {
        target.has(Feature::SmemToVectorWriteHazard)
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        if next.may_be_valu() && written_sgprs(next) & self.being_read != 0 {
            remedy.push(Inst::new(S_MOV_B32, Opd::NULL, &[Opd::ZERO]));
        }
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.inst.kind == Kind::Salu {
            self.being_read = 0;
        }
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.inst.kind == Kind::Smem {
            self.being_read |= issued.read_sgprs();
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_bits(&mut self.being_read, other.being_read)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Memories: u8 {
        const LDS = 1;
        const GLOBAL = 1 << 1;
    }
}

impl Memories {
    fn of(inst: &Inst) -> Self {
        match inst.kind {
            Kind::Lds => Self::LDS,
            Kind::Vmem if inst.has(Marks::TO_LDS) => Self::all(),
            Kind::Vmem => Self::GLOBAL,
            _ => Self::empty(),
        }
    }
}

/// - Chips: gfx1010 to gfx1013.
/// - Triggered by: an LDS access and a vector memory access, in either order, with a branch between them.
///   A load to LDS is both.
/// - Mitigated by: `s_waitcnt_vscnt null, 0`.
#[derive(Clone, Default)]
pub struct LdsBranchVmem {
    latest: Memories,
    before_branch: Memories,
}

impl Hazard for LdsBranchVmem {
    fn affects(target: &Target) -> bool {
        target.has(Feature::LdsBranchVmemWarHazard)
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        let own = Memories::of(next.inst);
        if !own.is_empty() && !self.before_branch.is_empty() && (own | self.before_branch).is_all() {
            remedy.push(Inst::counter_wait(S_WAITCNT_VSCNT, 0));
        }
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        let waits_for_stores = issued.inst.op == S_WAITCNT_VSCNT && issued.inst.immediate() == 0;
        if waits_for_stores || !Memories::of(issued.inst).is_empty() {
            *self = Self::default();
        } else if issued.inst.kind == Kind::Branch {
            self.before_branch |= self.latest;
        }
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        self.latest |= Memories::of(issued.inst);
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_bits(&mut self.latest, other.latest) | merge_bits(&mut self.before_branch, other.before_branch)
    }
}

/// - Chips: gfx1010 to gfx1013.
/// - Triggered by: an instruction outside the vector ALU reads `exec`, and `v_cmpx` then writes it.
/// - Mitigated by: a vector write of any SGPR, or a wait for `sa_sdst`.
#[derive(Clone, Default)]
pub struct CompareAfterExecRead {
    is_being_read: bool,
}

impl Hazard for CompareAfterExecRead {
    fn affects(target: &Target) -> bool {
        target.has(Feature::VcmpxExecWarHazard)
    }

    fn assume_caller(&mut self) {
        self.is_being_read = true;
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        let may_compare = next.inst.kind == Kind::Asm || next.inst.kind.is_valu() && next.inst.writes_exec();
        if self.is_being_read && may_compare {
            remedy.drain(Depctr::SaSdst);
        }
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.inst.kind.is_valu() && issued.written_sgprs() != 0 || issued.drains(Depctr::SaSdst) {
            self.is_being_read = false;
        }
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        self.is_being_read |= match issued.inst.kind {
            Kind::Valu | Kind::Trans | Kind::Matrix => false,
            Kind::Lds | Kind::Vmem | Kind::Flat | Kind::Export | Kind::Call => true,
            _ => issued.inst.op.is(Flags::READS_EXEC) || issued.read_sgprs() & EXEC != 0,
        };
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_bits(&mut self.is_being_read, other.is_being_read)
    }
}

/// - Chips: gfx1010 to gfx1013.
/// - Triggered by: an image instruction with non-sequential addresses, and at once a buffer access with
///   bit 1 or 2 set in its offset.
/// - Mitigated by: one wait state.
#[derive(Clone, Default)]
pub struct NsaToBuffer {
    follows_image: bool,
}

impl Hazard for NsaToBuffer {
    fn affects(target: &Target) -> bool {
        target.has(Feature::NsaToVmemBug)
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        const CORRUPTED_OFFSET_BITS: i32 = 0b110;
        if self.follows_image
            && next.inst.op.is(Flags::BUFFER)
            && next.inst.offset() & CORRUPTED_OFFSET_BITS != 0
        {
            remedy.wait_states(1);
        }
    }

    fn age(&mut self, _: Issue<'_>, _: &Target) {
        self.follows_image = false;
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        self.follows_image |= issued.inst.op.is(Flags::IMAGE);
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_bits(&mut self.follows_image, other.follows_image)
    }
}

/// - Chips: gfx10.
/// - Triggered by: a floating-point atomic, and then `s_denorm_mode`. Any atomic is taken for one.
/// - Mitigated by: three wait states.
#[derive(Clone, Default)]
pub struct AtomicToDenormMode {
    missing_wait_states: u8,
}

impl Hazard for AtomicToDenormMode {
    fn affects(target: &Target) -> bool {
        target.has(Feature::AtomicToDenormModeHazard)
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        if next.inst.op == S_DENORM_MODE {
            remedy.wait_states(self.missing_wait_states);
        }
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        self.missing_wait_states = self.missing_wait_states.saturating_sub(issued.wait_states());
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.inst.op.is(Flags::ATOMIC) && issued.inst.op.is(Flags::VMEM) {
            self.missing_wait_states = 3;
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        let grows = other.missing_wait_states > self.missing_wait_states;
        self.missing_wait_states = self.missing_wait_states.max(other.missing_wait_states);
        grows
    }
}

/// - Chips: gfx1010 to gfx1013, and from gfx11 on.
/// - Triggered by: `v_cmpx`, and then a `v_permlane` instruction.
/// - Mitigated by: a vector ALU instruction other than `v_nop`, which the hardware discards.
#[derive(Clone, Default)]
pub struct CompareToPermlane {
    follows_compare: bool,
}

impl Hazard for CompareToPermlane {
    fn affects(target: &Target) -> bool {
        target.has(Feature::VcmpxPermlaneHazard)
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        let inst = next.inst;
        if self.follows_compare
            && inst.kind.is_valu()
            && inst.op.is(Flags::CROSS_LANE)
            && inst.src[0].is_vgpr()
        {
            let source = inst.src[0].part(0, 1);
            remedy.push(Inst::new(V_MOV_B32, source, &[source]));
        }
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.inst.kind.is_valu() && issued.inst.op != V_NOP {
            self.follows_compare = false;
        }
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        self.follows_compare |= issued.inst.kind.is_valu() && issued.inst.writes_exec();
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_bits(&mut self.follows_compare, other.follows_compare)
    }
}
