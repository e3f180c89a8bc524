//! Walks messages that keep to no route, such as sparse ones, by taking a field from each in turn.
//!
//! Each field has to be looked up. But the loop has no branch that depends on which it is, and no message waits for
//! another, so the processor works on several at once.

use std::hint::cold_path;

use osmia_records::cpu::with_wide_vectors;

use super::lanes::Lanes;
use super::lockstep::Lockstep;
use super::plan::Walk;
use super::route::Route;
use super::space::Space;
use super::tags::{Entry, Tags};
use super::walker::Occurrence;
use crate::wide::{CONTINUATION_BITS, LANES, Words};

/// Some lanes. A loop adds one by writing it, and then counting it or not.
struct Queue {
    lanes: [u8; LANES],
    size: usize,
}

impl Queue {
    const EMPTY: Self = Self { lanes: [0; LANES], size: 0 };

    #[inline(always)]
    fn add_if(&mut self, lane: usize, is_wanted: bool) {
        self.lanes[self.size % LANES] = lane as u8;
        self.size += usize::from(is_wanted);
    }

    #[inline(always)]
    fn lanes(&self) -> impl Iterator<Item = usize> {
        self.lanes[..self.size].iter().map(|lane| usize::from(*lane) % LANES)
    }
}

/// What a turn leaves to be done.
struct Turn<'t> {
    /// Those that passed a field, and have more.
    moving: Queue,
    /// Those that passed a field which needs more than its place noted.
    special: Queue,
    /// By lane: the last field, and its place.
    passed: [(&'t Entry, u32); LANES],
    /// Those that stand at anything rare or wrong. The plain reading decides what it is.
    stuck: Queue,
}

impl Lockstep<'_> {
    /// Takes each message to its end.
    pub fn take_turns(&mut self, walk: &Walk, route: &Route, lanes: &mut Lanes) -> Option<()> {
        let (words, tags) = (self.walker.words, route.tags.as_ref().unwrap_or(&walk.tags));
        let (moving, special, stuck) = (Queue::EMPTY, Queue::EMPTY, Queue::EMPTY);
        let mut turn = Turn { moving, special, passed: [(&Entry::NONE, 0); LANES], stuck };
        (0..LANES).for_each(|lane| turn.moving.add_if(lane, lanes.at[lane] != lanes.end[lane]));
        while turn.moving.size > 0 {
            let space = &mut self.walker.spaces[walk.space];
            with_wide_vectors(
                #[inline(always)]
                || turn.take(words, tags, lanes, space),
            );
            for lane in turn.special.lanes() {
                let (Entry { field, tag, .. }, place) = turn.passed[lane];
                let found = Occurrence { field: *field as usize, wire_type: *tag as u8 & 7, place };
                self.note(walk, route, found, &lanes.rows, lane)?;
            }
            for lane in turn.stuck.lanes() {
                let mut rest = lanes.at[lane] as usize..lanes.end[lane] as usize;
                if let Some(found) = self.walker.take_field(walk, &mut rest).ok()? {
                    self.note(walk, route, found, &lanes.rows, lane)?;
                }
                lanes.at[lane] = rest.start as u32;
                turn.moving.add_if(lane, !rest.is_empty());
            }
        }
        Some(())
    }
}

impl<'t> Turn<'t> {
    #[inline(always)]
    fn take(&mut self, words: Words, tags: &'t Tags, lanes: &mut Lanes, space: &mut Space) {
        let (due, mut rows) = (self.moving.size, space.rows_from(lanes.rows.start));
        let (mut moving, mut special) = (0, 0);
        self.stuck.size = 0;
        for index in 0..due.min(LANES) {
            let lane = usize::from(self.moving.lanes[index]) % LANES;
            let (at, end) = (lanes.at[lane], lanes.end[lane]);
            let (tag, _) = first_varint(u64::from_le_bytes(*words.bytes(at)));
            let entry = tags.likely(tag);
            let place = at.wrapping_add(entry.tag_size.into());
            let (value, more) = first_varint(u64::from_le_bytes(*words.bytes(place)));
            let length = (value & 0x7F | value >> 1 & 0x3F80) as u32;
            let size = u32::from(entry.least) + (more & entry.more_mask) + (length & entry.length_mask);
            let next = u64::from(place) + u64::from(size);
            if entry.tag != tag || more > entry.most_more.into() || next > end.into() {
                cold_path();
                self.stuck.add_if(lane, true);
                continue;
            }
            rows.note(lane, entry.slot, place);
            (lanes.at[lane], self.passed[lane]) = (next as u32, (entry, place));
            (self.moving.lanes[moving % LANES], self.special.lanes[special % LANES]) = (lane as u8, lane as u8);
            moving += usize::from(next < end.into());
            special += usize::from(entry.is_special);
        }
        (self.moving.size, self.special.size) = (moving, special);
    }
}

/// The bytes of the varint that opens `word`, and how many follow its first. That is 8 if it is longer than the word.
#[inline(always)]
fn first_varint(word: u64) -> (u64, u32) {
    let last_bytes = !word & CONTINUATION_BITS;
    (word & (last_bytes ^ last_bytes.wrapping_sub(1)), last_bytes.trailing_zeros() / 8)
}
