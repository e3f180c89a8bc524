//! The second pass: builds each column from the places that the first pass noted.

use std::sync::Arc;

use arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewArray, Int64Array, ListArray, StringViewArray, StringViewBuilder, StructArray,
    make_array, new_null_array,
};
use arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use arrow::datatypes::{Int32Type, Int64Type};
use arrow::error::ArrowError;
use osmia_records::cpu::with_wide_vectors;
use osmia_records::{Block, wire};
use osmia_types::cast::exact::convert;
use osmia_types::{Clock, HiveType, list_field};

use super::json::write_message;
use super::model::{Constant, Kind, Model, Number};
use super::plan::{ELEMENT, Output, Plan, Shape};
use super::scalars::Bits;
use super::space::Space;
use super::verify::NOT_UTF8;
use crate::maps::{Duplicates, map_array};
use crate::wide::{LANES, LaneSet, Views, Words, first_group};
use crate::{Located, RecordError, Warnings};

pub(super) struct LocatedBlock<'a> {
    pub plan: &'a Plan,
    pub block: &'a Block,
    pub places: Vec<Space>,
    pub model: &'a Model,
    pub clock: &'a Clock,
    pub warnings: &'a Warnings,
}

type Built = Result<ArrayRef, RecordError>;

impl Located for LocatedBlock<'_> {
    fn column(&self, index: usize) -> Built {
        self.build(&self.plan.columns[index], 0)
    }

    fn retain(&mut self, records: &BooleanBuffer) {
        let mut kept: Vec<Vec<u32>> = Vec::new();
        for layout in &self.plan.spaces {
            kept.push(match layout.owner {
                None => records.set_indices_u32().collect(),
                Some((owner, count)) => self.places[owner].elements_of(&kept[owner], count),
            });
        }
        self.places.iter_mut().zip(&kept).for_each(|(space, rows)| space.retain(rows));
    }
}

