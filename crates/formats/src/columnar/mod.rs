//! What Parquet and ORC share: files that carry a schema of their own, read as the table declares them.

mod file;
mod part;
mod plan;
mod prune;
mod scan;
pub(crate) mod times;
mod values;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::timezone::Tz;
use arrow::array::{ArrayRef, RecordBatch};
use osmia_types::{Column, Error, ErrorKind, HiveType};

use crate::filter::{Summaries, Values};

pub(crate) use file::FileCursor;
use times::Era;

/// Why a library, or a check on its input, gave up. It counts as damage unless it is an [`Error`](osmia_types::Error).
pub(crate) type Cause = Box<dyn std::error::Error + Send + Sync>;

pub(crate) type Batches = Box<dyn Iterator<Item = Result<RecordBatch, Cause>> + Send>;

/// Parquet's INT96 counts days by their Julian number.
pub(crate) const JULIAN_DAY_OF_1970: i64 = 2_440_588;

pub(crate) const NOT_ACID: &str = "the file belongs to a Hive ACID (transactional) table, which is not supported; \
                        copy its rows to a plain table in Hive";

#[derive(Clone, Copy)]
pub(crate) struct Format {
    /// The word after STORED AS.
    pub name: &'static str,
    /// How each file starts.
    pub magic: &'static [u8],
    /// The format's word for a [`Part`].
    pub part: &'static str,
    /// With `true`, as a setting or a table's property, columns are matched by position.
    pub by_position: &'static str,
    /// Its library can start within a part.
    pub can_seek: bool,
    /// It is given the session's zone.
    pub open: fn(&FileCursor, Tz) -> Result<Footer, Cause>,
}

/// What a file says of itself.
pub(crate) struct Footer {
    pub fields: Vec<(String, Stored)>,
    /// The names of the file's columns mean nothing. Those of struct fields still count.
    pub by_position: bool,
    /// As declared apart from the parts' own counts; 0 if the writer left it out.
    pub rows: u64,
    pub parts: Vec<Part>,
    pub reader: Arc<dyn PartReader>,
}

/// A row group or a stripe.
#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub index: usize,
    pub start: u64,
    pub rows: u64,
}

/// Decodes the parts of one file, on several threads at once. It may panic: `file` turns that into damage.
///
/// A `part` is a [`Part::index`], and a `leaf` a [`Leaf::index`]. One that is given alone is a column, and not nested.
pub(crate) trait PartReader: Send + Sync {
    /// The batches hold at least those leaves, under the file's own names, and together all the part's rows in order,
    /// from `first_row` on. That is 0 unless the format [can seek](Format::can_seek). All but the last are full.
    fn read(&self, part: usize, leaves: &[usize], first_row: u64, batch_size: usize) -> Result<Batches, Cause>;

    /// A quicker way to read the column, if there is one.
    fn flat_column(&self, _part: usize, _leaf: usize) -> Result<Option<Box<dyn FlatColumn>>, Cause> {
        Ok(None)
    }

    /// For every part, in a type that [`read`](Self::read) could give.
    fn part_summaries(&self, leaf: usize) -> Result<Option<Summaries>, Cause>;

    /// The same for every page of a part, with its first row.
    fn page_summaries(&self, _part: usize, _leaf: usize) -> Result<Option<(Vec<u64>, Summaries)>, Cause> {
        Ok(None)
    }

    /// False only if the column has none of the `values`, which are strings, or else BIGINTs for integers and dates.
    fn may_hold(&self, part: usize, leaf: usize, values: &ArrayRef) -> Result<bool, Cause>;

    /// Guesses at the column's distinct values and its NULLs.
    fn counts(&self, part: usize, leaf: usize) -> (Option<u64>, Option<u64>);

    /// A guess at the bytes that the leaves take when they are decompressed.
    fn plain_size(&self, part: usize, leaves: &[usize]) -> u64;
}

/// One column of one part.
pub(crate) trait FlatColumn: Send {
    /// Each call's `rows` come after those of the last. `chosen` are indexes among them, in order, and at least one.
    /// `None` leaves these rows and all later ones to [`PartReader::read`].
    fn read(&mut self, rows: Range<u64>, chosen: Option<&[u32]>) -> Result<Option<Values>, Cause>;
}

/// A type in a file's schema.
pub(crate) enum Stored {
    Leaf(Leaf),
    Array(Box<Stored>),
    Map(Box<Stored>, Box<Stored>),
    Struct(Vec<(String, Stored)>),
}

pub(crate) struct Leaf {
    /// The format's own number for it.
    pub index: usize,
    /// The type that holds all of its values, if Hive has one.
    pub ty: Option<HiveType>,
    pub reading: Reading,
}

/// What a leaf's type leaves unsaid.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    Plain,
    /// Of a DATE or a TIMESTAMP.
    Time(Era),
    /// A FLOAT that widens by way of its printed digits, so that 0.1 stays 0.1, as in Hive's ORC reader.
    Digits,
}

impl Stored {
    fn hive_type(&self) -> Option<HiveType> {
        match self {
            Self::Leaf(leaf) => leaf.ty.clone(),
            Self::Array(element) => element.hive_type().map(HiveType::array),
            Self::Map(key, value) => Some(HiveType::map(key.hive_type()?, value.hive_type()?)),
            Self::Struct(fields) => Some(HiveType::Struct(columns(fields))),
        }
    }

    fn add_leaves(&self, leaves: &mut Vec<usize>) {
        match self {
            Self::Leaf(leaf) => leaves.push(leaf.index),
            Self::Array(element) => element.add_leaves(leaves),
            Self::Map(key, value) => {
                key.add_leaves(leaves);
                value.add_leaves(leaves);
            }
            Self::Struct(fields) => fields.iter().for_each(|(_, field)| field.add_leaves(leaves)),
        }
    }
}

/// A value, or a whole column, that its declared type can't hold.
fn misfit(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::Value, cause)
}

/// Leaves out the fields that Hive has no type for.
fn columns(fields: &[(String, Stored)]) -> Vec<Column> {
    fields.iter().filter_map(|(name, stored)| Some(Column::new(name, stored.hive_type()?))).collect()
}
