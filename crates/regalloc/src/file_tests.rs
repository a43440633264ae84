//! Allocates each `tests/*.mir` file, and compares the result with the snapshot next to it.
//!
//! A comment such as `; target: gfx942` names the chip. `; sgprs: 12`, `; vgprs: 4` and `; agprs: 8` lower the limits.

use wavesmith_ir::{Convention, Function};
use wavesmith_isa::{Os, Target};
use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::limits::Limits;
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Needs, Opd};

use crate::{Allocator, Environment, Estimate, Failure};

fn setting<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(name)?.strip_prefix(": "))
}

fn allocate(text: &str) -> String {
    let target = Target::new(setting(text, "target").expect("the file names a target"), "").unwrap();
    let function = Function { convention: Convention::Kernel, ..Function::default() };
    let inputs = Inputs::new(&function, Needs::empty(), &target, Os::Hsa).unwrap();
    let mut limits = Limits::new(&function, &inputs, &target);
    for (name, limit) in
        [("sgprs", &mut limits.sgprs), ("vgprs", &mut limits.vgprs), ("agprs", &mut limits.agprs)]
    {
        if let Some(value) = setting(text, name) {
            *limit = value.parse().unwrap();
        }
    }

    let mut code = wavesmith_mir::parse(text).unwrap();
    let mut liveness = Liveness::default();
    liveness.compute(&code);
    let environment = Environment::new(&code, &target, &limits, &inputs, false);
    let estimate = Estimate { vgpr_budget: limits.vgprs, ..Estimate::default() };
    let mut allocator = Allocator::default();
    match allocator.run(&mut code, &mut liveness, environment, estimate, true) {
        Ok(()) => {}
        Err(Failure::TooFew(bank)) => return format!("too few registers in the bank {bank:?}"),
        Err(Failure::Wrong(fault)) => panic!("{fault}"),
        Err(Failure::OverBudget) => unreachable!("the estimate has no slack"),
    }
    for inst in &mut code.insts {
        for opd in inst.dst.iter_mut().chain(&mut inst.src).filter(|opd| opd.is_virtual()) {
            *opd = Opd::physical(allocator.registers[opd.first()], opd.len());
        }
    }
    code.units.clear();
    code.to_string()
}

#[test]
fn each_file_gives_its_snapshot() {
    insta::glob!("**/tests/*.mir", |path| {
        let result = allocate(&std::fs::read_to_string(path).unwrap());
        insta::with_settings!({
            snapshot_path => path.parent().unwrap(),
            snapshot_suffix => "",
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), result);
        });
    });
}
