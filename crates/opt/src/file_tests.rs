//! The file tests of every pass. Each `tests/NAME.ir` beside a pass has its result in `tests/NAME.snap`.
//!
//! The first line names the passes and the processor, as in `; loops on gfx1100`. It may go on `with facts`
//! or `with locations` to have those printed. The result is the module after those passes, or their error.

use wavesmith_ir::{Details, Function, Module, parse};
use wavesmith_isa::Target;
use wavesmith_support::{Observer, Result};

use crate::env::Env;
use crate::passes::{self, Memory, Pass};
use crate::runner::{Step, run_on_function, run_on_module};
use crate::{Optimizer, constants, inline, mode_changes, signature};

struct Verifying;

impl Observer for Verifying {
    fn after(&mut self, _: &'static str, _: &dyn std::fmt::Display) {}

    fn verifies(&self) -> bool {
        true
    }
}

/// Makes the analyses that the passes before the one under test would have left.
const CANONICAL: Pass = Pass {
    name: "canonical",
    plan: |_, _| true,
    run: |memory, job| {
        memory.rewriter.start_function(&job.env);
        memory.rewriter.out.state.has_allocas = true;
        Ok(())
    },
};

/// `pack` comes after lowering, where the builder keeps to legal IR.
const AFTER_LOWERING: Pass = Pass {
    run: |memory, _| {
        memory.rewriter.out.state.lowering = true;
        Ok(())
    },
    ..CANONICAL
};

const WITH_BOUNDS_CHECKS: Pass = Pass {
    run: |memory, _| {
        memory.checks_bounds = true;
        Ok(())
    },
    ..CANONICAL
};

fn for_each_function(module: &mut Module, run: impl Fn(&mut Function, &Module) -> Result<()>) -> Result<()> {
    for index in 0..module.functions.len() {
        let mut function = module.functions[index].clone();
        if function.is_defined() {
            run(&mut function, module)?;
            module.functions[index] = function;
        }
    }
    Ok(())
}

fn run_pass(name: &str, module: &mut Module, target: &Target) -> Result<()> {
    let mut on_module = |pass: fn(&mut Module)| {
        run_on_module("inline", &[pass], module, &mut Verifying);
        Ok(())
    };
    let passes: &[Pass] = match name {
        "inline" => return on_module(inline::run),
        "constants" => return on_module(constants::fold_loads),
        "mode_changes" => return on_module(mode_changes::state_roundings),
        "signature" => return on_module(signature::split_signatures),
        "everything" => {
            Optimizer::prepare(module, &mut Verifying);
            return for_each_function(module, |function, module| {
                Optimizer::default().optimize(function, module, target, &mut Verifying)
            });
        }
        "canonical" => &[CANONICAL],
        "simplify" => &[passes::SIMPLIFY],
        "promote" => &[CANONICAL, passes::PROMOTE_INDEXED],
        "in-place" => &[CANONICAL, passes::IN_PLACE],
        "references" => &[CANONICAL, passes::REFERENCES, passes::PROMOTE],
        "tables" => &[CANONICAL, passes::TABLES],
        "host-pointers" => &[CANONICAL, passes::HOST_POINTERS],
        "reshape" => &[CANONICAL, passes::RESHAPE],
        "bounds" => &[CANONICAL, WITH_BOUNDS_CHECKS, passes::BOUNDS],
        "retype" => &[CANONICAL, passes::RETYPE],
        "loops" => &[CANONICAL, passes::LOOPS],
        "strides" => &[CANONICAL, passes::LOOPS, passes::STRIDES],
        "guards" => &[CANONICAL, passes::GUARDS],
        "combine" => &[CANONICAL, passes::COMBINE],
        "lower" => &[CANONICAL, passes::LOWER],
        "pack" => &[CANONICAL, AFTER_LOWERING, passes::PACK],
        "place" => &[CANONICAL, passes::PLACE],
        _ => panic!("there is no pass `{name}`"),
    };
    let steps: Vec<Step> = passes.iter().copied().map(Step::once).collect();
    for_each_function(module, |function, module| {
        run_on_function(&steps, &mut Memory::default(), function, module, target, &mut Verifying)?;
        if name == "place" {
            assert_eq!(crate::legal::verify(&function.body, &Env::new(function, target)), Ok(()));
        }
        Ok(())
    })
}

fn result_of(input: &str) -> String {
    let header = input.lines().next().and_then(|line| line.strip_prefix("; ")?.split_once(" on "));
    let (names, rest) = header.expect("the first line is like `; loops on gfx1100`");
    let (processor, shown) = rest.split_once(" with ").unwrap_or((rest, ""));
    let details = Details { facts: shown == "facts", locations: shown == "locations" };
    let target = Target::new(processor, "").unwrap();
    let line_of = |offset: usize| input[..offset].matches('\n').count() + 1;
    let mut module =
        parse(input).unwrap_or_else(|error| panic!("line {}: {error}", line_of(error.loc.index())));
    if let Err(error) = names.split(", ").try_for_each(|name| run_pass(name, &mut module, &target)) {
        return format!("line {}: {error}", line_of(module.locations.offset(error.loc).index()));
    }
    let text = module.display(details).to_string();
    assert_eq!(parse(&text).unwrap().display(details).to_string(), text, "the result does not parse back");
    text
}

#[test]
fn each_file_gives_its_snapshot() {
    insta::glob!("**/tests/*.ir", |path| {
        let mut settings = insta::Settings::clone_current();
        settings.set_snapshot_path(path.parent().unwrap());
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        settings.remove_snapshot_suffix();
        settings.remove_input_file();
        let name = path.file_stem().unwrap().to_str().unwrap();
        settings.bind(|| insta::assert_snapshot!(name, result_of(&std::fs::read_to_string(path).unwrap())));
    });
}
