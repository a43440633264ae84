//! Matrix multiply-accumulate: MFMA and WMMA, dense and sparse.
//!
//! Operands are unpacked into `f64` matrices, so products of the narrow types are exact and a result
//! rounds once; f32 and f64 inputs round at each step, as a chain of fused multiply-adds does. Every
//! lane takes part, whatever `exec` holds. Results round to nearest even, whatever MODE holds.

use wavesmith_isa::{Feature, Inst, MatrixElement, MatrixShape};
use wavesmith_support::float::{Format, Round, bf16_to_f32, f16_to_f32};

use super::action::{Action, action};
use super::binder::Binder;
use super::convert::narrowed;
use super::e5m3;
use super::integer::Integer;
use super::microscale::{element, set_element, shared_scale};
use super::operand::{Source, Type};
use crate::bits::{bit, sign_extend};
use crate::matrix_core::is_wmma;
use crate::mode::Mode;
use crate::opcode::alu::FloatType;
use crate::simd::widest;
use crate::wave::Wave;

/// The low bits of an f32's fraction, which `xf32` ignores.
const XF32_IGNORED_BITS: u64 = 0x1fff;

#[derive(Clone, Copy)]
enum Element {
    Float(Format),
    Integer { bits: usize, signed: bool },
}

impl Element {
    fn bits(self) -> usize {
        match self {
            Self::Float(format) => format.bits() as usize,
            Self::Integer { bits, .. } => bits,
        }
    }

    #[inline]
    fn decode(self, raw: u64) -> f64 {
        match self {
            Self::Float(Format::F32) => f32::from_bits(raw as u32).into(),
            Self::Float(Format::F16) => f16_to_f32(raw as u16).into(),
            Self::Float(Format::BF16) => bf16_to_f32(raw as u16).into(),
            Self::Float(format) => format.decode(raw),
            Self::Integer { bits, signed: true } => sign_extend(raw, bits as u32) as f64,
            Self::Integer { .. } => raw as f64,
        }
    }

    #[inline]
    fn encode(self, value: f64, clamp: bool, mode: Mode) -> u64 {
        match self {
            Self::Float(Format::F32) => (value as f32).to_bits().into(),
            Self::Float(format) if value.is_finite() && format.bits() == 16 => {
                narrowed(format, value, None, mode)
            }
            Self::Float(format) => format.encode(value, Round::NearestEven),
            Self::Integer { .. } => i32::fit(value as i64, clamp) as u32 as u64,
        }
    }
}

/// Matrix A or B. Lane `row + size * (block + blocks * group)` holds `run` consecutive elements of
/// its row or column, and after those of the other groups perhaps another run.
struct Factor {
    source: Source,
    element: Element,
    /// Elements in a lane.
    count: usize,
    run: usize,
    /// The lane that stands in for each lane.
    lane_of: Vec<u8>,
    /// Negates the even and the odd elements.
    negate: [bool; 2],
    /// The bits that `xf32` ignores are clear in this.
    precision: u64,
    scale: Option<Scale>,
}

/// The factors that runs of elements along K share.
#[derive(Clone, Copy)]
enum Scale {
    /// Each 32 elements of a row have this byte of a lane.
    AcrossLanes(Source, usize),
    /// A row has the bytes of one lane, each for `run` elements.
    WithinLane { source: Source, first_lane: usize, run: usize, decode: fn(u8) -> f64 },
}

impl Scale {
    /// For source `index`. The inner `None` stands for an instruction without scales.
    fn of(binder: &Binder, index: usize, half: Option<usize>) -> Option<Option<Self>> {
        let Inst { alu, matrix, .. } = binder.inst;
        let operand = matrix.scale[index];
        let source = binder.source(operand, Type::F32)?;
        if !is_wmma(binder.target()) {
            return Some(match source {
                _ if operand.is_none() => None,
                Source::Constant(bits) => Some(Self::AcrossLanes(Source::Constant(bits >> 23), 0)),
                _ => Some(Self::AcrossLanes(
                    source,
                    usize::from(alu.op_sel >> index & 1 | (alu.op_sel_hi >> index & 1) << 1),
                )),
            });
        }
        // The constant 0 stands for a scale of one.
        if source == Source::Constant(0) {
            return Some(None);
        }
        let formats: [fn(u8) -> f64; 3] =
            [shared_scale, e5m3::decode, |code| Format::E4M3.decode((code & 0x7f).into())];
        let run = match source {
            Source::Vector(_) => 32 / usize::from(operand.len),
            // A scalar has one scale for all.
            _ => usize::MAX,
        };
        let first_lane = 16 * half.unwrap_or(matrix.scale_row[index].into());
        Some(Some(Self::WithinLane {
            source,
            first_lane,
            run,
            decode: *formats.get(usize::from(matrix.scale_format[index]))?,
        }))
    }

