//! What a shader finds and leaves in registers, and what each driver is told about it.

use wavesmith::{Compiler, Emit, Options, ShaderWave, Source, Target};

use super::resources::{self, Format};
use super::{Chip, bits, returned};

fn compile(module: &str, cpu: &str, triple: &str) -> Result<String, String> {
    let target = Target::new(cpu).unwrap().for_triple(triple).unwrap();
    let options = Options::new().verify(true).emit(Emit::Assembly);
    let output = Compiler::new().compile(&Source::new("shader.ll", module), &target, &options);
    let tidy = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n";
    output
        .map(|output| String::from_utf8_lossy(output.bytes()).lines().map(tidy).collect())
        .map_err(|error| error.to_string())
}

/// The value of a register in `.AMDGPU.config`, by its byte address.
fn configured(listing: &str, address: u32) -> u32 {
    let (_, section) = listing.split_once(".AMDGPU.config").unwrap();
    let words = section
        .split([' ', ',', '\n'])
        .filter_map(|word| u32::from_str_radix(word.strip_prefix("0x")?, 16).ok());
    words.collect::<Vec<_>>().as_chunks().0.iter().find(|[key, _]| *key == address).unwrap()[1]
}

/// A pixel shader with all sixteen inputs that returns one of the floats among them.
fn reading(input: u32, attributes: &str) -> String {
    let types = ["<2 x i32>", "<2 x i32>", "<2 x i32>", "<3 x i32>", "<2 x i32>", "<2 x i32>", "<2 x i32>"];
    let parameters: Vec<_> =
        (0..16).map(|index| format!("{} %p{index}", types.get(index).unwrap_or(&"float"))).collect();
    format!("define amdgpu_ps float @main({}) {attributes} {{ ret float %p{input} }}", parameters.join(", "))
}

#[test]
fn a_pixel_shader_asks_for_the_inputs_that_it_uses_and_for_barycentrics() {
    for (input, attributes, enabled, allocated, register) in [
        (8, "", 0x101, 0x101, "v2"),
        (9, "\"InitialPSInputAddr\"=\"0x16\"", 0x200, 0x216, "v6"),
        // `w` needs perspective barycentrics, and linear ones will not do.
        (11, "\"InitialPSInputAddr\"=\"16\"", 0x801, 0x811, "v4"),
    ] {
        let listing = compile(&reading(input, attributes), "gfx900", "amdgcn--").unwrap();
        assert_eq!([0x2_86cc, 0x2_86d0].map(|address| configured(&listing, address)), [enabled, allocated]);
        assert!(listing.contains(&format!("v_mov_b32_e32 v0, {register}\n")), "{listing}");
    }
    let listing =
        compile(&reading(9, "\"InitialPSInputAddr\"=\"0x16\""), "gfx900", "amdgcn-amd-amdpal").unwrap();
    assert!(listing.contains(&format!("{}: {}\n", 0xa1b3, 0x202)), "{listing}");
}

#[test]
fn pals_metadata_keeps_what_the_driver_wrote() {
    let shader =
        "define amdgpu_vs float @main(float %x) { ret float %x }\n!amdgpu.pal.metadata.msgpack = !{!0}\n";
    // The vertex stage's first register, with its top bit set.
    let second =
        r#"!0 = !{!"\81\B0amdpal.pipelines\91\82\A4.api\A6Vulkan\AA.registers\81\CD\2C\4A\CE\80\00\00\00"}"#;
    let listing = compile(&format!("{shader}{second}"), "gfx803", "amdgcn-amd-amdpal").unwrap();
    for line in [".api: Vulkan", ".entry_point_symbol: main", &format!("{}: {}", 0x2c4a, 0x802f_0000u32)] {
        assert!(listing.contains(line), "{line} in {listing}");
    }
    let third = r#"!0 = !{!"\81\AEamdpal.version\92\03\00"}"#;
    let listing = compile(&format!("{shader}{third}"), "gfx1100", "amdgcn-amd-amdpal").unwrap();
    assert!(listing.contains(".mem_ordered: true") && !listing.contains(".registers"), "{listing}");
}

