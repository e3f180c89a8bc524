//! One file's records and damage, in order.

use std::sync::Arc;

use osmia_records::{Codec, Event, Extent, Framing, HEAD_SIZE, Offers, Options, Reader, Sieve, first_doubt, guess};
use osmia_types::Result;

use crate::InputFile;

/// Says why a whole record is damaged, if it is.
pub type Judge = Arc<dyn Fn(&[u8]) -> std::result::Result<(), String> + Send + Sync>;

pub struct RecordFile {
    file: InputFile,
    reader: Reader,
    skipping: Option<(Sieve, Judge)>,
}

impl RecordFile {
    /// With a `judge`, the records that it finds bad come out as damage, by the rules of `on.error=skip`.
    pub fn new(file: InputFile, options: &Options, extent: Extent, judge: Option<Judge>) -> Result<Self> {
        let mut options = options.clone();
        if options.framing == Framing::ElephantBird && is_base64(&file)? {
            options.framing = Framing::Base64;
        }
        let mut reader = Reader::new(file.name(), options.clone(), extent.clone());
        if judge.is_some() && extent.split.start == 0 {
            reader.distrust(first_doubt(file.name(), &options, |offset, buffer| file.read_at(offset, buffer))?);
        }
        Ok(Self { file, reader, skipping: judge.map(|judge| (Sieve::new(&options.framing), judge)) })
    }

    pub(super) fn take_offers(&mut self, offers: Offers) {
        self.reader.take_offers(offers);
    }

    pub fn codec(&self) -> Option<Codec> {
        self.reader.codec()
    }
}

impl Iterator for RecordFile {
    type Item = Result<Event>;

    fn next(&mut self) -> Option<Result<Event>> {
        let mut read = || self.reader.next(|offset, buffer| self.file.read_at(offset, buffer));
        let event = match &mut self.skipping {
            Some((sieve, judge)) => sieve.next(read, judge.as_ref()),
            None => read(),
        };
        match event {
            Ok(Some(damage @ Event::Damage(_))) => Some(self.file.check_unchanged().map(|()| damage)),
            other => other.transpose(),
        }
    }
}

/// elephant-bird's own input format tells its two forms apart for each file.
fn is_base64(file: &InputFile) -> Result<bool> {
    let head = file.head(HEAD_SIZE)?;
    Ok(guess(file.name(), &head, head.len() as u64 == file.size())
        .first()
        .is_some_and(|guess| guess.layout.framing == Framing::Base64))
}
