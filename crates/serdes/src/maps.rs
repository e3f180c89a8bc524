//! MAP arrays, whose keys must be distinct and not NULL.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, MapArray, StructArray, UInt32Array};
use arrow::buffer::{NullBuffer, OffsetBuffer};
use arrow::compute::take;
use arrow::datatypes::DataType;
use arrow::error::ArrowError;
use arrow::row::{RowConverter, SortField};
use osmia_types::map_field;

/// Which value a repeated key keeps. It keeps its first position either way, as in Java's `LinkedHashMap`.
#[derive(Clone, Copy, PartialEq)]
pub enum Duplicates {
    FirstWins,
    LastWins,
}

/// Up to this many keys, comparing each pair is cheaper than hashing.
const FEW: usize = 16;

/// Entries with a NULL key are dropped.
pub fn map_array(
    mut offsets: OffsetBuffer<i32>,
    mut keys: ArrayRef,
    mut values: ArrayRef,
    nulls: Option<NullBuffer>,
    duplicates: Duplicates,
) -> Result<ArrayRef, ArrowError> {
    if keys.null_count() > 0 || may_repeat(&offsets, &keys) {
        let rows =
            RowConverter::new(vec![SortField::new(keys.data_type().clone())])?.convert_columns(&[keys.clone()])?;
        let (mut kept_keys, mut kept_values, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
        for bounds in offsets.windows(2) {
            let mut seen = HashMap::new();
            for entry in (bounds[0] as u32..bounds[1] as u32).filter(|entry| keys.is_valid(*entry as usize)) {
                match seen.entry(rows.row(entry as usize)) {
                    Entry::Occupied(first) if duplicates == Duplicates::LastWins => kept_values[*first.get()] = entry,
                    Entry::Occupied(_) => {}
                    Entry::Vacant(unseen) => {
                        unseen.insert(kept_keys.len());
                        kept_keys.push(entry);
                        kept_values.push(entry);
                    }
                }
            }
            lengths.push(seen.len());
        }
        offsets = OffsetBuffer::from_lengths(lengths);
        keys = take(&keys, &UInt32Array::from(kept_keys), None)?;
        values = take(&values, &UInt32Array::from(kept_values), None)?;
    }
    let field = map_field(keys.data_type().clone(), values.data_type().clone());
    let DataType::Struct(parts) = field.data_type() else {
        return Err(ArrowError::SchemaError("not a map's entry".into()));
    };
    let entries = StructArray::try_new(parts.clone(), vec![keys, values], None)?;
    Ok(Arc::new(MapArray::try_new(field, offsets, entries, nulls, false)?))
}

/// A quick test that is false for nearly all real maps with string or integer keys.
fn may_repeat(offsets: &OffsetBuffer<i32>, keys: &ArrayRef) -> bool {
    if let Some(texts) = keys.as_string_view_opt() {
        // A view's low half is its length and first four bytes.
        let views = texts.views();
        return any_pair(offsets, |a, b| views[a] as u64 == views[b] as u64 && texts.value(a) == texts.value(b));
    }
    match arrow::array::make_comparator(keys, keys, Default::default()) {
        Ok(compare) => any_pair(offsets, |a, b| compare(a, b).is_eq()),
        Err(_) => true,
    }
}

fn any_pair(offsets: &OffsetBuffer<i32>, same: impl Fn(usize, usize) -> bool) -> bool {
    offsets.windows(2).map(|bounds| bounds[0] as usize..bounds[1] as usize).any(|entries| {
        entries.len() > FEW || entries.clone().any(|later| (entries.start..later).any(|earlier| same(earlier, later)))
    })
}
