//! A static table of text rows, sorted by their first word.

pub struct Table {
    pub text: &'static str,
    /// Where each row starts, and where the last ends.
    pub starts: &'static [u32],
}

impl Table {
    /// A row's first word and the rest.
    fn row(&self, index: usize) -> (&'static str, &'static str) {
        let row = &self.text[self.starts[index] as usize..self.starts[index + 1] as usize];
        row.split_once(' ').unwrap_or((row, ""))
    }

    pub fn rows(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        (0..self.starts.len() - 1).map(|index| self.row(index))
    }

    /// The rows whose first word is `name`, in the order in which they were written.
    pub fn find(&self, name: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
        let firsts = &self.starts[..self.starts.len() - 1];
        let start =
            firsts.partition_point(|&start| self.text[start as usize..].split(' ').next() < Some(name));
        (start..firsts.len()).map(|index| self.row(index)).take_while(move |row| row.0 == name)
    }
}
