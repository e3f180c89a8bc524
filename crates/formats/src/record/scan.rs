//! Turns a file of records into rows, and stops at its damage or reports it.

use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::BooleanBuffer;
use osmia_records::{Block, Damage, Event, Extent, HEAD_SIZE, Offers, Options, Runs};
use osmia_serdes::{Decoder, Located, RecordError, StagedDecoder};
use osmia_types::{Error, ErrorKind, Result};

use super::diagnosis::diagnose;
use super::row_columns::{OneMessage, row_column};
use super::{Empties, Judge, RecordFile, RecordFormat, relay};
use crate::budget::{Budget, Skipping};
use crate::filter::{ColumnSupply, Filters, Values};
use crate::handler::{Jobs, in_jobs};
use crate::{FileRows, InputFile, RowColumn, Rows, Scan, ScanRequest};

const HOW_TO_GO_ON: &str = "To read the rest, SET osmia.on.error=skip; rejects('table') lists all the damage, and \
                            `osmia cat FILE --at OFFSET` shows a record.";

/// A record whose columns take no more than this is read under any memory limit.
const ALWAYS_BUILT: usize = 64 << 20;
/// A smaller file has too few runs to share.
const SMALLEST_RELAYED: u64 = 1 << 20;

#[derive(Clone)]
pub(super) struct RecordScan {
    options: Options,
    decoder: Arc<dyn Decoder>,
    /// Present under `on.error=skip`.
    judge: Option<Judge>,
    budget: Option<Budget>,
    /// Present if the records have headers, and the query reads their fields without asking for their message.
    one_message: Option<Arc<OneMessage>>,
    filter: Option<(Arc<Filters>, Arc<dyn StagedDecoder>)>,
    request: ScanRequest,
}

impl Scan for RecordScan {
    fn read(self: Arc<Self>, file: InputFile) -> Result<FileRows> {
        self.rows(file, None)
    }

    fn read_in_jobs(self: Arc<Self>, file: InputFile) -> Result<Jobs> {
        let is_read_whole = self.judge.is_none() && self.request.offset_limit == u64::MAX && file.range().start == 0;
        if is_read_whole && file.size() >= SMALLEST_RELAYED {
            let offers = Offers::default();
            if let Some(runs) = Runs::new(file.name(), &self.options, &file.head(HEAD_SIZE)?, &offers) {
                return Ok(relay::jobs(file.clone(), runs, offers.clone(), self.rows(file, Some(offers))?));
            }
        }
        self.read(file).map(in_jobs)
    }

    fn filtered(&self, filters: Arc<Filters>) -> Option<Arc<dyn Scan>> {
        let gains = self.request.columns.len() > 1;
        let staged = self.decoder.clone().in_stages().filter(|_| gains)?;
        Some(Arc::new(Self { filter: Some((filters, staged)), ..self.clone() }))
    }
}

impl RecordScan {
    pub fn new(format: &RecordFormat, request: ScanRequest) -> Result<Self> {
        let is_blind = !request.columns.is_empty() && !request.row_columns.contains(&RowColumn::MessageIndex);
        Ok(Self {
            options: Options { max_records: request.batch_size, ..format.options.clone() },
            decoder: format.serde.decoder(&request.columns)?,
            judge: format.skip.then(|| format.judge()).transpose()?,
            budget: format.budget.clone().filter(|_| format.skip),
            one_message: (format.options.extras.has_header && is_blind).then(Arc::default),
            filter: None,
            request,
        })
    }

    fn rows(self: Arc<Self>, file: InputFile, offers: Option<Offers>) -> Result<FileRows> {
        let limit = self.request.offset_limit;
        // Whether `skip` keeps a record can depend on those after it, so it has to see past the limit.
        let positions = 0..if self.judge.is_some() { u64::MAX } else { limit };
        let mut events = RecordFile::new(
            file.clone(),
            &self.options,
            Extent { split: file.range(), positions },
            self.judge.clone(),
        )?;
        offers.into_iter().for_each(|offers| events.take_offers(offers));
        let events = self.clone().warning_of_empties(file.clone(), events).take_while(move |event| match event {
            Ok(Event::Records(block)) => block.records().next().is_none_or(|first| first.position < limit),
            _ => true,
        });
        let mut skipping = Skipping::new(&self.request.report, self.budget.as_ref(), &file);
        Ok(Box::new(events.filter_map(move |event| match event {
            Ok(Event::Records(block)) => {
                let (scan, file, count) = (self.clone(), file.clone(), block.records().len());
                skipping.keep(count);
                Some(Ok(Rows::deferred(count, move || scan.build(&file, &block))))
            }
            Ok(Event::Damage(damage)) if self.judge.is_none() => {
                Some(Err(self.fail(&file, damage.position, &damage.reason)))
            }
            Ok(Event::Damage(damage)) => {
                let damage = if skipping.count == 0 { with_diagnosis(damage, &file, &self.options) } else { damage };
                skipping.leave_out(&damage, damage.ends_file && !damage.is_cut_short).err().map(Err)
            }
            Err(error) => Some(Err(error)),
        })))
    }

