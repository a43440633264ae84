//! `wavesmith llc`.

use std::path::Path;

use wavesmith::{Compiler, Emit, Error, ErrorKind, Language, Options};

use super::flags::{Arguments, Tool};
use crate::cli::input::has_extension;
use crate::cli::output;
use crate::cli::status::Reported;
use crate::file_kind::{Kind, mismatch};

const LLC: Tool = Tool {
    name: "llc",
    help: "\
Compile LLVM IR, with the flags of llc

Usage: wavesmith llc [FLAGS] [FILE]

With no FILE, or with -, it reads standard input.

Flags:
  -mtriple=TRIPLE, -march=amdgcn   The runtime [default: the module's triple]
  -mcpu=CPU                        A processor or target id [default: a text module's target-cpu,
                                   or that of a triple such as amdgpu9.42-amd-amdhsa]
  -mattr=+A,-B                     Features to switch
  -filetype=asm|obj|null           The kind of output [default: asm]
  -o FILE                          A file, or - [default: the input's name with .s or .o]
  -amdhsa-code-object-version=N    4, 5 or 6, for a module that names none
  -fp-contract=fast|on             Whether any multiplication may be fused with an addition
  -verify-machineinstrs            Check the result of each pass

Accepted, and without effect: -O1 to -O3, -x ir, -relocation-model=pic, -code-model=small,
-asm-verbose, -disable-verify. The same, with a warning: -O0, -global-isel,
-amdgpu-early-inline-all, -amdgpu-function-calls=false.
Any other flag is an error.
",
    with_values: &["O", "x", "amdhsa-code-object-version", "fp-contract", "relocation-model", "code-model"],
    prefixes: "O",
};

/// The quoted text after the first `key` that starts a line or an attribute.
fn quoted_after<'a>(module: &'a [u8], key: &str) -> Option<&'a str> {
    let line_start = |at: usize| memchr::memrchr(b'\n', &module[..at]).map_or(0, |end| end + 1);
    let at =
        memchr::memmem::find_iter(module, key).find(|&at| !module[line_start(at)..at].contains(&b';'))?;
    std::str::from_utf8(module[at + key.len()..].split(|&byte| byte == b'"').nth(1)?).ok()
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let Some(invocation) = LLC.parse(arguments)? else { return Ok(()) };
    let mut options = Options::new().emit(invocation.emit.unwrap_or(Emit::Object));
    for (name, value) in &invocation.others {
        options = match (&**name, value.as_deref()) {
            ("amdhsa-code-object-version", Some(version)) => {
                options.flag(&format!("-mcode-object-version={version}"))
            }
            ("fp-contract", Some("fast")) => options.flag("-ffp-contract=fast"),
            ("verify-machineinstrs", value) => options.verify(!matches!(value, Some("0" | "false"))),
            ("O", Some(level @ ("0" | "1" | "2" | "3"))) => options.flag(&format!("-O{level}")),
            ("global-isel" | "amdgpu-early-inline-all", None | Some("1" | "true"))
            | ("amdgpu-function-calls", Some("0" | "false")) => {
                output::warning(format_args!("-{name} is not honoured: it steers a pass of LLVM's own"));
                options
            }
            ("x", Some("ir"))
            | ("fp-contract", Some("on"))
            | ("relocation-model", Some("pic"))
            | ("code-model", Some("small"))
            | ("asm-verbose" | "disable-verify" | "global-isel", _)
            | ("amdgpu-early-inline-all" | "amdgpu-function-calls", _) => options,
            (_, value) => return Err(LLC.unsupported(name, value).into()),
        };
    }
    let source = invocation.read()?.language(Language::Llvm);
    let bytes = &*source.bytes;
    let target = if wavesmith_llvm_reader::is_bitcode(bytes) {
        invocation.target(wavesmith_llvm_reader::Reader::triple(bytes).as_deref(), None)?
    } else {
        let target =
            invocation.target(quoted_after(bytes, "target triple"), quoted_after(bytes, "\"target-cpu\""));
        let named = |problem| Error::new(ErrorKind::Input, format!("{}: {problem}", source.name));
        target.map_err(|error| mismatch(bytes, Kind::Ir).map_or(error, named))?
    };
    let built = Compiler::new().compile(&source, &target, &options)?;
    let default = invocation.file().map_or("-".into(), |input| {
        let is_ir = has_extension(input, "ll") || has_extension(input, "bc");
        let mut name = if is_ir { input.with_extension("") } else { input.into() }.into_os_string();
        name.push(if invocation.emit == Some(Emit::Assembly) { ".s" } else { ".o" });
        name
    });
    invocation.finish(Path::new(&default), &built)
}
