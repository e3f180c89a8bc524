//! Matches one streamed batch with a table, a bounded number of pairs at a time.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, UInt32Array, new_null_array};
use arrow::compute::take;
use datafusion::common::Result;

use super::table::{NO_ROW, Table};
use super::{HELD, Join, Layout, STREAMED};
use crate::scan::is_true;

/// Some rows of one side.
#[derive(Clone, Copy)]
enum Rows<'a> {
    All(&'a RecordBatch),
    Some(&'a RecordBatch, &'a UInt32Array),
    Nulls,
}

impl Layout {
    fn batch(&self, sides: [Rows; 2], count: usize, marks: Option<BooleanArray>) -> Result<RecordBatch> {
        let column = |(source, field): (&Option<(usize, usize)>, &arrow::datatypes::FieldRef)| {
            Ok(match (source.map(|(side, column)| (sides[side], column)), &marks) {
                (Some((Rows::All(batch), column)), _) => batch.column(column).clone(),
                (Some((Rows::Some(batch, rows), column)), _) => take(batch.column(column), rows, None)?,
                (None, Some(marks)) => Arc::new(marks.clone()) as ArrayRef,
                _ => new_null_array(field.data_type(), count),
            })
        };
        let columns = self.sources.iter().zip(self.schema.fields()).map(column).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), columns, &options)?)
    }
}

/// Of `rows` of one side's batch, those that the join gives on their own.
pub(super) fn alone(
    join: &Join,
    side: usize,
    batch: &RecordBatch,
    rows: std::ops::Range<usize>,
    is_matched: impl Fn(u32) -> bool,
) -> Result<RecordBatch> {
    let gives = Join::gives_alone(join.kind, side);
    let (mut chosen, mut count) = (vec![0; rows.len()], 0);
    for row in rows.start as u32..rows.end as u32 {
        chosen[count] = row;
        count += usize::from(gives[usize::from(is_matched(row))]);
    }
    chosen.truncate(count);
    let marks = (gives == [true, true]).then(|| chosen.iter().map(|row| is_matched(*row)).collect::<Vec<_>>().into());
    let (chosen, mut sides) = (UInt32Array::from(chosen), [Rows::Nulls; 2]);
    sides[side] = if count == batch.num_rows() { Rows::All(batch) } else { Rows::Some(batch, &chosen) };
    join.output.batch(sides, count, marks)
}

/// The held rows that the join gives on their own, once the table has met all the streamed ones.
pub(super) fn held_alone(
    join: Arc<Join>,
    table: Arc<Table>,
    batch_size: usize,
) -> impl Iterator<Item = Result<RecordBatch>> + Send {
    let count = if Join::tracks(join.kind, HELD) { table.rows.num_rows() } else { 0 };
    let rows = move |start: usize| start..count.min(start + batch_size);
    (0..count)
        .step_by(batch_size)
        .map(move |start| alone(&join, HELD, &table.rows, rows(start), |row| table.is_matched(row)))
}

/// It gives a batch for each round of pairs, which may be empty, so that its caller can stop it.
pub(super) struct Probe {
    join: Arc<Join>,
    table: Arc<Table>,
    batch: RecordBatch,
    batch_size: usize,
    /// For each row, the number of the next held row to pair it with. Rows before `row` have none.
    candidates: Vec<u32>,
    row: usize,
    /// For each row, if the join tracks them.
    pub matched: Vec<bool>,
    /// The rows that are given on their own are still to come.
    is_last_table: bool,
}

impl Probe {
    /// `matched` is what earlier tables have left, if there were any.
    pub fn new(
        (join, table): (Arc<Join>, Arc<Table>),
        batch: RecordBatch,
        batch_size: usize,
        mut matched: Vec<bool>,
        is_last_table: bool,
    ) -> Result<Self> {
        let tracks = Join::tracks(join.kind, STREAMED);
        matched.resize(if tracks { batch.num_rows() } else { 0 }, false);
        let candidates = table.first_matches(&join, &batch)?;
        Ok(Self { join, table, batch, batch_size, candidates, row: 0, matched, is_last_table: is_last_table && tracks })
    }

