//! What share of rows a condition keeps.

use datafusion::common::Column;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use osmia_formats::estimate::as_numbers;

use super::{Size, Values};

// The shares that are assumed where nothing is known.
const EQUAL: f64 = 0.05;
const IN_RANGE: f64 = 0.33;
const OTHER: f64 = 0.2;

impl Size {
    pub fn filter(&mut self, terms: &[&Expr]) {
        let before = self.rows;
        for term in terms {
            // Each bound narrows the range for the next.
            let (share, range) = self.bounded(term).unzip();
            let share = share.unwrap_or_else(|| self.share(term));
            let read: Vec<&Column> = term.column_refs().into_iter().collect();
            if let [only] = read[..]
                && let Some(values) = self.columns.get_mut(only)
            {
                let distinct = values.distinct.map(|distinct| distinct * share);
                *values = Values { distinct, range: range.or(values.range), nulls: 0.0, ..*values };
            }
            self.rows *= share;
        }
        // No sample or bound is good enough to say that next to nothing is left.
        self.rows = self.rows.max(before.powf(0.2)).min(before);
    }

    pub fn share(&self, term: &Expr) -> f64 {
        let equal = |value: &Expr| self.values_of(value).distinct.map_or(EQUAL, f64::recip);
        let share = match term {
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => match op {
                Operator::And => match (self.bounded(left), self.bounded(right)) {
                    (Some((one, _)), Some((other, _))) if left.column_refs() == right.column_refs() => {
                        (one + other - 1.0).max(one * other / 100.0)
                    }
                    _ => self.share(left) * self.share(right),
                },
                Operator::Or => 1.0 - (1.0 - self.share(left)) * (1.0 - self.share(right)),
                Operator::Eq | Operator::IsNotDistinctFrom => equal(left).min(equal(right)),
                Operator::NotEq | Operator::IsDistinctFrom => 1.0 - equal(left).min(equal(right)),
                _ => self.bounded(term).map_or(IN_RANGE, |(share, _)| share),
            },
            Expr::InList(list) => {
                let share = (equal(&list.expr) * list.list.len() as f64).min(0.9);
                if list.negated { 1.0 - share } else { share }
            }
            Expr::Like(like) if like.negated => 1.0 - OTHER,
            Expr::Not(inner) => 1.0 - self.share(inner),
            Expr::IsTrue(inner) => self.share(inner),
            Expr::IsNull(value) => self.values_of(value).nulls.max(0.01),
            Expr::IsNotNull(value) => 1.0 - self.values_of(value).nulls,
            _ => OTHER,
        };
        share.clamp(1e-9, 1.0)
    }

    /// If the term is a bound on a value whose range is known: the share that it keeps, and the range of that.
    fn bounded(&self, term: &Expr) -> Option<(f64, (f64, f64))> {
        let Expr::BinaryExpr(BinaryExpr { left, op, right }) = term else { return None };
        let (value, operator, bound) = match (left.as_literal(), right.as_literal()) {
            (_, Some(bound)) => (left, *op, bound),
            (bound, _) => (right, op.swap()?, bound?),
        };
        let is_upper = matches!(operator, Operator::Lt | Operator::LtEq);
        let values =
            Some(self.values_of(value)).filter(|_| is_upper || matches!(operator, Operator::Gt | Operator::GtEq))?;
        let ((least, greatest), bound) = (values.range?, f64::from((*as_numbers(&bound.to_array().ok()?).first()?)?));
        let bound = bound.min(greatest).max(least);
        let range = if is_upper { (least, bound) } else { (bound, greatest) };
        // Each value stands for the gap to the next.
        let gap = (greatest - least) / values.distinct.unwrap_or(1000.0).max(2.0);
        Some((if gap > 0.0 { (range.1 - range.0 + gap) / (greatest - least + gap) } else { 1.0 }, range))
    }
}
