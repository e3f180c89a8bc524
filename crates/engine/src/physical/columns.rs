//! Drops the columns that nothing reads, and merges projections.
//!
//! DataFusion's rules for this are not used, nor any other that trusts its functional dependencies. It takes a group's
//! key to be unique still after LATERAL VIEW (https://github.com/apache/datafusion/issues/24787), or after a join and a
//! second GROUP BY, and then drops DISTINCT, keys and whole joins. Its merging of projections also nests their
//! expressions without limit.

use std::collections::HashSet;
use std::sync::{Arc, PoisonError};

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, Result};
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, TableScanBuilder, Union, Unnest};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::projection::{ProjectionExec, try_embed_projection};
use osmia_tables::monitor::Tracker;

use super::Plan;
use super::nodes::{self, Definitions, all_columns, is_plain, unaliased};
use super::own_nodes::{Operator, OwnNode};
use crate::error::to_datafusion;

type Wanted = HashSet<Column>;

pub(super) fn prune(plan: LogicalPlan) -> Result<LogicalPlan> {
    let wanted = plan.schema().columns().into_iter().collect();
    narrowed(plan, &wanted)
}

/// With those of its columns that are `wanted`, in their order, and no others.
fn narrowed(plan: LogicalPlan, wanted: &Wanted) -> Result<LogicalPlan> {
    Tracker::current().check().map_err(to_datafusion)?;
    let kept = plan.schema().columns().into_iter().filter(|column| wanted.contains(column));
    let kept = kept.map(Expr::Column).collect();
    project(with_narrow_inputs(plan, wanted)?, kept)
}

/// With at least the columns that are `wanted`.
fn with_narrow_inputs(plan: LogicalPlan, wanted: &Wanted) -> Result<LogicalPlan> {
    let columns = plan.schema().columns();
    // Of the expressions that make the node's last columns.
    let needed = |exprs: Vec<Expr>| -> Vec<Expr> {
        let made = &columns[columns.len().saturating_sub(exprs.len())..];
        exprs.into_iter().zip(made).filter_map(|(expr, column)| wanted.contains(column).then_some(expr)).collect()
    };
    let input = |input: Arc<LogicalPlan>, read: &Wanted| narrowed(Arc::unwrap_or_clone(input), read);
    // For a node that passes its input's columns on. Those of other nodes are left out, so that the set stays small.
    let passed = || columns.iter().filter(|column| wanted.contains(column)).cloned().collect::<Wanted>();
    match plan {
        LogicalPlan::Projection(projection) => {
            let exprs = needed(projection.expr);
            project(input(projection.input, &read_by(&exprs, Wanted::new()))?, exprs)
        }
        LogicalPlan::Aggregate(aggregate) => {
            let (keys, aggregates) = (aggregate.group_expr, needed(aggregate.aggr_expr));
            if keys.is_empty() && aggregates.is_empty() {
                return LogicalPlanBuilder::empty(true).build();
            }
            let read = read_by(keys.iter().chain(&aggregates), Wanted::new());
            nodes::aggregate(input(aggregate.input, &read)?, keys, aggregates)
        }
        LogicalPlan::Window(window) => {
            let functions = needed(window.window_expr);
            let input = input(window.input, &read_by(&functions, passed()))?;
            if functions.is_empty() { Ok(input) } else { nodes::window(input, functions) }
        }
        LogicalPlan::Join(join) => {
            let keys = join.on.iter().flat_map(|(left, right)| [left, right]);
            let read = read_by(keys.chain(&join.filter), passed());
            let terms = join.filter.map_or_else(Vec::new, split_conjunction_owned);
            let sides = [input(join.left, &read)?, input(join.right, &read)?];
            nodes::keyed_join(sides, join.join_type, join.on, join.null_equality, terms)
        }
        LogicalPlan::Union(union) => {
            let branches = union.inputs.into_iter().map(|branch| input(branch, wanted).map(Arc::new));
            let inputs = branches.collect::<Result<Vec<_>>>()?;
            Ok(LogicalPlan::Union(Union {
                schema: inputs.first().map_or(union.schema, |first| first.schema().clone()),
                inputs,
            }))
        }
        LogicalPlan::Unnest(unnest) => {
            let read = passed().into_iter().chain(unnest.exec_columns.clone()).collect();
            Unnest::try_new(Arc::new(input(unnest.input, &read)?), unnest.exec_columns, unnest.options)
                .map(LogicalPlan::Unnest)
        }
        LogicalPlan::TableScan(scan) => {
            let indexes = (0..columns.len()).filter(|index| wanted.contains(&columns[*index]));
            let indexes = indexes.map(|index| scan.projection.as_ref().map_or(index, |before| before[index])).collect();
            TableScanBuilder::from(scan).with_projection(Some(indexes)).build().map(LogicalPlan::TableScan)
        }
        LogicalPlan::Filter(_) | LogicalPlan::Sort(_) | LogicalPlan::Limit(_) => {
            let mut read = passed();
            plan.apply_expressions(|expr| {
                read.extend(expr.column_refs().into_iter().cloned());
                Ok(TreeNodeRecursion::Continue)
            })?;
            Ok(plan.map_children(|input| narrowed(input, &read).map(Transformed::yes))?.data)
        }
        _ => match OwnNode::of(&plan) {
            // Every copy of a shared subquery keeps the columns that any of their readers wants.
            Some(OwnNode { inputs, operator: Operator::Shared { number, wanted: by_all }, .. }) => {
                let mut read = columns.clone();
                if let Some(by_all) = by_all {
                    let mut places = by_all.0.lock().unwrap_or_else(PoisonError::into_inner);
                    places.extend((0..columns.len()).filter(|place| wanted.contains(&columns[*place])));
                    read = places.iter().map(|place| columns[*place].clone()).collect();
                }
                Ok(OwnNode::shared(narrowed(inputs[0].clone(), &read.into_iter().collect())?, *number, None))
            }
            _ => Ok(plan),
        },
    }
}

