//! Gives a module the definitions that it lacks, from `--link` libraries and from our own.

use std::collections::BTreeSet;

use wavesmith_cxx::{device_library, is_device_function};
use wavesmith_ir::{Function, Init, Intrinsic, Linkage, Module, Symbol};
use wavesmith_llvm_reader::Reader;
use wavesmith_object::Object;
use wavesmith_support::{Diagnostic, Result, Sources, bail, bail_unsupported};

use crate::file_kind::{Kind, mismatch};
use crate::{Language, Source, Target};

fn missing_names(module: &Module) -> impl Iterator<Item = String> {
    module.missing().into_iter().map(|symbol| module.name_of(symbol).to_owned())
}

pub(crate) fn link_libraries<'a>(
    module: &mut Module,
    libraries: &'a [Source],
    reader: &mut Reader,
    sources: &mut Sources<'a>,
) -> Result<()> {
    let mut wanted: BTreeSet<_> = missing_names(module).collect();
    let mut modules = Vec::new();
    let mut bases = Vec::new();
    for library in libraries {
        let file = library.add_to(sources)?;
        let base = file.base;
        if library.language != Language::Llvm {
            bail!(base, "only LLVM text and bitcode can be linked");
        }
        let read = reader.read_library(&file.bytes, base, &|name| wanted.contains(name));
        let named = |problem| Diagnostic::error(base, problem);
        let read = read.map_err(|error| mismatch(&file.bytes, Kind::Ir).map_or(error, named))?;
        wanted.extend(missing_names(&read));
        modules.push((read, wanted.clone()));
        bases.push(base);
    }
    // A later library may need more of an earlier one, whose bodies were left unread.
    let has_more = |(read, seen): &(Module, BTreeSet<String>), wanted: &BTreeSet<String>| {
        let is_new = |name| wanted.contains(name) && !seen.contains(name);
        read.symbols().any(|symbol| !read.defines(symbol) && is_new(read.name_of(symbol)))
    };
    while let Some(index) = modules.iter().position(|entry| has_more(entry, &wanted)) {
        let (file, _) = sources.find(bases[index]).expect("it was added above");
        let read = reader.read_library(&file.bytes, file.base, &|name| wanted.contains(name))?;
        wanted.extend(missing_names(&read));
        modules[index] = (read, wanted.clone());
    }
    module.link(&modules.into_iter().map(|entry| entry.0).collect::<Vec<_>>())
}

/// Defines the `__ocml_*` and `__ockl_*` functions that are still missing.
pub(crate) fn link_device_library(module: &mut Module) -> Result<()> {
    let undefined = module
        .functions
        .iter()
        .filter(|function| !function.is_defined() && is_device_function(&function.name));
    if undefined.count() == 0 {
        return Ok(());
    }
    let function =
        |symbol| if let Symbol::Function(id) = symbol { Some(&module.functions[id.index()]) } else { None };
    let wanted: Vec<_> = module
        .missing()
        .into_iter()
        .filter_map(function)
        .map(|function| (&*function.name, function.loc))
        .collect();
    let library = device_library(&wanted);
    let reads_hidden = |function: &&Function| {
        function.body.insts.iter().any(|inst| inst.intrinsic() == Some(Intrinsic::IMPLICITARG_PTR))
    };
    if let (Some(..5), Some(function)) =
        (module.code_object_version, library.functions.iter().find(reads_hidden))
    {
        bail_unsupported!(
            function.loc,
            "wavesmith's definition of this needs code object version 5; link ROCm's with --link"
        );
    }
    module.link(&[library])
}

/// Defines the constants by which ROCm's libraries learn the target and the math mode, unless the
/// module or an `oclc_*.bc` has. The defaults ask for exact results.
pub(crate) fn define_controls(module: &mut Module, target: &Target) {
    for symbol in module.symbols() {
        let Symbol::Global(id) = symbol else { continue };
        if module.defines(symbol) {
            continue;
        }
        let [major, minor, stepping] = target.isa.processor().version();
        let value = match module.name_of(symbol).strip_prefix("__oclc_") {
            Some("ISA_version") => major * 1000 + minor * 100 + stepping,
            Some("ABI_version") => {
                100 * u32::from(module.code_object_version.unwrap_or(Object::DEFAULT_VERSION))
            }
            Some("wavefrontsize64") => (target.wave_size() == 64).into(),
            Some("wavefrontsize_log2") => target.wave_size().ilog2(),
            Some("correctly_rounded_sqrt32") => 1,
            Some("finite_only_opt" | "unsafe_math_opt" | "daz_opt") => 0,
            _ => continue,
        };
        let global = &mut module.globals[id.index()];
        let bytes = value.to_le_bytes().into_iter().take(global.size as usize).collect();
        global.linkage = Linkage::Internal;
        global.constant = true;
        global.init = Init::Data { bytes, addresses: Vec::new() };
    }
}
