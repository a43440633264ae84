//! One operation of a lane-by-lane instruction: it fetches and modifies the sources, runs the lane function,
//! modifies the result and writes the active lanes.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Form, Op, Operand};
use wavesmith_support::float::{Format, Round};

use super::binder::Binder;
use super::kernel::{Alu, Denormals, Exact, Kernel, Rows, Value};
use super::operand::{Source, Type, scalar_slot};
use crate::bits::{OP_SEL_DESTINATION, bit, low_bits, sign_extend};
use crate::class::select_bit;
use crate::lanes::{LANE_BITS, Lanes, ROW, blend};
use crate::mode::Mode;
use crate::opcode::kind::{Kind, kind};
use crate::opcode::memory::Portion;
use crate::wave::{VCC, Wave};

/// Some bits of a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Field {
    pub shift: u32,
    pub bits: u32,
}

impl Field {
    pub const WHOLE: Self = Self { shift: 0, bits: 32 };

    pub fn byte(index: u8) -> Self {
        Self { shift: 8 * u32::from(index), bits: 8 }
    }

    pub fn half(high: bool) -> Self {
        Self { shift: 16 * u32::from(high), bits: 16 }
    }

    pub fn of(portion: Portion) -> Self {
        if portion == Portion::Whole { Self::WHOLE } else { Self::half(portion == Portion::High) }
    }

    fn from_sdwa(select: u8) -> Self {
        match select {
            0..4 => Self::byte(select),
            4 | 5 => Self::half(select == 5),
            _ => Self::WHOLE,
        }
    }
}

/// What a write to a [`Field`] does to the rest of the register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rest {
    Zeroed,
    SignExtended,
    Kept,
}

pub(super) struct Input {
    pub source: Source,
    pub ty: Type,
    pub field: Field,
    pub sign_extend: bool,
    pub abs: bool,
    pub neg: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Destination {
    None,
    Vector(usize),
    Scalar(usize),
    Scc,
}

pub(super) struct Part {
    pub op: Op,
    pub kernel: Kernel,
    pub inputs: Vec<Input>,
    pub destination: Destination,
    pub field: Field,
    pub rest: Rest,
    pub omod: u8,
    pub clamp: bool,
}

impl Input {
    #[inline(always)]
    fn fetch(&self, wave: &Wave, half: usize, shuffled: Option<&[Lanes]>, rows: &mut Rows) {
        let wide = self.ty.bits() == 64;
        match (self.source, shuffled) {
            (_, Some(words)) => {
                for (row, word) in rows.iter_mut().zip(words) {
                    *row = word.as_chunks().0[half];
                }
            }
            (Source::Vector(register), None) => {
                rows[0] = *wave.row(register, half);
                if wide {
                    rows[1] = *wave.row(register + 1, half);
                }
            }
            (source, None) if self.ty == Type::Mask => {
                let bits = (source.uniform(wave) >> (half * ROW)) as u32;
                for lane in 0..ROW {
                    rows[0][lane] = bits & LANE_BITS[lane];
                }
            }
            (source, None) => {
                let value = source.uniform(wave);
                rows[0] = [value as u32; ROW];
                if wide {
                    rows[1] = [(value >> 32) as u32; ROW];
                }
            }
        }
        if self.field != Field::WHOLE {
            let up = 32 - self.field.bits - self.field.shift;
            let down = 32 - self.field.bits;
            for word in &mut rows[0] {
                *word = if self.sign_extend {
                    ((*word << up) as i32 >> down) as u32
                } else {
                    *word << up >> down
                };
            }
        }
        if self.abs || self.neg {
            let sign = 1 << ((self.ty.bits() - 1) % 32);
            let clear = if self.abs { sign } else { 0 };
            let flip = if self.neg { sign } else { 0 };
            rows[usize::from(wide)].iter_mut().for_each(|word| *word = *word & !clear ^ flip);
        }
    }
}

impl Part {
    /// Reads the operands and modifiers as an ordinary instruction has them.
    pub fn new(binder: &Binder, kernel: Kernel) -> Option<Self> {
        let inst = binder.inst;
        let sdwa = inst.form == Form::Sdwa;
        let input = |(index, &ty): (usize, &Type)| {
            let wave_mask = Operand::new(VCC as u16, (binder.target().wave_size() as usize / ROW) as u8);
            let absent = inst.src[index].is_none();
            let operand = match ty {
                Type::Mask if absent => wave_mask,
                // An instruction that updates its destination reads it as its last source.
                _ if absent => inst.dst[0],
                _ => inst.src[index],
            };
            let field = match ty.bits() {
                _ if sdwa && index < 2 => Field::from_sdwa(inst.sdwa.src_sel[index]),
                16 => Field::half(bit(inst.alu.op_sel, select_bit(inst.op, index))),
                _ => Field::WHOLE,
            };
            let source = binder.source(operand, ty)?;
            let too_narrow = ty.bits() == 64 && operand.len < 2 && matches!(source, Source::Vector(_));
            let signs = ty != Type::Mask;
            let abs = signs && bit(inst.alu.abs, index);
            let neg = signs && bit(inst.alu.neg, index);
            (!too_narrow).then_some(Input {
                source,
                ty,
                field,
                sign_extend: sdwa && bit(inst.sdwa.sext, index),
                abs,
                neg,
            })
        };
        let inputs = kernel.sources.iter().enumerate().map(input).collect::<Option<_>>()?;
        let destination = match binder.vector(inst.dst[0]) {
            _ if kernel.result == Type::Mask && kind(inst.op) == Kind::ScalarCompare => Destination::Scc,
            _ if kernel.result == Type::Mask => Destination::None,
            Some(_) if u32::from(inst.dst[0].len) * 32 < kernel.result.bits() => return None,
            Some(register) => Destination::Vector(register),
            None => Destination::Scalar(scalar_slot(inst.dst[0])?),
        };
        let (field, rest) = if sdwa {
            let rest =
                [Rest::Zeroed, Rest::SignExtended, Rest::Kept][usize::from(inst.sdwa.dst_unused.min(2))];
            (Field::from_sdwa(inst.sdwa.dst_sel), rest)
        } else if kernel.result.bits() == 16 {
            let high = bit(inst.alu.op_sel, OP_SEL_DESTINATION);
            let kept = high || keeps_high_half(binder, &kernel);
            (Field::half(high), if kept { Rest::Kept } else { Rest::Zeroed })
        } else {
            (Field::WHOLE, Rest::Zeroed)
        };
        let is_float = kernel.result.format().is_some() || kernel.result == Type::Bf16;
        let (omod, clamp) = if is_float { (inst.alu.omod, inst.alu.clamp) } else { (0, false) };
        Some(Self { op: inst.op, kernel, inputs, destination, field, rest, omod, clamp })
    }

