//! Class layout, as in section 2.4 of the ABI.
//!
//! The parts are placed in this order: the primary base or a new virtual pointer, the other non-virtual bases,
//! the fields, and the virtual bases. Each goes to the first aligned offset past the data so far at which no
//! two empty subobjects of one type would share an address. An empty part tries offset 0 first.

mod bases;
mod builder;
mod empty;
mod fields;

use wavesmith_cxx_ast::{ClassFlags, ClassId, Layout, Program};
use wavesmith_support::{Result, bail};

use builder::{Builder, MAX_SIZE};

/// Gives a class whose members and flags are known its `layout`, and each field its offset.
pub fn lay_out(program: &mut Program, class: ClassId) -> Result<()> {
    let mut builder = Builder::new(program, class);
    let hierarchy = bases::place_non_virtual(&mut builder);
    let bit_offsets = fields::place(&mut builder);
    builder.layout.non_virtual_size = builder.layout.size;
    builder.layout.non_virtual_align = builder.layout.align;
    bases::place_virtual(&mut builder, &hierarchy);
    let layout = finish(builder);
    if layout.size >= MAX_SIZE {
        bail!(program[class].loc, "`{}` is too large", program.show_class(class));
    }
    for (index, bit_offset) in bit_offsets.into_iter().enumerate() {
        let field = program[class].fields[index];
        program[field].bit_offset = bit_offset;
    }
    program[class].layout = layout;
    Ok(())
}

fn finish(builder: Builder) -> Layout {
    let flags = builder.class.flags;
    let mut layout = builder.layout;
    if layout.is_empty && !flags.contains(ClassFlags::FROM_C) {
        layout.size = layout.size.max(1);
    }
    layout.size = layout.size.max(builder.padded_size).next_multiple_of(layout.align.into());
    if layout.is_empty {
        layout.largest_empty_size = layout.size;
        layout.data_size = 0;
        layout.non_virtual_size = 0;
    } else if flags.intersects(ClassFlags::POD_FOR_LAYOUT | ClassFlags::FROM_C) {
        layout.data_size = layout.size;
        layout.non_virtual_size = layout.size;
    }
    layout
}

/// Where a direct or indirect virtual base lies in a complete object of `class`.
pub fn virtual_base_offset(program: &Program, class: ClassId, base: ClassId) -> Option<u64> {
    program[class].layout.virtual_bases.iter().find(|found| found.0 == base).map(|found| found.1)
}

/// Where `base` lies in `class`, which may be the same: the innermost virtual base that holds it, if any, and
/// its offset from that or else from `class`. Of several such bases it gives the first.
pub fn base_offset(program: &Program, class: ClassId, base: ClassId) -> Option<(Option<ClassId>, u64)> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = vec![(class, None, 0)];
    while let Some((current, anchor, offset)) = pending.pop() {
        if current == base {
            return Some((anchor, offset));
        }
        if !seen.insert(current) {
            continue;
        }
        let current = &program[current];
        for (direct, direct_offset) in current.bases.iter().zip(&current.layout.base_offsets).rev() {
            pending.push(match direct.is_virtual {
                true => (direct.class, Some(direct.class), 0),
                false => (direct.class, anchor, offset + direct_offset),
            });
        }
    }
    None
}
