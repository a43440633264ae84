//! Turns a function of one lane into a loop over a row of lanes. The function's Rust types say how
//! the instruction reads its operands.

use wavesmith_support::float::{Format, Round, bf16_to_f32, f16_to_f32, f64_to_f16};

use super::operand::Type;
use crate::lanes::{ROW, Row};
use crate::mode::Mode;
use crate::simd::widest;

/// The low and high words of a row of values.
pub(super) type Rows = [Row; 2];

/// The operands of one row, after their modifiers, and its results before theirs.
#[derive(Default)]
#[repr(align(64))]
pub(crate) struct Alu {
    pub(super) src: [Rows; 4],
    pub(super) dst: Rows,
    /// A compare's or a carry's result, as all ones or zero.
    pub(super) flags: Row,
    pub(super) mode: Mode,
    /// Which row of a wave64 this is.
    pub(super) half: usize,
}

pub(super) trait Value: Copy + 'static {
    const TYPE: Type;
    fn from_raw(bits: u64) -> Self;
    fn raw(self) -> u64;

    #[inline(always)]
    fn get(rows: &Rows, lane: usize) -> Self {
        let high = if Self::TYPE.bits() == 64 { rows[1][lane] } else { 0 };
        Self::from_raw(u64::from(rows[0][lane]) | u64::from(high) << 32)
    }
}

/// A half-precision number, as its bits.
#[derive(Clone, Copy)]
pub(super) struct F16(pub u16);

#[derive(Clone, Copy)]
pub(super) struct Bf16(pub u16);

