//! Subqueries in expressions.

use std::sync::Arc;

use datafusion::common::ScalarValue;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::expr::{Exists, InSubquery};
use datafusion::logical_expr::utils::conjunction;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, Subquery, lit, when};
use osmia_functions::{Typed, comparable, opaque};
use osmia_hiveql::ast::{self, ExprKind, Pos};
use osmia_types::HiveType;

use super::scope::{Environment, Field, Relation, Scope};
use super::{Planner, mistake, named, projection};
use crate::Result;

/// `value IN (subquery)`, with both in one type.
struct Membership {
    value: Expr,
    plan: LogicalPlan,
    column: Expr,
}

impl Planner<'_> {
    /// The condition of WHERE or HAVING. A subquery that stands alone between ANDs becomes a plain join.
    pub(super) fn filter(&mut self, expr: &ast::Expr, scope: &Scope) -> Result<Expr> {
        let scope = &Scope { is_filter: true, ..*scope };
        let is_membership = |expr: &ast::Expr| match &expr.kind {
            ExprKind::Call(call) if call.name == "not" => {
                call.args.iter().any(|arg| matches!(arg.kind, ExprKind::InSubquery(..)))
            }
            kind => matches!(kind, ExprKind::InSubquery(..)),
        };
        let terms = match &expr.kind {
            ExprKind::Call(call) if call.name == "and" => call.args.as_slice(),
            _ => std::slice::from_ref(expr),
        };
        if !terms.iter().any(is_membership) {
            return self.condition(expr, scope);
        }
        let mut conditions = Vec::new();
        for term in terms {
            let (inner, negated) = match &term.kind {
                ExprKind::Call(call) if is_membership(term) && call.args.len() == 1 => (&call.args[0], true),
                _ => (term, false),
            };
            conditions.push(match &inner.kind {
                ExprKind::InSubquery(value, query) => match self.members(value, query, inner.at, scope)? {
                    membership if negated => !membership.three_valued()?,
                    membership => membership.is_found(),
                },
                _ => self.condition(term, scope)?,
            });
        }
        Ok(conjunction(conditions).unwrap_or(lit(true)))
    }

    pub(super) fn membership(
        &mut self,
        value: &ast::Expr,
        query: &ast::Query,
        at: Pos,
        scope: &Scope,
    ) -> Result<Typed> {
        Ok(Typed::new(self.members(value, query, at, scope)?.three_valued()?, HiveType::Boolean))
    }

    pub(super) fn exists(&mut self, query: &ast::Query, at: Pos, scope: &Scope) -> Result<Typed> {
        require_filter(at, scope)?;
        let mut plan = self.subquery(query, scope)?.plan;
        // Any one row is enough.
        if let (LogicalPlan::Limit(limit), 0, Some(1..)) = (&plan, query.offset, query.limit) {
            plan = limit.input.as_ref().clone();
        }
        check_correlation(&plan, false, at)?;
        Ok(Typed::new(exists(plan)?, HiveType::Boolean))
    }

    pub(super) fn scalar_subquery(&mut self, query: &ast::Query, at: Pos, scope: &Scope) -> Result<Typed> {
        let (plan, only) = self.one_column(query, at, scope)?;
        let value = self.value_of(plan, at)?;
        // No row gives NULL, yet DataFusion believes a column that says it has none, such as a count.
        Ok(opaque(Typed::new(value, only.ty), &self.context))
    }

    /// DataFusion joins a correlated aggregate to the outer query, and then can't tell a row that HAVING rejects from
    /// the aggregate of no rows. So the outer query tests the HAVING.
    fn value_of(&mut self, plan: LogicalPlan, at: Pos) -> Result<Expr> {
        if let LogicalPlan::Projection(select) = &plan
            && let [item] = select.expr.as_slice()
            && let (having, row) = split_filter(&select.input)
            && is_total(row)
            && !plan.all_out_ref_exprs().is_empty()
        {
            check_correlation(row, true, at)?;
            // DataFusion also makes a constant NULL where there are no rows to aggregate.
            let value = if item.any_column_refs() && !item.contains_outer() {
                Expr::ScalarSubquery(subquery(projection(row.clone(), vec![item.clone()])?))
            } else {
                self.lift(item.clone().unalias(), row)?
            };
            let Some(having) = having else { return Ok(value) };
            return Ok(when(self.lift(having.clone(), row)?, value).end()?);
        }
        check_correlation(&plan, true, at)?;
        Ok(Expr::ScalarSubquery(subquery(plan)))
    }

    /// An expression over a subquery's one `row`, as the outer query computes it: each column is a subquery.
    fn lift(&mut self, expr: Expr, row: &LogicalPlan) -> Result<Expr> {
        let lifted = expr.transform_up(|node| {
            Ok(match node {
                Expr::OuterReferenceColumn(_, column) => Transformed::yes(Expr::Column(column)),
                Expr::Column(_) => {
                    let item = named(node, &self.new_column("value", HiveType::Void).expr);
                    Transformed::yes(Expr::ScalarSubquery(subquery(projection(row.clone(), vec![item])?)))
                }
                _ => Transformed::no(node),
            })
        });
        Ok(lifted?.data)
    }

    fn subquery(&mut self, query: &ast::Query, scope: &Scope) -> Result<Relation> {
        self.query(query, &Environment { outer: scope.fields, ..*scope.environment })
    }

    fn one_column(&mut self, query: &ast::Query, at: Pos, scope: &Scope) -> Result<(LogicalPlan, Typed)> {
        let Relation { plan, fields } = self.subquery(query, scope)?;
        let [only] = fields.as_slice() else {
            return Err(mistake(at, format!("the subquery must have one column, not {}", fields.len())));
        };
        self.read_whole(&only.origin);
        Ok((plan, only.value.clone()))
    }

    fn members(&mut self, value: &ast::Expr, query: &ast::Query, at: Pos, scope: &Scope) -> Result<Membership> {
        require_filter(at, scope)?;
        let value = self.expr(value, scope)?;
        let (plan, member) = self.one_column(query, at, scope)?;
        check_correlation(&plan, false, at)?;
        let (value, member) = comparable(value, member, &self.context).map_err(|cause| mistake(at, cause))?;
        let Relation { plan, fields } = self.project(plan, vec![Field::new("member", member)], Vec::new())?;
        Ok(Membership { value: value.expr, plan, column: fields[0].value.expr.clone() })
    }
}

