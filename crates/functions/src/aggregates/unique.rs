//! Accumulators for `collect_set`, which keep repeats from DataFusion's accumulators of lists.
//!
//! They only save memory: a repeat that gets past is dropped from the finished list.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt64Array};
use arrow::compute::take;
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::{Accumulator, EmitTo, GroupsAccumulator};

use super::count::encoded;
use crate::ValueError;

/// Each value that a group has had, after the group's number.
#[derive(Debug, Default)]
struct Seen {
    keys: HashSet<Box<[u8]>>,
    bytes: usize,
}

impl Seen {
    /// Of the `candidates`, which are indexes of `values` with their groups, those that are new.
    fn new_among(
        &mut self,
        values: &ArrayRef,
        candidates: impl Iterator<Item = (usize, usize)>,
    ) -> Result<(ArrayRef, Vec<usize>)> {
        let rows = encoded(std::slice::from_ref(values)).map_err(ValueError)?;
        let (mut key, mut new, mut groups) = (Vec::new(), Vec::new(), Vec::new());
        for (index, group) in candidates.filter(|(index, _)| values.is_valid(*index)) {
            key.clear();
            key.extend(group.to_le_bytes());
            key.extend(rows.row(index).data());
            if !self.keys.contains(key.as_slice()) {
                self.bytes += key.len();
                self.keys.insert(key.as_slice().into());
                new.push(index as u64);
                groups.push(group);
            }
        }
        Ok((take(values, &UInt64Array::from(new), None)?, groups))
    }

    /// The same for the elements of lists, which are other accumulators' states.
    fn new_in_lists(&mut self, lists: &ArrayRef, group_of: impl Fn(usize) -> usize) -> Result<(ArrayRef, Vec<usize>)> {
        let lists = lists.as_list::<i32>();
        let (offsets, group_of) = (lists.value_offsets(), &group_of);
        let elements = |list: usize| {
            (offsets[list]..offsets[list + 1]).map(move |at| ((at - offsets[0]) as usize, group_of(list)))
        };
        let values = lists.values().slice(offsets[0] as usize, (offsets[lists.len()] - offsets[0]) as usize);
        self.new_among(&values, (0..lists.len()).filter(|list| lists.is_valid(*list)).flat_map(elements))
    }

    fn size(&self) -> usize {
        self.bytes + self.keys.capacity() * size_of::<Box<[u8]>>()
    }
}

#[derive(Debug)]
pub(super) struct Unique<A> {
    inner: A,
    seen: Seen,
}

impl<A> Unique<A> {
    pub fn new(inner: A) -> Self {
        Self { inner, seen: Seen::default() }
    }
}

impl Accumulator for Unique<Box<dyn Accumulator>> {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        let (new, _) = self.seen.new_among(&values[0], (0..values[0].len()).map(|index| (index, 0)))?;
        self.inner.update_batch(&[new])
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        let (new, _) = self.seen.new_in_lists(&states[0], |_| 0)?;
        self.inner.update_batch(&[new])
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.inner.state()
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        self.inner.evaluate()
    }

    fn size(&self) -> usize {
        self.inner.size() + self.seen.size()
    }
}

impl GroupsAccumulator for Unique<Box<dyn GroupsAccumulator>> {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        count: usize,
    ) -> Result<()> {
        let passes =
            |(index, _): &(usize, usize)| filter.is_none_or(|filter| filter.is_valid(*index) && filter.value(*index));
        let (new, groups) = self.seen.new_among(&values[0], groups.iter().copied().enumerate().filter(passes))?;
        self.inner.update_batch(&[new], &groups, None, count)
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        let (new, groups) = self.seen.new_in_lists(&states[0], |list| groups[list])?;
        self.inner.update_batch(&[new], &groups, None, count)
    }

    // Groups are numbered anew once some have been given.
    fn state(&mut self, groups: EmitTo) -> Result<Vec<ArrayRef>> {
        self.seen = Seen::default();
        self.inner.state(groups)
    }

    fn evaluate(&mut self, groups: EmitTo) -> Result<Arc<dyn Array>> {
        self.seen = Seen::default();
        self.inner.evaluate(groups)
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        self.inner.convert_to_state(values, filter)
    }

    fn size(&self) -> usize {
        self.inner.size() + self.seen.size()
    }
}