    #[inline]
    fn at(self, wave: &Wave, row: usize, k: usize, size: usize) -> f64 {
        match self {
            Self::AcrossLanes(source, byte) => {
                shared_scale(element(wave, source, row + k / 32 * size, byte, 8) as u8)
            }
            Self::WithinLane { source, first_lane, run, decode } => {
                decode(element(wave, source, first_lane + row, k / run, 8) as u8)
            }
        }
    }
}

/// One row of a block of the result. It lies across as many lanes as it has columns.
#[derive(Clone, Copy)]
struct ResultRow {
    /// Which of each lane's elements belongs to it.
    index: usize,
    first_lane: usize,
    block: usize,
    row: usize,
}

struct Multiply {
    size: usize,
    depth: usize,
    blocks: usize,
    factors: [Factor; 2],
    /// For a sparse A, where its positions are, and the first bit of those in use.
    positions: Option<(Source, usize)>,
    addend: Source,
    addend_element: Element,
    addend_abs: bool,
    addend_neg: bool,
    destination: usize,
    result: Element,
    rows: Vec<ResultRow>,
    rounds_each_step: Option<Format>,
    clamp: bool,
    /// MODE can keep a result of 16 bits from overflowing.
    can_saturate: bool,
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let shape = binder.op().matrix_shape()?;
    // A result that is twice as high as it is wide is two square ones, in consecutive registers.
    let halves: &[Option<usize>] = if shape.rows == shape.columns { &[None] } else { &[Some(0), Some(1)] };
    let multiplies =
        halves.iter().map(|&half| Multiply::new(binder, shape, half)).collect::<Option<Vec<_>>>()?;
    action(move |wave, shared| {
        multiplies.iter().for_each(|multiply| multiply.run(wave, &mut shared.matrices));
        Ok(())
    })
}

/// The element type of source `index`, which the instruction's modifiers may choose.
fn element_of(binder: &Binder, ty: MatrixElement, index: usize) -> Option<Element> {
    use FloatType::*;
    let mods = binder.inst.alu;
    let bits = ty.bits() as usize;
    let float = match ty {
        MatrixElement::I8 | MatrixElement::I32 => return Some(Element::Integer { bits, signed: true }),
        MatrixElement::Iu8 | MatrixElement::Iu4 => {
            return Some(Element::Integer { bits, signed: bit(mods.neg, index) });
        }
        MatrixElement::F8f6f4 => {
            let formats =
                if is_wmma(binder.target()) { binder.inst.matrix.format } else { [mods.cbsz, mods.blgp] };
            *[Fp8, Bf8, Fp6, Bf6, Fp4].get(usize::from(formats[index]))?
        }
        MatrixElement::F64 => F64,
        MatrixElement::F32 | MatrixElement::Xf32 => F32,
        MatrixElement::F16 => F16,
        MatrixElement::Bf16 => Bf16,
        MatrixElement::Fp8 => Fp8,
        MatrixElement::Bf8 => Bf8,
        MatrixElement::F4 => Fp4,
    };
    Some(Element::Float(binder.format(float)))
}