    /// For a join that gives no pairs and has no condition, one look at each row's key is enough.
    fn mark_by_keys(&mut self) {
        if Join::tracks(self.join.kind, STREAMED) {
            self.matched.iter_mut().zip(&self.candidates).for_each(|(matched, first)| *matched |= *first != NO_ROW);
        } else {
            for mut held in self.candidates.iter().copied() {
                // Whoever has marked a key's first row marks its others too.
                let is_new = held != NO_ROW && !self.table.is_matched(held - 1);
                while is_new && held != NO_ROW {
                    self.table.mark(held - 1);
                    held = self.table.next_match(held - 1);
                }
            }
        }
        self.row = self.candidates.len();
    }

    /// The indexes of the next pairs that have equal keys, on each side.
    fn next_pairs(&mut self) -> [Vec<u32>; 2] {
        let (table, rest) = (&self.table, &mut self.candidates[self.row..]);
        if table.has_unique_keys() {
            let (mut held, mut streamed, mut count) = (vec![0; rest.len()], vec![0; rest.len()], 0);
            for (row, first) in rest.iter().enumerate() {
                (held[count], streamed[count]) = (first.wrapping_sub(1), row as u32);
                count += usize::from(*first != NO_ROW);
            }
            self.row = self.candidates.len();
            return [held, streamed].map(|mut rows| (rows.truncate(count), rows).1);
        }
        let (mut held, mut streamed) = (Vec::with_capacity(self.batch_size), Vec::with_capacity(self.batch_size));
        // Where only a row's first match counts, it needs no more pairs after that.
        let is_settled = |row: usize| !self.join.gives_pairs() && self.matched.get(row) == Some(&true);
        for next in rest {
            while *next != NO_ROW && !is_settled(self.row) {
                if held.len() == self.batch_size {
                    return [held, streamed];
                }
                held.push(*next - 1);
                streamed.push(self.row as u32);
                *next = table.next_match(*next - 1);
            }
            self.row += 1;
        }
        [held, streamed]
    }

    fn batch_of(&self, layout: &Layout, [held, streamed]: &[UInt32Array; 2]) -> Result<RecordBatch> {
        let is_whole = self.table.has_unique_keys() && streamed.len() == self.batch.num_rows();
        let streamed = if is_whole { Rows::All(&self.batch) } else { Rows::Some(&self.batch, streamed) };
        layout.batch([Rows::Some(&self.table.rows, held), streamed], held.len(), None)
    }

    fn round(&mut self) -> Result<RecordBatch> {
        let none = || RecordBatch::new_empty(self.join.output.schema.clone());
        if !self.join.gives_pairs() && self.join.condition.is_none() {
            let none = none();
            self.mark_by_keys();
            return Ok(none);
        }
        let mut pairs = self.next_pairs().map(UInt32Array::from);
        if let Some((condition, layout)) = self.join.condition.as_ref().filter(|_| !pairs[HELD].is_empty()) {
            let candidates = self.batch_of(layout, &pairs)?;
            let passes = is_true(&condition.evaluate(&candidates)?.into_array(candidates.num_rows())?);
            let passing: Vec<usize> = passes.set_indices().collect();
            pairs = pairs.map(|rows| UInt32Array::from_iter_values(passing.iter().map(|pair| rows.values()[*pair])));
        }
        if Join::tracks(self.join.kind, HELD) {
            pairs[HELD].values().iter().for_each(|row| self.table.mark(*row));
        }
        if Join::tracks(self.join.kind, STREAMED) {
            pairs[STREAMED].values().iter().for_each(|row| self.matched[*row as usize] = true);
        }
        match self.join.gives_pairs() && !pairs[HELD].is_empty() {
            true => self.batch_of(&self.join.output, &pairs),
            false => Ok(RecordBatch::new_empty(self.join.output.schema.clone())),
        }
    }
}

impl Iterator for Probe {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.row < self.candidates.len() {
            return Some(self.round());
        }
        let is_matched = |row: u32| self.matched[row as usize];
        let rest = || alone(&self.join, STREAMED, &self.batch, 0..self.batch.num_rows(), is_matched);
        std::mem::take(&mut self.is_last_table).then(rest)
    }
}
