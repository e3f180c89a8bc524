//! The fields that records have and their schema lacks.

use std::collections::BTreeMap;

use osmia_records::wire::{self, MAX_DEPTH, Value};

use super::model::{Model, Role};

/// Random bytes would give ever more.
const MOST_KINDS: usize = 1000;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stray {
    /// Of the message that holds it, such as `items.price`; empty at the top.
    pub path: String,
    pub number: u32,
    pub wire_type: u8,
    /// The schema has its number, for a field of another wire type.
    pub is_mistyped: bool,
}

/// How often each has been met.
#[derive(Debug, Default)]
pub struct Drift(pub BTreeMap<Stray, u64>);

impl Drift {
    /// A malformed part of the record is passed over.
    pub fn add(&mut self, model: &Model, record: &[u8]) {
        self.add_message(model, 0, record, None, 0);
    }

    pub(super) fn add_message(
        &mut self,
        model: &Model,
        message: usize,
        bytes: &[u8],
        path: Option<&Path>,
        depth: usize,
    ) {
        let message = &model.messages[message];
        let mut packed = [&[][..]; 2];
        for (number, value) in wire::fields(bytes, depth).flatten().map(|field| message.as_field(field)) {
            let field = message.field(number);
            match (field.filter(|field| field.accepts(value.wire_type())), value) {
                (None, _) => {
                    let (path, is_mistyped) = (path.map_or(String::new(), Path::text), field.is_some());
                    let stray = Stray { path, number, wire_type: value.wire_type(), is_mistyped };
                    if self.0.len() < MOST_KINDS || self.0.contains_key(&stray) {
                        *self.0.entry(stray).or_default() += 1;
                    }
                }
                (Some(field), Value::Bytes(inner) | Value::Group(inner)) => match (field.kind.message(), number) {
                    (Some(of_field), _) if depth < MAX_DEPTH => {
                        self.add_message(model, of_field, inner, Some(&Path(path, &field.column)), depth + 1);
                    }
                    (None, 1 | 2) => packed[number as usize - 1] = inner,
                    _ => {}
                },
                _ => {}
            }
        }
        if let (Role::Any, [type_url, value]) = (message.role, packed)
            && let Some(model) = str::from_utf8(type_url).ok().and_then(|url| model.packed(url))
            && depth < MAX_DEPTH
        {
            self.add_message(&model, 0, value, Some(&Path(path, "value")), depth + 1);
        }
    }
}

/// A field, after those that it lies in.
pub(super) struct Path<'a>(Option<&'a Path<'a>>, &'a str);

impl Path<'_> {
    fn text(&self) -> String {
        self.0.map_or(String::new(), |outer| outer.text() + ".") + self.1
    }
}
