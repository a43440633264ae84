//! Kernels that would meet one erratum each, and functions whose SGPRs outgrow the lanes of their VGPRs.

use std::fmt::Write;

use wavesmith::{Compiler, Emit, Options, Source, Target};

use super::{check, check_on, kernel};

const CDNA: [(&str, &str); 3] = [("gfx90a", ""), ("gfx942", ""), ("gfx950", "")];

/// The instructions of `module`, one a line.
fn instructions(module: &str, cpu: &str) -> Vec<String> {
    let options = Options::new().verify(true).emit(Emit::Assembly);
    let output = Compiler::new().compile(&Source::new("k.ll", module), &Target::new(cpu).unwrap(), &options);
    let listing = String::from_utf8(output.unwrap().bytes().to_vec()).unwrap();
    let code = listing.split(".amdgpu_metadata").next().unwrap().lines().map(str::trim);
    code.filter(|line| line.starts_with(char::is_lowercase) && !line.ends_with(':')).map(Into::into).collect()
}

/// Asserts that lines with these beginnings appear in this order.
#[track_caller]
fn assert_sequence(code: &[String], beginnings: &[&str]) {
    let mut lines = code.iter();
    for beginning in beginnings {
        assert!(lines.any(|line| line.starts_with(beginning)), "no `{beginning}` in its place in {code:#?}");
    }
}

#[test]
fn a_shift_count_in_the_last_vgpr_is_moved_away() {
    // The result is apart from the source, is the source, or also holds the count.
    for (source, result) in
        [("v[2:3]", "v[4:5]"), ("v[0:1]", "v[0:1]"), ("v[4:5]", "v[4:5]"), ("v[4:5]", "v[6:7]")]
    {
        let body = format!(
            "%wide = zext i32 %id to i64
             %value = call i64 asm sideeffect \"\", \"={{{source}}},0\"(i64 %wide)
             %count = call i32 asm sideeffect \"v_mov_b32 $0, 3\", \"={{v7}}\"()
             %amount = zext i32 %count to i64
             %shifted = shl i64 %value, %amount
             %kept = call i64 asm sideeffect \"\", \"={{{result}}},0\"(i64 %shifted)
             %result = trunc i64 %kept to i32"
        );
        check_on(CDNA, &kernel(&body, ""), |id| id << 3);
    }
}

#[test]
fn hazards_are_seen_on_both_sides_of_inline_assembly() {
    let body = "%odd = xor i32 %id, 1
        %lane = shl i32 %odd, 2
        %dot = call i32 asm \"v_dot4_u32_u8 $0, $1, $2, $0\", \"=v,v,v,0\"(i32 %id, i32 2, i32 %id)
        %swapped = call i32 @llvm.amdgcn.ds.bpermute(i32 %lane, i32 %dot)
        %sum = add i32 %swapped, 1
        %result = call i32 asm \"v_mov_b32_dpp $0, $1 quad_perm:[1,0,3,2]\", \"=v,v\"(i32 %sum)";
    check_on(CDNA, &kernel(body, ""), |id| 3 * id + 1);
}

#[test]
fn inline_assembly_gets_no_wait_states_that_it_does_not_need() {
    let module = "define i32 @f(i32 %a, i32 %b) {
        %x = call i32 asm \"v_dot4_u32_u8 $0, $1, $2, $0\", \"=v,v,v,0\"(i32 %a, i32 %b, i32 0)
        %y = call i32 asm \"v_dot4_u32_u8 $0, $1, $2, $0\", \"=v,v,v,0\"(i32 %b, i32 %a, i32 %x)
        ret i32 %y
    }";
    let code = instructions(module, "gfx942");
    let first = code.iter().position(|line| line.starts_with("v_dot4")).unwrap();
    assert!(code[first + 1].starts_with("v_dot4"), "{code:#?}");
}

/// Copies three rows to LDS, each with its mark, and adds them up as they arrive.
fn three_marked_copies() -> String {
    let mut body = String::from("%wave = and i32 %id, 64\n%sum0 = add i32 0, 0\n");
    for row in 0..3 {
        writeln!(
            body,
            "%first{row} = add i32 %wave, {}
             %row{row} = getelementptr i32, ptr addrspace(3) @rows, i32 %first{row}
             %same{row} = call ptr addrspace(3) @llvm.amdgcn.readfirstlane.p3(ptr addrspace(3) %row{row})
             call void @llvm.amdgcn.global.load.async.lds(ptr addrspace(1) %mine, ptr addrspace(3) %same{row}, i32 4, i32 0, i32 0)
             call void @llvm.amdgcn.asyncmark()",
            128 * row
        )
        .unwrap();
    }
    for row in 0..3 {
        writeln!(
            body,
            "call void @llvm.amdgcn.wait.asyncmark(i16 {})
             %index{row} = add i32 %id, {}
             %at{row} = getelementptr i32, ptr addrspace(3) @rows, i32 %index{row}
             %value{row} = load i32, ptr addrspace(3) %at{row}
             %sum{} = add i32 %sum{row}, %value{row}",
            2 - row,
            128 * row,
            row + 1
        )
        .unwrap();
    }
    body.push_str("%result = add i32 %sum3, 0");
    format!("@rows = internal addrspace(3) global [384 x i32] poison\n{}", kernel(&body, ""))
}

