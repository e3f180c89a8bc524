//! Files written by Java's libraries, with Hive's answers.

use crate::support::{Cluster, Sandbox, repository};

/// Runs every case in a folder, and returns how many there were. `copy` is where another store has the repository.
fn run_cases(folder: &str, copy: Option<&str>, flags: &[&str]) -> usize {
    let cases = std::fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = cases.filter(|case| case.is_dir()).collect();
    let mut failures = Vec::new();
    for case in &cases {
        let path = case.to_str().unwrap();
        let remote = copy.map(|root| format!("{root}/{folder}/{}", case.file_name().unwrap().display()));
        let variable = format!("case={}", remote.as_deref().unwrap_or(path));
        let ran = Sandbox::new().run(&[flags, &["--hivevar", &variable, "-f", &format!("{path}/query.sql")]].concat());
        let expected = String::from_utf8_lossy(&std::fs::read(case.join("expected.tsv")).unwrap())
            .replace("file:${case}", &remote.unwrap_or_else(|| format!("file:{path}")));
        if ran.status != 0 || ran.out != expected {
            failures.push(format!("{path}\nexpected:\n{expected:.600}\ngot:\n{:.600}{}", ran.out, ran.err));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    cases.len()
}

#[test]
fn the_corpus_gives_hives_answers() {
    assert_eq!(run_cases("tests/corpus", None, &[]), 78);
}

#[test]
fn parquet_and_orc_from_other_writers_read() {
    assert_eq!(run_cases("tests/formats", None, &[]), 13);
}

#[test]
#[ignore = "needs a copy of both folders below OSMIA_TEST_LOCATION, which interop/run makes on HDFS and S3"]
fn both_give_the_same_answers_from_another_store() {
    let root = std::env::var("OSMIA_TEST_LOCATION").unwrap();
    assert_eq!(run_cases("tests/corpus", Some(&root), &[]), 78);
    assert_eq!(run_cases("tests/formats", Some(&root), &[]), 13);
}

#[test]
fn both_give_the_same_answers_on_a_cluster() {
    let cluster = Cluster::start(2);
    assert_eq!(run_cases("tests/corpus", None, &["--cluster", &cluster.address]), 78);
    assert_eq!(run_cases("tests/formats", None, &["--cluster", &cluster.address]), 13);
}
