//! As much of `descriptor.proto` as decides how records are read. prost-types has nothing of editions.

use prost::Message;

pub(super) const GROUP: i32 = 10;
pub(super) const MESSAGE: i32 = 11;
pub(super) const ENUM: i32 = 14;
/// From type 1 on.
pub(super) const TYPE_NAMES: [&str; 18] = [
    "double", "float", "int64", "uint64", "int32", "fixed64", "fixed32", "bool", "string", "", "", "bytes", "uint32",
    "", "sfixed32", "sfixed64", "sint32", "sint64",
];

pub(super) const OPTIONAL: i32 = 1;
pub(super) const REQUIRED: i32 = 2;
pub(super) const REPEATED: i32 = 3;

pub(super) const EDITION_2023: i32 = 1000;
pub(super) const EDITION_2024: i32 = 1001;

#[derive(Clone, Message)]
pub(super) struct FileSet {
    #[prost(message, repeated, tag = "1")]
    pub files: Vec<File>,
}

#[derive(Clone, Message)]
pub(super) struct File {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub package: String,
    #[prost(string, repeated, tag = "3")]
    pub imports: Vec<String>,
    #[prost(message, repeated, tag = "4")]
    pub messages: Vec<MessageDef>,
    #[prost(message, repeated, tag = "5")]
    pub enums: Vec<EnumDef>,
    #[prost(message, repeated, tag = "6")]
    pub services: Vec<ServiceDef>,
    #[prost(message, repeated, tag = "7")]
    pub extensions: Vec<FieldDef>,
    #[prost(message, required, tag = "8")]
    pub options: FileOptions,
    /// Indexes in `imports`.
    #[prost(int32, repeated, tag = "10")]
    pub public_imports: Vec<i32>,
    #[prost(string, tag = "12")]
    pub syntax: String,
    #[prost(int32, tag = "14")]
    pub edition: i32,
    #[prost(string, repeated, tag = "15")]
    pub option_imports: Vec<String>,
}

#[derive(Clone, Message)]
pub(super) struct FileOptions {
    /// protoc lets an option's text be any bytes.
    #[prost(bytes = "vec", optional, tag = "1")]
    pub java_package: Option<Vec<u8>>,
    #[prost(bytes = "vec", optional, tag = "8")]
    pub java_outer_classname: Option<Vec<u8>>,
    #[prost(bool, tag = "10")]
    pub java_multiple_files: bool,
    #[prost(message, required, tag = "50")]
    pub features: Features,
}

#[derive(Clone, Message)]
pub(super) struct MessageDef {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub fields: Vec<FieldDef>,
    #[prost(message, repeated, tag = "3")]
    pub messages: Vec<MessageDef>,
    #[prost(message, repeated, tag = "4")]
    pub enums: Vec<EnumDef>,
    #[prost(message, repeated, tag = "6")]
    pub extensions: Vec<FieldDef>,
    #[prost(message, required, tag = "7")]
    pub options: MessageOptions,
    #[prost(message, repeated, tag = "8")]
    pub oneofs: Vec<OneofDef>,
}

#[derive(Clone, Message)]
pub(super) struct MessageOptions {
    #[prost(bool, tag = "1")]
    pub is_set: bool,
    #[prost(bool, tag = "7")]
    pub is_map_entry: bool,
    #[prost(message, required, tag = "12")]
    pub features: Features,
}

#[derive(Clone, Message)]
pub(super) struct FieldDef {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, tag = "2")]
    pub extendee: String,
    #[prost(int32, tag = "3")]
    pub number: i32,
    #[prost(int32, tag = "4")]
    pub label: i32,
    /// 0 if only `type_name` tells.
    #[prost(int32, tag = "5")]
    pub kind: i32,
    #[prost(string, tag = "6")]
    pub type_name: String,
    /// As text. That of a `bytes` field has C's escapes.
    #[prost(bytes = "vec", optional, tag = "7")]
    pub default_text: Option<Vec<u8>>,
    #[prost(message, required, tag = "8")]
    pub options: FieldOptions,
    #[prost(int32, optional, tag = "9")]
    pub oneof: Option<i32>,
    /// Its oneof, if it has one, is only there to give it presence.
    #[prost(bool, tag = "17")]
    pub is_proto3_optional: bool,
}

#[derive(Clone, Message)]
pub(super) struct FieldOptions {
    #[prost(bool, optional, tag = "2")]
    pub packed: Option<bool>,
    #[prost(message, required, tag = "21")]
    pub features: Features,
}

