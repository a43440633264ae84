//! Internal to wavesmith, with no stable interface: the assembler and the listing writer.

mod assembler;
mod cursor;
mod descriptor;
mod directive;
mod explain;
mod expression;
mod fixup;
mod input;
mod instruction;
mod listing;
mod operand;
mod symbols;

pub use assembler::{Assembly, Placed, Settings};
pub use descriptor::{allocated_vgprs, kernel_target};
pub use explain::explain;
pub use listing::listing;

use wavesmith_isa::{Inst, Target};
use wavesmith_object::{Os, Relocation, SectionId};
use wavesmith_support::{Loc, Result, Sources, bail};

use assembler::Assembler;
use cursor::{Cursor, Origin};
use input::Text;

/// Assembles the file that starts at `base` in `sources`, to which included files are added.
pub fn assemble(sources: &mut Sources, base: Loc, settings: &Settings) -> Result<Assembly> {
    let text = Text::decode(sources.find(base).map_or(&[], |(file, _)| &file.bytes), base);
    Ok(Assembler::new(settings, Some(sources)).run(text))
}

/// The runtime and target id that a file names with `.amdgcn_target`, and the wave size of its first kernel.
pub fn named_target(text: &str) -> Option<(Os, String, Option<u32>)> {
    let argument = |directive: &str| {
        let mut lines =
            text.split(['\n', '\r']).map(|line| Cursor::new(line, Origin { start: Loc::NONE, len: 0 }));
        lines.find_map(|mut line| (line.any_word() == directive).then_some(line))
    };
    let name = argument(".amdgcn_target")?.text_string().ok()?;
    let (os, id) = directive::split_target_name(&name)?;
    let wave32 = argument(".amdhsa_wavefront_size32").and_then(|mut line| line.any_word().parse::<u8>().ok());
    Some((os, id.into(), wave32.map(|wave32| if wave32 == 0 { 64 } else { 32 })))
}

/// The code of one piece of inline assembly.
#[derive(Clone, Debug, Default)]
pub struct Snippet {
    pub code: Vec<u8>,
    /// Each with its offset in `code`. Data such as `.long` is not among them.
    pub instructions: Vec<(usize, Inst)>,
    /// With the name of each one's symbol, which the snippet does not define.
    pub relocations: Vec<(Relocation, String)>,
}

/// Assembles inline assembly, whose operands are already substituted. Labels are private to it.
///
/// The text is not a file's, so an error is put at `loc` and quotes its line.
pub fn assemble_snippet(text: &str, loc: Loc, target: &Target) -> Result<Snippet> {
    let settings = Settings { keep_instructions: true, ..Settings::new(*target, Os::Hsa) };
    let Assembly { mut object, errors, instructions, .. } =
        Assembler::new(&settings, None).run(Text::file(text, Loc::new(0)));
    if let Some(mut error) = errors.into_iter().next() {
        let offset = error.loc.index().min(text.len());
        let start =
            text.as_bytes()[..offset].iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let line = text[start..].lines().next().unwrap_or_default().trim();
        error.notes.retain(|note| note.0.is_none());
        error.notes.insert(0, (Loc::NONE, format!("in the inline assembly `{line}`")));
        error.loc = loc;
        return Err(error.into());
    }
    let relocations = std::mem::take(&mut object[SectionId::TEXT].relocations);
    let refers_inside = relocations.iter().any(|relocation| object[relocation.symbol].section.is_some());
    if refers_inside || object.sections[1..].iter().any(|section| section.size() != 0) {
        bail!(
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
