//! Machine instructions and their operands. Slots have the roles that `isa::Inst` gives them.

use std::ops::Range;

use wavesmith_isa::{CachePolicy, Flags, Form, Op, Operand};

/// A run of units, a run of physical registers, a constant's code, or nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Opd(u32);

const LEN_SHIFT: u32 = 25;
const INDEX_MASK: u32 = (1 << LEN_SHIFT) - 1;
const PHYSICAL: u32 = 1 << 31;

impl Opd {
    pub const NONE: Self = Self(PHYSICAL | 0xffff);
    pub const LITERAL: Self = Self::physical(Operand::LITERAL, 1);
    pub const M0: Self = Self::physical(Operand::M0, 1);
    pub const NULL: Self = Self::physical(Operand::NULL, 1);
    pub const ZERO: Self = Self::physical(Operand::INT0, 1);
    pub const MAX_UNITS: usize = INDEX_MASK as usize;

    #[inline]
    pub const fn units(first: usize, len: u32) -> Self {
        Self(len << LEN_SHIFT | first as u32)
    }

    #[inline]
    pub const fn physical(code: u16, len: u32) -> Self {
        Self(PHYSICAL | len << LEN_SHIFT | code as u32)
    }

    /// An inline integer from -16 to 64.
    #[inline]
    pub const fn int(value: i32) -> Self {
        Self::physical(Operand::INT0 + if value < 0 { 64 - value } else { value } as u16, 1)
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == Self::NONE.0
    }

    #[inline]
    pub const fn is_some(self) -> bool {
        !self.is_none()
    }

    #[inline]
    pub const fn is_virtual(self) -> bool {
        self.0 & PHYSICAL == 0
    }

    #[inline]
    pub const fn len(self) -> u32 {
        self.0 >> LEN_SHIFT & 63
    }

    #[inline]
    pub const fn first(self) -> usize {
        (self.0 & INDEX_MASK) as usize
    }

    #[inline]
    pub const fn code(self) -> u16 {
        self.0 as u16
    }

    /// The units, or after allocation the operand codes.
    #[inline]
    pub const fn range(self) -> Range<usize> {
        self.first()..self.first() + self.len() as usize
    }

    #[inline]
    pub const fn part(self, offset: u32, len: u32) -> Self {
        Self(((self.0 & (PHYSICAL | INDEX_MASK)) + offset) | len << LEN_SHIFT)
    }

    /// The rest are for physical operands.
    #[inline]
    pub const fn is_vgpr(self) -> bool {
        self.code() >> 8 == 1
    }

    /// A VGPR or an AGPR.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.code().wrapping_sub(Operand::VGPR0) < 512
    }

    /// An SGPR or one of the named scalar registers, but not `null`.
    #[inline]
    pub const fn is_sgpr(self) -> bool {
        self.code() < Operand::INT0 && self.code() != Operand::NULL
    }

    #[inline]
    pub const fn is_register(self) -> bool {
        self.is_sgpr() || self.is_vector()
    }

    #[inline]
    pub const fn is_literal(self) -> bool {
        !self.is_virtual() && self.code() == Operand::LITERAL
    }

    #[inline]
    pub const fn is_exec(self) -> bool {
        !self.is_virtual() && self.code() & !1 == Operand::EXEC_LO
    }

    #[inline]
    pub const fn overlaps(self, other: Self) -> bool {
        self.first() < other.range().end && other.first() < self.range().end
    }

    #[inline]
    pub const fn operand(self) -> Operand {
        Operand::new(self.code(), self.len() as u8)
    }
}

impl From<Operand> for Opd {
    fn from(operand: Operand) -> Self {
        Self::physical(operand.code, u32::from(operand.len))
    }
}

/// The AMDIL fences, each of which is a barrier that orders some memories.
pub const REMARKS: [&str; 5] = [
    "fence_threads_memory_lds_gds_gws",
    "fence_threads_memory_lds",
    "fence_threads_memory",
    "fence_threads_lds",
    "fence_threads_gds",
];

