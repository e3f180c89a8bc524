//! Messages as JSON: protobuf's own mapping, with the fields' names as declared.

use std::collections::BTreeMap;
use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::{DateTime, SecondsFormat};
use indexmap::IndexMap;
use osmia_records::wire::{self, MAX_DEPTH, Value};

use super::infer::as_text;
use super::model::{Constant, Field, Kind, Message, Model, Number, Role, unzigzag};
use super::verify::{Fault, FieldCounts, check_message};

pub(super) const NANOS_PER_SECOND: u32 = 1_000_000_000;
/// In an `Any`. The second holds a message that has a JSON form of its own.
pub(super) const TYPE_KEY: &str = "@type";
pub(super) const VALUE_KEY: &str = "value";

/// Appends a record. Fields that the schema lacks are shown by number.
pub fn write_json(model: &Model, record: &[u8], out: &mut Vec<u8>) -> Result<(), String> {
    write_message(model, 0, record, 0, true, out).map_err(|fault| fault.to_string())
}

pub(super) fn write_message(
    model: &Model,
    message: usize,
    bytes: &[u8],
    depth: usize,
    show_unknown: bool,
    out: &mut Vec<u8>,
) -> Result<(), Fault> {
    check_message(model, message, bytes, depth, &mut FieldCounts::default())?;
    Writer { model, out, show_unknown, depth }.message(&model.messages[message], &[bytes]);
    Ok(())
}

/// Appends a record with its fields by number, guessing what each length-delimited one holds.
pub fn write_json_without_schema(record: &[u8], out: &mut Vec<u8>) -> Result<(), String> {
    wire::check(record).map_err(|error| error.to_string())?;
    guess_message(record, 0, out);
    Ok(())
}

/// Writes messages that have been checked, so that it meets no error and no excess depth.
struct Writer<'a> {
    model: &'a Model,
    out: &'a mut Vec<u8>,
    show_unknown: bool,
    /// Of the message that it is in.
    depth: usize,
}

/// What remains of each field once oneofs have cleared each other, by its index; and the unknown fields, by number.
struct Occurrences<'a> {
    known: BTreeMap<usize, Vec<Value<'a>>>,
    unknown: IndexMap<u32, Vec<Value<'a>>>,
}

impl<'a> Occurrences<'a> {
    fn of(model: &Model, message: &Message, parts: &[&'a [u8]]) -> Self {
        let mut all = Self { known: BTreeMap::new(), unknown: IndexMap::new() };
        for (number, value) in
            parts.iter().flat_map(|part| wire::fields(part, 0)).flatten().map(|field| message.as_field(field))
        {
            let index = message.index_of(number).filter(|index| {
                message.fields[*index].accepts(value.wire_type()) && !model.disowns(&message.fields[*index], value)
            });
            let Some(index) = index else {
                all.unknown.entry(number).or_default().push(value);
                continue;
            };
            let field = &message.fields[index];
            if field.oneof.is_some() {
                all.known.retain(|other, _| *other == index || message.fields[*other].oneof != field.oneof);
            }
            let values = all.known.entry(index).or_default();
            match value {
                Value::Bytes(mut run) if field.is_packable() => {
                    let elements = std::iter::from_fn(|| wire::value(&mut run, 0, field.kind.wire_type(), 0).ok());
                    values.extend(elements.filter(|element| !model.disowns(field, *element)));
                }
                _ => values.push(value),
            }
        }
        all
    }

    fn get(&self, index: usize) -> &[Value<'a>] {
        self.known.get(&index).map_or(&[], Vec::as_slice)
    }
}

fn bits(value: &Value) -> u64 {
    match *value {
        Value::Varint(bits) | Value::Fixed64(bits) => bits,
        Value::Fixed32(bits) => bits.into(),
        _ => 0,
    }
}

fn bytes<'a>(value: &Value<'a>) -> &'a [u8] {
    match value {
        Value::Bytes(bytes) | Value::Group(bytes) => bytes,
        _ => &[],
    }
}

