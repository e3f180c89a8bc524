//! Which Hive type a field has, and what it is when absent.

use osmia_records::wire::MAX_DEPTH;
use osmia_types::{Column, HiveType};

use super::model::{Constant, Field, Kind, Message, Model, Number, Role};

/// Types that refer to each other can expand to exponentially many struct fields.
const MAX_FIELDS: usize = 100_000;

/// Whose rules turn fields into columns. A table that names a Java SerDe keeps that SerDe's answers.
#[derive(Debug, Clone, PartialEq)]
pub enum Mapping {
    Osmia,
    /// The entry types in `proto.maptypes` are maps.
    Hive {
        map_types: Vec<String>,
    },
    ElephantBird,
}

impl Mapping {
    /// The Java SerDes see Google's types as plain messages.
    pub(super) fn role(&self, model: &Model, message: usize) -> Role {
        let message = &model.messages[message];
        match self {
            Self::Osmia => message.role,
            Self::Hive { map_types } if map_types.contains(&message.name) => Role::MapEntry,
            _ => Role::Plain,
        }
    }

    /// The Java SerDes read unsigned numbers as signed.
    pub(super) fn number(&self, number: Number) -> Number {
        match number {
            _ if *self == Self::Osmia => number,
            Number::UInt32 => Number::Int32,
            Number::UInt64 => Number::Int64,
            Number::Fixed32 => Number::SFixed32,
            Number::Fixed64 => Number::SFixed64,
            _ => number,
        }
    }

    /// The value of an absent scalar, or `None` for NULL.
    pub(super) fn absent(&self, field: &Field) -> Option<Constant> {
        match self {
            Self::Osmia if field.has_presence => field.default.clone(),
            Self::Osmia | Self::ElephantBird => Some(field.default_or_zero()),
            Self::Hive { .. } => None,
        }
    }
}

pub(super) fn scalar_type(kind: &Kind, mapping: &Mapping) -> HiveType {
    match kind {
        Kind::Number(number) => match mapping.number(*number) {
            Number::Bool => HiveType::Boolean,
            Number::Int32 | Number::SInt32 | Number::SFixed32 => HiveType::Int,
            Number::Int64 | Number::SInt64 | Number::SFixed64 | Number::UInt32 | Number::Fixed32 => HiveType::BigInt,
            Number::UInt64 | Number::Fixed64 => HiveType::Decimal(20, 0),
            Number::Float => HiveType::Float,
            Number::Double => HiveType::Double,
        },
        Kind::Bytes => HiveType::Binary,
        _ => HiveType::String,
    }
}

/// The columns of a table that declares none.
pub(super) fn derive(model: &Model, mapping: &Mapping, with_oneofs: bool) -> Result<Vec<Column>, String> {
    Deriver { model, mapping, with_oneofs, enclosing: Vec::new(), fields: 0 }.columns(0)
}

struct Deriver<'a> {
    model: &'a Model,
    mapping: &'a Mapping,
    with_oneofs: bool,
    enclosing: Vec<usize>,
    fields: usize,
}

impl Deriver<'_> {
    fn columns(&mut self, message: usize) -> Result<Vec<Column>, String> {
        let own @ Message { fields, oneofs, .. } = &self.model.messages[message];
        self.fields += fields.len();
        if self.fields > MAX_FIELDS || self.enclosing.len() > MAX_DEPTH {
            return Err(format!(
                "{} expands to more than {MAX_FIELDS} fields or {MAX_DEPTH} levels; list the columns that you need",
                self.model.name()
            ));
        }
        self.enclosing.push(message);
        let mut columns = Vec::new();
        for (at, field) in fields.iter().enumerate() {
            let opens = |oneof: &&String| self.with_oneofs && own.oneof_called(oneof).is_some_and(|all| all[0] == at);
            let oneof = field.oneof.map(|oneof| &oneofs[oneof]).filter(opens);
            columns.extend(oneof.map(|oneof| Column::new(oneof, HiveType::String)));
            columns.push(Column::new(&field.column, self.field(field)?));
        }
        self.enclosing.pop();
        Ok(columns)
    }

    fn field(&mut self, field: &Field) -> Result<HiveType, String> {
        let element = match field.kind.message() {
            None => scalar_type(&field.kind, self.mapping),
            Some(index) => match (self.mapping.role(self.model, index), self.model.messages[index].fields.as_slice()) {
                (Role::MapEntry, [key, value]) if field.repeated => {
                    return Ok(HiveType::map(self.field(key)?, self.field(value)?));
                }
                (Role::Timestamp, _) => HiveType::Timestamp,
                (Role::Wrapper, [value]) => scalar_type(&value.kind, self.mapping),
                (role, _) if role == Role::Json || self.enclosing.contains(&index) => HiveType::String,
                _ => HiveType::Struct(self.columns(index)?),
            },
        };
        Ok(if field.repeated { HiveType::array(element) } else { element })
    }
}
