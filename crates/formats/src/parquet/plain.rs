//! Values in Parquet's PLAIN encoding, which dictionaries use too.

use std::sync::Arc;

use arrow::array::{ArrayRef, FixedSizeBinaryArray, GenericByteViewBuilder, PrimitiveArray};
use arrow::buffer::{Buffer, NullBuffer};
use arrow::datatypes::{
    ArrowPrimitiveType, BinaryViewType, ByteViewType, DataType, Date32Type, Decimal128Type, Float32Type, Float64Type,
    Int32Type, Int64Type, StringViewType, TimeUnit, TimestampMicrosecondType, TimestampMillisecondType,
    TimestampNanosecondType,
};
use bytes::Bytes;
use parquet::basic::Type as Physical;
use parquet::schema::types::ColumnDescriptor;

use crate::columnar::Cause;

const TOO_FEW: &str = "a page holds fewer values than it declares";

/// Which of some stored values are wanted, and for which rows.
pub(super) struct Pick<'a> {
    /// Of the stored values.
    pub count: usize,
    /// A value's index for each row, in order; `None` for all the values. A NULL's is any that is less than `count`.
    pub places: Option<&'a [u32]>,
    pub nulls: Option<NullBuffer>,
}

/// How to read one column's values.
#[derive(Clone)]
pub(super) struct Plain {
    /// Of the arrays that it makes.
    pub data_type: DataType,
    /// Of each value, unless each has a length before it.
    width: Option<usize>,
    build: fn(&Self, &Bytes, Pick) -> Result<ArrayRef, Cause>,
}

impl Plain {
    /// `data_type` is the library's for the column. `None` leaves the column to the library.
    pub fn new(column: &ColumnDescriptor, data_type: &DataType) -> Option<Self> {
        let fixed = usize::try_from(column.type_length()).unwrap_or(0);
        let mut data_type = data_type.clone();
        let (width, build): (_, fn(&Self, &Bytes, Pick) -> _) = match (column.physical_type(), &data_type) {
            (Physical::INT32, DataType::Int8 | DataType::Int16 | DataType::Int32) => {
                data_type = DataType::Int32;
                (4, |plain, bytes, pick| plain.numbers::<Int32Type, 4>(bytes, pick, i32::from_le_bytes))
            }
            (Physical::INT32, DataType::Date32) => {
                (4, |plain, bytes, pick| plain.numbers::<Date32Type, 4>(bytes, pick, i32::from_le_bytes))
            }
            (Physical::INT32, DataType::Decimal128(..)) => (4, |plain, bytes, pick| {
                plain.numbers::<Decimal128Type, 4>(bytes, pick, |value| i32::from_le_bytes(value).into())
            }),
            (Physical::INT64, DataType::Int64) => (8, Self::longs::<Int64Type>),
            (Physical::INT64, DataType::Timestamp(TimeUnit::Millisecond, _)) => {
                (8, Self::longs::<TimestampMillisecondType>)
            }
            (Physical::INT64, DataType::Timestamp(TimeUnit::Microsecond, _)) => {
                (8, Self::longs::<TimestampMicrosecondType>)
            }
            (Physical::INT64, DataType::Timestamp(TimeUnit::Nanosecond, _)) => {
                (8, Self::longs::<TimestampNanosecondType>)
            }
            (Physical::INT64, DataType::Decimal128(..)) => (8, |plain, bytes, pick| {
                plain.numbers::<Decimal128Type, 8>(bytes, pick, |value| i64::from_le_bytes(value).into())
            }),
            (Physical::FLOAT, DataType::Float32) => {
                (4, |plain, bytes, pick| plain.numbers::<Float32Type, 4>(bytes, pick, f32::from_le_bytes))
            }
            (Physical::DOUBLE, DataType::Float64) => {
                (8, |plain, bytes, pick| plain.numbers::<Float64Type, 8>(bytes, pick, f64::from_le_bytes))
            }
            (Physical::FIXED_LEN_BYTE_ARRAY, DataType::Decimal128(..)) if (1..=16).contains(&fixed) => {
                (fixed, Self::big_endian_decimals)
            }
            (Physical::FIXED_LEN_BYTE_ARRAY, DataType::FixedSizeBinary(12)) => (12, Self::twelve_bytes),
            (Physical::BYTE_ARRAY, DataType::Utf8View) => (0, |_, bytes, pick| views::<StringViewType>(bytes, pick)),
            (Physical::BYTE_ARRAY, DataType::BinaryView) => (0, |_, bytes, pick| views::<BinaryViewType>(bytes, pick)),
            _ => return None,
        };
        Some(Self { data_type, width: Some(width).filter(|width| *width > 0), build })
    }

