//! `wavesmith report`: one HTML page that needs no other file and runs no script.

mod figures;
mod flow;

use std::fmt::Write;
use std::path::PathBuf;

use wavesmith::{CodeObject, Error, ErrorKind, Kernel};
use wavesmith_isa::{Feature, Operand, Target};
use wavesmith_object::{Field, Object, Symbol, SymbolKind};

use self::figures::FILES;
use self::flow::{Flow, Spill};
use super::settings::ProgramArguments;
use super::{Reported, input, output};

/// Write an HTML page on each kernel's occupancy, register pressure, control flow and spills
#[derive(clap::Args)]
pub struct Arguments {
    /// A code object, an offload bundle, assembly (.s), or with --mcpu a source to compile first
    file: PathBuf,
    /// A file, or `-` for standard output [default: the input's name with .html, in this directory]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    program: ProgramArguments,
}

/// A kernel, or a function that kernels call.
struct Function<'a> {
    name: &'a str,
    target: Target,
    kernel: Option<Kernel>,
    flow: Flow,
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    let file = &arguments.file;
    let name = input::file_name(&arguments.file);
    let path = arguments.output.clone().unwrap_or_else(|| PathBuf::from(name).with_extension("html"));
    output::spare_input(file, &path)?;
    let bytes = arguments.program.code_object(file)?;
    let named = |error: String| input::about(file, &Error::new(ErrorKind::Input, error));
    let described = CodeObject::read_all(&bytes).map_err(|error| input::about(file, &error))?;
    let objects = wavesmith_object::code_objects(&bytes).map_err(|error| named(error.to_string()))?;
    let mut all = Vec::new();
    for (object, described) in objects.iter().zip(described) {
        all.extend(functions(object, &described.kernels()?));
    }
    if all.is_empty() {
        return Err(named("it has no functions".into()).into());
    }
    output::write(&path, page(&name.to_string_lossy(), &all).as_bytes())?;
    if arguments.output.is_none() {
        output::report(format_args!("wrote {}\n", path.display()));
    }
    Ok(())
}

fn functions<'a>(object: &'a Object, kernels: &[Kernel]) -> Vec<Function<'a>> {
    let descriptors: Vec<_> = object.kernels().collect();
    let target_of = |descriptor| {
        let target = wavesmith_asm::kernel_target(descriptor, &object.target);
        target.with_feature(Feature::CuMode, descriptor.get(Field::WGP_MODE) == 0)
    };
    let is_kernel = |symbol: &Symbol| descriptors.iter().any(|it| it.0 == symbol.name);
    let mut symbols: Vec<_> =
        object.symbols.iter().filter(|it| it.kind == SymbolKind::Function || is_kernel(it)).collect();
    symbols.sort_by_key(|symbol| (symbol.section, symbol.offset));
    let function = |(index, symbol): (usize, &&'a Symbol)| {
        let code = object.sections.get(symbol.section.index())?.bytes.get(symbol.offset as usize..)?;
        // Assembly often gives no size.
        let next = symbols.get(index + 1).filter(|next| next.section == symbol.section);
        let size =
            Some(symbol.size).filter(|&size| size > 0).or(next.map(|next| next.offset - symbol.offset));
        let code = size.and_then(|size| code.get(..size as usize)).unwrap_or(code);
        // A function runs at the wave size of the kernels.
        let descriptor =
            descriptors.iter().find(|it| it.0 == symbol.name).or(descriptors.first()).map(|it| &it.2);
        let target = descriptor.map_or(object.target, target_of);
        let has_resource = descriptor.is_some_and(|it| {
            it.get(Field::PRIVATE_SEGMENT_BUFFER) != 0 && it.get(Field::PRIVATE_SEGMENT) != 0
        });
        let flow = Flow::of(code, &target, is_kernel(symbol), has_resource.then_some(Operand::sgpr(0, 4)));
        let kernel = kernels.iter().find(|kernel| kernel.name == symbol.name).cloned();
        (!flow.lines.is_empty()).then_some(Function { name: &symbol.name, target, kernel, flow })
    };
    let mut functions: Vec<_> = symbols.iter().enumerate().filter_map(function).collect();
    functions.sort_by_key(|function| function.kernel.is_none());
    functions
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn page(title: &str, functions: &[Function]) -> String {
    let title = escaped(title);
    let version = env!("CARGO_PKG_VERSION");
    let style = include_str!("style.css");
    let mut out = format!(
        r#"<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>{style}</style><h1>{title}</h1>
<p class="faint">By wavesmith {version}, from the machine code alone. A spill is an access to private memory at a fixed
place, or an SGPR kept in a lane of a VGPR.</p>
<div class="wide"><table><tr><th>Function<th>Target<th>Waves a SIMD<th>Limited by<th>Instructions<th>Spills and reloads"#
    );
    for (index, Function { name, target, kernel, flow }) in functions.iter().enumerate() {
        let (waves, limit) = kernel.as_ref().map_or((String::new(), ""), |kernel| {
            (format!("{} of {}", kernel.occupancy, target.max_waves_per_simd()), limit_name(kernel))
        });
        let name = escaped(name);
        let id = target.id();
        let count = flow.lines.len();
        _ = write!(
            out,
            r##"<tr><td><a href="#f{index}">{name}</a><td>{id}<td>{waves}<td>{limit}<td>{count}<td>{}"##,
            flow.spills(0..count)
        );
    }
    out += "</table></div>";
    for (index, function) in functions.iter().enumerate() {
        section(function, &format!("f{index}"), &mut out);
    }
    out + "</html>\n"
}

