//! Every instruction of the supported chips either has semantics or is on a short list of exceptions.

use wavesmith_isa::{Accepts, Inst, Op, Operand, Role, Slot, Target};

use super::Binder;
use crate::class::Class;
use crate::descriptor::{DESCRIPTOR_BYTES, Descriptor};

/// Parts of the names of instructions that the emulator refuses; docs/emulator.md lists them too.
const EXCEPTIONS: &[&str] = &[
    // Ray tracing, multisampling, unconverted texels, and the geometry pipeline's registers.
    "bvh",
    "image_msaa",
    "_pck",
    "gather4h",
    "gs_reg",
    "screen_partition",
    // The order in which waves were launched.
    "ordered_",
    // Trap handlers and debuggers.
    "s_rfe",
    "s_setkill",
    "s_setvskip",
    "tensor_save",
    "tensor_stop",
    // Modes that the runtime does not offer to kernels.
    "s_alloc_vgpr",
    "subvector",
    "_fork",
    "_join",
    // The manuals do not say enough about these.
    "load_tr_b64",
    "tr_b6",
    "v_mfma_ld_scale",
    "v_wmma_ld_scale",
    "s_scratch_",
    "buffer_store_lds",
];

fn operand(slot: Slot, scalar: bool, target: &Target) -> Operand {
    let len = slot.len(target);
    match slot.role {
        Role::Literal => Operand::new(Operand::LITERAL, len),
        Role::Value | Role::Tied if scalar || !slot.accepts.intersects(Accepts::VGPR | Accepts::AGPR) => {
            Operand::sgpr(0, len)
        }
        Role::Value | Role::Tied => Operand::vgpr(0, len),
        _ => Operand::NONE,
    }
}

#[test]
fn the_compute_instruction_set_is_covered() {
    let mut missing = std::collections::BTreeSet::new();
    let cpus = "gfx600 gfx700 gfx803 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 \
        gfx1010 gfx1012 gfx1030 gfx1100 gfx1151 gfx1170 gfx1201 gfx1250 gfx1251";
    for cpu in cpus.split(' ') {
        for wave32 in [false, true] {
            let mut bytes = [0; DESCRIPTOR_BYTES];
            bytes[57] = u8::from(wave32) << 2;
            let descriptor = &Descriptor::read(&bytes, Target::new(cpu, "").unwrap());
            let target = &descriptor.target;
            for encoding in Op::all().filter_map(|op| target.encoding(op)) {
                let shape = encoding.shape();
                let name = encoding.op.name();
                let has_resource = name.contains("buffer_") || name.starts_with("image_");
                let is_scalar = |index| {
                    name.starts_with("s_") || name.starts_with("tensor_") || index >= 2 && has_resource
                };
                let mut inst = Inst {
                    dst: [0, 1].map(|index| operand(shape.dst[index], is_scalar(0), target)),
                    src: [0, 1, 2, 3].map(|index| operand(shape.src[index], is_scalar(index), target)),
                    ..Inst::new(encoding.op)
                };
                if name.starts_with("image_") {
                    inst.dst[0].len *= 4;
                    inst.image.dmask = 1;
                }
                // Some chips give each 16-bit component a register of its own.
                if name.contains("d16_format") {
                    inst.dst[0].len = encoding.result_len(&inst, target);
                    inst.src[1].len = encoding.source_len(1, &inst, target);
                }
                let inst = &inst;
                let bound = super::bind(&Binder { inst, address: 0, descriptor }, &Class::of(inst, target));
                let is_exception = EXCEPTIONS.iter().any(|part| name.contains(part))
                    || !target.has(wavesmith_isa::Feature::NamedBarriers)
                        && matches!(name, "s_barrier_init" | "s_barrier_leave" | "s_get_barrier_state")
                    || (!wave32 && matches!(name, "global_load_tr_b128" | "v_swmmac_i32_16x16x32_iu4"));
                if bound.is_none() && !is_exception {
                    missing.insert(name);
                }
            }
        }
    }
    assert!(missing.is_empty(), "{missing:?}");
}
