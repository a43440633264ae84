//! Running a wave of a graphics shader on the checking emulator.

use std::io::Write;

use wavesmith_emu::{self as emu, Buffer};
use wavesmith_isa::symbol::ExportTarget;

use crate::guard::guarded;
use crate::launch::{allow_checks, emulator_error};
use crate::{Diagnostic, Error};

/// One wave of a shader: the registers, attributes and memory that the driver and the fixed-function
/// hardware would give it. Everything that is not given holds junk.
///
/// ```no_run
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let (object, vertices) = (std::fs::read("vertex.o")?, std::fs::read("vertices.bin")?);
/// let mut wave = wavesmith::ShaderWave::new();
/// let address = wave.input(&vertices);
/// wave.sgprs(0, &[address as u32, (address >> 32) as u32]).vgpr(0, &[0, 1, 2]).lanes(0b111);
/// let output = wave.run(&object)?;
/// println!("x of each vertex: {:?}", output.export("pos0", 0));
/// # Ok(()) }
/// ```
#[derive(Default)]
pub struct ShaderWave<'a> {
    wave: emu::ShaderWave<'a>,
    /// The names of the checks that are off.
    allowed: Vec<String>,
}

impl<'a> ShaderWave<'a> {
    /// A wave of the object's only function, with all lanes active.
    pub fn new() -> Self {
        Self::default()
    }

    /// Picks the shader, which is needed if the object has several functions.
    pub fn function(&mut self, name: &'a str) -> &mut Self {
        self.wave.function = Some(name);
        self
    }

    /// The wave size, 32 or 64, that the shader was compiled for. Only `amdpal` objects state it; for
    /// others the default is the processor's.
    pub fn wave_size(&mut self, lanes: u32) -> &mut Self {
        self.wave.wave_size = Some(lanes);
        self
    }

    /// The lanes that start active, one bit each. In a pixel shader, each four lanes are a quad of two
    /// rows, and its inactive lanes still need their inputs for derivatives.
    pub fn lanes(&mut self, mask: u64) -> &mut Self {
        self.wave.lanes = Some(mask);
        self
    }

    /// Sets consecutive SGPRs, from number `first` on.
    pub fn sgprs(&mut self, first: u8, values: &[u32]) -> &mut Self {
        self.wave.sgprs.extend((first.into()..).zip(values.iter().copied()));
        self
    }

    /// Sets a VGPR, from lane 0 on.
    ///
    /// For a pixel shader, `index` counts as if it asked for every input: 2 and 3 are the barycentric
    /// coordinates at the centre, and 16 to 19 the position. They go where its registers say.
    pub fn vgpr(&mut self, index: u8, lanes: &[u32]) -> &mut Self {
        self.wave.vgprs.push((index.into(), lanes.into()));
        self
    }

    /// Adds a primitive for a pixel shader to interpolate. Each attribute has the four channels of the
    /// first vertex, and then what the second and the third vertex add to them.
    ///
    /// The shader's primitive mask is an SGPR like any other: 0 for one primitive, and bit 15 + `n` set
    /// where quad `n` begins the next. Its low half is the size of the shader's own LDS, if it has any.
    pub fn primitive(&mut self, attributes: &[[[f32; 4]; 3]]) -> &mut Self {
        self.wave.primitives.push(attributes.into());
        self
    }

    /// Maps memory whose final contents are not wanted, and returns its address, a multiple of 256.
    pub fn input(&mut self, contents: &'a [u8]) -> u64 {
        self.wave.map(Buffer::Input(contents))
    }

    /// Maps memory that gets the shader's writes if the run succeeds, and returns its address.
    pub fn buffer(&mut self, contents: &'a mut [u8]) -> u64 {
        self.wave.map(Buffer::Output(contents))
    }

    /// Changes the junk.
    pub fn seed(&mut self, seed: u64) -> &mut Self {
        self.wave.seed = seed;
        self
    }

    /// Makes a fault of what is otherwise one of [`ShaderOutput::warnings`].
    pub fn strict(&mut self, strict: bool) -> &mut Self {
        self.wave.policy.strict = strict;
        self
    }

    /// Turns off a check, as [`Launch::allow`](crate::Launch::allow) does.
    pub fn allow(&mut self, check: &str) -> &mut Self {
        self.allowed.push(check.into());
        self
    }

    /// Writes a line for each executed instruction, with the values that it wrote.
    pub fn trace(&mut self, output: &'a mut dyn Write) -> &mut Self {
        self.wave.trace = Some(output);
        self
    }

    /// Runs the shader from a relocatable or linked object, whoever compiled it, with the checks and the
    /// errors of [`Launch::run`](crate::Launch::run).
    pub fn run(mut self, object: &[u8]) -> Result<ShaderOutput, Error> {
        allow_checks(&mut self.wave.policy, &self.allowed)?;
        let result = guarded("the emulator", || Ok(self.wave.run(object)))?;
        let output = result.map_err(|error| emulator_error(object, error))?;
        let warnings = output.warnings.iter().map(Diagnostic::warning).collect();
        Ok(ShaderOutput { output, warnings })
    }
}

/// What a wave of a shader exported and returned.
#[derive(Clone, Debug)]
pub struct ShaderOutput {
    output: emu::ShaderOutput,
    warnings: Vec<Diagnostic>,
}

impl ShaderOutput {
    /// The first breach of each rule that is a fault only under [`ShaderWave::strict`].
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Each lane's value in one of the four sources of the export to `target`, which is named as in
    /// assembly: `pos0`, `param3`, `mrt0`. A compressed export has only the first two.
    ///
    /// A lane has `None` if it did not export that source, or is a pixel that was killed.
    pub fn export(&self, target: &str, source: usize) -> Vec<Option<u32>> {
        let target = ExportTarget::from_name(target);
        let exports = || self.output.exports.iter().filter(|export| Some(export.target) == target);
        let of_lane = |lane: usize| {
            let export = exports().find(|export| export.lanes >> lane & 1 != 0)?;
            Some(export.components.get(source)?.as_ref()?[lane])
        };
        (0..self.output.vgprs.first().map_or(0, Vec::len)).map(of_lane).collect()
    }

    /// The SGPRs at the end, which hold the integers that the shader returns.
    pub fn sgprs(&self) -> &[u32] {
        &self.output.sgprs
    }

    /// Each lane's value in a VGPR at the end, if the shader allocates it. These hold the floats that it returns.
    pub fn vgpr(&self, index: u8) -> Option<&[u32]> {
        self.output.vgprs.get(usize::from(index)).map(Vec::as_slice)
    }
}
