//! Alias scopes, as far as they say that an access of LDS need not wait for a load to LDS.
//!
//! Only a kernel's scopes are kept. Those of another function hold within one call of it, and inlining would mix them.

use wavesmith_ir::{Alias, Convention, Family, Inst, Opcode, Space};

use super::Lower;
use super::metadata::{Item, Lowered, Nodes};
use super::state::Scopes;

impl Scopes {
    /// The bit of a scope, which is 0 once all are given out.
    fn bit(&mut self, scope: &Item) -> u8 {
        let &Item::Node(node) = scope else { return 0 };
        if !self.nodes.contains(&node) && self.nodes.len() < Alias::SCOPE_COUNT {
            self.nodes.push(node);
        }
        self.nodes.iter().position(|&known| known == node).map_or(0, |number| 1 << number)
    }
}

fn loads_to_lds(inst: &Inst) -> bool {
    inst.intrinsic().is_some_and(|intrinsic| intrinsic.family().loads_to_lds())
}

impl Lower {
    fn is_in_kernel(&self) -> bool {
        self.module.functions[self.function].convention == Convention::Kernel
    }

    /// Takes in `!alias.scope`.
    pub(super) fn attach_scope(&mut self, to: Lowered, nodes: &dyn Nodes, list: usize) {
        for index in to.first as usize..to.end as usize {
            if loads_to_lds(&self.builder.body.insts[index])
                && self.is_in_kernel()
                && let [scope] = &nodes.items(list)[..]
            {
                self.builder.body.insts[index].set_alias(Alias { class: 0, scopes: self.scopes.bit(scope) });
            }
        }
    }

    /// Takes in `!noalias`.
    pub(super) fn attach_other_scopes(&mut self, to: Lowered, nodes: &dyn Nodes, list: usize) {
        for index in to.first as usize..to.end as usize {
            let body = &self.builder.body;
            let inst = &body.insts[index];
            let is_access = matches!(inst.op, Opcode::Load | Opcode::Store)
                || inst.intrinsic().is_some_and(|intrinsic| intrinsic.family() == Family::Load);
            if is_access && body[body.operands(inst)[0]].ty.space() == Space::LOCAL && self.is_in_kernel() {
                let scopes = nodes.items(list).iter().fold(0, |bits, scope| bits | self.scopes.bit(scope));
                self.builder.body.insts[index].set_alias(Alias { class: 0, scopes });
            }
        }
    }

    /// Takes the loads to LDS out of their scopes again, if those may not hold from one iteration to the next.
    pub(super) fn finish_scopes(&mut self) {
        if self.scopes.are_declared && !self.scopes.nodes.is_empty() {
            let loads = self.builder.body.insts.iter_mut().filter(|inst| loads_to_lds(inst));
            loads.for_each(|load| load.set_alias(Alias::default()));
        }
    }
}
