//! The memory of a compiler that lives in another program does not grow.
//!
//! The heap is counted for the whole process, so there is one test.

use std::alloc::System;
use std::sync::Barrier;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use wavesmith::{Compiler, Options, Source, Target};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const THREADS: usize = 4;
const WARM_UP: usize = 120;
const ROUNDS: usize = 10_000 / THREADS;

/// Each has names and constants of its own, so that a table that kept them would grow.
fn source(number: usize) -> (&'static str, String) {
    let id = 100_000 + number;
    let opencl =
        format!("#define N{id} {id}\nkernel void k{id}(global int *p) {{ while (*p < N{id}) *++p += 2; }}");
    let ir = format!(
        "%t{id} = type {{ i32, [{id} x float] }}
         define amdgpu_kernel void @k{id}(ptr addrspace(1) %p, float %x{id}) {{
           %at = getelementptr %t{id}, ptr addrspace(1) %p, i32 1
           store float %x{id}, ptr addrspace(1) %at
           ret void
         }}"
    );
    match number % 5 {
        0 => ("a.cl", opencl),
        1 => ("bad.cl", opencl.replace("+=", "+ =")),
        2 => ("bad.ll", ir.replace("ret", "rat")),
        _ => ("a.ll", ir),
    }
}

#[test]
fn ten_thousand_compilations_leave_the_heap_as_it_was() {
    let live = || HEAP.stats().bytes_allocated - HEAP.stats().bytes_deallocated;
    let targets = ["gfx803", "gfx942", "gfx1100"].map(|cpu| Target::new(cpu).unwrap());
    let pause = Barrier::new(THREADS);
    let work = |thread: usize| {
        let mut compiler = Compiler::new();
        let mut next = thread * 2 * ROUNDS;
        let mut wrong = 0;
        let sizes = [WARM_UP, ROUNDS].map(|rounds| {
            for number in next..next + rounds {
                let (name, text) = source(number);
                let target = &targets[number % targets.len()];
                let result = compiler.compile(&Source::new(name, &text), target, &Options::new());
                wrong += usize::from(result.is_ok() == name.starts_with("bad"));
            }
            next += rounds;
            pause.wait();
            let size = live();
            pause.wait();
            size
        });
        (sizes, wrong)
    };
    std::thread::scope(|scope| {
        for thread in std::array::from_fn::<_, THREADS, _>(|index| scope.spawn(move || work(index))) {
            let ([before, after], wrong) = thread.join().unwrap();
            println!("{before} bytes before, and {after} after");
            // A leak of one byte in each compilation would be too much.
            assert!(wrong == 0 && after < before + THREADS * ROUNDS);
        }
    });
}
