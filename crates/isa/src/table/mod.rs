//! Looks things up in the instruction table, which the build script makes from `table/*.txt`.

mod flags;
mod hash;
mod matrix;
mod slot;

pub use flags::{Flags, Traits};
pub use matrix::{MatrixElement, MatrixShape};
pub use slot::{Accepts, Immediate, OperandType, Role, Shape, Slot};

use crate::{Feature, Form, Generation, InstructionSet, Target};
use hash::{MNEMONIC_BUCKETS, mnemonic_hash};

/// One abstract instruction: a row of the table. The default is `s_nop`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Op(pub u16);

/// A constant for each row of the table.
pub mod op {
    use super::Op;
    include!(concat!(env!("OUT_DIR"), "/ops.rs"));
}

/// The layout of an instruction's bits in its [`Form::Native`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    /// SMRD before gfx8.
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    /// Two VOP3P words: one that loads the scales, and a matrix instruction.
    Scaled,
    /// Exists only as one half of a dual-issue pair.
    Vopd,
    Vintrp,
    Vinterp,
    Ldsdir,
    Ds,
    Flat,
    Global,
    Scratch,
    /// VBUFFER from gfx12 on, like the next.
    Mubuf,
    Mtbuf,
    Mimg,
    Vimage,
    Vsample,
    Exp,
}

impl Format {
    /// Whether it is one of the 32-bit vector ALU formats.
    #[inline]
    pub const fn is_short_valu(self) -> bool {
        matches!(self, Self::Vop1 | Self::Vop2 | Self::Vopc)
    }
}

/// An offset and a length in `NAMES`.
#[derive(Clone, Copy, Debug)]
struct Name(u32, u8);

impl Name {
    #[inline]
    fn text(self) -> &'static str {
        &NAMES[self.0 as usize..][..usize::from(self.1)]
    }
}

struct Row {
    name: Name,
    flags: Flags,
    shape: u16,
    /// An index into `MATRIX_SHAPES`.
    matrix_shape: Option<u8>,
}

struct Spelling {
    name: Name,
    op: Op,
    /// One bit for each instruction set that takes this spelling.
    sets: u32,
}

/// How some instruction sets encode one row.
#[derive(Debug)]
pub struct Encoding {
    pub op: Op,
    pub format: Format,
    pub opcode: u16,
    pub dual_opcode: u8,
    pub flags: Flags,
    pub traits: Traits,
    shape: u16,
    mnemonic: Name,
    dual_mnemonic: Name,
}

include!(concat!(env!("OUT_DIR"), "/table.rs"));
static BY_OP: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/by_op.bin"));
static BY_OPCODE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/by_opcode.bin"));
static BY_MNEMONIC: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/by_mnemonic.bin"));

/// Entry `at` of an index names an item by its number plus one.
#[inline]
fn indexed<T>(items: &'static [T], index: &[u8], at: usize) -> Option<&'static T> {
    items.get(usize::from(u16::from_le_bytes(*index.as_chunks().0.get(at)?)).wrapping_sub(1))
}

impl Op {
    pub const COUNT: usize = ROW_COUNT;

    pub fn all() -> impl Iterator<Item = Op> {
        (0..ROW_COUNT as u16).map(Op)
    }

    /// The abstract name. [`Encoding::mnemonic`] is a target's spelling.
    pub fn name(self) -> &'static str {
        self.row().name.text()
    }

    pub fn from_name(name: &str) -> Option<Op> {
        if name == Op::default().name() {
            return Some(Op::default());
        }
        ROWS[1..].binary_search_by(|row| row.name.text().cmp(name)).ok().map(|index| Op(index as u16 + 1))
    }

    /// The rows that some instruction set spells `mnemonic`.
    pub fn spelled(mnemonic: &str) -> impl Iterator<Item = Op> {
        spellings(mnemonic).map(|spelling| spelling.op)
    }

    #[inline]
    fn row(self) -> &'static Row {
        &ROWS[usize::from(self.0)]
    }

    #[inline]
    pub fn flags(self) -> Flags {
        self.row().flags
    }

    /// Whether it has any of `flags`.
    #[inline]
    pub fn is(self, flags: Flags) -> bool {
        self.flags().intersects(flags)
    }

    #[inline]
    pub fn shape(self) -> &'static Shape {
        &SHAPES[usize::from(self.row().shape)]
    }

    /// What an MFMA, SMFMAC, WMMA or SWMMAC instruction multiplies. No other instruction has one.
    #[inline]
    pub fn matrix_shape(self) -> Option<&'static MatrixShape> {
        self.row().matrix_shape.map(|index| &MATRIX_SHAPES[usize::from(index)])
    }

    #[inline]
    pub fn dst_type(self, index: usize) -> OperandType {
        self.shape().dst.get(index).map_or(OperandType::None, |slot| slot.ty)
    }

    #[inline]
    pub fn src_type(self, index: usize) -> OperandType {
        self.shape().src.get(index).map_or(OperandType::None, |slot| slot.ty)
    }
}

