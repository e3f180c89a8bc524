//! Many messages side by side, and the loops that move them all past one [`Stop`].

use std::hint::select_unpredictable;
use std::ops::Range;

use osmia_records::cpu::with_wide_vectors;

use super::plan::Walk;
use super::stop::{Form, Stop};
use super::words::halves;
use crate::wide::{LANES, LaneSet, Words};

/// With fewer messages than this still at a field, it is quicker to visit just those than to test every lane.
const CROWD: usize = LANES / 4;

/// What is left of some messages with consecutive rows. An unused lane is empty.
pub(super) struct Lanes {
    pub at: [u32; LANES],
    pub end: [u32; LANES],
    pub rows: Range<usize>,
}

/// An occurrence of a field. Its lane's number may have had a multiple of [`LANES`] added.
#[derive(Clone, Copy)]
pub(super) struct Met {
    pub lane: u32,
    pub place: u32,
}

impl Lanes {
    #[inline(always)]
    pub fn of(messages: impl Iterator<Item = Range<usize>>, first_row: usize) -> Self {
        let mut lanes = Self { at: [0; LANES], end: [0; LANES], rows: first_row..first_row };
        for ((at, end), message) in lanes.at.iter_mut().zip(&mut lanes.end).zip(messages) {
            (*at, *end) = (message.start as u32, message.end as u32);
            lanes.rows.end += 1;
        }
        lanes
    }

    /// The fields of the messages at `places`.
    pub fn inside(words: Words, walk: &Walk, places: &[u32; LANES], rows: Range<usize>) -> Self {
        if walk.group.is_some() {
            return Self::of(places[..rows.len()].iter().map(|place| words.body(walk, *place)), rows.start);
        }
        let [at, end] = with_wide_vectors(
            #[inline(always)]
            || words.bodies(places),
        );
        Self { at, end, rows }
    }

    /// How many messages have fields left.
    #[inline(always)]
    pub fn unfinished(&self) -> usize {
        self.at.iter().zip(&self.end).map(|(at, end)| u32::from(at != end)).sum::<u32>() as usize
    }

    /// Passes the stop's field in each message that is at one, and gives the places of those values.
    #[inline(never)]
    pub fn pass(&mut self, words: Words, stop: &Stop, places: &mut [u32; LANES]) {
        with_wide_vectors(
            #[inline(always)]
            || match stop.form {
                // With the form as a constant, each has a loop of its own.
                Form::Fixed(size) => self.pass_as(words, stop, Form::Fixed(size), places),
                Form::ShortVarint => self.pass_as(words, stop, Form::ShortVarint, places),
                Form::Varint => self.pass_as(words, stop, Form::Varint, places),
                Form::LongVarint => self.pass_as(words, stop, Form::LongVarint, places),
                Form::Delimited => self.pass_as(words, stop, Form::Delimited, places),
                Form::LongDelimited => self.pass_as(words, stop, Form::LongDelimited, places),
            },
        )
    }

    #[inline(always)]
    fn pass_as(&mut self, words: Words, stop: &Stop, form: Form, places: &mut [u32; LANES]) {
        let (mut room, mut found) = ([0; LANES], [0; LANES]);
        for (room, (end, at)) in room.iter_mut().zip(self.end.iter().zip(&self.at)) {
            *room = end - at;
        }
        let (mut narrow, mut wide) = ([[0; 4]; LANES], [[0; 8]; LANES]);
        let is_varint = matches!(form, Form::Varint | Form::LongVarint);
        if stop.lead.size > 0 {
            for ((room, narrow), word) in room.iter_mut().zip(&mut narrow).zip(&words.gather(&self.at, 0)) {
                let word = u64::from_le_bytes(*word);
                *room = select_unpredictable(stop.lead.opens(word as u32), *room, 0);
                *narrow = ((word >> (8 * stop.lead.size)) as u32).to_le_bytes();
            }
        }
        if is_varint {
            wide = words.gather(&self.at, stop.lead.size);
        }
        if form == Form::LongVarint || !is_varint && stop.lead.size == 0 {
            narrow = words.gather(&self.at, stop.lead.size + if is_varint { 8 } else { 0 });
        }
        for lane in 0..LANES {
            let (narrow, [first, second], at) = (u32::from_le_bytes(narrow[lane]), halves(&wide, lane), self.at[lane]);
            let words = if is_varint { [first, second, narrow] } else { [narrow, 0, 0] };
            let (is_there, size) = stop.measure(form, words, room[lane]);
            found[lane] = select_unpredictable(is_there, at.wrapping_add(stop.tag_size()), 0);
            self.at[lane] = select_unpredictable(is_there, at.wrapping_add(size), at);
        }
        *places = found;
    }

    /// Passes the occurrences that follow those at `places`, and adds all to `met`, with `mark` added to their lanes.
    #[inline(always)]
    pub fn pass_all(&mut self, words: Words, stop: &Stop, places: &mut [u32; LANES], mark: u32, met: &mut Vec<Met>) {
        let mut round = LaneSet::of(places);
        while round.size() > 0 {
            met.extend(round.lanes().map(|lane| Met { lane: lane as u32 + mark, place: places[lane] }));
            round = match stop.form {
                _ if !stop.repeats => break,
                _ if round.size() >= CROWD => {
                    self.pass(words, stop, places);
                    LaneSet::of(places)
                }
                // Lists of messages and strings are the usual ones.
                Form::Delimited => self.pass_few(words, stop, Form::Delimited, round, places),
                form => self.pass_few(words, stop, form, round, places),
            };
        }
    }

    #[inline(always)]
    fn pass_few(&mut self, words: Words, stop: &Stop, form: Form, few: LaneSet, places: &mut [u32; LANES]) -> LaneSet {
        let mut passed = 0;
        for lane in few.lanes() {
            let at = self.at[lane];
            let (is_there, size) = stop.measure_at(form, words, at, self.end[lane] - at);
            self.at[lane] = select_unpredictable(is_there, at.wrapping_add(size), at);
            places[lane] = at.wrapping_add(stop.tag_size());
            passed |= u64::from(is_there) << lane;
        }
        LaneSet(passed)
    }
}
