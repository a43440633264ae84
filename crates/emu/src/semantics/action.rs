//! The closure that runs one instruction.

use super::shared::Shared;
use super::shortcut::Shortcuts;
use crate::fault::Outcome;
use crate::wave::Wave;

type General = dyn Fn(&mut Wave, &mut Shared) -> Outcome + Send + Sync;

#[repr(C)]
pub(crate) struct Action {
    pub(super) shortcuts: Option<Shortcuts>,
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

pub(super) fn action(
    run: impl Fn(&mut Wave, &mut Shared) -> Outcome + Send + Sync + 'static,
) -> Option<Action> {
    Some(Action { shortcuts: None, general: Box::new(run) })
}

/// An action that touches only registers and cannot fail.
pub(super) fn effect(run: impl Fn(&mut Wave) + Send + Sync + 'static) -> Option<Action> {
    action(move |wave, _| {
        run(wave);
        Ok(())
    })
}

pub(super) fn nothing() -> Option<Action> {
    effect(|_| {})
}
