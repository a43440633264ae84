//! Gives the passes over a function one shape, so that they can stand in a list.

use wavesmith_ir::{Function, Module, Uniformity};
use wavesmith_support::Result;

use crate::env::Env;
use crate::rewrite::Rewriter;
use crate::simplify::Scalarize;
use crate::{guards, loops, memory, pack, place, promote, reshape, retype, signature};

/// The body that is being optimised, and the buffers of every pass.
#[derive(Default)]
pub struct Memory {
    pub rewriter: Rewriter,
    uniformity: Uniformity,
    promoter: promote::Promoter,
    reshape: reshape::Reshape,
    loops: loops::LoopOptimizer,
    guards: guards::GuardMerger,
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

pub const RESHAPE: Pass = Pass {
    name: "reshape",
    plan: |memory, _| memory.reshape.plan(&mut memory.rewriter),
    run: |memory, _| memory.reshape.run(&mut memory.rewriter),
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

pub const GUARDS: Pass = Pass {
    name: "guards",
    plan: |memory, _| memory.guards.plan(&mut memory.rewriter),
    run: |memory, _| memory.guards.run(&mut memory.rewriter),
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
