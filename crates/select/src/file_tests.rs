//! The file tests of every pass. Each `tests/NAME.ir` beside the code that it tests has its result in
//! `tests/NAME.snap`.
//!
//! The input is legal `ir`. Its first line names a pass and a processor, as in `; select on gfx1100`. The result
//! is what [`run`] says for that pass, or the error.

use std::fmt::Write;

use wavesmith_ir::{Details, FunctionId, GlobalId, Module, Opcode};
use wavesmith_isa::{Os, Target};
use wavesmith_mir::Code;
use wavesmith_mir::inputs::Inputs;
use wavesmith_support::Result;

use crate::analysis::flow::{Action, ArrivalId, Exit, Flow};
use crate::analysis::{Analyses, discard};
use crate::layout::Layout;
use crate::{Request, Selection};

fn run(pass: &str, mut module: Module, target: &Target) -> Result<String> {
    let os = if module.functions[0].convention.is_shader() { Os::Pal } else { Os::Hsa };
    let layout = Layout::new(&module, target, os)?;
    let first = &mut module.functions[0];
    match pass {
        // The machine IR of the first function.
        "select" => select(&module, &layout, target).map(|[_, after]| after),
        "dead-code" => select(&module, &layout, target)
            .map(|[before, after]| format!("before:\n{before}\nafter:\n{after}")),
        "discard" => {
            first.body = discard::add_branches(first).expect("the function has a `kill`");
            Ok(module.display(Details { facts: false, locations: false }).to_string())
        }
        "flow" => {
            let mut analyses = Analyses::default();
            let first = &module.functions[0];
            analyses.compute(&module, first, &first.body, target, false);
            Ok(describe_flow(&analyses.flow))
        }
        "layout" => Ok(describe_layout(&module, &layout)),
        _ => panic!("there is no pass `{pass}`"),
    }
}

/// The first function's machine IR, before and after dead code removal.
fn select(module: &Module, layout: &Layout, target: &Target) -> Result<[String; 2]> {
    let function = &module.functions[0];
    wavesmith_ir::verify(&function.body).unwrap();
    let inputs = Inputs::new(function, layout.functions[0].needs, target, layout.os)?;
    let mut selection = Selection::default();
    let mut code = Code::default();
    let request = Request { module, layout, id: FunctionId(0), target, inputs: &inputs };
    selection.select(request, &mut code)?;
    let before = code.to_string();
    selection.remove_dead_code(request, &mut code);
    wavesmith_mir::verify(&code, target).unwrap();
    Ok([before, code.to_string()])
}

fn describe_actions(actions: &[Action]) -> String {
    let describe = |action: &Action| match action {
        Action::Clear(at) => format!("clear {at:?}; "),
        Action::Park { at, first: true } => format!("park at {at:?}; "),
        Action::Park { at, first: false } => format!("park more at {at:?}; "),
        Action::Deactivate => "deactivate; ".to_owned(),
        Action::Resume(at) => format!("resume {at:?}; "),
        Action::Join(at) => format!("join {at:?}; "),
    };
    actions.iter().map(describe).collect()
}

/// A line for each block that the wave runs. The last block is the exit.
fn describe_flow(flow: &Flow) -> String {
    let go = |id: ArrivalId| {
        format!("{}go to {:?}", describe_actions(&flow.arrivals[id].actions), flow.arrivals[id].target)
    };
    let mut text = String::new();
    for (index, plan) in flow.blocks.iter().enumerate() {
        let exit = match plan.exit {
            Exit::Absent if index == flow.exit_block().index() => "exit".to_owned(),
            Exit::Absent => continue,
            Exit::Jump(arrival) => go(arrival),
            Exit::Uniform([yes, no]) => format!("if true ({}) else ({})", go(yes), go(no)),
            Exit::Split { keeps_false, far, saving, then } => {
                format!("keep the {} lanes, saving {saving:?} for {far:?}; {}", !keeps_false, go(then))
            }
        };
        let entry = describe_actions(&plan.entry);
        let skip = plan.skip.map_or(String::new(), |skip| format!("with no lanes ({}); ", go(skip)));
        let before_loop = describe_actions(&plan.before_loop);
        let done = plan.loop_done.map_or(String::new(), |done| format!("; with no lanes ({})", go(done)));
        writeln!(text, "b{index}: {entry}{skip}{before_loop}{exit}{done}").unwrap();
    }
    text
}

/// What each function needs, and the address of each variable that it names.
fn describe_layout(module: &Module, layout: &Layout) -> String {
    let mut text = String::new();
    for (index, (function, own)) in module.functions.iter().zip(&layout.functions).enumerate() {
        let needs: Vec<&str> = own.needs.iter_names().map(|(name, _)| name).collect();
        let dynamic = if own.has_dynamic_lds { ", then dynamic" } else { "" };
        writeln!(
            text,
            "{}: {} bytes of LDS{dynamic}; needs [{}]",
            function.name,
            own.lds_size,
            needs.join(" ")
        )
        .unwrap();
        let addresses = function.body.insts.iter().filter(|inst| inst.op == Opcode::GlobalAddr);
        let mut variables: Vec<GlobalId> = addresses.map(|inst| inst.global()).collect();
        variables.sort_unstable();
        variables.dedup();
        for id in variables {
            let address = layout.lds_address(FunctionId::new(index), id);
            writeln!(text, "  {} at {address}", module.globals[id.index()].name).unwrap();
        }
    }
    text
}

fn result_of(input: &str) -> String {
    let header = input.lines().next().and_then(|line| line.strip_prefix("; ")?.split_once(" on "));
    let (pass, processor) = header.expect("the first line is like `; select on gfx1100`");
    let line_of = |offset: usize| input[..offset].matches('\n').count() + 1;
    let module = wavesmith_ir::parse(input)
        .unwrap_or_else(|error| panic!("line {}: {error}", line_of(error.loc.index())));
    let locations = module.locations.clone();
    run(pass, module, &Target::new(processor, "").unwrap())
        .unwrap_or_else(|error| format!("line {}: {error}", line_of(locations.offset(error.loc).index())))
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
