//! Finds the least or the greatest of an array's strings.
//!
//! Most values are ruled out by their views alone, and a run of one value, such as a file's name, costs one comparison.

use std::cmp::Ordering;

use arrow::array::{Array, AsArray, GenericByteViewArray};
use arrow::datatypes::{ByteViewType, DataType};

/// A row whose bytes are least, or greatest. `None` if all are NULL, or are not strings or binary values.
pub fn best_row(values: &dyn Array, better: Ordering) -> Option<usize> {
    match values.data_type() {
        DataType::Utf8View => best_of(values.as_string_view(), better),
        DataType::BinaryView => best_of(values.as_binary_view(), better),
        _ => None,
    }
}

fn best_of<T: ByteViewType>(values: &GenericByteViewArray<T>, better: Ordering) -> Option<usize> {
    let (views, bytes) = (values.views(), |row: usize| -> &[u8] { values.value(row).as_ref() });
    let flip = if better == Ordering::Greater { 0 } else { u128::MAX };
    let tied = match values.nulls() {
        Some(nulls) => with_best_prefix(views, nulls.valid_indices(), flip as u32),
        None => with_best_prefix(views, 0..views.len(), flip as u32),
    };
    // The bytes after the prefix, as a number that is greater for a better value.
    let rank = |bytes: &[u8]| Some(u128::from_be_bytes(*bytes.get(4..)?.first_chunk()?) ^ flip);
    let mut best = *tied.first()? as usize;
    let (mut best_view, mut best_bytes, mut best_rank) = (views[best], bytes(best), rank(bytes(best)));
    for row in tied.into_iter().map(|row| row as usize) {
        if views[row] == best_view {
            continue;
        }
        let (bytes, rank) = (bytes(row), rank(bytes(row)));
        if rank.zip(best_rank).is_none_or(|(own, best)| own >= best) && bytes.cmp(best_bytes) != better.reverse() {
            (best, best_view, best_bytes, best_rank) = (row, views[row], bytes, rank);
        }
    }
    Some(best)
}

/// The rows whose first four bytes, filled up with zeros, are the best. Which they are is too random for a branch.
fn with_best_prefix(views: &[u128], rows: impl Iterator<Item = usize>, flip: u32) -> Vec<u32> {
    let (mut tied, mut count, mut best) = (vec![0; views.len()], 0, 0);
    for row in rows {
        let rank = ((views[row] >> 32) as u32).swap_bytes() ^ flip;
        if rank > best {
            std::hint::cold_path();
            (best, count) = (rank, 0);
        }
        tied[count] = row as u32;
        count += usize::from(rank == best);
    }
    tied.truncate(count);
    tied
}

#[cfg(test)]
mod tests {
    use arrow::array::BinaryViewArray;
    use fastrand::Rng;

    use super::*;

    #[test]
    fn the_best_row_holds_the_extreme() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..2000 {
            let (count, longest) = (rng.usize(..30), rng.usize(1..30));
            let value =
                |_| rng.bool().then(|| (0..rng.usize(..longest)).map(|_| [0, 0, 0, 0xFF][rng.usize(..4)]).collect());
            let values: Vec<Option<Vec<u8>>> = (0..count).map(value).collect();
            let array: BinaryViewArray = values.iter().map(Option::as_ref).collect();
            let best = |better| best_row(&array, better).map(|row| values[row].as_ref().unwrap());
            assert_eq!(best(Ordering::Greater), values.iter().flatten().max());
            assert_eq!(best(Ordering::Less), values.iter().flatten().min());
        }
    }
}
