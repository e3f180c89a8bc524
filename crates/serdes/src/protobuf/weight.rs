//! What a record's columns would take. An empty element is two bytes in a record, and a slot for each of its fields here.

use osmia_records::Block;
use osmia_records::wire::{self, Value};

use super::model::Model;
use super::plan::{Action, Plan, Walk};

/// The slot, the room that it grows in, and a value's view.
const BYTES_A_SLOT: usize = 24;

/// The position of the first record whose columns would take more than `most` bytes.
pub(super) fn first_too_heavy(plan: &Plan, model: &Model, block: &Block, most: usize) -> Option<u64> {
    let widest = plan.spaces.iter().skip(1).map(|space| space.width).max()?;
    // No element is shorter than a byte.
    let longest_safe = most / BYTES_A_SLOT / widest;
    let mut suspects =
        (block.data().len() > longest_safe).then(|| block.records())?.filter(|it| it.bytes.len() > longest_safe);
    suspects
        .find(|record| slots(plan, model, &plan.root, record.bytes) > most / BYTES_A_SLOT)
        .map(|record| record.position)
}

/// As far as the message is well formed.
fn slots(plan: &Plan, model: &Model, walk: &Walk, message: &[u8]) -> usize {
    let of_field = |(number, value): (u32, Value)| {
        let step = &walk.steps[model.messages[walk.message].index_of(number)?];
        let body = if let Value::Bytes(body) | Value::Group(body) = value { body } else { &[] };
        let elements = match step.packed {
            Some(0) => body.iter().filter(|byte| **byte < 0x80).count(),
            Some(_) => body.len() / 8,
            None => 1,
        };
        let own =
            if let Action::Append { space, .. } = step.action { plan.spaces[space].width * elements.max(1) } else { 0 };
        Some(own + step.action.inner().map_or(0, |inner| slots(plan, model, inner, body)))
    };
    wire::fields(message, 0)
        .map_while(Result::ok)
        .map(|field| model.messages[walk.message].as_field(field))
        .filter_map(of_field)
        .sum()
}
