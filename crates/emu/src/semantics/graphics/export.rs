//! The export instruction.

use wavesmith_isa::Feature;
use wavesmith_isa::symbol::ExportTarget;

use crate::catalog::Check;
use crate::exports::Export;
use crate::fault::Trap;
use crate::semantics::action::{Action, action};
use crate::semantics::binder::Binder;

pub(crate) fn bind(binder: &Binder) -> Option<Action> {
    let modifiers = binder.inst.export;
    let site = binder.address;
    let target = ExportTarget::decode(modifiers.target, binder.target())?;
    let sources = binder.inst.src.map(|source| binder.vector(source));
    let gives_valid_mask =
        if binder.has(Feature::ExportValidMask) { modifiers.valid_mask } else { modifiers.done };
    let is_shader = binder.descriptor.is_shader;
    action(move |wave, shared| {
        if !is_shader {
            return Err(Trap::new(Check::IllegalInstruction, "a kernel has nowhere to export to"));
        }
        let components = sources.map(|source| source.map(|register| wave.vector(register).to_vec()));
        let export = Export { target, lanes: wave.exec(), components, site, done: modifiers.done };
        shared.exports.record(export, gives_valid_mask, &mut shared.monitor)
    })
}
