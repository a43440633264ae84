//! A module that is printed and parsed again has the same text, and compiles to the same bytes.

use wavesmith::{Compiler, Emit, Options, Source};
use wavesmith_ir::{Details, Module, parse};
use wavesmith_isa::Target;
use wavesmith_llvm_reader::Reader;
use wavesmith_support::Loc;

use crate::stages::{self, Recorder};

fn through_text(module: &Module) -> Module {
    let details = Details { facts: true, locations: true };
    let text = module.display(details).to_string();
    let parsed = parse(&text).unwrap_or_else(|error| panic!("{error} at {} of\n{text}", error.loc));
    assert_eq!(parsed.display(details).to_string(), text);
    parsed
}

#[test]
fn before_and_after_the_middle_end() {
    let mixed = include_str!("../../../llvm-reader/tests/data/mixed.ll").to_owned();
    let kernels = (0..40).map(|seed| crate::generate::kernel(seed, &[]));
    for (source, cpu) in kernels.chain([mixed]).zip(["gfx1100", "gfx942"].iter().cycle()) {
        let target = Target::new(cpu, "").unwrap();
        let module = Reader::default().read(source.as_bytes(), Loc(0)).unwrap();
        let from_raw_text = stages::compile(through_text(&module), &target).unwrap();
        let optimized = stages::optimize(module, &target).unwrap();
        let [expected, from_legal_text] = [&optimized, &through_text(&optimized)]
            .map(|module| stages::generate(module, &target, &mut Recorder::default()).unwrap());
        assert!(from_raw_text == expected && from_legal_text == expected, "the code differs for\n{source}");
    }
}

#[test]
fn what_print_after_shows_compiles_to_the_same_object() {
    let sources = [
        Source::new("saxpy.cl", include_str!("../../../../examples/saxpy.cl")),
        Source::new("kernels.hip", include_str!("../../src/cli/selftest/kernels.hip")),
        Source::new("softmax.hip", include_str!("../../../../examples/softmax.hip")),
    ];
    for source in sources {
        let options = Options::new().emit(Emit::Object).print_after("inline");
        let output =
            Compiler::new().compile(&source, &wavesmith::Target::new("gfx1100").unwrap(), &options).unwrap();
        let module = parse(output.trace()).unwrap();
        assert!(stages::compile(module, &Target::new("gfx1100", "").unwrap()).unwrap() == output.bytes());
    }
}
