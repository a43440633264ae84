//! An f32 matrix product on the emulator with the default checks and with all, beside the same loop in native Rust.

use std::fmt::Write;
use std::num::NonZero;
use std::sync::Mutex;
use std::time::Instant;

use wavesmith::{Compiler, Launch, Options, Source, Target};

use super::{fastest, milliseconds};
use crate::Result;

const SIZE: usize = 512;
/// Each work-item computes a square of this side, and steps through K by as much.
const TILE: usize = 8;
const BLOCK: usize = 8;
const RUNS: u32 = 5;

pub fn run(processor: &str) -> Result<()> {
    let code = Compiler::new().compile(
        &Source::new("matmul.ll", &kernel()?),
        &Target::new(processor)?,
        &Options::new(),
    )?;
    // Small whole numbers keep every sum exact, whether or not it is fused.
    let [a, b] =
        [7, 5].map(|period| (0..SIZE * SIZE).map(|index| (index % period) as f32).collect::<Vec<_>>());
    let bytes = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let a_bytes = bytes(&a);
    let b_bytes = bytes(&b);
    let expected = bytes(&native(&a, &b));
    let native_time = fastest(RUNS, || Ok(native(std::hint::black_box(&a), &b)))?;
    println!("{:<24} {:>8} {:>22} {:>14}", "", "ms", "M lane-instructions/s", "times native");
    println!("{:<24} {:>8.1}", "native Rust", milliseconds(native_time));

    let groups = (SIZE / TILE / BLOCK) as u32;
    let block = BLOCK as u32;
    let ends = Mutex::new(Vec::new());
    let mut lane_instructions = 0;
    let note_end = |_, _| ends.lock().into_iter().for_each(|mut ends| ends.push(Instant::now()));
    let mut emulate = |on_one_core: bool, races: bool| {
        let mut c = vec![0; expected.len()];
        let launch = Launch::new().grid([groups, groups, 1]).block([block, block, 1]).races(races);
        let launch =
            if on_one_core { launch.threads(NonZero::<usize>::MIN).progress(&note_end) } else { launch };
        lane_instructions =
            launch.buffer(&mut c).input(&a_bytes).input(&b_bytes).run(code.bytes())?.lane_instructions();
        if c == expected { Ok(()) } else { Err("the emulated product differs from the native one".into()) }
    };
    let all_cores = fastest(RUNS, || emulate(false, false))?;
    let one_core = fastest(RUNS, || emulate(true, false))?;
    let with_races = fastest(RUNS, || emulate(true, true))?;
    // On a busy machine no whole launch runs undisturbed, but a workgroup may. All do the same work.
    let best_workgroup =
        ends.into_inner()?.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or_default();
    for (name, time) in [
        ("one core", one_core),
        ("at its best workgroup", best_workgroup * groups * groups),
        ("all cores", all_cores),
        ("one core, with --races", with_races),
    ] {
        let rate = lane_instructions as f64 / time.as_secs_f64() / 1e6;
        let ratio = time.div_duration_f64(native_time);
        println!("{name:<24} {:>8.1} {rate:>22.0} {ratio:>14.1}", milliseconds(time));
    }
    Ok(())
}

fn native(a: &[f32], b: &[f32]) -> Vec<f32> {
    let mut c = vec![0.0; SIZE * SIZE];
    let starts = || (0..SIZE).step_by(TILE);
    for (row, column) in starts().flat_map(|row| starts().map(move |column| (row, column))) {
        let mut sums = [[0.0f32; TILE]; TILE];
        for k in 0..SIZE {
            let b = &b[k * SIZE + column..][..TILE];
            for (i, sums) in sums.iter_mut().enumerate() {
                let a = a[(row + i) * SIZE + k];
                sums.iter_mut().zip(b).for_each(|(sum, b)| *sum += a * b);
            }
        }
        for (i, sums) in sums.iter().enumerate() {
            c[(row + i) * SIZE + column..][..TILE].copy_from_slice(sums);
        }
    }
    c
}

fn kernel() -> Result<String> {
    let vector = format!("<{TILE} x float>");
    let global = "ptr addrspace(1)";
    let mut text = format!(
        "define amdgpu_kernel void @matmul({global} noalias %c, {global} %a, {global} %b) {{\nentry:\n"
    );
    for (name, axis) in [("column", 'x'), ("row", 'y')] {
        writeln!(text, "%item.{axis} = call i32 @llvm.amdgcn.workitem.id.{axis}()")?;
        writeln!(text, "%group.{axis} = call i32 @llvm.amdgcn.workgroup.id.{axis}()")?;
        writeln!(text, "%first.{axis} = mul nuw nsw i32 %group.{axis}, {BLOCK}")?;
        writeln!(text, "%tile.{axis} = add nuw nsw i32 %first.{axis}, %item.{axis}")?;
        writeln!(text, "%{name} = mul nuw nsw i32 %tile.{axis}, {TILE}")?;
    }
    let address = |name: String, matrix: &str, row: &str, below: usize, column: &str| {
        format!(
            "%{name}.tile = getelementptr inbounds [{SIZE} x float], {global} %{matrix}, i32 %{row}, i32 %{column}\n\
             %{name}.at = getelementptr inbounds [{SIZE} x float], {global} %{name}.tile, i32 {below}"
        )
    };
    writeln!(text, "br label %loop\nloop:\n%k = phi i32 [0, %entry], [%next, %loop]")?;
    for i in 0..TILE {
        writeln!(text, "%sum{i}.0 = phi {vector} [zeroinitializer, %entry], [%sum{i}.{TILE}, %loop]")?;
    }
    for (i, (matrix, row, column)) in
        (0..TILE).flat_map(|i| [(i, ("a", "row", "k")), (i, ("b", "k", "column"))])
    {
        writeln!(text, "{}", address(format!("{matrix}{i}"), matrix, row, i, column))?;
        writeln!(text, "%{matrix}{i} = load {vector}, {global} %{matrix}{i}.at")?;
    }
    for (i, k) in (0..TILE).flat_map(|k| (0..TILE).map(move |i| (i, k))) {
        writeln!(
            text,
            "%a{i}.{k} = shufflevector {vector} %a{i}, {vector} poison, <{TILE} x i32> splat (i32 {k})"
        )?;
        let operands = format!("{vector} %a{i}.{k}, {vector} %b{k}, {vector} %sum{i}.{k}");
        writeln!(text, "%sum{i}.{} = call {vector} @llvm.fma.v{TILE}f32({operands})", k + 1)?;
    }
    writeln!(text, "%next = add nuw nsw i32 %k, {TILE}\n%more = icmp ult i32 %next, {SIZE}")?;
    writeln!(text, "br i1 %more, label %loop, label %done\ndone:")?;
    for i in 0..TILE {
        writeln!(text, "{}", address(format!("c{i}"), "c", "row", i, "column"))?;
        writeln!(text, "store {vector} %sum{i}.{TILE}, {global} %c{i}.at")?;
    }
    Ok(text + "ret void\n}\n")
}
