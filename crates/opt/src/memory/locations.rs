//! The places in memory that a function accesses more than once, or in every iteration of a loop.

use std::ops::Range;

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
}

#[derive(Default)]
pub struct Locations {
    /// Sorted by [`key`].
    pub all: Vec<Location>,
    sorted_sites: Vec<Site>,
    /// The locations of each alias class.
    of_class: Vec<Set>,
    /// Where each group starts in `all`, and after the last group their count.
    group_starts: Vec<u8>,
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
        }));
        self.index(body);
    }

    fn index(&mut self, body: &Body) {
        self.of_class.clear();
        self.group_starts.clear();
        for (index, Location { site, .. }) in self.all.iter().enumerate() {
            let class = usize::from(body[site.value].access().alias_class);
            self.of_class.resize(self.of_class.len().max(class + 1), 0);
            self.of_class[class] |= 1 << index;
            self.group_starts.resize(site.group as usize + 1, index as u8);
        }
        self.group_starts.push(self.all.len() as u8);
    }

    /// The indices of the locations in a group.
    fn of_group(&self, group: u32) -> Range<usize> {
        match self.group_starts.get(group as usize..) {
            Some(&[start, end, ..]) => start.into()..end.into(),
            _ => 0..0,
        }
    }

    /// The location that a plain access covers exactly, if any, and the locations that it may touch.
    pub fn reached_by(&self, body: &Body, site: &Site) -> (Set, Set) {
        let of_class = |class: u8| self.of_class.get(usize::from(class)).copied().unwrap_or(0);
        let mut touched = match body[site.value].access().alias_class {
            ANY => first(self.all.len()),
            class => of_class(class) | of_class(ANY),
        };
        // Within its own group, the addresses tell.
        let group = self.of_group(site.group);
        touched &= !(first(group.end) ^ first(group.start));
        let is_far_below =
            |location: &Location| location.site.constant + i64::from(MAX_BYTES) <= site.constant;
        let mut own = 0;
        for index in group.start + self.all[group.clone()].partition_point(is_far_below)..group.end {
            let other = &self.all[index].site;
            if other.constant >= site.constant + i64::from(site.bytes) {
                break;
            }
            if site.constant < other.constant + i64::from(other.bytes) {
                touched |= 1 << index;
            }
            if key(other) == key(site) && has_regular_elements(accessed_type(body, site)) {
                own = 1 << index;
            }
        }
        (own, touched)
    }
}

/// The set of the first `count` locations.
fn first(count: usize) -> Set {
    !Set::MAX.unbounded_shl(count as u32)
}