#[test]
fn a_wait_for_a_mark_leaves_later_copies_running() {
    let module = three_marked_copies();
    check_on([("gfx900", ""), ("gfx942", ""), ("gfx950", "")], &module, |id| 3 * (1000 + id));
    let waits =
        ["s_waitcnt vmcnt(2)", "ds_read", "s_waitcnt vmcnt(1)", "ds_read", "s_waitcnt vmcnt(0)", "ds_read"];
    assert_sequence(&instructions(&module, "gfx950"), &waits);
}

#[test]
fn marks_count_copies_and_tensor_transfers_on_gfx1250() {
    let module = "define amdgpu_kernel void @k(ptr addrspace(1) %from, ptr addrspace(3) %to, <4 x i32> %a, <8 x i32> %b) {
        call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 0, i32 0)
        call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %a, <8 x i32> %b, i32 0)
        call void @llvm.amdgcn.asyncmark()
        call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0)
        call void @llvm.amdgcn.global.load.async.to.lds.b32(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 8, i32 0)
        call void @llvm.amdgcn.tensor.load.to.lds.d2(<4 x i32> %a, <8 x i32> %b, i32 0)
        call void @llvm.amdgcn.asyncmark()
        call void @llvm.amdgcn.wait.asyncmark(i16 1)
        ret void
    }";
    let expected = [
        "s_mov_b64 s[64:65], 0",
        "v_nop",
        "global_prefetch_b8 v0, s[64:65] scope:SCOPE_SE",
        "tensor_load_to_lds",
        "s_wait_tensorcnt 0xa",
        "tensor_load_to_lds",
        "s_wait_asynccnt 0x2",
        "s_wait_tensorcnt 0x1",
    ];
    assert_sequence(&instructions(module, "gfx1250"), &expected);
}

#[test]
fn a_load_to_lds_does_not_overtake_a_read_of_its_bytes() {
    for (between, load) in
        [("", "global.load.lds"), ("fence syncscope(\"wavefront\") acq_rel", "global.load.async.lds")]
    {
        let module = format!(
            "define i32 @f(ptr addrspace(1) %from, ptr addrspace(3) inreg %to) {{
               %old = load i32, ptr addrspace(3) %to
               {between}
               call void @llvm.amdgcn.{load}(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 0)
               ret i32 %old
             }}"
        );
        assert_sequence(
            &instructions(&module, "gfx942"),
            &["ds_read", "s_waitcnt lgkmcnt(0)", "global_load_lds"],
        );
    }
}

#[test]
fn cache_operations_are_waited_for_on_gfx12() {
    let module = "define i32 @f(ptr addrspace(1) %p) {
        store i32 1, ptr addrspace(1) %p
        fence syncscope(\"agent\") acq_rel
        fence syncscope(\"workgroup\") release
        %value = load i32, ptr addrspace(1) %p
        ret i32 %value
    }";
    assert_sequence(&instructions(module, "gfx1201"), &["global_inv", "s_wait_loadcnt 0x0", "global_load"]);
    let around =
        ["global_store", "s_wait_storecnt", "global_wb", "global_inv", "s_wait_loadcnt", "global_load"];
    assert_sequence(&instructions(module, "gfx1250"), &around);
}

#[test]
fn status_reads_and_table_lookups_get_their_remedies_on_gfx1250() {
    let module = "define <2 x i32> @f(i32 %a, <2 x i32> %b) {
        %status = call i32 @llvm.amdgcn.s.getreg(i32 63490)
        %result = call <2 x i32> @llvm.amdgcn.perm.pk16.b4.u4(i32 %a, i32 %status, <2 x i32> %b)
        ret <2 x i32> %result
    }";
    let code = instructions(module, "gfx1250");
    let position = |name: &str| code.iter().position(|line| line.starts_with(name)).unwrap();
    assert!(code[position("s_getreg") - 1].starts_with("s_wait_alu"), "{code:#?}");
    assert_eq!(code[position("v_perm_pk16") + 1], "v_nop");
}

#[test]
fn sgprs_go_on_to_memory_when_lanes_run_out() {
    // Sixteen VGPRs lend two to SGPRs, which is far too few for these.
    const VALUES: u32 = 400;
    let mut body = String::new();
    for index in 0..VALUES {
        writeln!(
            body,
            "%u{index} = call i32 asm sideeffect \"s_add_u32 $0, $1, {index}\", \"=s,s,~{{scc}}\"(i32 %seven)"
        )
        .unwrap();
    }
    // Only some lanes are active while they come back.
    body.push_str(
        "%odd = trunc i32 %id to i1\nbr i1 %odd, label %add, label %done\nadd:\n%x0 = add i32 %id, 0\n",
    );
    for index in 0..VALUES {
        writeln!(body, "%m{index} = mul i32 %x{index}, 3\n%x{} = xor i32 %m{index}, %u{index}", index + 1)
            .unwrap();
    }
    writeln!(body, "br label %done\ndone:\n%result = phi i32 [%u399, %entry], [%x{VALUES}, %add]").unwrap();
    check(&kernel(&body, "\"amdgpu-num-vgpr\"=\"16\""), |id| match id % 2 {
        0 => 7 + 399,
        _ => (0..VALUES).fold(id, |x, index| x.wrapping_mul(3) ^ (7 + index)),
    });
}