impl Factor {
    fn new(
        binder: &Binder,
        shape: &MatrixShape,
        blocks: usize,
        index: usize,
        half: Option<usize>,
    ) -> Option<Self> {
        let inst = binder.inst;
        let mods = binder.inst.alu;
        let wmma = is_wmma(binder.target());
        let size = usize::from(shape.columns);
        let depth = usize::from(shape.depth);
        let ty = shape.factors[index];
        let element = element_of(binder, ty, index)?;
        // A 4-bit WMMA that cannot fill a register in each of 64 lanes uses 32.
        let stored_depth = depth / if shape.sparse { 2 } else { 1 };
        let lanes =
            (binder.target().wave_size() as usize).min(size * blocks * stored_depth * element.bits() / 32);
        let count = size * blocks * if index == 0 { stored_depth } else { depth } / lanes;
        if count * element.bits() > 32 * usize::from(inst.src[index].len) {
            return None;
        }
        // gfx950's eight-register operands are two of four registers, one after the other along K.
        let doubled = !wmma && count * element.bits() == 256;
        let broadcasts = !(wmma || shape.sparse || matches!(ty, MatrixElement::F64 | MatrixElement::F8f6f4));
        let lane_of = |lane: usize| match (index, mods.blgp) {
            _ if !broadcasts => lane,
            (0, _) if mods.cbsz == 0 => lane,
            (0, _) => {
                (lane % (64 >> mods.cbsz.min(6)) + (64 >> mods.cbsz.min(6)) * usize::from(mods.abid)) % 64
            }
            (_, 0) => lane,
            (_, 1 | 2) => lane % 32 + 32 * usize::from(mods.blgp - 1),
            (_, 3) => (lane + 16) % 64,
            (_, quarter) => lane % 16 + 16 * usize::from(quarter % 4),
        };
        let negate = match element {
            Element::Float(Format::F64) => [(mods.blgp | mods.neg) >> index & 1 != 0; 2],
            Element::Float(Format::F32) if wmma => [bit(mods.neg, index); 2],
            Element::Float(_) if wmma => [mods.neg, mods.abs].map(|mask| mask >> index & 1 != 0),
            _ => [false; 2],
        };
        // gfx1250 deals K out to the two halves of the wave in shorter runs.
        let run = match element.bits() {
            _ if !binder.has(Feature::Gfx1250Insts) => {
                if doubled {
                    count / 2
                } else {
                    count
                }
            }
            ..8 => 32,
            _ if ty == MatrixElement::F8f6f4 || shape.sparse && index == 1 => 16,
            _ => count.min(8),
        };
        let half = if index == 0 { half } else { None };
        let first = binder.vector(inst.src[index])? + half.unwrap_or(0) * count * element.bits() / 32;
        Some(Self {
            source: Source::Vector(first),
            element,
            count,
            run,
            lane_of: (0..lanes).map(|lane| lane_of(lane) as u8).collect(),
            negate,
            precision: if ty == MatrixElement::Xf32 { !XF32_IGNORED_BITS } else { u64::MAX },
            scale: Scale::of(binder, index, half)?,
        })
    }
}

impl Multiply {
    fn new(binder: &Binder, shape: &MatrixShape, half: Option<usize>) -> Option<Self> {
        let inst = binder.inst;
        let mods = binder.inst.alu;
        let wmma = is_wmma(binder.target());
        let size = usize::from(shape.columns);
        let lanes = binder.target().wave_size() as usize;
        let groups = lanes / size;
        // Before gfx11.7, each 16 lanes have their own copy of A and B, and compute some rows from it.
        let replicated = wmma && !binder.has(Feature::Wmma128b);
        let blocks = if replicated { groups } else { usize::from(shape.blocks) };
        let factors =
            [Factor::new(binder, shape, blocks, 0, half)?, Factor::new(binder, shape, blocks, 1, half)?];
        let result = element_of(binder, shape.result, 2)?;
        let count = usize::from(shape.blocks) * size * size / lanes;
        if count * result.bits() > 32 * usize::from(inst.dst[0].len) {
            return None;
        }
        let place = |item: usize, group: usize| -> [usize; 3] {
            if replicated {
                let index =
                    if result.bits() == 16 { 2 * item + usize::from(mods.op_sel >> 2 & 1) } else { item };
                return [index, group, item * groups + group];
            }
            if wmma {
                return [item, 0, group % 2 * 8 + group / 2 * 4 + item];
            }
            // Rows go round the groups of lanes, a few at a time.
            let height = if result.bits() == 64 { 1 } else { 4 };
            if height == 1 && size == 4 {
                return [item, group % 4, group / 4];
            }
            let row = (item / height * groups + group) * height + item % height;
            [item, row / size, row % size]
        };
        let rows = (0..count * groups).map(|at| {
            let [index, block, row] = place(at / groups, at % groups);
            ResultRow { index, first_lane: at % groups * size, block, row }
        });
        let positions = if shape.sparse {
            let set = if wmma {
                inst.matrix.index_key
            } else if mods.cbsz.is_multiple_of(4) {
                mods.abid
            } else {
                0
            };
            Some((binder.bits(2)?, usize::from(set) * 2 * factors[0].count % 32))
        } else {
            None
        };
        let addend_element = element_of(binder, shape.addend, 2)?;
        let skipped = half.unwrap_or(0) * count;
        let ty = match addend_element {
            Element::Float(Format::F16) => Type::F16,
            Element::Float(Format::BF16) => Type::Bf16,
            Element::Float(Format::F64) => Type::F64,
            _ => Type::B32,
        };
        let (addend_abs, addend_neg) = match result {
            Element::Float(Format::F64) if !wmma => (false, (mods.blgp | mods.neg) & 4 != 0),
            Element::Float(_) if wmma => (mods.abs & 4 != 0, mods.neg & 4 != 0),
            _ => (false, false),
        };
        Some(Self {
            size,
            depth: shape.depth.into(),
            blocks,
            factors,
            positions,
            addend: match binder.source(if shape.sparse { inst.dst[0] } else { inst.src[2] }, ty)? {
                Source::Vector(first) => Source::Vector(first + skipped),
                constant => constant,
            },
            addend_element,
            can_saturate: binder.has(Feature::Gfx1250Insts),
            addend_abs,
            addend_neg,
            destination: binder.vector(inst.dst[0])? + skipped,
            result,
            rows: rows.collect(),
            rounds_each_step: match shape.factors[0] {
                MatrixElement::F32 => Some(Format::F32),
                MatrixElement::F64 => Some(Format::F64),
                _ => None,
            },
            clamp: mods.clamp,
        })
    }

