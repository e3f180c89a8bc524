//! What a record would lose if it were read into columns and written again.

use osmia_records::wire::{self, Value};

use super::layout::{Member, Shape};
use crate::protobuf::{Drift, Model};

/// Names the first field that none of the members would write. A malformed record is left to the reader to refuse.
pub(super) fn first(model: &Model, message: usize, members: &[Member], mut bytes: &[u8]) -> Option<String> {
    let message = &model.messages[message];
    while !bytes.is_empty() {
        let (number, wire_type) = wire::tag(&mut bytes).ok()?;
        let value = wire::value(&mut bytes, number, wire_type, 0).ok()?;
        let (number, value) = message.as_field((number, value));
        let Some(field) = message.field(number).filter(|field| field.accepts(value.wire_type())) else {
            return Some(format!("field {number} of {}, which the schema lacks or types otherwise", message.name));
        };
        let Some(member) = members.iter().find(|member| member.field.number == number) else {
            return Some(format!("the field {} of {}, which has no column", field.name, message.name));
        };
        let (Value::Bytes(inner) | Value::Group(inner), Some(of_field)) = (value, field.kind.message()) else {
            continue;
        };
        let lost = match if let Shape::Repeated(element) = &member.shape { &element.shape } else { &member.shape } {
            Shape::Message(_, members) => first(model, of_field, members, inner),
            _ => {
                let mut drift = Drift::default();
                drift.add_message(model, of_field, inner, None, 0);
                (!drift.0.is_empty()).then(|| format!("a field in {} that the schema lacks", member.path))
            }
        };
        if lost.is_some() {
            return lost;
        }
    }
    None
}
