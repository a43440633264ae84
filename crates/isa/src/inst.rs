//! One machine instruction, with operands placed by role and not by their order in the text.
//!
//! | Kind | `dst[0]` | `dst[1]` | `src[0]` | `src[1]` | `src[2]` | `src[3]` |
//! |---|---|---|---|---|---|---|
//! | scalar ALU | sdst | | ssrc0 | ssrc1 | | |
//! | vector ALU | vdst, or a compare's mask | carry out | src0 | src1 | src2, carry in or select mask | |
//! | SMEM | loaded | | | stored | sbase | soffset |
//! | DS | loaded | | address | data0 | data1 | |
//! | flat, global, scratch | loaded | | vaddr | stored | saddr | |
//! | buffer, image | loaded | | vaddr | stored | resource | soffset or sampler |
//! | export | | | src0 | src1 | src2 | src3 |
//!
//! What an encoding implies is still spelled out: the `vcc` of a short compare, carry or select, the
//! accumulator `src[2]` of `v_fmac` and its kin, and both roles of a buffer atomic's data. `fmaak`
//! and `fmamk` hold their operands as `src[0] * src[1] + src[2]`. A SOPK instruction that reads its
//! register has it in `src[0]`. `exec`, `scc` and `m0`, and the `vcc` that `v_div_fmas` reads, are
//! flags of the table's row and take no slot. An atomic returns a value exactly when `dst[0]` is set.

use crate::{Flags, Form, Op, Operand};

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Inst {
    pub op: Op,
    pub form: Form,
    pub dst: [Operand; 2],
    pub src: [Operand; 4],
    /// The bits of the literal as encoded: for an `f64` slot, its high half.
    pub literal: u64,
    /// SOPP's and SOPK's 16 bits, zero-extended, or a memory instruction's signed byte offset. The
    /// two offsets of a paired DS access are its low two bytes.
    pub imm: i32,
    pub alu: AluMods,
    pub mem: MemMods,
    pub dpp: Dpp,
    pub sdwa: Sdwa,
    pub dual: Dual,
    pub matrix: Matrix,
    pub image: Image,
    pub export: Export,
    pub interp: Interp,
}

impl Inst {
    /// An instruction in its native form, with no operands and no modifiers.
    #[inline]
    pub fn new(op: Op) -> Self {
        Self { op, ..Self::default() }
    }

    /// For an atomic, whether it returns the old value.
    #[inline]
    pub fn atomic_returns(&self) -> Option<bool> {
        self.op.is(Flags::ATOMIC).then_some(!self.dst[0].is_none())
    }
}

/// Modifiers of vector ALU instructions. In the masks, bit `i` belongs to `src[i]`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct AluMods {
    /// Also `neg_lo` of packed instructions.
    pub neg: u8,
    /// Also `neg_hi` of packed instructions, which shares its bits.
    pub abs: u8,
    /// Picks high halves, whether the text says `op_sel` or `v0.h`. Bit 3 is the destination.
    pub op_sel: u8,
    /// Packed instructions only. Bits of absent sources are 0, whatever the encoding holds.
    pub op_sel_hi: u8,
    pub clamp: bool,
    /// 1 doubles the result, 2 multiplies it by four and 3 halves it.
    pub omod: u8,
    /// MFMA's broadcast controls.
    pub cbsz: u8,
    pub abid: u8,
    pub blgp: u8,
    /// The byte that an 8-bit float conversion reads or writes, from gfx12 on.
    pub byte_sel: u8,
    /// The truth table of `v_bitop3`. In a pair, it belongs to the Y half.
    pub bitop3: u8,
    pub scale_sel: u8,
}

bitflags::bitflags! {
    /// Cache policy bits. gfx942 calls `GLC` `sc0`, `SLC` `nt` and `SCC` `sc1`; from gfx12 on, the
    /// same five bits hold the temporal hint and the scope.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct CachePolicy: u8 {
        const GLC = 1;
        const SLC = 2;
        const DLC = 4;
        const SCC = 16;
        const TH = 7;
        const SCOPE = 24;
    }
}

