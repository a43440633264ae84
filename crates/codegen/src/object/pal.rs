//! PAL's metadata: what the module brings, with each program's needs added. Up to version 2 these are
//! the values of registers, and from version 3 on they are named fields.

use wavesmith_ir::{Convention, Module};
use wavesmith_isa::Feature;
use wavesmith_object::{Document, Field, Metadata, Object, SectionKind};
use wavesmith_support::{Diagnostic, Loc, Result};

use super::program::{Program, SPI_PS_INPUT_ADDR, SPI_PS_INPUT_ENA};

const COMPUTE_DISPATCH_INITIATOR: u32 = 0xb800;
const SPI_PS_IN_CONTROL: u32 = 0x2_86d8;
const VGT_SHADER_STAGES_EN: u32 = 0x2_8b54;
/// The oldest form is a note of keys and values. These keys are no registers: each is the first of seven,
/// one for each of [`STAGES`].
const USED_VGPRS: u32 = 0x1000_0021;
const USED_SGPRS: u32 = 0x1000_0028;
const SCRATCH_SIZE: u32 = 0x1000_0044;
const NT_AMD_PAL_METADATA: u32 = 12;
const STAGES: [&str; 7] = ["ls", "hs", "es", "gs", "vs", "ps", "cs"];
#[rustfmt::skip]
const PIXEL_INPUTS: [&str; 16] = [
    "persp_sample", "persp_center", "persp_centroid", "persp_pull_model", "linear_sample", "linear_center",
    "linear_centroid", "line_stipple_tex", "pos_x_float", "pos_y_float", "pos_z_float", "pos_w_float", "front_face",
    "ancillary", "sample_coverage", "pos_fixed_pt",
];

pub struct Pipeline {
    document: Document,
    is_oldest_form: bool,
}

fn number(value: u32) -> Document {
    Document::Int(value.into())
}