impl std::fmt::Debug for Op {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

fn spellings(mnemonic: &str) -> impl Iterator<Item = &'static Spelling> {
    (mnemonic_hash(mnemonic.as_bytes())..)
        .map_while(|bucket| indexed(&SPELLINGS, BY_MNEMONIC, bucket % MNEMONIC_BUCKETS))
        .filter(move |spelling| spelling.name.text() == mnemonic)
}

impl Encoding {
    /// The spelling, without a suffix such as `_e32`.
    #[inline]
    pub fn mnemonic(&self) -> &'static str {
        self.mnemonic.text()
    }

    /// The spelling as half of a pair, such as `v_dual_add_f32`. It is empty if the instruction cannot be one.
    #[inline]
    pub fn dual_mnemonic(&self) -> &'static str {
        self.dual_mnemonic.text()
    }

    #[inline]
    pub fn shape(&self) -> &'static Shape {
        &SHAPES[usize::from(self.shape)]
    }

    /// Whether it has any of `traits`.
    #[inline]
    pub const fn has(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// Whether it has any of `flags`.
    #[inline]
    pub const fn is(&self, flags: Flags) -> bool {
        self.flags.intersects(flags)
    }

    /// The slot of `dst[index]`. From gfx10 on, `v_cmpx` writes `exec` alone.
    #[inline]
    pub fn dst(&self, index: usize, target: &Target) -> Slot {
        let exec_only = self.flags.contains(Flags::COMPARE.union(Flags::WRITES_EXEC));
        if exec_only && target.has(Feature::CmpxWritesOnlyExec) {
            Slot::ABSENT
        } else {
            self.shape().dst[index]
        }
    }

    /// Whether a VGPR in `slot` is one half of a register, chosen by `op_sel`.
    #[inline]
    pub fn is_half(&self, slot: Slot, target: &Target) -> bool {
        slot.ty.is_16_bit()
            && target.has(Feature::True16Encoding)
            && slot.accepts.contains(Accepts::VGPR)
            && !self.has(Traits::WHOLE)
    }

    pub fn has_form(&self, form: Form, target: &Target) -> bool {
        let generation = target.generation();
        let dpp = || {
            let since = if self.format == Format::Vopc { Generation::Gfx11 } else { Generation::Gfx8 };
            self.has(Traits::DPP) && generation >= since && self.format.is_short_valu()
        };
        match form {
            Form::Native => self.format != Format::Vopd,
            Form::Vop3 if self.format == Format::Vintrp => generation >= Generation::Gfx8,
            Form::Vop3 => matches!(self.format, Format::Vop3 | Format::Vop3p) || self.has(Traits::VOP3),
            Form::Sdwa => self.has(Traits::SDWA) && target.has(Feature::Sdwa) && self.format.is_short_valu(),
            Form::Dpp16 => dpp(),
            Form::Dpp8 => dpp() && target.has(Feature::Dpp8),
            Form::Vop3Dpp16 | Form::Vop3Dpp8 => self.has(Traits::VOP3_DPP) && generation >= Generation::Gfx11,
            Form::Dual => self.has(Traits::DUAL_X.union(Traits::DUAL_X3)),
        }
    }
}

