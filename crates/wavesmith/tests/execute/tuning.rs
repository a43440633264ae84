//! What tuned kernels rely on: indexed registers, accumulators in AGPRs, and loads to LDS that stay in flight.

use crate::{assembly, check, check_on, kernel};

/// A ring of 20 values, which a uniform index reads and writes in a loop.
#[test]
fn a_uniform_index_names_a_register() {
    let body = "%one = insertelement <20 x i32> zeroinitializer, i32 %id, i32 3
          %rounds = mul i32 %seven, 5
          br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %ring = phi <20 x i32> [%one, %entry], [%written, %loop]
          %next = add i32 %i, 1
          %from = urem i32 %i, 20
          %step = mul i32 %next, %seven
          %to = urem i32 %step, 20
          %old = extractelement <20 x i32> %ring, i32 %from
          %new = add i32 %old, %next
          %written = insertelement <20 x i32> %ring, i32 %new, i32 %to
          %more = icmp ult i32 %next, %rounds
          br i1 %more, label %loop, label %done
        done:
          %lane = urem i32 %id, 20
          %result = extractelement <20 x i32> %written, i32 %lane";
    let module = kernel(body, "");
    assert!(assembly(&module, "gfx1100").contains("v_movreld_b32"));
    assert!(assembly(&module, "gfx942").contains("s_set_gpr_idx_on"));
    check(&module, |id| {
        let mut ring = [0; 20];
        ring[3] = id;
        for i in 0..35 {
            ring[(i + 1) * 7 % 20] = ring[i % 20] + i as u32 + 1;
        }
        ring[id as usize % 20]
    });
}

#[test]
fn an_index_past_the_end_harms_no_other_value() {
    let body = "%vector = insertelement <12 x i32> zeroinitializer, i32 %id, i32 0
          %kept = load i32, ptr addrspace(1) %mine
          %far = add i32 %seven, 5
          %poison = insertelement <12 x i32> %vector, i32 -1, i32 %far
          %element = extractelement <12 x i32> %poison, i32 %seven
          %table = extractelement <12 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 800, i32 9, i32 10, i32 11, i32 12>, i32 %seven
          %never = icmp eq i32 %seven, 0
          %chosen = select i1 %never, i32 %element, i32 %table
          %result = add i32 %kept, %chosen";
    check(&kernel(body, ""), |id| 1800 + id);
}

#[test]
fn a_float_rounds_to_bfloat_alike_with_and_without_an_instruction_for_it() {
    let body = "%scaled = mul i32 %id, 37
          %low = uitofp i32 %scaled to float
          %high = fneg float %low
          %one = insertelement <2 x float> poison, float %low, i32 0
          %pair = insertelement <2 x float> %one, float %high, i32 1
          %halves = fptrunc <2 x float> %pair to <2 x bfloat>
          %bits = bitcast <2 x bfloat> %halves to i32
          %half = extractelement <2 x bfloat> %halves, i32 0
          %back = fpext bfloat %half to float
          %whole = fptoui float %back to i32
          %result = add i32 %bits, %whole";
    let module = kernel(body, "");
    assert!(assembly(&module, "gfx950").contains("v_cvt_pk_bf16_f32"));
    check(&module, |id| {
        let bits = ((id * 37) as f32).to_bits();
        let half = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
        (half | (half | 0x8000) << 16) + f32::from_bits(half << 16) as u32
    });
}

#[test]
fn an_accumulator_that_inline_assembly_pins_stays_in_agprs() {
    let body = r#"br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %sum = phi <4 x float> [zeroinitializer, %entry], [%pinned, %loop]
          %new = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 2.0, <4 x float> %sum, i32 0, i32 0, i32 0)
          %pinned = call <4 x float> asm "", "=a,0"(<4 x float> %new)
          %next = add i32 %i, 1
          %more = icmp ult i32 %next, %seven
          br i1 %more, label %loop, label %done
        done:
          %first = extractelement <4 x float> %pinned, i32 0
          %result = fptoui float %first to i32"#;
    let module = kernel(body, "");
    assert_eq!(assembly(&module, "gfx942").matches("v_accvgpr_read").count(), 1);
    check_on(["gfx908", "gfx90a", "gfx942", "gfx950"].map(|cpu| (cpu, "")), &module, |_| 14);
}

