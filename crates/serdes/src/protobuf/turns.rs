//! Walks messages that keep to no route, such as sparse ones, by taking a field from each in turn.
//!
//! As in `lockstep`, no loop has a branch. But each message's field has to be looked up, and measured in every form.

use std::hint::select_unpredictable;

use osmia_records::cpu::with_wide_vectors;

use super::lanes::Lanes;
use super::plan::Walk;
use super::route::FEWEST;
use super::space::Space;
use super::stop::varint_end;
use super::tags::SPECIAL;
use super::words::{LANES, Words, halves};

/// More than any message has.
const UNUSUAL: u32 = u32::MAX;

/// Moves messages past the fields that need only their place noted, for as long as enough of them move.
pub(super) fn take_turns(words: Words, walk: &Walk, lanes: &mut Lanes, space: &mut Space) {
    with_wide_vectors(
        #[inline(always)]
        || {
            let mut moving = lanes.unfinished();
            while moving >= FEWEST {
                moving = turn(words, walk, lanes, space);
            }
        },
    )
}

/// Returns how many messages passed a field and have more.
#[inline(always)]
fn turn(words: Words, walk: &Walk, lanes: &mut Lanes, space: &mut Space) -> usize {
    let (heads, mut tags, mut places) = (words.gather(&lanes.at, 0), [0; LANES], [0; LANES]);
    for lane in 0..LANES {
        let (tag, size) = tag(halves(&heads, lane));
        (tags[lane], places[lane]) = (tag, lanes.at[lane].wrapping_add(size));
    }
    let (values, tails) = (words.gather(&places, 0), words.gather(&places, 8));
    let (mut targets, mut moving) = (walk.tags.find_each(&tags), 0_u32);
    for lane in 0..LANES {
        let ([first, second], place, end) = (halves(&values, lane), places[lane], lanes.end[lane]);
        let size = value_size(tags[lane] & 7, [first, second, u32::from_le_bytes(tails[lane])]);
        let room = end.saturating_sub(place);
        let is_plain = (targets[lane] < SPECIAL) & (size <= room);
        targets[lane] = select_unpredictable(is_plain, targets[lane], walk.discard);
        lanes.at[lane] = select_unpredictable(is_plain, place.wrapping_add(size), lanes.at[lane]);
        moving += u32::from(is_plain & (size < room));
    }
    space.note_each(lanes.rows.clone(), &targets, &places);
    moving as usize
}

/// The tag that opens these words, and its size. It is 0, which no field has, if it is not one of 32 bits.
#[inline(always)]
fn tag([first, second]: [u32; 2]) -> (u32, u32) {
    let (last_bytes, size) = varint_end([first, second]);
    let low = first & 0x7F | first >> 1 & 0x3F80 | first >> 2 & 0x1F_C000 | first >> 3 & 0xFE0_0000;
    let bits = select_unpredictable(size < 5, (1 << (7 * size % 32)) - 1, u32::MAX);
    let fits = (last_bytes != 0) & ((size < 5) | (second & 0xF0 == 0));
    (select_unpredictable(fits, (low | second << 28) & bits, 0), size)
}

/// At least 1. No group's tag has a target, so theirs does not matter.
#[inline(always)]
fn value_size(wire_type: u32, words: [u32; 3]) -> u32 {
    let ((last_bytes, size), head) = (varint_end(words), words[0]);
    let as_varint = select_unpredictable((last_bytes != 0) & (size <= 10), size, UNUSUAL);
    let more = select_unpredictable(head & 0x80 == 0, 0, 1 + (head >> 1 & 0x3F80));
    let as_delimited = select_unpredictable(head & 0x8080 == 0x8080, UNUSUAL, 1 + (head & 0x7F) + more);
    let unless_fixed = select_unpredictable(wire_type == 0, as_varint, as_delimited);
    select_unpredictable(wire_type & 1 == 1, 8 - (wire_type & 4), unless_fixed)
}
