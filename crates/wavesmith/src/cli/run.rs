//! `wavesmith run`.

use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use wavesmith::{Error, ErrorKind, Language, Launch, Options, Report, Signature};

use super::arguments::{Argument, Buffer};
use super::progress::Progress;
use super::settings::ProgramArguments;
use super::status::Reported;
use super::{input, output};
use crate::cli::checks::CheckOptions;

const ARGUMENT_FORMS: &str = "\
Kernel arguments:
  in=PATH            a buffer with the contents of a file; of a .npy file, its array
  inout=PATH         the same, written back after a successful run
  out=PATH:SHAPE     a new buffer of zeros, as in out=c.npy:64x64xf32 or out=c.bin:4096;
                     the path - prints the values
  f32=1.5  i32=-1,2  a number or a vector: i8 to i64, u8 to u64, f16, bf16, f32, f64
  bytes=HEX          any value, as its bytes in memory
  local=BYTES        a pointer to that much LDS
  image=FORMAT,BUF   an image whose texels are one of those buffers, as in image=rgba-norm,in=photo.npy;
                     integers of 8 or 16 bits need -norm or -int after the channel order
  sampler=WORDS      a sampler, as in sampler=nearest,clamp-to-edge or sampler=linear,repeat,normalized
  null               a null pointer
Numbers and arrays must have the parameter's type. bytes=, raw files and arrays of u8 suit any.";

/// Run a kernel on the checking emulator
#[derive(clap::Args)]
#[command(after_help = ARGUMENT_FORMS)]
pub struct Arguments {
    /// A code object, assembly (.s), or with --mcpu a source to compile first; `-` is standard input
    file: PathBuf,
    /// The kernel's explicit arguments, in order
    #[arg(value_name = "ARG", value_parser = Argument::parse)]
    arguments: Vec<Argument>,
    /// The kernel, by its symbol or as C++ names it [default: the only one]
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The number of workgroups
    #[arg(long, value_name = "X,Y,Z", default_value = "1", value_parser = extents)]
    grid: [u32; 3],
    /// The number of work-items in a workgroup
    #[arg(long, value_name = "X,Y,Z", default_value = "1", value_parser = extents)]
    block: [u32; 3],
    /// The number of workgroups in a cluster, on gfx1250 [default: what the kernel was compiled for]
    #[arg(long, value_name = "X,Y,Z", value_parser = extents)]
    cluster: Option<[u32; 3]>,
    /// Dynamic LDS, after the kernel's own
    #[arg(long, value_name = "BYTES", default_value_t = 0)]
    lds: u32,
    /// The number of threads [default: one for each core]
    #[arg(short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    checks: CheckOptions,
    /// Write the counts of instructions and cycles as JSON
    #[arg(long, value_name = "FILE", help_heading = "Looking inside")]
    stats: Option<PathBuf>,
    /// Print each executed instruction with the values that it wrote
    #[arg(long, help_heading = "Looking inside")]
    trace: bool,
    /// Print the listing with counts, stalls and bank conflicts
    #[arg(long, help_heading = "Looking inside")]
    profile: bool,
    /// Write the page of `wavesmith report`, with the cycles of each line and instruction
    #[arg(long, value_name = "FILE", help_heading = "Looking inside")]
    report: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramArguments,
}

/// One to three sizes; the rest are 1.
fn extents(text: &str) -> Result<[u32; 3], &'static str> {
    let sizes: Result<Vec<NonZero<u32>>, _> = text.split(',').map(str::parse).collect();
    let sizes =
        sizes.ok().filter(|sizes| sizes.len() <= 3).ok_or("expected one to three numbers above zero")?;
    Ok([0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |size| size.get())))
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    check_destinations(arguments)?;
    // Instrumenting adds instructions, which a look at the kernel's own code should not see.
    let looks_inside =
        arguments.stats.is_some() || arguments.report.is_some() || arguments.profile || arguments.trace;
    let code_object = arguments.program.code_object(&arguments.file, |language| {
        let options = Options::new().flag("-g");
        // An optimiser may have moved an access of LLVM IR out of its variable's bounds, where that does no harm.
        if looks_inside || language == Language::Llvm { options } else { options.instrument() }
    })?;
    if wavesmith_object::bundled_files(&code_object).is_some() {
        return Err(
            Error::new(ErrorKind::Usage, "this is an offload bundle; choose its code with --mcpu").into()
        );
    }
    let signature = Signature::read(&code_object, arguments.kernel.as_deref(), arguments.arguments.len());
    let mut buffers = Vec::new();
    for (index, argument) in arguments.arguments.iter().enumerate() {
        let about = |error: Error| {
            Error::new(
                error.kind(),
                format!("{}: {}", signature.name(index), error.diagnostics()[0].message()),
            )
        };
        let mut buffer = argument.buffer().map_err(about)?;
        argument.check(buffer.as_mut(), &signature, index).map_err(Error::from)?;
        buffers.push(buffer);
    }
    let report = launch(arguments, &code_object, &mut buffers)?;
    report.warnings().iter().for_each(|warning| output::report(format_args!("{warning}\n")));

    // If anything cannot be written, no `inout` file changes, so the command can be run again.
    let mut files = output::Files::synced();
    for (argument, buffer) in arguments.arguments.iter().zip(&buffers) {
        match (argument.destination(), buffer) {
            (Some(path), Some(buffer)) => files.write(path, &buffer.file)?,
            (None, Some(buffer)) => output::stream(Path::new("-"), |output| argument.print(buffer, output))?,
            (_, None) => {}
        }
    }
    if arguments.profile {
        report.profile().map(output::print).transpose()?;
    }
    if let Some(path) = &arguments.report {
        files.write(
            path,
            super::report::html(&arguments.file, &code_object, report.profile_lines())?.as_bytes(),
        )?;
    }
    arguments.stats.as_ref().map(|path| files.write(path, statistics(&report).as_bytes())).transpose()?;
    Ok(files.commit()?)
}

