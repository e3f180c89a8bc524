//! A statement's rows, as they are computed.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, StringViewArray};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use osmia_formats::report::{Message, Report};
use osmia_types::{Clock, Column, Error, ErrorKind, Result};

use crate::running::Running;

/// A statement's rows, in batches. Dropping it cancels the query.
pub struct Output {
    columns: Vec<Column>,
    schema: SchemaRef,
    ready: Option<RecordBatch>,
    running: Option<Running>,
    report: Arc<Report>,
    earlier_messages: Vec<Message>,
}

impl Output {
    fn new(columns: Vec<Column>, fields: Vec<Field>, report: Arc<Report>) -> Self {
        Self {
            columns,
            schema: Arc::new(Schema::new(fields)),
            ready: None,
            running: None,
            report,
            earlier_messages: Vec::new(),
        }
    }

    pub(crate) fn empty(report: Arc<Report>) -> Self {
        Self::new(Vec::new(), Vec::new(), report)
    }

    pub(crate) fn of_query(columns: Vec<Column>, clock: &Clock, running: Running, report: Arc<Report>) -> Self {
        let fields = columns.iter().map(|column| column.to_arrow(clock)).collect();
        Self { running: Some(running), ..Self::new(columns, fields, report) }
    }

    /// The columns are of text types.
    pub(crate) fn of_text<const N: usize>(
        columns: [Column; N],
        rows: &[[String; N]],
        report: Arc<Report>,
    ) -> Result<Self> {
        let fields = columns.iter().map(|column| Field::new(&column.name, DataType::Utf8View, true)).collect();
        let output = Self::new(columns.into(), fields, report);
        let array =
            |index: usize| Arc::new(StringViewArray::from_iter_values(rows.iter().map(|row| &row[index]))) as ArrayRef;
        Ok(Self { ready: Some(RecordBatch::try_new(output.schema(), (0..N).map(array).collect())?), ..output })
    }

    pub(crate) fn after(self, mut earlier: Self) -> Self {
        Self { earlier_messages: earlier.take_messages(), ..self }
    }

    /// None for a statement that gives no rows, such as CREATE.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Notes and warnings, such as what `on.error=skip` left out. They are complete once the rows have been read.
    pub fn take_messages(&mut self) -> Vec<Message> {
        [std::mem::take(&mut self.earlier_messages), self.report.take()].concat()
    }

    fn under_our_names(&self, batch: &RecordBatch) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows())).with_match_field_names(false);
        RecordBatch::try_new_with_options(self.schema(), batch.columns().to_vec(), &options).map_err(|error| {
            Error::new(ErrorKind::Internal, format!("a bug in osmia gave a column the wrong type: {error}"))
        })
    }
}

impl Iterator for Output {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(batch) = self.ready.take() {
            return Some(Ok(batch));
        }
        let next = self.running.as_mut()?.next();
        let next = next.and_then(|batch| self.report.check_budgets(batch.is_none()).map(|()| batch));
        let next = next.transpose().map(|batch| self.under_our_names(&batch?));
        if !matches!(next, Some(Ok(_))) {
            self.running = None;
        }
        next
    }
}
