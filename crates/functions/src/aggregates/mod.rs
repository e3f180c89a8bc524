//! Aggregate functions.
//!
//! Most are DataFusion's accumulators with a kernel before or after them. Without DISTINCT, each can drop rows as
//! well as add them, which a sliding window frame needs.

mod collect;
mod count;
mod extremes;
mod percentile;
mod regression;
mod statistics;
mod sum;
mod text_extreme;
mod unique;

use std::sync::Arc;

use datafusion::common::utils::normalize_float_zero;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{AggregateUDF, Expr};
use osmia_types::HiveType;

use crate::function::Entries;
use crate::kernel::kernel;
use crate::numbers::{double, retyped};
use crate::{Context, Result, Typed, cast};

pub use extremes::order_key;

pub(crate) const FUNCTIONS: &[Entries] = &[
    count::FUNCTIONS,
    sum::FUNCTIONS,
    extremes::FUNCTIONS,
    statistics::FUNCTIONS,
    regression::FUNCTIONS,
    collect::FUNCTIONS,
    percentile::FUNCTIONS,
];

fn aggregate(function: Arc<AggregateUDF>, args: Vec<Expr>, distinct: bool) -> Expr {
    Expr::AggregateFunction(AggregateFunction::new_udf(function, args, distinct, None, Vec::new(), None))
}

/// A number, string or timestamp as a DOUBLE.
fn measure(arg: Typed, distinct: bool, cx: &Context) -> Result<Typed> {
    match &arg.ty {
        // Hive compares the strings and not their values, so '1' and '1.0' would both count.
        ty if ty.is_text() && distinct => Err("DISTINCT needs a number here; use CAST(… AS DOUBLE)".into()),
        ty if ty.is_integer() => Ok(retyped(arg, HiveType::Double, cx)),
        HiveType::Timestamp => cast(arg, &HiveType::Double, cx),
        _ if distinct => Ok(with_one_zero(double(arg, cx)?, cx)),
        _ => double(arg, cx),
    }
}

/// For DISTINCT, to which -0.0 is 0.0.
fn with_one_zero(arg: Typed, cx: &Context) -> Typed {
    if !matches!(arg.ty, HiveType::Float | HiveType::Double) {
        return arg;
    }
    let ty = arg.ty.clone();
    kernel("unsigned_zero", |batch| Ok(normalize_float_zero(&batch.array(0)?)), vec![arg], ty, cx)
}

/// A bare NULL becomes a STRING, since accumulators need a type that can hold values.
pub(crate) fn not_void(arg: Typed, cx: &Context) -> Result<Typed> {
    if arg.ty == HiveType::Void { cast(arg, &HiveType::String, cx) } else { Ok(arg) }
}
