//! Guesses at how many rows a file has, and at what its columns hold. They steer plans, and never become answers.

use std::collections::HashSet;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::{cast, concat};
use arrow::datatypes::{DataType, Float64Type};
use arrow::row::{RowConverter, SortField};
use osmia_types::memory::bytes_of;
use osmia_types::{Column, HiveType, Result};
use serde::{Deserialize, Serialize};

use crate::{InputFile, InputFormat, ScanRequest, StoredFile};

/// A sample is the rows in this many of a file's first bytes, unless they are more or larger than this. The second
/// size is tried if the first holds no whole row.
const SAMPLED_BYTES: [u64; 2] = [256 << 10, 4 << 20];
const MOST_SAMPLED_ROWS: usize = 32 << 10;
const MOST_BUILT_BYTES: usize = 8 << 20;
/// Values are counted in this many of them.
const COUNTED_ROWS: usize = 4096;
/// Where a sample has no row: what one is taken to need in a file, and each of its values in memory.
const ASSUMED_ROW_BYTES: f32 = 100.0;
const ASSUMED_VALUE_BYTES: f32 = 16.0;

/// Its numbers are finite, and short enough to come through JSON unchanged.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Estimate {
    pub rows: f32,
    pub columns: Vec<ColumnEstimate>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct ColumnEstimate {
    pub distinct: Option<f32>,
    /// The least and the greatest value, as [`as_numbers`] has them.
    pub range: Option<(f32, f32)>,
    /// As a share of the rows.
    pub nulls: f32,
    /// In memory, for each row.
    pub bytes: f32,
    /// The same, if each list and map had just one element.
    pub exploded_bytes: f32,
}

impl Default for ColumnEstimate {
    fn default() -> Self {
        Self {
            distinct: None,
            range: None,
            nulls: 0.0,
            bytes: ASSUMED_VALUE_BYTES,
            exploded_bytes: ASSUMED_VALUE_BYTES,
        }
    }
}

impl Estimate {
    /// From the file's footer, or else from a sample. It says nothing of damage, which is for the scan to meet.
    pub fn of_file(format: &dyn InputFormat, file: &InputFile, columns: &[Column]) -> Self {
        let known = format
            .estimate(file, columns)
            .or_else(|| SAMPLED_BYTES.iter().find_map(|size| sampled(format, file, *size, columns)));
        known.unwrap_or_else(|| Self::of_size(file.size(), columns.len()))
    }

    pub fn of_size(bytes: u64, columns: usize) -> Self {
        Self { rows: bytes as f32 / ASSUMED_ROW_BYTES, columns: vec![ColumnEstimate::default(); columns] }
    }

    /// Of `rows` rows, from some parts of them.
    pub fn combined(parts: &[Self], rows: f32, columns: &[Column]) -> Self {
        let column = |(index, column): (usize, &Column)| {
            let parts = parts.iter().filter_map(|part| Some((part.rows, *part.columns.get(index)?)));
            ColumnEstimate::combined(&parts.filter(|(rows, _)| *rows > 0.0).collect::<Vec<_>>(), rows, &column.ty)
        };
        Self { rows, columns: columns.iter().enumerate().map(column).collect() }
    }
}

impl ColumnEstimate {
    fn combined(parts: &[(f32, Self)], rows: f32, ty: &HiveType) -> Self {
        if parts.is_empty() {
            return Self::default();
        }
        let seen: f32 = parts.iter().map(|(rows, _)| rows).sum();
        let mean = |of: fn(&Self) -> f32| parts.iter().map(|(rows, part)| of(part) * (rows / seen)).sum();
        let ranges = parts.iter().filter_map(|(_, part)| part.range);
        let range = ranges.reduce(|(least, greatest), (low, high)| (least.min(low), greatest.max(high)));
        let is_whole = ty.is_integer() || *ty == HiveType::Date;
        let span = |range: Option<(f32, f32)>| range.filter(|_| is_whole).map(|(low, high)| high - low + 1.0);
        // More rows bring more values, unless a part has each of its own many times over.
        let scaled = |(part_rows, part): &(f32, Self)| {
            let (distinct, growth) = (part.distinct?, rows / part_rows);
            let spread = span(range).zip(span(part.range)).map_or(1.0, |(all, own)| all / own);
            Some(distinct * if distinct * 50.0 < *part_rows { spread.min(growth) } else { growth })
        };
        let distinct = parts.iter().map(scaled).try_fold(1.0_f32, |most, distinct| Some(most.max(distinct?)));
        let distinct = distinct.into_iter().chain(span(range)).reduce(f32::min).map(|distinct| distinct.min(rows));
        let (bytes, exploded_bytes) = (mean(|part| part.bytes), mean(|part| part.exploded_bytes));
        Self { distinct, range, nulls: mean(|part| part.nulls), bytes, exploded_bytes }
    }

