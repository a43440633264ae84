//! Internal to wavesmith, with no stable interface: the back end, from legal `ir` to an object.
//!
//! [`Layout::new`] settles what a module's functions share, [`Backend::compile`] then turns each into
//! bytes on its own, and [`assemble`] joins them. `compile` reads as the list of passes.

mod abi;
mod alloc;
mod assemble;
mod dead_code;
mod discard;
mod driver;
mod finish;
mod flow;
mod inline_asm;
mod kernel;
mod layout;
mod limits;
mod liveness;
mod matrix;
mod mir;
mod module_asm;
mod schedule;
mod select;
mod stage;
mod symbol;
mod windows;

use wavesmith_ir::{Cfg, Convention, Dominators, Function, FunctionId, Loops, Module, Uniformity};
use wavesmith_isa::{Feature, Generation, Target};
use wavesmith_support::{Diagnostic, Observer, Result};

pub use self::assemble::assemble;
use self::finish::encode::{Encoder, Reference};
use self::finish::hazards::Start;
use self::finish::lower::Usage;
pub use self::layout::Layout;

/// One function's machine code, and what it needs to run.
pub struct Compiled {
    code: Vec<u8>,
    references: Vec<Reference>,
    /// Comments for the listing, by their offsets in the code.
    remarks: Vec<(u32, &'static str)>,
    usage: Usage,
    frame: mir::Frame,
    inputs: abi::Inputs,
}

/// The memory of every pass, kept from one function to the next.
#[derive(Default)]
pub struct Backend {
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    uniformity: Uniformity,
    flow: flow::Flow,
    tables: select::Tables,
    code: mir::Code,
    dead_code: dead_code::DeadCode,
    liveness: liveness::Liveness,
    scheduler: schedule::Scheduler,
    allocator: alloc::Allocator,
    waiter: finish::waits::Waiter,
}

/// What the passes over one function share.
struct Job<'a> {
    function: &'a Function,
    target: &'a Target,
    observer: &'a mut dyn Observer,
}

impl Job<'_> {
    fn after(&mut self, pass: &'static str, code: &mir::Code) {
        self.observer.after(pass, code);
        if self.observer.verifies()
            && let Err(fault) = mir::verify(code, self.target)
        {
            panic!("{fault}");
        }
    }

    fn too_large(&self, what: std::fmt::Arguments<'_>) -> Box<Diagnostic> {
        Diagnostic::error(self.function.loc, format!("`{}` does not fit: {what}", self.function.name))
            .unsupported()
    }
}

impl Backend {
    pub fn compile(
        &mut self,
        id: FunctionId,
        module: &Module,
        layout: &Layout,
        target: &Target,
        observer: &mut dyn Observer,
    ) -> Result<Compiled> {
        let function = &module.functions[id.index()];
        let (mut job, is_entry) = (Job { function, target, observer }, function.convention.is_entry());
        job.observer.before("select");
        let mut inputs = abi::Inputs::new(function, layout.functions[id.index()].needs, target, layout.os)?;
        let has_modes = inputs.needs.contains(layout::Needs::WIDE_MODES);
        let limits = limits::Limits::new(function, &inputs, target);
        inputs.sgpr_limit = limits.sgprs;

        let with_branches = if has_modes { discard::add_branches(function) } else { None };
        let body = with_branches.as_ref().unwrap_or(&function.body);
        self.cfg.compute(body);
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg);
        self.uniformity.compute(function, body, &self.loops);
        self.flow.plan(body, &self.loops, &self.uniformity, is_entry);
        let Self { dominators, loops, uniformity, flow, .. } = self;
        let source = select::Source {
            module,
            layout,
            id,
            function,
            body,
            target,
            inputs: &inputs,
            dominators,
            loops,
            uniformity,
            flow,
        };
        select::select(source, &mut self.tables, &mut self.code)?;
        self.dead_code.run(&mut self.code, &mut self.tables.insertions);
        if has_modes {
            windows::open(&mut self.code, target);
        }
        job.after("select", &self.code);

