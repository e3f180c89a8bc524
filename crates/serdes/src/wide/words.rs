//! Reads a block a few bytes at a time, with no branch for its bounds.

use osmia_records::Block;

use super::LANES;

pub(crate) const CONTINUATION_BITS: u64 = 0x8080_8080_8080_8080;

/// A block's memory.
#[derive(Clone, Copy)]
pub(crate) struct Words<'a> {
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
}
