//! The first half of a GROUP BY, for operators that find each row's group in a way of their own.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_plan::aggregates::{AggregateExec, AggregateMode, aggregate_expressions, evaluate_many};
use datafusion::physical_plan::{ExecutionPlan, InputOrderMode};
use osmia_types::memory::bytes_of_batch;

use super::copy::copy_rows;

/// The input's columns that are the keys, if this is a first half that [`Partial`] can do.
pub(super) fn key_columns(aggregate: &AggregateExec) -> Option<Vec<usize>> {
    let is_plain = *aggregate.mode() == AggregateMode::Partial
        && *aggregate.input_order_mode() == InputOrderMode::Linear
        && aggregate.group_expr().is_single()
        && !aggregate.group_expr().is_empty()
        && aggregate.limit_options().is_none()
        && aggregate.filter_expr().iter().all(Option::is_none)
        && aggregate.aggr_expr().iter().all(|function| function.groups_accumulator_supported());
    is_plain.then(|| aggregate.group_expr().expr().iter().map(|(key, _)| index_of(key)).collect())?
}

pub(super) fn index_of(expression: &Arc<dyn PhysicalExpr>) -> Option<usize> {
    expression.downcast_ref::<Column>().map(Column::index)
}

pub(super) struct Partial {
    schema: SchemaRef,
    arguments: Vec<Vec<Arc<dyn PhysicalExpr>>>,
    accumulators: Vec<Box<dyn GroupsAccumulator>>,
    /// A row for each group.
    keys: Vec<RecordBatch>,
    key_bytes: usize,
    pub groups: usize,
}

impl Partial {
    pub fn new(aggregate: &AggregateExec) -> Result<Self> {
        let functions = aggregate.aggr_expr();
        Ok(Self {
            schema: aggregate.schema(),
            arguments: aggregate_expressions(functions, &AggregateMode::Partial, 0)?,
            accumulators: functions.iter().map(|it| it.create_groups_accumulator()).collect::<Result<_>>()?,
            keys: Vec::new(),
            key_bytes: 0,
            groups: 0,
        })
    }

    /// Groups are numbered as they are met. `firsts` are the rows of those that are new.
    pub fn add(
        &mut self,
        batch: &RecordBatch,
        keys: &RecordBatch,
        group_of_row: &[usize],
        firsts: impl ExactSizeIterator<Item = usize>,
    ) -> Result<()> {
        if batch.num_rows() == 0 {
            return Ok(());
        }
        if firsts.len() > 0 {
            let new = copy_rows(keys, firsts)?;
            (self.groups, self.key_bytes) = (self.groups + new.num_rows(), self.key_bytes + bytes_of_batch(&new));
            self.keys.push(new);
        }
        for (accumulator, values) in self.accumulators.iter_mut().zip(evaluate_many(&self.arguments, batch)?) {
            accumulator.update_batch(&values, group_of_row, None, self.groups)?;
        }
        Ok(())
    }

    pub fn size(&self) -> usize {
        self.key_bytes + self.accumulators.iter().map(|held| held.size()).sum::<usize>()
    }

    /// `None` if there was no row.
    pub fn finish(self) -> Result<Option<RecordBatch>> {
        let Some(first) = self.keys.first() else { return Ok(None) };
        let mut columns = concat_batches(first.schema_ref(), &self.keys)?.columns().to_vec();
        for mut accumulator in self.accumulators {
            columns.extend(accumulator.state(EmitTo::All)?);
        }
        Ok(Some(RecordBatch::try_new(self.schema, columns)?))
    }
}
