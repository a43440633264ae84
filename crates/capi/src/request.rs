//! A job whose settings are strings, as every binding has them.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

use wavesmith::session::Session;
use wavesmith::{Compiler, Error, ErrorKind, Output, Settings, Source};

thread_local! {
    /// Kept for its memory. One for each thread needs no lock, which a `fork` could leave held.
    static COMPILER: Cell<Option<Compiler>> = const { Cell::new(None) };
}

pub struct Request<'a> {
    pub source: Source<'a>,
    pub target: Option<&'a str>,
    pub options: &'a [&'a str],
}

pub(crate) fn usage(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// Whether this process runs under `wavesmith exec`, and that wants its kernels instrumented, with line tables.
pub(crate) fn instruments() -> bool {
    Session::from_environment().is_ok_and(|session| session.instruments())
}

/// Keeps a panic from reaching another language. The compiler catches its own, with their words.
pub fn survive<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        Err(Error::new(ErrorKind::Internal, "internal error; please report it with this input"))
    })
}

/// Lends the thread's compiler.
pub(crate) fn with_compiler<T>(work: impl FnOnce(&mut Compiler) -> T) -> T {
    let mut compiler = COMPILER.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let result = work(&mut compiler);
    _ = COMPILER.try_with(|kept| kept.set(Some(compiler)));
    result
}

impl Request<'_> {
    fn settings(&self) -> Result<Settings, Error> {
        let mut settings = Settings::new();
        self.options.iter().try_for_each(|option| settings.set(option))?;
        Ok(settings)
    }

    pub fn compile(&self) -> Result<Output, Error> {
        let settings = self.settings()?;
        let target = settings.target(self.target.ok_or_else(|| usage("compiling needs a target"))?)?;
        let options = settings.options()?;
        with_compiler(|compiler| compiler.compile(&self.source, &target, &options))
    }

    pub fn assemble(&self) -> Result<Output, Error> {
        let settings = self.settings()?;
        settings.assembler(&self.source, self.target)?.assemble(&self.source, settings.emit())
    }
}
