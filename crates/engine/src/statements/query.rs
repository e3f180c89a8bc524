//! Runs and explains queries.

use std::ops::Range;
use std::sync::Arc;

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::{SessionStateBuilder, TaskContext};
use datafusion::logical_expr::{FetchType, LogicalPlan, SkipType};
use datafusion::physical_optimizer::optimizer::PhysicalOptimizer;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::{ExecutionPlan, displayable};
use datafusion::prelude::SessionConfig;
use osmia_hiveql::ast::Query;

use super::Execution;
use super::nullable_sides::ForgetConstants;
use crate::operators::with_own_operators;
use crate::output::Running;
use crate::planner::{self, PlannedQuery};
use crate::remote::Dispatch;
use crate::scan::{InFileOrder, describe_scan};
use crate::{Output, Result};

const ALL_ROWS: Range<usize> = 0..usize::MAX;

impl Execution<'_> {
    pub(super) fn query(&self, query: &Query) -> Result<Output> {
        let query = planner::plan(query, self)?;
        let running = match self.dispatch(&query, as_fetch(&query.plan).is_some())? {
            Some(dispatch) => dispatch.start(self.session.workers.clone()),
            None => self.prepare(&query)?.1,
        };
        Ok(Output::of_query(query.columns, &self.settings().clock()?, running, self.report.clone()))
    }

    pub(super) fn explain(&self, query: &Query, analyze: bool) -> Result<Output> {
        let query = planner::plan(query, self)?;
        if let Some(dispatch) = self.dispatch(&query, as_fetch(&query.plan).is_some())? {
            return self.explain_stages(dispatch, analyze);
        }
        let (plan, mut running) = self.prepare(&query)?;
        let Range { start, end } = running.wanted;
        let mut lines = if running.wanted == ALL_ROWS {
            Vec::new()
        } else {
            vec![format!("Limit: rows {start} to {end}, in file order")]
        };
        while analyze && running.next()?.is_some() {}
        describe(plan.as_ref(), lines.len(), analyze, &mut lines);
        self.lines("explain", lines)
    }

    fn explain_stages(&self, dispatch: Dispatch, analyze: bool) -> Result<Output> {
        let mut lines = Vec::new();
        for (title, plan) in dispatch.stages() {
            lines.push(title);
            describe(plan.as_ref(), 1, false, &mut lines);
        }
        let mut running = dispatch.start(self.session.workers.clone());
        while analyze && running.next()?.is_some() {}
        self.lines("explain", lines)
    }

    /// The query as stages, if the session has a cluster and the query reads a table. This is when the files are listed.
    pub(super) fn dispatch(&self, query: &PlannedQuery, in_order: bool) -> Result<Option<Dispatch>> {
        let cluster = self.session.cluster.clone().filter(|_| !query.locations.is_empty());
        let Some(cluster) = cluster else { return Ok(None) };
        let dispatch = Dispatch::new(cluster, &self.text, query, in_order, self.report.clone());
        self.session.workers.runtime()?.block_on(dispatch).map(Some)
    }

    fn prepare(&self, query: &PlannedQuery) -> Result<(Arc<dyn ExecutionPlan>, Running)> {
        let (workers, mut config) = (self.session.workers.clone(), self.config(query));
        let fetch = as_fetch(&query.plan);
        let (plan, wanted) = fetch.clone().unwrap_or((&query.plan, ALL_ROWS));
        if fetch.is_some() {
            // A filter holds rows back until it has a batch of them.
            let batch_size = config.batch_size().min(wanted.end).max(1);
            let in_order = Arc::new(InFileOrder { threads: workers.threads });
            config = config.with_batch_size(batch_size).with_target_partitions(1).with_extension(in_order);
            config.options_mut().execution.enable_file_stream_work_stealing = false;
        }
        let (mut physical, context) = self.physical_plan(plan, config)?;
        if fetch.is_none() && physical.properties().partitioning.partition_count() > 1 {
            physical = Arc::new(CoalescePartitionsExec::new(physical));
        }
        Ok((physical.clone(), Running::new(physical, context, workers, wanted)))
    }

    pub(super) fn config(&self, query: &PlannedQuery) -> SessionConfig {
        // Constants alone are too few rows to be worth spreading over threads.
        let is_serial = query.keeps_inner_order || query.locations.is_empty();
        SessionConfig::new()
            .with_create_default_catalog_and_schema(false)
            // Its two layers disagree on whether a CASE can be NULL.
            .set_bool("datafusion.execution.skip_physical_aggregate_schema_check", true)
            .with_batch_size(self.settings().batch_size())
            .with_target_partitions(if is_serial { 1 } else { self.session.workers.threads })
    }

    /// This is when the files are listed.
    pub(super) fn physical_plan(
        &self,
        plan: &LogicalPlan,
        config: SessionConfig,
    ) -> Result<(Arc<dyn ExecutionPlan>, Arc<TaskContext>)> {
        let mut rules = PhysicalOptimizer::new().rules;
        rules.insert(0, Arc::new(ForgetConstants));
        let config = crate::memory::without_spill_deadlock(config);
        let state = SessionStateBuilder::new().with_config(config).with_runtime_env(self.session.memory.runtime()?);
        let state = state.with_physical_optimizer_rules(rules).build();
        let physical = self.session.workers.runtime()?.block_on(state.create_physical_plan(plan))?;
        Ok((with_own_operators(physical)?, state.task_ctx()))
    }
}

/// If the query only filters and transforms one table's rows: the plan without its LIMIT, and the rows that this leaves.
/// Hive returns such rows in file order, and so do we, whatever the threads.
pub(crate) fn as_fetch(plan: &LogicalPlan) -> Option<(&LogicalPlan, Range<usize>)> {
    let (input, wanted) = match plan {
        LogicalPlan::Limit(limit) => match (limit.get_skip_type().ok()?, limit.get_fetch_type().ok()?) {
            (SkipType::Literal(skip), FetchType::Literal(fetch)) => {
                (limit.input.as_ref(), skip..fetch.map_or(usize::MAX, |fetch| skip.saturating_add(fetch)))
            }
            _ => return None,
        },
        _ => (plan, ALL_ROWS),
    };
    let mut node = input;
    loop {
        let has_subquery = node.apply_subqueries(|_| Ok(TreeNodeRecursion::Stop)).ok()? == TreeNodeRecursion::Stop;
        node = match node {
            _ if has_subquery => return None,
            LogicalPlan::TableScan(_) => return Some((input, wanted)),
            LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::Unnest(_) => node.inputs().pop()?,
            _ => return None,
        };
    }
}

fn describe(plan: &dyn ExecutionPlan, depth: usize, with_metrics: bool, lines: &mut Vec<String>) {
    let mut line =
        describe_scan(plan).unwrap_or_else(|| displayable(plan).one_line().to_string().trim_end().to_owned());
    if let Some(rows) = plan.metrics().and_then(|metrics| metrics.output_rows()).filter(|_| with_metrics) {
        line += &format!(", output_rows={rows}");
    }
    lines.push(format!("{}{line}", "  ".repeat(depth)));
    plan.children().into_iter().for_each(|child| describe(child.as_ref(), depth + 1, with_metrics, lines));
}
