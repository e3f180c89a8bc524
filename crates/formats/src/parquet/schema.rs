//! A file's schema: as the library is told of it, and as a table's columns are matched with it.

use std::sync::Arc;

use arrow::datatypes::{DataType, Field, FieldRef, Fields};
use osmia_types::HiveType;
use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::errors::ParquetError;
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, Type, TypePtr};

use super::eras::Eras;
use crate::columnar::times::Era;
use crate::columnar::{Cause, Leaf, Reading, Stored};

/// The same leaves at the same levels, in forms that the library reads whatever they hold.
pub(super) fn for_the_library(ty: &TypePtr) -> Result<TypePtr, ParquetError> {
    let (info, name) = (ty.get_basic_info(), ty.name());
    let Type::GroupType { fields, .. } = ty.as_ref() else {
        // The library refuses a string that is not UTF-8.
        let bytes =
            || Type::primitive_type_builder(name, Physical::BYTE_ARRAY).with_repetition(info.repetition()).build();
        return if is_text(ty) { bytes().map(Arc::new) } else { Ok(with_raw_int96(ty)) };
    };
    let fields = fields.iter().map(for_the_library).collect::<Result<_, _>>()?;
    let group = |name, repetition| Type::group_type_builder(name).with_repetition(repetition);
    if info.converted_type() == ConvertedType::MAP && info.has_repetition() && info.repetition() == Repetition::REPEATED
    {
        // A list's element in the older layout. The library takes it only in the newer, which adds no level.
        let map = group("element", Repetition::REQUIRED).with_converted_type(ConvertedType::MAP).with_fields(fields);
        return group("list", Repetition::REPEATED).with_fields(vec![Arc::new(map.build()?)]).build().map(Arc::new);
    }
    Ok(Arc::new(Type::GroupType { basic_info: info.clone(), fields }))
}

pub(super) fn is_text(leaf: &Type) -> bool {
    matches!(leaf.get_basic_info().converted_type(), ConvertedType::UTF8 | ConvertedType::JSON | ConvertedType::ENUM)
        && leaf.get_physical_type() == Physical::BYTE_ARRAY
}

/// The library wraps an INT96 outside the years 1677 to 2262. Twelve plain bytes are encoded alike, and lose nothing.
pub(super) fn with_raw_int96(ty: &TypePtr) -> TypePtr {
    match ty.as_ref() {
        Type::GroupType { basic_info, fields } => Arc::new(Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(with_raw_int96).collect(),
        }),
        Type::PrimitiveType { basic_info, physical_type: Physical::INT96, .. } => Arc::new(Type::PrimitiveType {
            basic_info: basic_info.clone(),
            physical_type: Physical::FIXED_LEN_BYTE_ARRAY,
            type_length: 12,
            scale: -1,
            precision: -1,
        }),
        Type::PrimitiveType { .. } => ty.clone(),
    }
}

/// Reading straight into views saves a copy of each value.
pub(super) fn as_view(field: &FieldRef) -> Field {
    let field = field.as_ref().clone();
    match field.data_type() {
        DataType::Binary => field.with_data_type(DataType::BinaryView),
        _ => field,
    }
}

/// Walks the library's reading of a schema, which has settled the legacy list and map layouts, in step with the file's
/// leaves.
pub(super) struct Leaves<'a> {
    pub schema: &'a SchemaDescriptor,
    pub eras: Eras,
    pub next: usize,
}

impl Leaves<'_> {
    pub fn fields(&mut self, fields: &Fields) -> Result<Vec<(String, Stored)>, Cause> {
        fields.iter().map(|field| Ok((field.name().clone(), self.stored(field.data_type())?))).collect()
    }

    fn stored(&mut self, data_type: &DataType) -> Result<Stored, Cause> {
        const MALFORMED: &str = "its schema is malformed";
        Ok(match data_type {
            DataType::Struct(fields) => Stored::Struct(self.fields(fields)?),
            DataType::List(element) => Stored::Array(Box::new(self.stored(element.data_type())?)),
            DataType::Map(entries, _) => {
                let DataType::Struct(entry) = entries.data_type() else { return Err(MALFORMED.into()) };
                let [key, value] = &entry[..] else { return Err(MALFORMED.into()) };
                Stored::Map(Box::new(self.stored(key.data_type())?), Box::new(self.stored(value.data_type())?))
            }
            _ => {
                let index = self.next;
                self.next += 1;
                let column = self.schema.columns().get(index).ok_or(MALFORMED)?;
                let (ty, reading) = (
                    hive_type(data_type, column),
                    match data_type {
                        _ if column.physical_type() == Physical::INT96 => Reading::Time(self.eras.int96),
                        DataType::Timestamp(_, None) => Reading::Time(Era::WALL),
                        DataType::Timestamp(..) | DataType::Date32 => Reading::Time(self.eras.plain),
                        _ => Reading::Plain,
                    },
                );
                Stored::Leaf(Leaf { index, ty, reading })
            }
        })
    }
}

fn hive_type(data_type: &DataType, column: &ColumnDescriptor) -> Option<HiveType> {
    Some(match data_type {
        _ if column.physical_type() == Physical::INT96 => HiveType::Timestamp,
        DataType::Null => HiveType::Void,
        DataType::Boolean => HiveType::Boolean,
        DataType::Int8 => HiveType::TinyInt,
        DataType::Int16 | DataType::UInt8 => HiveType::SmallInt,
        DataType::Int32 | DataType::UInt16 | DataType::Time32(_) => HiveType::Int,
        DataType::Int64 | DataType::UInt32 | DataType::Time64(_) => HiveType::BigInt,
        DataType::UInt64 => HiveType::Decimal(20, 0),
        DataType::Float16 | DataType::Float32 => HiveType::Float,
        DataType::Float64 => HiveType::Double,
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            HiveType::Decimal((*precision).min(38), u8::try_from(*scale).ok()?.min(38))
        }
        _ if is_text(column.self_type()) => HiveType::String,
        DataType::Binary | DataType::FixedSizeBinary(_) => HiveType::Binary,
        DataType::Date32 => HiveType::Date,
        DataType::Timestamp(..) => HiveType::Timestamp,
        _ => return None,
    })
}
