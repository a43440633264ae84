//! The HTML of a report.

use std::fmt::Write;

use wavesmith::Kernel;
use wavesmith_inspect::{Counts, Flow, Function, RegisterFile, Spill};
use wavesmith_isa::Target;
use wavesmith_support::demangled;

use super::figures;
use super::source::{Annotation, SourceView, Texts};
use super::words::escaped;

/// A function, with what its metadata says if it is a kernel.
pub struct Described<'a> {
    pub function: Function<'a>,
    pub kernel: Option<Kernel>,
    /// One for each instruction.
    pub annotations: Vec<Annotation>,
}

pub fn page(title: &str, functions: &[Described]) -> String {
    let title = escaped(title);
    let version = env!("CARGO_PKG_VERSION");
    let has_run = functions.iter().flat_map(|it| &it.annotations).any(|it| it.cycles.is_some());
    let timing = if has_run { " Cycles are the emulator's model, summed over all waves." } else { "" };
    let style = include_str!("style.css");
    let mut out = format!(
        r#"<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title><style>{style}</style><h1>{title}</h1>
<p class="faint">By wavesmith {version}.{timing} A spill is an access to private memory at a fixed
place, or an SGPR kept in a lane of a VGPR.</p>
<div class="wide"><table><tr><th>Function<th>Target<th>Waves a SIMD<th>Limited by<th>Instructions<th>Spills and reloads<th>AGPR moves"#
    );
    for (index, Described { function: Function { name, target, flow, .. }, kernel, .. }) in
        functions.iter().enumerate()
    {
        let (waves, limit) = kernel.as_ref().map_or((String::new(), ""), |kernel| {
            (format!("{} of {}", kernel.occupancy, target.max_waves_per_simd()), limit_name(kernel))
        });
        let name = escaped(&demangled(name));
        let id = target.id();
        let count = flow.lines.len();
        _ = write!(
            out,
            r##"<tr><td><a href="#f{index}">{name}</a><td>{id}<td>{waves}<td>{limit}<td>{count}<td>{}<td>{}"##,
            flow.spills(0..count),
            flow.agpr_moves(0..count)
        );
    }
    out += "</table></div>";
    let mut texts = Texts::default();
    for (index, function) in functions.iter().enumerate() {
        section(function, &mut texts, &format!("f{index}"), &mut out);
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

fn section(
    Described { function, kernel, annotations }: &Described,
    texts: &mut Texts,
    id: &str,
    out: &mut String,
) {
    let Function { name, target, flow, .. } = function;
    let kind = if kernel.is_some() { "kernel" } else { "function" };
    _ = write!(
        out,
        "\n<h2 id=\"{id}\">{} <small>{kind}, {}, wave{}</small></h2>",
        escaped(&demangled(name)),
        target.id(),
        target.wave_size()
    );
    kernel.iter().for_each(|kernel| occupancy(kernel, target, out));
    *out += "<h3>Register pressure</h3><p><small>Live at most:";
    let peak = flow.peak(0..flow.lines.len());
    for file in RegisterFile::ALL.into_iter().filter(|&file| peak[file] > 0) {
        let stroke = if file == RegisterFile::Sgprs { "╍╍" } else { "━━" };
        let class = figures::class(file);
        _ = write!(out, r#"&emsp;<span class="{class}">{stroke} {} {}</span>"#, peak[file], file.name());
    }
    if flow.spills(0..flow.lines.len()) > 0 {
        *out += r#"&emsp;<span class="tick">■ spills and reloads</span>"#;
    }
    *out += r#"</small></p><div class="wide">"#;
    figures::pressure(flow, id, out);
    *out += r#"</div><div class="panes">"#;
    let source = SourceView::of(flow, annotations);
    let mut graph =
        String::from(r#"<div><h3>Control flow <small>loops on the left</small></h3><div class="pane">"#);
    figures::graph(flow, id, &mut graph);
    graph += "</div></div>";
    if source.is_empty() {
        *out += &std::mem::take(&mut graph);
    } else {
        *out += r#"<div class="text"><h3>Source <small>a line includes the calls that were inlined there</small></h3>"#;
        source.write(texts, id, out);
        *out += "</div>";
    }
    let cycles = if source.has_run() { "    cycles" } else { "" };
    _ = write!(
        out,
        r#"<div class="text"><h3>Listing</h3><pre class="pane"><i>offset VGPR AGPR SGPR{cycles}</i>"#
    );
    listing(flow, annotations, &source, id, out);
    _ = write!(out, "</pre></div>{graph}</div>");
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

fn listing(flow: &Flow, annotations: &[Annotation], source: &SourceView, id: &str, out: &mut String) {
    let mut shown: &[_] = &[];
    for (number, block) in flow.blocks.iter().enumerate() {
        _ = write!(out, r#"<b id="{id}-B{number}">B{number}:</b>"#);
        for (index, line) in block.lines.clone().zip(&flow.lines[block.lines.clone()]) {
            let Annotation { frames, cycles } = &annotations[index];
            let mut place = String::new();
            if !frames.is_empty() && std::mem::replace(&mut shown, frames) != frames {
                let links = Vec::from_iter(frames.iter().map(|frame| source.link(frame, id)));
                place = format!("<small>{}</small>", links.join(" from "));
            }
            let cycles = cycles.map(|cycles| format!("{cycles:10}")).unwrap_or_default();
            let offset = line.offset;
            let Counts { vgprs, agprs, sgprs } = line.live;
            let mut text = escaped(&line.text);
            if let Some(block) = line.target {
                text = format!(r##"<a href="#{id}-B{block}">{text}</a>"##);
            }
            let (class, note) = match line.spill {
                Some(Spill::Store) => (r#" class="spill""#, "  <em>; spill</em>"),
                Some(Spill::Reload) => (r#" class="spill""#, "  <em>; reload</em>"),
                None if line.moves_agpr => ("", "  <em>; AGPR move</em>"),
                None => ("", ""),
            };
            _ = write!(
                out,
                r#"{place}<span id="{id}-{index}"{class}><i>{offset:6x} {vgprs:4} {agprs:4} {sgprs:4}{cycles}</i>  {text}{note}</span>"#
            );
        }
    }
}
