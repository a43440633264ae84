//! Reads function bodies on several threads.
//!
//! Each thread has a parser of its own, which reads the declarations again and so gives every symbol the same
//! id. A body that has an error, or that adds to the module's tables, is left for the main parser to read in
//! order. The module and its errors are therefore the same as with one thread.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rayon::prelude::*;

use super::function::Header;
use super::parser::{Parser, Tables};
use crate::lower::{Lower, apart::BodyApart};

/// Below this much text in all but the largest body, other threads cost more than they save.
const LEAST_BYTES: usize = 64 << 10;

/// For each of `bodies`, what another thread has made of it; or an empty list.
pub fn read_bodies(parser: &Parser, bodies: &[Header]) -> Vec<Option<BodyApart>> {
    let sizes = || bodies.iter().map(|header| header.body.len());
    let shareable = sizes().sum::<usize>() - sizes().max().unwrap_or(0);
    let declarations = parser.cursor.bytes.len() - sizes().sum::<usize>();
    if shareable < LEAST_BYTES.max(declarations) {
        return Vec::new();
    }
    let cursor = parser.cursor;
    let outline = parser.outline;
    let next = AtomicUsize::new(0);
    let is_from_2016 = parser.is_from_2016;
    let has_sizes = parser.lower.has_sizes_before_arguments;
    let share = |_| {
        let mut lower = Lower::default();
        let mut tables = Tables::default();
        let mut read = Vec::new();
        lower.has_sizes_before_arguments = has_sizes;
        let mut parser = Parser::new(cursor, outline, is_from_2016, &mut lower, &mut tables);
        let Ok(declarations) = parser.declarations() else { return read };
        while let index = next.fetch_add(1, Relaxed)
            && let Some(header) = declarations.bodies.get(index)
            && let before = parser.lower.shared_state()
            && parser.body(header).is_ok()
        {
            read.push((index, parser.lower.take_body(&before)));
        }
        read
    };
    let threads = rayon::current_num_threads().min(bodies.len());
    let shares: Vec<_> = (0..threads).into_par_iter().map(share).collect();
    let mut all: Vec<_> = bodies.iter().map(|_| None).collect();
    for (index, body) in shares.into_iter().flatten() {
        all[index] = body;
    }
    all
}
