//! Follows uninitialised bits through an instruction that touches only registers.
//!
//! No table says how each opcode spreads them. The instruction runs several times: with those bits flipped, clear, set,
//! as in two ordinary numbers, and as they are. A bit of the result that differs between the runs has no value. So a mask,
//! a select or a shuffle that drops such bits is seen to drop them.

use super::registers::{Origin, Registers, SCC, is_vector, lanes_used};
use crate::class::{Class, Traits, Unit};
use crate::fault::Outcome;
use crate::lanes::lanes_of;
use crate::opcode::alu::half_operation;
use crate::opcode::kind::Kind;
use crate::semantics::Shared;
use crate::span::{MASK, Span};
use crate::step::Step;
use crate::wave::{EXEC, Wave};

/// As floats of any size, junk and the other trials may all be tiny or NaN, which a conversion or a clamp makes equal.
/// These are of moderate size as `f32`, and in each half as `f16`.
const ORDINARY: [u32; 2] = [0x4640_e6b7, 0xc5c1_4d69];

/// From a word and its uninitialised bits, the word for each trial run.
const TRIALS: [fn(u32, u32) -> u32; 5] = [
    |word, bits| word ^ bits,
    |word, bits| word & !bits,
    |word, bits| word | bits,
    |word, bits| word & !bits | ORDINARY[0] & bits,
    |word, bits| word & !bits | ORDINARY[1] & bits,
];

/// The registers of an instruction, laid end to end. `scc` is the last.
struct Operands {
    /// Each register's code, and where its words start.
    places: Vec<(usize, usize)>,
    lanes: usize,
}

impl Operands {
    fn of(class: &Class, lanes: usize) -> Self {
        let spans = class.reads.iter().chain(&class.writes);
        let mut codes =
            Vec::from_iter(spans.flat_map(|span| span.codes()).filter(|&it| it <= EXEC + 1 || is_vector(it)));
        codes.sort_unstable();
        codes.dedup();
        let mut end = 0;
        let place = |code| {
            let start = end;
            end += if is_vector(code) { lanes } else { 1 };
            (code, start)
        };
        Self { places: codes.into_iter().chain([SCC]).map(place).collect(), lanes }
    }

    fn width(&self, code: usize) -> usize {
        if is_vector(code) { self.lanes } else { 1 }
    }

    fn part<'a>(&self, words: &'a [u32], code: usize) -> &'a [u32] {
        let place = self.places.iter().find(|(other, _)| *other == code);
        place.map_or(&[], |&(_, start)| &words[start..][..self.width(code)])
    }

    fn read(&self, wave: &Wave) -> Vec<u32> {
        let mut words = Vec::new();
        for &(code, _) in &self.places {
            match code {
                SCC => words.push(wave.scc.into()),
                _ if is_vector(code) => words.extend(wave.vector(wave.register_of(code))),
                _ => words.push(wave.scalars[code]),
            }
        }
        words
    }

    fn write(&self, words: &[u32], wave: &mut Wave) {
        for &(code, start) in &self.places {
            match code {
                SCC => wave.scc = words[start] & 1 != 0,
                _ if is_vector(code) => {
                    wave.vector_mut(wave.register_of(code)).copy_from_slice(&words[start..][..self.lanes])
                }
                _ => wave.scalars[code] = words[start],
            }
        }
    }
}

/// Running these again would disturb the workgroup, or be a waste.
fn is_control(step: &Step) -> bool {
    use Kind::*;
    step.facts.limits.is_some()
        || step.class.has(Traits::SIGNALS)
        || matches!(
            step.class.kind,
            BarrierWait | PartialBarrier | Message | MessageWithResult | Nop | DelayAlu | Clause
        )
}

/// The first register whose uninitialised bits the instruction may use.
fn unset_source(registers: &Registers, step: &Step, exec: u64) -> Option<usize> {
    let class = &step.class;
    let is_used = |span: &Span, code: usize| match span.role {
        // Lane masks often have no value for the lanes that are off.
        MASK => registers.bits(code)[0] & (exec >> (32 * (code - span.codes().start))) as u32 != 0,
        _ => true,
    };
    let lanes = lanes_used(class, exec);
    let mut sources = class.reads.iter().flat_map(|span| span.codes().map(move |code| (span, code)));
    let found = sources.find(|&(span, code)| registers.is_unset(code, lanes) && is_used(span, code));
    // Only a trial shows whether a scalar instruction reads, keeps or replaces `scc`.
    found.map(|(_, code)| code).or((class.unit == Unit::Scalar && registers.is_unset(SCC, 1)).then_some(SCC))
}

fn is_vector_compare(class: &Class) -> bool {
    class.unit == Unit::Vector
        && !class.has(Traits::LANE_ACCESS)
        && class.writes.iter().all(|it| !it.is_vector())
}

/// The lanes in which a source has no value at all. No trial would make such a word equal to a given number.
fn lanes_without_value(registers: &Registers, class: &Class, exec: u64) -> u64 {
    let without = |code: usize| match registers.bits(code) {
        bits if is_vector(code) => {
            lanes_of(exec).filter(|&lane| bits[lane] == u32::MAX).map(|lane| 1 << lane).sum()
        }
        [u32::MAX, ..] => exec,
        _ => 0,
    };
    class.reads.iter().flat_map(|span| span.codes()).fold(0, |lanes, code| lanes | without(code))
}

