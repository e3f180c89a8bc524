//! Numbers and enums, from the places that the first pass noted.

use std::hint::select_unpredictable;
use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, PrimitiveArray, StringViewBuilder, UInt32Array};
use arrow::buffer::NullBuffer;
use arrow::compute::take;
use arrow::datatypes::{ArrowPrimitiveType, DataType, Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type};
use osmia_records::cpu::with_wide_vectors;
use osmia_types::cast::with_one_nan;

use super::model::{Enum, Kind, Number, unzigzag};
use super::words::varint_head;
use crate::wide::{CONTINUATION_BITS, LANES, Words, first_group};

/// The top eight bits of a varint, from its ninth and tenth bytes.
#[inline(always)]
fn varint_tail(word: u64) -> u64 {
    (word & 0x7F) << 56 | (word >> 7 & word >> 8 & 1) << 63
}

/// One column's values as the wire holds them. The first pass found each to be whole.
pub(super) struct Bits<'a> {
    pub words: Words<'a>,
    pub places: &'a [u32],
    pub absent: u64,
    pub nulls: Option<NullBuffer>,
}

impl Bits<'_> {
    /// Each step is a loop with no branch, which the compiler turns into vector instructions.
    #[inline(always)]
    fn gather(&self, wire_type: u8) -> Vec<u64> {
        let mut values = Vec::with_capacity(self.places.len() + LANES);
        for places in self.places.chunks(LANES).map(first_group) {
            let (heads, mut bits, mut long) = (self.words.gather(&places, 0), [0; LANES], [0; LANES]);
            for lane in 0..LANES {
                let (word, is_absent) = (u64::from_le_bytes(heads[lane]), places[lane] == 0);
                let value = if wire_type == 0 { varint_head(word) } else { word };
                bits[lane] = select_unpredictable(is_absent, self.absent, value);
                long[lane] = select_unpredictable((!word & CONTINUATION_BITS == 0) & !is_absent, u64::MAX, 0);
            }
            if wire_type == 0 && long.iter().fold(0, |any, long| any | long) != 0 {
                for ((bits, long), tail) in bits.iter_mut().zip(&long).zip(&self.words.gather(&places, 8)) {
                    *bits |= varint_tail(u64::from_le_bytes(*tail)) & long;
                }
            }
            values.extend_from_slice(&bits);
        }
        values.truncate(self.places.len());
        values
    }

    fn bits(&self, wire_type: u8) -> Vec<u64> {
        with_wide_vectors(
            #[inline(always)]
            || if wire_type == 0 { self.gather(0) } else { self.gather(1) },
        )
    }

    #[inline(always)]
    fn map<T>(self, wire_type: u8, convert: impl Fn(u64) -> T) -> (Vec<T>, Option<NullBuffer>) {
        (self.bits(wire_type).into_iter().map(convert).collect(), self.nulls)
    }

    #[inline(always)]
    fn primitive<T: ArrowPrimitiveType>(self, wire_type: u8, convert: impl Fn(u64) -> T::Native) -> PrimitiveArray<T> {
        let (values, nulls) = self.map(wire_type, convert);
        PrimitiveArray::new(values.into(), nulls)
    }

    pub fn numbers(self, number: Number) -> ArrayRef {
        let wire_type = Kind::Number(number).wire_type();
        match number {
            Number::Bool => {
                let (values, nulls) = self.map(wire_type, |bits| bits != 0);
                Arc::new(BooleanArray::new(values.into(), nulls))
            }
            Number::Int32 | Number::SFixed32 => Arc::new(self.primitive::<Int32Type>(wire_type, |bits| bits as i32)),
            Number::SInt32 => {
                Arc::new(self.primitive::<Int32Type>(wire_type, |bits| unzigzag(bits & 0xFFFF_FFFF) as i32))
            }
            Number::Int64 | Number::SFixed64 => Arc::new(self.primitive::<Int64Type>(wire_type, |bits| bits as i64)),
            Number::SInt64 => Arc::new(self.primitive::<Int64Type>(wire_type, unzigzag)),
            Number::UInt32 | Number::Fixed32 => {
                Arc::new(self.primitive::<Int64Type>(wire_type, |bits| (bits as u32).into()))
            }
            Number::UInt64 | Number::Fixed64 => Arc::new(
                self.primitive::<Decimal128Type>(wire_type, i128::from).with_data_type(DataType::Decimal128(20, 0)),
            ),
            Number::Float => {
                with_one_nan(Arc::new(self.primitive::<Float32Type>(wire_type, |bits| f32::from_bits(bits as u32))))
            }
            Number::Double => with_one_nan(Arc::new(self.primitive::<Float64Type>(wire_type, f64::from_bits))),
        }
    }

    /// Names, or the number where an open enum has no name for it.
    pub fn enum_names(self, values: &Enum) -> ArrayRef {
        let (numbers, nulls) = self.map(0, |bits| bits as i32);
        let listed: Option<Vec<_>> = numbers.iter().map(|number| Some(values.index_of(*number)? as u32)).collect();
        if let Some(indexes) = listed
            && let Ok(names) = take(&values.names, &UInt32Array::new(indexes.into(), nulls.clone()), None)
        {
            return names;
        }
        let mut names = StringViewBuilder::with_capacity(numbers.len());
        for (row, number) in numbers.into_iter().enumerate() {
            match values.index_of(number) {
                _ if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => names.append_null(),
                Some(index) => names.append_value(values.names.value(index)),
                None => names.append_value(itoa::Buffer::new().format(number)),
            }
        }
        Arc::new(names.finish())
    }
}
