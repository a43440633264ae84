//! What one instruction costs in the cycle model.

use wavesmith_isa::{Feature, Inst, Target};

use crate::class::{Class, Traits, Unit};
use crate::matrix_core::CYCLES_PER_PASS;
use crate::opcode::alu::{Rate, is_slow_scalar, rate};
use crate::opcode::kind::Kind;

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
    /// The operand of an `s_delay_alu`.
    pub(super) delays: Option<u16>,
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
        _ if is_transcendental => 4,
        Rate::FullMultiply if target.has(Feature::HalfRateIntegerMultiply) => 2,
        Rate::FullMultiply | Rate::Quarter => 4,
        Rate::WideInteger if !target.has(Feature::FullRate64) => 2,
        Rate::WideInteger | Rate::Full => 1,
    }
}

/// The VGPRs that a memory instruction moves for each lane.
fn data_words(inst: &Inst, class: &Class) -> u32 {
    let loaded = class.writes.iter().filter(|span| span.is_vector()).map(|span| u32::from(span.len)).sum();
    let second_data = if class.unit == Unit::Lds { inst.src[2].len } else { 0 };
    u32::from(inst.src[1].len + second_data).max(loaded).max(1)
}

impl Cost {
    const FREE: Self = Self { pipe: Pipe::None, issue: 0, busy: 0, latency: 0, per_line: 0, delays: None };

    pub fn of(inst: &Inst, class: &Class, target: &Target) -> Self {
        let rdna = target.has(Feature::Rdna);
        // The cycles that it takes to issue a scalar instruction, and a vector one.
        let beat = if rdna { 1 } else { GCN_CADENCE };
        let pass = if rdna { target.wave_size() / 32 } else { GCN_CADENCE };
        // The memory pipes move 128 bytes a cycle. Two SIMDs share them on RDNA, and four on GCN.
        let sharers = if rdna { 2 } else { 4 };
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
            delays: None,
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
                } else {
                    vector(busy)
                }
            }
            Unit::Matrix => {
                let busy = CYCLES_PER_PASS * class.matrix.map_or(1, |matrix| matrix.passes);
                if rdna { vector(busy) } else { Self { pipe: Pipe::Matrix, issue: beat, ..vector(busy) } }
            }
            Unit::Lds | Unit::Attribute => {
                Self { pipe: Pipe::Lds, issue: pass, busy: transfer, latency: LDS_LATENCY, ..Self::FREE }
            }
            Unit::Export => memory(transfer, LDS_LATENCY),
            // GCN's vector cache is half as wide as its LDS.
            Unit::VectorMemory | Unit::Flat => {
                memory(if rdna { transfer } else { 2 * transfer }, VECTOR_MEMORY_LATENCY)
            }
        }
    }
}
