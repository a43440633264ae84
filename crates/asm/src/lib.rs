//! Internal to wavesmith, with no stable interface: the assembler and the listing writer.
//!
//! - The assembler reads each line once. No instruction changes size later, so a label's offset is known as
//!   soon as it is read. Fields that name a later symbol are filled in at the end of the file.
//! - An error costs only its own line, and all errors are reported together.
//! - Which instructions exist, and how they are encoded, comes from `wavesmith_isa` alone.
//! - A listing assembles to the very same sections. What instructions cannot reproduce is written as data.
//! - Macros, repetitions, includes and expressions all have limits, so no input runs for ever.

mod assembler;
mod cursor;
mod deferred;
mod descriptor;
mod directive;
mod explain;
mod expression;
mod fixup;
mod inline;
mod input;
mod instruction;
mod line_table;
mod listing;
mod macros;
mod operand;
mod operator;
mod symbols;

pub use assembler::{Assembly, Placed, Settings};
pub use descriptor::{allocated_vgprs, kernel_target};
pub use explain::explain;
pub use inline::{Definitions, Snippet};
pub use listing::listing;

use wavesmith_isa::Os;
use wavesmith_support::{Loc, Result, Sources};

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
