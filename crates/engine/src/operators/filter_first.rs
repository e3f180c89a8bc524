//! Hands a filter to the scan below it, which can then pass over files, row groups and the other columns of rows.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::physical_expr::split_conjunction;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::limit::LocalLimitExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::{ExecutionPlan, Partitioning};

use super::Plan;
use crate::scan::ScanExec;

pub(crate) fn with_filters_in_scans(plan: Plan) -> Result<Plan> {
    Ok(plan.transform_up(|node| Ok(in_place_of(&node)?.map_or(Transformed::no(node), Transformed::yes)))?.data)
}

fn in_place_of(node: &Plan) -> Result<Option<Plan>> {
    let Some(filter) = node.downcast_ref::<FilterExec>().filter(|filter| !is_volatile(filter.predicate())) else {
        return Ok(None);
    };
    // A table of few splits has its batches dealt out to the threads first.
    let deals = |node: &&RepartitionExec| matches!(node.partitioning(), Partitioning::RoundRobinBatch(_));
    let dealer = filter.input().downcast_ref::<RepartitionExec>().filter(deals);
    let scan = dealer.map_or(filter.input(), RepartitionExec::input).downcast_ref::<ScanExec>();
    let Some(scan) = scan.filter(|scan| scan.takes_conditions() && !scan.has_terms()) else { return Ok(None) };
    let terms = split_conjunction(filter.predicate()).into_iter().cloned().collect();
    let mut plan: Plan = Arc::new(scan.filtered(terms, filter.projection().as_deref())?);
    if let Some(dealer) = dealer {
        plan = Arc::new(RepartitionExec::try_new(plan, dealer.partitioning().clone())?);
    }
    Ok(Some(filter.fetch().into_iter().fold(plan, |plan, fetch| Arc::new(LocalLimitExec::new(plan, fetch)))))
}
