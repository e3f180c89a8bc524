//! Finds all of a block's separators first. Then a column is cut from its lines with no search.

use osmia_records::cpu::with_wide_vectors;

use super::cells::{Cell, CellBytes, WINDOW, places_of};

/// The places can take four times the block's size.
const LARGEST_BLOCK: usize = 4 << 20;
/// A window's places are written this many at a time. The excess is overwritten by the next window's.
const AT_ONCE: usize = 8;

pub(super) struct Separators<'a> {
    records: &'a [Cell],
    /// Where each one lies, after an entry and before some that stand for none.
    places: Vec<u32>,
    /// For each record, how many come before it, and how many it has.
    own: Vec<(u32, u32)>,
}

impl<'a> Separators<'a> {
    /// `None` if the block is too large.
    pub fn find(source: CellBytes<'_>, records: &'a [Cell], separator: u8) -> Option<Self> {
        let bytes = Some(source.bytes).filter(|bytes| bytes.len() <= LARGEST_BLOCK)?;
        Some(with_wide_vectors(
            #[inline(always)]
            || {
                let (mut windows, mut total) = (vec![(0, 0); bytes.len() / WINDOW + 1], 0);
                for (index, window) in windows.iter_mut().enumerate() {
                    *window = (places_of(separator, &bytes[index * WINDOW..]), total);
                    total += window.0.count_ones();
                }
                let mut places = vec![0; 1 + total as usize + AT_ONCE];
                for (start, &(mut found, before)) in (0..).step_by(WINDOW).zip(&windows) {
                    for some in places[1 + before as usize..].as_chunks_mut::<AT_ONCE>().0 {
                        for place in some {
                            *place = start + found.trailing_zeros();
                            found &= found.wrapping_sub(1);
                        }
                        if found == 0 {
                            break;
                        }
                    }
                }
                let rank = |offset: usize| {
                    let (found, before) = windows[offset / WINDOW];
                    before + (found & ((1 << (offset % WINDOW)) - 1)).count_ones()
                };
                let mut own = vec![(0, 0); records.len()];
                for (own, record) in own.iter_mut().zip(records) {
                    *own = (rank(record.start()), rank(record.end()) - rank(record.start()));
                }
                Self { records, places, own }
            },
        ))
    }

    /// How many records have bytes and no separator.
    pub fn lone_fields(&self) -> u64 {
        self.records
            .iter()
            .zip(&self.own)
            .map(|(record, (_, count))| u64::from((*count == 0) & (record.size() > 0)))
            .sum()
    }

    /// Each record's field of this number, which is NULL if it has too few.
    pub fn column(&self, number: usize, takes_rest: bool) -> Vec<Cell> {
        let mut cells = vec![Cell::NULL; self.records.len()];
        let pairs = self.places.get(number..).unwrap_or_default();
        for ((cell, record), &(before, count)) in cells.iter_mut().zip(self.records).zip(&self.own) {
            if let Some(&[opening, closing]) = pairs.get(before as usize..).and_then(<[u32]>::first_chunk)
                && number <= count as usize
            {
                let start = if number == 0 { record.start() } else { opening as usize + 1 };
                *cell = Cell::new(
                    start,
                    if number == count as usize || takes_rest { record.end() } else { closing as usize },
                );
            }
        }
        cells
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_those_of_splitting_each_line() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let rarity = [2, 9, 100][rng.usize(..3)];
            let bytes: Vec<u8> =
                (0..rng.usize(..700)).map(|_| if rng.usize(..rarity) == 0 { b',' } else { b'x' }).collect();
            let mut cuts: Vec<_> = (0..2 * rng.usize(..9)).map(|_| rng.usize(..=bytes.len())).collect();
            cuts.sort_unstable();
            let records: Vec<_> = cuts.chunks(2).map(|cut| Cell::new(cut[0], cut[1])).collect();
            let (source, lines) = (CellBytes::new(&bytes), || cuts.chunks(2).map(|cut| &bytes[cut[0]..cut[1]]));
            let separators = Separators::find(source, &records, b',').unwrap();
            let lone = lines().filter(|line| !line.is_empty() && !line.contains(&b','));
            assert_eq!(separators.lone_fields(), lone.count() as u64);
            for (number, takes_rest) in (0..12).map(|number| (number, rng.bool())) {
                let parts = if takes_rest { number + 1 } else { usize::MAX };
                let split: Vec<_> = lines().map(|line| line.splitn(parts, |byte| *byte == b',').nth(number)).collect();
                let cells = separators.column(number, takes_rest);
                assert_eq!(cells.into_iter().map(|cell| source.get(cell)).collect::<Vec<_>>(), split);
            }
        }
    }
}
