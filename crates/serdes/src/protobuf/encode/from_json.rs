//! Messages from JSON text: the inverse of `json`. Numbers are read from their own digits, and maps keep their order.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chrono::{DateTime, Utc};
use osmia_records::wire::MAX_DEPTH;
use osmia_types::did_you_mean;
use serde_json::value::RawValue;

use super::leaves::{complaint, of_text};
use super::put;
use crate::protobuf::json::{NANOS_PER_SECOND, TYPE_KEY, VALUE_KEY};
use crate::protobuf::model::{Field, Kind, Message, Model, Role};

type Written = Result<(), String>;

/// Appends the fields of a message that lies `depth` levels inside its record.
pub(super) fn write(model: &Model, message: usize, text: &str, depth: usize, out: &mut Vec<u8>) -> Written {
    let json: &RawValue = serde_json::from_str(text).map_err(|error| format!("the text is not JSON: {error}"))?;
    Writer { model, depth }.message(&model.messages[message], json.get(), out)
}

/// Takes text that is known to be one JSON value, with no blanks around it.
#[derive(Clone, Copy)]
struct Writer<'a> {
    model: &'a Model,
    depth: usize,
}

impl Writer<'_> {
    fn message(self, message: &Message, json: &str, out: &mut Vec<u8>) -> Written {
        if self.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let misfit = || format!("{json:.60} is not a {}", message.name);
        match (message.role, message.fields.as_slice()) {
            (Role::Timestamp | Role::Duration, [seconds, nanos]) if json.starts_with('"') => {
                let parse = if message.role == Role::Timestamp { instant } else { duration };
                let parts = string(json).and_then(|text| parse(&text)).ok_or_else(misfit)?;
                for (field, value) in [seconds, nanos].into_iter().zip(parts).filter(|(_, value)| *value != 0) {
                    put::bits(field, value as u64, out);
                }
                Ok(())
            }
            (Role::Wrapper | Role::Json, [only]) => self.field(only, json, out),
            (Role::Json, [null, number, text, boolean, object, list]) => {
                let member = match json.bytes().next() {
                    Some(b'n') => null,
                    Some(b'"') => text,
                    Some(b't' | b'f') => boolean,
                    Some(b'{') => object,
                    Some(b'[') => list,
                    _ => number,
                };
                self.field(member, json, out)
            }
            (Role::Any, [type_url, value]) => {
                let mut entries = entries(json).ok_or_else(misfit)?;
                let Some((_, url)) = entries.extract_if(.., |(key, _)| key == TYPE_KEY).next() else {
                    return self.fields(message, entries, out);
                };
                let url = string(url).ok_or_else(misfit)?;
                put::bytes(type_url, url.as_bytes(), out);
                put::nested(value, out, |out| self.packed(&url, entries, out))
            }
            _ => self.fields(message, entries(json).ok_or_else(misfit)?, out),
        }
    }

    /// The message inside an `Any`, from the keys beside its type.
    fn packed(self, type_url: &str, entries: Vec<(String, &str)>, out: &mut Vec<u8>) -> Written {
        let model = self.model.packed(type_url).ok_or_else(|| format!("the schema lacks the type {type_url:.200}"))?;
        let (inner, message) = (Writer { model: &model, depth: self.depth + 1 }, &model.messages[0]);
        match entries.as_slice() {
            _ if inner.depth > MAX_DEPTH => Err(too_deep()),
            _ if message.role == Role::Plain => inner.fields(message, entries, out),
            [(key, json)] if key == VALUE_KEY => inner.message(message, json, out),
            _ => Err(format!("an Any that holds a {} has just the keys {TYPE_KEY} and {VALUE_KEY}", message.name)),
        }
    }

    fn fields(self, message: &Message, entries: Vec<(String, &str)>, out: &mut Vec<u8>) -> Written {
        let mut given = Vec::<(&Field, &str)>::new();
        for (key, json) in entries {
            let field = field_named(message, &key)?;
            if json == "null" && !self.holds_null(field) {
                continue;
            }
            let clashes =
                |other: &Field| other.number == field.number || (field.oneof.is_some() && other.oneof == field.oneof);
            if let Some((other, _)) = given.iter().find(|(other, _)| clashes(other)) {
                let why = if other.number == field.number { "are the same field" } else { "are in one oneof" };
                return Err(format!("the JSON has both {} and {key}, which {why}", other.name));
            }
            given.push((field, json));
        }
        let is_missing = |field: &&Field| field.required && given.iter().all(|(other, _)| other.number != field.number);
        if let Some(missing) = message.fields.iter().find(is_missing) {
            return Err(format!("the JSON lacks {}, which {} requires", missing.name, message.name));
        }
        given.sort_by_key(|(field, _)| field.number);
        given.into_iter().try_for_each(|(field, json)| self.field(field, json, out))
    }

    /// Whether `null` is a value of this field, and not its absence.
    fn holds_null(self, field: &Field) -> bool {
        let is_value = |message: &Message| message.role == Role::Json && message.fields.len() > 1;
        let is_null_value = matches!(&field.kind, Kind::Enum(values) if values.is_json_null);
        !field.repeated && (is_null_value || self.model.message_of(field).is_some_and(is_value))
    }

    fn field(self, field: &Field, json: &str, out: &mut Vec<u8>) -> Written {
        let misfit = |shape: &str| format!("in field {}, {json:.60} is not a JSON {shape}", field.name);
        match self.model.message_of(field).map(|message| (message.role, message.fields.as_slice())) {
            Some((Role::MapEntry, [key_field, value_field])) if field.repeated => {
                let inner = Self { depth: self.depth + 1, ..self };
                let entries = entries(json).ok_or_else(|| misfit("object"))?;
                put::repeated(field, entries.into_iter(), out, |(key, json), out| {
                    if inner.depth > MAX_DEPTH {
                        return Err(too_deep());
                    }
                    put::nested(field, out, |out| {
                        scalar(key_field, &key, true, out)?;
                        inner.single(value_field, json, true, out)
                    })
                })
            }
            _ if field.repeated => {
                let items: Vec<&RawValue> = serde_json::from_str(json).map_err(|_| misfit("array"))?;
                put::repeated(field, items.into_iter(), out, |item, out| self.single(field, item.get(), true, out))
            }
            _ => self.single(field, json, field.has_presence, out),
        }
    }

    fn single(self, field: &Field, json: &str, keeps_zero: bool, out: &mut Vec<u8>) -> Written {
        if let Some(message) = self.model.message_of(field) {
            return put::nested(field, out, |out| Self { depth: self.depth + 1, ..self }.message(message, json, out));
        }
        match (&field.kind, string(json)) {
            (_, Some(text)) => scalar(field, &text, keeps_zero, out),
            (Kind::Enum(values), _) if values.is_json_null && json == "null" => scalar(field, "0", keeps_zero, out),
            (Kind::Number(_) | Kind::Enum(_), _) if json != "null" => scalar(field, json, keeps_zero, out),
            _ => Err(format!("field {} can't hold {json:.60}", field.name)),
        }
    }
}

