//! Walks messages that keep to no route, such as sparse ones, by taking a field from each in turn.
//!
//! Working out a field's size without a branch takes more instructions than `walker` does, but nothing is mispredicted
//! and no message waits for another.

use std::hint::select_unpredictable;

use osmia_records::cpu::with_wide_vectors;

use super::lanes::{Few, Lanes};
use super::plan::Walk;
use super::space::Space;
use super::tags::{SPECIAL, Tags, Target};
use super::words::{CONTINUATION_BITS, LANES, Words};

/// Fewer messages than this don't fill each other's waits.
const FEWEST: usize = 4;

/// Moves each message past the fields that need only their place noted.
pub(super) fn take_turns(words: Words, walk: &Walk, lanes: &mut Lanes, space: &mut Space) {
    with_wide_vectors(
        #[inline(always)]
        || {
            let mut moving = Few::NONE;
            (0..LANES).for_each(|lane| moving.push_if(lanes.at[lane] < lanes.end[lane], lane, lanes.at[lane]));
            let mut rows = space.rows_from(lanes.rows.start);
            while moving.count >= FEWEST {
                let before = std::mem::replace(&mut moving, Few::NONE);
                for (lane, at) in before.iter() {
                    let (target, tag_size, size) = field(words.bytes(at), &walk.tags);
                    let room = lanes.end[lane] - at;
                    let is_plain = (target < SPECIAL) & (size <= room);
                    if let Some(slot) = rows.slot(lane, select_unpredictable(is_plain, target, walk.discard)) {
                        *slot = at.wrapping_add(tag_size);
                    }
                    lanes.at[lane] = select_unpredictable(is_plain, at.wrapping_add(size), at);
                    moving.push_if(is_plain & (size < room), lane, lanes.at[lane]);
                }
            }
        },
    )
}

/// The target, the tag's size and the whole size of the field that opens `bytes`. The last is too large for any message
/// if the field is not of a usual form.
#[inline(always)]
fn field(bytes: &[u8; 32], tags: &Tags) -> (Target, u32, u32) {
    let word = |at: u32| u64::from_le_bytes(*bytes[at as usize % 24..].first_chunk().unwrap_or(&[0; 8]));
    let varint_size = |word: u64| (!word & CONTINUATION_BITS).trailing_zeros() / 8 + 1;
    let (head, wire_type) = (word(0), u32::from(bytes[0] & 7));
    let (tag_ends, tag_size) = (!head & CONTINUATION_BITS, varint_size(head));
    let target = tags.find(head & (tag_ends ^ tag_ends.wrapping_sub(1)));

    let (value, tail) = (word(tag_size), word(tag_size + 8));
    let size = varint_size(value);
    let as_long_varint = select_unpredictable(tail & 0x8080 == 0x8080, u32::MAX, 9 + (tail as u32 >> 7 & 1));
    let as_varint = select_unpredictable(size > 8, as_long_varint, size);
    let length = value as u32 & 0x7F | select_unpredictable(size == 2, value as u32 >> 1 & 0x3F80, 0);
    let as_delimited = select_unpredictable(size > 2, u32::MAX, size + length);
    let unless_fixed = select_unpredictable(wire_type == 0, as_varint, as_delimited);
    // No group's tag has a target.
    let size = select_unpredictable(wire_type & 1 == 1, 8 - (wire_type & 4), unless_fixed);
    (target, tag_size, size.saturating_add(tag_size))
}
