//! Parquet's statistics, page indexes and bloom filters, as far as they can be trusted.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp::lt_eq;
use arrow::compute::nullif;
use arrow::datatypes::{Field, Float32Type, Float64Type, Int64Type};
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::{ColumnOrder, SortOrder, Type as Physical};
use parquet::bloom_filter::Sbbf;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, PageIndexPolicy, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::page_index::column_index::ColumnIndexMetaData;
use parquet::schema::types::{SchemaDescriptor, Type};

use crate::columnar::{Cause, FileCursor};
use crate::filter::Summaries;

/// One column that is not nested.
pub(super) struct Statistics<'a> {
    pub source: &'a FileCursor,
    pub file: &'a ParquetMetaData,
    pub leaf: usize,
    pub field: &'a Field,
}

impl Statistics<'_> {
    fn chunk(&self, part: usize) -> &ColumnChunkMetaData {
        self.file.row_group(part).column(self.leaf)
    }

    /// Whether bounds were found by the order of the column's type. `is_old` is for the fields that the format had at
    /// first, where every value was compared as a signed number or as signed bytes.
    fn has_sound_bounds(&self, is_old: bool) -> bool {
        let about = self.file.file_metadata();
        // The file's own type, which for an INT96 is not the one that the library is told of.
        let column = self.chunk(0).column_descr();
        let has_order = !is_old && matches!(about.column_order(self.leaf), ColumnOrder::TYPE_DEFINED_ORDER(_));
        match (column.physical_type(), column.sort_order()) {
            (Physical::INT96, _) | (_, SortOrder::UNDEFINED) => false,
            (Physical::BOOLEAN, _) => true,
            (Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY, SortOrder::SIGNED) => {
                has_order && orders_decimals(about.created_by().unwrap_or_default())
            }
            (_, SortOrder::SIGNED) => true,
            _ => has_order,
        }
    }

    pub fn of_parts(&self) -> Result<Summaries, Cause> {
        let groups = self.file.row_groups();
        let converter =
            StatisticsConverter::from_column_index(self.leaf, self.field, self.file.file_metadata().schema_descr())?;
        let stored = |part: usize| self.chunk(part).statistics();
        let nulls = |part: usize| stored(part).and_then(|stored| stored.null_count_opt());
        let each = |test: &dyn Fn(usize) -> bool| BooleanBuffer::collect_bool(groups.len(), test);
        let sound = each(&|part| stored(part).is_some_and(|it| self.has_sound_bounds(it.is_min_max_deprecated())));
        let [least, greatest] =
            checked([converter.row_group_mins(groups)?, converter.row_group_maxes(groups)?], sound)?;
        Ok(Summaries {
            least,
            greatest,
            may_have_nulls: each(&|part| nulls(part) != Some(0)),
            may_have_values: each(&|part| nulls(part) != Some(groups[part].num_rows() as u64)),
        })
    }

    /// With each page's first row.
    pub fn of_pages(&self, part: usize) -> Result<Option<(Vec<u64>, Summaries)>, Cause> {
        let chunk = self.chunk(part);
        if chunk.column_index_offset().and(chunk.offset_index_offset()).is_none() || !self.has_sound_bounds(false) {
            return Ok(None);
        }
        // The library reads the indexes of all that it is shown, and whatever lies between them.
        let root = Type::group_type_builder("root").with_fields(vec![chunk.column_descr().self_type_ptr()]).build()?;
        let schema = Arc::new(SchemaDescriptor::new(Arc::new(root)));
        let group = RowGroupMetaData::builder(schema.clone()).set_column_metadata(vec![chunk.clone()]).build()?;
        let alone = ParquetMetaData::new(FileMetaData::new(1, 0, None, None, schema.clone(), None), vec![group]);
        let with_index = |choose: fn(ParquetMetaDataReader, PageIndexPolicy) -> ParquetMetaDataReader| {
            let reader = ParquetMetaDataReader::new_with_metadata(alone.clone());
            let mut reader = choose(reader.with_page_index_policy(PageIndexPolicy::Skip), PageIndexPolicy::Required);
            reader.read_page_indexes(self.source).and_then(|()| reader.finish())
        };
        let bounds = with_index(ParquetMetaDataReader::with_column_index_policy)?;
        let offsets = with_index(ParquetMetaDataReader::with_offset_index_policy)?;
        let (Some(bounds), Some(offsets)) = (bounds.column_index(), offsets.offset_index()) else { return Ok(None) };
        let (index, pages) = (&bounds[0][0], offsets[0][0].page_locations());
        if matches!(index, ColumnIndexMetaData::NONE) || index.num_pages() != pages.len() as u64 {
            return Ok(None);
        }
        let converter = StatisticsConverter::from_column_index(0, self.field, &schema)?;
        let stored =
            [converter.data_page_mins(bounds, offsets, &[0])?, converter.data_page_maxes(bounds, offsets, &[0])?];
        let [least, greatest] = checked(stored, BooleanBuffer::new_set(pages.len()))?;
        // A page that has no bounds for some other reason can be marked as all NULL too.
        let end =
            |page: usize| pages.get(page + 1).map_or(self.file.row_group(part).num_rows(), |it| it.first_row_index);
        let is_all_null =
            |page: usize| index.null_count(page) == Some(end(page).saturating_sub(pages[page].first_row_index));
        let may_have_nulls = |page| index.is_null_page(page) || index.null_count(page) != Some(0);
        let summaries = Summaries {
            least,
            greatest,
            may_have_nulls: BooleanBuffer::collect_bool(pages.len(), may_have_nulls),
            may_have_values: BooleanBuffer::collect_bool(pages.len(), |page| !is_all_null(page)),
        };
        Ok(Some((pages.iter().map(|page| page.first_row_index as u64).collect(), summaries)))
    }

    pub fn may_hold(&self, part: usize, values: &ArrayRef) -> Result<bool, Cause> {
        let chunk = self.chunk(part);
        let Some(bloom) = Sbbf::read_from_column_chunk(chunk, self.source)? else { return Ok(true) };
        // An unsigned number is stored by its bits.
        Ok(match (chunk.column_type(), values.as_primitive_opt::<Int64Type>(), values.as_string_view_opt()) {
            (Physical::INT32, Some(numbers), _) => numbers.iter().flatten().any(|number| bloom.check(&(number as i32))),
            (Physical::INT64, Some(numbers), _) => numbers.iter().flatten().any(|number| bloom.check(&number)),
            (Physical::BYTE_ARRAY, _, Some(texts)) => texts.iter().flatten().any(|text| bloom.check(text)),
            _ => true,
        })
    }
}

