use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wavesmith_asm::listing;
use wavesmith_isa::Os;
use wavesmith_object::{Object, SectionId};

use super::{object, run, target, text_bytes};

const TARGETS: [&str; 12] = [
    "gfx600",
    "gfx700",
    "gfx803",
    "gfx908",
    "gfx90a",
    "gfx950",
    "gfx1010",
    "gfx1030/+wavefrontsize64",
    "gfx1100",
    "gfx1151",
    "gfx1201",
    "gfx1250",
];

fn known_lines() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("encodings.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ').and_then(|(cpu, rest)| Some((cpu, rest.split_once(' ')?.1))))
}

fn lists_and_assembles_back(cpu: &str, code: Vec<u8>) {
    let mut original = Object::new(target(cpu), Os::Hsa, Object::DEFAULT_VERSION);
    original[SectionId::TEXT].bytes = code;
    let text = listing(&original);
    assert!(
        text_bytes(cpu, &text) == original[SectionId::TEXT].bytes,
        "{cpu}: {:02x?}\n{text}",
        original[SectionId::TEXT].bytes
    );
}

/// Most bits are clear, as in real instructions, but for those that choose a format and an opcode.
fn word() -> impl Strategy<Value = u32> {
    (any::<[u32; 3]>(), prop_oneof![Just(0), Just(0xffff_0000), Just(u32::MAX)])
        .prop_map(|([a, b, c], dense)| a & (b & c | dense))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_listing_of_any_code_assembles_back_to_it(words in prop::collection::vec(word(), 0..60)) {
        for cpu in TARGETS {
            lists_and_assembles_back(cpu, words.iter().flat_map(|word| word.to_le_bytes()).collect());
        }
    }

    #[test]
    fn so_does_that_of_a_known_instruction_with_any_fields(flips in prop::collection::vec(0..128usize, 1..4)) {
        for (cpu, line) in known_lines() {
            let mut code = text_bytes(cpu, line);
            let bits = 8 * code.len();
            flips.iter().for_each(|flip| code[flip % bits / 8] ^= 1 << (flip % 8));
            lists_and_assembles_back(cpu, code);
        }
    }

    #[test]
    fn damaged_text_gives_errors_inside_it_and_no_panic(edits in prop::collection::vec((any::<usize>(), 0..4usize, "[ -~\né]{0,3}"), 1..4)) {
        let macros = ".macro m a, b=2\n.irp x, \\a, \\b\n.if \\x\n.byte '\\n', \\x /* c */\n.endif\n.endr\n.endm\n1: m 1\n.quad 1b-.";
        for (cpu, text) in known_lines().chain([("gfx1100", include_str!("../../../../examples/scale.s")), ("gfx900", macros)]) {
            let mut characters: Vec<char> = text.chars().collect();
            for (at, removed, added) in &edits {
                let at = at % (characters.len() + 1);
                characters.splice(at..(at + removed).min(characters.len()), added.chars());
            }
            let text = String::from_iter(characters);
            prop_assert!(run(target(cpu), &text).errors.iter().all(|error| error.loc.index() <= text.len()), "{text}");
        }
    }

    #[test]
    fn a_damaged_object_lists_and_links_without_a_panic(edits in prop::collection::vec(any::<(usize, u8)>(), 1..6)) {
        let original = object("gfx1100", include_str!("../../../../examples/scale.s"));
        for mut file in [original.write_relocatable(), original.write_hsaco().unwrap()] {
            let len = file.len();
            edits.iter().for_each(|(at, byte)| file[at % len] = *byte);
            if let Ok(damaged) = Object::read(&file) {
                prop_assert!(listing(&damaged).contains(".amdgcn_target"));
                let mut all = Object::new(damaged.target, damaged.os, damaged.version);
                _ = all.merge(&damaged).and_then(|_| all.write_hsaco());
            }
        }
    }
}
