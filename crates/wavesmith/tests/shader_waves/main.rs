//! Compiles shaders and runs them on the emulator.

mod images;
#[path = "../../examples/triangle/pipeline.rs"]
mod pipeline;
mod pixels;
mod random;
mod resources;
mod stages;

use wavesmith::{Compiler, Emit, Options, ShaderOutput, ShaderWave, Source, Target};

const BEFORE_GFX11: &[&str] = &["gfx600", "gfx700", "gfx803", "gfx900", "gfx1010", "gfx1030", "gfx1030/64"];
const FROM_GFX11: &[&str] = &["gfx1100", "gfx1100/64", "gfx1150", "gfx1201"];

/// A processor, which may end in `/64` for that wave size.
#[derive(Clone, Copy, Debug)]
struct Chip(&'static str);

impl Chip {
    fn all() -> impl Iterator<Item = Self> {
        BEFORE_GFX11.iter().chain(FROM_GFX11).map(|&name| Self(name))
    }

    fn name(self) -> &'static str {
        self.0.trim_end_matches("/64")
    }

    /// Such as 803 or 1030.
    fn number(self) -> u32 {
        self.name()["gfx".len()..].parse().unwrap()
    }

    #[track_caller]
    fn run(self, shader: &str, wave: ShaderWave) -> ShaderOutput {
        let features = if self.0.ends_with("/64") { "+wavefrontsize64" } else { "" };
        let target =
            Target::with_features(self.name(), features).unwrap().for_triple("amdgcn-amd-amdpal").unwrap();
        let options = Options::new().verify(true).emit(Emit::Object);
        let output = Compiler::new().compile(&Source::new("shader.ll", shader), &target, &options);
        output.and_then(|output| wave.run(output.bytes())).unwrap_or_else(|error| panic!("{self:?}: {error}"))
    }
}

fn bits<const N: usize>(values: [f32; N]) -> [u32; N] {
    values.map(f32::to_bits)
}

/// The floats that the shader returns in one lane.
fn returned<const N: usize>(output: &ShaderOutput, lane: usize) -> [f32; N] {
    std::array::from_fn(|index| f32::from_bits(output.vgpr(index as u8).unwrap()[lane]))
}

#[test]
fn the_example_draws_a_textured_triangle() {
    let picture = pipeline::draw(&pipeline::compile().unwrap()).unwrap();
    let count = |colour| picture.iter().filter(|&&pixel| pixel == colour).count();
    // The triangle's base and height are each four fifths of the picture's side.
    let drawn = picture.len() - count(pipeline::BACKGROUND);
    assert!(drawn.abs_diff(pipeline::SIZE.pow(2) * 8 / 25) < 30, "{drawn}");
    let [light, dark] = pipeline::SQUARES.map(count);
    assert!(light > drawn / 5 && light.abs_diff(dark) < drawn / 20, "{light} and {dark} of {drawn}");
}

#[test]
fn a_compute_shader_has_the_lds_that_its_registers_ask_for() {
    let shader = "@cells = internal addrspace(3) global [256 x float] poison
        define amdgpu_cs float @main(i32 %own, i32 %other, float %value) {
          %to = getelementptr float, ptr addrspace(3) @cells, i32 %own
          %from = getelementptr float, ptr addrspace(3) @cells, i32 %other
          store volatile float %value, ptr addrspace(3) %to
          %swapped = load volatile float, ptr addrspace(3) %from
          ret float %swapped
        }";
    for chip in Chip::all() {
        let mut wave = ShaderWave::new();
        wave.vgpr(0, &[0, 255]).vgpr(1, &[255, 0]).vgpr(2, &bits([1.0, 2.0])).lanes(0b11);
        assert_eq!(returned(&chip.run(shader, wave), 0), [2.0], "{chip:?}");
    }
}

#[test]
fn a_shader_reaches_its_constants() {
    let shader = "@table = internal addrspace(4) constant [3 x float] [float 1.0, float 2.0, float 4.0]
        define amdgpu_vs float @main(i32 %index) {
          %at = getelementptr float, ptr addrspace(4) @table, i32 %index
          %value = load float, ptr addrspace(4) %at
          ret float %value
        }";
    for chip in Chip::all() {
        let mut wave = ShaderWave::new();
        wave.vgpr(0, &[2]).lanes(1);
        assert_eq!(returned(&chip.run(shader, wave), 0), [4.0], "{chip:?}");
    }
}