    fn warning_of_empties(
        self: Arc<Self>,
        file: InputFile,
        mut events: RecordFile,
    ) -> impl Iterator<Item = Result<Event>> {
        let mut empties = Empties::watching(&self.options);
        std::iter::from_fn(move || {
            let event = events.next();
            let doubt = match &event {
                Some(Ok(Event::Records(block))) => empties.as_mut().and_then(|empties| empties.note(block)),
                // A scan with a limit ends before its file does.
                None if self.request.offset_limit == u64::MAX => empties.take().and_then(Empties::finish),
                _ => None,
            };
            if let Some(doubt) = doubt {
                self.request.report.warn(format!("{} {doubt}", file.name()));
            }
            event
        })
    }

    fn build(&self, file: &InputFile, block: &Block) -> Result<Vec<ArrayRef>> {
        if let Some(position) = self.decoder.first_too_heavy(block, self.request.memory_limit.max(ALWAYS_BUILT)) {
            let message = "a record's columns need more memory than the limit allows; raise --memory-limit, or read \
                           fewer fields of its lists";
            return Err(Error::new(ErrorKind::Memory, message).in_file(file.name(), Some(position)));
        }
        let failed = |error| self.failure(file, error);
        if let Some(one_message) = &self.one_message {
            one_message.check(block).map_err(|(position, cause)| failed(RecordError::misfit(position, cause)))?;
        }
        match &self.filter {
            Some((filters, decoder)) => {
                let located = decoder.locate(block, self.request.warnings()).map_err(failed)?;
                filters.apply(&mut LocatedRows { scan: self, file, block, located }, block.records().len(), None)
            }
            None => {
                let mut arrays = self.decoder.decode(block, self.request.warnings()).map_err(failed)?;
                arrays.extend(self.request.row_columns.iter().map(|column| row_column(*column, block)));
                Ok(arrays)
            }
        }
    }

    fn failure(&self, file: &InputFile, error: RecordError) -> Error {
        match error.is_damage {
            true => self.fail(file, error.position, &error.reason),
            false => Error::new(ErrorKind::Value, error.reason).in_file(file.name(), Some(error.position)),
        }
    }

    fn fail(&self, file: &InputFile, position: u64, reason: &str) -> Error {
        if let Err(changed) = file.check_unchanged() {
            return changed;
        }
        let advice = diagnose(file, &self.options).map_or(format!("\n{HOW_TO_GO_ON}"), |likely| format!("; {likely}"));
        Error::new(ErrorKind::Damage, format!("{reason}{advice}")).in_file(file.name(), Some(position))
    }
}

/// A block whose records have all been checked, and whose columns are built as filters ask for them.
struct LocatedRows<'a> {
    scan: &'a RecordScan,
    file: &'a InputFile,
    block: &'a Block,
    located: Box<dyn Located + 'a>,
}

impl ColumnSupply for LocatedRows<'_> {
    type Error = Error;

    fn column(&mut self, index: usize, rows: Option<&UInt32Array>) -> Result<Values> {
        let ScanRequest { columns, row_columns, .. } = &self.scan.request;
        match index.checked_sub(columns.len()) {
            Some(index) => Values::Plain(row_column(row_columns[index], self.block)).of_rows(rows),
            None => self.located.column(index).map(Values::Plain).map_err(|error| self.scan.failure(self.file, error)),
        }
    }

    fn retain(&mut self, passes: &BooleanBuffer) {
        self.located.retain(passes);
    }
}

fn with_diagnosis(damage: Damage, file: &InputFile, options: &Options) -> Damage {
    match diagnose(file, options) {
        Some(likely) => Damage { reason: format!("{}; {likely}", damage.reason), ..damage },
        None => damage,
    }
}
