//! Keeps the listings of `docs/walkthrough.md` true. `UPDATE_DOCS=1` rewrites them.

use std::fs;

use similar::{Change, DiffOp, TextDiff};
use wavesmith::{Compiler, Emit, Options, Source, Target};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/walkthrough.md");
const KERNEL: &str = include_str!("../../../../examples/decay.ll");

/// The lines that differ, each with one line around it.
fn changes(before: &str, after: &str) -> String {
    let diff = TextDiff::from_lines(before, after);
    let line = |change: Change<&str>| format!("{}{}", change.tag(), change.value());
    let stretch = |operations: &Vec<DiffOp>| -> String {
        operations.iter().flat_map(|operation| diff.iter_changes(operation)).map(line).collect()
    };
    Vec::from_iter(diff.grouped_ops(1).iter().map(stretch)).join("   ...\n")
}

#[test]
fn the_walkthrough_shows_what_the_compiler_prints() {
    let options = Options::new().print_after("all").emit(Emit::Assembly);
    let target = Target::new("gfx1100").unwrap();
    let output = Compiler::new().compile(&Source::new("decay.ll", KERNEL), &target, &options).unwrap();
    let passes: Vec<_> = output.trace().split("; after ").filter_map(|part| part.split_once('\n')).collect();
    let position = |pass: &str| passes.iter().position(|(name, _)| *name == pass).expect(pass);
    let printed = |index: usize| passes[index].1.trim_end().to_owned() + "\n";
    let listing = String::from_utf8(output.bytes().into()).unwrap();
    let instructions =
        listing.split_once("decay:\n").unwrap().1.split_inclusive("s_endpgm\n").next().unwrap();

    // Each listing follows a comment that says what it holds.
    let old = fs::read_to_string(PAGE).unwrap();
    let mut parts = old.split("<!-- ");
    let mut new = parts.next().unwrap().to_owned();
    for part in parts {
        let (subject, block) = part.split_once(" -->\n").unwrap();
        let (opening, block) = block.split_once('\n').unwrap();
        let (_, rest) = block.split_once("```").unwrap();
        let body = if let Some(pass) = subject.strip_prefix("after ") {
            printed(position(pass))
        } else if let Some(pass) = subject.strip_prefix("changed by ") {
            changes(&printed(position(pass) - 1), &printed(position(pass)))
        } else {
            instructions.replace('\t', "")
        };
        assert!(!body.is_empty(), "nothing is {subject}");
        new += &format!("<!-- {subject} -->\n{opening}\n{body}```{rest}");
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(PAGE, &new).unwrap();
    } else {
        assert!(
            new == old,
            "the page is out of date; run this test with UPDATE_DOCS=1, and check its sentences"
        );
    }
}
