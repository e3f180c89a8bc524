//! The conversions that come before a comparison.

use datafusion::logical_expr::Expr;
use osmia_types::HiveType;

use super::clamped::clamped_timestamp;
use super::common::is_time;
use super::{constants, text_of, unify, union_type};
use crate::unsigned::{EXACT, UINT64, clamped_number};
use crate::{Context, Result, Typed, cast};

/// Both values, converted as `=` converts them.
pub fn comparable(left: Typed, right: Typed, cx: &Context) -> Result<(Typed, Typed)> {
    let left = adapted(&left, &right, cx).unwrap_or(left);
    let right = adapted(&right, &left, cx).unwrap_or(right);
    if [[&left, &right], [&right, &left]].iter().any(|[number, text]| number.ty == UINT64 && text.ty.is_text()) {
        let exact =
            |value: Typed| if value.ty.is_text() { Ok(clamped_number(value, cx)) } else { cast(value, &EXACT, cx) };
        return Ok((exact(left)?, exact(right)?));
    }
    let ty = comparison_type(&left.ty, &right.ty)?;
    Ok((converted_for_comparison(left, &ty, cx)?, converted_for_comparison(right, &ty, cx)?))
}

/// Text is read as the time or the DOUBLE that it is compared with.
pub(crate) fn comparison_type(a: &HiveType, b: &HiveType) -> Result<HiveType> {
    let counts =
        |ty: &HiveType| ty.is_numeric() || ty.is_text() || matches!(ty, HiveType::Boolean | HiveType::Timestamp);
    match union_type(a, b) {
        Some(ty) if ty.is_primitive() => Ok(ty),
        None if a.is_text() && is_time(b) => Ok(b.clone()),
        None if b.is_text() && is_time(a) => Ok(a.clone()),
        None if counts(a) && counts(b) => Ok(HiveType::Double),
        _ => Err(format!("can't compare {a} with {b}")),
    }
}

/// A CAST, except that a date or string such as `'9999-12-31'` may lie beyond the clock.
fn converted_for_comparison(value: Typed, ty: &HiveType, cx: &Context) -> Result<Typed> {
    if *ty == HiveType::Timestamp && (value.ty.is_text() || value.ty == HiveType::Date) {
        return Ok(clamped_timestamp(value, cx));
    }
    cast(value, ty, cx)
}

/// The values, converted as IN and CASE convert them. Unlike `=`, those compare a number with text as text.
pub(crate) fn equatable(values: Vec<Typed>, cx: &Context) -> Result<Vec<Typed>> {
    if values.first().is_some_and(|value| value.ty == HiveType::Timestamp)
        && values.iter().all(|value| is_time(&value.ty) || value.ty == HiveType::Void)
    {
        return values.into_iter().map(|value| converted_for_comparison(value, &HiveType::Timestamp, cx)).collect();
    }
    match unify(values, cx)? {
        (_, ty) if holds_map(&ty) => Err(format!("can't compare values of type {ty}")),
        (values, HiveType::Void) => values.into_iter().map(|value| cast(value, &HiveType::Boolean, cx)).collect(),
        (values, _) => Ok(values),
    }
}

pub(crate) fn holds_map(ty: &HiveType) -> bool {
    match ty {
        HiveType::Map(..) => true,
        HiveType::Array(element) => holds_map(element),
        HiveType::Struct(fields) => fields.iter().any(|field| holds_map(&field.ty)),
        _ => false,
    }
}

/// Hive reads a constant as the type of the column beside it, if it can. So `id = '9007199254740993'` is exact, and a
/// FLOAT column can equal `0.1D`. Unlike Hive, this holds for a whole DECIMAL too, which is what a uint64 is.
fn adapted(constant: &Typed, other: &Typed, cx: &Context) -> Option<Typed> {
    let usable = constant.ty == HiveType::String || constant.ty.is_numeric();
    if !usable || constant.constant().is_none() || other.constant().is_some() || constant.ty == other.ty {
        return None;
    }
    let printed = cast(constant.clone(), &HiveType::String, cx).ok()?;
    let text = text_of(&printed)?;
    let is_column = matches!(other.expr, Expr::Column(_));
    match &other.ty {
        HiveType::Char(_) if is_column && constant.ty.is_text() => Some(Typed::string(text.trim_end_matches(' '))),
        HiveType::Float | HiveType::Double if is_column => constants::literal(&other.ty, text, cx).ok(),
        HiveType::Decimal(_, 0) if constant.ty == HiveType::String && text.parse::<i128>().is_ok() => {
            constants::literal(&HiveType::Decimal(38, 0), text, cx).ok()
        }
        whole if whole.is_integer() => constants::literal(whole, text, cx).ok(),
        _ => None,
    }
}
