//! The physical plan that the client and each executor make alike.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::ArrayRef;
use arrow::datatypes::SchemaRef;
use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::physical_planning_context::{ScalarSubqueryResults, SubqueryIndex};
use datafusion::physical_plan::scalar_subquery::ScalarSubqueryExec;
use datafusion::physical_plan::{ExecutionPlan, displayable};
use osmia_tables::scannable::Scannable;
use serde::{Deserialize, Serialize};

use super::scans::{Listed, ScanRecipe, take_apart};
use super::stages::{Stage, cut};
use super::{Plan, partitions_of};
use crate::error::{QueryResult, bug};
use crate::physical::{ALL_ROWS, Estimates, Place, Setup, as_fetch};
use crate::planner::PlannedQuery;
use crate::scan::{InFileOrder, Splits, Substitute};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mode {
    pub slots: usize,
    /// The query only filters and transforms one table's rows, and gives them in file order.
    pub in_order: bool,
}

pub(super) struct Planned {
    /// Each runs as a job, in this order. They give one value each, on which later ones depend.
    pub subqueries: Vec<Subquery>,
    pub stages: Vec<Stage>,
    pub scans: Vec<Scan>,
    pub estimates: Estimates,
    /// The rows that a LIMIT leaves, unless that is in the stages.
    pub wanted: Range<usize>,
    pub setup: Setup,
    /// The plan as text.
    pub fingerprint: String,
}

pub(super) struct Subquery {
    pub stages: Vec<Stage>,
    results: ScalarSubqueryResults,
    index: SubqueryIndex,
}

pub(super) struct Scan {
    pub table: Arc<Scannable>,
    pub schema: SchemaRef,
    pub recipe: ScanRecipe,
    pub listed: Listed,
    /// Otherwise each split is a partition.
    pub is_one_partition: bool,
}

/// Has each scan planned without its splits, and adds it to `met`. An executor takes the `known` ones in place of listing files.
fn as_leaves(known: Option<Vec<ScanRecipe>>, is_serial: bool, met: Arc<Mutex<Vec<Scan>>>) -> Substitute {
    Substitute(Box::new(move |table, empty, plan| {
        let mut met = met.lock().unwrap_or_else(PoisonError::into_inner);
        let number = met.len();
        let (recipe, listed) = match &known {
            Some(known) => (known.get(number).cloned().ok_or_else(|| bug("a scan is missing"))?, Listed::default()),
            None => take_apart(&plan()?)?,
        };
        let partitions = if is_serial { 1 } else { recipe.partitions };
        let label = format!("Scan {}: {}", number + 1, recipe.summary);
        let splits = Splits::Sent { scan: number, can_filter_first: recipe.can_filter_first };
        met.push(Scan {
            table: table.clone(),
            schema: empty.schema(),
            recipe,
            listed,
            is_one_partition: partitions == 1,
        });
        Ok(empty.reading(label, splits, partitions))
    }))
}

impl Subquery {
    /// `value` has one row.
    pub fn settle(&self, value: &ArrayRef) -> QueryResult<()> {
        Ok(self.results.set(self.index, ScalarValue::try_from_array(value, 0)?)?)
    }
}

impl Planned {
    /// An executor is told what the client has `known` of the files.
    pub async fn new(
        query: &PlannedQuery,
        mode: Mode,
        known: Option<(Vec<ScanRecipe>, Estimates)>,
    ) -> QueryResult<Self> {
        let (known, estimates) = known.unzip();
        let fetch = as_fetch(&query.plan).filter(|_| mode.in_order);
        let (logical, wanted) = fetch.unwrap_or((&query.plan, ALL_ROWS));
        let is_serial = query.keeps_inner_order;
        let partitions = if is_serial || mode.in_order { 1 } else { mode.slots };
        let setup = Setup::new(&query.transcript.settings, Place::Cluster, partitions, wanted.end);
        let mut estimates = estimates.unwrap_or_default();
        let (setup, logical) = setup.optimize(logical, &mut estimates)?;
        let scans = Arc::<Mutex<Vec<Scan>>>::default();
        let leaves = Arc::new(as_leaves(known, is_serial, scans.clone()));
        let in_order = Arc::new(InFileOrder { threads: if is_serial { 1 } else { mode.slots } });
        let plan = setup.clone().with(leaves).with(in_order).plan(&logical).await?;

        let fingerprint = displayable(plan.as_ref()).set_show_schema(true).indent(true).to_string();
        let (plan, subqueries) = without_subqueries(plan)?;
        let stages = cut(&plan)?;
        if mode.in_order && !matches!(stages.as_slice(), [only] if only.tasks.len() == partitions_of(&plan)) {
            return Err(bug("the rows would lose their order").into());
        }
        let scans = std::mem::take(&mut *scans.lock().unwrap_or_else(PoisonError::into_inner));
        Ok(Self { subqueries, stages, scans, estimates, wanted, setup, fingerprint })
    }

    /// Those of the job that follows this many subqueries.
    pub fn stages_after(&self, settled: usize) -> &[Stage] {
        self.subqueries.get(settled).map_or(&self.stages, |subquery| &subquery.stages)
    }
}

/// A subquery's value is read by expressions at any depth, and so in any stage.
fn without_subqueries(plan: Plan) -> QueryResult<(Plan, Vec<Subquery>)> {
    let mut subqueries = Vec::new();
    let plan = plan.transform_up(|node| {
        let Some(holder) = node.downcast_ref::<ScalarSubqueryExec>() else { return Ok(Transformed::no(node)) };
        for link in holder.subqueries() {
            subqueries.push(Subquery {
                stages: cut(&link.plan)?,
                results: holder.results().clone(),
                index: link.index,
            });
        }
        Ok(Transformed::yes(holder.input().clone()))
    })?;
    Ok((plan.data, subqueries))
}
