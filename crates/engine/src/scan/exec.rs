//! The plan node of a scan, in this process and on a cluster alike. Idle threads take over waiting splits.

use std::fmt;
use std::future::ready;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{Result, internal_datafusion_err};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::utils::{collect_columns, reassign_expr_columns};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType, SchedulingType};
use datafusion::physical_plan::limit::LimitStream;
use datafusion::physical_plan::metrics::{BaselineMetrics, ExecutionPlanMetricsSet, MetricBuilder, MetricsSet};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};
use futures::{StreamExt, TryStreamExt, stream};
use osmia_formats::filter::{Filters, Skipped};
use osmia_tables::splits::Member;

use super::conditions::Conditions;
use super::in_turns;
use super::reader::SplitReader;
use crate::error::to_datafusion;

type Expr = Arc<dyn PhysicalExpr>;
type Plan = Arc<dyn ExecutionPlan>;

/// Files, or ranges of them, that one thread reads in turn.
#[derive(Clone)]
pub(crate) struct Split {
    pub reader: Arc<SplitReader>,
    pub members: Vec<Member>,
}

#[derive(Clone)]
pub(crate) enum Splits {
    Listed(Arc<[Split]>),
    /// A task is sent its own, for the scan of this number.
    Sent {
        scan: usize,
        can_filter_first: bool,
    },
}

/// In a task's configuration: the splits of a scan, by the numbers of the scan and the partition.
pub(crate) struct SentSplits(pub Box<dyn Fn(usize, usize) -> osmia_types::Result<Vec<Split>> + Send + Sync>);

#[derive(Clone)]
pub(crate) struct ScanExec {
    /// For EXPLAIN, with a line for each way in which its files are stored.
    pub label: String,
    pub splits: Splits,
    /// Of all the columns that it reads.
    read: SchemaRef,
    /// For each of those, whether it is constant in a file.
    per_file: Vec<bool>,
    /// Those that it gives.
    output: Vec<usize>,
    /// Over the columns that it reads. Each row that it gives passes all the terms. Those that fail a hint may be left out.
    terms: Vec<Expr>,
    hints: Vec<Expr>,
    /// For each partition.
    limit: Option<usize>,
    properties: Arc<PlanProperties>,
    run: Arc<Run>,
}

#[derive(Default)]
struct Run {
    /// Each partition starts with the split of its own number. This many of the later ones have been taken.
    taken: AtomicUsize,
    /// They are settled when the first split is read, since by then joins have made their filters.
    conditions: OnceLock<osmia_types::Result<Arc<Conditions>>>,
    skipped: Arc<Skipped>,
    metrics: ExecutionPlanMetricsSet,
}

fn properties(schema: SchemaRef, partitions: usize) -> Arc<PlanProperties> {
    let (known, partitioning) =
        (EquivalenceProperties::new(schema), Partitioning::UnknownPartitioning(partitions.max(1)));
    let properties = PlanProperties::new(known, partitioning, EmissionType::Incremental, Boundedness::Bounded);
    Arc::new(properties.with_scheduling_type(SchedulingType::Cooperative))
}

impl ScanExec {
    /// It has no splits yet.
    pub(super) fn new(read: SchemaRef, per_file: Vec<bool>, limit: Option<usize>) -> Self {
        Self {
            label: String::new(),
            splits: Splits::Listed(Arc::default()),
            output: (0..per_file.len()).collect(),
            properties: properties(read.clone(), 1),
            terms: Vec::new(),
            hints: Vec::new(),
            run: Arc::default(),
            read,
            per_file,
            limit,
        }
    }

    pub fn reading(self, label: String, splits: Splits, partitions: usize) -> Self {
        Self { label, splits, properties: properties(self.schema(), partitions), ..self }
    }

    pub fn is_per_file(&self, column: usize) -> bool {
        self.output.get(column).is_some_and(|column| self.per_file[*column])
    }

    /// Whether it can be given terms and hints.
    pub fn takes_conditions(&self) -> bool {
        self.limit.is_none()
    }

    /// With just these columns of the rows that pass. It must have had no terms.
    pub fn filtered(&self, terms: Vec<Expr>, output: Option<&[usize]>) -> Result<Self> {
        let output = output.map_or_else(|| self.output.clone(), <[usize]>::to_vec);
        let properties =
            properties(Arc::new(self.read.project(&output)?), self.properties.partitioning.partition_count());
        Ok(Self { terms, output, properties, run: Arc::default(), ..self.clone() })
    }

    pub fn has_terms(&self) -> bool {
        !self.terms.is_empty()
    }

