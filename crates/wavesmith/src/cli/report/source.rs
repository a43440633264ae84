//! The source of a function, with what each of its lines costs.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;

use wavesmith_emu::{Frame, source_lines};
use wavesmith_inspect::{Counts, Flow};

use super::words::escaped;

/// Lines with no code are shown if they are this near to one that has some.
const CONTEXT: u32 = 3;

/// What the line tables and a run say about one instruction.
#[derive(Default)]
pub struct Annotation {
    /// Its place in the source, and then the calls into which it was inlined.
    pub frames: Vec<Frame>,
    /// Summed over the waves that ran it.
    pub cycles: Option<u64>,
}

/// The instructions of one line, with those of the calls that were inlined there.
#[derive(Default)]
struct Cost {
    first: usize,
    instructions: usize,
    live: Counts,
    spills: usize,
    cycles: u64,
}

pub struct SourceView<'a> {
    /// The function's own file comes first.
    files: Vec<(&'a str, BTreeMap<u32, Cost>)>,
    /// Of the whole function, if it has run.
    cycles: Option<u64>,
}

/// The lines of each file, which is read once for a page.
#[derive(Default)]
pub struct Texts(BTreeMap<String, Vec<String>>);

impl<'a> SourceView<'a> {
    pub fn of(flow: &Flow, annotations: &'a [Annotation]) -> Self {
        let mut files: Vec<(&str, BTreeMap<u32, Cost>)> = Vec::new();
        for (index, (line, annotation)) in flow.lines.iter().zip(annotations).enumerate() {
            let mut places = Vec::from_iter(annotation.frames.iter().rev().map(|it| (&*it.file, it.line)));
            // A lambda may be defined on the line that calls it.
            let mut seen = std::collections::BTreeSet::new();
            places.retain(|&place| seen.insert(place));
            for (name, number) in places {
                let file = files.iter().position(|&(other, _)| other == name).unwrap_or_else(|| {
                    files.push((name, BTreeMap::new()));
                    files.len() - 1
                });
                let cost = files[file].1.entry(number).or_insert(Cost { first: index, ..Cost::default() });
                cost.instructions += 1;
                cost.live = cost.live.max(line.live);
                cost.spills += usize::from(line.spill.is_some());
                cost.cycles += annotation.cycles.unwrap_or(0);
            }
        }
        Self { files, cycles: annotations.iter().filter_map(|it| it.cycles).reduce(|a, b| a + b) }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn has_run(&self) -> bool {
        self.cycles.is_some()
    }

    /// A link to the line of `frame`.
    pub fn link(&self, frame: &Frame, id: &str) -> String {
        let file = self.files.iter().position(|&(name, _)| name == frame.file).unwrap_or(0);
        let name = Path::new(&frame.file).file_name().unwrap_or_default().to_string_lossy();
        format!(r##"<a href="#{id}-S{file}-{}">{}:{}</a>"##, frame.line, escaped(&name), frame.line)
    }

    pub fn write(&self, texts: &mut Texts, id: &str, out: &mut String) {
        let cycles = if self.has_run() { "    cycles" } else { "" };
        _ = write!(out, r#"<pre class="pane"><i>insts VGPR AGPR SGPR spills{cycles}  line</i>"#);
        for (file, (name, costs)) in self.files.iter().enumerate() {
            let text = texts.0.entry(name.to_string()).or_insert_with(|| source_lines(name.as_ref()));
            let remark = if text.is_empty() { " (cannot be read)" } else { "" };
            _ = write!(out, "<b>{}{remark}</b>", escaped(name));
            let mut shown = 0;
            for &number in costs.keys() {
                let near = number.saturating_sub(CONTEXT)..=number.saturating_add(CONTEXT);
                for line in near.filter(|&line| line as usize <= text.len() || costs.contains_key(&line)) {
                    if line <= shown {
                        continue;
                    }
                    if shown > 0 && line > shown + 1 {
                        *out += "<span><i>⋮</i></span>";
                    }
                    shown = line;
                    let text = text.get(line as usize - 1).map_or("", String::as_str);
                    self.row(costs.get(&line), &format!("{id}-S{file}-{line}"), id, line, out);
                    _ = write!(out, "  <code>{}</code></span>", escaped(text));
                }
            }
        }
        *out += "</pre>";
    }

    /// Opens the row of a line, and writes its figures and its number.
    fn row(&self, cost: Option<&Cost>, anchor: &str, id: &str, line: u32, out: &mut String) {
        let Some(&Cost { first, instructions, live: Counts { vgprs, agprs, sgprs }, spills, cycles }) = cost
        else {
            let width = if self.has_run() { 43 } else { 33 };
            _ = write!(out, "<span><i>{line:width$}</i>");
            return;
        };
        let class = if spills > 0 { r#" class="spill""# } else { "" };
        let spills = if spills > 0 { spills.to_string() } else { String::new() };
        _ = write!(
            out,
            r#"<span id="{anchor}"{class}><i>{instructions:5} {vgprs:4} {agprs:4} {sgprs:4}</i><em>{spills:>7}</em>"#
        );
        if let Some(all) = self.cycles {
            let share = 100.0 * cycles as f64 / all.max(1) as f64;
            _ = write!(out, r#" <u style="--share:{share:.0}%" title="{share:.1}%">{cycles:9}</u>"#);
        }
        let number = line.to_string();
        let gap = " ".repeat(6usize.saturating_sub(number.len()));
        _ = write!(out, r##"{gap}<a href="#{id}-{first}">{number}</a>"##);
    }
}
