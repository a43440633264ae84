//! Machine instructions. Their operand slots have the roles that `isa::Inst` gives them.

use wavesmith_isa::{CachePolicy, Flags, Form, Op, op};
use wavesmith_support::Loc;

use crate::alias::Alias;
use crate::hint::Work;
use crate::operand::Opd;
use crate::payload::Payload;

/// The unit that runs a real instruction, or which pseudo-instruction it is.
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
    /// Goes to its [`Payload::Target`].
    Branch,

    /// `dst[0] = src[0]`, of any length and between any banks but vector to scalar.
    Copy,
    /// Defines its destinations, with no code.
    Def,
    /// Uses its sources, with no code.
    Use,
    /// Waits for what is outstanding of its [`Payload::Waits`].
    Wait,
    /// Marks the asynchronous transfers that have been started so far.
    AsyncMark,
    /// Waits for the transfers before every mark but the [`Payload::KeptMarks`].
    AsyncWait,
    /// `dst[0]` becomes the address of what its payload [names](Payload::named).
    Address,
    /// Calls `src[0]`, and clobbers what the calling convention lets it.
    Call,
    /// Returns to `src[0]`. With none, a shader runs off its end.
    Return,
    /// The inline assembly of its [`Payload::Statement`].
    Asm,
    /// These two move SGPRs to and from their [`Payload::LaneSlot`].
    SpillLanes,
    ReloadLanes,
    /// These two move VGPRs to and from their [`Payload::FrameOffset`].
    Spill,
    Reload,
    /// What follows runs in its [`Payload::Window`]. `src[0]` is the live lanes.
    Mode,
    /// Its [`Payload::Remark`] goes into the listing.
    Remark,
    /// Tells the scheduler its [`Payload::Group`], [`Payload::MayCross`] or [`Payload::Interleave`].
    Hint,
    /// `dst[0]` becomes the register of the tuple `src[0]` whose number is in the SGPR `src[1]`.
    ReadIndexed,
    /// `dst[0]` becomes the tuple `src[3]`, with `src[0]` in the register whose number is in the SGPR `src[1]`.
    WriteIndexed,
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
        matches!(self, Self::Valu | Self::Trans | Self::Matrix)
    }

    #[inline]
    pub fn is_memory(self) -> bool {
        matches!(self, Self::Smem | Self::Lds | Self::Vmem | Self::Flat)
    }

    /// Whether it is one instruction of the hardware.
    #[inline]
    pub fn is_real(self) -> bool {
        use Kind::*;
        matches!(self, Valu | Trans | Matrix | Salu | Smem | Lds | Vmem | Flat | Export | Control | Branch)
    }

    /// Whether it is there only to tell later passes something, and becomes no bytes.
    #[inline]
    pub fn has_no_code(self) -> bool {
        matches!(self, Self::Def | Self::Use | Self::Wait | Self::Remark | Self::Hint | Self::Dead)
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Marks: u16 {
        /// Nothing is scheduled between this and the next. It is how `scc`, `m0` and fixed tuples are
        /// passed. After allocation it joins the halves of a dual-issue pair.
        const GLUED = 1;
        /// It is kept though its results are unused. Of a memory access, it says that it writes.
        const EFFECT = 1 << 1;
        /// No memory access moves across it.
        const ORDERED = 1 << 2;
        /// Nothing moves across it.
        const PINNED = 1 << 3;
        /// The destinations are written before the sources are read.
        const EARLY = 1 << 4;
        /// `dst[0]` must start out holding `src[1]`, `src[2]` or `src[3]`. See [`Inst::tied_slot`].
        const TIED_3 = 3 << 5;
        const TIED_1 = 1 << 5;
        const TIED_2 = 1 << 6;
        const CLAMP = 1 << 7;
        const OFFEN = 1 << 8;
        const IDXEN = 1 << 9;
        const TO_LDS = 1 << 10;
        const GDS = 1 << 11;
        /// A load that no store can change.
        const INVARIANT = 1 << 12;
        /// It accesses the lane's private memory only.
        const PRIVATE = 1 << 13;
        /// Its result depends on `exec` or on other lanes, so it cannot be repeated elsewhere.
        const CONVERGENT = 1 << 14;
        /// A load to LDS that only a [`Kind::AsyncWait`] waits for.
        const ASYNC = 1 << 15;
    }
}

#[derive(Clone, Copy, Eq, Debug)]
pub struct Inst {
    pub op: Op,
    pub kind: Kind,
    pub form: Form,
    pub marks: Marks,
    pub alias: Alias,
    pub cache: CachePolicy,
    pub dst: [Opd; 2],
    /// Vector ALU instructions use `src[3]` for a source that their encoding implies.
    pub src: [Opd; 4],
    pub payload: Payload,
    /// The source modifiers, with a bit for each slot.
    pub neg: u8,
    pub abs: u8,
    pub op_sel: u8,
    pub op_sel_hi: u8,
    pub loc: Loc,
}

const _: () = assert!(size_of::<Inst>() == 48);

