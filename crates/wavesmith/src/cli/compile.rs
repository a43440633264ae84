//! `wavesmith compile`.

use std::collections::HashSet;
use std::fmt::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf, is_separator};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rayon::prelude::*;
use wavesmith::{Compiler, Emit, Error, ErrorKind, Output};

use super::make::Rule;
use super::progress::Progress;
use super::settings::{SourceArguments, TargetArguments, output_kinds};
use super::status::Reported;
use super::{input, output};
use crate::settings::OutputKind;

/// Compile LLVM IR (.ll, .bc), OpenCL C (.cl) or HIP (.hip, .cu) to a code object
#[derive(clap::Args)]
pub struct Arguments {
    /// The inputs, each of which is compiled by itself; `-` is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// A file, `-` for standard output, or DIR/ for one file for each input
    #[arg(short, value_name = "FILE|DIR/", required_unless_present_any = ["preprocess", "syntax_only"])]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: TargetArguments,
    /// The kind of output
    #[arg(long, value_parser = output_kinds(|_| true), default_value = "hsaco")]
    emit: OutputKind,
    /// The number of threads [default: one for each core]
    #[arg(short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[command(flatten)]
    source: SourceArguments,
    /// Only preprocess, to standard output unless there is -o
    #[arg(short = 'E', conflicts_with = "emit", help_heading = "Kernel C")]
    preprocess: bool,
    /// Only check the input, and write nothing; may be spelled -fsyntax-only
    #[arg(long, conflicts_with_all = ["emit", "preprocess", "dependencies"], help_heading = "Kernel C")]
    syntax_only: bool,
    /// Also write a rule for make beside each output, as NAME.d; may be spelled -MD
    #[arg(long, requires = "output", help_heading = "Kernel C")]
    dependencies: bool,
    /// Print the code after this pass, or after `all`, on standard error
    #[arg(long, value_name = "PASS", help_heading = "Looking inside")]
    print_after: Vec<String>,
    /// Print the time of each pass on standard error
    #[arg(long, help_heading = "Looking inside")]
    time_passes: bool,
    #[arg(long, hide = true)]
    verify: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let (emit, extension) = if arguments.preprocess {
        (Emit::Preprocessed, "i")
    } else if arguments.syntax_only {
        (Emit::Nothing, "")
    } else {
        (arguments.emit.emit, arguments.emit.extension)
    };
    let targets = arguments.target.targets()?;
    if targets.len() > 1 && !matches!(emit, Emit::CodeObject | Emit::Nothing) {
        return Err(
            Error::new(ErrorKind::Usage, "only code objects can be bundled, so give one --mcpu").into()
        );
    }
    let is_parallel = arguments.jobs.is_none_or(|jobs| jobs.get() > 1);
    let options = arguments.source.options()?.emit(emit).parallel(is_parallel);
    let options = options.time_passes(arguments.time_passes).verify(arguments.verify);
    let options = arguments.print_after.iter().fold(options, |options, pass| options.print_after(pass));
    let jobs: Vec<_> = arguments.files.iter().zip(destinations(arguments, extension)?).collect();
    let bar = Progress::new("files");
    let done = AtomicU64::new(0);
    let job = |compiler: &mut Compiler, (from, to): &(&PathBuf, PathBuf)| {
        bar.show(done.fetch_add(1, Relaxed), jobs.len() as u64);
        let source = arguments.source.read(from)?;
        let own_target = targets.is_empty().then(|| arguments.target.target_of(&source)).transpose()?;
        let compiled =
            targets.iter().chain(&own_target).map(|target| compiler.compile(&source, target, &options));
        let compiled = compiled.collect::<Result<Vec<_>, _>>()?;
        let rule = arguments.dependencies.then(|| to.with_extension("d"));
        let mut files = output::Files::default();
        match &compiled[..] {
            _ if emit == Emit::Nothing => {}
            [only] => files.write(to, only.bytes())?,
            all => files.write(to, &wavesmith::bundle(&Vec::from_iter(all.iter().map(Output::bytes)))?)?,
        }
        if let Some(path) = &rule {
            files.write(path, Rule::default().text(to, from, &compiled).as_bytes())?;
        }
        files.commit()?;
        Ok(compiled.into_iter().map(Output::without_bytes).collect())
    };
    let all = || -> Vec<Result<Vec<Output>, Error>> {
        if is_parallel && jobs.len() > 1 {
            // Each thread keeps to a few warm compilers, however the files are shared out.
            let idle = Mutex::new(Vec::new());
            let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
            let with_compiler = |paths| {
                let mut compiler: Box<Compiler> = idle().pop().unwrap_or_default();
                let result = job(&mut compiler, paths);
                idle().push(compiler);
                result
            };
            return jobs.par_iter().with_max_len(1).map(with_compiler).collect();
        }
        let mut compiler = Compiler::new();
        jobs.iter().map(|paths| job(&mut compiler, paths)).collect()
    };
    let results = match arguments.jobs {
        Some(threads) if is_parallel => (rayon::ThreadPoolBuilder::new().num_threads(threads.get()).build())
            .map_err(|error| {
                Error::new(ErrorKind::Usage, format!("cannot start {threads} threads: {error}"))
            })?
            .install(all),
        _ => all(),
    };
    drop(bar);
    let mut summary = Summary::default();
    for result in results {
        match result {
            Ok(compiled) => compiled.iter().for_each(|compiled| summary.add(compiled)),
            Err(error) => summary.failure = summary.failure.max(Some(error.into())),
        }
    }
    summary.finish()
}

