//! The files of real tools: what lies around their records, and what `protobuf(…)`, `inspect` and `cat` make of it.

use crate::support::{Cluster, Sandbox, assert_has, be32, bytes, delimited, gzip, number, row, rows};

const SUM: &str = "SELECT count(*), sum(id) FROM protobuf('data', 'row.proto')";

fn holding(file: &[u8]) -> Sandbox {
    let sandbox = Sandbox::with_table("");
    sandbox.write("data/f", file);
    sandbox
}

fn each(frame: impl Fn(&[u8]) -> Vec<u8>) -> Vec<u8> {
    rows(1..=4).iter().flat_map(|record| frame(record)).collect()
}

fn confluent(schema: u8, indexes: &[u8], record: &[u8]) -> Vec<u8> {
    be32(&[[&[0, 0, 0, 0, schema], indexes, record].concat()])
}

#[test]
fn a_layout_is_detected_and_a_table_that_lacks_it_is_told() {
    let start = [0, 0, 0, 0, 0, 0, 0, 4, 0, 0, 0, 2];
    let cases = [
        (each(|it| [&(it.len() as u64).to_be_bytes(), it].concat()), "fits framing be64"),
        (each(|it| [&(it.len() as u64).to_le_bytes(), it].concat()), "'framing'='le64'"),
        (each(|it| [&(it.len() as u16).to_be_bytes(), it].concat()), "'framing'='be16'"),
        (each(|it| [&(it.len() as u16).to_le_bytes(), it].concat()), "'framing'='le16'"),
        (
            each(|it| [delimited(&[it.into()]), b"\n".into()].concat()),
            r"'framing'='varint' and 'framing.separator'='\n'",
        ),
        (each(|it| [be32(&[it.into()]), vec![0x1E]].concat()), r"'framing.separator'='\036'"),
        ([&start[..], &be32(&rows(1..=4))].concat(), "'framing'='framestreams'"),
        (each(|it| confluent(9, &[0], it)), "'record.header'='confluent'"),
        (each(|it| [vec![0xFF; 4], be32(&[it.into()])].concat()), "'framing.tombstones'='true'"),
        (each(|it| be32(&[gzip(it)])), "'record.codec'='gzip'"),
        (each(|it| [vec![1], be32(&[gzip(it)])].concat()), "'framing'='grpc' and 'record.codec'='gzip'"),
    ];
    for (file, advice) in cases {
        let sandbox = holding(&file);
        sandbox.refuses("SELECT sum(id) FROM t", &[advice]);
        sandbox.write("data/misnamed.snappy", &file);
        sandbox.write("data/packed", gzip(&file));
        let ran = sandbox.try_sql(SUM);
        assert!(ran.out == "12\t30\n" && !ran.err.contains("warning"), "{advice}: {ran:?}");
        let script = sandbox.command(&["inspect", "data", "--proto", "row.proto"]).output().unwrap().stdout;
        let script = String::from_utf8(script).unwrap();
        assert_has(&script, &["damage   none"]);
        assert_eq!(sandbox.sql(&format!("SELECT 1; {script}; SELECT count(*), sum(id) FROM data")), "1\n12\t30\n");
        let printed = sandbox.run(&["cat", "data/f", "--proto", "row.proto"]);
        assert_eq!((printed.out.lines().count(), printed.err.as_str()), (4, ""), "{advice}");
        let last = sandbox.sql("SELECT max(BLOCK__OFFSET__INSIDE__FILE) FROM data");
        let printed = sandbox.run(&["cat", "data/f", "--proto", "row.proto", "--at", last.trim()]);
        assert_eq!(printed.out, "{\"id\":\"4\",\"name\":\"abc\"}\n", "{advice}");
    }
}

#[test]
fn a_record_that_zstd_could_not_shrink_is_not_taken_for_plain() {
    let stored = be32(&[[&[0x28, 0xB5, 0x2F, 0xFD, 0x20, 7, 0x39, 0, 0], &row(1, "abc")[..]].concat()]);
    for between in [&[][..], &[0xFF; 4]] {
        let sandbox = holding(&[&stored, between, &stored, &stored].concat());
        assert_eq!(sandbox.sql("SELECT * FROM protobuf('data')"), "1\tabc\n".repeat(3));
    }
}

#[test]
fn messages_with_no_lengths_are_noticed_in_any_file() {
    let sandbox = holding(&row(1, "abc"));
    sandbox.write("data/g", rows(2..=4).concat());
    sandbox.refuses(SUM, &["data/g", "several messages with no lengths"]);
    assert_has(&sandbox.run(&["cat", "data/g", "--proto", "row.proto"]).err, &["several messages with no lengths"]);
    sandbox.refuses("SELECT * FROM t", &["'framing'='single'", "would merge"]);
}

#[test]
fn a_framing_that_fits_only_a_few_records_is_doubted() {
    let mut records = rows(1..=50);
    records[4] = vec![0x12, 5];
    let framed = records.iter().flat_map(|it| confluent(41, &[0], it).split_off(2));
    let ran = holding(&framed.collect::<Vec<_>>()).try_sql(&format!("SET osmia.on.error=skip; {SUM}"));
    assert!(ran.out == "49\t1270\n" || ran.err.contains("the argument framing"), "{ran:?}");
}

