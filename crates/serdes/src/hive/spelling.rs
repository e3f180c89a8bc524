//! Values that are spelt as text. Plain numbers take short cuts here, which must agree with [`parse`].

use std::hint::select_unpredictable;

use arrow::datatypes::{ArrowPrimitiveType, Date32Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type};
use osmia_records::cpu::with_wide_vectors;
use osmia_types::{HiveType, parse};

use super::cells::Cell;
use super::time_formats::TimeFormats;
use super::values::{Scalars, Values};
use crate::wide::Words;

/// The points on which the text SerDes differ.
pub(super) struct Spelling {
    pub integer: fn(&[u8]) -> Option<i64>,
    pub boolean: fn(&[u8]) -> Option<bool>,
    /// BINARY is base64 wherever it looks like it.
    pub base64: bool,
    /// LazySimpleSerDe allows no blanks around a decimal, and takes under 8 bytes for no timestamp.
    pub lazy: bool,
    pub times: TimeFormats,
}

impl Spelling {
    pub fn read(&self, values: Values<'_>) -> Scalars {
        let source = values.source;
        match *values.ty {
            HiveType::Boolean => values.booleans(self.boolean),
            HiveType::TinyInt => self.integers::<Int8Type>(values),
            HiveType::SmallInt => self.integers::<Int16Type>(values),
            HiveType::Int => self.integers::<Int32Type>(values),
            HiveType::BigInt => self.integers::<Int64Type>(values),
            HiveType::Float => values.numbers::<Float32Type>(parse::float),
            HiveType::Double => {
                values.numbers::<Float64Type>(|text| plain_double(text).or_else(|| parse::double(text)))
            }
            HiveType::Decimal(precision, scale) => values.decimals(|text| {
                let refused = || self.lazy && text.iter().any(|byte| *byte <= b' ');
                plain_decimal(text, precision, scale)
                    .or_else(|| parse::decimal(text, precision, scale).filter(|_| !refused()))
            }),
            HiveType::Date => values.numbers::<Date32Type>(|text| parse::date(text).map(parse::days)),
            HiveType::Timestamp => {
                values.timestamps(|text| self.times.ticks(text, values.clock).filter(|_| !self.lazy || text.len() >= 8))
            }
            HiveType::String | HiveType::Varchar(_) | HiveType::Char(_) => values.strings(),
            HiveType::Binary if self.base64 => {
                values.replaced_by(&source.rewrite(values.cells, base64_or_raw)).binaries()
            }
            HiveType::Binary => values.binaries(),
            _ => values.unstorable(),
        }
    }

    fn integers<T: ArrowPrimitiveType<Native: TryFrom<i64>>>(&self, values: Values<'_>) -> Scalars {
        let words = Words { data: values.source.bytes };
        with_wide_vectors(
            #[inline(always)]
            || match values.cells.iter().fold(0, |longest, cell| longest.max(cell.size() as u32)) {
                ..=8 => values.integers::<T>(|cell| plain_integer::<8>(words, cell), self.integer),
                _ => values.integers::<T>(|cell| plain_integer::<16>(words, cell), self.integer),
            },
        )
    }
}

pub(super) fn true_or_false(text: &[u8]) -> Option<bool> {
    let is_true = text.eq_ignore_ascii_case(b"true");
    (is_true || text.eq_ignore_ascii_case(b"false")).then_some(is_true)
}

/// Java's rule: anything but `true` is false.
pub(super) fn true_or_not(text: &[u8]) -> Option<bool> {
    Some(text.eq_ignore_ascii_case(b"true"))
}

/// The value of an optional minus and up to `MOST` digits, which is 8 or 16; and whether the cell is that.
#[inline(always)]
fn plain_integer<const MOST: usize>(words: Words, cell: Cell) -> (i64, bool) {
    let bytes = words.bytes::<32>(cell.start() as u32);
    let is_negative = bytes[0] == b'-';
    let count = cell.size().wrapping_sub(is_negative.into());
    let word = |at: usize| bytes[usize::from(is_negative) + at % 16..].first_chunk().map_or(0, |it| u64::from_le_bytes(*it));
    let more = if MOST > 8 { count.saturating_sub(8) } else { 0 };
    let (high, high_faults) = if MOST > 8 { digits(word(0), more) } else { (0, 0) };
    let (low, low_faults) = digits(word(more), count - more);
    let magnitude = high.wrapping_mul(100_000_000).wrapping_add(low) as i64;
    let is_plain = (count.wrapping_sub(1) < MOST) & (high_faults | low_faults == 0);
    (select_unpredictable(is_negative, magnitude.wrapping_neg(), magnitude), is_plain)
}

