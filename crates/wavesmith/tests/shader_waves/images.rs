//! Typed buffers and images.

use wavesmith::ShaderWave;

use super::resources::{self, Format, ROW_BYTES};
use super::{Chip, bits, returned};

#[test]
fn buffers_convert_their_elements() {
    for chip in Chip::all() {
        let packed = Format::RG11_B10_FLOAT.on(chip);
        let normalised = Format::RG16_SNORM.on(chip);
        let shader = format!(
            "define amdgpu_vs <3 x float> @main(<4 x i32> inreg %in, <4 x i32> inreg %out, i32 %index) {{
              %colour = call <4 x float> @llvm.amdgcn.struct.buffer.load.format.v4f32(<4 x i32> %in, i32 %index, i32 0, i32 0, i32 0)
              %floats = call <3 x float> @llvm.amdgcn.struct.tbuffer.load.v3f32(<4 x i32> %in, i32 %index, i32 4, i32 0, i32 {packed}, i32 0)
              %pair = shufflevector <4 x float> %colour, <4 x float> poison, <2 x i32> <i32 3, i32 1>
              %negated = fneg <2 x float> %pair
              call void @llvm.amdgcn.struct.tbuffer.store.v2f32(<2 x float> %negated, <4 x i32> %out, i32 %index, i32 0, i32 0, i32 {normalised}, i32 0)
              ret <3 x float> %floats
            }}"
        );
        let floats: u32 = 15 << 6 | (16 << 6 | 32) << 11 | 14 << 5 << 22;
        let input = [[0, 51, 0, 255], floats.to_le_bytes()].concat();
        let mut stored = [9; 8];
        let mut wave = ShaderWave::new();
        let addresses = [wave.input(&input), wave.buffer(&mut stored)];
        wave.sgprs(0, &resources::buffer(chip, addresses[0], 8, 1, Format::RGBA8_UNORM))
            .sgprs(4, &resources::buffer(chip, addresses[1], 4, 1, Format::R32_UINT))
            .vgpr(0, &[0, 1])
            .lanes(0b11);
        let output = chip.run(&shader, wave);
        assert_eq!([0, 1].map(|lane| returned(&output, lane)), [[1.0, 3.0, 0.5], [0.0; 3]], "{chip:?}");
        assert_eq!(
            stored[..],
            [(-32767i16).to_le_bytes(), (-6553i16).to_le_bytes(), [9; 2], [9; 2]].concat(),
            "{chip:?}"
        );
    }
}

#[test]
fn images_are_loaded_stored_and_updated() {
    let shader = "define amdgpu_cs <4 x float> @main(<8 x i32> inreg %from, <8 x i32> inreg %to, i32 %x, i32 %y) {
          %texel = call float @llvm.amdgcn.image.load.mip.2d.f32.i32(i32 1, i32 %x, i32 %y, i32 1, <8 x i32> %from, i32 0, i32 0)
          call void @llvm.amdgcn.image.store.2d.f32.i32(float %texel, i32 1, i32 %y, i32 %x, <8 x i32> %to, i32 0, i32 0)
          %old = call i32 @llvm.amdgcn.image.atomic.add.2d.i32.i32(i32 5, i32 3, i32 3, <8 x i32> %to, i32 0, i32 0)
          %size = call <4 x float> @llvm.amdgcn.image.getresinfo.2d.v4f32.i32(i32 15, i32 1, <8 x i32> %from, i32 0, i32 0)
          %old.bits = bitcast i32 %old to float
          %result = insertelement <4 x float> %size, float %old.bits, i32 2
          ret <4 x float> %result
        }";
    let from = resources::texels(8, 2, |level, x, y| 100 * level + 10 * y + x);
    for chip in Chip::all() {
        let mut to = resources::texels(4, 1, |_, _, _| 7);
        let mut wave = ShaderWave::new();
        let addresses = [wave.input(&from), wave.buffer(&mut to)];
        wave.sgprs(0, &resources::image(chip, addresses[0], 8, 2, Format::R32_UINT))
            .sgprs(8, &resources::image(chip, addresses[1], 4, 1, Format::R32_UINT))
            .vgpr(0, &[1, 3, 4])
            .vgpr(1, &[2, 0, 0])
            .lanes(0b111);
        let output = chip.run(shader, wave);
        let at = |x: usize, y: usize| to[y * ROW_BYTES + 4 * x];
        assert_eq!([at(2, 1), at(0, 3), at(3, 3), at(1, 2)], [121, 103, 22, 7], "{chip:?}");
        assert_eq!(bits(returned(&output, 1)), [4, 4, 12, 2], "{chip:?}");
    }
}

/// Calls an intrinsic on an 8 by 8 image whose texels are `100 * level + 10 * y + x`.
#[track_caller]
fn expect<const N: usize>(linear: bool, intrinsic: &str, operands: &str, expected: [f32; N]) {
    let texels = resources::texels(8, 3, |level, x, y| ((100 * level + 10 * y + x) as f32).to_bits());
    let shader = format!(
        "define amdgpu_vs <4 x float> @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s, float %t) {{
          %texel = call <4 x float> @llvm.amdgcn.image.{intrinsic}({operands}, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
          ret <4 x float> %texel
        }}"
    );
    for chip in Chip::all() {
        let mut wave = ShaderWave::new();
        let address = wave.input(&texels);
        // A quarter of the way from the centre of texel 2, 4 to the next column, and halfway to the next row.
        wave.sgprs(0, &resources::image(chip, address, 8, 3, Format::R32_FLOAT))
            .sgprs(8, &resources::sampler(linear))
            .vgpr(0, &bits([2.75 / 8.0]))
            .vgpr(1, &bits([5.0 / 8.0]))
            .lanes(1);
        assert_eq!(returned(&chip.run(&shader, wave), 0), expected, "{chip:?} {intrinsic}");
    }
}

#[test]
fn samples_filter_and_choose_levels() {
    expect(false, "sample.lz.2d.v4f32.f32", "i32 15, float %s, float %t", [52.0, 0.0]);
    expect(true, "sample.lz.2d.v4f32.f32", "i32 15, float %s, float %t", [47.25]);
    expect(false, "sample.l.2d.v4f32.f32", "i32 15, float %s, float %t, float 1.5", [165.5]);
    let gradients = "i32 15, float 0.0, float 0.125, float 0.25, float 0.0, float %s, float %t";
    expect(false, "sample.d.2d.v4f32.f32.f32", gradients, [121.0]);
}

#[test]
fn samples_take_offsets_and_references() {
    // Three texels to the left, which wraps, and one down.
    expect(false, "sample.lz.o.2d.v4f32.f32", "i32 15, i32 317, float %s, float %t", [67.0]);
    expect(true, "sample.c.lz.2d.v4f32.f32", "i32 15, float 52.5, float %s, float %t", [0.125]);
}

#[test]
fn gathers_give_four_texels() {
    expect(false, "gather4.lz.2d.v4f32.f32", "i32 1, float %s, float %t", [52.0, 53.0, 43.0, 42.0]);
    let operands = "i32 1, i32 1, float 50.0, float %s, float %t";
    expect(false, "gather4.c.lz.o.2d.v4f32.f32", operands, [1.0, 1.0, 0.0, 0.0]);
}
