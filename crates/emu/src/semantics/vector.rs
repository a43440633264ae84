//! The path of a lane-by-lane instruction: fetch and modify the sources, run the lane function,
//! modify the result, and write the active lanes.
//!
//! Packed and dual-issue instructions have two parts, which both read before either writes.

use wavesmith_isa::{Form, Generation, Inst, Operand};
use wavesmith_support::float::Round;

use super::cross_lane::Shuffle;
use super::kernel::{Alu, Denormals, Exact, Kernel, Rows, Value};
use super::operand::{Source, Type, scalar_slot};
use super::scalar::low_bits;
use super::shortcut::Shortcuts;
use super::{Action, Binder, Shared, action, compare, convert, division, float, integer, legacy, packed};
use crate::class::{compares_into_exec, select_bit};
use crate::simd::widest;
use crate::wave::{EXEC, LANE_BITS, Lanes, Mode, ROW, SINK, VCC, Wave, blend};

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
    pub name: &'static str,
    pub kernel: Kernel,
    pub inputs: Vec<Input>,
    pub destination: Destination,
    pub field: Field,
    pub rest: Rest,
    pub omod: u8,
    pub clamp: bool,
}

/// The lane function of `name`, which has no `v_` or `s_` in front.
pub(super) fn kernel(binder: &Binder, name: &str) -> Option<Kernel> {
    legacy::kernel(binder, name)
        .or_else(|| compare::kernel(name))
        .or_else(|| float::kernel(name))
        .or_else(|| integer::kernel(binder, name))
        .or_else(|| convert::kernel(binder, name))
        .or_else(|| division::kernel(name))
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let mut parts = vec![Part::for_instruction(binder)?];
    if inst.form == Form::Dual {
        let [a, b, c] = inst.dual.src;
        let dst = [inst.dual.dst, Operand::NONE];
        let src = [a, b, c, Operand::NONE];
        let second = Inst { op: inst.dual.op, dst, src, ..*inst };
        parts.push(Part::for_instruction(&Binder { inst: &second, name: second.op.name(), ..*binder })?);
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
    let writes_exec = compares_into_exec(binder.name);
    let shuffle = match inst.form {
        Form::Dpp16 | Form::Vop3Dpp16 => Some(Shuffle::dpp16(binder)?),
        Form::Dpp8 | Form::Vop3Dpp8 => Some(Shuffle::dpp8(binder)),
        _ => None,
    };
    let shortcuts = Shortcuts::of(&parts).filter(|_| shuffle.is_none());
    let dpp = shuffle.and_then(|shuffle| Dpp::new(binder, shuffle));
    let lanewise = Lanewise { parts, dpp, flags, writes_exec };
    let general = action(move |wave, shared| {
        widest(
            #[inline(always)]
            || lanewise.run(wave, shared),
        );
        Ok(())
    });
    Some(Action { shortcuts, ..general? })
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
        let is_reversed = match binder.name.split('_').nth(1)? {
            "subrev" => !binder.name.contains("_f"),
            "lshlrev" | "lshrrev" | "ashrrev" => !binder.since(Generation::Gfx11),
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
    fn for_instruction(binder: &Binder) -> Option<Self> {
        let name = binder.name.strip_prefix("v_s_").unwrap_or(&binder.name[2..]);
        let Some(kernel) = kernel(binder, name) else { return packed::part(binder) };
        let mut part = Self::new(binder, kernel)?;
        convert::place_bytes(binder, name, &mut part);
        Some(part)
    }

    /// Reads the operands and modifiers as an ordinary instruction has them.
    pub fn new(binder: &Binder, kernel: Kernel) -> Option<Self> {
        let inst = binder.inst;
        let sdwa = inst.form == Form::Sdwa;
        let input = |(index, &ty): (usize, &Type)| {
            let bit = |mask: u8| mask >> index & 1 != 0;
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
                16 => Field::half(inst.alu.op_sel >> select_bit(binder.name, index) & 1 != 0),
                _ => Field::WHOLE,
            };
            let source = binder.source(operand, ty)?;
            let too_narrow = ty.bits() == 64 && operand.len < 2 && matches!(source, Source::Vector(_));
            let signs = ty != Type::Mask;
            let abs = signs && bit(inst.alu.abs);
            let neg = signs && bit(inst.alu.neg);
            (!too_narrow).then_some(Input {
                source,
                ty,
                field,
                sign_extend: sdwa && bit(inst.sdwa.sext),
                abs,
                neg,
            })
        };
        let inputs = kernel.sources.iter().enumerate().map(input).collect::<Option<_>>()?;
        let destination = match binder.vector(inst.dst[0]) {
            _ if kernel.result == Type::Mask && binder.name.starts_with("s_") => Destination::Scc,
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
            let high = inst.alu.op_sel & 8 != 0;
            let kept = high || keeps_high_half(binder, &kernel);
            (Field::half(high), if kept { Rest::Kept } else { Rest::Zeroed })
        } else {
            (Field::WHOLE, Rest::Zeroed)
        };
        let is_float = kernel.result.format().is_some();
        let (omod, clamp) = if is_float { (inst.alu.omod, inst.alu.clamp) } else { (0, false) };
        Some(Self { name: binder.name, kernel, inputs, destination, field, rest, omod, clamp })
    }

    #[inline(always)]
    fn compute(&self, wave: &Wave, half: usize, shuffled: Option<(usize, &[Lanes])>, alu: &mut Alu) {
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
        if result == Type::F16 && mode.has(Mode::FP16_OVERFLOW) {
            for lane in 0..ROW {
                // An overflow stops at the largest number, but an infinity from a source goes through.
                let overflowed = self.values(alu, lane).iter().all(|value| value.is_finite());
                alu.dst[0][lane] -= u32::from(overflowed && alu.dst[0][lane] & 0x7fff == 0x7c00);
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
                None if self.kernel.signed => super::scalar::sign_extend(bits, input.ty.bits()) as f64,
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
        let Some(format) = self.kernel.result.format() else { return };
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
    fn write(&self, wave: &mut Wave, half: usize, active: u32, result: &mut Rows) {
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
    let gfx9_keeps = (kernel.sources.len() == 3 && !binder.name.contains("legacy"))
        || matches!(binder.name, "v_add_nc_i16" | "v_sub_nc_i16");
    binder.since(Generation::Gfx10) || (binder.since(Generation::Gfx9) && gfx9_keeps)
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
            let flush = |bits| wavesmith_support::float::Format::F64.flush(bits);
            return (0..ROW).for_each(|lane| put(rows, lane, flush(u64::get(rows, lane))));
        }
        _ => return,
    };
    rows[0].iter_mut().for_each(|word| *word &= if *word & exponent == 0 { sign } else { u32::MAX });
}
