//! Walks one message's fields in order, by the plain reading. It defines what `lockstep` must find.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use osmia_records::wire;

use super::model::Model;
use super::packed;
use super::plan::{Action, Plan, SpaceShape, Walk};
use super::space::Space;
use super::verify::Fault;
use crate::wide::Words;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Oddity {
    WireType,
    EnumNumber,
}

pub(super) struct Walker<'a> {
    model: &'a Model,
    pub words: Words<'a>,
    pub spaces: Vec<Space>,
    /// By message and field.
    pub oddities: BTreeMap<(usize, usize, Oddity), u64>,
}

/// One occurrence of a known field.
#[derive(Clone, Copy)]
pub(super) struct Occurrence {
    pub field: usize,
    pub wire_type: u8,
    /// Where its tag ends.
    pub place: u32,
}

impl<'a> Walker<'a> {
    /// `data` is a block's.
    pub fn new(plan: &Plan, model: &'a Model, data: &'a [u8], records: usize) -> Self {
        let space = |layout: &SpaceShape| match layout.owner {
            None => Space::new(layout.width, records, 0),
            // An element takes a byte at least.
            Some(_) => Space::new(layout.width, 0, layout.last_rows.load(Relaxed).min(data.len()) * 9 / 8),
        };
        Self {
            model,
            words: Words { data },
            spaces: plan.spaces.iter().map(space).collect(),
            oddities: BTreeMap::new(),
        }
    }

    /// Walks the fields in `range`, for a row of the walk's space.
    pub fn message(&mut self, walk: &Walk, mut range: Range<usize>, row: usize) -> Result<(), Fault> {
        while !range.is_empty() {
            if let Some(found) = self.take_field(walk, &mut range)? {
                self.field(walk, found, row).map_err(|fault| self.inside(walk, found.field, fault))?;
            }
        }
        Ok(())
    }

    /// Takes the field that opens `range`, and gives it if it is known.
    #[inline]
    pub fn take_field(&mut self, walk: &Walk, range: &mut Range<usize>) -> Result<Option<Occurrence>, Fault> {
        let mut rest = &self.words.data[range.clone()];
        let (mut number, mut wire_type) = wire::tag(&mut rest)?;
        let mut place = (range.end - rest.len()) as u32;
        let value = wire::value(&mut rest, number, wire_type, walk.depth);
        range.start = range.end - rest.len();
        let message = &self.model.messages[walk.message];
        if let Some(item) = value.ok().and_then(|value| message.item(number, value)) {
            (number, wire_type, place) = (item.number, 2, place + item.place as u32);
        }
        match message.index_of(number) {
            Some(field) if message.fields[field].accepts(wire_type) => {
                value.map_err(|error| self.inside(walk, field, error.into()))?;
                return Ok(Some(Occurrence { field, wire_type, place }));
            }
            Some(field) => self.count(walk, field, Oddity::WireType),
            None => {}
        }
        Ok(value.map(|_| None)?)
    }

    fn field(&mut self, walk: &Walk, found: Occurrence, row: usize) -> Result<(), Fault> {
        let step = &walk.steps[found.field];
        if let (Action::Append { count, space, .. }, Some(wire_type)) = (&step.action, step.run(found.wire_type)) {
            if step.may_disown {
                return self.words.varints(found)?.into_iter().try_for_each(|value| self.field(walk, value, row));
            }
            let added = packed::add_values(self.words, found.place, wire_type, &mut self.spaces[*space])?;
            *self.spaces[walk.space].slot(row, *count) += added as u32;
            return Ok(());
        }
        if step.may_disown && self.is_disowned(walk, found) {
            return Ok(());
        }
        for rival in &step.rivals {
            self.clear(walk, *rival, row);
        }
        let row = match &step.action {
            Action::Skip => row,
            Action::Note { slot, .. } => {
                *self.spaces[walk.space].slot(row, *slot) = found.place;
                row
            }
            Action::Append { count, space, .. } => {
                *self.spaces[walk.space].slot(row, *count) += 1;
                self.spaces[*space].add_row(found.place)
            }
        };
        step.action.inner().map_or(Ok(()), |inner| self.message(inner, self.words.body(inner, found.place), row))
    }

    /// Whether a closed enum lacks the occurrence's number. That is counted.
    pub fn is_disowned(&mut self, walk: &Walk, found: Occurrence) -> bool {
        let field = &self.model.messages[walk.message].fields[found.field];
        let value = wire::value(&mut &self.words.data[found.place as usize..], 0, found.wire_type, 0);
        let is_disowned = value.is_ok_and(|value| self.model.disowns(field, value));
        if is_disowned {
            self.count(walk, found.field, Oddity::EnumNumber);
        }
        is_disowned
    }

    fn count(&mut self, walk: &Walk, field: usize, oddity: Oddity) {
        *self.oddities.entry((walk.message, field, oddity)).or_default() += 1;
    }

    #[cold]
    fn inside(&self, walk: &Walk, field: usize, fault: Fault) -> Fault {
        fault.inside(&self.model.messages[walk.message].fields[field].name)
    }

    /// Forgets a field of the newest row. Its elements are the last rows of their spaces.
    fn clear(&mut self, walk: &Walk, index: usize, row: usize) {
        match &walk.steps[index].action {
            Action::Skip => {}
            Action::Note { slot, inner } => {
                if std::mem::take(self.spaces[walk.space].slot(row, *slot)) != 0 {
                    self.clear_all(inner.as_deref(), row);
                }
            }
            Action::Append { count, space, inner } => {
                for _ in 0..std::mem::take(self.spaces[walk.space].slot(row, *count)) {
                    self.clear_all(inner.as_deref(), self.spaces[*space].rows() - 1);
                    self.spaces[*space].remove_last_row();
                }
            }
        }
    }

    fn clear_all(&mut self, walk: Option<&Walk>, row: usize) {
        if let Some(walk) = walk {
            (0..walk.steps.len()).for_each(|index| self.clear(walk, index, row));
        }
    }
}
