//! HIP's calls, by topic.

#[macro_use]
mod call;
mod copies;
mod device;
mod errors;
mod graphs;
mod launch;
mod memory;
mod modules;
mod occupancy;
mod pointers;
mod streams;
mod textures;
