//! Finds a field by its tag's bytes, in one probe whatever the field numbers are.

/// What a tag asks for, and how to measure the value after it with no branch.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Entry {
    /// Its bytes, little-endian.
    pub tag: u64,
    /// Where its value's place is noted.
    pub slot: u32,
    /// For a special field, its index in its message.
    pub field: u32,
    /// The value takes `least` bytes, plus the further bytes of a varint and plus a length, each under its mask.
    pub more_mask: u32,
    pub length_mask: u32,
    pub least: u8,
    /// A varint or a length with more further bytes than this is rare.
    pub most_more: u8,
    pub tag_size: u8,
    /// It needs more than its place noted.
    pub is_special: bool,
}

impl Entry {
    /// No varint has these bytes, since its first would be its last.
    pub const NONE: Self = Self {
        tag: 0x100,
        slot: 0,
        field: 0,
        more_mask: 0,
        length_mask: 0,
        least: 0,
        most_more: 0,
        tag_size: 0,
        is_special: false,
    };

    /// The wire type is not a group's.
    pub fn new(number: u32, wire_type: u8, slot: usize, special: Option<usize>) -> Self {
        let (tag, tag_size) = tag_bytes(number, wire_type);
        let (least, more_mask, length_mask, most_more) = match wire_type {
            0 => (1, u32::MAX, 0, 7),
            2 => (1, u32::MAX, u32::MAX, 1),
            1 => (8, 0, 0, u8::MAX),
            _ => (4, 0, 0, u8::MAX),
        };
        let (slot, field, is_special) = (slot as u32, special.unwrap_or(0) as u32, special.is_some());
        Self { tag, slot, field, more_mask, length_mask, least, most_more, tag_size, is_special }
    }
}

/// A tag as it is written, little-endian, and its size.
pub(super) fn tag_bytes(number: u32, wire_type: u8) -> (u64, u8) {
    let (tag, mut bytes) = (u64::from(number) << 3 | u64::from(wire_type), [0; 8]);
    prost::encoding::encode_varint(tag, &mut bytes.as_mut_slice());
    (u64::from_le_bytes(bytes), prost::encoding::encoded_len_varint(tag) as u8)
}

/// A hash table with no second probe. A tag that it had no room for is as good as missing.
pub(super) struct Tags {
    entries: Vec<Entry>,
    multiplier: u64,
    shift: u32,
}

impl Tags {
    pub fn new(entries: &[Entry]) -> Self {
        let size = (entries.len() * 4).next_power_of_two().max(2);
        let shift = u64::BITS - size.ilog2();
        let collisions = |multiplier: u64| {
            let mut is_taken = vec![false; size];
            let collides =
                |tag: u64| std::mem::replace(&mut is_taken[(tag.wrapping_mul(multiplier) >> shift) as usize], true);
            entries.iter().map(|entry| entry.tag).map(collides).filter(|collides| *collides).count()
        };
        let mut best = (usize::MAX, 0);
        for multiplier in (0..64).map(|attempt| 0x9E37_79B9_7F4A_7C15_u64.wrapping_mul(2 * attempt + 1)) {
            if best.0 > 0 {
                best = best.min((collisions(multiplier), multiplier));
            }
        }
        let mut table = Self { entries: vec![Entry::NONE; size], multiplier: best.1, shift };
        for entry in entries {
            let index = table.index(entry.tag);
            table.entries[index] = *entry;
        }
        table
    }

    /// With these entries too.
    pub fn with(&self, more: impl Iterator<Item = Entry>) -> Self {
        let own = self.entries.iter().copied().filter(|entry| entry.tag != Entry::NONE.tag);
        Self::new(&own.chain(more).collect::<Vec<_>>())
    }

    #[inline(always)]
    fn index(&self, tag: u64) -> usize {
        (tag.wrapping_mul(self.multiplier) >> self.shift) as usize
    }

    /// The tag's entry, if any has it.
    #[inline(always)]
    pub fn likely(&self, tag: u64) -> &Entry {
        &self.entries[self.index(tag)]
    }
}
