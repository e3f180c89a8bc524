//! The wire format's pieces, appended to a record.

use osmia_records::wire::write_varint;

use crate::protobuf::message_set;
use crate::protobuf::model::{Field, Kind};

#[inline]
fn tag(field: &Field, wire_type: u8, out: &mut Vec<u8>) {
    write_varint(u64::from(field.number) << 3 | u64::from(wire_type), out);
}

/// A number or an enum. In a packed run it has no tag.
#[inline]
pub(super) fn bits(field: &Field, bits: u64, out: &mut Vec<u8>) {
    let wire_type = field.kind.wire_type();
    if !field.packed {
        tag(field, wire_type, out);
    }
    match wire_type {
        0 => write_varint(bits, out),
        1 => out.extend_from_slice(&bits.to_le_bytes()),
        _ => out.extend_from_slice(&(bits as u32).to_le_bytes()),
    }
}

#[inline]
pub(super) fn bytes(field: &Field, bytes: &[u8], out: &mut Vec<u8>) {
    tag(field, 2, out);
    write_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

/// A message, a group or a packed run, whose content `body` appends.
#[inline]
pub(super) fn nested(
    field: &Field,
    out: &mut Vec<u8>,
    body: impl FnOnce(&mut Vec<u8>) -> Result<(), String>,
) -> Result<(), String> {
    if let Kind::Group(_) = field.kind {
        tag(field, 3, out);
        body(out)?;
        tag(field, 4, out);
        return Ok(());
    }
    if field.is_item {
        message_set::open_item(field.number, out);
    } else {
        tag(field, 2, out);
    }
    // Most lengths take one byte. Moving the longer bodies is cheaper than a pass that measures them all.
    out.push(0);
    let start = out.len();
    body(out)?;
    let length = out.len() - start;
    if length < 0x80 {
        out[start - 1] = length as u8;
    } else {
        out[start - 1] = length as u8 | 0x80;
        write_varint(length as u64 >> 7, out);
        let added = out.len() - start - length;
        out[start..].rotate_right(added);
    }
    if field.is_item {
        out.push(message_set::ITEM_END);
    }
    Ok(())
}

/// A repeated field, with `element` appending each of `items`.
#[inline]
pub(super) fn repeated<T>(
    field: &Field,
    mut items: impl ExactSizeIterator<Item = T>,
    out: &mut Vec<u8>,
    element: impl Fn(T, &mut Vec<u8>) -> Result<(), String>,
) -> Result<(), String> {
    let is_run = field.packed && items.len() > 0;
    let mut all = |out: &mut Vec<u8>| items.try_for_each(|item| element(item, out));
    if is_run { nested(field, out, all) } else { all(out) }
}
