//! The builtins that become the instruction of their name, with their selectors and modifiers.

use wavesmith::{Compiler, Emit, Launch, Options, Source, Target};

fn compile(processor: &str, call: &str, emit: Emit) -> Vec<u8> {
    let text = format!(
        "kernel void k(global uint *p) {{ p += __builtin_amdgcn_workitem_id_x(); *p = as_uint(__builtin_amdgcn_{call}); }}"
    );
    let (target, options) = (Target::new(processor).unwrap(), Options::new().emit(emit).verify(true));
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
        Launch::new().buffer(&mut word).run(&compile("gfx950", call, Emit::CodeObject)).unwrap();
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