        job.observer.before("schedule");
        self.liveness.compute(&self.code);
        let outcome = self.scheduler.run(&mut self.code, &self.liveness, target, &limits);
        job.after("schedule", &self.code);

        job.observer.before("allocate");
        self.allocate(&mut job, &inputs, &limits, outcome)?;
        job.after("allocate", &self.code);

        job.observer.before("rewrite");
        let (code, registers) = (&mut self.code, &self.allocator.registers);
        let Some(mut usage) = finish::lower::lower(code, registers, function, &inputs, target) else {
            limits::check_private_memory(function, code.frame.size, target)?;
            let vgprs = target.addressable_vgprs();
            return Err(job.too_large(format_args!("none of its {vgprs} VGPRs is free to hold saved SGPRs")));
        };
        inline_asm::assemble(code, module, layout.asm.inherited(id), &mut usage, target, inputs.os)?;
        finish::hazards::shift::move_counts_off_last_vgpr(code, &mut usage, target);
        finish::m0::track(code, target);
        if has_modes {
            windows::join(code, target);
        }
        finish::branches::simplify(code);
        let start = if is_entry && !function.convention.is_chain() { Start::Hardware } else { Start::Caller };
        if target.has(Feature::Vopd) && target.wave_size() == 32 {
            finish::dual::pair_up(code, target, start);
        }
        job.after("rewrite", code);

        job.observer.before("waits");
        self.waiter.run(code, target, start);
        job.after("waits", code);

        job.observer.before("hazards");
        finish::hazards::avoid(code, target, start);
        if start == Start::Hardware && target.has(Feature::InitialUnclausedVmem) {
            usage.add(finish::hazards::ENTRY_ADDRESS);
        }
        if !matches!(function.convention, Convention::Kernel | Convention::C) || has_modes {
            finish::hazards::exports::avoid(code, target, start);
        }
        if target.generation() >= Generation::Gfx10 {
            finish::delays::add_hints(code, target);
        }
        if function.convention == Convention::Kernel && !inputs.moves_stack() {
            finish::release::release_vgprs(code, usage, target);
        }
        job.after("hazards", code);

        job.observer.before("encode");
        let verifies = job.observer.verifies();
        let mut encoder = Encoder {
            module,
            target,
            os: inputs.os,
            loc: function.loc,
            verifies,
            bytes: Vec::new(),
            references: Vec::new(),
            remarks: Vec::new(),
        };
        encoder.load_preloaded_arguments(&inputs)?;
        encoder.run(code)?;
        limits::check_vgprs(function, usage.vgprs, target)?;
        job.observer.after("encode", &format_args!("{} bytes", encoder.bytes.len()));
        Ok(Compiled {
            code: encoder.bytes,
            references: encoder.references,
            remarks: encoder.remarks,
            usage,
            frame: code.frame,
            inputs,
        })
    }

    fn allocate(
        &mut self,
        job: &mut Job<'_>,
        inputs: &abi::Inputs,
        limits: &limits::Limits,
        outcome: schedule::Outcome,
    ) -> Result<()> {
        let has_stack = inputs.has_stack(job.function);
        let environment = alloc::Environment::new(&self.code, job.target, limits, inputs, has_stack);
        match self.allocator.run(
            &mut self.code,
            &mut self.liveness,
            environment,
            outcome,
            job.observer.verifies(),
        ) {
            Ok(()) => Ok(()),
            Err(alloc::Failure::Wrong(fault)) => panic!("{fault}"),
            Err(alloc::Failure::TooFew(bank)) => {
                let (kind, limit) =
                    [("SGPRs", limits.sgprs), ("VGPRs", limits.vgprs), ("AGPRs", limits.agprs)]
                        [bank as usize];
                Err(job.too_large(format_args!(
                    "it needs more than the {limit} {kind} that it may have, for values that cannot be spilled"
                )))
            }
        }
    }
}
