//! What sets gfx11.7 and gfx1250-strict apart from their neighbours.

use wavesmith::{Compiler, Emit, Options, Source, Target};

use super::{check_on, kernel};

fn listing(name: &str, text: &str, cpu: &str) -> Result<String, String> {
    let options = Options::new().verify(true).emit(Emit::Assembly);
    let output = Compiler::new().compile(&Source::new(name, text), &Target::new(cpu).unwrap(), &options);
    output
        .map(|output| String::from_utf8_lossy(output.bytes()).into_owned())
        .map_err(|error| error.to_string())
}

#[test]
fn gfx1170_has_the_fp8_of_gfx12() {
    // In OCP's e4m3, 2.0 is 0x40 and 3.0 is 0x44.
    let body = "%two = call float @llvm.amdgcn.cvt.f32.fp8(i32 u0x4000, i32 1)
          %pair = call i32 @llvm.amdgcn.cvt.pk.fp8.f32(float %two, float 3.0, i32 0, i1 false)
          %addend = uitofp i32 %id to float
          %dot = call float @llvm.amdgcn.dot4.f32.fp8.fp8(i32 %pair, i32 u0x4440, float %addend)
          %result = fptoui float %dot to i32";
    check_on([("gfx1170", ""), ("gfx11-7-generic", "+wavefrontsize64")], &kernel(body, ""), |id| {
        id + 2 * 2 + 3 * 3
    });
}

#[test]
fn gfx1170_has_the_wmma_builtins_of_gfx12_and_no_ieee_mode() {
    let source = "kernel void k(global half8 *a, global float8 *c) {
        *c = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a[0], a[1], *c);
    }";
    let text = listing("k.cl", source, "gfx1170").unwrap();
    assert!(text.contains("v_wmma_f32_16x16x16_f16") && !text.contains("ieee_mode"), "{text}");
    assert!(listing("k.cl", source, "gfx1154").is_err());
}

#[test]
fn first_silicon_gets_no_two_address_lds_accesses() {
    let module = "define <4 x i32> @f(ptr addrspace(3) %p, <4 x i32> %x) {
        %old = load <4 x i32>, ptr addrspace(3) %p, align 4
        store <4 x i32> %x, ptr addrspace(3) %p, align 8
        ret <4 x i32> %old
    }";
    assert!(listing("k.ll", module, "gfx1250").unwrap().contains("2addr"));
    for cpu in ["gfx1250-strict", "gfx12-5-generic"] {
        let text = listing("k.ll", module, cpu).unwrap();
        let offsets = |mnemonic| -> Vec<&str> {
            let lines = text.lines().filter(|line| line.contains(mnemonic));
            let mut offsets: Vec<_> =
                lines.map(|line| line.split_once("offset:").map_or("0", |parts| parts.1)).collect();
            offsets.sort_unstable();
            offsets
        };
        assert_eq!(offsets("ds_load_b32"), ["0", "12", "4", "8"], "{text}");
        assert_eq!(offsets("ds_store_b64"), ["0", "8"], "{text}");
    }
}

#[test]
fn first_silicon_refuses_blocks_of_16() {
    let source = "kernel void k(global uint *p, global float8 *out) {
        *out = __builtin_amdgcn_cvt_scale_pk8_f32_fp4(p[0], p[1], 4);
    }";
    assert!(listing("k.cl", source, "gfx1250").is_ok());
    let message = listing("k.cl", source, "gfx1250-strict").unwrap_err();
    assert!(message.contains("each 16 values") && message.contains("k.cl:2"), "{message}");
}
