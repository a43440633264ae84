//! `wavesmith explain`.

use super::{Reported, output};

/// Show an instruction's operands, and its encoding on each processor
#[derive(clap::Args)]
pub struct Arguments {
    /// Any processor's mnemonic, such as v_add_u32
    name: String,
}

pub fn run(arguments: &Arguments) -> Result<(), Reported> {
    Ok(output::write("-".as_ref(), wavesmith::explain(&arguments.name)?.as_bytes())?)
}
