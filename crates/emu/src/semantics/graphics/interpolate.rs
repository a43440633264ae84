//! Interpolation. Up to gfx10 an instruction reads an attribute from LDS itself. Later chips first
//! load it into the lanes of each quad.
//!
//! LDS holds twelve words for each primitive of each attribute: P0, P10 and P20, of four channels each.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};
use wavesmith_support::float::{Format, Round};

use crate::bits::{bit, sign_extend};
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::lanes::{MAX_LANES, lanes_of};
use crate::semantics::action::{Action, action};
use crate::semantics::binder::Binder;
use crate::store::Store;
use crate::wave::{M0, Wave};

const QUAD: usize = 4;
const CHANNELS: usize = 4;
const PRIMITIVE_WORDS: usize = 3 * CHANNELS;
const P0: usize = 0;
const P10: usize = 1;
const P20: usize = 2;

fn read_lds(lds: &Store, offset: usize, size: usize, lane: usize) -> Outcome<u32> {
    if offset + size > lds.len() {
        let message =
            format!("LDS offset {offset}, which m0 leads to, is outside the {} bytes of LDS", lds.len());
        return Err(Trap::new(Check::OutOfBounds, message).in_lane(lane));
    }
    Ok(lds.read(offset, size))
}

#[derive(Clone, Copy)]
struct Attribute {
    number: usize,
    channel: usize,
}

impl Attribute {
    fn of(binder: &Binder) -> Self {
        Self { number: binder.inst.interp.attribute.into(), channel: binder.inst.interp.channel.into() }
    }

    /// `m0` has the offset of the attributes, and above it a bit for each later quad that begins a primitive.
    fn read(self, parameter: usize, wave: &Wave, lds: &Store, lane: usize) -> Outcome<u32> {
        let start = wave.scalars[M0] & 0xffff;
        let new_primitives = wave.scalars[M0] >> 16 & 0x7fff;
        let own = (new_primitives & ((1 << (lane / QUAD)) - 1)).count_ones() as usize;
        let primitive = self.number * (new_primitives.count_ones() as usize + 1) + own;
        let word = primitive * PRIMITIVE_WORDS + parameter * CHANNELS + self.channel;
        read_lds(lds, start as usize + 4 * word, 4, lane)
    }
}

#[derive(Clone, Copy)]
enum Place {
    Lds(usize),
    Register(usize),
    /// A register, in this lane of the quad.
    InQuad(usize, usize),
}

/// One operand of `a * b + c`.
#[derive(Clone, Copy)]
struct Term {
    place: Place,
    /// For 16 bits, whether they are the high ones.
    half: Option<bool>,
    abs: bool,
    neg: bool,
}

impl Term {
    fn value(self, attribute: Attribute, wave: &Wave, lds: &Store, lane: usize) -> Outcome<f64> {
        let word = match self.place {
            Place::Lds(parameter) => attribute.read(parameter, wave, lds, lane)?,
            Place::Register(register) => wave.vector(register)[lane],
            Place::InQuad(register, other) => wave.vector(register)[lane / QUAD * QUAD + other],
        };
        let (format, bits) = match self.half {
            Some(high) => (Format::F16, u64::from(word >> (16 * u32::from(high)) & 0xffff)),
            None => (Format::F32, word.into()),
        };
        let value = format.decode(if wave.mode.flushes_inputs(self.half.is_none()) {
            format.flush(bits)
        } else {
            bits
        });
        Ok((if self.abs { value.abs() } else { value }) * if self.neg { -1.0 } else { 1.0 })
    }
}

/// Which of the two multiply-adds of an interpolation an instruction is.
struct Stage {
    /// The first adds `P10 * i` to P0, and the second adds `P20 * j` to that.
    is_first: bool,
    /// The attribute is an f16.
    reads_halves: bool,
}

impl Stage {
    fn of(op: Op) -> Self {
        let is_first = matches!(
            op,
            V_INTERP_P10_F16_F32
                | V_INTERP_P10_F32
                | V_INTERP_P10_RTZ_F16_F32
                | V_INTERP_P1_F32
                | V_INTERP_P1LL_F16
                | V_INTERP_P1LV_F16
        );
        let reads_halves = matches!(
            op,
            V_INTERP_P10_F16_F32
                | V_INTERP_P10_RTZ_F16_F32
                | V_INTERP_P1LL_F16
                | V_INTERP_P1LV_F16
                | V_INTERP_P2_F16
                | V_INTERP_P2_F16_F32
                | V_INTERP_P2_LEGACY_F16
                | V_INTERP_P2_RTZ_F16_F32
        );
        Self { is_first, reads_halves }
    }
}

