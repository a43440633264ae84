//! Runs one wave of a shader from given input registers, under the same checks as a kernel.

mod config;

use std::io::Write;
use std::sync::Arc;

use wavesmith_isa::Feature;
use wavesmith_object::Object;

use self::config::Config;
use crate::exports::Export;
use crate::fault::{Error, Fault};
use crate::group::Group;
use crate::image::{Function, Image};
use crate::junk::Junk;
use crate::limits::{DEFAULT_WORKGROUP_STEPS, check_memory, check_private_memory};
use crate::memory::{Memory, Owner, Region, SLICES, straddling};
use crate::observe::Observer;
use crate::policy::Policy;
use crate::program::Program;
use crate::sanitizer::Registers;
use crate::semantics::Shared;
use crate::store::Store;
use crate::wave::{EXEC, Wave};

/// An image resource leaves out the low eight bits of its address.
const BUFFER_ALIGNMENT: u64 = 256;

/// P0, P10 and P20 of an attribute's four channels.
pub type Attribute = [[f32; 4]; 3];

pub enum Buffer<'a> {
    Input(&'a [u8]),
    /// Gets the shader's writes if the run succeeds.
    Output(&'a mut [u8]),
}

impl Buffer<'_> {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Input(bytes) => bytes,
            Self::Output(bytes) => bytes,
        }
    }
}

#[derive(Default)]
pub struct ShaderWave<'a> {
    /// May be left out if the object has only one function.
    pub function: Option<&'a str>,
    pub wave_size: Option<u32>,
    /// The lanes that start active, if not all.
    pub lanes: Option<u64>,
    pub sgprs: Vec<(usize, u32)>,
    /// Lanes beyond the values given hold junk.
    pub vgprs: Vec<(usize, Vec<u32>)>,
    pub primitives: Vec<Vec<Attribute>>,
    buffers: Vec<Buffer<'a>>,
    pub seed: u64,
    pub policy: Policy,
    pub trace: Option<&'a mut dyn Write>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct ShaderOutput {
    pub exports: Vec<Export>,
    /// The registers at the end, which hold what the shader returns.
    pub sgprs: Vec<u32>,
    pub vgprs: Vec<Vec<u32>>,
    pub warnings: Vec<Fault>,
}

impl<'a> ShaderWave<'a> {
    /// Returns the address that the buffer will have.
    pub fn map(&mut self, buffer: Buffer<'a>) -> u64 {
        let address = straddling(self.buffers.len(), buffer.bytes().len(), BUFFER_ALIGNMENT);
        self.buffers.push(buffer);
        address
    }

    /// Runs a shader of a relocatable or linked object.
    pub fn run(mut self, file: &[u8]) -> Result<ShaderOutput, Error> {
        let object = Object::read(file).map_err(|error| Error::Input(error.to_string()))?;
        let image_base = straddling(self.buffers.len(), 0, 1);
        let image = if object.linked { Image::load(file) } else { Image::link(object.clone(), image_base) };
        let image = Arc::new(image.map_err(Error::Input)?);
        let function = self.function(&image).map_err(Error::Input)?;
        let mut config = Config::read(&object, &function.name, self.wave_size).map_err(Error::Input)?;
        config.descriptor.make_room_for(&self.policy);
        let descriptor = &config.descriptor;
        let mut junk = Junk::new(self.seed, 0);
        let memory = self.memory(&image, image_base, &mut junk).map_err(Error::Input)?;
        let wave = self.wave(&config, function.range.start, &mut junk).map_err(Error::Input)?;
        let lds = self.lds(descriptor.lds_bytes as usize, &mut junk).map_err(Error::Input)?;

        let program =
            Program::new(image.clone(), descriptor.clone(), function.range.start).returning_from(function);
        let shared = Shared::new(&memory, image_base, lds);
        let mut group =
            Group::of(&program, [0; 3], vec![wave], shared, junk, self.policy, Registers::all_set);
        if !group.run(DEFAULT_WORKGROUP_STEPS, &mut Observer::new(self.trace.take(), false))? {
            let limit = format!("the shader has not ended after {DEFAULT_WORKGROUP_STEPS} instructions");
            return Err(group.out_of_steps(&limit));
        }
        let must_export = config.is_pixel_shader() && descriptor.target.has(Feature::PixelShaderMustExport);
        let warnings = std::mem::take(&mut group.warnings);
        let (wave, exports) = group.finish_shader(must_export)?;
        for (buffer, region) in self.buffers.iter_mut().zip(memory.regions()) {
            if let Buffer::Output(bytes) = buffer {
                region.store.read_bytes(0, bytes);
            }
        }
        Ok(ShaderOutput {
            exports,
            warnings,
            sgprs: wave.scalars[..descriptor.sgprs.min(descriptor.target.addressable_sgprs() as usize)]
                .to_vec(),
            vgprs: (0..descriptor.vgprs).map(|register| wave.vector(register).to_vec()).collect(),
        })
    }

