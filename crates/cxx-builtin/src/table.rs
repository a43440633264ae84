//! A static table of text rows, sorted by their first word.

pub struct Table {
    pub text: &'static str,
    /// Where each row starts, and where the last ends.
    pub starts: &'static [u32],
}

impl Table {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn row(&self, index: usize) -> &'static str {
        &self.text[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    /// The index of the row whose first word is `name`.
    pub fn find(&self, name: &str) -> Option<usize> {
        let mut range = 0..self.len();
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            let word = self.row(middle).bytes().take_while(|&byte| byte != b' ');
            match word.cmp(name.bytes()) {
                std::cmp::Ordering::Less => range.start = middle + 1,
                std::cmp::Ordering::Greater => range.end = middle,
                std::cmp::Ordering::Equal => return Some(middle),
            }
        }
        None
    }
}
