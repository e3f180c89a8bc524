//! Which framing and message type explain a file best.

use std::borrow::Borrow;
use std::sync::Arc;

use osmia_records::{Event, Extent, Framing, Guess, Layout, Options, Reader, guess, sniff};
use osmia_serdes::protobuf::{FieldCounts, Model, Schema, garbled_strings, verify};
use osmia_types::Result;

use crate::InputFile;
use crate::report::Report;

/// A sample has to hold a whole record, so it grows while it shows nothing.
pub(crate) const SAMPLE_SIZES: [usize; 3] = [512 << 10, 8 << 20, 128 << 20];
const SAMPLE_RECORDS: usize = 200;
/// In percent of the fields.
const CLEAR_LEAD: u64 = 10;

/// A file's first bytes, and the likely ways to read them as protobuf.
pub struct Sample {
    pub name: String,
    pub head: Vec<u8>,
    /// The file has no more.
    pub whole: bool,
    pub guesses: Vec<Guess>,
}

impl Sample {
    /// `grow` extends the bytes to a size, or to the file's end.
    pub fn take(name: &str, mut grow: impl FnMut(&mut Vec<u8>, usize) -> Result<()>) -> Result<Self> {
        let mut sample = Self { name: name.to_owned(), head: Vec::new(), whole: false, guesses: Vec::new() };
        for size in SAMPLE_SIZES {
            grow(&mut sample.head, size)?;
            sample.whole = sample.head.len() < size;
            sample.guesses = guess(name, &sample.head, sample.whole);
            if sample.whole || sample.has_firm_guess() || !sample.may_be_inside_a_record() {
                break;
            }
        }
        Ok(sample)
    }

    pub fn has_firm_guess(&self) -> bool {
        self.guesses.iter().any(|guess| guess.fit.is_firm())
    }

    fn may_be_inside_a_record(&self) -> bool {
        match sniff::container(&self.head) {
            Some("SEQUENCEFILE") => self.records(&Framing::SequenceFile.into()).is_empty(),
            _ => sniff::may_open_a_large_record(&self.name, &self.head, self.whole),
        }
    }

    pub fn of_file(file: &InputFile) -> Result<Self> {
        Self::take(file.name(), |head, size| file.head(size).map(|bytes| *head = bytes))
    }

    /// The first records, if the file has this layout.
    pub fn records(&self, layout: &Layout) -> Vec<Vec<u8>> {
        let codec = self.guesses.iter().find(|guess| guess.layout.framing == layout.framing).map(|guess| guess.codec);
        let options = Options { codec, max_records: SAMPLE_RECORDS, ..layout.options() };
        let mut reader = Reader::new(&self.name, options, Extent::ALL);
        let mut read = |offset: u64, buffer: &mut [u8]| {
            std::io::Read::read(&mut self.head.get(offset as usize..).unwrap_or_default(), buffer)
        };
        let events = std::iter::from_fn(|| reader.next(&mut read).ok().flatten());
        let first =
            events.filter_map(|event| if let Event::Records(block) = event { Some(block) } else { None }).next();
        first.map_or(Vec::new(), |block| block.records().map(|record| record.bytes.to_vec()).collect())
    }

    /// The guesses that fit best, given the messages that the records could be. More than one is a tie.
    pub fn best(&self, models: &[impl Borrow<Model>]) -> Vec<Guess> {
        let score = |guess: &Guess| {
            let records =
                if self.guesses.len() > 1 && !models.is_empty() { self.records(&guess.layout) } else { Vec::new() };
            (models.iter().map(|model| Match::of(model.borrow(), &records).percent).max(), guess.fit.clean)
        };
        let scores: Vec<_> = self.guesses.iter().map(score).collect();
        let best = scores.iter().max();
        self.guesses
            .iter()
            .zip(&scores)
            .filter(|(_, score)| Some(*score) == best)
            .map(|(guess, _)| guess.clone())
            .collect()
    }
}

/// How well a message type fits some records. A greater one is better.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Match {
    /// A type that looks inside nested messages knows more fields than one that calls them bytes, even if it meets some
    /// unknown ones there. Top-level fields that it fails to explain count heavily against it.
    weight: u64,
    /// Of the fields met, those that the type explains.
    percent: u64,
}

