//! What our operators share when they hold rows: their claim on the memory limit, and their input's threads.

use std::path::PathBuf;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::runtime::SpawnedTask;
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryLimit, MemoryReservation};
use datafusion::execution::runtime_env::RuntimeEnv;
use futures::future::{BoxFuture, Shared, try_join_all};
use futures::{FutureExt, TryFutureExt, TryStreamExt};
use osmia_tables::spool::Spool;

use super::Plan;
use crate::error::{bug, to_datafusion};

/// Memory that can't be given back on demand.
pub(super) struct Claim {
    reservation: MemoryReservation,
    runtime: Arc<RuntimeEnv>,
}

impl Claim {
    pub fn new(name: &str, context: &TaskContext) -> Self {
        Self { reservation: MemoryConsumer::new(name).register(context.memory_pool()), runtime: context.runtime_env() }
    }

    /// It takes no more than it leaves free, so that the operators that start later find room too.
    pub fn try_add(&self, bytes: usize) -> bool {
        let free = memory_limit(&self.runtime).saturating_sub(self.runtime.memory_pool.reserved() + bytes);
        self.reservation.size() + bytes <= free && self.reservation.try_grow(bytes).is_ok()
    }

    /// For the least that work can go on with.
    pub fn add(&self, bytes: usize) {
        self.reservation.grow(bytes);
    }

    pub fn release(&self) {
        self.reservation.free();
    }
}

/// In an executor's work folder, or else the system's temporary one.
pub(crate) fn spill_folder(runtime: &RuntimeEnv) -> PathBuf {
    runtime.disk_manager.temp_dir_paths().pop().unwrap_or_else(std::env::temp_dir)
}

pub(super) fn spool(context: &TaskContext) -> Spool {
    Spool::new(spill_folder(&context.runtime_env()))
}

pub(crate) fn memory_limit(runtime: &RuntimeEnv) -> usize {
    if let MemoryLimit::Finite(limit) = runtime.memory_pool.memory_limit() { limit } else { usize::MAX }
}

/// Work that is done once, for all who wait for it, and goes on while any of them does.
pub(super) type Once<T> = Shared<BoxFuture<'static, std::result::Result<Arc<T>, Arc<DataFusionError>>>>;

pub(super) fn once<T: Send + Sync + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Once<T> {
    work.map_ok(Arc::new).map_err(Arc::new).boxed().shared()
}

/// Runs these partitions of `plan` side by side. Each folds its batches into a value of its own.
pub(super) async fn fold_each<T: Default + Send + 'static>(
    plan: &Plan,
    partitions: std::ops::Range<usize>,
    context: &Arc<TaskContext>,
    fold: impl Fn(&mut T, RecordBatch) -> Result<()> + Clone + Send + 'static,
) -> Result<Vec<T>> {
    let run = |partition| {
        let (plan, context, fold) = (plan.clone(), context.clone(), fold.clone());
        let task = SpawnedTask::spawn(async move {
            let (mut batches, mut folded) = (plan.execute(partition, context)?, T::default());
            while let Some(batch) = batches.try_next().await? {
                if batch.num_rows() > 0 {
                    fold(&mut folded, batch)?;
                }
            }
            Ok(folded)
        });
        task.map(|joined| joined.unwrap_or_else(|_| Err(to_datafusion(bug("one of its threads failed")))))
    };
    try_join_all(partitions.map(run)).await
}

pub(super) fn all_partitions(plan: &Plan) -> std::ops::Range<usize> {
    0..plan.properties().partitioning.partition_count()
}
