//! Guesses at how many rows each node of a plan gives. They choose between plans that have the same answer.
//!
//! Values are taken to be spread evenly and independently, and a join's keys to be found in the side that has more.

mod filters;
pub(super) mod joins;

use std::collections::{BTreeMap, HashMap};

use arrow::datatypes::{DataType, FieldRef};
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, Result};
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{Aggregate, BinaryExpr, Expr, FetchType, LogicalPlan, Operator, TableScan};
use osmia_formats::estimate::{ColumnEstimate, as_numbers};
use serde::{Deserialize, Serialize};

use super::nodes::unaliased;
use crate::error::to_datafusion;
use crate::scan::{Provider, ScanEstimate};

/// Operators join batches up to a number of rows. That is lowered so that a batch takes about this much.
const BATCH_BYTES: f32 = 1e6;
/// What is assumed of a value's size, and of a list's length.
const VALUE_BYTES: f64 = 16.0;
const LIST_LENGTH: f64 = 4.0;

/// What has been learned from the files of a query's scans, by the scans' names. Executors are sent the client's.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Estimates(BTreeMap<String, ScanEstimate>);

#[derive(Debug, Clone, Default)]
pub(super) struct Size {
    pub rows: f64,
    pub columns: HashMap<Column, Values>,
}

/// Of one column.
#[derive(Debug, Clone, Copy)]
pub(super) struct Values {
    pub distinct: Option<f64>,
    pub range: Option<(f64, f64)>,
    /// As a share of the rows.
    pub nulls: f64,
    pub bytes: f64,
    /// The rows of the table or the grouping that it comes from, before any filter. This also tells those apart.
    pub source_rows: f64,
}

impl Estimates {
    fn of_scan(&mut self, scan: &TableScan) -> Result<&ScanEstimate> {
        let name = scan.table_name.table();
        if let Some(provider) = Provider::of(scan).filter(|_| !self.0.contains_key(name)) {
            self.0.insert(name.to_owned(), provider.estimate(scan).map_err(to_datafusion)?);
        }
        Ok(self.0.entry(name.to_owned()).or_default())
    }

    /// The most rows that a batch should have. It also looks into the scans whose text or lists are sorted, or
    /// are the keys of groups, which are sorted when they spill.
    pub(super) fn batch_size(&mut self, plan: &LogicalPlan) -> Result<usize> {
        self.look_below_sorts(plan, false)?;
        let holds_lists = plan.exists(|node| Ok(held(node).any(|field| has_lists(field.data_type()))))?;
        let width = |column: &ColumnEstimate| if holds_lists { column.bytes } else { column.exploded_bytes };
        let widths = self.0.values().map(|scan| scan.columns.values().map(width).sum::<f32>());
        Ok((BATCH_BYTES / widths.fold(1.0, f32::max)) as usize)
    }

    fn look_below_sorts(&mut self, plan: &LogicalPlan, is_sorted: bool) -> Result<TreeNodeRecursion> {
        let has_large = |columns: usize| {
            plan.schema().fields().iter().take(columns).any(|field| field.data_type().primitive_width().is_none())
        };
        let is_sorted = match plan {
            LogicalPlan::TableScan(scan) if is_sorted => {
                return has_large(usize::MAX)
                    .then(|| self.of_scan(scan))
                    .transpose()
                    .map(|_| TreeNodeRecursion::Continue);
            }
            LogicalPlan::Sort(sort) => sort.fetch.is_none_or(|kept| kept > 1000),
            LogicalPlan::Window(_) => true,
            LogicalPlan::Aggregate(aggregate) => has_large(aggregate.group_expr.len()),
            _ => is_sorted,
        };
        plan.apply_children(|input| self.look_below_sorts(input, is_sorted))
    }

    /// `inputs` are the sizes of the node's own.
    pub(super) fn size(&mut self, node: &LogicalPlan, inputs: Vec<Size>) -> Result<Size> {
        let mut inputs = inputs.into_iter();
        let mut input = inputs.next().unwrap_or(Size { rows: 1.0, columns: HashMap::new() });
        match node {
            LogicalPlan::TableScan(scan) => {
                let estimate = self.of_scan(scan)?;
                input.rows = f64::from(estimate.rows).min(scan.fetch.map_or(f64::MAX, |fetch| fetch as f64)).max(1.0);
                for column in node.schema().columns() {
                    let known = estimate.columns.get(&column.name).copied().unwrap_or_default();
                    let values = Values {
                        distinct: known.distinct.map(f64::from),
                        range: known.range.map(|(least, greatest)| (least.into(), greatest.into())),
                        nulls: known.nulls.into(),
                        bytes: known.bytes.into(),
                        source_rows: input.rows,
                    };
                    input.columns.insert(column, values);
                }
            }
            LogicalPlan::Filter(filter) => input.filter(&split_conjunction(&filter.predicate)),
            LogicalPlan::Projection(projection) => {
                let values = projection.expr.iter().map(|expr| input.values_of(expr));
                input.columns = node.schema().columns().into_iter().zip(values).collect();
            }
            LogicalPlan::Aggregate(aggregate) => input.group(aggregate),
            LogicalPlan::Join(join) => input = joins::size(join, input, inputs.next().unwrap_or_default()),
            LogicalPlan::Union(_) => inputs.for_each(|branch| input.append(&branch)),
            LogicalPlan::Unnest(_) => input.rows *= LIST_LENGTH,
            LogicalPlan::Values(values) => input.rows = values.values.len() as f64,
            LogicalPlan::Sort(sort) => input.rows = sort.fetch.map_or(input.rows, |kept| input.rows.min(kept as f64)),
            LogicalPlan::Limit(limit) => {
                if let FetchType::Literal(Some(kept)) = limit.get_fetch_type()? {
                    input.rows = input.rows.min(kept as f64);
                }
            }
            _ => {}
        }
        input.rows = input.rows.clamp(1.0, 1e30);
        Ok(input)
    }
}

