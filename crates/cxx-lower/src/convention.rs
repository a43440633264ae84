//! How clang passes arguments and results on AMD GPUs.
//!
//! A class that is trivial for calls goes in registers while the first sixteen last, and then by the address of a
//! private copy. In registers, one of at most eight bytes is packed into integers. A larger one goes as the members of
//! the LLVM struct that clang makes for it, where each byte of explicit padding takes a register too.

use std::rc::Rc;

use wavesmith_cxx_ast::{ClassFlags, ClassId, Program, Signature, Ty, TypeKind};
use wavesmith_ir::{Param, Type};

use crate::pieces::{Piece, Pieces};
use crate::types::{FLAT, PRIVATE, TABLE, deeper, element_of, stored, value_type};

const REGISTERS: u64 = 16;
const MAX_PACKED_BYTES: u64 = 8;
/// LLVM aligns no integer to more, and clang pads a struct's end as if an integer followed.
const MAX_INTEGER_ALIGN: u64 = 8;

#[derive(Clone, Debug)]
pub enum Passing {
    /// `void`, or an empty class.
    Ignored,
    /// A scalar, a vector or a reference.
    Direct(Param),
    /// A class, as these parts. The last may reach past its end, and an `i1` stands for a `bool`.
    Pieces(Rc<[Piece]>),
    /// The address of a class that the callee may not write, and so copies.
    Borrowed,
    /// The address of the object itself, as a pointer of this type.
    InPlace(Type),
}

/// In the IR, the address of the result comes first. Then come `this`, the VTT, the parameters, and the address of
/// the further arguments.
#[derive(Debug)]
pub struct Convention {
    pub result: Passing,
    pub has_this: bool,
    pub has_vtt: bool,
    pub parameters: Vec<Passing>,
    pub is_variadic: bool,
}

impl Passing {
    fn params(&self) -> Vec<Param> {
        let plain = |ty| Param { ty, ..Param::default() };
        match self {
            Self::Ignored => Vec::new(),
            Self::Direct(param) => vec![*param],
            Self::Pieces(pieces) => pieces.iter().map(|piece| plain(piece.ty)).collect(),
            Self::Borrowed => vec![plain(PRIVATE)],
            Self::InPlace(pointer) => vec![plain(*pointer)],
        }
    }
}

impl Convention {
    pub fn params(&self) -> Vec<Param> {
        let plain = |ty| Param { ty, ..Param::default() };
        let mut params = Vec::new();
        if let Passing::InPlace(pointer) = self.result {
            params.push(plain(pointer));
        }
        params.extend(self.has_this.then_some(plain(FLAT)));
        params.extend(self.has_vtt.then_some(plain(TABLE)));
        params.extend(self.parameters.iter().flat_map(Passing::params));
        params.extend(self.is_variadic.then_some(plain(FLAT)));
        params
    }

    pub fn results(&self) -> Vec<Type> {
        match self.result {
            Passing::InPlace(_) => Vec::new(),
            _ => self.result.params().iter().map(|param| param.ty).collect(),
        }
    }
}

pub struct Classifier<'a> {
    pub program: &'a Program,
    pub pieces: &'a mut Pieces,
    /// No other compiler's code will call or be called, so clang's waste need not be matched.
    pub whole_program: bool,
}

