//! A column from its cells. A nested column is cut into the cells of its children, which are built in the same way.

use std::hint::select_unpredictable;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, ListArray, StructArray, new_null_array};
use arrow::buffer::OffsetBuffer;
use arrow::error::ArrowError;
use osmia_records::cpu::with_wide_vectors;
use osmia_types::{Clock, Column, HiveType, list_field, struct_fields};

use super::cells::{self, Cell, CellBytes, nulls};
use super::decoder::Syntax;
use super::values::Values;
use crate::Warnings;
use crate::maps::map_array;
use crate::wide::{LANES, Words};

/// How many bytes of a bad value a message shows.
const SHOWN: usize = 60;

/// A value that fails its block.
pub(super) struct Fault {
    pub at: Cell,
    pub reason: String,
    pub is_damage: bool,
}

pub(super) struct Builder<'a, S> {
    syntax: &'a S,
    source: CellBytes<'a>,
    clock: &'a Clock,
    warnings: &'a Warnings,
    column: &'a str,
    /// The first damage, or else the first misfit. Building goes on after either, so that a misfit hides no damage.
    pub fault: Option<Fault>,
}

impl<'a, S: Syntax> Builder<'a, S> {
    pub fn new(syntax: &'a S, source: CellBytes<'a>, clock: &'a Clock, warnings: &'a Warnings) -> Self {
        Self { syntax, source, clock, warnings, column: "", fault: None }
    }

    pub fn column(&mut self, column: &'a Column, cells: Vec<Cell>) -> Result<ArrayRef, String> {
        self.column = &column.name;
        self.build(&column.ty, cells, 1).map_err(|error| format!("column {} can't be read: {error}", column.name))
    }

    fn build(&mut self, ty: &HiveType, mut cells: Vec<Cell>, level: usize) -> Result<ArrayRef, ArrowError> {
        self.mark_nulls(&mut cells);
        match ty {
            HiveType::Array(element) => {
                let (offsets, items) = self.entries(ty, &cells, level, 1)?;
                let items = self.build(element, items, level + 1)?;
                Ok(Arc::new(ListArray::try_new(list_field(items.data_type().clone()), offsets, items, nulls(&cells))?))
            }
            HiveType::Map(key, value) => {
                let (offsets, parts) = self.entries(ty, &cells, level, 2)?;
                let pairs = parts.as_chunks::<2>().0.iter();
                let (mut keys, values): (Vec<Cell>, Vec<Cell>) = pairs.map(|pair| (pair[0], pair[1])).unzip();
                self.mark_nulls(&mut keys);
                let (keys, values) = (self.scalars(key, &keys, true), self.build(value, values, level + 2)?);
                map_array(offsets, keys, values, nulls(&cells), S::DUPLICATES)
            }
            HiveType::Struct(fields) => {
                let mut children: Vec<Vec<Cell>> = fields.iter().map(|_| Vec::with_capacity(cells.len())).collect();
                self.each_parts(ty, &cells, level, |parts| {
                    for (place, child) in children.iter_mut().enumerate() {
                        child.push(parts.get(place).copied().unwrap_or(Cell::NULL));
                    }
                });
                let arrays = fields.iter().zip(children).map(|(field, child)| self.build(&field.ty, child, level + 1));
                let arrays = arrays.collect::<Result<Vec<_>, ArrowError>>()?;
                let fields = struct_fields(fields, self.clock);
                Ok(Arc::new(StructArray::try_new_with_length(fields, arrays, nulls(&cells), cells.len())?))
            }
            _ => Ok(self.scalars(ty, &cells, false)),
        }
    }

