//! Unnests lists side by side. DataFusion's own operator copies each element, which is a tenth of a typical query.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, ListArray, RecordBatch, UInt32Array};
use arrow::compute::take;
use arrow::datatypes::{DataType, SchemaRef};
use datafusion::common::{NullHandling, Result};
use datafusion::physical_plan::unnest::UnnestExec;

use super::Plan;
use super::step::{Batches, StepExec, for_each_batch};

/// A list that is repeated for each of its own elements grows with the square of its length. So a batch holds no more
/// than this many repeated elements, unless one row does.
const MOST_REPEATED: usize = 1 << 20;

pub(super) fn in_place_of(node: &Plan) -> Option<Plan> {
    let unnest = node.downcast_ref::<UnnestExec>().filter(|unnest| unnest.struct_column_indices().is_empty())?;
    let least = match unnest.options().null_handling {
        NullHandling::Drop => 0,
        NullHandling::PreserveAndExpandEmpty => 1,
        _ => return None,
    };
    let (input, schema) = (unnest.input().clone(), node.schema());
    let lists = unnest.list_column_indices().iter().map(|list| {
        let is_list = matches!(input.schema().field(list.index_in_input_schema).data_type(), DataType::List(_));
        (is_list && list.depth == 1).then_some(list.index_in_input_schema)
    });
    let lists: Vec<_> = lists.collect::<Option<_>>()?;
    let step = move |batch, batch_size| explode(batch, &lists, least, schema.clone(), batch_size);
    Some(Arc::new(StepExec::in_place_of(unnest, input, for_each_batch(step))))
}

/// Each row gives as many rows as its longest list has elements, but `least` at least. Shorter lists give NULLs.
fn explode(batch: RecordBatch, lists: &[usize], least: usize, schema: SchemaRef, batch_size: usize) -> Result<Batches> {
    let mut counts = vec![least; batch.num_rows()];
    for list in lists.iter().map(|index| batch.column(*index).as_list()) {
        counts.iter_mut().zip(lengths(list)).for_each(|(count, length)| *count = length.max(*count));
    }
    let mut elements = vec![None; batch.num_columns()];
    for index in lists {
        elements[*index] = Some(padded(batch.column(*index).as_list(), &counts)?);
    }
    let (total, owners) = (counts.iter().sum(), owners(&counts));
    // The other columns are repeated a batch at a time, as they may be large.
    let batch_size = batch_size.min(MOST_REPEATED / heaviest_row(&batch, lists).max(1)).max(1);
    Ok(Box::new((0..total).step_by(batch_size).map(move |start| {
        let rows = batch_size.min(total - start);
        let column = |(column, elements): (&ArrayRef, &Option<ArrayRef>)| match elements {
            Some(elements) => Ok(elements.slice(start, rows)),
            None => take(column, &owners.slice(start, rows), None),
        };
        let columns = batch.columns().iter().zip(&elements).map(column).collect::<Result<_, _>>()?;
        Ok(RecordBatch::try_new(schema.clone(), columns)?)
    })))
}

/// The most elements that a row has in the columns other than `lists`.
fn heaviest_row(batch: &RecordBatch, lists: &[usize]) -> usize {
    let mut weights = vec![0_usize; batch.num_rows()];
    for (index, column) in batch.columns().iter().enumerate() {
        if !lists.contains(&index) && elements_within(column.as_ref(), 0..column.len()) > 0 {
            for (row, weight) in weights.iter_mut().enumerate() {
                *weight += elements_within(column.as_ref(), row..row + 1);
            }
        }
    }
    weights.into_iter().max().unwrap_or(0)
}

/// Of lists and maps, at any depth.
fn elements_within(array: &dyn Array, rows: Range<usize>) -> usize {
    let (offsets, values): (&[i32], &dyn Array) = match array.data_type() {
        DataType::List(_) => (array.as_list::<i32>().value_offsets(), array.as_list::<i32>().values().as_ref()),
        DataType::Map(..) => (array.as_map().value_offsets(), array.as_map().entries() as &dyn Array),
        DataType::Struct(_) => {
            return array.as_struct().columns().iter().map(|field| elements_within(field.as_ref(), rows.clone())).sum();
        }
        _ => return 0,
    };
    let inner = offsets[rows.start] as usize..offsets[rows.end] as usize;
    inner.len() + elements_within(values, inner)
}

