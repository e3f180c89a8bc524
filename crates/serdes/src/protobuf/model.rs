//! A message type and all that it reaches, as plain data.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::StringViewArray;
use osmia_records::wire::{self, Value};
use prost_reflect::prost_types::FieldDescriptorProto;
use prost_reflect::prost_types::field_descriptor_proto::{Label, Type};
use prost_reflect::{self as reflect, EnumDescriptor, MessageDescriptor, Syntax};

pub struct Model {
    /// The records' own type comes first.
    pub(super) messages: Vec<Message>,
    root: MessageDescriptor,
    /// The types that an `Any` has held so far.
    packed: Mutex<HashMap<String, Arc<Model>>>,
}

pub(super) struct Message {
    pub name: String,
    /// As declared, then extensions.
    pub fields: Vec<Field>,
    /// Numbers with their indexes in `fields`, sorted.
    by_number: Vec<(u32, usize)>,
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
    /// How it is written. Both forms are read.
    pub packed: bool,
    pub has_presence: bool,
    pub oneof: Option<i32>,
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
    pub(super) fn new(root: &MessageDescriptor) -> Self {
        let mut builder = Builder::default();
        builder.message_index(root.clone());
        let mut messages = Vec::new();
        while let Some(descriptor) = builder.queue.get(messages.len()).cloned() {
            messages.push(builder.message(&descriptor));
        }
        Self { messages, root: root.clone(), packed: Mutex::default() }
    }

    pub fn descriptor(&self) -> super::Descriptor {
        super::Descriptor(self.root.clone())
    }

    pub fn name(&self) -> &str {
        &self.messages[0].name
    }