/// The wait before a read of LDS that follows a load in no scope and one in the scope that the read is outside.
fn wait_before_read(before_loads: &str) -> String {
    let load = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %mine, ptr addrspace(3)";
    let body = format!(
        "{before_loads}
          %far = getelementptr i32, ptr addrspace(3) @lds, i32 256
          {load} @lds, i32 4, i32 0, i32 0)
          {load} %far, i32 4, i32 0, i32 0), !alias.scope !0
          %near = getelementptr i32, ptr addrspace(3) @lds, i32 %id
          %result = load i32, ptr addrspace(3) %near, !noalias !0"
    );
    let declarations = "@lds = external addrspace(3) global [0 x i8]
        !0 = !{!1}
        !1 = distinct !{!1, !2}
        !2 = distinct !{!2}";
    let text = assembly(&(kernel(&body, "") + declarations), "gfx942");
    let (before, _) = text.split_once("ds_read").unwrap();
    before.lines().rfind(|line| line.contains("vmcnt")).unwrap().trim().into()
}

#[test]
fn a_read_of_lds_leaves_a_load_of_another_alias_scope_in_flight() {
    assert_eq!(wait_before_read(""), "s_waitcnt vmcnt(1)");
    let declared = "call void @llvm.experimental.noalias.scope.decl(metadata !0)";
    assert_eq!(wait_before_read(declared), "s_waitcnt vmcnt(0)");
}

#[test]
fn uniform_floats_stay_on_a_scalar_unit_that_has_them() {
    let body = "%float = uitofp i32 %seven to float
          %sum = call float @llvm.fma.f32(float %float, float 1.5, float %float)
          %floor = call float @llvm.floor.f32(float %sum)
          %least = call float @llvm.minnum.f32(float %floor, float 100.0)
          %is_less = fcmp olt float %float, %least
          %chosen = select i1 %is_less, float %least, float %sum
          %whole = fptoui float %chosen to i32
          %bit = and i32 %whole, 16
          %is_set = icmp ne i32 %bit, 0
          %scale = select i1 %is_set, i32 %whole, i32 %seven
          %result = mul i32 %scale, %id";
    let module = kernel(body, "");
    let code = assembly(&module, "gfx1201");
    for mnemonic in
        ["s_cvt_f32_u32", "s_fmac_f32", "s_floor_f32", "s_min_num_f32", "s_cmp_lt_f32", "s_bitcmp1"]
    {
        assert!(code.contains(mnemonic), "no {mnemonic} in\n{code}");
    }
    check(&module, |id| 17 * id);
}

#[test]
fn two_logical_operations_become_one_truth_table() {
    let body = "%other = mul i32 %id, 77
          %masked = and i32 %other, 1000
          %first = xor i32 %masked, %id
          %joined = or i32 %first, %seven
          %result = and i32 %joined, %other";
    let module = kernel(body, "");
    for cpu in ["gfx950", "gfx1250"] {
        assert_eq!(assembly(&module, cpu).matches("v_bitop3_b32").count(), 2, "{cpu}");
    }
    check(&module, |id| ((((id * 77) & 1000) ^ id) | 7) & (id * 77));
}

#[test]
fn the_scalar_unit_counts_64_bits_at_once() {
    let body = "%wide = zext i32 %seven to i64
          %amount = add i64 %wide, 30
          %bits = shl i64 5, %amount
          %set = call i64 @llvm.ctpop.i64(i64 %bits)
          %below = call i64 @llvm.cttz.i64(i64 %bits, i1 true)
          %above = call i64 @llvm.ctlz.i64(i64 %bits, i1 true)
          %product = mul i64 %set, %below
          %difference = sub i64 %product, %above
          %result = trunc i64 %difference to i32";
    let module = kernel(body, "");
    let code = assembly(&module, "gfx1100");
    for mnemonic in ["s_bcnt1_i32_b64", "s_ctz_i32_b64", "s_clz_i32_u64"] {
        assert!(code.contains(mnemonic), "no {mnemonic} in\n{code}");
    }
    check(&module, |_| 2 * 37 - 24);
}
