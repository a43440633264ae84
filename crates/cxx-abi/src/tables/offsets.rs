//! The offsets that stand before a table's address point: those to virtual bases, and those for virtual calls.

use rustc_hash::FxHashSet;
use wavesmith_cxx_ast::{ClassId, DeclName, FunctionId, Program};
use wavesmith_support::Result;

use super::entries::ENTRY_BYTES;
use super::subobjects::Subobjects;

#[derive(Clone, Copy)]
pub enum Offset {
    VirtualBase(ClassId),
    /// From a virtual base to the final overrider of the function, which this subobject declares.
    VirtualCall(usize, FunctionId),
}

/// The bytes from the address point to an offset, past the type information and the offset to the top.
fn position(index: usize) -> i64 {
    -(index as i64 + 3) * ENTRY_BYTES
}

/// How many bytes from the address point of a class's table the offset to one of its virtual bases stands.
pub fn virtual_base_position(program: &Program, class: ClassId, base: ClassId) -> Result<i64> {
    let offsets = offsets(&Subobjects::of_complete(program, class)?, 0, false);
    let index =
        offsets.iter().position(|offset| matches!(offset, Offset::VirtualBase(found) if *found == base));
    Ok(position(index.expect("it is a virtual base of the class")))
}

/// The same for the offset that a call of `function` needs, in the table of a virtual base.
pub fn virtual_call_position(subobjects: &Subobjects, base: usize, function: FunctionId) -> i64 {
    let index = find_call(subobjects.program, &offsets(subobjects, base, true), function);
    position(index.expect("a virtual base has an offset for each of its functions"))
}

/// Functions that one function would override together share their offset.
fn find_call(program: &Program, offsets: &[Offset], function: FunctionId) -> Option<usize> {
    let key = |function: FunctionId| {
        let signature = program.signature_of(function);
        let name = program[function].name;
        let parameters = if name == DeclName::Destructor { &[][..] } else { &signature.parameters };
        (name, parameters, signature.qualifiers, signature.reference)
    };
    offsets
        .iter()
        .position(|offset| matches!(*offset, Offset::VirtualCall(_, other) if key(other) == key(function)))
}

/// Those of a subobject's table, from the address point outwards. A primary base's come first, so that it finds
/// them where its own table has them.
pub fn offsets(subobjects: &Subobjects, node: usize, is_virtual: bool) -> Vec<Offset> {
    let mut offsets = Vec::new();
    let mut listed = FxHashSet::default();
    for link in subobjects.primary_chain(node).into_iter().rev() {
        add_virtual_bases(subobjects.program, subobjects.nodes[link].class, &mut listed, &mut offsets);
        if if link == node { is_virtual } else { subobjects.nodes[link].is_virtual } {
            add_virtual_calls(subobjects, link, &mut offsets);
        }
    }
    offsets
}

fn add_virtual_bases(
    program: &Program,
    class: ClassId,
    listed: &mut FxHashSet<ClassId>,
    offsets: &mut Vec<Offset>,
) {
    let mut walked = FxHashSet::default();
    let mut pending: Vec<_> = program[class].bases.iter().rev().collect();
    while let Some(base) = pending.pop() {
        if base.is_virtual && listed.insert(base.class) {
            offsets.push(Offset::VirtualBase(base.class));
        }
        if walked.insert(base.class) {
            pending.extend(program[base.class].bases.iter().rev());
        }
    }
}

/// A class's functions come after those of its primary base, and before those of its other non-virtual bases.
fn add_virtual_calls(subobjects: &Subobjects, node: usize, offsets: &mut Vec<Offset>) {
    let program = subobjects.program;
    let mut pending = vec![(node, false)];
    while let Some((node, has_primary_done)) = pending.pop() {
        let subobject = &subobjects.nodes[node];
        let bases = subobject.bases.iter().rev().map(|&base| (base, &subobjects.nodes[base]));
        if !has_primary_done {
            let others = bases.clone().filter(|(_, base)| !base.is_virtual && !base.is_primary);
            pending.extend(others.map(|(base, _)| (base, false)));
            pending.push((node, true));
            pending.extend(bases.filter(|(_, base)| base.is_primary).map(|(base, _)| (base, false)));
            continue;
        }
        for &function in &program[subobject.class].virtual_functions {
            if find_call(program, offsets, function).is_none() {
                offsets.push(Offset::VirtualCall(node, function));
            }
        }
    }
}
