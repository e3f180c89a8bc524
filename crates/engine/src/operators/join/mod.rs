//! Joins of every type, with keys or without, in bounded memory. DataFusion's own can't spill.
//!
//! The left input is *held* in a `table`, and the right one is streamed past it (`probe`). Before the right one starts,
//! its scans are told which keys the table has. If the left input doesn't fit, both go to disk in parts (`spill`).

mod probe;
mod run;
mod spill;
mod table;

use std::fmt;
use std::sync::{Arc, OnceLock};

use arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{JoinType, Result, internal_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{Distribution, EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::metrics::MetricsSet;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, InputDistributionRequirements, Partitioning, PlanProperties,
};

use super::Plan;
use crate::scan::key_filter::KeyFilter;
use run::Run;

/// The sides, as indexes.
pub(crate) const HELD: usize = 0;
pub(crate) const STREAMED: usize = 1;

/// Which rows a join gives.
#[derive(Debug)]
pub(crate) struct Join {
    pub kind: JoinType,
    /// Columns of each side, which must be equal in pairs.
    pub keys: [Vec<usize>; 2],
    pub nulls_match: bool,
    /// What else must be true of a pair of rows.
    pub condition: Option<(Arc<dyn PhysicalExpr>, Layout)>,
    pub output: Layout,
}

/// Columns that are drawn from a join's sides.
#[derive(Debug)]
pub(crate) struct Layout {
    pub schema: SchemaRef,
    /// Each is a side and a column of it, or else the mark of whether a row has a match.
    pub sources: Vec<Option<(usize, usize)>>,
}

impl Join {
    fn gives_pairs(&self) -> bool {
        matches!(self.kind, JoinType::Inner | JoinType::Left | JoinType::Right | JoinType::Full)
    }

    /// Whether it gives a row of this side on its own: if the row has no match, and if it has one.
    pub fn gives_alone(kind: JoinType, side: usize) -> [bool; 2] {
        use JoinType::{Full, Left, LeftAnti, LeftMark, LeftSemi};
        match if side == HELD { kind } else { kind.swap() } {
            Left | Full | LeftAnti => [true, false],
            LeftSemi => [false, true],
            LeftMark => [true, true],
            _ => [false, false],
        }
    }

    /// Whether it must know which rows of this side have a match.
    pub fn tracks(kind: JoinType, side: usize) -> bool {
        Self::gives_alone(kind, side) != [false, false]
    }
}

/// Where the held rows are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sharing {
    /// In one table, for all the partitions of the streamed side.
    Threads,
    /// The same, for a cluster that has yet to be given its stages. The held side is one partition.
    Gathered,
    /// Each partition has a table of them all. The join must not track them.
    Broadcast,
    /// Both sides are divided by their keys.
    Partitioned,
}

#[derive(Clone)]
pub(crate) struct JoinExec {
    pub join: Arc<Join>,
    pub sharing: Sharing,
    pub inputs: [Plan; 2],
    /// For EXPLAIN.
    label: String,
    /// For each key that a scan would like to hear of, by its index.
    filters: Vec<(usize, Arc<OnceLock<KeyFilter>>)>,
    properties: Arc<PlanProperties>,
    run: Arc<Run>,
}

impl JoinExec {
    pub fn new(join: Arc<Join>, sharing: Sharing, inputs: [Plan; 2], label: String) -> Self {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(join.output.schema.clone()),
            Partitioning::UnknownPartitioning(inputs[STREAMED].properties().partitioning.partition_count()),
            EmissionType::Both,
            Boundedness::Bounded,
        );
        Self {
            join,
            sharing,
            inputs,
            label,
            filters: Vec::new(),
            properties: Arc::new(properties),
            run: Arc::default(),
        }
    }

    pub fn shared_as(&self, sharing: Sharing) -> Self {
        Self { sharing, run: Arc::default(), ..self.clone() }
    }

    /// It will set these before it starts its streamed side, unless it spills or they would be too large.
    pub fn setting(&self, filters: Vec<(usize, Arc<OnceLock<KeyFilter>>)>, inputs: [Plan; 2]) -> Self {
        Self { filters, inputs, run: Arc::default(), ..self.clone() }
    }

    pub fn key(&self, side: usize, column: usize) -> Arc<dyn PhysicalExpr> {
        Arc::new(Column::new(self.inputs[side].schema().field(column).name(), column))
    }
}

impl fmt::Debug for JoinExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl DisplayAs for JoinExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.label, if self.sharing == Sharing::Partitioned { ", partitioned" } else { "" })
    }
}

impl ExecutionPlan for JoinExec {
    fn name(&self) -> &str {
        "JoinExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        self.inputs.iter().collect()
    }

    fn input_distribution_requirements(&self) -> InputDistributionRequirements {
        let by_keys = |side: usize| {
            Distribution::KeyPartitioned(self.join.keys[side].iter().map(|column| self.key(side, *column)).collect())
        };
        let held = match self.sharing {
            Sharing::Partitioned => {
                return InputDistributionRequirements::co_partitioned([HELD, STREAMED].map(by_keys).into());
            }
            Sharing::Threads => Distribution::UnspecifiedDistribution,
            Sharing::Gathered | Sharing::Broadcast => Distribution::SinglePartition,
        };
        InputDistributionRequirements::new(vec![held, Distribution::UnspecifiedDistribution])
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![self.sharing == Sharing::Partitioned, true]
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Plan>) -> Result<Plan> {
        let Ok(inputs) = children.try_into() else { return internal_err!("a join lost an input") };
        let join = Self::new(self.join.clone(), self.sharing, inputs, self.label.clone());
        Ok(Arc::new(Self { filters: self.filters.clone(), ..join }))
    }

    fn apply_expressions(
        &self,
        visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        self.join.condition.as_ref().map_or(Ok(TreeNodeRecursion::Continue), |(condition, _)| visit(condition))
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.run.metrics.clone_inner())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), run::start(self, partition, context)?)))
    }
}
