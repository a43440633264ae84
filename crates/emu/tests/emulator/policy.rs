//! Names, warnings, strict runs, allowed checks and cancellation.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering};

use wavesmith_emu::{Argument, Check, Error, Launch, Level, Policy};

use crate::common::{Kernel, allowing};

const EQUAL_PARITY: &str = "v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, v2";

#[test]
fn a_warning_comes_once_whatever_the_threads() {
    // Only the workgroups from 40 on break the rule, and by then the launch has started its threads.
    let body = format!(
        "s_mov_b32 s8, 1000 | spin: | s_sub_u32 s8, s8, 1 | s_cbranch_scc0 spin
         s_cmp_lt_u32 s6, 40 | s_cbranch_scc1 done | {EQUAL_PARITY} | {EQUAL_PARITY} | done:"
    );
    let kernel = Kernel::new("gfx1100", &body).shape(80, 32);
    let fault = kernel.fault();
    assert_eq!((fault.check, fault.workgroup), (Check::DualIssueParity, [40, 0, 0]));
    for threads in [1, 4] {
        let launch = Launch { threads: NonZero::new(threads), ..Launch::default() };
        assert_eq!(kernel.launch(launch).unwrap().1.warnings, std::slice::from_ref(&fault));
    }
}

#[test]
fn an_allowed_check_neither_warns_nor_hides_another() {
    let kernel = Kernel::new("gfx1100", EQUAL_PARITY);
    assert_eq!(kernel.launch(allowing(Check::DualIssueParity)).unwrap().1.warnings, []);

    // One instruction breaks both rules, and the allowed one asks for more wait states.
    let kernel =
        Kernel::new("gfx90a", "v_mov_b32 v2, v0 | v_cmpx_le_u32 vcc, 0, v0 | v_mov_b32 v3, v2 row_shr:1");
    assert_eq!(kernel.fault_with(allowing(Check::DppFreshVgpr)).check, Check::DppAfterExec);
    assert_eq!(kernel.fault_with(allowing(Check::DppAfterExec)).check, Check::DppFreshVgpr);
}

#[test]
fn allowed_accesses_out_of_bounds_load_zero_and_store_nothing() {
    let body = "v_mov_b32 v3, 0x2000 | global_store_b32 v3, v0, s[2:3] | global_load_b32 v2, v3, s[2:3]
                v_mov_b32 v3, -2 | ds_store_b32 v3, v0 | ds_load_b32 v4, v3 | s_waitcnt 0
                v_or_b32 v2, v2, v4 | global_store_b32 v1, v2, s[2:3]";
    let kernel = Kernel { words: vec![7; 64], ..Kernel::new("gfx1100", body) };
    let (words, _) = kernel.launch(allowing(Check::OutOfBounds)).unwrap();
    assert_eq!(words, [[0; 32], [7; 32]].concat());
}

#[test]
fn allowed_registers_beyond_the_count_hold_their_values() {
    let body = "v_mov_b32 v200, 5 | v_accvgpr_write_b32 a136, 6 | global_store_dword v1, v200, s[2:3]";
    assert_eq!(Kernel::new("gfx942", body).launch(allowing(Check::RegisterCount)).unwrap().0[0], 5);
}

#[test]
fn a_wrong_name_is_refused() {
    let refusal = |name| Policy::default().allow_named(name).unwrap_err();
    assert_eq!(refusal("lds-races"), "there is no check named 'lds-races'; did you mean 'lds-race'?");
    assert!(refusal("trap").contains("cannot be allowed"));
}

#[test]
fn a_cancelled_launch_stops_and_leaves_its_buffer() {
    // The first workgroup ends, which sets the flag, and the second never would.
    let body = "global_store_b32 v1, v1, s[2:3] | s_cmp_eq_u32 s6, 1 | spin: | s_cbranch_scc1 spin";
    let cancel = AtomicBool::new(false);
    let mut buffer = [0; 4096];
    let launch = Launch {
        grid: [2, 1, 1],
        block: [32, 1, 1],
        arguments: vec![Argument::Buffer(&mut buffer)],
        progress: Some(&|_, _| cancel.store(true, Ordering::Relaxed)),
        cancel: Some(&cancel),
        ..Launch::default()
    };
    let outcome = wavesmith_emu::run(&Kernel::new("gfx1100", body).code_object(), launch);
    assert!(matches!(outcome, Err(Error::Cancelled)), "{outcome:?}");
    assert_eq!(buffer, [0; 4096]);
}

#[test]
fn names_are_distinct_and_in_kebab_case() {
    let names: BTreeSet<_> = Check::ALL.iter().map(|check| check.name()).collect();
    assert_eq!(names.len(), Check::ALL.len());
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    assert!(names.iter().all(|name| name.chars().all(is_plain)));
}

const INTRODUCTION: &str = "\
# The emulator's checks

Each message of the [emulator](emulator.md#checks) ends with the name of a check in square brackets. This page says, for each
check, which chips have the rule, what breaks it, how code can keep it, and where the rule comes from.

A broken rule ends the run with a fault, unless the check is marked otherwise. A check that *warns* is a fault only under
`--strict`. A check that *stops* cannot be turned off with `--allow`.

Some rules ask for *wait states* between two instructions. Each instruction in between counts as one wait state, and
`s_nop N` counts as N + 1. They are counted along the path that the wave takes. A register is *fresh* if the vector ALU has
written it within that distance. To *touch* a register is to read or write it. An access is *outstanding* until a wait has
proved that it is done.

This page is made from `crates/emu/src/catalog/entries.rs` by `UPDATE_DOCS=1 cargo test -p wavesmith-emu`.
";

#[test]
fn the_docs_list_every_check() {
    let mut page = String::from(INTRODUCTION);
    for checks in Check::ALL.chunk_by(|a, b| a.entry().topic == b.entry().topic) {
        writeln!(page, "\n## {}\n", checks[0].entry().topic).unwrap();
        page += "| Name | Chips | Triggered by | Mitigated by | Source |\n|---|---|---|---|---|\n";
        for entry in checks.iter().map(|check| check.entry()) {
            let mark = match entry.level {
                Level::Advice => " (always warns)",
                Level::Warning => " (warns)",
                Level::Fault => "",
                Level::Stop => " (stops)",
            };
            let cells = [entry.chips, entry.triggered_by, entry.mitigated_by, entry.source].join(" | ");
            writeln!(page, "| `{}`{mark} | {cells} |", entry.name).unwrap();
        }
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/checks.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(path).unwrap().lines().eq(page.lines());
    assert!(is_current, "docs/checks.md is out of date; run this test with UPDATE_DOCS=1");
}
