//! The stages of one compilation, from source to bytes.

use rayon::prelude::*;
use wavesmith_ir::{Function, Module};
use wavesmith_llvm_reader::Reader;
use wavesmith_object::Object;
use wavesmith_opt::Optimizer;
use wavesmith_support::{Diagnostic, Loc, Observer, Result, Sources, bail};

use crate::link::{define_controls, link_libraries};
use crate::trace::Trace;
use crate::{Emit, Language, Options, Source, Target};

/// Below this many instructions, handing functions to other threads costs more than it saves.
const LEAST_PARALLEL_WORK: usize = 500;

#[derive(Default)]
pub(crate) struct Pipeline {
    reader: Reader,
    worker: Worker,
}

/// The memory of the stages that see one function.
#[derive(Default)]
struct Worker {
    optimizer: Optimizer,
}

/// One function's machine code.
struct Compiled;

impl Worker {
    fn compile(
        &mut self,
        function: &mut Function,
        module: &Module,
        target: &Target,
        trace: &mut Trace,
    ) -> Result<Compiled> {
        self.optimizer.optimize(function, module, &target.isa, trace)?;
        bail!(function.loc, "there is no back end yet")
    }
}

/// Puts the functions, with their indices in `module`, and its variables in one object.
fn assemble(module: &Module, _functions: Vec<(usize, Compiled)>, target: &Target) -> Result<Object> {
    Ok(Object::new(target.isa, target.os, module.code_object_version.unwrap_or(Object::DEFAULT_VERSION)))
}

impl Pipeline {
    pub fn run<'a>(
        &mut self,
        source: &'a Source,
        target: &Target,
        options: &'a Options,
        sources: &mut Sources<'a>,
        trace: &mut Trace,
    ) -> Result<Vec<u8>> {
        let mut module = self.read(source, sources)?;
        trace.after("read", &module);
        if !options.libraries.is_empty() {
            link_libraries(&mut module, &options.libraries, &mut self.reader, sources)?;
            trace.after("link", &module);
        }
        define_controls(&mut module, target);
        self.worker.optimizer.prepare(&mut module, &target.isa, trace)?;
        let functions = self.compile_functions(&mut module, target, options, trace)?;
        let object = assemble(&module, functions, target)?;
        let bytes = match options.emit {
            Emit::CodeObject => object.write_hsaco().map_err(|error| link_error(&error, &module))?,
            Emit::Object => object.write_relocatable(),
            Emit::Assembly => bail!(Loc::NONE, "listings are not supported yet"),
        };
        trace.after("write", &format_args!("{} bytes", bytes.len()));
        Ok(bytes)
    }

    fn read<'a>(&mut self, source: &'a Source, sources: &mut Sources<'a>) -> Result<Module> {
        let base = sources.add((*source.name).into(), (*source.bytes).into(), Loc::NONE)?.base;
        match source.language {
            Language::Llvm => self.reader.read(&source.bytes, base),
            Language::OpenCl | Language::Hip => bail!(Loc::NONE, "kernel C is not supported yet"),
        }
    }

    /// Compiles each defined function apart. Meanwhile `module` holds everything but their bodies.
    fn compile_functions(
        &mut self,
        module: &mut Module,
        target: &Target,
        options: &Options,
        trace: &mut Trace,
    ) -> Result<Vec<(usize, Compiled)>> {
        let mut work = Vec::new();
        for (index, function) in
            module.functions.iter_mut().enumerate().filter(|(_, function)| function.is_defined())
        {
            let body = std::mem::take(&mut function.body);
            work.push((index, Function { body, ..function.clone() }));
        }
        let size: usize = work.iter().map(|(_, function)| function.body.insts.len()).sum();
        let shared = &*module;
        let mut compiled = Vec::with_capacity(work.len());
        if options.parallel && work.len() > 1 && size >= LEAST_PARALLEL_WORK {
            let results = work.par_iter_mut().map_init(Worker::default, |worker, (index, function)| {
                let mut trace = Trace::new(options);
                (*index, worker.compile(function, shared, target, &mut trace), trace)
            });
            for (index, result, own_trace) in results.collect::<Vec<_>>() {
                trace.absorb(own_trace);
                compiled.push((index, result?));
            }
        } else {
            for (index, function) in &mut work {
                compiled.push((*index, self.worker.compile(function, shared, target, trace)?));
            }
        }
        for (index, function) in work {
            module.functions[index] = function;
        }
        Ok(compiled)
    }
}

/// Puts a linker's error at the declaration of the symbol that it names.
fn link_error(error: &wavesmith_object::Error, module: &Module) -> Box<Diagnostic> {
    let wavesmith_object::Error::Undefined(name) = error else {
        return Diagnostic::error(Loc::NONE, error.to_string());
    };
    let functions = module.functions.iter().map(|function| (&function.name, function.loc));
    let mut symbols = functions.chain(module.globals.iter().map(|global| (&global.name, global.loc)));
    let loc = symbols.find(|symbol| symbol.0 == name).map_or(Loc::NONE, |symbol| symbol.1);
    Diagnostic::error(loc, error.to_string())
        .note(Loc::NONE, "give its definition with --link, or use --emit obj")
}
