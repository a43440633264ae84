//! Places the fields, with the bit fields of the System V ABI.

use wavesmith_cxx_ast::{ClassFlags, Field};

use super::builder::{Builder, MAX_SIZE};
use super::empty::Part;

/// Gives the offset of each field, in bits.
pub fn place(builder: &mut Builder) -> Vec<u64> {
    let mut free_bits = 0;
    let offsets = builder.class.fields.iter().map(|&field| {
        let field = &builder.program[field];
        let Some(width) = field.width else {
            free_bits = 0;
            return 8 * place_field(builder, field);
        };
        let first_free = if builder.class.is_union() { 0 } else { 8 * builder.layout.data_size - free_bits };
        let offset = bit_field_offset(builder, field, width.into(), first_free);
        let end = offset + u64::from(width);
        builder.extend_data(end.div_ceil(8));
        builder.layout.is_empty &= width == 0;
        free_bits = end.next_multiple_of(8) - end;
        offset
    });
    offsets.collect()
}

fn type_align(builder: &Builder, field: &Field) -> u32 {
    if field.type_align == 0 { builder.program.align_of(field.ty) } else { field.type_align }
}

fn field_align(builder: &Builder, field: &Field) -> u32 {
    let program = builder.program;
    // A packed class leaves a member that is no POD aligned, since its methods assume that.
    let may_be_packed = program.class_of(program.innermost_element(field.ty)).is_none_or(|class| {
        program[class].flags.intersects(ClassFlags::POD_FOR_LAYOUT | ClassFlags::PACKED | ClassFlags::FROM_C)
    });
    let is_packed = field.is_packed || (builder.is_packed() && may_be_packed);
    let natural = if is_packed { 1 } else { type_align(builder, field) };
    builder.limited(natural.max(field.align))
}

fn place_field(builder: &mut Builder, field: &Field) -> u64 {
    let program = builder.program;
    let size = program.size_of(field.ty).min(MAX_SIZE);
    let align = field_align(builder, field);
    let overlapping = match program.class_of(field.ty) {
        Some(class) if field.no_unique_address => Some(&program[class].layout),
        _ => None,
    };
    let is_empty = overlapping.is_some_and(|layout| layout.is_empty);
    let fits = |offset| builder.empties.fits(Part::Field(field.ty, offset));
    let mut offset = 0;
    if !(builder.class.is_union() || (is_empty && fits(0))) {
        offset = builder.layout.data_size.next_multiple_of(align.into());
        while !fits(offset) {
            offset += u64::from(align);
        }
    }
    builder.empties.add(Part::Field(field.ty, offset), overlapping.is_some());
    builder.require_align(align);
    if is_empty {
        builder.extend_size(offset + size);
    } else {
        let data_size = overlapping.map_or(size, |layout| layout.data_size.max(layout.non_virtual_size));
        builder.extend_data(offset + data_size);
        builder.padded_size = builder.padded_size.max(offset + size);
        builder.layout.is_empty = false;
    }
    offset
}

/// Also gives the class the alignment that the bit field asks for.
fn bit_field_offset(builder: &mut Builder, field: &Field, width: u64, first_free: u64) -> u64 {
    let unit_bits = 8 * builder.program.size_of(field.ty);
    if width > unit_bits {
        // It is aligned as the largest integer that it could hold.
        let align_bits = 1 << width.min(64).ilog2();
        builder.require_align(align_bits as u32 / 8);
        return first_free.next_multiple_of(align_bits);
    }
    let natural = type_align(builder, field).max(field.align);
    if width == 0 {
        return first_free.next_multiple_of(8 * u64::from(natural));
    }
    let is_packed = field.is_packed || builder.is_packed();
    let has_limit = builder.class.packing.is_some();
    let align = if is_packed && !has_limit { field.align.max(1) } else { builder.limited(natural) };
    if field.name.is_some() {
        builder.require_align(align);
    }
    let align_bits = 8 * u64::from(align);
    let straddles_units = first_free % align_bits + width > unit_bits;
    if straddles_units && !is_packed && !has_limit {
        first_free.next_multiple_of(align_bits)
    } else if field.align != 0 && builder.limited(field.align) == field.align {
        first_free.next_multiple_of(8 * u64::from(field.align))
    } else {
        first_free
    }
}
