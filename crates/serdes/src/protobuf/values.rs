//! Messages that are values in a column, and not a file's records.

use std::sync::Arc;

use arrow::array::{Array, ArrayBuilder, ArrayRef, AsArray, BinaryViewBuilder, BooleanArray, RecordBatch, StructArray};
use arrow::compute::{filter, is_not_null};
use arrow::datatypes::Fields;
use osmia_records::Block;
use osmia_types::{Clock, Column, HiveType, struct_fields};

use super::{Mapping, Model, ProtobufSerDe, columns};
use crate::{Decoder, Encoder, SerDe, Warnings};

/// Turns BINARY values, or those of an `Any`, into structs.
pub struct Unpacker {
    message: String,
    columns: Vec<Column>,
    fields: Fields,
    decoder: Arc<dyn Decoder>,
    /// A malformed value is NULL, and counted.
    skips: bool,
}

impl Unpacker {
    pub fn new(model: Model, ty: &HiveType, skips: bool, clock: Clock) -> Result<Self, String> {
        let any = [Column::new("type_url", HiveType::String), Column::new("value", HiveType::Binary)];
        if !matches!(ty, HiveType::Binary) && !matches!(ty, HiveType::Struct(fields) if *fields == any) {
            return Err(format!("takes a binary value or an Any, not {ty}"));
        }
        let message = model.name().to_owned();
        let serde = ProtobufSerDe::new(model, &[], Mapping::Osmia, clock.clone())?;
        let (decoder, fields) = (serde.decoder(&serde.columns)?, struct_fields(&serde.columns, &clock));
        Ok(Self { message, columns: serde.columns, fields, decoder, skips })
    }

    /// That of its results.
    pub fn ty(&self) -> HiveType {
        HiveType::Struct(self.columns.clone())
    }

    pub fn unpack(&self, values: &ArrayRef, warnings: &Warnings) -> Result<ArrayRef, String> {
        let mut messages = self.messages(values).ok_or("its argument has an unexpected type")?;
        if self.skips {
            let malformed = |message: &mut &[u8]| self.decoder.check(message).is_err();
            let count = messages.iter_mut().filter_map(|message| message.take_if(malformed)).count();
            warnings.add(|| format!("a value was not a {}, and from_protobuf gave NULL", self.message), count as u64);
        }
        let block = Block::of_each(messages.iter().map(|message| message.unwrap_or_default()));
        let arrays = self.decoder.decode(&block, warnings).map_err(|error| match error.is_damage {
            true => {
                format!("a value is not a {}: {}; SET osmia.on.error=skip makes it NULL", self.message, error.reason)
            }
            false => error.reason,
        })?;
        let nulls = messages.iter().map(Option::is_some).collect();
        let structs = StructArray::try_new_with_length(self.fields.clone(), arrays, Some(nulls), messages.len());
        Ok(Arc::new(structs.map_err(|error| error.to_string())?))
    }

    /// An `Any` that holds another type has none.
    fn messages<'a>(&self, values: &'a ArrayRef) -> Option<Vec<Option<&'a [u8]>>> {
        let Some(any) = values.as_struct_opt() else { return Some(values.as_binary_view_opt()?.iter().collect()) };
        let (urls, bytes) = (any.column(0).as_string_view_opt()?, any.column(1).as_binary_view_opt()?);
        let is_own = |url: Option<&str>| url.and_then(|url| url.rsplit('/').next()) == Some(&self.message);
        let held = urls.iter().zip(bytes).enumerate();
        Some(held.map(|(row, (url, bytes))| bytes.filter(|_| any.is_valid(row) && is_own(url))).collect())
    }
}

/// Turns structs into BINARY values, by their fields' names.
pub struct Packer {
    columns: Vec<Column>,
    encoder: Arc<dyn Encoder>,
}

impl Packer {
    pub fn new(model: Model, ty: &HiveType, clock: Clock) -> Result<Self, String> {
        let natural = HiveType::Struct(columns::derive(&model, &Mapping::Osmia, false).unwrap_or_default());
        let HiveType::Struct(columns) = without_voids(ty, &natural) else {
            return Err(format!("takes a struct, not {ty}"));
        };
        let serde = ProtobufSerDe { model: Arc::new(model), columns, mapping: Mapping::Osmia, clock };
        Ok(Self { encoder: serde.encoder()?, columns: serde.columns })
    }

    /// That which its argument must be cast to.
    pub fn ty(&self) -> HiveType {
        HiveType::Struct(self.columns.clone())
    }

    pub fn pack(&self, values: &ArrayRef) -> Result<ArrayRef, String> {
        let is_present: BooleanArray = is_not_null(values).map_err(|error| error.to_string())?;
        let present = filter(values, &is_present).map_err(|error| error.to_string())?;
        let present = present.as_struct_opt().ok_or("its argument has an unexpected type")?;
        let (mut messages, mut rows) = (BinaryViewBuilder::new(), is_present.values().set_indices());
        let pad = |messages: &mut BinaryViewBuilder, end: usize| {
            (messages.len()..end).for_each(|_| messages.append_null());
        };
        self.encoder.encode(&RecordBatch::from(present), &mut |message| {
            pad(&mut messages, rows.next().unwrap_or(0));
            messages.try_append_value(message).map_err(|error| error.to_string())
        })?;
        pad(&mut messages, values.len());
        Ok(Arc::new(messages.finish()))
    }
}

/// A bare NULL, as in `array()`, takes its field's type.
fn without_voids(ty: &HiveType, natural: &HiveType) -> HiveType {
    match (ty, natural) {
        (HiveType::Void, _) => natural.clone(),
        (HiveType::Array(own), HiveType::Array(natural)) => HiveType::array(without_voids(own, natural)),
        (HiveType::Map(key, value), HiveType::Map(natural_key, natural)) => {
            HiveType::map(without_voids(key, natural_key), without_voids(value, natural))
        }
        (HiveType::Struct(own), HiveType::Struct(natural)) => {
            let field = |Column { name, ty }: &Column| {
                let natural = natural.iter().find(|field| field.name == *name);
                Column::new(name, natural.map_or(ty.clone(), |natural| without_voids(ty, &natural.ty)))
            };
            HiveType::Struct(own.iter().map(field).collect())
        }
        _ => ty.clone(),
    }
}
