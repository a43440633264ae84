//! What one instruction costs in the cycle model.

use wavesmith_isa::{Feature, Inst, Target, op};

use crate::class::{Class, Traits, Unit};
use crate::matrix_core::{CYCLES_PER_PASS, Core, overlap_slots};
use crate::opcode::alu::{Rate, is_slow_scalar, rate};
use crate::opcode::kind::Kind;
use crate::opcode::memory::async_copy;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pipe {
    /// Branches, waits and hints, which hold up only their own wave.
    None,
    Scalar,
    Vector,
    Transcendental,
    Matrix,
    Memory,
    Lds,
}

pub(super) const PIPES: usize = Pipe::Lds as usize + 1;
const SCALAR_MEMORY_LATENCY: u32 = 80;
const VECTOR_MEMORY_LATENCY: u32 = 320;
const LDS_LATENCY: u32 = 48;
/// On RDNA, the cycles from the end of a vector instruction until its result can be used.
const VECTOR_LATENCY: u32 = 4;
const TRANSCENDENTAL_LATENCY: u32 = 6;
/// GCN runs a wave64 on a SIMD of 16 lanes.
const GCN_CADENCE: u32 = 4;

#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub(super) pipe: Pipe,
    /// Until the wave can issue again.
    pub(super) issue: u32,
    /// Until the pipe can take another instruction.
    pub(super) busy: u32,
    /// Until the result can be used; for memory, counted from the end of `busy`.
    pub(super) latency: u32,
    /// What each cache line takes of the pipe, if that comes to more than `busy`.
    pub(super) per_line: u8,
    /// For how long a matrix instruction also keeps the vector pipe, or a vector instruction the matrix pipe.
    pub(super) crosses: u8,
    /// The operand of an `s_delay_alu`.
    pub(super) delays: Option<u16>,
}

/// The SIMDs that share the memory pipes, each of which moves 128 bytes a cycle.
pub(super) fn sharers(target: &Target) -> u32 {
    if target.has(Feature::Rdna) { 2 } else { 4 }
}

/// For how long an MFMA keeps vector instructions from issuing. The figures are those of AMD's Matrix Instruction
/// Calculator, which ends at gfx942; gfx950's wider factors are taken to cost what gfx942's sparse ones do.
fn vector_cycles_of_mfma(inst: &Inst, class: &Class, busy: u32) -> u32 {
    /// The registers of a factor that are read in one more issue slot.
    const READ_AT_ONCE: u8 = 4;
    match class.matrix.map(|matrix| matrix.core) {
        Some(Core::Narrow) => {
            let slots = 1 + inst.src[0].len.max(inst.src[1].len) / READ_AT_ONCE;
            (GCN_CADENCE * u32::from(slots)).min(busy)
        }
        // Nothing runs beside an f64 product, or an f32 one that has its own core.
        _ => busy,
    }
}

/// Whether a vector instruction cannot run beside an MFMA (llvm/llvm-project#157968).
fn needs_matrix_pipe(inst: &Inst, class: &Class) -> bool {
    class.has(Traits::DOT)
        || matches!(inst.op, op::V_PK_ADD_F32 | op::V_PK_MUL_F32 | op::V_PK_FMA_F32 | op::V_PK_MOV_B32)
}

/// How many times longer than `v_add_f32` an instruction keeps the vector ALU.
fn slowness(rate: Rate, is_transcendental: bool, target: &Target) -> u32 {
    let double = if target.has(Feature::FullRate64) {
        1
    } else if target.has(Feature::HalfRate64) {
        2
    } else if target.has(Feature::ThirtySecondRate64) {
        32
    } else {
        16
    };
    match rate {
        Rate::Double if is_transcendental => (2 * double).max(4),
        Rate::Double => double,
        _ if is_transcendental && target.has(Feature::CoexecutionHazards) => 2,
        _ if is_transcendental => 4,
        Rate::FullMultiply if target.has(Feature::HalfRateIntegerMultiply) => 2,
        Rate::FullMultiply | Rate::Quarter => 4,
        Rate::WideInteger if !target.has(Feature::FullRate64) => 2,
        Rate::WideInteger | Rate::Full => 1,
    }
}

