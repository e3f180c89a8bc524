//! A window's partition that spans batches.

use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::compute::concat_batches;
use datafusion::common::Result;
use datafusion::execution::memory_pool::MemoryReservation;
use datafusion::logical_expr::window_state::PartitionBatchState;
use datafusion::physical_expr::window::{PartitionBatches, PartitionWindowAggStates, WindowEvalContext};
use osmia_types::memory::{bytes_of_batch, compacted};

use super::Functions;

/// This much of a partition is not counted, since the sort below may have taken all that the limit allows.
const UNCOUNTED: usize = 8 << 20;

pub(super) struct OpenPartition {
    functions: Arc<Functions>,
    /// Its rows that have yet to be given.
    waiting: Vec<RecordBatch>,
    bytes: usize,
    reservation: MemoryReservation,
    /// If its functions need not see its end: the rows that their frames still reach, and each one's progress.
    reached: PartitionBatches,
    states: Vec<PartitionWindowAggStates>,
}

impl OpenPartition {
    pub fn new(functions: Arc<Functions>, reservation: MemoryReservation) -> Self {
        let states = functions.exprs.iter().map(|_| PartitionWindowAggStates::default()).collect();
        Self { functions, waiting: Vec::new(), bytes: 0, reservation, reached: PartitionBatches::default(), states }
    }

    /// Takes more of its rows, and gives those whose results are now known. After its end it is a new partition.
    pub fn add(&mut self, rows: RecordBatch, is_end: bool) -> Result<Option<RecordBatch>> {
        self.bytes += bytes_of_batch(&rows);
        self.waiting.push(rows.clone());
        if self.functions.can_stream {
            return self.advance(rows, is_end);
        }
        // The rows are held twice when they are joined.
        self.reservation.try_resize((2 * self.bytes).saturating_sub(UNCOUNTED))?;
        if !is_end {
            return Ok(None);
        }
        let whole = concat_batches(rows.schema_ref(), &std::mem::take(&mut self.waiting))?;
        self.bytes = 0;
        let all = 0..whole.num_rows();
        (!all.is_empty()).then(|| self.functions.of_whole(&whole, &[all])).transpose()
    }

    fn advance(&mut self, rows: RecordBatch, is_end: bool) -> Result<Option<RecordBatch>> {
        let waiting = concat_batches(rows.schema_ref(), &std::mem::take(&mut self.waiting))?;
        if waiting.num_rows() == 0 && self.reached.is_empty() {
            return Ok(None);
        }
        let reached = self.reached.entry(Vec::new()).or_insert_with(|| PartitionBatchState::new(rows.schema()));
        reached.extend(&rows)?;
        reached.is_end = is_end;
        for (function, states) in self.functions.exprs.iter().zip(&mut self.states) {
            function.evaluate_stateful(&self.reached, states, &WindowEvalContext::default())?;
        }

        let mut states: Vec<_> =
            self.states.iter_mut().flat_map(|it| it.values_mut()).map(|it| &mut it.state).collect();
        let known = states.iter().map(|state| state.out_col.len()).min().unwrap_or(0);
        let passed = states.iter().map(|state| state.window_frame_range.start.min(state.last_calculated_index)).min();
        let (mut columns, passed) = (waiting.slice(0, known).columns().to_vec(), passed.unwrap_or(0));
        for state in &mut states {
            columns.push(state.out_col.slice(0, known));
            let rest = RecordBatch::try_from_iter([("", state.out_col.slice(known, state.out_col.len() - known))])?;
            state.out_col = compacted(&rest)?.column(0).clone();
            state.prune_state(passed);
        }
        // A slice of text keeps all the buffers of the whole, so without copies these would never let go of any.
        let rest = |batch: &RecordBatch, first: usize| compacted(&batch.slice(first, batch.num_rows() - first));
        for reached in self.reached.values_mut() {
            reached.record_batch = rest(&reached.record_batch, passed)?;
        }
        (self.waiting, self.bytes) = (vec![rest(&waiting, known)?], 0);
        if is_end {
            self.reached.clear();
            self.states.iter_mut().for_each(PartitionWindowAggStates::clear);
        }
        Ok((known > 0).then(|| RecordBatch::try_new(self.functions.schema.clone(), columns)).transpose()?)
    }
}
