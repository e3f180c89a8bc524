//! The quick ways to read, group and explode give what the plain ways do.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::support::{Ran, Sandbox, assert_has, be32, bytes, number, row, snappy_java};

fn on_threads(sandbox: &Sandbox, threads: &str, sql: &str) -> Ran {
    sandbox.run(&["--catalog", "catalog", "--threads", threads, "-e", sql])
}

#[test]
fn one_large_snappy_file_reads_alike_on_any_number_of_threads() {
    let (sandbox, mut rng) = (Sandbox::with_table(""), Rng::with_seed(1));
    let name = |rng: &mut Rng| (0..rng.usize(1..200)).map(|_| rng.alphabetic()).collect::<String>();
    let file = snappy_java(&be32(&(1..=30_000).map(|id| row(id, &name(&mut rng))).collect::<Vec<_>>()), 32 << 10);
    let mut spoilt = file.clone();
    spoilt[file.len() / 2..][..50_000].fill(0xFF);
    for (stored, status) in [(&file[..], 0), (&spoilt, 1), (&file[..file.len() - 9], 1)] {
        sandbox.write("data/f", stored);
        for sql in [
            "SELECT id, BLOCK__OFFSET__INSIDE__FILE, length(name) FROM t",
            "SET osmia.batch.size=5; SELECT id FROM t WHERE id % 1000 = 0",
            "SELECT count(*), sum(id), max(name), max(BLOCK__OFFSET__INSIDE__FILE) FROM t WHERE name > 'M'",
        ] {
            let [alone, shared] = ["1", "4"].map(|threads| on_threads(&sandbox, threads, sql));
            assert_eq!((alone.status, shared.status, &shared.err), (status, status, &alone.err), "{sql}");
            // A bad record fails its whole batch, and batches may end elsewhere.
            let common = if status == 0 { usize::MAX } else { alone.out.len().min(shared.out.len()) };
            assert!(alone.out.bytes().take(common).eq(shared.out.bytes().take(common)), "{sql}");
        }
    }
    sandbox.write("data/f", &file);
    assert_eq!(on_threads(&sandbox, "4", "SELECT count(*), sum(id) FROM t").out, "30000\t450015000\n");
}

#[test]
fn groups_of_text_are_right_however_many_they_turn_out_to_be() {
    for values in [7, 4000, 9000] {
        let (sandbox, mut expected) = (Sandbox::with_table(""), BTreeMap::<_, (i64, i64)>::new());
        let name = |id: i64| format!("{}{}", "long ".repeat((id % values % 9) as usize), id % values);
        for file in 0..2 {
            let ids = file * 20_000..(file + 1) * 20_000;
            sandbox.write(&format!("data/{file}"), be32(&ids.map(|id| row(id, &name(id))).collect::<Vec<_>>()));
        }
        for id in 0..40_000 {
            let (count, sum) = expected.entry((id % 2, (id % 11 > 0).then(|| name(id)))).or_default();
            (*count, *sum) = (*count + 1, *sum + id);
        }
        let line = |((half, name), (count, sum)): (&(i64, Option<String>), &(i64, i64))| {
            format!("{half}\t{}\t{count}\t{sum}\n", name.as_deref().unwrap_or("NULL"))
        };
        let sql = "SET osmia.batch.size=1000; SELECT half, key, count(*), sum(id)
                   FROM (SELECT id, id % 2 half, if(id % 11 = 0, NULL, name) key FROM t) k GROUP BY half, key ORDER BY half, key";
        assert!(on_threads(&sandbox, "2", sql).out == expected.iter().map(line).collect::<String>(), "{values}");
    }
}

#[test]
fn parts_of_a_parent_are_taken_before_it_is_exploded() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "trips.proto",
        "syntax = 'proto3'; message Day { message Trip { string route = 1; repeated int32 stops = 2; }
         repeated Trip trips = 1; map<string, int32> notes = 2; }",
    );
    let trip = |route: &str, stops: &[u8]| bytes(1, [bytes(1, route), bytes(2, stops)].concat());
    let note = bytes(2, [bytes(1, "rain"), number(2, 9)].concat());
    sandbox.write("data/f", be32(&[[trip("a", &[1, 2]), trip("b", &[]), note].concat(), trip("c", &[3])]));
    sandbox.sql(
        "CREATE EXTERNAL TABLE t STORED BY 'protobuf' LOCATION 'data'
         TBLPROPERTIES ('proto.file'='trips.proto', 'proto.message'='Day')",
    );
    let from = "FROM t LATERAL VIEW explode(trips) x AS trip LATERAL VIEW OUTER explode(trip.stops) y AS stop";
    for (sql, rows) in [
        (
            format!("SELECT trip.route, stop, size(trip.stops), trip.stops[0], notes['rain'] {from}"),
            "a\t1\t2\t1\t9\na\t2\t2\t1\t9\nb\tNULL\t0\tNULL\t9\nc\t3\t1\t3\tNULL\n",
        ),
        (
            format!("SELECT trip AS whole, trip.route {from} WHERE stop > trip.stops[0]"),
            "{\"route\":\"a\",\"stops\":[1,2]}\ta\n",
        ),
        (
            format!("SELECT trip.route r, sum(stop * size(trips)) {from} GROUP BY trip.route ORDER BY r"),
            "a\t6\nb\tNULL\nc\t3\n",
        ),
        (
            format!(
                "WITH s AS (SELECT trip, stop {from}) SELECT a.trip.route, b.trip.route FROM s a JOIN s b ON a.stop = b.stop + 2"
            ),
            "c\ta\n",
        ),
    ] {
        assert_eq!(sandbox.sql(&sql), rows, "{sql}");
    }
    let plan = sandbox.sql(&format!("EXPLAIN SELECT trip.route, stop {from}"));
    let (above, below) = plan.split_once("UnnestExec").unwrap();
    assert!(!above.contains("struct_field"), "{plan}");
    assert_has(below, &["route"]);
}
