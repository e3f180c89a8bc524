//! Runs a join: gathers the held side, and then streams the other past it, or else spills both.

use std::future::ready;
use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::RecordBatch;
use datafusion::common::{DataFusionError, Result, internal_datafusion_err};
use datafusion::execution::TaskContext;
use datafusion::physical_plan::metrics::{ExecutionPlanMetricsSet, MetricBuilder};
use futures::future::lazy;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use osmia_types::memory::compacted;

use super::probe::{Probe, held_alone};
use super::spill::{Divider, PartJoiner, Spill};
use super::table::{MOST_ROWS, Table, cost};
use super::{HELD, Join, JoinExec, STREAMED, Sharing};
use crate::operators::Flow;
use crate::operators::held::{Claim, Once, all_partitions, fold_each, once, spool};
use crate::scan::in_turns;
use crate::scan::key_filter::KeyFilter;

/// A filter of more keys than this is about as slow as the table.
const MOST_FILTERED: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Run {
    /// For each partition that has yet to start. The table is freed when the last has ended.
    waiting: Mutex<Option<Vec<Option<Once<Gathered>>>>>,
    pub metrics: ExecutionPlanMetricsSet,
}

enum Gathered {
    /// With the number of partitions that have yet to pass it.
    Held(Arc<Table>, AtomicUsize),
    Spilled(Arc<Spill>),
}

pub(super) fn start(exec: &JoinExec, partition: usize, context: Arc<TaskContext>) -> Result<Flow> {
    let (own, [held, streamed]) = (partition..partition + 1, exec.inputs.each_ref().map(all_partitions));
    let gather =
        |partitions| once(gather(exec.shared_as(exec.sharing), exec.run.metrics.clone(), partitions, context.clone()));
    let gathered = match exec.sharing {
        Sharing::Partitioned => gather([own.clone(), own]),
        Sharing::Broadcast => gather([held, own]),
        Sharing::Threads | Sharing::Gathered => {
            let mut waiting = exec.run.waiting.lock().unwrap_or_else(PoisonError::into_inner);
            let waiting = waiting.get_or_insert_with(|| vec![Some(gather([held, streamed.clone()])); streamed.len()]);
            waiting[partition].take().ok_or_else(|| internal_datafusion_err!("a join was started twice"))?
        }
    };
    let (join, input) = (exec.join.clone(), exec.inputs[STREAMED].clone());
    let batch_size = context.session_config().batch_size();
    let rows = move |gathered: Arc<Gathered>| -> Result<Flow> {
        let table = match &*gathered {
            Gathered::Spilled(spill) => return Ok(stream::iter(PartJoiner::new(spill.clone())).boxed()),
            Gathered::Held(table, _) => table.clone(),
        };
        let can_give = table.rows.num_rows() > 0 || Join::gives_alone(join.kind, STREAMED)[0];
        let (batches, both) = (can_give.then(|| input.execute(partition, context)).transpose()?, (join.clone(), table));
        let probe = move |batch| Probe::new(both.clone(), batch, batch_size, Vec::new(), true).map(stream::iter);
        let pairs = stream::iter(batches).flatten().map(move |batch| probe(batch?)).try_flatten();
        let rest = lazy(move |_| match &*gathered {
            Gathered::Held(table, passing) if passing.fetch_sub(1, AcqRel) == 1 => {
                stream::iter(held_alone(join, table.clone(), batch_size)).boxed()
            }
            _ => stream::empty().boxed(),
        });
        Ok(pairs.chain(stream::once(rest).flatten()).boxed())
    };
    let batches = stream::once(gathered.map_err(DataFusionError::Shared).and_then(|it| ready(rows(it)))).try_flatten();
    // A join can work for hours without reading a file.
    let batches = in_turns(batches.boxed());
    let given = MetricBuilder::new(&exec.run.metrics).output_rows(partition);
    Ok(batches.try_filter(|batch| ready(batch.num_rows() > 0)).inspect_ok(move |it| given.add(it.num_rows())).boxed())
}

/// Reads these partitions of the held side. If it spills, it reads those of the streamed side too, so that no partition
/// has to wait for another to be asked for its rows.
async fn gather(
    exec: JoinExec,
    metrics: ExecutionPlanMetricsSet,
    [held, streamed]: [Range<usize>; 2],
    context: Arc<TaskContext>,
) -> Result<Gathered> {
    let spill = Arc::new(Spill {
        join: exec.join.clone(),
        held_schema: exec.inputs[HELD].schema(),
        spool: spool(&context),
        spilled_bytes: MetricBuilder::new(&metrics).spilled_bytes(streamed.start),
        parts: Mutex::default(),
        context: context.clone(),
    });
    let state = Arc::new((Claim::new("Join", &context), AtomicUsize::new(0), AtomicBool::new(false)));
    let (shared, target) = (state.clone(), spill.clone());
    let keep = move |(kept, divider): &mut (Vec<RecordBatch>, Divider), batch: RecordBatch| {
        let (claim, rows, spills) = &*shared;
        let is_countable = rows.fetch_add(batch.num_rows(), Relaxed) + batch.num_rows() < MOST_ROWS;
        if !spills.load(Relaxed) && is_countable && claim.try_add(cost(&batch)) {
            kept.push(compacted(&batch)?);
            return Ok(());
        }
        spills.store(true, Relaxed);
        kept.drain(..).chain([batch]).try_for_each(|batch| divider.add(&target, HELD, 0, &batch))?;
        claim.release();
        Ok(())
    };
    let threads = fold_each(&exec.inputs[HELD], held, &context, keep).await?;
    let (claim, _, spills) =
        Arc::into_inner(state).ok_or_else(|| internal_datafusion_err!("a join's thread lives on"))?;

    if !spills.into_inner() {
        let batches = threads.into_iter().flat_map(|(kept, _)| kept).collect();
        let table = Table::new(&exec.join, &spill.held_schema, batches, claim)?;
        for (key, filter) in exec.filters.iter().filter(|_| table.rows.num_rows() <= MOST_FILTERED) {
            let _ = filter.set(KeyFilter::new(table.key(*key), exec.join.nulls_match)?);
        }
        return Ok(Gathered::Held(Arc::new(table), streamed.len().into()));
    }
    let mut dividers = Vec::new();
    for (kept, mut divider) in threads {
        kept.into_iter().try_for_each(|batch| divider.add(&spill, HELD, 0, &batch))?;
        dividers.push(divider);
    }
    drop(claim);
    let target = spill.clone();
    let divide = move |divider: &mut Divider, batch: RecordBatch| divider.add(&target, STREAMED, 0, &batch);
    spill.add_parts([dividers, fold_each(&exec.inputs[STREAMED], streamed, &context, divide).await?], 0)?;
    Ok(Gathered::Spilled(spill))
}