/// The value of a word's first `count` bytes, up to eight; and a bit for each that is no digit.
#[inline(always)]
fn digits(word: u64, count: usize) -> (u64, u64) {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    // In two halves, since a word can't be shifted by all of its bits.
    let half = 32_u32.wrapping_sub((count as u32).wrapping_mul(4));
    let word = (word ^ (EACH * 0x30)).wrapping_shl(half).wrapping_shl(half);
    // Adding 0x76 sets the top bit of a byte above 9.
    let faults = (word | word.wrapping_add(EACH * 0x76)) & (EACH * 0x80);
    let pairs = word.wrapping_mul(10 << 8 | 1) >> 8 & 0x00FF_00FF_00FF_00FF;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, faults)
}

const POWERS_OF_TEN: [i64; 19] = {
    let mut powers = [1; 19];
    let mut exponent = 1;
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// Up to 18 digits, with an optional minus and point: whether it is negative, the digits, and how many are decimals.
#[inline]
fn fixed_point(text: &[u8]) -> Option<(bool, i64, usize)> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    if unsigned.len() > 18 || !unsigned.first()?.is_ascii_digit() {
        return None;
    }
    let (mut magnitude, mut decimals) = (0, None);
    for (index, byte) in unsigned.iter().enumerate() {
        match byte {
            b'0'..=b'9' => magnitude = magnitude * 10 + i64::from(byte - b'0'),
            b'.' if decimals.is_none() => decimals = Some(unsigned.len() - index - 1),
            _ => return None,
        }
    }
    Some((unsigned.len() < text.len(), magnitude, decimals.unwrap_or(0)))
}

/// Both operands are exact, so the division rounds as a full parser would.
#[inline]
fn plain_double(text: &[u8]) -> Option<f64> {
    let (negative, magnitude, decimals) = fixed_point(text)?;
    let value = magnitude as f64 / POWERS_OF_TEN[decimals] as f64;
    (magnitude < 1 << f64::MANTISSA_DIGITS).then_some(if negative { -value } else { value })
}

/// Leaves out whatever needs rounding or may not fit.
#[inline]
fn plain_decimal(text: &[u8], precision: u8, scale: u8) -> Option<i128> {
    let (negative, magnitude, decimals) = fixed_point(text)?;
    let scaled = magnitude.checked_mul(*POWERS_OF_TEN.get(usize::from(scale).checked_sub(decimals)?)?)?;
    let fits = POWERS_OF_TEN.get(usize::from(precision)).is_none_or(|limit| scaled < *limit);
    fits.then_some(i128::from(if negative { -scaled } else { scaled }))
}

/// As Hive decodes: either alphabet, blanks anywhere, and nothing after the first `=`.
fn base64_or_raw(text: &[u8], out: &mut Vec<u8>) {
    let six_bits = |byte: &u8| match byte {
        b'A'..=b'Z' => Some(byte - b'A'),
        b'a'..=b'z' => Some(byte - b'a' + 26),
        b'0'..=b'9' => Some(byte - b'0' + 52),
        b'+' | b'-' => Some(62),
        b'/' | b'_' => Some(63),
        _ => None,
    };
    let start = out.len();
    if text.iter().all(|byte| six_bits(byte).is_some() || b"= \t\r\n".contains(byte)) {
        let (mut bits, mut count) = (0_u32, 0);
        for six in text.iter().take_while(|byte| **byte != b'=').filter_map(six_bits) {
            (bits, count) = (bits << 6 | u32::from(six), count + 6);
            if count >= 8 {
                count -= 8;
                out.push((bits >> count) as u8);
            }
        }
    }
    if out.len() == start {
        out.extend_from_slice(text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_cuts_agree_with_the_full_parsers() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut taken = 0;
        for _ in 0..100_000 {
            let alphabet = b"0123456789012345678901234567890123456789-./:\xB1";
            let bytes: Vec<u8> = (0..40).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let text = &bytes[..random.usize(..22)];
            let quick = [plain_integer::<8>, plain_integer::<16>][random.usize(..2)];
            if let (value, true) = quick(Words { data: &bytes }, Cell::new(0, text.len())) {
                assert_eq!(Some(value), parse::integer(text));
                taken += 1;
            }
            if let Some(value) = plain_double(text) {
                assert_eq!(Some(value.to_bits()), parse::double(text).map(f64::to_bits));
            }
            let precision = random.u8(1..=38);
            let scale = random.u8(..=precision);
            if let Some(value) = plain_decimal(text, precision, scale) {
                assert_eq!(Some(value), parse::decimal(text, precision, scale));
            }
        }
        assert!(taken > 10_000);
    }
}
