//! The places in memory that a function accesses more than once, or in every iteration of a loop.

use wavesmith_ir::{AccessFlags, Body, Opcode, Type};

use super::alias::ANY;
use super::merge::Site;
use crate::env::has_regular_elements;

/// A bit for each location.
pub type Set = u128;

/// A larger value would hold too many registers.
const MAX_BYTES: u32 = 16;

#[derive(Clone, Copy)]
pub struct Location {
    /// One of its accesses.
    pub site: Site,
    /// The type in which its value is carried.
    pub ty: Type,
    /// The least that its accesses claim.
    pub align_log2: u8,
    class: u8,
}

#[derive(Default)]
pub struct Locations {
    /// Sorted by [`key`].
    pub all: Vec<Location>,
    sorted_sites: Vec<Site>,
}

fn key(site: &Site) -> (u32, i64, u32) {
    (site.group, site.constant, site.bytes)
}

pub fn members(set: Set) -> impl Iterator<Item = usize> {
    let nonempty = |set: Set| Some(set).filter(|&set| set != 0);
    std::iter::successors(nonempty(set), move |set| nonempty(set & (set - 1)))
        .map(|set| set.trailing_zeros() as usize)
}

fn accessed_type(body: &Body, site: &Site) -> Type {
    let inst = &body[site.value];
    if inst.op == Opcode::Store { body[inst.args[2]].ty } else { inst.ty }
}

/// Whether value numbering and code motion leave it alone, since something may write its memory.
pub fn is_changeable_load(body: &Body, site: &Site) -> bool {
    let inst = &body[site.value];
    inst.op == Opcode::Load && !inst.access().flags.contains(AccessFlags::INVARIANT)
}

impl Locations {
    /// `is_repeated` says whether a load is in a loop that does not change its address.
    pub fn find(&mut self, body: &Body, sites: &[Site], is_repeated: impl Fn(&Site) -> bool) {
        let is_simple = |site: &&Site| {
            let inst = &body[site.value];
            let ty = accessed_type(body, site);
            let fits_param =
                site.bytes <= MAX_BYTES && has_regular_elements(ty) && !(ty.is_ptr() && ty.is_vector());
            matches!(inst.op, Opcode::Load | Opcode::Store) && inst.access().is_plain() && fits_param
        };
        self.sorted_sites.clear();
        self.sorted_sites.extend(sites.iter().filter(is_simple));
        self.sorted_sites.sort_unstable_by_key(key);

        let is_promising = |peers: &&[Site]| match peers {
            [only] => is_changeable_load(body, only) && is_repeated(only),
            _ => {
                let stores = peers.iter().filter(|site| body[site.value].op == Opcode::Store);
                stores.count() > 1 || peers.iter().any(|site| is_changeable_load(body, site))
            }
        };
        let promising = self.sorted_sites.chunk_by(|a, b| key(a) == key(b)).filter(is_promising);
        self.all.clear();
        self.all.extend(promising.take(Set::BITS as usize).map(|peers| Location {
            site: peers[0],
            ty: accessed_type(body, &peers[0]),
            align_log2: peers.iter().map(|site| body[site.value].access().align_log2).min().unwrap_or(0),
            class: body[peers[0].value].access().alias_class,
        }));
    }

    /// The location that a plain access covers exactly.
    pub fn index_of(&self, body: &Body, site: &Site) -> Option<usize> {
        let index = self.all.binary_search_by_key(&key(site), |location| key(&location.site)).ok()?;
        has_regular_elements(accessed_type(body, site)).then_some(index)
    }

    /// The locations that an access may touch.
    pub fn overlapping(&self, body: &Body, site: &Site) -> Set {
        let class = body[site.value].access().alias_class;
        let overlaps = |location: &Location| {
            let other = &location.site;
            if other.group == site.group {
                other.constant < site.constant + i64::from(site.bytes)
                    && site.constant < other.constant + i64::from(other.bytes)
            } else {
                class == location.class || class == ANY || location.class == ANY
            }
        };
        self.all.iter().rev().fold(0, |set, location| set << 1 | Set::from(overlaps(location)))
    }
}
