//! The latest accesses to each word of a memory, or to each byte where a kernel tells bytes apart.

use rustc_hash::FxHashMap;

use super::caches::Manner;
use super::order::{Actor, Knowledge, Time};

pub(super) const PAGE_BYTES: usize = 1024;

/// The default is no access.
#[derive(Clone, Copy, Default)]
pub(super) struct Access {
    pub time: Time,
    pub actor: Actor,
    pub site: u32,
    pub manner: Manner,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Writes {
    pub plain: Access,
    pub atomic: Access,
    /// What a wave learns by reading the value with an atomic.
    pub released: Knowledge,
    /// The latest write is the plain one, and `released` does not mention it yet.
    pub is_pending: bool,
    /// An atomic has read it, so what look like plain stores may be atomic too.
    pub is_flag: bool,
}

/// The latest reads by two different waves, newest first. One of them is not by whichever wave writes next.
pub(super) type Reads = [Access; 2];

pub(super) struct Page {
    /// Each entry stands for 2 to this power bytes.
    pub shift: u32,
    pub reads: Vec<Reads>,
    /// Empty while the page has only had plain reads.
    pub writes: Vec<Writes>,
}

impl Page {
    fn refine(&mut self, shift: u32) {
        fn repeated<T: Copy>(entries: &[T], times: usize) -> Vec<T> {
            entries.iter().flat_map(|&entry| std::iter::repeat_n(entry, times)).collect()
        }
        self.reads = repeated(&self.reads, 1 << (self.shift - shift));
        self.writes = repeated(&self.writes, 1 << (self.shift - shift));
        self.shift = shift;
    }

    pub fn expect_writes(&mut self) {
        self.writes.resize(self.reads.len(), Writes::default());
    }
}

#[derive(Default)]
pub(super) struct History {
    pages: Vec<Page>,
    numbers: FxHashMap<u64, usize>,
    /// The last page that was asked for, and its place in `pages`.
    recent: Option<(u64, usize)>,
}

impl History {
    /// The page of `address`, with entries that are fine enough for `size` bytes there.
    #[inline]
    pub fn page(&mut self, address: u64, size: usize) -> &mut Page {
        let number = address / PAGE_BYTES as u64;
        let index = match self.recent {
            Some((recent, index)) if recent == number => index,
            _ => *self.numbers.entry(number).or_insert_with(|| {
                self.pages.push(Page {
                    shift: 2,
                    reads: vec![Reads::default(); PAGE_BYTES / 4],
                    writes: Vec::new(),
                });
                self.pages.len() - 1
            }),
        };
        self.recent = Some((number, index));
        let page = &mut self.pages[index];
        let shift = (address | size as u64).trailing_zeros();
        if shift < page.shift {
            page.refine(shift);
        }
        page
    }
}
