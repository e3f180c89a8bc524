//! Damaged and unknown files, as a user meets them.

use osmia::{ErrorKind, Session};

use crate::support::{
    Sandbox, assert_has, be32, bytes, delimited, gzip, number, printed, repository, rows, snappy_java,
};

/// `corrupt` has a bad third record of eight, and `cut` ends inside its third.
fn damaged() -> Sandbox {
    let sandbox = Sandbox::with_table("");
    let mut records = rows(1..=8);
    records[2][3] = 0x7F;
    sandbox.write("data/corrupt", snappy_java(&be32(&records), 20));
    sandbox.write("data/cut", &be32(&rows(11..=13))[..29]);
    sandbox.write("data/whole.gz", gzip(&be32(&rows(21..=22))));
    sandbox
}

#[test]
fn fail_names_the_place_and_how_to_go_on_even_for_a_count() {
    let sandbox = damaged();
    let words = ["file:data/corrupt at offset 22", "in field name", "runs past the end", "SET osmia.on.error=skip"];
    sandbox.refuses("SELECT count(*) FROM t WHERE INPUT__FILE__NAME LIKE '%corrupt'", &words);
    let error = Session::new(sandbox.path("catalog")).sql("SELECT id FROM t").and_then(printed).unwrap_err();
    assert_eq!((error.kind(), error.position()), (ErrorKind::Damage, Some(22)));
    assert!(error.file().unwrap().ends_with("/data/corrupt"));
}

#[test]
fn skip_keeps_the_rest_and_reports_even_when_silent() {
    let ran =
        damaged().run(&["-S", "--catalog", "catalog", "--hiveconf", "osmia.on.error=skip", "-e", "SELECT id FROM t"]);
    assert_eq!((ran.status, ran.out.replace('\n', " ").as_str()), (0, "1 2 4 5 6 7 8 11 12 21 22 "));
    assert_has(
        &ran.err,
        &["file:data/corrupt at offset 22", "file:data/cut at offset 22", "cut short", "2 damaged parts of 2 files"],
    );
}

#[test]
fn rejects_lists_what_skip_leaves_out() {
    let sandbox = damaged();
    let expected = "file:data/corrupt\t22\t0803127F616263\nfile:data/cut\t22\t080D12\n";
    assert_eq!(sandbox.sql("SELECT file, position, hex(raw) FROM rejects('t')"), expected);
    assert_eq!(sandbox.sql("SELECT file, position, hex(raw) FROM rejects('data', 'row.proto')"), expected);
    assert_has(
        &sandbox.sql("SELECT * FROM rejects('default.T') WHERE file LIKE '%cut'"),
        &["file:data/cut\t22\tthe file is cut short"],
    );
}

#[test]
fn skips_rows_do_not_depend_on_the_columns_selected() {
    let sandbox = Sandbox::with_table(", 'on.error'='skip'");
    sandbox
        .write("data/f", be32(&[rows(1..=1), vec![[number(1, 2), bytes(2, [0xFF])].concat()], rows(3..=3)].concat()));
    assert_eq!(sandbox.sql("SELECT count(*) FROM t; SELECT id FROM t; SELECT count(name) FROM t"), "2\n1\n3\n2\n");
    sandbox.refuses("SET osmia.on.error=fail; SELECT name FROM t", &["offset 11"]);
}

#[test]
fn skip_returns_no_row_of_a_member_that_fails_its_checksum() {
    let sandbox = Sandbox::with_table(", 'on.error'='skip'");
    let mut spoilt = gzip(&be32(&rows(3..=50_000)));
    let checksum = spoilt.len() - 8;
    spoilt[checksum] ^= 1;
    sandbox.write("data/f", [gzip(&be32(&rows(1..=2))), spoilt].concat());
    assert_eq!(sandbox.sql("SELECT id FROM t; SELECT position FROM rejects('t')"), "1\n2\n22\n");
}

#[test]
fn a_parquet_page_that_fails_its_checksum_is_damage() {
    let sandbox = Sandbox::new();
    let mut file = std::fs::read(repository().join("tests/formats/parquet-checksums/data/a.parquet")).unwrap();
    let value = file.windows(6).position(|bytes| bytes == b"intact").unwrap();
    file[value] = b'u';
    sandbox.write("data/a.parquet", file);
    sandbox.sql("CREATE EXTERNAL TABLE t (name STRING) STORED AS PARQUET LOCATION 'data'");
    sandbox.refuses("SELECT * FROM t", &["a.parquet", "checksum"]);
    assert_eq!(sandbox.sql("SET osmia.on.error=skip; SELECT * FROM t"), "");
}

