//! Runs `data/groups.cl`, in which each work-item compares each group function with a plain loop.

use wavesmith::Launch;

use crate::{compile, words};

const TEXT: &str = include_str!("../data/groups.cl");

fn run(chip: &str, ty: &str) {
    let code = compile("groups.cl", TEXT, chip, &["-cl-std=CL2.0", &format!("-DT={ty}")]);
    // The last wave of each is partial.
    for block in [[7, 1, 1], [5, 7, 3]] {
        let mut failed_lines = [0; 4 * 256];
        let launch = Launch::new().strict(true).races(true).block(block).buffer(&mut failed_lines);
        launch.run(&code).unwrap_or_else(|error| panic!("{chip} {ty}: {error}"));
        let failed: Vec<_> =
            words(&failed_lines).into_iter().zip(TEXT.lines()).filter(|it| it.0 != 0).collect();
        assert!(failed.is_empty(), "{chip} {ty} {block:?}: {failed:#?}");
    }
}

#[test]
fn every_way_to_cross_lanes_gives_the_same_values() {
    for chip in ["gfx700", "gfx803", "gfx942", "gfx1030 +wavefrontsize64", "gfx1100", "gfx1201"] {
        run(chip, "int");
    }
}

#[test]
fn every_width_of_number_crosses_lanes() {
    for ty in ["uchar", "short", "ulong", "half", "float", "double"] {
        run("gfx1100", ty);
    }
}
