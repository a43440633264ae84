//! Turns finished machine code into bytes and the places that name symbols.

use wavesmith_ir::Module;
use wavesmith_isa::op::*;
use wavesmith_isa::{self as isa, Dpp, Dual, Feature, Flags, Form, Generation, Operand, Sdwa, Target};
use wavesmith_object::RelocationKind;
use wavesmith_support::{Diagnostic, Loc, Result};

use super::relax::{Jump, Layout};
use crate::abi::Inputs;
use crate::mir::{Code, Inst, Kind, Marks, Opd, REMARKS};
use crate::symbol::{self, Named};

/// Four bytes of code that depend on where a symbol ends up.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub offset: u32,
    pub kind: RelocationKind,
    pub symbol: Named,
    pub addend: i64,
}

fn to_isa(inst: &Inst, target: &Target) -> isa::Inst {
    let mut out = isa::Inst {
        form: inst.form,
        dst: inst.dst.map(Opd::operand),
        src: inst.src.map(Opd::operand),
        ..isa::Inst::new(inst.op)
    };
    let imm = inst.imm as u32;
    if inst.kind.is_memory() {
        out.imm = inst.imm;
        out.mem.cache = inst.cache;
        if inst.kind == Kind::Lds && inst.tied_slot() == 3 {
            // A ray's stack changes its address, which is the destination's last register.
            (out.src[0], out.src[3]) = (inst.dst[0].part(inst.dst[0].len() - 1, 1).operand(), Operand::NONE);
        }
        if inst.op.is(Flags::ATOMIC) && inst.dst[0].is_some() {
            // A buffer's compare-and-swap is tied to both its operands, and returns one value.
            out.dst[0].len = target.dst_len(inst.op, 0);
        }
        (out.mem.offen, out.mem.idxen, out.mem.gds) =
            (inst.has(Marks::OFFEN), inst.has(Marks::IDXEN), inst.has(Marks::GDS));
        out.mem.lds = inst.has(Marks::TO_LDS) && !inst.op.is(Flags::ACCESSES_LDS);
        out.mem.addr64 =
            inst.op.is(Flags::BUFFER) && inst.src[0].is_some() && !inst.has(Marks::OFFEN | Marks::IDXEN);
        return out;
    }
    if inst.kind.is_valu() {
        out.src[3] = Operand::NONE;
        (out.alu.neg, out.alu.abs, out.alu.op_sel, out.alu.op_sel_hi) =
            (inst.neg, inst.abs, inst.op_sel, inst.op_sel_hi);
        out.alu.clamp = inst.has(Marks::CLAMP);
        if inst.op.is(Flags::WRITES_SRC0) {
            out.dst[1] = Operand::NONE;
        }
    }
    match inst.form {
        Form::Sdwa => {
            const DWORD: u8 = 6;
            let src_sel = [imm as u8 & 7, if inst.src[1].is_some() { (imm >> 4) as u8 & 7 } else { 0 }];
            out.sdwa = Sdwa {
                dst_sel: if inst.op.is(Flags::COMPARE) { 0 } else { DWORD },
                dst_unused: 0,
                src_sel,
                sext: (imm >> 8) as u8,
            };
        }
        Form::Dpp16 => {
            let (row_mask, bank_mask) = ((imm >> 16) as u8 & 15, (imm >> 20) as u8 & 15);
            out.dpp = Dpp {
                ctrl: imm & 0xffff,
                row_mask,
                bank_mask,
                bound_ctrl: imm >> 24 != 0,
                fetch_inactive: false,
            };
        }
        Form::Dpp8 => out.dpp.ctrl = imm & 0xff_ffff,
        _ if inst.kind == Kind::Matrix && target.has(Feature::Mai) => {
            [out.alu.cbsz, out.alu.abid, out.alu.blgp, _] = imm.to_le_bytes()
        }
        _ if inst.kind == Kind::Matrix && target.has(Feature::Gfx1250Insts) => {
            let fields = |shift: u32| [imm >> shift, imm >> (16 + shift)].map(|bits| bits as u8 & 7);
            (out.matrix.format, out.matrix.scale_row, out.matrix.scale_format) =
                (fields(0), fields(4), fields(8));
            if target.format(inst.op) == Some(isa::Format::Scaled) {
                let len = inst.src[3].len() / 2;
                out.matrix.scale = [0, len].map(|first| inst.src[3].part(first, len).operand());
            }
        }
        // It has both a register number and a constant, which is small.
        _ if inst.op == S_SETREG_IMM32_B32 => {
            (out.imm, out.literal) = (inst.imm, u64::from(inst.src[0].code() - Operand::INT0));
            out.src[0] = Opd::LITERAL.operand();
        }
        _ if inst.has_literal() => out.literal = u64::from(imm),
        _ if imm != 0 && inst.kind.is_valu() && target.traits(inst.op).intersects(Inst::SELECTORS) => {
            match target.traits(inst.op) & Inst::SELECTORS {
                isa::Traits::BYTE_SEL => out.alu.byte_sel = imm as u8,
                isa::Traits::SCALE_SEL => out.alu.scale_sel = imm as u8,
                _ => out.alu.bitop3 = imm as u8,
            }
        }
        _ => out.imm = inst.imm,
    }
    out
}

