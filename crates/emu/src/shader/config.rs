//! The emulator's own reading of the registers that a driver sets for a shader: from PAL's metadata, or
//! from the `.AMDGPU.config` section of the other triples.

use wavesmith_isa::{Feature, Os, Target};
use wavesmith_object::{Document, Object, SymbolKind};

use crate::descriptor::{
    DESCRIPTOR_BYTES, Descriptor, LDS_SIZE, PRIVATE_SIZE, PROPERTIES, RSRC1, RSRC3, WAVE32,
};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Stage {
    /// Its key in PAL's metadata.
    key: &'static str,
    /// The address of its PGM_RSRC1, in words. PGM_RSRC2 comes next.
    rsrc1: u32,
    /// The register and the bit with which PAL's metadata asks for wave32.
    wave32: Option<(u32, u32)>,
}

const PIXEL: Stage = Stage { key: ".ps", rsrc1: 0x2c0a, wave32: Some((0xa1b6, 15)) };
const COMPUTE: Stage = Stage { key: ".cs", rsrc1: 0x2e12, wave32: Some((0x2e00, 15)) };
const STAGES: [Stage; 7] = [
    PIXEL,
    Stage { key: ".vs", rsrc1: 0x2c4a, wave32: Some((0xa2d5, 23)) },
    Stage { key: ".gs", rsrc1: 0x2c8a, wave32: Some((0xa2d5, 22)) },
    Stage { key: ".es", rsrc1: 0x2cca, wave32: None },
    Stage { key: ".hs", rsrc1: 0x2d0a, wave32: Some((0xa2d5, 21)) },
    Stage { key: ".ls", rsrc1: 0x2d4a, wave32: None },
    COMPUTE,
];
const PS_INPUT_ENA: u32 = 0xa1b3;
const PS_INPUT_ADDR: u32 = 0xa1b4;
const SCRATCH_RING_SIZES: [u32; 2] = [0xa1ba, 0x2e18];
/// The VGPRs of each input that a pixel shader can ask for.
const PIXEL_INPUT_WIDTHS: [usize; 16] = [2, 2, 2, 3, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1];
const BARYCENTRIC_INPUTS: u32 = 0x7f;
/// Every denormal kept and NaN clamped to 0, which compilers assume where the driver sets the mode.
const DEFAULT_MODE: u32 = 0xf0 << 12 | 1 << 21;

pub(super) struct Config {
    pub descriptor: Descriptor,
    /// For a pixel shader, the inputs that have registers and those that are written.
    pixel_inputs: Option<(u32, u32)>,
}

struct Registers {
    stage: Stage,
    values: Vec<(u32, u32)>,
}

impl Registers {
    fn get(&self, register: u32) -> u32 {
        self.values.iter().find(|entry| entry.0 == register).map_or(0, |entry| entry.1)
    }

    /// From PGM_RSRC2. In the geometry stages the driver decides, and all of it is given.
    fn lds_bytes(&self, target: &Target) -> u32 {
        let rsrc2 = self.get(self.stage.rsrc1 + 1);
        let granule = if target.has(Feature::FineLdsGranule) { 256 } else { 512 };
        match self.stage {
            COMPUTE => (rsrc2 >> 15 & 0x1ff) * granule,
            PIXEL => {
                (rsrc2 >> 8 & 0xff) * if target.has(Feature::CoarsePixelLdsGranule) { 1024 } else { granule }
            }
            _ => target.lds_size(),
        }
    }

    /// Also returns the bytes of scratch memory that a lane needs.
    fn from_metadata(object: &Object, name: &str) -> Option<(Self, u32)> {
        let metadata = object.metadata_document().ok()??;
        let pipeline = metadata.get("amdpal.pipelines")?.items().first()?;
        let (stage, entry) = STAGES.into_iter().find_map(|stage| {
            let entry = pipeline.get(".hardware_stages")?.get(stage.key)?;
            let mut symbols =
                [".entry_point_symbol", ".entry_point"].into_iter().filter_map(|key| entry.get(key));
            symbols.any(|symbol| symbol.as_str() == Some(name)).then_some((stage, entry))
        })?;
        let Document::Map(registers) = pipeline.get(".registers")? else { return None };
        let values =
            registers.iter().filter_map(|(key, value)| Some((key.as_u64()? as u32, value.as_u64()? as u32)));
        let scratch = entry.get(".scratch_memory_size").and_then(Document::as_u64).unwrap_or(0);
        Some((Self { stage, values: values.collect() }, scratch.try_into().ok()?))
    }