impl Writer<'_> {
    fn message(&mut self, message: &Message, parts: &[&[u8]]) {
        let all = Occurrences::of(self.model, message, parts);
        let [seconds, nanos] = [0, 1].map(|index| all.get(index).last().map_or(0, bits) as i64);
        // One whose fields break its type's rules has no text, and is shown as a plain message.
        let text = match message.role {
            Role::Timestamp => instant(seconds, nanos as i32),
            Role::Duration => duration(seconds, nanos as i32),
            _ => None,
        };
        let last = |index: usize| all.get(index).last().map_or(&[][..], bytes);
        if message.role == Role::Any && self.unpacked(last(0), last(1)).is_some() {
            return;
        }
        match (message.role, message.fields.as_slice(), text) {
            (_, _, Some(text)) => string(&text, self.out),
            (Role::Wrapper | Role::Json, [only], _) => self.field(only, all.get(0)),
            (Role::Json, ..) => match all.known.iter().next() {
                Some((index, values)) => self.field(&message.fields[*index], values),
                None => self.out.extend(b"null"),
            },
            _ => {
                self.out.push(b'{');
                for (index, values) in &all.known {
                    let field = &message.fields[*index];
                    let is_zero = |value: &Value| bits(value) == 0 && bytes(value).is_empty();
                    if values.last().is_some_and(|last| field.repeated || field.has_presence || !is_zero(last)) {
                        key(&field.name, self.out);
                        self.field(field, values);
                    }
                }
                if self.show_unknown {
                    guess_fields(&all.unknown, 0, self.out);
                }
                self.out.push(b'}');
            }
        }
    }

    /// `None` unless the schema has the type, and the bytes are a sound message of it.
    fn unpacked(&mut self, type_url: &[u8], value: &[u8]) -> Option<()> {
        let type_url = str::from_utf8(type_url).ok()?;
        let (model, mut json) = (self.model.packed(type_url)?, Vec::new());
        write_message(&model, 0, value, self.depth + 1, self.show_unknown, &mut json).ok()?;
        self.out.push(b'{');
        key(TYPE_KEY, self.out);
        string(type_url, self.out);
        match (model.messages[0].role, json.as_slice()) {
            (Role::Plain, [b'{', b'}']) => {}
            (Role::Plain, [b'{', fields @ .., b'}']) => self.out.extend([b",", fields].concat()),
            _ => {
                key(VALUE_KEY, self.out);
                self.out.extend(json);
            }
        }
        self.out.push(b'}');
        Some(())
    }

    fn field(&mut self, field: &Field, values: &[Value]) {
        match self.model.message_of(field) {
            Some(entry @ Message { role: Role::MapEntry, .. }) if field.repeated => self.map(entry, values),
            _ if field.repeated => {
                let Self { model, show_unknown, depth, .. } = *self;
                list(values, self.out, |value, out| {
                    Writer { model, out, show_unknown, depth }.singular(field, &[*value])
                });
            }
            _ => self.singular(field, values),
        }
    }

    fn map(&mut self, entry: &Message, entries: &[Value]) {
        let [key_field, value_field] = entry.fields.as_slice() else { return self.out.extend(b"{}") };
        let mut by_key = IndexMap::new();
        for entry in entries.iter().map(|value| Occurrences::of(self.model, entry, &[bytes(value)])) {
            let mut key = Vec::new();
            Writer { out: &mut key, ..*self }.singular(key_field, entry.get(0));
            by_key.insert(key, entry);
        }
        self.out.push(b'{');
        for (key, entry) in by_key {
            separate(self.out);
            let quote: &[u8] = if key.starts_with(b"\"") { b"" } else { b"\"" };
            self.out.extend([quote, &key, quote, b":"].concat());
            self.field(value_field, entry.get(1));
        }
        self.out.push(b'}');
    }

    fn singular(&mut self, field: &Field, values: &[Value]) {
        let default = field.default_or_zero();
        let (bits, last) = match (values.last(), &default) {
            (Some(value), _) => (bits(value), bytes(value)),
            (None, Constant::Bits(bits)) => (*bits, &[][..]),
            (None, Constant::Bytes(bytes)) => (0, bytes.as_slice()),
        };
        match &field.kind {
            Kind::Number(kind) => number(*kind, bits, self.out),
            Kind::Enum(values) if values.is_json_null => self.out.extend(b"null"),
            Kind::Enum(values) => match values.index_of(bits as i32) {
                Some(index) => string(&values.values[index].1, self.out),
                None => number(Number::Int32, bits, self.out),
            },
            Kind::String { .. } => string(&String::from_utf8_lossy(last), self.out),
            Kind::Bytes => string(&STANDARD.encode(last), self.out),
            Kind::Message(index) | Kind::Group(index) => {
                let mut inner = Writer { out: &mut *self.out, depth: self.depth + 1, ..*self };
                inner.message(&self.model.messages[*index], &values.iter().map(bytes).collect::<Vec<_>>());
            }
        }
    }
}

