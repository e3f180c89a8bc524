//! Keeps what DataFusion infers about the order and the values of rows from the operators that would act on it.
//!
//! It drops sorts, streams groups and reverses windows on such beliefs, and several are wrong. A `count(*)` over a
//! sliding frame is taken to be sorted. A column that is constant below grouping sets is taken to be
//! constant above them, although they add NULLs. A union whose branches are partitioned alike may stop being so, which
//! fails the plan. No table of osmia's claims an order, so there is little to lose. The reports are
//! https://github.com/apache/datafusion/issues/25052, #24958, #16965 and #26625.

use std::fmt;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode};
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, ExecutionPlanProperties, Partitioning, PlanProperties,
};

use super::Plan;

/// Must run before any other rule.
pub(super) fn forget_properties(plan: Plan) -> Result<Plan> {
    let visit = |node: Plan| {
        let keeps_partitions = match node.downcast_ref::<AggregateExec>() {
            Some(aggregate)
                if *aggregate.mode() == AggregateMode::Partial && !aggregate.group_expr().expr().is_empty() =>
            {
                aggregate.group_expr().is_single()
            }
            _ if node.is::<BoundedWindowAggExec>() || node.is::<WindowAggExec>() => true,
            _ if node.is::<SortExec>() || node.is::<UnionExec>() => false,
            _ => return Ok(Transformed::no(node)),
        };
        node.map_children(|input| Ok(Transformed::yes(ForgetExec::over(input, keeps_partitions))))
    };
    Ok(plan.transform_up(visit)?.data)
}

/// Passes rows on, and claims nothing about their values or order.
#[derive(Debug)]
struct ForgetExec {
    input: Plan,
    /// It does say by which columns its input is partitioned, which can save an exchange.
    keeps_partitions: bool,
    properties: Arc<PlanProperties>,
}

impl ForgetExec {
    fn over(input: Plan, keeps_partitions: bool) -> Plan {
        let partitioning = match input.output_partitioning() {
            known if keeps_partitions => known.clone(),
            known => Partitioning::UnknownPartitioning(known.partition_count()),
        };
        let properties = PlanProperties::new(
            EquivalenceProperties::new(input.schema()),
            partitioning,
            input.pipeline_behavior(),
            input.boundedness(),
        );
        Arc::new(Self { input, keeps_partitions, properties: Arc::new(properties) })
    }
}

impl DisplayAs for ForgetExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for ForgetExec {
    fn name(&self) -> &str {
        "ForgetExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        let input = children.pop().ok_or_else(|| internal_datafusion_err!("ForgetExec lost its input"))?;
        Ok(Self::over(input, self.keeps_partitions))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        self.input.execute(partition, context)
    }
}