#[test]
fn zeros_inside_a_file_are_mentioned() {
    let sandbox = Sandbox::with_table("");
    sandbox.write("data/f", [be32(&rows(1..=5)), vec![0; 512], be32(&rows(6..=9))].concat());
    assert_has(
        &sandbox.try_sql("SELECT count(*) FROM t").err,
        &["warning: file:data/f has a run of 128 or more empty records"],
    );
}

#[test]
fn zeros_that_may_have_invented_rows_are_mentioned() {
    let wide = |width: usize, count: i64| -> Vec<u8> {
        let frame = |record: Vec<u8>| [&(record.len() as u64).to_be_bytes()[8 - width..], &record].concat();
        rows(1..=count).into_iter().flat_map(frame).collect()
    };
    for (framing, file, doubt) in [
        ("be32", wide(8, 2), "lengths may be wider"),
        ("varint", wide(2, 2), "lengths may be wider"),
        ("be32", [be32(&rows(1..=50)), vec![0; 8]].concat(), "ends in empty records"),
        ("be32", [be32(&rows(1..=1)), vec![0; 500]].concat(), "ends in empty records"),
    ] {
        let sandbox = Sandbox::with_table("");
        sandbox.write("data/f", file);
        sandbox.sql(&format!("ALTER TABLE t SET TBLPROPERTIES ('framing'='{framing}')"));
        for size in [1, 8192] {
            let ran = sandbox.try_sql(&format!("SET osmia.batch.size={size}; SELECT count(*) FROM t"));
            assert_has(&ran.err, &["warning: file:data/f ", doubt]);
        }
        let reported = if doubt.contains("wider") { ["ambiguous", framing] } else { ["-- doubt", doubt] };
        assert_has(&sandbox.run(&["inspect", "data", "--proto", "row.proto"]).out, &reported);
        sandbox.sql("ALTER TABLE t SET TBLPROPERTIES ('framing.allow.zeros'='true')");
        assert_eq!(sandbox.try_sql("SELECT count(*) FROM t").err, "");
    }
    let sandbox = Sandbox::with_table("");
    sandbox.write("data/f", [vec![0; 4], be32(&rows(1..=2)), vec![0; 4], be32(&rows(3..=3))].concat());
    let ran = sandbox.try_sql("SELECT count(*) FROM t");
    assert_eq!((ran.out.as_str(), ran.err.as_str()), ("5\n", ""));
}

#[test]
fn excluded_files_are_left_out() {
    let sandbox = damaged();
    sandbox.write("data/staging/deep/x", "junk");
    sandbox.sql("ALTER TABLE t SET TBLPROPERTIES ('files.exclude'='c{orrupt,ut}, staging, *.tmp')");
    assert_eq!(sandbox.sql("SELECT count(*) FROM t"), "2\n");
    let in_full = format!("SET osmia.files.exclude=file:{}", sandbox.path("data/whole.gz").display());
    assert_eq!(sandbox.sql(&format!("{in_full}; SELECT count(*) FROM t")), "0\n");
}

#[test]
fn a_wrong_framing_codec_or_message_names_the_likely_one() {
    let (framed, varints) = (be32(&rows(1..=100)), delimited(&rows(1..=100)));
    for (properties, name, file, words) in [
        ("", "f", varints.clone(), "'framing'='varint'"),
        ("", "f", gzip(&varints), "'framing'='varint'"),
        (", 'framing'='varint'", "f", framed.clone(), "'framing'='be32'"),
        (", 'framing'='le32'", "f", framed.clone(), "'framing'='be32'"),
        (", 'codec'='zstd'", "f", gzip(&framed), "'codec'='gzip'"),
        (", 'codec'='none'", "f", snappy_java(&framed, 99), "'codec'='snappy-java'"),
        (", 'codec'='gzip'", "f.gz", framed.clone(), "'codec'='none'"),
        ("", "f", b"\xFD7zXZ\0\0\x04".to_vec(), "xz"),
        ("", "f", [framed.clone(), vec![0; 512]].concat(), "'framing.allow.zeros'='true'"),
    ] {
        let sandbox = Sandbox::with_table(properties);
        sandbox.write(&format!("data/{name}"), file);
        sandbox.refuses("SELECT count(*) FROM t", &["file:data/f", words]);
    }
    for (record, words) in [(bytes(1, "text"), "wrong wire type"), (number(7, 1), "only unknown fields")] {
        let sandbox = Sandbox::with_table("");
        sandbox.write("data/f", be32(&[record]));
        assert_has(
            &sandbox.try_sql("SELECT count(*) FROM t").err,
            &["warning", words, "is t.Row the right message type?"],
        );
    }
}

