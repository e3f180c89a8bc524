//! Finds a field by its tag, in one probe whatever the field numbers are.

use std::hint::select_unpredictable;

use super::words::LANES;

/// What a tag asks for: a slot to note its value's place in; or from [`SPECIAL`] up, more than that.
pub(super) type Target = u32;

/// Plus the field's index in its message.
pub(super) const SPECIAL: Target = 1 << 31;
/// No field has the tag, or none that the table had room for.
pub(super) const MISSING: Target = Target::MAX;

pub(super) struct Tags {
    /// By the tag itself, for those of one byte.
    short: [Target; 128],
    /// Every tag and its target: a hash table with no second probe.
    all: Vec<(u32, Target)>,
    multiplier: u32,
    shift: u32,
}

impl Tags {
    /// Each entry is a field's number, a wire type and a target.
    pub fn new(entries: &[(u32, u8, Target)]) -> Self {
        let tags = entries.iter().map(|(number, wire_type, target)| (number << 3 | u32::from(*wire_type), *target));
        let tags: Vec<_> = tags.collect();
        let mut short = [MISSING; 128];
        tags.iter().filter(|(tag, _)| *tag < 0x80).for_each(|(tag, target)| short[*tag as usize] = *target);
        let size = (tags.len() * 8).next_power_of_two().max(2);
        let attempt = |attempt: u32| {
            let multiplier = 0x9E37_79B1_u32.wrapping_mul(2 * attempt + 1);
            let mut table = Self { short, all: vec![(0, MISSING); size], multiplier, shift: 32 - size.ilog2() };
            for entry in &tags {
                let index = table.index(entry.0);
                table.all[index as usize] = *entry;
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
    fn index(&self, tag: u32) -> u32 {
        tag.wrapping_mul(self.multiplier) >> self.shift
    }

    #[inline(always)]
    pub fn short(&self, tag: u8) -> Target {
        self.short[usize::from(tag & 0x7F)]
    }

    #[inline(always)]
    pub fn find(&self, tag: u32) -> Target {
        let (known, target) = self.all.get(self.index(tag) as usize).copied().unwrap_or((0, MISSING));
        select_unpredictable(known == tag, target, MISSING)
    }

    /// As [`Tags::find`], with all but the loads done by vector instructions.
    #[inline(always)]
    pub fn find_each(&self, tags: &[u32; LANES]) -> [Target; LANES] {
        let (mut indexes, mut entries, mut targets) = ([0; LANES], [(0, 0); LANES], [0; LANES]);
        for lane in 0..LANES {
            indexes[lane] = self.index(tags[lane]);
        }
        let Some(last) = self.all.len().checked_sub(1) else { return [MISSING; LANES] };
        for lane in 0..LANES {
            entries[lane] = self.all[indexes[lane] as usize & last];
        }
        for lane in 0..LANES {
            targets[lane] = select_unpredictable(entries[lane].0 == tags[lane], entries[lane].1, MISSING);
        }
        targets
    }
}
