//! A message type and all that it reaches, as plain data.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::StringViewArray;
use indexmap::IndexSet;
use osmia_records::wire::{self, Value};

use super::Descriptor;
use super::schema::{Pool, WELL_KNOWN};

/// A MessageSet's extensions may go beyond it.
const LAST_NUMBER: u32 = (1 << 29) - 1;

pub struct Model {
    /// The records' own type comes first.
    pub(super) messages: Vec<Message>,
    root: Descriptor,
    /// The types that an `Any` has held so far.
    packed: Mutex<HashMap<String, Arc<Model>>>,
}

#[derive(Clone)]
pub(super) struct Message {
    pub name: String,
    /// As declared, then extensions.
    pub fields: Vec<Field>,
    /// Numbers with their indexes in `fields`, sorted.
    by_number: Vec<(u32, usize)>,
    /// Their names in lower case.
    pub oneofs: Vec<String>,
    pub role: Role,
    /// It has the MessageSet wire format.
    pub is_set: bool,
}

/// What a message type stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    MapEntry,
    Timestamp,
    Duration,
    Wrapper,
    /// Struct, Value and ListValue.
    Json,
    Any,
}

#[derive(Clone)]
pub(super) struct Field {
    pub name: String,
    /// The name in lower case, followed by the number if another field has the same.
    pub column: String,
    pub number: u32,
    pub kind: Kind,
    pub repeated: bool,
    pub required: bool,
    pub is_extension: bool,
    /// It extends a MessageSet, and is written as one of its items.
    pub is_item: bool,
    /// How it is written. Both forms are read.
    pub packed: bool,
    pub has_presence: bool,
    /// Its index in [`Message::oneofs`].
    pub oneof: Option<usize>,
    pub default: Option<Constant>,
}

#[derive(Clone)]
pub(super) enum Kind {
    Number(Number),
    Enum(Arc<Enum>),
    /// Invalid UTF-8 is damage where `checked`, as in proto3.
    String {
        checked: bool,
    },
    Bytes,
    /// Indexes in [`Model::messages`].
    Message(usize),
    Group(usize),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Number {
    Bool,
    Int32,
    Int64,
    UInt32,
    UInt64,
    SInt32,
    SInt64,
    Fixed32,
    Fixed64,
    SFixed32,
    SFixed64,
    Float,
    Double,
}

pub(super) struct Enum {
    /// Sorted, with the first name of each number.
    pub values: Vec<(i32, String)>,
    /// The same names, as a column.
    pub names: StringViewArray,
    /// Aliases too.
    pub by_name: BTreeMap<String, i32>,
    /// A number that a closed enum doesn't list is an unknown field.
    pub closed: bool,
    pub first: i32,
    pub is_json_null: bool,
}

/// A value as the wire would hold it.
#[derive(Clone)]
pub(super) enum Constant {
    Bits(u64),
    Bytes(Vec<u8>),
}

impl Model {
    pub(super) fn new(pool: &Arc<Pool>, root: usize) -> Self {
        let (mut reached, mut messages) = (IndexSet::from([root]), Vec::new());
        while let Some(next) = reached.get_index(messages.len()) {
            let mut message = pool.messages[*next].clone();
            for field in &mut message.fields {
                if let Kind::Message(index) | Kind::Group(index) = &mut field.kind {
                    *index = reached.insert_full(*index).0;
                }
            }
            messages.push(message);
        }
        Self { messages, root: Descriptor(pool.clone(), root), packed: Mutex::default() }
    }

    pub fn descriptor(&self) -> Descriptor {
        self.root.clone()
    }

    pub fn name(&self) -> &str {
        &self.messages[0].name
    }

    /// The type that an `Any` names, if the schema has it. Nothing is fetched.
    pub(super) fn packed(&self, type_url: &str) -> Option<Arc<Self>> {
        let name = type_url.rsplit('/').next()?;
        let mut known = self.packed.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(name) {
            let model = |pool| Some(Arc::new(Self::new(pool, pool.find(name)?)));
            known.insert(name.to_owned(), model(&self.root.0).or_else(|| model(WELL_KNOWN.as_ref()?))?);
        }
        known.get(name).cloned()
    }

