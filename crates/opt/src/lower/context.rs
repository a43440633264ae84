//! What every expansion needs. The other modules here each add the methods for one kind of operation.

use wavesmith_ir_build::Builder;

use crate::env::Env;

pub struct Lower<'a> {
    pub b: &'a mut Builder,
    pub env: &'a Env,
}
