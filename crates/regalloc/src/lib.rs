//! Internal to wavesmith, with no stable interface: register allocation.
//!
//! It assumes scheduled machine IR with its liveness. It guarantees that every unit has a register of its bank,
//! that tuples are consecutive and aligned, and that no live value is overwritten. Two checkers, which share no
//! data with the allocator, confirm that under `--verify`.
//!
//! 1. `webs` builds live ranges and coalesces copies, so that accumulators and loop variables never move. A *web*
//!    is a tuple together with everything that was coalesced into it.
//! 2. `colour` gives each web registers for its whole life, one bank at a time.
//! 3. `spill` takes over a bank whose registers do not suffice for that.

mod allocator;
mod check;
mod colour;
mod environment;
#[cfg(test)]
mod file_tests;
mod register;
mod spill;
mod webs;

pub use self::allocator::{Allocator, Failure};
pub use self::environment::{Environment, Estimate};
