//! Control flow: carries out the plan of [`crate::analysis::flow`], and makes loops over the lanes of a wave.

pub mod branch;
pub mod live_lanes;
pub mod params;
pub mod waterfall;
