//! Finds a pattern by sending NaN tangents, which get through even where a partial happens to be zero.
//!
//! It first finds which rows depend on each of a few blocks of columns, and then splits the blocks.
//! Blocks that share no row are split in the same evaluation, so a sparse matrix takes logarithmically many.

use super::colouring::greedy;
use super::pattern::Pattern;
use super::rows::Rows;
use crate::numerics::linear_map::{LinearMap, Seeds};
use crate::runtime::scalar::rules::TRACER;
use alloc::vec::Vec;

/// Into how many parts a block is split.
const PARTS: usize = 4;

pub(crate) fn detect(map: &mut LinearMap<'_>) -> Pattern {
    let (cols, images) = map.apply(Seeds::groups(&[], 0, 0.0));
    let rows = images[0].len();
    let mut blocks = Rows::new(rows, cols.min(1), (0..rows).filter(|_| cols > 0).map(|row| (row, 0)));
    let mut size = PARTS;
    while size < cols {
        size *= PARTS;
    }
    while size > 1 {
        size /= PARTS;
        blocks = split(map, &blocks, cols, size);
    }
    Pattern::of(blocks)
}

/// Which rows depend on each block of `size` columns, given the same for `blocks` that are `PARTS` times as large.
fn split(map: &mut LinearMap<'_>, blocks: &Rows, cols: usize, size: usize) -> Rows {
    let (colours, parts) = (greedy(blocks, &[]), cols.div_ceil(size));
    let group_of = |part: usize| colours[part / PARTS] as usize * PARTS + part % PARTS;
    let groups: Vec<u32> = (0..cols).map(|col| group_of(col / size) as u32).collect();
    let mut candidates = vec![Vec::new(); groups.iter().max().map_or(0, |&last| last as usize + 1)];
    for (row, block) in blocks.entries() {
        (block * PARTS..parts.min((block + 1) * PARTS)).for_each(|part| candidates[group_of(part)].push((row, part)));
    }
    for first in (0..candidates.len()).step_by(map.width()) {
        let (_, images) = map.apply(Seeds::groups(&groups, first, TRACER));
        for (candidates, image) in candidates[first..].iter_mut().zip(images) {
            candidates.retain(|&(row, _)| image[row] != 0.0);
        }
    }
    Rows::new(blocks.rows(), parts, candidates.into_iter().flatten())
}