/// The pipe of a real instruction, or which pseudo-instruction it is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    Valu,
    Trans,
    Matrix,
    Salu,
    Smem,
    Lds,
    /// Global, scratch, buffer and image accesses.
    Vmem,
    /// An access that may go to LDS or to memory.
    Flat,
    Export,
    /// Waits, barriers, messages and the like.
    Control,
    /// `imm` is the target block.
    Branch,

    /// `dst[0] = src[0]`, of any length and between any banks but vector to scalar.
    Copy,
    /// Defines its destinations, or uses its sources, with no code.
    Def,
    Use,
    /// Waits for what is outstanding of the [`Waits`] in `imm`.
    Wait,
    /// Marks the asynchronous transfers that have been started so far.
    AsyncMark,
    /// Waits for the transfers before every mark but the latest `imm`.
    AsyncWait,
    /// `dst[0]` becomes the address of the symbol that `imm` encodes.
    Address,
    /// Calls `src[0]`, and clobbers what the convention lets it.
    Call,
    /// Returns to `src[0]`. With none, a shader runs off its end.
    Return,
    /// Inline assembly number `imm`.
    Asm,
    /// SGPRs to and from lane slot `imm`.
    SpillLanes,
    ReloadLanes,
    /// VGPRs to and from frame offset `imm`.
    Spill,
    Reload,
    /// What follows needs [`Window`](crate::windows::Window) number `imm`; `src[0]` is the live lanes.
    Mode,
    /// A comment for the listing, which `imm` picks from [`REMARKS`].
    Remark,
    /// A deleted instruction.
    Dead,
}

impl Kind {
    #[inline]
    pub fn of(op: Op) -> Self {
        let flags = op.flags();
        if flags.contains(Flags::VALU) {
            if flags.intersects(Flags::WMMA | Flags::MFMA) {
                Self::Matrix
            } else if flags.contains(Flags::TRANS) {
                Self::Trans
            } else {
                Self::Valu
            }
        } else if flags.contains(Flags::SALU) {
            Self::Salu
        } else if flags.contains(Flags::SMEM) {
            Self::Smem
        } else if flags.contains(Flags::DS) {
            Self::Lds
        } else if flags.intersects(Flags::FLAT_GLOBAL | Flags::FLAT_SCRATCH | Flags::BUFFER | Flags::IMAGE) {
            Self::Vmem
        } else if flags.contains(Flags::FLAT) {
            Self::Flat
        } else if flags.contains(Flags::EXPORT) {
            Self::Export
        } else {
            Self::Control
        }
    }

    #[inline]
    pub fn is_valu(self) -> bool {
        self as u8 <= Self::Matrix as u8
    }

    #[inline]
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Smem | Self::Lds | Self::Vmem | Self::Flat)
    }

    #[inline]
    pub fn is_real(self) -> bool {
        self as u8 <= Self::Branch as u8
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Marks: u16 {
        /// Nothing is scheduled between this and the next. It is how `scc`, `m0` and fixed tuples are
        /// passed. After allocation it joins the halves of a dual-issue pair.
        const GLUED = 1;
        /// Kept though its results are unused; of a memory access, that it writes.
        const EFFECT = 1 << 1;
        /// No memory access moves across it.
        const ORDERED = 1 << 2;
        /// Nothing moves across it.
        const PINNED = 1 << 3;
        /// The destinations are written before the sources are read.
        const EARLY = 1 << 4;
        /// `dst[0]` must start out holding `src[1]`, `src[2]` or `src[3]`; both bits mean the last.
        const TIED_1 = 1 << 5;
        const TIED_2 = 1 << 6;
        const TIED_3 = 3 << 5;
        const CLAMP = 1 << 7;
        const OFFEN = 1 << 8;
        const IDXEN = 1 << 9;
        const TO_LDS = 1 << 10;
        const GDS = 1 << 11;
        /// A load that no store can change.
        const INVARIANT = 1 << 12;
        /// Accesses the lane's private memory only.
        const PRIVATE = 1 << 13;
        /// Its result depends on `exec` or on other lanes, so it cannot be repeated elsewhere.
        const CONVERGENT = 1 << 14;
        /// A load to LDS that only a [`Kind::AsyncWait`] waits for.
        const ASYNC = 1 << 15;
    }
}

bitflags::bitflags! {
    /// What a [`Kind::Wait`] drains.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Waits: u8 {
        const LOADS = 1;
        const STORES = 1 << 1;
        const LDS = 1 << 2;
        const SCALAR = 1 << 3;
        /// Only those loads whose data goes to LDS.
        const LOADS_TO_LDS = 1 << 4;
        const LDS_WRITES = 1 << 5;
        /// LDS accesses, but only once a later transfer to LDS could overtake them.
        const LDS_BEFORE_TRANSFERS = 1 << 6;
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub kind: Kind,
    pub form: Form,
    pub marks: Marks,
    /// Memory accesses of different classes, neither of them 0, never overlap.
    pub alias: u8,
    pub cache: CachePolicy,
    pub dst: [Opd; 2],
    /// Vector ALU instructions use `src[3]` for a source that their encoding implies.
    pub src: [Opd; 4],
    /// The literal, the offset, the 16-bit immediate, or the packed DPP, SDWA or MFMA controls.
    pub imm: i32,
    pub neg: u8,
    pub abs: u8,
    pub op_sel: u8,
    pub op_sel_hi: u8,
}

const _: () = assert!(size_of::<Inst>() == 40);

