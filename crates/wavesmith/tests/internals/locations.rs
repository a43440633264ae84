//! Debug locations last from `!dbg` to machine code, and never change the code.

use std::collections::BTreeSet;

use wavesmith_ir::Module;
use wavesmith_isa::Target;
use wavesmith_llvm_reader::Reader;
use wavesmith_object::Object;
use wavesmith_support::Loc;

use crate::stages::{self, Recorder};

const LOCATED: &str = include_str!("../../../llvm-reader/tests/data/located.ll");

fn read(text: &str, with_locations: bool) -> Module {
    let mut reader = Reader::default();
    reader.set_debug_locations(with_locations);
    reader.read(text.as_bytes(), Loc(0)).unwrap()
}

fn lines(module: &Module, loc: Loc) -> Vec<u32> {
    module.locations.chain(loc).map(|position| position.line).collect()
}

#[test]
fn a_chain_lasts_through_inlining_and_every_pass() {
    for cpu in ["gfx1100", "gfx942"] {
        let target = Target::new(cpu, "").unwrap();
        let module = stages::optimize(read(LOCATED, true), &target).unwrap();
        let mut recorder = Recorder { is_recording: true, ..Recorder::default() };
        stages::generate(&module, &target, &mut recorder).unwrap();
        assert!(recorder.listings.iter().any(|&(pass, _)| pass == "hazards"));
        for (pass, listing) in recorder.listings.iter().filter(|&&(pass, _)| pass != "encode") {
            let chains_of = |mnemonic: &str| -> BTreeSet<Vec<u32>> {
                let locs = listing.lines().filter(|line| line.contains(mnemonic)).map(|line| {
                    let number = line.split(' ').find_map(|word| word.strip_prefix("at:")).unwrap();
                    Loc(number.parse().unwrap())
                });
                locs.map(|loc| lines(&module, loc)).collect()
            };
            // The square was inlined by the producer and then by us. The other products belong to the division.
            assert_eq!(chains_of("v_mul_lo_u32"), [vec![3, 10, 21], vec![10, 21]].into(), "after {pass}");
            assert_eq!(chains_of("v_rcp_"), [vec![10, 21]].into(), "after {pass}");
            assert_eq!(chains_of("global_store"), [vec![40]].into(), "after {pass}");
        }
    }
}

/// Gives every statement of a random kernel a line of its own.
fn with_debug_locations(kernel: &str) -> String {
    let mut text = String::new();
    for (line, number) in kernel.lines().zip(1..) {
        text += line;
        if line.contains(" = ") && line.trim_start().starts_with('%') {
            text += &format!(", !dbg !DILocation(line: {number}, scope: !9000)");
        }
        text.push('\n');
    }
    text + "!9000 = distinct !DISubprogram(name: \"kernel\")\n"
}

/// The listing of everything else in an object.
fn without_debug_sections(file: &[u8]) -> String {
    let mut object = Object::read(file).unwrap();
    for section in object.sections.iter_mut().filter(|section| section.name.starts_with(".debug_")) {
        section.bytes.clear();
        section.relocations.clear();
    }
    wavesmith_asm::listing(&object)
}

#[test]
fn locations_do_not_change_the_code() {
    let kernels = (0..40).map(|seed| with_debug_locations(&crate::generate::kernel(seed, &[])));
    for (text, cpu) in kernels.chain([LOCATED.to_owned()]).zip(["gfx1100", "gfx942"].iter().cycle()) {
        let target = Target::new(cpu, "").unwrap();
        let located = read(&text, true);
        assert!(!located.locations.is_empty());
        let [with, without] = [located, read(&text, false)]
            .map(|module| without_debug_sections(&stages::compile(module, &target).unwrap()));
        assert!(with == without, "the code differs for\n{text}");
    }
}

#[test]
fn an_error_in_inlined_code_points_at_the_same_place() {
    let sine = "%wide = uitofp i32 %x to double
        %sine = call double @llvm.sin.f64(double %wide), !dbg !20
        %product = fptoui double %sine to i32";
    let text = LOCATED.replace("%product = mul i32 %x, %x", sine);
    let mut module = read(&text, true);
    let target = Target::new("gfx1100", "").unwrap();
    wavesmith_opt::Optimizer::prepare(&mut module, &mut Recorder::default());
    let error = stages::optimize(module.clone(), &target).unwrap_err();
    assert_eq!(lines(&module, error.loc), [3, 10, 21]);
    assert_eq!(Some(module.locations.point_at_input(error).loc.index()), text.find("%sine"));
}

#[test]
fn linking_keeps_a_librarys_locations() {
    let caller = "declare i32 @scaled(i32, i32)
        define i32 @f(i32 %x) {
          %y = call i32 @scaled(i32 %x, i32 5), !dbg !DILocation(line: 77, scope: !0)
          ret i32 %y
        }
        !0 = distinct !DISubprogram(name: \"f\")";
    let mut module = read(caller, true);
    module.link(&[read(&LOCATED.replace("define internal", "define"), true)]).unwrap();
    let module = stages::optimize(module, &Target::new("gfx1100", "").unwrap()).unwrap();
    let insts = &module.functions[0].body.insts;
    let square = insts.iter().find(|inst| inst.op == wavesmith_ir::Opcode::Mul).unwrap();
    assert_eq!(lines(&module, square.loc), [3, 10, 77]);
}
