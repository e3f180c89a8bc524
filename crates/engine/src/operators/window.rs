//! Window functions that need whole partitions, a few partitions at a time. DataFusion's operator holds all its input.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, RecordBatch, UInt32Array};
use arrow::compute::{concat, concat_batches, partition, take};
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::execution::memory_pool::{MemoryConsumer, MemoryReservation};
use datafusion::logical_expr::EmitTo;
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::window::{PlainAggregateWindowExpr, WindowExpr};
use datafusion::physical_plan::windows::WindowAggExec;
use futures::{StreamExt, TryStreamExt, stream};
use osmia_types::memory::bytes_of_batch;

use super::Plan;
use super::step::{Flow, StepExec};

/// This much of a partition is not counted, since the sort below may have taken all that the limit allows.
const UNCOUNTED: usize = 8 << 20;

pub(super) fn in_place_of(node: &Plan) -> Option<Plan> {
    let window = node.downcast_ref::<WindowAggExec>()?;
    let (functions, schema): (Arc<[_]>, _) = (window.window_expr().into(), node.schema());
    let step = move |batches: Flow, context: &TaskContext| -> Flow {
        let reservation = MemoryConsumer::new("Window").register(context.memory_pool());
        let state =
            Windows { functions: functions.clone(), schema: schema.clone(), open: Vec::new(), bytes: 0, reservation };
        let batch_size = context.session_config().batch_size();
        let whole = stream::try_unfold((state, batches.fuse()), |(mut state, mut batches)| async move {
            Ok(state.next(&mut batches).await?.zip(Some((state, batches))))
        });
        let slices = move |batch: RecordBatch| {
            let rows = batch.num_rows();
            stream::iter(
                (0..rows).step_by(batch_size).map(move |start| Ok(batch.slice(start, batch_size.min(rows - start)))),
            )
        };
        whole.map(move |batch: Result<RecordBatch>| batch.map(slices)).try_flatten().boxed()
    };
    Some(Arc::new(StepExec::in_place_of(window, window.input().clone(), Arc::new(step))))
}

/// Its input is sorted by the partitions' keys.
struct Windows {
    functions: Arc<[Arc<dyn WindowExpr>]>,
    schema: SchemaRef,
    /// The rows so far of the partition that may go on.
    open: Vec<RecordBatch>,
    bytes: usize,
    reservation: MemoryReservation,
}

impl Windows {
    async fn next(&mut self, batches: &mut stream::Fuse<Flow>) -> Result<Option<RecordBatch>> {
        while let Some(batch) = batches.try_next().await? {
            if batch.num_rows() == 0 {
                continue;
            }
            let before = self.open.last().map(|last| last.slice(last.num_rows() - 1, 1));
            let seam: Vec<_> = before.iter().chain([&batch]).collect();
            let last = self.partitions(&seam)?.pop().map_or(0, |last| last.start);
            let (cut, mut closed) = (last.saturating_sub(seam.len() - 1), Vec::new());
            if last > 0 {
                (closed, self.bytes) = (std::mem::take(&mut self.open), 0);
                closed.push(batch.slice(0, cut));
            }
            let rest = batch.slice(cut, batch.num_rows() - cut);
            self.bytes += bytes_of_batch(&rest);
            self.open.push(rest);
            // The rows are held twice when they are joined.
            self.reservation.try_resize((2 * self.bytes).saturating_sub(UNCOUNTED))?;
            if !closed.is_empty() {
                return self.computed(closed);
            }
        }
        let closed = std::mem::take(&mut self.open);
        self.computed(closed)
    }

    /// Of the batches' rows together.
    fn partitions(&self, batches: &[&RecordBatch]) -> Result<Vec<Range<usize>>> {
        let key = |key: &Arc<dyn PhysicalExpr>| {
            let parts = batches.iter().map(|batch| key.evaluate(batch)?.into_array(batch.num_rows()));
            joined(&parts.collect::<Result<Vec<_>>>()?)
        };
        let keys = self.functions.iter().take(1).flat_map(|function| function.partition_by());
        let keys = keys.map(key).collect::<Result<Vec<_>>>()?;
        let all = 0..batches.iter().map(|batch| batch.num_rows()).sum();
        Ok(if keys.is_empty() { vec![all] } else { partition(&keys)?.ranges() })
    }

    fn computed(&self, batches: Vec<RecordBatch>) -> Result<Option<RecordBatch>> {
        let Some(first) = batches.first() else { return Ok(None) };
        let batch = concat_batches(first.schema_ref(), &batches)?;
        drop(batches);
        let (partitions, mut columns) = (self.partitions(&[&batch])?, batch.columns().to_vec());
        for function in self.functions.iter() {
            let each = partitions.iter().map(|rows| function.evaluate(&batch.slice(rows.start, rows.len())));
            columns.push(match totals(function.as_ref(), &batch, &partitions)? {
                Some(totals) => totals,
                None => joined(&each.collect::<Result<Vec<_>>>()?)?,
            });
        }
        Ok(Some(RecordBatch::try_new(self.schema.clone(), columns)?))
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