impl Inst {
    #[inline]
    pub fn pseudo(kind: Kind, dst: Opd, src: &[Opd]) -> Self {
        let mut sources = [Opd::NONE; 4];
        sources[..src.len()].copy_from_slice(src);
        Self {
            op: wavesmith_isa::op::S_NOP,
            kind,
            form: Form::Native,
            marks: Marks::empty(),
            alias: 0,
            cache: CachePolicy::empty(),
            dst: [dst, Opd::NONE],
            src: sources,
            imm: 0,
            neg: 0,
            abs: 0,
            op_sel: 0,
            op_sel_hi: 0,
        }
    }

    #[inline]
    pub fn new(op: Op, dst: Opd, src: &[Opd]) -> Self {
        Self { op, ..Self::pseudo(Kind::of(op), dst, src) }
    }

    /// An instruction with no operand but its 16-bit immediate.
    #[inline]
    pub fn control(op: Op, imm: u16) -> Self {
        Self { op, imm: i32::from(imm), marks: Marks::EFFECT, ..Self::pseudo(Kind::Control, Opd::NONE, &[]) }
    }

    /// `s_waitcnt_vscnt` or one of its kin, which add a register to their count.
    pub fn counter_wait(op: Op, count: u16) -> Self {
        Self { src: [Opd::NULL, Opd::NONE, Opd::NONE, Opd::NONE], ..Self::control(op, count) }
    }

    pub fn branch(op: Op, target: u32) -> Self {
        Self { op, imm: target as i32, ..Self::pseudo(Kind::Branch, Opd::NONE, &[]) }
            .marked(Marks::EFFECT | Marks::PINNED)
    }

    #[inline]
    pub fn copy(dst: Opd, src: Opd) -> Self {
        Self::pseudo(Kind::Copy, dst, &[src])
    }

    /// Puts a constant in a source slot, inline where it is a small integer.
    pub fn with_constant(mut self, slot: usize, value: i32) -> Self {
        if (-16..=64).contains(&value) {
            self.src[slot] = Opd::int(value);
        } else {
            (self.src[slot], self.imm) = (Opd::LITERAL, value);
        }
        self
    }

    #[inline]
    pub fn marked(mut self, marks: Marks) -> Self {
        self.marks |= marks;
        self
    }

    #[inline]
    pub fn with_imm(self, imm: i32) -> Self {
        Self { imm, ..self }
    }

    #[inline]
    pub fn has(&self, marks: Marks) -> bool {
        self.marks.intersects(marks)
    }

    /// The source slot that `dst[0]` is tied to, or 0.
    #[inline]
    pub fn tied_slot(&self) -> usize {
        usize::from(self.marks.bits() >> 5 & 3)
    }

    #[inline]
    pub fn virtual_defs(&self) -> impl Iterator<Item = Opd> + use<> {
        self.dst.into_iter().filter(|opd| opd.is_virtual())
    }

    #[inline]
    pub fn virtual_uses(&self) -> impl Iterator<Item = Opd> + use<> {
        self.src.into_iter().filter(|opd| opd.is_virtual())
    }

    #[inline]
    pub fn has_literal(&self) -> bool {
        self.src.iter().any(|opd| opd.is_literal())
    }

    #[inline]
    pub fn writes_exec(&self) -> bool {
        self.dst[0].is_exec() || self.op.flags().contains(Flags::WRITES_EXEC)
    }

    /// Of a memory access, whether it has a counter that only the program itself waits for.
    #[inline]
    pub fn is_asynchronous(&self) -> bool {
        self.op.is(Flags::ACCESSES_LDS) && !self.has(Marks::TO_LDS)
            || self.op == wavesmith_isa::op::DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64
    }

    /// A move of a constant, which is cheaper to repeat than to spill.
    pub fn is_constant_move(&self) -> bool {
        use wavesmith_isa::op::{S_MOV_B32, S_MOV_B64, V_MOV_B32};
        matches!(self.op, S_MOV_B32 | S_MOV_B64 | V_MOV_B32)
            && self.form == Form::Native
            && !self.src[0].is_virtual()
            && !self.src[0].is_register()
            && !self.has(Marks::EFFECT | Marks::GLUED)
    }
}

/// Packs a DPP word into [`Inst::imm`].
pub const fn pack_dpp(ctrl: u32, row_mask: u32, bank_mask: u32, bound_ctrl: bool) -> i32 {
    (ctrl & 0xffff | (row_mask & 15) << 16 | (bank_mask & 15) << 20 | (bound_ctrl as u32) << 24) as i32
}

/// Packs the SDWA selects of two sources into [`Inst::imm`]; bit `i` of `sext` extends source `i`.
pub const fn pack_sdwa(first: u8, second: u8, sext: u8) -> i32 {
    first as i32 | (second as i32) << 4 | (sext as i32) << 8
}
