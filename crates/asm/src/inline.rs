//! Assembly within a compiled program: its statements, and the text at its top level.
//!
//! Each piece is assembled apart, so its labels are its own and the compiler may copy it. Only macros,
//! and symbols that are set to numbers, pass from one piece to the next.

use rustc_hash::FxHashMap;
use wavesmith_isa::Os;
use wavesmith_isa::{Inst, Target};
use wavesmith_object::{Metadata, Object, Relocation, SectionId};
use wavesmith_support::{Loc, Result, bail_unsupported};

use crate::assembler::{Assembler, Assembly, Settings};
use crate::input::Text;
use crate::macros::Macros;

/// The code of one statement.
#[derive(Clone, Debug, Default)]
pub struct Snippet {
    pub code: Vec<u8>,
    /// Each with its offset in `code`. Data such as `.long` is not among them.
    pub instructions: Vec<(usize, Inst)>,
    /// With the name of each one's symbol, which the snippet does not define.
    pub relocations: Vec<(Relocation, String)>,
}

/// What the pieces so far have defined for later ones.
#[derive(Clone, Default)]
pub struct Definitions {
    macros: Macros,
    numbers: FxHashMap<String, i64>,
}

impl std::fmt::Debug for Definitions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Definitions").field("numbers", &self.numbers).finish_non_exhaustive()
    }
}

impl Definitions {
    /// Assembles the text at the top level of a module, which may define functions and data.
    pub fn assemble_module(&mut self, text: &str, target: &Target, os: Os) -> Result<Object> {
        let assembly = self.run(text, &Settings::new(*target, os));
        let object = checked(assembly, text, Loc::NONE, "file-scope assembly")?.object;
        if !matches!(object.metadata, Metadata::None) {
            bail_unsupported!(
                Loc::NONE,
                "file-scope assembly cannot hold metadata; assemble it as a file and link it"
            );
        }
        Ok(object)
    }

    /// Assembles a statement whose operands are already substituted.
    pub fn assemble_statement(&mut self, text: &str, loc: Loc, target: &Target, os: Os) -> Result<Snippet> {
        let settings = Settings { keep_instructions: true, ..Settings::new(*target, os) };
        let assembly = self.run(text, &settings);
        let Assembly { mut object, instructions, .. } = checked(assembly, text, loc, "inline assembly")?;
        let relocations = std::mem::take(&mut object[SectionId::TEXT].relocations);
        let refers_inside = relocations.iter().any(|relocation| object[relocation.symbol].section.is_some());
        if refers_inside || object.sections[1..].iter().any(|section| section.size() != 0) {
            bail_unsupported!(
                loc,
                "inline assembly can add only to its function's code, and cannot take its own labels' addresses"
            );
        }
        Ok(Snippet {
            relocations: relocations
                .into_iter()
                .map(|relocation| (relocation, object[relocation.symbol].name.clone()))
                .collect(),
            instructions: instructions.into_iter().map(|placed| (placed.bytes.start, placed.inst)).collect(),
            code: std::mem::take(&mut object[SectionId::TEXT].bytes),
        })
    }

    /// Takes a statement's definitions, and ignores its code and its errors.
    pub fn skim(&mut self, text: &str, target: &Target, os: Os) {
        self.run(text, &Settings::new(*target, os));
    }

    fn run(&mut self, text: &str, settings: &Settings) -> Assembly {
        let mut assembler = Assembler::new(settings, None);
        assembler.macros = std::mem::take(&mut self.macros);
        assembler.macros.start_piece();
        assembler.blames_calls = true;
        assembler.symbols.inherited = std::mem::take(&mut self.numbers);
        assembler.read(Text::file(text, Loc::new(0)));
        self.macros = std::mem::take(&mut assembler.macros);
        self.numbers = assembler.symbols.take_numbers();
        assembler.finish()
    }
}

/// The text is not a file's, so its first error is put at `loc` and quotes its line.
fn checked(mut assembly: Assembly, text: &str, loc: Loc, what: &str) -> Result<Assembly> {
    let Some(mut error) = std::mem::take(&mut assembly.errors).into_iter().next() else {
        return Ok(assembly);
    };
    let offset = error.loc.index().min(text.len());
    let start = text.as_bytes()[..offset].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
    let line = text[start..].lines().next().unwrap_or_default().trim();
    error.notes.retain(|(loc, _)| loc.is_none());
    error.notes.insert(0, (Loc::NONE, format!("in the {what} `{line}`")));
    error.loc = loc;
    Err(error.into())
}
