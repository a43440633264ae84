//! What the checks for bugs in the source cost, on one core.

use std::num::NonZero;

use wavesmith::{Compiler, Launch, Options, Source, Target};

use super::{fastest, milliseconds};
use crate::Result;

const RUNS: u32 = 5;
const BUFFER_WORDS: u32 = 1 << 18;

/// Each kernel takes an output, some inputs and a size.
struct Kernel {
    file: &'static str,
    text: &'static str,
    grid: [u32; 3],
    block: [u32; 3],
    inputs: usize,
    size: u32,
}

const KERNELS: [Kernel; 4] = [
    Kernel {
        file: "tiled_matmul.cl",
        text: include_str!("../../kernels/tiled_matmul.cl"),
        grid: [4, 4, 1],
        block: [16, 16, 1],
        inputs: 2,
        size: 256,
    },
    Kernel {
        file: "histogram.cl",
        text: include_str!("../../kernels/histogram.cl"),
        grid: [64, 1, 1],
        block: [256, 1, 1],
        inputs: 1,
        size: BUFFER_WORDS,
    },
    Kernel {
        file: "sum.cl",
        text: "kernel void sum(global uint *out, global const uint *in, uint count) {
          local uint parts[256];
          const uint item = get_local_id(0);
          parts[item] = get_global_id(0) < count ? in[get_global_id(0)] : 0;
          for (uint step = 128; step > 0; step /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (item < step) parts[item] += parts[item + step];
          }
          if (item == 0) atomic_add(out, parts[0]);
        }",
        grid: [BUFFER_WORDS / 256, 1, 1],
        block: [256, 1, 1],
        inputs: 1,
        size: BUFFER_WORDS,
    },
    Kernel {
        file: "add.cl",
        text: "kernel void add(global uint *out, global const uint *a, global const uint *b, uint count) {
          const size_t i = get_global_id(0);
          if (i < count) out[i] = a[i] + b[i];
        }",
        grid: [BUFFER_WORDS / 256, 1, 1],
        block: [256, 1, 1],
        inputs: 2,
        size: BUFFER_WORDS,
    },
];

pub fn run(processor: &str) -> Result<()> {
    let target = Target::new(processor)?;
    let input = Vec::from_iter((0..BUFFER_WORDS).flat_map(|index| ((index % 251) as f32).to_le_bytes()));
    println!("{:<16} {:>10} {:>10} {:>10} {:>14}", "", "plain, ms", "default", "--races", "instrumented");
    for kernel in &KERNELS {
        let compile =
            |options| Compiler::new().compile(&Source::new(kernel.file, kernel.text), &target, &options);
        let code = compile(Options::new())?;
        let instrumented = compile(Options::new().instrument())?;
        let time = |code: &[u8], with_checks: fn(Launch) -> Launch| {
            fastest(RUNS, || {
                let mut out = vec![0; input.len()];
                let launch =
                    Launch::new().grid(kernel.grid).block(kernel.block).threads(NonZero::<usize>::MIN);
                let launch =
                    (0..kernel.inputs).fold(launch.buffer(&mut out), |launch, _| launch.input(&input));
                Ok(with_checks(launch.value(kernel.size.to_le_bytes())).run(code)?)
            })
        };
        let plain = time(code.bytes(), |launch| launch.allow("uninitialised"))?;
        let [default, races, all] = [
            time(code.bytes(), |launch| launch)?,
            time(code.bytes(), |launch| launch.races(true))?,
            time(instrumented.bytes(), |launch| launch.races(true))?,
        ]
        .map(|time| time.div_duration_f64(plain));
        println!(
            "{:<16} {:>10.1} {default:>9.2}x {races:>9.2}x {all:>13.2}x",
            kernel.file,
            milliseconds(plain)
        );
    }
    Ok(())
}
