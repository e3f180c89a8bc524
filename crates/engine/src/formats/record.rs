//! The input format for everything made of records: a codec, a framing and a SerDe.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewArray, BooleanArray, Int64Array, StringViewArray};
use arrow::compute::filter;
use osmia_records::{Block, Codec, Damage, Event, Extent, Framing, Options};
use osmia_serdes::{Decoder, RecordError, SerDe, StagedDecoder};
use osmia_types::{Column, HiveType};

use super::containers;
use super::diagnosis::diagnose;
use super::record_file::{Judge, RecordFile};
use super::record_output::output_codec;
use crate::report::describe;
use crate::scan::RowFilter;
use crate::{Error, ErrorKind, FileRows, InputFile, InputFormat, Result, RowColumn, Rows, Scan, ScanRequest, Table};

const HOW_TO_GO_ON: &str = "To read the rest, SET osmia.on.error=skip; rejects('table') lists all the damage, and \
                            `osmia cat FILE --at OFFSET` shows a record.";

/// Reads and writes files of records with a [`SerDe`]. It honours the properties `framing`, `codec` and `on.error`,
/// and supplies the offset columns, `RAW__RECORD` and `rejects`.
#[derive(Clone)]
pub struct RecordFormat {
    pub(super) options: Options,
    skip: bool,
    pub(super) serde: Arc<dyn SerDe>,
    /// Its error stops only a write.
    pub(super) output_codec: Result<Codec>,
}

impl RecordFormat {
    /// `framing` is a value of the property of that name, and applies where the table doesn't set it.
    pub fn new(table: &Table, framing: &str, serde: Arc<dyn SerDe>) -> Result<Self> {
        let known = Framing::NAMES.iter().find(|(name, _)| *name == framing);
        containers::records(table, known.ok_or_else(|| format!("unknown framing '{framing}'"))?.1.clone(), serde)
    }

    pub(crate) fn with_framing(table: &Table, default: Framing, serde: Arc<dyn SerDe>) -> Result<Self> {
        let codecs = Codec::NAMES.iter().map(|(name, codec)| (*name, Some(*codec)));
        let codecs: Vec<_> = [("auto", None)].into_iter().chain(codecs).collect();
        let codec = table.choice("codec", &codecs)?.flatten();
        let framing = table.choice("framing", Framing::NAMES)?.unwrap_or(default);
        let output_codec = output_codec(table, &framing, codec);
        let options = Options {
            // A SequenceFile names its own codec, so there the property is only for writing.
            codec: codec.filter(|_| framing != Framing::SequenceFile),
            protobuf: serde.reads_protobuf(),
            allow_zeros: table.flag("framing.allow.zeros")?,
            max_size: table.settings.record_max_size(),
            ..Options::new(framing)
        };
        Ok(Self { options, skip: table.skips_damage()?, serde, output_codec })
    }

    pub(super) fn judge(&self) -> Result<Judge> {
        let of_every_column = self.serde.decoder(self.serde.columns())?;
        Ok(Arc::new(move |record| of_every_column.check(record)))
    }
}

impl InputFormat for RecordFormat {
    fn columns(&self) -> &[Column] {
        self.serde.columns()
    }

    fn scan(&self, request: ScanRequest) -> Result<Arc<dyn Scan>> {
        Ok(Arc::new(RecordScan {
            options: Options { max_records: request.batch_size, ..self.options.clone() },
            decoder: self.serde.decoder(&request.columns)?,
            judge: self.skip.then(|| self.judge()).transpose()?,
            filter: None,
            request,
        }))
    }

    fn is_splittable(&self, file_name: &str) -> bool {
        self.options.may_split(file_name)
    }

    fn finds_fields_by_name(&self) -> bool {
        self.serde.finds_fields_by_name()
    }

    fn has(&self, _column: RowColumn) -> bool {
        true
    }

    fn rejects(&self) -> Option<Arc<dyn InputFormat>> {
        let columns = [("position", HiveType::BigInt), ("reason", HiveType::String), ("raw", HiveType::Binary)];
        Some(Arc::new(Rejects { format: self.clone(), columns: columns.map(|(name, ty)| Column::new(name, ty)) }))
    }
}

#[derive(Clone)]
struct RecordScan {
    options: Options,
    decoder: Arc<dyn Decoder>,
    /// Present under `on.error=skip`.
    judge: Option<Judge>,
    filter: Option<(RowFilter, Arc<dyn StagedDecoder>)>,
    request: ScanRequest,
}

impl Scan for RecordScan {
    fn read(self: Arc<Self>, file: InputFile) -> Result<FileRows> {
        let limit = self.request.offset_limit;
        // Whether `skip` keeps a record can depend on those after it, so it has to see past the limit.
        let positions = 0..if self.judge.is_some() { u64::MAX } else { limit };
        let events = RecordFile::new(
            file.clone(),
            &self.options,
            Extent { split: file.range(), positions },
            self.judge.clone(),
        )?;
        let events = events.take_while(move |event| match event {
            Ok(Event::Records(block)) => block.records().next().is_none_or(|first| first.position < limit),
            _ => true,
        });
        let mut rejects = 0;
        Ok(Box::new(events.filter_map(move |event| match event {
            Ok(Event::Records(block)) => {
                let (scan, file, count) = (self.clone(), file.clone(), block.records().len());
                Some(Ok(Rows::deferred(count, move || scan.build(&file, &block))))
            }
            Ok(Event::Damage(damage)) if self.judge.is_none() => {
                Some(Err(self.fail(&file, damage.position, &damage.reason)))
            }
            Ok(Event::Damage(damage)) => {
                rejects += 1;
                let damage = if rejects == 1 { with_diagnosis(damage, &file, &self.options) } else { damage };
                self.request.report.reject(file.name(), file.range().start, rejects, &damage);
                None
            }
            Err(error) => Some(Err(error)),
        })))
    }

