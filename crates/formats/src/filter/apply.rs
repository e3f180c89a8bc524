//! Applies filters to a batch of rows, one after another, and asks for each column as late as it can.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{Array, ArrayRef, AsArray, NullArray, UInt32Array, new_null_array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::take;
use osmia_types::{Error, Result};

use super::{FilterKind, Filters, RowFilter};

/// A batch of rows whose columns are yet to be built.
pub(crate) trait ColumnSupply {
    type Error: From<Error>;

    /// It is asked at most once for each. `rows` are the indexes of those that are left, in order, unless all are.
    fn column(&mut self, index: usize, rows: Option<&UInt32Array>) -> std::result::Result<Values, Self::Error>;

    /// It is told whenever some of the rows that were left have failed.
    fn retain(&mut self, _passes: &BooleanBuffer) {}
}

#[derive(Clone)]
pub(crate) enum Values {
    Plain(ArrayRef),
    /// Indexes in a dictionary. Even those of NULLs lie within it.
    Keyed(UInt32Array, Arc<Dictionary>),
}

/// Values that many batches share, so that a filter has to judge each only once.
pub(crate) struct Dictionary {
    pub values: ArrayRef,
    /// By the term's index; `None` for a term that fails on some value, which perhaps no remaining row has.
    verdicts: Mutex<Vec<(usize, Option<Arc<Verdicts>>)>>,
}

struct Verdicts {
    of_values: Vec<bool>,
    of_null: bool,
}

impl Dictionary {
    pub fn new(values: ArrayRef) -> Arc<Self> {
        Arc::new(Self { values, verdicts: Mutex::default() })
    }

    fn verdicts(&self, term: usize, filter: &dyn RowFilter) -> Option<Arc<Verdicts>> {
        let mut known = self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, verdicts)) = known.iter().find(|(judged, _)| *judged == term) {
            return verdicts.clone();
        }
        let judge = || {
            let of_values = filter.passes(vec![self.values.clone()]).ok()?.iter().collect();
            let of_null = filter.passes(vec![new_null_array(self.values.data_type(), 1)]).ok()?.value(0);
            Some(Arc::new(Verdicts { of_values, of_null }))
        };
        let verdicts = judge();
        known.push((term, verdicts.clone()));
        verdicts
    }
}

impl Verdicts {
    fn of(&self, keys: &UInt32Array) -> BooleanBuffer {
        let verdict = |key: &u32| u64::from(self.of_values.get(*key as usize).is_some_and(|passes| *passes));
        let word = |keys: &[u32]| keys.iter().enumerate().fold(0, |word, (bit, key)| word | verdict(key) << bit);
        let passes = BooleanBuffer::new(keys.values().chunks(64).map(word).collect::<Vec<_>>().into(), 0, keys.len());
        match keys.nulls() {
            None => passes,
            Some(nulls) if self.of_null => &passes | &!nulls.inner(),
            Some(nulls) => &passes & nulls.inner(),
        }
    }
}

impl Values {
    pub fn into_array(self) -> Result<ArrayRef> {
        match self {
            Self::Plain(array) => Ok(array),
            Self::Keyed(keys, dictionary) => Ok(take(&dictionary.values, &keys, None)?),
        }
    }

    pub fn of_rows(self, rows: Option<&UInt32Array>) -> Result<Self> {
        Ok(match (self, rows) {
            (all, None) => all,
            (Self::Plain(array), Some(rows)) => Self::Plain(take(&array, rows, None)?),
            (Self::Keyed(keys, dictionary), Some(rows)) => {
                Self::Keyed(take(&keys, rows, None)?.as_primitive().clone(), dictionary)
            }
        })
    }
}

impl ColumnSupply for Vec<ArrayRef> {
    type Error = Error;

    fn column(&mut self, index: usize, rows: Option<&UInt32Array>) -> Result<Values> {
        let lacking = || Error::new(osmia_types::ErrorKind::Internal, "the table's format gave too few columns");
        Values::Plain(self.get(index).ok_or_else(lacking)?.clone()).of_rows(rows)
    }
}

impl Filters {
    /// The arrays without the rows that fail. Those that only filters read come as a `NullArray`. If no row is left,
    /// there are no arrays.
    pub fn apply_to_arrays(&self, mut arrays: Vec<ArrayRef>, count: usize) -> Result<Vec<ArrayRef>> {
        self.apply(&mut arrays, count, None)
    }

    /// As [`Filters::apply_to_arrays`]. Only `rows` of the batch's `count` can pass, if they are given.
    pub(crate) fn apply<S: ColumnSupply>(
        &self,
        supply: &mut S,
        count: usize,
        mut rows: Option<UInt32Array>,
    ) -> std::result::Result<Vec<ArrayRef>, S::Error> {
        let mut left = rows.as_ref().map_or(count, Array::len);
        let mut built: Vec<Option<Values>> = vec![None; self.kept.len()];
        let due = self.due();
        for (turn, index) in due.iter().enumerate() {
            let filter = self.terms[*index].filter.as_ref();
            for array in filter.reads() {
                if built[*array].is_none() {
                    built[*array] = Some(supply.column(*array, rows.as_ref())?);
                }
            }
            let passes = judge(*index, filter, &mut built)?;
            let passed = passes.count_set_bits();
            self.terms[*index].learn(left, passed);
            if filter.kind() == FilterKind::Hint {
                self.skipped.hinted_rows.fetch_add((left - passed) as u64, Relaxed);
            }
            if passed == 0 {
                return Ok(Vec::new());
            }
            if passed == left {
                continue;
            }
            supply.retain(&passes);
            let mut chosen = Vec::with_capacity(passed);
            passes.set_indices_u32().for_each(|row| chosen.push(row));
            let chosen = UInt32Array::from(chosen);
            for (array, values) in built.iter_mut().enumerate() {
                let is_read_later =
                    || due[turn + 1..].iter().any(|term| self.terms[*term].filter.reads().contains(&array));
                let wanted = values.take().filter(|_| self.kept[array] || is_read_later());
                *values = wanted.map(|values| values.of_rows(Some(&chosen))).transpose()?;
            }
            let among = |before: UInt32Array| chosen.unary(|row| before.values()[row as usize]);
            (rows, left) = (Some(rows.map_or_else(|| chosen.clone(), among)), passed);
        }
        let finish = |(array, values): (usize, Option<Values>)| match values {
            _ if !self.kept[array] => Ok(Arc::new(NullArray::new(left)) as ArrayRef),
            Some(values) => Ok(values.into_array()?),
            None => Ok(supply.column(array, rows.as_ref())?.into_array()?),
        };
        built.into_iter().enumerate().map(finish).collect()
    }
}

/// `built` has the arrays that the filter reads.
fn judge(term: usize, filter: &dyn RowFilter, built: &mut [Option<Values>]) -> Result<BooleanBuffer> {
    if let [array] = filter.reads()
        && let Some(Values::Keyed(keys, dictionary)) = &built[*array]
        && let Some(verdicts) = dictionary.verdicts(term, filter)
    {
        return Ok(verdicts.of(keys));
    }
    let mut arrays = Vec::new();
    for array in filter.reads() {
        let plain = built[*array].take().map(Values::into_array).transpose()?;
        built[*array] = plain.clone().map(Values::Plain);
        arrays.extend(plain);
    }
    filter.passes(arrays)
}