    /// From the first `values` of `rows` rows.
    pub fn of_sample(values: &ArrayRef, rows: f32) -> Self {
        let count = values.len().max(1) as f32;
        let (nulls, bytes) = (values.null_count() as f32 / count, bytes_of(values) as f32 / count);
        let is_all = count >= rows;
        let numbers: Vec<f32> = as_numbers(values).into_iter().flatten().collect();
        // The start of a sorted column says nothing of its end.
        let range = (numbers.iter().copied().reduce(f32::min).zip(numbers.iter().copied().reduce(f32::max)))
            .filter(|_| is_all || !numbers.is_sorted());
        // The count is taken to go on growing as it did from half of the sample to all of it.
        let distinct =
            distinct_counts(values).map(|[half, all]| all * (rows / count).max(1.0).powf((all / half).log2()));
        let distinct = distinct.map(|distinct| distinct.min(rows.max(1.0)));
        Self { distinct, range, nulls, bytes, exploded_bytes: exploded_bytes(values) }
    }
}

fn exploded_bytes(values: &dyn Array) -> f32 {
    match values.data_type() {
        DataType::List(_) => exploded_bytes(values.as_list::<i32>().values()),
        DataType::Map(..) => exploded_bytes(values.as_map().entries()),
        DataType::Struct(_) => values.as_struct().columns().iter().map(|field| exploded_bytes(field)).sum(),
        _ => bytes_of(values) as f32 / values.len().max(1) as f32,
    }
}

/// Numbers as they are, and dates and times by their counts since 1970. Anything else is unknown.
pub fn as_numbers(values: &ArrayRef) -> Vec<Option<f32>> {
    let numbers = match values.data_type() {
        DataType::Date32 | DataType::Timestamp(..) => cast(values, &DataType::Int64).ok(),
        other => other.is_numeric().then(|| values.clone()),
    };
    match numbers.and_then(|numbers| cast(&numbers, &DataType::Float64).ok()) {
        Some(numbers) => {
            let usable = |number: Option<f64>| number.filter(|number| number.abs() < 1e30).map(|number| number as f32);
            numbers.as_primitive::<Float64Type>().iter().map(usable).collect()
        }
        None => vec![None; values.len()],
    }
}

/// In the first half, and in all.
fn distinct_counts(values: &ArrayRef) -> Option<[f32; 2]> {
    if values.data_type().is_nested() {
        return None;
    }
    let converter = RowConverter::new(vec![SortField::new(values.data_type().clone())]).ok()?;
    let (rows, mut seen) = (converter.convert_columns(std::slice::from_ref(values)).ok()?, HashSet::new());
    Some([0..values.len() / 2, values.len() / 2..values.len()].map(|half| {
        seen.extend(half.map(|row| rows.row(row)));
        seen.len().max(1) as f32
    }))
}

fn sampled(format: &dyn InputFormat, file: &InputFile, size: u64, columns: &[Column]) -> Option<Estimate> {
    let request = ScanRequest {
        columns: columns.to_vec(),
        row_columns: Vec::new(),
        batch_size: COUNTED_ROWS,
        offset_limit: u64::MAX,
        memory_limit: MOST_BUILT_BYTES,
        report: Arc::default(),
    };
    let size = file.size().min(size);
    let start = InputFile::new(Arc::new(Start { file: file.clone(), size }), 0..size);
    let (mut count, mut bytes, mut batches, mut counted) = (0, 0, Vec::new(), 0);
    for rows in format.scan(request).ok()?.read(start).ok()?.map_while(Result::ok) {
        count += rows.count;
        if counted < COUNTED_ROWS {
            let arrays = (rows.build)().ok()?;
            (counted, bytes) = (count, bytes + arrays.iter().map(|array| bytes_of(array)).sum::<usize>());
            batches.push(arrays);
        }
        if count >= MOST_SAMPLED_ROWS || bytes >= MOST_BUILT_BYTES {
            break;
        }
    }
    if count == 0 {
        return None;
    }
    let rows = count as f32 * (file.size() as f32 / size.max(1) as f32);
    let column = |index: usize| {
        let parts: Vec<&dyn Array> = batches.iter().filter_map(|arrays| Some(arrays.get(index)?.as_ref())).collect();
        concat(&parts).map(|values| ColumnEstimate::of_sample(&values, rows)).unwrap_or_default()
    };
    Some(Estimate { rows, columns: (0..columns.len()).map(column).collect() })
}

/// The first bytes of a file, as if they were all of it.
struct Start {
    file: InputFile,
    size: u64,
}

impl StoredFile for Start {
    fn name(&self) -> &str {
        self.file.name()
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.file.read_at(offset, buffer).map(drop)
    }

    /// This spares the search for why its last record is cut short.
    fn check_unchanged(&self) -> Result<()> {
        Err("it is only a sample".into())
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::Int64Array;

    use super::*;

    fn of_sample(value: fn(i64) -> i64) -> ColumnEstimate {
        ColumnEstimate::of_sample(&(Arc::new(Int64Array::from_iter_values((0..1000).map(value))) as ArrayRef), 1e6)
    }

    #[test]
    fn a_sample_tells_a_key_from_a_category() {
        let (key, category) = (of_sample(|row| row / 4), of_sample(|row| row % 7));
        assert_eq!((key.distinct, key.range), (Some(250_000.0), None));
        assert_eq!((category.distinct, category.range), (Some(7.0), Some((0.0, 6.0))));
    }
}
