//! Finds a field by the bytes of its tag, in one probe whatever the field numbers are.

/// What a tag asks for: a slot to note its value's place in; or from [`SPECIAL`] up, more than that.
pub(super) type Target = u32;

/// Plus the field's index in its message.
pub(super) const SPECIAL: Target = 1 << 31;
/// No field has the tag, or none that the table had room for.
pub(super) const MISSING: Target = Target::MAX;

pub(super) struct Tags {
    /// By the tag itself, for those of one byte.
    short: [Target; 128],
    /// Every tag's bytes and its target: a hash table with no second probe.
    all: Vec<(u64, Target)>,
    multiplier: u64,
    shift: u32,
}

impl Tags {
    /// Each entry is a field's number, a wire type and a target.
    pub fn new(entries: &[(u32, u8, Target)]) -> Self {
        let tags = entries.iter().map(|(number, wire_type, target)| (tag_bytes(*number, *wire_type).0, *target));
        let tags: Vec<_> = tags.collect();
        let mut short = [MISSING; 128];
        tags.iter().filter(|(tag, _)| *tag < 0x80).for_each(|(tag, target)| short[*tag as usize] = *target);
        let size = (tags.len() * 8).next_power_of_two().max(2);
        let attempt = |attempt: u64| {
            let multiplier = 0x9E37_79B9_7F4A_7C15_u64.wrapping_mul(2 * attempt + 1);
            let mut table = Self { short, all: vec![(0, MISSING); size], multiplier, shift: 64 - size.ilog2() };
            for entry in &tags {
                let index = table.index(entry.0);
                table.all[index] = *entry;
            }
            (tags.iter().filter(|(tag, _)| table.find(*tag) == MISSING).count(), table)
        };
        let mut best = attempt(0);
        for number in 1..64 {
            if best.0 > 0 {
                best = std::cmp::min_by_key(best, attempt(number), |(collisions, _)| *collisions);
            }
        }
        best.1
    }

    #[inline(always)]
    fn index(&self, tag: u64) -> usize {
        (tag.wrapping_mul(self.multiplier) >> self.shift) as usize
    }

    #[inline(always)]
    pub fn short(&self, tag: u8) -> Target {
        self.short[usize::from(tag & 0x7F)]
    }

    /// `tag` is its bytes, little-endian.
    #[inline(always)]
    pub fn find(&self, tag: u64) -> Target {
        let (known, target) = self.all.get(self.index(tag)).copied().unwrap_or((0, MISSING));
        std::hint::select_unpredictable(known == tag, target, MISSING)
    }
}

/// A tag's bytes, little-endian, and how many they are.
pub(super) fn tag_bytes(number: u32, wire_type: u8) -> (u64, u32) {
    let (tag, mut bytes) = (u64::from(number) << 3 | u64::from(wire_type), [0; 8]);
    prost::encoding::encode_varint(tag, &mut bytes.as_mut_slice());
    (u64::from_le_bytes(bytes), prost::encoding::encoded_len_varint(tag) as u32)
}
