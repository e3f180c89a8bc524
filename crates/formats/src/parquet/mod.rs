//! STORED AS PARQUET.

mod bounds;
mod flat;
mod layout;
mod plain;
mod runs;
mod statistics;
mod writer;

use std::io::BufReader;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, Field, FieldRef, Fields, Schema};
use bytes::Bytes;
use osmia_types::{Column, HiveType};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::{ConvertedType, Encoding, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData,
};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, Type, TypePtr};

use crate::columnar::{
    Batches, Cause, FileCursor, FlatColumn, Footer, Format, Leaf, Part, PartReader, Reading, Stored,
};
use crate::filter::Summaries;
use crate::{InputFile, InputFormat, OutputFormat, StorageHandler, Table};
use plain::Plain;
use statistics::Statistics;

const FORMAT: Format =
    Format { name: "PARQUET", magic: b"PAR1", part: "row group", prunes_fields: true, can_seek: true, open };

pub(crate) struct Parquet;

impl StorageHandler for Parquet {
    fn input_format(&self, table: &Table) -> osmia_types::Result<Arc<dyn InputFormat>> {
        FORMAT.input_format(table)
    }

    fn output_format(&self, table: &Table) -> osmia_types::Result<Arc<dyn OutputFormat>> {
        Ok(Arc::new(writer::ParquetOutput::new(table)?))
    }
}

/// The columns that fit a file, and its number of rows.
pub fn describe(file: &InputFile) -> osmia_types::Result<(Vec<Column>, u64)> {
    FORMAT.describe(file)
}

impl Length for FileCursor {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for FileCursor {
    type T = BufReader<FileCursor>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        // This reads only a page's header.
        Ok(BufReader::with_capacity(1024, self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        Ok(self.range(start, length as u64)?)
    }
}

fn open(source: &FileCursor) -> Result<Footer, Cause> {
    let original = ParquetMetaDataReader::new().parse_and_finish(source)?;
    let (about, groups) = (original.file_metadata(), original.row_groups());
    let parts = groups.iter().enumerate().map(|(index, group)| part(index, group)).collect::<Result<Vec<_>, _>>()?;

    // Without the Arrow schema that some writers embed, large lists, dictionaries and the like come as plain types.
    // The library caps its batches at the file's count of rows, which some writers leave at 0.
    let schema = Arc::new(SchemaDescriptor::new(with_raw_int96(&about.schema_descr().root_schema_ptr())));
    let (writer, orders) = (about.created_by().map(str::to_owned), about.column_orders().cloned());
    let plain = FileMetaData::new(about.version(), i64::MAX, writer, None, schema, orders);
    let about = about.clone();
    let plain = Arc::new(ParquetMetaData::new(plain, original.into_builder().take_row_groups()));
    let inferred = ArrowReaderMetadata::try_new(plain.clone(), ArrowReaderOptions::new())?;
    let fields = Leaves { schema: about.schema_descr(), next: 0 }.fields(inferred.schema().fields())?;

    let views = Schema::new(inferred.schema().fields().iter().map(as_view).collect::<Fields>());
    let views = ArrowReaderMetadata::try_new(plain, ArrowReaderOptions::new().with_schema(Arc::new(views)));
    let reader = Arc::new(RowGroups { source: source.clone(), metadata: views.unwrap_or(inferred) });
    Ok(Footer { fields, by_position: false, rows: u64::try_from(about.num_rows()).unwrap_or(0), parts, reader })
}

fn part(index: usize, group: &RowGroupMetaData) -> Result<Part, Cause> {
    let start = group.columns().first().map_or(0, |first| {
        first.dictionary_page_offset().filter(|offset| *offset > 0).unwrap_or(first.data_page_offset())
    });
    let rows = u64::try_from(group.num_rows()).map_err(|_| "a row group has a negative count of rows")?;
    Ok(Part { index, start: u64::try_from(start).unwrap_or(0), rows })
}

/// The library wraps an INT96 outside the years 1677 to 2262. Twelve plain bytes are encoded alike, and lose nothing.
fn with_raw_int96(ty: &TypePtr) -> TypePtr {
    match ty.as_ref() {
        Type::GroupType { basic_info, fields } => Arc::new(Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(with_raw_int96).collect(),
        }),
        Type::PrimitiveType { basic_info, physical_type: Physical::INT96, .. } => Arc::new(Type::PrimitiveType {
            basic_info: basic_info.clone(),
            physical_type: Physical::FIXED_LEN_BYTE_ARRAY,
            type_length: 12,
            scale: -1,
            precision: -1,
        }),
        Type::PrimitiveType { .. } => ty.clone(),
    }
}

/// Reading straight into views saves a copy of each value.
fn as_view(field: &FieldRef) -> Field {
    let field = field.as_ref().clone();
    match field.data_type() {
        DataType::Utf8 => field.with_data_type(DataType::Utf8View),
        DataType::Binary => field.with_data_type(DataType::BinaryView),
        _ => field,
    }
}

/// Walks the library's reading of a schema, which has settled the legacy list and map layouts, in step with the file's
/// leaves.
struct Leaves<'a> {
    schema: &'a SchemaDescriptor,
    next: usize,
}

