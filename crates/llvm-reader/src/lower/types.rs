//! LLVM's types, interned by structure, with the AMDGPU data layout.

use rustc_hash::FxHashMap;
use wavesmith_ir::{Kind, Type};

/// How deeply types and constants may nest, which bounds every recursion over them.
pub const MAX_DEPTH: u32 = 128;

/// A type that `ir` has too, or else an aggregate or one of the markers below, whose `ir` is void.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Ty {
    pub ir: Type,
    compound: u32,
}

const FIRST_AGGREGATE: u32 = 5;
/// Larger than any address space can hold, and small enough that layout cannot overflow.
const MAX_SIZE: u64 = 1 << 56;

impl Ty {
    pub const VOID: Self = Self::marker(0);
    pub const LABEL: Self = Self::marker(1);
    pub const METADATA: Self = Self::marker(2);
    /// Has no size or values here: opaque structs, functions and `fp128`.
    pub const OPAQUE: Self = Self::marker(3);
    /// Is past one of the limits. Only a use of it is an error.
    pub const OVERSIZED: Self = Self::marker(4);

    const fn marker(compound: u32) -> Self {
        Self { ir: Type::VOID, compound }
    }

    #[inline]
    pub fn is_aggregate(self) -> bool {
        self.compound >= FIRST_AGGREGATE
    }

    /// Whether it is a scalar or a vector.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.ir != Type::VOID
    }

    #[inline]
    pub fn is_sized(self) -> bool {
        self.is_plain() || self.is_aggregate()
    }
}

