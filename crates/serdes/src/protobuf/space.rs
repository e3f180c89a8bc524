//! What the first pass finds: a table of slots.

use super::plan::{ELEMENT, Oneof};

/// The rows of one space. A slot holds a count, or the offset in the block of what follows a tag, or 0 for absent.
pub(super) struct Space {
    /// A column at a time. Those past `rows` are zeros, except for the places of elements.
    slots: Vec<u32>,
    rows: usize,
    width: usize,
    /// Rows that each column has room for.
    room: usize,
}

/// The slots of some rows.
pub(super) struct Rows<'a> {
    slots: &'a mut [u32],
    stride: usize,
}

impl Rows<'_> {
    #[inline(always)]
    pub fn note(&mut self, row: usize, slot: u32, place: u32) {
        self.slots[slot as usize * self.stride + row] = place;
    }
}

impl Space {
    pub fn new(width: usize, rows: usize, spare: usize) -> Self {
        Self { slots: vec![0; width * (rows + spare)], rows, width, room: rows + spare }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn column(&self, slot: usize) -> &[u32] {
        &self.slots[slot * self.room..][..self.rows]
    }

    #[inline(always)]
    pub fn column_mut(&mut self, slot: usize) -> &mut [u32] {
        &mut self.slots[slot * self.room..][..self.rows]
    }

    #[inline(always)]
    pub fn rows_from(&mut self, row: usize) -> Rows<'_> {
        Rows { slots: &mut self.slots[row..], stride: self.room }
    }

    #[inline(always)]
    pub fn slot(&mut self, row: usize, slot: usize) -> &mut u32 {
        &mut self.slots[slot * self.room + row]
    }

    /// Adds a row for the element at `place`, and returns its index.
    #[inline(always)]
    pub fn add_row(&mut self, place: u32) -> usize {
        let row = self.rows;
        self.add_rows(1, |places| {
            places[0] = place;
            1
        });
        row
    }

    /// `fill` writes the places of up to `most` elements, and says how many they are.
    #[inline(always)]
    pub fn add_rows(&mut self, most: usize, fill: impl FnOnce(&mut [u32]) -> usize) -> usize {
        if self.rows + most > self.room {
            self.grow(2 * self.room + most.max(1024 / self.width));
        }
        let added = fill(&mut self.slots[ELEMENT * self.room + self.rows..][..most]);
        self.rows += added;
        added
    }

    /// The caller has cleared it.
    pub fn remove_last_row(&mut self) {
        self.rows -= 1;
    }

    #[cold]
    fn grow(&mut self, room: usize) {
        let mut slots = vec![0; self.width * room];
        for (slot, column) in slots.chunks_exact_mut(room).enumerate() {
            column[..self.rows].copy_from_slice(self.column(slot));
        }
        (self.slots, self.room) = (slots, room);
    }

    /// Keeps only these rows, which are in order.
    pub fn retain(&mut self, rows: &[u32]) {
        for slot in 0..self.width {
            let column = self.column_mut(slot);
            rows.iter().enumerate().for_each(|(kept, row)| column[kept] = column[*row as usize]);
        }
        self.rows = rows.len();
    }

    /// The rows of the elements that `rows` own, whose numbers are in the slot `count`.
    pub fn elements_of(&self, rows: &[u32], count: usize) -> Vec<u32> {
        let (counts, mut total) = (self.column(count), 0);
        let starts: Vec<u32> = counts.iter().map(|count| (total, total += count).0).collect();
        let mut elements = Vec::new();
        for row in rows.iter().map(|row| *row as usize) {
            // Most lists are short. Writing a fixed number and cutting back spares a misprediction for each.
            let end = elements.len() + counts[row] as usize;
            elements.extend_from_slice(&std::array::from_fn::<_, 8, _>(|index| starts[row].wrapping_add(index as u32)));
            if counts[row] > 8 {
                elements.extend(starts[row] + 8..starts[row] + counts[row]);
            }
            elements.truncate(end);
        }
        elements
    }

    /// Where several members of a oneof were noted, forgets all but the last. `None` if they are not scalars.
    pub fn keep_last(&mut self, oneof: &Oneof) -> Option<()> {
        let (mut last, mut clashes) = (vec![0; self.rows], false);
        for slot in &oneof.slots {
            for (last, place) in last.iter_mut().zip(self.column(*slot)) {
                clashes |= (*last != 0) & (*place != 0);
                *last = *place.max(last);
            }
        }
        if clashes {
            for slot in oneof.are_scalars.then_some(&oneof.slots)? {
                let replaced = self.column_mut(*slot).iter_mut().zip(&last).filter(|(place, last)| *place != *last);
                replaced.for_each(|(place, _)| *place = 0);
            }
        }
        Some(())
    }
}