/// Before they took their present names or versions, these two compared the bytes of decimals wrongly (PARQUET-1655).
fn orders_decimals(writer: &str) -> bool {
    let rust = writer.strip_prefix("parquet-rs version ").map(|version| version.split('.').next()?.parse::<u32>().ok());
    !writer.starts_with("parquet-cpp version") && rust.is_none_or(|major| major.is_some_and(|major| major >= 50))
}

/// The bounds, unknown where they are not `sound`, not in order, or NaN. Writers take the two zeros to be equal.
fn checked([least, greatest]: [ArrayRef; 2], sound: BooleanBuffer) -> Result<[ArrayRef; 2], Cause> {
    let with_zero = |bounds: ArrayRef, zero: f32| -> ArrayRef {
        let usable = |bound: f64| Some(if bound == 0.0 { zero.into() } else { bound }).filter(|bound| !bound.is_nan());
        match (bounds.as_primitive_opt::<Float64Type>(), bounds.as_primitive_opt::<Float32Type>()) {
            (Some(doubles), _) => Arc::new(doubles.unary_opt::<_, Float64Type>(usable)),
            (_, Some(floats)) => {
                Arc::new(floats.unary_opt::<_, Float32Type>(|it| usable(it.into()).map(|it| it as f32)))
            }
            _ => bounds,
        }
    };
    let (least, greatest) = (with_zero(least, -0.0), with_zero(greatest, 0.0));
    let in_order = lt_eq(&least, &greatest)?;
    let is_unknown = |part: usize| !(sound.value(part) && in_order.is_valid(part) && in_order.value(part));
    let unknown = BooleanArray::new(BooleanBuffer::collect_bool(sound.len(), is_unknown), None);
    Ok([nullif(&least, &unknown)?, nullif(&greatest, &unknown)?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_writers_decimals_are_not_trusted() {
        assert!(!orders_decimals("parquet-cpp version 1.5.1-SNAPSHOT") && !orders_decimals("parquet-rs version 9.1.0"));
        assert!(orders_decimals("parquet-cpp-arrow version 14.0.1") && orders_decimals("parquet-rs version 59.0.0"));
    }
}
