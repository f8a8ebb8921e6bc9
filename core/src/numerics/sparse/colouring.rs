//! Groups the columns that one directional derivative can yield together.

use super::rows::Rows;
use alloc::vec::Vec;

/// How many entries of one colour are recovered before those of the next.
const TURN: usize = 512;

pub(super) struct Colouring {
    pub of_column: Vec<u32>,
    /// For each colour, where the rows of its derivative go: each row, and a position among the entries.
    targets: Vec<Vec<(u32, u32)>>,
    /// Like `targets`, for the entries that are read from their mirror images.
    mirrored: Vec<Vec<(u32, u32)>>,
    /// The rows in which the columns of a colour may collide. They are read from their mirror images.
    crowded: Vec<usize>,
    /// For each colour, the rows that have no entry of it, if they are the fewer.
    empty_rows: Vec<Option<Vec<usize>>>,
}

/// Gives each column the first colour that no other column in its rows has. The `crowded` rows do not
/// count, and the columns of the same numbers get a colour each.
pub(super) fn greedy(pattern: &Rows, crowded: &[usize]) -> Vec<u32> {
    const NONE: u32 = u32::MAX;
    let entries = pattern.entries().filter(|(row, _)| crowded.binary_search(row).is_err());
    let rows_of = Rows::new(pattern.cols(), pattern.rows(), entries.map(|(row, col)| (col, row)));
    let mut colours = vec![NONE; pattern.cols()];
    crowded.iter().zip(0..).for_each(|(&col, colour)| colours[col] = colour);
    // The last column that each colour was ruled out for.
    let mut ruled_out = vec![usize::MAX; pattern.cols()];
    // Every lower colour is in the row already, so a dense row costs no search.
    let mut first_free = vec![crowded.len(); pattern.rows()];
    for col in (0..pattern.cols()).filter(|col| crowded.binary_search(col).is_err()) {
        let rows = rows_of.row(col);
        let lowest = rows.iter().map(|&row| first_free[row]).max().unwrap_or(crowded.len());
        for &row in rows {
            let earlier = &pattern.row(row)[..pattern.row(row).partition_point(|&other| other < col)];
            if earlier.len() + crowded.len() > first_free[row] {
                earlier.iter().for_each(|&other| ruled_out[colours[other] as usize] = col);
            }
        }
        let colour = (lowest..ruled_out.len()).find(|&colour| ruled_out[colour] != col).unwrap_or(lowest);
        colours[col] = colour as u32;
        rows.iter().for_each(|&row| first_free[row] += usize::from(first_free[row] == colour));
    }
    colours
}

/// The rows that save more colours than they cost, if their columns are evaluated one by one.
pub(super) fn crowded_rows(pattern: &Rows) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..pattern.rows()).collect();
    rows.sort_by_key(|&row| core::cmp::Reverse(pattern.row(row).len()));
    let cost = |count: usize| count + rows.get(count).map_or(0, |&row| pattern.row(row).len());
    rows.truncate((0..=rows.len()).min_by_key(|&count| cost(count)).unwrap_or(0));
    rows.sort_unstable();
    rows
}

impl Colouring {
    pub fn general(pattern: &Rows) -> Self {
        Self::new(pattern, greedy(pattern, &[]), Vec::new()).with_empty_rows(pattern.rows())
    }

    /// For a symmetric matrix, whose pattern may hold one triangle only. A dense row costs one colour.
    pub fn symmetric(pattern: &Rows) -> Self {
        let (rows, cols) = (pattern.rows(), pattern.cols());
        assert!(rows == cols, "the pattern is {rows} × {cols}, but a Hessian is square");
        let whole = Rows::new(rows, cols, pattern.entries().flat_map(|(row, col)| [(row, col), (col, row)]));
        let crowded = crowded_rows(&whole);
        let mut colouring = Self::new(pattern, greedy(&whole, &crowded), crowded);
        // What the pattern leaves to symmetry is no missing entry.
        for (row, col) in whole.entries().filter(|&(row, col)| pattern.position(row, col).is_none()) {
            if colouring.crowded.binary_search(&row).is_err() {
                colouring.targets[colouring.of_column[col] as usize].push((row as u32, u32::MAX));
            }
        }
        colouring.with_empty_rows(rows)
    }

    fn new(pattern: &Rows, of_column: Vec<u32>, crowded: Vec<usize>) -> Self {
        let count = of_column.iter().max().map_or(0, |&last| last as usize + 1);
        let (mut targets, mut mirrored) = (vec![Vec::new(); count], vec![Vec::new(); count]);
        for ((row, col), position) in pattern.entries().zip(0..) {
            match crowded.binary_search(&row) {
                Ok(_) => mirrored[of_column[row] as usize].push((col as u32, position)),
                Err(_) => targets[of_column[col] as usize].push((row as u32, position)),
            }
        }
        Self { of_column, targets, mirrored, crowded, empty_rows: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.targets.len()
    }

    /// Copies the entries of the colours from `first` on out of their derivatives, `images`.
    pub fn recover(&self, first: usize, images: &[Vec<f64>], values: &mut [f64]) {
        let lanes = || (first..self.len()).zip(images);
        // The colours' entries are interleaved, so taking turns fills each part of `values` while it is in the cache.
        let longest = lanes().map(|(colour, _)| self.targets[colour].len()).max().unwrap_or(0);
        for start in (0..longest).step_by(TURN) {
            for (colour, image) in lanes() {
                for &(row, position) in self.targets[colour].iter().skip(start).take(TURN) {
                    if let Some(value) = values.get_mut(position as usize) {
                        *value = image[row as usize];
                    }
                }
            }
        }
        for (colour, image) in lanes() {
            for &(row, position) in &self.mirrored[colour] {
                values[position as usize] = image[row as usize];
            }
            match &self.empty_rows[colour] {
                Some(rows) => check_empty(rows.iter().copied(), image),
                None => check_empty(self.rows_without(colour, image.len()), image),
            }
        }
    }

    /// The rows that have no entry of a colour.
    fn rows_without(&self, colour: usize, rows: usize) -> impl Iterator<Item = usize> {
        let mut is_expected = vec![false; rows];
        let expected = self.targets[colour].iter().map(|&(row, _)| row as usize).chain(self.crowded.iter().copied());
        expected.for_each(|row| is_expected[row] = true);
        (0..rows).filter(move |&row| !is_expected[row])
    }

    fn with_empty_rows(mut self, rows: usize) -> Self {
        let listed =
            |colour: usize| (2 * self.targets[colour].len() >= rows).then(|| self.rows_without(colour, rows).collect());
        self.empty_rows = (0..self.len()).map(listed).collect();
        self
    }
}

fn check_empty(mut rows: impl Iterator<Item = usize>, image: &[f64]) {
    if let Some(row) = rows.find(|&row| image[row].abs() > 0.0) {
        panic!("row {row} of the derivative has an entry that the pattern lacks");
    }
}
