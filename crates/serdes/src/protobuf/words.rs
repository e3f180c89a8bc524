//! Reads a block a few bytes at a time, with no branch for its bounds.

use std::hint::select_unpredictable;
use std::ops::Range;

use osmia_records::{Block, wire};

pub(super) const CONTINUATION_BITS: u64 = 0x8080_8080_8080_8080;

/// How many values are worked on together.
pub(super) const LANES: usize = 64;

/// The first few places, filled up with absent ones.
#[inline(always)]
pub(super) fn first_group(places: &[u32]) -> [u32; LANES] {
    places.first_chunk().copied().unwrap_or_else(|| {
        let mut group = [0; LANES];
        group[..places.len()].copy_from_slice(places);
        group
    })
}

/// The top bit of each byte. The multiplication moves all eight into the last byte.
#[inline(always)]
pub(super) fn high_bits(word: u64) -> u8 {
    ((word & CONTINUATION_BITS).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u8
}

/// A loop that has no wider numbers works on twice as many lanes at once.
#[inline(always)]
pub(super) fn halves(words: &[[u8; 8]; LANES], lane: usize) -> [u32; 2] {
    let (halves, _) = words.as_flattened().as_chunks();
    [u32::from_le_bytes(halves[2 * lane]), u32::from_le_bytes(halves[2 * lane + 1])]
}

/// The low 56 bits of the varint that opens `word`. It closes the gaps between the seven-bit groups in three steps.
#[inline(always)]
pub(super) fn varint_head(word: u64) -> u64 {
    let stops = !word & CONTINUATION_BITS;
    let mut bits = word & (stops ^ stops.wrapping_sub(1)) & !CONTINUATION_BITS;
    bits = bits & 0x007F_007F_007F_007F | (bits & 0x7F00_7F00_7F00_7F00) >> 1;
    bits = bits & 0x0000_3FFF_0000_3FFF | (bits & 0x3FFF_0000_3FFF_0000) >> 2;
    bits & 0x0FFF_FFFF | bits >> 32 << 28
}

/// A block's memory.
#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    pub data: &'a [u8],
}

impl<'a> Words<'a> {
    /// The bytes from `offset`. That is right anywhere in a record, as [`Block::SLACK`] bytes follow the last.
    #[inline(always)]
    pub fn bytes<const N: usize>(self, offset: u32) -> &'a [u8; N] {
        const { assert!(N <= Block::SLACK) };
        let Some(last) = self.data.len().checked_sub(N) else { return &[0; N] };
        self.data[last.min(offset as usize)..].first_chunk().unwrap_or(&[0; N])
    }

    /// The bytes from `skip` after each offset; or zeros, if any offset is beyond the records.
    #[inline(always)]
    pub fn gather<const N: usize>(self, offsets: &[u32; LANES], skip: u32) -> [[u8; N]; LANES] {
        let (mut gathered, mut farthest) = ([[0; N]; LANES], 0);
        for offset in offsets {
            farthest = farthest.max(*offset);
        }
        let Some(data) = self.data.get(skip as usize..).filter(|data| farthest as usize + N <= data.len()) else {
            return [[0; N]; LANES];
        };
        for (bytes, offset) in gathered.iter_mut().zip(offsets) {
            // SAFETY: N bytes follow even the farthest offset. Checking each makes the first pass take half as long
            // again. `tests/protobuf` holds the results equal to those of prost-reflect and of the plain walk.
            *bytes = unsafe { data.as_ptr().add(*offset as usize).cast::<[u8; N]>().read() };
        }
        gathered
    }

    /// As [`Words::delimited`]: where each body starts, and where it ends.
    #[inline(always)]
    pub fn bodies(self, places: &[u32; LANES]) -> [[u32; LANES]; 2] {
        let (heads, mut starts, mut ends, mut longer) = (self.gather(places, 0), [0; LANES], [0; LANES], 0);
        for lane in 0..LANES {
            let head = select_unpredictable(places[lane] == 0, 0, u32::from_le_bytes(heads[lane]));
            let high = select_unpredictable(head & 0x80 == 0, 0, head >> 1 & 0x3F80);
            starts[lane] = places[lane].wrapping_add(1 + (head >> 7 & 1));
            ends[lane] = starts[lane].wrapping_add(head & 0x7F | high);
            longer |= head & head >> 8 & 0x80;
        }
        if longer != 0 {
            let bodies = places.map(|place| self.delimited(place));
            return [bodies.each_ref().map(|body| body.start as u32), bodies.map(|body| body.end as u32)];
        }
        [starts, ends]
    }

    /// The body of the length-delimited value at `place`; which is empty if it is absent.
    #[inline(always)]
    pub fn delimited(self, place: u32) -> Range<usize> {
        let first = select_unpredictable(place == 0, 0, self.bytes::<1>(place)[0]);
        let (start, length) = if first < 0x80 {
            (place as usize + 1, first.into())
        } else {
            let mut rest = &self.data[place as usize..];
            let length = wire::varint(&mut rest).unwrap_or(0);
            (self.data.len() - rest.len(), length as usize)
        };
        start..start + length
    }
}
