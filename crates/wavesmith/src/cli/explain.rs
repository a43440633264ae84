//! `wavesmith explain`.

use super::output;
use super::status::Reported;

/// Describe an instruction, a builtin or an intrinsic, and the processors that have it
#[derive(clap::Args)]
pub struct Arguments {
    /// Any processor's mnemonic, such as v_add_u32, or a __builtin_amdgcn_… or llvm.amdgcn.… name
    name: String,
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    Ok(output::print(wavesmith::explain(&arguments.name)?)?)
}
