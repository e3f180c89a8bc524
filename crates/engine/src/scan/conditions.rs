//! The conditions that a scan applies itself, sorted by how early it can apply each.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::SchemaRef;
use datafusion::common::tree_node::TreeNode;
use datafusion::physical_expr::expressions::{CaseExpr, LikeExpr};
use datafusion::physical_expr::utils::{collect_columns, reassign_expr_columns};
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr, conjunction};
use indexmap::IndexMap;
use osmia_formats::filter::{FilterKind, Filters, RowFilter, Skipped, Summaries};
use osmia_types::Result;

use super::bounds::{Stretches, is_true, passing_values};
use super::key_filter::KeyTest;
use super::reader::ColumnSource;
use crate::error::{QueryResult, from_datafusion};

type Expr = Arc<dyn PhysicalExpr>;

#[derive(Default)]
pub(super) struct Conditions {
    /// They read only columns that are constant in a file, and so rule out whole files.
    pub of_files: Vec<Term>,
    /// They read only the format's arrays.
    pub of_rows: Option<Arc<Filters>>,
    /// They read both.
    pub of_batches: Vec<Term>,
    pub skipped: Arc<Skipped>,
}

pub(super) struct Term {
    kind: FilterKind,
    /// Of the scan's columns, or of the format's arrays if it is one of [`Conditions::of_rows`].
    reads: Vec<usize>,
    /// Of those that it reads.
    schema: SchemaRef,
    condition: Expr,
}

impl Conditions {
    /// `terms` and `hints` are over `schema`, of whose columns `output` are wanted.
    pub fn new(
        [terms, hints]: [&[Expr]; 2],
        schema: &SchemaRef,
        sources: &[ColumnSource],
        output: &[usize],
        skipped: Arc<Skipped>,
    ) -> QueryResult<Self> {
        // The two ends of a range are best tested together.
        let mut alike = IndexMap::<_, Vec<Expr>>::new();
        for (index, term) in terms.iter().enumerate() {
            let columns = columns_of(term);
            let apart = (is_costly(term) || columns.len() != 1).then_some(index);
            alike.entry((columns, apart)).or_default().push(term.clone());
        }
        let terms = alike.into_values().map(conjunction);
        let terms = terms.map(|term| (if is_costly(&term) { FilterKind::Costly } else { FilterKind::Plain }, term));
        let is_set = |hint: &&Expr| hint.downcast_ref::<KeyTest>().is_none_or(|test| test.filter.get().is_some());
        let hints = hints.iter().filter(is_set).map(|hint| (FilterKind::Hint, hint.clone()));

        let (mut conditions, mut filters) = (Self { skipped, ..Self::default() }, Vec::<Arc<dyn RowFilter>>::new());
        for (kind, condition) in terms.chain(hints) {
            let reads = columns_of(&condition);
            let schema = Arc::new(schema.project(&reads)?);
            let term = Term { kind, condition: reassign_expr_columns(condition, &schema)?, reads, schema };
            let arrays: Vec<_> = term.reads.iter().filter_map(|column| sources[*column].array()).collect();
            match arrays.len() {
                0 => conditions.of_files.push(term),
                all if all == term.reads.len() => filters.push(Arc::new(Term { reads: arrays, ..term })),
                _ if kind == FilterKind::Hint => {}
                _ => conditions.of_batches.push(term),
            }
        }
        let mut kept = vec![false; sources.iter().filter_map(ColumnSource::array).count()];
        let wanted = output.iter().chain(conditions.of_batches.iter().flat_map(|term| &term.reads));
        wanted.filter_map(|column| sources[*column].array()).for_each(|array| kept[array] = true);
        let filters = Some(filters).filter(|filters| !filters.is_empty());
        conditions.of_rows = filters.map(|filters| Arc::new(Filters::new(filters, kept, conditions.skipped.clone())));
        Ok(conditions)
    }
}

fn columns_of(term: &Expr) -> Vec<usize> {
    let mut columns: Vec<_> = collect_columns(term).iter().map(|column| column.index()).collect();
    columns.sort_unstable();
    columns
}

fn is_costly(term: &Expr) -> bool {
    term.exists(|node| Ok(node.is::<ScalarFunctionExpr>() || node.is::<LikeExpr>() || node.is::<CaseExpr>()))
        .unwrap_or(true)
}

impl Term {
    /// Which of `count` rows pass all the `terms`. `column` gives one of the scan's columns.
    pub fn all_pass(
        terms: &[Self],
        count: usize,
        mut column: impl FnMut(usize) -> Result<ArrayRef>,
    ) -> Result<BooleanBuffer> {
        terms.iter().try_fold(BooleanBuffer::new_set(count), |passes, term| {
            Ok(&passes & &term.test(term.reads.iter().map(|index| column(*index)).collect::<Result<_>>()?, count)?)
        })
    }

    fn test(&self, arrays: Vec<ArrayRef>, count: usize) -> Result<BooleanBuffer> {
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        let batch = RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?;
        let verdicts = self.condition.evaluate(&batch).and_then(|verdicts| verdicts.into_array(count));
        Ok(is_true(&verdicts.map_err(from_datafusion)?))
    }
}

impl RowFilter for Term {
    fn kind(&self) -> FilterKind {
        self.kind
    }

    fn reads(&self) -> &[usize] {
        &self.reads
    }

    fn passes(&self, arrays: Vec<ArrayRef>) -> Result<BooleanBuffer> {
        let count = arrays.first().map_or(0, |array| array.len());
        self.test(arrays, count)
    }

    fn may_pass(&self, summaries: &[Option<Summaries>], count: usize) -> BooleanBuffer {
        Stretches { schema: &self.schema, summaries, count }.may_pass(&self.condition)
    }

    fn passing_values(&self) -> Option<ArrayRef> {
        passing_values(&self.condition)
    }
}
