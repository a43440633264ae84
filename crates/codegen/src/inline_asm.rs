//! Fills in the operands of an inline assembly statement and assembles it.

use wavesmith_support::{Result, bail};

use crate::finish::encode::Encoder;
use crate::mir::AsmCall;

pub fn assemble(call: &AsmCall, _encoder: &mut Encoder<'_>) -> Result<()> {
    bail!(call.loc, "inline assembly is not supported yet")
}
