//! Parses many integers at once, from the words that end with their digits.

use std::hint::select_unpredictable;

use super::cells::Cell;
use crate::wide::{LANES, LaneSet, Words};

const EACH: u64 = u64::from_le_bytes([1; 8]);

/// The values of up to [`LANES`] cells, and which of those are right. Only an optional minus and up to 16 digits can be.
#[inline(always)]
pub(super) fn plain_integers(words: Words, cells: &[Cell]) -> ([i64; LANES], LaneSet) {
    let [mut starts, mut sizes, mut lasts] = [[0; LANES]; 3];
    for (((start, size), last), cell) in starts.iter_mut().zip(&mut sizes).zip(&mut lasts).zip(cells) {
        let is_readable = (cell.end() >= 16) & (cell.size() > 0);
        let bounds = [cell.start() as u32, cell.size() as u32, (cell.end() as u32).wrapping_sub(16)];
        [*start, *size, *last] = bounds.map(|bound| select_unpredictable(is_readable, bound, 0));
    }
    let (firsts, lows) = (words.gather::<4>(&starts, 0), words.gather::<8>(&lasts, 8));
    let (mut values, mut faults, mut counts, mut most) = ([0; LANES], [0; LANES], [0; LANES], 0);
    for lane in 0..LANES {
        counts[lane] =
            sizes[lane].saturating_sub(u32::from(u32::from_le_bytes(firsts[lane]) & 0xFF == u32::from(b'-')));
        most = most.max(counts[lane]);
    }
    for lane in 0..LANES {
        (values[lane], faults[lane]) = digits(u64::from_le_bytes(lows[lane]), counts[lane]);
    }
    if most > 8 {
        let highs = words.gather::<8>(&lasts, 0);
        for lane in 0..LANES {
            let (high, fault) = digits(u64::from_le_bytes(highs[lane]), counts[lane].saturating_sub(8));
            (values[lane], faults[lane]) = (values[lane] + u64::from(high as u32) * 100_000_000, faults[lane] | fault);
        }
    }
    let mut signed = [0; LANES];
    for lane in 0..LANES {
        signed[lane] = select_unpredictable(counts[lane] < sizes[lane], -(values[lane] as i64), values[lane] as i64);
    }
    let plain = LaneSet::passing(&faults, |fault| fault == 0).0
        & LaneSet::passing(&counts, |count| count.wrapping_sub(1) < 16).0;
    (signed, LaneSet(plain))
}

/// The value of a word's last `count` bytes, or of all eight; and a bit for each that is no digit.
#[inline(always)]
fn digits(word: u64, count: u32) -> (u64, u64) {
    // In two halves, since a word can't be shifted by all of its bits.
    let half = u64::from(32 - 4 * count.min(8));
    let word = (word ^ (EACH * 0x30)) & u64::MAX << half << half;
    // Adding 0x76 sets the top bit of a byte above 9.
    let faults = (word | word.wrapping_add(EACH * 0x76)) & (EACH * 0x80);
    let pairs = word.wrapping_mul(10).wrapping_add(word >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    ((fours & 0xFFFF) * 10_000 + (fours >> 32), faults)
}

#[cfg(test)]
mod tests {
    use osmia_records::Block;
    use osmia_types::parse;

    use super::*;

    #[test]
    fn they_agree_with_the_full_parser() {
        let (mut rng, mut taken) = (fastrand::Rng::with_seed(1), 0);
        let alphabet = b"0123456789012345678901234567890123456789-./:\xB1";
        for _ in 0..2000 {
            let bytes: Vec<u8> = (0..200).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
            let (count, longest) = (rng.usize(..=LANES), rng.usize(1..22));
            let mut cell = |_| match rng.usize(..190) {
                start @ ..175 => Cell::new(start, start + rng.usize(..=longest)),
                _ => Cell::NULL,
            };
            let cells: Vec<_> = (0..count).map(&mut cell).collect();
            let (values, plain) = plain_integers(Words { data: Block::of(&bytes).data() }, &cells);
            for lane in plain.lanes() {
                assert_eq!(Some(values[lane]), parse::integer(&bytes[cells[lane].start()..cells[lane].end()]));
                taken += 1;
            }
        }
        assert!(taken > 10_000, "{taken}");
    }
}
