//! What a driver and the fixed-function hardware do around the two shaders, for gfx1030.

use wavesmith::{Compiler, Emit, Options, ShaderOutput, ShaderWave, Source, Target};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
pub type Colour = [u8; 4];

pub const SIZE: usize = 256;
pub const BACKGROUND: Colour = [24, 24, 32, 255];
pub const SQUARES: [Colour; 2] = [[240, 200, 60, 255], [30, 90, 200, 255]];

/// In clip space. The last is four times as far away as the others.
const POSITIONS: [[f32; 4]; 3] = [[-0.8, 0.7, 0.0, 1.0], [0.8, 0.7, 0.0, 1.0], [0.0, -3.6, 0.0, 4.0]];
const COORDINATES: [[u16; 2]; 3] = [[0, 0], [u16::MAX, 0], [u16::MAX / 2, u16::MAX]];
const ANGLE: f32 = 0.2;
const TEXTURE_LEVELS: u32 = 7;
const TEXTURE_SIZE: u32 = 1 << (TEXTURE_LEVELS - 1);
/// A wave of 32 covers this many pixels across and down.
const TILE: [usize; 2] = [8, 4];

const FORMAT_16_16_UNORM: u32 = 23;
const FORMAT_8_8_8_8_UNORM: u32 = 56;
const FORMAT_32_32_32_32_FLOAT: u32 = 77;
const SELECT_XYZW: u32 = 4 | 5 << 3 | 6 << 6 | 7 << 9;
const CHECK_INDEX: u32 = 1 << 28;
const TYPE_2D: u32 = 9 << 28;
/// Repeats, reaches every level, and is linear within levels and between them.
const SAMPLER: [u32; 4] = [0, 0xfff << 12, 1 << 20 | 1 << 22 | 2 << 26, 0];
/// The pixel shader's inputs for the barycentric coordinates at the centre.
const CENTRE: [u8; 2] = [2, 3];

pub fn compile() -> Result<[Vec<u8>; 2]> {
    let target = Target::new("gfx1030")?.for_triple("amdgcn-amd-amdpal")?;
    let compile = |name, text: &str| {
        let output =
            Compiler::new().compile(&Source::new(name, text), &target, &Options::new().emit(Emit::Object));
        output.map(|output| output.bytes().to_vec())
    };
    Ok([
        compile("triangle_vertex.ll", include_str!("../../../../examples/triangle_vertex.ll"))?,
        compile("triangle_pixel.ll", include_str!("../../../../examples/triangle_pixel.ll"))?,
    ])
}

fn buffer_resource(address: u64, stride: u32, format: u32) -> [u32; 4] {
    let records = POSITIONS.len() as u32;
    [address as u32, (address >> 32) as u32 | stride << 16, records, SELECT_XYZW | format << 12 | CHECK_INDEX]
}

fn texture_resource(address: u64) -> [u32; 8] {
    let last = TEXTURE_SIZE - 1;
    let second = (address >> 40) as u32 | FORMAT_8_8_8_8_UNORM << 20 | last << 30;
    [
        (address >> 8) as u32,
        second,
        last >> 2 | last << 14,
        SELECT_XYZW | (TEXTURE_LEVELS - 1) << 16 | TYPE_2D,
        0,
        0,
        0,
        0,
    ]
}

/// A chessboard of four by four squares. Every level has rows of 256 bytes.
fn texture() -> Vec<u8> {
    let mean: Colour = std::array::from_fn(|channel| SQUARES[0][channel].midpoint(SQUARES[1][channel]));
    let level = |size: u32| {
        let colour = move |x: u32, y: u32| {
            if size < 4 { mean } else { SQUARES[(4 * x / size + 4 * y / size) as usize % 2] }
        };
        (0..size).flat_map(move |y| (0..TEXTURE_SIZE).flat_map(move |x| colour(x, y)))
    };
    (0..TEXTURE_LEVELS).flat_map(|index| level(TEXTURE_SIZE >> index)).collect()
}

