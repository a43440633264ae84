//! Interpolation. Up to gfx10 an instruction reads an attribute from LDS itself. Later chips first
//! load it into the lanes of each quad.
//!
//! LDS holds twelve words for each primitive of each attribute: P0, P10 and P20, of four channels each.

use wavesmith_isa::Generation;
use wavesmith_support::float::{Format, Round};

use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::memory::Store;
use crate::semantics::scalar::sign_extend;
use crate::semantics::{Action, Binder, action};
use crate::wave::{M0, MAX_LANES, Wave, lanes_of};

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

fn terms(binder: &Binder, name: &str) -> Option<[Term; 3]> {
    let inst = binder.inst;
    let bit = |mask: u8, index: usize| mask >> index & 1 != 0;
    let source = |index: usize, half, place: fn(usize) -> Place| {
        let place = place(binder.vector(inst.src[index])?);
        Some(Term { place, half, abs: bit(inst.alu.abs, index), neg: bit(inst.alu.neg, index) })
    };
    let plain = |place, half| Term { place, half, abs: false, neg: false };
    if binder.since(Generation::Gfx11) {
        let half = |index| name.contains("f16").then_some(bit(inst.alu.op_sel, index));
        let weight = source(1, None, Place::Register)?;
        return Some(match name.starts_with("p10") {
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
    let half = name.contains("f16").then_some(inst.interp.high);
    let addend = match name {
        "p1_f32" | "p1ll_f16" => plain(Place::Lds(P0), half),
        "p1lv_f16" => source(2, half, Place::Register)?,
        "p2_attr_f32" => plain(Place::Register(binder.vector(inst.dst[0])?), None),
        _ => source(2, None, Place::Register)?,
    };
    let slope = plain(Place::Lds(if name.starts_with("p1") { P10 } else { P20 }), half);
    Some([slope, source(0, None, Place::Register)?, addend])
}

pub(crate) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let name = binder.name.strip_prefix("v_interp_")?;
    let destination = binder.vector(inst.dst[0])?;
    let attribute = Attribute::of(binder);
    if name == "mov_f32" {
        let parameter = *[P10, P20, P0].get(usize::from(inst.interp.parameter))?;
        return for_lanes(destination, Wave::exec, move |wave, lds, lane| {
            attribute.read(parameter, wave, lds, lane)
        });
    }
    let terms = terms(binder, name)?;
    let clamp = inst.alu.clamp;
    let truncates = name.contains("rtz");
    let is_half = name.starts_with("p2") && name.contains("f16");
    let high = inst.alu.op_sel & 8 != 0;
    let keeps_rest = binder.since(Generation::Gfx9) && !name.contains("legacy");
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
    if binder.name == "lds_param_load" {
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
