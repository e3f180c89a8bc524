//! The old MessageSet wire format, in which each extension is a group that holds its number and its bytes.

use osmia_records::wire::{self, Value};

use super::model::Message;

const ITEM: u32 = 1;
const NUMBER: u32 = 2;
const BODY: u32 = 3;

pub(super) const ITEM_END: u8 = (ITEM << 3 | 4) as u8;

/// Appends an item up to its body's length.
pub(super) fn open_item(number: u32, out: &mut Vec<u8>) {
    [ITEM << 3 | 3, NUMBER << 3, number, BODY << 3 | 2].into_iter().for_each(|it| wire::write_varint(it.into(), out));
}

pub(super) struct Item<'a> {
    pub number: u32,
    pub body: &'a [u8],
    /// Where in the group the body's length starts.
    pub place: usize,
}

impl Message {
    /// The extension that a field of this message holds, if it is a set's item.
    #[inline]
    pub(super) fn item<'a>(&self, number: u32, value: Value<'a>) -> Option<Item<'a>> {
        let (true, ITEM, Value::Group(group)) = (self.is_set, number, value) else { return None };
        let (mut rest, mut number, mut body) = (group, None, None);
        while let Ok((field, wire_type)) = wire::tag(&mut rest) {
            let place = group.len() - rest.len();
            // As in protobuf's C++ and upb, the first of each counts.
            match (field, wire::value(&mut rest, field, wire_type, 0).ok()?) {
                (NUMBER, Value::Varint(found)) => number = number.or(u32::try_from(found).ok()),
                (BODY, Value::Bytes(found)) => body = body.or(Some((found, place))),
                _ => {}
            }
        }
        number.zip(body).map(|(number, (body, place))| Item { number, body, place })
    }

    /// A field, with a set's item as the extension that it stands for.
    #[inline]
    pub(super) fn as_field<'a>(&self, (number, value): (u32, Value<'a>)) -> (u32, Value<'a>) {
        self.item(number, value).map_or((number, value), |item| (item.number, Value::Bytes(item.body)))
    }
}