/// The columns whose values a node keeps, or gives many times over.
fn held(node: &LogicalPlan) -> impl Iterator<Item = &FieldRef> {
    let count = match node {
        LogicalPlan::Sort(_) | LogicalPlan::Window(_) | LogicalPlan::Extension(_) => usize::MAX,
        LogicalPlan::Aggregate(aggregate) => aggregate.group_expr.len(),
        _ => 0,
    };
    let joined = node.inputs().into_iter().filter(move |_| count == usize::MAX);
    node.schema().fields().iter().take(count).chain(joined.flat_map(|input| input.schema().fields().iter()))
}

fn has_lists(ty: &DataType) -> bool {
    match ty {
        DataType::Struct(fields) => fields.iter().any(|field| has_lists(field.data_type())),
        other => other.is_nested(),
    }
}

impl Size {
    pub fn values_of(&self, expr: &Expr) -> Values {
        let unknown = Values { distinct: None, range: None, nulls: 0.0, bytes: VALUE_BYTES, source_rows: self.rows };
        let values = match unaliased(expr) {
            Expr::Column(column) => self.columns.get(column).copied().unwrap_or(unknown),
            Expr::Cast(cast) => self.values_of(&cast.expr),
            Expr::BinaryExpr(BinaryExpr { op: Operator::Modulo, right, .. }) => {
                let divisor = right.as_literal().and_then(|divisor| *as_numbers(&divisor.to_array().ok()?).first()?);
                Values { distinct: divisor.map(f64::from), ..unknown }
            }
            other => {
                let read: Vec<_> = other.column_refs().into_iter().map(|column| self.columns.get(column)).collect();
                match read[..] {
                    [] => Values { distinct: Some(1.0), ..unknown },
                    [Some(only)] => Values { range: None, ..*only },
                    _ => unknown,
                }
            }
        };
        Values { distinct: values.distinct.map(|distinct| distinct.clamp(1.0, self.rows.max(1.0))), ..values }
    }

    /// In memory.
    pub fn bytes(&self, plan: &LogicalPlan) -> f64 {
        let width = |column: Column| self.columns.get(&column).map_or(VALUE_BYTES, |values| values.bytes);
        self.rows * plan.schema().columns().into_iter().map(width).sum::<f64>()
    }

    fn group(&mut self, aggregate: &Aggregate) {
        let keys: Vec<_> = match aggregate.group_expr.as_slice() {
            [Expr::GroupingSet(sets)] => sets.distinct_expr(),
            keys => keys.iter().collect(),
        };
        // The keys that come from one table have no more combinations than it has rows.
        let mut sources = BTreeMap::<u64, f64>::new();
        for values in keys.iter().map(|key| self.values_of(key)) {
            let combinations = sources.entry(values.source_rows as u64).or_insert(1.0);
            *combinations =
                (*combinations * values.distinct.unwrap_or(self.rows / 4.0)).min(values.source_rows).max(1.0);
        }
        self.rows = self.rows.min(sources.values().product());
        let kept = keys.iter().filter_map(|key| Some((key.try_as_col()?.clone(), self.values_of(key))));
        self.columns = kept.map(|(key, values)| (key, Values { source_rows: self.rows, ..values })).collect();
    }

    /// The branches of a union have the same names.
    fn append(&mut self, branch: &Self) {
        self.rows += branch.rows;
        for (column, values) in &mut self.columns {
            let Some(other) = branch.columns.get(column) else { continue };
            values.distinct = values.distinct.zip(other.distinct).map(|(ours, theirs)| ours.max(theirs));
            values.range =
                values.range.zip(other.range).map(|(ours, theirs)| (ours.0.min(theirs.0), ours.1.max(theirs.1)));
            values.source_rows += other.source_rows;
        }
    }
}
