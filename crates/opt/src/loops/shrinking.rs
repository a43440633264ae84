//! Ranges for the values of a loop that never grow, such as the two of Euclid's algorithm.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Body, Facts, Opcode::*, Value};
use wavesmith_ir_build::is_tracked;

use super::induction::entry_edge;
use crate::rewrite::Rewriter;

/// A loop with more is not searched.
const MAX_PARAMS: usize = 8;

/// The value that `next` is no greater than, if neither is negative.
fn upper_bound(body: &Body, next: Value) -> Value {
    if matches!(body[next].op, URem | SRem | UDiv | LShr | AShr | And) { body[next].args[0] } else { next }
}

/// The parameter that bounds the next value of `param`, if any.
fn bounding_param(rw: &Rewriter, header: Block, param: Value) -> Option<Value> {
    let back = rw.src.edges[rw.cfg.pred_edges(header)[1] as usize];
    let bound = upper_bound(&rw.src, rw.arg(&back, param));
    let is_own = rw.src.range(header).contains(&bound.index()) && rw.src[bound].op == Param;
    (is_own && rw.uses.is_live(param) && is_tracked(rw.src[param].ty)).then_some(bound)
}

/// False if [`bound_shrinking`] would find nothing.
pub fn may_shrink(rw: &Rewriter, header: Block) -> bool {
    let mut params = rw.src.params(header);
    params.len() <= MAX_PARAMS && params.any(|param| bounding_param(rw, header, param).is_some())
}

/// Narrows the parameters of the new `header` that only ever get what is no greater than another of them.
pub fn bound_shrinking(rw: &mut Rewriter, header: Block) {
    if !may_shrink(rw, header) {
        return;
    }
    let entry = entry_edge(rw, header);
    // Each parameter, the one that bounds its next value, and the most that it starts with.
    let mut members = SmallVec::<[(Value, Value, i64); MAX_PARAMS]>::new();
    for param in rw.src.params(header) {
        if let Some(bound) = bounding_param(rw, header, param) {
            let start = rw.get(rw.arg(&entry, param));
            let facts = rw.out.facts(start);
            members.extend(facts.is_non_negative().then_some((param, bound, facts.signed_max())));
        }
    }
    while let Some(loose) = members.iter().position(|member| members.iter().all(|other| other.0 != member.1))
    {
        members.remove(loose);
    }
    let most = members.iter().map(|&(.., most)| most).max().unwrap_or(0);
    for (param, ..) in members {
        let new = rw.get(param);
        let known = rw.out.facts(new);
        let bits = rw.src[param].ty.bits();
        rw.out.assume(
            new,
            Facts::new(bits, known.known_zeros(), known.signed_min().max(0), known.signed_max().min(most)),
        );
        rw.set(param, new);
    }
}
