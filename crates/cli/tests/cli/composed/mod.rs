//! Random queries that combine osmia's features, judged by SQLite.
//!
//! Each runs twice, once with the optional rules off, in a random format and with random threads, batch size, split
//! size and memory limit, or on a cluster. `OSMIA_QUERIES` sets how many there are, and `OSMIA_SEED` the first one's seed.

mod choices;
mod expressions;
mod generator;
mod judge;
mod queries;
mod tables;

use std::ops::Range;

use choices::Choices;
use judge::{Case, Judge};

/// A long run goes on after a failure, until there have been this many.
const MOST_FAILURES: usize = 10;
/// A long run says how far it is after each of this many queries.
const PROGRESS: usize = 1000;
/// Shrinking tries no more variants than this.
const MOST_VARIANTS: usize = 3000;

#[test]
fn random_queries_give_sqlites_answers() {
    let mut judge = Judge::new(None);
    let check = |seed| {
        if judge.tally.queries % PROGRESS == PROGRESS - 1 {
            eprintln!("Before seed {seed}: {:?}", judge.tally);
        }
        failure(&mut judge, seed)
    };
    let failures: Vec<_> = seeds(300).filter_map(check).take(MOST_FAILURES).collect();
    let tally = &judge.tally;
    eprintln!("{tally:?}");
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    // These keep the generator honest. A run of a few seeds is for looking into them.
    let covers = tally.with_rows * 2 > tally.queries && tally.on_cluster > 0 && tally.limited > tally.out_of_memory;
    assert!(covers || tally.queries < 100, "{tally:?}");
}

#[test]
#[ignore = "takes minutes without --release"]
fn the_faults_of_datafusions_rules_are_found() {
    // To save time, only short queries are run, and only those that have these words in this order.
    let rules: [(_, &[&str]); 2] =
        [("push_filters", &["count(", ") q", "WHERE"]), ("prune_columns", &["GROUP BY", ") q", "LATERAL VIEW"])];
    for (rule, words) in rules {
        let (mut without, mut with) = (Judge::new(Some(rule)), Judge::new(None));
        let gives_other_rows = |seed: &u64| {
            let case = Case::new(Choices::random(*seed));
            let sql = case.to_string();
            let rest = words.iter().try_fold(sql.as_str(), |rest, word| Some(rest.split_once(word)?.1));
            sql.len() < 500
                && rest.is_some()
                && without.fault(&case).is_some_and(|fault| fault.starts_with("other rows"))
                && with.fault(&case).is_none()
        };
        let seed = seeds(1_000_000).find(gives_other_rows).unwrap_or_else(|| panic!("no query needs {rule}"));
        eprintln!("Without {rule}:");
        failure(&mut without, seed);
    }
}

fn seeds(count: u64) -> Range<u64> {
    let number = |name| std::env::var(name).ok().map(|number| number.parse::<u64>().unwrap());
    let first = number("OSMIA_SEED").unwrap_or(0);
    first..first + number("OSMIA_QUERIES").unwrap_or(count)
}

/// If the seed's case fails: the smallest case that could be found to fail in the same way, and how.
fn failure(judge: &mut Judge, seed: u64) -> Option<String> {
    let mut case = Case::new(Choices::random(seed));
    let mut fault = judge.fault(&case)?;
    let way = |fault: &str| fault.split(':').next().map(str::to_owned);
    let (tally, mut tried, mut skipped) = (std::mem::take(&mut judge.tally), 0, 0);
    // After each success it goes on from the same place, and it ends after a round with none.
    let mut has_shrunk = false;
    while tried < MOST_VARIANTS {
        let edits = case.choices.simpler().into_iter().enumerate().skip(skipped);
        let variants =
            edits.map(|(index, edit)| (index, Case::new(Choices::again(case.choices.clone().edited(&edit)))));
        let smaller = variants.filter(|(_, variant)| {
            (variant.length(), variant.choices.weight()) < (case.length(), case.choices.weight())
        });
        let failing = smaller.inspect(|_| tried += 1).find_map(|(index, variant)| {
            let found = judge.fault(&variant).filter(|found| way(found) == way(&fault))?;
            Some((index, variant, found))
        });
        match failing {
            Some(failing) => ((skipped, case, fault), has_shrunk) = (failing, true),
            None if has_shrunk => (skipped, has_shrunk) = (0, false),
            None => break,
        }
    }
    judge.tally = tally;
    let report = format!("Seed {seed}, shrunk to:\n{case}\n{fault}");
    eprintln!("{report}\n");
    Some(report)
}
