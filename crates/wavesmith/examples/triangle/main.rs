//! Draws a textured triangle with a vertex and a pixel shader on the emulator.
//!
//!     cargo run --example triangle -- OUT.png [VERTEX.o PIXEL.o]
//!
//! The shaders are `examples/triangle_*.ll`, or the given objects for gfx1030 and `amdgcn-amd-amdpal`.

mod pipeline;

use std::{env, fs};

use pipeline::{Result, SIZE};

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let (output, shaders) = match &arguments[..] {
        [output] => (output, pipeline::compile()?),
        [output, vertex, pixel] => (output, [fs::read(vertex)?, fs::read(pixel)?]),
        _ => return Err("usage: triangle OUT.png [VERTEX.o PIXEL.o]".into()),
    };
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SIZE as u32, SIZE as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(pipeline::draw(&shaders)?.as_flattened())?;
    Ok(fs::write(output, file)?)
}