#[test]
fn each_driver_gives_scratch_memory_its_own_way() {
    let shader = "define amdgpu_cs void @main(i32 inreg %at, i32 %value) {
          %own = alloca [64 x i32], addrspace(5)
          %slot = getelementptr i32, ptr addrspace(5) %own, i32 %at
          store volatile i32 %value, ptr addrspace(5) %slot
          store volatile i32 %value, ptr addrspace(3) null
          ret void
        }";
    for (triple, lines) in [
        (
            "amdgcn-amd-amdpal",
            ["s_mov_b32 s4, s0", "s_load_dwordx4 s[4:7], s[4:5], 0x10", "s_add_u32 s4, s4, s1"],
        ),
        (
            "amdgcn-mesa-mesa3d",
            ["s_mov_b64 s[4:5], s[0:1]", "s_mov_b32 s7, 0xe80000", "s_add_u32 s4, s4, s3"],
        ),
        (
            "amdgcn--",
            [
                "s_mov_b32 s4, SCRATCH_RSRC_DWORD0",
                "s_mov_b32 s5, SCRATCH_RSRC_DWORD1",
                "s_add_u32 s4, s4, s1",
            ],
        ),
    ] {
        let listing = compile(shader, "gfx803", triple).unwrap();
        assert!(lines.iter().all(|line| listing.contains(line)), "{listing}");
    }
    assert_eq!(configured(&compile(shader, "gfx803", "amdgcn--").unwrap(), 0xb860), 16 << 12);
    let error = compile(shader, "gfx803", "amdgcn-amd-amdhsa").unwrap_err();
    assert!(error.contains("needs the `amdpal`, `mesa3d` or `amdgcn--` triple"), "{error}");
}

#[test]
fn integers_return_in_sgprs_and_floats_in_vgprs_from_every_exit() {
    let shader = "define amdgpu_vs {i32, float, i64, <2 x float>} @main(i32 inreg %a, float %x, i64 inreg %b, float %y) {
          %less = fcmp olt float %x, %y
          %head = insertvalue {i32, float, i64, <2 x float>} zeroinitializer, i32 %a, 0
          %both = insertvalue {i32, float, i64, <2 x float>} %head, i64 %b, 2
          br i1 %less, label %first, label %second
        first:
          %one = insertvalue {i32, float, i64, <2 x float>} %both, float %y, 1
          call void asm sideeffect \"\", \"\"()
          ret {i32, float, i64, <2 x float>} %one
        second:
          %pair = insertelement <2 x float> zeroinitializer, float %x, i32 1
          %other = insertvalue {i32, float, i64, <2 x float>} %both, <2 x float> %pair, 3
          ret {i32, float, i64, <2 x float>} %other
        }";
    for chip in Chip::all() {
        let mut wave = ShaderWave::new();
        wave.sgprs(0, &[7, 8, 9]).vgpr(0, &bits([1.0, 5.0])).vgpr(1, &bits([2.0, 3.0])).lanes(0b11);
        let output = chip.run(shader, wave);
        assert_eq!(output.sgprs()[..3], [7, 8, 9], "{chip:?}");
        assert_eq!(
            [0, 1].map(|lane| returned(&output, lane)),
            [[2.0, 0.0, 0.0], [0.0, 0.0, 5.0]],
            "{chip:?}"
        );
    }
}

