//! Both sides' values in one form.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::datatypes::{
    DataType, Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type, TimestampNanosecondType,
};
use osmia_types::{Column, HiveType};
use prost_reflect::{DynamicMessage, FieldDescriptor, Kind, ReflectMessage, Value};

#[derive(Debug, PartialEq)]
pub enum Cell {
    Null,
    /// Floats by their bits.
    Number(i128),
    Bytes(Vec<u8>),
    /// A struct's fields, a list's elements, or a map's entries in key order.
    Many(Vec<Cell>),
    /// A message that we show as JSON.
    Json(Json),
}

#[derive(PartialEq)]
pub struct Json(DynamicMessage);

/// The library's own form never ends for a recursive type.
impl std::fmt::Debug for Json {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?}", serde_json::to_string(&self.0))
    }
}

/// Our JSON agrees if prost-reflect reads it back as a message with the same JSON of its own.
pub fn agree(ours: &Cell, theirs: &Cell) -> bool {
    match (ours, theirs) {
        (Cell::Bytes(text), Cell::Json(Json(message))) => {
            let read =
                DynamicMessage::deserialize(message.descriptor(), &mut serde_json::Deserializer::from_slice(text))
                    .unwrap();
            match (serde_json::to_value(&read), serde_json::to_value(message)) {
                (Ok(ours), Ok(theirs)) => ours == theirs,
                _ => false,
            }
        }
        (Cell::Many(ours), Cell::Many(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| agree(a, b))
        }
        _ => ours == theirs,
    }
}

pub fn from_array(array: &ArrayRef, row: usize) -> Cell {
    let all = |array: ArrayRef| (0..array.len()).map(|row| from_array(&array, row)).collect::<Vec<_>>();
    match array.data_type() {
        _ if array.is_null(row) => Cell::Null,
        DataType::Boolean => Cell::Number(array.as_boolean().value(row).into()),
        DataType::Int32 => Cell::Number(array.as_primitive::<Int32Type>().value(row).into()),
        DataType::Int64 => Cell::Number(array.as_primitive::<Int64Type>().value(row).into()),
        DataType::Decimal128(20, 0) => Cell::Number(array.as_primitive::<Decimal128Type>().value(row)),
        DataType::Float32 => Cell::Number(array.as_primitive::<Float32Type>().value(row).to_bits().into()),
        DataType::Float64 => Cell::Number(array.as_primitive::<Float64Type>().value(row).to_bits().into()),
        DataType::Timestamp(..) => Cell::Number(array.as_primitive::<TimestampNanosecondType>().value(row).into()),
        DataType::Utf8View => Cell::Bytes(array.as_string_view().value(row).into()),
        DataType::BinaryView => Cell::Bytes(array.as_binary_view().value(row).into()),
        DataType::Struct(_) => {
            Cell::Many(array.as_struct().columns().iter().map(|field| from_array(field, row)).collect())
        }
        DataType::List(_) => Cell::Many(all(array.as_list::<i32>().value(row))),
        DataType::Map(..) => sorted(all(std::sync::Arc::new(array.as_map().value(row)))),
        other => panic!("{other}"),
    }
}

fn sorted(mut entries: Vec<Cell>) -> Cell {
    entries.sort_by_key(|entry| if let Cell::Many(pair) = entry { format!("{:?}", pair[0]) } else { String::new() });
    Cell::Many(entries)
}

pub fn from_message(message: &DynamicMessage, column: &Column) -> Cell {
    let field = message.descriptor().get_field_by_name(&column.name).unwrap();
    if field.supports_presence() && !message.has_field(&field) && field.field_descriptor_proto().default_value.is_none()
    {
        return Cell::Null;
    }
    from_value(&message.get_field(&field), &field, &column.ty)
}

fn from_value(value: &Value, field: &FieldDescriptor, ty: &HiveType) -> Cell {
    match (value, ty) {
        (Value::List(elements), HiveType::Array(ty)) => {
            Cell::Many(elements.iter().map(|element| from_value(element, field, ty)).collect())
        }
        (Value::Map(entries), HiveType::Map(key_type, value_type)) => {
            let value_field = field.kind().as_message().unwrap().map_entry_value_field();
            let entry = |(key, value): (&prost_reflect::MapKey, _)| {
                Cell::Many(vec![
                    from_value(&key.clone().into(), field, key_type),
                    from_value(value, &value_field, value_type),
                ])
            };
            sorted(entries.iter().map(entry).collect())
        }
        (Value::Message(message), HiveType::Struct(fields)) => {
            Cell::Many(fields.iter().map(|field| from_message(message, field)).collect())
        }
        (Value::Message(message), HiveType::Timestamp) => {
            let time: prost_reflect::prost_types::Timestamp = message.transcode_to().unwrap();
            Cell::Number(i128::from(time.seconds) * 1_000_000_000 + i128::from(time.nanos))
        }
        (Value::Message(message), _) if message.descriptor().name().ends_with("Value") => {
            from_message(message, &Column::new("value", ty.clone()))
        }
        (Value::Message(message), _) => Cell::Json(Json(message.clone())),
        (Value::EnumNumber(number), _) => {
            let Kind::Enum(values) = field.kind() else { panic!("{field:?}") };
            Cell::Bytes(values.get_value(*number).map_or(number.to_string(), |value| value.name().to_owned()).into())
        }
        (Value::Bool(value), _) => Cell::Number((*value).into()),
        (Value::I32(value), _) => Cell::Number((*value).into()),
        (Value::I64(value), _) => Cell::Number((*value).into()),
        (Value::U32(value), _) => Cell::Number((*value).into()),
        (Value::U64(value), _) => Cell::Number((*value).into()),
        // Arrow orders NaNs by their bits, so a column holds only the one that is above every number.
        (Value::F32(value), _) if value.is_nan() => Cell::Number(f32::NAN.to_bits().into()),
        (Value::F64(value), _) if value.is_nan() => Cell::Number(f64::NAN.to_bits().into()),
        (Value::F32(value), _) => Cell::Number(value.to_bits().into()),
        (Value::F64(value), _) => Cell::Number(value.to_bits().into()),
        (Value::String(text), _) => Cell::Bytes(text.clone().into()),
        (Value::Bytes(bytes), _) => Cell::Bytes(bytes.to_vec()),
        other => panic!("{other:?}"),
    }
}