    fn function<'i>(&self, image: &'i Image) -> Result<&'i Function, String> {
        let names = || image.functions.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(", ");
        match (self.function, &image.functions[..]) {
            (_, []) => Err("the object has no function".into()),
            (None, [only]) => Ok(only),
            (None, _) => Err(format!("name one of the object's functions: {}", names())),
            (Some(name), all) => all
                .iter()
                .find(|function| function.name == name)
                .ok_or_else(|| format!("there is no function named '{name}'; the object has {}", names())),
        }
    }

    /// The buffers, and then the object.
    fn memory(&self, image: &Image, image_base: u64, junk: &mut Junk) -> Result<Memory, String> {
        if self.buffers.len() >= SLICES {
            return Err(format!("the emulator's limit is {} buffers", SLICES - 1));
        }
        check_memory(self.buffers.iter().map(|buffer| buffer.bytes().len()), image.host_bytes())?;
        let mut memory = Memory::default();
        for (index, buffer) in self.buffers.iter().enumerate() {
            let store = Store::from_bytes(buffer.bytes(), junk);
            let base = straddling(index, store.len(), BUFFER_ALIGNMENT);
            memory.map_at(base, Region::new(format!("buffer {index}"), Owner::Launch, store));
        }
        let code = Store::from_bytes(&image.relocated(image_base)?, junk);
        memory.map_at(
            image_base,
            Region::new("the code object", Owner::Module, code).writable_from(image.writable_from),
        );
        Ok(memory)
    }

    fn wave(&self, config: &Config, entry: u64, junk: &mut Junk) -> Result<Wave, String> {
        let descriptor = &config.descriptor;
        let target = &config.descriptor.target;

        let private_bytes = (descriptor.private_bytes as usize).next_multiple_of(4);
        check_private_memory(private_bytes)?;
        let mut wave = Wave::new(descriptor, 0, entry, private_bytes, junk);
        wave.set_scalar(EXEC, true, self.lanes.unwrap_or(u64::MAX) & wave.all_lanes());
        for &(index, value) in &self.sgprs {
            if index >= target.addressable_sgprs() as usize {
                return Err(format!("{} has no s{index}", target.processor().name));
            }
            wave.scalars[index] = value;
        }
        for (input, values) in &self.vgprs {
            if values.len() > wave.lanes {
                let given = values.len();
                let lanes = wave.lanes;
                return Err(format!(
                    "vector input {input} has {given} values, and the wave has {lanes} lanes"
                ));
            }
            // A shader need not allocate the inputs that it does not read.
            if let Some(register) = config.vgpr_of(*input).filter(|&register| register < descriptor.vgprs) {
                wave.vector_mut(register)[..values.len()].copy_from_slice(values);
            }
        }
        Ok(wave)
    }

    /// The shader's `own` bytes, and then the attributes, each with all its primitives.
    fn lds(&self, own: usize, junk: &mut Junk) -> Result<Store, String> {
        let count = self.primitives.first().map_or(0, Vec::len);
        if self.primitives.iter().any(|attributes| attributes.len() != count) {
            return Err("the primitives differ in their number of attributes".into());
        }
        let attributes = (0..count).flat_map(|index| self.primitives.iter().map(move |all| all[index]));
        let words: Vec<u32> = attributes.flatten().flatten().map(f32::to_bits).collect();
        let lds = Store::junk(own + 4 * words.len(), junk);
        words.into_iter().zip((own..).step_by(4)).for_each(|(word, offset)| lds.write(offset, 4, word));
        Ok(lds)
    }
}