#[test]
fn text_beside_numbers_is_not_a_list_of_its_bytes() {
    let ran =
        holding(&be32(&[number(1, 1), bytes(1, "hello"), bytes(1, "you")])).try_sql("SELECT * FROM protobuf('data')");
    assert_eq!(ran.out, "NULL\nhello\nyou\n");
    assert_has(&ran.err, &["wire type"]);
}

#[test]
fn a_length_in_one_byte_is_told_from_a_varint() {
    let file: Vec<_> = [120, 200, 250].map(|size| row(1, &"x".repeat(size - 5))).into();
    let file: Vec<_> = file.iter().flat_map(|record| [&[record.len() as u8], &record[..]].concat()).collect();
    assert_eq!(holding(&file).sql(SUM), "3\t3\n");
}

#[test]
fn a_header_gives_its_schema_and_message_and_mixed_messages_are_not_read_as_one() {
    let file =
        [confluent(7, &[0], &row(1, "a")), confluent(8, &[2, 0], &row(2, "b")), confluent(8, &[4, 2, 6], b"\x08\x09")];
    let (sandbox, cluster) = (holding(&file.concat()), Cluster::start(1));
    let from = "FROM protobuf('data', 'row.proto')";
    let query = format!("SELECT RECORD__SCHEMA__ID, RECORD__MESSAGE__INDEX, hex(RAW__RECORD), id {from} WHERE id > 1");
    let rows = "8\t0\t0802120162\t2\n8\t1.3\t0809\t9\n";
    assert_eq!(sandbox.sql(&query), rows);
    assert_eq!(sandbox.run(&["--cluster", &cluster.address, "-e", &query]).out, rows);
    sandbox.refuses(&format!("SELECT sum(id) {from}"), &["at offset 31", "different messages, 0 and 1.3"]);
    assert_eq!(sandbox.sql(&format!("SELECT sum(id) {from} WHERE RECORD__MESSAGE__INDEX = '0'")), "3\n");
    sandbox.refuses("SELECT RECORD__SCHEMA__ID FROM t", &["RECORD__SCHEMA__ID is not supported"]);
    sandbox.sql("ALTER TABLE t SET TBLPROPERTIES ('record.header' = 'confluent')");
    sandbox.refuses("INSERT INTO t VALUES (1, 'a')", &["'record.header'", "does not write"]);
    sandbox.refuses(
        "ALTER TABLE t SET TBLPROPERTIES ('framing'='tfrecord', 'framing.separator'=',')",
        &["needs a length"],
    );
}

#[test]
fn properties_are_named_arguments() {
    let sandbox = holding(&rows(1..=3).concat());
    sandbox.write("data/f.tmp", b"\xFF");
    let query = |arguments: &str| format!("SELECT id FROM protobuf('data', {arguments})");
    for arguments in [
        "'row.proto', framing => 'single', files_exclude => '*.tmp'",
        "proto.file => 'row.proto', FRAMING => 'single', 'on.error' => 'skip', `on.error.limit` => 1",
        "proto_literal => 'message M { optional int32 id = 1; }', framing => 'single', on_error => 'skip'",
    ] {
        assert_eq!(sandbox.sql(&query(arguments)), "3\n");
    }
    sandbox.refuses(&query("'row.proto', framming => 'u8'"), &["unknown argument framming", "did you mean framing?"]);
    sandbox.refuses(&query("'row.proto', proto_file => 'a'"), &["given twice"]);
    sandbox.refuses(&query("codec => 'gzip', 'row.proto'"), &["must come before"]);
    sandbox.refuses(&query("'row.proto', codec = 'gzip'"), &["codec"]);
}

#[test]
fn records_with_no_schema_are_read_by_number() {
    let record = |id| [row(id, "é"), bytes(3, number(1, -id)), bytes(3, number(1, 0)), bytes(4, [0xFF])].concat();
    let sandbox = holding(&be32(&[record(1), [record(2), number(9, 5)].concat()]));
    let ran = sandbox.try_sql("SELECT field_1, field_2, field_3, hex(field_4), field_9 FROM protobuf('data')");
    let list = |id: i32| format!("[{{\"field_1\":-{id}}},{{\"field_1\":0}}]");
    assert_eq!(ran.out, format!("1\té\t{}\tFF\tNULL\n2\té\t{}\tFF\t5\n", list(1), list(2)));
    assert!(!ran.err.contains("warning"), "{ran:?}");
    (0..70).for_each(|file| sandbox.write(&format!("data/{file}"), be32(&[record(1)])));
    assert_has(
        &sandbox.try_sql("SELECT count(*) FROM protobuf('data')").err,
        &["columns were inferred from 37 records"],
    );
}

