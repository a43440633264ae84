//! Inlines calls into the functions that stay in the module, and drops what nothing reaches.
//!
//! Assumes nothing of the bodies, and copies them as they are: the passes that follow clean up. It works from
//! the top of the call graph down, so time and memory follow the size of the result, however deep the calls are.
//! The debug location of inlined code records the call that it replaced.

mod graph;
mod reachable;
mod splice;
mod tail;

use wavesmith_ir::{Body, Function, FunctionId, Inline, Module, Symbol};
use wavesmith_support::Locations;

pub use self::graph::signature_matches;
use self::graph::{Call, CallGraph};
use self::reachable::Reachable;
pub use self::reachable::is_root;

/// A caller stops growing at this many instructions, unless the callee asks for inlining or has no other caller.
const MAX_CALLER_SIZE: usize = 150_000;
/// Beyond this even a request is refused, since functions that each call the last twice grow exponentially.
const MAX_FORCED_CALLER_SIZE: usize = 4_000_000;
/// The limit for all callers together.
const MAX_COPIED: usize = 16_000_000;
/// A larger function that stays in the module anyway is copied only into kernels and shaders. Otherwise each
/// function of an exported chain would hold all those below it.
const MAX_SHARED_CALLEE_SIZE: usize = 200;

pub fn run(module: &mut Module) {
    let mut reachable = Reachable::of(module);
    if reachable.names_definition {
        for &symbol in &reachable.post_order {
            if let Symbol::Function(id) = symbol {
                tail::make_loop(id, &mut module.functions[id.index()]);
            }
        }
        if inline_into_those_that_stay(module, &reachable) {
            reachable = Reachable::of(module);
        }
    }
    reachable.drop_the_rest(module);
}

/// Says whether any body has changed.
fn inline_into_those_that_stay(module: &mut Module, reachable: &Reachable) -> bool {
    let graph = CallGraph::of(module, reachable);
    let mut inliner = Inliner {
        functions: &module.functions,
        locations: &mut module.locations,
        graph: &graph,
        is_queued: graph.nodes().map(|(_, node)| node.stays).collect(),
        queue: graph.nodes().filter(|(_, node)| node.stays).map(|(id, _)| id).collect(),
        copied: 0,
    };
    // Callees are copied as the input has them, so no body is replaced before the end.
    let mut bodies = Vec::new();
    while let Some(id) = inliner.queue.pop() {
        let caller = &inliner.functions[id.index()];
        let calls = &graph[id].calls;
        if calls.iter().any(|&call| inliner.is_worthwhile(caller, caller.body.insts.len(), call)) {
            bodies.push((id, inliner.expand(id)));
        } else {
            calls.iter().rev().for_each(|call| inliner.keep(call.callee));
        }
    }
    let has_inlined = !bodies.is_empty();
    for (id, body) in bodies {
        module.functions[id.index()].body = body;
    }
    has_inlined
}

struct Inliner<'a> {
    functions: &'a [Function],
    locations: &'a mut Locations,
    graph: &'a CallGraph,
    /// The functions that stay, and whose calls have yet to be inlined.
    queue: Vec<FunctionId>,
    is_queued: Vec<bool>,
    /// How many instructions have been inlined in the whole module.
    copied: usize,
}

impl Inliner<'_> {
    /// The body of a function, with the calls that are worth it inlined, and those of their callees too.
    fn expand(&mut self, id: FunctionId) -> Body {
        let caller = &self.functions[id.index()];
        let mut body = Body::default();
        let mut calls = Vec::new();
        splice::append(&mut body, &caller.body, &self.graph[id].calls, &mut calls);
        // Going backwards, the next call is always in the half of a split block that keeps the block's number.
        while let Some(call) = calls.pop() {
            let callee = &self.functions[call.callee.index()];
            if self.is_worthwhile(caller, body.insts.len(), call) {
                self.copied += callee.body.insts.len();
                let inner_calls = &self.graph[call.callee].calls;
                splice::inline(&mut body, self.locations, call, callee, inner_calls, &mut calls);
            } else {
                self.keep(call.callee);
            }
        }
        body
    }

    /// Notes that a call of `callee` stays.
    fn keep(&mut self, callee: FunctionId) {
        if !std::mem::replace(&mut self.is_queued[callee.index()], true) {
            self.queue.push(callee);
        }
    }

    fn is_worthwhile(&self, caller: &Function, caller_size: usize, call: Call) -> bool {
        let node = &self.graph[call.callee];
        let callee = &self.functions[call.callee.index()];
        let is_only_use = node.callers == 1 && !node.stays;
        let (growth, limit) = if callee.attributes.inline == Inline::Always || is_only_use {
            (node.forced_size, MAX_FORCED_CALLER_SIZE)
        } else if node.stays && !caller.convention.is_entry() && node.full_size > MAX_SHARED_CALLEE_SIZE {
            return false;
        } else {
            (node.full_size, MAX_CALLER_SIZE)
        };
        let fits = |size: usize, limit| size.saturating_add(growth) <= limit;
        // A callee that is hardly longer than its call is worth copying into the largest caller.
        let limit = if node.full_size <= MAX_SHARED_CALLEE_SIZE { MAX_FORCED_CALLER_SIZE } else { limit };
        call.can_inline && fits(caller_size, limit) && fits(self.copied, MAX_COPIED)
    }
}
