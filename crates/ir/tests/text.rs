//! The text form. `everything.ir` has every opcode, payload and property, written as the printer writes it.

use wavesmith_ir::{Details, Opcode, Value, parse, verify_locations};
use wavesmith_support::Loc;

const EVERYTHING: &str = include_str!("everything.ir");
const ALL_DETAILS: Details = Details { facts: true, locations: true };

#[test]
fn a_module_prints_as_it_was_read() {
    let printed = parse(EVERYTHING).unwrap().display(ALL_DETAILS).to_string();
    for (printed, read) in printed.lines().zip(EVERYTHING.lines()) {
        assert_eq!(printed, read);
    }
    assert_eq!(printed.len(), EVERYTHING.len());
}

#[test]
fn names_and_spacing_are_free_and_details_are_optional() {
    let text = "; A comment.\nfn0 = function \"f\" (i8)->(i8)\nb0(v70: i8 [1..2]):\n\n v3: i8 = add v70,i8 255 ; More.
        return v3 at \"k.hip\":1:1 in \"f\"";
    let expected = "fn0 = function \"f\" (i8) -> (i8)\nb0(v0: i8):\n  v1: i8 = add v0, i8 -1\n  return v1\n";
    assert_eq!(parse(text).unwrap().to_string(), expected);
}

#[test]
fn errors_point_at_their_cause() {
    let cases = [
        ("v1: i32 = ^frobnicate v0", "expected an instruction, found `frobnicate`"),
        ("v1: i32 = add v0, ^v9", "`v9` is not defined"),
        ("^v0: i32 = add v0, v0", "`v0` is defined twice"),
        ("^v1: i32 = add v0 at \"k\":1:1 in \"f\"", "the operands do not suit `add` of i32"),
        ("^v1: i32 = add v0, v0, v0, v0", "`add` has too many operands"),
        ("v1: i8 = add i8 ^256, i8 0", "expected a value or a constant of type i8, found `256`"),
        ("v1: ^i32x4097 = freeze v0", "expected a type, found `i32x4097`"),
        ("v1: i32 = @^nothing", "expected an intrinsic, found `nothing`"),
        ("v1: i32 = load p1 0 align ^3", "an alignment is a power of two, and here at most 32768"),
        ("v1: i32 = abs v0 ^v0", "expected the end of the line, found `v0`"),
        ("^call fn7 at \"k\":1:1 in \"f\"", "this refers to something that is not declared"),
        ("^jump b0(v0)\nb1:", "no edge can lead to `b0`"),
        ("^jump b1(v0)\nb1:", "the arguments do not suit the parameters of `b1`"),
        ("jump b1\n^b2:", "expected `b1`, found `b2`"),
        ("^return v0\nb1:", "this does not return the function's results"),
        ("return at ^\"k", "this string does not end"),
    ];
    for (line, message) in cases {
        let marked = format!("fn0 = function \"f\" (i32)\nb0(v0: i32):\n{line}\nreturn\n");
        let error = parse(&marked.replace('^', "")).unwrap_err();
        assert_eq!((&*error.message, Some(error.loc.index())), (message, marked.find('^')), "{line}");
    }
}

/// The text is either refused at a place within it, or it prints and parses back.
fn check_damaged(text: &str) {
    match parse(text) {
        Err(error) => assert!(error.loc.index() <= text.len(), "{error} has no place in\n{text}"),
        Ok(module) => {
            let printed = module.display(ALL_DETAILS).to_string();
            let again = parse(&printed).unwrap_or_else(|error| panic!("{error} in\n{printed}"));
            assert_eq!(again.display(ALL_DETAILS).to_string(), printed);
        }
    }
}

#[test]
fn damaged_text_never_panics() {
    let replacements = ["", "_", "0", "4294967295", "\n", "\"", "\\", "é", "void", "v0", "b9"];
    let word_starts = EVERYTHING.match_indices([' ', '(', '=']).map(|(offset, _)| offset + 1);
    for (index, start) in word_starts.enumerate() {
        let (before, rest) = EVERYTHING.split_at(start);
        let after = rest.trim_start_matches(|character: char| character.is_ascii_alphanumeric());
        check_damaged(before);
        check_damaged(&format!("{before}{}{after}", replacements[index % replacements.len()]));
    }
}

#[test]
fn the_verifier_misses_no_lost_location() {
    let mut module = parse("fn0 = function \"f\" ()\nb0:\nv0: i32 = abs 1\nreturn").unwrap();
    let body = &mut module.functions[0].body;
    assert_eq!(verify_locations(body, &module.locations), Ok(()));
    assert_eq!(body[Value(1)].op, Opcode::Abs);
    // The second is an entry of some other module's table.
    for loc in [Loc::NONE, Loc(1 << 31)] {
        body[Value(1)].loc = loc;
        let fault = verify_locations(body, &module.locations).unwrap_err();
        assert_eq!(fault, "`v0: i32 = abs 1` has lost its source location");
    }
}
