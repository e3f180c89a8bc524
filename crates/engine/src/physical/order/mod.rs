//! Orders joins by cost.
//!
//! A tree of joins is taken apart into its inputs and the terms between them (`graph`). Those of inner joins can be
//! joined in any order. The right input of a left, semi- or anti-join is *attached*: it can be joined, on its own, to any
//! rows that have the columns which its condition reads. `search` finds the order that makes the fewest rows on the way.

mod graph;
mod search;

use std::collections::HashSet;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan};
use osmia_tables::monitor::Tracker;

use super::cost::{Estimates, Size};
use super::nodes::{self, all_columns};
use crate::error::to_datafusion;
use graph::{Graph, Set};
use search::Tree;

/// It leaves columns that nothing reads. Each join's keys are still among its terms.
pub(super) fn ordered(plan: LogicalPlan, estimates: &mut Estimates) -> Result<LogicalPlan> {
    Ok(with_size(plan, estimates)?.0)
}

/// An input, and if it is attached, the join's type and terms.
type Input<'p> = (&'p LogicalPlan, Option<(JoinType, Vec<&'p Expr>)>);

fn with_size(plan: LogicalPlan, estimates: &mut Estimates) -> Result<(LogicalPlan, Size)> {
    Tracker::current().check().map_err(to_datafusion)?;
    let (mut inputs, mut terms) = (Vec::new(), Vec::new());
    take_apart(&plan, &mut inputs, &mut terms);
    if (3..=Set::BITS as usize).contains(&inputs.len()) && have_own_names(&inputs) {
        let sized = inputs.iter().map(|(input, _)| with_size(LogicalPlan::clone(input), estimates));
        let (plans, sizes): (Vec<_>, Vec<_>) = sized.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let graph = Graph::new(&inputs, &sizes, &terms);
        let mut planned: Vec<_> = plans.into_iter().zip(sizes).map(Some).collect();
        let (joined, size) = built(&graph, &search::best(&graph), &mut planned, estimates)?;
        return Ok((nodes::only(nodes::filter(joined, graph.constant_terms()), all_columns(&plan))?, size));
    }
    let mut sizes = Vec::new();
    let plan = plan.map_children(|input| {
        let (input, size) = with_size(input, estimates)?;
        sizes.push(size);
        Ok(Transformed::yes(input))
    })?;
    let size = estimates.size(&plan.data, sizes)?;
    Ok((plan.data, size))
}

fn take_apart<'p>(plan: &'p LogicalPlan, inputs: &mut Vec<Input<'p>>, terms: &mut Vec<&'p Expr>) {
    match plan {
        _ if !is_tree(plan) => inputs.push((plan, None)),
        LogicalPlan::Join(join) => {
            let on = join.filter.iter().flat_map(split_conjunction);
            let (left, right, kind) = match join.join_type {
                JoinType::Right => (&join.right, &join.left, JoinType::Left),
                kind => (&join.left, &join.right, kind),
            };
            take_apart(left, inputs, terms);
            if kind == JoinType::Inner {
                take_apart(right, inputs, terms);
                terms.extend(on);
            } else {
                inputs.push((right, Some((kind, on.collect()))));
            }
        }
        LogicalPlan::Filter(filter) => {
            take_apart(&filter.input, inputs, terms);
            terms.extend(split_conjunction(&filter.predicate));
        }
        other => other.inputs().into_iter().for_each(|input| take_apart(input, inputs, terms)),
    }
}

/// Whether it is a join that can be moved, perhaps below filters and choices of columns.
fn is_tree(plan: &LogicalPlan) -> bool {
    use JoinType::{Inner, Left, LeftAnti, LeftSemi, Right};
    match plan {
        LogicalPlan::Join(join) => {
            matches!(join.join_type, Inner | Left | Right | LeftSemi | LeftAnti)
                && join.on.is_empty()
                && !join.filter.as_ref().is_some_and(Expr::is_volatile)
        }
        LogicalPlan::Filter(filter) => !filter.predicate.is_volatile() && is_tree(&filter.input),
        LogicalPlan::Projection(only) => only.expr.iter().all(|it| it.try_as_col().is_some()) && is_tree(&only.input),
        _ => false,
    }
}

/// A subquery that the planner has joined twice has the same names both times.
fn have_own_names(inputs: &[Input]) -> bool {
    let mut seen = HashSet::new();
    inputs.iter().flat_map(|(input, _)| input.schema().iter()).all(|(table, field)| seen.insert((table, field.name())))
}

fn built(
    graph: &Graph,
    tree: &Tree,
    inputs: &mut [Option<(LogicalPlan, Size)>],
    estimates: &mut Estimates,
) -> Result<(LogicalPlan, Size)> {
    let (plan, size, terms) = match tree.halves.as_deref() {
        None => {
            let (plan, size) = inputs[tree.set.trailing_zeros() as usize].take().unwrap_or_default();
            (plan, size, graph.own_terms(tree.set))
        }
        Some([left, right]) => {
            let (kind, on, after) = graph.terms(left.set, right.set);
            let (left, left_size) = built(graph, left, inputs, estimates)?;
            let (right, right_size) = built(graph, right, inputs, estimates)?;
            let join = nodes::join(left, right, kind, on)?;
            let size = estimates.size(&join, vec![left_size, right_size])?;
            (join, size, after)
        }
    };
    if terms.is_empty() {
        return Ok((plan, size));
    }
    let plan = nodes::filter(plan, terms);
    let size = estimates.size(&plan, vec![size])?;
    Ok((plan, size))
}
