//! Moves filters into joins and below them, and joins inner joins' inputs again so that none is a cross join needlessly.
//! That is their order where there are too many for `order`.
//!
//! DataFusion's way can lose a key (https://github.com/apache/datafusion/issues/26058).

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, ExprSchema, Result, internal_datafusion_err};
use datafusion::logical_expr::utils::split_conjunction_owned;
use datafusion::logical_expr::{BinaryExpr, Expr, Join, JoinType, LogicalPlan, Operator};
use indexmap::IndexSet;

use super::filters;
use super::nodes::{self, Columns, filter, only};

/// As [`filters::push`].
pub(super) fn push(mut join: Join, terms: Vec<Expr>) -> Result<LogicalPlan> {
    let schemas = [join.left.schema().clone(), join.right.schema().clone()];
    let sides = schemas.each_ref().map(|schema| Columns::of([schema]));
    // An outer join is pointless if the rows that it fills with NULLs are all dropped.
    let needs = |side: usize| terms.iter().any(|term| fails_for_nulls(term, &sides[side]));
    join.join_type = match (join.join_type, needs(0), needs(1)) {
        (JoinType::Left, _, true) | (JoinType::Right, true, _) | (JoinType::Full, true, true) => JoinType::Inner,
        (JoinType::Full, true, _) => JoinType::Left,
        (JoinType::Full, _, true) => JoinType::Right,
        (kind, ..) => kind,
    };
    if is_plain_inner(&join) { push_into_inner(join, terms) } else { push_into_other(join, &sides, terms) }
}

fn is_plain_inner(join: &Join) -> bool {
    join.join_type == JoinType::Inner && join.on.is_empty() && !join.filter.as_ref().is_some_and(Expr::is_volatile)
}

fn push_into_other(join: Join, sides: &[Columns; 2], above: Vec<Expr>) -> Result<LogicalPlan> {
    // The sides that may be filtered in place of the join's rows, and in place of its condition.
    let (for_rows, for_condition) = match join.join_type {
        JoinType::Inner => ([true, true], [true, true]),
        JoinType::LeftSemi => ([true, false], [true, true]),
        JoinType::Left | JoinType::LeftAnti | JoinType::LeftMark => ([true, false], [false, true]),
        JoinType::Right => ([false, true], [true, false]),
        _ => ([false, false], [false, false]),
    };
    let on = join.filter.map_or_else(Vec::new, split_conjunction_owned);
    let mut below = [Vec::new(), Vec::new()];
    for (from, to) in [(0, 1), (1, 0)].into_iter().filter(|(from, to)| for_rows[*from] && for_condition[*to]) {
        let mut pairs = equal_columns(&on, &Columns::of([join.left.schema(), join.right.schema()]));
        pairs.retain(|(known, other)| sides[from].has(known) && sides[to].has(other));
        below[to].extend(implied(above.iter().chain(&on), &pairs)?);
    }
    let mut remaining = |terms: Vec<Expr>, allowed: [bool; 2]| {
        let allowed = || (0..2).filter(|side| allowed[*side]);
        let mut remaining = Vec::new();
        for term in terms {
            match allowed().find(|side| sides[*side].cover(&term) && !term.is_volatile()) {
                Some(side) => below[side].push(term),
                None => {
                    allowed().for_each(|side| below[side].extend(part_within(&term, &sides[side])));
                    remaining.push(term);
                }
            }
        }
        remaining
    };
    let (above, on) = (remaining(above, for_rows), remaining(on, for_condition));
    let [left, right] = below;
    let inputs = [
        filters::push(Arc::unwrap_or_clone(join.left), left)?,
        filters::push(Arc::unwrap_or_clone(join.right), right)?,
    ];
    Ok(filter(nodes::keyed_join(inputs, join.join_type, join.on, join.null_equality, on)?, above))
}

/// Takes a tree of inner joins apart, and joins its inputs again. Each is the first in FROM that has an `=` with those
/// before it, if any has.
fn push_into_inner(join: Join, above: Vec<Expr>) -> Result<LogicalPlan> {
    let (schema, mut inputs, mut terms) = (join.schema.clone(), Vec::new(), IndexSet::new());
    take_apart(LogicalPlan::Join(join), &mut inputs, &mut terms);
    terms.extend(above);
    let pairs = equal_columns(&terms, &Columns::of([&schema]));
    terms.extend(implied(&terms, &pairs)?);

    let schemas: Vec<_> = inputs.iter().map(|input| input.schema().clone()).collect();
    let sides: Vec<_> = schemas.iter().map(|schema| Columns::of([schema])).collect();
    let owners: HashMap<Column, usize> = (schemas.iter().enumerate())
        .flat_map(|(input, schema)| schema.columns().into_iter().map(move |column| (column, input)))
        .collect();
    let read_by = |expr: &Expr| -> BTreeSet<usize> {
        expr.column_refs().into_iter().filter_map(|column| owners.get(column).copied()).collect()
    };
    // `links` has the inputs that each side of an `=` reads.
    let (mut below, mut across, mut links) = (vec![Vec::new(); inputs.len()], Vec::new(), Vec::new());
    for term in terms {
        let read = read_by(&term);
        if read.len() <= 1 {
            below[read.first().copied().unwrap_or(0)].push(term);
            continue;
        }
        read.iter().for_each(|input| below[*input].extend(part_within(&term, &sides[*input])));
        if let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq | Operator::IsNotDistinctFrom, right }) = &term {
            links.extend([(read_by(left), read_by(right)), (read_by(right), read_by(left))]);
        }
        across.push((term, read));
    }

    let mut waiting: Vec<_> = inputs.into_iter().zip(below).map(Some).collect();
    let (mut joined, mut plan) = (BTreeSet::new(), None);
    loop {
        let linked = links.iter().filter(|(near, far)| !near.is_empty() && far.len() == 1 && near.is_subset(&joined));
        let linked = linked.filter_map(|(_, far)| far.first().copied()).filter(|input| !joined.contains(input)).min();
        let next = linked.or_else(|| waiting.iter().position(Option::is_some));
        let Some((next, (input, terms))) = next.and_then(|next| Some((next, waiting[next].take()?))) else { break };
        let input = filters::push(input, terms)?;
        joined.insert(next);
        let on = across.extract_if(.., |(_, read)| read.is_subset(&joined)).map(|(term, _)| term).collect();
        plan = Some(match plan {
            Some(left) => nodes::join(left, input, JoinType::Inner, on)?,
            None => input,
        });
    }
    let plan = plan.ok_or_else(|| internal_datafusion_err!("a join has no inputs"))?;
    only(plan, schema.columns().into_iter().map(Expr::Column).collect())
}

