//! The drawings of a report, as inline SVG. `id` prefixes the anchors of one function.

use std::fmt::Write;

use wavesmith_inspect::{Counts, Flow, RegisterFile};

use super::words::counted;

/// The class that gives a register file its colour.
pub fn class(file: RegisterFile) -> &'static str {
    match file {
        RegisterFile::Vgprs => "file0",
        RegisterFile::Agprs => "file1",
        RegisterFile::Sgprs => "file2",
    }
}

/// Live registers along the code. A column stands for one line or more, and links to its first.
pub fn pressure(flow: &Flow, id: &str, out: &mut String) {
    const MAX_COLUMNS: usize = 480;
    let left = 40.0;
    let top = 10.0;
    let width = 960.0;
    let height = 160.0;
    let count = flow.lines.len();
    let peak = flow.peak(0..flow.lines.len());
    let most = RegisterFile::ALL.into_iter().fold(1, |most, file| peak[file].max(most)).next_multiple_of(8);
    let columns = count.min(MAX_COLUMNS);
    let y = |live: u32| top + height * (1.0 - f64::from(live) / f64::from(most));
    let lines_of = |column: usize| column * count / columns..(column + 1) * count / columns;
    let x = |line: usize| left + width * line as f64 / count as f64;
    _ = write!(
        out,
        r#"<svg class="pressure" viewBox="0 0 1010 204" role="img" aria-label="Live registers along the code">"#
    );
    for live in (0..=4).map(|step| most * step / 4) {
        let y = y(live);
        _ = write!(
            out,
            r#"<path class="grid" d="M{left} {y}h{width}"/><text x="34" y="{}" text-anchor="end">{live}</text>"#,
            y + 4.0
        );
    }
    let mut free_from = 0.0;
    for (index, block) in flow.blocks.iter().enumerate() {
        let x = x(block.lines.start);
        if (free_from..left + width - 20.0).contains(&x) {
            _ = write!(
                out,
                r#"<path class="grid" d="M{x:.1} {top}V200"/><text x="{:.1}" y="198">B{index}</text>"#,
                x + 3.0
            );
            free_from = x + 44.0;
        }
    }
    for file in RegisterFile::ALL.into_iter().rev().filter(|&file| peak[file] > 0) {
        _ = write!(out, r#"<path class="{}" d="M{left} {}"#, class(file), y(0));
        for lines in (0..columns).map(lines_of) {
            _ = write!(out, "V{:.1}H{:.1}", y(flow.peak(lines.clone())[file]), x(lines.end));
        }
        *out += r#""/>"#;
    }
    for lines in (0..columns).map(lines_of) {
        let from = x(lines.start);
        let size = x(lines.end) - x(lines.start);
        let Counts { vgprs, agprs, sgprs } = flow.peak(lines.clone());
        if flow.spills(lines.clone()) > 0 {
            _ = write!(out, r#"<rect class="tick" x="{from:.1}" y="174" width="{size:.1}" height="8"/>"#);
        }
        _ = write!(
            out,
            r##"<a href="#{id}-{}" tabindex="-1"><rect class="column" x="{from:.1}" y="{top}" width="{size:.1}" height="174"><title>{:#x}: {vgprs} VGPRs, {agprs} AGPRs, {sgprs} SGPRs</title></rect></a>"##,
            lines.start, flow.lines[lines.start].offset
        );
    }
    *out += "</svg>";
}

/// Gives each edge the nearest track that no shorter edge beside it has, up to `limit`.
fn tracks(mut edges: Vec<(usize, usize)>, blocks: usize, limit: u32) -> Vec<(usize, usize, u32)> {
    edges.sort_by_key(|&(from, to)| from.abs_diff(to));
    let mut taken = vec![0u64; blocks];
    let place = |(from, to): (usize, usize)| {
        let span = &mut taken[from.min(to)..=from.max(to)];
        let track = span.iter().fold(0, |all, own| all | own).trailing_ones().min(limit - 1);
        span.iter_mut().for_each(|own| *own |= 1 << track);
        (from, to, track)
    };
    edges.into_iter().map(place).collect()
}

/// The blocks in the order of the code, with branches back on the left and forward on the right.
pub fn graph(flow: &Flow, id: &str, out: &mut String) {
    const TRACKS: u32 = 9;
    let left = 80;
    let width = 290;
    let height = 40;
    let pitch = 58;
    let gap = 7;
    let edges = flow
        .blocks
        .iter()
        .enumerate()
        .flat_map(|(from, block)| block.successors.iter().map(move |&to| (from, to)));
    let (next, jumps): (Vec<_>, Vec<_>) = edges.partition(|&(from, to)| to == from + 1);
    let (back, forward): (Vec<_>, Vec<_>) = jumps.into_iter().partition(|&(from, to)| to <= from);
    let size = flow.blocks.len() * pitch - (pitch - height) + 2;
    let top = |block: usize| 1 + block * pitch;
    _ = write!(
        out,
        r#"<svg class="graph" width="450" height="{size}" role="img" aria-label="The control-flow graph">"#
    );
    for (from, _) in next {
        _ = write!(
            out,
            r#"<path class="edge" d="M{} {}v{}m-4 -5l4 5l4 -5"/>"#,
            left + width / 2,
            top(from) + height,
            pitch - height
        );
    }
    for (edges, class, side, outward) in [(back, "edge back", left, -1), (forward, "edge", left + width, 1)] {
        for (from, to, track) in tracks(edges, flow.blocks.len(), TRACKS) {
            let reach = outward * (14 + gap * track as i32);
            let barb = 5 * outward;
            _ = write!(
                out,
                r#"<path class="{class}" d="M{side} {}h{reach}V{}H{side}m{barb} -4l{} 4l{barb} 4"/>"#,
                top(from) + height - 10,
                top(to) + 10,
                -barb
            );
        }
    }
    for (index, block) in flow.blocks.iter().enumerate() {
        let y = top(index);
        let x = left + 8;
        let spills = flow.spills(block.lines.clone());
        let class = if spills > 0 { "block spills" } else { "block" };
        let counts = [(spills, "spill"), (flow.agpr_moves(block.lines.clone()), "AGPR move")];
        let notes = counts.into_iter().filter(|&(count, _)| count > 0);
        let note: String = notes.map(|(count, noun)| format!(", {}", counted(count, noun))).collect();
        _ = write!(
            out,
            r##"<a href="#{id}-B{index}"><rect class="{class}" x="{left}" y="{y}" width="{width}" height="{height}" rx="4"/><text x="{x}" y="{}"><tspan class="name">B{index}</tspan> {}</text><text x="{x}" y="{}">{} VGPRs live{note}</text></a>"##,
            y + 16,
            counted(block.lines.len(), "instruction"),
            y + 32,
            flow.peak(block.lines.clone()).vgprs
        );
    }
    *out += "</svg>";
}
