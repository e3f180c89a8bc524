//! The lines of a report on fields that the records have and the schema lacks.

use std::collections::BTreeMap;

use osmia_formats::report::plural;
use osmia_serdes::protobuf::{Drift, Stray};

const WIRE_TYPES: [&str; 6] = ["varint", "64-bit", "length-delimited", "group", "", "32-bit"];

/// Each file comes with its name. At most `most` fields get a line.
pub(super) fn lines<'a>(files: impl Iterator<Item = (&'a str, &'a Drift)>, most: usize) -> Vec<String> {
    let mut all = BTreeMap::<&Stray, (u64, &str)>::new();
    for (file, drift) in files {
        drift.0.iter().for_each(|(stray, count)| all.entry(stray).or_insert((0, file)).0 += count);
    }
    let line = |(Stray { path, number, wire_type, is_mistyped }, (count, file)): (&Stray, (u64, &str))| {
        let place = if path.is_empty() { "the record" } else { path };
        let wire_type = WIRE_TYPES.get(usize::from(*wire_type)).unwrap_or(&"");
        let clash = if *is_mistyped { ", where the schema has another type" } else { "" };
        format!("field {number} of {place}: {wire_type}{clash}, {}, first in {file}", plural(count, "time"))
    };
    let more = (all.len() > most).then(|| "and more".to_owned());
    all.into_iter().take(most).map(line).chain(more).collect()
}
