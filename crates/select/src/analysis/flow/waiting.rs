//! The blocks whose masks may hold lanes at one point of a function.
//!
//! Every edge has such a set, and deep nesting makes each as large as the depth. So they are sparse bit sets.

use smallvec::SmallVec;
use wavesmith_ir::Block;

/// A bit for each of 64 blocks in a row. At least one of them has a mask.
#[derive(Clone, Copy, Debug)]
struct Word {
    index: u32,
    /// The blocks that have a mask.
    masks: u64,
    /// Those whose mask covers.
    covering: u64,
}

/// Its words are in ascending order.
#[derive(Clone, Debug, Default)]
pub struct Waiting(SmallVec<[Word; 2]>);

fn bit(at: Block) -> u64 {
    1 << (at.0 % 64)
}

impl Waiting {
    fn find(&self, index: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&index, |word| word.index)
    }

    fn word(&self, index: u32) -> Word {
        self.find(index).map_or(Word { index, masks: 0, covering: 0 }, |place| self.0[place])
    }

    fn store(&mut self, word: Word) {
        match self.find(word.index) {
            Ok(place) => self.0[place] = word,
            Err(place) => self.0.insert(place, word),
        }
    }

    pub fn first(&self) -> Block {
        self.0.first().map_or(Block::NONE, |word| Block(64 * word.index + word.masks.trailing_zeros()))
    }

    pub fn remove_first(&mut self) {
        let word = &mut self.0[0];
        word.masks &= word.masks - 1;
        word.covering &= word.masks;
        if word.masks == 0 {
            self.0.remove(0);
        }
    }

    pub fn has(&self, at: Block) -> bool {
        self.word(at.0 / 64).masks & bit(at) != 0
    }

    pub fn covers(&self, at: Block) -> bool {
        self.word(at.0 / 64).covering & bit(at) != 0
    }

    pub fn set(&mut self, at: Block, covers: bool) {
        let Word { index, masks, covering } = self.word(at.0 / 64);
        let covering = if covers { covering | bit(at) } else { covering & !bit(at) };
        self.store(Word { index, masks: masks | bit(at), covering });
    }

    /// Adds the masks of another path. One that both have covers only if it does on both.
    pub fn join(&mut self, other: &Self) {
        for theirs in &other.0 {
            let own = self.word(theirs.index);
            let masks = own.masks | theirs.masks;
            let partial = own.masks & !own.covering | theirs.masks & !theirs.covering;
            self.store(Word { masks, covering: masks & !partial, ..own });
        }
    }

    /// The blocks that have a mask here and none in `other`, in order.
    pub fn missing_from(&self, other: &Self) -> SmallVec<[Block; 4]> {
        let mut missing = SmallVec::new();
        for word in &self.0 {
            let mut bits = word.masks & !other.word(word.index).masks;
            while bits != 0 {
                missing.push(Block(64 * word.index + bits.trailing_zeros()));
                bits &= bits - 1;
            }
        }
        missing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waiting(masks: &[(u32, bool)]) -> Waiting {
        let mut waiting = Waiting::default();
        masks.iter().for_each(|&(at, covers)| waiting.set(Block(at), covers));
        waiting
    }

    #[test]
    fn blocks_leave_in_order_across_words() {
        let mut set = waiting(&[(700, true), (63, true), (64, false)]);
        for at in [63, 64, 700] {
            assert_eq!(set.first(), Block(at));
            set.remove_first();
            assert!(!set.has(Block(at)) && !set.covers(Block(at)));
        }
        assert_eq!(set.first(), Block::NONE);
    }

    #[test]
    fn a_joined_mask_covers_unless_some_path_has_it_partly() {
        let one = waiting(&[(1, true), (2, true), (3, false), (200, true)]);
        let mut both = waiting(&[(1, true), (2, false), (3, true), (100, false)]);
        both.join(&one);
        assert_eq!([1, 2, 3, 100, 200].map(|at| both.covers(Block(at))), [true, false, false, false, true]);
        assert_eq!(both.missing_from(&one)[..], [Block(100)]);
    }
}
