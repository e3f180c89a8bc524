//! Rows of partitions for which a sink has no file open. They wait, so that each partition gets one file of them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow::array::{RecordBatch, RecordBatchOptions};
use arrow::compute::interleave;
use osmia_types::Result;
use osmia_types::memory::{bytes_of_batch, compacted};

use crate::spool::{Spool, Spooled};

/// Past this they go to disk, and past that they are due to be written.
const IN_MEMORY: usize = 16 << 20;
const ON_DISK: usize = 4 << 30;

/// For the sinks of one process, or of one task on a cluster.
pub struct Overflow {
    folder: PathBuf,
    waiting: Mutex<Waiting>,
}

#[derive(Default)]
struct Waiting {
    batches: Vec<RecordBatch>,
    bytes: usize,
    spool: Option<Arc<Spool>>,
    spooled_bytes: usize,
    partitions: BTreeMap<Vec<String>, Rows>,
}

#[derive(Default)]
struct Rows {
    spooled: Vec<Spooled>,
    /// After those, each by its batch and its index there.
    held: Vec<(usize, usize)>,
}

/// One partition's rows, in the order in which they came.
pub struct Backlog {
    pub(super) partition: Vec<String>,
    rows: Rows,
    source: Arc<Waiting>,
}

impl Overflow {
    /// `folder` is for temporary files.
    pub fn new(folder: PathBuf) -> Arc<Self> {
        Arc::new(Self { folder, waiting: Mutex::default() })
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Keeps these rows of the batch, by partition. Returns whether so many wait that they should be taken now.
    pub(super) fn add(&self, batch: &RecordBatch, rows: Vec<(Vec<String>, Vec<u32>)>) -> Result<bool> {
        let (batch, waiting) = (compacted(batch)?, &mut *self.waiting());
        for (partition, indexes) in rows {
            let places = indexes.into_iter().map(|row| (waiting.batches.len(), row as usize));
            waiting.partitions.entry(partition).or_default().held.extend(places);
        }
        waiting.bytes += bytes_of_batch(&batch) + batch.num_rows() * size_of::<(usize, usize)>();
        waiting.batches.push(batch);
        if waiting.bytes > IN_MEMORY {
            let spool = waiting.spool.get_or_insert_with(|| Arc::new(Spool::new(self.folder.clone())));
            for rows in waiting.partitions.values_mut() {
                let held = gathered(&waiting.batches, &std::mem::take(&mut rows.held))?;
                rows.spooled.extend(held.map(|held| spool.add(&held)).transpose()?);
            }
            waiting.batches.clear();
            waiting.spooled_bytes += std::mem::take(&mut waiting.bytes);
        }
        Ok(waiting.spooled_bytes > ON_DISK)
    }

    pub fn take(&self) -> Vec<Backlog> {
        let mut waiting = std::mem::take(&mut *self.waiting());
        let (partitions, source) = (std::mem::take(&mut waiting.partitions), Arc::new(waiting));
        partitions.into_iter().map(|(partition, rows)| Backlog { partition, rows, source: source.clone() }).collect()
    }
}

impl Backlog {
    pub(super) fn batches(&self) -> impl Iterator<Item = Result<RecordBatch>> {
        let spooled =
            self.source.spool.iter().flat_map(|spool| self.rows.spooled.iter().map(|place| spool.read(*place)));
        spooled.chain(gathered(&self.source.batches, &self.rows.held).transpose())
    }
}

fn gathered(batches: &[RecordBatch], rows: &[(usize, usize)]) -> Result<Option<RecordBatch>> {
    let Some(first) = batches.first().filter(|_| !rows.is_empty()) else { return Ok(None) };
    let column =
        |index| interleave(&batches.iter().map(|batch| batch.column(index).as_ref()).collect::<Vec<_>>(), rows);
    let columns = (0..first.num_columns()).map(column).collect::<std::result::Result<_, _>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    Ok(Some(RecordBatch::try_new_with_options(first.schema(), columns, &options)?))
}
