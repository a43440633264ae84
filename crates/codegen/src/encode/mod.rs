//! Turns finished machine code into bytes, and notes the places that name symbols.
//!
//! Assumes that every instruction is real or has no code, but for addresses of symbols and inline assembly.
//! Branches are encoded with no offset, and [`relax`] fills those in at the end.

mod convert;
mod relax;

use std::fmt::{self, Display, Formatter};

use wavesmith_ir::{Module, Symbol};
use wavesmith_isa::op::*;
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{self as isa, Feature, Flags, Format, Op, Plain, Target};
use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::symbol::{self, Named};
use wavesmith_mir::{Code, Inst, Kind, Marks, Opd, Payload};
use wavesmith_object::RelocationKind;
use wavesmith_support::{Diagnostic, Loc, Result};

use self::convert::{add_second_half, to_isa, to_plain};
pub use self::relax::Reference;
use self::relax::{Jump, Layout};

const WORD: usize = 4;
/// Enough for nearly all code, so that the buffer is allocated once.
const TYPICAL_INSTRUCTION_BYTES: usize = 8;

#[derive(Default)]
pub struct Encoded {
    pub bytes: Vec<u8>,
    pub references: Vec<Reference>,
    /// Comments for the listing, by their offsets in the code.
    pub remarks: Vec<(u32, &'static str)>,
    /// Each offset at which the debug location changes. It is empty if the module has no such locations.
    pub locations: Vec<(u32, Loc)>,
}

impl Display for Encoded {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (line, offset) in self.bytes.chunks(8 * WORD).zip((0..).step_by(8 * WORD)) {
            write!(f, "{offset:#06x}:")?;
            for word in line.as_chunks::<WORD>().0 {
                write!(f, " {:08x}", u32::from_le_bytes(*word))?;
            }
            writeln!(f)?;
        }
        writeln!(f, "{} bytes", self.bytes.len())
    }
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub module: &'a Module,
    pub target: &'a Target,
    pub inputs: &'a Inputs,
    /// Where the function is, for errors.
    pub loc: Loc,
    /// Whether to check each instruction's operands as the assembler would.
    pub verifies: bool,
}

pub fn encode(code: &Code, context: Context<'_>) -> Result<Encoded> {
    let mut encoder = Encoder { cx: context, out: Encoded::default(), layout: Layout::default(), clause: 0 };
    encoder.out.bytes.reserve(TYPICAL_INSTRUCTION_BYTES * (code.insts.len() + 2));
    encoder.load_preloaded_arguments()?;
    for block in &code.blocks {
        encoder.layout.labels.push(encoder.offset());
        let mut position = block.start as usize;
        while position < block.end as usize {
            position += encoder.instruction(code, position)?;
        }
    }
    encoder.place_branches(code.blocks.len())
}

#[inline(never)]
fn encode_pair(x: &Inst, y: &Inst, target: &Target) -> Option<isa::Bits> {
    Plain::encode_pair([&to_plain(x)?, &to_plain(y)?], target)
}

struct Encoder<'a> {
    cx: Context<'a>,
    out: Encoded,
    layout: Layout,
    /// How many instructions of a clause are still to come. Nothing may be put between them.
    clause: u16,
}

