//! Finds a pattern by sending NaN tangents, which get through even where a partial happens to be zero.
//!
//! It first finds which rows depend on each of a few blocks of columns, and then splits the blocks.
//! Blocks that share no row are split in the same evaluation, so a sparse matrix takes logarithmically many.
//! A dense row would keep all blocks apart, so that of a symmetric matrix is found as a column, and then left out.

use super::colouring::{crowded_rows, greedy};
use super::pattern::Pattern;
use super::rows::Rows;
use crate::numerics::linear_map::{LinearMap, Seeds};
use crate::runtime::scalar::rules::TRACER;
use alloc::vec::Vec;

/// Into how many parts a block is split.
const PARTS: usize = 4;

pub(crate) fn detect(map: &mut LinearMap<'_>, is_symmetric: bool) -> Pattern {
    let (cols, images) = map.apply(Seeds::groups(&[], 0, 0.0));
    let rows = images[0].len();
    let mut blocks = Rows::new(rows, cols.min(1), (0..rows).filter(|_| cols > 0).map(|row| (row, 0)));
    let mut size = PARTS;
    while size < cols {
        size *= PARTS;
    }
    let (mut known, mut is_known) = (Vec::new(), vec![false; rows.max(cols)]);
    while size > 1 {
        size /= PARTS;
        let crowded = if is_symmetric { crowded_rows(&blocks) } else { Vec::new() };
        for &col in &crowded {
            let groups: Vec<u32> = (0..cols).map(|other| u32::from(other != col)).collect();
            let (_, images) = map.apply_in(1, Seeds::groups(&groups, 0, TRACER));
            known.extend((0..rows).filter(|&row| images[0][row] != 0.0).flat_map(|row| [(row, col), (col, row)]));
            is_known[col] = true;
        }
        if !crowded.is_empty() {
            blocks = Rows::new(rows, blocks.cols(), blocks.entries().filter(|&(row, _)| !is_known[row]));
        }
        blocks = split(map, &blocks, &is_known[..cols], size);
    }
    Pattern::new(rows, cols, blocks.entries().chain(known))
}

/// Which rows depend on each block of `size` columns, given the same for `blocks` that are `PARTS` times as large.
fn split(map: &mut LinearMap<'_>, blocks: &Rows, is_known: &[bool], size: usize) -> Rows {
    let (colours, parts) = (greedy(blocks, &[]), is_known.len().div_ceil(size));
    let group_of = |part: usize| colours[part / PARTS] as usize * PARTS + part % PARTS;
    let group = |(col, &is_known): (usize, &bool)| if is_known { u32::MAX } else { group_of(col / size) as u32 };
    let groups: Vec<u32> = is_known.iter().enumerate().map(group).collect();
    let mut candidates = vec![Vec::new(); (0..parts).map(group_of).max().map_or(0, |last| last + 1)];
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