    #[inline(always)]
    pub fn compute(&self, wave: &Wave, half: usize, shuffled: Option<(usize, &[Lanes])>, alu: &mut Alu) {
        for (index, input) in self.inputs.iter().enumerate() {
            let moved = shuffled.filter(|&(source, _)| source == index).map(|(_, words)| words);
            input.fetch(wave, half, moved, &mut alu.src[index]);
        }
        alu.mode = wave.mode;
        alu.half = half;
        if wave.mode.is_plain() && self.kernel.denormals != Denormals::Flushed {
            (self.kernel.run)(alu);
        } else {
            self.run_under_mode(alu);
        }
        if self.omod != 0 || self.clamp {
            self.modify_result(alu);
        }
    }

    fn run_under_mode(&self, alu: &mut Alu) {
        let mode = alu.mode;
        let result = self.kernel.result;
        let flushes = |mode_says, is_result| match self.kernel.denormals {
            Denormals::AsModeSays => mode_says,
            Denormals::KeptInSources => mode_says && is_result,
            denormals => denormals == Denormals::Flushed,
        };
        for (input, rows) in self.inputs.iter().zip(&mut alu.src) {
            if flushes(mode.flushes_inputs(input.ty == Type::F32), false) {
                flush(input.ty, rows);
            }
        }
        let round = mode.round(result == Type::F32);
        match self.kernel.exact {
            Some(exact) if round != Round::NearestEven => self.round_exactly(exact, round, alu),
            _ => (self.kernel.run)(alu),
        }
        if flushes(mode.flushes_outputs(result == Type::F32), true) {
            flush(result, &mut alu.dst);
        }
        if matches!(result, Type::F16 | Type::Bf16) && mode.has(Mode::FP16_OVERFLOW) {
            let infinity = if result == Type::F16 { 0x7c00 } else { 0x7f80 };
            for lane in 0..ROW {
                // An overflow stops at the largest number, but an infinity from a source goes through.
                let overflowed = self.values(alu, lane).iter().all(|value| value.is_finite());
                alu.dst[0][lane] -= u32::from(overflowed && alu.dst[0][lane] & 0x7fff == infinity);
            }
        }
    }

