//! What each instruction does. Binding reads an instruction once and returns a closure that runs it.
//!
//! Instructions are recognised by the name of their abstract instruction, which is the same in every
//! generation and spells out a family's operation and types.

mod access;
mod atomic;
mod buffer;
mod compare;
mod control;
mod convert;
#[cfg(test)]
mod coverage;
mod cross_lane;
mod division;
mod float;
mod global;
mod graphics;
mod integer;
mod kernel;
mod lds;
mod legacy;
pub(crate) mod matrix;
mod microscale;
mod operand;
mod packed;
mod restrictions;
mod scalar;
mod scalar_memory;
mod shortcut;
mod vector;
mod wave_sync;

use wavesmith_isa::{Feature, Generation, Inst, Operand, Target};

pub(crate) use access::Traffic;
pub use graphics::Export;
pub(crate) use graphics::{Exports, shape_by_resource};
pub(crate) use kernel::Alu;
pub(crate) use operand::scalar_slot;
pub(crate) use wave_sync::WaveSync;

use crate::check::{GlobalWatch, LdsWatch};
use crate::class::Unit;
use crate::descriptor::Descriptor;
use crate::fault::Outcome;
use crate::group::Barrier;
use crate::memory::{Memory, Store};
use crate::policy::Monitor;
use crate::wave::{Lanes, MAX_LANES, Wave};

/// What the waves of a workgroup share.
pub(crate) struct Shared<'a> {
    pub memory: &'a Memory,
    /// Where the code object is mapped.
    pub image_base: u64,
    pub lds: Store,
    pub monitor: Monitor,
    pub lds_watch: LdsWatch,
    /// If the workgroup has a barrier, and its waves have different vector caches.
    pub global_watch: Option<GlobalWatch>,
    pub barrier: Barrier,
    pub exports: Exports,
    /// What the last memory instruction touched.
    pub traffic: Traffic,
    /// Working space, kept here so that no instruction has to clear its own.
    pub alus: [Alu; 2],
    pub data: [Lanes; 4],
    pub matrices: [Vec<f64>; 3],
}

impl<'a> Shared<'a> {
    /// For a workgroup of one wave, which needs no watching.
    pub fn new(memory: &'a Memory, image_base: u64, lds: Store) -> Box<Self> {
        Box::new(Self {
            memory,
            image_base,
            lds,
            monitor: Monitor::default(),
            lds_watch: LdsWatch::new(0, 1, false),
            global_watch: None,
            barrier: Barrier::default(),
            exports: Exports::default(),
            traffic: Traffic::default(),
            alus: Default::default(),
            data: [[0; MAX_LANES]; 4],
            matrices: Default::default(),
        })
    }
}

type General = dyn Fn(&mut Wave, &mut Shared) -> Outcome + Send + Sync;

#[repr(C)]
pub(crate) struct Action {
    shortcuts: Option<shortcut::Shortcuts>,
    general: Box<General>,
}

impl Action {
    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, shared: &mut Shared) -> Outcome {
        match &self.shortcuts {
            Some(shortcuts) if wave.exec() == wave.all_lanes() && wave.mode.is_plain() => {
                shortcuts.run(wave, &mut shared.alus[0]);
                Ok(())
            }
            _ => (self.general)(wave, shared),
        }
    }
}

fn action(run: impl Fn(&mut Wave, &mut Shared) -> Outcome + Send + Sync + 'static) -> Option<Action> {
    Some(Action { shortcuts: None, general: Box::new(run) })
}

/// An action that touches only registers and cannot fail.
fn effect(run: impl Fn(&mut Wave) + Send + Sync + 'static) -> Option<Action> {
    action(move |wave, _| {
        run(wave);
        Ok(())
    })
}

fn nothing() -> Option<Action> {
    effect(|_| {})
}

/// One instruction being bound.
#[derive(Clone, Copy)]
pub(crate) struct Binder<'a> {
    pub inst: &'a Inst,
    pub name: &'static str,
    pub address: u64,
    pub descriptor: &'a Descriptor,
}

impl Binder<'_> {
    /// `None` if the emulator lacks the instruction, or the operands are not of the kinds it takes.
    pub fn bind(&self, unit: Unit) -> Option<Action> {
        match unit {
            Unit::Scalar => scalar::bind(self).or_else(|| control::bind(self)).or_else(|| vector::bind(self)),
            Unit::Vector if self.name.starts_with("v_interp") => graphics::interpolate::bind(self),
            Unit::Vector => cross_lane::bind(self)
                .or_else(|| packed::bind(self))
                .or_else(|| microscale::bind(self))
                .or_else(|| vector::bind(self)),
            Unit::Matrix => matrix::bind(self),
            Unit::ScalarMemory => scalar_memory::bind(self),
            Unit::Lds => lds::bind(self),
            Unit::Attribute => graphics::interpolate::bind_load(self),
            Unit::Export => graphics::export::bind(self),
            Unit::VectorMemory if self.name.starts_with("image_") => graphics::image::bind(self),
            Unit::VectorMemory if self.name.contains("_format_") => buffer::bind_formatted(self),
            Unit::VectorMemory if self.name.starts_with("buffer_") => buffer::bind(self),
            Unit::VectorMemory | Unit::Flat => global::bind(self),
        }
    }

    fn target(&self) -> &Target {
        &self.descriptor.target
    }

    fn has(&self, feature: Feature) -> bool {
        self.target().has(feature)
    }

    fn since(&self, generation: Generation) -> bool {
        self.target().generation() >= generation
    }

    /// Where a VGPR or AGPR lies in the wave's file.
    pub fn vector(&self, operand: Operand) -> Option<usize> {
        let first = if operand.is_agpr() { self.descriptor.vgprs } else { 0 };
        (operand.is_vgpr() || operand.is_agpr()).then_some(first + usize::from(operand.code & 0xff))
    }
}
