//! `--memory-limit`.

use crate::support::{Ran, Sandbox, assert_has, be32, row};

const ROWS: i64 = 200_000;

/// About 20 MB of distinct names, in no order.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_table("");
    let records: Vec<_> = (0..ROWS).map(|id| row(id, &format!("{:0100}", id * 7919 % ROWS))).collect();
    sandbox.write("data/f", be32(&records));
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    sandbox
}

fn limited(sandbox: &Sandbox, temporary_folder: &str, sql: &str) -> Ran {
    let mut command = sandbox.command(&["--catalog", "catalog", "--threads", "2", "--memory-limit", "16M"]);
    command.args(["--hiveconf", "osmia.batch.size=1024", "-e", sql]).env("TMPDIR", sandbox.path(temporary_folder));
    sandbox.finish(&mut command)
}

#[test]
fn sorts_aggregations_and_joins_spill_and_leave_nothing_behind() {
    let sandbox = sandbox();
    for sql in [
        "SELECT id, name FROM t ORDER BY name",
        "SELECT count(*), sum(n), max(name) FROM (SELECT name, sum(id) AS n FROM t GROUP BY name) g",
        "SELECT sum(id), name FROM t GROUP BY name ORDER BY name",
        "SELECT count(*), sum(a.id - b.id) FROM t a JOIN t b ON a.name = b.name",
        "SELECT id % 2 k, count(DISTINCT name), count(DISTINCT id), avg(id) FROM t GROUP BY id % 2 ORDER BY k",
        "SELECT max(name), sum(n) FROM (SELECT name, sum(id) OVER (PARTITION BY id DIV 4) n FROM t) w",
    ] {
        let ran = limited(&sandbox, "tmp", sql);
        assert!(ran.status == 0 && ran.out == sandbox.sql(sql), "{sql}: {}", ran.err);
        // This shows that it did spill.
        assert_has(&limited(&sandbox, "missing", sql).err, &["cannot spill to missing", "TMPDIR"]);
    }
    assert_eq!(sandbox.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn what_can_not_spill_names_the_flag() {
    let sandbox = sandbox();
    for (sql, what) in [
        ("SELECT max(name), max(n) FROM (SELECT name, count(*) OVER () n FROM t) w", "one partition of a window"),
        ("SELECT size(collect_list(name)) FROM t", "an aggregation"),
    ] {
        let ran = limited(&sandbox, "tmp", sql);
        assert_eq!(ran.status, 1, "{sql}: {ran:?}");
        assert_has(&ran.err, &[what, "--memory-limit"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_window_lets_go_of_the_text_that_it_has_passed() {
    // Together the texts are 300 MB.
    let sql = "SET osmia.batch.size=128; SELECT count(next) FROM (SELECT lead(text) OVER (ORDER BY id) next \
               FROM (SELECT id, repeat(name, 15) text FROM t) a) b";
    let ran = limited(&sandbox(), "tmp", sql);
    assert_eq!(ran.out, "199999\n", "{ran:?}");
}

#[test]
fn wide_keys_spill_in_batches_of_fewer_rows() {
    let sandbox = sandbox();
    let records: Vec<_> = (0..2000).map(|id| row(id, &format!("{id:030000}"))).collect();
    sandbox.write("data/f", be32(&records));
    let ran = limited(&sandbox, "tmp", "SELECT count(DISTINCT name) FROM t");
    assert_eq!(ran.out, "2000\n", "{ran:?}");
}

#[test]
fn a_set_holds_no_repeats() {
    let sandbox = sandbox();
    let set = "collect_set(concat(repeat('x', 200), id % 3))";
    assert_eq!(limited(&sandbox, "missing", &format!("SELECT size({set}) FROM t")).out, "3\n");
    assert_eq!(limited(&sandbox, "missing", &format!("SELECT size({set}) FROM t GROUP BY id % 2")).out, "3\n3\n");
}

#[test]
fn a_record_of_many_empty_elements_is_counted_but_not_built() {
    let (sandbox, fields) = (Sandbox::new(), (1..=200).map(|number| format!("string f{number} = {number};")));
    let fields: String = fields.collect();
    sandbox
        .write("m.proto", format!(r#"syntax = "proto3"; message E {{ {fields} }} message M {{ repeated E e = 1; }}"#));
    sandbox.write("data/f", be32(&[b"\x0a\0".repeat(100_000)]));
    let run = |items| limited(&sandbox, ".", &format!("SELECT {items} FROM protobuf('data', 'm.proto')"));
    assert_eq!(run("size(e), e[7].f9").out, "100000\t\n");
    assert_has(&run("e").err, &["data/f", "a record's columns need more memory", "--memory-limit"]);
}

#[test]
#[cfg(target_os = "linux")]
fn what_no_operator_counts_is_limited_too() {
    let ran = limited(&sandbox(), "tmp", "SELECT max(length(reverse(repeat(name, 3000)))) FROM t");
    assert_has(&ran.err, &["the statement needs more memory", "--memory-limit"]);
}

#[test]
fn each_partition_gets_about_one_file() {
    let sandbox = sandbox();
    let ran = limited(&sandbox, "tmp", "CREATE TABLE p PARTITIONED BY (k) AS SELECT id, name, id % 200 k FROM t");
    assert_eq!(ran.status, 0, "{ran:?}");
    let files: usize = sandbox.sql("SELECT count(DISTINCT INPUT__FILE__NAME) FROM p").trim().parse().unwrap();
    assert!((200..=232).contains(&files), "{files}");
    let rows =
        |table, key| sandbox.sql(&format!("SELECT {key} g, sum(id), max(name) FROM {table} GROUP BY {key} ORDER BY g"));
    assert_eq!(rows("p", "k"), rows("t", "id % 200"));
}