    /// Fills `matrix`, indexed by block, then K, then the row of A or the column of B.
    fn unpack(&self, wave: &Wave, index: usize, matrix: &mut Vec<f64>) {
        let factor = &self.factors[index];
        let size = self.size;
        let positions = if index == 0 { self.positions } else { None };
        let bits = factor.element.bits();
        let groups = factor.lane_of.len() / size / self.blocks;
        matrix.clear();
        matrix.resize(self.blocks * self.depth * size, 0.0);
        for (part, lanes) in factor.lane_of.chunks(size).enumerate() {
            let block = part % self.blocks;
            let group = part / self.blocks;
            for item in 0..factor.count {
                let k = (item / factor.run * groups + group) * factor.run + item % factor.run;
                for (row, &lane) in lanes.iter().enumerate() {
                    let raw = element(wave, factor.source, lane.into(), item, bits) & factor.precision;
                    let mut value = factor.element.decode(raw);
                    if let Some(scale) = factor.scale {
                        value *= scale.at(wave, row, k, size);
                    }
                    // Two of each four elements are stored, each with two bits for its place.
                    let k = positions.map_or(k, |(source, first)| {
                        k / 2 * 4 + element(wave, source, lane.into(), first / 2 + item, 2) as usize
                    });
                    matrix[(block * self.depth + k) * size + row] =
                        if factor.negate[item % 2] { -value } else { value };
                }
            }
        }
    }

    fn run(&self, wave: &mut Wave, [a, b, sums]: &mut [Vec<f64>; 3]) {
        let size = self.size;
        let bits = self.result.bits();
        let mode = if self.can_saturate { wave.mode } else { Mode::default() };
        self.unpack(wave, 0, a);
        self.unpack(wave, 1, b);
        sums.clear();
        for &ResultRow { index, first_lane, .. } in &self.rows {
            // A constant addend is the same in every element.
            let index = if matches!(self.addend, Source::Vector(_)) { index } else { 0 };
            sums.extend((first_lane..first_lane + size).map(|lane| {
                let value = self.addend_element.decode(element(
                    wave,
                    self.addend,
                    lane,
                    index,
                    self.addend_element.bits(),
                ));
                let value = if self.addend_abs { value.abs() } else { value };
                if self.addend_neg { -value } else { value }
            }));
        }
        for (&ResultRow { block, row, .. }, sums) in self.rows.iter().zip(sums.chunks_mut(size)) {
            let [a, b] = [&*a, &*b].map(|matrix| &matrix[block * self.depth * size..][..self.depth * size]);
            match self.rounds_each_step {
                None => accumulate(sums, a, b, row, |x, y, sum| x * y + sum),
                Some(Format::F32) => {
                    accumulate(sums, a, b, row, |x, y, sum| (x as f32).mul_add(y as f32, sum as f32).into())
                }
                Some(_) => accumulate(sums, a, b, row, f64::mul_add),
            }
        }
        for (&ResultRow { index, first_lane, .. }, sums) in self.rows.iter().zip(sums.chunks(size)) {
            for (lane, &sum) in (first_lane..).zip(sums) {
                set_element(
                    wave,
                    self.destination,
                    lane,
                    index,
                    bits,
                    self.result.encode(sum, self.clamp, mode),
                );
            }
        }
    }
}

/// Adds one row of A times B to `sums`.
#[inline(always)]
fn accumulate(sums: &mut [f64], a: &[f64], b: &[f64], row: usize, step: impl Fn(f64, f64, f64) -> f64) {
    widest(
        #[inline(always)]
        || {
            for (a, b) in a.chunks_exact(sums.len()).zip(b.chunks_exact(sums.len())) {
                for (sum, &b) in sums.iter_mut().zip(b) {
                    *sum = step(a[row], b, *sum);
                }
            }
        },
    );
}
