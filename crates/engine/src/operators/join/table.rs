//! The rows that a join holds, and how it finds those that have a given key.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use arrow::array::{Array, ArrayRef, DynComparator, RecordBatch, RecordBatchOptions, make_comparator, new_empty_array};
use arrow::buffer::NullBuffer;
use arrow::compute::{SortOptions, concat, max, min};
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::common::utils::normalize_float_zero;
use osmia_types::memory::bytes_of_batch;

use super::{HELD, Join, STREAMED};
use crate::operators::held::Claim;
use crate::scan::key_filter::{GOLDEN, as_longs, hashes_of};

/// A row's number is its index plus one, and this is none.
pub(super) const NO_ROW: u32 = 0;
pub(super) const MOST_ROWS: usize = 1 << 31;
/// The code of a key that no held row has.
const NO_CODE: u64 = u64::MAX;
/// What finding a row takes at most.
const INDEX_BYTES: usize = 44;
/// Codes are indexes in an array if there can be no more of them than this, or than this many for each row.
const FEW_CODES: u64 = 1 << 18;
const CODES_A_ROW: u64 = 8;

pub(super) struct Table {
    pub rows: RecordBatch,
    keys: Vec<ArrayRef>,
    /// If the keys are integers that fit in 64 bits together, their codes are equal only where they are. Otherwise the
    /// codes are hashes.
    packing: Option<Vec<Digit>>,
    index: Index,
    /// For each row, the next that has its key. It is empty if no two have the same.
    next: Vec<u32>,
    /// A bit for each row, if the join tracks them.
    matched: Vec<AtomicU64>,
    _claim: Claim,
}

/// One key's part in a code.
struct Digit {
    least: i64,
    span: u64,
    weight: u64,
}

enum Index {
    /// The first row for each code.
    Direct(Vec<u32>),
    /// Each slot has the first row of a key, under some bits of its code. A key that finds its slot taken has the next.
    Hashed { slots: Vec<u64>, codes: Vec<u64> },
}

/// What holding the batch in a table takes.
pub(super) fn cost(batch: &RecordBatch) -> usize {
    bytes_of_batch(batch) + batch.num_rows() * INDEX_BYTES
}

pub(super) fn keys_of(join: &Join, side: usize, batch: &RecordBatch) -> Vec<ArrayRef> {
    join.keys[side].iter().map(|column| normalize_float_zero(batch.column(*column))).collect()
}

impl Table {
    pub fn new(join: &Join, schema: &SchemaRef, batches: Vec<RecordBatch>, claim: Claim) -> Result<Self> {
        let rows = joined(schema, batches)?;
        let (keys, count) = (keys_of(join, HELD, &rows), rows.num_rows());
        let has_null = join.nulls_match && keys.iter().any(|key| key.logical_null_count() > 0);
        let (packing, span) = packing(&keys).filter(|_| !has_null).unzip();
        let matched =
            (0..if Join::tracks(join.kind, HELD) { count.div_ceil(64) } else { 0 }).map(|_| 0.into()).collect();
        let index = Index::Direct(Vec::new());
        let mut table = Self { rows, keys, packing, index, next: Vec::new(), matched, _claim: claim };
        let (codes, mut next) = (table.codes(join, &table.keys, count)?, Vec::new());
        let mut link = |row: usize, later: u32| {
            if later != NO_ROW {
                next.resize(count, NO_ROW);
                next[row] = later;
            }
        };
        // Backwards, so that the rows of a key stay in order.
        let keyed = codes.iter().enumerate().rev().filter(|(_, code)| **code != NO_CODE);
        table.index = match span.filter(|span| *span <= FEW_CODES.max(count as u64 * CODES_A_ROW)) {
            Some(span) => {
                let mut firsts = vec![NO_ROW; span as usize];
                keyed.for_each(|(row, code)| link(row, std::mem::replace(&mut firsts[*code as usize], row as u32 + 1)));
                Index::Direct(firsts)
            }
            None => {
                let (mut slots, is_equal) =
                    (vec![0; (count + count / 2 + 2).next_power_of_two()], table.equality(&table.keys)?);
                for (row, code) in keyed {
                    let (slot, tag) = find(&slots, *code, |other| codes[other] == *code && is_equal(other, row));
                    link(row, std::mem::replace(&mut slots[slot], tag | (row as u64 + 1)) as u32);
                }
                Index::Hashed { slots, codes }
            }
        };
        Ok(Self { next, ..table })
    }

