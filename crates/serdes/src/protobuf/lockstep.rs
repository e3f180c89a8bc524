//! Walks many messages at once, a field at a time, along their [`Route`].
//!
//! A walk over one message has to find out what each field is, and mostly waits for mispredicted branches. Here the
//! field is known and the messages differ, so a step is a short loop with no branch, in which those that lack the field
//! stand still. Each message is still taken from left to right: `turns` and then `walker` go on from where it was left.

use std::ops::Range;

use osmia_records::cpu::with_wide_vectors;

use super::lanes::Lanes;
use super::plan::{Action, ELEMENT, Step, Walk};
use super::route::{FEWEST, Route};
use super::space::Space;
use super::stop::Stop;
use super::turns::take_turns;
use super::verify::Fault;
use super::walker::{Occurrence, Walker};
use super::words::{LANES, first_group};

impl Walker<'_> {
    /// Walks a block's records. The rows of elements may come out of order, and a fault need not be the first.
    pub fn in_lockstep(
        &mut self,
        root: &Walk,
        route: &Route,
        mut records: impl ExactSizeIterator<Item = Range<usize>>,
    ) -> Result<(), Fault> {
        (0..records.len())
            .step_by(LANES)
            .try_for_each(|row| self.follow(root, route, &mut Lanes::of_records(&mut records, row)))
    }

    fn follow(&mut self, walk: &Walk, route: &Route, lanes: &mut Lanes) -> Result<(), Fault> {
        with_wide_vectors(
            #[inline(always)]
            || {
                if lanes.unfinished() >= FEWEST {
                    for stop in &route.stops {
                        self.visit(walk, stop, lanes)?;
                    }
                }
                Ok::<(), Fault>(())
            },
        )?;
        if lanes.at != lanes.end {
            take_turns(self.words, walk, lanes, &mut self.spaces[walk.space]);
            for ((at, end), row) in lanes.at.iter().zip(&lanes.end).zip(lanes.rows.clone()) {
                if at < end {
                    self.message(walk, *at as usize..*end as usize, row, lanes.depth)?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn visit(&mut self, walk: &Walk, stop: &Stop, lanes: &mut Lanes) -> Result<(), Fault> {
        let (words, rows, depth) = (self.words, lanes.rows.clone(), lanes.depth + 1);
        let step = stop.field.map(|field| &walk.steps[field]);
        let action = step.map_or(&Action::Skip, |step| &step.action);
        let first_element = if let Action::Append { space, .. } = action { self.spaces[*space].rows() } else { 0 };
        let mut places = [0; LANES];
        lanes.pass(words, stop, &mut places);
        match (stop.field.filter(|_| !step.is_some_and(Step::is_plain)), action) {
            (None, Action::Note { slot, .. }) => {
                self.spaces[walk.space].column_mut(*slot)[rows.clone()].copy_from_slice(&places[..rows.len()]);
            }
            (None, _) if stop.repeats => lanes.pass_all(words, stop, &mut places, |_, _| ()),
            (None, _) => {}
            (Some(field), _) => self.note_all(walk, stop, field, lanes, &mut places)?,
        }
        match action {
            Action::Note { inner: Some(inner), .. } => {
                self.follow(inner, &stop.inner, &mut Lanes::inside(words, &places, rows, depth))
            }
            Action::Append { space, inner: Some(inner), .. } => {
                let end = self.spaces[*space].rows();
                for row in (first_element..end).step_by(LANES) {
                    let (places, rows) =
                        (first_group(&self.spaces[*space].column(ELEMENT)[row..]), row..end.min(row + LANES));
                    self.follow(inner, &stop.inner, &mut Lanes::inside(words, &places, rows, depth))?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Notes the occurrences at `places` and any that follow them. The fields inside them are left for later.
    #[inline(always)]
    fn note_all(
        &mut self,
        walk: &Walk,
        stop: &Stop,
        field: usize,
        lanes: &mut Lanes,
        places: &mut [u32; LANES],
    ) -> Result<(), Fault> {
        let mut met = std::mem::take(&mut self.met);
        met.clear();
        lanes.pass_all(self.words, stop, places, |round, places| {
            met.extend(round.lanes().map(|lane| (lane, places[lane])))
        });
        let step = &walk.steps[field];
        match step.action {
            Action::Append { count, space, .. } if step.is_one_element(stop.wire_type) => {
                let counts = add_elements(&met, &mut self.spaces[space]);
                let noted = &mut self.spaces[walk.space].column_mut(count)[lanes.rows.clone()];
                noted.iter_mut().zip(counts).for_each(|(noted, count)| *noted += count);
            }
            _ => {
                met.sort_by_key(|(lane, _)| *lane);
                for &(lane, place) in &met {
                    let found = Occurrence { field, wire_type: stop.wire_type, place: place as usize, group_end: 0 };
                    self.note(walk, found, lanes.rows.start + lane)?;
                }
            }
        }
        self.met = met;
        Ok(())
    }
}

/// Adds what was `met` a round at a time in the order of its lanes, and returns how many each lane had.
#[inline(always)]
fn add_elements(met: &[(usize, u32)], space: &mut Space) -> [u32; LANES] {
    let (mut counts, mut total) = ([0; LANES], 0);
    met.iter().for_each(|(lane, _)| counts[lane % LANES] += 1);
    let mut next = counts.map(|count| (total, total += count as usize).0);
    space.add_rows(total, |places| {
        for (lane, place) in met {
            places[next[lane % LANES]] = *place;
            next[lane % LANES] += 1;
        }
        total
    });
    counts
}
