//! The first half of a GROUP BY on file or partition columns, whose equal values lie side by side.
//!
//! Each run of equal keys is a group of its own, so no row is hashed. The second half merges groups that repeat.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Decimal128Array, RecordBatch};
use arrow::compute::partition;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::ProjectionExec;
use futures::{StreamExt, TryStreamExt, stream};

use super::partial::{Partial, index_of, key_columns};
use super::step::{Flow, StepExec};
use super::{Plan, SharedExec};
use crate::scan::ScanExec;

/// Groups are passed on at either size, so they need no share of the memory limit.
const ENOUGH_GROUPS: usize = 1024;
const ENOUGH_BYTES: usize = 256 << 10;

pub(super) fn in_place_of(node: &Plan) -> Option<Plan> {
    let aggregate = node.downcast_ref::<AggregateExec>()?;
    let input = aggregate.input();
    let keys = key_columns(aggregate).filter(|keys| keys.iter().all(|key| is_per_file(input, *key)))?;
    let grouping = Arc::new(Grouping { keys, aggregate: aggregate.clone() });
    let step = move |batches: Flow, _: &Arc<TaskContext>| -> Flow {
        let grouping = grouping.clone();
        let next = move |mut batches: stream::Fuse<Flow>| {
            let grouping = grouping.clone();
            async move { grouping.next_groups(&mut batches).await.map(|groups| groups.zip(Some(batches))) }
        };
        stream::try_unfold(batches.fuse(), next).boxed()
    };
    Some(Arc::new(StepExec::in_place_of(aggregate, input.clone(), Arc::new(step)).marked("by runs")))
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
        let (mut partial, mut group_of_row) = (Partial::new(&self.aggregate)?, Vec::new());
        while (partial.groups == 0 || partial.groups < ENOUGH_GROUPS && partial.size() < ENOUGH_BYTES)
            && let Some(batch) = batches.try_next().await?
        {
            let keys = batch.project(&self.keys)?;
            let runs = runs_of(&keys)?;
            group_of_row.clear();
            runs.iter().zip(partial.groups..).for_each(|(run, group)| group_of_row.resize(run.end, group));
            partial.add(&batch, &keys, &group_of_row, runs.iter().map(|run| run.start))?;
        }
        partial.finish()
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