impl Membership {
    /// Right only where NULL and false come to the same.
    fn is_found(&self) -> Expr {
        Expr::InSubquery(InSubquery::new(Box::new(self.value.clone()), subquery(self.plan.clone()), false))
    }

    /// DataFusion's joins for IN know only true and false, so the cases that give NULL are spelt out.
    fn three_valued(&self) -> Result<Expr> {
        let nulls = LogicalPlanBuilder::from(self.plan.clone()).filter(self.column.clone().is_null())?.build()?;
        let unknown = exists(nulls)?.or(self.value.clone().is_null().and(exists(self.plan.clone())?));
        Ok(when(self.is_found(), lit(1)).when(unknown, lit(ScalarValue::Int32(None))).otherwise(lit(0))?.eq(lit(1)))
    }
}

/// The condition at the top of a plan, if it has one, and the rest.
fn split_filter(plan: &LogicalPlan) -> (Option<&Expr>, &LogicalPlan) {
    match plan {
        LogicalPlan::Filter(filter) => (Some(&filter.predicate), filter.input.as_ref()),
        _ => (None, plan),
    }
}

/// Whether it aggregates with no GROUP BY, and so has exactly one row.
fn is_total(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Projection(select) => is_total(&select.input),
        LogicalPlan::Aggregate(aggregate) => aggregate.group_expr.is_empty(),
        _ => false,
    }
}

/// Refuses the correlated subqueries that DataFusion can't turn into joins, or turns into wrong ones.
fn check_correlation(mut plan: &LogicalPlan, is_scalar: bool, at: Pos) -> Result<()> {
    let refuse =
        |what: &str| Err(mistake(at, format!("a subquery that names an outer column {what}; rewrite it as a join")));
    let mut is_one_row = plan.all_out_ref_exprs().is_empty();
    while !plan.all_out_ref_exprs().is_empty() {
        plan = match plan {
            LogicalPlan::Filter(filter) => &filter.input,
            _ if plan.contains_outer_reference() => return refuse("can name it only in its WHERE"),
            LogicalPlan::Aggregate(aggregate) => {
                let has_keys = !aggregate.group_expr.is_empty();
                if has_keys == is_scalar || matches!(aggregate.group_expr.first(), Some(Expr::GroupingSet(_))) {
                    return refuse("can't aggregate in this way");
                }
                is_one_row = true;
                &aggregate.input
            }
            LogicalPlan::Projection(projection) => &projection.input,
            LogicalPlan::Distinct(distinct) => distinct.input(),
            LogicalPlan::Join(_) => return refuse("can name it only in its WHERE"),
            _ => return refuse("can't have ORDER BY, LIMIT, UNION or a window"),
        };
    }
    if is_scalar && !is_one_row { refuse("must be an aggregate, such as max, to be used as a value") } else { Ok(()) }
}

fn require_filter(at: Pos, scope: &Scope) -> Result<()> {
    if scope.is_filter {
        Ok(())
    } else {
        Err(mistake(at, "IN and EXISTS can take a subquery only in WHERE and HAVING"))
    }
}

fn subquery(plan: LogicalPlan) -> Subquery {
    Subquery { outer_ref_columns: plan.all_out_ref_exprs(), subquery: Arc::new(plan), spans: Default::default() }
}

fn exists(mut plan: LogicalPlan) -> Result<Expr> {
    if plan.all_out_ref_exprs().is_empty() {
        plan = LogicalPlanBuilder::from(plan).limit(0, Some(1))?.build()?;
    }
    Ok(Expr::Exists(Exists::new(subquery(plan), false)))
}
