//! Works on many values at once, in loops with no branch that the compiler turns into vector instructions.

mod lane_set;
mod views;
mod words;

pub(crate) use lane_set::LaneSet;
pub(crate) use views::Views;
pub(crate) use words::{CONTINUATION_BITS, Words};

/// How many values are worked on together.
pub(crate) const LANES: usize = 64;

/// The first few places, filled up with absent ones.
#[inline(always)]
pub(crate) fn first_group(places: &[u32]) -> [u32; LANES] {
    places.first_chunk().copied().unwrap_or_else(|| {
        let mut group = [0; LANES];
        group[..places.len()].copy_from_slice(places);
        group
    })
}
