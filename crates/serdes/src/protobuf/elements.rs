//! A list's elements on their way to its space. They are met a lane or a round at a time, and need rows in their
//! owners' order.

use osmia_records::cpu::with_wide_vectors;
use osmia_records::wire::WireError;

use super::lanes::Met;
use super::packed;
use super::space::Space;
use crate::wide::{LANES, Words};

/// Added to a lane's number.
const RUN: u32 = 1 << 31;

#[derive(Default)]
pub(super) struct Elements {
    /// Within a lane, in the order of their places.
    met: Vec<Met>,
    has_runs: bool,
    /// How many rows of the space have been walked.
    pub walked: usize,
}

impl Elements {
    /// For single elements or for packed runs: what to add to their lanes' numbers, and where to put them.
    #[inline(always)]
    pub fn list(&mut self, are_runs: bool) -> (u32, &mut Vec<Met>) {
        self.has_runs |= are_runs;
        (if are_runs { RUN } else { 0 }, &mut self.met)
    }

    /// Adds those that were met, and sets each lane's count. `packed` is the wire type of the values in a run.
    pub fn add_to(
        &mut self,
        space: &mut Space,
        counts: &mut [u32],
        words: Words,
        packed: Option<u8>,
    ) -> Result<(), WireError> {
        if self.met.is_empty() {
            self.has_runs = false;
            return Ok(());
        }
        with_wide_vectors(
            #[inline(always)]
            || {
                let found = match packed.filter(|_| self.has_runs) {
                    Some(wire_type) => self.add_with_runs(space, words, wire_type)?,
                    None => self.add_singles(space),
                };
                counts.copy_from_slice(&found[..counts.len()]);
                self.met.clear();
                self.has_runs = false;
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn add_singles(&self, space: &mut Space) -> [u32; LANES] {
        let (mut counts, mut total) = ([0; LANES], 0);
        self.met.iter().for_each(|met| counts[met.lane as usize % LANES] += 1);
        let mut next = counts.map(|count| (total, total += count as usize).0);
        space.add_rows(total, |places| {
            for Met { lane, place } in &self.met {
                let next = &mut next[*lane as usize % LANES];
                places[*next] = *place;
                *next += 1;
            }
            total
        });
        counts
    }

    #[inline(always)]
    fn add_with_runs(&mut self, space: &mut Space, words: Words, wire_type: u8) -> Result<[u32; LANES], WireError> {
        let mut counts = [0; LANES];
        self.met.sort_by_key(|met| met.lane & !RUN);
        for &Met { lane, place } in &self.met {
            counts[lane as usize % LANES] += if lane & RUN == 0 {
                space.add_row(place);
                1
            } else {
                packed::add_values(words, place, wire_type, space)? as u32
            };
        }
        Ok(counts)
    }
}
