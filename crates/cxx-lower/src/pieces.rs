//! Cuts objects into the values by which they are copied.
//!
//! A copy member by member keeps each member's type. Promotion then finds the same slots as the members' other
//! uses, and a pointer keeps what is known of its address space.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavesmith_cxx_ast::{ClassId, FieldId, Program, Ty, TypeKind};
use wavesmith_ir::Type;

use crate::place::BitRange;
use crate::types::{TABLE, deeper, element_of, stored, value_type};

/// An object with more is copied as bytes.
pub const MAX_PIECES: usize = 128;

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub offset: u64,
    pub ty: Type,
}

impl Piece {
    pub fn end(self) -> u64 {
        self.offset + u64::from(self.ty.bytes())
    }

    pub fn moved(self, bytes: u64) -> Self {
        Self { offset: self.offset + bytes, ..self }
    }
}

#[derive(Default)]
pub struct Pieces {
    members: FxHashMap<Ty, Option<Rc<[Piece]>>>,
    covers: FxHashMap<(Ty, u64), Option<Rc<[Piece]>>>,
    bit_fields: FxHashMap<FieldId, (u64, BitRange)>,
}

impl Pieces {
    /// Pieces that cover the first `bytes` of an object, padding included, unless there would be too many.
    pub fn covering(&mut self, program: &Program, ty: Ty, bytes: u64) -> Option<Rc<[Piece]>> {
        let key = (ty.plain(), bytes);
        if let Some(known) = self.covers.get(&key) {
            return known.clone();
        }
        let cover = self.members(program, ty).and_then(|members| fill_gaps(&members, bytes));
        self.covers.insert(key, cover.clone());
        cover
    }

    /// The parts of an object that every value of its type gives a value: no padding, bit field or uneven union.
    pub fn solid(&mut self, program: &Program, ty: Ty) -> Vec<Piece> {
        deeper(|| match program[ty] {
            _ if is_solid(program, ty) => {
                self.members(program, ty).map_or_else(Vec::new, |pieces| pieces.to_vec())
            }
            TypeKind::Class(class) => self.solid_members(program, class),
            TypeKind::Array(element, count) => {
                let each = self.solid(program, element);
                let starts = (0..count.min(MAX_PIECES as u64)).map(|index| index * program.size_of(element));
                starts.flat_map(|start| each.iter().map(move |piece| piece.moved(start))).collect()
            }
            _ => Vec::new(),
        })
    }

    fn solid_members(&mut self, program: &Program, class: ClassId) -> Vec<Piece> {
        let class = &program[class];
        let mut pieces = Vec::new();
        if class.is_union() {
            return pieces;
        }
        for (base, &offset) in
            class.bases.iter().zip(&class.layout.base_offsets).filter(|(base, _)| !base.is_virtual)
        {
            pieces.extend(
                deeper(|| self.solid_members(program, base.class)).iter().map(|piece| piece.moved(offset)),
            );
        }
        for field in class.fields.iter().map(|&field| &program[field]).filter(|field| field.width.is_none()) {
            pieces.extend(self.solid(program, field.ty).iter().map(|piece| piece.moved(field.offset())));
        }
        pieces
    }

    /// The scalars and vectors in an object, in order, without bit fields.
    fn members(&mut self, program: &Program, ty: Ty) -> Option<Rc<[Piece]>> {
        if let Some(known) = self.members.get(&ty.plain()) {
            return known.clone();
        }
        let members = deeper(|| match program[ty] {
            TypeKind::Class(class) if program[class].is_union() => Some(self.union_members(program, class)),
            TypeKind::Class(class) if program[class].layout.align >= 4 => {
                self.class_members(program, class).map(|members| packed(&members))
            }
            TypeKind::Class(class) => self.class_members(program, class),
            TypeKind::Array(element, count) => self.elements(program, element, count),
            TypeKind::UnboundedArray(_) => Some(Vec::new()),
            _ => Some(vec![Piece { offset: 0, ty: stored(value_type(program, ty)) }]),
        });
        let members: Option<Rc<[Piece]>> = members.map(Into::into);
        self.members.insert(ty.plain(), members.clone());
        members
    }

    fn elements(&mut self, program: &Program, element: Ty, count: u64) -> Option<Vec<Piece>> {
        let each = self.members(program, element)?;
        if each.is_empty() {
            return Some(Vec::new());
        }
        if count > (MAX_PIECES / each.len()) as u64 {
            return None;
        }
        let stride = program.size_of(element);
        Some((0..count).flat_map(|index| each.iter().map(move |piece| piece.moved(index * stride))).collect())
    }

    /// A union is cut as its first member that has no padding and fills it, and else as bytes.
    fn union_members(&mut self, program: &Program, class: ClassId) -> Vec<Piece> {
        let size = program[class].layout.data_size;
        let fields = program[class].fields.iter().filter(|&&field| program[field].width.is_none());
        let mut candidates = fields.filter_map(|&field| self.members(program, program[field].ty));
        let fills = |pieces: &Rc<[Piece]>| {
            pieces.iter().map(|piece| u64::from(piece.ty.bytes())).sum::<u64>() == size
        };
        candidates.find(fills).map_or_else(Vec::new, |pieces| pieces.to_vec())
    }

