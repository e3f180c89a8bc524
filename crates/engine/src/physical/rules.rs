//! Every rule that changes a plan, in order. DataFusion's own lists are not used, so an upgrade adds no rule unseen.
//!
//! Each rule runs once, and should take time in proportion to the plan's size. A new one is checked by the composed
//! queries of `crates/cli/tests/cli/composed`.

use std::cell::RefCell;
use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::logical_expr::{Expr, LogicalPlan, Subquery};
use datafusion::optimizer::common_subexpr_eliminate::CommonSubexprEliminate;
use datafusion::optimizer::eliminate_duplicated_expr::EliminateDuplicatedExpr;
use datafusion::optimizer::eliminate_filter::EliminateFilter;
use datafusion::optimizer::eliminate_join::EliminateJoin;
use datafusion::optimizer::eliminate_limit::EliminateLimit;
use datafusion::optimizer::extract_equijoin_predicate::ExtractEquijoinPredicate;
use datafusion::optimizer::optimize_projections::OptimizeProjections;
use datafusion::optimizer::propagate_empty_relation::PropagateEmptyRelation;
use datafusion::optimizer::push_down_filter::PushDownFilter;
use datafusion::optimizer::push_down_limit::PushDownLimit;
use datafusion::optimizer::{ApplyOrder, OptimizerContext, OptimizerRule};
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_optimizer::combine_partial_final_agg::CombinePartialFinalAggregate;
use datafusion::physical_optimizer::ensure_coop::EnsureCooperative;
use datafusion::physical_optimizer::ensure_requirements::EnsureRequirements;
use datafusion::physical_optimizer::limit_pushdown::LimitPushdown;
use datafusion::physical_optimizer::limited_distinct_aggregation::LimitedDistinctAggregation;
use datafusion::physical_optimizer::output_requirements::OutputRequirements;
use datafusion::physical_optimizer::sanity_checker::SanityCheckPlan;
use osmia_tables::monitor::Tracker;
use osmia_tables::settings::{OPTIMIZE, Settings};

use super::joins::JoinPlanner;
use super::{
    Estimates, Place, Plan, aggregates, columns, empty_structs, expressions, filters, forget, frames, nodes, order,
    parts, sharing, sliding, zeros,
};
use crate::error::to_datafusion;
use crate::operators::{with_filters_in_scans, with_hints, with_own_operators};

/// A key among the settings, which no statement can set: the name of a rule that a test takes out.
pub(crate) const LEFT_OUT: &str = "osmia.rule.left.out";

/// These apply to the query and to each of its scalar subqueries, as do [`LATE`].
const EARLY: &[Rule<LogicalPlan, Context>] = &[
    required("null_keys_in_frames", |plan, _| frames::with_null_keys_apart(plan)),
    required("sliding_aggregates", |plan, _| sliding::without_subtraction(plan)),
    required("coerce", |plan, _| expressions::coerce(plan)),
    optional("simplify", |plan, context: &Context| expressions::simplify(plan, &context.stock)),
    optional("push_filters", |plan, _| filters::push(plan, Vec::new()))
        .instead_of(|plan, context| stock(PushDownFilter::new(), plan, context)),
    optional("simplify_pushed_filters", |plan, context| expressions::simplify_filters(plan, &context.stock)),
    optional("eliminate_filter", |plan, context| stock(EliminateFilter::new(), plan, context)),
    // A sort that is limited to no rows panics.
    required("eliminate_limit", |plan, context| stock(EliminateLimit::new(), plan, context)),
    optional("propagate_empty", |plan, context| stock(PropagateEmptyRelation::new(), plan, context)),
    // A subquery's sort is dropped unless it has been given its limit.
    required("push_limits", |plan, context| stock(PushDownLimit::new(), plan, context)),
];

/// These apply to the query and its subqueries together.
const ACROSS: &[Rule<LogicalPlan, Context>] =
    &[Rule { role: Role::InProcess, ..optional("share_subqueries", |plan, _| sharing::with_shared_subqueries(plan)) }];

