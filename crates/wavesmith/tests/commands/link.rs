//! `wavesmith link` gives a kernel what its callees in other objects need.

use crate::Folder;

const KERNEL: &str = "int f(global int *p, int n); kernel void k(global int *p, int n) { *p = f(p, n); }";

/// Keeps 64 values alive across a loop, and gives 64 times `n`.
const MANY_REGISTERS: &str = "
int NAME(global int *p, int n) {
  int v[64], sum = 0;
  for (int i = 0; i < 64; i++) v[i] = p[i];
  for (int j = 0; j < n; j++)
    _Pragma(\"unroll\") for (int i = 0; i < 64; i++) v[i] += (v[63 - i] >> 20) + 1;
  for (int i = 0; i < 64; i++) sum += v[i];
  return sum;
}";

/// Its frame is larger than what a runtime adds for a dynamic stack.
const LARGE_FRAME: &str = "
int NAME(global int *p, int n) { volatile int a[5000]; a[4990 + n] = n + 4; return a[4992]; }";

/// Makes an object of each source, and gives the command that links them.
fn objects(folder: &Folder, cpu: &str, sources: &[&str]) -> String {
    let mut line = "link -o k.hsaco".to_owned();
    for (index, source) in sources.iter().enumerate() {
        let (command, extension) = match source.trim_start() {
            text if text.starts_with(".globl") => ("asm", "s"),
            text if text.starts_with(['@', ';']) => ("compile", "ll"),
            _ => ("compile", "cl"),
        };
        folder.write(&format!("{index}.{extension}"), source);
        folder.succeed(&format!("{command} {index}.{extension} --mcpu {cpu} --emit obj -o {index}.o"));
        line += &format!(" {index}.o");
    }
    line
}

fn result(folder: &Folder) -> String {
    let printed = folder.succeed("run k.hsaco --kernel k out=-:64xi32 i32=2");
    printed.split(' ').next().unwrap().into()
}

fn figure(folder: &Folder, kernel: &str, name: &str) -> u64 {
    let info: serde_json::Value = serde_json::from_str(&folder.succeed("info k.hsaco --json")).unwrap();
    let kernels = info[0]["kernels"].as_array().unwrap();
    kernels.iter().find(|it| it["name"] == kernel).unwrap()[name].as_u64().unwrap()
}

#[test]
fn registers_and_stack_pass_through_a_chain_of_objects() {
    let folder = Folder::with(&[]);
    let middle = "int g(global int *, int), h(global int *, int);
        int f(global int *p, int n) { return g(p, n) + h(p, n) + get_local_size(0); }";
    let unrelated = "kernel void other(global int *p) { *p = 1; }";
    let registers = MANY_REGISTERS.replace("NAME", "g");
    let frame = LARGE_FRAME.replace("NAME", "h");
    for cpu in ["gfx900", "gfx942", "gfx1100", "gfx1201"] {
        folder.succeed(&objects(&folder, cpu, &[KERNEL, middle, &registers, &frame, unrelated]));
        assert_eq!(result(&folder), "135", "{cpu}");
        assert!(figure(&folder, "k", "scratch_size") > 20_000);
        assert!(figure(&folder, "other", "vgprs") < 8);
    }
}

#[test]
fn only_what_a_kernel_reaches_counts() {
    let folder = Folder::with(&[]);
    let library = MANY_REGISTERS.replace("NAME", "unused") + "int f(global int *p, int n) { return n; }";
    for cpu in ["gfx942", "gfx1201", "gfx1250"] {
        folder.succeed(&objects(&folder, cpu, &[KERNEL, &library]));
        assert!(figure(&folder, "k", "vgprs") < 64, "{cpu}");
    }
}

#[test]
fn recursion_and_indirect_calls_cross_objects() {
    let folder = Folder::with(&[]);
    let down = "int g(global int *, int); int f(global int *p, int n) { return g(p, n) + 1; }";
    let back = MANY_REGISTERS.replace("NAME", "leaf")
        + "int f(global int *, int); int g(global int *p, int n) { return n ? f(p, n - 1) : leaf(p, 1); }";
    folder.succeed(&objects(&folder, "gfx1100", &[KERNEL, down, &back]));
    assert_eq!(result(&folder), "67");

    let indirect = "@pointer = addrspace(1) global ptr @g
        declare i32 @g(ptr addrspace(1), i32)
        define i32 @f(ptr addrspace(1) %p, i32 %n) {
          %callee = load volatile ptr, ptr addrspace(1) @pointer
          %result = call i32 %callee(ptr addrspace(1) %p, i32 %n)
          ret i32 %result
        }";
    folder.succeed(&objects(&folder, "gfx1100", &[KERNEL, indirect, &MANY_REGISTERS.replace("NAME", "g")]));
    assert_eq!(result(&folder), "128");
}

#[test]
fn the_needs_of_assembly_are_read_from_its_code() {
    let folder = Folder::with(&[]);
    let callee = ".globl f, rest
        f:
          s_waitcnt 0
          s_mov_b32 s90, 7
          v_mov_b32 v98, s90
        rest:
          v_accvgpr_write_b32 a9, v98
          scratch_store_dword off, a9, s32 offset:4000
          scratch_load_dword v0, off, s32 offset:4000
          s_waitcnt 0
          s_setpc_b64 s[30:31]";
    folder.succeed(&objects(&folder, "gfx942", &[KERNEL, callee]));
    assert_eq!(result(&folder), "7");
    let figures = ["vgprs", "agprs", "sgprs", "scratch_size"].map(|name| figure(&folder, "k", name));
    assert_eq!(figures, [110, 10, 97, 4016]);

    let escaping = ".globl f\nf: v_mov_b32 v0, s32\ns_setpc_b64 s[30:31]";
    let (status, _, warnings) = folder.run(&objects(&folder, "gfx942", &[KERNEL, escaping]));
    assert!(status == 0 && warnings.contains("`f` does not show how much stack"), "{warnings}");
    folder.succeed(&objects(&folder, "gfx942", &[KERNEL, &format!("{escaping}\n.set f.frame_size, 48")]));
    assert_eq!(figure(&folder, "k", "scratch_size"), 48);

    let unknown = ".globl f\nf: .long 0xbfff0000\ns_setpc_b64 s[30:31]";
    folder.fail(&objects(&folder, "gfx942", &[KERNEL, unknown]), 1, "`f` has an unknown instruction");
}

#[test]
fn one_object_may_have_lds_variables() {
    let folder = Folder::with(&[]);
    let callee = "@tile = internal addrspace(3) global [64 x i32] poison
        define i32 @f(ptr addrspace(1) %p, i32 %n) {
          %cell = getelementptr i32, ptr addrspace(3) @tile, i32 %n
          store volatile i32 9, ptr addrspace(3) %cell
          %result = load volatile i32, ptr addrspace(3) %cell
          ret i32 %result
        }";
    let line = objects(&folder, "gfx1100", &[KERNEL, callee]);
    // The size survives a listing.
    folder.succeed("disasm 1.o -o listing.s");
    folder.succeed("asm listing.s --emit obj -o 1.o");
    folder.succeed(&line);
    assert_eq!(result(&folder), "9");
    assert_eq!(figure(&folder, "k", "lds_size"), 256);

    let with_own = KERNEL.replace("*p = f", "volatile local int own[4]; own[n] = 1; *p = f");
    folder.fail(&objects(&folder, "gfx1100", &[&with_own, callee]), 1, "both have LDS variables");
}

#[test]
fn a_missing_callee_and_another_wave_size_are_refused() {
    let folder = Folder::with(&[]);
    folder.fail(&objects(&folder, "gfx1100", &[KERNEL, "int g() { return 1; }"]), 1, "undefined symbol `f`");
    let line = objects(&folder, "gfx1100", &[KERNEL, "int f(global int *p, int n) { return n; }"]);
    folder.succeed("compile 1.cl --mcpu gfx1100 --mattr +wavefrontsize64 --emit obj -o 1.o");
    folder.fail(&line, 1, "it has waves of 32 lanes, and `f` is for 64");
}
