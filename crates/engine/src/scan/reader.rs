//! Reads one split: has the format decode its files, and joins small batches.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{Array, ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::{concat, filter_record_batch, take};
use arrow::datatypes::SchemaRef;
use futures::{Stream, StreamExt, stream};
use osmia_catalog::PartitionStorage;
use osmia_formats::{FileRows, InputFile, Job, Rows, Scan, ScanRequest, in_jobs};
use osmia_tables::monitor::Tracker;
use osmia_tables::splits::Member;
use osmia_tables::store::{FileMeta, Stores};
use osmia_types::memory::bytes_of;
use osmia_types::{Error, ErrorKind, Result};

use super::conditions::{Conditions, Term};
use super::threads::on_threads;
use crate::error::bug;

/// A file is given another thread for each this many of its bytes.
const BYTES_A_THREAD: u64 = 256 << 10;
/// This many rows, or rows that take this much memory, are not held back for more.
const ENOUGH_ROWS: usize = 512;
const ENOUGH_BYTES: usize = 32 << 10;
/// However few rows pass a filter, a batch goes up after this many, which lets the query stop the scan.
const MOST_SCANNED: usize = 1 << 16;

#[derive(Clone)]
pub(crate) enum ColumnSource {
    /// By its index among the format's arrays.
    Format(usize),
    /// A value for each file.
    PerFile(ArrayRef),
}

impl ColumnSource {
    pub fn array(&self) -> Option<usize> {
        if let Self::Format(index) = self { Some(*index) } else { None }
    }
}

/// For files that are all stored in one way.
pub(crate) struct SplitReader {
    pub scan: Arc<dyn Scan>,
    /// What the scan was made for.
    pub request: ScanRequest,
    /// If it is not the table's.
    pub storage: Option<PartitionStorage>,
    pub stores: Stores,
    pub files: Vec<Arc<FileMeta>>,
    pub sources: Vec<ColumnSource>,
    pub schema: SchemaRef,
    /// Threads for each split. With more than one, batches are built on the others.
    pub threads_each: usize,
    pub tracker: Arc<Tracker>,
}

/// Decoded rows of one file.
struct Piece {
    file: usize,
    /// Before any filter.
    scanned: usize,
    count: usize,
    arrays: Vec<ArrayRef>,
}

impl SplitReader {
    /// The `output` columns of the rows that pass.
    pub(super) fn read(
        self: Arc<Self>,
        members: Vec<Member>,
        conditions: Arc<Conditions>,
        output: Vec<usize>,
    ) -> Result<impl Stream<Item = Result<RecordBatch>> + Send> {
        let members = self.passing(members, &conditions)?;
        let threads = self.threads_each.max(1);
        let filtered = conditions.of_rows.clone().and_then(|filters| self.scan.filtered(filters));
        let (is_filtered, due) =
            (conditions.of_rows.is_some(), conditions.of_rows.clone().filter(|_| filtered.is_none()));
        let scan = filtered.unwrap_or_else(|| self.scan.clone());
        let opened = self.clone().opened(members);
        let failed = |error| -> FileRows { Box::new(std::iter::once(Err(error))) };
        let piece = move |file: usize, rows: Result<Rows>| {
            let Rows { count: scanned, build } = rows?;
            let arrays = match &due {
                Some(filters) => filters.apply_to_arrays(build()?, scanned)?,
                None => build()?,
            };
            let count = if is_filtered { arrays.first().map_or(0, |array| array.len()) } else { scanned };
            Ok(Piece { file, scanned, count, arrays })
        };
        let pieces = if threads == 1 {
            let pieces = move |(index, file): (usize, Result<InputFile>)| {
                let (rows, piece) = (file.and_then(|file| scan.clone().read(file)), piece.clone());
                stream::iter(rows.unwrap_or_else(failed).map(move |rows| piece(index, rows)))
            };
            opened.flat_map(pieces).boxed()
        } else {
            let jobs = move |(index, file): (usize, Result<InputFile>)| {
                let enough = file.as_ref().map_or(0, |file| file.size() / BYTES_A_THREAD) as usize + 1;
                let (jobs, piece) = (file.and_then(|file| scan.clone().read_in_jobs(file)), piece.clone());
                let work = move |job: Job| job().into_iter().map(|rows| piece(index, rows)).collect();
                on_threads(jobs.unwrap_or_else(|error| in_jobs(failed(error))), threads.min(enough), work)
            };
            let built = opened.flat_map(jobs);
            built.flat_map(|pieces| stream::iter(pieces.unwrap_or_else(|error| vec![Err(error)]))).boxed()
        };
        let (mut spreads, schema) =
            (vec![Spread::default(); self.sources.len()], Arc::new(self.schema.project(&output)?));
        let groups = in_groups(pieces, self.request.batch_size.min(ENOUGH_ROWS));
        Ok(groups.map(move |group| self.batch(&group?, &mut spreads, &conditions.of_batches, &output, &schema)))
    }

