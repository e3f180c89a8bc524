//! Guesses at what a scan will give, from a few of its files.

use std::collections::BTreeMap;
use std::sync::Arc;

use osmia_formats::estimate::{ColumnEstimate, Estimate};
use osmia_tables::columns::{ColumnOrigin, ScanColumn};
use osmia_tables::store::{self, FileMeta};
use osmia_types::Column;
use serde::{Deserialize, Serialize};

use super::finder::{Finder, Found};

/// The values of partition and file columns are counted in this many files, spread over the list.
const COUNTED_FILES: usize = 1024;
/// A remote store is asked for this much of a file at first, and for any more only as it is read.
const FETCHED: u64 = 256 << 10;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct ScanEstimate {
    pub rows: f32,
    /// By their names in the scan's schema.
    pub columns: BTreeMap<String, ColumnEstimate>,
}

/// It opens the first and the last file that are not empty. One that can't be read is left for the scan to meet.
pub(super) fn estimate(finder: &Finder, found: &Found, wanted: &[&ScanColumn]) -> ScanEstimate {
    let Found { partitions, files, .. } = found;
    let stored = wanted.iter().filter(|column| column.origin == ColumnOrigin::Format);
    let columns: Vec<Column> = stored.map(|column| column.column.clone()).collect();
    let mut filled = files.iter().filter(|(file, _)| file.size > 0);
    let of_file = |(file, partition): &(FileMeta, u32)| {
        let format = finder.scannable.format_of(partitions[*partition as usize].storage.as_deref()).ok()?;
        let opened = store::open(&finder.stores(), Arc::new(file.clone()), 0..file.size.min(FETCHED), None).ok()?;
        Some((file.size, Estimate::of_file(format.as_ref(), &opened, &columns)))
    };
    let (sizes, samples): (Vec<u64>, Vec<Estimate>) =
        [filled.next(), filled.next_back()].into_iter().flatten().filter_map(of_file).unzip();
    let bytes: u64 = files.iter().map(|(file, _)| file.size).sum();
    let all = match samples.iter().map(|sample| sample.rows).sum::<f32>() {
        0.0 => Estimate::of_size(bytes, columns.len()),
        rows => Estimate::combined(&samples, rows * (bytes as f32 / sizes.iter().sum::<u64>() as f32), &columns),
    };

    let mut named: BTreeMap<_, _> = columns.into_iter().map(|column| column.name).zip(all.columns).collect();
    let some: Vec<_> = files.iter().step_by(files.len().div_ceil(COUNTED_FILES).max(1)).cloned().collect();
    for column in wanted.iter().filter(|column| column.is_per_file()) {
        let values = finder.per_file_values(partitions, &some, column).ok();
        let estimate = values.map(|values| ColumnEstimate::of_sample(&values, files.len() as f32));
        named.extend(estimate.map(|estimate| (column.schema_name(), estimate)));
    }
    ScanEstimate { rows: all.rows, columns: named }
}