const LATE: &[Rule<LogicalPlan, Context>] = &[
    required("prune_columns", |plan, _| columns::prune(plan)).instead_of(by_functional_dependencies),
    optional("parts_before_explosions", |plan, _| parts::taken_early(plan)),
    optional("extremes_first", |plan, _| aggregates::with_extremes_first(plan)),
    optional("order_joins", |plan, context| match has_join(&plan)? {
        true => columns::prune(order::ordered(plan, &mut context.estimates.borrow_mut())?),
        false => Ok(plan),
    }),
    // A second run would add keys of `=` to those of `<=>`, and so let their NULLs match.
    required("join_keys", |plan, context| stock(ExtractEquijoinPredicate::new(), plan, context)),
    optional("group_distinct_values", |plan, _| aggregates::without_distinct(plan)),
    optional("sets_from_groups", |plan, _| aggregates::with_sets_from_groups(plan)),
    optional("common_expressions", with_common_expressions)
        .instead_of(|plan, context| stock(CommonSubexprEliminate::new(), plan, context)),
    required("zeros_in_lists", |plan, _| expressions::rewrite(plan, |_| true, |expr, _| zeros::in_lists(expr))),
    required("zeros_in_limited_sorts", |plan, _| zeros::in_limited_sorts(plan)),
    required("seal_long_filters", |plan, _| expressions::seal_long_filters(plan)),
    required("pad_empty_structs", |plan, _| empty_structs::padded(plan)),
    required("plan_joins", |plan, Context { estimates, place, partitions, .. }| {
        let mut planner =
            JoinPlanner { estimates: &mut estimates.borrow_mut(), place: *place, partitions: *partitions };
        if has_join(&plan)? { Ok(planner.planned(plan)?.0) } else { Ok(plan) }
    }),
];

const PHYSICAL: &[Rule<Plan, ConfigOptions>] = &[
    required("forget_properties", |plan, _| forget::forget_properties(plan)),
    required("require_output", |plan, config| OutputRequirements::new_add_mode().optimize(plan, config)),
    optional("limit_distinct", |plan, config| LimitedDistinctAggregation::new().optimize(plan, config)),
    required("exchanges_and_sorts", |plan, config| EnsureRequirements::new().optimize(plan, config)),
    optional("combine_aggregates", |plan, config| CombinePartialFinalAggregate::new().optimize(plan, config)),
    required("release_output", |plan, config| OutputRequirements::new_remove_mode().optimize(plan, config)),
    optional("embed_projections", |plan, _| columns::embed_projections(plan)),
    optional("push_fetches", |plan, config| LimitPushdown::new().optimize(plan, config)),
    required("cooperate", |plan, config| EnsureCooperative::new().optimize(plan, config)),
    required("check", |plan, config| SanityCheckPlan::new().optimize(plan, config)),
];

/// On a cluster these apply to each task, after the plan has been cut into stages.
const BEFORE_RUNNING: &[Rule<Plan, ()>] = &[
    optional("filter_first", |plan, _| with_filters_in_scans(plan)),
    optional("hints", |plan, _| with_hints(plan)),
    required("own_operators", |plan, _| with_own_operators(plan)),
];

/// What the rules for logical plans are told.
struct Context {
    stock: OptimizerContext,
    estimates: RefCell<Estimates>,
    place: Place,
    partitions: usize,
}

struct Rule<P, C> {
    name: &'static str,
    role: Role,
    run: fn(P, &C) -> Result<P>,
    /// DataFusion's way of doing the same, which gives wrong rows. It runs only if a test takes this rule out.
    stock: Option<fn(P, &C) -> Result<P>>,
}

enum Role {
    Required,
    /// Only for speed, so it must change no answer.
    Optional,
    /// The same, and not for a cluster.
    InProcess,
}

const fn required<P, C>(name: &'static str, run: fn(P, &C) -> Result<P>) -> Rule<P, C> {
    Rule { name, role: Role::Required, run, stock: None }
}

const fn optional<P, C>(name: &'static str, run: fn(P, &C) -> Result<P>) -> Rule<P, C> {
    Rule { name, role: Role::Optional, run, stock: None }
}

impl<P, C> Rule<P, C> {
    const fn instead_of(self, stock: fn(P, &C) -> Result<P>) -> Self {
        Self { stock: Some(stock), ..self }
    }
}

/// Which of the rules apply to a query.
#[derive(Debug, Clone)]
pub(super) struct Choice {
    place: Place,
    optimizes: bool,
    left_out: Option<String>,
}

impl Choice {
    pub(super) fn new(settings: &Settings, place: Place) -> Self {
        let left_out = settings.get(LEFT_OUT).map(str::to_owned);
        Self { place, optimizes: settings.flag(OPTIMIZE) != Some(false), left_out }
    }