/// The VGPRs that a memory instruction moves for each lane.
fn data_words(inst: &Inst, class: &Class) -> u32 {
    if let Some(copy) = async_copy(inst.op) {
        return copy.bytes.div_ceil(4) as u32;
    }
    let loaded = class.writes.iter().filter(|span| span.is_vector()).map(|span| u32::from(span.len)).sum();
    let second_data = if class.unit == Unit::Lds { inst.src[2].len } else { 0 };
    u32::from(inst.src[1].len + second_data).max(loaded).max(1)
}

impl Cost {
    const FREE: Self =
        Self { pipe: Pipe::None, issue: 0, busy: 0, latency: 0, per_line: 0, crosses: 0, delays: None };

    pub fn of(inst: &Inst, class: &Class, target: &Target) -> Self {
        let rdna = target.has(Feature::Rdna);
        // The cycles that it takes to issue a scalar instruction, and a vector one.
        let beat = if rdna { 1 } else { GCN_CADENCE };
        let pass = if rdna { target.wave_size() / 32 } else { GCN_CADENCE };
        let sharers = sharers(target);
        let transfer = data_words(inst, class) * target.wave_size() / 32 * sharers;

        let scalar = |latency| Self { pipe: Pipe::Scalar, issue: beat, busy: beat, latency, ..Self::FREE };
        let vector = |busy| {
            let latency = busy + if rdna { VECTOR_LATENCY } else { 0 };
            Self { pipe: Pipe::Vector, issue: busy, busy, latency, ..Self::FREE }
        };
        let memory = |busy, latency| Self {
            pipe: Pipe::Memory,
            issue: pass,
            busy,
            latency,
            per_line: sharers as u8,
            ..Self::FREE
        };
        match class.unit {
            Unit::Scalar => match class.kind {
                Kind::DelayAlu => Self { delays: Some(inst.imm as u16), ..Self::FREE },
                Kind::Nop => Self { issue: beat * class.wait_states(inst), ..Self::FREE },
                kind if class.writes.is_empty() && kind != Kind::ScalarCompare => {
                    Self { issue: beat, ..Self::FREE }
                }
                _ => scalar(if is_slow_scalar(inst.op) || !rdna { 4 } else { 2 }),
            },
            Unit::ScalarMemory => scalar(SCALAR_MEMORY_LATENCY),
            Unit::Vector => {
                let rate = rate(inst.op);
                let is_transcendental = class.has(Traits::TRANSCENDENTAL);
                let busy = pass * slowness(rate, is_transcendental, target);
                if rdna && is_transcendental && rate != Rate::Double {
                    let latency = busy + TRANSCENDENTAL_LATENCY;
                    Self { pipe: Pipe::Transcendental, issue: pass, busy, latency, ..Self::FREE }
                } else if target.has(Feature::Mai) && needs_matrix_pipe(inst, class) {
                    Self { crosses: busy as u8, ..vector(busy) }
                } else {
                    vector(busy)
                }
            }
            Unit::Matrix => {
                let busy = CYCLES_PER_PASS * class.matrix.map_or(1, |matrix| matrix.passes);
                if !rdna {
                    let crosses = vector_cycles_of_mfma(inst, class, busy) as u8;
                    Self { pipe: Pipe::Matrix, issue: beat, crosses, ..vector(busy) }
                } else if target.has(Feature::CoexecutionHazards) && overlap_slots(inst).is_some() {
                    // Its own wave waits for it, while the others have the vector ALU.
                    Self { pipe: Pipe::Matrix, crosses: pass as u8, ..vector(busy) }
                } else {
                    vector(busy)
                }
            }
            Unit::Lds | Unit::Attribute => {
                let is_wide = target.has(Feature::LdsBanks64) && !class.has(Traits::WRITES_MEMORY);
                let busy = if is_wide { transfer / 2 } else { transfer };
                Self { pipe: Pipe::Lds, issue: pass, busy, latency: LDS_LATENCY, ..Self::FREE }
            }
            Unit::Export => memory(transfer, LDS_LATENCY),
            // GCN's vector cache is half as wide as its LDS.
            Unit::VectorMemory | Unit::Flat => {
                memory(if rdna { transfer } else { 2 * transfer }, VECTOR_MEMORY_LATENCY)
            }
        }
    }
}
