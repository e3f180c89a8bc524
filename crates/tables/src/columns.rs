//! The columns that a scan offers: the format's, the partitions' and the virtual ones.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, StringViewArray};
use chrono::{DateTime, Utc};
use osmia_formats::RowColumn;
use osmia_types::{Clock, Column, Error, ErrorKind, HiveType, Result};

use crate::scannable::Scannable;
use crate::store::FileMeta;

#[derive(Debug, Clone)]
pub struct ScanColumn {
    pub column: Column,
    pub origin: ColumnOrigin,
    /// Left out of `*`.
    pub is_virtual: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ColumnOrigin {
    Format,
    Row(RowColumn),
    /// By its index among the partition columns.
    Partition(usize),
    File(FileColumn),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FileColumn {
    Name,
    Size,
    Modified,
}

const VIRTUAL: [(&str, HiveType, ColumnOrigin); 8] = [
    ("input__file__name", HiveType::String, ColumnOrigin::File(FileColumn::Name)),
    ("input__file__size", HiveType::BigInt, ColumnOrigin::File(FileColumn::Size)),
    ("input__file__modified", HiveType::Timestamp, ColumnOrigin::File(FileColumn::Modified)),
    ("block__offset__inside__file", HiveType::BigInt, ColumnOrigin::Row(RowColumn::Offset)),
    ("row__offset__inside__block", HiveType::BigInt, ColumnOrigin::Row(RowColumn::RowInBlock)),
    ("raw__record", HiveType::Binary, ColumnOrigin::Row(RowColumn::RawRecord)),
    ("record__schema__id", HiveType::Int, ColumnOrigin::Row(RowColumn::SchemaId)),
    ("record__message__index", HiveType::String, ColumnOrigin::Row(RowColumn::MessageIndex)),
];

pub fn is_virtual_name(name: &str) -> bool {
    VIRTUAL.iter().any(|(known, ..)| *known == name)
}

pub fn scan_columns(table: &Scannable, columns: Vec<Column>) -> Vec<ScanColumn> {
    let scan_column = |column, origin, is_virtual| ScanColumn { column, origin, is_virtual };
    let file = table
        .is_rejects
        .then(|| scan_column(Column::new("file", HiveType::String), ColumnOrigin::File(FileColumn::Name), false));
    let own = columns.into_iter().map(|column| scan_column(column, ColumnOrigin::Format, false));
    let partitions = table.partition_columns.iter().enumerate();
    let partitions =
        partitions.map(|(index, column)| scan_column(column.clone(), ColumnOrigin::Partition(index), table.is_rejects));
    let hidden = VIRTUAL.map(|(name, ty, origin)| scan_column(Column::new(name, ty), origin, true));
    let hidden = hidden
        .into_iter()
        .filter(|scan_column| !matches!(scan_column.origin, ColumnOrigin::Row(column) if !table.format.has(column)));
    file.into_iter().chain(own).chain(partitions).chain(hidden).collect()
}

impl ScanColumn {
    /// Its name in the scan's schema. No real column's is in upper case, so none can clash with a virtual one.
    pub fn schema_name(&self) -> String {
        if self.is_virtual { self.column.name.to_uppercase() } else { self.column.name.clone() }
    }

    pub fn is_per_file(&self) -> bool {
        matches!(self.origin, ColumnOrigin::Partition(_) | ColumnOrigin::File(_))
    }
}

impl FileColumn {
    pub fn values<'f>(self, files: impl Iterator<Item = &'f FileMeta>, clock: &Clock) -> Result<ArrayRef> {
        Ok(match self {
            Self::Name => Arc::new(StringViewArray::from_iter_values(files.map(|file| &file.location))),
            Self::Size => Arc::new(Int64Array::from_iter_values(files.map(|file| file.size as i64))),
            Self::Modified => {
                // Hadoop's times are in milliseconds.
                let ticks = files.map(|file| {
                    let time = DateTime::<Utc>::from(file.modified);
                    let ticks = clock.ticks(time.timestamp(), i64::from(time.timestamp_subsec_millis()) * 1_000_000);
                    ticks.map_err(|error| Error::new(ErrorKind::Value, error.to_string()).in_file(&file.location, None))
                });
                clock.array(ticks.collect::<Result<Vec<_>>>()?.into())
            }
        })
    }
}