    fn class_members(&mut self, program: &Program, class: ClassId) -> Option<Vec<Piece>> {
        let class = &program[class];
        let mut pieces = Vec::new();
        if class.layout.is_dynamic && class.layout.primary_base.is_none() {
            pieces.push(Piece { offset: 0, ty: TABLE });
        }
        for (base, &offset) in class.bases.iter().zip(&class.layout.base_offsets) {
            if !base.is_virtual {
                let inner = deeper(|| self.class_members(program, base.class))?;
                pieces.extend(inner.iter().map(|piece| piece.moved(offset)));
            }
        }
        for field in class.fields.iter().map(|&field| &program[field]).filter(|field| field.width.is_none()) {
            pieces.extend(self.members(program, field.ty)?.iter().map(|piece| piece.moved(field.offset())));
        }
        pieces.sort_by_key(|piece| piece.offset);
        (pieces.len() <= MAX_PIECES).then_some(pieces)
    }

    /// The offset of the integer that is accessed for a bit field, and the field's bits in it.
    pub fn bit_field(&mut self, program: &Program, field: FieldId) -> (u64, BitRange) {
        *self.bit_fields.entry(field).or_insert_with(|| access_unit(program, field))
    }
}

/// Whether a value of the type gives every one of its bytes a value.
pub fn is_solid(program: &Program, ty: Ty) -> bool {
    deeper(|| match program[ty] {
        TypeKind::Class(class) => solid_size(program, class) == Some(program.size_of(ty)),
        TypeKind::Array(element, _) => is_solid(program, element),
        _ => true,
    })
}

/// The bytes that the members of a class fill, if each of them is solid. Of a union, the smallest counts.
fn solid_size(program: &Program, class: ClassId) -> Option<u64> {
    let class = &program[class];
    let fields = class.fields.iter().map(|&field| &program[field]);
    let fields = fields.map(|field| {
        (field.width.is_none() && is_solid(program, field.ty)).then(|| program.size_of(field.ty))
    });
    let sizes = class.bases.iter().map(|base| deeper(|| solid_size(program, base.class))).chain(fields);
    if class.is_union() { sizes.min().flatten() } else { sizes.sum() }
}

/// Makes one vector of narrow members of one type that fill a dword, so that a `__half2` stays in one register.
fn packed(mut members: &[Piece]) -> Vec<Piece> {
    let mut pieces = Vec::with_capacity(members.len());
    while let Some(&first) = members.first() {
        let lanes = if first.ty.is_vector() { 1 } else { (4 / first.ty.bytes()).max(1) };
        let fills_dword = first.offset.is_multiple_of(4)
            && members.get(..lanes as usize).is_some_and(|run| {
                run.iter().all(|piece| piece.ty == first.ty) && run[run.len() - 1].end() == first.offset + 4
            });
        let count = if fills_dword { lanes } else { 1 };
        pieces.push(if count > 1 { Piece { ty: first.ty.with_lanes(count), ..first } } else { first });
        members = &members[count as usize..];
    }
    pieces
}

fn fill_gaps(members: &[Piece], bytes: u64) -> Option<Rc<[Piece]>> {
    let mut pieces = Vec::with_capacity(members.len());
    let mut covered = 0u64;
    for member in members.iter().take_while(|member| member.end() <= bytes).map(Some).chain([None]) {
        let gap_end = member.map_or(bytes, |member| member.offset);
        while covered < gap_end {
            let size_log2 = covered.trailing_zeros().min((gap_end - covered).ilog2()).min(2);
            pieces.push(Piece { offset: covered, ty: Type::int(8 << size_log2) });
            covered += 1 << size_log2;
            if pieces.len() > MAX_PIECES {
                return None;
            }
        }
        pieces.extend(member);
        covered = member.map_or(covered, |member| member.end());
    }
    Some(pieces.into())
}

/// The bytes that belong to the run of bit fields that `field` is in, and that a write to it may therefore touch.
fn bit_field_run(program: &Program, field: FieldId) -> std::ops::Range<u64> {
    let class = &program[program[field].class];
    let layout = &class.layout;
    let class_end = layout.data_size.min(layout.non_virtual_size);
    if class.is_union() {
        return 0..class_end;
    }
    let (before, after) = class.fields.split_at(program[field].index as usize);
    let is_in_run = |other: &&FieldId| program[**other].width.is_some_and(|width| width > 0);
    let first = before.iter().rev().take_while(is_in_run).last().unwrap_or(&field);
    let next = after.iter().find(|other| !is_in_run(other));
    program[*first].offset()..next.map_or(class_end, |&next| program[next].offset())
}

fn access_unit(program: &Program, id: FieldId) -> (u64, BitRange) {
    let field = &program[id];
    let element = element_of(program, field.ty);
    let width = u64::from(field.width.unwrap_or(0).min(8 * element.bytes()));
    let needed = field.offset()..(field.bit_offset + width).div_ceil(8);
    let run = bit_field_run(program, id);
    let aligned_unit = |size: u64| {
        let start = needed.start / size * size;
        (start >= run.start && (needed.end..=run.end).contains(&(start + size)))
            .then_some(start..start + size)
    };
    let unit = [4, 2, 1, 8].into_iter().find_map(aligned_unit).unwrap_or(needed);
    let range = BitRange {
        unit: Type::int(8 * (unit.end - unit.start) as u32),
        first: (field.bit_offset - 8 * unit.start) as u8,
        width: width as u8,
        is_signed: element.is_signed(),
    };
    (unit.start, range)
}