fn number(kind: Number, bits: u64, out: &mut Vec<u8>) {
    let real = if kind == Number::Float { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
    // Writing to a vector can't fail. 64-bit integers are quoted, since JSON's readers round them.
    let _ = match kind {
        Number::Bool => write!(out, "{}", bits != 0),
        Number::Int32 | Number::SFixed32 => write!(out, "{}", bits as i32),
        Number::SInt32 => write!(out, "{}", unzigzag(bits & 0xFFFF_FFFF)),
        Number::UInt32 | Number::Fixed32 => write!(out, "{}", bits as u32),
        Number::Int64 | Number::SFixed64 => write!(out, "\"{}\"", bits as i64),
        Number::SInt64 => write!(out, "\"{}\"", unzigzag(bits)),
        Number::UInt64 | Number::Fixed64 => write!(out, "\"{bits}\""),
        _ if real.is_nan() => write!(out, "\"NaN\""),
        _ if real.is_infinite() => write!(out, "\"{}Infinity\"", if real < 0.0 { "-" } else { "" }),
        _ if real.fract() == 0.0 && real.abs() < 1e15 => write!(out, "{real}"),
        Number::Float => write!(out, "{:?}", real as f32),
        Number::Double => write!(out, "{real:?}"),
    };
}

fn instant(seconds: i64, nanos: i32) -> Option<String> {
    // chrono would take more for a leap second.
    let nanos = u32::try_from(nanos).ok().filter(|nanos| *nanos < NANOS_PER_SECOND)?;
    Some(DateTime::from_timestamp(seconds, nanos)?.to_rfc3339_opts(SecondsFormat::AutoSi, true))
}

fn duration(seconds: i64, nanos: i32) -> Option<String> {
    let signs_differ = seconds.signum() * i64::from(nanos.signum()) < 0;
    if signs_differ || nanos.unsigned_abs() >= NANOS_PER_SECOND {
        return None;
    }
    let sign = if seconds < 0 || nanos < 0 { "-" } else { "" };
    let fraction = format!(".{:09}", nanos.unsigned_abs());
    Some(format!("{sign}{}{}s", seconds.unsigned_abs(), fraction.trim_end_matches("000").trim_end_matches('.')))
}

fn string(text: &str, out: &mut Vec<u8>) {
    let _ = serde_json::to_writer(out, text);
}

fn separate(out: &mut Vec<u8>) {
    if !matches!(out.last(), Some(b'{' | b'[')) {
        out.push(b',');
    }
}

fn key(name: &str, out: &mut Vec<u8>) {
    separate(out);
    string(name, out);
    out.push(b':');
}

fn list(values: &[Value], out: &mut Vec<u8>, mut write: impl FnMut(&Value, &mut Vec<u8>)) {
    out.push(b'[');
    for value in values {
        separate(out);
        write(value, out);
    }
    out.push(b']');
}

fn guess_message(message: &[u8], depth: usize, out: &mut Vec<u8>) {
    let mut fields = IndexMap::<_, Vec<_>>::new();
    wire::fields(message, 0).flatten().for_each(|(number, value)| fields.entry(number).or_default().push(value));
    out.push(b'{');
    guess_fields(&fields, depth, out);
    out.push(b'}');
}

fn guess_fields(fields: &IndexMap<u32, Vec<Value>>, depth: usize, out: &mut Vec<u8>) {
    for (number, values) in fields {
        key(&number.to_string(), out);
        match values.as_slice() {
            [only] => guess_value(only, depth, out),
            several => list(several, out, |value, out| guess_value(value, depth, out)),
        }
    }
}

/// Readable text is a string; else what parses is a message; else it is `{"hex": …}`.
fn guess_value(value: &Value, depth: usize, out: &mut Vec<u8>) {
    let body = bytes(value);
    let is_message = || depth < MAX_DEPTH && wire::check(body).is_ok();
    let _ = match (value, as_text(body)) {
        (Value::Varint(bits), _) => write!(out, "{}", *bits as i64),
        (Value::Fixed64(_) | Value::Fixed32(_), _) => write!(out, "{}", bits(value)),
        (Value::Bytes(_), Some(text)) => return string(text, out),
        _ if is_message() => return guess_message(body, depth + 1, out),
        _ => write!(out, "{{\"hex\":\"{}\"}}", body.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
    };
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protobuf::schema::model_of;

    #[test]
    fn only_a_valid_time_is_shown_as_text() {
        let source = "syntax = 'proto3';
            import 'google/protobuf/duration.proto'; import 'google/protobuf/timestamp.proto';
            message M { google.protobuf.Duration d = 1; google.protobuf.Timestamp t = 2; }";
        let model = model_of(source).unwrap();
        let cases: [(u8, i64, i64, &str); 8] = [
            (1, -1, -500_000_000, r#"{"d":"-1.500s"}"#),
            (1, 0, -1, r#"{"d":"-0.000000001s"}"#),
            (1, 1, -500_000_000, r#"{"d":{"seconds":"1","nanos":-500000000}}"#),
            (1, -1, 5, r#"{"d":{"seconds":"-1","nanos":5}}"#),
            (1, 0, 1_500_000_000, r#"{"d":{"nanos":1500000000}}"#),
            (2, 59, 500_000_000, r#"{"t":"1970-01-01T00:00:59.500Z"}"#),
            (2, 59, 1_500_000_000, r#"{"t":{"seconds":"59","nanos":1500000000}}"#),
            (2, 5, -1, r#"{"t":{"seconds":"5","nanos":-1}}"#),
        ];
        for (field, seconds, nanos, json) in cases {
            let mut time = Vec::new();
            for (tag, value) in [(0x08, seconds), (0x10, nanos)] {
                time.push(tag);
                wire::write_varint(value as u64, &mut time);
            }
            let record = [vec![field << 3 | 2, time.len() as u8], time].concat();
            let mut out = Vec::new();
            write_json(&model, &record, &mut out).unwrap();
            assert_eq!(String::from_utf8(out).unwrap(), json);
        }
    }
}