    /// The sources of one lane as numbers.
    fn values(&self, alu: &Alu, lane: usize) -> [f64; 3] {
        let mut values = [0.0; 3];
        for ((value, input), rows) in values.iter_mut().zip(&self.inputs).zip(&alu.src) {
            let bits = u64::get(rows, lane) & low_bits(input.ty.bits());
            *value = match input.ty.format() {
                Some(format) => format.decode(bits),
                None if input.ty == Type::Bf16 => Format::BF16.decode(bits),
                None if self.kernel.signed => sign_extend(bits, input.ty.bits()) as f64,
                None => bits as f64,
            };
        }
        values
    }

    fn round_exactly(&self, exact: Exact, round: Round, alu: &mut Alu) {
        let Some(format) = self.kernel.result.format() else { return };
        for lane in 0..ROW {
            let [a, b, c] = exact(self.values(alu, lane));
            put(&mut alu.dst, lane, format.fma(a, b, c, round));
        }
    }

    fn modify_result(&self, alu: &mut Alu) {
        let format = self.kernel.result.format().unwrap_or(Format::BF16);
        let single = self.kernel.result == Type::F32;
        let scales = self.omod != 0 && !alu.mode.has(Mode::IEEE) && alu.mode.flushes_outputs(single);
        for lane in 0..ROW {
            let mut bits = u64::get(&alu.dst, lane) & low_bits(format.bits());
            if scales {
                let exponent = [0, 1, 2, -1][usize::from(self.omod % 4)];
                bits = format.flush(format.scale(format.decode(bits), exponent, alu.mode.round(single)));
                bits = if bits == format.sign_bit() { 0 } else { bits };
            }
            let value = format.decode(bits);
            if self.clamp && (value <= 0.0 || value.is_nan() && alu.mode.has(Mode::DX10_CLAMP)) {
                bits = 0;
            } else if self.clamp && value > 1.0 {
                bits = format.encode(1.0, Round::NearestEven);
            }
            put(&mut alu.dst, lane, bits);
        }
    }

    #[inline(always)]
    pub fn write(&self, wave: &mut Wave, half: usize, active: u32, result: &mut Rows) {
        let Destination::Vector(register) = self.destination else { return };
        let target = wave.row_mut(register, half);
        if self.field != Field::WHOLE {
            let up = 32 - self.field.bits;
            let shift = self.field.shift;
            let field = u32::MAX >> up << shift;
            let kept = if self.rest == Rest::Kept { !field } else { 0 };
            let written = if self.rest == Rest::SignExtended { u32::MAX } else { field };
            for (word, old) in result[0].iter_mut().zip(&*target) {
                *word = (((*word << up) as i32 >> up) as u32) << shift & written | old & kept;
            }
        }
        blend(target, &result[0], active);
        if self.kernel.result.bits() == 64 {
            blend(wave.row_mut(register + 1, half), &result[1], active);
        }
    }
}

/// gfx8 clears the high half under every 16-bit result and gfx10 under none. gfx9 keeps it for the
/// instructions that have three sources or are its own.
fn keeps_high_half(binder: &Binder, kernel: &Kernel) -> bool {
    let is_legacy = matches!(
        binder.op(),
        V_DIV_FIXUP_LEGACY_F16 | V_FMA_LEGACY_F16 | V_MAD_LEGACY_F16 | V_MAD_LEGACY_I16 | V_MAD_LEGACY_U16
    );
    let gfx9_keeps =
        kernel.sources.len() == 3 && !is_legacy || matches!(binder.op(), V_ADD_NC_I16 | V_SUB_NC_I16);
    binder.has(Feature::AlwaysKeepsHighHalf) || binder.has(Feature::Vop3KeepsHighHalf) && gfx9_keeps
}

fn put(rows: &mut Rows, lane: usize, bits: u64) {
    rows[0][lane] = bits as u32;
    rows[1][lane] = (bits >> 32) as u32;
}

fn flush(ty: Type, rows: &mut Rows) {
    let (exponent, sign) = match ty {
        Type::F16 => (0x7c00, 0x8000),
        Type::F32 => (0x7f80_0000, 0x8000_0000),
        Type::F64 => {
            let flush = |bits| Format::F64.flush(bits);
            return (0..ROW).for_each(|lane| put(rows, lane, flush(u64::get(rows, lane))));
        }
        _ => return,
    };
    rows[0].iter_mut().for_each(|word| *word &= if *word & exponent == 0 { sign } else { u32::MAX });
}
