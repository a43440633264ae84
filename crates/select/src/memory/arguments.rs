//! A kernel's arguments. A few wide loads at its start fetch all that its entry block reads.

use smallvec::SmallVec;
use wavesmith_ir::{self as ir, Block, Intrinsic, Opcode};
use wavesmith_isa::Os;

use crate::alu::bits;
use crate::context::{Context, Piece, Pieces};
use crate::memory::scalar_load;

/// Arguments past this many bytes are loaded one by one.
const MERGED_BYTES: i32 = 512;
/// The dwords that the scalar loads move, from the widest down.
const LOAD_LENGTHS: [usize; 5] = [16, 8, 4, 2, 1];

/// The dwords that `load` reads, if it reads the kernel's arguments at a fixed place.
fn dwords_read(cx: &Context<'_>, load: &ir::Inst) -> Option<std::ops::Range<usize>> {
    let [pointer, lane_offset, _] = load.args;
    let offset = load.access().offset;
    let bytes = load.ty.bytes() as i32;
    let is_argument = cx.body[pointer].intrinsic() == Some(Intrinsic::KERNARG_SEGMENT_PTR)
        && lane_offset.is_none()
        && load.access().is_plain()
        && (0..MERGED_BYTES).contains(&offset)
        && (offset % 4 == 0 || offset % 4 + bytes <= 4);
    is_argument.then(|| offset as usize / 4..((offset + bytes) as usize).div_ceil(4))
}

/// Loads what the entry block reads and the hardware has not preloaded.
pub fn load_ahead(cx: &mut Context<'_>) {
    let Some(base) = cx.registers.kernarg_ptr else { return };
    let mut wanted = SmallVec::<[bool; 64]>::new();
    for value in cx.body.values(Block(0)) {
        let inst = &cx.body[value];
        if inst.op == Opcode::Load
            && let Some(dwords) = dwords_read(cx, inst)
        {
            wanted.resize(wanted.len().max(dwords.end), false);
            wanted[dwords].fill(true);
        }
    }
    while let next = cx.registers.arguments.len()
        && next < wanted.len()
    {
        if !wanted[next] {
            cx.registers.arguments.push(Piece::Undef);
            continue;
        }
        // A wide load from an odd dword would put pointers in misaligned pairs. With no operating system, an odd
        // number of dwords comes before the arguments.
        let is_odd = (next % 2 == 1) != (cx.inputs.os == Os::None);
        let longest = if is_odd { 1 } else { wanted.len() - next };
        let needs_second_half =
            |&len: &usize| len <= longest && wanted[next + len / 2..next + len].contains(&true);
        let len = LOAD_LENGTHS.into_iter().find(needs_second_half).unwrap_or(1);
        let pieces = scalar_load::dwords(cx, base, None, 4 * next as i32, len as u32);
        cx.registers.arguments.extend(pieces);
    }
}

/// What `load` reads, if it is an argument that is already in registers.
pub fn find(cx: &mut Context<'_>, load: &ir::Inst, signed: bool) -> Option<Pieces> {
    let dwords = cx.registers.arguments.get(dwords_read(cx, load)?)?;
    if dwords.contains(&Piece::Undef) {
        return None;
    }
    let mut pieces = Pieces::from_slice(dwords);
    if load.ty.bytes() < 4 {
        let offset = 8 * (load.access().offset as u32 % 4);
        pieces[0] = bits::extended_field(cx, pieces[0], offset, 8 * load.ty.bytes(), signed);
    }
    Some(pieces)
}
