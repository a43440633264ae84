//! The stages of one compilation, from source to bytes.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use wavesmith_codegen::{Backend, Shared, assemble};
use wavesmith_cxx::{LineMarkers, Report, compile, preprocess};
use wavesmith_ir::{Convention, Flags, Function, FunctionId, Module, Opcode};
use wavesmith_isa::Feature;
use wavesmith_isa::Os;
use wavesmith_llvm_reader::Reader;
use wavesmith_object::Object;
use wavesmith_opt::Optimizer;
use wavesmith_support::{Diagnostic, Loc, Observer, Result, Sources, bail};

use crate::link::{define_controls, link_device_library, link_libraries};
use crate::trace::Trace;
use crate::{Emit, Language, Options, Source, Target, attributes, front_end};

/// Below this many instructions, handing functions to other threads costs more than it saves.
const LEAST_PARALLEL_WORK: usize = 500;
/// The optimiser keeps its buffers for the next module. Where inlining has made many more instructions than the input
/// has lines, it frees them for the back end instead, so that peak memory stays in proportion to the input.
const LEAST_SIZE_TO_RELEASE: usize = 8192;
const SHORTEST_USUAL_LINE: usize = 28;

#[derive(Default)]
pub(crate) struct Pipeline {
    reader: Reader,
    worker: Worker,
    /// Those of other threads, while they are idle.
    helpers: Mutex<Vec<Box<Worker>>>,
}

/// What a compilation gives.
#[derive(Default)]
pub(crate) struct Built {
    pub bytes: Vec<u8>,
    /// The symbol of each name expression.
    pub lowered_names: Vec<String>,
}

/// The memory of the stages that see one function.
#[derive(Default)]
struct Worker {
    optimizer: Optimizer,
    backend: Backend,
}

impl Pipeline {
    pub fn run<'a>(
        &mut self,
        source: &'a Source,
        target: &Target,
        options: &'a Options,
        sources: &mut Sources<'a>,
        report: &mut Report,
        trace: &mut Trace,
    ) -> Result<Built> {
        let file = source.add_to(sources)?;
        let input_bytes = file.bytes.len();
        self.reader.set_bare_triple(target.os == Os::None);
        self.reader.set_parallel(options.parallel);
        let has_own_lines =
            source.language == Language::Llvm && wavesmith_llvm_reader::may_have_locations(&file.bytes);
        self.reader.set_debug_locations(has_own_lines && options.debug_information != Some(false));
        let (mut module, lowered_names) = match (source.language, options.emit) {
            (Language::Llvm, Emit::Preprocessed) => bail!(Loc::NONE, "only kernel C can be preprocessed"),
            (Language::Llvm, _) => (self.reader.read(&file.bytes, file.base)?, Vec::new()),
            (language, Emit::Preprocessed) => {
                let markers = if options.line_markers { LineMarkers::With } else { LineMarkers::Without };
                let bytes = front_end::run(language, target, options, report, |settings, report| {
                    preprocess(sources, settings, markers, report)
                })?;
                return Ok(Built { bytes, ..Built::default() });
            }
            (language, _) => {
                let compiled = front_end::run(language, target, options, report, |settings, report| {
                    compile(sources, settings, report)
                })?;
                (compiled.module, compiled.lowered_names)
            }
        };
        if let (Some(own), Some(asked)) = (module.code_object_version, options.code_object_version)
            && own != asked
            && source.language == Language::Llvm
        {
            let message =
                format!("code object version {asked} is not honoured: the module names version {own}");
            report.warnings.push(*Diagnostic::error(Loc::NONE, message));
        }
        let target = &apply_settings(&mut module, source.language, target, options, report)?;
        trace.after("read", &module);
        if options.emit == Emit::Nothing {
            return Ok(Built { lowered_names, ..Built::default() });
        }
        trace.before("link");
        if !options.libraries.is_empty() {
            link_libraries(&mut module, &options.libraries, &mut self.reader, sources)?;
            trace.after("link", &module);
        }
        link_device_library(&mut module)?;
        define_controls(&mut module, target);
        Optimizer::prepare(&mut module, trace);
        // The paths in LLVM IR have their directories already.
        let is_described = source.language != Language::Llvm && !module.locations.is_empty();
        let directory =
            is_described.then(std::env::current_dir).and_then(|found| found.ok()).unwrap_or_default();
        let object = self.compile_functions(
            &mut module,
            target,
            options,
            &directory.to_string_lossy(),
            input_bytes,
            trace,
        );
        let object = object.map_err(|error| module.locations.point_at_input(error))?;
        if options.emit == Emit::CodeObject && target.os == Os::Hsa && object.kernels().next().is_none() {
            report.warnings.push(*Diagnostic::error(Loc::NONE, "there is no kernel in this file"));
        }
        let bytes = match options.emit {
            Emit::CodeObject => link(&object, &module).map_err(|error| link_error(&error, &module))?,
            Emit::Object => object.write_relocatable(),
            Emit::Assembly | Emit::Preprocessed | Emit::Nothing => {
                wavesmith_asm::listing(&object).into_bytes()
            }
        };
        trace.after("write", &format_args!("{} bytes", bytes.len()));
        self.reader.recycle(module);
        Ok(Built { bytes, lowered_names })
    }

    /// Optimises each defined function apart, and then compiles each. Between the two the functions
    /// agree on what they share. The paths in line tables count from `directory`.
    fn compile_functions(
        &mut self,
        module: &mut Module,
        target: &Target,
        options: &Options,
        directory: &str,
        input_bytes: usize,
        trace: &mut Trace,
    ) -> Result<Object> {
        // While they are optimised, `module` holds everything but the functions' bodies.
        let mut work = Vec::new();
        for (index, function) in
            module.functions.iter_mut().enumerate().filter(|(_, function)| function.is_defined())
        {
            let body = std::mem::take(&mut function.body);
            work.push((index, Function { body, ..function.clone() }));
        }
        let size: usize = work.iter().map(|(_, function)| function.body.insts.len()).sum();
        let parallel = (options.parallel && work.len() > 1 && size >= LEAST_PARALLEL_WORK).then_some(options);
        let mut indices = self.for_each(&mut work, parallel, trace, |worker, (index, function), trace| {
            let name = &module.functions[*index].name;
            worker.optimizer.set_instrumenting(options.instruments());
            trace.on(name, |trace| worker.optimizer.optimize(function, module, &target.isa, trace))?;
            Ok(*index)
        })?;
        for (index, function) in work {
            module.functions[index] = function;
        }
        if size >= LEAST_SIZE_TO_RELEASE && size * SHORTEST_USUAL_LINE > input_bytes {
            self.worker.optimizer = Optimizer::default();
        }
        trace.before("layout");
        let shared = Shared::new(module, &target.isa, target.os)?;
        let compiled = self.for_each(&mut indices, parallel, trace, |worker, &mut index, trace| {
            let id = FunctionId::new(index);
            let name = &module.functions[index].name;
            let compiled =
                trace.on(name, |trace| worker.backend.compile(id, module, &shared, &target.isa, trace));
            Ok((index, compiled?))
        })?;
        trace.before("write");
        assemble(module, &shared, &compiled, &target.isa, directory)
    }

    /// Runs `job` on each item, on other threads too if given the options for their traces.
    fn for_each<T: Send, R: Send>(
        &mut self,
        items: &mut [T],
        parallel: Option<&Options>,
        trace: &mut Trace,
        job: impl Fn(&mut Worker, &mut T, &mut Trace) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let Some(options) = parallel else {
            return items.iter_mut().map(|item| job(&mut self.worker, item, trace)).collect();
        };
        let helpers = || self.helpers.lock().unwrap_or_else(PoisonError::into_inner);
        let results = items.par_iter_mut().with_max_len(1).map(|item| {
            let mut worker = helpers().pop().unwrap_or_default();
            let mut trace = Trace::new(options);
            let result = job(&mut worker, item, &mut trace);
            helpers().push(worker);
            (result, trace)
        });
        let keep = |(result, own_trace)| {
            trace.absorb(own_trace);
            result
        };
        results.collect::<Vec<_>>().into_iter().map(keep).collect()
    }
}

