//! One step of a route, and the test of whether a message is at it.
//!
//! The test works on 32-bit numbers and has no branch, so that the compiler applies it to eight messages at once.

use std::hint::select_unpredictable;

use osmia_records::wire::Value;

use super::tags::tag_bytes;
use crate::wide::Words;

const CONTINUATION_BITS: u32 = 0x8080_8080;

pub(super) struct Stop {
    pub wire_type: u8,
    /// The first bytes of a tag of three or more. They would leave no room for a length beside them.
    pub lead: Pattern,
    /// The tag's other bytes.
    pub tail: Pattern,
    pub form: Form,
    /// It may occur several times in a row.
    pub repeats: bool,
    /// `None` for a field that is unknown or unwanted.
    pub field: Option<usize>,
}

/// Up to four bytes, little-endian.
#[derive(Clone, Copy)]
pub(super) struct Pattern {
    bytes: u32,
    mask: u32,
    pub size: u32,
}

/// The values that a stop takes. Of two forms for one wire type, the later takes more and costs more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    Fixed(u32),
    /// Of up to two bytes.
    ShortVarint,
    /// Of up to six bytes.
    Varint,
    LongVarint,
    /// With a length of one byte.
    Delimited,
    /// With a length of one byte or two.
    LongDelimited,
}

impl Form {
    /// With room for values that a sample lacks. A group has none.
    pub fn of(value: Value) -> Option<Self> {
        Some(match value {
            Value::Fixed32(_) => Self::Fixed(4),
            Value::Fixed64(_) => Self::Fixed(8),
            Value::Varint(..2048) => Self::ShortVarint,
            Value::Varint(value) if value >> (7 * 6) == 0 => Self::Varint,
            Value::Varint(_) => Self::LongVarint,
            Value::Bytes(body) if body.len() < 0x80 => Self::Delimited,
            Value::Bytes(_) => Self::LongDelimited,
            Value::Group(_) => return None,
        })
    }
}

impl Pattern {
    /// A tag's lead and its tail.
    pub fn of_tag(number: u32, wire_type: u8) -> [Self; 2] {
        let (tag, size) = tag_bytes(number, wire_type);
        let size = u32::from(size);
        let lead = if size > 2 { size - 1 } else { 0 };
        [(tag, lead), (tag >> (8 * lead), size - lead)].map(|(bytes, size)| {
            let mask = ((1_u64 << (8 * size)) - 1) as u32;
            Self { bytes: bytes as u32 & mask, mask, size }
        })
    }

    #[inline(always)]
    pub fn opens(self, word: u32) -> bool {
        word & self.mask == self.bytes
    }
}

impl Stop {
    #[inline(always)]
    pub fn tag_size(&self) -> u32 {
        self.lead.size + self.tail.size
    }

    /// Whether the field at `at` is one that the stop takes and has no more than `room` bytes; and if so, its size.
    #[inline(always)]
    pub fn measure_at(&self, form: Form, words: Words, at: u32, room: u32) -> (bool, u32) {
        let bytes = words.bytes::<20>(at);
        let word = |offset: u32| u32::from_le_bytes(*bytes[offset as usize..].first_chunk().unwrap_or(&[0; 4]));
        let lead = self.lead.size % 8;
        let (fits, size) = self.measure(form, [word(lead), word(lead + 4), word(lead + 8)], room);
        (fits & self.lead.opens(word(0)), size)
    }

    /// As [`Stop::measure_at`], from the words after the lead. Only varints need the second, and long ones the third.
    #[inline(always)]
    pub fn measure(&self, form: Form, [first, second, third]: [u32; 3], room: u32) -> (bool, u32) {
        let tail = self.tail;
        let value = first >> (8 * tail.size);
        let (has_form, size) = match form {
            Form::Fixed(size) => (true, tail.size + size),
            Form::ShortVarint => (value & 0x8080 != 0x8080, tail.size + 1 + (value >> 7 & 1)),
            Form::Varint => {
                let (last_bytes, size) = varint_end([first | tail.mask, second]);
                (last_bytes != 0, size)
            }
            Form::LongVarint => {
                let (last_bytes, size) = varint_end([first | tail.mask, second, third]);
                ((last_bytes != 0) & (size <= tail.size + 10), size)
            }
            Form::Delimited => (value & 0x80 == 0, tail.size + 1 + (value & 0x7F)),
            Form::LongDelimited => {
                let more = select_unpredictable(value & 0x80 == 0, 0, 1 + (value >> 1 & 0x3F80));
                (value & 0x8080 != 0x8080, tail.size + 1 + (value & 0x7F) + more)
            }
        };
        let size = self.lead.size + size;
        // Signed numbers compare faster. A message too large for them is left to `turns`.
        (tail.opens(first) & has_form & (size as i32 <= room as i32), size)
    }
}

/// Of the first word that holds a varint's last byte: the marks of such bytes, and the size of all up to the first.
#[inline(always)]
fn varint_end<const N: usize>(words: [u32; N]) -> (u32, u32) {
    let (mut marks, mut size) = (0, 0);
    for index in (0..N).rev() {
        let own = !words[index] & CONTINUATION_BITS;
        marks = select_unpredictable(own == 0, marks, own);
        size = select_unpredictable(own == 0, size, 4 * index as u32 + 1);
    }
    (marks, size + u32::from(marks & 0x80 == 0) + u32::from(marks & 0x8080 == 0) + u32::from(marks & 0x80_8080 == 0))
}
