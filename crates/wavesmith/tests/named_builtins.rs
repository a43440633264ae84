//! The builtins of the newest chips, which become the instructions that they name.

use wavesmith::{Compiler, Emit, Launch, Options, Source, Target};

fn compile(processor: &str, call: &str, emit: Emit) -> Vec<u8> {
    let text = format!(
        "kernel void k(global uint *p) {{ p += __builtin_amdgcn_workitem_id_x(); *p = as_uint(__builtin_amdgcn_{call}); }}"
    );
    let target = Target::new(processor).unwrap();
    let options = Options::new().emit(emit).verify(true);
    let result = Compiler::new().compile(&Source::new("k.cl", &text), &target, &options);
    result.unwrap_or_else(|error| panic!("{error}")).into_bytes()
}

#[test]
fn they_give_their_values() {
    for (call, expected) in [
        // The truth table of `a ^ b ^ c`.
        ("bitop3_b32(*p, 0xff00ff00, 0x12345678, 0x96)", 0x1122_3838u32 ^ 0xff00_ff00 ^ 0x1234_5678),
        // 1.5 and -6 as 4-bit floats go to byte 2.
        ("cvt_scalef32_pk_fp4_f32(*p, 3.0f, -12.0f, 2.0f, 2)", 0x11f3_3838),
        // Byte 1 is 1.0 as an 8-bit float, and twice that goes to the high half.
        ("cvt_scalef32_f16_fp8(as_half2(*p), *p, 2.0f, 1, true)", 0x4000_3838),
    ] {
        let mut word = 0x1122_3838u32.to_le_bytes();
        Launch::new().strict(true).buffer(&mut word).run(&compile("gfx950", call, Emit::CodeObject)).unwrap();
        assert_eq!(u32::from_le_bytes(word), expected, "{call}");
    }
}

#[test]
fn their_constants_become_modifiers() {
    for (processor, call, mnemonic, modifiers) in [
        ("gfx1201", "cvt_sr_fp8_f32(1.5f, p[1], *p, 3)", "v_cvt_sr_fp8_f32", "byte_sel:3"),
        ("gfx1250", "cvt_f32_fp8_e5m3(*p, 2)", "v_cvt_f32_fp8", "byte_sel:2 clamp"),
        ("gfx1250", "add_max_u32(*p, 1000, p[1], true)", "v_add_max_u32", "clamp"),
        ("gfx1250", "cvt_scale_pk8_f32_fp4(*p, p[1], 5).s3", "v_cvt_scale_pk8_f32_fp4", "scale_sel:5"),
        (
            "gfx1250",
            "global_load_monitor_b32((global int *)p, 1)",
            "global_load_monitor_b32",
            "th:TH_LOAD_NT",
        ),
    ] {
        let listing = String::from_utf8(compile(processor, call, Emit::Assembly)).unwrap();
        assert!(
            listing.lines().any(|line| line.contains(mnemonic) && line.ends_with(modifiers)),
            "{listing}"
        );
    }
}

/// The lines of the listing of a kernel that has `body`, or the error.
fn listing(processor: &str, body: &str) -> Result<Vec<String>, String> {
    let text = format!(
        "#define B(name) __builtin_amdgcn_##name
        kernel void k(global int *p, local int *l, int4 s4, int8 s8) {{ int i = B(workitem_id_x)(); {body} }}"
    );
    let options = Options::new().emit(Emit::Assembly).verify(true).flag("-cl-std=CL2.0");
    let output =
        Compiler::new().compile(&Source::new("k.cl", &text), &Target::new(processor).unwrap(), &options);
    let bytes = output.map_err(|error| error.to_string())?.into_bytes();
    Ok(String::from_utf8(bytes).unwrap().lines().map(|line| line.trim().into()).collect())
}

/// Each pattern is the start and the end of a line, around a `*`.
fn assert_in_order(processor: &str, body: &str, patterns: &[&str]) {
    let lines = listing(processor, body).unwrap();
    let mut rest = lines.iter();
    for pattern in patterns {
        let (start, end) = pattern.split_once('*').unwrap_or((pattern, ""));
        assert!(
            rest.any(|line| line.starts_with(start) && line.ends_with(end)),
            "{pattern}\n{}",
            lines.join("\n")
        );
    }
}

#[test]
fn copies_follow_earlier_writes_and_precede_their_wait() {
    assert_in_order(
        "gfx1250",
        "B(cluster_load_async_to_lds_b32)(p + i, l + i, 16, 1, s4.x); B(s_wait_asynccnt)(0); l[i + 64] = l[i ^ 1];
         B(global_store_async_from_lds_b32)(p + i, l + i, 8, 0);
         B(tensor_load_to_lds_d2)(s4, s8, 0); B(tensor_store_from_lds)(s4, s8, s4, s4, 1);",
        &[
            "s_mov_b32 m0",
            "cluster_load_async_to_lds_b32*offset:16 th:TH_LOAD_NT",
            "s_wait_asynccnt",
            "ds_load_b32",
            "ds_store_b32",
            "s_wait_dscnt 0x0",
            "global_store_async_from_lds_b32*offset:8",
            "tensor_load_to_lds*]",
            "tensor_store_from_lds*th:TH_STORE_NT",
        ],
    );
}

