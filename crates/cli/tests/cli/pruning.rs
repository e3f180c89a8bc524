//! What scans pass over: the answers must be those of a scan that passes over nothing.

use std::sync::Arc;

use osmia::Session;
use osmia::arrow::array::*;
use osmia::arrow::datatypes::Int32Type;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};

use crate::support::{Cluster, Sandbox, assert_has, be32, printed, repository, rows};

const ROWS: i64 = 400;
const COLUMNS: &str = "id BIGINT, i INT, s STRING, d DOUBLE, m DECIMAL(9,2), day DATE, ts TIMESTAMP";
/// Each is declared as another type than the file has, or is left to the library's reader.
const MORE_COLUMNS: &str = "u BIGINT, f DOUBLE, w DECIMAL(31,3), n STRING, b BOOLEAN, l ARRAY<INT>";

/// The first columns are those of `tests/formats/orc-pruning`.
fn batch() -> RecordBatch {
    fn each<T>(value: impl Fn(i64) -> T) -> impl Iterator<Item = Option<T>> {
        (0..ROWS).map(move |row| (row % 11 != 3 && !(100..150).contains(&row)).then(|| value(row)))
    }
    let step = |row: i64| row / 20 * 10 + row % 2 * 4;
    let real = |row: i64| match row {
        _ if row % 97 == 0 => f64::NAN.copysign(if row % 2 == 0 { 1.0 } else { -1.0 }),
        200 => -0.0,
        _ => (row - 200) as f64 / 4.0,
    };
    let decimals = |precision, scale, unit: i128| {
        let values = Decimal128Array::from_iter(each(|row| i128::from(row - 200) * unit));
        Arc::new(values.with_precision_and_scale(precision, scale).unwrap()) as ArrayRef
    };
    let columns: [(_, ArrayRef); 13] = [
        ("id", Arc::new(Int64Array::from_iter_values(0..ROWS))),
        ("i", Arc::new(Int32Array::from_iter(each(|row| step(row) as i32 - 50)))),
        ("s", Arc::new(StringArray::from_iter(each(|row| format!("key {:03}", step(row)))))),
        ("d", Arc::new(Float64Array::from_iter(each(real)))),
        ("m", decimals(9, 2, 25)),
        ("day", Arc::new(Date32Array::from_iter(each(|row| 19_723 + row as i32)))),
        ("ts", Arc::new(TimestampMicrosecondArray::from_iter(each(|row| (19_723 + row) * 86_400_000_000 + row)))),
        ("u", Arc::new(UInt32Array::from_iter(each(|row| row as u32 * 10_000_000)))),
        ("f", Arc::new(Float32Array::from_iter(each(|row| real(row) as f32)))),
        ("w", decimals(30, 4, 2505)),
        ("n", Arc::new(Int32Array::from_iter(each(|row| row as i32 - 5)))),
        ("b", Arc::new(BooleanArray::from_iter(each(|row| row > 300)))),
        (
            "l",
            Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(each(|row| {
                vec![Some(row as i32); row as usize % 3]
            }))),
        ),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

/// Small row groups and pages, with every kind of index.
pub fn indexed(group_rows: usize, page_rows: usize) -> WriterPropertiesBuilder {
    let pages = WriterProperties::builder().set_data_page_row_count_limit(page_rows).set_write_batch_size(page_rows);
    pages.set_max_row_group_row_count(Some(group_rows)).set_bloom_filter_enabled(true)
}

pub fn parquet(batches: &[RecordBatch], properties: WriterPropertiesBuilder) -> Vec<u8> {
    let mut writer = ArrowWriter::try_new(Vec::new(), batches[0].schema(), Some(properties.build())).unwrap();
    batches.iter().for_each(|batch| writer.write(batch).unwrap());
    writer.into_inner().unwrap()
}

/// With the table `orc`, and Parquet tables `p0` and so on. Only the library's reader can read `p0`.
fn sandbox() -> (Sandbox, usize) {
    let layouts = [
        indexed(400, 400).set_writer_version(WriterVersion::PARQUET_2_0).set_dictionary_enabled(false),
        indexed(50, 10).set_compression(Compression::SNAPPY),
        indexed(130, 7).set_dictionary_enabled(false).set_compression(Compression::ZSTD(ZstdLevel::default())),
        indexed(400, 33).set_writer_version(WriterVersion::PARQUET_2_0).set_compression(Compression::SNAPPY),
        // Its dictionaries overflow, and its strings' bounds are cut short.
        indexed(400, 16).set_dictionary_page_size_limit(64).set_column_index_truncate_length(Some(5)),
    ];
    let (sandbox, count) = (Sandbox::new(), layouts.len());
    let orc = repository().join("tests/formats/orc-pruning/data");
    let mut script = format!("CREATE EXTERNAL TABLE orc ({COLUMNS}) STORED AS ORC LOCATION '{}';", orc.display());
    for (index, layout) in layouts.into_iter().enumerate() {
        sandbox.write(&format!("p{index}/f"), parquet(&[batch()], layout));
        script += &format!(
            "CREATE EXTERNAL TABLE p{index} ({COLUMNS}, {MORE_COLUMNS}) STORED AS PARQUET LOCATION 'p{index}';"
        );
    }
    sandbox.sql(&script);
    (sandbox, count)
}

fn condition(random: &mut fastrand::Rng, columns: usize, depth: usize) -> String {
    let (column, form) = (random.usize(..columns), random.usize(..if depth == 0 { 11 } else { 15 }));
    let name = ["id", "i", "s", "d", "m", "day", "ts", "u", "f", "w", "n", "b"][column];
    let operator = ["=", "<", "<=", ">", ">=", "<>", "<=>"][random.usize(..7)];
    let mut constant = || {
        let (number, month, day) = (random.i32(-60..210), random.u8(1..=12), random.u8(1..=28));
        match (name, random.u8(..8)) {
            ("b", _) => (number > 0).to_string(),
            ("day" | "ts", 0) => format!("'2024-{month:02}-{day:02} 00:00:00.0001'"),
            ("day" | "ts", _) => format!("DATE '2024-{month:02}-{day:02}'"),
            ("s", 1..) => format!("'key {number:03}'"),
            ("d" | "f", 0) => "CAST('NaN' AS DOUBLE)".to_owned(),
            ("u", _) => format!("{}", i64::from(number) * 20_000_000),
            (_, 1) => "0".to_owned(),
            (_, 2) => format!("'{number}'"),
            (_, 3) => format!("{number}.25"),
            (_, 4) => format!("{number}.5BD"),
            _ => number.to_string(),
        }
    };
    match form {
        0..5 => format!("{name} {operator} {}", constant()),
        5 => format!("{} {operator} {name}", constant()),
        6 => format!("{name} BETWEEN {} AND {}", constant(), constant()),
        7 | 8 => format!("{name} IN ({})", (0..[4, 40][form - 7]).map(|_| constant()).collect::<Vec<_>>().join(", ")),
        9 => format!("{name} IS {}NULL", ["", "NOT "][random.usize(..2)]),
        10 => format!("s LIKE 'key {}%'", random.u8(..20)),
        11 => format!("NOT ({})", condition(random, columns, depth - 1)),
        _ => {
            let joiner = if form == 12 { "OR" } else { "AND" };
            format!("({} {joiner} {})", condition(random, columns, depth - 1), condition(random, columns, depth - 1))
        }
    }
}

#[test]
fn random_filters_joins_and_limits_keep_the_rows_that_a_plain_scan_does() {
    let ((sandbox, layouts), mut random) = (sandbox(), fastrand::Rng::with_seed(17));
    let mut session = Session::new(sandbox.path("catalog")).with_threads(2);
    let mut run = |sql: String| String::from_utf8(session.sql(&sql).and_then(printed).expect(&sql)).unwrap();
    let (mut with_rows, mut with_skips) = (0, 0);
    for _ in 0..200 {
        let layout = random.usize(..=layouts);
        let (table, plain, columns) =
            if layout < layouts { (format!("p{layout}"), "p0", 12) } else { ("orc".into(), "orc", 7) };
        let (filter, key) =
            (condition(&mut random, columns, 2), ["id", "i", "s", "d", "m", "day", "ts"][random.usize(..7)]);
        let query = match random.u8(..4) {
            0 => format!(
                "SELECT * FROM @ WHERE {key} IN (SELECT {key} FROM @ WHERE {filter} AND id % 40 < 9) ORDER BY id"
            ),
            1 => {
                format!("SELECT * FROM @ ORDER BY {key} {}, id LIMIT 3", ["", "DESC", "NULLS LAST"][random.usize(..3)])
            }
            _ => format!("SELECT * FROM @ WHERE {filter}"),
        };
        let (zone, batch) = (["UTC", "America/New_York"][random.usize(..2)], [8192, 64, 13][random.usize(..3)]);
        run(format!("SET hive.local.time.zone={zone}; SET osmia.batch.size={batch}; SET osmia.optimize=false"));
        let expected = run(query.replace('@', plain));
        let query = query.replace('@', &table);
        assert_eq!(run(format!("SET osmia.optimize=true; {query}")), expected, "{query} in {zone}, by {batch}");
        with_rows += usize::from(!expected.is_empty());
        with_skips += usize::from(run(format!("EXPLAIN ANALYZE {query}")).contains("skipped_row"));
    }
    assert!(with_rows > 100 && with_skips > 75, "{with_rows} had rows, and {with_skips} passed over some");
}

#[test]
fn explain_analyze_counts_what_was_passed_over() {
    let (sandbox, _) = sandbox();
    for (query, skipped) in [
        ("p1 WHERE id BETWEEN 120 AND 129", "skipped_row_groups=7, skipped_rows_in_pages=40,"),
        ("p1 WHERE m > 49.9", "skipped_row_groups=8,"),
        ("p1 WHERE u > 3500000000", "skipped_row_groups=7,"),
        ("p1 WHERE i IS NOT NULL", "skipped_row_groups=1,"),
        // These lie within a row group's bounds, and only its bloom filter lacks them.
        ("p1 WHERE i = -43", "skipped_row_groups=8,"),
        ("p1 WHERE s IN ('key 001', 'key 103')", "skipped_row_groups=8,"),
        ("orc WHERE i = -43", "skipped_row_groups=7,"),
        ("orc WHERE s = 'key 103'", "skipped_row_groups=7,"),
        ("orc WHERE day < DATE '2024-01-09'", "skipped_row_groups=6,"),
        ("orc WHERE m > 49.9", "skipped_row_groups=7,"),
        ("p1 WHERE id = (SELECT max(id) FROM p2)", "skipped_row_groups=7,"),
        ("p1 JOIN p2 ON p1.id = p2.id WHERE p2.i = -46", "skipped_row_groups=7,"),
    ] {
        assert_has(&sandbox.sql(&format!("EXPLAIN ANALYZE SELECT count(*) FROM {query}")), &[skipped]);
    }
    let top = "SET osmia.batch.size=10; EXPLAIN ANALYZE SELECT * FROM p1 ORDER BY id LIMIT 1";
    assert_has(&sandbox.run(&["--catalog", "catalog", "--threads", "1", "-e", top]).out, &["skipped_row_groups=7"]);
}

#[test]
fn a_nan_of_either_sign_is_above_every_number() {
    let (sandbox, layouts) = sandbox();
    for layout in 0..layouts {
        let counts =
            format!("SELECT count(*) FROM p{layout} WHERE d > 1000; SELECT count(*) FROM p{layout} WHERE f < -1000");
        assert_eq!(sandbox.sql(&counts), "4\n0\n");
    }
    sandbox.write("d.proto", r#"syntax = "proto3"; message M { double d = 1; }"#);
    sandbox.write("records/f", be32(&[[&[9][..], &(-f64::NAN).to_le_bytes()].concat()]));
    assert_eq!(sandbox.sql("SELECT d > 1 FROM protobuf('records', 'd.proto')"), "true\n");
}

#[test]
fn partitions_that_a_subquery_or_a_join_rules_out_are_never_opened() {
    let sandbox = Sandbox::new();
    sandbox.write("logs/dt=1/damaged", b"\0\0\0\x09\x08");
    sandbox.write("logs/dt=2/f", be32(&rows(7..=7)));
    sandbox.write("logs/dt=3/empty", "");
    sandbox.sql(
        "CREATE EXTERNAL TABLE t PARTITIONED BY (dt STRING) STORED BY 'protobuf' LOCATION 'logs'
           TBLPROPERTIES ('proto.file'='row.proto');
         MSCK REPAIR TABLE t; CREATE TABLE days (dt STRING, wanted BOOLEAN); INSERT INTO days VALUES ('1', false), ('2', true)",
    );
    let cluster = Cluster::start(2);
    for sql in [
        "SELECT id FROM t WHERE dt = (SELECT max(dt) FROM t)",
        "SELECT id FROM t JOIN days ON t.dt = days.dt WHERE wanted",
        "SELECT id FROM t WHERE dt IN (SELECT dt FROM days WHERE wanted)",
    ] {
        assert_eq!(sandbox.sql(sql), "7\n", "{sql}");
        assert_has(&sandbox.sql(&format!("EXPLAIN ANALYZE {sql}")), &["skipped_files=1"]);
        let ran = sandbox.run(&["--catalog", "catalog", "--cluster", &cluster.address, "-e", sql]);
        assert_eq!(ran.out, "7\n", "{sql}: {ran:?}");
    }
    sandbox.refuses("SELECT min(dt) FROM t", &["dt=1/damaged"]);
}
