//! What the back end makes of one function.

use wavesmith_mir::Frame;
use wavesmith_mir::inputs::Inputs;

use crate::encode::Encoded;
use crate::registers::Usage;

/// One function's machine code, and what it needs to run.
pub struct Compiled {
    pub(crate) encoded: Encoded,
    pub(crate) usage: Usage,
    pub(crate) frame: Frame,
    pub(crate) inputs: Inputs,
}
