//! The table of debug locations.

use wavesmith_support::{Diagnostic, InlinedCall, Loc, Locations, Position, PositionId, SourceScope};

fn locate(table: &mut Locations, offset: u32, function: &str, line: u32) -> Loc {
    let scope = table.intern_scope(SourceScope { file: "k.hip".into(), function: function.into() });
    let position = table.intern_position(Position { scope, line, column: 1, inlined_at: PositionId::NONE });
    table.with_position(Loc(offset), position)
}

fn chain(table: &Locations, loc: Loc) -> Vec<(&str, u32)> {
    table.chain(loc).map(|position| (&*table.scope(position.scope).function, position.line)).collect()
}

#[test]
fn instructions_of_one_line_share_a_position_and_keep_their_offsets() {
    let mut table = Locations::default();
    let first = locate(&mut table, 10, "f", 3);
    let second = locate(&mut table, 20, "f", 3);
    assert_eq!(locate(&mut table, 10, "f", 3), first);
    assert_eq!(table.position(first), table.position(second));
    assert_eq!([first, second, Loc(7), Loc::NONE].map(|loc| table.offset(loc).0), [10, 20, 7, u32::MAX]);
    let error = table.point_at_input(Diagnostic::error(first, "wrong").note(second, "because"));
    assert_eq!((error.loc, error.notes[0].0), (Loc(10), Loc(20)));
}

#[test]
fn inlining_extends_the_outer_end_of_a_chain() {
    let mut table = Locations::default();
    let leaf = locate(&mut table, 10, "leaf", 1);
    let call_of_leaf = locate(&mut table, 20, "middle", 2);
    let call_of_middle = locate(&mut table, 30, "kernel", 3);
    let once = InlinedCall::new(&mut table, call_of_leaf).relocate(leaf);
    let mut outer = InlinedCall::new(&mut table, call_of_middle);
    let twice = outer.relocate(once);
    let unplaced = outer.relocate(Loc(15));
    assert_eq!(chain(&table, twice), [("leaf", 1), ("middle", 2), ("kernel", 3)]);
    assert_eq!(chain(&table, unplaced), [("kernel", 3)]);
    assert_eq!([twice, unplaced].map(|loc| table.offset(loc)), [Loc(10), Loc(15)]);
}

#[test]
fn importing_keeps_chains() {
    let mut library = Locations::default();
    let leaf = locate(&mut library, 10, "leaf", 1);
    let call = locate(&mut library, 20, "middle", 2);
    let inlined = InlinedCall::new(&mut library, call).relocate(leaf);
    let mut table = Locations::default();
    locate(&mut table, 5, "kernel", 9);
    let translate = table.import(&library);
    assert_eq!(chain(&table, translate(inlined)), [("leaf", 1), ("middle", 2)]);
    assert_eq!(table.offset(translate(inlined)), Loc(10));
    assert_eq!([Loc(4), Loc::NONE].map(translate), [Loc(4), Loc::NONE]);
}