fn set(map: &mut Document, fields: impl IntoIterator<Item = (&'static str, Document)>) {
    fields.into_iter().for_each(|(key, value)| *map.field(key) = value);
}

impl Pipeline {
    pub fn new(module: &Module) -> Result<Self> {
        let document = match &module.pal_metadata[..] {
            [] => Document::Nil,
            bytes => Document::decode(bytes).map_err(|_| {
                Diagnostic::error(Loc::NONE, "`!amdgpu.pal.metadata.msgpack` is not MessagePack")
            })?,
        };
        let is_oldest_form = module.pal_metadata.is_empty() && !module.pal_registers.is_empty();
        let mut pipeline = Self { document, is_oldest_form };
        pipeline.root();
        let (pairs, _) = module.pal_registers.as_chunks();
        for &[key, value] in pairs {
            *pipeline.register(key) = number(value);
        }
        Ok(pipeline)
    }

    pub fn finish(mut self, object: &mut Object) {
        if !self.is_oldest_form {
            object.metadata = Metadata::Encoded(self.document.encode());
            return;
        }
        let pairs = if let Document::Map(pairs) = self.root().field(".registers") { &pairs[..] } else { &[] };
        let values =
            pairs.iter().flat_map(|(key, value)| [key, value]).map(|word| word.as_u64().unwrap_or(0) as u32);
        let header = [4, 8 * pairs.len() as u32, NT_AMD_PAL_METADATA, u32::from_le_bytes(*b"AMD\0")];
        let section = object.section_named(".note", SectionKind::Note);
        object[section].pad_to(4);
        object[section].bytes.extend(header.into_iter().chain(values).flat_map(u32::to_le_bytes));
    }

    fn root(&mut self) -> &mut Document {
        self.document.field("amdpal.pipelines").first_item()
    }

    fn register(&mut self, key: u32) -> &mut Document {
        self.root().field(".registers").entry(number(key))
    }

    /// The driver may have set other bits of the register. Keys count dwords.
    fn add_bits(&mut self, address: u32, bits: u32) {
        let register = self.register(address / 4);
        *register = number(register.as_u64().unwrap_or(0) as u32 | bits);
    }

    pub fn add(&mut self, program: &Program<'_>) {
        let Program { function, descriptor, metadata, .. } = program;
        let counts = [(".sgpr_count", number(metadata.sgprs)), (".vgpr_count", number(metadata.vgprs))];
        let stack = number(descriptor.private_segment_size.next_multiple_of(16));
        let stage = match function.convention {
            Convention::C | Convention::Gfx | Convention::Chain | Convention::ChainPreserve => {
                let entry = self.root().field(".shader_functions").field(&function.name);
                set(entry, counts);
                set(entry, [(".backend_stack_size", stack.clone()), (".stack_frame_size_in_bytes", stack)]);
                return set(entry, [(".lds_size", number(descriptor.group_segment_size))]);
            }
            Convention::Kernel | Convention::Cs => "cs",
            Convention::Vs => "vs",
            Convention::Gs => "gs",
            Convention::Ps => "ps",
            Convention::Hs => "hs",
            Convention::Es => "es",
            Convention::Ls => "ls",
        };
        if self.is_oldest_form
            && let Some(index) = STAGES.iter().position(|&name| name == stage)
        {
            for (first, value) in [
                (USED_SGPRS, &number(metadata.sgprs)),
                (USED_VGPRS, &number(metadata.vgprs)),
                (SCRATCH_SIZE, &stack),
            ] {
                *self.register(first + index as u32) = value.clone();
            }
        }
        let part = |index: usize| self.document.get("amdpal.version")?.items().get(index)?.as_u64();
        let version = (part(0).unwrap_or(2), part(1).unwrap_or(0));
        let entry = self.root().field(".hardware_stages").field(&format!(".{stage}"));
        set(entry, counts);
        set(entry, metadata.agprs.map(|agprs| (".agpr_count", number(agprs))));
        set(
            entry,
            [
                (".entry_point_symbol", Document::String(function.name.clone())),
                (".scratch_memory_size", stack),
            ],
        );
        if version < (3, 6) {
            *entry.field(".entry_point") = Document::String(format!("_amdgpu_{stage}_main"));
        }
        if version < (3, 0) {
            return self.add_registers(program);
        }
        add_modes(entry, program);
        if function.convention == Convention::Ps {
            add_pixel_inputs(self.root().field(".graphics_registers"), program);
        }
    }

    fn add_registers(&mut self, program: &Program<'_>) {
        let convention = program.function.convention;
        self.add_bits(program.first_register(), program.rsrc1());
        self.add_bits(program.first_register() + 4, program.rsrc2());
        if convention == Convention::Ps {
            self.add_bits(SPI_PS_INPUT_ENA, program.stage.enabled_inputs);
            self.add_bits(SPI_PS_INPUT_ADDR, program.stage.allocated_inputs);
        }
        let (register, wave32_bit) = match convention {
            _ if program.target.wave_size() == 64 => return,
            Convention::Hs => (VGT_SHADER_STAGES_EN, 21),
            Convention::Gs => (VGT_SHADER_STAGES_EN, 22),
            Convention::Vs => (VGT_SHADER_STAGES_EN, 23),
            Convention::Ps => (SPI_PS_IN_CONTROL, 15),
            Convention::Cs => (COMPUTE_DISPATCH_INITIATOR, 15),
            _ => return,
        };
        self.add_bits(register, 1 << wave32_bit);
    }
}

fn add_modes(stage: &mut Document, program: &Program<'_>) {
    let flag = |field: Field| Document::Bool(program.descriptor.get(field) != 0);
    set(
        stage,
        [
            (".debug_mode", Document::Bool(false)),
            (".scratch_en", flag(Field::PRIVATE_SEGMENT)),
            (".wgp_mode", flag(Field::WGP_MODE)),
            (".mem_ordered", flag(Field::MEMORY_ORDERED)),
            (".forward_progress", flag(Field::FORWARD_PROGRESS)),
            (".lds_size", number(program.lds_blocks() * program.lds_granule())),
        ],
    );
    set(
        stage,
        program.target.has(Feature::Dx10ClampAndIeeeMode).then(|| (".ieee_mode", flag(Field::IEEE_MODE))),
    );
    if program.is_compute() {
        set(stage, [(".trap_present", Document::Bool(false)), (".excp_en", number(0))]);
    }
}

fn add_pixel_inputs(registers: &mut Document, program: &Program<'_>) {
    *registers.field(".ps_extra_lds_size") = number(program.lds_blocks() * program.lds_granule());
    let stage = program.stage;
    for (key, inputs) in
        [(".spi_ps_input_ena", stage.enabled_inputs), (".spi_ps_input_addr", stage.allocated_inputs)]
    {
        for (bit, name) in PIXEL_INPUTS.iter().enumerate() {
            *registers.field(key).field(&format!(".{name}_ena")) = Document::Bool(inputs >> bit & 1 != 0);
        }
    }
}