fn limit_name(kernel: &Kernel) -> &'static str {
    match kernel.limited_by {
        "vgprs" => "VGPRs",
        "sgprs" => "SGPRs",
        "lds" => "LDS",
        other => other,
    }
}

fn section(Function { name, target, kernel, flow }: &Function, id: &str, out: &mut String) {
    let kind = if kernel.is_some() { "kernel" } else { "function" };
    _ = write!(
        out,
        "\n<h2 id=\"{id}\">{} <small>{kind}, {}, wave{}</small></h2>",
        escaped(name),
        target.id(),
        target.wave_size()
    );
    kernel.iter().for_each(|kernel| occupancy(kernel, target, out));
    *out += "<h3>Register pressure</h3><p><small>Live at most:";
    for (file, peak) in flow.peak(0..flow.lines.len()).into_iter().enumerate().filter(|entry| entry.1 > 0) {
        let stroke = if FILES[file] == "SGPRs" { "╍╍" } else { "━━" };
        _ = write!(out, r#"&emsp;<span class="file{file}">{stroke} {peak} {}</span>"#, FILES[file]);
    }
    if flow.spills(0..flow.lines.len()) > 0 {
        *out += r#"&emsp;<span class="tick">■ spills and reloads</span>"#;
    }
    *out += r#"</small></p><div class="wide">"#;
    figures::pressure(flow, id, out);
    *out += r#"</div><div class="panes"><div><h3>Control flow <small>loops on the left</small></h3><div class="pane">"#;
    figures::graph(flow, id, out);
    *out += r#"</div></div><div><h3>Listing</h3><pre class="pane"><i>offset VGPR AGPR SGPR</i>"#;
    listing(flow, id, out);
    *out += "</pre></div></div>";
}

/// The waves that each resource would allow by itself.
fn occupancy(kernel: &Kernel, target: &Target, out: &mut String) {
    const BAR_PIXELS: u32 = 160;
    let most = target.max_waves_per_simd();
    let size = kernel.max_workgroup_size;
    let limit = limit_name(kernel);
    let agprs = if kernel.agprs > 0 { format!(", with {} AGPRs", kernel.agprs) } else { String::new() };
    _ = write!(
        out,
        "<h3>Occupancy</h3><p><b>{} of {most}</b> waves a SIMD, limited by {limit}.",
        kernel.occupancy
    );
    if limit == "VGPRs" {
        _ = write!(
            out,
            " One more would fit at {} VGPRs.",
            target.max_vgprs_for_occupancy(kernel.occupancy + 1)
        );
    }
    if kernel.scratch_size > 0 || kernel.has_dynamic_stack {
        let more = if kernel.has_dynamic_stack { " and a dynamic stack" } else { "" };
        _ = write!(out, " Each work-item has {} bytes of scratch memory{more}.", kernel.scratch_size);
    }
    *out += r#"</p><div class="wide"><table><tr><th>Resource<th>Used<th>Waves that it allows"#;
    for (resource, used, waves) in [
        ("VGPRs", format!("{}{agprs}", kernel.vgprs), target.occupancy_with_vgprs(kernel.vgprs)),
        ("SGPRs", kernel.sgprs.to_string(), target.occupancy_with_sgprs(kernel.sgprs)),
        (
            "LDS",
            format!("{} bytes, and what a launch adds", kernel.lds_size),
            target.occupancy_with_lds(kernel.lds_size, size),
        ),
        ("workgroup size", format!("at most {size} work-items"), target.occupancy_with_lds(0, size)),
    ] {
        let (class, waves) =
            if resource == limit { ("limit", kernel.occupancy) } else { ("", waves.min(most)) };
        let pixels = BAR_PIXELS * waves / most;
        _ = write!(
            out,
            r#"<tr class="{class}"><td>{resource}<td>{used}<td><span class="bar" style="width:{pixels}px"></span>{waves}"#
        );
    }
    *out += "</table></div>";
}

fn listing(flow: &Flow, id: &str, out: &mut String) {
    for (number, block) in flow.blocks.iter().enumerate() {
        _ = write!(out, r#"<b id="{id}-B{number}">B{number}:</b>"#);
        for (index, line) in block.lines.clone().zip(&flow.lines[block.lines.clone()]) {
            let offset = line.offset;
            let [v, a, s] = line.live;
            let mut text = escaped(&line.text);
            if let Some(block) = line.target {
                text = format!(r##"<a href="#{id}-B{block}">{text}</a>"##);
            }
            let (class, note) = match line.spill {
                Some(Spill::Store) => (r#" class="spill""#, "  <em>; spill</em>"),
                Some(Spill::Reload) => (r#" class="spill""#, "  <em>; reload</em>"),
                None => ("", ""),
            };
            _ = write!(
                out,
                r#"<span id="{id}-{index}"{class}><i>{offset:6x} {v:4} {a:4} {s:4}</i>  {text}{note}</span>"#
            );
        }
    }
}
