//! Window functions, over input that is sorted by its partitions' keys.
//!
//! The functions are DataFusion's, but not its operators. One of those holds all its input, and the other all the text of a
//! partition, or of its whole input if a function looks ahead.

mod open;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::{concat, concat_batches, partition, take};
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::MemoryConsumer;
use datafusion::logical_expr::EmitTo;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::window::{PlainAggregateWindowExpr, WindowExpr};
use datafusion::physical_plan::InputOrderMode;
use datafusion::physical_plan::windows::{BoundedWindowAggExec, WindowAggExec};
use futures::{StreamExt, TryStreamExt, stream};

use super::Plan;
use super::step::{Flow, StepExec};
use open::OpenPartition;

/// They have the same partitions and order.
struct Functions {
    exprs: Vec<Arc<dyn WindowExpr>>,
    /// The input's columns, and one for each function.
    schema: SchemaRef,
    /// None of them has to see a partition's end before it gives a result.
    can_stream: bool,
}

pub(super) fn in_place_of(node: &Plan) -> Option<Plan> {
    let bounded =
        node.downcast_ref::<BoundedWindowAggExec>().filter(|it| it.input_order_mode == InputOrderMode::Sorted);
    let exprs =
        bounded.map(|it| it.window_expr()).or_else(|| Some(node.downcast_ref::<WindowAggExec>()?.window_expr()))?;
    let input = Plan::clone(node.children().first()?);
    let functions = Arc::new(Functions { exprs: exprs.to_vec(), schema: node.schema(), can_stream: bounded.is_some() });
    let step = move |batches: Flow, context: &Arc<TaskContext>| -> Flow {
        let open = OpenPartition::new(functions.clone(), MemoryConsumer::new("Window").register(context.memory_pool()));
        let (mut windows, size) =
            (Windows { functions: functions.clone(), open, last: None }, context.session_config().batch_size());
        let slices = move |batch: RecordBatch| {
            let rows = batch.num_rows();
            (0..rows).step_by(size).map(move |start| Ok(batch.slice(start, size.min(rows - start))))
        };
        let turn = move |batch: Result<Option<RecordBatch>>| -> Result<_> {
            Ok(stream::iter(windows.next(batch?)?.into_iter().flat_map(slices)))
        };
        batches.map_ok(Some).chain(stream::iter([Ok(None)])).map(turn).try_flatten().boxed()
    };
    Some(Arc::new(StepExec::in_place_of(node.as_ref(), input, Arc::new(step))))
}

struct Windows {
    functions: Arc<Functions>,
    open: OpenPartition,
    /// The last row that it has taken.
    last: Option<RecordBatch>,
}

impl Windows {
    /// Takes the next batch, or else the end, and gives the rows whose results are now known.
    fn next(&mut self, batch: Option<RecordBatch>) -> Result<Option<RecordBatch>> {
        let Some(batch) = batch else {
            return self.last.take().map_or(Ok(None), |last| self.open.add(last.slice(0, 0), true));
        };
        let Some(last_row) = batch.num_rows().checked_sub(1) else { return Ok(None) };
        // Those that start in the batch. Any rows before them are the open partition's.
        let before = self.last.replace(batch.slice(last_row, 1)).unwrap_or_else(|| batch.slice(0, 1));
        let partitions = self.functions.partitions([&before, &batch])?;
        let starts: Vec<_> = partitions.iter().skip(1).map(|rows| rows.start - 1).collect();
        let (Some(&first), Some(&last)) = (starts.first(), starts.last()) else { return self.open.add(batch, false) };

        let mut known = Vec::from_iter(self.open.add(batch.slice(0, first), true)?);
        if first < last {
            let within: Vec<_> = starts.windows(2).map(|pair| pair[0] - first..pair[1] - first).collect();
            known.push(self.functions.of_whole(&batch.slice(first, last - first), &within)?);
        }
        known.extend(self.open.add(batch.slice(last, batch.num_rows() - last), false)?);
        Ok(Some(concat_batches(&self.functions.schema, &known)?))
    }
}

impl Functions {
    /// Of the batches' rows together.
    fn partitions(&self, batches: [&RecordBatch; 2]) -> Result<Vec<Range<usize>>> {
        let key = |key: &Arc<dyn PhysicalExpr>| {
            let parts = batches.iter().map(|batch| key.evaluate(batch)?.into_array(batch.num_rows()));
            joined(&parts.collect::<Result<Vec<_>>>()?)
        };
        let keys = self.exprs.iter().take(1).flat_map(|function| function.partition_by());
        let keys = keys.map(key).collect::<Result<Vec<_>>>()?;
        Ok(if keys.is_empty() { Vec::new() } else { partition(&keys)?.ranges() })
    }

    /// The batch, which is made of these whole partitions, with the functions' results.
    fn of_whole(&self, batch: &RecordBatch, partitions: &[Range<usize>]) -> Result<RecordBatch> {
        let mut columns = batch.columns().to_vec();
        for function in &self.exprs {
            let each = partitions.iter().map(|rows| function.evaluate(&batch.slice(rows.start, rows.len())));
            columns.push(match totals(function.as_ref(), batch, partitions)? {
                Some(totals) => totals,
                None => joined(&each.collect::<Result<Vec<_>>>()?)?,
            });
        }
        Ok(RecordBatch::try_new(self.schema.clone(), columns)?)
    }
}

fn joined(parts: &[ArrayRef]) -> Result<ArrayRef> {
    Ok(concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?)
}

/// An aggregate of each whole partition is computed for all of them at once, as GROUP BY does.
fn totals(function: &dyn WindowExpr, batch: &RecordBatch, partitions: &[Range<usize>]) -> Result<Option<ArrayRef>> {
    let frame = function.get_window_frame();
    let aggregate = function.as_any().downcast_ref::<PlainAggregateWindowExpr>().map(|it| it.get_aggregate_expr());
    let is_whole = frame.start_bound.is_unbounded() && frame.end_bound.is_unbounded();
    let Some(aggregate) = aggregate.filter(|it| is_whole && it.groups_accumulator_supported()) else { return Ok(None) };
    let mut groups = Vec::with_capacity(batch.num_rows());
    partitions.iter().enumerate().for_each(|(group, rows)| groups.resize(rows.end, group));
    let mut accumulator = aggregate.create_groups_accumulator()?;
    accumulator.update_batch(&function.evaluate_args(batch)?, &groups, None, partitions.len())?;
    let groups = UInt32Array::from_iter_values(groups.into_iter().map(|group| group as u32));
    Ok(Some(take(&accumulator.evaluate(EmitTo::All)?, &groups, None)?))
}
