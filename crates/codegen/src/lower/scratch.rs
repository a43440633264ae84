//! How a program makes the descriptor of its private memory, where no runtime puts it in registers.

use wavesmith_ir::{Convention, Function};
use wavesmith_isa::Os;
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;
use wavesmith_isa::{Feature, Operand, Target};

use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload};

/// With no operating system, the driver patches these symbols with the first half of the descriptor.
pub const PATCHED_WORDS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];
pub const FLAT_SCRATCH_LO_REGISTER: u8 = 20;
/// Where PAL's global table has the descriptor for compute, after that for graphics.
const COMPUTE_ENTRY: i32 = 16;
/// The first user SGPR of a merged shader.
const MERGED_USER_DATA: u16 = 8;
/// In the last word: the low bit of the index stride, which is 3 for 64 lanes and 2 for 32.
const STRIDE_SHIFT: u32 = 21;

/// The last word: each lane adds its number to the index, and elements are dwords.
fn last_word(target: &Target) -> u32 {
    const ADD_LANE: u32 = 1 << 23;
    const DWORD_ELEMENTS: u32 = 1 << 19;
    const ANY_FORMAT: u32 = 0xf << 12;
    /// `32_FLOAT`, the resource level that must be set, and no bounds checks but the size's.
    const RDNA_RAW: u32 = 22 << 12 | 1 << 24 | 3 << 28;
    let mut own = 0;
    if target.has(Feature::Rdna) {
        own |= RDNA_RAW;
    }
    if target.has(Feature::DescriptorElementSize) {
        own |= DWORD_ELEMENTS;
    }
    if target.has(Feature::SwizzleNeedsFormat) {
        own |= ANY_FORMAT;
    }
    own | ADD_LANE | (target.wave_size().ilog2() - 3) << STRIDE_SHIFT
}

/// Fills [`Inputs::private_buffer`], all but for the wave's offset.
pub fn make_descriptor(function: &Function, inputs: &Inputs, target: &Target) -> Vec<Inst> {
    let buffer = inputs.private_buffer();
    let pointer = Opd::physical(0, 2);
    let address = buffer.part(0, 2);
    let word = |index: u32| buffer.part(index, 1);
    let set = |index: u32, bits: u32| Inst::new(S_MOV_B32, word(index), &[]).with_constant(0, bits as i32);
    let load = |op, dst, base| Inst::new(op, dst, &[Opd::NONE, Opd::NONE, base]).marked(Marks::INVARIANT);
    let is_compute = matches!(function.convention, Convention::Kernel | Convention::Cs);
    let mut insts = match inputs.os {
        Os::Pal => {
            let high = function.attributes.number("amdgpu-git-ptr-high").filter(|&high| high != u32::MAX);
            let low = Opd::physical(if inputs.stage.is_merged { MERGED_USER_DATA } else { 0 }, 1);
            let entry = if function.convention == Convention::Cs { COMPUTE_ENTRY } else { 0 };
            let mut insts = vec![
                high.map_or(Inst::new(S_GETPC_B64, address, &[]), |high| set(1, high)),
                Inst::new(S_MOV_B32, word(0), &[low]),
                load(S_LOAD_B128, buffer, address).with(Payload::Offset(entry)),
            ];
            // The driver describes waves of 64.
            if target.wave_size() == 32 {
                insts.push(Inst::new(S_AND_B32, word(3), &[word(3)]).with_constant(1, !(1 << STRIDE_SHIFT)));
            }
            return insts;
        }
        Os::Mesa if is_compute => vec![Inst::new(S_MOV_B64, address, &[pointer])],
        Os::Mesa => vec![load(S_LOAD_B64, address, pointer)],
        _ => (0..2)
            .map(|index| {
                Inst::pseudo(Kind::Address, word(index), &[]).with(Payload::ScratchWord(index as u8))
            })
            .collect(),
    };
    insts.extend([set(2, u32::MAX), set(3, last_word(target))]);
    insts
}

/// Points flat addresses of private memory where `buffer` does, which needs gfx9.
pub fn aim_flat_scratch(buffer: Opd, target: &Target) -> Vec<Inst> {
    const ADDRESS_BITS_IN_SECOND_WORD: u8 = 16;
    let [low, high] = [0, 1].map(|index| buffer.part(index, 1));
    let set = |op, source, half: u8, offset, size| {
        let field = Hwreg { id: FLAT_SCRATCH_LO_REGISTER + half, offset, size };
        Inst {
            kind: Kind::Control,
            ..Inst::new(op, Opd::NONE, &[source]).with(Payload::Immediate(field.pack()))
        }
    };
    if target.has(Feature::FlatScratchIsAddress) {
        vec![
            Inst::new(S_MOV_B32, Opd::physical(Operand::FLAT_SCRATCH_LO, 1), &[low]),
            Inst::new(S_AND_B32, Opd::physical(Operand::FLAT_SCRATCH_HI, 1), &[high])
                .with_constant(1, (1 << ADDRESS_BITS_IN_SECOND_WORD) - 1),
        ]
    } else if target.has(Feature::FlatScratchIsHardwareRegister) {
        vec![
            set(S_SETREG_B32, low, 0, 0, 32),
            set(S_SETREG_IMM32_B32, Opd::ZERO, 1, 0, 32),
            set(S_SETREG_B32, high, 1, 0, ADDRESS_BITS_IN_SECOND_WORD),
        ]
    } else {
        Vec::new()
    }
}
