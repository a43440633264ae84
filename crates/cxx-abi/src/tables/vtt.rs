//! The virtual pointers that constructors and destructors set, and the VTT from which they take them.

use wavesmith_cxx_ast::{ClassId, Program};
use wavesmith_support::Result;

use super::entries::TableGroup;
use super::group::build;
use super::subobjects::Subobjects;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct VttEntry {
    /// An index into [`Vtt::construction_groups`], or none for the class's own tables.
    pub group: Option<u32>,
    /// The index of the entry that it points to.
    pub address_point: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Vtt {
    pub entries: Vec<VttEntry>,
    /// The tables that bases have while they are constructed or destroyed as parts of this class.
    pub construction_groups: Vec<TableGroup>,
    /// Each base that has virtual bases, with its offset in a complete object and the index at which its own VTT
    /// starts. For a non-virtual base that index also holds in the VTT that a `Base` form is given.
    pub bases: Vec<(ClassId, u64, u32)>,
}

impl Vtt {
    /// Where the VTT to pass to a base's constructor or destructor starts, if that takes one.
    pub fn index_of_base(&self, base: ClassId, offset: u64) -> Option<u32> {
        self.bases.iter().find(|found| (found.0, found.1) == (base, offset)).map(|found| found.2)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct VirtualPointer {
    /// The innermost virtual base that holds it, and its offset from that. A `Base` form must find it that way,
    /// through the first of the pointers, which it has already set.
    pub in_virtual_base: Option<(ClassId, u64)>,
    /// Its offset in a complete object.
    pub offset: u64,
    /// The entry of the class's [`table_group`](crate::table_group) that it points to in a complete object.
    pub address_point: u32,
    /// Where a `Base` form finds its value in the VTT. If nowhere, it is as in a complete object.
    pub vtt_index: Option<u32>,
}

/// The pointers that a dynamic class's constructors and destructor set. In a complete object, some may coincide.
pub fn virtual_pointers(program: &Program, class: ClassId) -> Result<Vec<VirtualPointer>> {
    let subobjects = Subobjects::of_complete(program, class)?;
    let group = build(&subobjects, false)?;
    let mut pointer_indices = Vec::new();
    if subobjects.has_virtual_bases(0) {
        pointer_indices = add_part(&subobjects, 0, &group, &mut Vtt::default())?;
    }
    let nodes = &subobjects.nodes;
    let pointers = nodes.iter().enumerate().filter(|(_, node)| !node.is_primary).map(|(index, node)| {
        let anchor = &nodes[node.anchor];
        VirtualPointer {
            in_virtual_base: anchor.is_virtual.then(|| (anchor.class, node.offset - anchor.offset)),
            offset: node.offset,
            address_point: group.address_point(node.offset),
            vtt_index: pointer_indices.iter().find(|found| found.0 == index).map(|found| found.1),
        }
    });
    Ok(pointers.collect())
}

/// The VTT of a class that has virtual bases.
pub fn vtt(program: &Program, class: ClassId) -> Result<Vtt> {
    let subobjects = Subobjects::of_complete(program, class)?;
    let group = build(&subobjects, false)?;
    let mut vtt = Vtt::default();
    add_part(&subobjects, 0, &group, &mut vtt)?;
    for (index, node) in subobjects.nodes.iter().enumerate() {
        if node.is_virtual && subobjects.has_virtual_bases(index) {
            add_base(&subobjects, index, &mut vtt)?;
        }
    }
    Ok(vtt)
}

fn add_base(outer: &Subobjects, node: usize, vtt: &mut Vtt) -> Result<()> {
    let base = &outer.nodes[node];
    let subobjects = Subobjects::new(outer.program, base.class, base.offset, outer.complete)?;
    let group = build(&subobjects, base.is_virtual)?;
    vtt.bases.push((base.class, base.offset, vtt.entries.len() as u32));
    vtt.construction_groups.push(group.clone());
    let number = vtt.construction_groups.len();
    stacker::maybe_grow(64 << 10, 1 << 20, || add_part(&subobjects, number, &group, vtt).map(drop))
}

/// Adds the root's own pointer, the VTTs of its non-virtual bases, and then its other pointers. `number` counts the
/// construction groups from 1. It gives each subobject that has a pointer, with that pointer's index.
fn add_part(
    subobjects: &Subobjects,
    number: usize,
    group: &TableGroup,
    vtt: &mut Vtt,
) -> Result<Vec<(usize, u32)>> {
    let nodes = &subobjects.nodes;
    let mut indices = Vec::new();
    let mut add_pointer = |node: usize, vtt: &mut Vtt| {
        indices.push((node, vtt.entries.len() as u32));
        let address_point = group.address_point(nodes[node].offset);
        vtt.entries.push(VttEntry { group: (number as u32).checked_sub(1), address_point });
    };
    add_pointer(0, vtt);
    for &base in &nodes[0].bases {
        if !nodes[base].is_virtual && subobjects.has_virtual_bases(base) {
            add_base(subobjects, base, vtt)?;
        }
    }
    for (index, node) in nodes.iter().enumerate().skip(1) {
        if !node.is_primary && subobjects.depends_on_complete_object(index) {
            add_pointer(index, vtt);
        }
    }
    Ok(indices)
}
