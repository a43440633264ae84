//! Internal to wavesmith, with no stable interface: the back end, from legal `ir` to an object.
//!
//! [`Shared::new`] settles what a module's functions must agree on. [`Backend::compile`] then turns each
//! function into bytes on its own, so functions can compile in parallel. [`assemble`] joins them.
//!
//! Every pass is linear in the size of its function, or works in a bounded window. Each keeps its buffers
//! from one function to the next.

mod branches;
mod compiled;
mod dataflow;
mod delays;
mod dual;
mod encode;
#[cfg(test)]
mod file_tests;
mod hazards;
mod high_vgprs;
mod inline_asm;
mod job;
mod lower;
mod m0;
mod matrix;
mod object;
mod passes;
mod registers;
mod release;
mod runner;
mod schedule;
mod shared;
mod unpack;
mod waits;
mod windows;

use wavesmith_ir::{FunctionId, Module};
use wavesmith_isa::Target;
use wavesmith_support::{Observer, Result};

pub use self::compiled::Compiled;
use self::job::{Job, Memory};
pub use self::object::assemble;
use self::runner::Pass;
pub use self::shared::Shared;

/// The back end, in order. Each name is one that `--print-after` and `--time-passes` use.
const PASSES: &[Pass] = &[
    Pass::new("select", passes::select),
    Pass::new("open-windows", passes::open_windows).only_if(passes::has_windows),
    Pass::new("schedule", passes::schedule).keeping_liveness(),
    Pass::new("allocate", passes::allocate),
    Pass::new("rewrite", passes::rewrite),
    Pass::new("low-scales", passes::lower_scales).only_if(passes::has_high_vgprs),
    Pass::new("inline-asm", passes::assemble_inline).only_if(passes::has_inline_asm),
    Pass::new("shift-counts", passes::move_shift_counts).only_if(passes::has_shift_hazard),
    Pass::new("m0", passes::track_m0),
    Pass::new("join-windows", passes::join_windows).only_if(passes::has_windows),
    Pass::new("branches", passes::simplify_branches),
    Pass::new("unpack", passes::unpack_beside_mfma).only_if(passes::has_packed_f32_beside_mfma),
    Pass::new("dual-issue", passes::pair_up).only_if(passes::has_dual_issue),
    Pass::new("waits", passes::insert_waits),
    Pass::new("hazards", passes::avoid_hazards),
    Pass::new("vgpr-msb", passes::set_vgpr_msb).only_if(passes::has_high_vgprs),
    Pass::new("hints", passes::add_hints).only_if(passes::takes_hints),
    Pass::new("release-vgprs", passes::release_vgprs).only_if(passes::may_release_vgprs),
    Pass::new("fold-vgprs", passes::fold_vgprs).only_if(passes::has_high_vgprs),
    Pass::new("encode", passes::encode),
];

/// The memory of every pass, kept from one function to the next.
#[derive(Default)]
pub struct Backend {
    memory: Memory,
}

impl Backend {
    pub fn compile(
        &mut self,
        id: FunctionId,
        module: &Module,
        shared: &Shared,
        target: &Target,
        observer: &mut dyn Observer,
    ) -> Result<Compiled> {
        let mut job = Job::new(&mut self.memory, id, module, shared, target)?;
        runner::run(PASSES, &mut job, observer)?;
        Ok(job.finish())
    }
}