    /// Takes the first `count` values off `bytes`.
    pub fn split_off(&self, bytes: &mut Bytes, count: usize) -> Result<Bytes, Cause> {
        let size = match self.width {
            Some(width) => count.checked_mul(width),
            None => (0..count).try_fold(0, |at, _| Some(at + 4 + length_at(bytes, at)?)),
        };
        Ok(bytes.split_to(size.filter(|size| *size <= bytes.len()).ok_or(TOO_FEW)?))
    }

    /// Takes the values that `pick` is among off `bytes`.
    pub fn read(&self, bytes: &mut Bytes, pick: Pick) -> Result<ArrayRef, Cause> {
        (self.build)(self, &self.split_off(bytes, pick.count)?, pick)
    }

    #[inline(always)]
    fn numbers<T: ArrowPrimitiveType, const WIDTH: usize>(
        &self,
        bytes: &[u8],
        Pick { places, nulls, .. }: Pick,
        value: impl Fn([u8; WIDTH]) -> T::Native,
    ) -> Result<ArrayRef, Cause> {
        let (stored, _) = bytes.as_chunks::<WIDTH>();
        let values: Vec<_> = match places {
            Some(places) => places.iter().map(|place| value(stored[*place as usize])).collect(),
            None => stored.iter().map(|stored| value(*stored)).collect(),
        };
        Ok(Arc::new(PrimitiveArray::<T>::try_new(values.into(), nulls)?.with_data_type(self.data_type.clone())))
    }

    fn longs<T: ArrowPrimitiveType<Native = i64>>(&self, bytes: &Bytes, pick: Pick) -> Result<ArrayRef, Cause> {
        self.numbers::<T, 8>(bytes, pick, i64::from_le_bytes)
    }

    fn big_endian_decimals(&self, bytes: &Bytes, pick: Pick) -> Result<ArrayRef, Cause> {
        let (width, padded) = (self.width.unwrap_or(16), [bytes.as_ref(), &[0; 16]].concat());
        let value = |index: usize| {
            padded[index * width..].first_chunk().map_or(0, |word| i128::from_be_bytes(*word) >> (128 - 8 * width))
        };
        let values: Vec<_> = match pick.places {
            Some(places) => places.iter().map(|place| value(*place as usize)).collect(),
            None => (0..pick.count).map(value).collect(),
        };
        let values = PrimitiveArray::<Decimal128Type>::try_new(values.into(), pick.nulls)?;
        Ok(Arc::new(values.with_data_type(self.data_type.clone())))
    }

    fn twelve_bytes(&self, bytes: &Bytes, Pick { places, nulls, .. }: Pick) -> Result<ArrayRef, Cause> {
        let (stored, _) = bytes.as_chunks::<12>();
        let values = places.map_or(stored.to_vec(), |places| places.iter().map(|at| stored[*at as usize]).collect());
        Ok(Arc::new(FixedSizeBinaryArray::try_new(12, Buffer::from_vec(values.into_flattened()), nulls)?))
    }
}

/// A page that need not be damaged: its text is not UTF-8, or its LZ4 is not in Hadoop's frames.
#[derive(Debug, thiserror::Error)]
#[error("the page is left to the library")]
pub(super) struct ForTheLibrary;

#[inline(always)]
fn length_at(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// The views point into `bytes`.
fn views<T: ByteViewType>(bytes: &Bytes, Pick { count, places, nulls }: Pick) -> Result<ArrayRef, Cause> {
    let rows = places.map_or(count, <[u32]>::len);
    let mut views = GenericByteViewBuilder::<T>::with_capacity(rows);
    let (block, mut at, mut reached) = (views.append_block(bytes.clone().into()), 0, 0);
    for row in 0..rows {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            views.append_null();
            continue;
        }
        while reached < places.map_or(row, |places| places[row] as usize) {
            (at, reached) = (at + 4 + length_at(bytes, at).ok_or(TOO_FEW)?, reached + 1);
        }
        let appended = views.try_append_view(block, at as u32 + 4, length_at(bytes, at).ok_or(TOO_FEW)? as u32);
        appended.map_err(|_| ForTheLibrary)?;
    }
    Ok(Arc::new(views.finish()))
}
