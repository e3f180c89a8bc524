//! The leaf that stands for an earlier stage, and gets its rows from the task that runs it.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};

use super::{Batches, Plan};

/// In a task's configuration: the rows of one partition of an input, in the given schema.
pub(super) struct LeafRows(pub Box<ReadLeaf>);

type ReadLeaf = dyn Fn(usize, usize, SchemaRef) -> Result<Batches> + Send + Sync;

#[derive(Debug)]
pub(super) struct LeafExec {
    /// Its number among the stage's inputs.
    input: usize,
    label: String,
    properties: Arc<PlanProperties>,
}

impl LeafExec {
    pub fn plan(label: String, schema: SchemaRef) -> Plan {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(1),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Arc::new(Self { input: 0, label, properties: Arc::new(properties) })
    }

    /// It claims all that `plan` does of the order and partitions of its rows.
    pub fn in_place_of(plan: &Plan, input: usize, label: String) -> Plan {
        let properties = plan.properties().clone();
        Arc::new(Self { input, label, properties })
    }
}

impl DisplayAs for LeafExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl ExecutionPlan for LeafExec {
    fn name(&self) -> &str {
        "LeafExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        Vec::new()
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> Result<Plan> {
        Ok(self)
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let supply = context.session_config().get_extension::<LeafRows>();
        let supply = supply.ok_or_else(|| internal_datafusion_err!("a stage ran outside a task"))?;
        let batches = (supply.0)(self.input, partition, self.schema())?;
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}
