//! Settles how each join runs: which side it holds, and on a cluster whether that is sent to every task or divided.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Column, DFSchema, NullEquality, Result};
use datafusion::logical_expr::{Expr, Join, LogicalPlan, Projection};

use super::cost::{Estimates, Size};
use super::own_nodes::{Operator, OwnNode};
use super::{Place, nodes};
use crate::operators::join::{self, HELD, Sharing};

/// What a table takes for a row, besides its values.
const INDEX_BYTES: f64 = 32.0;
/// On a cluster, every task reads a side of up to this size.
const BROADCAST_BYTES: f64 = 16e6;

pub(super) struct JoinPlanner<'a> {
    pub estimates: &'a mut Estimates,
    pub place: Place,
    pub partitions: usize,
}

impl JoinPlanner<'_> {
    /// No rule can look into the joins after this.
    pub fn planned(&mut self, plan: LogicalPlan) -> Result<(LogicalPlan, Size)> {
        let mut sizes = Vec::new();
        let plan = plan.map_children(|input| {
            let (input, size) = self.planned(input)?;
            sizes.push(size);
            Ok(Transformed::yes(input))
        })?;
        let sides: Vec<_> = (plan.data.inputs().into_iter().zip(&sizes))
            .filter(|_| matches!(plan.data, LogicalPlan::Join(_)))
            .map(|(input, size)| (size.rows, size.bytes(input) + size.rows * INDEX_BYTES))
            .collect();
        let size = self.estimates.size(&plan.data, sizes)?;
        match (plan.data, sides.as_slice()) {
            (LogicalPlan::Join(join), [left, right]) => Ok((self.join(join, [*left, *right])?, size)),
            (LogicalPlan::Projection(projection), _) => Ok((narrowing(projection)?, size)),
            (other, _) => Ok((other, size)),
        }
    }

    /// `sizes` are the rows and the bytes of each side.
    fn join(&self, join: Join, sizes: [(f64, f64); 2]) -> Result<LogicalPlan> {
        let kinds = [join.join_type, join.join_type.swap()];
        let mut held = usize::from(sizes[1].1 <= sizes[0].1);
        // Tasks can't tell each other which of the rows that they all hold have matched.
        let can_broadcast = |held: usize| !join::Join::tracks(kinds[held], HELD);
        let is_small = |held: usize| sizes[held].1 <= BROADCAST_BYTES;
        let sharing = match self.place {
            Place::Process => Sharing::Threads,
            Place::Cluster => {
                if !can_broadcast(held) && (join.on.is_empty() || is_small(1 - held)) {
                    held = 1 - held;
                }
                let is_whole = join.on.is_empty() || self.partitions == 1 || (can_broadcast(held) && is_small(held));
                if is_whole { Sharing::Gathered } else { Sharing::Partitioned }
            }
        };

        let (mut computed, mut keys) = ([Vec::new(), Vec::new()], Vec::new());
        for (index, pair) in join.on.into_iter().enumerate() {
            let mut column = |side: usize, key: Expr| match key {
                Expr::Column(column) => column,
                other => {
                    // The planner's names all end in `#` and a number, so this is none of them.
                    let name = format!("key{}", 2 * index + side);
                    computed[side].push(other.alias(&name));
                    Column::from_name(name)
                }
            };
            let mut pair = [column(0, pair.0), column(1, pair.1)];
            pair.rotate_left(held);
            keys.push(pair);
        }
        let inputs = [join.left, join.right].into_iter().zip(computed);
        let inputs = inputs.map(|(input, keys)| nodes::extended(Arc::unwrap_or_clone(input), keys));
        let mut inputs = inputs.collect::<Result<Vec<_>>>()?;
        inputs.rotate_left(held);
        let (nulls_match, rows) = (join.null_equality == NullEquality::NullEqualsNull, sizes[held].0 as u64);
        let operator = Operator::Join { kind: kinds[held], keys, nulls_match, condition: join.filter, sharing, rows };
        Ok(OwnNode { inputs, schema: join.schema, operator }.into_plan())
    }
}

/// Has a join build only the columns that the projection above it reads.
fn narrowing(projection: Projection) -> Result<LogicalPlan> {
    let Some(join) = OwnNode::of(&projection.input).filter(|node| matches!(node.operator, Operator::Join { .. }))
    else {
        return Ok(LogicalPlan::Projection(projection));
    };
    if projection.expr.iter().all(|expr| expr.try_as_col().is_some()) {
        return Ok(OwnNode { schema: projection.schema, ..join.clone() }.into_plan());
    }
    let read: HashSet<_> = projection.expr.iter().flat_map(Expr::column_refs).collect();
    let fields = join.schema.iter().filter(|field| read.contains(&Column::from(*field)));
    let fields = fields.map(|(table, field)| (table.cloned(), field.clone())).collect();
    let join = OwnNode { schema: Arc::new(DFSchema::new_with_metadata(fields, HashMap::new())?), ..join.clone() };
    Projection::try_new_with_schema(projection.expr, Arc::new(join.into_plan()), projection.schema)
        .map(LogicalPlan::Projection)
}
