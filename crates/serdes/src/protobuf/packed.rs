//! Finds the values in a packed run.

use std::ops::Range;

use osmia_records::cpu::high_bits;
use osmia_records::wire::WireError;

use super::space::Space;
use crate::wide::Words;

/// Varints are found this many bytes at a time. Their sizes and number are too random to branch on.
const STRETCH: usize = 16;

/// Adds a row for each value of the run at `place`, and returns how many they are.
#[inline(always)]
pub(super) fn add_values(words: Words, place: u32, wire_type: u8, space: &mut Space) -> Result<usize, WireError> {
    let run = words.delimited(place);
    if wire_type == 0 {
        return add_varints(words, run, space);
    }
    let size = if wire_type == 1 { 8 } else { 4 };
    let count = run.len() / size;
    space.add_rows(count, |places| {
        places.iter_mut().enumerate().for_each(|(index, place)| *place = (run.start + index * size) as u32);
        count
    });
    if count * size == run.len() { Ok(count) } else { Err(WireError::Overrun) }
}

#[inline(always)]
fn add_varints(words: Words, Range { mut start, end }: Range<usize>, space: &mut Space) -> Result<usize, WireError> {
    let mut count = 0;
    while start < end {
        let inside = (1 << (end - start).min(STRETCH)) - 1;
        let goes_on = u32::from(high_bits(words.bytes::<STRETCH>(start as u32))) & inside;
        if [1, 2, 4, 2].iter().fold(goes_on, |in_a_row, more| in_a_row & in_a_row >> more) != 0 {
            return Err(WireError::LongVarint);
        }
        let last_bytes = !goes_on & inside;
        if last_bytes == 0 {
            return Err(WireError::Overrun);
        }
        count += space.add_rows(
            STRETCH,
            #[inline(always)]
            |places| {
                // Places past the last value are overwritten or never read.
                let mut first_bytes = last_bytes << 1 | 1;
                for half in places.as_chunks_mut::<{ STRETCH / 2 }>().0 {
                    for place in half {
                        *place = (start as u32).wrapping_add(first_bytes.trailing_zeros());
                        first_bytes &= first_bytes.wrapping_sub(1);
                    }
                    if first_bytes.count_ones() < 2 {
                        break;
                    }
                }
                last_bytes.count_ones() as usize
            },
        );
        start += last_bytes.ilog2() as usize + 1;
    }
    Ok(count)
}