    /// The section has a run of registers for each function, in their order, which starts with PGM_RSRC1.
    fn from_section(object: &Object, name: &str) -> Option<Self> {
        let section = object.sections.iter().find(|section| section.name == ".AMDGPU.config")?;
        let (words, _) = section.bytes.as_chunks::<4>();
        let pairs = words.as_chunks().0.iter().map(|pair| pair.map(u32::from_le_bytes));
        let pairs: Vec<_> = pairs.map(|[offset, value]| (offset / 4, value)).collect();
        let stage = |register: u32| STAGES.into_iter().find(|stage| stage.rsrc1 == register);
        let own = &object[object.find_symbol(name)?];
        let earlier = object.symbols.iter().filter(|other| {
            let is_before = (other.offset, other.size) < (own.offset, own.size);
            other.kind == SymbolKind::Function && other.section == own.section && is_before
        });
        let values = pairs.chunk_by(|_, next| stage(next.0).is_none()).nth(earlier.count())?;
        Some(Self { stage: stage(values[0].0)?, values: values.to_vec() })
    }
}

impl Config {
    pub fn read(object: &Object, name: &str, wave_size: Option<u32>) -> Result<Self, String> {
        let missing = || format!("the object does not give the registers of a shader named '{name}'");
        let (registers, wave_size, scratch) = if object.os == Os::Pal {
            let (registers, scratch) = Registers::from_metadata(object, name).ok_or_else(missing)?;
            let stated =
                registers.stage.wave32.map(|(register, bit)| 64 >> (registers.get(register) >> bit & 1));
            (registers, wave_size.or(stated).unwrap_or(object.target.wave_size()), scratch)
        } else {
            let registers = Registers::from_section(object, name).ok_or_else(missing)?;
            let wave_size = wave_size.unwrap_or(object.target.wave_size());
            // From gfx11 on, a wave's scratch memory is counted in units of 256 bytes.
            let units = SCRATCH_RING_SIZES.map(|register| registers.get(register) >> 12);
            let scratch = (units[0].max(units[1]) * 256).div_ceil(wave_size.max(1));
            (registers, wave_size, scratch)
        };
        let target: Target = object.target;
        if !target.supports_wave_size(wave_size) {
            return Err(format!("{} has no waves of {wave_size} lanes", target.processor().name));
        }
        if scratch > 0 && !target.has(Feature::FineScratchGranule) {
            return Err("the emulator gives a shader scratch memory only from gfx11 on".into());
        }
        let sets_mode = object.os == Os::Pal || registers.stage == COMPUTE;
        let rsrc1 =
            registers.get(registers.stage.rsrc1) & 0xff_ffff | if sets_mode { 0 } else { DEFAULT_MODE };
        let mut bytes = [0; DESCRIPTOR_BYTES];
        let words = [
            (LDS_SIZE, registers.lds_bytes(&target)),
            (PRIVATE_SIZE, scratch),
            (RSRC3, u32::MAX),
            (RSRC1, rsrc1),
            (PROPERTIES, u32::from(wave_size == 32) << WAVE32),
        ];
        for (offset, word) in words {
            bytes[offset..][..4].copy_from_slice(&word.to_le_bytes());
        }
        let pixel_inputs =
            (registers.stage == PIXEL).then(|| (registers.get(PS_INPUT_ADDR), registers.get(PS_INPUT_ENA)));
        // Mesa enables one by itself, if one has registers.
        let available = |(placed, enabled)| if object.os == Os::Pal { enabled } else { placed };
        if pixel_inputs.is_some_and(|inputs| available(inputs) & BARYCENTRIC_INPUTS == 0) {
            return Err("a pixel shader that enables no barycentric input hangs the hardware".into());
        }
        Ok(Self {
            descriptor: Descriptor { is_shader: true, ..Descriptor::read(&bytes, target) },
            pixel_inputs,
        })
    }

    pub fn is_pixel_shader(&self) -> bool {
        self.pixel_inputs.is_some()
    }

    /// The VGPR that gets an input, if any does. A pixel shader's inputs are numbered as if it had all.
    pub fn vgpr_of(&self, input: usize) -> Option<usize> {
        let Some((placed, enabled)) = self.pixel_inputs else { return Some(input) };
        let mut owners =
            (0..).zip(PIXEL_INPUT_WIDTHS).flat_map(|(bit, width)| std::iter::repeat_n(bit, width));
        let register = owners.by_ref().take(input).filter(|bit| placed >> bit & 1 != 0).count();
        owners.next().filter(|bit| (placed & enabled) >> bit & 1 != 0).map(|_| register)
    }
}
