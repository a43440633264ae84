//! Fills in the tables of a class.

use wavesmith_cxx_ast::{ClassId, FunctionFlags, FunctionId, Program};
use wavesmith_support::Result;

use super::entries::{Adjustment, Entry, TableGroup, Thunk};
use super::offsets::{Offset, offsets, virtual_base_position, virtual_call_position};
use super::slots::{Slot, result_class, result_offset, slots};
use super::subobjects::Subobjects;

/// The tables of a complete object of a dynamic class.
pub fn table_group(program: &Program, class: ClassId) -> Result<TableGroup> {
    build(&Subobjects::of_complete(program, class)?, false)
}

/// The tables of the root, which are construction tables if it is a base of the complete object.
pub fn build(subobjects: &Subobjects, is_virtual: bool) -> Result<TableGroup> {
    let nodes = &subobjects.nodes;
    let root = &nodes[0];
    let is_complete = root.class == subobjects.complete;
    let mut group = TableGroup {
        class: root.class,
        offset: root.offset,
        entries: Vec::new(),
        address_points: Vec::new(),
    };
    let shares_table = |base: usize| {
        (0..nodes.len())
            .any(|node| subobjects.primary(node) == Some(base) && nodes[node].offset == nodes[base].offset)
    };
    for anchor in (0..nodes.len()).filter(|&node| nodes[node].anchor == node) {
        for node in subobjects.non_virtual_parts(anchor) {
            let is_shared = nodes[node].is_primary || (nodes[node].is_virtual && shares_table(node));
            if !is_shared && (is_complete || subobjects.depends_on_complete_object(node)) {
                add_table(
                    subobjects,
                    node,
                    if node == 0 { is_virtual } else { nodes[node].is_virtual },
                    &mut group,
                )?;
            }
        }
    }
    Ok(group)
}

fn add_table(subobjects: &Subobjects, node: usize, is_virtual: bool, group: &mut TableGroup) -> Result<()> {
    let subobject = &subobjects.nodes[node];
    let offset_to = |target: u64| Entry::Offset(target as i64 - subobject.offset as i64);
    for offset in offsets(subobjects, node, is_virtual).into_iter().rev() {
        group.entries.push(offset_to(match offset {
            Offset::VirtualBase(base) => subobjects.virtual_offset(base),
            Offset::VirtualCall(part, function) => {
                subobjects.nodes[subobjects.final_overrider(part, function).0].offset
            }
        }));
    }
    group.entries.extend([offset_to(group.offset), Entry::Null]);
    group.address_points.push((subobject.offset, group.entries.len() as u32));
    let chain = subobjects.primary_chain(node);
    for slot in slots(subobjects.program, subobject.class) {
        let declarer = chain[slot.depth];
        // A caller converts to the declaring class first, and so uses the table at that one's address.
        let is_used = subobjects.nodes[declarer].offset == subobject.offset;
        group.entries.push(if is_used { function_entry(subobjects, declarer, slot)? } else { Entry::Null });
    }
    Ok(())
}

fn function_entry(subobjects: &Subobjects, declarer: usize, slot: Slot) -> Result<Entry> {
    let program = subobjects.program;
    let (holder, function) = subobjects.final_overrider(declarer, slot.function);
    let mut thunk = None;
    if !program[function].flags.intersects(FunctionFlags::PURE | FunctionFlags::DELETED) {
        let result = result_adjustment(program, function, slot.function)?;
        if !result.is_none() || subobjects.nodes[holder].offset != subobjects.nodes[declarer].offset {
            thunk =
                Some(Thunk { this: this_adjustment(subobjects, declarer, holder, slot.function), result });
        }
    }
    Ok(Entry::Function { function, form: slot.form, thunk })
}

fn this_adjustment(subobjects: &Subobjects, from: usize, to: usize, function: FunctionId) -> Adjustment {
    let nodes = &subobjects.nodes;
    let distance_to = |node: usize| nodes[node].offset as i64 - nodes[from].offset as i64;
    let anchor = nodes[from].anchor;
    if anchor == nodes[to].anchor {
        return Adjustment { fixed: distance_to(to), position: None };
    }
    Adjustment {
        fixed: distance_to(anchor),
        position: Some(virtual_call_position(subobjects, anchor, function)),
    }
}

fn result_adjustment(program: &Program, function: FunctionId, overridden: FunctionId) -> Result<Adjustment> {
    let (virtual_base, offset) = result_offset(program, function, overridden);
    let classes = result_class(program, function).zip(virtual_base);
    let position = classes.map(|(class, base)| virtual_base_position(program, class, base)).transpose()?;
    Ok(Adjustment { fixed: offset as i64, position })
}
