//! The state of a class whose parts are being placed.

use wavesmith_cxx_ast::{Class, ClassFlags, ClassId, Layout, Program};

use super::empty::EmptySubobjects;

/// No class is as large. Sizes are cut off here, so that offsets in bits cannot overflow.
pub const MAX_SIZE: u64 = 1 << 58;

pub struct Builder<'a> {
    pub program: &'a Program,
    pub class: &'a Class,
    pub layout: Layout,
    /// Where the fields end, with the tail padding of those that may overlap.
    pub padded_size: u64,
    pub empties: EmptySubobjects<'a>,
}

impl<'a> Builder<'a> {
    pub fn new(program: &'a Program, class: ClassId) -> Self {
        let class = &program[class];
        let bases = || class.bases.iter().map(|base| (base, &program[base.class].layout));
        let is_dynamic = class.flags.contains(ClassFlags::POLYMORPHIC)
            || !class.virtual_functions.is_empty()
            || bases().any(|(base, layout)| base.is_virtual || layout.is_dynamic);
        let field_classes = class
            .fields
            .iter()
            .filter_map(|&field| program.class_of(program.innermost_element(program[field].ty)));
        let parts = class.bases.iter().map(|base| base.class).chain(field_classes);
        let largest_empty_size = parts.map(|part| program[part].layout.largest_empty_size).max().unwrap_or(0);
        let layout = Layout {
            align: class.align.max(1),
            is_dynamic,
            is_empty: !is_dynamic && bases().all(|(_, layout)| layout.is_empty),
            largest_empty_size,
            base_offsets: vec![0; class.bases.len()],
            ..Layout::default()
        };
        let empties = EmptySubobjects::new(program, largest_empty_size);
        Self { program, class, layout, padded_size: 0, empties }
    }

    /// An alignment, within the limit of `#pragma pack`.
    pub fn limited(&self, align: u32) -> u32 {
        self.class.packing.map_or(align, |limit| align.min(limit.max(1)))
    }

    pub fn is_packed(&self) -> bool {
        self.class.flags.contains(ClassFlags::PACKED)
    }

    pub fn require_align(&mut self, align: u32) {
        self.layout.align = self.layout.align.max(align);
    }

    /// Makes the class reach at least to `end`, with bytes that a later part may share.
    pub fn extend_size(&mut self, end: u64) {
        self.layout.size = self.layout.size.max(end.min(MAX_SIZE));
    }

    /// Makes the class reach at least to `end`, with bytes that hold data.
    pub fn extend_data(&mut self, end: u64) {
        self.layout.data_size = self.layout.data_size.max(end.min(MAX_SIZE));
        self.extend_size(end);
    }
}
