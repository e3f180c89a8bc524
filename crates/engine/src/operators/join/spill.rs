//! A join whose held side doesn't fit. Both sides are divided by the hash of their keys, and joined a part at a time.
//!
//! A part that still doesn't fit is divided again. If that can't help, as when all its rows have one key, its held rows
//! are taken in as many tables as they need, and its streamed rows are read once for each.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use arrow::array::{RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::take_arrays;
use arrow::datatypes::SchemaRef;
use datafusion::common::Result;
use datafusion::execution::TaskContext;
use datafusion::physical_plan::metrics::Count;
use osmia_tables::spool::{Spool, Spooled};
use osmia_types::memory::compacted;

use super::probe::{Probe, held_alone};
use super::table::{MOST_ROWS, Table, cost, joined, keys_of};
use super::{HELD, Join, STREAMED};
use crate::error::to_datafusion;
use crate::operators::held::{Claim, memory_limit};
use crate::scan::key_filter::{GOLDEN, hashes_of};

const PARTS: usize = 32;
/// Rows wait until there are this many bytes of them, so that each part gets a fair number.
const WRITTEN_AT_ONCE: usize = 4 << 20;
/// A part is read for this many tables rather than divided again.
const FEW_TABLES: usize = 3;
const DEEPEST: u64 = 4;

/// What the threads of one join share.
pub(super) struct Spill {
    pub join: Arc<Join>,
    pub held_schema: SchemaRef,
    pub context: Arc<TaskContext>,
    pub spool: Spool,
    pub spilled_bytes: Count,
    /// Those that no thread has taken.
    pub parts: Mutex<Vec<Part>>,
}

#[derive(Default)]
pub(super) struct Part {
    /// Each side's batches, with their costs.
    sides: [Vec<(Spooled, usize)>; 2],
    /// How often its rows have been divided, or [`DEEPEST`] if that did no good.
    depth: u64,
}

/// Deals one thread's rows of one side out to the parts.
#[derive(Default)]
pub(super) struct Divider {
    waiting: Vec<RecordBatch>,
    bytes: usize,
    parts: Vec<Vec<(Spooled, usize)>>,
}

impl Divider {
    pub fn add(&mut self, spill: &Spill, side: usize, depth: u64, batch: &RecordBatch) -> Result<()> {
        self.bytes += cost(batch);
        self.waiting.push(compacted(batch)?);
        if self.bytes >= WRITTEN_AT_ONCE { self.write(spill, side, depth) } else { Ok(()) }
    }

    fn write(&mut self, spill: &Spill, side: usize, depth: u64) -> Result<()> {
        let Some(schema) = self.waiting.first().map(RecordBatch::schema) else { return Ok(()) };
        let (batch, mut rows) = (joined(&schema, std::mem::take(&mut self.waiting))?, vec![Vec::new(); PARTS]);
        // An exchange, and the table, may have gone by other hashes of the same keys.
        let hashes = hashes_of(&keys_of(&spill.join, side, &batch), batch.num_rows(), GOLDEN.wrapping_mul(depth + 1))?;
        for (row, hash) in (0_u32..).zip(hashes) {
            rows[(hash.wrapping_mul(GOLDEN) >> 32) as usize % PARTS].push(row);
        }
        self.parts.resize(PARTS, Vec::new());
        for (part, rows) in self.parts.iter_mut().zip(&rows) {
            for rows in rows.chunks(spill.context.session_config().batch_size()) {
                let columns = take_arrays(batch.columns(), &UInt32Array::from(rows.to_vec()), None)?;
                let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
                let piece = RecordBatch::try_new_with_options(schema.clone(), columns, &options)?;
                part.push((spill.spool.add(&piece).map_err(to_datafusion)?, cost(&piece)));
            }
        }
        spill.spilled_bytes.add(std::mem::take(&mut self.bytes));
        Ok(())
    }
}

impl Spill {
    /// Makes parts of what each side's dividers were given at this depth.
    pub fn add_parts(&self, dividers: [Vec<Divider>; 2], depth: u64) -> Result<()> {
        let mut parts: Vec<Part> = (0..PARTS).map(|_| Part::default()).collect();
        for (side, dividers) in dividers.into_iter().enumerate() {
            for mut divider in dividers {
                divider.write(self, side, depth)?;
                parts.iter_mut().zip(divider.parts).for_each(|(part, batches)| part.sides[side].extend(batches));
            }
        }
        let all: usize = parts.iter().map(Part::held_cost).sum();
        parts.iter_mut().for_each(|part| part.depth = if part.held_cost() > all / 2 { DEEPEST } else { depth + 1 });
        // A side's rows matter if the other has some too, or if they are given for having no match.
        let matters = |part: &Part, side: usize| {
            !part.sides[side].is_empty()
                && (!part.sides[1 - side].is_empty() || Join::gives_alone(self.join.kind, side)[0])
        };
        parts.retain(|part| matters(part, HELD) || matters(part, STREAMED));
        self.parts.lock().unwrap_or_else(PoisonError::into_inner).extend(parts);
        Ok(())
    }