fn take_apart(plan: LogicalPlan, inputs: &mut Vec<LogicalPlan>, terms: &mut IndexSet<Expr>) {
    match plan {
        LogicalPlan::Join(join) if is_plain_inner(&join) => {
            take_apart(Arc::unwrap_or_clone(join.left), inputs, terms);
            take_apart(Arc::unwrap_or_clone(join.right), inputs, terms);
            terms.extend(join.filter.into_iter().flat_map(split_conjunction_owned));
        }
        other => inputs.push(other),
    }
}

/// Both ways round, the columns that a term makes equal. Floats are left out, as a function can tell 0.0 from -0.0.
pub(super) fn equal_columns<'t>(terms: impl IntoIterator<Item = &'t Expr>, columns: &Columns) -> Vec<(Column, Column)> {
    let mut pairs = Vec::new();
    for term in terms {
        if let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) = term
            && let (Expr::Column(left), Expr::Column(right)) = (left.as_ref(), right.as_ref())
            && columns.data_type(left).is_ok_and(|ty| !ty.is_floating() && !ty.is_nested())
        {
            pairs.extend([(left.clone(), right.clone()), (right.clone(), left.clone())]);
        }
    }
    pairs
}

/// What a term says of the first column of a pair, and of no other column, holds of the second too.
fn implied<'t>(terms: impl IntoIterator<Item = &'t Expr>, pairs: &[(Column, Column)]) -> Result<Vec<Expr>> {
    let is_of_one_column = |term: &&Expr| term.column_refs().len() == 1 && !term.is_volatile();
    let mut known: IndexSet<Expr> = terms.into_iter().filter(is_of_one_column).cloned().collect();
    let (given, mut next) = (known.len(), 0);
    while let Some(term) = known.get_index(next).cloned() {
        let read = term.column_refs();
        for (_, other) in pairs.iter().filter(|(column, _)| read.contains(column)) {
            let moved = term.clone().transform_up(|node| match node {
                Expr::Column(_) => Ok(Transformed::yes(Expr::Column(other.clone()))),
                _ => Ok(Transformed::no(node)),
            });
            known.insert(moved?.data);
        }
        next += 1;
    }
    Ok(known.into_iter().skip(given).collect())
}

/// A condition on one side alone that holds wherever `term` does: `a OR c` for `a AND b OR c AND d`.
fn part_within(term: &Expr, side: &Columns) -> Option<Expr> {
    match term {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            Some(part_within(left, side)?.or(part_within(right, side)?))
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::And, right }) => {
            [left, right].into_iter().filter_map(|half| part_within(half, side)).reduce(Expr::and)
        }
        _ => (side.cover(term) && term.any_column_refs() && !term.is_volatile()).then(|| term.clone()),
    }
}

/// Whether `term` is sure not to be true where all the columns of `side` are NULL.
fn fails_for_nulls(term: &Expr, side: &Columns) -> bool {
    match term {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::And, right }) => {
            fails_for_nulls(left, side) || fails_for_nulls(right, side)
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            fails_for_nulls(left, side) && fails_for_nulls(right, side)
        }
        Expr::IsTrue(inner) => fails_for_nulls(inner, side),
        Expr::IsNotNull(value) | Expr::IsFalse(value) => is_null_for_nulls(value, side),
        _ => is_null_for_nulls(term, side),
    }
}

fn is_null_for_nulls(value: &Expr, side: &Columns) -> bool {
    match value {
        Expr::Column(column) => side.has(column),
        Expr::BinaryExpr(BinaryExpr { left, op, right }) if op.returns_null_on_null() => {
            is_null_for_nulls(left, side) || is_null_for_nulls(right, side)
        }
        Expr::Cast(cast) => is_null_for_nulls(&cast.expr, side),
        Expr::InList(list) => is_null_for_nulls(&list.expr, side),
        Expr::Like(like) => is_null_for_nulls(&like.expr, side),
        Expr::Not(inner) => is_null_for_nulls(inner, side),
        _ => false,
    }
}
