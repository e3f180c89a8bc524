//! Cuts a plan into stages.
//!
//! A stage has a task for each partition if each can be computed alone. Otherwise it has one task, which is right for
//! any node, and whatever below it can be divided becomes a stage of its own.

use std::sync::Arc;

use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::Partitioning;
use datafusion::physical_plan::execution_plan::replace_children_if_necessary;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::union::UnionExec;

use super::leaf::LeafExec;
use super::wire::StageColumns;
use super::{Input, Plan, partitions_of};
use crate::error::QueryResult;
use crate::operators::join::{HELD, Join, JoinExec, Sharing};
use crate::scan::{ScanExec, Splits};

/// Partition N of each of these is made of partition N of its inputs, and of nothing else.
const BY_PARTITION: [&str; 13] = [
    "AggregateExec",
    "BoundedWindowAggExec",
    "CooperativeExec",
    "FilterExec",
    "ForgetExec",
    "InterleaveExec",
    "LocalLimitExec",
    "PartialSortExec",
    "ProjectionExec",
    "SortExec",
    "SortExec(TopK)",
    "UnnestExec",
    "WindowAggExec",
];

/// What these give depends on the order in which equal rows arrive.
const BY_ARRIVAL: [&str; 4] = ["BoundedWindowAggExec", "GlobalLimitExec", "PartitionedTopKExec", "WindowAggExec"];

pub(super) struct Stage {
    /// Its leaves are feeds and constants.
    pub plan: Plan,
    pub layout: StageColumns,
    /// For each task, the scans and their partitions that it reads. With several tasks, each has one partition of `plan`.
    pub tasks: Vec<Vec<(usize, usize)>>,
    pub inputs: Vec<Input>,
}

enum Kind<'p> {
    Scan(usize),
    /// By the hash of these.
    Exchange(&'p [Arc<dyn PhysicalExpr>]),
    ByPartition,
    /// A join of all its left side with one partition of its right.
    Broadcast(&'p JoinExec),
    Union,
    Indivisible,
}

/// Which tasks compute a node.
#[derive(Clone, Copy)]
enum Share {
    /// One for each partition, from this one on.
    From(usize),
    Only(usize),
}

/// Each stage comes after its inputs.
pub(super) fn cut(plan: &Plan) -> QueryResult<Vec<Stage>> {
    let mut stages = Vec::new();
    add_stage(plan, &[], &mut stages).map(|()| stages)
}

/// Whether a task that runs again gives the same rows. If not, a later stage could take some from each run.
pub(super) fn are_repeatable(stages: &[Stage]) -> bool {
    let is_unsteady = |node: &Plan| -> datafusion::common::Result<bool> {
        let found = node.apply_expressions(&mut |expr| {
            Ok(if is_volatile(expr) { TreeNodeRecursion::Stop } else { TreeNodeRecursion::Continue })
        })?;
        let depends_on_order = node.fetch().is_some() || BY_ARRIVAL.contains(&node.name());
        Ok(depends_on_order || found == TreeNodeRecursion::Stop)
    };
    stages.iter().rev().skip(1).all(|stage| matches!(stage.plan.exists(is_unsteady), Ok(false)))
}

fn add_stage(plan: &Plan, keys: &[Arc<dyn PhysicalExpr>], stages: &mut Vec<Stage>) -> QueryResult<()> {
    let (share, tasks) = if divides(plan, false) { (Share::From(0), partitions_of(plan)) } else { (Share::Only(0), 1) };
    let mut cutter = Cutter { stages, tasks: vec![Vec::new(); tasks], inputs: Vec::new() };
    let plan = cutter.visit(plan, share)?;
    let Cutter { stages, tasks, inputs } = cutter;
    stages.push(Stage { layout: StageColumns::new(&plan.schema(), keys)?, plan, tasks, inputs });
    Ok(())
}

struct Cutter<'s> {
    stages: &'s mut Vec<Stage>,
    tasks: Vec<Vec<(usize, usize)>>,
    inputs: Vec<Input>,
}