    /// Those whose files pass the conditions.
    fn passing(&self, members: Vec<Member>, conditions: &Conditions) -> Result<Vec<Member>> {
        let files = UInt32Array::from_iter_values(members.iter().map(|member| member.file as u32));
        let passes = Term::all_pass(&conditions.of_files, members.len(), |column| match &self.sources[column] {
            ColumnSource::PerFile(values) => Ok(take(values, &files, None)?),
            ColumnSource::Format(_) => Err(bug("a file's condition reads its rows")),
        })?;
        let mut passing = Vec::new();
        for (member, passes) in members.into_iter().zip(&passes) {
            match passes {
                true => passing.push(member),
                false => {
                    conditions.skipped.files.fetch_add(u64::from(member.range.start == 0), Relaxed);
                    self.tracker.pass_over(&member.range);
                }
            }
        }
        Ok(passing)
    }

    /// The `output` columns, which have this `schema`, of the rows that pass the `terms`.
    fn batch(
        &self,
        pieces: &[Piece],
        spreads: &mut [Spread],
        terms: &[Term],
        output: &[usize],
        schema: &SchemaRef,
    ) -> Result<RecordBatch> {
        let count = pieces.iter().map(|piece| piece.count).sum();
        if count == 0 {
            return Ok(RecordBatch::new_empty(schema.clone()));
        }
        let mut column = |index: usize| match &self.sources[index] {
            ColumnSource::PerFile(values) => spreads[index].over(pieces, values),
            ColumnSource::Format(index) => {
                let parts = pieces.iter().filter_map(|piece| piece.arrays.get(*index).map(AsRef::as_ref));
                concat(&parts.collect::<Vec<&dyn Array>>()).map_err(mismatch)
            }
        };
        let columns = output.iter().map(|index| column(*index)).collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        let batch = RecordBatch::try_new_with_options(schema.clone(), columns, &options).map_err(mismatch)?;
        if terms.is_empty() {
            return Ok(batch);
        }
        Ok(filter_record_batch(&batch, &BooleanArray::new(Term::all_pass(terms, count, column)?, None))?)
    }
}

/// Enough pieces at a time for a batch of a useful size. Rows that came before an error are delivered before it.
fn in_groups(
    pieces: stream::BoxStream<'static, Result<Piece>>,
    enough_rows: usize,
) -> impl Stream<Item = Result<Vec<Piece>>> {
    let groups = stream::unfold(pieces.fuse(), move |mut pieces| async move {
        let (mut group, mut rows, mut scanned, mut bytes) = (Vec::new(), 0, 0, 0);
        while rows < enough_rows && scanned < MOST_SCANNED && bytes < ENOUGH_BYTES {
            match pieces.next().await {
                Some(Ok(piece)) => {
                    (rows, scanned) = (rows + piece.count, scanned + piece.scanned);
                    if rows < enough_rows {
                        bytes += piece.arrays.iter().map(|array| bytes_of(array)).sum::<usize>();
                    }
                    group.push(piece);
                }
                Some(Err(error)) => return Some((vec![Ok(group), Err(error)], pieces)),
                None if group.is_empty() => return None,
                None => break,
            }
        }
        Some((vec![Ok(group)], pieces))
    });
    groups.flat_map(stream::iter)
}

/// A file's value of one column, repeated for the longest of its batches so far. The others share it.
#[derive(Clone, Default)]
struct Spread(Option<(usize, ArrayRef)>);

impl Spread {
    /// For each row, its file's element of `values`.
    fn over(&mut self, pieces: &[Piece], values: &ArrayRef) -> Result<ArrayRef> {
        let count = pieces.iter().map(|piece| piece.count).sum();
        let only_file = pieces.first().map(|first| first.file).filter(|file| pieces.iter().all(|p| p.file == *file));
        if let Some((file, repeated)) = &self.0
            && only_file == Some(*file)
            && count <= repeated.len()
        {
            return Ok(repeated.slice(0, count));
        }
        let mut files = Vec::with_capacity(count);
        for piece in pieces {
            files.resize(files.len() + piece.count, piece.file as u32);
        }
        let column = take(values, &UInt32Array::from(files), None)?;
        self.0 = only_file.map(|file| (file, column.clone()));
        Ok(column)
    }
}

fn mismatch(error: arrow::error::ArrowError) -> Error {
    Error::new(ErrorKind::Internal, format!("the table's format did not give the columns that were asked for: {error}"))
}
