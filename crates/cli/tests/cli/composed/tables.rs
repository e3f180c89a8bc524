//! The tables that the queries read: a database for each format, and a copy of each in SQLite.

use osmia::Session;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use rusqlite::Connection;

use super::generator::{Type, listed};
use crate::pruning;
use crate::support::{Sandbox, printed};

pub struct Table {
    pub name: &'static str,
    pub rows: usize,
    /// How often it is read.
    pub weight: usize,
    /// By `p STRING, n INT`.
    pub is_partitioned: bool,
}

pub const TABLES: [Table; 5] = [
    Table { name: "small", rows: 6, weight: 6, is_partitioned: false },
    Table { name: "parted", rows: 14, weight: 6, is_partitioned: true },
    Table { name: "vacant", rows: 0, weight: 1, is_partitioned: false },
    Table { name: "single", rows: 1, weight: 1, is_partitioned: false },
    Table { name: "large", rows: 240, weight: 3, is_partitioned: false },
];

pub const COLUMNS: [(&str, Type); 9] = [
    ("k", Type::Int),
    ("v", Type::Int),
    ("id", Type::Int),
    ("s", Type::Text),
    ("d", Type::Double),
    ("f", Type::Boolean),
    ("l", Type::Array),
    ("r", Type::Struct),
    ("m", Type::Map),
];

const DECLARED: &str = "(k INT, v BIGINT, id INT, s STRING, d DOUBLE, f BOOLEAN, l ARRAY<INT>, r STRUCT<a:INT,b:STRING>, m MAP<STRING,INT>)";

const SCHEMA: &str = r#"syntax = "proto2";
message Row {
  message Pair { optional int32 a = 1; optional string b = 2; }
  optional int32 k = 1; optional int64 v = 2; optional int32 id = 3; optional string s = 4; optional double d = 5;
  optional bool f = 6; repeated int32 l = 7; optional Pair r = 8; map<string, int32> m = 9;
}"#;

/// Each is also the name of its database. `indexed` is Parquet with tiny row groups and pages, and bloom filters.
pub const FORMATS: [&str; 5] = ["textfile", "protobuf", "parquet", "sequencefile", "indexed"];

pub fn has_offsets(format: &str) -> bool {
    !["parquet", "indexed"].contains(&format)
}

/// Makes the format's database, and gives its copy. The copy is of a plain scan, since formats differ in their offsets
/// and in the NULLs that they can hold.
pub fn create(sandbox: &Sandbox, format: &str) -> Connection {
    sandbox.write("composed.proto", SCHEMA);
    let (mut session, mut random) = (Session::new(sandbox.path("catalog")), fastrand::Rng::with_seed(7));
    let mut run = |sql: String| String::from_utf8(session.sql(&sql).and_then(printed).unwrap()).unwrap();
    run(format!("CREATE DATABASE {format}_db; USE {format}_db"));
    let storage = match format {
        "protobuf" => format!(
            "BY 'protobuf' TBLPROPERTIES ('proto.file'='{}', 'proto.message'='Row')",
            sandbox.path("composed.proto").display()
        ),
        "indexed" => "AS parquet".to_owned(),
        _ => format!("AS {format}"),
    };
    let copy = Connection::open_in_memory().unwrap();
    copy.execute_batch("PRAGMA case_sensitive_like = true").unwrap();
    for Table { name, rows, is_partitioned, .. } in TABLES {
        let (declared, filled) =
            if is_partitioned { ("PARTITIONED BY (p STRING, n INT)", "PARTITION (p, n)") } else { ("", "") };
        run(format!("CREATE TABLE {name} {DECLARED} {declared} STORED {storage}"));
        let rows: Vec<_> = (0..rows).map(|id| row(id, is_partitioned, &mut random)).collect();
        for file in rows.chunks(rows.len().div_ceil(3).max(1)) {
            run(format!("INSERT INTO {name} {filled} {}", file.join(" UNION ALL ")));
        }
        if format == "indexed" {
            run(format!("SELECT DISTINCT INPUT__FILE__NAME FROM {name}")).lines().for_each(add_indexes);
        }

        let mut columns = COLUMNS.to_vec();
        columns.extend(is_partitioned.then_some([("p", Type::Text), ("n", Type::Int)]).into_iter().flatten());
        columns.push(("INPUT__FILE__NAME", Type::Text));
        columns.extend(has_offsets(format).then_some(("BLOCK__OFFSET__INSIDE__FILE", Type::Int)));
        let names = listed(columns.iter().map(|(name, _)| name.to_string()));
        copy.execute(&format!("CREATE TABLE {name} ({names})"), []).unwrap();
        for line in run(format!("SELECT {names} FROM {name}")).lines() {
            let values = line.split('\t').zip(&columns).map(|(text, (_, ty))| match ty {
                Type::Text | Type::Array | Type::Struct | Type::Map if text != "NULL" => format!("'{text}'"),
                _ => text.to_owned(),
            });
            copy.execute(&format!("INSERT INTO {name} VALUES ({})", listed(values)), []).unwrap();
        }
    }
    copy
}

fn add_indexes(file: &str) {
    let path = file.trim_start_matches("file:");
    let reader = ParquetRecordBatchReaderBuilder::try_new(std::fs::File::open(path).unwrap()).unwrap();
    let batches: Vec<_> = reader.build().unwrap().map(Result::unwrap).collect();
    std::fs::write(path, pruning::parquet(&batches, pruning::indexed(9, 2))).unwrap();
}

fn row(id: usize, is_partitioned: bool, random: &mut fastrand::Rng) -> String {
    let mut pick = |values: &[&str]| values[random.usize(..values.len())].to_owned();
    let mut values = vec![
        pick(&["1", "1", "2", "2", "3", "0", "CAST(NULL AS INT)"]),
        pick(&["1L", "2L", "3L", "5L", "-1L", "10L", "CAST(NULL AS BIGINT)"]),
        id.to_string(),
        pick(&["'a'", "'a'", "'b'", "'ab'", "''", "'a text of more than twelve bytes'", "CAST(NULL AS STRING)"]),
        pick(&["0.5D", "0.5D", "2D", "-1.25D", "3.75D", "CAST(NULL AS DOUBLE)"]),
        pick(&["true", "false", "CAST(NULL AS BOOLEAN)"]),
        pick(&["array(1)", "array(3, 1, 2)", "array(2, 2)", "array(2, 2)", "if(false, array(0), NULL)"]),
        pick(&[
            "named_struct('a', 1, 'b', 'a')",
            "named_struct('a', 2, 'b', CAST(NULL AS STRING))",
            "if(false, named_struct('a', 0, 'b', ''), NULL)",
        ]),
        pick(&["map('a', 1)", "map('b', 2, 'a', 3)", "if(false, map('a', 0), NULL)"]),
    ];
    if is_partitioned {
        values.extend([pick(&["'a'", "'b'", "CAST(NULL AS STRING)"]), pick(&["1", "2"])]);
    }
    format!("SELECT {}", listed(values))
}