impl Leaves<'_> {
    fn fields(&mut self, fields: &Fields) -> Result<Vec<(String, Stored)>, Cause> {
        fields.iter().map(|field| Ok((field.name().clone(), self.stored(field.data_type())?))).collect()
    }

    fn stored(&mut self, data_type: &DataType) -> Result<Stored, Cause> {
        const MALFORMED: &str = "its schema is malformed";
        Ok(match data_type {
            DataType::Struct(fields) => Stored::Struct(self.fields(fields)?),
            DataType::List(element) => Stored::Array(Box::new(self.stored(element.data_type())?)),
            DataType::Map(entries, _) => {
                let DataType::Struct(entry) = entries.data_type() else { return Err(MALFORMED.into()) };
                let [key, value] = &entry[..] else { return Err(MALFORMED.into()) };
                Stored::Map(Box::new(self.stored(key.data_type())?), Box::new(self.stored(value.data_type())?))
            }
            _ => {
                let index = self.next;
                self.next += 1;
                let ty = hive_type(data_type, self.schema.columns().get(index).ok_or(MALFORMED)?);
                let reading = match data_type {
                    DataType::Timestamp(_, None) => Reading::WallClock,
                    _ => Reading::Plain,
                };
                Stored::Leaf(Leaf { index, ty, reading })
            }
        })
    }
}

fn hive_type(data_type: &DataType, column: &ColumnDescriptor) -> Option<HiveType> {
    Some(match data_type {
        _ if column.physical_type() == Physical::INT96 => HiveType::Timestamp,
        DataType::Null => HiveType::Void,
        DataType::Boolean => HiveType::Boolean,
        DataType::Int8 => HiveType::TinyInt,
        DataType::Int16 | DataType::UInt8 => HiveType::SmallInt,
        DataType::Int32 | DataType::UInt16 | DataType::Time32(_) => HiveType::Int,
        DataType::Int64 | DataType::UInt32 | DataType::Time64(_) => HiveType::BigInt,
        DataType::UInt64 => HiveType::Decimal(20, 0),
        DataType::Float16 | DataType::Float32 => HiveType::Float,
        DataType::Float64 => HiveType::Double,
        DataType::Decimal128(precision, scale) | DataType::Decimal256(precision, scale) => {
            HiveType::Decimal((*precision).min(38), u8::try_from(*scale).ok()?.min(38))
        }
        DataType::Utf8 => HiveType::String,
        DataType::Binary if column.converted_type() == ConvertedType::ENUM => HiveType::String,
        DataType::Binary | DataType::FixedSizeBinary(_) => HiveType::Binary,
        DataType::Date32 => HiveType::Date,
        DataType::Timestamp(..) => HiveType::Timestamp,
        _ => return None,
    })
}

struct RowGroups {
    source: FileCursor,
    metadata: ArrowReaderMetadata,
}