#[test]
fn a_file_that_vanishes_or_changes_is_never_skipped() {
    let changes: [fn(&Sandbox); 2] = [
        |sandbox| std::fs::remove_file(sandbox.path("data/f")).unwrap(),
        |sandbox| sandbox.write("data/f", be32(&rows(1..=9))),
    ];
    for (change, count) in changes.into_iter().flat_map(|change| [(change, 3), (change, 50_000)]) {
        let sandbox = Sandbox::with_table(", 'on.error'='skip'");
        sandbox.write("data/f", be32(&rows(1..=count)));
        // The files are listed now, and read with the output.
        let output = Session::new(sandbox.path("catalog")).sql("SELECT count(*) FROM t").unwrap();
        change(&sandbox);
        let error = printed(output).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Storage);
        assert_has(&error.to_string(), &["/data/f: ", "after it was listed", "files.exclude"]);
    }
}

#[test]
fn limits_are_named_in_their_errors() {
    let sandbox = Sandbox::with_table("");
    sandbox.write("data/f", be32(&rows(1..=1)));
    sandbox.refuses("SET osmia.record.max.size=6; SELECT * FROM t", &["claims 7 bytes", "osmia.record.max.size"]);
    sandbox.write("data/f", be32(&[vec![0x1B; 100_000]]));
    sandbox.refuses("SELECT count(*) FROM t", &["limit of 100 levels"]);
}

#[test]
fn inspect_names_all_the_damage_and_cat_shows_a_records_bytes() {
    let sandbox = damaged();
    let inspected = sandbox.run(&["inspect", "data", "--proto", "row.proto"]);
    assert_eq!(inspected.status, 0);
    assert_has(
        &inspected.out,
        &["be32", "snappy-java", "gzip", "t.Row", "file:data/corrupt at offset 22", "file:data/cut at offset 22"],
    );
    let ddl = String::from_utf8(sandbox.command(&["inspect", "data", "--proto", "row.proto"]).output().unwrap().stdout)
        .unwrap();
    assert_eq!(sandbox.sql(&format!("{} SELECT count(*) FROM data", &ddl[ddl.find("CREATE ").unwrap()..])), "11\n");

    let shown = sandbox.run(&["cat", "data/corrupt", "--at", "22"]);
    assert_has(&shown.out, &["\"offset\":22", "\"hex\":\"0803127f616263\""]);
    assert_eq!(
        sandbox.run(&["cat", "data/corrupt", "--at", "33", "--proto", "row.proto"]).out,
        "{\"id\":\"4\",\"name\":\"abc\"}\n"
    );
    let astray = sandbox.run(&["cat", "data/corrupt", "--at", "35"]);
    assert_eq!(astray.status, 1);
    assert_has(&astray.err, &["no record starts here; the last before it is at 33"]);
}

#[test]
fn inspect_says_when_the_evidence_is_ambiguous() {
    let sandbox = Sandbox::new();
    sandbox.write("twins.proto", "syntax = 'proto3'; message A { int64 a = 1; string b = 2; } message B { int32 c = 1; bytes d = 2; } message C { string e = 1; }");
    sandbox.write("data/f", be32(&rows(1..=5)));
    assert_has(&sandbox.run(&["inspect", "data", "--proto", "twins.proto"]).out, &["ambiguous", "A, B"]);
}

#[test]
fn cat_reads_standard_input_by_field_number_and_fails_after_damage() {
    let sandbox = damaged();
    sandbox.write(
        "nested",
        gzip(&delimited(&[[bytes(3, number(1, -1)), bytes(4, [0xFF]), number(5, 1), number(5, 2)].concat()])),
    );
    let piped = sandbox.finish(sandbox.command(&["cat"]).stdin(std::fs::File::open(sandbox.path("nested")).unwrap()));
    assert_eq!(piped.out, "{\"3\":{\"1\":-1},\"4\":{\"hex\":\"ff\"},\"5\":[1,2]}\n");
    let all = sandbox.run(&["cat", "data"]);
    assert_eq!((all.status, all.out.lines().count()), (1, 11));
    assert_has(&all.err, &["corrupt at offset 22", "cut at offset 22"]);
}
