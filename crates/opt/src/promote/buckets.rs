//! Items grouped by a small number, such as that of a block.

use std::ops::Range;

/// A counting sort, which keeps the order of the items within each bucket.
pub struct Buckets<T> {
    unsorted: Vec<(u32, T)>,
    pub items: Vec<T>,
    /// Where each bucket starts in `items`, and after the last bucket their count.
    starts: Vec<u32>,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self { unsorted: Vec::new(), items: Vec::new(), starts: Vec::new() }
    }
}

impl<T: Copy> Buckets<T> {
    #[inline]
    pub fn add(&mut self, bucket: u32, item: T) {
        self.unsorted.push((bucket, item));
    }

    /// Fills `count` buckets with what has been added since the last time.
    pub fn sort(&mut self, count: usize) {
        self.starts.clear();
        self.starts.resize(count + 1, 0);
        self.unsorted.iter().for_each(|&(bucket, _)| self.starts[bucket as usize] += 1);
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.items.clear();
        self.items.extend(self.unsorted.iter().map(|&(_, item)| item));
        for (bucket, item) in self.unsorted.drain(..).rev() {
            self.starts[bucket as usize] -= 1;
            self.items[self.starts[bucket as usize] as usize] = item;
        }
    }

    #[inline]
    pub fn range(&self, bucket: u32) -> Range<usize> {
        self.starts[bucket as usize] as usize..self.starts[bucket as usize + 1] as usize
    }

    #[inline]
    pub fn get(&self, bucket: u32) -> &[T] {
        &self.items[self.range(bucket)]
    }
}
