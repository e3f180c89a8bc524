//! A statement's rows, as they are computed.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, StringViewArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::ExecutionPlan;
use futures::StreamExt;
use futures::executor::block_on;
use osmia_types::{Clock, Column};
use tokio::runtime::Runtime;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::monitor::Watch;
use crate::report::Report;
use crate::{Error, ErrorKind, Message, Result};

/// Expressions are evaluated by recursion.
pub const WORKER_STACK: usize = 16 << 20;
/// Batches that a partition may compute before they are read.
const READ_AHEAD: usize = 4;

/// A session's threads, which start with its first query.
pub(crate) struct Workers {
    pub threads: usize,
    runtime: OnceLock<std::io::Result<Runtime>>,
}

impl Workers {
    pub fn new(threads: usize) -> Self {
        Self { threads, runtime: OnceLock::new() }
    }

    pub fn runtime(&self) -> Result<&Runtime> {
        let start = || {
            tokio::runtime::Builder::new_multi_thread()
                .worker_threads(self.threads)
                .thread_stack_size(WORKER_STACK)
                .enable_time()
                .build()
        };
        self.runtime
            .get_or_init(start)
            .as_ref()
            .map_err(|error| Error::new(ErrorKind::Internal, format!("cannot start threads: {error}")))
    }
}

impl Drop for Workers {
    /// Waiting for the threads would panic in a caller's own async code.
    fn drop(&mut self) {
        if let Some(Ok(runtime)) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// A statement's rows, in batches. Dropping it cancels the query.
pub struct Output {
    columns: Vec<Column>,
    schema: SchemaRef,
    ready: Option<RecordBatch>,
    running: Option<Running>,
    report: Arc<Report>,
    earlier_messages: Vec<Message>,
}

/// A plan whose partitions are read in order, while the next few already run.
pub(crate) struct Running {
    plan: Arc<dyn ExecutionPlan>,
    context: Arc<TaskContext>,
    workers: Arc<Workers>,
    watch: Arc<Watch>,
    waiting: Range<usize>,
    started: VecDeque<Lane>,
    /// The rows that are still wanted, counting from the next.
    pub wanted: Range<usize>,
}

struct Lane {
    batches: mpsc::Receiver<RecordBatch>,
    task: JoinHandle<Result<()>>,
}

impl Drop for Lane {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Running {
    pub fn new(
        plan: Arc<dyn ExecutionPlan>,
        context: Arc<TaskContext>,
        workers: Arc<Workers>,
        wanted: Range<usize>,
    ) -> Self {
        let waiting = 0..plan.properties().partitioning.partition_count();
        Self { plan, context, workers, watch: Watch::current(), waiting, started: VecDeque::new(), wanted }
    }

    fn start(&self, partition: usize) -> Result<Lane> {
        let (sender, batches) = mpsc::channel(READ_AHEAD);
        let (plan, context) = (self.plan.clone(), self.context.clone());
        let task = self.workers.runtime()?.spawn(async move {
            let mut stream = plan.execute(partition, context)?;
            while let Some(batch) = stream.next().await {
                if sender.send(batch?).await.is_err() {
                    break;
                }
            }
            Ok(())
        });
        Ok(Lane { batches, task })
    }

    pub fn next(&mut self) -> Result<Option<RecordBatch>> {
        self.watch.take_the_monitor();
        while !self.wanted.is_empty() {
            while self.started.len() < self.workers.threads
                && let Some(partition) = self.waiting.next()
            {
                self.started.push_back(self.start(partition)?);
            }
            let Some(lane) = self.started.front_mut() else { break };
            let Some(batch) = block_on(self.watch.unless_cancelled(lane.batches.recv()))? else {
                block_on(&mut lane.task)
                    .map_err(|_| Error::new(ErrorKind::Internal, "a bug in osmia stopped the query"))??;
                self.started.pop_front();
                continue;
            };
            let (start, end) = (self.wanted.start.min(batch.num_rows()), self.wanted.end.min(batch.num_rows()));
            self.wanted = self.wanted.start - start..self.wanted.end - end;
            if start < end {
                return Ok(Some(batch.slice(start, end - start)));
            }
        }
        Ok(None)
    }
}

impl Output {
    fn new(columns: Vec<Column>, fields: Vec<Field>, report: Arc<Report>) -> Self {
        Self {
            columns,
            schema: Arc::new(Schema::new(fields)),
            ready: None,
            running: None,
            report,
            earlier_messages: Vec::new(),
        }
    }

    pub(crate) fn empty(report: Arc<Report>) -> Self {
        Self::new(Vec::new(), Vec::new(), report)
    }

    pub(crate) fn of_query(columns: Vec<Column>, clock: &Clock, running: Running, report: Arc<Report>) -> Self {
        let fields = columns.iter().map(|column| column.to_arrow(clock)).collect();
        Self { running: Some(running), ..Self::new(columns, fields, report) }
    }

    /// The columns are of text types.
    pub(crate) fn of_text<const N: usize>(
        columns: [Column; N],
        rows: &[[String; N]],
        report: Arc<Report>,
    ) -> Result<Self> {
        let fields = columns.iter().map(|column| Field::new(&column.name, DataType::Utf8View, true)).collect();
        let output = Self::new(columns.into(), fields, report);
        let array =
            |index: usize| Arc::new(StringViewArray::from_iter_values(rows.iter().map(|row| &row[index]))) as ArrayRef;
        Ok(Self { ready: Some(RecordBatch::try_new(output.schema(), (0..N).map(array).collect())?), ..output })
    }

    pub(crate) fn after(self, mut earlier: Self) -> Self {
        Self { earlier_messages: earlier.take_messages(), ..self }
    }

    /// None for a statement that gives no rows, such as CREATE.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Notes and warnings, such as what `on.error=skip` left out. They are complete once the rows have been read.
    pub fn take_messages(&mut self) -> Vec<Message> {
        [std::mem::take(&mut self.earlier_messages), self.report.take()].concat()
    }

    fn under_our_names(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows())).with_match_field_names(false);
        RecordBatch::try_new_with_options(self.schema(), batch.columns().to_vec(), &options).map_err(|error| {
            Error::new(ErrorKind::Internal, format!("a bug in osmia gave a column the wrong type: {error}"))
        })
    }
}

impl Iterator for Output {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(batch) = self.ready.take() {
            return Some(Ok(batch));
        }
        let next = self.running.as_mut()?.next().transpose().map(|batch| self.under_our_names(&batch?));
        if !matches!(next, Some(Ok(_))) {
            self.running = None;
        }
        next
    }
}
