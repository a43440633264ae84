//! A job whose settings are strings, as every binding has them.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavesmith::{Assembler, Compiler, Emit, Error, ErrorKind, Options, Output, Source, Target};

thread_local! {
    /// Kept for its memory. One for each thread needs no lock, which a `fork` could leave held.
    static COMPILER: Cell<Option<Compiler>> = const { Cell::new(None) };
}

pub struct Request<'a> {
    pub source: Source<'a>,
    pub target: Option<&'a str>,
    pub options: &'a [&'a str],
}

/// The options that compiling and assembling share, and the rest.
#[derive(Default)]
struct Settings<'a> {
    emit: Emit,
    features: Vec<&'a str>,
    triple: Option<&'a str>,
    others: Vec<&'a str>,
}

pub(crate) fn usage(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// Keeps a panic from reaching another language. The compiler catches its own, with their words.
pub fn survive<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::new(ErrorKind::Internal, "internal error; please report it with this input"))
    })
}

impl Request<'_> {
    fn settings(&self) -> Result<(Settings<'_>, Option<Target>), Error> {
        let mut found = Settings::default();
        for &option in self.options {
            match option.split_once('=') {
                Some(("--emit", "hsaco")) => found.emit = Emit::CodeObject,
                Some(("--emit", "obj")) => found.emit = Emit::Object,
                Some(("--emit", "asm")) => found.emit = Emit::Assembly,
                Some(("--mattr", features)) => found.features.extend(features.split_terminator(',')),
                Some(("--triple", triple)) => found.triple = Some(triple),
                _ => found.others.push(option),
            }
        }
        let target = match (self.target, found.triple) {
            (Some(id), triple) => Some(
                Target::with_features(id, &found.features.join(","))?
                    .for_triple(triple.unwrap_or("amdgcn-amd-amdhsa"))?,
            ),
            (None, Some(_)) => return Err(usage("a triple needs a target")),
            (None, None) => None,
        };
        Ok((found, target))
    }

    pub fn compile(&self) -> Result<Output, Error> {
        let (settings, target) = self.settings()?;
        let (target, mut options) =
            (target.ok_or_else(|| usage("compiling needs a target"))?, Options::new());
        for option in settings.others {
            options = match option.strip_prefix("--link=") {
                Some(path) => options.link(Source::read(path)?),
                None => options.flag(option),
            };
        }
        let mut compiler = COMPILER.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let result = compiler.compile(&self.source, &target, &options.emit(settings.emit));
        _ = COMPILER.try_with(|kept| kept.set(Some(compiler)));
        result
    }

    pub fn assemble(&self) -> Result<Output, Error> {
        let (settings, target) = self.settings()?;
        let mut assembler = match target {
            Some(target) => Assembler::new(&target),
            None => Assembler::for_source(&self.source, &settings.features.join(","))?,
        };
        for option in settings.others {
            let directory =
                option.strip_prefix("-I").ok_or_else(|| usage(format!("unknown option '{option}'")))?;
            assembler = assembler.include_directory(directory);
        }
        assembler.assemble(&self.source, settings.emit)
    }
}