impl Classifier<'_> {
    pub fn convention(&mut self, signature: &Signature, has_this: bool, has_vtt: bool) -> Convention {
        let mut free = REGISTERS;
        let result = match self.classify(signature.result, &mut free) {
            Passing::Borrowed => Passing::InPlace(PRIVATE),
            // An object that knows its own address is built where it stays, which need not be private memory.
            Passing::InPlace(_) if self.whole_program => Passing::InPlace(FLAT),
            passing => passing,
        };
        let mut free = REGISTERS - 2 * (u64::from(has_this) + u64::from(has_vtt));
        let parameters = signature.parameters.iter().map(|&ty| self.classify(ty, &mut free)).collect();
        Convention { result, has_this, has_vtt, parameters, is_variadic: signature.is_variadic }
    }

    fn classify(&mut self, ty: Ty, free: &mut u64) -> Passing {
        let program = self.program;
        if ty.is_void() {
            return Passing::Ignored;
        }
        let Some(class) = program.class_of(ty) else {
            *free = free.saturating_sub(registers(program, ty));
            return Passing::Direct(direct_param(program, ty));
        };
        let size = program.size_of(ty);
        if !program[class].flags.contains(ClassFlags::TRIVIAL_FOR_CALLS) {
            return Passing::InPlace(PRIVATE);
        }
        if program[class].layout.is_empty || size == 0 {
            return Passing::Ignored;
        }
        if let Some(element) = single_element(program, ty) {
            return Passing::Pieces([Piece { offset: 0, ty: value_type(program, element) }].into());
        }
        if size <= MAX_PACKED_BYTES {
            *free = free.saturating_sub(size.div_ceil(4));
            let ty = if size <= 2 { Type::I16 } else { Type::I32 };
            return Passing::Pieces((0..size).step_by(4).map(|offset| Piece { offset, ty }).collect());
        }
        let Some(left) = free.checked_sub(registers(program, ty)) else { return Passing::Borrowed };
        *free = left;
        let pieces = if self.whole_program {
            self.pieces.covering(program, ty, size)
        } else {
            Some(llvm_struct(program, class, size).pieces.into())
        };
        pieces.map_or(Passing::Borrowed, Passing::Pieces)
    }
}

fn direct_param(program: &Program, ty: Ty) -> Param {
    let passed = value_type(program, ty);
    let is_narrow = passed.is_int() && !passed.is_vector() && passed.bits() < 32;
    let is_signed = element_of(program, ty).is_signed();
    Param {
        ty: passed,
        sign_extend: is_narrow && is_signed,
        zero_extend: is_narrow && !is_signed,
        ..Param::default()
    }
}

/// clang's estimate, which leaves out a class's bases.
fn registers(program: &Program, ty: Ty) -> u64 {
    match program[ty] {
        TypeKind::Vector(vector) if vector.element.bytes() == 2 => u64::from(vector.lanes).div_ceil(2),
        TypeKind::Vector(vector) => u64::from(vector.element.bytes().div_ceil(4) * u32::from(vector.lanes)),
        TypeKind::Class(class) => {
            deeper(|| program[class].fields.iter().map(|&field| registers(program, program[field].ty)).sum())
        }
        _ => program.size_of(ty).div_ceil(4),
    }
}

fn is_empty(program: &Program, ty: Ty) -> bool {
    let class = program.class_of(program.innermost_element(ty));
    program.size_of(ty) == 0 || class.is_some_and(|class| program[class].layout.is_empty)
}

/// The one scalar or vector that a class holds and that fills it, if there is such a thing.
pub fn single_element(program: &Program, ty: Ty) -> Option<Ty> {
    let mut class = program.class_of(ty)?;
    loop {
        let data = &program[class];
        let mut bases = data.bases.iter().filter(|base| !program[base.class].layout.is_empty);
        let mut fields = data.fields.iter().map(|&field| &program[field]).filter(|field| {
            let takes_no_room =
                program.size_of(field.ty) == 0 || field.no_unique_address && is_empty(program, field.ty);
            !field.is_unnamed_bit_field() && !takes_no_room
        });
        class = match (bases.next(), fields.next()) {
            _ if bases.next().is_some() || fields.next().is_some() => return None,
            (Some(base), None) => base.class,
            (None, Some(field)) => {
                let mut element = field.ty;
                while let TypeKind::Array(inner, 1) = program[element] {
                    element = inner;
                }
                match program.class_of(element) {
                    Some(inner) => inner,
                    None if program.is_aggregate(element) => return None,
                    None => return (program.size_of(element) == program.size_of(ty)).then_some(element),
                }
            }
            _ => return None,
        };
    }
}

/// A member of an LLVM struct, or the whole.
#[derive(Default)]
struct Member {
    offset: u64,
    size: u64,
    align: u64,
    pieces: Vec<Piece>,
}

