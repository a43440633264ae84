//! `!dbg` becomes interned locations, from text and from bitcode alike.

use wavesmith_ir::{Module, Opcode};
use wavesmith_llvm_reader::Reader;
use wavesmith_support::Loc;

const TEXT: &str = include_str!("data/located.ll");
const BITCODE: &[u8] = include_bytes!("data/located.bc");

fn read(input: &[u8], with_locations: bool) -> Module {
    let mut reader = Reader::default();
    reader.set_debug_locations(with_locations);
    reader.read(input, Loc(1000)).unwrap()
}

fn locs(module: &Module) -> impl Iterator<Item = (Opcode, Loc)> {
    module.functions.iter().flat_map(|function| &function.body.insts).map(|inst| (inst.op, inst.loc))
}

/// The chain of the first instruction with this opcode.
fn chain(module: &Module, wanted: Opcode) -> Vec<String> {
    let (_, loc) = locs(module).find(|&(op, _)| op == wanted).unwrap();
    let chain = module.locations.chain(loc).map(|position| {
        let scope = module.locations.scope(position.scope);
        format!("{} {}:{}:{}", scope.function, scope.file, position.line, position.column)
    });
    chain.collect()
}

#[test]
fn each_instruction_gets_the_position_of_its_statement() {
    for input in [TEXT.as_bytes(), BITCODE] {
        let module = read(input, true);
        assert_eq!(chain(&module, Opcode::Mul), ["square /include/math.h:3:12", "scaled /src/k.hip:10:10"]);
        assert_eq!(chain(&module, Opcode::UDiv), ["scaled /src/k.hip:10:20"]);
        assert_eq!(chain(&module, Opcode::Return), ["scaled /src/k.hip:10:20"]);
        assert_eq!(chain(&module, Opcode::Call), ["kernel /src/k.hip:21:12"]);
        assert_eq!(chain(&module, Opcode::Store), ["kernel /include/math.h:40:5"]);
        assert_eq!(chain(&module, Opcode::Switch), ["kernel /src/k.hip:22:5"]);
        assert!(chain(&module, Opcode::Intrinsic).is_empty());
    }
}

#[test]
fn offsets_stay_and_nothing_is_interned_unless_asked_for() {
    for input in [TEXT.as_bytes(), BITCODE] {
        let plain = read(input, false);
        let located = read(input, true);
        assert!(plain.locations.is_empty());
        assert!(locs(&located).map(|(op, loc)| (op, located.locations.offset(loc))).eq(locs(&plain)));
    }
}

#[test]
fn cycles_in_debug_information_end() {
    let text = TEXT
        .replace("column: 10, scope: !10)", "column: 10, scope: !10, inlinedAt: !22)")
        .replace("!DILexicalBlock(scope: !13", "!DILexicalBlock(scope: !15");
    let module = read(text.as_bytes(), true);
    assert_eq!(chain(&module, Opcode::Mul).len(), 2);
    assert_eq!(chain(&module, Opcode::Call), [" /src/k.hip:21:12"]);
}