impl Match {
    fn of(model: &Model, records: &[Vec<u8>]) -> Self {
        let (mut known, mut unknown, mut mistyped, mut at_top, mut known_at_top) = (0, 0, 0, 0, 0);
        for record in records {
            let fields = osmia_records::wire::fields(record, 0).count() as u64;
            let counts = verify(model, record).unwrap_or(FieldCounts { mistyped: fields, ..FieldCounts::default() });
            let garbled = counts.known_at_top.min(garbled_strings(model, record) as u64);
            (known, unknown) = (known + counts.known - garbled, unknown + counts.unknown);
            mistyped += counts.mistyped + garbled;
            (at_top, known_at_top) = (at_top + fields, known_at_top + counts.known_at_top - garbled);
        }
        let share_at_top = known_at_top as f64 / at_top.max(1) as f64;
        let weight = (1000.0 * known.saturating_sub(mistyped) as f64 * share_at_top.powi(4)) as u64;
        Self { weight, percent: (100 * known).checked_div(known + unknown + mistyped).unwrap_or(0) }
    }
}

/// The messages that fit best, and how well. More than one is a tie.
pub fn best_models(models: &[Arc<Model>], records: &[Vec<u8>]) -> (Vec<Arc<Model>>, u64) {
    let matches: Vec<_> = models.iter().map(|model| Match::of(model, records)).collect();
    let best = matches.iter().max();
    let tied = models.iter().zip(&matches).filter(|(_, found)| Some(*found) == best).map(|(model, _)| model.clone());
    let tied: Vec<Arc<Model>> = tied.collect();
    let percent = tied.first().map_or(0, |model| percent_explained(model, records));
    (tied, percent)
}

/// Where most records verify, the rest are damage and say nothing about the type.
fn percent_explained(model: &Model, records: &[Vec<u8>]) -> u64 {
    if !records.is_empty() && records.iter().all(Vec::is_empty) {
        return 100;
    }
    let sound: Vec<_> = records.iter().filter(|record| verify(model, record).is_ok()).cloned().collect();
    Match::of(model, if sound.len() * 2 > records.len() { sound.as_slice() } else { records }).percent
}

/// Messages with no lengths between them pass for one, in which the last value of each field hides the others.
pub fn check_not_run_together(
    framing: &Framing,
    model: &Model,
    records: impl IntoIterator<Item: AsRef<[u8]>>,
) -> Result<()> {
    let mut whole_files = records.into_iter().take_while(|_| *framing == Framing::Single);
    match whole_files.find_map(|record| model.recurring_field(record.as_ref())) {
        Some(field) => Err(format!(
            "a file seems to hold several messages with no lengths, which can't be told apart: the field {field} of {} \
             comes more than once. To merge each file into one row, give the property 'framing'='single'",
            model.name()
        )
        .into()),
        None => Ok(()),
    }
}

/// For a `model` that the user didn't name.
pub fn warn_of_a_better_message(model: &Model, schema: &Schema, records: &[Vec<u8>], report: &Report) {
    let own = percent_explained(model, records);
    if records.is_empty() || own + CLEAR_LEAD > 100 {
        return;
    }
    let (best, percent) = best_models(&schema.models().map(Arc::new).collect::<Vec<_>>(), records);
    if let Some(better) = best.first().filter(|_| percent >= own + CLEAR_LEAD) {
        let (used, better) = (model.name(), better.name());
        report.warn(format!(
            "the records were read as {used}, which explains {own}% of the first ones' fields, but {better} explains \
             {percent}%; add '{better}' as a third argument to use it"
        ));
    }
}

/// The message that a schema implies. If it has several, the error names the one that the records fit best.
pub fn implied_model(schema: &Schema, records: &[Vec<u8>]) -> Result<Model> {
    schema.only_message("add a third argument:").map_err(|choices| {
        let (best, percent) = best_models(&schema.models().map(Arc::new).collect::<Vec<_>>(), records);
        let names: Vec<_> = best.iter().take(5).map(|model| model.name()).collect();
        match percent {
            0 => choices.into(),
            _ => format!("{choices}; the first records fit {} best", names.join(" or ")).into(),
        }
    })
}
