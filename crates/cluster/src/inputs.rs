//! Opens a task's inputs a few at a time.
//!
//! A task can read a partition from each of thousands of earlier tasks. Ballista takes a socket or a file for each as
//! soon as it is executed, and keeps every socket that it has ever needed at once.

use std::sync::Arc;

use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use futures::{StreamExt, TryStreamExt, stream};
use osmia_engine::distributed::Batches;
use tokio::sync::Semaphore;

use crate::task::Plan;

/// How many partitions a task opens at once, and how many files Ballista fetches at once for one partition.
pub(crate) const FETCHES: usize = 8;

/// A remote partition's socket is free before its first batch comes. A local file of one batch is closed by asking for
/// a second.
const READ_AHEAD: usize = 2;

pub(crate) struct Opener {
    context: Arc<TaskContext>,
    turns: Arc<Semaphore>,
}

impl Opener {
    pub fn new(context: Arc<TaskContext>) -> Self {
        Self { context, turns: Arc::new(Semaphore::new(FETCHES)) }
    }

    /// Nothing is opened until the first batch is wanted.
    pub fn open(&self, plan: Plan, partition: usize) -> Batches {
        let (context, turns) = (self.context.clone(), self.turns.clone());
        let start = async move {
            let _turn = turns.acquire().await;
            let mut batches = plan.execute(partition, context)?;
            let first: Vec<_> = batches.by_ref().take(READ_AHEAD).try_collect().await?;
            let rest = (first.len() == READ_AHEAD).then_some(batches);
            Result::<_>::Ok(stream::iter(first).map(Ok).chain(stream::iter(rest).flatten()))
        };
        // Spawned, so that a reader that turns to another input can't keep its turn.
        let started = async move {
            SpawnedTask::spawn(start)
                .join_unwind()
                .await
                .map_err(|error| DataFusionError::ExecutionJoin(error.into()))?
        };
        stream::once(started).try_flatten().boxed()
    }
}
