//! Hands a filter to the scan below it, so that the other columns are built only for the rows that pass.

use std::sync::Arc;

use arrow::array::RecordBatch;
use datafusion::common::Result;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, Partitioning, replace_children_if_necessary};

use super::Plan;
use super::step::{Batches, StepExec, for_each_batch};
use crate::scan::with_filter;

pub(super) fn in_place_of(node: &Plan) -> Result<Option<Plan>> {
    let Some(filter) = node.downcast_ref::<FilterExec>().filter(|filter| filter.fetch().is_none()) else {
        return Ok(None);
    };
    // A table of few splits has its batches dealt out to the threads first.
    let deals = |node: &&RepartitionExec| matches!(node.partitioning(), Partitioning::RoundRobinBatch(_));
    let dealer = filter.input().downcast_ref::<RepartitionExec>().filter(deals);
    let scan = dealer.map_or(filter.input(), RepartitionExec::input);
    let Some(scan) = with_filter(scan.as_ref(), filter.predicate()) else { return Ok(None) };
    let input = match dealer {
        Some(_) => replace_children_if_necessary(filter.input().clone(), vec![scan])?,
        None => scan,
    };
    let projection = filter.projection().clone();
    let step = move |batch: RecordBatch, _| -> Result<Batches> {
        let batch = projection.as_ref().map_or(Ok(batch.clone()), |columns| batch.project(columns))?;
        Ok(Box::new((batch.num_rows() > 0).then_some(Ok(batch)).into_iter()))
    };
    Ok(Some(Arc::new(StepExec::in_place_of(filter, input, for_each_batch(step)))))
}
