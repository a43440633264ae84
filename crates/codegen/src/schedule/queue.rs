//! A priority queue of nodes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy)]
pub struct Entry {
    pub key: u32,
    pub node: usize,
}

/// How many of the first entries are kept in order.
const MOST_SORTED: usize = 16;

/// Gives the lowest key first, and among equal keys the earliest node. Both share a word, which compares at once.
///
/// Most entries leave soon after they come, and for those a short sorted list is cheaper than a heap.
#[derive(Default)]
pub struct Queue {
    /// The first entries, backwards. There are some unless the queue is empty.
    sorted: [u64; MOST_SORTED],
    sorted_len: usize,
    /// These all come after the sorted ones.
    later: BinaryHeap<Reverse<u64>>,
}

impl Queue {
    #[inline(always)]
    pub fn push(&mut self, key: u32, node: usize) {
        let word = u64::from(key) << 32 | node as u64;
        let len = self.sorted_len;
        if len >= MOST_SORTED || !self.later.is_empty() && word > self.sorted[0] {
            return self.push_beyond(word);
        }
        self.sorted_len += 1;
        insert(&mut self.sorted[..=len], word);
    }

    /// Adds an entry that makes the heap grow.
    #[inline(never)]
    fn push_beyond(&mut self, word: u64) {
        let last = self.sorted[0];
        self.later.push(Reverse(word.max(last)));
        if word < last {
            self.sorted.copy_within(1.., 0);
            insert(&mut self.sorted, word);
        }
    }

    #[inline(always)]
    pub fn peek(&self) -> Option<Entry> {
        let word = *self.sorted.get(self.sorted_len.wrapping_sub(1))?;
        Some(Entry { key: (word >> 32) as u32, node: word as u32 as usize })
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<Entry> {
        let first = self.peek()?;
        self.sorted_len -= 1;
        if self.sorted_len == 0 && !self.later.is_empty() {
            self.refill();
        }
        Some(first)
    }

    #[inline(never)]
    fn refill(&mut self) {
        self.sorted_len = self.later.len().min(MOST_SORTED / 2);
        for word in self.sorted[..self.sorted_len].iter_mut().rev() {
            Reverse(*word) = self.later.pop().expect("they have been counted");
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.sorted_len + self.later.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.sorted_len == 0
    }
}

/// Puts `word` among words that descend. The last of `words` is the free place.
#[inline(always)]
fn insert(words: &mut [u64], word: u64) {
    let mut place = words.len() - 1;
    while place > 0 && words[place - 1] < word {
        words[place] = words[place - 1];
        place -= 1;
    }
    words[place] = word;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_leave_in_order_however_many_wait() {
        let mut queue = Queue::default();
        let mut expected = std::collections::BTreeSet::new();
        for node in 0..1000 {
            let key = (node * 7919 % 101) as u32;
            queue.push(key, node);
            expected.insert((key, node));
            let leaving = if node % 100 == 99 { 70 } else { usize::from(node % 3 == 0) };
            for _ in 0..leaving {
                assert_eq!(queue.pop().map(|entry| (entry.key, entry.node)), expected.pop_first());
            }
            assert_eq!(queue.len(), expected.len());
        }
    }
}
