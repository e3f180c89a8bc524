//! Joins a layout to a batch's arrays, and writes one row at a time.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, StringViewArray};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use osmia_types::Clock;
use osmia_types::cast::exact::show;

use super::layout::{Member, Parts, Shape};
use super::leaves::{self, Misfits};
use super::{from_json, put};
use crate::protobuf::model::{Constant, Kind, Model};

/// A member with its values.
pub(super) struct Bound<'a> {
    member: &'a Member,
    array: ArrayRef,
    nulls: Option<NullBuffer>,
    misfits: Misfits,
    values: Values<'a>,
}

enum Values<'a> {
    Bits(Vec<u64>),
    Bytes(BinaryViewArray),
    Json {
        texts: StringViewArray,
        model: &'a Model,
        message: usize,
        depth: usize,
    },
    Message(Vec<Bound<'a>>),
    /// The elements start at the first offset.
    Repeated(OffsetBuffer<i32>, Box<Bound<'a>>),
}

pub(super) fn bind<'a>(
    members: &'a [Member],
    arrays: &[ArrayRef],
    model: &'a Model,
    clock: &Clock,
) -> Result<Vec<Bound<'a>>, String> {
    let bound = |member: &'a Member| {
        let array = arrays.get(member.column).ok_or_else(|| format!("the rows lack column {}", member.path))?;
        Bound::new(member, array.clone(), model, clock)
    };
    members.iter().map(bound).collect()
}

pub(super) fn write_fields(fields: &[Bound<'_>], row: usize, out: &mut Vec<u8>) -> Result<(), String> {
    for field in fields {
        let start = out.len();
        field.write(row, out)?;
        if out.len() > start
            && let Some(rival) = field.member.rivals.iter().map(|at| &fields[*at]).find(|rival| rival.is_set(row))
        {
            let (first, second) = (&rival.member.path, &field.member.path);
            return Err(format!("columns {first} and {second} both have a value, but their fields are in one oneof"));
        }
    }
    Ok(())
}

impl<'a> Bound<'a> {
    fn new(member: &'a Member, array: ArrayRef, model: &'a Model, clock: &Clock) -> Result<Self, String> {
        let Member { path, ty, field, .. } = member;
        let mismatch = || format!("column {path} was given values that are not {ty}");
        let named = |reason: String| format!("column {path}: {reason}");
        let (values, misfits) = match &member.shape {
            Shape::Scalar if matches!(field.kind, Kind::Number(_) | Kind::Enum(_)) => {
                let (bits, misfits) = leaves::bits(&field.kind, &array, ty, clock).map_err(named)?;
                (Values::Bits(bits), misfits)
            }
            Shape::Scalar => {
                let (bytes, misfits) = leaves::bytes(&field.kind, &array, ty, clock).map_err(named)?;
                (Values::Bytes(bytes), misfits)
            }
            Shape::Json { message, depth } => {
                let texts = array.as_string_view_opt().ok_or_else(mismatch)?.clone();
                (Values::Json { texts, model, message: *message, depth: *depth }, Vec::new())
            }
            Shape::Message(parts, members) => {
                let (arrays, misfits) = match parts {
                    Parts::Timestamp => leaves::instants(&array, ty, clock).map_err(named)?,
                    Parts::Wrapper => (vec![array.clone()], Vec::new()),
                    Parts::Struct | Parts::MapEntry => {
                        (array.as_struct_opt().ok_or_else(mismatch)?.columns().to_vec(), Vec::new())
                    }
                };
                (Values::Message(bind(members, &arrays, model, clock)?), misfits)
            }
            Shape::Repeated(element) => {
                let (offsets, all) = match (array.as_list_opt::<i32>(), array.as_map_opt()) {
                    (Some(lists), _) => (lists.offsets().clone(), lists.values().clone()),
                    (_, Some(maps)) => (maps.offsets().clone(), Arc::new(maps.entries().clone()) as ArrayRef),
                    _ => return Err(mismatch()),
                };
                let (first, last) = (offsets[0] as usize, offsets[array.len()] as usize);
                let elements = Self::new(element, all.slice(first, last - first), model, clock)?;
                (Values::Repeated(offsets, Box::new(elements)), Vec::new())
            }
        };
        Ok(Self { member, nulls: array.logical_nulls(), array, misfits, values })
    }

    #[inline]
    fn is_null(&self, row: usize) -> bool {
        self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))
    }

    #[inline]
    fn is_left_out(&self, row: usize) -> bool {
        match (&self.member.left_out, &self.values) {
            (Some(Constant::Bits(absent)), Values::Bits(bits)) => bits[row] == *absent,
            (Some(Constant::Bytes(absent)), Values::Bytes(bytes)) => bytes.value(row) == absent.as_slice(),
            _ => false,
        }
    }

    fn is_set(&self, row: usize) -> bool {
        !self.is_null(row) && !self.is_left_out(row)
    }

    fn write(&self, row: usize, out: &mut Vec<u8>) -> Result<(), String> {
        let Member { field, ty, no_null, .. } = self.member;
        if self.is_null(row) {
            return no_null.map_or(Ok(()), |reason| Err(self.refuse(reason)));
        }
        if self.misfits.binary_search(&row).is_ok() {
            return Err(self.refuse(&format!("{} {}", show(&self.array, ty, row), leaves::complaint(&field.kind))));
        }
        match &self.values {
            _ if self.is_left_out(row) => {}
            Values::Bits(bits) => put::bits(field, bits[row], out),
            Values::Bytes(bytes) => put::bytes(field, bytes.value(row), out),
            Values::Json { texts, model, message, depth } => {
                put::nested(field, out, |out| from_json::write(model, *message, texts.value(row), *depth, out))
                    .map_err(|reason| self.refuse(&reason))?;
            }
            Values::Message(fields) => put::nested(field, out, |out| write_fields(fields, row, out))?,
            Values::Repeated(offsets, elements) => {
                let [start, end] = [row, row + 1].map(|at| (offsets[at] - offsets[0]) as usize);
                put::repeated(field, start..end, out, |at, out| elements.write(at, out))?;
            }
        }
        Ok(())
    }

    #[cold]
    fn refuse(&self, reason: &str) -> String {
        format!("column {}: {reason}", self.member.path)
    }
}