    fn apply<P, C>(&self, rules: &[Rule<P, C>], plan: P, context: &C) -> Result<P> {
        let tracker = Tracker::current();
        rules.iter().try_fold(plan, |plan, rule| {
            tracker.check().map_err(to_datafusion)?;
            let run = match rule.role {
                Role::Optional | Role::InProcess if !self.optimizes => None,
                Role::InProcess if self.place != Place::Process => None,
                _ if self.left_out.as_deref() == Some(rule.name) => rule.stock,
                _ => Some(rule.run),
            };
            match run {
                Some(run) => run(plan, context),
                None => Ok(plan),
            }
        })
    }
}

impl PhysicalOptimizerRule for Choice {
    fn optimize(&self, plan: Plan, config: &ConfigOptions) -> Result<Plan> {
        self.apply(PHYSICAL, plan, config)
    }

    fn name(&self) -> &str {
        "osmia"
    }

    fn schema_check(&self) -> bool {
        true
    }
}

/// The plan's only subqueries must be scalar ones that name no outer column.
pub(super) fn optimize(
    plan: LogicalPlan,
    choice: &Choice,
    partitions: usize,
    known: &mut Estimates,
) -> Result<LogicalPlan> {
    let estimates = RefCell::new(std::mem::take(known));
    let context = Context { stock: OptimizerContext::new(), estimates, place: choice.place, partitions };
    let plan = choice.apply(ACROSS, with_subqueries(plan, &|plan| choice.apply(EARLY, plan, &context))?, &context)?;
    let plan = with_subqueries(plan, &|plan| choice.apply(LATE, plan, &context))?;
    *known = context.estimates.into_inner();
    Ok(plan)
}

/// Subqueries go first, so that no rule has to look into one.
fn with_subqueries(plan: LogicalPlan, rules: &dyn Fn(LogicalPlan) -> Result<LogicalPlan>) -> Result<LogicalPlan> {
    let each = |wrapped| {
        let LogicalPlan::Subquery(wrapped) = wrapped else { return Ok(Transformed::no(wrapped)) };
        let subquery = Arc::new(with_subqueries(Arc::unwrap_or_clone(wrapped.subquery), rules)?);
        Ok(Transformed::yes(LogicalPlan::Subquery(Subquery { subquery, ..wrapped })))
    };
    rules(plan.transform_up(|node| node.map_subqueries(each))?.data)
}

/// Without one, no file needs to be looked into.
fn has_join(plan: &LogicalPlan) -> Result<bool> {
    plan.exists(|node| Ok(matches!(node, LogicalPlan::Join(_))))
}

pub(super) fn before_running(plan: Plan, choice: &Choice) -> Result<Plan> {
    choice.apply(BEFORE_RUNNING, plan, &())
}

fn stock(rule: impl OptimizerRule, plan: LogicalPlan, context: &Context) -> Result<LogicalPlan> {
    let rewritten = match rule.apply_order() {
        Some(ApplyOrder::TopDown) => plan.transform_down(|node| rule.rewrite(node, &context.stock)),
        Some(ApplyOrder::BottomUp) => plan.transform_up(|node| rule.rewrite(node, &context.stock)),
        None => rule.rewrite(plan, &context.stock),
    };
    Ok(rewritten?.data)
}

/// DataFusion moves window functions that it finds alike, as `sum(a + b)` and `sum(b + a)`, into a projection, where they
/// can't run. Such a plan goes without the rule.
fn with_common_expressions(plan: LogicalPlan, context: &Context) -> Result<LogicalPlan> {
    let shared = stock(CommonSubexprEliminate::new(), plan.clone(), context)?;
    let is_window = |expr: &Expr| matches!(nodes::unaliased(expr), Expr::WindowFunction(_));
    let is_broken =
        shared.exists(|node| Ok(matches!(node, LogicalPlan::Projection(moved) if moved.expr.iter().any(is_window))))?;
    Ok(if is_broken { plan } else { shared })
}

fn by_functional_dependencies(plan: LogicalPlan, context: &Context) -> Result<LogicalPlan> {
    let plan = plan.transform_up(|node| node.recompute_schema().map(Transformed::yes))?.data;
    let plan = stock(EliminateJoin::new(), plan, context)?;
    stock(OptimizeProjections::new(), stock(EliminateDuplicatedExpr::new(), plan, context)?, context)
}