    /// Whether a table with no column list has this column.
    pub fn has_column(&self, name: &str) -> bool {
        self.messages[0].fields.iter().any(|field| field.column == name)
    }

    /// A top-level field that is not repeated, and yet comes more than once in the record.
    pub fn recurring_field(&self, record: &[u8]) -> Option<&str> {
        let mut seen = HashSet::new();
        let known = wire::fields(record, 0).flatten().filter_map(|(number, value)| {
            self.messages[0].field(number).filter(|field| !field.repeated && field.accepts(value.wire_type()))
        });
        known.map(|field| field.name.as_str()).find(|name| !seen.insert(*name))
    }

    /// Whether an occurrence counts as an unknown field, since a closed enum lacks its number. A map's whole entry
    /// goes with its value.
    #[inline]
    pub(super) fn disowns(&self, field: &Field, value: Value) -> bool {
        match (&field.kind, value) {
            (Kind::Enum(values), Value::Varint(bits)) => values.closed && values.index_of(bits as i32).is_none(),
            (Kind::Message(index), Value::Bytes(entry)) => match &self.messages[*index] {
                Message { role: Role::MapEntry, fields, .. } => {
                    fields.get(1).is_some_and(|field| field.is_closed_enum() && self.disowns_last(field, entry))
                }
                _ => false,
            },
            _ => false,
        }
    }

    pub(super) fn may_disown(&self, field: &Field) -> bool {
        let entry = self.message_of(field).filter(|message| message.role == Role::MapEntry);
        field.is_closed_enum() || entry.is_some_and(|entry| entry.fields.iter().any(Field::is_closed_enum))
    }

    fn disowns_last(&self, field: &Field, message: &[u8]) -> bool {
        let occurrences = wire::fields(message, 0).flatten();
        let last = occurrences.filter(|(number, value)| *number == field.number && value.wire_type() == 0).last();
        last.is_some_and(|(_, value)| self.disowns(field, value))
    }

    pub(super) fn message_of(&self, field: &Field) -> Option<&Message> {
        field.kind.message().map(|index| &self.messages[index])
    }
}

impl Message {
    pub fn new(
        name: &str,
        mut fields: Vec<Field>,
        oneofs: Vec<String>,
        is_entry: bool,
        is_set: bool,
    ) -> Result<Self, String> {
        if let Some(field) = fields.iter().find(|field| field.number == 0 || (field.number > LAST_NUMBER && !is_set)) {
            return Err(format!("the number of the field {name}.{} is not from 1 to {LAST_NUMBER}", field.name));
        }
        let mut by_number: Vec<_> = fields.iter().enumerate().map(|(index, field)| (field.number, index)).collect();
        by_number.sort_unstable();
        if let Some(twins) = by_number.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            return Err(format!("{name} has two fields of the number {}", twins[0].0));
        }
        let is_pair = matches!(
            fields.as_slice(),
            [key @ Field { number: 1, repeated: false, .. }, Field { number: 2, repeated: false, .. }]
                if key.kind.message().is_none()
        );
        if is_entry && !is_pair {
            return Err(format!("{name} is a map's entry, and so needs a scalar key and a value"));
        }
        tell_columns_apart(&mut fields);
        fields.iter_mut().for_each(|field| field.is_item = is_set && matches!(field.kind, Kind::Message(_)));
        let role = if is_entry { Role::MapEntry } else { role(name) };
        Ok(Self { name: name.to_owned(), fields, by_number, oneofs, role, is_set })
    }

    /// The indexes of the members of the oneof that has this column. It has none if a field has.
    pub fn oneof_called(&self, column: &str) -> Option<Vec<usize>> {
        let oneof = Some(self.oneofs.iter().position(|name| name == column)?);
        let members: Vec<_> = (0..self.fields.len()).filter(|at| self.fields[*at].oneof == oneof).collect();
        (!members.is_empty() && self.fields.iter().all(|field| field.column != column)).then_some(members)
    }

