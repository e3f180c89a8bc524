//! Finds a cheap order for a graph's joins: the cheapest of all if there are few, and otherwise greedily until there are.

use std::rc::Rc;

use super::graph::{Graph, Set};

/// Every order of this many trees is tried.
const FEW: usize = 10;
/// What a row costs, beside one that a join gives: if it is held in a table, and if it is looked up in one.
const HOLDING: f64 = 2.0;
const STREAMING: f64 = 0.5;

#[derive(Clone)]
pub(super) struct Tree {
    pub set: Set,
    /// Unless it is one input.
    pub halves: Option<Rc<[Tree; 2]>>,
    neighbours: Set,
    rows: f64,
    cost: f64,
}

pub(super) fn best(graph: &Graph) -> Tree {
    let input = |(index, (rows, neighbours)): (usize, (&f64, &Set))| Tree {
        set: 1 << index,
        halves: None,
        neighbours: *neighbours,
        rows: *rows,
        cost: 0.0,
    };
    let mut trees: Vec<_> = graph.rows.iter().zip(&graph.neighbours).enumerate().map(input).collect();
    // Some pair can always be joined, since the query's own order is one way.
    while let Some(joined) =
        (trees.len() <= FEW).then(|| largest(graph, &trees)).flatten().or_else(|| best_pair(graph, &trees))
    {
        trees.retain(|tree| tree.set & joined.set == 0);
        trees.push(joined);
    }
    trees.swap_remove(0)
}

/// The rows and the whole cost of their join, and whether it has a key.
fn joined(graph: &Graph, left: &Tree, right: &Tree) -> Option<(f64, f64, bool)> {
    let (rows, has_key) = graph.joined(left.set, right.set, [left.rows, right.rows])?;
    let (smaller, larger) = (left.rows.min(right.rows), left.rows.max(right.rows));
    let work = smaller * HOLDING + larger * if has_key { STREAMING } else { smaller };
    Some((rows, left.cost + right.cost + work + rows, has_key))
}

fn tree(left: &Tree, right: &Tree, rows: f64, cost: f64) -> Tree {
    let halves = Some(Rc::new([left.clone(), right.clone()]));
    Tree { set: left.set | right.set, halves, neighbours: left.neighbours | right.neighbours, rows, cost }
}

/// The cheapest way to join as many of the trees as keys connect, if that is two or more.
fn largest(graph: &Graph, trees: &[Tree]) -> Option<Tree> {
    let mut best: Vec<Option<Tree>> = vec![None; 1 << trees.len()];
    trees.iter().enumerate().for_each(|(index, tree)| best[1 << index] = Some(tree.clone()));
    for set in (1..best.len()).filter(|set| !set.is_power_of_two()) {
        let parts = std::iter::successors(Some((set - 1) & set), |part| Some((part.checked_sub(1)?) & set));
        let ways = parts.filter(|part| *part > set ^ part).filter_map(|part| {
            let (one, other) = (best[set ^ part].as_ref()?, best[part].as_ref()?);
            let way = |left, right| Some((left, right, joined(graph, left, right).filter(|(.., has_key)| *has_key)?));
            (one.neighbours & other.set != 0).then(|| way(one, other).or_else(|| way(other, one)))?
        });
        let cheapest = ways.min_by(|(.., a), (.., b)| a.1.total_cmp(&b.1));
        best[set] = cheapest.map(|(left, right, (rows, cost, _))| tree(left, right, rows, cost));
    }
    let joined = best.into_iter().enumerate().filter(|(set, _)| set.count_ones() > 1);
    joined
        .filter_map(|(set, tree)| Some((set.count_ones(), tree?)))
        .max_by_key(|(count, _)| *count)
        .map(|(_, tree)| tree)
}

/// The join with a key that leaves the smallest share of its larger side, or else the smallest join without one.
fn best_pair(graph: &Graph, trees: &[Tree]) -> Option<Tree> {
    let pairs = trees.iter().flat_map(|left| trees.iter().map(move |right| (left, right)));
    let ways = pairs.filter(|(left, right)| left.set != right.set).filter_map(|(left, right)| {
        let (rows, cost, has_key) = joined(graph, left, right)?;
        let growth =
            if has_key { (rows + left.rows.min(right.rows) * HOLDING) / left.rows.max(right.rows) } else { rows };
        Some((!has_key, growth, left, right, rows, cost))
    });
    let (.., left, right, rows, cost) = ways.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
    Some(tree(left, right, rows, cost))
}