impl From<Type> for Ty {
    #[inline]
    fn from(ir: Type) -> Self {
        Self { ir, compound: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Member {
    pub ty: Ty,
    pub offset: u64,
    /// How many scalars and vectors lie before it in the aggregate.
    pub first_leaf: u64,
}

enum Shape {
    Array(Ty),
    Struct(Vec<Member>),
}

struct Aggregate {
    shape: Shape,
    len: u64,
    size: u64,
    align: u32,
    leaves: u64,
    depth: u32,
}

#[derive(Default)]
pub struct Types {
    aggregates: Vec<Aggregate>,
    arrays: FxHashMap<(Ty, u64), Ty>,
    /// Ordinary structs, then packed ones.
    structs: [FxHashMap<Vec<Ty>, Ty>; 2],
    barrier: Option<Ty>,
}

impl Types {
    /// So that `ir` can hold an integer even when it is rounded up to whole words.
    pub const MAX_INT_BITS: u32 = Type::MAX_INT_BITS & !63;

    /// What a type that is [`Ty::OVERSIZED`] goes past.
    pub fn limits() -> String {
        format!(
            "a type is at most {MAX_DEPTH} deep and has at most 2^{} bytes, {} lanes or dwords a vector and {} bits an integer",
            MAX_SIZE.ilog2(),
            Type::MAX_LANES,
            Self::MAX_INT_BITS
        )
    }

    pub fn clear(&mut self) {
        self.aggregates.clear();
        self.arrays.clear();
        self.barrier = None;
        self.structs.iter_mut().for_each(FxHashMap::clear);
    }

    fn get(&self, ty: Ty) -> Option<&Aggregate> {
        self.aggregates.get(ty.compound.checked_sub(FIRST_AGGREGATE)? as usize)
    }

    fn add(&mut self, aggregate: Aggregate) -> Ty {
        if aggregate.size > MAX_SIZE || aggregate.depth > MAX_DEPTH {
            return Ty::OVERSIZED;
        }
        self.aggregates.push(aggregate);
        Ty::marker(FIRST_AGGREGATE + self.aggregates.len() as u32 - 1)
    }

    fn depth(&self, ty: Ty) -> u32 {
        self.get(ty).map_or(0, |aggregate| aggregate.depth)
    }

    /// `iN`, if `ir` can hold it.
    pub fn integer(bits: u64) -> Option<Ty> {
        (1..=u64::from(Self::MAX_INT_BITS)).contains(&bits).then(|| Type::int(bits as u32).into())
    }

    /// `<lanes x element>`, if `ir` can hold it.
    pub fn vector(element: Ty, lanes: u64) -> Option<Ty> {
        // Passes may see any vector as one of dwords.
        let fits = (1..=u64::from(Type::MAX_LANES / element.ir.dwords().max(1))).contains(&lanes);
        (fits && element.is_plain() && !element.ir.is_vector())
            .then(|| element.ir.with_lanes(lanes as u32).into())
    }

    pub fn array(&mut self, element: Ty, len: u64) -> Ty {
        if !element.is_sized() {
            return if element == Ty::OVERSIZED { element } else { Ty::OPAQUE };
        }
        if let Some(&known) = self.arrays.get(&(element, len)) {
            return known;
        }
        let ty = self.add(Aggregate {
            shape: Shape::Array(element),
            len,
            size: self.size(element).saturating_mul(len),
            align: self.align(element),
            leaves: self.leaf_count(element).saturating_mul(len),
            depth: self.depth(element) + 1,
        });
        self.arrays.insert((element, len), ty);
        ty
    }

    pub fn structure(&mut self, fields: &[Ty], packed: bool) -> Ty {
        if let Some(&known) = self.structs[usize::from(packed)].get(fields) {
            return known;
        }
        let mut size = 0u64;
        let mut align = 1;
        let mut leaves = 0;
        let mut depth = 0;
        let mut members = Vec::with_capacity(fields.len());
        for &ty in fields {
            if ty == Ty::OVERSIZED || size > MAX_SIZE {
                return Ty::OVERSIZED;
            } else if !ty.is_sized() {
                return Ty::OPAQUE;
            }
            if !packed {
                size = size.next_multiple_of(self.align(ty).into());
                align = align.max(self.align(ty));
            }
            members.push(Member { ty, offset: size, first_leaf: leaves });
            size += self.size(ty);
            leaves += self.leaf_count(ty);
            depth = depth.max(self.depth(ty) + 1);
        }
        let len = fields.len() as u64;
        let size = size.next_multiple_of(align.into());
        let ty = self.add(Aggregate { shape: Shape::Struct(members), len, size, align, leaves, depth });
        self.structs[usize::from(packed)].insert(fields.to_vec(), ty);
        ty
    }

    /// A token carries nothing that we need, so it is a struct with no members.
    pub fn token(&mut self) -> Ty {
        self.structure(&[], false)
    }

    /// `target("NAME", …)`, of which there is one that we know.
    pub fn of_target(&mut self, name: &[u8]) -> Option<Ty> {
        if name != b"amdgcn.named.barrier" {
            return None;
        }
        if self.barrier.is_none() {
            let shape = Shape::Struct(Vec::new());
            let size = wavesmith_ir::Global::BARRIER_BYTES.into();
            self.barrier = Some(self.add(Aggregate { shape, len: 0, size, align: 4, leaves: 0, depth: 1 }));
        }
        self.barrier
    }

    /// Whether it is a named barrier, or an aggregate that starts with one.
    pub fn is_barriers(&self, ty: Ty) -> bool {
        let mut firsts = std::iter::successors(Some(ty), |&ty| self.member(ty, 0).map(|first| first.ty));
        self.barrier.is_some_and(|barrier| firsts.any(|ty| ty == barrier))
    }

    /// The distance between two neighbours in an array.
    #[inline]
    pub fn size(&self, ty: Ty) -> u64 {
        match self.get(ty) {
            Some(aggregate) => aggregate.size,
            None => {
                let mask = plain_align(ty.ir) - 1;
                u64::from((ty.ir.bytes() + mask) & !mask)
            }
        }
    }

    #[inline]
    pub fn align(&self, ty: Ty) -> u32 {
        self.get(ty).map_or_else(|| plain_align(ty.ir), |aggregate| aggregate.align)
    }

    /// How many scalars and vectors a value of this type splits into.
    pub fn leaf_count(&self, ty: Ty) -> u64 {
        self.get(ty).map_or(u64::from(ty.is_plain()), |aggregate| aggregate.leaves)
    }

    /// The number of an aggregate's members or a vector's lanes.
    pub fn len(&self, ty: Ty) -> u64 {
        self.get(ty).map_or(ty.ir.lanes().into(), |aggregate| aggregate.len)
    }

    /// The element of an array or a vector.
    pub fn element(&self, ty: Ty) -> Option<Ty> {
        match self.get(ty) {
            Some(Aggregate { shape: Shape::Array(element), .. }) => Some(*element),
            Some(_) => None,
            None => ty.is_plain().then(|| ty.ir.element().into()),
        }
    }

    pub fn member(&self, ty: Ty, index: u64) -> Option<Member> {
        let aggregate = self.get(ty).filter(|aggregate| index < aggregate.len)?;
        Some(match &aggregate.shape {
            &Shape::Array(ty) => {
                Member { ty, offset: self.size(ty) * index, first_leaf: self.leaf_count(ty) * index }
            }
            Shape::Struct(members) => members[index as usize],
        })
    }

    /// Visits the type and byte offset of each scalar and vector in `ty`.
    pub fn each_leaf(&self, ty: Ty, offset: u64, visit: &mut dyn FnMut(Type, u64)) {
        if ty.is_plain() {
            visit(ty.ir, offset);
        } else if self.leaf_count(ty) != 0 {
            for member in (0..).map_while(|index| self.member(ty, index)) {
                self.each_leaf(member.ty, offset + member.offset, visit);
            }
        }
    }

    /// The type as LLVM writes it, with a struct's members left out.
    pub fn name(&self, ty: Ty) -> String {
        match (self.get(ty), ty) {
            (Some(Aggregate { shape: Shape::Array(element), len, .. }), _) => {
                format!("[{len} x {}]", self.name(*element))
            }
            (Some(aggregate), _) => format!("{{ {} members }}", aggregate.len),
            (None, Ty::LABEL) => "label".into(),
            (None, Ty::METADATA) => "metadata".into(),
            (None, Ty::OPAQUE | Ty::OVERSIZED) => "opaque".into(),
            _ if ty.ir.is_vector() => format!("<{} x {}>", ty.ir.lanes(), self.name(ty.ir.element().into())),
            _ => match (ty.ir.kind(), ty.ir.element_bits()) {
                (Kind::Ptr, _) if ty.ir.space().0 == 0 => "ptr".into(),
                (Kind::Ptr, _) => format!("ptr addrspace({})", ty.ir.space().0),
                (Kind::BFloat, _) => "bfloat".into(),
                (Kind::Float, 16) => "half".into(),
                (Kind::Float, 32) => "float".into(),
                (Kind::Float, _) => "double".into(),
                _ => ty.ir.to_string(),
            },
        }
    }
}

/// Everything is aligned to its size, rounded up to a power of two, except integers past 64 bits.
#[inline]
fn plain_align(ty: Type) -> u32 {
    let natural = ty.bytes().next_power_of_two();
    if ty.is_int() && !ty.is_vector() { natural.min(8) } else { natural }
}

/// The spaces that no GPU has all behave alike, so the largest numbers can share one.
pub fn space_numbered(number: u64) -> wavesmith_ir::Space {
    wavesmith_ir::Space(u8::try_from(number).unwrap_or(u8::MAX))
}
