//! Finds an instruction's place in the source, from the DWARF that any compiler has left in the code object.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use addr2line::Context;
use gimli::{Dwarf, EndianArcSlice, LittleEndian, SectionId};
use wavesmith_object::Object;
use wavesmith_support::demangled;

/// A code object may name any file, so only what could be a source is read.
const LARGEST_SOURCE: u64 = 64 << 20;
const LONGEST_TEXT: usize = 160;
const LONGEST_LINE: usize = 400;

type Reader = EndianArcSlice<LittleEndian>;

/// A place in the source.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Frame {
    pub file: String,
    pub line: u32,
    pub function: Option<String>,
    /// If the file can still be read.
    pub text: Option<String>,
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        self.function.iter().try_for_each(|name| write!(f, " in {name}"))?;
        self.text.iter().try_for_each(|text| write!(f, ": {text}"))
    }
}

/// Frames on one line, innermost first.
pub(crate) fn in_brief(frames: &[Frame]) -> Option<String> {
    let (first, callers) = frames.split_first()?;
    let callers = String::from_iter(callers.iter().map(|it| format!(" (from {}:{})", it.file, it.line)));
    let text = first.text.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
    Some(format!("{}:{}{callers}{text}", first.file, first.line).replace(char::is_control, " "))
}

struct Parsed {
    context: Context<Reader>,
    /// The lines of each file that has been asked for.
    files: HashMap<String, Vec<String>>,
}

/// Nothing is parsed until a place is asked for.
pub struct SourceMap {
    sections: Vec<(String, Arc<[u8]>)>,
    parsed: OnceLock<Option<Mutex<Parsed>>>,
}

/// The lines of a file that line tables name, cut short. None if it cannot be read.
pub fn source_lines(path: &Path) -> Vec<String> {
    let is_source = path.metadata().is_ok_and(|it| it.is_file() && (1..=LARGEST_SOURCE).contains(&it.len()));
    let bytes = if is_source { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    let text = String::from_utf8_lossy(&wavesmith_support::decoded(bytes.into())).replace("\r\n", "\n");
    let shown =
        |line: &str| line.trim_start_matches('\u{feff}').trim_end().chars().take(LONGEST_LINE).collect();
    text.split_terminator(['\n', '\r']).map(shown).collect()
}

fn shortened(file: &str) -> String {
    let relative = std::env::current_dir().ok().and_then(|here| Path::new(file).strip_prefix(here).ok());
    relative.unwrap_or(file.as_ref()).display().to_string()
}

impl SourceMap {
    pub fn new(object: &Object) -> Self {
        let debug = object.sections.iter().filter(|section| section.name.starts_with(".debug_"));
        Self {
            sections: debug.map(|it| (it.name.to_string(), it.bytes[..].into())).collect(),
            parsed: OnceLock::new(),
        }
    }

    fn parse(&self) -> Option<Mutex<Parsed>> {
        self.sections.first()?;
        let section = |id: SectionId| {
            let bytes =
                self.sections.iter().find(|(name, _)| name == id.name()).map(|(_, bytes)| bytes.clone());
            Ok::<_, gimli::Error>(Reader::new(bytes.unwrap_or_default(), LittleEndian))
        };
        let context = Context::from_dwarf(Dwarf::load(section).ok()?).ok()?;
        Some(Mutex::new(Parsed { context, files: HashMap::new() }))
    }

    /// The instruction's own place, and then each call into which it was inlined. Damaged DWARF gives fewer.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let Some(parsed) = self.parsed.get_or_init(|| self.parse()) else { return Vec::new() };
        let Parsed { context, files } = &mut *parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let Ok(mut found) = context.find_frames(address).skip_all_loads() else { return Vec::new() };
        let described = std::iter::from_fn(|| found.next().ok()?).filter_map(|frame| {
            let location = frame.location?;
            let file = location.file?;
            let line = location.line.filter(|&line| line > 0)?;
            let lines = files.entry(file.into()).or_insert_with(|| source_lines(file.as_ref()));
            Some(Frame {
                file: shortened(file),
                line,
                function: frame.function.and_then(|name| Some(demangled(&name.raw_name().ok()?).into())),
                text: lines
                    .get(line as usize - 1)
                    .filter(|text| !text.is_empty())
                    .map(|text| text.trim_start().chars().take(LONGEST_TEXT).collect()),
            })
        });
        described.collect()
    }
}
