//! The ways to copy an instruction into the output, from folding it anew to changing only its operands.

use std::ops::Range;

use wavesmith_ir::{Inst, Opcode, Value};
use wavesmith_ir_build::Lanes;
use wavesmith_support::Result;

use super::mapped::{Mapped, Status, look_up, make_constants};
use super::{Hooks, Rewriter, Treatment};

/// Whether a [`Treatment`] applies.
#[inline(always)]
fn can_be_treated(op: Opcode) -> bool {
    let has_no_operands = op.is_positionless() || matches!(op, Opcode::Nop | Opcode::Param | Opcode::Alloca);
    !(has_no_operands || op == Opcode::Result || op.is_pooled() || op.is_terminator())
}

impl Rewriter {
    /// The instruction, which is not pooled, with new operands.
    #[inline(always)]
    pub fn mapped(&mut self, value: Value) -> Inst {
        let inst = self.src[value];
        let [a, b, c] = inst.args;
        Inst { args: [self.get(a), self.get(b), self.get(c)], ..inst }
    }

    pub fn mapped_operands(&mut self, value: Value) -> Lanes {
        let mut operands = Lanes::from_slice(self.src.operands(&self.src[value]));
        for operand in &mut operands {
            *operand = self.get(*operand);
        }
        operands
    }

    /// Copies an instruction, and folds it again.
    pub fn copy(&mut self, value: Value) -> Value {
        if self.src[value].op.is_pooled() {
            return self.copy_pooled(value);
        }
        let inst = self.mapped(value);
        self.out.emit(inst)
    }

    /// Leaves the new operands of a pooled instruction in `self.operands`, and says whether any has changed.
    #[inline(always)]
    fn map_pooled(&mut self, inst: &Inst) -> bool {
        let mut status = Status::empty();
        self.operands.clear();
        self.operands.extend(self.src.operands(inst).iter().map(|operand| {
            let new = self.map[operand.index()];
            status |= new.status;
            new.value
        }));
        let are_available = || self.operands.iter().all(|&operand| self.out.is_available(operand));
        if status.contains(Status::MISSING) || self.is_raw && !are_available() {
            for index in 0..self.operands.len() {
                self.operands[index] = self.get(self.src.operands(inst)[index]);
            }
        }
        status.contains(Status::CHANGED)
    }

    pub fn copy_pooled(&mut self, value: Value) -> Value {
        let inst = self.src[value];
        self.map_pooled(&inst);
        self.out.emit_pooled(inst, &self.operands)
    }

    /// Copies an instruction, and folds it again only if an operand has become something else.
    #[inline]
    pub fn transfer(&mut self, value: Value) -> Value {
        let old = &self.src[value];
        let [a, b, c] = old.args.map(|arg| look_up(&self.map, arg));
        let is_same = can_be_treated(old.op) && (a.status | b.status | c.status).is_empty() && !self.is_raw;
        match self.src.facts.get(value.index()) {
            Some(facts) if is_same => {
                self.out.body.push_copy(old, facts, |inst| inst.args = [a.value, b.value, c.value])
            }
            _ => self.transfer_any(value),
        }
    }

    #[inline(never)]
    fn transfer_any(&mut self, value: Value) -> Value {
        let old = self.src[value];
        if old.op.is_pooled() {
            // After lowering, nothing else would find an equal one.
            if self.map_pooled(&old) || self.out.state.lowering {
                return self.out.emit_pooled(old, &self.operands);
            }
            return self.out.transfer_pooled(old, &self.operands, self.src.facts(value));
        }
        let inst = self.mapped(value);
        if old.op == Opcode::Result || self.has_changed_operand(&old) {
            self.out.emit(inst)
        } else {
            self.out.transfer(inst, self.src.facts(value))
        }
    }

    #[inline(always)]
    fn has_changed_operand(&self, inst: &Inst) -> bool {
        let [a, b, c] = inst.args.map(|arg| look_up(&self.map, arg).status);
        (a | b | c).contains(Status::CHANGED)
    }

    /// Treats the instructions from the start of `range` on, and gives the first about which `pass` has to be asked.
    #[inline(always)]
    pub(super) fn treat(&mut self, pass: &impl Hooks, range: Range<u32>) -> u32 {
        // Apart, the fields can stay in registers.
        let Self { src, out, uses, map, is_raw, .. } = self;
        let end = range.end as usize;
        let insts = &src.insts[..end];
        let counts = &uses.counts()[..end];
        let map = &mut map[..];
        let mut index = range.start as usize;
        while index < end {
            let inst = &insts[index];
            let old = Value::new(index);
            if !can_be_treated(inst.op) {
                if inst.op.is_positionless() || counts[index] == 0 && inst.op != Opcode::Result {
                    index += 1;
                    continue;
                }
                break;
            }
            if counts[index] == 0 {
                index += 1;
                continue;
            }
            let treatment = pass.treatment(src, inst);
            if treatment == Treatment::Ask {
                break;
            }
            let [a, b, c] =
                [look_up(map, inst.args[0]), look_up(map, inst.args[1]), look_up(map, inst.args[2])];
            let args = [a.value, b.value, c.value];
            let status = a.status | b.status | c.status;
            let stays_folded = status.is_empty() && treatment != Treatment::Fold && !*is_raw;
            map[index] = if stays_folded && let Some(facts) = src.facts.get(index) {
                if treatment == Treatment::Transfer {
                    Mapped::same(out.body.push_copy(inst, facts, |inst| inst.args = args))
                } else {
                    let fresh = Value::new(out.body.insts.len());
                    let new = out.renumber(inst, args, facts);
                    if new == fresh { Mapped::same(new) } else { Mapped::changed(new) }
                }
            } else if status.contains(Status::MISSING) {
                if make_constants(src, inst, out, map) {
                    continue;
                }
                break;
            } else if *is_raw {
                // Asking reports an operand that does not dominate its use.
                if treatment != Treatment::Fold || !args.iter().all(|&arg| out.is_available(arg)) {
                    break;
                }
                Mapped::changed(out.emit_copy(inst, args))
            } else {
                let new = out.emit_copy(inst, args);
                Mapped::folded(src, old, &out.body, new, !status.is_empty())
            };
            index += 1;
        }
        index as u32
    }

    /// Has `pass` rewrite one instruction.
    #[inline(never)]
    pub(super) fn ask(&mut self, pass: &mut impl Hooks, value: Value) -> Result<()> {
        if self.is_kept(value) {
            self.out.loc = self.src[value].loc;
            let new = pass.inst(self, value)?;
            let inst = &self.src[value];
            let has_changed_operand = || inst.op.is_simple() && self.has_changed_operand(inst);
            self.map[value.index()] = if new.is_none() {
                Mapped::MISSING
            } else if self.is_raw {
                Mapped::changed(new)
            } else {
                Mapped::folded(&self.src, value, &self.out.body, new, has_changed_operand())
            };
        }
        Ok(())
    }
}
