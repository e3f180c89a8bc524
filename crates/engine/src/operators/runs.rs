//! The first half of a GROUP BY on file or partition columns, whose equal values lie side by side.
//!
//! Each run of equal keys is a group of its own, so no row is hashed. The second half merges groups that repeat.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, RecordBatch};
use arrow::compute::{concat_batches, partition};
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::logical_expr::EmitTo;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, aggregate_expressions, evaluate_many};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::{ExecutionPlan, InputOrderMode};
use futures::{StreamExt, TryStreamExt, stream};

use super::copy::copy_rows;
use super::step::{Flow, StepExec};
use super::{Plan, SharedExec};
use crate::scan::ScanExec;

/// Groups are passed on at either size, so they need no share of the memory limit.
const ENOUGH_GROUPS: usize = 1024;
const ENOUGH_BYTES: usize = 256 << 10;

pub(super) fn in_place_of(node: &Plan) -> Option<Plan> {
    let aggregate = node.downcast_ref::<AggregateExec>().filter(|aggregate| is_plain_first_half(aggregate))?;
    let input = aggregate.input();
    let keys = aggregate.group_expr().expr().iter();
    let keys = keys.map(|(key, _)| index_of(key).filter(|&column| is_per_file(input, column)));
    let grouping = Arc::new(Grouping { keys: keys.collect::<Option<_>>()?, aggregate: aggregate.clone() });
    let step = move |batches: Flow, _: &TaskContext| -> Flow {
        let grouping = grouping.clone();
        let next = move |mut batches: stream::Fuse<Flow>| {
            let grouping = grouping.clone();
            async move { grouping.next_groups(&mut batches).await.map(|groups| groups.zip(Some(batches))) }
        };
        stream::try_unfold(batches.fuse(), next).boxed()
    };
    Some(Arc::new(StepExec::in_place_of(aggregate, input.clone(), Arc::new(step)).marked("by runs")))
}

fn is_plain_first_half(aggregate: &AggregateExec) -> bool {
    *aggregate.mode() == AggregateMode::Partial
        && *aggregate.input_order_mode() == InputOrderMode::Linear
        && aggregate.group_expr().is_single()
        && !aggregate.group_expr().is_empty()
        && aggregate.limit_options().is_none()
        && aggregate.filter_expr().iter().all(Option::is_none)
        && aggregate.aggr_expr().iter().all(|function| function.groups_accumulator_supported())
}

fn index_of(expression: &Arc<dyn PhysicalExpr>) -> Option<usize> {
    expression.downcast_ref::<Column>().map(Column::index)
}

/// Only speed depends on the answer.
fn is_per_file(plan: &Plan, column: usize) -> bool {
    if let Some(projection) = plan.downcast_ref::<ProjectionExec>() {
        let source = projection.expr().get(column).and_then(|made| index_of(&made.expr));
        source.is_some_and(|column| is_per_file(projection.input(), column))
    } else if let Some(filter) = plan.downcast_ref::<FilterExec>() {
        let source = filter.projection().as_ref().map_or(Some(column), |columns| columns.get(column).copied());
        source.is_some_and(|column| is_per_file(filter.input(), column))
    } else if let ("RepartitionExec" | "ForgetExec", [input]) = (plan.name(), plan.children().as_slice()) {
        is_per_file(input, column)
    } else if let Some(input) = plan.downcast_ref::<SharedExec>().and_then(SharedExec::dealt) {
        is_per_file(input, column)
    } else {
        plan.downcast_ref::<ScanExec>().is_some_and(|scan| scan.is_per_file(column))
    }
}

struct Grouping {
    aggregate: AggregateExec,
    /// Columns of its input.
    keys: Vec<usize>,
}

impl Grouping {
    async fn next_groups(&self, batches: &mut stream::Fuse<Flow>) -> Result<Option<RecordBatch>> {
        let functions = self.aggregate.aggr_expr();
        let arguments = aggregate_expressions(functions, &AggregateMode::Partial, 0)?;
        let accumulators = functions.iter().map(|function| function.create_groups_accumulator());
        let mut accumulators = accumulators.collect::<Result<Vec<_>>>()?;
        let (mut found, mut groups, mut group_of_row) = (Vec::new(), 0, Vec::new());
        while let Some(batch) = batches.try_next().await? {
            if batch.num_rows() == 0 {
                continue;
            }
            let keys = batch.project(&self.keys)?;
            let runs = runs_of(&keys)?;
            group_of_row.clear();
            for run in &runs {
                group_of_row.resize(run.end, groups);
                groups += 1;
            }
            found.push(copy_rows(&keys, runs.iter().map(|run| run.start))?);
            for (accumulator, values) in accumulators.iter_mut().zip(evaluate_many(&arguments, &batch)?) {
                accumulator.update_batch(&values, &group_of_row, None, groups)?;
            }
            if groups >= ENOUGH_GROUPS || accumulators.iter().map(|held| held.size()).sum::<usize>() >= ENOUGH_BYTES {
                break;
            }
        }
        let Some(first) = found.first() else { return Ok(None) };
        let mut columns = concat_batches(first.schema_ref(), &found)?.columns().to_vec();
        for mut accumulator in accumulators {
            columns.extend(accumulator.state(EmitTo::All)?);
        }
        Ok(Some(RecordBatch::try_new(self.aggregate.schema(), columns)?))
    }
}

fn runs_of(keys: &RecordBatch) -> Result<Vec<Range<usize>>> {
    let runs = partition(&keys.columns().iter().map(cheap_to_compare).collect::<Vec<_>>())?;
    // A filter may have given each row its own copy of the text.
    Ok(if runs.len() > keys.num_rows() / 8 { partition(keys.columns())? } else { runs }.ranges())
}

/// Equal views of one array hold equal text, so they can be compared as numbers.
fn cheap_to_compare(key: &ArrayRef) -> ArrayRef {
    let Some(text) = key.as_string_view_opt() else { return key.clone() };
    Arc::new(Decimal128Array::new(text.views().inner().clone().into(), text.nulls().cloned()))
}
