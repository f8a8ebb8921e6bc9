//! A set of entries, in compressed sparse rows.

use alloc::vec::Vec;
#[derive(PartialEq)]
pub(super) struct Rows {
    cols: usize,
    pub offsets: Vec<usize>,
    pub columns: Vec<usize>,
}

impl Rows {
    #[track_caller]
    pub fn new(rows: usize, cols: usize, entries: impl IntoIterator<Item = (usize, usize)>) -> Self {
        let mut entries: Vec<_> = entries.into_iter().collect();
        if let Some((row, col)) = entries.iter().find(|&&(row, col)| row >= rows || col >= cols) {
            panic!("({row}, {col}) is outside a {rows} × {cols} pattern");
        }
        entries.sort();
        entries.dedup();
        assert!(rows.max(cols).max(entries.len()) < u32::MAX as usize, "the pattern is too large");
        let mut offsets = vec![0; rows + 1];
        entries.iter().for_each(|&(row, _)| offsets[row + 1] += 1);
        (0..rows).for_each(|row| offsets[row + 1] += offsets[row]);
        Self { cols, offsets, columns: entries.iter().map(|&(_, col)| col).collect() }
    }

    pub fn rows(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn cols(&self) -> usize {
        self.cols
    }

    pub fn row(&self, row: usize) -> &[usize] {
        &self.columns[self.offsets[row]..self.offsets[row + 1]]
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.rows()).flat_map(|row| self.row(row).iter().map(move |&col| (row, col)))
    }

    pub fn position(&self, row: usize, col: usize) -> Option<usize> {
        Some(self.offsets[row] + self.row(row).binary_search(&col).ok()?)
    }
}
