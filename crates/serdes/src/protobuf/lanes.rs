//! Many messages side by side, and the loops that move them all past one [`Stop`].

use std::hint::select_unpredictable;
use std::ops::Range;

use super::stop::{Form, Stop};
use super::words::{LANES, Words};

/// With fewer messages than this still at a field, it is quicker to visit just those than to test every lane.
const CROWD: usize = LANES * 5 / 8;

/// What is left of some messages with consecutive rows. An unused lane is empty.
pub(super) struct Lanes {
    pub at: [u32; LANES],
    pub end: [u32; LANES],
    pub rows: Range<usize>,
    pub depth: usize,
}

/// Some of the lanes, in order, each with a place.
#[derive(Clone, Copy)]
pub(super) struct Few {
    lanes: [u8; LANES],
    places: [u32; LANES],
    pub count: usize,
}

impl Few {
    pub const NONE: Self = Self { lanes: [0; LANES], places: [0; LANES], count: 0 };

    /// Those whose place is not 0.
    #[inline(always)]
    fn of(places: &[u32; LANES]) -> Self {
        let mut few = Self::NONE;
        (0..LANES).for_each(|lane| few.push_if(places[lane] != 0, lane, places[lane]));
        few
    }

    #[inline(always)]
    pub fn push_if(&mut self, condition: bool, lane: usize, place: u32) {
        (self.lanes[self.count % LANES], self.places[self.count % LANES]) = (lane as u8, place);
        self.count += usize::from(condition);
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = (usize, u32)> {
        self.lanes[..self.count].iter().map(|lane| usize::from(*lane) % LANES).zip(self.places.iter().copied())
    }
}

impl Lanes {
    #[inline(always)]
    pub fn new(messages: impl Iterator<Item = Range<usize>>, first_row: usize, depth: usize) -> Self {
        let mut lanes = Self { at: [0; LANES], end: [0; LANES], rows: first_row..first_row, depth };
        for ((at, end), message) in lanes.at.iter_mut().zip(&mut lanes.end).zip(messages) {
            (*at, *end) = (message.start as u32, message.end as u32);
            lanes.rows.end += 1;
        }
        lanes
    }

    /// The bodies of the length-delimited values at `places`.
    #[inline(always)]
    pub fn inside(words: Words, places: &[u32], first_row: usize, depth: usize) -> Self {
        Self::new(places.iter().map(|place| words.delimited(*place)), first_row, depth)
    }

    /// Passes the stop's field in each message that is at one, and gives the places of those values.
    #[inline(always)]
    pub fn pass(&mut self, words: Words, stop: &Stop) -> [u32; LANES] {
        // With the form as a constant, each has a loop of its own.
        match stop.form {
            Form::Fixed(size) => self.pass_as(words, stop, Form::Fixed(size)),
            Form::Varint => self.pass_as(words, stop, Form::Varint),
            Form::LongVarint => self.pass_as(words, stop, Form::LongVarint),
            Form::Delimited => self.pass_as(words, stop, Form::Delimited),
            Form::LongDelimited => self.pass_as(words, stop, Form::LongDelimited),
        }
    }

    #[inline(always)]
    fn pass_as(&mut self, words: Words, stop: &Stop, form: Form) -> [u32; LANES] {
        let (mut room, mut places) = ([0; LANES], [0; LANES]);
        for (room, (end, at)) in room.iter_mut().zip(self.end.iter().zip(&self.at)) {
            *room = end - at;
        }
        if stop.lead.size > 0 {
            for (room, lead) in room.iter_mut().zip(&words.gather(&self.at, 0)) {
                *room = select_unpredictable(stop.lead.opens(u32::from_le_bytes(*lead)), *room, 0);
            }
        }
        let (mut narrow, mut wide) = ([[0; 4]; LANES], [[0; 8]; LANES]);
        let is_varint = matches!(form, Form::Varint | Form::LongVarint);
        if is_varint {
            wide = words.gather(&self.at, stop.lead.size);
        }
        if form != Form::Varint {
            narrow = words.gather(&self.at, stop.lead.size + if is_varint { 8 } else { 0 });
        }
        for lane in 0..LANES {
            let (narrow, wide, at) = (u32::from_le_bytes(narrow[lane]), u64::from_le_bytes(wide[lane]), self.at[lane]);
            let words = if is_varint { [wide as u32, (wide >> 32) as u32, narrow] } else { [narrow, 0, 0] };
            let (is_there, size) = stop.measure(form, words, room[lane]);
            places[lane] = select_unpredictable(is_there, at.wrapping_add(stop.tag_size()), 0);
            self.at[lane] = select_unpredictable(is_there, at.wrapping_add(size), at);
        }
        places
    }

    /// Passes the occurrences that follow those at `places`. `met` is given the first ones, the second ones and so on.
    #[inline(always)]
    pub fn pass_all(&mut self, words: Words, stop: &Stop, places: &[u32; LANES], mut met: impl FnMut(&Few)) {
        let mut round = Few::of(places);
        while round.count > 0 {
            met(&round);
            round = match stop.form {
                _ if !stop.repeats => break,
                _ if round.count >= CROWD => Few::of(&self.pass(words, stop)),
                // Lists of messages and strings are the usual ones.
                Form::Delimited => self.pass_few(words, stop, Form::Delimited, &round),
                Form::LongDelimited => self.pass_few(words, stop, Form::LongDelimited, &round),
                form => self.pass_few(words, stop, form, &round),
            };
        }
    }

    #[inline(always)]
    fn pass_few(&mut self, words: Words, stop: &Stop, form: Form, before: &Few) -> Few {
        let mut after = Few::NONE;
        for (lane, _) in before.iter() {
            let at = self.at[lane];
            let (is_there, size) = stop.measure_at(form, words, at, self.end[lane] - at);
            self.at[lane] = select_unpredictable(is_there, at.wrapping_add(size), at);
            after.push_if(is_there, lane, at.wrapping_add(stop.tag_size()));
        }
        after
    }
}
