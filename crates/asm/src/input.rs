//! The stack of files, macro expansions and repetitions from which lines come.

use std::rc::Rc;

use wavesmith_support::{Diagnostic, Loc, Result, bail};

use crate::cursor::{Cursor, NOT_UTF8, Origin};

/// How deeply macros, repetitions and included files may nest.
const MAX_DEPTH: usize = 100;
/// How much text expansions may give in all. More means a runaway macro.
const MAX_EXPANDED_BYTES: usize = 1 << 27;
/// Each line counts as this many bytes more, since even a short one takes time and may leave a symbol.
const BYTES_PER_LINE: usize = 64;
/// The same for opening a file.
pub const BYTES_PER_FILE: usize = 4096;

/// Whole lines, and where they were written.
#[derive(Default)]
pub struct Text {
    pub text: String,
    /// The origin of each line, unless this is a file.
    pub origins: Vec<Origin>,
    /// The location of a file's first byte.
    pub base: Loc,
    has_block_comments: bool,
}

impl Text {
    pub fn file(text: &str, base: Loc) -> Self {
        let has_block_comments = memchr::memmem::find(text.as_bytes(), b"/*").is_some();
        Self { text: text.into(), origins: Vec::new(), base, has_block_comments }
    }

    /// Each byte that is not UTF-8 becomes [`NOT_UTF8`], so that every offset stays as it is.
    pub fn decode(bytes: &[u8], base: Loc) -> Self {
        if let Ok(text) = std::str::from_utf8(bytes) {
            return Self::file(text, base);
        }
        let chunks = bytes
            .utf8_chunks()
            .flat_map(|chunk| chunk.valid().chars().chain(chunk.invalid().iter().map(|_| NOT_UTF8.into())));
        Self::file(&chunks.collect::<String>(), base)
    }

    pub fn push_line(&mut self, line: &str, origin: Origin) {
        // Only a block comment can hold a line break.
        self.text.extend(line.chars().map(|c| if matches!(c, '\n' | '\r') { ' ' } else { c }).chain(['\n']));
        self.origins.push(origin);
    }

    /// What it counts towards [`MAX_EXPANDED_BYTES`].
    pub fn weight(&self) -> usize {
        self.text.len() + BYTES_PER_LINE * self.origins.len()
    }

    pub fn lines(&self) -> impl Iterator<Item = (&str, Origin)> {
        self.text.split_terminator('\n').zip(self.origins.iter().copied())
    }

    /// The end of the line that starts at `start`. A block comment hides the breaks inside it.
    #[inline]
    fn line_end(&self, start: usize) -> usize {
        let bytes = self.text.as_bytes();
        let break_after =
            |at: usize| memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |len| at + len);
        let mut at = start;
        let mut end = break_after(start);
        let mut quoted = false;
        while self.has_block_comments && at + 1 < end {
            match &bytes[at..at + 2] {
                [b'\\', _] if quoted => at += 1,
                [b'"', _] => quoted = !quoted,
                [b';', _] | b"//" if !quoted => break,
                b"/*" if !quoted => {
                    let Some(len) = memchr::memmem::find(&bytes[at + 2..], b"*/") else { break };
                    at += len + 3;
                    end = break_after(at);
                }
                _ => {}
            }
            at += 1;
        }
        end
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    File,
    Macro,
    Repetition,
}

struct Frame {
    text: Rc<Text>,
    kind: Kind,
    /// The line that brought it in.
    caller: Loc,
    at: usize,
    line: usize,
    /// How many more times it is read after this one.
    repeats: u64,
    /// How many conditionals were open at its start.
    conditions: usize,
}

pub struct Line {
    text: Rc<Text>,
    range: std::ops::Range<usize>,
    pub origin: Origin,
}

impl Line {
    pub fn text(&self) -> &str {
        &self.text.text[self.range.clone()]
    }

    pub fn cursor(&self) -> Cursor<'_> {
        Cursor::new(self.text(), self.origin)
    }
}

#[derive(Default)]
pub struct Input {
    frames: Vec<Frame>,
    expanded: usize,
}

impl Input {
    /// Reads `text` next, `count` times over.
    pub fn push(&mut self, text: Text, kind: Kind, count: u64, caller: Loc, conditions: usize) -> Result<()> {
        if !self.frames.is_empty() {
            self.spend((text.weight() + 1).saturating_mul(count as usize), caller)?;
        }
        if self.frames.len() >= MAX_DEPTH {
            // Going on would only repeat the error at every level.
            self.stop();
            bail!(caller, "macros and included files are nested more than {MAX_DEPTH} deep");
        }
        if count > 0 {
            self.frames.push(Frame {
                text: text.into(),
                kind,
                caller,
                at: 0,
                line: 0,
                repeats: count - 1,
                conditions,
            });
        }
        Ok(())
    }

    pub fn spend(&mut self, bytes: usize, caller: Loc) -> Result<()> {
        self.expanded = self.expanded.saturating_add(bytes);
        self.check_size(0, caller)
    }

    /// Stops everything if `more` bytes of expansion would be too many.
    pub fn check_size(&mut self, more: usize, caller: Loc) -> Result<()> {
        if self.expanded.saturating_add(more) > MAX_EXPANDED_BYTES {
            self.stop();
            bail!(caller, "macros and repetitions expand to more than {} MiB", MAX_EXPANDED_BYTES >> 20);
        }
        Ok(())
    }

    pub fn stop(&mut self) {
        self.frames.clear();
    }

    /// The next line of the innermost text, without going on to the one around it.
    #[inline]
    pub fn next_here(&mut self) -> Option<Line> {
        let frame = self.frames.last_mut().filter(|frame| frame.at < frame.text.text.len())?;
        let range = frame.at..frame.text.line_end(frame.at);
        let origin = frame.text.origins.get(frame.line).copied().unwrap_or_else(|| Origin {
            start: Loc::new(frame.text.base.index() + range.start),
            len: range.len() as u32,
        });
        let line_break = if frame.text.text[range.end..].starts_with("\r\n") { 2 } else { 1 };
        frame.at = range.end + line_break;
        frame.line += 1;
        Some(Line { text: frame.text.clone(), range, origin })
    }

    #[inline]
    pub fn next_line(&mut self) -> Option<Line> {
        loop {
            if let Some(line) = self.next_here() {
                return Some(line);
            }
            match self.frames.last_mut()? {
                frame @ Frame { repeats: 1.., .. } => {
                    frame.at = 0;
                    frame.line = 0;
                    frame.repeats -= 1;
                }
                _ => _ = self.frames.pop(),
            }
        }
    }

    /// Leaves the innermost macro, and gives the number of conditionals that were open outside it.
    pub fn exit_macro(&mut self) -> Option<usize> {
        let index = self.frames.iter().rposition(|frame| frame.kind == Kind::Macro)?;
        self.frames.drain(index..).next().map(|frame| frame.conditions)
    }

    /// Where the outermost macro that is being expanded was called.
    pub fn outermost_call(&self) -> Option<Loc> {
        self.frames.iter().find(|frame| frame.kind == Kind::Macro).map(|frame| frame.caller)
    }

    /// Adds the calls through which the present line was reached.
    pub fn with_callers(&self, error: Box<Diagnostic>) -> Box<Diagnostic> {
        const MOST_SHOWN: usize = 5;
        let macros = self.frames.iter().rev().filter(|frame| frame.kind == Kind::Macro);
        macros
            .take(MOST_SHOWN)
            .fold(error, |error, frame| error.note(frame.caller, "in this use of the macro"))
    }
}