/// No result may take the place of the code or of another result.
fn check_destinations(arguments: &Arguments) -> Result<(), Error> {
    let real =
        |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or(path.into());
    let mut taken = vec![real(&arguments.file)];
    let paths = arguments
        .arguments
        .iter()
        .filter_map(Argument::destination)
        .chain(arguments.stats.as_deref())
        .chain(arguments.report.as_deref());
    for path in paths.filter(|path| !input::is_standard(path)) {
        let place = real(path);
        if taken.contains(&place) && (place.is_file() || !place.exists()) {
            let message = format!("{} is named twice, so one of its uses would be lost", path.display());
            return Err(Error::new(ErrorKind::Usage, message));
        }
        if !place.parent().is_some_and(Path::is_dir) || place.is_dir() {
            return Err(Error::new(
                ErrorKind::Io,
                format!("cannot write {}: no file can be made there", path.display()),
            ));
        }
        taken.push(place);
    }
    Ok(())
}

fn launch(
    arguments: &Arguments,
    code_object: &[u8],
    buffers: &mut [Option<Buffer>],
) -> Result<Report, Error> {
    let bar = Progress::new("workgroups");
    let progress = |done, total| {
        if !arguments.trace {
            bar.show(done, total);
        }
    };
    let mut trace = Printer;
    let mut printed = Vec::new();
    let mut launch = Launch::new().grid(arguments.grid).block(arguments.block).lds(arguments.lds);
    if let Some(cluster) = arguments.cluster {
        launch = launch.cluster(cluster);
    }
    launch = launch
        .seed(arguments.checks.seed)
        .races(arguments.checks.races)
        .profile(arguments.profile || arguments.report.is_some())
        .progress(&progress);
    launch = arguments
        .checks
        .allow
        .iter()
        .fold(launch.strict(arguments.checks.strict), |launch, name| launch.allow(name));
    launch = arguments.kernel.iter().fold(launch, |launch, name| launch.kernel(name));
    launch = arguments.checks.max_steps.into_iter().fold(launch, Launch::max_steps);
    launch = arguments.jobs.into_iter().fold(launch, Launch::threads);
    if arguments.trace {
        launch = launch.trace(&mut trace);
    }
    for (argument, buffer) in arguments.arguments.iter().zip(buffers) {
        launch = match (argument, buffer) {
            (Argument::In(_), Some(buffer)) => launch.input(buffer.contents()),
            (_, Some(buffer)) => match buffer.image {
                Some(layout) => launch.image(layout, buffer.contents()),
                None => launch.buffer(buffer.contents()),
            },
            (Argument::Sampler(sampler), _) => launch.sampler(*sampler),
            (Argument::Numbers(_, bytes) | Argument::Bytes(bytes), _) => launch.value(bytes),
            (Argument::Local(bytes), _) => launch.local(*bytes),
            _ => launch.null(),
        };
    }
    let result = launch.printed(&mut printed).run(code_object);
    drop(bar);
    output::print(printed).and(result)
}

/// Standard output, written as every command writes it.
struct Printer;

impl io::Write for Printer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let failed = |error: Error| io::Error::other(error.diagnostics()[0].message());
        output::print(bytes).map(|()| bytes.len()).map_err(failed)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn statistics(report: &Report) -> String {
    let figures = [
        ("instructions", report.instructions()),
        ("lane_instructions", report.lane_instructions()),
        ("cycles", report.cycles()),
        ("waves", report.waves()),
        ("occupancy", report.occupancy().into()),
    ];
    format!("{{{}}}\n", figures.map(|(name, value)| format!("\"{name}\": {value}")).join(", "))
}
