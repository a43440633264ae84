//! The registers that hold a texel or a buffer element, as 32-bit or 16-bit components.

use wavesmith_isa::{Feature, Operand};
use wavesmith_support::float::{Format, Round, f16_to_f32};

use super::format::{Element, Number, Texel};
use crate::opcode::memory::Portion;
use crate::semantics::binder::Binder;
use crate::wave::Wave;

/// The registers that hold the components which an instruction loads or stores.
#[derive(Clone, Copy)]
pub(crate) struct Components {
    first: usize,
    /// One bit for each component that has a place, in order.
    mask: u8,
    /// For 16-bit components, how many share a register.
    halves: Option<usize>,
    high: bool,
    clears_rest: bool,
    /// gfx12 stores the first component in place of a missing one, and earlier chips zero.
    repeats_first: bool,
    /// The register of a load's status.
    status: Option<usize>,
}

impl Components {
    /// `portion` is where the first component lies.
    pub fn new(binder: &Binder, operand: Operand, mask: u8, portion: Portion) -> Option<Self> {
        let first = binder.vector(operand)?;
        let halves =
            (portion != Portion::Whole).then_some(if binder.has(Feature::UnpackedD16) { 1 } else { 2 });
        let registers = (mask.count_ones() as usize).div_ceil(halves.unwrap_or(1));
        let has_status =
            usize::from(operand.len) > registers && (binder.inst.mem.tfe || binder.inst.image.lwe);
        (usize::from(operand.len) >= registers).then_some(Self {
            first,
            mask,
            halves,
            high: portion == Portion::High,
            clears_rest: halves == Some(1) || binder.target().sramecc().may_be_on(),
            repeats_first: binder.has(Feature::StoreRepeatsFirstComponent),
            status: has_status.then_some(first + registers),
        })
    }

    /// Each component with its register and the lowest of its bits there.
    fn places(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        let sharing = self.halves.unwrap_or(1);
        (0..4).filter(|component| self.mask >> component & 1 != 0).enumerate().map(
            move |(index, component)| {
                (component, self.first + index / sharing, 16 * (index % sharing + usize::from(self.high)))
            },
        )
    }

    pub fn read(&self, wave: &Wave, lane: usize, element: &Element) -> Texel {
        let mut texel = [None; 4];
        for (component, register, shift) in self.places() {
            let word = wave.vector(register)[lane];
            texel[component] = Some(match (self.halves, element.number, (word >> shift) as u16) {
                (None, ..) => word,
                (_, Number::Integer(true), half) => half as i16 as u32,
                (_, Number::Integer(false), half) => half.into(),
                (_, _, half) => f16_to_f32(half).to_bits(),
            });
        }
        let missing = if self.repeats_first { texel.into_iter().flatten().next().unwrap_or(0) } else { 0 };
        texel.map(|component| component.unwrap_or(missing))
    }

    /// With no element, the components are integers.
    pub fn write(&self, wave: &mut Wave, lane: usize, texel: Texel, element: Option<&Element>) {
        for (component, register, shift) in self.places() {
            let word = &mut wave.vector_mut(register)[lane];
            let bits = texel[component];
            if self.halves.is_none() {
                *word = bits;
                continue;
            }
            let half = match element.map(|element| element.number) {
                None | Some(Number::Integer(_)) => bits & 0xffff,
                Some(number) => {
                    let round = if number == Number::Float { Round::TowardZero } else { Round::NearestEven };
                    Format::F16.encode(f32::from_bits(bits).into(), round) as u32
                }
            };
            let is_first = shift == 16 * usize::from(self.high);
            let kept = if self.clears_rest && is_first { 0 } else { *word & !(0xffff << shift) };
            *word = kept | half << shift;
        }
        if let Some(register) = self.status {
            wave.vector_mut(register)[lane] = 0;
        }
    }
}
