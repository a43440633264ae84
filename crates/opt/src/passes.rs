//! Gives the passes over a function one shape, so that they can stand in a list.

use wavesmith_ir::{Function, Module, Uniformity};
use wavesmith_support::Result;

use crate::env::Env;
use crate::rewrite::Rewriter;
use crate::simplify::Scalarize;
use crate::{
    bounds, call_spaces, combine, constants, guards, in_place, loops, marks, memory, pack, place, promote,
    references, reshape, retype, signature, strides,
};

/// The body that is being optimised, and the buffers of every pass.
#[derive(Default)]
pub struct Memory {
    pub rewriter: Rewriter,
    pub checks_bounds: bool,
    bounds: bounds::BoundsChecker,
    uniformity: Uniformity,
    pub promoter: promote::Promoter,
    in_place: in_place::InPlace,
    references: references::References,
    reshape: reshape::Reshape,
    loops: loops::LoopOptimizer,
    guards: guards::GuardMerger,
    combiner: combine::Combiner,
    strides: strides::Strides,
    accesses: memory::MemoryOptimizer,
    packer: pack::Packer,
    placer: place::Placer,
}

/// The function that is being optimised. Its body is in [`Memory::rewriter`] meanwhile.
pub struct Job<'a> {
    pub function: &'a mut Function,
    pub module: &'a Module,
    pub env: Env,
}

#[derive(Clone, Copy)]
pub struct Pass {
    /// What `--print-after`, `--time-passes` and internal errors call it.
    pub name: &'static str,
    /// A quick scan that says whether there is work to do.
    pub plan: fn(&mut Memory, &Job) -> bool,
    pub run: fn(&mut Memory, &mut Job) -> Result<()>,
}

fn always(_: &mut Memory, _: &Job) -> bool {
    true
}

pub const SIMPLIFY: Pass = Pass { name: "simplify", plan: always, run: simplify };

fn simplify(memory: &mut Memory, job: &mut Job) -> Result<()> {
    let rewriter = &mut memory.rewriter;
    signature::split_in_body(rewriter, &job.env)?;
    call_spaces::narrow_in_body(rewriter, job.function, job.module, &job.env)?;
    rewriter.start_function(&job.env);
    // Promotion simplifies everything else in the same walk.
    if memory.promoter.plan(rewriter, promote::Indices::Constant) {
        memory.promoter.run(rewriter, &job.env)
    } else {
        rewriter.run(&mut Scalarize { env: &job.env })
    }
}

pub const PROMOTE: Pass = Pass {
    name: "promote",
    plan: |memory, _| plan_promotion(memory, promote::Indices::Constant),
    run: |memory, job| memory.promoter.run(&mut memory.rewriter, &job.env),
};

/// This waits until after unrolling, which makes many indices constant.
pub const PROMOTE_INDEXED: Pass =
    Pass { plan: |memory, _| plan_promotion(memory, promote::Indices::Any), ..PROMOTE };

fn plan_promotion(memory: &mut Memory, indices: promote::Indices) -> bool {
    if !memory.rewriter.out.state.has_allocas {
        return false;
    }
    memory.rewriter.count_uses();
    memory.promoter.plan(&memory.rewriter, indices)
}

pub const IN_PLACE: Pass = Pass {
    name: "in-place",
    plan: |memory, _| memory.rewriter.out.state.has_allocas && memory.in_place.plan(&mut memory.rewriter),
    run: |memory, _| memory.rewriter.run(&mut memory.in_place),
};

pub const REFERENCES: Pass = Pass {
    name: "references",
    plan: |memory, _| memory.rewriter.out.state.has_allocas && memory.references.plan(&mut memory.rewriter),
    run: |memory, _| memory.rewriter.run(&mut memory.references),
};

pub const TABLES: Pass = Pass {
    name: "tables",
    plan: |memory, job| constants::Tables { globals: &job.module.globals }.has_work(&memory.rewriter.src),
    run: |memory, job| {
        memory.rewriter.count_uses();
        memory.rewriter.run(&mut constants::Tables { globals: &job.module.globals })
    },
};

pub const HOST_POINTERS: Pass = Pass {
    name: "host-pointers",
    plan: |memory, job| {
        memory.accesses.finds_host_pointers(&mut memory.rewriter, job.function, job.module, &job.env)
    },
    run: |memory, _| memory.rewriter.run(&mut memory::HostPointers),
};

pub const RESHAPE: Pass = Pass {
    name: "reshape",
    plan: |memory, _| memory.reshape.plan(&mut memory.rewriter),
    run: |memory, _| memory.reshape.run(&mut memory.rewriter),
};

pub const BOUNDS: Pass = Pass {
    name: "bounds",
    plan: |memory, job| memory.checks_bounds && memory.bounds.plan(&memory.rewriter.src, job.module),
    run: |memory, job| memory.bounds.run(&mut memory.rewriter, job.module),
};

pub const MARKS: Pass = Pass {
    name: "marks",
    plan: |memory, _| memory.checks_bounds,
    run: |memory, _| {
        memory.rewriter.count_uses();
        memory.rewriter.run(&mut marks::Marks::default())
    },
};

pub const RETYPE: Pass = Pass {
    name: "retype",
    plan: |memory, _| retype::is_needed(&mut memory.rewriter),
    run: |memory, job| retype::run(&mut memory.rewriter, job.function, &job.env),
};

pub const LOOPS: Pass = Pass {
    name: "loops",
    plan: |memory, _| !memory.rewriter.loops.is_empty(),
    run: |memory, _| memory.loops.run(&mut memory.rewriter),
};

/// For the loops whose bounds or steps came from the counter of one that is now gone.
pub const EXPOSED_LOOPS: Pass = Pass {
    plan: |memory, _| {
        std::mem::take(&mut memory.loops.has_exposed_loops) && !memory.rewriter.loops.is_empty()
    },
    ..LOOPS
};

/// For those whose bounds were in memory.
pub const PROMOTE_UNROLLED: Pass = Pass {
    run: |memory, job| {
        memory.loops.has_exposed_loops = true;
        memory.promoter.run(&mut memory.rewriter, &job.env)
    },
    ..PROMOTE
};

pub const GUARDS: Pass = Pass {
    name: "guards",
    plan: |memory, _| memory.guards.plan(&mut memory.rewriter),
    run: |memory, _| memory.guards.run(&mut memory.rewriter),
};

pub const STRIDES: Pass = Pass {
    name: "strides",
    plan: |memory, job| memory.strides.plan(&mut memory.rewriter, &mut memory.uniformity, job.function),
    run: |memory, _| memory.rewriter.run(&mut memory.strides),
};

pub const COMBINE: Pass = Pass {
    name: "combine",
    plan: |memory, job| memory.combiner.plan(&mut memory.rewriter, &mut memory.uniformity, job.function),
    run: |memory, _| memory.rewriter.run(&mut memory.combiner),
};

pub const LOWER: Pass = Pass {
    name: "lower",
    plan: always,
    run: |memory, job| {
        memory.accesses.run(&mut memory.rewriter, &mut memory.uniformity, job.function, job.module, &job.env)
    },
};

pub const PACK: Pass = Pass {
    name: "pack",
    plan: |memory, job| memory.packer.plan(&mut memory.rewriter, &job.env),
    run: |memory, _| memory.packer.run(&mut memory.rewriter),
};

pub const PLACE: Pass = Pass {
    name: "place",
    plan: always,
    run: |memory, job| memory.placer.run(&mut memory.rewriter, &mut memory.uniformity, job.function),
};
