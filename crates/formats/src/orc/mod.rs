//! STORED AS ORC.

mod footers;
mod statistics;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::{DataType, FieldRef, Fields, Schema};
use bytes::Bytes;
use orc_rust::array_decoder::NaiveStripeDecoder;
use orc_rust::projection::ProjectionMask;
use orc_rust::reader::ChunkReader;
use orc_rust::reader::metadata::{FileMetadata, read_metadata};
use orc_rust::schema::{DataType as OrcType, NamedColumn};
use orc_rust::statistics::TypeStatistics;
use orc_rust::stripe::Stripe;
use osmia_types::{Column, Error, HiveType};

use crate::columnar::{Batches, Cause, FileCursor, Footer, Format, Leaf, NOT_ACID, Part, PartReader, Reading, Stored};
use crate::filter::Summaries;
use crate::{InputFile, InputFormat, StorageHandler, Table};
use statistics::Statistics;

const FORMAT: Format =
    Format { name: "ORC", magic: b"ORC", part: "stripe", prunes_fields: false, can_seek: false, open };

const ACID_COLUMNS: [&str; 6] = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"];

pub(crate) struct Orc;

impl StorageHandler for Orc {
    fn input_format(&self, table: &Table) -> osmia_types::Result<Arc<dyn InputFormat>> {
        FORMAT.input_format(table)
    }
}

/// The columns that fit a file, and its number of rows.
pub fn describe(file: &InputFile) -> osmia_types::Result<(Vec<Column>, u64)> {
    FORMAT.describe(file)
}

/// A file as the library reads it.
struct Input<'a> {
    source: &'a FileCursor,
    /// What to give in place of the stripe footer at this offset.
    stripe_footer: Option<(u64, Bytes)>,
}

impl ChunkReader for Input<'_> {
    type T = FileCursor;

    fn len(&self) -> u64 {
        self.source.size()
    }

    fn get_read(&self, start: u64) -> io::Result<FileCursor> {
        Ok(self.source.at(start))
    }

    fn get_bytes(&self, start: u64, length: u64) -> io::Result<Bytes> {
        match &self.stripe_footer {
            // An empty stream can start at the same offset.
            Some((offset, footer)) if *offset == start && length > 0 => Ok(footer.clone()),
            _ => self.source.range(start, length),
        }
    }
}

fn open(source: &FileCursor) -> Result<Footer, Cause> {
    let writer = footers::check_tail(source)?;
    let metadata = read_metadata(&mut Input { source, stripe_footer: None })?;
    let columns = metadata.root_data_type().children();
    if columns.iter().map(NamedColumn::name).eq(ACID_COLUMNS) {
        return Err(Error::from(NOT_ACID).into());
    }
    let is_placeholder = |name: &str| name.strip_prefix("_col").is_some_and(|number| number.parse::<u32>().is_ok());
    let stripes = metadata.stripe_metadatas().iter().enumerate();
    Ok(Footer {
        fields: stored_fields(columns),
        by_position: columns.iter().map(NamedColumn::name).all(is_placeholder),
        rows: metadata.number_of_rows(),
        parts: stripes.map(|(index, it)| Part { index, start: it.offset(), rows: it.number_of_rows() }).collect(),
        reader: Arc::new(Stripes { source: source.clone(), metadata, writer }),
    })
}

fn stored_fields(columns: &[NamedColumn]) -> Vec<(String, Stored)> {
    columns.iter().map(|column| (column.name().to_owned(), stored(column.data_type()))).collect()
}

fn stored(orc: &OrcType) -> Stored {
    let ty = match orc {
        OrcType::Struct { children, .. } if !children.is_empty() => return Stored::Struct(stored_fields(children)),
        OrcType::List { child, .. } => return Stored::Array(Box::new(stored(child))),
        OrcType::Map { key, value, .. } => return Stored::Map(Box::new(stored(key)), Box::new(stored(value))),
        OrcType::Struct { .. } | OrcType::Union { .. } => None,
        OrcType::Boolean { .. } => Some(HiveType::Boolean),
        OrcType::Byte { .. } => Some(HiveType::TinyInt),
        OrcType::Short { .. } => Some(HiveType::SmallInt),
        OrcType::Int { .. } => Some(HiveType::Int),
        OrcType::Long { .. } => Some(HiveType::BigInt),
        OrcType::Float { .. } => Some(HiveType::Float),
        OrcType::Double { .. } => Some(HiveType::Double),
        OrcType::Decimal { precision, scale, .. } => HiveType::primitive("decimal", &[*precision, *scale]).ok(),
        OrcType::String { .. } => Some(HiveType::String),
        OrcType::Varchar { max_length, .. } => {
            Some(HiveType::primitive("varchar", &[*max_length]).unwrap_or(HiveType::String))
        }
        OrcType::Char { max_length, .. } => {
            Some(HiveType::primitive("char", &[*max_length]).unwrap_or(HiveType::String))
        }
        OrcType::Binary { .. } => Some(HiveType::Binary),
        OrcType::Date { .. } => Some(HiveType::Date),
        OrcType::Timestamp { .. } | OrcType::TimestampWithLocalTimezone { .. } => Some(HiveType::Timestamp),
    };
    let reading = match orc {
        OrcType::Timestamp { .. } => Reading::WallClock,
        OrcType::Float { .. } => Reading::Digits,
        _ => Reading::Plain,
    };
    Stored::Leaf(Leaf { index: orc.column_index(), ty, reading })
}