impl InstructionSet {
    #[inline]
    pub fn encoding(self, op: Op) -> Option<&'static Encoding> {
        indexed(&ENCODINGS, BY_OP, self as usize * ROW_COUNT + usize::from(op.0))
    }

    /// The instruction with this opcode. [`Format::Vopd`] finds any half of a pair.
    #[inline]
    pub(crate) fn by_opcode(self, format: Format, opcode: u16) -> Option<&'static Encoding> {
        let at = OPCODE_BASES[format as usize] + usize::from(opcode);
        let opcodes = OPCODE_BASES[OPCODE_BASES.len() - 1];
        (at < OPCODE_BASES[format as usize + 1])
            .then(|| indexed(&ENCODINGS, BY_OPCODE, self as usize * opcodes + at))?
    }

    /// The instruction that this set spells `mnemonic`, which has no suffix such as `_e32`.
    #[inline]
    pub fn by_mnemonic(self, mnemonic: &str) -> Option<&'static Encoding> {
        self.encoding(spellings(mnemonic).find(|spelling| spelling.sets >> self as u32 & 1 != 0)?.op)
    }

    /// The instruction that this set spells `mnemonic` as half of a pair.
    pub fn by_dual_mnemonic(self, mnemonic: &str) -> Option<&'static Encoding> {
        const DUAL_OPCODES: u16 = 64;
        let mut halves = (0..DUAL_OPCODES).filter_map(|opcode| self.by_opcode(Format::Vopd, opcode));
        halves.find(|half| half.dual_mnemonic() == mnemonic)
    }

    /// Every mnemonic that this set takes.
    pub fn mnemonics(self) -> impl Iterator<Item = &'static str> {
        SPELLINGS.iter().filter(move |spelling| spelling.sets >> self as u32 & 1 != 0).map(|s| s.name.text())
    }
}

impl Target {
    #[inline]
    pub fn encoding(&self, op: Op) -> Option<&'static Encoding> {
        let encoding = self.instruction_set().encoding(op)?;
        (!encoding.has(Traits::NEEDS_TRUE16) || self.has(Feature::True16)).then_some(encoding)
    }

    #[inline]
    pub fn format(&self, op: Op) -> Option<Format> {
        self.encoding(op).map(|encoding| encoding.format)
    }

    /// Whether the instruction exists on its own, and not only as half of a pair.
    #[inline]
    pub fn supports(&self, op: Op) -> bool {
        self.format(op).is_some_and(|format| format != Format::Vopd)
    }

    /// For an instruction whose format is VOP3 or VOP3P, [`Form::Vop3`] is the same as
    /// [`Form::Native`], and its DPP forms are [`Form::Vop3Dpp16`] and [`Form::Vop3Dpp8`].
    #[inline]
    pub fn has_form(&self, op: Op, form: Form) -> bool {
        self.encoding(op).is_some_and(|encoding| encoding.has_form(form, self))
    }

    /// The modifiers and forms of the instruction here; none if the target lacks it.
    #[inline]
    pub fn traits(&self, op: Op) -> Traits {
        self.encoding(op).map_or(Traits::empty(), |encoding| encoding.traits)
    }

    /// Whether it may be the X half, and whether the Y half, of a VOPD pair. Pairs need wave32.
    #[inline]
    pub fn dual_slots(&self, op: Op) -> (bool, bool) {
        let traits = if self.wave_size() == 32 { self.traits(op) } else { Traits::empty() };
        (traits.contains(Traits::DUAL_X), traits.contains(Traits::DUAL_Y))
    }

    /// The registers in `dst[index]`, on this generation and at this wave size.
    #[inline]
    pub fn dst_len(&self, op: Op, index: usize) -> u8 {
        self.encoding(op).map_or(0, |encoding| encoding.dst(index, self).len(self))
    }

    #[inline]
    pub fn src_len(&self, op: Op, index: usize) -> u8 {
        self.encoding(op).map_or(0, |encoding| encoding.shape().src[index].len(self))
    }
}
