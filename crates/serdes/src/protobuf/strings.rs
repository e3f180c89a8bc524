//! Strings and bytes, from the places that the first pass noted.

use std::hint::select_unpredictable;

use arrow::array::{BinaryViewArray, StringViewArray, make_view};
use arrow::buffer::{Buffer, NullBuffer};
use osmia_records::cpu::with_wide_vectors;

use super::words::{LANES, Words, first_group};

/// Arrow keeps a value of up to this many bytes inside its view.
const INLINE: usize = 12;
const HIGH_BITS: u128 = u128::from_le_bytes([0x80; 16]);

/// For each length, the bits of a view that hold the value, or its prefix if it is not inline.
const VALUE_BITS: [u128; INLINE + 2] = {
    let mut masks = [(u32::MAX as u128) << 32; INLINE + 2];
    let mut length = 0;
    while length <= INLINE {
        masks[length] = ((1 << (8 * length)) - 1) << 32;
        length += 1;
    }
    masks
};

/// One column's values, copied out of their block so that keeping a few rows doesn't keep the whole of it.
pub(super) struct Views {
    views: Vec<u128>,
    long_values: Vec<u8>,
    nulls: Option<NullBuffer>,
    ascii: bool,
}

impl Views {
    pub fn new(words: Words, places: &[u32], absent: &[u8], nulls: Option<NullBuffer>) -> Self {
        with_wide_vectors(
            #[inline(always)]
            || Self::gather(words, places, absent, nulls),
        )
    }

    /// Works on a few values at a time, so that each is fetched into the nearest cache only once.
    #[inline(always)]
    fn gather(words: Words, places: &[u32], absent: &[u8], nulls: Option<NullBuffer>) -> Self {
        let (mut views, mut long_values, mut inline_bits) = (Vec::with_capacity(places.len() + LANES), Vec::new(), 0);
        for group in places.chunks(LANES).map(first_group) {
            let heads = words.gather::<16>(&group, 0);
            let (mut group_views, mut long, mut long_count) = ([0; LANES], [(0, 0); LANES], 0);
            let mut size = long_values.len();
            for lane in 0..LANES {
                let head = u128::from_le_bytes(heads[lane]);
                let (mut start, mut bytes) = (group[lane].wrapping_add(1), head >> 8);
                let mut length = select_unpredictable(group[lane] == 0, 0, usize::from(head as u8));
                if length >= 0x80 {
                    let body = words.delimited(group[lane]);
                    (start, length) = (body.start as u32, body.len());
                    bytes = u128::from_le_bytes(*words.bytes(start));
                }
                let (value, is_long) = (bytes << 32 & VALUE_BITS[length.min(INLINE + 1)], length > INLINE);
                inline_bits |= value;
                group_views[lane] = (select_unpredictable(is_long, size, 0) as u128) << 96 | value | length as u128;
                long[long_count % LANES] = (start, length as u32);
                long_count += usize::from(is_long);
                size += select_unpredictable(is_long, length, 0);
            }
            views.extend_from_slice(&group_views);
            if long_count > 0 {
                if long_values.is_empty() {
                    long_values.reserve((size * places.len().div_ceil(LANES) * 9 / 8).min(words.data.len()));
                }
                copy_out(words.data, &long[..long_count], size, &mut long_values);
            }
        }
        views.truncate(places.len());
        if !absent.is_empty() {
            let default = make_view(absent, 0, long_values.len() as u32);
            long_values.extend_from_slice(absent);
            views.iter_mut().zip(places).filter(|(_, place)| **place == 0).for_each(|(view, _)| *view = default);
        }
        long_values.shrink_to_fit();
        let ascii = inline_bits & HIGH_BITS == 0 && long_values.is_ascii();
        Self { views, long_values, nulls, ascii }
    }

    pub fn into_bytes(self) -> BinaryViewArray {
        let buffers: Vec<Buffer> = if self.long_values.is_empty() { Vec::new() } else { vec![self.long_values.into()] };
        // SAFETY: each view is inline with zero padding, or has its value's prefix and lies within the one buffer, as
        // `gather` made it. Checking that again adds a fifth to a scan of every column. `tests/protobuf` validates the
        // arrays.
        unsafe { BinaryViewArray::new_unchecked(self.views.into(), buffers, self.nulls) }
    }

    /// The values as text, or as bytes if any is not UTF-8.
    pub fn into_strings(self) -> Result<StringViewArray, BinaryViewArray> {
        let ascii = self.ascii;
        let bytes = self.into_bytes();
        if !ascii && bytes.bytes_iter().any(|value| simdutf8::basic::from_utf8(value).is_err()) {
            return Err(bytes);
        }
        // SAFETY: every value, under NULLs too, is ASCII or has just been checked.
        Ok(unsafe { bytes.to_string_view_unchecked() })
    }
}

/// Appends the values of these starts and lengths, which bring `long_values` to `size`. Most take one copy of a fixed
/// size, whose excess the next overwrites: lengths are too random for `memcpy`'s branches on them.
#[inline(always)]
fn copy_out(data: &[u8], values: &[(u32, u32)], size: usize, long_values: &mut Vec<u8>) {
    #[inline(always)]
    fn copy<const STRIDE: usize>(data: &[u8], values: &[(u32, u32)], mut room: &mut [u8]) {
        for (start, length) in values {
            let (value, length) = (&data[*start as usize..], *length as usize);
            match (value.first_chunk::<STRIDE>(), room.first_chunk_mut()) {
                (Some(stride), Some(room)) if length <= STRIDE => *room = *stride,
                _ => room[..length].copy_from_slice(&value[..length]),
            }
            room = &mut room[length..];
        }
    }
    let filled = long_values.len();
    long_values.resize(size + 128, 0);
    match values.iter().map(|(_, length)| *length).max() {
        Some(..=32) => copy::<32>(data, values, &mut long_values[filled..]),
        Some(..=64) => copy::<64>(data, values, &mut long_values[filled..]),
        _ => copy::<128>(data, values, &mut long_values[filled..]),
    }
    long_values.truncate(size);
}
