//! Tables of keywords, which find the usual spelling of one without looking for its end first.

use super::cursor::Cursor;
use super::window::{AT_END, Window};

/// Ends a chain of entries.
const END: u8 = u8::MAX;

#[derive(Clone, Copy)]
struct Entry<T> {
    /// The keyword and a space as a little-endian number, and a mask of those bytes.
    spelling: u128,
    mask: u128,
    len: u8,
    /// The next entry with the same hash.
    next: u8,
    meaning: T,
}

/// A hash table on the first three bytes. Where those are equal, the keyword that is listed first is found fastest.
pub struct Keywords<T, const N: usize> {
    first: [u8; 256],
    entries: [Entry<T>; N],
}

#[inline(always)]
const fn hash(spelling: u128) -> usize {
    ((spelling as u32).wrapping_mul(0x9e37_7900) >> 24) as usize
}

const fn spelling_of(word: &[u8]) -> u128 {
    let mut bytes = [0; 16];
    let (letters, rest) = bytes.split_at_mut(word.len());
    letters.copy_from_slice(word);
    rest[0] = b' ';
    u128::from_le_bytes(bytes)
}

#[inline(always)]
fn start_of(window: &Window) -> u128 {
    u128::from_le_bytes(*window.first_chunk().expect("a window is longer"))
}

impl<T: Copy, const N: usize> Keywords<T, N> {
    /// Each keyword has from 2 to 15 bytes.
    pub const fn new(list: [(&str, T); N]) -> Self {
        let mut first = [END; 256];
        let mut entries = [Entry { spelling: 0, mask: 0, len: 0, next: END, meaning: list[0].1 }; N];
        let mut index = N;
        while index > 0 {
            index -= 1;
            let (word, meaning) = list[index];
            let spelling = spelling_of(word.as_bytes());
            let mask = u128::MAX >> (8 * (15 - word.len()));
            entries[index] =
                Entry { spelling, mask, len: word.len() as u8, next: first[hash(spelling)], meaning };
            first[hash(spelling)] = index as u8;
        }
        Self { first, entries }
    }

    #[inline(always)]
    fn chain(&self, spelling: u128) -> Option<&Entry<T>> {
        self.entries.get(usize::from(self.first[hash(spelling)]))
    }

    pub fn find(&self, word: &[u8]) -> Option<T> {
        let [first, second, rest @ ..] = word else { return None };
        let third = rest.first().copied().unwrap_or(b' ');
        let mut entry = self.chain(u32::from_le_bytes([*first, *second, third, 0]).into())?;
        while entry.spelling.to_le_bytes()[..entry.len.into()] != *word {
            entry = self.entries.get(usize::from(entry.next))?;
        }
        Some(entry.meaning)
    }

    /// False if no keyword of three or more bytes comes next.
    #[inline(always)]
    pub fn may_come(&self, cursor: &Cursor) -> bool {
        let window = cursor.window();
        let start = start_of(window);
        let may_match = |entry: &Entry<T>| (entry.spelling ^ start) as u16 == 0 || entry.next != END;
        self.chain(start).is_some_and(may_match) || window[0] == AT_END[0]
    }

    /// Reads a keyword, if one comes.
    #[inline(always)]
    pub fn read(&self, cursor: &mut Cursor) -> Option<T> {
        let window = cursor.window();
        let start = start_of(window);
        match self.chain(start) {
            Some(entry) if start & entry.mask == entry.spelling => {
                cursor.pass_space(window, usize::from(entry.len % 16));
                Some(entry.meaning)
            }
            _ => self.read_any(cursor),
        }
    }

    #[inline(never)]
    fn read_any(&self, cursor: &mut Cursor) -> Option<T> {
        let word = cursor.peek_word();
        let meaning = self.find(word)?;
        cursor.resume(cursor.pos + word.len());
        Some(meaning)
    }
}