pub(super) fn run(registers: &mut Registers, step: &Step, wave: &mut Wave, shared: &mut Shared) -> Outcome {
    let class = &step.class;
    let exec = wave.exec();
    let source = if is_control(step) { None } else { unset_source(registers, step, exec) };
    let Some(source) = source else {
        registers.set_results(class, exec);
        if class.kind == Kind::BarrierSignalIsFirst {
            registers.assign(SCC, 1, &[0], registers.origin(SCC, step.address));
        }
        return step.action.run(wave, shared);
    };
    let mut origin = registers.origin(source, step.address);
    let operands = Operands::of(class, wave.lanes);
    let Spread { mut bits, flipped, steers } = spread(registers, &operands, step, wave, shared)?;

    let compares = class.kind == Kind::ScalarCompare || is_vector_compare(class);
    if compares {
        let lanes = lanes_without_value(registers, class, if class.unit == Unit::Scalar { 1 } else { exec });
        for &(code, start) in &operands.places {
            let result = class.writes.iter().find(|span| span.contains(code as u16));
            bits[start] |= match result {
                Some(span) => (lanes >> (32 * (code - span.codes().start))) as u32,
                None if code == SCC && class.unit == Unit::Scalar => lanes as u32,
                None => 0,
            };
        }
    }
    let in_exec = |code| operands.part(&bits, code).iter().any(|&word| word != 0);
    if steers || class.has(Traits::WRITES_EXEC) && (in_exec(EXEC) || wave.lanes > 32 && in_exec(EXEC + 1)) {
        shared.monitor.report(origin.trap("decides a branch", step.address, shared.memory))?;
    }

    // A move flips just the bits that it is given flipped. Arithmetic on padding leaves the value below it alone,
    // and packed arithmetic also runs on the padding of a vector of three.
    // The `scc` of a mask or a shift says nothing about its result.
    let mixes = operands.places.iter().filter(|&&(code, _)| code != SCC).any(|&(code, _)| {
        let mut words = operands.part(&bits, code).iter().zip(operands.part(&flipped, code));
        words.any(|(all, flipped)| all != flipped && all & 0xff != 0)
    });
    origin.is_computed |= compares
        || multiplies(step, &operands, &bits)
        || mixes && half_operation(step.inst.op).is_none() && !is_packed_f32(step);
    let results =
        class.writes.iter().flat_map(|span| span.codes()).filter(|&code| code < EXEC || is_vector(code));
    for code in results.chain((class.unit == Unit::Scalar).then_some(SCC)) {
        let keeps_scc = code == SCC && source != SCC && !class.has(Traits::WRITES_SCALAR) && !compares;
        let origin: Origin = if keeps_scc { registers.origin(SCC, step.address) } else { origin };
        registers.assign(code, lanes_used(class, exec), operands.part(&bits, code), origin);
    }
    Ok(())
}

/// Whether a shift has moved a whole word with no value by part of a byte, which no copy of padding does.
fn multiplies(step: &Step, operands: &Operands, bits: &[u32]) -> bool {
    use wavesmith_isa::op::*;
    let is_scaled =
        |&word: &u32| word.count_zeros() == word.trailing_zeros() && !word.trailing_zeros().is_multiple_of(8);
    let is_shift = |op| matches!(op, V_LSHLREV_B32 | V_LSHLREV_B64 | S_LSHL_B32 | S_LSHL_B64);
    let inst = &step.inst;
    let shifted =
        [(inst.op, inst.dst[0]), (inst.dual.op, inst.dual.dst)].into_iter().filter(|&(op, _)| is_shift(op));
    shifted.flat_map(|(_, result)| operands.part(bits, result.code.into())).any(is_scaled)
}

fn is_packed_f32(step: &Step) -> bool {
    use wavesmith_isa::op::*;
    matches!(step.inst.op, V_PK_ADD_F32 | V_PK_MUL_F32 | V_PK_FMA_F32)
}

/// What the trials have shown, word by word as in [`Operands`].
struct Spread {
    /// The bits that differed in any trial.
    bits: Vec<u32>,
    /// Those that differed in the first.
    flipped: Vec<u32>,
    /// The next instruction differed.
    steers: bool,
}

/// Leaves the wave as the real run does.
fn spread(
    registers: &Registers,
    operands: &Operands,
    step: &Step,
    wave: &mut Wave,
    shared: &mut Shared,
) -> Outcome<Spread> {
    let before = operands.read(wave);
    let Wave { pc, mode, state, .. } = *wave;
    let unset = operands
        .places
        .iter()
        .flat_map(|&(code, _)| registers.bits(code).into_iter().take(operands.width(code)));
    let unset = Vec::from_iter(unset);
    let mut run_from = |words: &[u32]| {
        operands.write(words, wave);
        (wave.pc, wave.mode, wave.state) = (pc, mode, state);
        step.action.run(wave, shared).map(|()| (operands.read(wave), wave.pc))
    };
    let mut trials = Vec::new();
    for trial in TRIALS {
        trials.push(run_from(&Vec::from_iter(
            before.iter().zip(&unset).map(|(&word, &bits)| trial(word, bits)),
        ))?);
    }
    let (real, next) = run_from(&before)?;
    let differences = |words: &[u32], at: usize| words[at] ^ real[at];
    Ok(Spread {
        bits: (0..real.len())
            .map(|at| trials.iter().fold(0, |all, (words, _)| all | differences(words, at)))
            .collect(),
        flipped: (0..real.len()).map(|at| differences(&trials[0].0, at)).collect(),
        steers: trials.iter().any(|&(_, other)| other != next),
    })
}
