//! The loops that turn one column's cells into an array. Each is compiled anew for its parser.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, ArrowPrimitiveType, BinaryViewArray, BooleanArray, BooleanBufferBuilder, PrimitiveArray, new_null_array,
};
use arrow::buffer::{BooleanBuffer, NullBuffer};
use arrow::datatypes::{Decimal128Type, Int64Type};
use osmia_records::cpu::with_wide_vectors;
use osmia_types::cast::cast;
use osmia_types::{Clock, HiveType, OutOfRange};

use super::cells::{self, Cell, CellBytes, Rewritten};
use super::integers::plain_integers;
use crate::Warnings;
use crate::wide::{LANES, LaneSet, Words};

/// An array that is NULL where a value can't be read; or the index of a value that its type can't hold, and why.
pub(super) type Scalars = Result<ArrayRef, (usize, String)>;

/// Cells of one primitive type.
#[derive(Clone, Copy)]
pub(super) struct Values<'a> {
    pub source: CellBytes<'a>,
    pub cells: &'a [Cell],
    pub ty: &'a HiveType,
    /// They are the keys of maps.
    pub are_keys: bool,
    pub column: &'a str,
    pub clock: &'a Clock,
    pub warnings: &'a Warnings,
}

impl<'a> Values<'a> {
    pub fn replaced_by(self, rewritten: &'a Rewritten) -> Self {
        Self { source: CellBytes::new(&rewritten.bytes), cells: &rewritten.cells, ..self }
    }

    #[inline]
    fn primitives<T: ArrowPrimitiveType>(self, mut parse: impl FnMut(Cell) -> Option<T::Native>) -> PrimitiveArray<T> {
        let mut valid: Option<BooleanBufferBuilder> = None;
        let all_valid = || {
            let mut bits = BooleanBufferBuilder::new(self.cells.len());
            bits.append_n(self.cells.len(), true);
            bits
        };
        let value = |(index, cell): (usize, &Cell)| {
            parse(*cell).unwrap_or_else(|| {
                valid.get_or_insert_with(all_valid).set_bit(index, false);
                Default::default()
            })
        };
        let values: Vec<T::Native> = self.cells.iter().enumerate().map(value).collect();
        PrimitiveArray::new(values.into(), valid.map(|mut bits| NullBuffer::new(bits.finish())))
    }

    pub fn numbers<T: ArrowPrimitiveType>(self, parse: impl Fn(&[u8]) -> Option<T::Native>) -> Scalars {
        Ok(Arc::new(self.primitives::<T>(|cell| parse(self.source.get(cell)?))))
    }

    /// `parse` must agree with [`plain_integers`], which takes the usual ones.
    pub fn integers<T>(self, parse: impl Fn(&[u8]) -> Option<i64>) -> Scalars
    where
        T: ArrowPrimitiveType,
        T::Native: TryFrom<i64>,
    {
        let narrow = |value: i64| <T::Native as TryFrom<i64>>::try_from(value).ok();
        let (mut values, mut words) = (vec![T::Native::default(); self.cells.len()], Vec::new());
        for (values, cells) in values.chunks_mut(LANES).zip(self.cells.chunks(LANES)) {
            let (mut valid, present) = with_wide_vectors(
                #[inline(always)]
                || {
                    let (wide, plain) = plain_integers(Words { data: self.source.bytes }, cells);
                    values.iter_mut().zip(&wide).for_each(|(value, wide)| *value = narrow(*wide).unwrap_or_default());
                    (plain.0 & LaneSet::passing(&wide, |wide| narrow(wide).is_some()).0, cells::present(cells).0)
                },
            );
            for lane in LaneSet(present & !valid).lanes() {
                if let Some(value) = parse(self.source.of(cells[lane])).and_then(narrow) {
                    (values[lane], valid) = (value, valid | 1 << lane);
                }
            }
            words.push(valid);
        }
        let nulls = NullBuffer::new(BooleanBuffer::new(words.into(), 0, self.cells.len()));
        Ok(Arc::new(PrimitiveArray::<T>::new(values.into(), Some(nulls).filter(|nulls| nulls.null_count() > 0))))
    }

    pub fn decimals(self, parse: impl Fn(&[u8]) -> Option<i128>) -> Scalars {
        let array = self.primitives::<Decimal128Type>(|cell| parse(self.source.get(cell)?));
        Ok(Arc::new(array.with_data_type(self.ty.to_arrow(self.clock))))
    }

    /// `parse` gives the clock's ticks.
    pub fn timestamps(self, parse: impl Fn(&[u8]) -> Option<Result<i64, OutOfRange>>) -> Scalars {
        let mut misfit = None;
        let ticks = self.primitives::<Int64Type>(|cell| match parse(self.source.get(cell)?)? {
            Ok(ticks) => Some(ticks),
            Err(error) => {
                misfit.get_or_insert((cell, error));
                None
            }
        });
        let Some((at, error)) = misfit else { return Ok(self.clock.array(ticks)) };
        Err((self.cells.iter().position(|cell| *cell == at).unwrap_or(0), error.to_string()))
    }

    pub fn booleans(self, parse: impl Fn(&[u8]) -> Option<bool>) -> Scalars {
        Ok(Arc::new(self.cells.iter().map(|cell| parse(self.source.get(*cell)?)).collect::<BooleanArray>()))
    }

    pub fn binaries(self) -> Scalars {
        Ok(Arc::new(self.source.views(self.cells).into_bytes()))
    }

    pub fn strings(self) -> Scalars {
        let repaired = |values: BinaryViewArray| {
            let count = values.iter().flatten().filter(|value| str::from_utf8(value).is_err()).count() as u64;
            let column = self.column;
            self.warnings.add(|| format!("a value of column {column} had bytes that are not UTF-8{REPLACED}"), count);
            values.iter().map(|value| value.map(String::from_utf8_lossy)).collect()
        };
        let strings: ArrayRef = Arc::new(self.source.views(self.cells).into_strings().unwrap_or_else(repaired));
        match self.ty {
            HiveType::String => Ok(strings),
            _ => cast(&strings, &HiveType::String, self.ty, self.clock).map_err(|error| (0, error.to_string())),
        }
    }

    /// For the types that no file holds.
    pub fn unstorable(self) -> Scalars {
        match self.ty {
            HiveType::Void => Ok(new_null_array(&self.ty.to_arrow(self.clock), self.cells.len())),
            ty => Err((0, format!("a value of type {ty} can't be read here"))),
        }
    }
}

/// Ends each warning about bytes that are not text.
pub(super) const REPLACED: &str = ", which were read as \u{FFFD}; 'serialization.encoding' may be wrong";
