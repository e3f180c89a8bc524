//! How many rows a join gives.

use datafusion::logical_expr::utils::split_conjunction;
use datafusion::logical_expr::{BinaryExpr, Expr, Join, JoinType, Operator};

use super::{Size, Values};
use crate::physical::nodes::Columns;

/// What a join's condition says of its two sides.
#[derive(Clone, Default)]
pub(in crate::physical) struct Matching {
    /// Of each pair of keys.
    pub keys: Vec<[Values; 2]>,
    /// The share of the pairs with equal keys that the other terms keep.
    pub share: f64,
}

impl Matching {
    /// The different keys that each side has.
    fn distinct(&self, rows: [f64; 2]) -> impl Iterator<Item = [f64; 2]> {
        let of_side = move |values: Values, rows: f64| values.distinct.unwrap_or(values.source_rows).min(rows).max(1.0);
        self.keys.iter().map(move |[left, right]| [of_side(*left, rows[0]), of_side(*right, rows[1])])
    }

    fn pairs(&self, rows: [f64; 2]) -> f64 {
        let larger = || self.distinct(rows).map(|[left, right]| left.max(right));
        let combinations: f64 = larger().product();
        // Keys that all come from one table have no more combinations than it has rows.
        let most = [0, 1].map(|side| {
            let source = self.keys.first()?[side].source_rows;
            self.keys.iter().all(|key| key[side].source_rows == source).then_some(source)
        });
        let most = match most {
            [Some(left), Some(right)] => (left * right).sqrt(),
            [left, right] => left.or(right).unwrap_or(combinations),
        };
        rows[0] * rows[1] * self.share / combinations.min(most).max(larger().fold(1.0, f64::max))
    }

    /// Of a join of sides with so many rows.
    pub fn rows(&self, kind: JoinType, rows: [f64; 2]) -> f64 {
        let (pairs, [left, right]) = (self.pairs(rows), rows);
        let found = self.distinct(rows).map(|[left, right]| right / left).fold(1.0, f64::min);
        let matched = (left * found).min(pairs);
        let rows = match kind {
            JoinType::Left => pairs.max(left),
            JoinType::Right => pairs.max(right),
            JoinType::Full => pairs.max(left).max(right),
            JoinType::LeftSemi => matched,
            JoinType::LeftAnti => (left - matched).max(left / 2.0),
            JoinType::LeftMark => left,
            _ => pairs,
        };
        rows.clamp(1.0, 1e30)
    }
}

/// The sides of an `=` or a `<=>`.
pub(in crate::physical) fn equated(term: &Expr) -> Option<[&Expr; 2]> {
    let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq | Operator::IsNotDistinctFrom, right }) = term else {
        return None;
    };
    Some([left, right].map(AsRef::as_ref)).filter(|sides| sides.iter().all(|side| side.any_column_refs()))
}

pub(super) fn size(join: &Join, left: Size, right: Size) -> Size {
    let sides = [Columns::of([join.left.schema()]), Columns::of([join.right.schema()])];
    let (mut keys, mut others): (Vec<_>, _) = (join.on.iter().map(|(left, right)| [left, right]).collect(), Vec::new());
    for term in join.filter.iter().flat_map(split_conjunction) {
        let mut ways = equated(term).into_iter().flat_map(|[one, other]| [[one, other], [other, one]]);
        match ways.find(|[left, right]| sides[0].cover(left) && sides[1].cover(right)) {
            Some(key) => keys.push(key),
            None => others.push(term),
        }
    }
    let values = keys.iter().map(|[one, other]| [left.values_of(one), right.values_of(other)]).collect();
    let (mut matching, rows) = (Matching { keys: values, share: 1.0 }, [left.rows, right.rows]);
    let mut both = Size { rows: rows[0] * rows[1], columns: left.columns };
    both.columns.extend(right.columns);
    matching.share = others.iter().map(|term| both.share(term)).product();
    both.rows = matching.rows(join.join_type, rows);
    if matches!(join.join_type, JoinType::Inner | JoinType::LeftSemi) {
        for (key, [left, right]) in keys.iter().zip(matching.distinct(rows)) {
            for column in key.iter().filter_map(|side| side.try_as_col()) {
                both.columns.entry(column.clone()).and_modify(|values| values.distinct = Some(left.min(right)));
            }
        }
    }
    both
}
