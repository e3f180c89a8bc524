//! Walks many messages at once, a field at a time, along their [`Route`].
//!
//! A walk over one message has to find out what each field is, and mostly waits for mispredicted branches. Here the
//! field is known and the messages differ, so a step is a short loop with no branch, in which those that lack the field
//! stand still. Each message is still taken from left to right: `turns` goes on from where it was left.
//!
//! A nested message waits until its parent has been walked. So it too is walked beside many others, however its
//! parent's fields were ordered, and however few records there are.

use std::hint::select_unpredictable;
use std::ops::Range;

use osmia_records::cpu::with_wide_vectors;

use super::elements::Elements;
use super::lanes::{Lanes, Met};
use super::plan::{Action, ELEMENT, Plan, Walk};
use super::route::Route;
use super::stop::Stop;
use super::walker::{Occurrence, Walker};
use crate::wide::{LANES, first_group};

/// Fewer messages than this are quicker to walk in turns.
const FEWEST: usize = 8;

/// Each of its steps gives `None` for what only a walk in order can deal with.
pub(super) struct Lockstep<'a> {
    pub walker: Walker<'a>,
    /// By the number of its walk: where a singular message lies in each lane, until it is walked.
    held: Vec<[u32; LANES]>,
    /// By their space.
    elements: Vec<Elements>,
    /// Room for those of a list that is passed over.
    unwanted: Vec<Met>,
}

