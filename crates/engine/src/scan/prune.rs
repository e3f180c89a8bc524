//! Applies a query's filters to partitions and files, before any is opened.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{Field, Schema};
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use datafusion::physical_expr::create_physical_expr;
use osmia_tables::columns::ScanColumn;
use osmia_types::Result;

use super::is_true;
use crate::error::QueryResult;

/// Whether `filter` gives one answer for given column values, with nothing else to run.
pub(crate) fn is_self_contained(filter: &Expr) -> bool {
    let needs_more = |node: &Expr| {
        Ok(matches!(
            node,
            Expr::ScalarSubquery(_) | Expr::InSubquery(_) | Expr::Exists(_) | Expr::OuterReferenceColumn(..)
        ))
    };
    !filter.is_volatile() && !filter.exists(needs_more).unwrap_or(true)
}

/// Whether `filter` reads only columns that `known` accepts.
pub(super) fn reads_only(filter: &Expr, scan_columns: &[ScanColumn], known: impl Fn(&ScanColumn) -> bool) -> bool {
    filter.column_refs().iter().all(|column| {
        scan_columns.iter().any(|scan_column| known(scan_column) && scan_column.schema_name() == column.name)
    })
}

/// Keeps the `items` that pass every filter. `values` gives a column's value for each item.
pub(super) fn retain<T>(
    items: Vec<T>,
    filters: Vec<&Expr>,
    scan_columns: &[ScanColumn],
    values: impl Fn(&[T], &ScanColumn) -> Result<ArrayRef>,
) -> QueryResult<Vec<T>> {
    let Some(filter) = conjunction(filters.into_iter().cloned().map(unnormalize_col)) else { return Ok(items) };
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for scan_column in scan_columns
        .iter()
        .filter(|scan_column| filter.column_refs().iter().any(|column| column.name == scan_column.schema_name()))
    {
        let array = values(&items, scan_column)?;
        fields.push(Field::new(scan_column.schema_name(), array.data_type().clone(), true));
        arrays.push(array);
    }
    let schema = Arc::new(Schema::new(fields));
    let batch = RecordBatch::try_new_with_options(
        schema.clone(),
        arrays,
        &RecordBatchOptions::new().with_row_count(Some(items.len())),
    )?;
    let filter =
        create_physical_expr(&filter, &DFSchema::try_from(schema)?, &ExecutionProps::new(), &Default::default())?;
    let passes = is_true(&filter.evaluate(&batch)?.into_array(items.len())?);
    Ok(items.into_iter().zip(&passes).filter_map(|(item, passes)| passes.then_some(item)).collect())
}

/// The least offset at and after which `filter` passes no row, if it is a bound on the offset column `name`.
pub(super) fn offset_limit(filter: &Expr, name: &str) -> Option<u64> {
    let is_offset = |expr: &Expr| expr.try_as_col().is_some_and(|column| column.name == name);
    let just_past = |expr: &Expr| match expr {
        Expr::Literal(ScalarValue::Int64(Some(value)), _) => Some(u64::try_from(*value).map_or(0, |value| value + 1)),
        _ => None,
    };
    match filter {
        Expr::InList(list) if !list.negated && is_offset(&list.expr) => {
            list.list.iter().map(just_past).try_fold(0, |most, limit| Some(limit?.max(most)))
        }
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
            let (operator, bound) = match op {
                Operator::Or => return Some(offset_limit(left, name)?.max(offset_limit(right, name)?)),
                Operator::And => return [left, right].into_iter().filter_map(|side| offset_limit(side, name)).min(),
                _ if is_offset(left) => (*op, right),
                _ if is_offset(right) => (op.swap()?, left),
                _ => return None,
            };
            match operator {
                Operator::Eq | Operator::LtEq => just_past(bound),
                Operator::Lt => just_past(bound).map(|limit| limit.saturating_sub(1)),
                _ => None,
            }
        }
        _ => None,
    }
}
