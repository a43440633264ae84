//! Tells the loads that wait for a flag, where the encoding does not show that a load is atomic.

use wavesmith_isa::Inst;

use crate::class::{Class, Unit};
use crate::opcode::kind::kind;
use crate::opcode::memory::controls_vector_cache;
use crate::program::Program;

/// A loop that only waits is shorter than this.
const LONGEST_LOOP_BYTES: u64 = 160;

/// The instructions from `start` on, as far as such a loop reaches.
fn following(program: &Program, start: u64) -> impl Iterator<Item = (u64, Inst)> {
    let end = program.image.code.end.min(start + LONGEST_LOOP_BYTES);
    program.listing(start..end).map_while(|(address, inst)| Some((address, inst?)))
}

/// Whether the load at `site` is the only access in a short loop, and reads the same address each time.
fn spins(program: &Program, site: u64, load: &Class) -> bool {
    let goes_back = |(address, inst): (u64, Inst)| {
        let target = (address + 4).wrapping_add_signed(4 * i64::from(inst.imm as i16));
        (kind(inst.op).is_branch() && target <= site && address - target < LONGEST_LOOP_BYTES)
            .then_some((target, address))
    };
    let Some((start, end)) = following(program, site).find_map(goes_back) else { return false };
    let others =
        following(program, start).take_while(|&(address, _)| address <= end).filter(|it| it.0 != site);
    let others = others.filter(|(_, inst)| !controls_vector_cache(inst.op));
    let others = Vec::from_iter(others.map(|(_, inst)| Class::of(&inst, &program.descriptor.target)));
    let varies =
        |class: &Class| others.iter().chain([load]).any(|other| class.reads_from(other).next().is_some());
    // The loop may set the address again, from values that it does not change.
    let moves_address = |class: &Class| load.reads_from(class).next().is_some() && varies(class);
    let is_set_again = || others.iter().any(|class| load.reads_from(class).next().is_some());
    others.iter().all(|class| matches!(class.unit, Unit::Scalar | Unit::Vector) && !moves_address(class))
        && (load.reads_from(load).next().is_none() || is_set_again())
}

/// Compilers often copy the first pass of a loop, so a load also counts if its like spins soon after it.
pub(crate) fn polls(program: &Program, site: u64, inst: &Inst) -> bool {
    let mut alike =
        following(program, site).filter(|(_, other)| other.op == inst.op && other.imm == inst.imm);
    alike.any(|(address, load)| spins(program, address, &Class::of(&load, &program.descriptor.target)))
}