fn terms(binder: &Binder) -> Option<[Term; 3]> {
    let inst = binder.inst;
    let stage = Stage::of(inst.op);
    let source = |index: usize, half, place: fn(usize) -> Place| {
        let place = place(binder.vector(inst.src[index])?);
        Some(Term { place, half, abs: bit(inst.alu.abs, index), neg: bit(inst.alu.neg, index) })
    };
    let plain = |place, half| Term { place, half, abs: false, neg: false };
    if binder.has(Feature::AttributeLoads) {
        let half = |index| stage.reads_halves.then_some(bit(inst.alu.op_sel, index));
        let weight = source(1, None, Place::Register)?;
        return Some(match stage.is_first {
            true => [
                source(0, half(0), |register| Place::InQuad(register, P10))?,
                weight,
                source(2, half(2), |register| Place::InQuad(register, P0))?,
            ],
            false => [
                source(0, half(0), |register| Place::InQuad(register, P20))?,
                weight,
                source(2, None, Place::Register)?,
            ],
        });
    }
    let half = stage.reads_halves.then_some(inst.interp.high);
    let addend = match inst.op {
        V_INTERP_P1_F32 | V_INTERP_P1LL_F16 => plain(Place::Lds(P0), half),
        V_INTERP_P1LV_F16 => source(2, half, Place::Register)?,
        V_INTERP_P2_ATTR_F32 => plain(Place::Register(binder.vector(inst.dst[0])?), None),
        _ => source(2, None, Place::Register)?,
    };
    let slope = plain(Place::Lds(if stage.is_first { P10 } else { P20 }), half);
    Some([slope, source(0, None, Place::Register)?, addend])
}

pub(crate) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let stage = Stage::of(inst.op);
    let destination = binder.vector(inst.dst[0])?;
    let attribute = Attribute::of(binder);
    if inst.op == V_INTERP_MOV_F32 {
        let parameter = *[P10, P20, P0].get(usize::from(inst.interp.parameter))?;
        return for_lanes(destination, Wave::exec, move |wave, lds, lane| {
            attribute.read(parameter, wave, lds, lane)
        });
    }
    let terms = terms(binder)?;
    let clamp = inst.alu.clamp;
    let truncates = matches!(inst.op, V_INTERP_P10_RTZ_F16_F32 | V_INTERP_P2_RTZ_F16_F32);
    let is_half = stage.reads_halves && !stage.is_first;
    let high = inst.alu.op_sel & 8 != 0;
    let keeps_rest = binder.has(Feature::Vop3KeepsHighHalf) && inst.op != V_INTERP_P2_LEGACY_F16;
    let scale = [0, 1, 2, -1][usize::from(inst.alu.omod % 4)];
    for_lanes(destination, Wave::exec, move |wave, lds, lane| {
        let [a, b, c] = terms.map(|term| term.value(attribute, wave, lds, lane));
        let format = if is_half { Format::F16 } else { Format::F32 };
        let round = if truncates { Round::TowardZero } else { wave.mode.round(!is_half) };
        let flushes = wave.mode.flushes_outputs(!is_half);
        let mut bits = format.scaled_fma(a?, b?, c?, if flushes { scale } else { 0 }, round);
        if clamp {
            let value = format.decode(bits);
            bits = format.encode(if value > 0.0 { value.min(1.0) } else { 0.0 }, round);
        }
        let bits = (if flushes { format.flush(bits) } else { bits }) as u32;
        let old = if keeps_rest { wave.vector(destination)[lane] } else { 0 };
        Ok(match (is_half, high) {
            (false, _) => bits,
            (true, false) => old & 0xffff_0000 | bits,
            (true, true) => old & 0xffff | bits << 16,
        })
    })
}

/// `lds_param_load` and `lds_direct_load`, which write every lane of a quad that has an active one.
pub(crate) fn bind_load(binder: &Binder) -> Option<Action> {
    let destination = binder.vector(binder.inst.dst[0])?;
    let attribute = Attribute::of(binder);
    let quads = |wave: &Wave| lanes_of(wave.exec()).fold(0, |mask, lane| mask | 15 << (lane / QUAD * QUAD));
    if binder.op() == LDS_PARAM_LOAD {
        return for_lanes(destination, quads, move |wave, lds, lane| match lane % QUAD {
            parameter @ ..=P20 => attribute.read(parameter, wave, lds, lane),
            _ => Ok(0),
        });
    }
    for_lanes(destination, quads, |wave, lds, lane| {
        let m0 = wave.scalars[M0];
        let size = 1 << (m0 >> 16 & 3).min(2);
        let signed = m0 >> 18 & 1 != 0;
        let value = read_lds(lds, m0 as usize & 0xffff, size, lane)?;
        Ok(if signed { sign_extend(value.into(), 8 * size as u32) as u32 } else { value })
    })
}

fn for_lanes(
    destination: usize,
    lanes: fn(&Wave) -> u64,
    value: impl Fn(&Wave, &Store, usize) -> Outcome<u32> + Send + Sync + 'static,
) -> Option<Action> {
    action(move |wave, shared| {
        let mut values = [0; MAX_LANES];
        let lanes = lanes(wave);
        for lane in lanes_of(lanes) {
            match value(wave, &shared.lds, lane) {
                Ok(value) => values[lane] = value,
                Err(trap) => shared.monitor.report(trap)?,
            }
        }
        wave.write_vector(destination, &values, lanes);
        Ok(())
    })
}