/// The library gives times as 128-bit nanoseconds if asked for this decimal. Any other form overflows or is too coarse.
fn with_wide_times(field: &FieldRef) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::Timestamp(..) => DataType::Decimal128(38, 9),
        DataType::List(element) => DataType::List(with_wide_times(element)),
        DataType::Map(entries, sorted) => DataType::Map(with_wide_times(entries), *sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(with_wide_times).collect()),
        _ => return field.clone(),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}

struct Stripes {
    source: FileCursor,
    metadata: FileMetadata,
    writer: footers::Writer,
}

impl Stripes {
    fn statistics(&self, leaf: usize) -> Option<Statistics<'_>> {
        let columns = self.metadata.root_data_type().children();
        let column = columns.get(columns.binary_search_by_key(&leaf, |it| it.data_type().column_index()).ok()?)?;
        Some(Statistics { source: &self.source, file: &self.metadata, writer: &self.writer, ty: column.data_type() })
    }
}

impl PartReader for Stripes {
    fn part_summaries(&self, leaf: usize) -> Result<Option<Summaries>, Cause> {
        Ok(self.statistics(leaf).and_then(|statistics| statistics.of_stripes()))
    }

    fn may_hold(&self, part: usize, leaf: usize, values: &ArrayRef) -> Result<bool, Cause> {
        self.statistics(leaf).map_or(Ok(true), |it| it.may_hold(&self.metadata.stripe_metadatas()[part], values))
    }

    fn counts(&self, part: usize, leaf: usize) -> (Option<u64>, Option<u64>) {
        let stripe = &self.metadata.stripe_metadatas()[part];
        let values = self.statistics(leaf).and_then(|statistics| statistics.values_in(stripe));
        (None, values.map(|values| stripe.number_of_rows().saturating_sub(values)))
    }

    fn plain_size(&self, part: usize, leaves: &[usize]) -> u64 {
        let columns = self.metadata.stripe_metadatas()[part].column_statistics();
        let sizes = leaves.iter().filter_map(|leaf| columns.get(*leaf)).map(|column| match column.type_statistics() {
            Some(TypeStatistics::String { sum, .. } | TypeStatistics::Binary { sum }) => sum.unsigned_abs(),
            _ => column.number_of_values().saturating_mul(8),
        });
        sizes.fold(0, u64::saturating_add)
    }

    fn read(&self, part: usize, leaves: &[usize], _first_row: u64, batch_size: usize) -> Result<Batches, Cause> {
        let root = self.metadata.root_data_type();
        let types = root.children().iter().map(NamedColumn::data_type);
        let wanted = types.filter(|ty| ty.all_indices().iter().any(|index| leaves.contains(index)));
        let root = root.project(&ProjectionMask::roots(root, wanted.map(OrcType::column_index)));
        let fields: Fields = root.create_arrow_schema(&HashMap::new()).fields().iter().map(with_wide_times).collect();

        let about = self.metadata.stripe_metadatas().get(part).ok_or("the file does not list it")?;
        let footer = self.source.range(about.footer_offset(), about.footer_length())?;
        let footer = footers::with_known_zone(footer, self.metadata.compression())?;
        let mut input = Input { source: &self.source, stripe_footer: Some((about.footer_offset(), footer)) };
        let stripe = Stripe::new(&mut input, &self.metadata, &root, about)?;
        let batches = NaiveStripeDecoder::new(stripe, Arc::new(Schema::new(fields)), batch_size)?;
        Ok(Box::new(batches.map(|batch| batch.map_err(Into::into))))
    }
}
