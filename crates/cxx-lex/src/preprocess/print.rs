//! Preprocessed tokens as text.

use wavesmith_support::Loc;

use super::state::Preprocessor;
use crate::literal::quoted;
use crate::token::{Kind, Marks, Token};

/// Whether the text says where its lines come from, as `# 12 "file"`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum LineMarkers {
    Without,
    /// Every file that was read is named, even one that gave no token, since ccache finds them so.
    With,
}

fn end_line(text: &mut Vec<u8>) {
    if text.last().is_some_and(|&last| last != b'\n') {
        text.push(b'\n');
    }
}

fn push_marker(text: &mut Vec<u8>, line: usize, name: &str) {
    text.extend(format!("# {line} ").bytes().chain(quoted(name.as_bytes())).chain(*b"\n"));
}

impl Preprocessor<'_, '_> {
    pub(super) fn print(&mut self, markers: LineMarkers) -> Vec<u8> {
        let mut text = Vec::new();
        if markers == LineMarkers::With {
            for file in self.files.iter().filter(|file| !file.is_built_in) {
                push_marker(&mut text, 1, &self.sources.files()[file.source].name);
            }
        }
        let mut pragmas = self.printed_pragmas.take().unwrap_or_default().into_iter().peekable();
        // The file and line that the next line of the text would be taken for.
        let mut expected = (Loc::NONE, 0);
        let mut previous = None;
        for (index, token) in self.unit.tokens.iter().enumerate() {
            while let Some((_, pragma)) = pragmas.next_if(|(at, _)| at.index() <= index) {
                end_line(&mut text);
                text.extend(b"#pragma ".iter().chain(&pragma).chain(b"\n"));
                expected.1 += 1;
                previous = None;
            }
            match previous {
                _ if token.kind == Kind::End => end_line(&mut text),
                Some(previous) if !token.marks.contains(Marks::STARTS_LINE) => {
                    text.extend(self.needs_space(previous, token).then_some(b' '))
                }
                _ => {
                    end_line(&mut text);
                    if markers == LineMarkers::With
                        && let Some((file, _)) = self.sources.find(token.loc)
                    {
                        let line = self.lines.line(token.loc, self.sources);
                        if expected != (file.base, line) {
                            push_marker(&mut text, line, &file.name);
                        }
                        expected = (file.base, line + 1);
                    }
                }
            }
            text.extend_from_slice(self.unit.names.spelling(token));
            previous = Some(token);
        }
        text
    }

    fn needs_space(&self, left: &Token, right: &Token) -> bool {
        let left_end = left.written.index() + self.names().spelling(left).len();
        let were_adjacent = left.written.is_some() && right.written.index() == left_end;
        let stands_alone = |token: &Token| {
            use Kind::*;
            matches!(token.kind, OpenParen | CloseParen | OpenBracket | CloseBracket | Comma | Semicolon)
        };
        right.marks.contains(Marks::AFTER_SPACE)
            || !(were_adjacent || stands_alone(left) || stands_alone(right))
    }
}