    fn filtered(&self, filter: RowFilter) -> Option<Arc<dyn Scan>> {
        let columns = self.request.columns.len();
        let gains = filter.reads.len() < columns && filter.reads.iter().all(|index| *index < columns);
        let staged = self.decoder.clone().in_stages().filter(|_| gains)?;
        Some(Arc::new(Self { filter: Some((filter, staged)), ..self.clone() }))
    }
}

impl RecordScan {
    fn build(&self, file: &InputFile, block: &Block) -> Result<Vec<ArrayRef>> {
        let (mut arrays, passes) = self.decode(file, block)?;
        if !self.options.allow_zeros && !self.options.framing.survives_bad_records() && has_long_gap(block) {
            let advice = "which may be zeros that a crash left; if they are records, set 'framing.allow.zeros'='true'";
            self.request
                .report
                .warn(format!("{} has a run of {LONG_GAP} or more empty records, {advice}", file.name()));
        }
        for column in &self.request.row_columns {
            let array = row_column(*column, block);
            arrays.push(passes.as_ref().map_or(Ok(array.clone()), |passes| filter(&array, passes))?);
        }
        Ok(arrays)
    }

    /// The table's columns; and under a filter, which records they hold.
    fn decode(&self, file: &InputFile, block: &Block) -> Result<(Vec<ArrayRef>, Option<BooleanArray>)> {
        let failed = |error: RecordError| match error.is_damage {
            true => self.fail(file, error.position, &error.reason),
            false => Error::new(ErrorKind::Value, error.reason).in_file(file.name(), Some(error.position)),
        };
        let Some((row_filter, decoder)) = &self.filter else {
            return Ok((self.decoder.decode(block, self.request.warnings()).map_err(failed)?, None));
        };
        let mut located = decoder.locate(block, self.request.warnings()).map_err(failed)?;
        let read = row_filter.reads.iter().map(|index| located.column(*index).map_err(failed));
        let read = read.collect::<Result<Vec<_>>>()?;
        let passes = BooleanArray::new(row_filter.passes(read.clone())?, None);
        if passes.has_false() {
            located.retain(passes.values());
        }
        let column = |index: usize| match row_filter.reads.iter().position(|read| *read == index) {
            Some(built) => Ok(filter(&read[built], &passes)?),
            None => located.column(index).map_err(failed),
        };
        Ok(((0..self.request.columns.len()).map(column).collect::<Result<_>>()?, Some(passes)))
    }

    fn fail(&self, file: &InputFile, position: u64, reason: &str) -> Error {
        if let Err(changed) = file.check_unchanged() {
            return changed;
        }
        let advice = diagnose(file, &self.options).map_or(format!("\n{HOW_TO_GO_ON}"), |likely| format!("; {likely}"));
        Error::new(ErrorKind::Damage, format!("{reason}{advice}")).in_file(file.name(), Some(position))
    }
}

fn row_column(column: RowColumn, block: &Block) -> ArrayRef {
    let records = block.records();
    match column {
        RowColumn::Offset => Arc::new(Int64Array::from_iter_values(records.map(|record| record.position as i64))),
        RowColumn::RowInBlock => Arc::new(Int64Array::from_iter_values(records.map(|record| record.row as i64))),
        RowColumn::RawRecord => Arc::new(BinaryViewArray::from_iter_values(records.map(|record| record.bytes))),
    }
}

/// As many as 512 zero bytes make in be32.
const LONG_GAP: usize = 128;

/// Any long run holds one of the records that this looks at first.
fn has_long_gap(block: &Block) -> bool {
    let lengths = || block.ranges().map(|range| range.len());
    lengths().step_by(LONG_GAP).any(|length| length == 0)
        && lengths().collect::<Vec<_>>().split(|length| *length > 0).any(|run| run.len() >= LONG_GAP)
}

fn with_diagnosis(damage: Damage, file: &InputFile, options: &Options) -> Damage {
    match diagnose(file, options) {
        Some(likely) => Damage { reason: format!("{}; {likely}", damage.reason), ..damage },
        None => damage,
    }
}

/// A row for each thing that `skip` leaves out.
struct Rejects {
    format: RecordFormat,
    columns: [Column; 3],
}

struct RejectScan {
    options: Options,
    judge: Judge,
    request: ScanRequest,
}

impl InputFormat for Rejects {
    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn scan(&self, request: ScanRequest) -> Result<Arc<dyn Scan>> {
        Ok(Arc::new(RejectScan { options: self.format.options.clone(), judge: self.format.judge()?, request }))
    }

    fn is_splittable(&self, file_name: &str) -> bool {
        self.format.is_splittable(file_name)
    }
}

impl Scan for RejectScan {
    fn read(self: Arc<Self>, file: InputFile) -> Result<FileRows> {
        let extent = Extent { split: file.range(), ..Extent::ALL };
        let events = RecordFile::new(file, &self.options, extent, Some(self.judge.clone()))?;
        Ok(Box::new(events.filter_map(move |event| match event {
            Ok(Event::Records(_)) => None,
            Ok(Event::Damage(damage)) => {
                let arrays = self.request.columns.iter().map(|column| -> ArrayRef {
                    match column.ty {
                        HiveType::BigInt => Arc::new(Int64Array::from(vec![damage.position as i64])),
                        HiveType::String => Arc::new(StringViewArray::from_iter_values([describe(&damage)])),
                        _ => Arc::new(BinaryViewArray::from_iter_values([&damage.raw])),
                    }
                });
                Some(Ok(Rows::new(1, arrays.collect())))
            }
            Err(error) => Some(Err(error)),
        })))
    }
}
