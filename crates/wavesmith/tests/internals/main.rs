//! Properties of the IR that only a whole compilation can show.

#[allow(dead_code)]
#[path = "../../../opt/tests/random/generate.rs"]
mod generate;
mod line_tables;
mod locations;
mod round_trip;
mod stages;
