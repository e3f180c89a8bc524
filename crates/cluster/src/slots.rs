//! Hands tasks to the slots that are free.
//!
//! Ballista's own count never gets back the slots of a stage that it rolls back, so that losing one executor could leave
//! the others idle for ever. Here they are counted afresh from the tasks that run.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::JobId;
use ballista_core::serde::protobuf::AvailableVcores;
use ballista_core::serde::scheduler::ExecutorData;
use ballista_scheduler::cluster::memory::InMemoryClusterState;
use ballista_scheduler::cluster::{BoundTask, ClusterState, DistributionPolicy};
use ballista_scheduler::config::TaskDistributionPolicy;
use ballista_scheduler::state::task_manager::JobInfoCache;
use datafusion::common::{Result, exec_datafusion_err};

/// While many tasks wait, an executor is sent up to this many more for each slot, several to a message. So a slot's next
/// task is there when it is free.
const MOST_QUEUED: usize = 8;
/// Only about one in this many of the waiting tasks is sent early, so that the last go to whichever slots are free.
const WAITING_FOR_EACH: usize = 8;

pub(crate) struct FreeSlots(pub Arc<dyn ClusterState>);

impl fmt::Debug for FreeSlots {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("FreeSlots")
    }
}

#[async_trait]
impl DistributionPolicy for FreeSlots {
    async fn bind_tasks(
        &self,
        budgets: Vec<&mut AvailableVcores>,
        jobs: Arc<HashMap<JobId, JobInfoCache>>,
    ) -> Result<Vec<BoundTask>> {
        let (mut busy, mut waiting) = (HashMap::<String, u32>::new(), 0);
        for job in jobs.values() {
            let graph = job.execution_graph.read().await;
            waiting += graph.available_tasks();
            for task in graph.running_tasks() {
                *busy.entry(task.executor_id).or_default() += 1;
            }
        }
        let executors = self.0.registered_executor_metadata().await;
        let slots: usize = executors.iter().map(|executor| executor.specification.vcores as usize).sum();
        let queued = (waiting / WAITING_FOR_EACH / slots.max(1)).min(MOST_QUEUED) as u32;
        // Ballista's round robin can be reached only through a cluster's state.
        let free = InMemoryClusterState::default();
        for budget in budgets {
            let Ok(executor) = self.0.get_executor_metadata(&budget.executor_id).await else { continue };
            let total_vcores = executor.specification.vcores;
            // Ballista offers only the executors whose count is above zero.
            budget.vcores = total_vcores;
            let (busy, most) = (busy.get(&executor.id).copied().unwrap_or(0), total_vcores * (1 + queued));
            let is_low = queued == 0 || busy <= total_vcores * queued.div_ceil(2);
            let available_vcores = if is_low { most.saturating_sub(busy) } else { 0 };
            let slots = ExecutorData { executor_id: executor.id.clone(), total_vcores, available_vcores };
            free.register_executor(executor, slots).await.map_err(|error| exec_datafusion_err!("{error}"))?;
        }
        let bound = free.bind_schedulable_tasks(TaskDistributionPolicy::RoundRobin, jobs, None).await;
        bound.map_err(|error| exec_datafusion_err!("{error}"))
    }

    fn name(&self) -> &str {
        "FreeSlots"
    }
}
