//! Plan nodes whose input is run once for several readers.

use std::fmt;
use std::future::ready;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use arrow::array::RecordBatch;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};
use futures::future::lazy;
use futures::{StreamExt, TryFutureExt, TryStreamExt, stream};
use osmia_tables::spool::{Spool, Spooled};
use osmia_types::memory::{bytes_of_batch, compacted};

use super::held::{Claim, Once, all_partitions, fold_each, once, spool};
use super::{Flow, Plan};
use crate::error::to_datafusion;
use crate::scan::in_turns;

/// The rows of a subquery that a plan has in several places. Whichever place is reached first computes them.
#[derive(Default)]
pub(crate) struct SharedRows(OnceLock<Once<Kept>>);

struct Kept {
    /// In memory, or else on disk.
    batches: Vec<std::result::Result<RecordBatch, Spooled>>,
    store: Arc<(Claim, Spool)>,
}

#[derive(Clone)]
enum Readers {
    /// Each has all the rows.
    Places(Arc<SharedRows>),
    /// Its own partitions, each of which takes the next batch when it is free. DataFusion's way of dealing batches out
    /// joins them up to a number of rows, however large those are.
    Threads(Arc<Mutex<Option<Source>>>),
}

type Source = Arc<futures::lock::Mutex<stream::Fuse<Flow>>>;

#[derive(Clone)]
pub(crate) struct SharedExec {
    label: String,
    input: Plan,
    readers: Readers,
    properties: Arc<PlanProperties>,
}

impl SharedExec {
    /// Every place that has the same `rows` has an input with the same columns, perhaps under other names.
    pub fn place(input: Plan, number: usize, rows: Arc<SharedRows>, partitions: usize) -> Self {
        let (known, partitioning) =
            (EquivalenceProperties::new(input.schema()), Partitioning::UnknownPartitioning(partitions));
        let properties = Arc::new(PlanProperties::new(known, partitioning, EmissionType::Final, Boundedness::Bounded));
        Self {
            label: format!("Shared: subquery {number}, computed once"),
            input,
            readers: Readers::Places(rows),
            properties,
        }
    }

    pub(super) fn in_place_of(node: &Plan) -> Option<Plan> {
        let dealer =
            node.downcast_ref::<RepartitionExec>().filter(|dealer| all_partitions(dealer.input()).len() == 1)?;
        let Partitioning::RoundRobinBatch(threads) = dealer.partitioning() else { return None };
        let (label, readers) = (format!("Deal: to {threads} threads"), Readers::Threads(Arc::default()));
        Some(Arc::new(Self { label, input: dealer.input().clone(), readers, properties: node.properties().clone() }))
    }

    pub(super) fn dealt(&self) -> Option<&Plan> {
        matches!(self.readers, Readers::Threads(_)).then_some(&self.input)
    }
}

async fn keep(input: Plan, context: Arc<TaskContext>) -> Result<Kept> {
    let store = Arc::new((Claim::new("Shared", &context), spool(&context)));
    let target = store.clone();
    let keep = move |kept: &mut Vec<_>, batch: RecordBatch| {
        let (claim, spool) = &*target;
        let fits = claim.try_add(bytes_of_batch(&batch));
        kept.push(if fits { Ok(compacted(&batch)?) } else { Err(spool.add(&batch).map_err(to_datafusion)?) });
        Ok(())
    };
    let threads = fold_each(&input, all_partitions(&input), &context, keep).await?;
    Ok(Kept { batches: threads.into_iter().flatten().collect(), store })
}

impl fmt::Debug for SharedExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl DisplayAs for SharedExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl ExecutionPlan for SharedExec {
    fn name(&self) -> &str {
        "SharedExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        let input = children.pop().ok_or_else(|| internal_datafusion_err!("shared rows lost their input"))?;
        Ok(Arc::new(Self { input, ..Self::clone(&self) }))
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (input, schema, step) = (self.input.clone(), self.schema(), self.properties.partitioning.partition_count());
        let batches = match &self.readers {
            Readers::Places(rows) => {
                let read = move |kept: Arc<Kept>| {
                    let indexes = stream::iter((partition..kept.batches.len()).step_by(step));
                    indexes.map(move |index| {
                        let batch = kept.batches[index].clone().or_else(|place| kept.store.1.read(place));
                        let (_, columns, rows) = batch.map_err(to_datafusion)?.into_parts();
                        let options = arrow::array::RecordBatchOptions::new().with_row_count(Some(rows));
                        Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
                    })
                };
                let kept = rows.0.get_or_init(|| once(keep(input, context))).clone();
                stream::once(kept.map_err(DataFusionError::Shared).map_ok(read)).try_flatten().boxed()
            }
            Readers::Threads(source) => {
                let start = || {
                    let batches = stream::once(lazy(move |_| input.execute(0, context))).try_flatten();
                    Arc::new(futures::lock::Mutex::new(batches.boxed().fuse()))
                };
                let source = source.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(start).clone();
                let next = |source: Source| async move {
                    let batch = source.lock().await.next().await;
                    batch.zip(Some(source))
                };
                stream::unfold(source, next).try_filter(|batch| ready(batch.num_rows() > 0)).boxed()
            }
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), in_turns(batches))))
    }
}
