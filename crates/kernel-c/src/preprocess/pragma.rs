//! Pragmas. Those that the parser needs reach it as `__unroll(…)` and `__contract(…)`.

use std::rc::Rc;

use wavesmith_support::Result;

use super::Preprocessor;
use crate::lex::lex_at;
use crate::token::{Kind, Token};

impl Preprocessor<'_, '_> {
    pub(super) fn pragma_operator(&mut self, call: &Token, operand: &[Token]) -> Result<()> {
        let [string @ Token { kind: Kind::String, .. }] = self.expanded(operand)?[..] else {
            return Err(call.error("`_Pragma` needs a string"));
        };
        let mut line = Vec::new();
        lex_at(&self.string_value(&string), call.loc, &mut self.names, &mut line)?;
        self.pragma(call, &line)
    }

    /// Unknown pragmas are ignored, as C asks.
    pub(super) fn pragma(&mut self, at: &Token, line: &[Token]) -> Result<()> {
        let words: Vec<&[u8]> = line.iter().map(|token| self.names.spelling(token)).collect();
        let (keyword, text, operand): (_, &[u8], &[Token]) = match words[..] {
            [b"once"] => {
                let identity = self.files.last().and_then(|file| file.path.canonicalize().ok());
                self.known_files.extend(identity.map(|identity| (identity, Rc::default())));
                return Ok(());
            }
            [b"pack", ..] => {
                return Err(at
                    .error("`#pragma pack` is not supported; use `__attribute__((packed))`")
                    .unsupported());
            }
            [b"unroll", ..] => ("__unroll", b"", &line[1..]),
            [b"GCC", b"unroll", ..] => ("__unroll", b"", &line[2..]),
            [b"nounroll"] | [b"clang", b"loop", b"unroll", b"(", b"disable", b")"] => ("__unroll", b"1", &[]),
            [b"clang", b"loop", b"unroll", b"(", _, b")"] => ("__unroll", b"", &[]),
            [b"clang", b"loop", b"unroll_count", b"(", .., b")"] => ("__unroll", b"", &line[3..]),
            [b"OPENCL" | b"STDC", b"FP_CONTRACT", mode]
            | [b"clang", b"fp", b"contract", b"(", mode, b")"] => {
                let mode = match &mode.to_ascii_lowercase()[..] {
                    b"off" => b"0",
                    b"default" if self.is_hip() => b"2",
                    b"fast" => b"2",
                    _ => b"1",
                };
                ("__contract", mode, &[])
            }
            _ => return Ok(()),
        };
        let mut tokens = Vec::new();
        lex_at(&[keyword.as_bytes(), b"(", text, b")"].concat(), at.loc, &mut self.names, &mut tokens)?;
        tokens.splice(2..2, operand.iter().copied());
        // An earlier pragma may still be waiting, and only a `_Pragma` has later tokens behind it.
        let position = if self.names.bytes(at.name) == b"pragma" { 0 } else { self.pending.len() };
        self.pending.splice(position..position, tokens.into_iter().rev());
        Ok(())
    }
}
