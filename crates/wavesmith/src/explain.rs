//! What the tables know about one instruction, builtin or intrinsic.

use wavesmith_cxx::BuiltinInfo;
use wavesmith_ir::{Effect, Intrinsic, Lanes};

use crate::{Error, ErrorKind};

/// Describes a `__builtin_amdgcn_*`, an `llvm.amdgcn.*` intrinsic, or the instructions that some
/// processor spells `name`: their operands, and their spelling and encoding on each processor. The
/// text is for people, and its layout may change.
pub fn explain(name: &str) -> Result<String, Error> {
    let text = if name.starts_with("__builtin") {
        BuiltinInfo::named(name).map(builtin).ok_or_else(|| format!("unknown builtin '{name}'"))
    } else if name.starts_with("llvm.") {
        let found = name.strip_prefix("llvm.amdgcn.").and_then(Intrinsic::from_name);
        found.map(intrinsic).ok_or_else(|| format!("unknown AMDGPU intrinsic '{name}'"))
    } else {
        wavesmith_asm::explain(name)
            .map_err(|nearest| format!("unknown instruction '{name}'; did you mean '{nearest}'?"))
    };
    text.map_err(|message| Error::new(ErrorKind::Input, message))
}

fn list(items: impl Iterator<Item = impl Into<String>>) -> String {
    let items: Vec<String> = items.map(Into::into).collect();
    if items.is_empty() { "none".into() } else { items.join(", ") }
}

fn builtin(info: BuiltinInfo) -> String {
    let becomes = match info.intrinsic() {
        Some(name) => format!("llvm.amdgcn.{name}"),
        None if info.is_supported() => "ordinary operations".into(),
        None => "nothing: it is not supported".into(),
    };
    let features = list(info.features());
    let processors = list(info.processors());
    format!(
        "{}\n  becomes:    {becomes}\n  features:   {features}\n  processors: {processors}\n",
        info.signature()
    )
}

fn intrinsic(intrinsic: Intrinsic) -> String {
    let effect = match intrinsic.effect() {
        Effect::Pure => "none",
        Effect::Convergent => "sees which lanes run it",
        Effect::Read => "reads memory",
        Effect::ConvergentRead => "reads memory, and sees which lanes run it",
        Effect::Write => "reads and writes memory",
        Effect::Barrier => "no memory access moves across it",
    };
    let result = match intrinsic.lanes() {
        Lanes::Uniform => "the same in all lanes",
        Lanes::Operands => "the same in all lanes if its operands are",
        Lanes::Divergent => "may differ between lanes",
    };
    let builtins = list(
        BuiltinInfo::all().filter(|info| info.intrinsic() == Some(intrinsic.name())).map(|info| info.name()),
    );
    format!(
        "llvm.amdgcn.{}\n  effect:   {effect}\n  result:   {result}\n  builtins: {builtins}\n",
        intrinsic.name()
    )
}