#[derive(Clone, Message)]
pub(super) struct OneofDef {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, required, tag = "2")]
    pub options: OneofOptions,
}

#[derive(Clone, Message)]
pub(super) struct OneofOptions {
    #[prost(message, required, tag = "1")]
    pub features: Features,
}

#[derive(Clone, Message)]
pub(super) struct EnumDef {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(message, repeated, tag = "2")]
    pub values: Vec<ValueDef>,
    #[prost(message, required, tag = "3")]
    pub options: EnumOptions,
}

#[derive(Clone, Message)]
pub(super) struct EnumOptions {
    #[prost(message, required, tag = "7")]
    pub features: Features,
}

#[derive(Clone, Message)]
pub(super) struct ValueDef {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(int32, tag = "2")]
    pub number: i32,
}

#[derive(Clone, Message)]
pub(super) struct ServiceDef {
    #[prost(string, tag = "1")]
    pub name: String,
}

/// One that is 0 is inherited.
#[derive(Clone, Copy, Message)]
pub(super) struct Features {
    #[prost(int32, tag = "1")]
    pub presence: i32,
    #[prost(int32, tag = "2")]
    pub enums: i32,
    #[prost(int32, tag = "3")]
    pub lists: i32,
    #[prost(int32, tag = "4")]
    pub utf8: i32,
    #[prost(int32, tag = "5")]
    pub messages: i32,
}

impl Features {
    pub const EXPLICIT: i32 = 1;
    pub const IMPLICIT: i32 = 2;
    pub const LEGACY_REQUIRED: i32 = 3;
    pub const OPEN: i32 = 1;
    pub const CLOSED: i32 = 2;
    pub const PACKED: i32 = 1;
    pub const EXPANDED: i32 = 2;
    pub const VERIFY: i32 = 2;
    pub const NONE: i32 = 3;
    pub const LENGTH_PREFIXED: i32 = 1;
    pub const DELIMITED: i32 = 2;

    /// Editions 2023 and 2024 differ in nothing that bears on a record.
    pub fn of(file: &File) -> Result<Self, String> {
        let (presence, enums, lists, utf8) = match (file.syntax.as_str(), file.edition) {
            ("" | "proto2", _) => (Self::EXPLICIT, Self::CLOSED, Self::EXPANDED, Self::NONE),
            ("proto3", _) => (Self::IMPLICIT, Self::OPEN, Self::PACKED, Self::VERIFY),
            ("editions", EDITION_2023 | EDITION_2024) => (Self::EXPLICIT, Self::OPEN, Self::PACKED, Self::VERIFY),
            _ => return Err(format!("{} is none of proto2, proto3, edition 2023 and edition 2024", file.name)),
        };
        Ok(Self { presence, enums, lists, utf8, messages: Self::LENGTH_PREFIXED }.with(file.options.features))
    }

    /// With those that `inner` sets.
    pub fn with(self, inner: Self) -> Self {
        let pick = |outer, inner| if inner == 0 { outer } else { inner };
        Self {
            presence: pick(self.presence, inner.presence),
            enums: pick(self.enums, inner.enums),
            lists: pick(self.lists, inner.lists),
            utf8: pick(self.utf8, inner.utf8),
            messages: pick(self.messages, inner.messages),
        }
    }

    /// As source spells them.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let (feature, values): (_, &[_]) = match name {
            "field_presence" => (&mut self.presence, &["EXPLICIT", "IMPLICIT", "LEGACY_REQUIRED"]),
            "enum_type" => (&mut self.enums, &["OPEN", "CLOSED"]),
            "repeated_field_encoding" => (&mut self.lists, &["PACKED", "EXPANDED"]),
            "utf8_validation" => (&mut self.utf8, &["", "VERIFY", "NONE"]),
            "message_encoding" => (&mut self.messages, &["LENGTH_PREFIXED", "DELIMITED"]),
            "json_format" | "enforce_naming_style" | "default_symbol_visibility" | "enforce_proto_limits" => {
                return Ok(());
            }
            _ => return Err(format!("there is no feature {name}")),
        };
        let mut known = values.iter().zip(1..).filter(|(known, _)| !known.is_empty());
        let found = known.find(|(known, number)| **known == value || value.parse() == Ok(*number));
        *feature = found.ok_or_else(|| format!("the feature {name} has no value {value}"))?.1;
        Ok(())
    }
}
