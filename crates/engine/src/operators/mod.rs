//! Our own plan nodes. They go into a plan after DataFusion has optimised it, and promise what those they replace did.

mod checkpoint;
mod explode;
mod filter_first;
mod step;

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::physical_plan::ExecutionPlan;

type Plan = Arc<dyn ExecutionPlan>;

/// For a plan that is to run in this process.
pub(crate) fn with_own_operators(plan: Plan) -> Result<Plan> {
    let replace = |node: Plan| {
        Ok(match explode::in_place_of(&node).map_or_else(|| filter_first::in_place_of(&node), |own| Ok(Some(own)))? {
            Some(own) => Transformed::yes(own),
            None => Transformed::no(node),
        })
    };
    checkpoint::with_checkpoints(plan.transform_up(replace)?.data)
}
