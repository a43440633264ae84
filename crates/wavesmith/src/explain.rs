//! What the instruction table knows about one instruction.

use crate::{Error, ErrorKind};

/// Describes the instructions that some processor spells `mnemonic`: their operands, and their
/// spelling and encoding on each processor. The text is for people, and its layout may change.
pub fn explain(mnemonic: &str) -> Result<String, Error> {
    wavesmith_asm::explain(mnemonic).map_err(|nearest| {
        Error::new(ErrorKind::Input, format!("unknown instruction '{mnemonic}'; did you mean '{nearest}'?"))
    })
}