impl Cutter<'_> {
    fn visit(&mut self, node: &Plan, share: Share) -> QueryResult<Plan> {
        let partitions = partitions_of(node);
        let share = match share {
            Share::From(task) if partitions == 1 => Share::Only(task),
            other => other,
        };
        let children = node.children();
        let children: Vec<Plan> = match (kind(node), share, children.as_slice()) {
            (Kind::Exchange(keys), _, [input]) => {
                return self.input(node, input, keys, matches!(share, Share::From(_)));
            }
            (_, Share::Only(_), _) if partitions > 1 && divides(node, false) && reads_a_table(node)? => {
                return self.input(node, node, &[], false);
            }
            (Kind::Scan(scan), Share::From(first) | Share::Only(first), _) => {
                (0..partitions).for_each(|partition| self.tasks[first + partition].push((scan, partition)));
                return Ok(node.clone());
            }
            (_, _, []) => return Ok(node.clone()),
            (Kind::Broadcast(join), Share::From(_), [left, right]) => {
                let inputs = vec![self.input(left, left, &[], false)?, self.visit(right, share)?];
                return Ok(replace_children_if_necessary(Arc::new(join.shared_as(Sharing::Broadcast)), inputs)?);
            }
            (Kind::Union, Share::From(mut first), branches) => {
                let mut visited = Vec::new();
                for branch in branches {
                    visited.push(self.visit(branch, Share::From(first))?);
                    first += partitions_of(branch);
                }
                visited
            }
            (_, _, children) => children.iter().map(|child| self.visit(child, share)).collect::<QueryResult<_>>()?,
        };
        Ok(replace_children_if_necessary(node.clone(), children)?)
    }

    /// Makes `below` a stage, and returns the feed that takes the place of `node`.
    fn input(
        &mut self,
        node: &Plan,
        below: &Plan,
        keys: &[Arc<dyn PhysicalExpr>],
        is_aligned: bool,
    ) -> QueryResult<Plan> {
        add_stage(below, keys, self.stages)?;
        let stage = self.stages.len() - 1;
        let label = match keys {
            [] => format!("Rows of stage {}", stage + 1),
            _ => format!("Rows of stage {}, by {}", stage + 1, node.properties().partitioning),
        };
        let keys = self.stages[stage].layout.keys.clone();
        self.inputs.push(Input { stage, keys, partitions: partitions_of(node), is_aligned });
        Ok(LeafExec::in_place_of(node, self.inputs.len() - 1, label))
    }
}

fn kind(node: &Plan) -> Kind<'_> {
    let is_level = |child: &&Plan| partitions_of(child) == partitions_of(node);
    if let Some(Splits::Sent { scan, .. }) = node.downcast_ref::<ScanExec>().map(|scan| &scan.splits) {
        return Kind::Scan(*scan);
    }
    if let Some(exchange) = node.downcast_ref::<RepartitionExec>() {
        // A cluster's exchange keeps no order.
        return match exchange.partitioning() {
            Partitioning::Hash(keys, _) if !keys.is_empty() && node.properties().output_ordering().is_none() => {
                Kind::Exchange(keys)
            }
            _ => Kind::Indivisible,
        };
    }
    if let Some(join) = node.downcast_ref::<JoinExec>() {
        return match join.sharing {
            Sharing::Partitioned if node.children().iter().all(is_level) => Kind::ByPartition,
            Sharing::Gathered if !Join::tracks(join.join.kind, HELD) => Kind::Broadcast(join),
            _ => Kind::Indivisible,
        };
    }
    match node.name() {
        _ if node.is::<UnionExec>() => Kind::Union,
        name if BY_PARTITION.contains(&name) && node.children().iter().all(is_level) => Kind::ByPartition,
        _ => Kind::Indivisible,
    }
}

/// Whether each partition can be a task. Below a union, a task's number is not that of an exchange's partition.
fn divides(node: &Plan, is_below_union: bool) -> bool {
    let children = node.children();
    match kind(node) {
        _ if partitions_of(node) == 1 => true,
        Kind::Scan(_) => true,
        Kind::Exchange(_) => !is_below_union,
        Kind::ByPartition => children.iter().all(|child| divides(child, is_below_union)),
        Kind::Broadcast(_) => {
            matches!(children.as_slice(), [left, right] if partitions_of(left) == 1 && divides(right, is_below_union))
        }
        Kind::Union => children.iter().all(|child| divides(child, true)),
        Kind::Indivisible => false,
    }
}

fn reads_a_table(node: &Plan) -> QueryResult<bool> {
    Ok(node.exists(|below| Ok(below.is::<ScanExec>()))?)
}
