//! Integers written in other bases: `bin` and `conv`.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int32Array, Int64Array, StringViewArray, StringViewBuilder};
use osmia_types::HiveType;

use crate::Function::Scalar;
use crate::convert::arguments;
use crate::function::Entries;
use crate::kernel::{Arguments, exactly, kernel};
use crate::numbers::bigint;
use crate::unsigned::to_bits;
use crate::{Context, Result, Typed};

pub(super) const FUNCTIONS: Entries = &[("bin", Scalar(bin)), ("conv", Scalar(conv))];

fn bin(args: Vec<Typed>, cx: &Context) -> Result<Typed> {
    fn compute(batch: &Arguments) -> Result<ArrayRef> {
        let numbers = batch.get::<Int64Array>(0)?;
        Ok(written(numbers.iter().map(|n| Some(Numeral { negative: false, magnitude: n? as u64, base: 2 }))))
    }
    let [number] = exactly(args)?;
    Ok(kernel("bin", compute, vec![bigint(to_bits(number, cx), cx)?], HiveType::String, cx))
}

fn conv(args: Vec<Typed>, cx: &Context) -> Result<Typed> {
    fn compute(batch: &Arguments) -> Result<ArrayRef> {
        let texts = batch.get::<StringViewArray>(0)?;
        let (from, to) = (batch.get::<Int32Array>(1)?, batch.get::<Int32Array>(2)?);
        Ok(written(texts.iter().zip(&from).zip(&to).map(|((text, from), to)| convert(text?, from?, to?))))
    }
    let args = arguments(args, &[HiveType::String, HiveType::Int, HiveType::Int], 3, cx)?;
    Ok(kernel("conv", compute, args, HiveType::String, cx))
}

struct Numeral {
    negative: bool,
    magnitude: u64,
    base: u32,
}

/// Reads up to the first character that is no digit. The result is unsigned 64 bits, unless `to` is negative.
fn convert(text: &str, from: i32, to: i32) -> Option<Numeral> {
    let (from, base) = (u32::try_from(from).ok()?, to.unsigned_abs());
    if !(2..=36).contains(&from) || !(2..=36).contains(&base) {
        return None;
    }
    let (minus, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let digits = digits.chars().map_while(|digit| digit.to_digit(from));
    let value = digits.fold(0u64, |value, digit| value.saturating_mul(from.into()).saturating_add(digit.into()));
    let signed = value as i64;
    let (negative, magnitude) = match (to < 0, minus) {
        (true, _) => (minus || signed < 0, signed.unsigned_abs()),
        (false, true) if signed < 0 => (false, u64::MAX),
        (false, true) => (false, value.wrapping_neg()),
        (false, false) => (false, value),
    };
    Some(Numeral { negative, magnitude, base })
}

fn written(numerals: impl Iterator<Item = Option<Numeral>>) -> ArrayRef {
    let mut texts = StringViewBuilder::new();
    let mut text = String::new();
    for numeral in numerals {
        let Some(Numeral { negative, magnitude, base }) = numeral else {
            texts.append_null();
            continue;
        };
        text.clear();
        text.extend(negative.then_some('-'));
        let radix = u64::from(base);
        for place in (0..=magnitude.checked_ilog(radix).unwrap_or(0)).rev() {
            let digit = magnitude / radix.pow(place) % radix;
            text.extend(char::from_digit(digit as u32, base).map(|digit| digit.to_ascii_uppercase()));
        }
        texts.append_value(&text);
    }
    Arc::new(texts.finish())
}
