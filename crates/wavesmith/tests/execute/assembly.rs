//! What inline assembly shares with other statements and with the module.

use wavesmith::{Compiler, Launch, Options, Source, Target};

use super::{check, kernel};

#[test]
fn statements_use_the_macros_and_numbers_before_them() {
    let earlier = r#"
        module asm ".macro shift d, s"
        module asm "v_lshlrev_b32 \5Cd, amount, \5Cs"
        module asm ".endm"
        module asm ".set amount, 1"
        define void @earlier() {
          call void asm sideeffect ".set amount, amount + 1", ""()
          ret void
        }
    "#;
    let body = r#"%x = call i32 asm sideeffect "shift $0, $1", "=v,v"(i32 %id)
          call void asm sideeffect ".set amount, amount + ${0:c}", "i"(i32 3)
          %result = call i32 asm sideeffect "shift $0, $1", "=v,v"(i32 %x)"#;
    check(&(earlier.to_owned() + &kernel(body, "")), |id| id << 2 << 5);
}

#[test]
fn file_scope_assembly_defines_data_and_functions() {
    let module = r#"
        module asm ".rodata\0A.p2align 2\0A.long 1\0A.Lvalue: .long 500\0A.data\0A.p2align 3\0Apointers: .quad .Lvalue, compiled"
        module asm ".text\0A.p2align 2\0A.globl flip\0Aflip: s_waitcnt 0\0Av_xor_b32 v0, 5, v0\0As_setpc_b64 s[30:31]"
        @pointers = external addrspace(1) global [2 x ptr addrspace(1)]
        @compiled = addrspace(1) constant i32 9000
        declare i32 @flip(i32)
    "#;
    let body = "%first = load ptr addrspace(1), ptr addrspace(1) @pointers
          %second = load ptr addrspace(1), ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @pointers, i64 8)
          %a = load i32, ptr addrspace(1) %first
          %b = load i32, ptr addrspace(1) %second
          %flipped = call i32 @flip(i32 %id)
          %sum = add i32 %a, %b
          %result = add i32 %sum, %flipped";
    // That chip has no `s_waitcnt`.
    let targets = super::TARGETS.into_iter().filter(|target| target.0 != "gfx1250");
    super::check_on(targets, &(module.to_owned() + &kernel(body, "")), |id| 9500 + (id ^ 5));
}

#[test]
fn bars_and_dialects_are_read_as_clang_writes_them() {
    let body = r#"%negative = or i32 %id, u0xc0000000
          %result = call i32 asm "$(v_mul_f32_e64$|other$) $0, 1.0, $|$1$|", "=v,v"(i32 %negative)"#;
    check(&kernel(body, ""), |id| 0x4000_0000 | id);
}

#[test]
fn c_operands_take_modifiers() {
    let source = r#"kernel void k(global int *out) {
        __asm("v_mad_i32_i24 %r[x], %c1, %n[b], %a1" : [x] "=v"(*out) : "n"(3), [b] "n"(5));
    }"#;
    let target = Target::new("gfx1100").unwrap();
    let output = Compiler::new().compile(&Source::new("k.cl", source), &target, &Options::new()).unwrap();
    let mut buffer = [0; 4];
    Launch::new().strict(true).block([1, 1, 1]).buffer(&mut buffer).run(output.bytes()).unwrap();
    assert_eq!(i32::from_le_bytes(buffer), 3 * -5 + 3);
}

#[test]
fn wrong_assembly_is_an_error() {
    let set_by_operand = r#"module asm ".set amount, 1"
        define void @earlier() {
          call void asm sideeffect ".set amount, $0", "i"(i32 2)
          ret void
        }
    "#;
    for (before, text, expected) in [
        ("module asm \"v_nonsense\"\n", "v_mov_b32 $0, 0", "in the file-scope assembly `v_nonsense`"),
        ("module asm \"k: s_endpgm\"\n", "v_mov_b32 $0, 0", "`k` is defined both"),
        ("", "v_mov_b32 ${0:c}, 0", "needs a constant"),
        ("", "v_mov_b32 ${0:q}, 0", "unknown operand modifier `q`"),
        (set_by_operand, "v_mov_b32 $0, amount", "names a symbol"),
    ] {
        let module = before.to_owned() + &kernel(&format!(r#"%result = call i32 asm "{text}", "=v"()"#), "");
        let target = Target::new("gfx1100").unwrap();
        let outcome = Compiler::new().compile(&Source::new("k.ll", &module), &target, &Options::new());
        let message = outcome.err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
