//! A plan node whose work is a function from its input's batches to its own.

use std::fmt;
use std::future::ready;
use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::Result;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricBuilder, MetricsSet};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties, displayable};
use futures::future::lazy;
use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};

use super::Plan;

pub(super) type Batches = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

pub(super) type Flow = BoxStream<'static, Result<RecordBatch>>;

/// Is given a partition of the input, which starts when it is first polled.
pub(super) type Step = Arc<dyn Fn(Flow, &Arc<TaskContext>) -> Flow + Send + Sync>;

/// A step that keeps nothing from one batch to the next. It is told how many rows a batch should have at most.
pub(super) fn for_each_batch(turn: impl Fn(RecordBatch, usize) -> Result<Batches> + Send + Sync + 'static) -> Step {
    let turn = Arc::new(turn);
    Arc::new(move |batches: Flow, context| {
        let (turn, batch_size) = (turn.clone(), context.session_config().batch_size());
        batches.and_then(move |batch| ready(turn(batch, batch_size).map(stream::iter))).try_flatten().boxed()
    })
}

#[derive(Clone)]
pub(super) struct StepExec {
    /// Its line in EXPLAIN.
    label: String,
    input: Plan,
    properties: Arc<PlanProperties>,
    step: Step,
    metrics: ExecutionPlanMetricsSet,
}

impl StepExec {
    /// A node that passes its input's rows on.
    pub fn above(input: Plan, label: &str, step: Step) -> Self {
        let (label, properties) = (label.to_owned(), input.properties().clone());
        Self { label, input, properties, step, metrics: Default::default() }
    }

    /// A node that gives the rows that `original` would.
    pub fn in_place_of(original: &dyn ExecutionPlan, input: Plan, step: Step) -> Self {
        let label = displayable(original).one_line().to_string();
        Self { properties: original.properties().clone(), ..Self::above(input, label.trim_end(), step) }
    }

    pub fn marked(self, mark: &str) -> Self {
        Self { label: format!("{}, {mark}", self.label), ..self }
    }
}

impl fmt::Debug for StepExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl DisplayAs for StepExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl ExecutionPlan for StepExec {
    fn name(&self) -> &str {
        "StepExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        vec![true]
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        let input = children.pop().unwrap_or_else(|| self.input.clone());
        Ok(Arc::new(Self { input, ..Self::clone(&self) }))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.metrics.clone_inner())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let rows = MetricBuilder::new(&self.metrics).output_rows(partition);
        let (input, shared) = (self.input.clone(), context.clone());
        let batches = stream::once(lazy(move |_| input.execute(partition, shared))).try_flatten();
        let batches = (self.step)(batches.boxed(), &context);
        let batches = batches.inspect_ok(move |batch| rows.add(batch.num_rows()));
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}
