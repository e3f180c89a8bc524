//! Copies rows out of the buffers that they share with others.

use std::sync::Arc;

use arrow::array::{RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::take_arrays;
use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::physical_plan::sorts::sort::SortExec;
use osmia_types::memory::compacted;

use super::Plan;
use super::step::{Batches, StepExec, for_each_batch};

/// A sort counts a shared buffer once for every batch, and would spill far below the memory limit.
pub(super) fn below_sort(node: Plan) -> Result<Transformed<Plan>> {
    if !node.is::<SortExec>() || node.fetch().is_some() {
        return Ok(Transformed::no(node));
    }
    let copy = |batch: RecordBatch, _| Ok(Box::new(std::iter::once(copy_rows(&batch, 0..batch.num_rows()))) as Batches);
    node.map_children(|input| {
        Ok(Transformed::yes(Arc::new(StepExec::above(input, "CopyExec", for_each_batch(copy))) as Plan))
    })
}

/// Into buffers of their own.
pub(super) fn copy_rows(batch: &RecordBatch, rows: impl Iterator<Item = usize>) -> Result<RecordBatch> {
    let rows = UInt32Array::from_iter_values(rows.map(|row| row as u32));
    let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
    let taken =
        RecordBatch::try_new_with_options(batch.schema(), take_arrays(batch.columns(), &rows, None)?, &options)?;
    Ok(compacted(&taken)?)
}

#[cfg(test)]
mod tests {
    use arrow::array::{ArrayRef, Int64Array, StringViewArray, StructArray};

    use super::*;

    #[test]
    fn a_copied_slice_holds_only_its_own_rows() {
        let texts = (0..10_000).map(|row| format!("long enough to lie in a buffer: {row}"));
        let texts: ArrayRef = Arc::new(StringViewArray::from_iter_values(texts));
        let nested: ArrayRef = Arc::new(StructArray::try_from(vec![("text", texts.clone())]).unwrap());
        let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..10_000));
        let slice = RecordBatch::try_from_iter([("a", texts), ("b", nested), ("c", numbers)]).unwrap().slice(5000, 10);
        let copied = copy_rows(&slice, 0..10).unwrap();
        assert_eq!(copied, slice);
        assert!(copied.get_array_memory_size() * 100 < slice.get_array_memory_size());
    }
}
