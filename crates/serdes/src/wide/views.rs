//! Arrays of strings and bytes, from where the values lie.

use std::hint::select_unpredictable;
use std::ops::Range;

use arrow::array::{BinaryViewArray, StringViewArray, make_view};
use arrow::buffer::{Buffer, NullBuffer};

use super::{CONTINUATION_BITS, LANES, LaneSet, Words};

/// Arrow keeps a value of up to this many bytes inside its view.
const INLINE: usize = 12;
/// Those of the bytes after a view's length.
const HIGH_BITS: u128 = u128::from_le_bytes([0x80; 16]) << 32;

/// One column's values, copied out of their block so that keeping a few rows doesn't keep the whole of it.
pub(crate) struct Views {
    views: Vec<u128>,
    /// It holds nothing else.
    long_values: Vec<u8>,
    nulls: Option<NullBuffer>,
    ascii: bool,
}

impl Views {
    /// `bounds` gives where each of a few rows' values starts, and where it ends, in records that [`Words`] can read. A NULL
    /// is empty. Working on so few at a time fetches each into the nearest cache only once.
    #[inline(always)]
    pub fn new(
        words: Words,
        rows: usize,
        bounds: impl Fn(Range<usize>) -> [[u32; LANES]; 2],
        nulls: Option<NullBuffer>,
    ) -> Self {
        let (mut views, mut long_values, mut inline_bits) = (Vec::with_capacity(rows + LANES), Vec::new(), 0);
        for first in (0..rows).step_by(LANES) {
            let [starts, ends] = bounds(first..rows.min(first + LANES));
            let (mut long_lengths, mut size, mut longest) = ([0; LANES], 0, 0);
            for lane in 0..LANES {
                let length = ends[lane] - starts[lane];
                long_lengths[lane] = select_unpredictable(length > INLINE as u32, length, 0);
                (size, longest) = (size + long_lengths[lane], longest.max(long_lengths[lane]));
            }
            let (prefixes, others, mut group) = (words.gather(&starts, 0), words.gather(&starts, 4), [[0; 2]; LANES]);
            for lane in 0..LANES {
                let length = ends[lane] - starts[lane];
                let in_others = select_unpredictable(length > INLINE as u32, 0, length.saturating_sub(4));
                let prefix = first_bytes(u32::from_le_bytes(prefixes[lane]).into(), length.min(4));
                let others = first_bytes(u64::from_le_bytes(others[lane]), in_others);
                inline_bits |= prefix | others;
                group[lane] = [prefix << 32 | u64::from(length), others];
            }
            if size > 0 {
                if long_values.is_empty() {
                    long_values.reserve((size as usize * rows.div_ceil(LANES) * 9 / 8 + 128).min(words.data.len()));
                }
                let long = Long { data: words.data, starts: &starts, lengths: &long_lengths, size: size as usize };
                match longest {
                    ..=32 => long.copy_out::<32>(&mut group, &mut long_values),
                    33..=64 => long.copy_out::<64>(&mut group, &mut long_values),
                    _ => long.copy_out::<128>(&mut group, &mut long_values),
                }
            }
            views.extend(group.iter().map(|[low, high]| u128::from(*high) << 64 | u128::from(*low)));
        }
        views.truncate(rows);
        long_values.shrink_to_fit();
        let ascii = inline_bits & CONTINUATION_BITS == 0 && long_values.is_ascii();
        Self { views, long_values, nulls, ascii }
    }

    /// Gives these rows one value.
    pub fn fill(&mut self, rows: impl Iterator<Item = usize>, value: &[u8]) {
        let (view, mut rows) = (make_view(value, 0, self.long_values.len() as u32), rows.peekable());
        if value.len() > INLINE && rows.peek().is_some() {
            self.long_values.extend_from_slice(value);
        }
        self.ascii &= value.is_ascii();
        rows.for_each(|row| self.views[row] = view);
    }

    pub fn into_bytes(self) -> BinaryViewArray {
        let buffers: Vec<Buffer> = if self.long_values.is_empty() { Vec::new() } else { vec![self.long_values.into()] };
        // SAFETY: each view is inline with zero padding, or has its value's prefix and lies within the one buffer, as
        // `new` made it. Checking that again adds a fifth to a scan of every column. `tests/protobuf` validates the
        // arrays.
        unsafe { BinaryViewArray::new_unchecked(self.views.into(), buffers, self.nulls) }
    }