/// Modifiers of memory instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct MemMods {
    pub cache: CachePolicy,
    pub offen: bool,
    pub idxen: bool,
    /// A buffer or global load whose data goes to LDS.
    pub lds: bool,
    pub gds: bool,
    /// A buffer access whose VGPR pair is a whole address, before gfx8.
    pub addr64: bool,
    /// Returns a status in one more VGPR.
    pub tfe: bool,
    /// Marks the data as not volatile, on gfx1250.
    pub nv: bool,
    /// Multiplies the register offset by the size of the access, on gfx1250.
    pub scale_offset: bool,
    /// A gfx9 scalar access that encodes `imm` beside its register offset even when it is 0.
    pub both_offsets: bool,
    /// A typed buffer's format as encoded: before gfx10, the number format above four bits of data format.
    pub format: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Dpp {
    /// DPP16's control, or DPP8's eight 3-bit lane selects.
    pub ctrl: u32,
    pub row_mask: u8,
    pub bank_mask: u8,
    pub bound_ctrl: bool,
    pub fetch_inactive: bool,
}

/// SDWA selects as encoded: 0 to 3 are bytes, 4 and 5 are words, and 6 is the whole register.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Sdwa {
    pub dst_sel: u8,
    /// 0 pads with zeros, 1 sign-extends and 2 preserves.
    pub dst_unused: u8,
    pub src_sel: [u8; 2],
    /// Bit `i` sign-extends `src[i]`.
    pub sext: u8,
}

/// The Y half of a VOPD pair. Both halves name the ordinary instruction, such as `v_mul_f32`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Dual {
    pub op: Op,
    pub dst: Operand,
    pub src: [Operand; 3],
    /// The 96-bit VOPD3 encoding, in which sources may be negated.
    pub wide: bool,
    pub neg: u8,
}

/// Modifiers of WMMA and scaled MFMA. In each pair, the first belongs to matrix A and the second to B.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Matrix {
    /// The sources that hold scales. MFMA picks their bytes with `op_sel` and `op_sel_hi`.
    pub scale: [Operand; 2],
    pub scale_row: [u8; 2],
    pub scale_format: [u8; 2],
    /// WMMA's element formats: fp8, bf8, fp6, bf6, fp4. MFMA has them in `cbsz` and `blgp`.
    pub format: [u8; 2],
    pub reuse: [bool; 2],
    /// Which part of a sparse instruction's index register is used.
    pub index_key: u8,
}

/// Modifiers of image instructions.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Image {
    pub dmask: u8,
    /// From gfx10 on: 1D, 2D, 3D, cube, 1D array, 2D array, 2D MSAA, 2D MSAA array.
    pub dim: u8,
    pub unorm: bool,
    /// An array, before gfx10.
    pub da: bool,
    pub r128: bool,
    pub a16: bool,
    pub d16: bool,
    pub lwe: bool,
    /// How many parts of a non-sequential address follow `src[0]`.
    pub nsa_count: u8,
    /// The first VGPR of each. [`image::address_parts`](crate::image::address_parts) has their widths.
    pub nsa: [u8; 12],
}

/// Modifiers of an export. Its sources that are [`Operand::NONE`] are disabled; when compressed,
/// `src[0]` and `src[1]` hold two components each.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Export {
    pub target: u8,
    pub compressed: bool,
    pub done: bool,
    pub valid_mask: bool,
    pub row: bool,
}

/// Operands and modifiers of interpolation and of direct reads from LDS.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Interp {
    pub attribute: u8,
    pub channel: u8,
    /// 0 is `p10`, 1 is `p20` and 2 is `p0`.
    pub parameter: u8,
    pub high: bool,
    /// `wait_exp`, or `wait_va_vdst`.
    pub wait: u8,
    pub wait_vm_vsrc: bool,
}
