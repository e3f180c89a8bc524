//! A set of lanes.

use std::hint::select_unpredictable;

use osmia_records::cpu::high_bits;

use super::LANES;

/// A bit for each lane.
#[derive(Clone, Copy)]
pub(crate) struct LaneSet(pub u64);

impl LaneSet {
    /// Those whose value is not 0.
    #[inline(always)]
    pub fn of(values: &[u32; LANES]) -> Self {
        Self::passing(values, |value| value != 0)
    }

    #[inline(always)]
    pub fn passing<T: Copy>(values: &[T; LANES], test: impl Fn(T) -> bool) -> Self {
        let mut marks = [0; LANES];
        for lane in 0..LANES {
            marks[lane] = select_unpredictable(test(values[lane]), 0xFF, 0);
        }
        Self(marks.as_chunks().0.iter().rev().fold(0, |bits, marks| bits << 16 | u64::from(high_bits(marks))))
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.0.count_ones() as usize
    }

    #[inline(always)]
    pub fn lanes(mut self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.size()).map(move |_| {
            let lane = self.0.trailing_zeros() as usize % LANES;
            self.0 &= self.0.wrapping_sub(1);
            lane
        })
    }
}