impl<'a> Lockstep<'a> {
    /// What `walker` would find in the records. `None` if one is malformed, or a oneof replaces a message or a list.
    pub fn walk(
        walker: Walker<'a>,
        plan: &Plan,
        route: &Route,
        mut records: impl ExactSizeIterator<Item = Range<usize>>,
    ) -> Option<Walker<'a>> {
        let elements = plan.spaces.iter().map(|_| Elements::default()).collect();
        let mut all = Self { walker, held: vec![[0; LANES]; plan.walks], elements, unwanted: Vec::new() };
        for row in (0..records.len()).step_by(LANES) {
            let mut lanes = Lanes::of(&mut records, row);
            all.follow(&plan.root, route, &mut lanes)?;
            all.add_elements(&plan.root, route, lanes.rows, records.len() == 0)?;
        }
        for (shape, space) in plan.spaces.iter().zip(&mut all.walker.spaces) {
            shape.oneofs.iter().try_for_each(|oneof| space.keep_last(oneof))?;
        }
        Some(all.walker)
    }

    /// Walks the messages, and the singular ones inside them.
    fn follow(&mut self, walk: &Walk, route: &Route, lanes: &mut Lanes) -> Option<()> {
        with_wide_vectors(
            #[inline(always)]
            || {
                if lanes.unfinished() >= FEWEST {
                    for stop in &route.stops {
                        self.visit(walk, route, stop, lanes)?;
                    }
                }
                Some(())
            },
        )?;
        if lanes.at != lanes.end {
            self.take_turns(walk, route, lanes)?;
        }
        for field in &walk.nested {
            if let Action::Note { inner: Some(inner), .. } = &walk.steps[*field].action {
                self.walk_held(inner, route.inside(walk, *field), lanes.rows.clone())?;
            }
        }
        Some(())
    }

    fn walk_held(&mut self, walk: &Walk, route: &Route, rows: Range<usize>) -> Option<()> {
        let places = std::mem::replace(&mut self.held[walk.number], [0; LANES]);
        if places == [0; LANES] {
            return Some(());
        }
        self.follow(walk, route, &mut Lanes::inside(self.walker.words, walk, &places, rows))
    }

    /// Gives rows to the elements that were met in these `rows`, and walks them as soon as they fill the lanes.
    fn add_elements(&mut self, walk: &Walk, route: &Route, rows: Range<usize>, is_last: bool) -> Option<()> {
        for field in &walk.nested {
            let (step, route) = (&walk.steps[*field], route.inside(walk, *field));
            let (count, space) = match &step.action {
                Action::Append { count, space, .. } => (*count, *space),
                singular => {
                    self.add_elements(singular.inner()?, route, rows.clone(), is_last)?;
                    continue;
                }
            };
            let [owner, own] = self.walker.spaces.get_disjoint_mut([walk.space, space]).ok()?;
            let counts = &mut owner.column_mut(count)[rows.clone()];
            self.elements[space].add_to(own, counts, self.walker.words, step.packed).ok()?;
            if let Some(inner) = step.action.inner() {
                self.walk_elements(inner, route, is_last)?;
            }
        }
        Some(())
    }

    fn walk_elements(&mut self, walk: &Walk, route: &Route, is_last: bool) -> Option<()> {
        let end = self.walker.spaces[walk.space].rows();
        loop {
            let start = self.elements[walk.space].walked;
            let is_short = end - start < LANES;
            if is_short && !is_last {
                return Some(());
            }
            let places = first_group(&self.walker.spaces[walk.space].column(ELEMENT)[start..]);
            let rows = start..end.min(start + LANES);
            self.elements[walk.space].walked = rows.end;
            self.follow(walk, route, &mut Lanes::inside(self.walker.words, walk, &places, rows.clone()))?;
            self.add_elements(walk, route, rows, is_short)?;
            if is_short {
                return Some(());
            }
        }
    }

    #[inline(always)]
    fn visit(&mut self, walk: &Walk, route: &Route, stop: &Stop, lanes: &mut Lanes) -> Option<()> {
        let (words, rows, mut places) = (self.walker.words, lanes.rows.clone(), [0; LANES]);
        lanes.pass(words, stop, &mut places);
        let Some(field) = stop.field else {
            if stop.repeats {
                self.unwanted.clear();
                lanes.pass_all(words, stop, &mut places, 0, &mut self.unwanted);
            }
            return Some(());
        };
        let step = &walk.steps[field];
        match &step.action {
            Action::Note { slot, inner } if !step.may_disown => {
                overlay(&mut self.walker.spaces[walk.space].column_mut(*slot)[rows.clone()], &places);
                if let Some(inner) = inner {
                    let pairs = self.held[inner.number].iter().zip(&places);
                    if pairs.fold(0, |both, (held, place)| both | *held.min(place)) != 0 {
                        self.walk_held(inner, route.inside(walk, field), rows)?;
                    }
                    overlay(&mut self.held[inner.number], &places);
                }
            }
            Action::Append { space, .. } if !step.may_disown => {
                let (mark, met) = self.elements[*space].list(step.run(stop.wire_type).is_some());
                lanes.pass_all(words, stop, &mut places, mark, met);
            }
            _ => {
                let mut met = Vec::with_capacity(LANES);
                lanes.pass_all(words, stop, &mut places, 0, &mut met);
                for Met { lane, place } in met {
                    self.note(
                        walk,
                        route,
                        Occurrence { field, wire_type: stop.wire_type, place },
                        &rows,
                        lane as usize,
                    )?;
                }
            }
        }
        Some(())
    }

    /// One occurrence of any kind, in a lane of the messages that have these `rows`.
    pub fn note(
        &mut self,
        walk: &Walk,
        route: &Route,
        found: Occurrence,
        rows: &Range<usize>,
        lane: usize,
    ) -> Option<()> {
        let step = &walk.steps[found.field];
        let is_run = step.run(found.wire_type).is_some();
        if step.may_disown && is_run {
            let values = self.walker.words.varints(found).ok()?;
            return values.into_iter().try_for_each(|value| self.note(walk, route, value, rows, lane));
        }
        match &step.action {
            _ if step.may_disown && self.walker.is_disowned(walk, found) => {}
            Action::Skip => {}
            Action::Note { slot, inner } => {
                *self.walker.spaces[walk.space].slot(rows.start + lane, *slot) = found.place;
                if let Some(inner) = inner {
                    // A message that comes in parts is walked a part at a time.
                    if self.held[inner.number][lane] != 0 {
                        self.walk_held(inner, route.inside(walk, found.field), rows.clone())?;
                    }
                    self.held[inner.number][lane] = found.place;
                }
            }
            Action::Append { space, .. } => {
                let (mark, met) = self.elements[*space].list(is_run);
                met.push(Met { lane: lane as u32 + mark, place: found.place });
            }
        }
        Some(())
    }
}

/// Where a place is not absent, it replaces the one that was noted.
#[inline(always)]
fn overlay(noted: &mut [u32], places: &[u32; LANES]) {
    for (noted, place) in noted.iter_mut().zip(places) {
        *noted = select_unpredictable(*place == 0, *noted, *place);
    }
}