#[test]
fn a_merged_shader_starts_the_lanes_that_its_input_counts() {
    let shader = "define amdgpu_gs void @main(<4 x i32> inreg %out, i32 inreg %counts, i32 %id) {
          call void @llvm.amdgcn.init.exec.from.input(i32 %counts, i32 8)
          %is_kept = icmp ne i32 %id, 1
          %is_low = icmp ult i32 %id, 2
          br i1 %is_low, label %low, label %join
        low:
          call void @llvm.amdgcn.kill(i1 %is_kept)
          br label %join
        join:
          call void @llvm.amdgcn.struct.buffer.store.i8(i8 1, <4 x i32> %out, i32 %id, i32 0, i32 0, i32 0)
          ret void
        }";
    for chip in Chip::all() {
        let mut stored = [0; 20];
        let mut wave = ShaderWave::new();
        let address = wave.buffer(&mut stored);
        wave.sgprs(0, &resources::buffer(chip, address, 4, 5, Format::R32_UINT))
            .sgprs(4, &[0x8403])
            .vgpr(0, &[0, 1, 2, 3, 4])
            .lanes(1);
        chip.run(shader, wave);
        assert_eq!(Vec::from_iter(stored.into_iter().step_by(4)), [1, 0, 1, 1, 0], "{chip:?}");
    }
}

#[test]
fn lanes_load_from_different_images() {
    let shader = "define amdgpu_vs float @main(<8 x i32> inreg %a, <8 x i32> inreg %b, i32 %x) {
          %is_odd = trunc i32 %x to i1
          %image = select i1 %is_odd, <8 x i32> %b, <8 x i32> %a
          %texel = call float @llvm.amdgcn.image.load.2d.f32.i32(i32 1, i32 %x, i32 1, <8 x i32> %image, i32 0, i32 0)
          ret float %texel
        }";
    let images = [100, 200].map(|base| resources::texels(4, 1, |_, x, y| base + 10 * y + x));
    for chip in Chip::all() {
        let mut wave = ShaderWave::new();
        for (texels, first) in images.iter().zip([0, 8]) {
            let address = wave.input(texels);
            wave.sgprs(first, &resources::image(chip, address, 4, 1, Format::R32_UINT));
        }
        wave.vgpr(0, &[0, 1, 2, 3]).lanes(0b1111);
        assert_eq!(chip.run(shader, wave).vgpr(0).unwrap()[..4], [110, 211, 112, 213], "{chip:?}");
    }
}

#[test]
fn a_constant_buffer_serves_uniform_and_divergent_offsets() {
    let shader = "define amdgpu_vs <4 x float> @main(<4 x i32> inreg %constants, i32 inreg %at, i32 %own) {
          %three = call <3 x float> @llvm.amdgcn.s.buffer.load.v3f32(<4 x i32> %constants, i32 %at, i32 0)
          %eight = call <8 x float> @llvm.amdgcn.s.buffer.load.v8f32(<4 x i32> %constants, i32 %own, i32 0)
          %wide = shufflevector <3 x float> %three, <3 x float> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 2, i32 2, i32 2, i32 2, i32 2>
          %some = shufflevector <8 x float> %wide, <8 x float> %eight, <4 x i32> <i32 0, i32 2, i32 8, i32 15>
          ret <4 x float> %some
        }";
    let constants: Vec<u8> = (0..16).flat_map(|index| (index as f32).to_le_bytes()).collect();
    for chip in Chip::all() {
        let mut wave = ShaderWave::new();
        let address = wave.input(&constants);
        let mut resource = resources::buffer(chip, address, 1, 64, Format::R32_FLOAT);
        // With no stride, and from gfx10 on checked by its size alone.
        (resource[1], resource[3]) =
            (resource[1] & 0xffff, resource[3] | if chip.number() < 1000 { 0 } else { 3 << 28 });
        wave.sgprs(0, &resource).sgprs(4, &[12]).vgpr(0, &[0, 20]).lanes(0b11);
        let output = chip.run(shader, wave);
        assert_eq!(
            [0, 1].map(|lane| returned(&output, lane)),
            [[3.0, 5.0, 0.0, 7.0], [3.0, 5.0, 5.0, 12.0]],
            "{chip:?}"
        );
    }
}
