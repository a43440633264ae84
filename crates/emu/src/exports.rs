//! The exports that a wave has made, and the rules for their order, which would hang hardware if broken.

use wavesmith_isa::symbol::ExportTarget;

use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::policy::Monitor;

/// What one instruction exported.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Export {
    pub target: ExportTarget,
    /// For a colour or a depth, without the pixels that were killed later.
    pub lanes: u64,
    /// Each enabled source's value in every lane.
    pub components: [Option<Vec<u32>>; 4],
    pub(crate) site: u64,
    pub(crate) done: bool,
}

impl Export {
    fn is_pixel(&self) -> bool {
        use ExportTarget::*;
        matches!(self.target, Mrt(_) | MrtZ | Null | DualSourceBlend(_))
    }

    fn is_position(&self) -> bool {
        matches!(self.target, ExportTarget::Position(_))
    }
}

#[derive(Default)]
pub(crate) struct Exports(Vec<Export>);

fn out_of_order(message: impl Into<String>, earlier: &Export) -> Outcome {
    Err(Trap::new(Check::ExportOrder, message).after(earlier.site))
}

impl Exports {
    pub fn into_list(self) -> Vec<Export> {
        self.0
    }

    pub fn record(&mut self, export: Export, gives_valid_mask: bool, monitor: &mut Monitor) -> Outcome {
        for earlier in &mut self.0 {
            let both_pixels = earlier.is_pixel() && export.is_pixel();
            if earlier.done && (both_pixels || earlier.is_position() && export.is_position()) {
                monitor.judge(out_of_order("an export follows the one that was marked done", earlier))?;
            }
            if earlier.target == export.target && earlier.lanes != 0 && export.lanes != 0 {
                monitor.judge(out_of_order(format!("{} is exported twice", export.target), earlier))?;
            }
            if both_pixels && gives_valid_mask {
                earlier.lanes &= export.lanes;
            }
        }
        self.0.push(export);
        Ok(())
    }

    /// What must hold when the wave ends. Up to gfx9 a pixel shader must export something.
    pub fn check_complete(&self, must_export: bool) -> Outcome {
        for family in [Export::is_pixel, Export::is_position] {
            if let Some(last) = self.0.iter().rfind(|export| family(export)).filter(|last| !last.done) {
                return out_of_order("the wave ends, and its last export was not marked done", last);
            }
        }
        if must_export && !self.0.iter().any(Export::is_pixel) {
            return Err(Trap::new(Check::ExportOrder, "the pixel shader ends without an export"));
        }
        Ok(())
    }
}
