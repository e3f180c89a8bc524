//! Functions of protobuf's messages.

use std::sync::Arc;

use arrow::array::{ArrayRef, Decimal128Array, Int32Array, Int64Array};
use osmia_types::{Column, HiveType};

use crate::Function::{Scalar, WithSchema};
use crate::function::Entries;
use crate::kernel::{Arguments, exactly, kernel};
use crate::{Context, Result, Typed, cast, field};

pub(crate) const FUNCTIONS: &[Entries] =
    &[&[("from_protobuf", WithSchema), ("to_protobuf", WithSchema), ("duration_seconds", Scalar(duration_seconds))]];

fn duration_seconds(args: Vec<Typed>, cx: &Context) -> Result<Typed> {
    fn compute(batch: &Arguments) -> Result<ArrayRef> {
        let (seconds, nanos) = (batch.get::<Int64Array>(0)?, batch.get::<Int32Array>(1)?);
        let sum = |(seconds, nanos): (Option<i64>, Option<i32>)| {
            Some(i128::from(seconds?) * 1_000_000_000 + i128::from(nanos?))
        };
        let sums: Decimal128Array = seconds.iter().zip(&nanos).map(sum).collect();
        Ok(Arc::new(sums.with_data_type(batch.result_type.clone())))
    }
    let [duration] = exactly(args)?;
    let parts = [Column::new("seconds", HiveType::BigInt), Column::new("nanos", HiveType::Int)];
    let is_part = |own: &Column, part: &Column| own.name == part.name && (own.ty == part.ty || own.ty == HiveType::Int);
    let is_duration =
        |fields: &[Column]| fields.len() == 2 && fields.iter().zip(&parts).all(|(own, part)| is_part(own, part));
    if duration.ty != HiveType::Void && !matches!(&duration.ty, HiveType::Struct(fields) if is_duration(fields)) {
        return Err(format!("takes a Duration, which is a struct of seconds and nanos, not {}", duration.ty));
    }
    let duration = cast(duration, &HiveType::Struct(parts.to_vec()), cx)?;
    let parts = parts.iter().map(|part| field(duration.clone(), &part.name, cx)).collect::<Result<_>>()?;
    Ok(kernel("duration_seconds", compute, parts, HiveType::Decimal(28, 9), cx))
}