    fn read(&self, (place, _): (Spooled, usize)) -> Result<RecordBatch> {
        self.spool.read(place).map_err(to_datafusion)
    }

    fn divide_again(&self, part: &Part) -> Result<()> {
        let mut dividers = [Divider::default(), Divider::default()];
        for (side, divider) in dividers.iter_mut().enumerate() {
            part.sides[side].iter().try_for_each(|batch| divider.add(self, side, part.depth, &self.read(*batch)?))?;
        }
        self.add_parts(dividers.map(|divider| vec![divider]), part.depth)
    }
}

impl Part {
    fn held_cost(&self) -> usize {
        self.sides[HELD].iter().map(|(_, cost)| cost).sum()
    }
}

/// One thread's rows. It takes parts until none is left. As a [`Probe`] does, it may give empty batches.
pub(super) struct PartJoiner {
    spill: Arc<Spill>,
    /// Of the current part: the held batches that have been in no table yet, and the streamed ones.
    held: VecDeque<(Spooled, usize)>,
    streamed: Vec<(Spooled, usize)>,
    /// For each streamed batch, which of its rows have matched in earlier tables.
    matched: Vec<Vec<bool>>,
    step: Step,
}

enum Step {
    Loading,
    /// With the index of the streamed batch that is next, and the probe of the one before.
    Probing(Arc<Table>, usize, Option<Probe>),
    Finishing(Box<dyn Iterator<Item = Result<RecordBatch>> + Send>),
}

impl PartJoiner {
    pub fn new(spill: Arc<Spill>) -> Self {
        Self { spill, held: VecDeque::new(), streamed: Vec::new(), matched: Vec::new(), step: Step::Loading }
    }

    /// Returns whether there was a part left to take.
    fn load(&mut self) -> Result<bool> {
        let spill = &self.spill;
        let mut new = None;
        if self.held.is_empty() {
            let Some(part) = spill.parts.lock().unwrap_or_else(PoisonError::into_inner).pop() else { return Ok(false) };
            (self.held, self.streamed) = (part.sides[HELD].clone().into(), part.sides[STREAMED].clone());
            self.matched = vec![Vec::new(); self.streamed.len()];
            new = Some(part);
        }
        let (claim, mut count, mut bytes) = (Claim::new("Join", &spill.context), 0, 0);
        // It takes this much even if the other operators have left nothing.
        let least = (memory_limit(&spill.context.runtime_env()) / 16).clamp(1, WRITTEN_AT_ONCE);
        for (_, cost) in &self.held {
            if bytes >= MOST_ROWS || !claim.try_add(*cost) {
                if bytes >= least {
                    break;
                }
                claim.add(*cost);
            }
            (count, bytes) = (count + 1, bytes + cost);
        }
        if let Some(part) = new.filter(|part| part.depth < DEEPEST && part.held_cost() > bytes * FEW_TABLES) {
            self.held.clear();
            return spill.divide_again(&part).map(|()| true);
        }
        let batches = self.held.drain(..count).map(|batch| spill.read(batch)).collect::<Result<_>>()?;
        self.step = Step::Probing(Arc::new(Table::new(&spill.join, &spill.held_schema, batches, claim)?), 0, None);
        Ok(true)
    }

    fn advance(&mut self) -> Result<Option<RecordBatch>> {
        let (join, batch_size) = (self.spill.join.clone(), self.spill.context.session_config().batch_size());
        match &mut self.step {
            Step::Loading => return Ok(self.load()?.then(|| RecordBatch::new_empty(join.output.schema.clone()))),
            Step::Probing(table, next, probe) => {
                if let Some(batch) = probe.as_mut().and_then(Iterator::next) {
                    return batch.map(Some);
                }
                if let Some(done) = probe.take().filter(|_| !self.held.is_empty()) {
                    self.matched[*next - 1] = done.matched;
                }
                if let Some(batch) = self.streamed.get(*next) {
                    let (batch, matched) = (self.spill.read(*batch)?, std::mem::take(&mut self.matched[*next]));
                    *probe = Some(Probe::new(
                        (join.clone(), table.clone()),
                        batch,
                        batch_size,
                        matched,
                        self.held.is_empty(),
                    )?);
                    *next += 1;
                } else {
                    self.step = Step::Finishing(Box::new(held_alone(join.clone(), table.clone(), batch_size)));
                }
            }
            Step::Finishing(rest) => match rest.next() {
                Some(batch) => return batch.map(Some),
                None => self.step = Step::Loading,
            },
        }
        Ok(Some(RecordBatch::new_empty(join.output.schema.clone())))
    }
}

impl Iterator for PartJoiner {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.advance().transpose()
    }
}
