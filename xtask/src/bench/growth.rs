//! How time and memory grow when one dimension of a kernel grows tenfold.

use std::fmt::Write;

use wavesmith::{Compiler, Options, Source, Target};

use super::{Arguments, fastest, milliseconds};
use crate::Result;
use crate::heap::peak_of;

const RUNS: u32 = 5;

/// Writes a kernel's body, of some size, that ends with its result in `%r`.
type Shape = fn(&mut String, usize) -> std::fmt::Result;

const SHAPES: [(&str, usize, Shape); 11] = [
    ("arithmetic", 2000, arithmetic),
    ("accesses", 500, accesses),
    ("variables", 300, variables),
    ("branches", 300, branches),
    ("nested branches", 15, nested_branches),
    ("early exits", 200, early_exits),
    ("switch cases", 200, switch),
    ("loops", 100, loops),
    ("live values", 400, live_values),
    ("loop variables", 300, loop_variables),
    ("loop depth", 10, nested_loops),
];

fn kernel(shape: Shape, size: usize) -> String {
    let mut text = String::from(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {\nb0:\n\
         %id = call i32 @llvm.amdgcn.workitem.id.x()\n%own = getelementptr i32, ptr addrspace(1) %p, i32 %id\n\
         %x0 = load i32, ptr addrspace(1) %own\n",
    );
    _ = shape(&mut text, size);
    text + "store i32 %r, ptr addrspace(1) %own\nret void\n}\n"
}

/// Defines `%{name}{index}` as a word of memory that is the lane's own.
fn load(text: &mut String, name: &str, index: usize) -> std::fmt::Result {
    writeln!(text, "%a{name}{index} = getelementptr i32, ptr addrspace(1) %own, i32 {}", 64 * index)?;
    writeln!(text, "%{name}{index} = load i32, ptr addrspace(1) %a{name}{index}")
}

/// Defines `%r` from all of `%{name}1` to `%{name}{size}`, the last first.
fn mix(text: &mut String, name: &str, size: usize) -> std::fmt::Result {
    writeln!(text, "%m{} = add i32 %x0, 1", size + 1)?;
    for i in (1..=size).rev() {
        writeln!(text, "%t{i} = mul i32 %m{}, 31\n%m{i} = xor i32 %t{i}, %{name}{i}", i + 1)?;
    }
    writeln!(text, "%r = add i32 %m1, 1")
}

fn arithmetic(text: &mut String, size: usize) -> std::fmt::Result {
    for i in 1..=size {
        writeln!(
            text,
            "%x{i} = {} i32 %x{}, %x{}",
            ["xor", "mul", "add"][i % 3],
            i - 1,
            i.saturating_sub(7)
        )?;
    }
    writeln!(text, "%r = add i32 %x{size}, 1")
}

fn accesses(text: &mut String, size: usize) -> std::fmt::Result {
    for i in 1..=size {
        load(text, "v", i)?;
        writeln!(
            text,
            "%x{i} = add i32 %x{}, %v{i}\n%s{i} = getelementptr i32, ptr addrspace(1) %q, i32 %x{i}",
            i - 1
        )?;
        writeln!(text, "store i32 %x{i}, ptr addrspace(1) %s{i}")?;
    }
    writeln!(text, "%r = add i32 %x{size}, 1")
}

/// Unoptimised code: each variable is in memory, and is set under a condition.
fn variables(text: &mut String, size: usize) -> std::fmt::Result {
    (1..=size).try_for_each(|i| writeln!(text, "%v{i} = alloca i32, addrspace(5)"))?;
    for i in 1..=size {
        let last = i - 1;
        writeln!(text, "store i32 %x{last}, ptr addrspace(5) %v{i}\n%c{i} = icmp ult i32 %x{last}, {i}")?;
        writeln!(text, "br i1 %c{i}, label %then{i}, label %b{i}\nthen{i}:")?;
        load(text, "w", i)?;
        writeln!(text, "store i32 %w{i}, ptr addrspace(5) %v{i}\nbr label %b{i}\nb{i}:")?;
        writeln!(text, "%x{i} = load i32, ptr addrspace(5) %v{i}")?;
    }
    writeln!(text, "%r = add i32 %x{size}, 1")
}

fn branches(text: &mut String, size: usize) -> std::fmt::Result {
    for i in 1..=size {
        let last = i - 1;
        writeln!(
            text,
            "%c{i} = icmp ult i32 %x{last}, {i}\nbr i1 %c{i}, label %then{i}, label %else{i}\nthen{i}:"
        )?;
        load(text, "v", i)?;
        writeln!(
            text,
            "br label %b{i}\nelse{i}:\nstore i32 %x{last}, ptr addrspace(1) %q\nbr label %b{i}\nb{i}:"
        )?;
        writeln!(text, "%x{i} = phi i32 [ %v{i}, %then{i} ], [ %x{last}, %else{i} ]")?;
    }
    writeln!(text, "%r = add i32 %x{size}, 1")
}

fn nested_branches(text: &mut String, size: usize) -> std::fmt::Result {
    for i in 1..=size {
        writeln!(
            text,
            "%c{i} = icmp ult i32 %x{}, {i}\nbr i1 %c{i}, label %b{i}, label %end{i}\nb{i}:",
            i - 1
        )?;
        load(text, "x", i)?;
    }
    for i in (1..=size).rev() {
        writeln!(text, "store i32 {i}, ptr addrspace(1) %q\nbr label %end{i}\nend{i}:")?;
    }
    writeln!(text, "%r = add i32 %x0, 1")
}

fn early_exits(text: &mut String, size: usize) -> std::fmt::Result {
    for i in 1..=size {
        writeln!(text, "%c{i} = icmp ult i32 %x{}, {i}\nbr i1 %c{i}, label %end, label %b{i}\nb{i}:", i - 1)?;
        load(text, "x", i)?;
    }
    let incoming: Vec<String> = (0..=size).map(|i| format!("[ %x{i}, %b{i} ]")).collect();
    writeln!(text, "br label %end\nend:\n%r = phi i32 {}", incoming.join(", "))
}

fn switch(text: &mut String, size: usize) -> std::fmt::Result {
    writeln!(text, "switch i32 %x0, label %end [")?;
    (1..=size).try_for_each(|i| writeln!(text, "i32 {}, label %b{i}", 3 * i))?;
    writeln!(text, "]")?;
    for i in 1..=size {
        writeln!(text, "b{i}:")?;
        load(text, "x", i)?;
        writeln!(text, "br label %end")?;
    }
    let incoming: Vec<String> = (0..=size).map(|i| format!("[ %x{i}, %b{i} ]")).collect();
    writeln!(text, "end:\n%r = phi i32 {}", incoming.join(", "))
}

fn loops(text: &mut String, size: usize) -> std::fmt::Result {
    for i in 1..=size {
        let last = i - 1;
        writeln!(text, "br label %l{i}\nl{i}:\n%y{i} = phi i32 [ %x{last}, %b{last} ], [ %x{i}, %l{i} ]")?;
        writeln!(
            text,
            "%a{i} = getelementptr i32, ptr addrspace(1) %q, i32 %y{i}\n%x{i} = load i32, ptr addrspace(1) %a{i}"
        )?;
        writeln!(text, "%c{i} = icmp ult i32 %x{i}, %n\nbr i1 %c{i}, label %l{i}, label %b{i}\nb{i}:")?;
    }
    writeln!(text, "%r = add i32 %x{size}, 1")
}

fn live_values(text: &mut String, size: usize) -> std::fmt::Result {
    (1..=size).try_for_each(|i| load(text, "v", i))?;
    writeln!(text, "fence seq_cst\ncall void @llvm.amdgcn.s.barrier()")?;
    mix(text, "v", size)
}

fn loop_variables(text: &mut String, size: usize) -> std::fmt::Result {
    (1..=size).try_for_each(|i| load(text, "v", i))?;
    writeln!(text, "br label %l\nl:\n%w0 = phi i32 [ 0, %b0 ], [ %z0, %l ]")?;
    (1..=size).try_for_each(|i| writeln!(text, "%w{i} = phi i32 [ %v{i}, %b0 ], [ %z{i}, %l ]"))?;
    (1..=size).try_for_each(|i| writeln!(text, "%z{i} = mul i32 %w{i}, %w{}", i - 1))?;
    writeln!(text, "%z0 = add i32 %w0, 1\n%c = icmp ult i32 %z0, %n\nbr i1 %c, label %l, label %end\nend:")?;
    mix(text, "z", size)
}

fn nested_loops(text: &mut String, size: usize) -> std::fmt::Result {
    for i in 1..=size {
        writeln!(
            text,
            "br label %b{i}\nb{i}:\n%x{i} = phi i32 [ %x{0}, %b{0} ], [ %y{i}, %latch{i} ]",
            i - 1
        )?;
    }
    writeln!(text, "%y{} = add i32 %x{size}, 1", size + 1)?;
    for i in (1..=size).rev() {
        writeln!(
            text,
            "br label %latch{i}\nlatch{i}:\n%a{i} = getelementptr i32, ptr addrspace(1) %q, i32 %y{}",
            i + 1
        )?;
        writeln!(text, "%y{i} = load i32, ptr addrspace(1) %a{i}\n%c{i} = icmp ult i32 %y{i}, %n")?;
        writeln!(text, "br i1 %c{i}, label %b{i}, label %end{i}\nend{i}:")?;
    }
    writeln!(text, "%r = add i32 %y1, 1")
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let target = Target::new(&arguments.mcpu)?;
    let options = Options::new();
    println!(
        "{:<16} {:>6} {:>8} {:>11} {:>7} {:>7}",
        "what grows", "size", "ms", "ms at 10x", "time", "memory"
    );
    for (name, size, shape) in SHAPES {
        let measure = |size: usize| -> Result<(f64, usize)> {
            let text = kernel(shape, size);
            let mut compiler = Compiler::new();
            if let Some(folder) = &arguments.keep {
                std::fs::write(folder.join(format!("{}-{size}.ll", name.replace(' ', "-"))), &text)?;
            }
            let source = Source::new(name, &text);
            let (first, bytes) = peak_of(|| compiler.compile(&source, &target, &options));
            first?;
            Ok((milliseconds(fastest(RUNS, || Ok(compiler.compile(&source, &target, &options)?))?), bytes))
        };
        let small = measure(size)?;
        let large = measure(10 * size)?;
        let time = large.0 / small.0;
        let memory = large.1 as f64 / small.1 as f64;
        println!("{name:<16} {size:>6} {:>8.2} {:>11.2} {time:>6.1}x {memory:>6.1}x", small.0, large.0);
    }
    Ok(())
}
