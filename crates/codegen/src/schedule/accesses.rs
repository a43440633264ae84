//! The order that memory and scheduling barriers impose on a region.
//!
//! What instructions share is divided into *buckets*: some for the alias classes of each memory, and one for each
//! kind of work that a barrier can hold back. Within a bucket, nothing passes a write.

use wavesmith_mir::{Alias, Inst, Kind, Marks, Payload, Work};

const GLOBAL: u32 = 1;
const LDS: u32 = 1 << Alias::BUCKETS;
const PRIVATE: u32 = 1 << (2 * Alias::BUCKETS);
const FIRST_WORK_BUCKET: usize = 3 * Alias::BUCKETS;
const ALL_CLASSES: u32 = (1 << Alias::BUCKETS) - 1;
const ALL_MEMORY: u32 = (1 << FIRST_WORK_BUCKET) - 1;

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Read,
    Write,
    /// It follows all that came before, but what comes later need not follow it.
    LateWrite,
}

#[derive(Default)]
struct Bucket {
    last_write: Option<u32>,
    reads: Vec<u32>,
    /// How many of the reads a late write follows. Late writes keep their own order, so the next follows them too.
    followed: usize,
}

#[derive(Default)]
pub struct Accesses {
    buckets: [Bucket; u32::BITS as usize],
    used: u32,
}

impl Accesses {
    pub fn start_region(&mut self) {
        while self.used != 0 {
            let bucket = &mut self.buckets[self.used.trailing_zeros() as usize];
            self.used &= self.used - 1;
            bucket.last_write = None;
            bucket.reads.clear();
            bucket.followed = 0;
        }
    }

    /// Notes what `inst`, of node `id`, does to memory. `follow` gets each node that has to come before.
    #[inline]
    pub fn add_memory(&mut self, inst: &Inst, id: u32, mut follow: impl FnMut(u32)) {
        let classes = || inst.alias.bucket().map_or(ALL_CLASSES, |bucket| 1 << bucket);
        let mut role = if inst.has(Marks::EFFECT) { Role::Write } else { Role::Read };
        let buckets = match inst.kind {
            _ if inst.has(Marks::ORDERED) => ALL_MEMORY,
            // A read that passed a write would need a copy of the whole tuple.
            Kind::ReadIndexed => PRIVATE,
            Kind::WriteIndexed => {
                role = Role::Write;
                PRIVATE
            }
            _ if !inst.kind.is_memory() || inst.has(Marks::INVARIANT) => return,
            // The program may not touch what it loads before it has waited.
            _ if inst.has(Marks::ASYNC) => {
                self.add(classes() * LDS, Role::LateWrite, id, &mut follow);
                ALL_CLASSES * GLOBAL
            }
            _ if inst.has(Marks::TO_LDS) => (ALL_CLASSES * GLOBAL) | (classes() * LDS),
            _ if inst.has(Marks::PRIVATE) => classes() * PRIVATE,
            Kind::Flat => classes() * (GLOBAL | LDS | PRIVATE),
            Kind::Lds => classes() * LDS,
            _ => classes() * GLOBAL,
        };
        self.add(buckets, role, id, &mut follow);
    }

    /// The same for the barriers that hold back some kinds of work.
    pub fn add_work(&mut self, inst: &Inst, id: u32, mut follow: impl FnMut(u32)) {
        let (work, role) = match inst.payload {
            Payload::MayCross(work) => (!work, Role::Write),
            _ => (Work::of(inst), Role::Read),
        };
        self.add(u32::from(work.bits()) << FIRST_WORK_BUCKET, role, id, &mut follow);
    }

    fn add(&mut self, mut buckets: u32, role: Role, id: u32, follow: &mut impl FnMut(u32)) {
        let mut previous = id;
        self.used |= buckets;
        while buckets != 0 {
            let bucket = &mut self.buckets[buckets.trailing_zeros() as usize];
            buckets &= buckets - 1;
            if let Some(write) = bucket.last_write.filter(|&write| write != previous && write != id) {
                follow(write);
                previous = write;
            }
            match role {
                Role::Read => bucket.reads.push(id),
                Role::Write => {
                    bucket.reads.drain(..).filter(|&read| read != id).for_each(&mut *follow);
                    bucket.last_write = Some(id);
                    bucket.followed = 0;
                }
                Role::LateWrite => {
                    bucket.reads[bucket.followed..].iter().copied().for_each(&mut *follow);
                    bucket.followed = bucket.reads.len();
                }
            }
        }
    }
}