fn read_by<'e>(exprs: impl IntoIterator<Item = &'e Expr>, mut read: Wanted) -> Wanted {
    read.extend(exprs.into_iter().flat_map(Expr::column_refs).cloned());
    read
}

/// A projection, which is merged with one below it if that nests no expression in another, and computes none twice.
fn project(input: LogicalPlan, exprs: Vec<Expr>) -> Result<LogicalPlan> {
    if all_columns(&input) == exprs {
        return Ok(input);
    }
    let LogicalPlan::Projection(below) = &input else { return nodes::projection(input, exprs) };
    let definitions = Definitions::of(below);
    let is_computed = |column: &Column| definitions.get(column).is_some_and(|definition| !is_plain(definition));
    let mut moved = HashSet::new();
    let can_merge = exprs.iter().all(|expr| match unaliased(expr) {
        Expr::Column(column) => !is_computed(column) || moved.insert(column),
        other => !other.column_refs().into_iter().any(is_computed),
    });
    if !can_merge {
        return nodes::projection(input, exprs);
    }
    let merged = exprs.into_iter().map(|expr| match &expr {
        Expr::Column(column) if definitions.get(column) != Some(&expr) => {
            let (table, name) = (column.relation.clone(), column.name.clone());
            Ok(definitions.inlined(expr)?.alias_qualified(table, name))
        }
        _ => definitions.inlined(expr),
    });
    project(below.input.as_ref().clone(), merged.collect::<Result<_>>()?)
}

/// Has filters build only the columns that the projection above them reads.
pub(super) fn embed_projections(plan: Plan) -> Result<Plan> {
    let embed = |node: Plan| {
        let Some(projection) = node.downcast_ref::<ProjectionExec>() else { return Ok(Transformed::no(node)) };
        let filter = projection.input().downcast_ref::<FilterExec>().filter(|filter| filter.projection().is_none());
        let embedded = filter.map(|filter| try_embed_projection(projection, filter)).transpose()?;
        Ok(embedded.flatten().map_or(Transformed::no(node), Transformed::yes))
    };
    Ok(plan.transform_up(embed)?.data)
}
