//! The header that Confluent's serializers put before a Kafka message.

use crate::wire;

const GUID_SIZE: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Header<'a> {
    /// `None` where the header names the schema by a GUID.
    pub schema_id: Option<i32>,
    /// Zigzag varints, none of which is negative.
    indexes: &'a [u8],
}

impl<'a> Header<'a> {
    /// Takes one off the front of a record.
    pub(crate) fn take(record: &mut &'a [u8]) -> Result<Self, &'static str> {
        const MALFORMED: &str = "a record's Confluent header is cut short or malformed";
        let (schema_id, mut rest) = match *record {
            [0, a, b, c, d, rest @ ..] => (Some(i32::from_be_bytes([*a, *b, *c, *d])), rest),
            [1, rest @ ..] if rest.len() > GUID_SIZE => (None, &rest[GUID_SIZE..]),
            [0 | 1, ..] => return Err(MALFORMED),
            _ => return Err("a record does not open with Confluent's header"),
        };
        let count = index(&mut rest).ok_or(MALFORMED)?;
        let listed = rest;
        (0..count).try_for_each(|_| index(&mut rest).map(drop)).ok_or(MALFORMED)?;
        *record = rest;
        Ok(Self { schema_id, indexes: &listed[..listed.len() - rest.len()] })
    }

    /// Which message of its `.proto` the record is: its place among the file's, then among those nested in that.
    pub fn message_indexes(self) -> impl Iterator<Item = u64> + 'a {
        // No indexes stand for the first message.
        let mut rest = if self.indexes.is_empty() { &[0] } else { self.indexes };
        std::iter::from_fn(move || index(&mut rest))
    }
}

fn index(bytes: &mut &[u8]) -> Option<u64> {
    wire::varint(bytes).ok().filter(|zigzag| zigzag % 2 == 0).map(|zigzag| zigzag / 2)
}
