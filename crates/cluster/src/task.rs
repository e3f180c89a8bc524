//! Runs one task on an executor.

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use arrow::array::{AsArray, RecordBatch};
use arrow::datatypes::UInt64Type;
use datafusion::common::{DataFusionError, Result, exec_datafusion_err, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use futures::{StreamExt, TryStreamExt};
use osmia_engine::remote::{self, Prepared, Worker};
use osmia_engine::{Monitor, Progress};
use tokio::sync::{OnceCell, mpsc};

use crate::protocol::{self, Note, Reading, decompress, failure_text};
use crate::rpc::Line;
use crate::stage::{Label, Plan};
use crate::{Threads, lock};

const JOBS_KEPT: usize = 16;
const BETWEEN_CHECKS: Duration = Duration::from_millis(500);

type Preparation = Arc<OnceCell<osmia_engine::Result<Arc<Prepared>>>>;

/// What an executor's tasks share.
pub(crate) struct Shop {
    worker: Worker,
    line: Line,
    /// Ballista's own threads have too little stack for a deep expression.
    threads: Threads,
    /// The newest last.
    jobs: Mutex<VecDeque<(String, Preparation)>>,
    pub is_closing: AtomicBool,
}

pub(crate) struct Task {
    pub label: Label,
    pub tickets: SendableRecordBatchStream,
    pub inputs: Vec<Plan>,
    /// Of the aligned inputs.
    pub partition: usize,
    pub context: Arc<TaskContext>,
    pub rows: mpsc::Sender<Result<RecordBatch>>,
}

impl Shop {
    pub fn new(worker: Worker, line: Line) -> osmia_engine::Result<Self> {
        let threads = Threads::start(worker.slots())?;
        Ok(Self { worker, line, threads, jobs: Mutex::default(), is_closing: AtomicBool::new(false) })
    }

    pub async fn run(self: Arc<Self>, task: Task) -> Result<()> {
        let (job, monitor) = (task.label.job.clone(), Monitor::default());
        let work = self.threads.run(self.clone().work(task, monitor.clone()));
        tokio::select! {
            done = work => done.map_err(|error| statement_failure(&error))?,
            reason = self.interruption(job) => {
                monitor.cancel();
                Err(reason)
            }
        }
    }

    /// Ballista's own cancellation stops only the wait for a task, not its work.
    async fn interruption(&self, job: String) -> DataFusionError {
        loop {
            tokio::time::sleep(BETWEEN_CHECKS).await;
            if self.is_closing.load(Ordering::Relaxed) {
                return passing_failure("the executor is stopping");
            }
            if matches!(self.line.call::<String, bool>(protocol::IS_WANTED, job.clone()).await, Ok(false)) {
                return exec_datafusion_err!("the job is over");
            }
        }
    }

    async fn work(self: Arc<Self>, task: Task, monitor: Monitor) -> Result<()> {
        let Task { label, mut tickets, inputs, partition, context, rows } = task;
        // When a stage loses an input, Ballista runs all its tasks again under the same file names, yet still gives the
        // next stage the rows of those that had ended. So the client must run the whole job again.
        if !inputs.is_empty() && !context.task_id().is_some_and(|id| is_first_attempt(&id)) {
            return Err(exec_datafusion_err!("an executor was lost, and with it the rows between two stages"));
        }
        let ticket = tickets.try_next().await?;
        let ticket = ticket.as_ref().and_then(read_ticket);
        let (number, ticket) = ticket.ok_or_else(|| internal_datafusion_err!("a task lost its ticket"))?;
        let prepared = self.prepared(&label.job).await?;

        // By such a failure Ballista knows which earlier task to run again, so it must get it back as it was.
        let lost_input = Arc::new(Mutex::new(None));
        let (lost, aligned, runtime) = (lost_input.clone(), label.aligned, context.runtime_env());
        let read = move |input: usize, wanted: usize| -> Result<remote::Batches> {
            let (plan, is_aligned) =
                inputs.get(input).zip(aligned.get(input)).ok_or_else(|| internal_datafusion_err!("no such input"))?;
            let batches = plan.execute(if *is_aligned { partition } else { wanted }, context.clone())?;
            let lost = lost.clone();
            let keep = move |error: DataFusionError| {
                lock(&lost).get_or_insert(error);
                exec_datafusion_err!("an earlier stage's rows are lost")
            };
            Ok(batches.map_err(keep).boxed())
        };
        let task = remote::Task {
            stage: label.stage as usize,
            ticket: decompress(&ticket)?,
            inputs: Box::new(read),
            runtime,
            monitor: monitor.clone(),
            rows,
        };
        let outcome = prepared.run(task).await;
        let lost: Option<DataFusionError> = lock(&lost_input).take();
        if let Some(error) = lost {
            return Err(error);
        }
        let text = outcome.map_err(|error| statement_failure(&error))?;
        let Progress { files, bytes, skipped_bytes, .. } = monitor.progress();
        let reading = Reading { files, bytes, skipped_bytes };
        if text.is_none() && reading == Reading::default() {
            return Ok(());
        }
        let note = Note { job: label.job, stage: label.stage, task: number, text, read: Some(reading) };
        self.line.call::<Note, ()>(protocol::NOTE, note).await.map_err(passing_failure)
    }

    /// The first of a job's tasks fetches its recipe and plans it.
    async fn prepared(self: &Arc<Self>, job: &str) -> Result<Arc<Prepared>> {
        let preparation = self.preparation(job);
        let prepare = || async {
            let recipe = self.line.call::<String, Vec<u8>>(protocol::RECIPE, job.to_owned()).await;
            let (recipe, shop) = (recipe.map_err(passing_failure)?, self.clone());
            let planned = tokio::task::spawn_blocking(move || shop.worker.prepare(&decompress(&recipe)?).map(Arc::new));
            planned.await.map_err(passing_failure)
        };
        let prepared = preparation.get_or_try_init(prepare).await?;
        prepared.clone().map_err(|error| statement_failure(&error))
    }

    fn preparation(&self, job: &str) -> Preparation {
        let mut jobs = lock(&self.jobs);
        let known = jobs.iter().position(|(name, _)| name == job).and_then(|index| jobs.remove(index));
        let preparation = known.map_or_else(Preparation::default, |(_, preparation)| preparation);
        jobs.push_back((job.to_owned(), preparation.clone()));
        if jobs.len() > JOBS_KEPT {
            jobs.pop_front();
        }
        preparation
    }
}

/// Of the task's stage. Ballista names a task `TID job/stage.attempt/task.attempt`.
fn is_first_attempt(task: &str) -> bool {
    task.rsplit('/').nth(1).is_some_and(|stage| stage.ends_with(".0"))
}

fn read_ticket(batch: &RecordBatch) -> Option<(u64, Vec<u8>)> {
    let [task, ticket] = batch.columns() else { return None };
    let task = task.as_primitive_opt::<UInt64Type>()?.iter().next()??;
    Some((task, ticket.as_binary_opt::<i32>()?.iter().next()??.to_vec()))
}

/// It ends the job, and reaches the client as it is.
fn statement_failure(error: &osmia_engine::Error) -> DataFusionError {
    DataFusionError::Execution(failure_text(&remote::error_bytes(error)))
}

/// Ballista runs the task again.
fn passing_failure(cause: impl ToString) -> DataFusionError {
    DataFusionError::IoError(io::Error::other(cause.to_string()))
}
