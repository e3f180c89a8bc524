//! Takes the parts that a query reads out of a struct, list or map before LATERAL VIEW repeats it.
//!
//! Otherwise `parent.name` has all of `parent` copied for each element, with the very list that is being exploded.

use std::collections::HashSet;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, Result};
use datafusion::logical_expr::{Expr, Filter, LogicalPlan, Unnest};
use indexmap::IndexMap;

use super::columns::prune;
use super::nodes::{self, Definitions, all_columns};

/// None of these can fail, so it does no harm that they see rows which the explosion drops.
const PART_OF: [&str; 4] = ["struct_field", "array_element", "map_element", "size"];

pub(super) fn taken_early(plan: LogicalPlan) -> Result<LogicalPlan> {
    if !plan.exists(|node| Ok(matches!(node, LogicalPlan::Unnest(_))))? {
        return Ok(plan);
    }
    let mut count = 0;
    let plan = plan.transform_down(|node| with_parts_from_below(node, &mut count))?;
    if plan.transformed { prune(plan.data) } else { Ok(plan.data) }
}

fn with_parts_from_below(node: LogicalPlan, count: &mut usize) -> Result<Transformed<LogicalPlan>> {
    let repeated = match &node {
        LogicalPlan::Projection(_) | LogicalPlan::Aggregate(_) | LogicalPlan::Filter(_) => repeated(node.inputs()[0]),
        _ => return Ok(Transformed::no(node)),
    };
    let (columns, mut parts) = (all_columns(&node), IndexMap::new());
    let mut replace = |expr: Expr| {
        let whole =
            whole_of(&expr).filter(|whole| matches!(expr, Expr::ScalarFunction(_)) && repeated.contains(*whole));
        let Some(name) = whole.map(|whole| format!("{}.{}", whole.name, *count + parts.len())) else {
            return Ok(Transformed::no(expr));
        };
        Ok(Transformed::yes(Expr::Column(Column::from_name(parts.entry(expr).or_insert(name).clone()))))
    };
    let node = node.map_expressions(|expr| expr.transform_down(&mut replace))?.data;
    if parts.is_empty() {
        return Ok(Transformed::no(node));
    }
    *count += parts.len();
    let node = node.map_children(|input| {
        with(input, parts.iter().map(|(part, name)| part.clone().alias(name)).collect()).map(Transformed::yes)
    })?;
    nodes::only(node.data, columns).map(Transformed::yes)
}

/// The column that `expr` is, or is a constant part of.
fn whole_of(expr: &Expr) -> Option<&Column> {
    match nodes::unaliased(expr) {
        Expr::Column(column) => Some(column),
        Expr::ScalarFunction(call) if PART_OF.contains(&call.name()) => {
            let (whole, constants) = call.args.split_first()?;
            constants.iter().all(|constant| constant.as_literal().is_some()).then(|| whole_of(whole))?
        }
        _ => None,
    }
}

/// The columns whose values an explosion has repeated.
fn repeated(plan: &LogicalPlan) -> HashSet<Column> {
    match plan {
        LogicalPlan::Unnest(unnest) => {
            plan.schema().columns().into_iter().filter(|column| !unnest.exec_columns.contains(column)).collect()
        }
        LogicalPlan::Filter(filter) => repeated(&filter.input),
        LogicalPlan::Projection(projection) => {
            let (below, definitions) = (repeated(&projection.input), Definitions::of(projection));
            let is_repeated = |column: &Column| Some(below.contains(definitions.get(column)?.try_as_col()?));
            plan.schema().columns().into_iter().filter(|column| is_repeated(column) == Some(true)).collect()
        }
        _ => HashSet::new(),
    }
}

/// With a column for each of the `parts`, which have aliases. Each is computed below the explosions that repeat it.
fn with(plan: LogicalPlan, parts: Vec<Expr>) -> Result<LogicalPlan> {
    let repeated = repeated(&plan);
    let (lower, here): (Vec<_>, Vec<_>) =
        parts.into_iter().partition(|part| whole_of(part).is_some_and(|whole| repeated.contains(whole)));
    let plan = match plan {
        plan if lower.is_empty() => plan,
        LogicalPlan::Unnest(Unnest { input, exec_columns, options, .. }) => {
            let input = Arc::new(with(Arc::unwrap_or_clone(input), lower)?);
            LogicalPlan::Unnest(Unnest::try_new(input, exec_columns, options)?)
        }
        LogicalPlan::Filter(Filter { predicate, input, .. }) => {
            nodes::filter(with(Arc::unwrap_or_clone(input), lower)?, vec![predicate])
        }
        LogicalPlan::Projection(projection) => {
            let passed: Vec<_> =
                lower.iter().map(|part| Expr::Column(Column::from_name(part.qualified_name().1))).collect();
            let definitions = Definitions::of(&projection);
            let lower = lower.into_iter().map(|part| definitions.inlined(part)).collect::<Result<_>>()?;
            nodes::projection(with(Arc::unwrap_or_clone(projection.input), lower)?, [projection.expr, passed].concat())?
        }
        plan => nodes::extended(plan, lower)?,
    };
    nodes::extended(plan, here)
}
