//! Whether any of some rows can pass a condition, judged by the bounds of their values.
//!
//! Hive's conversions are all explicit by now, and bounds are compared by the condition's own operators. So a conversion
//! that doesn't keep order, such as a string's to a number, just leaves the rows in. Whatever is not understood may pass.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Float64Array, RecordBatch, new_null_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::cast;
use arrow::compute::kernels::cmp::eq;
use arrow::datatypes::SchemaRef;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{ColumnarValue, Operator};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_expr::expressions::{
    BinaryExpr, CastExpr, Column, DynamicFilterPhysicalExpr, InListExpr, IsNullExpr, LikeExpr, lit,
};
use datafusion::physical_expr::utils::collect_columns;
use osmia_formats::filter::Summaries;

use super::key_filter::KeyTest;

type Expr = Arc<dyn PhysicalExpr>;

/// A longer IN list is judged by its least and greatest members.
const LONG_LIST: usize = 32;

/// Some stretches of rows.
pub(super) struct Stretches<'a> {
    /// Of the columns that conditions read.
    pub schema: &'a SchemaRef,
    pub summaries: &'a [Option<Summaries>],
    pub count: usize,
}

impl Stretches<'_> {
    pub fn may_pass(&self, condition: &Expr) -> BooleanBuffer {
        self.judged(condition).unwrap_or_else(|| BooleanBuffer::new_set(self.count))
    }

    fn judged(&self, condition: &Expr) -> Option<BooleanBuffer> {
        if let Some(changing) = condition.downcast_ref::<DynamicFilterPhysicalExpr>() {
            return self.judged(&changing.current().ok()?);
        }
        let columns = collect_columns(condition);
        if let (1, Some(column)) = (columns.len(), columns.iter().next().map(Column::index)) {
            return self.of_one_column(condition, column);
        }
        let binary = condition.downcast_ref::<BinaryExpr>()?;
        match binary.op() {
            Operator::And => Some(&self.may_pass(binary.left()) & &self.may_pass(binary.right())),
            Operator::Or => Some(&self.may_pass(binary.left()) | &self.may_pass(binary.right())),
            _ => None,
        }
    }

    /// Bounds say nothing of NULL and NaN, so the condition is tried on each.
    fn of_one_column(&self, condition: &Expr, column: usize) -> Option<BooleanBuffer> {
        let summaries = self.summaries.get(column)?.as_ref()?;
        let ty = self.schema.field(column).data_type();
        let passes = |value: ArrayRef| Some(is_true(&self.evaluate(condition, column, &value)?).value(0));
        let nan = || cast(&Float64Array::from(vec![f64::NAN]), ty).ok();
        let mut may = summaries.may_have_values.clone();
        if !(ty.is_floating() && passes(nan()?)?) {
            may = &may & &self.between(condition, column, summaries);
        }
        Some(if passes(new_null_array(ty, 1))? { &may | &summaries.may_have_nulls } else { may })
    }

    /// Of an expression that reads just this column.
    fn evaluate(&self, expr: &Expr, column: usize, values: &ArrayRef) -> Option<ArrayRef> {
        let fields = self.schema.fields().iter().enumerate();
        let arrays = fields
            .map(|(at, it)| if at == column { values.clone() } else { new_null_array(it.data_type(), values.len()) });
        let batch = RecordBatch::try_new(self.schema.clone(), arrays.collect()).ok()?;
        expr.evaluate(&batch).ok()?.into_array(values.len()).ok()
    }

    /// Whether a value between the bounds may pass.
    fn between(&self, condition: &Expr, column: usize, summaries: &Summaries) -> BooleanBuffer {
        let Summaries { least, greatest, .. } = summaries;
        let part = |part: &Expr| self.between(part, column, summaries);
        let compared = |value: &Expr, operator: Operator, constant: &Expr| {
            let holds = |operator: Operator, bound: &ArrayRef| {
                let test: Expr = Arc::new(BinaryExpr::new(value.clone(), operator, constant.clone()));
                Some(!&is_false(&self.evaluate(&test, column, bound)?))
            };
            match operator {
                _ if !self.keeps_order(value) || !collect_columns(constant).is_empty() => None,
                Operator::Lt | Operator::LtEq => holds(operator, least),
                Operator::Gt | Operator::GtEq => holds(operator, greatest),
                Operator::Eq | Operator::IsNotDistinctFrom => {
                    Some(&holds(Operator::LtEq, least)? & &holds(Operator::GtEq, greatest)?)
                }
                _ => None,
            }
        };
        let by_bounds = || {
            if let Some(binary) = condition.downcast_ref::<BinaryExpr>() {
                let (left, right) = (binary.left(), binary.right());
                match binary.op() {
                    Operator::And => Some(&part(left) & &part(right)),
                    Operator::Or => Some(&part(left) | &part(right)),
                    operator => compared(left, *operator, right).or_else(|| compared(right, operator.swap()?, left)),
                }
            } else if let Some(list) = condition.downcast_ref::<InListExpr>().filter(|list| !list.negated()) {
                if list.len() <= LONG_LIST {
                    let mut each = list.list().iter().map(|member| compared(list.expr(), Operator::Eq, member));
                    return each.try_fold(BooleanBuffer::new_unset(self.count), |any, one| Some(&any | &one?));
                }
                let members = list.list().iter().map(constant).collect::<Option<Vec<_>>>()?;
                let end = |wanted| members.iter().reduce(|a, b| if b.partial_cmp(a) == Some(wanted) { b } else { a });
                let (low, high) = (end(std::cmp::Ordering::Less)?.clone(), end(std::cmp::Ordering::Greater)?.clone());
                Some(
                    &compared(list.expr(), Operator::GtEq, &lit(low))?
                        & &compared(list.expr(), Operator::LtEq, &lit(high))?,
                )
            } else if let Some(like) =
                condition.downcast_ref::<LikeExpr>().filter(|it| !it.negated() && !it.case_insensitive())
            {
                let pattern = constant(like.pattern())?;
                let prefix =
                    pattern.try_as_str()??.split(['%', '_', '\\']).next().filter(|_| like.expr().is::<Column>())?;
                let may = |(least, greatest): (Option<&str>, Option<&str>)| {
                    least.is_none_or(|it| it <= prefix || it.starts_with(prefix))
                        && greatest.is_none_or(|it| it >= prefix)
                };
                Some(least.as_string_view_opt()?.iter().zip(greatest.as_string_view_opt()?).map(may).collect())
            } else if let Some(test) = condition.downcast_ref::<KeyTest>().filter(|test| self.keeps_order(&test.key)) {
                let bound = |values| self.evaluate(&test.key, column, values);
                test.filter.get()?.may_lie_between(&bound(least)?, &bound(greatest)?)
            } else {
                condition.downcast_ref::<IsNullExpr>().filter(|it| it.arg().is::<Column>())?;
                Some(BooleanBuffer::new_unset(self.count))
            }
        };
        // Where the bounds are equal, every value is that one.
        let by_value = || {
            let is_one = Some(is_true(&eq(least, greatest).ok()?)).filter(|is_one| is_one.count_set_bits() > 0)?;
            Some(&!&is_one | &is_true(&self.evaluate(condition, column, least)?))
        };
        by_bounds().or_else(by_value).unwrap_or_else(|| BooleanBuffer::new_set(self.count))
    }

    /// Whether it is a column, or one that is converted so that no two values change places.
    fn keeps_order(&self, value: &Expr) -> bool {
        let is_number = |expr: &Expr| expr.data_type(self.schema).is_ok_and(|ty| ty.is_numeric());
        match value.downcast_ref::<CastExpr>() {
            Some(cast) => is_number(value) && is_number(cast.expr()) && self.keeps_order(cast.expr()),
            None => value.is::<Column>(),
        }
    }
}