/// Arrow lets a NULL list have elements.
fn lengths(lists: &ListArray) -> impl Iterator<Item = usize> {
    let nulls = lists.nulls();
    let known = move |(row, length)| if nulls.is_some_and(|nulls| nulls.is_null(row)) { 0 } else { length };
    lists.offsets().lengths().enumerate().map(known)
}

/// The elements, with NULLs to make up each row's count.
fn padded(lists: &ListArray, counts: &[usize]) -> Result<ArrayRef> {
    let (first, last) = (lists.offsets()[0] as usize, lists.offsets()[lists.len()] as usize);
    if lengths(lists).eq(counts.iter().copied()) && last - first == counts.iter().sum::<usize>() {
        return Ok(lists.values().slice(first, last - first));
    }
    let row = |((start, length), count): ((&i32, usize), &usize)| {
        let start = *start as usize;
        (0..*count).map(move |index| (index < length).then_some((start + index) as u32))
    };
    let indexes: UInt32Array = lists.offsets().iter().zip(lengths(lists)).zip(counts).flat_map(row).collect();
    Ok(take(lists.values(), &indexes, None)?)
}

/// Each row's number, as many times as its count. Marking where rows end and adding up needs no branch on a count.
fn owners(counts: &[usize]) -> UInt32Array {
    let (mut owners, mut end) = (vec![0; counts.iter().sum::<usize>() + 1], 0);
    for count in counts {
        end += count;
        owners[end] += 1;
    }
    let mut row = 0;
    for owner in &mut owners {
        row += *owner;
        *owner = row;
    }
    owners.into()
}

#[cfg(test)]
mod tests {
    use arrow::array::Int32Array;
    use arrow::buffer::OffsetBuffer;
    use arrow::compute::concat_batches;
    use arrow::datatypes::{Field, Int32Type, Schema};

    use super::*;

    #[test]
    fn lists_of_any_layout_are_unnested_side_by_side() {
        let list = |lengths: [usize; 4], valid: [bool; 4]| -> ArrayRef {
            let (field, offsets) = (osmia_types::list_field(DataType::Int32), OffsetBuffer::from_lengths(lengths));
            let values = Arc::new(Int32Array::from_iter_values(0..20));
            Arc::new(ListArray::new(field, offsets, values, Some(valid.to_vec().into())))
        };
        let ids: ArrayRef = Arc::new(Int32Array::from(vec![0, 1, 2, 3]));
        let (whole, hiding) = (list([1, 2, 0, 3], [true; 4]), list([1, 2, 2, 1], [true, true, false, true]));
        let batch = RecordBatch::try_from_iter([("a", whole), ("id", ids), ("b", hiding)]).unwrap().slice(1, 3);
        let schema =
            Arc::new(Schema::new(["a", "id", "b"].map(|name| Field::new(name, DataType::Int32, true)).to_vec()));
        let columns = |least| {
            let batches = explode(batch.clone(), &[0, 2], least, schema.clone(), 2).unwrap().map(Result::unwrap);
            let all = concat_batches(&schema, &batches.collect::<Vec<_>>()).unwrap();
            let values = |column: &ArrayRef| {
                column.as_primitive::<Int32Type>().iter().map(|value| value.unwrap_or(-1)).collect::<Vec<_>>()
            };
            all.columns().iter().map(values).collect::<Vec<_>>()
        };
        assert_eq!(columns(0), [[1, 2, 3, 4, 5], [1, 1, 3, 3, 3], [1, 2, 5, -1, -1]]);
        assert_eq!(columns(1), [[1, 2, -1, 3, 4, 5], [1, 1, 2, 3, 3, 3], [1, 2, -1, 5, -1, -1]]);
    }

    #[test]
    fn a_long_list_is_repeated_a_few_rows_at_a_time() {
        let long: ArrayRef = Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>([Some((0..2000).map(Some))]));
        let kept = Field::new("kept", long.data_type().clone(), true);
        let schema = Arc::new(Schema::new(vec![Field::new("element", DataType::Int32, true), kept]));
        let batch = RecordBatch::try_from_iter([("element", long.clone()), ("kept", long)]).unwrap();
        let batches = explode(batch, &[0], 0, schema, 8192).unwrap();
        let sizes: Vec<usize> = batches.map(|batch| batch.unwrap().num_rows()).collect();
        assert_eq!(sizes, [524, 524, 524, 428]);
    }
}
