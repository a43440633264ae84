//! Inlines calls from the leaves of the call graph up, and drops what nothing reaches.
//!
//! Assumes nothing of the bodies, and copies them as they are: the passes that follow clean up.
//! Afterwards the only direct calls left are recursive ones, those of `noinline` or weak functions, and those
//! that would make their caller huge. The debug location of inlined code records the call that it replaced.

mod reachable;
mod splice;

use wavesmith_ir::{Body, Function, Inline, Linkage, Module, Opcode, Symbol, Type, Value};

use self::reachable::Reachable;

/// A caller stops growing at this many instructions, unless the callee asks for inlining.
const MAX_CALLER_SIZE: usize = 150_000;
/// Beyond this even a request is refused, since functions that each call the last twice grow exponentially.
const MAX_FORCED_CALLER_SIZE: usize = 4_000_000;
/// Each function in a chain of calls gets a copy of all below it, so the whole module has a limit too.
const MAX_COPIED: usize = 16_000_000;

pub fn run(module: &mut Module) {
    let mut reachable = Reachable::of(module);
    let mut chooser = Chooser { is_finished: vec![false; module.functions.len()], copied: 0 };
    for &symbol in &reachable.post_order {
        let Symbol::Function(id) = symbol else { continue };
        if reachable.may_call(id) {
            let caller = &module.functions[id.index()].body;
            let calls = chooser.choose_calls(module, caller);
            if !calls.is_empty() {
                module.functions[id.index()].body =
                    splice::inline_calls(&module.functions, &mut module.locations, caller, &calls);
            }
        }
        chooser.is_finished[id.index()] = true;
    }
    if chooser.copied > 0 {
        reachable = Reachable::of(module);
    }
    reachable.drop_the_rest(module);
}

struct Chooser {
    /// Whether each function has had its own calls inlined. A call of one that has not is recursive.
    is_finished: Vec<bool>,
    /// How many instructions have been inlined in the whole module.
    copied: usize,
}

impl Chooser {
    /// The calls in `caller` to inline, in ascending order.
    fn choose_calls(&mut self, module: &Module, caller: &Body) -> Vec<Value> {
        let mut caller_size = caller.insts.len();
        let mut calls = Vec::new();
        let values = caller.block_ids().flat_map(|block| caller.values(block));
        for call in values.filter(|&value| caller[value].op == Opcode::Call) {
            let id = caller[call].function();
            let callee = &module.functions[id.index()];
            let limit = match callee.attributes.inline {
                Inline::Never => continue,
                Inline::Auto => MAX_CALLER_SIZE,
                Inline::Always => MAX_FORCED_CALLER_SIZE,
            };
            let growth = callee.body.insts.len();
            let fits = caller_size + growth <= limit && self.copied + growth <= MAX_COPIED;
            if self.is_finished[id.index()] && fits && can_inline(caller, call, callee) {
                caller_size += growth;
                self.copied += growth;
                calls.push(call);
            }
        }
        calls.sort_unstable();
        calls
    }
}

fn can_inline(caller: &Body, call: Value, callee: &Function) -> bool {
    // In a loop, such a callee would take more of the stack in each iteration.
    let allocates = || callee.body.insts.iter().any(|inst| inst.op == Opcode::DynAlloca);
    callee.is_defined()
        && callee.linkage != Linkage::Weak
        && signature_matches(caller, call, callee)
        && !allocates()
}

/// Whether the call and the callee agree on every type.
fn signature_matches(caller: &Body, call: Value, callee: &Function) -> bool {
    let arguments = caller.operands(&caller[call]).iter().map(|&argument| caller[argument].ty);
    let only_result = Some(caller[call].ty).filter(|&ty| ty != Type::VOID);
    let several_results =
        caller.insts[call.index() + 1..].iter().take_while(|inst| inst.op == Opcode::Result);
    let results = only_result.into_iter().chain(several_results.map(|inst| inst.ty));
    arguments.eq(callee.params.iter().map(|param| param.ty)) && results.eq(callee.results.iter().copied())
}
