//! The empty subobjects placed so far. Two of one type may not have the same address.

use rustc_hash::FxHashSet;
use wavesmith_cxx_ast::{ClassId, Program, Ty};

/// A base or a field, at an offset.
#[derive(Clone, Copy)]
pub enum Part {
    /// Without its virtual bases.
    Base(ClassId, u64),
    Field(Ty, u64),
}

pub struct EmptySubobjects<'a> {
    program: &'a Program,
    placed: FxHashSet<(ClassId, u64)>,
    /// One past the last offset in `placed`.
    end: u64,
    /// How far an empty part that is tried at offset 0 can reach.
    reach: u64,
}

impl<'a> EmptySubobjects<'a> {
    pub fn new(program: &'a Program, reach: u64) -> Self {
        Self { program, placed: FxHashSet::default(), end: 0, reach }
    }

    pub fn fits(&self, part: Part) -> bool {
        let mut fits = true;
        for_each_empty(self.program, part, self.end, |found| fits &= !self.placed.contains(&found));
        fits
    }

    /// Later parts lie at offset 0 or past the data. So of a part that is all data, only the start matters.
    pub fn add(&mut self, part: Part, is_empty: bool) {
        let end = if is_empty { u64::MAX } else { self.reach };
        for_each_empty(self.program, part, end, |found| {
            self.placed.insert(found);
            self.end = self.end.max(found.1 + 1);
        });
    }
}

/// Visits each empty subobject that starts before `end`.
fn for_each_empty(program: &Program, part: Part, end: u64, mut visit: impl FnMut((ClassId, u64))) {
    let mut pending = smallvec::SmallVec::<[Part; 8]>::new();
    pending.push(part);
    while let Some(part) = pending.pop() {
        let (Part::Base(_, offset) | Part::Field(_, offset)) = part;
        let id = match part {
            Part::Base(class, _) => Some(class),
            Part::Field(ty, _) => program.class_of(program.innermost_element(ty)),
        };
        let Some(id) = id else { continue };
        let class = &program[id];
        let layout = &class.layout;
        if offset >= end || layout.largest_empty_size == 0 {
            continue;
        }
        if let Part::Field(ty, _) = part {
            let field_end = offset.saturating_add(program.size_of(ty)).min(end);
            for start in (offset..field_end).step_by(layout.size.max(1) as usize) {
                pending.push(Part::Base(id, start));
                pending.extend(layout.virtual_bases.iter().map(|&(base, at)| Part::Base(base, start + at)));
            }
            continue;
        }
        if layout.is_empty {
            visit((id, offset));
        }
        let bases = class.bases.iter().zip(&layout.base_offsets).filter(|(base, _)| !base.is_virtual);
        pending.extend(bases.map(|(base, at)| Part::Base(base.class, offset + at)));
        let fields = class.fields.iter().map(|&field| &program[field]);
        pending.extend(fields.map(|field| Part::Field(field.ty, offset + field.offset())));
    }
}
