//! Chooses the primary base, and places the bases.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use wavesmith_cxx_ast::{Class, ClassId, Program};

use super::builder::Builder;
use super::empty::Part;

const POINTER_BYTES: u32 = 8;

/// A base that gets a place of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Allocation {
    Direct(usize),
    Virtual(ClassId),
}

/// A virtual base that is the primary base of another base, and so lies where that one does.
struct SharedBase {
    class: ClassId,
    host: Allocation,
    offset: u64,
}

#[derive(Default)]
pub struct Hierarchy {
    /// In the order of a depth-first walk that takes a class before its bases.
    virtual_bases: Vec<ClassId>,
    shared: Vec<SharedBase>,
}

impl Hierarchy {
    fn of(program: &Program, class: &Class) -> Self {
        let mut hierarchy = Self::default();
        let mut seen = FxHashSet::default();
        let has_virtual_bases = |class: ClassId| !program[class].layout.virtual_bases.is_empty();
        let direct = class.bases.iter().enumerate().rev();
        let mut pending: SmallVec<[_; 4]> =
            direct.map(|(index, &base)| (base, Allocation::Direct(index), 0)).collect();
        while let Some((base, mut host, mut offset)) = pending.pop() {
            if base.is_virtual {
                if hierarchy.virtual_bases.contains(&base.class) {
                    continue;
                }
                hierarchy.virtual_bases.push(base.class);
                host = Allocation::Virtual(base.class);
                offset = 0;
            }
            if !has_virtual_bases(base.class) || !seen.insert(base.class) {
                continue;
            }
            let base = &program[base.class];
            if let Some((primary, true)) = base.layout.primary_base
                && !hierarchy.is_shared(primary)
            {
                hierarchy.shared.push(SharedBase { class: primary, host, offset });
            }
            let inner = base.bases.iter().zip(&base.layout.base_offsets).rev();
            pending.extend(inner.map(|(&inner, at)| (inner, host, offset + at)));
        }
        hierarchy
    }

    fn is_shared(&self, class: ClassId) -> bool {
        self.shared.iter().any(|shared| shared.class == class)
    }

    /// The base itself, and then the virtual bases that lie in it, with their offsets.
    fn contents(&self, allocation: Allocation, class: ClassId) -> SmallVec<[(ClassId, u64); 2]> {
        let mut contents = SmallVec::from_slice(&[(class, 0)]);
        let mut next = 0;
        while let Some(&(class, start)) = contents.get(next) {
            let host = if next == 0 { allocation } else { Allocation::Virtual(class) };
            let guests = self.shared.iter().filter(|shared| shared.host == host);
            contents.extend(guests.map(|shared| (shared.class, start + shared.offset)));
            next += 1;
        }
        contents
    }
}

fn primary_base(builder: &Builder, hierarchy: &Hierarchy) -> Option<(Allocation, ClassId)> {
    let layout = |class: ClassId| &builder.program[class].layout;
    let bases = &builder.class.bases;
    if let Some(index) = bases.iter().position(|base| !base.is_virtual && layout(base.class).is_dynamic) {
        return Some((Allocation::Direct(index), bases[index].class));
    }
    let is_nearly_empty =
        |&class: &ClassId| layout(class).is_dynamic && layout(class).non_virtual_size == POINTER_BYTES.into();
    let mut candidates = hierarchy.virtual_bases.iter().copied().filter(is_nearly_empty);
    let class =
        candidates.clone().find(|&class| !hierarchy.is_shared(class)).or_else(|| candidates.next())?;
    Some((Allocation::Virtual(class), class))
}

pub fn place_non_virtual(builder: &mut Builder) -> Hierarchy {
    let mut hierarchy = Hierarchy::of(builder.program, builder.class);
    let primary = primary_base(builder, &hierarchy);
    if let Some((allocation, class)) = primary {
        let is_virtual = allocation == Allocation::Virtual(class);
        if is_virtual {
            hierarchy.shared.retain(|shared| shared.class != class);
        }
        builder.layout.primary_base = Some((class, is_virtual));
        place(builder, &hierarchy, allocation, class);
    } else if builder.layout.is_dynamic {
        builder.extend_data(POINTER_BYTES.into());
        builder.require_align(if builder.is_packed() { 1 } else { builder.limited(POINTER_BYTES) });
    }
    for (index, base) in builder.class.bases.iter().enumerate() {
        let allocation = Allocation::Direct(index);
        if !base.is_virtual && primary != Some((allocation, base.class)) {
            place(builder, &hierarchy, allocation, base.class);
        }
    }
    hierarchy
}

pub fn place_virtual(builder: &mut Builder, hierarchy: &Hierarchy) {
    if hierarchy.virtual_bases.is_empty() {
        return;
    }
    for &class in &hierarchy.virtual_bases {
        if !hierarchy.is_shared(class) && builder.layout.primary_base != Some((class, true)) {
            place(builder, hierarchy, Allocation::Virtual(class), class);
        }
    }
    // They were listed as they were placed, and are wanted as they are constructed.
    let layout = &mut builder.layout;
    let offsets: FxHashMap<_, _> = layout.virtual_bases.drain(..).collect();
    let mut listed = FxHashSet::default();
    for (index, base) in builder.class.bases.iter().enumerate() {
        let inherited = builder.program[base.class].layout.virtual_bases.iter().map(|found| found.0);
        let classes = inherited.chain(base.is_virtual.then_some(base.class));
        layout
            .virtual_bases
            .extend(classes.filter(|&class| listed.insert(class)).map(|class| (class, offsets[&class])));
        if base.is_virtual {
            layout.base_offsets[index] = offsets[&base.class];
        }
    }
}

fn place(builder: &mut Builder, hierarchy: &Hierarchy, allocation: Allocation, class: ClassId) {
    let base = &builder.program[class].layout;
    let contents = hierarchy.contents(allocation, class);
    let parts = |offset: u64| contents.iter().map(move |&(class, at)| Part::Base(class, offset + at));
    let fits = |offset: u64| parts(offset).all(|part| builder.empties.fits(part));
    let mut align = base.non_virtual_align.max(1);
    let mut offset = 0;
    if !(base.is_empty && fits(0)) {
        align = builder.limited(align);
        offset = builder.layout.data_size.next_multiple_of(align.into());
        while !fits(offset) {
            offset += u64::from(align);
        }
    }
    parts(offset).for_each(|part| builder.empties.add(part, base.is_empty));
    builder.require_align(align);
    if base.is_empty {
        builder.extend_size(offset + base.size);
    } else {
        builder.extend_data(offset + base.non_virtual_size);
    }
    match allocation {
        Allocation::Direct(index) => builder.layout.base_offsets[index] = offset,
        Allocation::Virtual(_) => builder.layout.virtual_bases.push((class, offset)),
    }
    builder.layout.virtual_bases.extend(contents[1..].iter().map(|&(class, at)| (class, offset + at)));
}