    /// The type that an `Any` names, if the schema has it. Nothing is fetched.
    pub(super) fn packed(&self, type_url: &str) -> Option<Arc<Self>> {
        let name = type_url.rsplit('/').next()?;
        let mut known = self.packed.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(name) {
            known.insert(name.to_owned(), Arc::new(Self::new(&self.root.parent_pool().get_message_by_name(name)?)));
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

#[derive(Default)]
struct Builder {
    queue: Vec<MessageDescriptor>,
    indexes: HashMap<String, usize>,
    enums: HashMap<String, Arc<Enum>>,
}

impl Builder {
    fn message_index(&mut self, message: MessageDescriptor) -> usize {
        *self.indexes.entry(message.full_name().to_owned()).or_insert_with(|| {
            self.queue.push(message);
            self.queue.len() - 1
        })
    }

    fn message(&mut self, message: &MessageDescriptor) -> Message {
        let own = message.descriptor_proto().field.iter().filter_map(|field| message.get_field(field.number() as u32));
        let own = own.map(|f| (f.field_descriptor_proto().clone(), f.kind(), f.parent_file(), f.default_value()));
        let extensions = message.extensions();
        let extensions =
            extensions.map(|e| (e.field_descriptor_proto().clone(), e.kind(), e.parent_file(), e.default_value()));
        let mut fields: Vec<_> = own
            .chain(extensions)
            .map(|(proto, kind, file, default)| self.field(&proto, kind, file.syntax(), default))
            .collect();
        tell_columns_apart(&mut fields);
        let mut by_number: Vec<_> = fields.iter().enumerate().map(|(index, field)| (field.number, index)).collect();
        by_number.sort_unstable();
        let is_set = message.descriptor_proto().options.as_ref().is_some_and(|it| it.message_set_wire_format());
        Message { name: message.full_name().to_owned(), fields, by_number, role: role(message), is_set }
    }

    fn field(
        &mut self,
        proto: &FieldDescriptorProto,
        kind: reflect::Kind,
        syntax: Syntax,
        default: reflect::Value,
    ) -> Field {
        let kind = self.kind(kind, proto.r#type() == Type::Group, syntax);
        let repeated = proto.label() == Label::Repeated;
        let explicit = syntax == Syntax::Proto2 || proto.oneof_index.is_some() || proto.extendee.is_some();
        let packed = proto.options.as_ref().and_then(|options| options.packed).unwrap_or(syntax == Syntax::Proto3);
        Field {
            name: proto.name().to_owned(),
            column: proto.name().to_lowercase(),
            number: proto.number() as u32,
            has_presence: !repeated && (explicit || kind.message().is_some()),
            repeated,
            required: proto.label() == Label::Required,
            packed: packed && repeated && matches!(kind, Kind::Number(_) | Kind::Enum(_)),
            oneof: proto.oneof_index,
            default: proto.default_value.as_ref().and_then(|_| constant(default, &kind)),
            kind,
        }
    }

    fn kind(&mut self, kind: reflect::Kind, is_group: bool, syntax: Syntax) -> Kind {
        Kind::Number(match kind {
            reflect::Kind::Double => Number::Double,
            reflect::Kind::Float => Number::Float,
            reflect::Kind::Int32 => Number::Int32,
            reflect::Kind::Int64 => Number::Int64,
            reflect::Kind::Uint32 => Number::UInt32,
            reflect::Kind::Uint64 => Number::UInt64,
            reflect::Kind::Sint32 => Number::SInt32,
            reflect::Kind::Sint64 => Number::SInt64,
            reflect::Kind::Fixed32 => Number::Fixed32,
            reflect::Kind::Fixed64 => Number::Fixed64,
            reflect::Kind::Sfixed32 => Number::SFixed32,
            reflect::Kind::Sfixed64 => Number::SFixed64,
            reflect::Kind::Bool => Number::Bool,
            reflect::Kind::String => return Kind::String { checked: syntax == Syntax::Proto3 },
            reflect::Kind::Bytes => return Kind::Bytes,
            reflect::Kind::Message(message) if is_group => return Kind::Group(self.message_index(message)),
            reflect::Kind::Message(message) => return Kind::Message(self.message_index(message)),
            reflect::Kind::Enum(values) => {
                let known = self.enums.entry(values.full_name().to_owned());
                return Kind::Enum(known.or_insert_with(|| Arc::new(enumeration(&values))).clone());
            }
        })
    }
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

fn enumeration(descriptor: &EnumDescriptor) -> Enum {
    let declared = &descriptor.enum_descriptor_proto().value;
    let mut values: Vec<_> = declared.iter().map(|value| (value.number(), value.name().to_owned())).collect();
    values.sort_by_key(|(number, _)| *number);
    values.dedup_by_key(|(number, _)| *number);
    Enum {
        names: StringViewArray::from_iter_values(values.iter().map(|(_, name)| name)),
        values,
        by_name: declared.iter().map(|value| (value.name().to_owned(), value.number())).collect(),
        closed: descriptor.parent_file().syntax() == Syntax::Proto2,
        first: declared.first().map_or(0, |value| value.number()),
        is_json_null: descriptor.full_name() == "google.protobuf.NullValue",
    }
}

fn role(message: &MessageDescriptor) -> Role {
    match message.full_name().strip_prefix("google.protobuf.") {
        _ if message.is_map_entry() => Role::MapEntry,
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

fn constant(value: reflect::Value, kind: &Kind) -> Option<Constant> {
    let signed: i64 = match value {
        reflect::Value::String(text) => return Some(Constant::Bytes(text.into_bytes())),
        reflect::Value::Bytes(bytes) => return Some(Constant::Bytes(bytes.to_vec())),
        reflect::Value::Bool(value) => value.into(),
        reflect::Value::I32(value) | reflect::Value::EnumNumber(value) => value.into(),
        reflect::Value::I64(value) => value,
        reflect::Value::U32(value) => value.into(),
        reflect::Value::U64(value) => value as i64,
        reflect::Value::F32(value) => value.to_bits().into(),
        reflect::Value::F64(value) => value.to_bits() as i64,
        _ => return None,
    };
    let is_zigzag = matches!(kind, Kind::Number(Number::SInt32 | Number::SInt64));
    Some(Constant::Bits(if is_zigzag { zigzag(signed) } else { signed as u64 }))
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