/// Where each input's result goes. No result may take the place of an input or of another result.
fn destinations(arguments: &Arguments, extension: &str) -> Result<Vec<PathBuf>, Error> {
    let files = &arguments.files;
    if arguments.syntax_only {
        return Ok(vec![PathBuf::new(); files.len()]);
    }
    let output = arguments.output.as_deref().unwrap_or(Path::new("-"));
    let usage = |message: String| Err(Error::new(ErrorKind::Usage, message));
    if !output.to_string_lossy().ends_with(is_separator) && !output.is_dir() {
        if files.len() > 1 {
            return usage("with several inputs, -o must name a directory, as in `-o out/`".into());
        }
        if arguments.dependencies && input::is_standard(output) {
            return usage("a rule for make needs -o to name a file".into());
        }
        output::spare_input(&files[0], output)?;
        return Ok(vec![output.into()]);
    }
    let paths: Vec<_> =
        files.iter().map(|file| output.join(input::file_name(file)).with_extension(extension)).collect();
    let mut taken: HashSet<_> = files.iter().map(|file| file.as_os_str()).collect();
    if let Some(path) = paths.iter().find(|path| !taken.insert(path.as_os_str())) {
        return usage(format!("{} would hold more than one file", path.display()));
    }
    let created = std::fs::create_dir_all(output);
    created
        .map_err(|error| Error::new(ErrorKind::Io, format!("cannot create {}: {error}", output.display())))?;
    Ok(paths)
}

/// Reports each input in order, and goes on after a bad one.
#[derive(Default)]
struct Summary {
    failure: Option<Reported>,
    times: Vec<(String, Duration)>,
}

impl Summary {
    fn add(&mut self, compiled: &Output) {
        output::report(compiled.trace());
        output::warnings(compiled);
        for (pass, time) in compiled.pass_times() {
            match self.times.iter_mut().find(|entry| entry.0 == pass) {
                Some(entry) => entry.1 += time,
                None => self.times.push((pass.into(), time)),
            }
        }
    }

    fn finish(self) -> Result<(), Reported> {
        let total: Duration = self.times.iter().map(|entry| entry.1).sum();
        let mut table = String::new();
        for (pass, time) in self.times.iter().chain((!total.is_zero()).then_some(&("total".into(), total))) {
            let microseconds = time.as_secs_f64() * 1e6;
            let share = 100.0 * time.div_duration_f64(total);
            _ = writeln!(table, "{pass:<20} {microseconds:>10.1} µs {share:>5.1}%");
        }
        output::report(table);
        self.failure.map_or(Ok(()), Err)
    }
}
