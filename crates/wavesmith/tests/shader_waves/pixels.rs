//! Pixel shaders: interpolation, whole-quad mode, kill and demote.

use wavesmith::{ShaderOutput, ShaderWave};

use super::resources::{self, Format};
use super::{Chip, bits};

/// A shader whose `body` has an image, a sampler, `%i` and `%j`, and gives `%red`.
fn shader(body: &str) -> String {
    format!(
        "define amdgpu_ps void @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, i32 inreg %primitives,
                                     <2 x float> %unused, <2 x float> %centre) {{
        entry:
          %i = extractelement <2 x float> %centre, i32 0
          %j = extractelement <2 x float> %centre, i32 1
          {body}
          call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %red, float poison, float poison, float poison, i1 true, i1 true)
          ret void
        }}"
    )
}

/// Two quads, in which `%i` and `%j` step by an eighth and by a quarter.
fn two_quads<'a>(lanes: u64) -> ShaderWave<'a> {
    let mut wave = ShaderWave::new();
    wave.vgpr(2, &bits([0.0, 0.125, 0.0, 0.125, 0.5, 0.75, 0.5, 0.75]))
        .vgpr(3, &bits([0.0, 0.0, 0.125, 0.125, 0.0, 0.0, 0.25, 0.25]))
        .lanes(lanes);
    wave
}

fn red(output: &ShaderOutput) -> Vec<Option<f32>> {
    output.export("mrt0", 0)[..8].iter().map(|bits| bits.map(f32::from_bits)).collect()
}

#[test]
fn each_quad_interpolates_its_own_primitive() {
    for chip in Chip::all() {
        let body = if chip.number() < 1100 {
            "%partial = call float @llvm.amdgcn.interp.p1(float %i, i32 2, i32 1, i32 %primitives)
             %red = call float @llvm.amdgcn.interp.p2(float %partial, float %j, i32 2, i32 1, i32 %primitives)"
        } else {
            "%attribute = call float @llvm.amdgcn.lds.param.load(i32 2, i32 1, i32 %primitives)
             %partial = call float @llvm.amdgcn.interp.inreg.p10(float %attribute, float %i, float %attribute)
             %red = call float @llvm.amdgcn.interp.inreg.p2(float %attribute, float %j, float %partial)"
        };
        let attributes = |values: [f32; 3]| [[[-1.0; 4]; 3], values.map(|value| [-1.0, -1.0, value, -1.0])];
        let mut wave = two_quads(0b1000_1110);
        wave.sgprs(12, &[1 << 16])
            .primitive(&attributes([1.0, 8.0, 80.0]))
            .primitive(&attributes([100.0, 4.0, 40.0]));
        let expected = [None, Some(2.0), Some(11.0), Some(12.0), None, None, None, Some(113.0)];
        assert_eq!(red(&chip.run(&shader(body), wave)), expected, "{chip:?}");
    }
}

#[test]
fn halves_are_interpolated() {
    for chip in Chip::all().filter(|chip| chip.number() >= 800) {
        let body = if chip.number() < 1100 {
            "%partial = call float @llvm.amdgcn.interp.p1.f16(float %i, i32 0, i32 0, i1 true, i32 %primitives)
             %half = call half @llvm.amdgcn.interp.p2.f16(float %partial, float %j, i32 0, i32 0, i1 true, i32 %primitives)"
        } else {
            "%attribute = call float @llvm.amdgcn.lds.param.load(i32 0, i32 0, i32 %primitives)
             %partial = call float @llvm.amdgcn.interp.inreg.p10.f16(float %attribute, float %i, float %attribute, i1 true)
             %half = call half @llvm.amdgcn.interp.inreg.p2.f16(float %attribute, float %j, float %partial, i1 true)"
        };
        let mut wave = two_quads(0b1000);
        // 1, 8 and 16 in the high halves.
        wave.sgprs(12, &[0])
            .primitive(&[[0x3c00, 0x4800, 0x4c00].map(|half| [f32::from_bits(half << 16 | 0x7777); 4])]);
        let output = chip.run(&shader(&format!("{body}\n%red = fpext half %half to float")), wave);
        assert_eq!(red(&output)[3], Some(4.0), "{chip:?}");
    }
}

/// Runs `before`, and then samples at coordinates that it has to compute. Each level holds its number.
fn levels_sampled(chip: Chip, lanes: u64, before: &str) -> Vec<Option<f32>> {
    let body = format!(
        "{before}
         %s = fmul float %i, 2.0
         %t = fmul float %j, 2.0
         %red = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %s, float %t, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)"
    );
    let texels = resources::texels(8, 4, |level, _, _| (level as f32).to_bits());
    let mut wave = two_quads(lanes);
    let address = wave.input(&texels);
    wave.sgprs(0, &resources::image(chip, address, 8, 4, Format::R32_FLOAT))
        .sgprs(8, &resources::sampler(false));
    red(&chip.run(&shader(&body), wave))
}

#[test]
fn helper_lanes_give_derivatives_and_export_nothing() {
    for chip in Chip::all() {
        let expected = [None, None, None, Some(1.0), Some(2.0), None, None, None];
        assert_eq!(levels_sampled(chip, 0b1_1000, ""), expected, "{chip:?}");
    }
}

#[test]
fn a_demoted_pixel_still_helps() {
    let demote = "%keep = fcmp ogt float %j, 0.0\ncall void @llvm.amdgcn.wqm.demote(i1 %keep)";
    for chip in Chip::all() {
        let expected = [None, None, Some(1.0), Some(1.0), None, None, Some(2.0), Some(2.0)];
        assert_eq!(levels_sampled(chip, 0xff, demote), expected, "{chip:?}");
    }
}

#[test]
fn killed_pixels_export_nothing() {
    let body = "%right = fcmp ogt float %i, 0.25
          br i1 %right, label %test, label %join
        test:
          %keep = fcmp ogt float %j, 0.0
          call void @llvm.amdgcn.kill(i1 %keep)
          br label %join
        join:
          %red = fadd float %i, 1.0";
    for chip in Chip::all() {
        let expected = [Some(1.0), None, None, None, None, None, Some(1.5), None];
        assert_eq!(red(&chip.run(&shader(body), two_quads(0b0111_0001))), expected, "{chip:?}");
        assert_eq!(red(&chip.run(&shader(body), two_quads(0b0011_0000))), [None; 8], "{chip:?}");
    }
}

#[test]
fn helper_lanes_do_not_store() {
    let body = "%s = fmul float %i, 2.0
          %red = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %s, float %j, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
          %old = call i32 @llvm.amdgcn.image.atomic.add.2d.i32.i32(i32 1, i32 0, i32 0, <8 x i32> %image, i32 0, i32 0)
          %again = call float @llvm.amdgcn.image.sample.2d.f32.f32(i32 1, float %red, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
          call void @llvm.amdgcn.exp.f32(i32 1, i32 1, float %again, float poison, float poison, float poison, i1 false, i1 false)";
    for chip in Chip::all() {
        let mut texels = resources::texels(2, 1, |_, _, _| 0);
        let mut wave = two_quads(0b0100_0011);
        let address = wave.buffer(&mut texels);
        wave.sgprs(0, &resources::image(chip, address, 2, 1, Format::R32_UINT))
            .sgprs(8, &resources::sampler(false));
        chip.run(&shader(body), wave);
        assert_eq!(texels[0], 3, "{chip:?}");
    }
}
