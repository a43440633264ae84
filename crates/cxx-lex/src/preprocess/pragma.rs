//! Pragmas. Those that the parser needs reach it as tokens, or as the unit's [`Changes`](crate::Changes).

use wavesmith_support::Result;

use super::expand::first_group;
use super::state::Preprocessor;
use crate::flags::Severity;
use crate::lexer::lex_at;
use crate::literal::{self, Number, Quoted};
use crate::token::{At, Kind, Name, Token};

impl Preprocessor<'_, '_> {
    pub(super) fn pragma_operator(&mut self, call: &Token, operand: &[Token]) -> Result<()> {
        let [string @ Token { kind: Kind::String, .. }] = self.expanded(operand)?[..] else {
            return Err(call.error("`_Pragma` needs a string"));
        };
        let mut line = Vec::new();
        lex_at(&self.string_value(&string), call.loc, self.language, &mut self.unit.names, &mut line);
        self.pragma(call, &line)
    }

    fn string_value(&self, string: &Token) -> Vec<u8> {
        Quoted::new(self.names().bytes(string.name)).bytes()
    }

    fn here(&self) -> At {
        At::new(self.unit.tokens.len())
    }

    /// Unknown pragmas are ignored, as C asks.
    pub(super) fn pragma(&mut self, at: &Token, line: &[Token]) -> Result<()> {
        let words: Vec<&[u8]> = line.iter().map(|token| self.unit.names.spelling(token)).collect();
        match words[..] {
            [b"once"] => {
                let id = self.open_file().id;
                self.files[id.index()].has_pragma_once = true;
            }
            [b"push_macro", b"(", [b'"', ..], b")"] if line[2].kind == Kind::String => {
                let name = self.named_macro(&line[2]);
                let id = self.macro_id(name)?;
                self.pushed_macros.entry(name).or_default().push(id);
            }
            [b"pop_macro", b"(", [b'"', ..], b")"] if line[2].kind == Kind::String => {
                let name = self.named_macro(&line[2]);
                if let Some(id) = self.pushed_macros.get_mut(&name).and_then(Vec::pop) {
                    self.unit.names.set_macro(name, id);
                }
            }
            _ if self.printed_pragmas.is_some() => {
                // Whoever reads the text no longer knows the macros.
                let takes_values =
                    words.iter().any(|word| matches!(*word, b"unroll" | b"unroll_count" | b"pack"));
                let line = if takes_values { self.expanded(line)? } else { line.to_vec() };
                let pragma = (self.here(), self.spelled(&line, false));
                self.printed_pragmas.get_or_insert_default().push(pragma);
            }
            [b"pack", b"(", .., b")"] => self.pack(at, &line[2..line.len() - 1])?,
            [b"clang", b"force_cuda_host_device", word @ (b"begin" | b"end")] => {
                let depth =
                    self.forced_host_device_depth.checked_add_signed(if word == b"begin" { 1 } else { -1 });
                self.forced_host_device_depth = depth.ok_or_else(|| at.error("this `end` has no `begin`"))?;
                let change = (self.here(), self.forced_host_device_depth > 0);
                self.unit.forced_host_device.0.push(change);
            }
            [b"unroll", ..] => self.push_pragma(Kind::PragmaUnroll, &line[1..], at),
            [b"GCC", b"unroll", ..] => self.push_pragma(Kind::PragmaUnroll, &line[2..], at),
            [b"nounroll"] | [b"GCC", b"nounroll"] => self.push_numbered_pragma(Kind::PragmaUnroll, b"1", at),
            [b"clang", b"loop", ..] => {
                let option = words.iter().position(|word| matches!(*word, b"unroll" | b"unroll_count"));
                match option.map(|start| (start, &words[start..])) {
                    Some((_, [b"unroll", b"(", b"disable", ..])) => {
                        self.push_numbered_pragma(Kind::PragmaUnroll, b"1", at)
                    }
                    Some((_, [b"unroll", ..])) => self.push_pragma(Kind::PragmaUnroll, &[], at),
                    Some((start, _)) => {
                        self.push_pragma(Kind::PragmaUnroll, first_group(&line[start + 1..]), at)
                    }
                    None => {}
                }
            }
            [b"OPENCL" | b"STDC", b"FP_CONTRACT", mode]
            | [b"clang", b"fp", .., b"contract", b"(", mode, b")"] => {
                let mode = match &mode.to_ascii_lowercase()[..] {
                    b"off" => b"0",
                    b"fast" => b"2",
                    b"default" => b"3",
                    _ => b"1",
                };
                self.push_numbered_pragma(Kind::PragmaContract, mode, at);
            }
            [b"GCC", b"error", ..] => {
                return Err(at.error(String::from_utf8_lossy(&self.spelled(&line[2..], false))));
            }
            _ => {}
        }
        Ok(())
    }

