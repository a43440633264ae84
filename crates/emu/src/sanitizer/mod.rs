//! The checks for bugs in a kernel's source, as a workgroup applies them around each instruction.
//!
//! `registers`, `arithmetic` and `transfers` follow uninitialised bits, `barriers` finds barriers that only some
//! work-items reach. `polling` helps `check::races` to tell a flag from data, and `suspects` to excuse a load whose
//! value is dropped. `inquest` finds the race behind an uninitialised value, and `marks` reads instrumented code.

mod arithmetic;
mod barriers;
mod inquest;
mod marks;
mod polling;
mod registers;
mod suspects;
mod transfers;

pub(crate) use self::barriers::Attendance;
pub(crate) use self::inquest::Inquest;
pub(crate) use self::marks::loads_for_update;
pub(crate) use self::polling::polls;
pub(crate) use self::registers::Registers;
pub(crate) use self::suspects::{Footstep, Suspect, Trail, unchosen};

use crate::class::Unit;
use crate::fault::Outcome;
use crate::program::Program;
use crate::semantics::Shared;
use crate::step::Step;
use crate::wave::Wave;

/// Runs an instruction, and follows the uninitialised bits that it moves.
#[inline(always)]
pub(crate) fn run(
    registers: &mut Registers,
    program: &Program,
    step: &Step,
    wave: &mut Wave,
    shared: &mut Shared,
) -> Outcome {
    if registers.concern(&step.class, wave.exec()) {
        return run_with_care(registers, program, step, wave, shared);
    }
    step.action.run(wave, shared)?;
    if shared.unset.source.is_some() {
        transfers::finish(registers, step, wave, shared, None)
    } else {
        Ok(())
    }
}

#[inline(never)]
fn run_with_care(
    registers: &mut Registers,
    program: &Program,
    step: &Step,
    wave: &mut Wave,
    shared: &mut Shared,
) -> Outcome {
    let only_permutes = step.class.unit == Unit::Lds && transfers::only_permutes(step.inst.op);
    if matches!(step.class.unit, Unit::Scalar | Unit::Vector | Unit::Matrix) || only_permutes {
        return arithmetic::run(registers, step, wave, shared);
    }
    let stored = transfers::start(registers, program, step, wave, shared)?;
    step.action.run(wave, shared)?;
    transfers::finish(registers, step, wave, shared, stored)
}
