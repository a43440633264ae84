//! Values that are used before they are defined.
//!
//! A placeholder is a `Nop` with a type. Resolving it stores the real value as its operand, which may be
//! another placeholder, so placeholders form a union-find forest whose roots are the real values.

use wavesmith_ir::{Inst, Opcode, Type, Value};

use super::state::FunctionBuilder;

/// What `value` stands for so far. Shortens the path to it.
fn find(insts: &mut [Inst], value: Value) -> Value {
    let mut root = value;
    while let Inst { op: Opcode::Nop, args: [next, ..], .. } = insts[root.index()]
        && next.is_some()
    {
        root = next;
    }
    let mut step = value;
    while step != root {
        step = std::mem::replace(&mut insts[step.index()].args[0], root);
    }
    root
}

impl FunctionBuilder {
    /// A value that may be used now and [resolved](Self::resolve) later. If it never is, it is undefined.
    pub fn placeholder(&mut self, ty: Type) -> Value {
        self.state.has_placeholders = true;
        self.emit(Inst::new(Opcode::Nop, ty, &[]))
    }

    /// Makes every use of `placeholder`, past or future, a use of `value`. Call it once for each.
    pub fn resolve(&mut self, placeholder: Value, value: Value) {
        debug_assert!(self.body[placeholder].op == Opcode::Nop && !self.is_resolved(placeholder));
        debug_assert_eq!(self.ty(placeholder), self.ty(value));
        let value = self.resolved(value);
        // Only unreachable code can define a value as itself.
        if value != placeholder {
            self.body[placeholder].args[0] = value;
        }
    }

    pub(super) fn is_resolved(&self, placeholder: Value) -> bool {
        self.body[placeholder].args[0].is_some()
    }

    /// The value that `value` has been resolved to, or else itself.
    pub(super) fn resolved(&mut self, value: Value) -> Value {
        find(&mut self.body.insts, value)
    }

    /// Rewrites every operand, and leaves an `Undef` where each placeholder was.
    #[cold]
    pub(super) fn replace_placeholders(&mut self) {
        let insts = &mut self.body.insts;
        for index in 0..insts.len() {
            let inst = insts[index];
            if !inst.op.is_pooled() {
                insts[index].args = inst.args.map(|arg| if arg.is_some() { find(insts, arg) } else { arg });
            }
        }
        for operand in self.body.pool.iter_mut().filter(|operand| operand.is_some()) {
            *operand = find(insts, *operand);
        }
        for inst in insts.iter_mut().filter(|inst| inst.op == Opcode::Nop) {
            *inst = Inst::new(Opcode::Undef, inst.ty, &[]).at(inst.loc);
        }
    }
}