/// Equality ignores the location, so that debug information never changes what a pass does.
impl PartialEq for Inst {
    fn eq(&self, other: &Self) -> bool {
        let Self {
            op,
            kind,
            form,
            marks,
            alias,
            cache,
            dst,
            src,
            payload,
            neg,
            abs,
            op_sel,
            op_sel_hi,
            loc: _,
        } = *self;
        (op, kind, form, marks) == (other.op, other.kind, other.form, other.marks)
            && (dst, src, payload) == (other.dst, other.src, other.payload)
            && (alias, cache) == (other.alias, other.cache)
            && (neg, abs, op_sel, op_sel_hi) == (other.neg, other.abs, other.op_sel, other.op_sel_hi)
    }
}

impl Inst {
    /// The bit of `op_sel` that sends a result to the high half of its register.
    pub const DESTINATION_HIGH: u8 = 1 << 3;
    pub const SOURCE_SLOTS: usize = 4;

    #[inline]
    pub fn pseudo(kind: Kind, dst: Opd, src: &[Opd]) -> Self {
        let mut sources = [Opd::NONE; 4];
        sources[..src.len()].copy_from_slice(src);
        Self {
            op: op::S_NOP,
            kind,
            form: Form::Native,
            marks: Marks::empty(),
            alias: Alias::default(),
            cache: CachePolicy::empty(),
            dst: [dst, Opd::NONE],
            src: sources,
            payload: Payload::None,
            neg: 0,
            abs: 0,
            op_sel: 0,
            op_sel_hi: 0,
            loc: Loc::NONE,
        }
    }

    #[inline]
    pub fn new(op: Op, dst: Opd, src: &[Opd]) -> Self {
        Self { op, ..Self::pseudo(Kind::of(op), dst, src) }
    }

    /// An instruction with no operand but its 16-bit immediate.
    #[inline]
    pub fn control(op: Op, immediate: u16) -> Self {
        let inst = Self { op, ..Self::pseudo(Kind::Control, Opd::NONE, &[]) };
        inst.with(Payload::Immediate(immediate)).marked(Marks::EFFECT)
    }

    /// `s_waitcnt_vscnt` or one of its kin, which add a register to their count.
    pub fn counter_wait(op: Op, count: u16) -> Self {
        Self { src: [Opd::NULL, Opd::NONE, Opd::NONE, Opd::NONE], ..Self::control(op, count) }
    }

    pub fn branch(op: Op, target: u32) -> Self {
        let inst = Self { op, ..Self::pseudo(Kind::Branch, Opd::NONE, &[]) };
        inst.with(Payload::Target(target)).marked(Marks::EFFECT | Marks::PINNED)
    }

    #[inline]
    pub fn copy(dst: Opd, src: Opd) -> Self {
        Self::pseudo(Kind::Copy, dst, &[src])
    }

    /// Puts a constant in a source slot, inline where it is a small integer.
    pub fn with_constant(mut self, slot: usize, value: i32) -> Self {
        if Opd::INLINE_INTEGERS.contains(&value) {
            self.src[slot] = Opd::int(value);
        } else {
            self.src[slot] = Opd::LITERAL;
            self.payload = Payload::Literal(value as u32);
        }
        self
    }

    #[inline]
    pub fn marked(mut self, marks: Marks) -> Self {
        self.marks |= marks;
        self
    }

    #[inline]
    pub fn with(self, payload: Payload) -> Self {
        Self { payload, ..self }
    }

    #[inline]
    pub fn at(self, loc: Loc) -> Self {
        Self { loc, ..self }
    }

    /// Unlike a `push`, it makes room first, and so copies the instruction once instead of twice.
    #[inline(always)]
    pub fn copy_to(&self, out: &mut Vec<Self>) {
        out.extend_from_slice(std::slice::from_ref(self));
    }

    /// Whether it has any of these marks.
    #[inline]
    pub fn has(&self, marks: Marks) -> bool {
        self.marks.intersects(marks)
    }

    /// The source slot that `dst[0]` is tied to, or 0 if there is none.
    #[inline]
    pub fn tied_slot(&self) -> usize {
        usize::from((self.marks & Marks::TIED_3).bits() / Marks::TIED_1.bits())
    }

    /// Its literal, or 0 if it has none.
    #[inline]
    pub fn literal(&self) -> u32 {
        if let Payload::Literal(bits) = self.payload { bits } else { 0 }
    }

    /// Its 16-bit immediate, or 0 if it has none.
    #[inline]
    pub fn immediate(&self) -> u16 {
        if let Payload::Immediate(bits) = self.payload { bits } else { 0 }
    }

    /// The byte offset of a memory access, or 0 if it has none.
    #[inline]
    pub fn offset(&self) -> i32 {
        match self.payload {
            Payload::Offset(offset) | Payload::Formatted { offset, .. } => offset,
            _ => 0,
        }
    }

    /// Gives a buffer or image access a typed buffer's format, and says whether a status follows its data.
    pub fn with_format(self, format: u8, has_status: bool) -> Self {
        self.with(Payload::Formatted { offset: self.offset(), format, has_status })
    }

    pub fn has_status(&self) -> bool {
        matches!(self.payload, Payload::Formatted { has_status: true, .. })
    }