pub struct Encoder<'a> {
    pub module: &'a Module,
    pub target: &'a Target,
    pub os: wavesmith_object::Os,
    pub loc: Loc,
    pub verifies: bool,
    pub bytes: Vec<u8>,
    pub references: Vec<Reference>,
    pub remarks: Vec<(u32, &'static str)>,
}

impl Encoder<'_> {
    #[inline]
    fn put(&mut self, inst: &isa::Inst) -> Result<()> {
        let encoded = if self.verifies {
            isa::validate_and_encode(inst, self.target, &mut self.bytes)
        } else {
            isa::encode(inst, self.target, &mut self.bytes)
        };
        encoded.map_err(|error| {
            let mut text = String::new();
            isa::print(inst, self.target, &mut text);
            Diagnostic::error(
                self.loc,
                format!("cannot encode `{text}` for {}: {error}", self.target.processor().name),
            )
            .unsupported()
        })
    }

    /// Firmware that preloads arguments enters 256 bytes later. Older firmware enters here, and this
    /// loads them.
    pub fn load_preloaded_arguments(&mut self, inputs: &Inputs) -> Result<()> {
        const PRELOADED_ENTRY: usize = 256;
        let (Some(base), (first, count @ 1..)) = (inputs.kernarg_ptr, inputs.preloaded) else {
            return Ok(());
        };
        let mut done = 0;
        while done < count {
            let fits =
                |&(_, len): &(isa::Op, u16)| done + len <= count && (first + done).is_multiple_of(len.min(4));
            let widest = [(S_LOAD_B256, 8), (S_LOAD_B128, 4), (S_LOAD_B64, 2)].into_iter().find(fits);
            let (op, len) = widest.unwrap_or((S_LOAD_B32, 1));
            let load = Inst::new(
                op,
                Opd::physical(first + done, len.into()),
                &[Opd::NONE, Opd::NONE, Opd::physical(base, 2)],
            );
            self.put(&to_isa(&load.with_imm(4 * i32::from(done)), self.target))?;
            done += len;
        }
        self.put(&to_isa(&Inst::control(S_WAITCNT, 0), self.target))?;
        let padding = (PRELOADED_ENTRY - self.bytes.len()) / 4 - 1;
        self.put(&to_isa(&Inst::control(S_BRANCH, padding as u16), self.target))?;
        (0..padding).try_for_each(|_| self.put(&isa::Inst::new(S_NOP)))
    }

    pub fn run(&mut self, code: &Code) -> Result<()> {
        // How many instructions of a clause are still to come; nothing may be put between them.
        let (mut layout, mut clause) = (Layout::default(), 0);
        self.bytes.reserve(6 * code.insts.len());
        for block in &code.blocks {
            layout.labels.push(self.bytes.len() as u32);
            let mut insts = code.insts[block.range()].iter();
            while let Some(inst) = insts.next() {
                if clause == 0 {
                    layout.note_gap(self.bytes.len() as u32);
                }
                match inst.kind {
                    Kind::Def | Kind::Use | Kind::Dead | Kind::Wait => {}
                    Kind::Return if inst.src[0].is_none() => {}
                    Kind::Remark => self.remarks.push((self.bytes.len() as u32, REMARKS[inst.imm as usize])),
                    Kind::Address
                        if inst.dst[0].len() == 1
                            || symbol::is_patched(self.module, symbol::decode(inst.imm), self.os) =>
                    {
                        self.absolute(inst)?
                    }
                    Kind::Address => self.address(inst)?,
                    Kind::Asm => self.bytes.extend_from_slice(&code.asm[inst.imm as usize].bytes),
                    Kind::Branch => {
                        layout.jumps.push(Jump { offset: self.bytes.len() as u32, label: inst.imm as u32 });
                        self.put(&isa::Inst::new(inst.op))?;
                    }
                    _ => {
                        let mut out = to_isa(inst, self.target);
                        if inst.is_graphics() {
                            let before = &code.insts[..block.end as usize - insts.len() - 1];
                            inst.unpack_graphics(before, self.target, &mut out);
                        } else if inst.has(Marks::GLUED) {
                            let y = insts.next().expect("a pair has two halves");
                            let [a, b, c, _] = y.src.map(Opd::operand);
                            out.dual =
                                Dual { op: y.op, dst: y.dst[0].operand(), src: [a, b, c], ..Dual::default() };
                            out.literal |= if y.has_literal() { u64::from(y.imm as u32) } else { 0 };
                        } else if self.target.has(Feature::Gfx950Insts)
                            && self.target.format(inst.op) == Some(isa::Format::Scaled)
                        {
                            let scales =
                                insts.clone().find(|next| next.kind == Kind::Use).expect("the scales follow");
                            out.matrix.scale = [scales.src[0].operand(), scales.src[1].operand()];
                        }
                        clause = if inst.op == S_CLAUSE { inst.imm + 1 } else { (clause - 1).max(0) };
                        self.put(&out)?;
                    }
                }
            }
        }
        // As labels, they move with the code.
        layout.labels.extend(self.remarks.iter().map(|remark| remark.0));
        layout
            .finish(&mut self.bytes, &mut self.references, self.target)
            .ok_or_else(|| Diagnostic::error(self.loc, "a branch cannot reach its target").unsupported())?;
        self.remarks
            .iter_mut()
            .zip(&layout.labels[code.blocks.len()..])
            .for_each(|(remark, &at)| remark.0 = at);
        Ok(())
    }

    /// Moves a symbol's own value, or its low half, which the driver fills in.
    fn absolute(&mut self, inst: &Inst) -> Result<()> {
        for (half, kind) in (0..inst.dst[0].len()).zip([RelocationKind::Abs32Lo, RelocationKind::Abs32Hi]) {
            self.put(&to_isa(
                &Inst::new(S_MOV_B32, inst.dst[0].part(half, 1), &[Opd::LITERAL]),
                self.target,
            ))?;
            let (offset, symbol) = (self.bytes.len() as u32 - 4, symbol::decode_any(inst.imm));
            self.references.push(Reference { offset, kind, symbol, addend: 0 });
        }
        Ok(())
    }

    /// Adds a symbol's distance, or that of its entry in the global offset table, to the program counter.
    fn address(&mut self, inst: &Inst) -> Result<()> {
        let (symbol, [low, high]) = (symbol::decode(inst.imm), [0, 1].map(|half| inst.dst[0].part(half, 1)));
        let kinds = if symbol::is_local(self.module, symbol) {
            [RelocationKind::Rel32Lo, RelocationKind::Rel32Hi]
        } else {
            [RelocationKind::GotPcRel32Lo, RelocationKind::GotPcRel32Hi]
        };
        self.put(&to_isa(&Inst::new(S_GETPC_B64, inst.dst[0], &[]), self.target))?;
        let counter = self.bytes.len();
        let mut steps = smallvec::SmallVec::<[Inst; 3]>::new();
        if symbol::counter_lacks_sign(self.target) {
            steps.push(Inst::new(S_SEXT_I32_I16, high, &[high]));
        }
        steps.extend([
            Inst::new(S_ADD_U32, low, &[low, Opd::LITERAL]),
            Inst::new(S_ADDC_U32, high, &[high, Opd::LITERAL]),
        ]);
        // A vector instruction may have read these registers, which makes their new values slow to appear.
        let settles = self.target.generation() >= Generation::Gfx12
            || self.target.generation() == Generation::Gfx11 && self.target.wave_size() == 64;
        for step in steps {
            if settles {
                let imm = isa::wait::Depctr::SaSdst.set(isa::wait::Depctr::none(self.target), 0);
                self.put(&to_isa(&Inst::control(S_WAITCNT_DEPCTR, imm), self.target))?;
            }
            self.put(&to_isa(&step, self.target))?;
            if step.has_literal() {
                let offset = self.bytes.len() - 4;
                self.references.push(Reference {
                    offset: offset as u32,
                    kind: kinds[usize::from(step.dst[0] == high)],
                    symbol: Named::Symbol(symbol),
                    addend: (offset - counter) as i64,
                });
            }
        }
        Ok(())
    }
}
