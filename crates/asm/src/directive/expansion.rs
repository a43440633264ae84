//! Macros, repetitions and included files: the directives that give more lines to read.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wavesmith_support::{Diagnostic, Loc, Result, bail};

use crate::assembler::Assembler;
use crate::cursor::{Cursor, is_word_byte};
use crate::input::{BYTES_PER_FILE, Kind, Text};
use crate::macros::{Defined, Macro, Parameter};

const REPETITIONS: [&str; 4] = [".rept", ".rep", ".irp", ".irpc"];

impl Assembler<'_, '_> {
    /// Says whether `name` is one of these directives.
    pub(super) fn expansion(&mut self, name: &str, loc: Loc, cursor: &mut Cursor) -> Result<bool> {
        match name {
            ".macro" => self.define_macro(loc, cursor)?,
            ".purgem" => {
                let name = cursor.word("a macro's name")?;
                self.macros
                    .by_name
                    .remove(name)
                    .ok_or_else(|| Diagnostic::error(loc, format!("there is no macro '{name}'")))?;
            }
            ".exitm" => {
                let Some(open) = self.input.exit_macro() else { bail!(loc, ".exitm is outside any macro") };
                self.conditions.truncate(open);
            }
            ".altmacro" | ".noaltmacro" => self.macros.evaluates_arguments = name == ".altmacro",
            ".rept" | ".rep" => {
                let body = self.body(&REPETITIONS, &[".endr"], loc)?;
                let count = self.symbols.integer_in(cursor, 0..=i64::MAX, "the count")? as u64;
                if body.text.contains("\\+") {
                    self.iterate(&body, "", (0..count).map(|_| String::new()), loc)?;
                } else {
                    self.push(body, Kind::Repetition, count, loc)?;
                }
            }
            ".irp" | ".irpc" => {
                let body = self.body(&REPETITIONS, &[".endr"], loc)?;
                let parameter = cursor.word("a parameter's name")?;
                cursor.eat(b',');
                let mut values = Vec::new();
                while !cursor.at_end() {
                    values.push(self.macro_argument(cursor)?);
                    cursor.eat(b',');
                }
                if name == ".irpc" {
                    values = values.concat().chars().map(String::from).collect();
                }
                self.iterate(&body, parameter, values.into_iter(), loc)?;
            }
            ".include" => self.include(loc, cursor)?,
            ".endm" | ".endmacro" | ".endr" => bail!(loc, "{name} ends nothing"),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn push(&mut self, text: Text, kind: Kind, count: u64, loc: Loc) -> Result<()> {
        self.input.push(text, kind, count, loc, self.conditions.len())
    }

    /// The lines up to the one of `closers` that matches, which is dropped.
    pub(super) fn body(&mut self, openers: &[&str], closers: &[&str], loc: Loc) -> Result<Text> {
        let mut body = Text::default();
        let mut depth = 0usize;
        while let Some(line) = self.input.next_here() {
            let word = line.cursor().peek_word();
            let is_one_of = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(word));
            if is_one_of(closers) {
                let Some(outer) = depth.checked_sub(1) else { return Ok(body) };
                depth = outer;
            }
            depth += usize::from(is_one_of(openers));
            body.push_line(line.text(), line.origin);
        }
        bail!(loc, "this has no {}", closers[0])
    }

    fn define_macro(&mut self, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let body = self.body(&[".macro"], &[".endm", ".endmacro"], loc)?;
        let name = cursor.word("a macro's name")?;
        let mut parameters = Vec::<Parameter>::new();
        cursor.eat(b',');
        while !cursor.at_end() {
            let loc = cursor.loc();
            let name = cursor.word("a parameter's name")?;
            if parameters.iter().any(|earlier| earlier.name == name || earlier.takes_rest) {
                bail!(loc, "parameters have different names, and only the last can be :vararg");
            }
            let mut parameter = Parameter { name: name.into(), ..Parameter::default() };
            if cursor.eat(b':') {
                match cursor.any_word() {
                    "req" => parameter.is_required = true,
                    "vararg" => parameter.takes_rest = true,
                    _ => bail!(loc, "a parameter can be :req or :vararg"),
                }
            }
            if cursor.eat(b'=') {
                parameter.default = self.macro_argument(cursor)?;
            }
            parameters.push(parameter);
            cursor.eat(b',');
        }
        let piece = self.macros.piece;
        if self.macros.by_name.get(name).is_some_and(|earlier| earlier.piece == piece) {
            bail!(loc, "the macro '{name}' is already defined");
        }
        let definition = Arc::new(Macro { parameters, body });
        self.macros.by_name.insert(name.into(), Defined { definition, uses: 0, piece });
        Ok(())
    }

    /// One argument. It ends at a comma, or at a blank that no operator touches, outside brackets.
    fn macro_argument(&mut self, cursor: &mut Cursor) -> Result<String> {
        if self.macros.evaluates_arguments && cursor.eat(b'%') {
            return Ok(self.symbols.integer(cursor)?.to_string());
        }
        if let Some((text, _)) = cursor.rest().strip_prefix('<').and_then(|rest| rest.split_once('>'))
            && self.macros.evaluates_arguments
        {
            cursor.advance(text.len() + 2);
            return Ok(text.into());
        }
        let is_operator = |byte: u8| b"+-*/%&|^<>=!~".contains(&byte);
        let mut text = String::new();
        let mut depth = 0usize;
        while !cursor.at_end() {
            let first = cursor.peek();
            let rest = cursor.rest();
            let parted = cursor.follows_blank()
                && text.bytes().last().is_some_and(|last| !is_operator(last) && !is_operator(first));
            if depth == 0 && (first == b',' || parted) {
                break;
            } else if parted {
                text.push(' ');
            }
            if first == b'"' {
                cursor.string()?;
                text += rest[1..rest.len() - cursor.rest().len()]
                    .rsplit_once('"')
                    .map_or("", |(inside, _)| inside);
                continue;
            }
            depth = (depth + usize::from(matches!(first, b'(' | b'[')))
                .saturating_sub(matches!(first, b')' | b']').into());
            let len = rest.chars().next().map_or(0, char::len_utf8);
            text += &rest[..len];
            cursor.advance(len);
        }
        Ok(text)
    }

    pub fn expand(&mut self, called: &Macro, earlier_uses: u64, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let parameters = &called.parameters;
        let mut values = vec![String::new(); parameters.len()];
        let mut next = 0;
        while !cursor.at_end() {
            let mut after = *cursor;
            let word = after.any_word();
            let named = parameters.iter().position(|parameter| parameter.name == word);
            if let Some(index) = named
                && after.ahead(1) != b'='
                && after.eat(b'=')
            {
                *cursor = after;
                next = index;
            }
            let Some(parameter) = parameters.get(next) else {
                bail!(cursor.loc(), "this macro takes at most {} arguments", parameters.len());
            };
            values[next] = self.macro_argument(cursor)?;
            while parameter.takes_rest && !cursor.at_end() {
                let separator = if cursor.eat(b',') { ", " } else { " " };
                values[next].extend([separator, &self.macro_argument(cursor)?]);
            }
            cursor.eat(b',');
            next += 1;
        }
        let mut bindings = Vec::new();
        for (parameter, value) in parameters.iter().zip(&values) {
            if value.is_empty() && parameter.is_required {
                bail!(loc, "this macro needs its argument '{}'", parameter.name);
            }
            bindings.push((&*parameter.name, if value.is_empty() { &*parameter.default } else { value }));
        }
        let mut text = Text::default();
        self.substitute(&called.body, &bindings, earlier_uses, &mut text, loc)?;
        self.macros.expansions += 1;
        self.push(text, Kind::Macro, 1, loc)
    }

    fn iterate(
        &mut self,
        body: &Text,
        parameter: &str,
        values: impl Iterator<Item = String>,
        loc: Loc,
    ) -> Result<()> {
        let mut text = Text::default();
        for (index, value) in (0..).zip(values) {
            self.substitute(body, &[(parameter, &value)], index, &mut text, loc)?;
        }
        self.push(text, Kind::Repetition, 1, loc)
    }

    /// Appends `body` with each `\name` replaced. `\@` counts all expansions, `\+` is `count`, and `\()` is nothing.
    fn substitute(
        &mut self,
        body: &Text,
        bindings: &[(&str, &str)],
        count: u64,
        out: &mut Text,
        loc: Loc,
    ) -> Result<()> {
        let mut line = String::new();
        for (mut rest, origin) in body.lines() {
            line.clear();
            while let Some(start) = rest.find(|c: char| {
                c == '\\' || self.macros.evaluates_arguments && c.is_ascii() && is_word_byte(c as u8)
            }) {
                line += &rest[..start];
                let (marker, after) = rest[start..].split_at(usize::from(rest[start..].starts_with('\\')));
                let len = after.bytes().take_while(|byte| is_word_byte(*byte)).count();
                let bound = bindings.iter().find(|binding| len > 0 && binding.0 == &after[..len]);
                let (parts, used): ([Cow<str>; 2], _) = match (bound, after.as_bytes()) {
                    (Some((_, value)), _) => (["".into(), (*value).into()], len),
                    (None, [b'@', ..]) => (["".into(), self.macros.expansions.to_string().into()], 1),
                    (None, [b'+', ..]) => (["".into(), count.to_string().into()], 1),
                    (None, [b'(', b')', ..]) => (Default::default(), 2),
                    _ => ([marker.into(), after[..len].into()], len),
                };
                line.extend(parts);
                rest = &after[used..];
                self.input.check_size(out.weight() + line.len(), loc)?;
            }
            line += rest;
            out.push_line(&line, origin);
        }
        self.input.check_size(out.weight(), loc)
    }

    /// Reads the file that a string names.
    pub(super) fn read_file(&mut self, cursor: &mut Cursor) -> Result<(PathBuf, Vec<u8>)> {
        let loc = cursor.loc();
        let name = cursor.text_string()?;
        self.input.spend(BYTES_PER_FILE, loc)?;
        let Some(sources) = &self.sources else { bail!(loc, "inline assembly cannot read files") };
        let beside =
            sources.find(loc).and_then(|(file, _)| Path::new(&*file.name).parent().map(Path::to_owned));
        let directories = beside
            .into_iter()
            .chain([PathBuf::new()])
            .chain(self.settings.include_directories.iter().cloned());
        let Some(path) = directories.map(|directory| directory.join(&name)).find(|path| path.is_file())
        else {
            bail!(loc, "cannot find the file '{name}'");
        };
        match std::fs::read(&path) {
            Ok(bytes) => Ok((path, bytes)),
            Err(error) => bail!(loc, "cannot read {}: {error}", path.display()),
        }
    }

    fn include(&mut self, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let (path, bytes) = self.read_file(cursor)?;
        let Some(sources) = &mut self.sources else { return Ok(()) };
        let file = sources.add(path.to_string_lossy().into_owned().into(), bytes.into(), loc)?;
        let text = Text::decode(&file.bytes, file.base);
        self.push(text, Kind::File, 1, loc)
    }
}
