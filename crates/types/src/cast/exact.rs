//! Conversion to a column's declared type. Unlike CAST, it loses nothing but the last digits of a fraction.

use arrow::array::{Array, ArrayRef, AsArray, UInt32Array};
use arrow::compute::kernels::cmp::distinct;
use arrow::compute::take;
use arrow::datatypes::Float32Type;

use super::cast;
use crate::print::{Printer, Style};
use crate::{Clock, HiveType};

pub fn convertible(from: &HiveType, to: &HiveType) -> bool {
    match (from, to) {
        _ if from == to => true,
        (HiveType::Void, _) => true,
        (HiveType::Array(from), HiveType::Array(to)) => convertible(from, to),
        (HiveType::Map(from_key, from), HiveType::Map(to_key, to)) => {
            convertible(from_key, to_key) && convertible(from, to)
        }
        (HiveType::Struct(from), HiveType::Struct(to)) => {
            from.len() == to.len() && from.iter().zip(to).all(|(from, to)| convertible(&from.ty, &to.ty))
        }
        _ if !from.is_primitive() || *from == HiveType::Binary => false,
        _ if to.is_text() => true,
        _ if from.is_text() => to.is_numeric() || matches!(to, HiveType::Date | HiveType::Timestamp | HiveType::Binary),
        (HiveType::Timestamp, HiveType::Date) | (HiveType::Date, HiveType::Timestamp) => true,
        (HiveType::Boolean, _) => to.is_integer(),
        _ => from.is_numeric() && to.is_numeric(),
    }
}

/// The converted values; or the first row that doesn't fit, and why.
pub fn convert(values: ArrayRef, from: &HiveType, to: &HiveType, clock: &Clock) -> Result<ArrayRef, (usize, String)> {
    if from == to {
        return Ok(values);
    }
    let cast = |values: &ArrayRef, from, to| cast(values, from, to, clock).map_err(|error| (0, error.to_string()));
    let converted = cast(&values, from, to)?;
    if *from == HiveType::Void || !from.is_primitive() {
        return check_parts(&values, from, to, clock).map(|()| converted);
    }
    // A type in which the value must be the same before and after.
    let witness = match to {
        HiveType::Varchar(_) | HiveType::Char(_) => Some(&HiveType::String),
        HiveType::String => None,
        HiveType::BigInt if from.is_integer() => None,
        _ if from.is_integer() || matches!(from, HiveType::Decimal(_, 0)) => Some(from),
        _ => to.is_integer().then_some(&HiveType::Decimal(38, 18)),
    };
    let changed = match witness {
        Some(witness) => distinct(&cast(&values, from, witness)?, &cast(&converted, to, witness)?).ok(),
        None => None,
    };
    let is_unchanged =
        converted.null_count() == values.null_count() && !changed.as_ref().is_some_and(|it| it.has_true());
    if is_unchanged && *to != HiveType::Float {
        return Ok(converted);
    }
    let texts = values.as_string_view_opt();
    let overflowed =
        |row| converted.as_primitive_opt::<Float32Type>().is_some_and(|floats| floats.value(row).is_infinite());
    let is_misfit = |row: &usize| {
        let row = *row;
        // proto3 can't tell an empty string from an absent one.
        let is_absent = values.is_null(row) || texts.is_some_and(|texts| texts.value(row).is_empty());
        let was_infinite = || show(&values, from, row).ends_with("Infinity");
        !is_absent
            && (converted.is_null(row)
                || changed.as_ref().is_some_and(|changed| changed.value(row))
                || (overflowed(row) && !was_infinite()))
    };
    match (0..values.len()).find(is_misfit) {
        Some(row) => Err((row, format!("{} does not fit {to}", show(&values, from, row)))),
        None => Ok(converted),
    }
}

/// Checks the values inside arrays, maps and structs, leaving out any that lie under a NULL.
fn check_parts(values: &ArrayRef, from: &HiveType, to: &HiveType, clock: &Clock) -> Result<(), (usize, String)> {
    let rows =
        UInt32Array::from_iter_values((0..values.len()).filter(|row| values.is_valid(*row)).map(|row| row as u32));
    let values = take(values, &rows, None).map_err(|error| (0, error.to_string()))?;
    let parts: Vec<_> = match (from, to) {
        (HiveType::Array(from), HiveType::Array(to)) => {
            Vec::from_iter(values.as_list_opt::<i32>().map(|list| (list.values(), &**from, &**to)))
        }
        (HiveType::Map(from_key, from), HiveType::Map(to_key, to)) => {
            let maps = values.as_map_opt().into_iter();
            maps.flat_map(|map| [(map.keys(), &**from_key, &**to_key), (map.values(), from, to)]).collect()
        }
        (HiveType::Struct(from), HiveType::Struct(to)) => {
            let fields = values.as_struct_opt().into_iter().flat_map(|fields| fields.columns());
            fields.zip(from.iter().zip(to)).map(|(field, (from, to))| (field, &from.ty, &to.ty)).collect()
        }
        _ => Vec::new(),
    };
    parts.into_iter().try_for_each(|(part, from, to)| convert(part.clone(), from, to, clock).map(drop))
}

/// "the value …", for a message.
pub fn show(values: &ArrayRef, ty: &HiveType, row: usize) -> String {
    let mut text = Vec::new();
    if let Ok(printer) = Printer::new(values, ty, Style::Hive) {
        printer.write(row, &mut text);
    }
    format!("the value {:.60}", String::from_utf8_lossy(&text))
}