/// Gives the module what the options say of it, and the target what the module's kernels all ask for.
fn apply_settings(
    module: &mut Module,
    language: Language,
    target: &Target,
    options: &Options,
    report: &mut Report,
) -> Result<Target> {
    module.code_object_version = module.code_object_version.or(options.code_object_version);
    if language != Language::Llvm && options.code_object_version == Some(4) {
        bail!(Loc::NONE, "kernel C needs code object version 5 or later");
    }
    if language == Language::Llvm && options.contracts() {
        let insts = module.functions.iter_mut().flat_map(|function| &mut function.body.insts);
        for inst in insts.filter(|inst| matches!(inst.op, Opcode::FAdd | Opcode::FSub | Opcode::FMul)) {
            inst.flags |= Flags::CONTRACT;
        }
    }
    let mut kernels = module.functions.iter().filter(|it| it.convention == Convention::Kernel).peekable();
    let asks_for_cu_mode =
        |kernel: &Function| kernel.attributes.target_features.split(',').any(|it| it == "+cumode");
    let in_cu_mode = kernels.peek().is_some() && kernels.all(asks_for_cu_mode);
    let isa = if in_cu_mode { target.isa.with_feature(Feature::CuMode, true) } else { target.isa };
    let isa = attributes::apply(module, isa, &mut report.warnings)?;
    Ok(Target { isa: with_wave_size_of(module, isa)?, ..*target })
}

/// Code written for 64 lanes is wrong on 32, so its attribute counts as the option would.
fn with_wave_size_of(module: &Module, isa: wavesmith_isa::Target) -> Result<wavesmith_isa::Target> {
    let asks = |function: &&Function| {
        function.attributes.target_features.split(',').any(|it| it == "+wavefrontsize64")
    };
    let defined = || module.functions.iter().filter(|function| function.is_defined());
    if isa.wave_size() == 64 {
        return Ok(isa);
    }
    let Some(wide) = defined().find(asks) else { return Ok(isa) };
    if !isa.supports_wave_size(64) {
        bail!(
            wide.loc,
            "`{}` needs waves of 64 lanes, which {} does not have",
            wide.name,
            isa.processor().name
        );
    }
    if let Some(narrow) = defined().find(|function| function.convention.is_entry() && !asks(function)) {
        bail!(
            narrow.loc,
            "`{}` is for waves of 32 lanes and `{}` for 64; compile them apart, or both with +wavefrontsize64",
            narrow.name,
            wide.name
        );
    }
    Ok(isa.with_wave_size(64))
}

/// A runtime can supply a variable that a code object lacks, but not a function.
fn link(object: &Object, module: &Module) -> std::result::Result<Vec<u8>, wavesmith_object::Error> {
    let mut used = object
        .sections
        .iter()
        .flat_map(|section| &section.relocations)
        .map(|relocation| &object[relocation.symbol]);
    let is_function = |name: &str| module.functions.iter().any(|function| function.name == name);
    match used.find(|symbol| symbol.section.is_none() && is_function(&symbol.name)) {
        Some(symbol) => Err(wavesmith_object::Error::Undefined(symbol.name.clone())),
        None => object.write_hsaco(),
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