impl RowGroups {
    /// The library's reading of a column that is not nested.
    fn field(&self, leaf: usize) -> &Field {
        self.metadata.schema().field(self.metadata.parquet_schema().get_column_root_idx(leaf))
    }

    fn statistics(&self, leaf: usize) -> Statistics<'_> {
        Statistics { source: &self.source, file: self.metadata.metadata(), leaf, field: self.field(leaf) }
    }

    fn chunk(&self, part: usize, leaf: usize) -> Option<&ColumnChunkMetaData> {
        self.metadata.metadata().row_groups().get(part)?.columns().get(leaf)
    }
}

impl PartReader for RowGroups {
    fn read(&self, part: usize, leaves: &[usize], first_row: u64, batch_size: usize) -> Result<Batches, Cause> {
        let rows = self.metadata.metadata().row_group(part).num_rows();
        let reader = ParquetRecordBatchReaderBuilder::new_with_metadata(self.source.clone(), self.metadata.clone())
            .with_row_groups(vec![part])
            .with_projection(ProjectionMask::leaves(self.metadata.parquet_schema(), leaves.iter().copied()))
            .with_batch_size(batch_size.min(rows as usize));
        Ok(Box::new(if first_row > 0 { reader.with_offset(first_row as usize) } else { reader }.build()?))
    }

    fn flat_column(&self, part: usize, leaf: usize) -> Result<Option<Box<dyn FlatColumn>>, Cause> {
        let (group, column) = (self.metadata.metadata().row_group(part), self.metadata.parquet_schema().column(leaf));
        let chunk = group.column(leaf);
        let is_other = |encoding| {
            use Encoding::{BYTE_STREAM_SPLIT, DELTA_BINARY_PACKED, DELTA_BYTE_ARRAY, DELTA_LENGTH_BYTE_ARRAY};
            matches!(encoding, DELTA_BINARY_PACKED | DELTA_LENGTH_BYTE_ARRAY | DELTA_BYTE_ARRAY | BYTE_STREAM_SPLIT)
        };
        let plain = Plain::new(&column, self.field(leaf).data_type()).filter(|_| !chunk.encodings().any(is_other));
        let Some(plain) = plain else { return Ok(None) };
        Ok(Some(Box::new(flat::Chunk::new(&self.source, chunk, group.num_rows() as u64, plain)?)))
    }

    fn part_summaries(&self, leaf: usize) -> Result<Option<Summaries>, Cause> {
        self.statistics(leaf).of_parts().map(Some)
    }

    fn page_summaries(&self, part: usize, leaf: usize) -> Result<Option<(Vec<u64>, Summaries)>, Cause> {
        self.statistics(leaf).of_pages(part)
    }

    fn may_hold(&self, part: usize, leaf: usize, values: &ArrayRef) -> Result<bool, Cause> {
        self.statistics(leaf).may_hold(part, values)
    }

    fn counts(&self, part: usize, leaf: usize) -> (Option<u64>, Option<u64>) {
        /// Few writers count the distinct values. A small dictionary holds them all, in about this many bytes each.
        const ENTRY: u64 = 8;
        const SMALL_DICTIONARY: u64 = 64 << 10;
        let Some(chunk) = self.chunk(part, leaf) else { return (None, None) };
        let dictionary = chunk.dictionary_page_offset().map(|start| start.abs_diff(chunk.data_page_offset()));
        let entries = dictionary.filter(|size| *size < SMALL_DICTIONARY).map(|size| size / ENTRY + 1);
        let stored = chunk.statistics();
        (stored.and_then(|it| it.distinct_count_opt()).or(entries), stored.and_then(|it| it.null_count_opt()))
    }

    fn plain_size(&self, part: usize, leaves: &[usize]) -> u64 {
        let sizes = leaves.iter().filter_map(|leaf| u64::try_from(self.chunk(part, *leaf)?.uncompressed_size()).ok());
        sizes.fold(0, u64::saturating_add)
    }
}
