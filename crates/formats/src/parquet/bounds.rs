//! The least and greatest strings of a column in one row group.
//!
//! The library compares every value with both, which takes a tenth of a write. So it is shown just these two.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray};
use arrow::datatypes::DataType;
use arrow::error::ArrowError;
use osmia_types::extremes::best_row;

pub(super) struct TextBounds {
    is_text: bool,
    best: [(Ordering, Option<Vec<u8>>); 2],
    nulls: usize,
}

impl TextBounds {
    /// `None` unless it is a string or binary type.
    pub fn of(ty: &DataType) -> Option<Self> {
        let (is_text, best) = (*ty == DataType::Utf8View, [(Ordering::Less, None), (Ordering::Greater, None)]);
        (is_text || *ty == DataType::BinaryView).then_some(Self { is_text, best, nulls: 0 })
    }

    pub fn add(&mut self, values: &ArrayRef) {
        self.nulls += values.null_count();
        for (better, best) in &mut self.best {
            let Some(row) = best_row(values, *better) else { return };
            let text = values.as_string_view_opt().map(|texts| texts.value(row).as_bytes());
            let bytes = text.unwrap_or_else(|| values.as_binary_view().value(row));
            if best.as_deref().is_none_or(|best| bytes.cmp(best) == *better) {
                *best = Some(bytes.to_vec());
            }
        }
    }

    /// Values that have the same statistics as all that were added.
    pub fn summary(&self) -> Result<ArrayRef, ArrowError> {
        let bounds = self.best.iter().filter_map(|(_, best)| best.as_deref()).map(Some);
        let values: BinaryViewArray = bounds.chain(std::iter::repeat_n(None, self.nulls)).collect();
        Ok(if self.is_text { Arc::new(values.to_string_view()?) } else { Arc::new(values) })
    }
}