fn llvm_type(program: &Program, ty: Ty) -> Member {
    let size = program.size_of(ty);
    match program[ty] {
        TypeKind::Class(class) => deeper(|| llvm_struct(program, class, size)),
        TypeKind::Array(element, count) => {
            let each = deeper(|| llvm_type(program, element));
            let copies = (0..count)
                .flat_map(|index| each.pieces.iter().map(move |piece| piece.moved(index * each.size)));
            Member { offset: 0, size, align: each.align, pieces: copies.collect() }
        }
        _ => {
            let pieces = vec![Piece { offset: 0, ty: stored(value_type(program, ty)) }];
            let limit = if program.vector(ty).is_some() { u64::MAX } else { MAX_INTEGER_ALIGN };
            Member { offset: 0, size, align: limit.min(program.align_of(ty).into()), pieces }
        }
    }
}

fn bytes(range: std::ops::Range<u64>) -> impl Iterator<Item = Piece> {
    range.map(|offset| Piece { offset, ty: Type::I8 })
}

fn fits_aligned_integer(start: u64, end: u64) -> bool {
    let size = (end - start).next_power_of_two();
    size <= MAX_INTEGER_ALIGN && start.is_multiple_of(size)
}

/// The storage of bit fields that take these bytes, and that may grow up to `limit`.
fn bit_field_storage(start: u64, end: u64, limit: u64) -> Member {
    let size = (end - start).next_power_of_two();
    if size > end - start && (start + size > limit || !start.is_multiple_of(size.min(MAX_INTEGER_ALIGN))) {
        return Member {
            offset: start,
            size: end - start,
            align: 1,
            pieces: bytes(0..end - start).collect(),
        };
    }
    Member {
        offset: start,
        size,
        align: size.min(MAX_INTEGER_ALIGN),
        pieces: vec![Piece { offset: 0, ty: Type::int(8 * size as u32) }],
    }
}

fn llvm_members(program: &Program, class: ClassId) -> Vec<Member> {
    let class = &program[class];
    let mut members = Vec::new();
    for (base, &offset) in class.bases.iter().zip(&class.layout.base_offsets) {
        let layout = &program[base.class].layout;
        if !layout.is_empty {
            members.push(Member {
                offset,
                ..deeper(|| llvm_struct(program, base.class, layout.non_virtual_size))
            });
        }
    }
    let mut fields =
        class.fields.iter().map(|&field| &program[field]).filter(|field| field.width != Some(0)).peekable();
    while let Some(field) = fields.next() {
        let Some(width) = field.width else {
            if !is_empty(program, field.ty) {
                members.push(Member { offset: field.offset(), ..llvm_type(program, field.ty) });
            }
            continue;
        };
        // Bit fields share their storage if they share a byte, or if together they fit an aligned integer.
        let start = field.offset();
        let mut end_bit = field.bit_offset + u64::from(width);
        while let Some(next) = fields.peek().filter(|_| !class.is_union())
            && let Some(next_end) = next.width.map(|width| next.bit_offset + u64::from(width))
            && (next.bit_offset < end_bit.next_multiple_of(8)
                || fits_aligned_integer(start, next_end.div_ceil(8)))
        {
            end_bit = next_end;
            fields.next();
        }
        let limit = fields
            .peek()
            .filter(|_| !class.is_union())
            .map_or(class.layout.non_virtual_size, |next| next.offset());
        members.push(bit_field_storage(start, end_bit.div_ceil(8), limit));
    }
    if class.is_union() {
        let best = members.into_iter().rev().max_by_key(|member| (member.align, member.size));
        return best.into_iter().collect();
    }
    members.sort_by_key(|member| member.offset);
    members
}

fn llvm_struct(program: &Program, class: ClassId, size: u64) -> Member {
    let members = llvm_members(program, class);
    let natural = members.iter().map(|member| member.align).max().unwrap_or(1);
    let is_packed = !size.is_multiple_of(natural)
        || !program[class].layout.non_virtual_size.is_multiple_of(natural)
        || members.iter().any(|member| member.offset % member.align != 0);
    let mut pieces = Vec::new();
    let mut end = 0u64;
    for member in members.iter().chain([&Member {
        offset: size,
        align: natural.min(MAX_INTEGER_ALIGN),
        ..Member::default()
    }]) {
        if member.offset != end.next_multiple_of(if is_packed { 1 } else { member.align }) {
            pieces.extend(bytes(end..member.offset));
        }
        pieces.extend(member.pieces.iter().map(|piece| piece.moved(member.offset)));
        end = member.offset + member.size;
    }
    Member { offset: 0, size, align: if is_packed { 1 } else { natural }, pieces }
}
