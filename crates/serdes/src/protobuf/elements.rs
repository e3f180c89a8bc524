//! A list's elements on their way to its space. They are met a lane or a round at a time, and need rows in their
//! owners' order.

use osmia_records::cpu::with_wide_vectors;
use osmia_records::wire::WireError;

use super::packed;
use super::space::Space;
use crate::wide::{LANES, Words};

/// Added to a lane's number.
const RUN: u32 = 1 << 31;

#[derive(Default)]
pub(super) struct Elements {
    /// A lane and a place for each, in the order of their places within a lane.
    met: Vec<(u32, u32)>,
    has_runs: bool,
    /// How many rows of the space have been walked.
    pub walked: usize,
}

impl Elements {
    /// Takes lanes and places, of single elements or of packed runs.
    #[inline(always)]
    pub fn meet(&mut self, met: impl Iterator<Item = (usize, u32)>, are_runs: bool) {
        let mark = if are_runs { RUN } else { 0 };
        self.met.extend(met.map(|(lane, place)| (lane as u32 | mark, place)));
        self.has_runs |= are_runs;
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
        self.met.iter().for_each(|(lane, _)| counts[*lane as usize % LANES] += 1);
        let mut next = counts.map(|count| (total, total += count as usize).0);
        space.add_rows(total, |places| {
            for (lane, place) in &self.met {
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
        self.met.sort_by_key(|(lane, _)| lane & !RUN);
        for &(lane, place) in &self.met {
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
