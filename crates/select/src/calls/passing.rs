//! What callers and callees agree on: the dwords in which a value is passed, and where each goes.

use std::ops::Range;

use smallvec::smallvec;
use wavesmith_ir::{Convention, IntCond, Param, Type, Value};
use wavesmith_isa::Operand;
use wavesmith_isa::op::*;
use wavesmith_mir::{Marks, Opd, abi};

use crate::alu::{bits, compare, narrow};
use crate::context::{Context, Piece, Pieces, Src};
use crate::emit::{read, valu};
use crate::memory::address::Address;
use crate::memory::{address, opcodes};

/// The SGPRs that `inreg` arguments take, after those of the dispatch's values.
const ARGUMENT_SGPRS: Range<u16> = 16..30;
/// They come first, on chips that do not need them for the descriptor of private memory.
const PRIVATE_BUFFER_SGPRS: Range<u16> = 0..4;

#[derive(Clone, Copy)]
pub enum Location {
    Register(Operand),
    /// Bytes from the caller's stack pointer.
    Stack(u32),
}

/// Hands out the places of successive dwords.
pub struct Assigner {
    sgprs: std::iter::Chain<Range<u16>, Range<u16>>,
    vgprs: Range<u16>,
    pub stack_bytes: u32,
}

impl Assigner {
    pub fn new(cx: &Context<'_>, convention: Convention) -> Self {
        if convention == Convention::Gfx {
            let sgprs = (0..0).chain(abi::GFX_ARGUMENT_SGPRS);
            return Self { sgprs, vgprs: 0..abi::GFX_ARGUMENT_VGPRS, stack_bytes: 0 };
        }
        let first_sgprs = if cx.inputs.has_private_buffer { 0..0 } else { PRIVATE_BUFFER_SGPRS };
        Self { sgprs: first_sgprs.chain(ARGUMENT_SGPRS), vgprs: 0..abi::WORKITEM_IDS, stack_bytes: 0 }
    }

    /// The register with the address of results that are too many for registers. It comes before every argument.
    pub fn result_address(&mut self) -> Operand {
        Operand::vgpr(self.vgprs.next().expect("no argument has a VGPR yet"), 1)
    }

    pub fn next_dword(&mut self, inreg: bool) -> Location {
        if inreg && let Some(sgpr) = self.sgprs.next() {
            Location::Register(Operand::sgpr(sgpr, 1))
        } else if let Some(vgpr) = self.vgprs.next() {
            Location::Register(Operand::vgpr(vgpr, 1))
        } else {
            Location::Stack(self.on_stack(4, 4))
        }
    }

    /// The stack offset of the copy of a `byval` argument.
    pub fn by_value(&mut self, param: &Param) -> u32 {
        self.on_stack(param.byval_bytes, 1 << param.align_log2)
    }

    fn on_stack(&mut self, bytes: u32, align: u32) -> u32 {
        let offset = self.stack_bytes.next_multiple_of(align.max(4));
        self.stack_bytes = offset + bytes.next_multiple_of(4);
        offset
    }
}

/// The dwords in which a value is passed. `sign_extend` says how a narrow integer fills its dword.
pub fn to_dwords(cx: &mut Context<'_>, value: Value, sign_extend: bool) -> Pieces {
    let ty = cx.ty(value);
    if ty == Type::I1 {
        let mask = read::src(cx, value);
        let one = if sign_extend { u32::MAX } else { 1 };
        return Piece::all(valu::emit(cx, V_CNDMASK_B32, &[0.into(), one.into(), mask]));
    }
    if ty.is_int() && ty.bits() < 32 && !ty.is_vector() {
        // Callers and callees that LLVM compiled may rely on the extension.
        return smallvec![narrow::extended(cx, value, sign_extend)];
    }
    let pieces = read::pieces(cx, value);
    if !abi::is_spread(ty, cx.target) {
        return pieces;
    }
    // Each element has a dword of its own, and a 16-bit float becomes an `f32`.
    let widen = |offset: u32| {
        let element = bits::lshr(cx, pieces[offset as usize / 32], offset % 32);
        match ty.element() {
            Type::F16 => Piece::of(valu::emit(cx, V_CVT_F32_F16, &[element.into()])),
            Type::BF16 => bits::shl(cx, element, 16),
            _ => element,
        }
    };
    (0..ty.bits()).step_by(ty.element_bits() as usize).map(widen).collect()
}

/// The dwords in which several values are passed, one after another.
pub fn all_to_dwords(cx: &mut Context<'_>, values: &[Value]) -> Pieces {
    values.iter().flat_map(|&value| to_dwords(cx, value, false)).collect()
}

/// Makes `value` of the dwords in which it was passed.
pub fn from_dwords(cx: &mut Context<'_>, value: Value, dwords: &[Piece]) {
    let ty = cx.ty(value);
    if ty == Type::I1 {
        let bit = bits::mask(cx, dwords[0], 1);
        let mask = compare::integers(cx, IntCond::Ne, 32, [Src::ZERO, bit.into()]);
        return cx.values.bind(value, mask);
    }
    if !abi::is_spread(ty, cx.target) || ty.is_int() && !ty.is_vector() {
        return cx.values.set(value, dwords);
    }
    let width = ty.element_bits();
    let mut pieces = Pieces::new();
    for elements in dwords.chunks(32 / width as usize) {
        let mut packed = Piece::ZERO;
        for (index, &dword) in (0..).zip(elements) {
            let element = match ty.element() {
                Type::F16 => Piece::of(valu::emit(cx, V_CVT_F16_F32, &[dword.into()])),
                Type::BF16 => bits::lshr(cx, dword, 16),
                _ => bits::mask(cx, dword, (1 << width) - 1),
            };
            let element = bits::shl(cx, element, width * index);
            packed = bits::or(cx, packed, element);
        }
        pieces.push(packed);
    }
    cx.values.set(value, &pieces);
}

/// The address `offset` bytes past a private pointer.
fn dword_at(cx: &mut Context<'_>, mut pointer: Piece, offset: u32) -> Address {
    if offset != 0 {
        pointer = Piece::of(bits::vector_add(cx, pointer.into(), offset.into()));
    }
    address::private_at(cx, pointer)
}

/// Loads the dword `offset` bytes past a private pointer.
pub fn load_dword(cx: &mut Context<'_>, pointer: Piece, offset: u32) -> Piece {
    let address = dword_at(cx, pointer, offset);
    let dst = cx.mir.vgpr(1);
    cx.mir.push(address.instruction(opcodes::load(address.kind, 4, false), dst, Opd::NONE));
    Piece::of(dst)
}

/// Stores a VGPR `offset` bytes past a private pointer.
pub fn store_dword(cx: &mut Context<'_>, pointer: Piece, offset: u32, data: Opd) {
    let address = dword_at(cx, pointer, offset);
    cx.mir.push(
        address.instruction(opcodes::store(address.kind, 4, false), Opd::NONE, data).marked(Marks::EFFECT),
    );
}