    /// Its [selector](Payload::Selector), or 0 if it has none.
    pub fn selector(&self) -> u8 {
        if let Payload::Selector(selector) = self.payload { selector } else { 0 }
    }

    /// The block that a branch goes to.
    #[inline]
    pub fn target(&self) -> usize {
        let Payload::Target(block) = self.payload else { panic!("only a branch has a target") };
        block as usize
    }

    /// The number of a statement of inline assembly.
    pub fn statement(&self) -> usize {
        let Payload::Statement(number) = self.payload else { panic!("it is not inline assembly") };
        number as usize
    }

    #[inline]
    pub fn virtual_defs(&self) -> impl Iterator<Item = Opd> + use<> {
        self.dst.into_iter().filter(|opd| opd.is_virtual())
    }

    #[inline]
    pub fn virtual_uses(&self) -> impl Iterator<Item = Opd> + use<> {
        self.src.into_iter().filter(|opd| opd.is_virtual())
    }

    /// Visits all source slots, with no loop around them: a branch of its own for each is easier to predict.
    #[inline(always)]
    pub fn for_each_source(&self, mut visit: impl FnMut(Opd)) {
        visit(self.src[0]);
        visit(self.src[1]);
        visit(self.src[2]);
        visit(self.src[3]);
    }

    #[inline(always)]
    pub fn for_each_destination(&self, mut visit: impl FnMut(Opd)) {
        visit(self.dst[0]);
        visit(self.dst[1]);
    }

    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "a call through `&mut visit` is not inlined")]
    pub fn for_each_used_unit(&self, mut visit: impl FnMut(usize)) {
        self.for_each_source(
            #[inline(always)]
            |opd| {
                opd.for_each_unit(
                    #[inline(always)]
                    |unit| visit(unit),
                )
            },
        );
    }

    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "a call through `&mut visit` is not inlined")]
    pub fn for_each_defined_unit(&self, mut visit: impl FnMut(usize)) {
        self.for_each_destination(
            #[inline(always)]
            |opd| {
                opd.for_each_unit(
                    #[inline(always)]
                    |unit| visit(unit),
                )
            },
        );
    }

    /// Lets `change` replace the operand in each slot.
    #[inline(always)]
    pub fn change_operands(&mut self, mut change: impl FnMut(&mut Opd)) {
        change(&mut self.dst[0]);
        change(&mut self.dst[1]);
        change(&mut self.src[0]);
        change(&mut self.src[1]);
        change(&mut self.src[2]);
        change(&mut self.src[3]);
    }

    #[inline]
    pub fn has_source(&self, opd: Opd) -> bool {
        // With no early exit, all four are compared at once.
        self.src.iter().fold(false, |found, &source| found | (source == opd))
    }

    /// The registers that it names and reads, after allocation.
    #[inline]
    pub fn reads(&self) -> impl Iterator<Item = Opd> + use<> {
        self.src.into_iter().filter(|opd| opd.is_register())
    }

    /// The registers that it names and writes, after allocation.
    #[inline]
    pub fn writes(&self) -> impl Iterator<Item = Opd> + use<> {
        self.dst.into_iter().filter(|opd| opd.is_register())
    }

    #[inline]
    pub fn has_literal(&self) -> bool {
        self.src.iter().any(|opd| opd.is_literal())
    }

    #[inline]
    pub fn reads_m0(&self) -> bool {
        self.op.is(Flags::READS_M0) || self.has(Marks::TO_LDS | Marks::GDS)
    }

    #[inline]
    pub fn writes_exec(&self) -> bool {
        self.dst[0].is_exec() || self.op.is(Flags::WRITES_EXEC)
    }

    /// Of a memory access, whether it has a counter that only the program itself waits for.
    #[inline]
    pub fn is_asynchronous(&self) -> bool {
        self.op.is(Flags::ACCESSES_LDS) && !self.has(Marks::TO_LDS)
            || self.op == op::DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64
    }

    /// Whether it moves a constant, which is cheaper to rematerialise than to spill.
    pub fn is_constant_move(&self) -> bool {
        matches!(self.op, op::S_MOV_B32 | op::S_MOV_B64 | op::V_MOV_B32 | op::V_MOV_B64)
            && self.form == Form::Native
            && !self.src[0].is_virtual()
            && !self.src[0].is_register()
            && !self.has(Marks::EFFECT | Marks::GLUED)
    }
}

impl Work {
    #[inline]
    pub fn of(inst: &Inst) -> Self {
        match inst.kind {
            Kind::Valu => Self::VALU,
            Kind::Salu => Self::SALU,
            Kind::Matrix => Self::MATRIX,
            Kind::Trans => Self::TRANS,
            Kind::Vmem | Kind::Flat if inst.dst[0].is_some() || inst.has(Marks::TO_LDS) => Self::VMEM_READ,
            Kind::Vmem | Kind::Flat if inst.op.is(Flags::STORE | Flags::ATOMIC) => Self::VMEM_WRITE,
            Kind::Lds if inst.dst[0].is_some() => Self::LDS_READ,
            Kind::Lds => Self::LDS_WRITE,
            _ => Self::empty(),
        }
    }
}
