//! The preprocessor. It reads each file once from start to end, and appends to one list of tokens.

mod computed;
mod condition;
mod define;
mod directive;
mod expand;
mod include;
mod pragma;
mod print;
mod state;

use wavesmith_support::{Loc, Result, Sources};

pub use print::LineMarkers;
use state::Preprocessor;
pub use state::{BuiltIns, Input};

use crate::flags::Report;
use crate::token::{At, Kind, Name, Token};
use crate::unit::{Unit, pair_brackets};

/// Preprocesses the last file of `sources`, and adds the files that it includes. There is a unit unless `report` has
/// errors.
pub fn preprocess<'s>(sources: &mut Sources<'s>, input: &Input<'_, 's>, report: &mut Report) -> Option<Unit> {
    let mut preprocessor = Preprocessor::new(sources, input, report, false);
    let result = preprocessor.read_program().and_then(|()| preprocessor.read_name_expressions());
    let mut unit = preprocessor.unit;
    if let Err(error) = result.and_then(|()| pair_brackets(&mut unit.tokens, At(0), &unit.names)) {
        report.errors.push(*error);
    }
    report.errors.is_empty().then_some(unit)
}

/// The same as text, with its pragmas.
pub fn preprocessed_text<'s>(
    sources: &mut Sources<'s>,
    input: &Input<'_, 's>,
    markers: LineMarkers,
    report: &mut Report,
) -> Option<Vec<u8>> {
    let mut preprocessor = Preprocessor::new(sources, input, report, true);
    if let Err(error) = preprocessor.read_program() {
        preprocessor.report.errors.push(*error);
    }
    preprocessor.report.errors.is_empty().then(|| preprocessor.print(markers))
}

impl Preprocessor<'_, '_> {
    fn read_program(&mut self) -> Result<()> {
        let end = self.open_main()?;
        let mut options = Vec::new();
        for (name, body) in self.input.macros {
            let line = match body {
                Some(body) => format!("#define {name} {body}"),
                None => format!("#undef {name}"),
            };
            // The comment keeps a final backslash from joining two lines.
            options.extend(line.replace('\n', " ").bytes().chain(*b" /**/\n"));
        }
        for header in self.input.prelude {
            options.extend(format!("#include <{header}>\n").bytes());
        }
        for path in self.input.includes {
            options.extend([b"#include \"", path.as_os_str().as_encoded_bytes(), b"\"\n"].concat());
        }
        if !options.is_empty() {
            self.open_text("<command line>", options)?;
        }
        self.expand_to_end(end)
    }

    fn read_name_expressions(&mut self) -> Result<()> {
        for expression in self.input.name_expressions {
            self.unit.name_expressions.push(At::new(self.unit.tokens.len()));
            self.open_files.clear();
            self.open_text("<name expression>", expression.clone().into_bytes())?;
            let end = Loc::new(self.lex(|lexer, _| lexer.base).index() + expression.len());
            self.expand_to_end(end)?;
        }
        Ok(())
    }

    fn expand_to_end(&mut self, end: Loc) -> Result<()> {
        self.expand_files()?;
        self.unit.tokens.push(Token::new(Kind::End, Name::NONE, end));
        Ok(())
    }
}
