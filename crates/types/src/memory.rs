//! How much memory values take.

use arrow::array::{
    Array, ArrayData, ArrayRef, AsArray, GenericByteViewArray, RecordBatch, RecordBatchOptions, make_array,
};
use arrow::datatypes::{BinaryViewType, ByteViewType, DataType, StringViewType};
use arrow::error::ArrowError;

/// What the array's own rows would take in buffers of their own. Arrow's own count is of whole buffers, which many
/// arrays may share.
pub fn bytes_of(array: &dyn Array) -> usize {
    let elements = |offsets: &[i32], values: &dyn Array| {
        let (first, last) = (offsets.first().copied().unwrap_or(0), offsets.last().copied().unwrap_or(0));
        4 * offsets.len() + bytes_of(&values.slice(first as usize, (last - first) as usize))
    };
    // Short values lie in their views.
    let viewed = |views: &[u128], buffers: usize| {
        let outside = |view: &u128| if *view as u32 > 12 { *view as u32 as usize } else { 0 };
        16 * views.len() + if buffers == 0 { 0 } else { views.iter().map(outside).sum() }
    };
    match array.data_type() {
        DataType::Utf8View => viewed(array.as_string_view().views(), array.as_string_view().data_buffers().len()),
        DataType::BinaryView => viewed(array.as_binary_view().views(), array.as_binary_view().data_buffers().len()),
        DataType::List(_) => elements(array.as_list::<i32>().value_offsets(), array.as_list::<i32>().values()),
        DataType::Map(..) => elements(array.as_map().value_offsets(), array.as_map().entries()),
        DataType::Struct(_) => array.as_struct().columns().iter().map(|field| bytes_of(field)).sum(),
        other => match other.primitive_width() {
            Some(width) => width * array.len(),
            None => array.to_data().get_slice_memory_size().unwrap_or_else(|_| array.get_buffer_memory_size()),
        },
    }
}

pub fn bytes_of_batch(batch: &RecordBatch) -> usize {
    batch.columns().iter().map(|column| bytes_of(column)).sum()
}

/// The same rows, without text that only other rows have. `take` copies views, but not the text that they point into.
pub fn compacted(batch: &RecordBatch) -> Result<RecordBatch, ArrowError> {
    let compact = |column: &ArrayRef| match column.data_type().is_primitive() {
        true => Ok(column.clone()),
        false => with_own_text(column.to_data()).map(make_array),
    };
    let columns = batch.columns().iter().map(compact).collect::<Result<_, _>>()?;
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(batch.schema(), columns, &options)
}

fn with_own_text(data: ArrayData) -> Result<ArrayData, ArrowError> {
    Ok(match data.data_type() {
        DataType::Utf8View => without_waste::<StringViewType>(data),
        DataType::BinaryView => without_waste::<BinaryViewType>(data),
        _ if data.child_data().is_empty() => data,
        _ => {
            let children = data.child_data().iter().cloned().map(with_own_text).collect::<Result<Vec<_>, _>>()?;
            data.into_builder().child_data(children).build()?
        }
    })
}

/// Views of one value, such as a file's name, are smaller as they are.
fn without_waste<T: ByteViewType>(data: ArrayData) -> ArrayData {
    let views = GenericByteViewArray::<T>::from(data);
    let held: usize = views.data_buffers().iter().map(|buffer| buffer.capacity()).sum();
    if held > 2 * views.total_buffer_bytes_used() { views.gc().to_data() } else { views.to_data() }
}
