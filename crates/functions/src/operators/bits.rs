//! `& | ^ ~` and the shifts. DataFusion's own are not used, since its optimizer drops NULLs from `a ^ a`.

use arrow::datatypes::Int64Type;
use datafusion::logical_expr::lit;
use osmia_types::HiveType;

use super::pairwise;
use crate::function::Entries;
use crate::function::Function::Scalar;
use crate::kernel::{Compute, exactly, kernel};
use crate::unsigned::{from_bits, is_whole_decimal, to_bits};
use crate::{Context, Result, Typed, cast, common_type};

pub(super) const FUNCTIONS: Entries = &[
    ("&", Scalar(|args, cx| bitwise("&", |args| pairwise::<Int64Type>(args, |a, b| a & b), args, cx))),
    ("|", Scalar(|args, cx| bitwise("|", |args| pairwise::<Int64Type>(args, |a, b| a | b), args, cx))),
    ("^", Scalar(exclusive_or)),
    ("~", Scalar(complement)),
    ("shiftleft", Scalar(|args, cx| shift(LEFT, args, cx))),
    ("shiftright", Scalar(|args, cx| shift(RIGHT, args, cx))),
    ("shiftrightunsigned", Scalar(|args, cx| shift(RIGHT_UNSIGNED, args, cx))),
];

/// A shift of an INT and of a BIGINT. As in Java, the distance is taken modulo the width.
type Shift = [(&'static str, Compute); 2];

const LEFT: Shift = [
    ("shiftleft:int", |args| pairwise::<Int64Type>(args, |a, by| a << (by & 31))),
    ("shiftleft:bigint", |args| pairwise::<Int64Type>(args, |a, by| a << (by & 63))),
];

const RIGHT: Shift = [
    ("shiftright:int", |args| pairwise::<Int64Type>(args, |a, by| a >> (by & 31))),
    ("shiftright:bigint", |args| pairwise::<Int64Type>(args, |a, by| a >> (by & 63))),
];

const RIGHT_UNSIGNED: Shift = [
    ("shiftrightunsigned:int", |args| pairwise::<Int64Type>(args, |a, by| i64::from((a as u32) >> (by & 31)))),
    ("shiftrightunsigned:bigint", |args| pairwise::<Int64Type>(args, |a, by| ((a as u64) >> (by & 63)) as i64)),
];

fn bitwise(name: &'static str, compute: Compute, args: Vec<Typed>, cx: &Context) -> Result<Typed> {
    let [left, right] = exactly(args)?;
    let is_unsigned = is_whole_decimal(&left.ty) || is_whole_decimal(&right.ty);
    let (left, right) = (to_bits(left, cx), to_bits(right, cx));
    let ty = whole_type(&left.ty, &right.ty)?;
    let bits = on_bigints(name, compute, left, right, &ty, cx)?;
    Ok(if is_unsigned { from_bits(bits, cx) } else { bits })
}

fn exclusive_or(args: Vec<Typed>, cx: &Context) -> Result<Typed> {
    bitwise("^", |args| pairwise::<Int64Type>(args, |a, b| a ^ b), args, cx)
}

fn complement(args: Vec<Typed>, cx: &Context) -> Result<Typed> {
    let [value] = exactly(args)?;
    exclusive_or(vec![value, Typed::new(lit(-1i8), HiveType::TinyInt)], cx)
}

fn shift([int, bigint]: Shift, args: Vec<Typed>, cx: &Context) -> Result<Typed> {
    let [value, distance] = exactly(args)?;
    if is_whole_decimal(&value.ty) {
        // It has no sign to bring in.
        let own = if bigint.0 == RIGHT[1].0 { RIGHT_UNSIGNED } else { [int, bigint] };
        return Ok(from_bits(shift(own, vec![to_bits(value, cx), distance], cx)?, cx));
    }
    whole_type(&value.ty, &distance.ty)?;
    let ((name, compute), ty) =
        if value.ty == HiveType::BigInt { (bigint, HiveType::BigInt) } else { (int, HiveType::Int) };
    on_bigints(name, compute, value, distance, &ty, cx)
}

/// The wider of two types of whole number.
pub(super) fn whole_type(a: &HiveType, b: &HiveType) -> Result<HiveType> {
    match [a, b].into_iter().find(|ty| !ty.is_integer() && **ty != HiveType::Void) {
        Some(other) => Err(format!("takes whole numbers, not {other}")),
        None => Ok(common_type(a, b).filter(HiveType::is_integer).unwrap_or(HiveType::Int)),
    }
}

/// Computes with BIGINTs, and keeps as many bits of the result as `ty` has.
pub(super) fn on_bigints(
    name: &'static str,
    compute: Compute,
    left: Typed,
    right: Typed,
    ty: &HiveType,
    cx: &Context,
) -> Result<Typed> {
    let args = vec![cast(left, &HiveType::BigInt, cx)?, cast(right, &HiveType::BigInt, cx)?];
    cast(kernel(name, compute, args, HiveType::BigInt, cx), ty, cx)
}