#[test]
fn an_asynchronous_arrival_is_not_counted_as_an_lds_access() {
    assert_in_order(
        "gfx1250",
        "int x = l[i]; B(ds_atomic_async_barrier_arrive_b64)((local long *)l); p[i] = x;",
        &[
            "ds_load_b32",
            "s_wait_alu",
            "ds_atomic_async_barrier_arrive_b64",
            "s_wait_alu",
            "s_wait_dscnt 0x0",
        ],
    );
}

#[test]
fn cooperative_accesses_are_whole_and_ordered() {
    assert_in_order(
        "gfx1250",
        r#"int4 x = B(cooperative_atomic_load_8x16B)((global int4 *)p + i, 2, "agent");
           B(cooperative_atomic_store_8x16B)((global int4 *)p + i, x + 1, 3, "");"#,
        &[
            "global_load_b128*SCOPE_DEV",
            "global_inv*SCOPE_DEV",
            "global_wb*SCOPE_SYS",
            "global_store_b128*SCOPE_SYS",
        ],
    );
}

#[test]
fn named_barriers_are_numbered_from_one_and_take_no_lds() {
    let declare = |count: u32| format!("local __amdgpu_named_workgroup_barrier_t b[{count}];");
    assert_in_order(
        "gfx1250",
        &(declare(5) + "B(s_barrier_init)(&b[4], 3); B(s_barrier_join)(b); B(s_barrier_wait)(1);"),
        &["s_mov_b32*0x30005", "s_mov_b32*, 1", "s_barrier_init m0", "s_barrier_join m0", "s_barrier_wait"],
    );
    let lines = listing("gfx1250", &(declare(5) + "B(s_barrier_join)(b);")).unwrap();
    for directive in [".amdhsa_named_barrier_count 2", ".amdhsa_group_segment_fixed_size 0"] {
        assert!(lines.iter().any(|line| line == directive), "{directive}");
    }
    let error = listing("gfx1250", &(declare(17) + "B(s_barrier_join)(b);")).unwrap_err();
    assert!(error.contains("needs 17 named barriers, and a workgroup can have 16"), "{error}");
}

#[test]
fn one_wave_signals_the_cluster() {
    assert_in_order(
        "gfx1250",
        "l[i] = i; B(s_cluster_barrier)(); p[i] = l[i ^ 32];",
        &[
            "ds_store_b32",
            "s_wait_dscnt 0x0",
            "s_barrier_signal_isfirst -1",
            "s_cbranch_scc0",
            "s_barrier_signal -3",
            "s_barrier_wait",
            "ds_load_b32",
        ],
    );
}

#[test]
fn one_wave_is_the_first_at_a_barrier() {
    let text = "kernel void k(global uint *p) {
        p[get_local_id(0)] = __builtin_amdgcn_s_barrier_signal_isfirst(-1);
        __builtin_amdgcn_s_barrier_wait(-1);
    }";
    let code = Compiler::new().compile(
        &Source::new("k.cl", text),
        &Target::new("gfx1201").unwrap(),
        &Options::new(),
    );
    let mut words = [0u8; 4 * 128];
    Launch::new().strict(true).block([128, 1, 1]).buffer(&mut words).run(code.unwrap().bytes()).unwrap();
    let waves: Vec<u32> =
        words.chunks(4 * 32).map(|wave| wave.iter().map(|&byte| u32::from(byte)).sum()).collect();
    assert_eq!((waves.iter().sum::<u32>(), waves.iter().max()), (32, Some(&32)));
}

#[test]
fn sources_that_change_are_stored_from_their_own_registers() {
    let operand = |lines: &[String], start: &str, index: usize| {
        let line = lines.iter().find(|line| line.starts_with(start)).unwrap();
        line.split([' ', ',']).filter(|word| !word.is_empty()).nth(index).unwrap().to_owned()
    };
    let lines = listing("gfx1100", "p[i] = B(ds_bvh_stack_rtn)(p[i], i, (uint4)i, 0).y;").unwrap();
    assert_eq!(operand(&lines, "ds_bvh_stack_rtn_b32", 2), operand(&lines, "global_store_b32", 2));
    let query = "float3 from, to; global float3 *q = (global float3 *)p + i;
        B(image_bvh8_intersect_ray)(i, 1.0f, 255, q[0], q[64], 0, as_uint4(s4), &from, &to);
        vstore3(to, i, (global float *)p);";
    let lines = listing("gfx1201", query).unwrap();
    assert_eq!(operand(&lines, "image_bvh8_intersect_ray", 5), operand(&lines, "global_store_b96", 2));
}

#[test]
fn a_scaled_multiply_has_its_formats() {
    assert_in_order(
        "gfx1250",
        "global int16 *q = (global int16 *)p + i;
         q->lo = as_int8(B(wmma_scale_f32_16x16x128_f8f6f4)(1, *q, 4, q[32], 0, 0.0f, 1, 0, i, 0, 2, 7, false, false));",
        &["v_wmma_scale_f32_16x16x128_f8f6f4*matrix_a_fmt:MATRIX_FMT_BF8 matrix_b_fmt:MATRIX_FMT_FP4 \
           matrix_a_scale:MATRIX_SCALE_ROW1 matrix_b_scale_fmt:MATRIX_SCALE_FMT_E4M3"],
    );
}
