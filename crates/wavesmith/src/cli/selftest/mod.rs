//! `wavesmith selftest`.

mod hip;

use std::path::PathBuf;

use wavesmith::{CodeObject, Compiler, Error, ErrorKind, Launch, Options, Source, Target};

use self::hip::Runtime;
use crate::cli::output;
use crate::cli::status::Reported;

const KERNELS: &str = include_str!("kernels.hip");
/// The workgroups, and the work-items of each.
const SHAPE: [u32; 2] = [4, 128];
const WORDS: u32 = 3 * SHAPE[0] * SHAPE[1];
/// The one kernel whose instructions are approximate, and by how many ulps it may differ.
const APPROXIMATE: (&str, u32) = ("transcendentals", 4);

/// Run a set of kernels on a GPU and on the emulator, and print a table that compares them
#[derive(clap::Args)]
pub struct Arguments {
    /// The HIP runtime's library [default: libamdhip64, in $ROCM_PATH/lib or where libraries are found]
    #[arg(long, value_name = "FILE")]
    runtime: Option<PathBuf>,
    /// The number of the GPU
    #[arg(long, value_name = "N", default_value_t = 0)]
    device: u16,
    /// The processor or target id [default: the GPU's]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let failed = |message: String| Error::new(ErrorKind::Io, message);
    let print = |line: String| output::print(line + "\n");
    let runtime = Runtime::load(arguments.runtime.as_deref()).map_err(failed)?;
    let (version, device, id) = runtime.open(arguments.device.into()).map_err(failed)?;
    let id = arguments.mcpu.clone().or(id);
    let target =
        Target::new(&id.ok_or_else(|| failed("the runtime names no processor; give --mcpu".into()))?)?;
    let code = Compiler::new().compile(&Source::new("selftest.hip", KERNELS), &target, &Options::new())?;
    let kernels = CodeObject::read(code.bytes())?.kernels()?;
    print(format!(
        "wavesmith {} on {device} ({target}), HIP runtime {version}\n",
        env!("CARGO_PKG_VERSION")
    ))?;
    print(format!("| {:15} | GPU against emulator |\n|{:-<17}|{:-<22}|", "Kernel", "", ""))?;
    let mut agreeing = 0;
    // Each row is printed at once, since a GPU's fault may end the process.
    for kernel in &kernels {
        let result = compare(&runtime, code.bytes(), &kernel.name);
        agreeing += usize::from(result.is_ok());
        print(format!("| {:15} | {:20} |", kernel.name, result.err().unwrap_or("same".into())))?;
    }
    print(format!("\n{agreeing} of {} kernels agree.", kernels.len()))?;
    if agreeing == kernels.len() { Ok(()) } else { Err(Reported::BAD_INPUT) }
}

fn compare(runtime: &Runtime, code: &[u8], kernel: &str) -> Result<(), String> {
    let random = std::iter::successors(Some(1u64), |state| Some(state.wrapping_mul(0xd134_2543_de82_ef95)));
    let mut found: Vec<u8> =
        random.skip(1).take(WORDS as usize).flat_map(|it| ((it >> 32) as u32).to_le_bytes()).collect();
    let mut expected = found.clone();
    let launch =
        Launch::new().kernel(kernel).grid([SHAPE[0], 1, 1]).block([SHAPE[1], 1, 1]).buffer(&mut expected);
    let first_line = |error: Error| error.diagnostics()[0].message().lines().take(1).collect::<String>();
    launch.run(code).map_err(|error| format!("on the emulator: {}", first_line(error)))?;
    runtime.run(code, kernel, SHAPE, &mut found)?;
    let words =
        |bytes: &[u8]| bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect::<Vec<_>>();
    let slack = if kernel == APPROXIMATE.0 { APPROXIMATE.1 } else { 0 };
    let pairs = words(&found).into_iter().zip(words(&expected)).enumerate();
    let wrong: Vec<_> = pairs.filter(|(_, (found, expected))| found.abs_diff(*expected) > slack).collect();
    wrong.first().map_or(Ok(()), |(index, (found, expected))| {
        Err(format!(
            "{} of {WORDS} words differ; word {index} is {found:#010x}, not {expected:#010x}",
            wrong.len()
        ))
    })
}
