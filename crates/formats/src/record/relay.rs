//! Reads one large snappy file on several threads.
//!
//! Each job unpacks a run of the file, and then waits for the file's reader, which the jobs hand from one to the next.
//! It takes that run's records and leaves them to be built, so their bytes stay in one core's cache all the way.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, channel};

use osmia_records::{Offers, Run, Runs};
use osmia_types::{Error, ErrorKind, Result};

use crate::handler::{Job, Jobs, in_jobs};
use crate::{FileRows, InputFile, Rows};

/// A job takes no more batches than this. If its run has more, the relay ends.
const MOST_BATCHES: usize = 256;

struct Relay {
    file: InputFile,
    runs: Runs,
    offers: Offers,
    /// From the latest job: the file's rows, unless they have ended.
    baton: Receiver<Option<FileRows>>,
    is_over: Arc<AtomicBool>,
}

/// `rows` come from a reader that takes the `offers`, and are empty where it pauses.
pub(super) fn jobs(file: InputFile, runs: Runs, offers: Offers, rows: FileRows) -> Jobs {
    let (first, baton) = channel();
    let _ = first.send(Some(rows));
    let mut relay = Some(Relay { file, runs, offers, baton, is_over: Arc::default() });
    let mut rest: Jobs = Box::new(std::iter::empty());
    Box::new(std::iter::from_fn(move || {
        if let Some(run) = relay.as_mut().and_then(Relay::next_run) {
            return relay.as_mut().map(|relay| relay.job(run));
        }
        if let Some(relay) = relay.take() {
            rest = in_jobs(relay.finish());
        }
        rest.next()
    }))
}

impl Relay {
    /// A failure to read is left for the reader to meet.
    fn next_run(&mut self) -> Option<Run> {
        if self.is_over.load(Relaxed) {
            return None;
        }
        self.runs.next(|offset, buffer| self.file.read_at(offset, buffer)).ok()?
    }

    fn job(&mut self, run: Run) -> Job {
        let (next, baton) = channel();
        let (baton, offers, is_over) =
            (std::mem::replace(&mut self.baton, baton), self.offers.clone(), self.is_over.clone());
        Box::new(move || {
            let run = run.unpack();
            let Ok(mut rows) = baton.recv() else { return vec![dropped()] };
            offers.add(run);
            let mut taken = Vec::new();
            let has_paused = loop {
                match rows.as_mut().and_then(Iterator::next) {
                    Some(Ok(Rows { count: 0, .. })) => break true,
                    Some(Ok(batch)) if taken.len() < MOST_BATCHES => taken.push(Ok(batch)),
                    last => {
                        rows.take_if(|_| !matches!(last, Some(Ok(_))));
                        taken.extend(last);
                        break false;
                    }
                }
            };
            is_over.fetch_or(!has_paused, Relaxed);
            let _ = next.send(rows);
            taken
        })
    }

    /// The rows that no job has taken. It waits until each has had its turn.
    fn finish(self) -> FileRows {
        let Ok(rows) = self.baton.recv() else { return Box::new(std::iter::once(dropped())) };
        self.offers.close();
        Box::new(rows.into_iter().flatten())
    }
}

fn dropped() -> Result<Rows> {
    Err(Error::new(ErrorKind::Internal, "a thread that was reading a file has stopped"))
}