    fn mark_nulls(&self, cells: &mut [Cell]) {
        let Some(marker) = self.syntax.null_marker() else { return };
        let (words, short) = (Words { data: self.source.bytes }, marker.len().min(8));
        let as_number = |bytes: &[u8]| bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte));
        let (wanted, mask) = (as_number(&marker[..short]), as_number(&[0xFF; 8][..short]));
        // NULLs come too much at random for a branch, so a short marker is compared as a number.
        with_wide_vectors(
            #[inline(always)]
            || {
                for group in cells.chunks_mut(LANES) {
                    for lane in cells::of_size(group, marker.len()).lanes() {
                        let cell = &mut group[lane];
                        let opens_alike = u64::from_le_bytes(*words.bytes(cell.start() as u32)) & mask == wanted;
                        let is_null = if marker.len() > short { self.source.of(*cell) == marker } else { opens_alike };
                        *cell = select_unpredictable(is_null, Cell::NULL, *cell);
                    }
                }
            },
        );
    }

    /// The parts of all the arrays or maps, with `width` of them to an entry.
    fn entries(
        &mut self,
        ty: &HiveType,
        cells: &[Cell],
        level: usize,
        width: usize,
    ) -> Result<(OffsetBuffer<i32>, Vec<Cell>), ArrowError> {
        let (mut all, mut lengths) = (Vec::<Cell>::new(), Vec::with_capacity(cells.len()));
        self.each_parts(ty, cells, level, |parts| {
            all.extend_from_slice(parts);
            lengths.push(parts.len() / width);
        });
        i32::try_from(all.len()).map_err(|_| ArrowError::OffsetOverflowError(all.len()))?;
        Ok((OffsetBuffer::from_lengths(lengths), all))
    }

    fn each_parts(&mut self, ty: &HiveType, cells: &[Cell], level: usize, mut take: impl FnMut(&[Cell])) {
        let mut parts = Vec::new();
        for cell in cells {
            parts.clear();
            if *cell != Cell::NULL && self.syntax.parts(self.source, *cell, ty, level, &mut parts).is_none() {
                parts.clear();
                self.damage(*cell, ty);
            }
            take(&parts);
        }
    }

    fn scalars(&mut self, ty: &HiveType, cells: &[Cell], are_keys: bool) -> ArrayRef {
        let (source, column, clock, warnings) = (self.source, self.column, self.clock, self.warnings);
        let array = match self.syntax.scalars(Values { source, cells, ty, are_keys, column, clock, warnings }) {
            Ok(array) => array,
            Err((index, reason)) => {
                let at = cells.get(index).copied().unwrap_or(Cell::NULL);
                self.note(Fault { at, reason: format!("column {column}: {reason}"), is_damage: false });
                return new_null_array(&ty.to_arrow(clock), cells.len());
            }
        };
        if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
            let absent = !nulls.inner();
            let mut unread = absent.set_indices().map(|index| cells[index]).filter(|cell| *cell != Cell::NULL);
            // Every SerDe reads a decimal that is too wide as NULL.
            if !S::STRICT || matches!(ty, HiveType::Decimal(..)) {
                // An empty field is the usual way to write NULL, so it deserves no warning.
                let count = unread.filter(|cell| cell.size() > 0).count() as u64;
                warnings
                    .add(|| format!("a value of column {column} was not a valid {ty}, and was read as NULL"), count);
            } else if let Some(first) = unread.next() {
                self.damage(first, ty);
            }
        }
        array
    }

    #[cold]
    fn damage(&mut self, at: Cell, ty: &HiveType) {
        let bytes = self.source.of(at);
        let shown = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]).replace(char::is_control, "\u{FFFD}");
        let more = if bytes.len() > SHOWN { "…" } else { "" };
        let reason = format!("column {} has {shown}{more}, which is not a valid {ty}{}", self.column, S::ADVICE);
        self.note(Fault { at, reason, is_damage: true });
    }

    fn note(&mut self, fault: Fault) {
        let rank = |fault: &Fault| (!fault.is_damage, fault.at.start());
        if self.fault.as_ref().is_none_or(|known| rank(&fault) < rank(known)) {
            self.fault = Some(fault);
        }
    }
}
