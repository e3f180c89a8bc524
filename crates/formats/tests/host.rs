//! A host with I/O of its own reads and writes a table, with no store, catalog or SQL.

#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch};
use arrow::datatypes::Int64Type;
use osmia_formats::{Host, InputFile, RowColumn, ScanRequest, StoredFile, Table, built_in};
use osmia_types::{Clock, Column, Error, ErrorKind, HiveType, Result};

const SCHEMAS: [(&str, &str); 3] = [
    ("mem://own/a/b/event.proto", "syntax = 'proto3'; import 'c/part.proto'; message Event { int64 id = 1; }"),
    ("mem://own/c/part.proto", "syntax = 'proto3'; message Part {}"),
    ("mem://other/event.proto", "syntax = 'proto3'; import 'own/c/part.proto'; message Event { int64 id = 1; }"),
];

struct Schemas;

impl Host for Schemas {
    fn setting(&self, _: &str) -> Option<&str> {
        None
    }

    fn location(&self, typed: &str) -> Result<String> {
        Ok(typed.to_owned())
    }

    fn read(&self, location: &str) -> Result<Option<Vec<u8>>> {
        Ok(BTreeMap::from(SCHEMAS).get(location).map(|text| text.as_bytes().to_vec()))
    }

    fn list(&self, _: &str) -> Result<Option<Vec<String>>> {
        Ok(None)
    }
}

struct InMemory {
    bytes: Vec<u8>,
    has_changed: bool,
}

impl StoredFile for InMemory {
    fn name(&self) -> &str {
        "mem://own/file"
    }

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        buffer.copy_from_slice(&self.bytes.get(offset as usize..).unwrap_or_default()[..buffer.len()]);
        Ok(())
    }

    fn check_unchanged(&self) -> Result<()> {
        if self.has_changed { Err(Error::new(ErrorKind::Storage, "it has changed")) } else { Ok(()) }
    }
}

fn table(handler: &str, properties: &[(&str, &str)]) -> Table {
    Table {
        name: "events".to_owned(),
        location: "mem://own".to_owned(),
        columns: vec![Column::new("id", HiveType::BigInt)],
        properties: properties.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect(),
        handler_class: handler.to_owned(),
        serde_class: None,
        schemas: Default::default(),
        is_new: false,
        host: Arc::new(Schemas),
        clock: Clock::new("UTC", false).unwrap(),
        registry: Arc::new(built_in()),
    }
}

fn protobuf() -> Table {
    table("protobuf", &[("proto.file", SCHEMAS[0].0), ("codec", "none")])
}

fn written(table: &Table, ids: &[i64]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let format = table.registry.handler(table).unwrap().output_format(table).unwrap();
    let mut writer = format.writer(Box::new(file.reopen().unwrap())).unwrap();
    let ids: ArrayRef = Arc::new(Int64Array::from(ids.to_vec()));
    writer.write(&RecordBatch::try_from_iter_with_nullable([("id", ids, true)]).unwrap()).unwrap();
    writer.finish().unwrap();
    std::fs::read(file.path()).unwrap()
}

/// The ids, and then each of the row columns.
fn read(table: &Table, file: InMemory, row_columns: Vec<RowColumn>) -> Result<Vec<Vec<i64>>> {
    let mut columns = vec![Vec::new(); 1 + row_columns.len()];
    let format = table.registry.handler(table)?.input_format(table)?;
    let (wanted, range) = (format.columns().to_vec(), 0..file.size());
    let request = ScanRequest {
        columns: wanted,
        row_columns,
        batch_size: 2,
        offset_limit: u64::MAX,
        memory_limit: usize::MAX,
        report: Arc::default(),
    };
    for rows in format.scan(request)?.read(InputFile::new(Arc::new(file), range))? {
        for (column, array) in columns.iter_mut().zip((rows?.build)()?) {
            column.extend(array.as_primitive::<Int64Type>().values());
        }
    }
    Ok(columns)
}

#[test]
fn records_come_back_with_their_offsets() {
    let file = InMemory { bytes: written(&protobuf(), &[1, 300, 2]), has_changed: false };
    assert_eq!(read(&protobuf(), file, vec![RowColumn::Offset]).unwrap(), [[1, 300, 2], [0, 6, 13]]);
}

#[test]
fn parquet_comes_back() {
    let table = table("parquet", &[]);
    let file = InMemory { bytes: written(&table, &[1, 300, 2]), has_changed: false };
    assert_eq!(read(&table, file, Vec::new()).unwrap(), [[1, 300, 2]]);
}

#[test]
fn a_file_that_has_changed_is_not_called_damaged() {
    let bytes = written(&protobuf(), &[1, 300, 2])[..10].to_vec();
    let failure =
        |has_changed| read(&protobuf(), InMemory { bytes: bytes.clone(), has_changed }, Vec::new()).unwrap_err();
    assert_eq!((failure(false).kind(), failure(false).position()), (ErrorKind::Damage, Some(6)));
    assert_eq!(failure(true).kind(), ErrorKind::Storage);
}

#[test]
fn an_import_does_not_name_another_server() {
    let table = table("protobuf", &[("proto.file", SCHEMAS[2].0)]);
    let error = table.registry.handler(&table).unwrap().input_format(&table).err().unwrap();
    assert!(error.to_string().contains("own/c/part.proto"), "{error}");
}
