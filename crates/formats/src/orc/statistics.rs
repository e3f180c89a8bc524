//! The statistics and bloom filters of ORC's stripes, as far as they can be trusted.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, AsArray, Date32Array, Float32Array, Float64Array, Int64Array, StringViewArray, TimestampMillisecondArray,
};
use arrow::buffer::BooleanBuffer;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type};
use orc_rust::bloom_filter::BloomFilter;
use orc_rust::proto;
use orc_rust::reader::metadata::FileMetadata;
use orc_rust::schema::DataType as OrcType;
use orc_rust::statistics::TypeStatistics;
use orc_rust::stripe::StripeMetadata;

use super::footers::{Writer, decompress, messages, number, streams};
use crate::columnar::{Cause, FileCursor};
use crate::filter::Summaries;

// Field numbers and kinds of stream, from ORC's specification.
const BLOOM_FILTER_UTF8: u64 = 8;
const FILTERS: u8 = 1;
const HASH_FUNCTIONS: u8 = 1;
const BITS: u8 = 3;

// Writers' versions. Before the first, a stripe's greatest values were wrong (HIVE-8732). The second began to give times
// in UTC, and was the only one with wrong bounds for short decimals (ORC-517).
const HIVE_8732: u64 = 1;
const ORC_135: u64 = 6;

/// Bounds of times are in milliseconds, and writers disagree on their zone.
const A_DAY: i64 = 86_400_000;

/// One column that is not nested.
pub(super) struct Statistics<'a> {
    pub source: &'a FileCursor,
    pub file: &'a FileMetadata,
    pub writer: &'a Writer,
    pub ty: &'a OrcType,
}

