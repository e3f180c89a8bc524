//! Reads one row group or stripe, a batch at a time, and each column only for the rows that filters leave.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{StructArray, UInt32Array};
use osmia_serdes::Warnings;
use osmia_types::{Clock, Error};

use super::file::{Fault, OpenFile, Outcome, PartRows};
use super::plan::Plan;
use super::values::Conversion;
use super::{FlatColumn, Part};
use crate::Rows;
use crate::filter::{ColumnSupply, Dictionary, Filters, Values};
use crate::report::Report;

/// A batch of large rows has only as many as take this much.
const BATCH_BYTES: u64 = 4 << 20;
/// Past a gap of this many rows, it is quicker to start the library again than to have it decode them.
const LONG_GAP: u64 = 100_000;

/// What the parts of one file share.
pub(super) struct FileScan {
    pub open: Arc<OpenFile>,
    pub plan: Plan,
    pub filters: Arc<Filters>,
    pub clock: Clock,
    pub report: Arc<Report>,
    pub batch_size: usize,
}

pub(super) struct PartScan {
    file: Arc<FileScan>,
    part: Part,
    /// The rows that may pass, in order. Those before the current batch are gone.
    wanted: std::collections::VecDeque<Range<u64>>,
    batch_size: u64,
    /// The current one. Each starts at a multiple of the size, as the library's do.
    batch: Range<u64>,
    columns: Vec<ColumnReader>,
    groups: Vec<Group>,
}

enum ColumnReader {
    /// With the dictionary that was last met, and the same as the declared type unless some value of it is amiss.
    Flat(Box<dyn FlatColumn>, Option<(Arc<Dictionary>, Option<Arc<Dictionary>>)>),
    /// By the index of its group.
    Library(usize),
}

/// Columns that the library reads together, from when one of them is first needed.
#[derive(Default)]
struct Group {
    leaves: Vec<usize>,
    batches: Option<PartRows>,
    /// The last that it gave, with its first row.
    last: Option<(u64, StructArray)>,
}

impl PartScan {
    pub fn new(file: Arc<FileScan>, part: Part, wanted: Vec<Range<u64>>) -> Outcome<Self> {
        let FileScan { open, plan, filters, .. } = &*file;
        let (mut columns, mut groups) = (Vec::new(), vec![Group::default(), Group::default()]);
        for column in 0..plan.columns() {
            let flat = |(leaf, _)| open.in_part(part, |reader| reader.flat_column(part.index, leaf));
            columns.push(match plan.leaf(column).map(flat).transpose()?.flatten() {
                Some(flat) => ColumnReader::Flat(flat, None),
                None => {
                    let group = usize::from(filters.reads(column));
                    groups[group].leaves.extend(plan.leaves(column));
                    ColumnReader::Library(group)
                }
            });
        }
        let leaves: Vec<_> = (0..plan.columns()).flat_map(|column| plan.leaves(column)).copied().collect();
        let row_bytes = open.footer.reader.plain_size(part.index, &leaves) / part.rows.max(1);
        let batch_size = (BATCH_BYTES / row_bytes.max(1)).min(file.batch_size as u64).max(1);
        Ok(Self { file, part, wanted: wanted.into(), batch_size, batch: 0..0, columns, groups })
    }

    /// Moves on to the next batch that has wanted rows. They are given, unless they are all of it.
    fn advance(&mut self) -> Option<Option<UInt32Array>> {
        while self.wanted.front()?.end <= self.batch.end {
            self.wanted.pop_front();
        }
        let first = self.wanted.front()?;
        let start = (first.start / self.batch_size * self.batch_size).max(self.batch.end);
        let end = (start + self.batch_size).min(self.part.rows);
        self.batch = start..end;
        let within = |rows: &Range<u64>| (rows.start.max(start) - start) as u32..(rows.end.min(end) - start) as u32;
        let rows = || self.wanted.iter().take_while(|rows| rows.start < end).flat_map(within);
        Some((first.start > start || first.end < end).then(|| UInt32Array::from_iter_values(rows())))
    }

    fn in_file(&self, error: Error) -> Fault {
        error.in_file(self.file.open.name(), None).into()
    }

    fn batch_of(&mut self, group: usize) -> Outcome<StructArray> {
        let (Group { leaves, batches, last }, start) = (&mut self.groups[group], self.batch.start);
        let reached = last.as_ref().map_or(0, |(first, _)| *first);
        if batches.is_none() || (self.file.open.can_seek() && start - reached > LONG_GAP) {
            *batches = Some(self.file.open.read(self.part, leaves, start, self.batch_size as usize)?);
        }
        loop {
            if let Some((_, batch)) = last.as_ref().filter(|(first, _)| *first == start) {
                return Ok(batch.clone());
            }
            let next = batches.as_mut().and_then(Iterator::next);
            *last = Some(next.ok_or_else(|| self.file.open.damage(self.part, "it holds too few rows"))??);
        }
    }
}

impl Iterator for PartScan {
    type Item = Outcome<Rows>;

    /// It ends after the first fault.
    fn next(&mut self) -> Option<Self::Item> {
        let rows = self.advance()?;
        let count = (self.batch.end - self.batch.start) as usize;
        let arrays = self.file.filters.clone().apply(self, count, rows);
        if arrays.is_err() {
            self.wanted.clear();
        }
        Some(arrays.map(|arrays| Rows::new(count, arrays)))
    }
}

impl ColumnSupply for PartScan {
    type Error = Fault;

    fn column(&mut self, index: usize, rows: Option<&UInt32Array>) -> Outcome<Values> {
        let file = self.file.clone();
        let FileScan { open, plan, clock, report, .. } = &*file;
        let group = match (&mut self.columns[index], plan.leaf(index)) {
            (ColumnReader::Flat(flat, dictionaries), Some((_, conversion))) => {
                let chosen = rows.map(|rows| rows.values().as_ref());
                if let Some(stored) = open.in_part(self.part, |_| flat.read(self.batch.clone(), chosen))? {
                    let declared = as_declared(stored, conversion, dictionaries, clock, &report.counted);
                    return declared.map_err(|error| self.in_file(error));
                }
                self.groups.push(Group { leaves: plan.leaves(index).to_vec(), ..Group::default() });
                self.groups.len() - 1
            }
            (ColumnReader::Library(group), _) => *group,
            (ColumnReader::Flat(..), None) => 0,
        };
        self.columns[index] = ColumnReader::Library(group);
        let array = plan.column(index, &self.batch_of(group)?, rows, clock, &report.counted);
        array.map(Values::Plain).map_err(|error| self.in_file(error))
    }
}

/// A dictionary is converted once. If one of its values is amiss, that must be told only of the rows that have it.
fn as_declared(
    stored: Values,
    conversion: &Conversion,
    dictionaries: &mut Option<(Arc<Dictionary>, Option<Arc<Dictionary>>)>,
    clock: &Clock,
    warnings: &Warnings,
) -> osmia_types::Result<Values> {
    if let Values::Keyed(keys, dictionary) = &stored {
        dictionaries.take_if(|(met, _)| !Arc::ptr_eq(met, dictionary));
        let convert = || (dictionary.clone(), conversion.if_sound(&dictionary.values, clock).map(Dictionary::new));
        if let (_, Some(converted)) = dictionaries.get_or_insert_with(convert) {
            return Ok(Values::Keyed(keys.clone(), converted.clone()));
        }
    }
    conversion.apply(&stored.into_array()?, clock, warnings).map(Values::Plain)
}
