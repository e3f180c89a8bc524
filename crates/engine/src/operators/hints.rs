//! Tells scans which rows a join or an ORDER BY … LIMIT further up is going to drop.
//!
//! A hint is a condition that such an operator fills in while it runs. It goes down as far as its columns come
//! unchanged, and as long as a row that fails it can only bear on rows that fail it too.

use std::sync::{Arc, OnceLock};

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::{CastExpr, Column};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::replace_children_if_necessary;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::unnest::UnnestExec;

use super::Plan;
use super::join::{HELD, Join, JoinExec, STREAMED, Sharing};
use crate::scan::ScanExec;
use crate::scan::key_filter::KeyTest;

type Hint = Arc<dyn PhysicalExpr>;

/// These give their inputs' columns, and treat each row alike.
const PASSING: [&str; 8] = [
    "CoalescePartitionsExec",
    "CooperativeExec",
    "ForgetExec",
    "InterleaveExec",
    "RepartitionExec",
    "SortExec",
    "SortPreservingMergeExec",
    "UnionExec",
];
/// A sort that keeps more rows than this learns little.
const MOST_KEPT: usize = 100_000;
/// In a chain of joins, each passes on those of all above it.
const MOST_HINTS: usize = 32;

pub(crate) fn with_hints(plan: Plan) -> Result<Plan> {
    hinted(plan, Vec::new())
}

/// `hints` are over the columns that `plan` gives.
fn hinted(plan: Plan, mut hints: Vec<Hint>) -> Result<Plan> {
    hints.drain(..hints.len().saturating_sub(MOST_HINTS));
    if let Some(scan) = plan.downcast_ref::<ScanExec>().filter(|scan| scan.takes_conditions() && !hints.is_empty()) {
        return Ok(Arc::new(scan.hinted(hints)?));
    }
    if let Some(join) = plan.downcast_ref::<JoinExec>() {
        return through_join(join, &hints);
    }
    let mut inputs = Vec::new();
    for (index, input) in plan.children().into_iter().enumerate() {
        let mut own = match plan.fetch() {
            None => moved(&hints, |column| source(&plan, index, column)),
            Some(_) => Vec::new(),
        };
        if plan.is::<SortExec>() && plan.fetch().is_some_and(|kept| kept <= MOST_KEPT) {
            own.extend(plan.dynamic_expressions_produced());
        }
        inputs.push(hinted(input.clone(), own)?);
    }
    replace_children_if_necessary(plan, inputs)
}

/// What a column of `plan` is in one of its inputs, if a hint may follow it there.
fn source(plan: &Plan, input: usize, column: usize) -> Option<Hint> {
    let at = |column: usize| {
        Some(Arc::new(Column::new(plan.children()[input].schema().fields().get(column)?.name(), column)) as Hint)
    };
    if let Some(projection) = plan.downcast_ref::<ProjectionExec>() {
        let made = &projection.expr().get(column)?.expr;
        let is_plain =
            made.is::<Column>() || made.downcast_ref::<CastExpr>().is_some_and(|cast| cast.expr().is::<Column>());
        (is_plain && !projection.expr().iter().any(|made| is_volatile(&made.expr))).then(|| made.clone())
    } else if let Some(filter) = plan.downcast_ref::<FilterExec>().filter(|filter| !is_volatile(filter.predicate())) {
        at(filter.projection().as_ref().map_or(Some(column), |columns| columns.get(column).copied())?)
    } else if let Some(aggregate) = plan.downcast_ref::<AggregateExec>() {
        let is_plain = aggregate.group_expr().is_single() && aggregate.limit_options().is_none();
        Some(aggregate.group_expr().expr().get(column)?.0.clone()).filter(|key| is_plain && key.is::<Column>())
    } else if let Some(unnest) = plan.downcast_ref::<UnnestExec>().filter(|it| it.struct_column_indices().is_empty()) {
        at(column).filter(|_| unnest.list_column_indices().iter().all(|list| list.index_in_input_schema != column))
    } else {
        at(column).filter(|_| PASSING.contains(&plan.name()) || (plan.name(), input) == ("ScalarSubqueryExec", 0))
    }
}

/// Those all of whose columns have a source, as they are written there.
fn moved(hints: &[Hint], source: impl Fn(usize) -> Option<Hint>) -> Vec<Hint> {
    let move_one = |hint: &Hint| {
        let mut is_whole = true;
        let moved = hint.clone().transform_up(|node| {
            let Some(column) = node.downcast_ref::<Column>() else { return Ok(Transformed::no(node)) };
            let found = source(column.index());
            is_whole &= found.is_some();
            Ok(found.map_or(Transformed::no(node), Transformed::yes))
        });
        Some(moved.ok()?.data).filter(|_| is_whole)
    };
    hints.iter().filter_map(move_one).collect()
}

fn through_join(exec: &JoinExec, hints: &[Hint]) -> Result<Plan> {
    let Join { kind, keys, output, condition, .. } = &*exec.join;
    let is_steady = condition.as_ref().is_none_or(|(condition, _)| !is_volatile(condition));
    let mut below = [HELD, STREAMED].map(|to| {
        moved(hints, |column| {
            let (side, column) = output.sources[column].filter(|_| is_steady)?;
            // Without a row of its own side, a pair could come out with NULLs in its place.
            if Join::gives_alone(*kind, 1 - side)[0] {
                return None;
            }
            // The other side's rows matter only to those that have the same key. A float's zeros are equal, not the same.
            let is_float = exec.inputs[side].schema().field(column).data_type().is_floating();
            let partner = || keys[side].iter().position(|key| *key == column && !is_float).map(|key| keys[to][key]);
            Some(exec.key(to, if side == to { column } else { partner()? }))
        })
    });
    let mut filters = Vec::new();
    if exec.sharing != Sharing::Partitioned && is_steady && !Join::gives_alone(*kind, STREAMED)[0] {
        for (key, column) in keys[STREAMED].iter().enumerate() {
            let filter = Arc::new(OnceLock::new());
            below[STREAMED].push(Arc::new(KeyTest { key: exec.key(STREAMED, *column), filter: filter.clone() }));
            filters.push((key, filter));
        }
    }
    let [held, streamed] = below;
    let inputs = [hinted(exec.inputs[HELD].clone(), held)?, hinted(exec.inputs[STREAMED].clone(), streamed)?];
    // One that has reached no scan is not worth making.
    filters.retain(|(_, filter)| Arc::strong_count(filter) > 1);
    Ok(Arc::new(exec.setting(filters, inputs)))
}
