//! Reads a block a few bytes at a time, with no branch for its bounds.

use std::hint::select_unpredictable;
use std::ops::Range;

use osmia_records::{Block, wire};

pub(super) const CONTINUATION_BITS: u64 = 0x8080_8080_8080_8080;

/// How many values are worked on together.
pub(super) const LANES: usize = 64;

/// `places` in groups, the last of which is filled up with absent ones.
#[inline(always)]
pub(super) fn groups(places: &[u32]) -> impl Iterator<Item = [u32; LANES]> {
    places.chunks(LANES).map(|some| {
        some.first_chunk().copied().unwrap_or_else(|| std::array::from_fn(|lane| some.get(lane).copied().unwrap_or(0)))
    })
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
