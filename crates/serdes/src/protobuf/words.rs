//! Reads protobuf's lengths and varints at places that are known to hold whole ones.

use std::hint::select_unpredictable;
use std::ops::Range;

use osmia_records::wire::{self, Value, WireError};

use super::plan::Walk;
use super::walker::Occurrence;
use crate::wide::{CONTINUATION_BITS, LANES, Words};

/// A loop that has no wider numbers works on twice as many lanes at once.
#[inline(always)]
pub(super) fn halves(words: &[[u8; 8]; LANES], lane: usize) -> [u32; 2] {
    let (halves, _) = words.as_flattened().as_chunks();
    [u32::from_le_bytes(halves[2 * lane]), u32::from_le_bytes(halves[2 * lane + 1])]
}

/// The low 56 bits of the varint that opens `word`. It closes the gaps between the seven-bit groups in three steps.
#[inline(always)]
pub(super) fn varint_head(word: u64) -> u64 {
    let stops = !word & CONTINUATION_BITS;
    let mut bits = word & (stops ^ stops.wrapping_sub(1)) & !CONTINUATION_BITS;
    bits = bits & 0x007F_007F_007F_007F | (bits & 0x7F00_7F00_7F00_7F00) >> 1;
    bits = bits & 0x0000_3FFF_0000_3FFF | (bits & 0x3FFF_0000_3FFF_0000) >> 2;
    bits & 0x0FFF_FFFF | bits >> 32 << 28
}

impl Words<'_> {
    /// As [`Words::delimited`]: where each body starts, and where it ends.
    #[inline(always)]
    pub(super) fn bodies(self, places: &[u32; LANES]) -> [[u32; LANES]; 2] {
        let (heads, mut starts, mut ends, mut longer) = (self.gather(places, 0), [0; LANES], [0; LANES], 0);
        for lane in 0..LANES {
            let head = select_unpredictable(places[lane] == 0, 0, u32::from_le_bytes(heads[lane]));
            let high = select_unpredictable(head & 0x80 == 0, 0, head >> 1 & 0x3F80);
            starts[lane] = places[lane].wrapping_add(1 + (head >> 7 & 1));
            ends[lane] = starts[lane].wrapping_add(head & 0x7F | high);
            longer |= head & head >> 8 & 0x80;
        }
        if longer != 0 {
            let bodies = places.map(|place| self.delimited(place));
            return [bodies.each_ref().map(|body| body.start as u32), bodies.map(|body| body.end as u32)];
        }
        [starts, ends]
    }

    /// The body of the length-delimited value at `place`; which is empty if it is absent.
    #[inline(always)]
    pub(super) fn delimited(self, place: u32) -> Range<usize> {
        let first = select_unpredictable(place == 0, 0, self.bytes::<1>(place)[0]);
        let (start, length) = if first < 0x80 {
            (place as usize + 1, first.into())
        } else {
            let mut rest = &self.data[place as usize..];
            let length = wire::varint(&mut rest).unwrap_or(0);
            (self.data.len() - rest.len(), length as usize)
        };
        start..start + length
    }

    /// The fields of the message or group at `place`, which has been found whole. None if it is absent.
    pub(super) fn body(self, walk: &Walk, place: u32) -> Range<usize> {
        let (Some(number), start @ 1..) = (walk.group, place as usize) else { return self.delimited(place) };
        match wire::value(&mut &self.data[start..], number, 3, 0) {
            Ok(Value::Group(body)) => start..start + body.len(),
            _ => start..start,
        }
    }

    /// The values of a packed run, as occurrences of their own.
    pub(super) fn varints(self, run: Occurrence) -> Result<Vec<Occurrence>, WireError> {
        let body = self.delimited(run.place);
        let (mut rest, mut values) = (&self.data[body.clone()], Vec::new());
        while !rest.is_empty() {
            values.push(Occurrence { wire_type: 0, place: (body.end - rest.len()) as u32, ..run });
            wire::varint(&mut rest)?;
        }
        Ok(values)
    }
}
