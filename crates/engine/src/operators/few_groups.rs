//! The first half of a GROUP BY on text that has few values, as a country or an event's name has.
//!
//! It finds a row's group several times as fast as DataFusion does, to which it leaves the rest of its input as soon as
//! the groups prove to be many or large. The second half merges groups that repeat.

use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::empty::EmptyExec;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use futures::{StreamExt, TryStreamExt, stream};

use super::Plan;
use super::numbering::Numbering;
use super::partial::{Partial, key_columns};
use super::step::{Flow, StepExec};

/// Below this the groups need no share of the memory limit.
const MOST_BYTES: usize = 1 << 20;

pub(super) fn in_place_of(node: &Plan) -> Option<Plan> {
    let aggregate = node.downcast_ref::<AggregateExec>()?;
    let (keys, input, whole) = (key_columns(aggregate)?, aggregate.input(), Arc::new(aggregate.clone()));
    if !Numbering::suits(&input.schema().project(&keys).ok()?) {
        return None;
    }
    let step = move |batches: Flow, context: &Arc<TaskContext>| -> Flow {
        stream::once(grouped(whole.clone(), keys.clone(), batches, context.clone())).try_flatten().boxed()
    };
    Some(Arc::new(StepExec::in_place_of(aggregate, input.clone(), Arc::new(step))))
}

async fn grouped(
    aggregate: Arc<AggregateExec>,
    keys: Vec<usize>,
    mut batches: Flow,
    context: Arc<TaskContext>,
) -> Result<Flow> {
    let (mut partial, mut numbering) = (Partial::new(&aggregate)?, Numbering::new(keys.len()));
    let mut rest = stream::empty().boxed();
    while let Some(batch) = batches.try_next().await? {
        let keys = batch.project(&keys)?;
        let has_room = partial.size() + numbering.size() < MOST_BYTES;
        let Some((groups, firsts)) = has_room.then(|| numbering.groups_of(&keys)).flatten() else {
            rest = as_usual(aggregate.clone(), stream::iter([Ok(batch)]).chain(batches).boxed(), context)?;
            break;
        };
        partial.add(&batch, &keys, &groups, firsts.into_iter())?;
    }
    Ok(stream::iter(partial.finish()?.map(Ok::<RecordBatch, _>)).chain(rest).boxed())
}

fn as_usual(aggregate: Plan, batches: Flow, context: Arc<TaskContext>) -> Result<Flow> {
    let input = aggregate.children().first().map(|input| input.schema());
    let nothing = Arc::new(EmptyExec::new(input.ok_or_else(|| internal_datafusion_err!("a grouping has no input"))?));
    let batches = Mutex::new(Some(batches));
    let step = move |none: Flow, _: &Arc<TaskContext>| {
        batches.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or(none)
    };
    let given = Arc::new(StepExec::above(nothing, "Rest", Arc::new(step)));
    Ok(replace_children_if_necessary(aggregate, vec![given])?.execute(0, context)?.boxed())
}
