//! Finds the subqueries that a query has more than once, as when it reads a WITH query twice, so that each is computed once.
//!
//! They are compared after filters have moved into them, since two that are filtered differently are each quicker alone.
//! No hint reaches a shared subquery's scans, and its rows have to be kept. So it is shared only if it groups its rows, or
//! keeps few of those in record files, which are read whole whatever the hints.

use std::collections::HashMap;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, Result};
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, ident};

use super::columns;
use super::cost::{Estimates, Size};
use super::nodes::{self, unaliased};
use super::own_nodes::{OwnNode, Wanted};
use crate::scan::Provider;

/// Of the rows that it reads.
const SMALL_SHARE: f64 = 0.1;

pub(super) fn with_shared_subqueries(plan: LogicalPlan) -> Result<LogicalPlan> {
    let mut candidates = 0;
    plan.apply_with_subqueries(|node| {
        candidates += usize::from(matches!(node, LogicalPlan::Aggregate(_)) || reads_records(node));
        Ok(TreeNodeRecursion::Continue)
    })?;
    if candidates < 2 {
        return Ok(plan);
    }
    let mut kinds = Kinds::default();
    let shape = kinds.shape(&plan)?;
    let mut uses = vec![0; kinds.count];
    shape.count_uses(&kinds.worth_sharing, &mut uses);
    uses.iter_mut()
        .enumerate()
        .filter(|(kind, _)| kinds.worth_sharing.get(kind) != Some(&true))
        .for_each(|(_, uses)| *uses = 0);
    let mut shared = HashMap::new();
    let marked = shape.marked(plan, &uses, &mut shared)?;
    // Each reader says which columns it wants, so that all the copies can be left with the same ones.
    if !shared.is_empty() {
        columns::prune(marked.clone())?;
        marked.apply_with_subqueries(|node| {
            if let LogicalPlan::Subquery(wrapped) = node {
                columns::prune(wrapped.subquery.as_ref().clone())?;
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
    }
    Ok(marked)
}

/// What is known of a node, and of those below it.
struct Shape {
    /// The same only for nodes that give the same rows, whatever their columns are called.
    kind: usize,
    /// It has no more rows than some grouping.
    is_grouped: bool,
    reads_records: bool,
    inputs: Vec<Shape>,
    subqueries: Vec<Shape>,
}

#[derive(Default)]
struct Kinds {
    /// By what the node does, its expressions with its inputs' columns numbered, and the kinds of its inputs.
    known: HashMap<(String, Vec<Expr>, Vec<usize>), usize>,
    tables: Vec<Provider>,
    count: usize,
    /// For those that have been met again.
    worth_sharing: HashMap<usize, bool>,
    /// Only of the columns that conditions read, so they are of no use to later rules.
    estimates: Estimates,
}

impl Kinds {
    fn shape(&mut self, node: &LogicalPlan) -> Result<Shape> {
        let inputs = node.inputs().into_iter().map(|input| self.shape(input)).collect::<Result<Vec<_>>>()?;
        let mut subqueries = Vec::new();
        node.apply_subqueries(|wrapped| {
            subqueries.push(self.shape(wrapped)?);
            Ok(TreeNodeRecursion::Continue)
        })?;
        let below = inputs.iter().chain(&subqueries).map(|shape| shape.kind).collect();
        let key = self.work(node).zip(numbered(node)?).map(|(work, exprs)| (work, exprs, below));
        let kind = key.map_or(self.count, |key| *self.known.entry(key).or_insert(self.count));
        let is_again = kind < self.count;
        self.count = self.count.max(kind + 1);
        let is_grouped = match node {
            LogicalPlan::Aggregate(_) => true,
            LogicalPlan::Join(join) => {
                matches!(join.join_type, JoinType::LeftSemi | JoinType::LeftAnti) && inputs[0].is_grouped
            }
            LogicalPlan::Projection(_) | LogicalPlan::Filter(_) | LogicalPlan::Window(_) => inputs[0].is_grouped,
            _ => false,
        };
        let reads_records = reads_records(node) || inputs.iter().any(|input| input.reads_records);
        if is_again && !self.worth_sharing.contains_key(&kind) {
            let is_worth_it = match node {
                LogicalPlan::Projection(_) | LogicalPlan::Filter(_) if is_grouped => false,
                LogicalPlan::Filter(_) | LogicalPlan::Join(_) if reads_records && !is_grouped => {
                    let (size, read) = self.sizes(&columns::prune(nodes::projection(node.clone(), Vec::new())?)?)?;
                    size.rows < read * SMALL_SHARE
                }
                _ => is_grouped,
            };
            self.worth_sharing.insert(kind, is_worth_it);
        }
        Ok(Shape { kind, is_grouped, reads_records, inputs, subqueries })
    }

    /// With the rows that it reads from record files.
    fn sizes(&mut self, node: &LogicalPlan) -> Result<(Size, f64)> {
        let inputs = node.inputs().into_iter().map(|input| self.sizes(input));
        let (inputs, read): (Vec<_>, Vec<_>) = inputs.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let size = self.estimates.size(node, inputs)?;
        let read = if reads_records(node) { size.rows } else { read.into_iter().sum() };
        Ok((size, read))
    }

    /// All that it does but for its expressions, if that can be told.
    fn work(&mut self, node: &LogicalPlan) -> Option<String> {
        Some(match node {
            LogicalPlan::TableScan(scan) => {
                let provider = Provider::of(scan)?;
                let table = self.tables.iter().position(|known| known.reads_like(provider)).unwrap_or_else(|| {
                    self.tables.push(provider.clone());
                    self.tables.len() - 1
                });
                format!("scan {table} {:?} {:?}", scan.projection, scan.fetch)
            }
            LogicalPlan::Join(join) => format!("join {} {:?} {}", join.join_type, join.null_equality, join.on.len()),
            LogicalPlan::Aggregate(aggregate) => format!("aggregate {}", aggregate.group_expr.len()),
            LogicalPlan::Unnest(unnest) => {
                let lists: Vec<_> = unnest.list_type_columns.iter().map(|(index, _)| index).collect();
                format!("unnest {lists:?} {:?}", unnest.options)
            }
            LogicalPlan::Sort(sort) => {
                let ways: Vec<_> = sort.expr.iter().map(|key| (key.asc, key.nulls_first)).collect();
                format!("sort {ways:?} {:?}", sort.fetch)
            }
            LogicalPlan::Projection(_) => "projection".to_owned(),
            LogicalPlan::Filter(_) => "filter".to_owned(),
            LogicalPlan::Window(_) => "window".to_owned(),
            LogicalPlan::Union(_) => "union".to_owned(),
            LogicalPlan::Subquery(_) => "subquery".to_owned(),
            _ => return None,
        })
    }
}

fn reads_records(node: &LogicalPlan) -> bool {
    matches!(node, LogicalPlan::TableScan(scan) if Provider::of(scan).is_some_and(Provider::reads_records))
}

/// The node's expressions, with each column named by its place and each subquery left blank, unless one is random.
fn numbered(node: &LogicalPlan) -> Result<Option<Vec<Expr>>> {
    let exprs = node.expressions();
    if exprs.iter().any(Expr::is_volatile) {
        return Ok(None);
    }
    let sources = if node.inputs().is_empty() { vec![node] } else { node.inputs() };
    let places: HashMap<Column, usize> = sources.iter().flat_map(|source| source.schema().columns()).zip(0..).collect();
    let mut is_known = true;
    let mut number = |expr: Expr| match &expr {
        Expr::Column(column) => {
            is_known &= places.contains_key(column);
            Ok(Transformed::yes(ident(places.get(column).unwrap_or(&0).to_string())))
        }
        Expr::ScalarSubquery(_) => Ok(Transformed::yes(ident("subquery"))),
        _ => Ok(Transformed::no(expr)),
    };
    let exprs = exprs.iter().map(|expr| Ok(unaliased(expr).clone().transform_up(&mut number)?.data));
    let exprs = exprs.collect::<Result<_>>()?;
    Ok(is_known.then_some(exprs))
}

impl Shape {
    /// What lies within a second copy will not be run.
    fn count_uses(&self, worth_sharing: &HashMap<usize, bool>, uses: &mut [usize]) {
        uses[self.kind] += 1;
        if uses[self.kind] == 1 || worth_sharing.get(&self.kind) != Some(&true) {
            self.inputs.iter().chain(&self.subqueries).for_each(|below| below.count_uses(worth_sharing, uses));
        }
    }

    fn marked(
        &self,
        node: LogicalPlan,
        uses: &[usize],
        shared: &mut HashMap<usize, (usize, Wanted)>,
    ) -> Result<LogicalPlan> {
        let mut each = |shapes: &mut std::slice::Iter<Self>, below: LogicalPlan| match shapes.next() {
            Some(shape) => shape.marked(below, uses, shared).map(Transformed::yes),
            None => Ok(Transformed::no(below)),
        };
        let (mut inputs, mut subqueries) = (self.inputs.iter(), self.subqueries.iter());
        let node = node.map_children(|input| each(&mut inputs, input))?.data;
        let node = node.map_subqueries(|wrapped| each(&mut subqueries, wrapped))?.data;
        if uses[self.kind] < 2 {
            return Ok(node);
        }
        let next = shared.len() + 1;
        let (number, wanted) = shared.entry(self.kind).or_insert_with(|| (next, Wanted::default())).clone();
        Ok(OwnNode::shared(node, number, Some(wanted)))
    }
}
