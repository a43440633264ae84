//! The direct calls of each function, and how large it would be with them inlined.

use wavesmith_ir::{
    Block, Body, Function, FunctionId, Init, Inline, Linkage, Module, Opcode, Symbol, Type, Value,
};

use super::reachable::{Reachable, is_root};

#[derive(Clone, Copy)]
pub struct Call {
    pub block: Block,
    pub value: Value,
    pub callee: FunctionId,
    pub can_inline: bool,
}

#[derive(Clone, Default)]
pub struct Node {
    /// In the order of their values.
    pub calls: Vec<Call>,
    /// How many calls in the module name it.
    pub callers: u32,
    /// It is exported, or its address is taken.
    pub stays: bool,
    /// Its instructions, with every call inlined that can be.
    pub full_size: usize,
    /// The same, with only the callees that ask for it.
    pub forced_size: usize,
    /// False until its own calls have been measured. A call of it until then is recursive.
    can_inline: bool,
}

pub struct CallGraph {
    nodes: Vec<Node>,
}

impl std::ops::Index<FunctionId> for CallGraph {
    type Output = Node;

    fn index(&self, id: FunctionId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl CallGraph {
    pub fn of(module: &Module, reachable: &Reachable) -> Self {
        let mut graph = Self { nodes: vec![Node::default(); module.functions.len()] };
        for &symbol in &reachable.post_order {
            match symbol {
                Symbol::Function(id) => graph.add_function(module, id),
                Symbol::Global(id) => graph.note_addresses(&module.globals[id.index()].init),
            }
        }
        graph
    }

    pub fn nodes(&self) -> impl Iterator<Item = (FunctionId, &Node)> {
        (0..).map(FunctionId).zip(&self.nodes)
    }

    fn note_addresses(&mut self, init: &Init) {
        let Init::Data { addresses, .. } = init else { return };
        for address in addresses {
            if let Symbol::Function(id) = address.target {
                self.nodes[id.index()].stays = true;
            }
        }
    }

    fn add_function(&mut self, module: &Module, id: FunctionId) {
        let function = &module.functions[id.index()];
        let body = &function.body;
        // In a loop, such a callee would take more of the stack in each iteration.
        let mut allocates = false;
        for inst in &body.insts {
            allocates |= inst.op == Opcode::DynAlloca;
            if inst.op == Opcode::FunctionAddr {
                self.nodes[inst.function().index()].stays = true;
            }
        }

        let calls = self.calls_in(module, body);
        let mut full_size = body.insts.len();
        let mut forced_size = body.insts.len();
        for call in calls.iter().filter(|call| call.can_inline) {
            full_size = full_size.saturating_add(self[call.callee].full_size);
            if module.functions[call.callee.index()].attributes.inline == Inline::Always {
                forced_size = forced_size.saturating_add(self[call.callee].forced_size);
            }
        }

        let is_final = function.is_defined() && function.linkage != Linkage::Weak;
        self.nodes[id.index()] = Node {
            calls,
            callers: self[id].callers,
            stays: self[id].stays || is_root(module, Symbol::Function(id)),
            full_size,
            forced_size,
            can_inline: is_final && !allocates && function.attributes.inline != Inline::Never,
        };
    }

    fn calls_in(&mut self, module: &Module, body: &Body) -> Vec<Call> {
        let mut calls = Vec::new();
        for block in body.block_ids() {
            for value in body.values(block).filter(|&value| body[value].op == Opcode::Call) {
                let callee = body[value].function();
                let can_inline = self[callee].can_inline
                    && signature_matches(body, value, &module.functions[callee.index()]);
                self.nodes[callee.index()].callers += 1;
                calls.push(Call { block, value, callee, can_inline });
            }
        }
        calls.sort_unstable_by_key(|call| call.value);
        calls
    }
}

/// Whether the call and the callee agree on every type.
pub fn signature_matches(caller: &Body, call: Value, callee: &Function) -> bool {
    let arguments = caller.operands(&caller[call]).iter().map(|&argument| caller[argument].ty);
    let only_result = Some(caller[call].ty).filter(|&ty| ty != Type::VOID);
    let several_results =
        caller.insts[call.index() + 1..].iter().take_while(|inst| inst.op == Opcode::Result);
    let results = only_result.into_iter().chain(several_results.map(|inst| inst.ty));
    arguments.eq(callee.params.iter().map(|param| param.ty)) && results.eq(callee.results.iter().copied())
}