    pub fn index_of(&self, number: u32) -> Option<usize> {
        self.by_number.binary_search_by_key(&number, |(number, _)| *number).ok().map(|found| self.by_number[found].1)
    }

    pub fn field(&self, number: u32) -> Option<&Field> {
        self.index_of(number).map(|index| &self.fields[index])
    }
}

impl Field {
    /// Whether a run of values may come in one length-delimited field.
    pub fn is_packable(&self) -> bool {
        self.repeated && matches!(self.kind, Kind::Number(_) | Kind::Enum(_))
    }

    pub fn is_closed_enum(&self) -> bool {
        matches!(&self.kind, Kind::Enum(values) if values.closed)
    }

    /// An occurrence of any other wire type is an unknown field.
    pub fn accepts(&self, wire_type: u8) -> bool {
        wire_type == self.kind.wire_type() || (wire_type == 2 && self.is_packable())
    }

    /// The value of an absent scalar, where it is not NULL.
    pub fn default_or_zero(&self) -> Constant {
        self.default.clone().unwrap_or_else(|| match &self.kind {
            Kind::Enum(values) => Constant::Bits(values.first as u64),
            Kind::Number(_) => Constant::Bits(0),
            _ => Constant::Bytes(Vec::new()),
        })
    }
}

impl Kind {
    pub fn wire_type(&self) -> u8 {
        match self {
            Self::Number(Number::Fixed64 | Number::SFixed64 | Number::Double) => 1,
            Self::Number(Number::Fixed32 | Number::SFixed32 | Number::Float) => 5,
            Self::Number(_) | Self::Enum(_) => 0,
            Self::String { .. } | Self::Bytes | Self::Message(_) => 2,
            Self::Group(_) => 3,
        }
    }

    pub fn message(&self) -> Option<usize> {
        match self {
            Self::Message(index) | Self::Group(index) => Some(*index),
            _ => None,
        }
    }
}

impl Enum {
    #[inline]
    pub fn index_of(&self, number: i32) -> Option<usize> {
        match self.values.get(number as usize) {
            Some((dense, _)) if *dense == number => Some(number as usize),
            _ => self.values.binary_search_by_key(&number, |(number, _)| *number).ok(),
        }
    }
}

#[inline]
pub(super) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

#[inline]
pub(super) fn unzigzag(bits: u64) -> i64 {
    (bits >> 1) as i64 ^ -((bits & 1) as i64)
}

/// Adds its number to each column whose name is shared, and again while that gives the name that another field keeps.
fn tell_columns_apart(fields: &mut [Field]) {
    let mut uses = HashMap::<String, usize>::new();
    for field in fields.iter() {
        *uses.entry(field.column.clone()).or_default() += 1;
    }
    for field in fields.iter_mut().filter(|field| uses[&field.column] > 1) {
        let suffix = format!("_{}", field.number);
        field.column.push_str(&suffix);
        while uses.get(&field.column) == Some(&1) {
            field.column.push_str(&suffix);
        }
    }
}

fn role(name: &str) -> Role {
    match name.strip_prefix("google.protobuf.") {
        Some("Timestamp") => Role::Timestamp,
        Some("Any") => Role::Any,
        Some("Duration") => Role::Duration,
        Some("Struct" | "Value" | "ListValue") => Role::Json,
        Some(
            "DoubleValue" | "FloatValue" | "Int64Value" | "UInt64Value" | "Int32Value" | "UInt32Value" | "BoolValue"
            | "StringValue" | "BytesValue",
        ) => Role::Wrapper,
        _ => Role::Plain,
    }
}

#[cfg(test)]
mod tests {
    use crate::protobuf::schema::model_of;

    #[test]
    fn no_two_fields_share_a_column() {
        let source = "syntax = 'proto2';
            message M { optional int32 id = 1; optional int32 ID = 2; optional int32 id_2 = 3; }";
        let model = model_of(source).unwrap();
        let columns: Vec<_> = model.messages[0].fields.iter().map(|field| field.column.as_str()).collect();
        assert_eq!(columns, ["id_1", "id_2_2", "id_2"]);
    }
}
