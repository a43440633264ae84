//! Finding and opening files.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use wavesmith_support::{Diagnostic, Loc, Result};

use super::state::{BYTES_PER_TOKEN, File, FileId, FileIdentity, OpenFile, Preprocessor};
use crate::lexer::Cursor;
use crate::token::{Kind, Token};

const MAX_INCLUDE_DEPTH: usize = 200;
/// Finding a file takes as long as expanding about this many tokens.
const TOKENS_PER_INCLUDE: usize = 64;

/// The operand of `#include`.
pub(super) struct HeaderName {
    name: String,
    is_quoted: bool,
}

#[cfg(unix)]
fn identity(_path: &str, metadata: &std::fs::Metadata) -> FileIdentity {
    use std::os::unix::fs::MetadataExt;
    (metadata.dev(), metadata.ino())
}

#[cfg(not(unix))]
fn identity(path: &str, _metadata: &std::fs::Metadata) -> FileIdentity {
    std::fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

fn joined(directory: &Path, name: &str) -> String {
    directory.join(name).to_string_lossy().into_owned()
}

impl<'s> Preprocessor<'_, 's> {
    /// Opens the last of the sources, and says where its text ends.
    pub(super) fn open_main(&mut self) -> Result<Loc> {
        let main =
            self.sources.files().last().ok_or_else(|| Diagnostic::error(Loc::NONE, "there is no input"))?;
        let end = Loc::new(main.base.index() + main.bytes.trim_ascii_end().len());
        self.unit.tokens.reserve(main.bytes.len() / BYTES_PER_TOKEN);
        let id = self.note_last_source();
        self.open(id);
        Ok(end)
    }

    pub(super) fn open_text(&mut self, name: &'static str, text: Vec<u8>) -> Result<()> {
        let id = self.add_file(name.into(), text.into(), Loc::NONE)?;
        self.open(id);
        Ok(())
    }

    fn note_last_source(&mut self) -> FileId {
        let source = self.sources.files().len() - 1;
        self.files.push(File {
            source,
            is_built_in: false,
            directory: None,
            has_pragma_once: false,
            guard: None,
        });
        FileId::new(self.files.len() - 1)
    }

    fn add_file(&mut self, name: Cow<'s, str>, text: Cow<'s, [u8]>, included_at: Loc) -> Result<FileId> {
        self.sources.add(name, text, included_at)?;
        Ok(self.note_last_source())
    }

    fn open(&mut self, id: FileId) {
        self.open_files.push(OpenFile {
            id,
            cursor: Cursor::START,
            first_token: Loc::NONE,
            outer_conditionals: self.conditionals.len(),
            line_shift: 0,
            presumed_name: None,
        });
        self.open_file_mut().first_token = self.lex(|lexer, _| {
            lexer.skip_to_token();
            lexer.loc()
        });
    }

    /// Reads `"name"` or `<name>`, which may come from macros.
    pub(super) fn header_name(&mut self, at: &Token, tokens: &[Token]) -> Result<HeaderName> {
        let expansion;
        let mut tokens = tokens;
        if tokens.first().is_some_and(|first| first.kind.is_word()) {
            expansion = self.expanded(tokens)?;
            tokens = &expansion;
        }
        let close = tokens.iter().position(|token| token.kind == Kind::Greater);
        let (name, is_quoted) = match (tokens.first().map(|first| self.names().spelling(first)), close) {
            (Some([b'"', name @ .., b'"']), _) => (name.to_vec(), true),
            (Some(b"<"), Some(close)) => (self.spelled(&tokens[1..close], false), false),
            _ => return Err(at.error("expected \"FILE\" or <FILE>")),
        };
        Ok(HeaderName { name: String::from_utf8_lossy(&name).into_owned(), is_quoted })
    }

    pub(super) fn include(&mut self, directive: &Token, line: &[Token], is_next: bool) -> Result<()> {
        let at = line.first().unwrap_or(directive);
        let header = self.header_name(at, line)?;
        self.spend(TOKENS_PER_INCLUDE, at)?;
        let known_files = self.files.len();
        let Some(id) = self.find_header(&header, is_next, at)? else {
            return Err(at.error(format!("cannot find `{}`; -I adds a directory to search", header.name)));
        };
        let file = &self.files[id.index()];
        let source = file.source;
        if file.has_pragma_once || file.guard.is_some_and(|guard| self.is_defined(guard)) {
            return Ok(());
        }
        if self.open_files.len() > MAX_INCLUDE_DEPTH {
            return Err(at.error(format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep")));
        }
        if id.index() < known_files {
            self.spend(self.sources.files()[source].bytes.len() / BYTES_PER_TOKEN, at)?;
        }
        self.open(id);
        Ok(())
    }

    /// Searches for a header, and reads it if it is new. `is_next` starts after the directory of the current file.
    ///
    /// A built-in header hides the files of that name in the include directories, which would be ROCm's or the
    /// host's. In quotes, a name without `hip/` is more likely the program's own, so it comes last.
    pub(super) fn find_header(
        &mut self,
        header: &HeaderName,
        is_next: bool,
        at: &Token,
    ) -> Result<Option<FileId>> {
        let name = header.name.as_str();
        if self.file().is_built_in {
            return self.built_in_header(name, at);
        }
        if !is_next {
            if let Some(id) = self.header_in_memory(name, at)? {
                return Ok(Some(id));
            }
            if header.is_quoted || Path::new(name).is_absolute() {
                let includer = Path::new(&*self.sources.files()[self.file().source].name);
                let path = joined(includer.parent().unwrap_or(Path::new("")), name);
                let directory = self.file().directory;
                if let Some(id) = self.header_in_memory(&path, at)? {
                    return Ok(Some(id));
                }
                if let Some(id) = self.file_at(path, directory, at)? {
                    return Ok(Some(id));
                }
            }
        }
        let prefers_built_in = !header.is_quoted || name.starts_with("hip/");
        if prefers_built_in && let Some(id) = self.built_in_header(name, at)? {
            return Ok(Some(id));
        }
        let first = if is_next { self.file().directory.map_or(0, |index| index + 1) } else { 0 };
        for (index, directory) in self.input.include_directories.iter().enumerate().skip(first) {
            if let Some(id) = self.file_at(joined(directory, name), Some(index), at)? {
                return Ok(Some(id));
            }
        }
        self.built_in_header(name, at)
    }

    /// The file that is known by `key`, which `find` looks for the first time.
    fn remembered(
        &mut self,
        key: String,
        find: impl FnOnce(&mut Self, &str) -> Result<Option<FileId>>,
    ) -> Result<Option<FileId>> {
        if let Some(&known) = self.files_by_path.get(&key) {
            return Ok(known);
        }
        let found = find(self, &key)?;
        self.files_by_path.insert(key, found);
        Ok(found)
    }

    fn header_in_memory(&mut self, name: &str, at: &Token) -> Result<Option<FileId>> {
        let Some((name, text)) = self.input.headers.iter().find(|(known, _)| known == name) else {
            return Ok(None);
        };
        self.remembered(format!("\"{name}\""), |this, _| {
            this.add_file(name.into(), text.into(), at.loc).map(Some)
        })
    }

    fn built_in_header(&mut self, name: &str, at: &Token) -> Result<Option<FileId>> {
        let Some(text) = self.input.built_ins.header(name) else { return Ok(None) };
        self.remembered(format!("<{name}>"), |this, key| {
            let id = this.add_file(key.to_owned().into(), text.as_bytes().into(), at.loc)?;
            this.files[id.index()].is_built_in = true;
            Ok(Some(id))
        })
    }

    fn file_at(&mut self, path: String, directory: Option<usize>, at: &Token) -> Result<Option<FileId>> {
        self.remembered(path, |this, path| {
            // Opening a pipe or a device could wait for ever.
            let Some(metadata) = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file) else {
                return Ok(None);
            };
            let identity = identity(path, &metadata);
            if let Some(&id) = this.files_by_identity.get(&identity) {
                return Ok(Some(id));
            }
            let mut text = Vec::new();
            let size = metadata.len();
            text.try_reserve_exact(size as usize)
                .map_err(std::io::Error::from)
                .and_then(|()| std::fs::File::open(path)?.take(size).read_to_end(&mut text))
                .map_err(|error| at.error(format!("cannot read {path}: {error}")))?;
            let id = this.add_file(path.to_owned().into(), text.into(), at.loc)?;
            this.files[id.index()].directory = directory;
            this.files_by_identity.insert(identity, id);
            this.report.included.push(path.into());
            Ok(Some(id))
        })
    }
}
