//! Values that have been found and not yet read.

use std::ops::Range;

use arrow::buffer::{BooleanBuffer, NullBuffer};
use osmia_records::Block;
use osmia_records::cpu::with_wide_vectors;

use crate::wide::{LANES, LaneSet, Views, Words};

/// Where a value lies in its [`CellBytes`], which is shorter than 4 GiB.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Cell {
    start: u32,
    end: u32,
}

impl Cell {
    /// Lies outside every source.
    pub const NULL: Self = Self { start: u32::MAX, end: u32::MAX };

    #[inline]
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn start(self) -> usize {
        self.start as usize
    }

    #[inline]
    pub fn end(self) -> usize {
        self.end as usize
    }

    #[inline]
    pub fn size(self) -> usize {
        self.end() - self.start()
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start()..self.end()
    }
}

/// The bytes that cells lie in. [`Block::SLACK`] more follow the last.
#[derive(Clone, Copy)]
pub(super) struct CellBytes<'a> {
    pub bytes: &'a [u8],
}

impl<'a> CellBytes<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes }
    }

    /// `None` for NULL.
    #[inline]
    pub fn get(self, cell: Cell) -> Option<&'a [u8]> {
        self.bytes.get(cell.range())
    }

    /// Empty for NULL.
    #[inline]
    pub fn of(self, cell: Cell) -> &'a [u8] {
        self.get(cell).unwrap_or_default()
    }

    /// `None` for NULL, and for bytes that are not UTF-8.
    #[inline]
    pub fn text(self, cell: Cell) -> Option<&'a str> {
        simdutf8::basic::from_utf8(self.get(cell)?).ok()
    }

    /// A copy of the cells' bytes, so that keeping a few rows doesn't keep their whole block.
    pub fn views(self, cells: &[Cell]) -> Views {
        with_wide_vectors(
            #[inline(always)]
            || {
                Views::new(
                    Words { data: self.bytes },
                    cells.len(),
                    #[inline(always)]
                    |rows| {
                        let [mut starts, mut ends] = [[0; LANES]; 2];
                        for ((start, end), cell) in starts.iter_mut().zip(&mut ends).zip(&cells[rows]) {
                            let kept = if cell.start == Cell::NULL.start { 0 } else { u32::MAX };
                            (*start, *end) = (cell.start & kept, cell.end & kept);
                        }
                        [starts, ends]
                    },
                    nulls(cells),
                )
            },
        )
    }

    /// A copy of the cells in which `write` has put something else for each one's bytes.
    pub fn rewrite(self, cells: &[Cell], mut write: impl FnMut(&[u8], &mut Vec<u8>)) -> Rewritten {
        let mut bytes =
            Vec::with_capacity(cells.iter().map(|cell| cell.size()).sum::<usize>() + cells.len() + Block::SLACK);
        let rewrite = |cell: &Cell| {
            let Some(old) = self.get(*cell) else { return Cell::NULL };
            let start = bytes.len();
            write(old, &mut bytes);
            Cell::new(start, bytes.len())
        };
        let cells = cells.iter().map(rewrite).collect();
        bytes.extend([0; Block::SLACK]);
        Rewritten { bytes, cells }
    }
}

pub(super) struct Rewritten {
    pub bytes: Vec<u8>,
    pub cells: Vec<Cell>,
}

impl Rewritten {
    /// The copy if there is one, or else the originals.
    pub fn or<'a>(copy: &'a Option<Self>, source: CellBytes<'a>, cells: &'a [Cell]) -> (CellBytes<'a>, &'a [Cell]) {
        copy.as_ref().map_or((source, cells), |copy| (CellBytes::new(&copy.bytes), copy.cells.as_slice()))
    }
}

/// Among the first [`LANES`] cells.
#[inline(always)]
fn passing(cells: &[Cell], test: impl Fn(Cell) -> bool) -> LaneSet {
    match cells.first_chunk() {
        Some(group) => LaneSet::passing(group, test),
        None => LaneSet(cells.iter().rev().fold(0, |bits, cell| bits << 1 | u64::from(test(*cell)))),
    }
}

/// Among the first [`LANES`] cells. NULL has the size 0.
#[inline(always)]
pub(super) fn of_size(cells: &[Cell], size: usize) -> LaneSet {
    passing(cells, |cell| cell.end - cell.start == size as u32)
}

/// Those of the first [`LANES`] cells that are not NULL.
#[inline(always)]
pub(super) fn present(cells: &[Cell]) -> LaneSet {
    passing(cells, |cell| cell.start != Cell::NULL.start)
}

#[inline(always)]
pub(super) fn nulls(cells: &[Cell]) -> Option<NullBuffer> {
    let mut words = Vec::with_capacity(cells.len().div_ceil(LANES));
    for group in cells.chunks(LANES) {
        words.push(present(group).0);
    }
    Some(NullBuffer::new(BooleanBuffer::new(words.into(), 0, cells.len()))).filter(|nulls| nulls.null_count() > 0)
}

/// Hands `part` each stretch of `cell` between separators, for as long as it returns true.
#[inline]
pub(super) fn split(bytes: &[u8], cell: Cell, separator: u8, mut part: impl FnMut(Cell) -> bool) {
    let (mut start, mut window) = (cell.start(), cell.start());
    while window < cell.end() {
        let within_cell = u64::MAX >> (WINDOW - WINDOW.min(cell.end() - window));
        let mut found = places_of(separator, &bytes[window..]) & within_cell;
        while found != 0 {
            let end = window + found.trailing_zeros() as usize;
            if !part(Cell::new(start, end)) {
                return;
            }
            start = end + 1;
            found &= found - 1;
        }
        window += WINDOW;
    }
    part(Cell::new(start, cell.end()));
}

pub(super) const WINDOW: usize = u64::BITS as usize;

/// A bit for each of the first [`WINDOW`] bytes. Fields are short, so one such mask beats a search for each of them.
#[inline(always)]
pub(super) fn places_of(wanted: u8, bytes: &[u8]) -> u64 {
    let Some(window) = bytes.first_chunk::<WINDOW>() else {
        return bytes.iter().rev().fold(0, |places, byte| places << 1 | u64::from(*byte == wanted));
    };
    LaneSet::passing(window, |byte| byte == wanted).0
}
