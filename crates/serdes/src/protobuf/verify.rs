//! Checks a whole record against its schema. It refuses whatever a decoder of any columns would call damage.

use std::fmt;

use osmia_records::wire::{self, MAX_DEPTH, Value, WireError};

use super::infer::as_text;
use super::model::{Field, Kind, Model};

pub(super) const NOT_UTF8: &str = "a string is not valid UTF-8";

/// Damage in a record. It gathers its field path on the way up, which costs good records nothing.
#[derive(Debug)]
pub(super) struct Fault(Box<(Vec<String>, String)>);

impl Fault {
    pub fn new(reason: impl ToString) -> Self {
        Self(Box::new((Vec::new(), reason.to_string())))
    }

    #[cold]
    pub fn inside(mut self, field: &str) -> Self {
        self.0.0.insert(0, field.to_owned());
        self
    }
}

impl From<WireError> for Fault {
    #[cold]
    fn from(error: WireError) -> Self {
        Self::new(error)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 12;
        match &*self.0 {
            (path, reason) if path.is_empty() => f.write_str(reason),
            (path, reason) if path.len() > SHOWN => write!(f, "in field {}…: {reason}", path[..SHOWN].join(".")),
            (path, reason) => write!(f, "in field {}: {reason}", path.join(".")),
        }
    }
}

/// Occurrences of fields at every depth, as evidence of whether the schema is the right one.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct FieldCounts {
    pub known: u64,
    pub unknown: u64,
    /// A known number with the wrong wire type.
    pub mistyped: u64,
    /// Those of the known ones that lie in no other.
    pub known_at_top: u64,
}

pub fn verify(model: &Model, record: &[u8]) -> Result<FieldCounts, String> {
    let mut tally = FieldCounts::default();
    check_message(model, 0, record, 0, &mut tally).map_err(|fault| fault.to_string())?;
    Ok(tally)
}

/// How many of a record's top-level strings are messages and no text, as when its type is mistaken for a flat one.
pub fn garbled_strings(model: &Model, record: &[u8]) -> usize {
    let is_string = |number| model.messages[0].field(number).is_some_and(|it| matches!(it.kind, Kind::String { .. }));
    let is_garbled = |(number, value): &(u32, Value)| matches!(value, Value::Bytes(bytes) if is_string(*number) && as_text(bytes).is_none() && wire::check(bytes).is_ok());
    wire::fields(record, 0).flatten().filter(is_garbled).count()
}

pub(super) fn check_message(
    model: &Model,
    message: usize,
    mut bytes: &[u8],
    depth: usize,
    tally: &mut FieldCounts,
) -> Result<(), Fault> {
    if depth > MAX_DEPTH {
        return Err(WireError::TooDeep.into());
    }
    while !bytes.is_empty() {
        let (number, wire_type) = wire::tag(&mut bytes)?;
        let value = wire::value(&mut bytes, number, wire_type, depth).map_err(Fault::from);
        let (number, wire_type, value) = match value.map(|value| model.messages[message].as_field((number, value))) {
            Ok((number, value)) => (number, value.wire_type(), Ok(value)),
            Err(fault) => (number, wire_type, Err(fault)),
        };
        match model.messages[message].field(number) {
            Some(field) if field.accepts(wire_type) => {
                tally.known += 1;
                tally.known_at_top += u64::from(depth == 0);
                value
                    .and_then(|value| check_value(model, field, value, depth, tally))
                    .map_err(|fault| fault.inside(&field.name))?;
            }
            other => {
                value?;
                *if other.is_some() { &mut tally.mistyped } else { &mut tally.unknown } += 1;
            }
        }
    }
    Ok(())
}

fn check_value(model: &Model, field: &Field, value: Value, depth: usize, tally: &mut FieldCounts) -> Result<(), Fault> {
    let (Value::Bytes(mut bytes) | Value::Group(mut bytes)) = value else { return Ok(()) };
    match field.kind {
        Kind::Message(inner) | Kind::Group(inner) => check_message(model, inner, bytes, depth + 1, tally),
        Kind::String { checked: true } if simdutf8::basic::from_utf8(bytes).is_err() => Err(Fault::new(NOT_UTF8)),
        Kind::String { .. } | Kind::Bytes => Ok(()),
        Kind::Number(_) | Kind::Enum(_) => {
            while !bytes.is_empty() {
                wire::value(&mut bytes, 0, field.kind.wire_type(), depth)?;
            }
            Ok(())
        }
    }
}