/// For a condition on one column: all the values that pass, if they are few and NULL is not among them.
pub(super) fn passing_values(condition: &Expr) -> Option<ArrayRef> {
    match condition.downcast_ref::<KeyTest>() {
        Some(test) => test.filter.get().filter(|_| test.key.is::<Column>())?.few(),
        None => ScalarValue::iter_to_array(members(condition)?).ok(),
    }
}

fn members(condition: &Expr) -> Option<Vec<ScalarValue>> {
    if let Some(list) = condition.downcast_ref::<InListExpr>() {
        let is_plain = !list.negated() && list.expr().is::<Column>() && list.len() <= LONG_LIST;
        return is_plain.then(|| list.list().iter().map(constant).collect())?;
    }
    let binary = condition.downcast_ref::<BinaryExpr>()?;
    let (left, right) = (binary.left(), binary.right());
    // The planner adds `x IS NULL AND x <= c` to each list, which is never true.
    let is_guard = || {
        let (null, comparison) = (left.downcast_ref::<IsNullExpr>()?, right.downcast_ref::<BinaryExpr>()?);
        (*comparison.op() == Operator::LtEq && comparison.left().eq(null.arg())).then(Vec::new)
    };
    match binary.op() {
        Operator::Eq if left.is::<Column>() => Some(vec![constant(right)?]),
        Operator::Eq if right.is::<Column>() => Some(vec![constant(left)?]),
        Operator::Or => Some([members(left)?, members(right)?].concat()),
        Operator::And => is_guard().or_else(|| members(left)).or_else(|| members(right)),
        _ => None,
    }
}

/// It may be a subquery's value.
fn constant(expr: &Expr) -> Option<ScalarValue> {
    let no_rows = RecordBatch::new_empty(Arc::new(arrow::datatypes::Schema::empty()));
    match collect_columns(expr).is_empty().then(|| expr.evaluate(&no_rows).ok())?? {
        ColumnarValue::Scalar(value) => Some(value),
        ColumnarValue::Array(_) => None,
    }
}

pub(crate) fn is_true(verdicts: &dyn Array) -> BooleanBuffer {
    let Some(verdicts) = verdicts.as_boolean_opt() else { return BooleanBuffer::new_unset(verdicts.len()) };
    verdicts.nulls().map_or_else(|| verdicts.values().clone(), |known| verdicts.values() & known.inner())
}

fn is_false(verdicts: &dyn Array) -> BooleanBuffer {
    let not_true = !&is_true(verdicts);
    verdicts.logical_nulls().map_or_else(|| not_true.clone(), |known| &not_true & known.inner())
}