    /// `hints` are over the columns that it gives.
    pub fn hinted(&self, hints: Vec<Expr>) -> Result<Self> {
        let reassigned = |hint| reassign_expr_columns(hint, &self.read);
        Ok(Self {
            hints: hints.into_iter().map(reassigned).collect::<Result<_>>()?,
            run: Arc::default(),
            ..self.clone()
        })
    }

    /// For EXPLAIN ANALYZE.
    pub fn skipped(&self) -> String {
        let Skipped { files, parts, page_rows, hinted_rows } = &*self.run.skipped;
        let counts =
            [("files", files), ("row_groups", parts), ("rows_in_pages", page_rows), ("rows_by_hints", hinted_rows)];
        let counts = counts.into_iter().map(|(name, count)| (name, count.load(Relaxed)));
        counts.filter(|(_, count)| *count > 0).map(|(name, count)| format!(", skipped_{name}={count}")).collect()
    }

    fn conditions(&self, reader: &SplitReader) -> osmia_types::Result<Arc<Conditions>> {
        let (given, skipped) = ([&self.terms[..], &self.hints], self.run.skipped.clone());
        let settle = || Ok(Arc::new(Conditions::new(given, &self.read, &reader.sources, &self.output, skipped)?));
        self.run.conditions.get_or_init(settle).clone()
    }

    /// Whether its format can build columns only for the rows that pass.
    pub fn can_filter_first(&self) -> bool {
        let nothing = || Arc::new(Filters::new(Vec::new(), Vec::new(), Arc::default()));
        match &self.splits {
            Splits::Listed(splits) => splits.first().is_some_and(|it| it.reader.scan.filtered(nothing()).is_some()),
            Splits::Sent { can_filter_first, .. } => *can_filter_first,
        }
    }

    fn filters_first(&self) -> bool {
        let is_of_rows = |term: &Expr| {
            let columns = collect_columns(term);
            !columns.is_empty() && columns.iter().all(|column| !self.per_file[column.index()])
        };
        self.terms.iter().any(is_of_rows) && self.can_filter_first()
    }
}

impl fmt::Debug for ScanExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.label)
    }
}

impl DisplayAs for ScanExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.label)?;
        for (name, exprs) in
            [("filter", &self.terms), ("hints", &self.hints)].into_iter().filter(|(_, it)| !it.is_empty())
        {
            write!(f, ", {name}=[{}]", exprs.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))?;
        }
        f.write_str(if self.filters_first() { ", filters first" } else { "" })
    }
}

impl ExecutionPlan for ScanExec {
    fn name(&self) -> &str {
        "ScanExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Plan> {
        Vec::new()
    }

    fn with_new_children(self: Arc<Self>, _: Vec<Plan>) -> Result<Plan> {
        Ok(self)
    }

    fn reset_state(self: Arc<Self>) -> Result<Plan> {
        Ok(Arc::new(Self { run: Arc::default(), ..Self::clone(&self) }))
    }

    fn apply_expressions(&self, _: &mut dyn FnMut(&Expr) -> Result<TreeNodeRecursion>) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn metrics(&self) -> Option<MetricsSet> {
        Some(self.run.metrics.clone_inner())
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let splits = match self.splits.clone() {
            Splits::Listed(splits) => {
                let (run, partitions) = (self.run.clone(), self.properties.partitioning.partition_count());
                let later = std::iter::repeat_with(move || partitions + run.taken.fetch_add(1, Relaxed));
                stream::iter(std::iter::once(partition).chain(later).map_while(move |index| splits.get(index).cloned()))
                    .boxed()
            }
            Splits::Sent { scan, .. } => {
                let sent = context.session_config().get_extension::<SentSplits>();
                let sent = sent.ok_or_else(|| internal_datafusion_err!("a stage ran outside a task"))?;
                stream::iter((sent.0)(scan, partition).map_err(to_datafusion)?).boxed()
            }
        };
        let (scan, rows) = (self.clone(), MetricBuilder::new(&self.run.metrics).output_rows(partition));
        let read = move |Split { reader, members }: Split| {
            reader.clone().read(members, scan.conditions(&reader)?, scan.output.clone())
        };
        let batches =
            splits.map(read).try_flatten().map_err(to_datafusion).inspect_ok(move |it| rows.add(it.num_rows()));
        let batches = in_turns(batches.boxed()).try_filter(|batch| ready(batch.num_rows() > 0));
        let batches = Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches));
        let uncounted = || BaselineMetrics::new(&ExecutionPlanMetricsSet::new(), partition);
        Ok(if self.limit.is_some() { Box::pin(LimitStream::new(batches, 0, self.limit, uncounted())) } else { batches })
    }
}
