//! Runs the `tests/*.mir` files beside each pass, and compares the result with the snapshot next to each.
//!
//! A file is machine IR. Its comments say what it shows, and how to run it:
//!
//! ```text
//! ; passes: allocate rewrite
//! ; target: gfx1100 +wavefrontsize64
//! ; convention: c
//! ; assembly: v_mov_b32 $0, $1
//! ; windows: yes
//! ```
//!
//! The last three are optional. They give the function's convention and the text of its inline assembly, and say
//! that some of it runs in whole-wave or whole-quad mode.

use std::fmt::Display;

use wavesmith_ir::{Convention, Function, FunctionId, InlineAsm, Module};
use wavesmith_isa::{Os, Target};
use wavesmith_support::{Loc, Observer};

use crate::job::{Job, Memory};
use crate::{PASSES, Shared, runner};

/// Keeps what the last pass printed.
#[derive(Default)]
struct Last(Option<String>);

impl Observer for Last {
    fn before(&mut self, _: &'static str) {}

    fn after(&mut self, _: &'static str, code: &dyn Display) {
        self.0 = Some(code.to_string());
    }

    fn verifies(&self) -> bool {
        true
    }
}

fn setting<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix("; ")?.strip_prefix(name)?.strip_prefix(": "))
}

fn module_of(text: &str) -> Module {
    let convention = match setting(text, "convention") {
        None => Convention::Kernel,
        Some("c") => Convention::C,
        Some(other) => panic!("the convention `{other}` is unknown"),
    };
    let statement =
        |text: &str| InlineAsm { text: text.into(), constraints: String::new(), side_effects: true };
    Module {
        functions: vec![Function { name: "test".into(), convention, loc: Loc(0), ..Function::default() }],
        inline_asm: Vec::from_iter(setting(text, "assembly").map(statement)),
        ..Module::default()
    }
}

fn run(text: &str) -> String {
    let target = setting(text, "target").expect("the file names a target");
    let (processor, features) = target.split_once(' ').unwrap_or((target, ""));
    let target = Target::new(processor, features).unwrap();
    let pass = |name| *PASSES.iter().find(|pass| pass.name == name).expect("the pass exists");
    let passes: Vec<_> =
        setting(text, "passes").expect("the file names its passes").split(' ').map(pass).collect();

    let mut code = wavesmith_mir::parse(text).unwrap();
    let printed = code.to_string();
    assert_eq!(wavesmith_mir::parse(&printed).unwrap().to_string(), printed, "the text does not parse back");
    // With locations, the verifier also checks that no pass loses one.
    for (position, inst) in code.insts.iter_mut().enumerate() {
        inst.loc = Loc::new(position);
    }

    let module = module_of(text);
    let shared = Shared::new(&module, &target, Os::Hsa).unwrap();
    let mut memory = Memory { code, ..Memory::default() };
    let mut job = Job::new(&mut memory, FunctionId(0), &module, &shared, &target).unwrap();
    if job.memory.code.units.is_empty() {
        job.usage.add_all(&job.memory.code.insts);
    }
    job.inputs.needs.set(wavesmith_mir::Needs::WIDE_MODES, setting(text, "windows").is_some());
    let mut last = Last::default();
    runner::run(&passes, &mut job, &mut last).unwrap();
    let mut result = last.0.expect("the pass applies to this target");
    if let Some(encoded) = &job.encoded {
        result = listing(&encoded.bytes, &target);
    } else if !job.memory.code.asm.is_empty() {
        result += &format!("; the statement is:\n{}", listing(&job.memory.code.asm[0].bytes, &target));
    }
    result
}

fn listing(mut bytes: &[u8], target: &Target) -> String {
    let mut text = String::new();
    while !bytes.is_empty() {
        let (inst, len) = wavesmith_isa::decode(bytes, target).expect("the bytes are instructions");
        wavesmith_isa::print(&inst, target, &mut text);
        text.push('\n');
        bytes = &bytes[len..];
    }
    text
}

#[test]
fn each_pass_gives_its_snapshots() {
    insta::glob!("**/tests/*.mir", |path| {
        let result = run(&std::fs::read_to_string(path).unwrap());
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

#[test]
fn waits_stay_exact_in_a_block_with_more_loads_than_there_are_tickets() {
    const TURNS: usize = 20_000;
    let turn = "v1 = global_load_b32 v0, _, s[0:1] offset:0
        v2 = global_load_b32 v0, _, s[0:1] offset:4
        v3 = v_mov_b32 v1
        v3 = v_mov_b32 v2
        ";
    let result = run(&format!("; passes: waits\n; target: gfx942\nm0:\n{}", turn.repeat(TURNS)));
    let waits: Vec<&str> = result.lines().filter(|line| line.contains("s_waitcnt")).collect();
    assert_eq!(waits, ["  s_waitcnt imm:0xf70 effect"; TURNS]);
}
