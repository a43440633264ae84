//! Forms that the hardware gets wrong, and that selection has to avoid.

use super::{assembly, check, check_on, kernel};

#[test]
fn wide_flat_atomics_work_on_private_memory() {
    let operations = [
        ("%old = atomicrmw add ptr %p, i64 3 monotonic", 8),
        ("%old = atomicrmw xchg ptr %p, i64 3 monotonic", 3),
        ("%old = atomicrmw nand ptr %p, i64 -1 monotonic", !5),
        (
            "%pair = cmpxchg ptr %p, i64 5, i64 9 monotonic monotonic\n%old = extractvalue {i64, i1} %pair, 0",
            9,
        ),
    ];
    for (operation, new) in operations {
        let body = format!(
            "%own = alloca i64, addrspace(5)
            %private = addrspacecast ptr addrspace(5) %own to ptr
            %slot = getelementptr i64, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %id
            %odd = trunc i32 %id to i1
            %p = select i1 %odd, ptr %private, ptr %slot
            store i64 5, ptr %p
            {operation}
            %new = load i64, ptr %p
            %sum = add i64 %new, %old
            %result = trunc i64 %sum to i32"
        );
        let module = kernel(&body, "") + "@shared = addrspace(3) global [80 x i64] poison";
        check(&module, |_| 5u32.wrapping_add(new));
        assert!(assembly(&module, "gfx942").contains("flat_store_dwordx2"));
    }
}

#[test]
fn a_wide_flat_atomic_tests_its_address_unless_it_cannot_be_private() {
    let tests_address = |metadata: &str| {
        let module = format!(
            "define i64 @f(ptr %p) {{\n%old = atomicrmw add ptr %p, i64 1 monotonic{metadata}\nret i64 %old\n}}"
        );
        assembly(&module, "gfx1100").contains("src_private_base")
    };
    assert!(tests_address(""));
    assert!(!tests_address(", !noalias.addrspace !{i32 5, i32 6}"));
}

#[test]
fn mixed_precision_reads_inline_constants_as_halves() {
    for (factor, expected) in
        [("2.0", 2.0), ("0x3FC45F3060000000", 0.159_154_94), ("0x36A0000000000000", 0.0)]
    {
        let body = format!(
            "%half = uitofp i32 %id to half
            store volatile half %half, ptr addrspace(1) %mine
            %loaded = load volatile half, ptr addrspace(1) %mine
            %wide = fpext half %loaded to float
            %sum = call float @llvm.fma.f32(float %wide, float {factor}, float 4.0)
            %result = bitcast float %sum to i32"
        );
        let module = kernel(&body, "");
        check(&module, |id| (id as f32).mul_add(expected, 4.0).to_bits());
        let text = assembly(&module, "gfx1100");
        let mix = text.lines().find(|line| line.contains("v_fma_mix_f32")).unwrap();
        let form = if expected == 2.0 { "2.0, 4.0 op_sel_hi:[1,1,1]" } else { ", 4.0 op_sel_hi:[1,0,1]" };
        assert!(mix.contains(form) && (expected == 2.0 || mix.contains(", s")), "{mix}");
    }
}

#[test]
fn packed_fma_never_broadcasts_the_high_half_of_its_second_factor_alone() {
    let function = "define <2 x float> @f(<2 x float> %a, <2 x float> %b, <2 x float> %c) noinline {
          %high = shufflevector <2 x float> %b, <2 x float> poison, <2 x i32> <i32 1, i32 1>
          %minus = fneg <2 x float> %a
          %r = call <2 x float> @llvm.fma.v2f32(<2 x float> %minus, <2 x float> %high, <2 x float> %c)
          ret <2 x float> %r
        }";
    assert!(assembly(function, "gfx942").contains("op_sel:[0,1,0]"));
    assert!(assembly(function, "gfx950").contains("op_sel:[1,0,0]"));
    let body = "%x = uitofp i32 %id to float
          %a = insertelement <2 x float> <float 0.0, float 2.0>, float %x, i32 0
          %r = call <2 x float> @f(<2 x float> %a, <2 x float> <float 9.0, float 3.0>, <2 x float> splat (float 500.0))
          %sum = call float @llvm.vector.reduce.fadd.v2f32(float 0.0, <2 x float> %r)
          %result = fptoui float %sum to i32";
    check_on([("gfx950", "")], &(kernel(body, "") + function), |id| 994 - 3 * id);
}

#[test]
fn gfx1250_does_not_sleep_for_ever() {
    let module = "define void @f() {\ncall void @llvm.amdgcn.s.monitor.sleep(i16 -32768)\nret void\n}";
    assert!(assembly(module, "gfx1250").contains("s_monitor_sleep 0x2000"));
    assert!(assembly(module, "gfx1251").contains("s_monitor_sleep 0x8000"));
}

#[test]
fn a_bf16_source_is_no_inline_constant_on_gfx1250() {
    let module =
        "define bfloat @f() {\n%r = call bfloat @llvm.amdgcn.exp2.bf16(bfloat 4.0)\nret bfloat %r\n}";
    let text = assembly(module, "gfx1250");
    assert!(text.contains("v_exp_bf16") && !text.contains(" 4.0"), "{text}");
}

#[test]
fn dpp_is_not_folded_into_reversed_operations() {
    for operation in ["sub i32 %id, %moved", "shl i32 %id, %moved", "lshr i32 %id, %moved"] {
        let body = format!(
            "%moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %id, i32 177, i32 15, i32 15, i1 true)
            %result = {operation}"
        );
        let text = assembly(&kernel(&body, ""), "gfx942");
        assert!(text.lines().filter(|line| line.contains("_dpp")).all(|line| line.contains("v_mov_b32_dpp")));
    }
}
