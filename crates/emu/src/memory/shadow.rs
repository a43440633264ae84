//! What a check remembers about each word of a region.

use std::sync::OnceLock;

const PAGE_LEN: usize = 1 << 12;

type Page<T> = OnceLock<Box<[T]>>;

/// A table that takes room only for the pages that are used, so a launch pays for what it touches.
pub(crate) struct Shadow<T> {
    len: usize,
    pages: OnceLock<Box<[Page<T>]>>,
}

impl<T: Default> Shadow<T> {
    pub fn new(len: usize) -> Self {
        Self { len, pages: OnceLock::new() }
    }

    /// The entry, if its page has been used.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&T> {
        self.pages.get()?.get(index / PAGE_LEN)?.get()?.get(index % PAGE_LEN)
    }

    #[inline]
    pub fn entry(&self, index: usize) -> &T {
        self.get(index).unwrap_or_else(|| self.first_use(index))
    }

    #[cold]
    fn first_use(&self, index: usize) -> &T {
        let pages =
            self.pages.get_or_init(|| (0..self.len.div_ceil(PAGE_LEN)).map(|_| Page::new()).collect());
        let page = || (0..self.len.min(PAGE_LEN)).map(|_| T::default()).collect();
        &pages[index / PAGE_LEN].get_or_init(page)[index % PAGE_LEN]
    }

    pub fn clear(&mut self) {
        self.pages.take();
    }
}