macro_rules! values {
    ($($rust:ty: $ty:ident, $from:expr, $to:expr;)*) => {$(
        impl Value for $rust {
            const TYPE: Type = Type::$ty;
            #[inline(always)]
            fn from_raw(bits: u64) -> Self {
                $from(bits)
            }
            #[inline(always)]
            fn raw(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

values! {
    u16: B16, |bits| bits as u16, u64::from;
    i16: B16, |bits| bits as i16, |value| u64::from(value as u16);
    u32: B32, |bits| bits as u32, u64::from;
    i32: B32, |bits| bits as i32, |value| u64::from(value as u32);
    u64: B64, u64::from, u64::from;
    i64: I64, |bits| bits as i64, |value| value as u64;
    F16: F16, |bits| F16(bits as u16), |value: F16| u64::from(value.0);
    Bf16: Bf16, |bits| Bf16(bits as u16), |value: Bf16| u64::from(value.0);
    f32: F32, |bits| f32::from_bits(bits as u32), |value: f32| u64::from(value.to_bits());
    f64: F64, f64::from_bits, f64::to_bits;
    bool: Mask, |bits| bits != 0, u64::from;
}

/// A float that computes in `f64`, which is wide enough to round sums, products, quotients and
/// roots of the narrower types only once.
pub(super) trait Float: Value {
    const FORMAT: Format;
    fn wide(self) -> f64;
    fn narrow(value: f64) -> Self;

    #[inline(always)]
    fn fma(self, b: Self, c: Self) -> Self {
        Self::narrow(self.wide().mul_add(b.wide(), c.wide()))
    }
}

impl Float for F16 {
    const FORMAT: Format = Format::F16;
    #[inline(always)]
    fn wide(self) -> f64 {
        f16_to_f32(self.0).into()
    }
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        Self(f64_to_f16(value))
    }
}

impl Float for Bf16 {
    const FORMAT: Format = Format::BF16;

    fn wide(self) -> f64 {
        bf16_to_f32(self.0).into()
    }

    fn narrow(value: f64) -> Self {
        Self(Self::FORMAT.encode(value, Round::NearestEven) as u16)
    }
}

impl Float for f32 {
    const FORMAT: Format = Format::F32;
    #[inline(always)]
    fn wide(self) -> f64 {
        self.into()
    }
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as f32
    }
    #[inline(always)]
    fn fma(self, b: Self, c: Self) -> Self {
        self.mul_add(b, c)
    }
}

impl Float for f64 {
    const FORMAT: Format = Format::F64;
    #[inline(always)]
    fn wide(self) -> f64 {
        self
    }
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }
}

/// What a lane function returns: a value, a mask bit, or both.
pub(super) trait Output {
    const VALUE: Type;
    const HAS_FLAG: bool;
    fn put(self, alu: &mut Alu, lane: usize);
}

impl<T: Value> Output for T {
    const VALUE: Type = T::TYPE;
    const HAS_FLAG: bool = matches!(T::TYPE, Type::Mask);
    #[inline(always)]
    fn put(self, alu: &mut Alu, lane: usize) {
        if Self::HAS_FLAG {
            alu.flags[lane] = (self.raw() as u32).wrapping_neg();
            return;
        }
        alu.dst[0][lane] = self.raw() as u32;
        if T::TYPE.bits() == 64 {
            alu.dst[1][lane] = (self.raw() >> 32) as u32;
        }
    }
}

impl<T: Value> Output for (T, bool) {
    const VALUE: Type = T::TYPE;
    const HAS_FLAG: bool = true;
    #[inline(always)]
    fn put(self, alu: &mut Alu, lane: usize) {
        self.0.put(alu, lane);
        self.1.put(alu, lane);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Denormals {
    AsModeSays,
    Kept,
    KeptInSources,
    Flushed,
}

/// The operands of `a * b + c` that give an instruction's exact result from its sources.
pub(super) type Exact = fn([f64; 3]) -> [f64; 3];

pub(super) struct Kernel {
    pub run: Box<dyn Fn(&mut Alu) + Send + Sync>,
    pub sources: Vec<Type>,
    pub result: Type,
    pub has_flag: bool,
    pub denormals: Denormals,
    /// Stands in for `run` under the other rounding modes.
    pub exact: Option<Exact>,
    /// An integer source is signed, for `exact`.
    pub signed: bool,
}

impl Kernel {
    /// `function` reads its lane from the whole [`Alu`].
    #[inline(always)]
    pub fn new<R: Output>(
        sources: &[Type],
        function: impl Fn(&Alu, usize) -> R + Send + Sync + 'static,
    ) -> Self {
        let run = move |alu: &mut Alu| {
            for lane in 0..ROW {
                function(alu, lane).put(alu, lane);
            }
        };
        Self::from_loop(sources, R::VALUE, R::HAS_FLAG, Box::new(run))
    }

    /// As [`Self::new`], for the few functions that are worth compiling for each kind of host.
    #[inline(always)]
    pub fn hot<R: Output>(
        sources: &[Type],
        function: impl Fn(&Alu, usize) -> R + Send + Sync + 'static,
    ) -> Self {
        let run = move |alu: &mut Alu| {
            widest(
                #[inline(always)]
                || {
                    for lane in 0..ROW {
                        function(alu, lane).put(alu, lane);
                    }
                },
            );
        };
        Self::from_loop(sources, R::VALUE, R::HAS_FLAG, Box::new(run))
    }

    fn from_loop(
        sources: &[Type],
        result: Type,
        has_flag: bool,
        run: Box<dyn Fn(&mut Alu) + Send + Sync>,
    ) -> Self {
        let denormals = Denormals::AsModeSays;
        Self { run, sources: sources.to_vec(), result, has_flag, denormals, exact: None, signed: false }
    }

    pub fn denormals(self, denormals: Denormals) -> Self {
        Self { denormals, ..self }
    }

    pub fn exact(self, exact: Exact) -> Self {
        Self { exact: Some(exact), ..self }
    }

    /// For a function that takes or returns the bits of some other type.
    pub fn typed(self, sources: &[Type], result: Type) -> Self {
        Self { sources: sources.to_vec(), result, ..self }
    }
}

impl Alu {
    #[inline(always)]
    pub(super) fn get<T: Value>(&self, source: usize, lane: usize) -> T {
        T::get(&self.src[source], lane)
    }
}

pub(super) fn unary<A: Value, R: Output>(function: impl Fn(A) -> R + Send + Sync + 'static) -> Kernel {
    Kernel::new(&[A::TYPE], move |alu, lane| function(alu.get(0, lane)))
}

pub(super) fn binary<A: Value, B: Value, R: Output>(
    function: impl Fn(A, B) -> R + Send + Sync + 'static,
) -> Kernel {
    Kernel::new(&[A::TYPE, B::TYPE], move |alu, lane| function(alu.get(0, lane), alu.get(1, lane)))
}

pub(super) fn ternary<A: Value, B: Value, C: Value, R: Output>(
    function: impl Fn(A, B, C) -> R + Send + Sync + 'static,
) -> Kernel {
    Kernel::new(&[A::TYPE, B::TYPE, C::TYPE], move |alu, lane| {
        function(alu.get(0, lane), alu.get(1, lane), alu.get(2, lane))
    })
}