fn scalar(field: &Field, text: &str, keeps_zero: bool, out: &mut Vec<u8>) -> Written {
    let misfit = || format!("in field {}, the value {text:.60} {}", field.name, complaint(&field.kind));
    match field.kind {
        Kind::String { .. } | Kind::Bytes if text.is_empty() && !keeps_zero => {}
        Kind::String { .. } => put::bytes(field, text.as_bytes(), out),
        Kind::Bytes => put::bytes(field, &STANDARD.decode(text).map_err(|_| misfit())?, out),
        _ => {
            let bits = of_text(&field.kind, text).ok_or_else(misfit)?;
            if keeps_zero || bits != 0 {
                put::bits(field, bits, out);
            }
        }
    }
    Ok(())
}

fn too_deep() -> String {
    format!("the JSON is nested deeper than the limit of {MAX_DEPTH} messages")
}

/// By its name as declared, or else in another style, such as the `lowerCamelCase` of other programs.
fn field_named<'a>(message: &'a Message, key: &str) -> Result<&'a Field, String> {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| *byte != b'_').map(|byte| byte.to_ascii_lowercase())
    }
    let is_exact = message.fields.iter().any(|field| field.name == key);
    let is_meant = |field: &&Field| if is_exact { field.name == key } else { letters(&field.name).eq(letters(key)) };
    let mut meant = message.fields.iter().filter(is_meant);
    match (meant.next(), meant.next()) {
        (Some(field), None) => Ok(field),
        (Some(_), Some(_)) => Err(format!("the key {key} could be either of two fields of {}", message.name)),
        (None, _) => {
            let near = did_you_mean(key, message.fields.iter().map(|field| &field.name));
            Err(format!("{} has no field {key:.60}{near}", message.name))
        }
    }
}

fn string(json: &str) -> Option<String> {
    json.starts_with('"').then(|| serde_json::from_str(json).ok()).flatten()
}

/// An object's keys and values, in their order. The last of two equal keys wins.
fn entries(json: &str) -> Option<Vec<(String, &str)>> {
    let by_key: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
    let mut entries: Vec<_> = by_key.into_iter().map(|(key, value)| (key, value.get())).collect();
    // Each value is a slice of the text, so its address gives its place.
    entries.sort_by_key(|(_, value)| value.as_ptr());
    Some(entries)
}

/// Seconds and nanoseconds. A Timestamp can't hold a leap second.
fn instant(text: &str) -> Option<[i64; 2]> {
    let time: DateTime<Utc> = text.parse().ok()?;
    let nanos = time.timestamp_subsec_nanos();
    (nanos < NANOS_PER_SECOND).then_some([time.timestamp(), i64::from(nanos)])
}

/// Seconds and nanoseconds from text such as `-1.5s`. Both have the sign.
fn duration(text: &str) -> Option<[i64; 2]> {
    let number = text.strip_suffix('s')?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, "0"));
    if fraction.len() > 9 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let nanos = fraction.parse::<i64>().ok()? * 10_i64.pow(9 - fraction.len() as u32);
    Some([whole.parse().ok()?, if whole.starts_with('-') { -nanos } else { nanos }])
}

#[cfg(test)]
mod tests {
    use super::instant;

    #[test]
    fn a_leap_second_is_refused() {
        assert_eq!(instant("1970-01-01T00:00:59.5Z"), Some([59, 500_000_000]));
        assert_eq!(instant("1970-01-01T00:00:60.5Z"), None);
    }
}
