//! Errors, and how they are shown.

use std::fmt::{self, Display};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use wavesmith_llvm_reader::{Reader, is_bitcode};
use wavesmith_support::{Loc, SourceFile, Sources};

/// Why something failed. It prints as one or more messages with their source lines.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    diagnostics: Vec<Diagnostic>,
    trace: String,
    is_unsupported: bool,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is wrong, or uses something that is not supported.
    Input,
    /// The processor, a feature or the triple is unknown, or they do not go together.
    Target,
    /// An option or an argument is wrong.
    Usage,
    /// A file cannot be read or written.
    Io,
    /// The kernel faulted on the emulator, or the host misused a [`Device`](crate::Device)'s memory.
    Fault,
    /// The launch was stopped through [`Launch::cancel`](crate::Launch::cancel).
    Cancelled,
    /// A fault of wavesmith's own, which panicked. Whatever gave this error can still be used.
    Internal,
}

/// One message, with its place if it has one. It prints with its source line and notes.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    message: String,
    file: Option<String>,
    line_and_column: Option<(u32, u32)>,
    rendered: String,
}

impl Error {
    /// An error that has no place in a file.
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = printable_lines(&message.to_string());
        let rendered = format!("error: {message}");
        Self {
            kind,
            diagnostics: vec![Diagnostic { message, file: None, line_and_column: None, rendered }],
            trace: String::new(),
            is_unsupported: false,
        }
    }

    pub(crate) fn unreadable(name: impl Display, cause: impl Display) -> Self {
        Self::new(ErrorKind::Io, format!("cannot read {name}: {cause}"))
    }

    /// Errors in the input. One that has no location is put on the first file.
    pub(crate) fn located(
        errors: impl IntoIterator<Item = wavesmith_support::Diagnostic>,
        sources: &Sources,
    ) -> Self {
        let errors = Vec::from_iter(errors);
        // The later errors often follow from the first.
        let is_unsupported = errors.first().is_some_and(|error| error.is_unsupported);
        let diagnostics = errors.into_iter().map(|error| Diagnostic::new(Level::ERROR, error, sources));
        Self {
            kind: ErrorKind::Input,
            diagnostics: diagnostics.collect(),
            trace: String::new(),
            is_unsupported,
        }
    }

    pub(crate) fn unsupported(self) -> Self {
        Self { is_unsupported: true, ..self }
    }

    /// Whether the input or the processor needs something that wavesmith lacks, so that another compiler
    /// may succeed.
    pub fn is_unsupported(&self) -> bool {
        self.is_unsupported
    }

    pub(crate) fn with_trace(self, trace: &str) -> Self {
        Self { trace: trace.into(), ..self }
    }

    /// What [`Options::print_after`](crate::Options::print_after) recorded before the failure.
    pub fn trace(&self) -> &str {
        &self.trace
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The messages, of which there is at least one.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl Diagnostic {
    /// A warning that has no place in a file.
    pub(crate) fn warning(message: impl Display) -> Self {
        let message = printable_lines(&message.to_string());
        let rendered = format!("warning: {message}");
        Self { message, file: None, line_and_column: None, rendered }
    }

    /// What is wrong, in one line.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The name of the file.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The line, from 1.
    pub fn line(&self) -> Option<u32> {
        self.line_and_column.map(|place| place.0)
    }

    /// The column, in characters from 1.
    pub fn column(&self) -> Option<u32> {
        self.line_and_column.map(|place| place.1)
    }

    pub(crate) fn new(
        level: Level<'static>,
        diagnostic: wavesmith_support::Diagnostic,
        sources: &Sources,
    ) -> Self {
        let wavesmith_support::Diagnostic { loc, message, mut notes, .. } = diagnostic;
        let message = printable(&message);
        let found = sources.find(loc);
        if let Some(origin) = found.and_then(|(file, offset)| Reader::source_position(&file.bytes, offset)) {
            notes.push((
                Loc::NONE,
                format!("this was compiled from {}:{}:{}", origin.file, origin.line, origin.column),
            ));
        }
        let includers = std::iter::successors(found, |(file, _)| sources.find(file.included_at)).skip(1);
        for place in includers.filter_map(|(file, offset)| Place::new(file, offset)) {
            notes.push((Loc::NONE, format!("included from {}:{}", place.file, place.line)));
        }
        notes.iter_mut().for_each(|note| note.1 = printable_lines(&note.1));
        let place = |loc| sources.find(loc).and_then(|(file, offset)| Place::new(file, offset));
        let (main, places): (_, Vec<_>) = (place(loc), notes.iter().map(|note| place(note.0)).collect());
        let file = found.map(|(file, _)| file).or(sources.files().first()).map(|file| file.name.to_string());
        let title = match (&main, &file) {
            (None, Some(file)) => format!("{}: {message}", printable(file)),
            _ => message.clone(),
        };
        let mut groups =
            vec![Group::with_title(level.primary_title(&title)).elements(main.iter().map(Place::snippet))];
        for ((_, text), place) in notes.iter().zip(&places) {
            match place {
                Some(place) => groups.push(Level::NOTE.secondary_title(text).element(place.snippet())),
                None => groups[0] = groups[0].clone().element(Level::NOTE.message(text)),
            }
        }
        let rendered = Renderer::plain().render(&groups);
        Self {
            message,
            file,
            line_and_column: main.as_ref().map(|place| (place.line, place.column)),
            rendered,
        }
    }
}

/// Escapes control characters, so that a name from a file cannot move the cursor or forge a line.
pub(crate) fn printable(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Like [`printable`], for a message that has lines of its own.
fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

/// A line of text and the token in it that a location points at.
struct Place<'a> {
    file: &'a str,
    line: u32,
    column: u32,
    text: String,
    token: std::ops::Range<usize>,
}

impl<'a> Place<'a> {
    /// Bitcode has no lines.
    fn new(file: &'a SourceFile, offset: usize) -> Option<Self> {
        let (before, after) = file.bytes.split_at(offset);
        if is_bitcode(&file.bytes) {
            return None;
        }
        let is_break = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let lone_returns =
            memchr::memchr_iter(b'\r', before).filter(|&at| file.bytes.get(at + 1) != Some(&b'\n'));
        let line = 1 + (memchr::memchr_iter(b'\n', before).count() + lone_returns.count()) as u32;
        let before = String::from_utf8_lossy(before.rsplit(is_break).next()?);
        let after = String::from_utf8_lossy(after.split(is_break).next()?.trim_ascii_end());
        let is_word = |c: char| c.is_alphanumeric() || "_%@$".contains(c);
        let word = after.find(|c| !is_word(c)).unwrap_or(after.len());
        let token = before.len()..before.len() + word.max(after.chars().next().map_or(0, char::len_utf8));
        let column = 1 + before.chars().count() as u32;
        Some(Self { file: &file.name, line, column, text: before.into_owned() + &after, token })
    }

    fn snippet(&self) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
        let snippet = Snippet::source(&self.text).path(self.file).line_start(self.line as usize);
        snippet.annotation(AnnotationKind::Primary.span(self.token.clone()))
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.rendered)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            write!(f, "{}{diagnostic}", if index == 0 { "" } else { "\n\n" })?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