impl Encoder<'_> {
    fn offset(&self) -> u32 {
        self.out.bytes.len() as u32
    }

    #[inline]
    fn put(&mut self, inst: &isa::Inst) -> Result<()> {
        let target = self.cx.target;
        let outcome = if self.cx.verifies {
            isa::validate_and_encode(inst, target, &mut self.out.bytes)
        } else {
            isa::encode(inst, target, &mut self.out.bytes)
        };
        outcome.map_err(|error| {
            let mut text = String::new();
            isa::print(inst, target, &mut text);
            let processor = target.processor().name;
            Diagnostic::error(self.cx.loc, format!("cannot encode `{text}` for {processor}: {error}"))
        })
    }

    /// Encodes an instruction of the encoder's own making.
    fn put_new(&mut self, inst: Inst) -> Result<()> {
        self.put(&to_isa(&inst, &[], self.cx.target))
    }

    /// Encodes the instruction at `position`, and returns how many that were: two for a dual-issue pair.
    #[inline]
    fn instruction(&mut self, code: &Code, position: usize) -> Result<usize> {
        let inst = &code.insts[position];
        if self.clause == 0 {
            self.layout.note_gap(self.offset());
        }
        if !self.cx.module.locations.is_empty() {
            self.note_location(inst);
        }
        if inst.kind.is_real() && inst.kind != Kind::Branch {
            return self.real_instruction(&code.insts, position);
        }
        match (inst.kind, inst.payload) {
            (Kind::Def | Kind::Use | Kind::Dead | Kind::Wait, _) => {}
            (Kind::Return, _) if inst.src[0].is_none() => {}
            (Kind::Remark, Payload::Remark(remark)) => self.out.remarks.push((self.offset(), remark.text())),
            (Kind::Address, payload) => {
                let named = payload.named().expect("an address names a symbol");
                self.address(inst.dst[0], named)?
            }
            (Kind::Asm, _) => self.out.bytes.extend_from_slice(&code.asm[inst.statement()].bytes),
            (Kind::Branch, _) => {
                self.layout.jumps.push(Jump { offset: self.offset(), label: inst.target() as u32 });
                self.put(&isa::Inst::new(inst.op))?;
            }
            _ => self.put_in_full(&code.insts, position)?,
        }
        Ok(1)
    }

    /// An instruction with no location of its own, such as a wait, continues the one before. An access to memory does
    /// not, so that a fault never names another statement.
    fn note_location(&mut self, inst: &Inst) {
        let has_position = self.cx.module.locations.position(inst.loc).is_some();
        let stands_alone = matches!(inst.kind, Kind::Vmem | Kind::Flat | Kind::Lds);
        let has_changed = self
            .out
            .locations
            .last()
            .is_none_or(|&(_, last)| last != inst.loc && (has_position || stands_alone));
        if has_changed {
            self.out.locations.push((self.offset(), inst.loc));
        }
    }

    #[inline(always)]
    fn real_instruction(&mut self, insts: &[Inst], position: usize) -> Result<usize> {
        let inst = &insts[position];
        let target = self.cx.target;
        let is_pair = inst.has(Marks::GLUED);
        self.clause = if inst.op == S_CLAUSE { inst.immediate() + 1 } else { self.clause.saturating_sub(1) };
        let bits = if is_pair {
            encode_pair(inst, &insts[position + 1], target)
        } else if let Some(plain) = to_plain(inst) {
            plain.encode(target)
        } else {
            None
        };
        match bits {
            Some(bits) if self.cx.verifies => self.put_and_compare(insts, position, bits)?,
            Some(bits) => bits.append_to(&mut self.out.bytes),
            None => self.put_in_full(insts, position)?,
        }
        Ok(1 + usize::from(is_pair))
    }

    /// Checks that the short way and the general one agree.
    #[cold]
    fn put_and_compare(&mut self, insts: &[Inst], position: usize, bits: isa::Bits) -> Result<()> {
        let start = self.out.bytes.len();
        self.put_in_full(insts, position)?;
        let mut short_way = Vec::new();
        bits.append_to(&mut short_way);
        assert_eq!(short_way, self.out.bytes[start..], "two encodings of {:?}", insts[position]);
        Ok(())
    }

    #[inline(never)]
    fn put_in_full(&mut self, insts: &[Inst], position: usize) -> Result<()> {
        let inst = &insts[position];
        let mut out = to_isa(inst, &insts[..position], self.cx.target);
        if inst.has(Marks::GLUED) {
            add_second_half(&insts[position + 1], &mut out);
        } else if inst.op.is(Flags::MFMA) && self.cx.target.format(inst.op) == Some(Format::Scaled) {
            let scales =
                insts[position..].iter().find(|next| next.kind == Kind::Use).expect("the scales follow");
            out.matrix.scale = [scales.src[0].operand(), scales.src[1].operand()];
        }
        self.put(&out)
    }

    fn place_branches(mut self, blocks: usize) -> Result<Encoded> {
        // As labels, the remarks and the locations move with the code.
        let Encoded { bytes, references, remarks, locations } = &mut self.out;
        let mut offsets: Vec<&mut u32> =
            remarks.iter_mut().map(|it| &mut it.0).chain(locations.iter_mut().map(|it| &mut it.0)).collect();
        self.layout.labels.extend(offsets.iter().map(|offset| **offset));
        self.layout
            .finish(bytes, references, self.cx.target)
            .ok_or_else(|| Diagnostic::error(self.cx.loc, "a branch cannot reach its target"))?;
        offsets.iter_mut().zip(&self.layout.labels[blocks..]).for_each(|(offset, &moved)| **offset = moved);
        Ok(self.out)
    }

    /// Firmware that preloads arguments enters 256 bytes later. Older firmware enters here, and this
    /// loads them. gfx1250 has always preloaded, and has only one entry.
    fn load_preloaded_arguments(&mut self) -> Result<()> {
        const PRELOADED_ENTRY: usize = 256;
        const LOADS: [(Op, u16); 3] = [(S_LOAD_B256, 8), (S_LOAD_B128, 4), (S_LOAD_B64, 2)];
        let Some(base) = self.cx.inputs.kernarg_ptr else { return Ok(()) };
        let first = self.cx.inputs.first_preloaded;
        let count = self.cx.inputs.preloaded_count;
        if count == 0 || self.cx.target.has(Feature::Gfx1250Insts) {
            return Ok(());
        }
        let mut done = 0;
        while done < count {
            let fits =
                |&(_, len): &(Op, u16)| done + len <= count && (first + done).is_multiple_of(len.min(4));
            let (op, len) = LOADS.into_iter().find(fits).unwrap_or((S_LOAD_B32, 1));
            let registers = Opd::physical(first + done, len.into());
            let load = Inst::new(op, registers, &[Opd::NONE, Opd::NONE, Opd::physical(base, 2)]);
            self.put_new(load.with(Payload::Offset(4 * i32::from(done))))?;
            done += len;
        }
        self.put_new(Inst::control(S_WAITCNT, 0))?;
        let padding = (PRELOADED_ENTRY - self.out.bytes.len()) / WORD - 1;
        self.put_new(Inst::control(S_BRANCH, padding as u16))?;
        (0..padding).try_for_each(|_| self.put(&isa::Inst::new(S_NOP)))
    }

    fn address(&mut self, dst: Opd, named: Named) -> Result<()> {
        match named.symbol() {
            Some(symbol)
                if dst.len() == 2 && !symbol::is_patched(self.cx.module, symbol, self.cx.inputs.os) =>
            {
                self.relative_address(dst, symbol)
            }
            _ => self.absolute_address(dst, named),
        }
    }

    /// Notes that the literal which has just been encoded depends on a symbol.
    fn refer(&mut self, kind: RelocationKind, symbol: Named, addend: i64) {
        self.out.references.push(Reference { offset: self.offset() - WORD as u32, kind, symbol, addend });
    }

    /// Moves a symbol's own value, or its low half, which the driver fills in.
    fn absolute_address(&mut self, dst: Opd, named: Named) -> Result<()> {
        for (half, kind) in (0..dst.len()).zip([RelocationKind::Abs32Lo, RelocationKind::Abs32Hi]) {
            self.put_new(Inst::new(S_MOV_B32, dst.part(half, 1), &[Opd::LITERAL]))?;
            self.refer(kind, named, 0);
        }
        Ok(())
    }

    /// Adds a symbol's distance, or that of its entry in the global offset table, to the program counter.
    fn relative_address(&mut self, dst: Opd, symbol: Symbol) -> Result<()> {
        let low = dst.part(0, 1);
        let high = dst.part(1, 1);
        let kinds = if symbol::is_local(self.cx.module, symbol) {
            [RelocationKind::Rel32Lo, RelocationKind::Rel32Hi]
        } else {
            [RelocationKind::GotPcRel32Lo, RelocationKind::GotPcRel32Hi]
        };
        self.put_new(Inst::new(S_GETPC_B64, dst, &[]))?;
        let counter = self.out.bytes.len();
        if self.cx.target.has(wavesmith_isa::Feature::ProgramCounterLacksSign) {
            self.await_sgpr_writes()?;
            self.put_new(Inst::new(S_SEXT_I32_I16, high, &[high]))?;
        }
        for (op, half, kind) in [(S_ADD_U32, low, kinds[0]), (S_ADDC_U32, high, kinds[1])] {
            self.await_sgpr_writes()?;
            self.put_new(Inst::new(op, half, &[half, Opd::LITERAL]))?;
            let distance_to_literal = self.out.bytes.len() - WORD - counter;
            self.refer(kind, symbol.into(), distance_to_literal as i64);
        }
        Ok(())
    }

    /// The hazard pass sees an address as one instruction, so the remedy for SGPR reads within it is here.
    fn await_sgpr_writes(&mut self) -> Result<()> {
        let target = self.cx.target;
        let has_mask_hazard = target.has(Feature::MaskWriteHazard) && target.wave_size() == 64;
        if target.has(Feature::SgprReadHazard) || target.has(Feature::CoexecutionHazards) || has_mask_hazard {
            self.put_new(Inst::control(S_WAITCNT_DEPCTR, Depctr::SaSdst.set(Depctr::none(target), 0)))?;
        }
        Ok(())
    }
}