impl LocatedBlock<'_> {
    /// The array for `output`, with a row for each row of `space`.
    fn build(&self, output: &Output, space: usize) -> Built {
        let slots = &self.places[space];
        let nulls = |always: bool| if always { None } else { absences(slots.column(output.slot)) };
        let offsets = || OffsetBuffer::from_lengths(slots.column(output.slot).iter().map(|count| *count as usize));
        let internal = |error: ArrowError| self.misfit(output, 0, error);
        match &output.shape {
            Shape::Null => Ok(new_null_array(&output.ty.to_arrow(self.clock), slots.rows())),
            Shape::Scalar { kind, natural, absent } => {
                let values = self.scalars(output, slots, kind, natural, absent.as_ref())?;
                self.declared(output, slots, values, natural)
            }
            Shape::Choice(members) => {
                let members: Vec<_> = members.iter().map(|(slot, name)| (slots.column(*slot), name)).collect();
                let set = |row: usize| members.iter().find(|(places, _)| places[row] != 0).map(|(_, name)| name);
                Ok(Arc::new((0..slots.rows()).map(set).collect::<StringViewArray>()))
            }
            Shape::Struct { fields, always } => {
                let arrays = fields.iter().map(|field| self.build(field, space)).collect::<Result<_, _>>()?;
                let fields = match &output.ty {
                    HiveType::Struct(fields) => osmia_types::struct_fields(fields, self.clock),
                    _ => Default::default(),
                };
                Ok(Arc::new(
                    StructArray::try_new_with_length(fields, arrays, nulls(*always), slots.rows()).map_err(internal)?,
                ))
            }
            Shape::List { space, element, null_if_empty } => {
                let values = self.build(element, *space)?;
                let field = list_field(values.data_type().clone());
                Ok(Arc::new(ListArray::try_new(field, offsets(), values, nulls(!null_if_empty)).map_err(internal)?))
            }
            Shape::Map { space, key, value, null_if_empty } => {
                let (keys, values) = (self.build(key, *space)?, self.build(value, *space)?);
                map_array(offsets(), keys, values, nulls(!null_if_empty), Duplicates::LastWins).map_err(internal)
            }
            Shape::Timestamp { seconds, nanos, always } => {
                let (seconds, nanos) = (self.build(seconds, space)?, self.build(nanos, space)?);
                let parts =
                    seconds.as_primitive::<Int64Type>().values().iter().zip(nanos.as_primitive::<Int32Type>().values());
                let ticks = parts.zip(slots.column(output.slot)).map(|((seconds, nanos), place)| {
                    self.clock.ticks(*seconds, (*nanos).into()).map_err(|error| self.misfit(output, *place, error))
                });
                let ticks = Int64Array::new(ticks.collect::<Result<Vec<_>, _>>()?.into(), nulls(*always));
                self.declared(output, slots, self.clock.array(ticks), &HiveType::Timestamp)
            }
            Shape::Wrapper { value, always } => {
                let values = self.build(value, space)?;
                let nulls = NullBuffer::union(values.nulls(), nulls(*always).as_ref());
                Ok(make_array(values.into_data().into_builder().nulls(nulls).build().map_err(internal)?))
            }
            Shape::Json { message, group, parts, always } => {
                let texts = self.json(output, slots, *message, *group, *parts, *always)?;
                self.declared(output, slots, texts, &HiveType::String)
            }
        }
    }

    fn scalars(
        &self,
        output: &Output,
        slots: &Space,
        kind: &Kind,
        natural: &HiveType,
        absent: Option<&Constant>,
    ) -> Built {
        let (words, places) = (Words { data: self.block.data() }, slots.column(output.slot));
        let nulls = if absent.is_some() { None } else { absences(places) };
        let (absent_bits, absent_bytes) = match absent {
            Some(Constant::Bits(bits)) => (*bits, &[][..]),
            Some(Constant::Bytes(bytes)) => (0, bytes.as_slice()),
            None => (0, &[][..]),
        };
        if let Kind::Number(_) | Kind::Enum(_) = kind {
            let bits = Bits { words, places, absent: absent_bits, nulls };
            return Ok(match kind {
                Kind::Enum(values) if *natural == HiveType::String => bits.enum_names(values),
                Kind::Number(number) => bits.numbers(*number),
                _ => bits.numbers(Number::Int32),
            });
        }
        let mut views = with_wide_vectors(
            #[inline(always)]
            || {
                Views::new(
                    words,
                    places.len(),
                    #[inline(always)]
                    |rows| words.bodies(&first_group(&places[rows])),
                    nulls,
                )
            },
        );
        if !absent_bytes.is_empty() {
            views.fill((0..places.len()).filter(|row| places[*row] == 0), absent_bytes);
        }
        if *natural == HiveType::Binary {
            return Ok(Arc::new(views.into_bytes()));
        }
        Ok(Arc::new(views.into_strings().or_else(|bytes| self.invalid_text(output, slots, kind, &bytes))?))
    }

    #[cold]
    fn invalid_text(
        &self,
        output: &Output,
        slots: &Space,
        kind: &Kind,
        bytes: &BinaryViewArray,
    ) -> Result<StringViewArray, RecordError> {
        let mut invalid =
            bytes.bytes_iter().zip(slots.column(output.slot)).filter(|(value, _)| str::from_utf8(value).is_err());
        let place = invalid.next().map_or(0, |(_, place)| *place);
        match kind {
            Kind::String { checked: true } => {
                Err(RecordError::damage(self.position(place), format!("in field {}: {NOT_UTF8}", output.path)))
            }
            Kind::String { checked: false } => {
                let what = || {
                    format!(
                        "column {} held invalid UTF-8, shown as \u{FFFD}; declare it binary for the bytes",
                        output.path
                    )
                };
                self.warnings.add(what, 1 + invalid.count() as u64);
                Ok(bytes.iter().map(|value| value.map(String::from_utf8_lossy)).collect())
            }
            _ => Err(self.misfit(output, place, "the bytes are not UTF-8 text; declare it binary")),
        }
    }

    fn json(
        &self,
        output: &Output,
        slots: &Space,
        message: usize,
        group: Option<u32>,
        parts: Option<usize>,
        always: bool,
    ) -> Built {
        let data = self.block.data();
        let body = |place: u32| match group {
            Some(number) => match wire::value(&mut &data[place as usize..], number, 3, 0) {
                Ok(wire::Value::Group(body)) => body,
                _ => &[],
            },
            None => &data[Words { data }.delimited(place)],
        };
        let mut places = parts.map_or(slots, |parts| &self.places[parts]).column(ELEMENT).iter().copied();
        let mut texts = StringViewBuilder::with_capacity(slots.rows());
        let (mut merged, mut text) = (Vec::new(), Vec::new());
        for slot in slots.column(output.slot) {
            let count = if parts.is_some() { *slot } else { 1 };
            if count == 0 && !always {
                texts.append_null();
                continue;
            }
            merged.clear();
            text.clear();
            let mut last_place = 0;
            for place in places.by_ref().take(count as usize) {
                merged.extend_from_slice(body(place));
                last_place = place;
            }
            let depth = 1 + output.path.matches('.').count();
            write_message(self.model, message, &merged, depth, false, &mut text).map_err(|fault| {
                RecordError::damage(self.position(last_place), fault.inside(&output.path).to_string())
            })?;
            texts.append_value(String::from_utf8_lossy(&text));
        }
        Ok(Arc::new(texts.finish()))
    }

    fn declared(&self, output: &Output, slots: &Space, values: ArrayRef, natural: &HiveType) -> Built {
        convert(values, natural, &output.ty, self.clock).map_err(|(row, reason)| {
            self.misfit(
                output,
                slots.column(output.slot).get(row).copied().unwrap_or(0),
                format!("{reason}; declare it {natural}"),
            )
        })
    }

    #[cold]
    fn misfit(&self, output: &Output, place: u32, reason: impl std::fmt::Display) -> RecordError {
        RecordError::misfit(self.position(place), format!("column {}: {reason}", output.path))
    }

    /// The position of the record that holds a place.
    fn position(&self, place: u32) -> u64 {
        let mut records = self.block.ranges().zip(self.block.records());
        records.find(|(range, _)| range.end > place as usize).map_or(0, |(_, record)| record.position)
    }
}

/// NULL where the slot is 0.
fn absences(slots: &[u32]) -> Option<NullBuffer> {
    with_wide_vectors(
        #[inline(always)]
        || {
            let mut words = Vec::with_capacity(slots.len().div_ceil(LANES));
            for group in slots.chunks(LANES) {
                words.push(LaneSet::of(&first_group(group)).0);
            }
            Some(NullBuffer::new(BooleanBuffer::new(words.into(), 0, slots.len())))
                .filter(|nulls| nulls.null_count() > 0)
        },
    )
}