impl Statistics<'_> {
    /// How many of a stripe's rows have a value.
    pub fn values_in(&self, stripe: &StripeMetadata) -> Option<u64> {
        let stored = stripe.column_statistics().get(self.ty.column_index())?;
        // The library gives 0 for a count that is left out.
        Some(stored.number_of_values()).filter(|count| *count > 0 || stored.has_null())
    }

    fn bounds<A: FromIterator<Option<T>>, T: PartialOrd>(
        &self,
        of: impl Fn(&TypeStatistics) -> Option<[T; 2]>,
    ) -> [A; 2] {
        let both = |stripe: &StripeMetadata| {
            let stored = stripe.column_statistics().get(self.ty.column_index())?.type_statistics()?;
            of(stored).filter(|[least, greatest]| least <= greatest)
        };
        let stripes = self.file.stripe_metadatas();
        [0, 1].map(|end| stripes.iter().map(|stripe| both(stripe)?.into_iter().nth(end)).collect())
    }

    pub fn of_stripes(&self) -> Option<Summaries> {
        fn erased<A: arrow::array::Array + 'static>(bounds: [A; 2]) -> [ArrayRef; 2] {
            bounds.map(|bounds| Arc::new(bounds) as ArrayRef)
        }
        let reals = |stored: &TypeStatistics| match stored {
            TypeStatistics::Double { min, max, .. } => {
                Some([if *min == 0.0 { -0.0 } else { *min }, if *max == 0.0 { 0.0 } else { *max }])
            }
            _ => None,
        };
        let version = Some(self.writer.version).filter(|version| *version >= HIVE_8732)?;
        let [least, greatest] = match self.ty {
            OrcType::Byte { .. } | OrcType::Short { .. } | OrcType::Int { .. } | OrcType::Long { .. } => {
                erased::<Int64Array>(self.bounds(|stored| match stored {
                    TypeStatistics::Integer { min, max, .. } => Some([*min, *max]),
                    _ => None,
                }))
            }
            OrcType::Double { .. } => erased::<Float64Array>(self.bounds(reals)),
            OrcType::Float { .. } => {
                erased::<Float32Array>(self.bounds(|it| Some(reals(it)?.map(|bound| bound as f32))))
            }
            OrcType::String { .. } | OrcType::Varchar { .. } => {
                erased::<StringViewArray>(self.bounds(|stored| match stored {
                    // Java's writer puts U+FFFD for bytes that are not text, which moves the bound.
                    TypeStatistics::String { lower_bound, upper_bound, is_exact_max, .. }
                        if (*is_exact_max || !upper_bound.is_empty())
                            && ![lower_bound, upper_bound].iter().any(|bound| bound.contains('\u{FFFD}')) =>
                    {
                        Some([lower_bound.clone(), upper_bound.clone()])
                    }
                    _ => None,
                }))
            }
            OrcType::Date { .. } => erased::<Date32Array>(self.bounds(|stored| match stored {
                TypeStatistics::Date { min, max } => Some([*min, *max]),
                _ => None,
            })),
            OrcType::Timestamp { .. } | OrcType::TimestampWithLocalTimezone { .. } if version >= ORC_135 => {
                erased::<TimestampMillisecondArray>(self.bounds(|stored| match stored {
                    TypeStatistics::Timestamp { min_utc, max_utc, .. } if (*min_utc, *max_utc) != (0, 0) => {
                        Some([min_utc.checked_sub(A_DAY)?, max_utc.checked_add(A_DAY)?])
                    }
                    _ => None,
                }))
            }
            OrcType::Decimal { precision, scale, .. } if version != ORC_135 || !self.writer.is_java => {
                let ty = DataType::Decimal128(u8::try_from(*precision).ok()?, i8::try_from(*scale).ok()?);
                let [least, greatest] = [0, 1].map(|end| {
                    let digits = self.bounds::<StringViewArray, _>(|stored| match stored {
                        TypeStatistics::Decimal { min, max, .. } => Some([(); 2].map(|()| [min, max][end].clone())),
                        _ => None,
                    });
                    cast(&digits[0], &ty).ok()
                });
                [least?, greatest?]
            }
            _ => return None,
        };
        let stripes = self.file.stripe_metadatas();
        let count = |stripe: usize| self.values_in(&stripes[stripe]);
        Some(Summaries {
            least,
            greatest,
            may_have_nulls: BooleanBuffer::collect_bool(stripes.len(), |at| {
                count(at) != Some(stripes[at].number_of_rows())
            }),
            may_have_values: BooleanBuffer::collect_bool(stripes.len(), |stripe| count(stripe) != Some(0)),
        })
    }

    /// Only the newer kind of bloom filter is used, as the older hashed text in the writer's own charset.
    pub fn may_hold(&self, stripe: &StripeMetadata, sought: &ArrayRef) -> Result<bool, Cause> {
        if !self.writer.has_sound_blooms || matches!(self.ty, OrcType::Byte { .. }) || stripe.index_length() == 0 {
            return Ok(true);
        }
        let plain = |start, length| decompress(self.source.range(start, length)?, self.writer.compression);
        let footer = plain(stripe.footer_offset(), stripe.footer_length())?;
        let blooms =
            streams(&footer, stripe.offset()).find(|(it, _)| *it == (self.ty.column_index(), BLOOM_FILTER_UTF8));
        let Some((_, (start, length))) = blooms else { return Ok(true) };
        let index = plain(start, length)?;
        let stride = self.file.row_index_stride().unwrap_or(0) as u64;
        let covered = messages(&index, FILTERS).count() as u64 * stride;
        Ok(covered < stripe.number_of_rows() || messages(&index, FILTERS).any(|it| holds(it, sought)))
    }
}

fn holds(filter: &[u8], sought: &ArrayRef) -> bool {
    let stored = proto::BloomFilter {
        num_hash_functions: Some(number(filter, HASH_FUNCTIONS).clamp(1, 64) as u32),
        bitset: Vec::new(),
        utf8bitset: messages(filter, BITS).last().map(<[u8]>::to_vec),
    };
    match (BloomFilter::try_from_proto(&stored), sought.as_primitive_opt::<Int64Type>(), sought.as_string_view_opt()) {
        (Some(bloom), Some(numbers), _) => numbers.iter().flatten().any(|number| bloom.test_hash(hash_of(number))),
        (Some(bloom), _, Some(texts)) => texts.iter().flatten().any(|text| bloom.might_contain(text.as_bytes())),
        _ => true,
    }
}

/// Thomas Wang's hash, with the signed shifts of ORC's Java writer.
fn hash_of(number: i64) -> u64 {
    let mixed =
        [(265, 24), (21, 14)].iter().fold(number.wrapping_mul((1 << 21) - 1).wrapping_sub(1), |key, (by, shift)| {
            (key ^ key >> shift).wrapping_mul(*by)
        });
    (mixed ^ mixed >> 28).wrapping_mul((1 << 31) + 1) as u64
}