    fn named_macro(&mut self, string: &Token) -> Name {
        let name = self.string_value(string);
        self.unit.names.intern(&name)
    }

    /// Leaves `keyword(operand)` to be read next.
    fn push_pragma(&mut self, keyword: Kind, operand: &[Token], at: &Token) {
        let name = self.unit.names.intern(keyword.text().as_bytes());
        self.pending.push(Token::new(Kind::CloseParen, Name::NONE, at.loc));
        self.pending.extend(operand.iter().rev());
        self.pending.push(Token::new(Kind::OpenParen, Name::NONE, at.loc));
        self.pending.push(Token::new(keyword, name, at.loc));
    }

    fn push_numbered_pragma(&mut self, keyword: Kind, number: &[u8], at: &Token) {
        let number = Token::new(Kind::Number, self.unit.names.intern(number), at.loc);
        self.push_pragma(keyword, &[number], at);
    }

    /// `pack(N)`, `pack()`, or `pack(push)` or `pack(pop)` with a label, an `N` or both.
    fn pack(&mut self, at: &Token, operands: &[Token]) -> Result<()> {
        let mut limit = self.unit.packing.at(self.here());
        let mut new_limit = operands.is_empty().then_some(None);
        let mut action = None;
        let mut label = Name::NONE;
        for token in self.expanded(operands)?.iter().filter(|token| token.kind != Kind::Comma) {
            let spelling = self.names().spelling(token);
            match token.kind {
                Kind::Identifier if action.is_none() => action = Some(spelling.to_vec()),
                Kind::Identifier => label = token.name,
                Kind::Number => match literal::number(spelling) {
                    Ok((Number::Integer { value: 0, .. }, _)) => new_limit = Some(None),
                    Ok((Number::Integer { value: bytes @ (1 | 2 | 4 | 8 | 16), .. }, _)) => {
                        new_limit = Some(Some(bytes as u32))
                    }
                    _ => {
                        let warning =
                            *token.error("`#pragma pack` takes 1, 2, 4, 8 or 16, so this one is ignored");
                        self.input.flags.warn(self.report, "ignored-pragmas", Severity::Warning, warning);
                        return Ok(());
                    }
                },
                _ => return Err(self.names().expected("`push`, `pop` or an alignment", token)),
            }
        }
        match action.as_deref() {
            Some(b"push") => self.pushed_packing.push((label, limit)),
            Some(b"pop") => {
                let matches = |&(pushed, _): &(Name, _)| label.is_none() || pushed == label;
                if let Some(index) = self.pushed_packing.iter().rposition(matches) {
                    limit = self.pushed_packing[index].1;
                    self.pushed_packing.truncate(index);
                }
            }
            Some(b"show") | None => {}
            Some(_) => return Err(at.error("expected `push`, `pop` or an alignment in `#pragma pack`")),
        }
        let change = (self.here(), new_limit.unwrap_or(limit));
        self.unit.packing.0.push(change);
        Ok(())
    }
}
