//! Whether what looks like damage is really a wrong layout or `codec`.

use osmia_records::{Options, guess, sniff};

use super::layout::spelt;
use crate::InputFile;
use crate::detection::SAMPLE_SIZES;

/// Advice to change the table's properties, if the file's start reads better another way.
pub(super) fn diagnose(file: &InputFile, options: &Options) -> Option<String> {
    let head = file.head(SAMPLE_SIZES[0]).ok()?;
    let whole = head.len() as u64 == file.size();
    let guesses = if options.protobuf { guess(file.name(), &head, whole) } else { Vec::new() };
    let codec = guesses.first().map(|guess| guess.codec).or_else(|| sniff::codec(file.name(), &head, whole, options));
    let alike = guesses.iter().find(|guess| guess.layout.framing == options.framing);
    let alike = alike.filter(|alike| alike.fit.clean || !guesses[0].fit.clean);
    let mut changes = Vec::new();
    if let Some(best) = alike.or(guesses.first()) {
        let (mut found, own) = (best.layout.clone(), options.layout());
        // The start shows no tombstone that comes later, and such a one speaks for itself.
        found.extras.tombstones &= own.extras.has_header != found.extras.has_header;
        let (found, own) = (found.properties(), own.properties());
        changes.extend(found.iter().filter(|property| !own.contains(property)).cloned());
        let is_needless = |key: &str| key != "framing.tombstones" && found.iter().all(|(needed, _)| *needed != key);
        let undone = |key| (key, if key == "framing.separator" { "" } else { "none" }.to_owned());
        changes.extend(own.iter().filter(|(key, _)| best.fit.clean && is_needless(key)).map(|(key, _)| undone(*key)));
    }
    let codec = match options.codec {
        Some(set) => codec.filter(|codec| *codec != set),
        None => sniff::misnamed(file.name(), &head, whole, options),
    };
    changes.extend(codec.map(|codec| ("codec", codec.name().to_owned())));
    let merges = changes.contains(&("framing", "single".to_owned()));
    let caveat = if merges { ", if it is one message; several with no lengths would merge into one row" } else { "" };
    (!changes.is_empty()).then(|| format!("the file looks as if it needs {}{caveat}", spelt(&changes)))
}
