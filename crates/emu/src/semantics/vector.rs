//! Runs a lane-by-lane instruction, with its DPP pattern and its mask result.
//!
//! Packed and dual-issue instructions have two parts, which both read before either writes.

use wavesmith_isa::op::*;
use wavesmith_isa::{AluMods, Feature, Form, Inst, Operand};

use super::action::{Action, action};
use super::binder::Binder;
use super::cross_lane::Shuffle;
use super::lane_function::lane_function;
use super::operand::{Type, scalar_slot};
use super::part::{Destination, Part};
use super::shared::Shared;
use super::shortcut::Shortcuts;
use super::{convert, dot, mixed};
use crate::lanes::{LANE_BITS, ROW};
use crate::opcode::alu::vector_twin;
use crate::opcode::compare::compares_into_exec;
use crate::simd::widest;
use crate::wave::{EXEC, SINK, Wave};

fn part(binder: &Binder) -> Option<Part> {
    let Some(kernel) = lane_function(binder, vector_twin(binder.op())) else {
        return mixed::part(binder).or_else(|| dot::part(binder));
    };
    let mut part = Part::new(binder, kernel)?;
    convert::place_bytes(binder, &mut part);
    Some(part)
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let mut parts = vec![part(binder)?];
    if inst.form == Form::Dual {
        let [a, b, c] = inst.dual.src;
        let dst = [inst.dual.dst, Operand::NONE];
        // In a pair, the function of three bits has only two sources.
        let c = if inst.dual.op == V_BITOP3_B32 { Operand::new(Operand::INT0, 1) } else { c };
        let src = [a, b, c, Operand::NONE];
        let second =
            Inst { op: inst.dual.op, dst, src, alu: AluMods { neg: inst.dual.neg, ..inst.alu }, ..*inst };
        parts.push(part(&Binder { inst: &second, ..*binder })?);
    }
    run(binder, parts)
}

/// Makes the action that runs one or two parts.
pub(super) fn run(binder: &Binder, parts: Vec<Part>) -> Option<Action> {
    let inst = binder.inst;
    if let Destination::Scalar(_) | Destination::Scc = parts[0].destination {
        return action(move |wave, shared| {
            let part = &parts[0];
            let alu = &mut shared.alus[0];
            part.compute(wave, 0, None, alu);
            match part.destination {
                Destination::Scalar(slot) => wave.scalars[slot] = alu.dst[0][0],
                _ => wave.scc = alu.flags[0] != 0,
            }
            Ok(())
        });
    }
    let flags = match &parts[0].kernel {
        kernel if !kernel.has_flag => None,
        kernel => Some(scalar_slot(inst.dst[usize::from(kernel.result != Type::Mask)]).unwrap_or(SINK)),
    };
    let writes_exec = compares_into_exec(inst.op);
    let shuffle = match inst.form {
        Form::Dpp16 | Form::Vop3Dpp16 => Some(Shuffle::dpp16(binder)?),
        Form::Dpp8 | Form::Vop3Dpp8 => Some(Shuffle::dpp8(binder)),
        _ => None,
    };
    let shortcuts = if shuffle.is_none() { Shortcuts::of(&parts) } else { None };
    let dpp = shuffle.and_then(|shuffle| Dpp::new(binder, shuffle));
    let lanewise = Lanewise { parts, dpp, flags, writes_exec };
    let mut general = action(move |wave, shared| {
        widest(
            #[inline(always)]
            || lanewise.run(wave, shared),
        );
        Ok(())
    })?;
    general.shortcuts = shortcuts;
    Some(general)
}

/// DPP's pattern, and what it moves.
struct Dpp {
    shuffle: Shuffle,
    register: usize,
    words: usize,
    /// The source that takes the moved values. There is none if that source is the same in every lane.
    source: Option<usize>,
}

impl Dpp {
    fn new(binder: &Binder, shuffle: Shuffle) -> Option<Self> {
        // These swap their sources before DPP sees them (llvm/llvm-project#216835). The float
        // subtractions negate instead.
        let is_reversed = match binder.op() {
            V_SUBREV_CO_CI_U32 | V_SUBREV_CO_U32 | V_SUBREV_NC_U32 | V_SUBREV_U16 => true,
            V_ASHRREV_I16 | V_ASHRREV_I32 | V_ASHRREV_I64 | V_LSHLREV_B16 | V_LSHLREV_B32 | V_LSHLREV_B64
            | V_LSHRREV_B16 | V_LSHRREV_B32 | V_LSHRREV_B64 => binder.has(Feature::DppMovesShiftedValue),
            _ => false,
        };
        let index = usize::from(is_reversed);
        let source = binder.vector(binder.inst.src[index]).map(|_| index);
        // The pattern decides which lanes are written even if nothing moves.
        let operand = binder.inst.src[source.unwrap_or(0)];
        Some(Self { shuffle, register: binder.vector(operand)?, words: operand.len.min(2).into(), source })
    }
}

struct Lanewise {
    parts: Vec<Part>,
    dpp: Option<Dpp>,
    /// Where a compare's or a carry's mask goes.
    flags: Option<usize>,
    writes_exec: bool,
}

impl Lanewise {
    #[inline(always)]
    fn run(&self, wave: &mut Wave, Shared { alus, data, .. }: &mut Shared) {
        let mut active = wave.exec();
        let mut shuffled = None;
        if let Some(Dpp { shuffle, register, words, source }) = &self.dpp {
            for (word, values) in data.iter_mut().take(*words).enumerate() {
                active = shuffle.gather(wave, register + word, values);
            }
            shuffled = source.map(|source| (source, &data[..]));
        }
        let mut mask = 0;
        for half in 0..wave.rows() {
            let active = (active >> (half * ROW)) as u32;
            if active == 0 {
                continue;
            }
            for (index, part) in self.parts.iter().enumerate() {
                part.compute(wave, half, shuffled, &mut alus[index]);
            }
            for (index, part) in self.parts.iter().enumerate() {
                part.write(wave, half, active, &mut alus[index].dst);
            }
            if self.flags.is_some() {
                let raised = (0..ROW).fold(0, |bits, lane| bits | alus[0].flags[lane] & LANE_BITS[lane]);
                mask |= u64::from(raised & active) << (half * ROW);
            }
        }
        if let Some(slot) = self.flags {
            wave.set_mask(slot, mask);
        }
        if self.writes_exec {
            wave.set_mask(EXEC, mask);
        }
    }
}
