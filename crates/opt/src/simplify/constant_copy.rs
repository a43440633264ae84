//! Recognises the block copies that `in_place` may be able to drop.

use wavesmith_ir::{Body, Inst, Intrinsic, Opcode::*, Space};

/// A smaller copy is better off in registers.
const MIN_BYTES: u64 = 48;

/// Constant memory whose address can be made anywhere.
#[derive(Clone, Copy)]
pub struct Source {
    /// A global variable or the kernel's arguments.
    pub object: Inst,
    pub offset: u64,
    pub align_log2: u8,
}

/// Where a block copy reads, if it fills a whole alloca from constant memory.
pub fn source_of(body: &Body, copy: &Inst) -> Option<Source> {
    let [to, from, size] = copy.args;
    let size = body.constant(size)?;
    let (object, offset) = match body[from] {
        Inst { op: PtrAdd, args: [base, offset, _], .. } => (body[base], body.constant(offset)?),
        object => (object, 0),
    };
    let is_whole = body[to].op == Alloca && u64::from(body[to].stack_slot().bytes) == size;
    let is_fixed = object.op == GlobalAddr || object.intrinsic() == Some(Intrinsic::KERNARG_SEGMENT_PTR);
    let is_constant = object.ty.space() == Space::CONSTANT && copy.access().is_plain();
    (copy.op != MemSet && is_whole && is_fixed && is_constant && size >= MIN_BYTES).then_some(Source {
        object,
        offset,
        align_log2: copy.access().align_log2,
    })
}
