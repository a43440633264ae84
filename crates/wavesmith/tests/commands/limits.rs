//! Kernels that no chip can hold, and launches that are too much for the emulator.

use crate::{Folder, assert_refused};

fn with_array(name: &str, qualifiers: &str, array: &str, more: &str) -> String {
    format!(
        "{qualifiers} void {name}(global int *p) {{ volatile {array}; a[p[0]] = 1; {more} p[1] = a[p[2]]; }}\n"
    )
}

#[test]
fn a_kernel_that_cannot_fit_is_refused_with_the_figures() {
    let folder = Folder::with(&[]);
    let kernel = |array, more| with_array("k", "kernel", array, more);
    let callee = with_array("f", "__attribute__((noinline))", "int a[20000]", "");
    let vectors = (0..9).map(|index| format!("\"=v\"(v{index})")).collect::<Vec<_>>().join(", ");
    let registers = format!(
        "kernel void k() {{ int __attribute__((ext_vector_type(32))) v0, v1, v2, v3, v4, v5, v6, v7, v8;
           asm volatile(\"\" : {vectors}); }}"
    );
    for (source, words) in [
        (kernel("local int a[20000]", ""), "`k` needs 80000 bytes of LDS, and a workgroup can have 65536"),
        (kernel("int a[40000]", ""), "needs 160000 bytes of private memory, and a work-item can have 131056"),
        (callee + &kernel("int a[20000]", "f(p);"), "`k` does not fit: it needs 1600"),
        (
            "kernel __attribute__((reqd_work_group_size(1024, 1, 1))) void k() { asm volatile(\"\" ::: \"v200\"); }".into(),
            "it needs 201 VGPRs, and a workgroup of 1024 work-items leaves each 64",
        ),
        (registers, "`k` does not fit: it needs more than the 256 VGPRs"),
    ] {
        assert_refused(folder.feed("compile - -x cl --mcpu gfx900 -o k.hsaco", source), 1, words);
    }
    assert_eq!(folder.file_count(), 0);
}

/// With 400 MiB of address space. The time-out only keeps a failure from hanging the tests.
#[cfg(target_os = "linux")]
#[test]
fn past_a_limit_of_the_emulator_the_refusal_names_it() {
    let folder = Folder::with(&[
        ("k.cl", "kernel void k(volatile global int *p) { while (!*p); }"),
        ("stack.hip", &with_array("k", "__global__", "int a[65000]", "").replace("global int", "int")),
        ("zeros.cl", "global char big[1000000000]; kernel void k(global int *p) { big[*p] = 1; }"),
        ("huge.cl", "global char big[3000000000]; kernel void k(global int *p) { big[*p] = 1; }"),
    ]);
    let limited =
        |line: &str| folder.shell(&format!("ulimit -v 409600; exec timeout 60 $0 {line} --mcpu gfx1100"));
    for (line, status, words) in [
        ("k.cl out=a:5000000000", 2, "smaller than 4 GiB"),
        ("k.cl out=a:1000000000", 1, "an output needs 1000000000 bytes of memory"),
        ("k.cl out=a:150000000", 1, "the emulator needs 287 MiB of memory"),
        ("k.cl in=/dev/zero", 1, "cannot read /dev/zero: out of memory"),
        ("zeros.cl out=a:4", 1, "the emulator needs 954 MiB of memory"),
        ("huge.cl out=a:4", 1, "beyond 2 GiB, the emulator's limit"),
        ("stack.hip out=a:16 --block 1024 --grid 2", 1, "the emulator needs 508 MiB of memory"),
        ("k.cl out=a:4 --lds 70000", 1, "needs 70000 bytes of LDS, and gfx1100 has 65536"),
        ("k.cl out=a:4 --grid 100000,100000", 1, "more than 4294967296 workgroups, the emulator's limit"),
        ("k.cl out=a:4 --max-steps 100000", 3, "has not ended after 100000 instructions"),
    ] {
        assert_refused(limited(&format!("run {line}")), status, words);
    }
    assert_refused(limited("compile /dev/zero -o a"), 1, "cannot read /dev/zero: out of memory");
    assert_eq!(folder.file_count(), 4);
}
