//! The hazards of gfx1250 and gfx1251, where much work goes on after the next instruction has started.

use smallvec::SmallVec;
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;
use wavesmith_isa::{CachePolicy, Feature, Flags, Op, Target, Traits};

use super::tracker::{Hazard, Issue, Remedy, merge_bits, merge_events};
use crate::registers::{Registers, Usage};
use wavesmith_mir::{Code, Inst, Kind, Marks, Opd};

/// The SGPRs that the entry sequence overwrites. No wave starts with a value there.
const ENTRY_ADDRESS: Opd = Opd::physical(64, 2);

/// - Chips: gfx1250 and gfx1251.
/// - Triggered by: a wave's first vector memory instruction is in a clause.
/// - Mitigated by: starting with `v_nop` and a prefetch, which stands alone. Its base is a pair of SGPRs
///   that hold zero, since `null` there faults.
/// - Source: llvm/llvm-project#208467, #210874, #215450, #216897 and #217215.
pub fn add_entry_sequence(code: &mut Code, usage: &mut Usage, target: &Target) {
    /// Lets several groups of accesses be untranslated at once. LLVM's functions assume that it is set.
    const REPLAY_MODE: Hwreg = Hwreg { id: Hwreg::MODE, offset: 25, size: 1 };
    const SCOPE_SE: CachePolicy = CachePolicy::from_bits_retain(1 << 3);
    let mut sequence = SmallVec::<[Inst; 4]>::new();
    if target.has(Feature::InitialUnclausedVmem) {
        let any_offset = wavesmith_isa::Operand::vgpr(0, 1).into();
        let prefetch = Inst::new(GLOBAL_PREFETCH_B8, Opd::NONE, &[any_offset, Opd::NONE, ENTRY_ADDRESS]);
        sequence.push(Inst::new(S_MOV_B64, ENTRY_ADDRESS, &[Opd::ZERO]));
        sequence.push(Inst::new(V_NOP, Opd::NONE, &[]));
        sequence.push(Inst { cache: SCOPE_SE, ..prefetch });
    }
    if target.has(Feature::WaitXcnt) {
        sequence.push(Inst::control(S_SETREG_IMM32_B32, REPLAY_MODE.pack()).with_constant(0, 1));
    }
    if !sequence.is_empty() {
        code.stream(|_, block, insts, out| {
            if block == 0 {
                out.extend_from_slice(&sequence);
            }
            out.extend_from_slice(insts);
        });
        code.fill_locations();
        usage.add_all(&sequence);
    }
}

fn is_setreg(op: Op) -> bool {
    matches!(op, S_SETREG_B32 | S_SETREG_IMM32_B32)
}

/// - Chips: gfx1250 and gfx1251.
/// - Triggered by: a source of a memory instruction changes before its address has been translated. Until
///   then the instruction may be replayed, which would also repeat a later atomic or volatile access.
/// - Mitigated by: `s_wait_xcnt 0`.
/// - Source: the CDNA 5 manual, section 5.7.1; llvm/llvm-project#166779.
#[derive(Clone, Default)]
pub struct Translation {
    /// The sources of the untranslated accesses, if there are any such accesses.
    scalar_sources: Option<Registers>,
    vector_sources: Option<Registers>,
}

impl Hazard for Translation {
    fn affects(target: &Target) -> bool {
        target.has(Feature::WaitXcnt)
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        let inst = next.inst;
        let is_once_only = inst.kind.is_memory() && (inst.op.is(Flags::ATOMIC) || inst.has(Marks::ORDERED));
        let disturbs = |sources: &Registers| {
            next.is_opaque() || is_once_only || next.any_destination(|written| sources.intersects(written))
        };
        let changes_lanes_or_mode = inst.writes_exec() || is_setreg(inst.op);
        if self.scalar_sources.as_ref().is_some_and(disturbs)
            || self.vector_sources.as_ref().is_some_and(|sources| changes_lanes_or_mode || disturbs(sources))
        {
            remedy.push(Inst::control(S_WAIT_XCNT, 0));
        }
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        match issued.inst.op {
            S_WAIT_XCNT if issued.inst.immediate() == 0 => *self = Self::default(),
            S_WAIT_KMCNT if issued.inst.immediate() == 0 => self.scalar_sources = None,
            _ => {}
        }
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        let sources = match issued.inst.kind {
            Kind::Smem => self.scalar_sources.get_or_insert_default(),
            Kind::Vmem | Kind::Flat => self.vector_sources.get_or_insert_default(),
            _ => return,
        };
        issued.inst.reads().for_each(|source| sources.insert(source));
        // A cluster's loads read it.
        sources.insert(Opd::M0);
    }

