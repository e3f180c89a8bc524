//! How joins are planned, and that they spill. The composed queries check their answers in general.

use osmia::Session;

use crate::support::{Sandbox, assert_has, printed};

/// `big` has 6,000 rows, a third of which have one key and some none. `mid` has 300, and `tiny` 3.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for (table, count) in [("big", 6000), ("mid", 300), ("tiny", 3)] {
        let key =
            |id: i32| if id % 50 == 7 { "\\N".to_owned() } else { (if id % 3 == 0 { 0 } else { id }).to_string() };
        sandbox.write(
            &format!("{table}/f"),
            (0..count).map(|id| format!("{id}\x01{}\x01{id:030}\n", key(id))).collect::<String>(),
        );
        sandbox.sql(&format!("CREATE EXTERNAL TABLE {table} (id INT, k INT, s STRING) LOCATION '{table}'"));
    }
    sandbox
}

#[test]
fn every_type_of_join_spills_and_gives_the_same_rows() {
    let sandbox = sandbox();
    let run = |limit: u64, sql: &str| {
        let mut session = Session::new(sandbox.path("catalog")).with_threads(2).with_memory_limit(limit);
        String::from_utf8(session.sql(&format!("SET osmia.batch.size=100; {sql}")).and_then(printed).unwrap()).unwrap()
    };
    let mut count = 0;
    for (tables, on) in [
        (["big", "big"], "a.s = b.s AND a.id % 5 > 0"),
        (["big", "mid"], "a.k = b.k AND a.id + b.id > 4000"),
        (["mid", "big"], "a.k <=> b.k AND a.id < b.id - 5800"),
        (["mid", "mid"], "a.id > b.id + 250"),
    ] {
        let ([left, right], both) = (tables, "count(*), count(a.s), sum(a.id), count(b.s), sum(b.id)");
        let pairs = ["", "LEFT", "RIGHT", "FULL"]
            .map(|kind| format!("SELECT {both} FROM {left} a {kind} JOIN {right} b ON {on}"));
        let found = format!("EXISTS (SELECT 1 FROM {right} b WHERE {on})");
        let tests = [found.clone(), format!("NOT {found}"), format!("{found} OR a.id = 1")];
        let tests = tests.map(|test| format!("SELECT count(a.s), sum(a.id) FROM {left} a WHERE {test}"));
        for sql in pairs.iter().chain(&tests) {
            assert_eq!(run(20_000, sql), run(1 << 30, sql), "{sql}");
            assert_has(&run(20_000, &format!("EXPLAIN ANALYZE {sql}")), &["spilled_bytes="]);
            count += 1;
        }
    }
    assert_eq!(count, 28);
}

/// The tables in the order of the plan, where the side that a join holds comes first.
fn scanned(sandbox: &Sandbox, sql: &str) -> String {
    let plan = sandbox.sql(&format!("EXPLAIN {sql}"));
    let tables = plan.split("table=default.").skip(1).map(|rest| rest.split(',').next().unwrap());
    tables.collect::<Vec<_>>().join(" ")
}

#[test]
fn the_order_and_the_held_side_go_by_size() {
    let sandbox = sandbox();
    for (sql, order) in [
        ("SELECT * FROM big a JOIN tiny b ON a.id = b.id", "tiny big"),
        ("SELECT * FROM tiny a LEFT JOIN big b ON a.id = b.id", "tiny big"),
        ("SELECT * FROM mid a JOIN big b ON a.id = b.id WHERE b.s = 'x'", "big mid"),
        ("SELECT * FROM mid a JOIN (SELECT id % 2 n, count(*) FROM big GROUP BY id % 2) b ON a.id = b.n", "big mid"),
        ("SELECT * FROM big a JOIN mid b ON a.id = b.id JOIN tiny c ON b.s = c.s", "tiny mid big"),
        ("SELECT * FROM big a JOIN mid b ON a.id = b.id WHERE b.s IN (SELECT s FROM tiny)", "tiny mid big"),
    ] {
        assert_eq!(scanned(&sandbox, sql), order, "{sql}");
    }
}

#[test]
fn a_grouping_or_a_selective_scan_that_is_read_twice_is_computed_once() {
    let sandbox = sandbox();
    let with = "WITH g AS (SELECT k, count(*) n, max(id) last, min(s) first FROM big GROUP BY k)";
    let sql = format!("{with} SELECT a.n, b.last FROM g a JOIN g b ON a.k = b.k WHERE a.n = (SELECT max(n) FROM g)");
    assert_eq!(sandbox.sql(&sql), "1960\t5997\n");
    let plan = sandbox.sql(&format!("EXPLAIN ANALYZE {sql}"));
    let scans = plan.lines().filter(|line| line.contains("Scan:") && line.contains("output_rows"));
    assert_eq!((plan.matches("Shared:").count(), scans.count()), (3, 1), "{plan}");
    for (filter, count, places) in [("s IN ('x', concat(repeat('0', 29), 1))", "1\n", 2), ("k > 0", "3920\n", 0)] {
        let sql =
            format!("WITH w AS (SELECT * FROM big WHERE {filter}) SELECT count(b.s) FROM w a JOIN w b ON a.k = b.id");
        assert_eq!(sandbox.sql(&sql), count);
        assert_eq!(sandbox.sql(&format!("EXPLAIN {sql}")).matches("Shared:").count(), places, "{sql}");
    }
    let drawn = "WITH g AS (SELECT max(rand()) r FROM big) SELECT * FROM g a, g b";
    assert!(!sandbox.sql(&format!("EXPLAIN {drawn}")).contains("Shared:"));
}
