//! A protobuf `uint64` is a DECIMAL(20,0). Hive would refuse its bits, and compare it with text as a DOUBLE.

use std::sync::Arc;

use arrow::array::{ArrayRef, Decimal128Array, Int64Array, StringViewArray};
use arrow::datatypes::Decimal128Type;
use osmia_types::{HiveType, parse};

use crate::convert::folded;
use crate::kernel::{Arguments, kernel};
use crate::{Context, Result, Typed};

pub(crate) const UINT64: HiveType = HiveType::Decimal(20, 0);
/// It holds any of them, and text beside them to 17 decimals.
pub(crate) const EXACT: HiveType = HiveType::Decimal(38, 17);

/// Such as a `uint64`, or a literal too large for a BIGINT.
pub(crate) fn is_whole_decimal(ty: &HiveType) -> bool {
    matches!(ty, HiveType::Decimal(_, 0))
}

/// A whole DECIMAL as the BIGINT that has its 64 bits. Anything else is left as it is.
pub(crate) fn to_bits(value: Typed, cx: &Context) -> Typed {
    fn compute(batch: &Arguments) -> Result<ArrayRef> {
        let bits = |number: i128| match (i64::MIN.into()..=u64::MAX.into()).contains(&number) {
            true => Ok(number as i64),
            false => Err(format!("{number} does not fit 64 bits")),
        };
        let numbers = batch.get::<Decimal128Array>(0)?;
        Ok(Arc::new(numbers.iter().map(|number| number.map(bits).transpose()).collect::<Result<Int64Array>>()?))
    }
    if is_whole_decimal(&value.ty) { kernel("cast:to_bits", compute, vec![value], HiveType::BigInt, cx) } else { value }
}

/// The `uint64` that has a BIGINT's bits.
pub(crate) fn from_bits(bits: Typed, cx: &Context) -> Typed {
    fn compute(batch: &Arguments) -> Result<ArrayRef> {
        let numbers = batch.get::<Int64Array>(0)?.unary::<_, Decimal128Type>(|bits| (bits as u64).into());
        Ok(Arc::new(numbers.with_data_type(batch.result_type.clone())))
    }
    kernel("cast:from_bits", compute, vec![bits], UINT64, cx)
}

/// Text as an [`EXACT`] that serves only to be compared. A number beyond that type becomes its first or last value.
pub(crate) fn clamped_number(text: Typed, cx: &Context) -> Typed {
    fn compute(batch: &Arguments) -> Result<ArrayRef> {
        let beyond = |number: f64| (10_i128.pow(38) - 1) * if number < 0.0 { -1 } else { 1 };
        let number = |text: &str| {
            let rough = parse::double(text.as_bytes())?;
            // DOUBLE takes a few more spellings, such as `1d`.
            let roughly = || if rough.abs() < 1e20 { (rough * 1e17) as i128 } else { beyond(rough) };
            Some(parse::decimal(text.trim().as_bytes(), 38, 17).unwrap_or_else(roughly))
        };
        let numbers: Decimal128Array = batch.get::<StringViewArray>(0)?.iter().map(|text| number(text?)).collect();
        Ok(Arc::new(numbers.with_data_type(batch.result_type.clone())))
    }
    folded(kernel("cast:clamped_number", compute, vec![text], EXACT, cx))
}