    fn merge(&mut self, other: &Self) -> bool {
        fn merge_sources(into: &mut Option<Registers>, from: &Option<Registers>) -> bool {
            let before = *into;
            if let Some(sources) = from {
                into.get_or_insert_default().add_all(sources);
            }
            *into != before
        }
        merge_sources(&mut self.scalar_sources, &other.scalar_sources)
            | merge_sources(&mut self.vector_sources, &other.vector_sources)
    }
}

/// - Chips: gfx1250 and gfx1251.
/// - Triggered by: a vector instruction reads the result of a transcendental or a WMMA that is still
///   running beside it, or overwrites any of its registers, the addend included.
/// - Mitigated by: as many other vector instructions as the first has co-execution slots, and one more
///   before a WMMA.
/// - Source: the CDNA 5 manual, sections 5.7.2 and 7.12.1; llvm/llvm-project#183573, #186269, #203145
///   and #222932.
#[derive(Clone, Default)]
pub struct Coexecution {
    running: SmallVec<[Running; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
struct Running {
    inst: Inst,
    /// The vector instructions that must still come before a dependent WMMA.
    slots_left: u8,
}

fn wmma_coexecution_slots(inst: &Inst, target: &Target) -> u8 {
    let has_long_rows = inst.src[0].len() > 8 || inst.op.is(Flags::F64);
    let is_long = matches!(inst.op, V_WMMA_I32_16X16X64_IU8 | V_SWMMAC_I32_16X16X128_IU8)
        || target.traits(inst.op).contains(Traits::MATRIX_FORMAT);
    if target.has(Feature::SlowWmma) {
        if is_long || has_long_rows { 16 } else { 8 }
    } else if is_long {
        8
    } else {
        4
    }
}

impl Running {
    /// The vector instructions that must still come before `next`.
    fn missing_before(&self, next: Issue<'_>) -> u8 {
        if next.is_opaque() {
            return self.slots_left;
        }
        if !next.inst.kind.is_valu() {
            return 0;
        }
        let result = self.inst.dst[0];
        let is_overwritten = self.inst.reads().chain(self.inst.writes()).any(|own| next.writes(own));
        match (self.inst.kind, next.inst.kind) {
            // Transcendentals run in order.
            (Kind::Trans, Kind::Trans) => 0,
            // The matrix unit passes an accumulator on by itself.
            (Kind::Matrix, Kind::Matrix) => {
                let accumulator = next.inst.dst[0];
                let is_factor = next.inst.src[..2].iter().any(|factor| factor.overlaps(result));
                let is_read = next.any_source(|source| source != accumulator && source.overlaps(result));
                if is_factor || is_read { self.slots_left } else { 0 }
            }
            _ if !next.reads(result) && !is_overwritten => 0,
            (Kind::Matrix, _) => self.slots_left - 1,
            _ => self.slots_left,
        }
    }
}

impl Hazard for Coexecution {
    fn affects(target: &Target) -> bool {
        target.has(Feature::CoexecutionHazards)
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        remedy
            .vector_nops(self.running.iter().map(|running| running.missing_before(next)).max().unwrap_or(0));
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.inst.kind.is_valu() {
            self.running.retain(|running| {
                running.slots_left -= 1;
                running.slots_left > 0
            });
        }
    }

    fn trigger(&mut self, issued: Issue<'_>, target: &Target) {
        let slots_left = match issued.inst.kind {
            Kind::Trans => 1,
            Kind::Matrix => wmma_coexecution_slots(issued.inst, target) + 1,
            _ => return,
        };
        self.running.push(Running { inst: *issued.inst, slots_left });
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_events(&mut self.running, &other.running)
    }
}

/// - Chips: gfx1250 and gfx1251.
/// - Triggered by: too many outstanding tensor transfers.
/// - Mitigated by: `s_wait_tensorcnt 10` between any two.
/// - Source: llvm/llvm-project#214885.
#[derive(Clone, Default)]
pub struct TensorQueue {
    may_be_full: bool,
}

const MOST_OUTSTANDING_TENSORS: u16 = 10;

fn may_start_transfer(inst: &Inst) -> bool {
    matches!(inst.op, TENSOR_LOAD_TO_LDS | TENSOR_STORE_FROM_LDS) || inst.kind == Kind::Asm
}

impl Hazard for TensorQueue {
    fn affects(target: &Target) -> bool {
        target.has(Feature::TensorQueueBug)
    }

    fn assume_caller(&mut self) {
        self.may_be_full = true;
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        if self.may_be_full && may_start_transfer(next.inst) {
            remedy.push(Inst::control(S_WAIT_TENSORCNT, MOST_OUTSTANDING_TENSORS));
        }
    }

    fn age(&mut self, issued: Issue<'_>, _: &Target) {
        if issued.inst.op == S_WAIT_TENSORCNT && issued.inst.immediate() <= MOST_OUTSTANDING_TENSORS {
            self.may_be_full = false;
        }
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        self.may_be_full |= may_start_transfer(issued.inst) || issued.inst.kind == Kind::Call;
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_bits(&mut self.may_be_full, other.may_be_full)
    }
}

/// - Chips: gfx1250 and gfx1251.
/// - Triggered by: `s_getreg` of a register that running instructions change, or `s_setreg` of the mode
///   that they use. Neither waits for them.
/// - Mitigated by: `s_wait_alu 0` before the read, and two `v_nop` before the write.
/// - Source: the CDNA 5 manual, section 5.7.2, and llvm/llvm-project#153848; for the write, what LLVM emits.
#[derive(Clone, Default)]
pub struct StatusAccess;

impl Hazard for StatusAccess {
    fn affects(target: &Target) -> bool {
        target.has(Feature::GetregNeedsWait)
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        /// STATUS, STATE_PRIV, EXCP_FLAG_PRIV, EXCP_FLAG_USER and the halves of SCRATCH_BASE.
        const CHANGING_REGISTERS: [u8; 6] = [2, 4, 17, 18, 20, 21];
        let register = Hwreg::unpack(next.inst.immediate()).id;
        if next.inst.op == S_GETREG_B32 && CHANGING_REGISTERS.contains(&register) {
            remedy.push(Inst::control(S_WAITCNT_DEPCTR, 0));
        } else if is_setreg(next.inst.op) && register == Hwreg::MODE {
            remedy.vector_nops(2);
        }
    }

    fn age(&mut self, _: Issue<'_>, _: &Target) {}

    fn trigger(&mut self, _: Issue<'_>, _: &Target) {}

    fn merge(&mut self, _: &Self) -> bool {
        false
    }
}

/// - Chips: gfx1250.
/// - Triggered by: `v_perm_pk16_*`, and at once anything but a simple vector instruction.
/// - Mitigated by: `v_nop`, with some lane active. So the branch that skips it when none is must stay.
/// - Source: llvm/llvm-project#214406.
#[derive(Clone, Default)]
pub struct PermPk16 {
    follows_permute: bool,
}

pub fn is_perm_pk16(op: Op) -> bool {
    matches!(op, V_PERM_PK16_B4_U4 | V_PERM_PK16_B6_U4 | V_PERM_PK16_B8_U4)
}

impl Hazard for PermPk16 {
    fn affects(target: &Target) -> bool {
        target.has(Feature::PermPk16Hazard)
    }

    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        if self.follows_permute && next.inst.op != V_NOP {
            remedy.vector_nops(1);
        }
    }

    fn age(&mut self, _: Issue<'_>, _: &Target) {
        self.follows_permute = false;
    }

    fn trigger(&mut self, issued: Issue<'_>, _: &Target) {
        self.follows_permute |= is_perm_pk16(issued.inst.op);
    }

    fn merge(&mut self, other: &Self) -> bool {
        merge_bits(&mut self.follows_permute, other.follows_permute)
    }
}
