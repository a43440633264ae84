//! `.amdgpu_metadata`: YAML to MessagePack.

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Tag};
use wavesmith_object::{Document, Metadata};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

use crate::assembler::Assembler;
use crate::input::Text;

const MAX_DEPTH: usize = 60;

/// What the runtime needs to know of every kernel, and of every argument.
#[rustfmt::skip]
const KERNEL_KEYS: [&str; 10] = [
    ".name", ".symbol", ".kernarg_segment_size", ".group_segment_fixed_size", ".private_segment_fixed_size",
    ".kernarg_segment_align", ".wavefront_size", ".sgpr_count", ".vgpr_count", ".max_flat_workgroup_size",
];
const ARGUMENT_KEYS: [&str; 3] = [".size", ".offset", ".value_kind"];
/// Keys whose values are names, even when they look like numbers.
const NAME_KEYS: [&str; 4] = [".name", ".symbol", ".type_name", ".vec_type_hint"];

impl Assembler<'_, '_> {
    pub(super) fn metadata(&mut self, directive: &str, loc: Loc) -> Result<()> {
        let body = self.body(&[], &[&format!(".end_{}", &directive[1..])], loc)?;
        let document = parse(&body, loc)?;
        if directive == ".amdgpu_metadata" {
            check(&document).map_err(|message| Diagnostic::error(loc, message))?;
        }
        if !matches!(self.result.object.metadata, Metadata::None) {
            bail!(loc, "a file has only one block of metadata");
        }
        self.result.object.metadata = Metadata::Encoded(document.encode());
        Ok(())
    }
}

/// A line without an assembler's comment, and with spaces where YAML forbids tabs.
fn as_yaml(line: &str) -> String {
    let mut quote = None;
    let end = line.char_indices().find(|&(at, c)| {
        match quote {
            None if c == '"' || c == '\'' => quote = Some(c),
            Some(open) if open == c && !line[..at].ends_with('\\') => quote = None,
            _ => {}
        }
        quote.is_none() && (c == ';' || line[at..].starts_with("//"))
    });
    let line = line[..end.map_or(line.len(), |(at, _)| at)].trim_end();
    let text = line.trim_start();
    if matches!(text, "---" | "...") { text.into() } else { " ".repeat(line.len() - text.len()) + text }
}

fn parse(body: &Text, loc: Loc) -> Result<Document> {
    let yaml: String = body.lines().map(|(line, _)| as_yaml(line) + "\n").collect();
    let locate = |marker: &Marker| match body.origins.get(marker.line().saturating_sub(1)) {
        Some(origin) if origin.start.is_some() => {
            Loc::new(origin.start.index() + marker.col().min(origin.len as usize))
        }
        _ => loc,
    };
    // The items so far of each open collection, and whether it is a map.
    let mut open: Vec<(Vec<Document>, bool)> = Vec::new();
    for event in Parser::new_from_str(&yaml) {
        let (event, span) = event.map_err(|error| {
            Diagnostic::error(locate(error.marker()), format!("this is not YAML: {}", error.info()))
        })?;
        let value = match event {
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() == MAX_DEPTH => {
                bail!(locate(&span.start), "this metadata is nested more than {MAX_DEPTH} deep")
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push((Vec::new(), matches!(event, Event::MappingStart(..))));
                continue;
            }
            Event::SequenceEnd | Event::MappingEnd => match open.pop() {
                Some((items, true)) => map(items),
                items => Document::Array(items.unwrap_or_default().0),
            },
            Event::Scalar(text, style, _, tag) => {
                let key = open
                    .last()
                    .filter(|(items, is_map)| *is_map && items.len() % 2 == 1)
                    .and_then(|(items, _)| items.last()?.as_str());
                scalar(&text, style, tag.as_deref(), key.is_some_and(|key| NAME_KEYS.contains(&key)))
            }
            Event::Alias(_) => bail!(locate(&span.start), "metadata cannot use aliases"),
            _ => continue,
        };
        match open.last_mut() {
            Some((items, _)) => items.push(value),
            None => return Ok(value),
        }
    }
    bail!(loc, "this metadata is empty")
}

/// Keys are sorted, as LLVM writes them.
fn map(items: Vec<Document>) -> Document {
    let mut items = items.into_iter();
    let mut entries: Vec<_> = std::iter::from_fn(|| items.next().zip(items.next())).collect();
    entries.sort_by(|(a, _), (b, _)| (a.as_str(), a.as_u64()).cmp(&(b.as_str(), b.as_u64())));
    Document::Map(entries)
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>, is_name: bool) -> Document {
    if is_name || tag.map_or(style != ScalarStyle::Plain, |tag| tag.suffix == "str") {
        return Document::String(text.into());
    }
    let integer = text
        .strip_prefix("0x")
        .map_or_else(|| text.parse().ok(), |digits| i128::from_str_radix(digits, 16).ok());
    // Rust would also take words such as `inf` for floats.
    let is_numeric = text.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    let float = if is_numeric { text.parse().ok() } else { None };
    match (text, integer.filter(|value| (i64::MIN.into()..=u64::MAX.into()).contains(value)), float) {
        ("true" | "True" | "TRUE", ..) => Document::Bool(true),
        ("false" | "False" | "FALSE", ..) => Document::Bool(false),
        ("~" | "", ..) => Document::Nil,
        (_, Some(value), _) => Document::Int(value),
        (.., Some(value)) => Document::Float(value),
        _ => Document::String(text.into()),
    }
}

fn check(document: &Document) -> std::result::Result<(), String> {
    let needs =
        |map: &Document, keys: &[&str], owner: &str| match keys.iter().find(|key| map.get(key).is_none()) {
            Some(key) => Err(format!("{owner} lacks '{key}'")),
            None => Ok(()),
        };
    needs(document, &["amdhsa.version", "amdhsa.kernels"], "this metadata")?;
    for kernel in document.get("amdhsa.kernels").map_or(&[][..], Document::items) {
        let owner = format!(
            "the metadata of kernel '{}'",
            kernel.get(".name").and_then(Document::as_str).unwrap_or("?")
        );
        needs(kernel, &KERNEL_KEYS, &owner)?;
        if let Some(key) =
            KERNEL_KEYS[2..].iter().find(|key| kernel.get(key).and_then(Document::as_u64).is_none())
        {
            return Err(format!("in {owner}, '{key}' must be a number"));
        }
        for argument in kernel.get(".args").map_or(&[][..], Document::items) {
            needs(argument, &ARGUMENT_KEYS, &format!("an argument in {owner}"))?;
        }
    }
    Ok(())
}
