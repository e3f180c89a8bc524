//! Finds all of a block's separators first. Then a column is cut from its lines with no branch on their contents.

use std::hint::select_unpredictable;

use osmia_records::cpu::with_wide_vectors;

use super::cells::{Cell, CellBytes, WINDOW, places_of};

/// The places can take four times the block's size.
const LARGEST_BLOCK: usize = 4 << 20;
/// A window's places are written this many at a time. The excess is overwritten by the next window's.
const AT_ONCE: usize = 8;

pub(super) struct Separators<'a> {
    records: &'a [Cell],
    /// Where each one lies. There is at least one entry more.
    places: Vec<u32>,
    /// For each record, the index of its first in `places`, and how many it has.
    own: Vec<(u32, u32)>,
}

impl<'a> Separators<'a> {
    /// `None` if the block is too large.
    pub fn find(source: CellBytes<'_>, records: &'a [Cell], separator: u8) -> Option<Self> {
        let bytes = Some(source.bytes).filter(|bytes| bytes.len() <= LARGEST_BLOCK)?;
        Some(with_wide_vectors(
            #[inline(always)]
            || {
                let (mut places, mut windows) = (Vec::with_capacity(bytes.len() / 8), Vec::new());
                for start in (0..=bytes.len()).step_by(WINDOW) {
                    let (mut found, before) = (places_of(separator, &bytes[start..]), places.len());
                    windows.push((found, before as u32));
                    let end = before + found.count_ones() as usize;
                    while places.len() <= end {
                        let mut next = [0; AT_ONCE];
                        for place in &mut next {
                            *place = start as u32 + found.trailing_zeros();
                            found &= found.wrapping_sub(1);
                        }
                        places.extend_from_slice(&next);
                    }
                    places.truncate(end);
                }
                places.push(0);
                let rank = |offset: usize| {
                    let (found, before) = windows[offset / WINDOW];
                    before + (found & ((1 << (offset % WINDOW)) - 1)).count_ones()
                };
                let mut own = Vec::with_capacity(records.len());
                for record in records {
                    let first = rank(record.start());
                    own.push((first, rank(record.end()) - first));
                }
                Self { records, places, own }
            },
        ))
    }

    /// How many records have bytes and no separator.
    pub fn lone_fields(&self) -> u64 {
        self.records.iter().zip(&self.own).map(|(record, (_, count))| u64::from((*count == 0) & (record.size() > 0))).sum()
    }

    /// Each record's field of this number, which is NULL if it has too few.
    pub fn column(&self, number: usize, takes_rest: bool) -> Vec<Cell> {
        let last = self.places.len() - 1;
        let place = |index: usize| self.places[index.min(last)] as usize;
        let field = |(record, (first, count)): (&Cell, &(u32, u32))| {
            let (after, count) = (*first as usize + number, *count as usize);
            let start = if number == 0 { record.start() } else { place(after - 1) + 1 };
            let end = select_unpredictable((number < count) & !takes_rest, place(after), record.end());
            select_unpredictable(number <= count, Cell::new(start, end), Cell::NULL)
        };
        self.records.iter().zip(&self.own).map(field).collect()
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
            let bytes: Vec<u8> = (0..rng.usize(..700)).map(|_| if rng.usize(..rarity) == 0 { b',' } else { b'x' }).collect();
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