/// The four sources of an export as floats, for each lane.
fn exported(output: &ShaderOutput, target: &str) -> Vec<[Option<f32>; 4]> {
    let sources = [0, 1, 2, 3].map(|source| output.export(target, source));
    (0..sources[0].len())
        .map(|lane| sources.each_ref().map(|source| source[lane].map(f32::from_bits)))
        .collect()
}

/// Each vertex's position and attribute.
fn shade_vertices(shader: &[u8]) -> Result<[[[f32; 4]; 3]; 2]> {
    let positions: Vec<u8> = POSITIONS.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect();
    let coordinates: Vec<u8> =
        COORDINATES.as_flattened().iter().flat_map(|value| value.to_le_bytes()).collect();
    let mut wave = ShaderWave::new();
    let addresses = [wave.input(&positions), wave.input(&coordinates)];
    wave.sgprs(0, &buffer_resource(addresses[0], 16, FORMAT_32_32_32_32_FLOAT))
        .sgprs(4, &buffer_resource(addresses[1], 4, FORMAT_16_16_UNORM))
        .sgprs(8, &[ANGLE.cos().to_bits(), ANGLE.sin().to_bits()])
        .vgpr(0, &[0, 1, 2])
        .lanes(0b111);
    let output = wave.run(shader)?;
    Ok(["pos0", "param0"].map(|target| {
        let lanes = exported(&output, target);
        [0, 1, 2].map(|lane| lanes[lane].map(Option::unwrap_or_default))
    }))
}

/// The weight of each vertex at a pixel's centre, corrected for perspective, and whether it is inside.
fn weights(positions: &[[f32; 4]; 3], pixel: [usize; 2]) -> ([f32; 3], bool) {
    let [x, y] = pixel.map(|at| (at as f32 + 0.5) / SIZE as f32 * 2.0 - 1.0);
    let to = positions.map(|[px, py, _, w]| [px / w - x, py / w - y]);
    let area = |a: [f32; 2], b: [f32; 2]| a[0] * b[1] - a[1] * b[0];
    let areas =
        [0, 1, 2].map(|vertex| area(to[(vertex + 2) % 3], to[(vertex + 1) % 3]) / positions[vertex][3]);
    let sum: f32 = areas.iter().sum();
    (areas.map(|area| area / sum), areas.iter().all(|&area| area >= 0.0))
}

/// The picture, row by row.
pub fn draw([vertex_shader, pixel_shader]: &[Vec<u8>; 2]) -> Result<Vec<Colour>> {
    let [positions, [first, second, third]] = shade_vertices(vertex_shader)?;
    let from_first = |other: [f32; 4]| std::array::from_fn(|channel| other[channel] - first[channel]);
    let texture = texture();
    let mut picture = vec![BACKGROUND; SIZE * SIZE];
    for (left, top) in
        (0..SIZE).step_by(TILE[1]).flat_map(|top| (0..SIZE).step_by(TILE[0]).map(move |left| (left, top)))
    {
        let pixels: [_; 32] = std::array::from_fn(|lane| {
            let quad = lane / 4;
            [left + quad % 4 * 2 + lane % 2, top + quad / 4 * 2 + lane / 2 % 2]
        });
        let weights = pixels.map(|pixel| weights(&positions, pixel));
        let covered = weights.iter().rfold(0, |mask, &(_, inside)| mask << 1 | u64::from(inside));
        if covered == 0 {
            continue;
        }
        let mut wave = ShaderWave::new();
        let address = wave.input(&texture);
        wave.sgprs(0, &texture_resource(address))
            .sgprs(8, &SAMPLER)
            .sgprs(12, &[0])
            .vgpr(CENTRE[0], &weights.map(|(weights, _)| weights[1].to_bits()))
            .vgpr(CENTRE[1], &weights.map(|(weights, _)| weights[2].to_bits()))
            .primitive(&[[first, from_first(second), from_first(third)]])
            .lanes(covered);
        for ([x, y], colour) in pixels.into_iter().zip(exported(&wave.run(pixel_shader)?, "mrt0")) {
            if let [Some(red), Some(green), Some(blue), Some(alpha)] = colour {
                picture[y * SIZE + x] = [red, green, blue, alpha].map(|value| (value * 255.0).round() as u8);
            }
        }
    }
    Ok(picture)
}