#[test]
fn a_folder_is_a_schema() {
    let sandbox = holding(&be32(&[[bytes(1, number(1, 7)), number(100, 8)].concat()]));
    sandbox.write("p/a/v1/part.proto", "package a; message Part { optional int32 n = 1; }");
    sandbox
        .write("p/a/v1/m.proto", "import 'a/v1/part.proto'; message M { optional a.Part part = 1; extensions 100; }");
    sandbox.write("p/a/more.proto", "import 'a/v1/m.proto'; extend M { optional int32 late = 100; }");
    sandbox.write("p/google/protobuf/empty.proto", "package google.protobuf; message Empty {}");
    for folder in ["p", "p/a/"] {
        assert_eq!(sandbox.sql(&format!("SELECT * FROM protobuf('data', '{folder}')")), "{\"n\":7}\t8\n");
        assert_has(&sandbox.run(&["inspect", "data", "--proto", folder]).out, &["'proto.message'='M'"]);
    }
    sandbox.refuses("SELECT * FROM protobuf('data', 'data')", &["has no .proto file"]);
}

#[test]
fn inspect_keeps_to_the_message_that_has_drifted_and_lists_the_drift() {
    let item = |id: &str| bytes(2, [bytes(1, id), number(2, 1), bytes(1001, "north")].concat());
    let sandbox = holding(&be32(&[[item("a"), item("b")].concat()]));
    sandbox.write("data/g", be32(&[[item("c"), bytes(2, number(1, 5))].concat()]));
    for flat in ["string", "bytes"] {
        sandbox.write(
            "s.proto",
            format!(
                "message Label {{ optional {flat} text = 1; optional {flat} language = 2; }}
                 message Feed {{ repeated Item item = 2; }} message Other {{ optional int32 n = 1; }}
                 message Item {{ optional string id = 1; optional int32 due = 2; optional Label label = 3; }}"
            ),
        );
        let lines = [
            "'proto.message'='Feed'",
            "field 1001 of item: length-delimited, 3 times, first in file:data/f",
            "field 1 of item: varint, where the schema has another type, 1 time, first in file:data/g",
        ];
        assert_has(&sandbox.run(&["inspect", "data", "--proto", "s.proto"]).out, &lines);
        assert_has(&sandbox.run(&["cat", "data/f", "--proto", "s.proto"]).out, &["{\"item\":[{\"id\":\"a\""]);
        sandbox.refuses("SELECT 1 FROM protobuf('data', 's.proto')", &["Label", "records fit Feed best"]);
    }
}

#[test]
fn excluded_files_are_counted_and_named_when_they_are_all() {
    let sandbox = Sandbox::with_table(", 'files.exclude'='*.tmp'");
    ["a.tmp", "b.tmp", "_SUCCESS"].iter().for_each(|name| sandbox.write(&format!("data/{name}"), be32(&rows(1..=2))));
    assert_has(
        &sandbox.try_sql("SELECT count(*) FROM t").err,
        &["files.exclude leaves out all the files of default.t"],
    );
    sandbox.write("data/c", be32(&rows(1..=2)));
    let ran = sandbox.try_sql("EXPLAIN SELECT * FROM t");
    assert!(ran.out.contains("excluded=2") && !ran.err.contains("warning"), "{ran:?}");
}

#[test]
fn skip_keeps_to_its_budget() {
    let (sandbox, cluster) = (Sandbox::with_table(", 'on.error'='skip'"), Cluster::start(1));
    (0..4).for_each(|file| sandbox.write(&format!("data/{file}"), be32(&[vec![vec![0x12, 9]], rows(1..=24)].concat())));
    sandbox.sql("CREATE TABLE copy (id BIGINT) STORED AS PARQUET");
    let both = "SELECT count(*) FROM (SELECT id FROM t UNION ALL SELECT length(name) FROM t) u";
    for flags in [&["--catalog", "catalog"][..], &["--catalog", "catalog", "--cluster", &cluster.address]] {
        let run = |limit: &str, sql: &str| {
            let sql = format!("SET tez.grouping.min-size=1; SET osmia.on.error.limit={limit}; {sql}");
            sandbox.run(&[flags, &["-e", &sql]].concat())
        };
        for (enough, too_little) in [("4", "3"), ("4%", "3.9%")] {
            assert_eq!((run(enough, both).out.as_str(), run(enough, both).status), ("192\n", 0));
            for sql in [both, "SELECT id FROM t", "INSERT INTO copy SELECT id FROM t"] {
                let ran = run(too_little, sql);
                assert!(ran.status == 1 && ran.err.contains(&format!("on.error.limit of {too_little}")), "{ran:?}");
            }
        }
    }
    assert_eq!(sandbox.sql("SELECT count(*) FROM copy"), "0\n");
    // Nobody can count the records after a bad length.
    sandbox.sql("ALTER TABLE t SET TBLPROPERTIES ('on.error.limit'='10%')");
    sandbox.write("data/lost", [vec![0x7F; 4], be32(&rows(1..=24))].concat());
    sandbox.refuses("SELECT count(*) FROM t", &["on.error.limit of 10%"]);
    assert_eq!(sandbox.sql("SET osmia.on.error.limit=none; SELECT count(*) FROM t"), "96\n");
    sandbox.refuses("ALTER TABLE t SET TBLPROPERTIES ('on.error.limit'='0.1')", &["a share such as 0.5%"]);
}