    fn codes(&self, join: &Join, keys: &[ArrayRef], count: usize) -> Result<Vec<u64>> {
        let mut codes = match &self.packing {
            None => hashes_of(keys, count, 0)?.into_iter().map(|hash| hash >> 1).collect(),
            Some(digits) => {
                let mut codes = vec![0_u64; count];
                for (Digit { least, span, weight }, key) in digits.iter().zip(keys.iter().filter_map(as_longs)) {
                    for (code, key) in codes.iter_mut().zip(key.values()) {
                        let digit = key.wrapping_sub(*least) as u64;
                        *code = if digit < *span { code.saturating_add(digit * weight) } else { NO_CODE };
                    }
                }
                codes
            }
        };
        if !join.nulls_match || self.packing.is_some() {
            let known =
                keys.iter().fold(None, |known, key| NullBuffer::union(known.as_ref(), key.logical_nulls().as_ref()));
            known.iter().for_each(|known| (!known.inner()).set_indices().for_each(|row| codes[row] = NO_CODE));
        }
        Ok(codes)
    }

    /// Whether a held row has the same key as a row of `others`, given that it has the same code.
    fn equality(&self, others: &[ArrayRef]) -> Result<impl Fn(usize, usize) -> bool + use<>> {
        let pairs = self.keys.iter().zip(others).filter(|_| self.packing.is_none());
        let comparators = pairs.map(|(held, other)| make_comparator(held, other, SortOptions::default()));
        let comparators = comparators.collect::<std::result::Result<Vec<DynComparator>, _>>()?;
        Ok(move |held, other| comparators.iter().all(|compare| compare(held, other).is_eq()))
    }

    /// For each streamed row, the number of the first held row that has its key.
    pub fn first_matches(&self, join: &Join, batch: &RecordBatch) -> Result<Vec<u32>> {
        let keys = keys_of(join, STREAMED, batch);
        let sought = self.codes(join, &keys, batch.num_rows())?;
        Ok(match &self.index {
            Index::Direct(firsts) => sought.iter().map(|code| *firsts.get(*code as usize).unwrap_or(&NO_ROW)).collect(),
            Index::Hashed { slots, codes } => {
                let is_equal = self.equality(&keys)?;
                let first = |(row, code): (usize, &u64)| match *code {
                    NO_CODE => NO_ROW,
                    code => slots[find(slots, code, |held| codes[held] == code && is_equal(held, row)).0] as u32,
                };
                sought.iter().enumerate().map(first).collect()
            }
        })
    }

    pub fn has_unique_keys(&self) -> bool {
        self.next.is_empty()
    }

    /// The number of the next row that has the key of the one at `index`.
    pub fn next_match(&self, index: u32) -> u32 {
        *self.next.get(index as usize).unwrap_or(&NO_ROW)
    }

    pub fn is_matched(&self, index: u32) -> bool {
        self.matched[index as usize / 64].load(Relaxed) >> (index % 64) & 1 == 1
    }

    pub fn mark(&self, index: u32) {
        if !self.is_matched(index) {
            self.matched[index as usize / 64].fetch_or(1 << (index % 64), Relaxed);
        }
    }

    pub fn key(&self, index: usize) -> &ArrayRef {
        &self.keys[index]
    }
}

/// The slot that has the key, or else the free one where it belongs; and the bits that the key has above its row.
#[inline(always)]
fn find(slots: &[u64], code: u64, has_key: impl Fn(usize) -> bool) -> (usize, u64) {
    let spread = (code ^ code >> 32).wrapping_mul(GOLDEN);
    let (mut slot, tag) = ((spread >> (64 - slots.len().trailing_zeros())) as usize, spread << 32);
    while slots[slot] != 0 && !(slots[slot] >> 32 == tag >> 32 && has_key(slots[slot] as u32 as usize - 1)) {
        slot = (slot + 1) & (slots.len() - 1);
    }
    (slot, tag)
}

/// With the number of codes that there can be.
fn packing(keys: &[ArrayRef]) -> Option<(Vec<Digit>, u64)> {
    let (mut digits, mut weight) = (Vec::new(), 1_u64);
    for key in keys {
        let key = as_longs(key)?;
        let (least, greatest) = min(&key).zip(max(&key)).unwrap_or_default();
        let span = greatest.abs_diff(least).checked_add(1)?;
        digits.push(Digit { least, span, weight });
        weight = weight.checked_mul(span).filter(|codes| *codes < NO_CODE)?;
    }
    Some((digits, weight))
}

/// A column at a time, so that little is held twice.
pub(super) fn joined(schema: &SchemaRef, batches: Vec<RecordBatch>) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(batches.iter().map(RecordBatch::num_rows).sum()));
    let mut batches: Vec<_> = batches.into_iter().map(|batch| batch.into_parts().1.into_iter()).collect();
    let mut columns = Vec::new();
    for field in schema.fields() {
        let parts: Vec<ArrayRef> = batches.iter_mut().filter_map(Iterator::next).collect();
        let parts: Vec<&dyn Array> = parts.iter().map(AsRef::as_ref).collect();
        columns.push(if parts.is_empty() { new_empty_array(field.data_type()) } else { concat(&parts)? });
    }
    Ok(RecordBatch::try_new_with_options(schema.clone(), columns, &options)?)
}