    /// The values as text, or as bytes if any is not UTF-8.
    pub fn into_strings(self) -> Result<StringViewArray, BinaryViewArray> {
        let is_text = self.ascii || self.is_text();
        let bytes = self.into_bytes();
        if !is_text {
            return Err(bytes);
        }
        // SAFETY: every value, under NULLs too, is ASCII or has just been checked.
        Ok(unsafe { bytes.to_string_view_unchecked() })
    }

    /// The long values lie end to end. So each is text if all together are, and none starts inside a character.
    fn is_text(&self) -> bool {
        let is_sound = |view: &u128| match *view as u32 as usize {
            _ if view & HIGH_BITS == 0 => true,
            length @ ..=INLINE => str::from_utf8(&view.to_le_bytes()[4..4 + length]).is_ok(),
            _ => (view >> 32) as u8 & 0xC0 != 0x80,
        };
        simdutf8::basic::from_utf8(&self.long_values).is_ok() && self.views.iter().all(is_sound)
    }
}

/// Up to all eight. It shifts twice, since a word can't be shifted by all of its bits.
#[inline(always)]
fn first_bytes(word: u64, count: u32) -> u64 {
    word & !(u64::MAX << (4 * count) << (4 * count))
}

/// The values of a group that don't fit in their views. The others' lengths are 0.
struct Long<'a> {
    data: &'a [u8],
    starts: &'a [u32; LANES],
    lengths: &'a [u32; LANES],
    size: usize,
}

impl Long<'_> {
    /// Appends them, and puts their offsets in their views. Most take one copy of a fixed size, whose excess the next
    /// overwrites: lengths are too random for `memcpy`'s branches on them.
    #[inline(always)]
    fn copy_out<const STRIDE: usize>(&self, views: &mut [[u64; 2]; LANES], long_values: &mut Vec<u8>) {
        let mut offset = long_values.len();
        if self.size > LANES * STRIDE {
            for lane in LaneSet::of(self.lengths).lanes() {
                views[lane][1] = (long_values.len() as u64) << 32;
                long_values.extend_from_slice(&self.data[self.starts[lane] as usize..][..self.lengths[lane] as usize]);
            }
            return;
        }
        long_values.resize(offset + self.size + STRIDE, 0);
        let all = long_values.as_mut_slice();
        for lane in LaneSet::of(self.lengths).lanes() {
            let (value, length) = (&self.data[self.starts[lane] as usize..], self.lengths[lane] as usize);
            match (value.first_chunk::<STRIDE>(), all[offset..].first_chunk_mut()) {
                (Some(stride), Some(room)) if length <= STRIDE => *room = *stride,
                _ => all[offset..offset + length].copy_from_slice(&value[..length]),
            }
            views[lane][1] = (offset as u64) << 32;
            offset += length;
        }
        long_values.truncate(offset);
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::Array;
    use osmia_records::Block;

    use super::*;

    #[test]
    fn values_are_text_only_if_each_is() {
        let (mut rng, mut texts) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..3000 {
            let text: String = (0..60).map(|_| ['a', 'b', 'c', 'é', '語'][rng.usize(..5)]).collect();
            let mut cuts: Vec<_> = (0..4).map(|_| rng.u32(..=text.len() as u32)).collect();
            cuts.sort_unstable();
            let (block, mut group) = (Block::of(text.as_bytes()), [[0; LANES]; 2]);
            group[0][..3].copy_from_slice(&cuts[..3]);
            group[1][..3].copy_from_slice(&cuts[1..]);
            let values: Vec<_> = cuts
                .windows(2)
                .map(|cut| text.get(cut[0] as usize..cut[1] as usize).or((cut[0] == cut[1]).then_some("")))
                .collect();
            match Views::new(Words { data: block.data() }, 3, |_| group, None).into_strings() {
                Ok(strings) => {
                    strings.to_data().validate_full().unwrap();
                    assert_eq!(strings.iter().collect::<Vec<_>>(), values);
                    texts += 1;
                }
                Err(_) => assert!(values.contains(&None), "{values:?}"),
            }
        }
        assert!((200..2000).contains(&texts), "{texts}");
    }
}
