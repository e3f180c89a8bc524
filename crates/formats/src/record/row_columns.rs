//! The virtual columns that records supply.

use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, BinaryViewArray, Int32Array, Int64Array, StringViewArray};
use osmia_records::{Block, Header};

use crate::RowColumn;

pub(super) fn row_column(column: RowColumn, block: &Block) -> ArrayRef {
    let records = block.records();
    match column {
        RowColumn::Offset => Arc::new(Int64Array::from_iter_values(records.map(|record| record.position as i64))),
        RowColumn::RowInBlock => Arc::new(Int64Array::from_iter_values(records.map(|record| record.row as i64))),
        RowColumn::RawRecord => Arc::new(BinaryViewArray::from_iter_values(records.map(|record| record.bytes))),
        RowColumn::SchemaId => Arc::new(block.headers().map(|header| header?.schema_id).collect::<Int32Array>()),
        RowColumn::MessageIndex => {
            Arc::new(block.headers().map(|header| Some(dotted(header?.message_indexes()))).collect::<StringViewArray>())
        }
    }
}

fn dotted(indexes: impl Iterator<Item = u64>) -> String {
    indexes.map(|index| index.to_string()).collect::<Vec<_>>().join(".")
}

/// One topic can hold several types of message, which may well decode as each other.
#[derive(Default)]
pub(super) struct OneMessage(OnceLock<Vec<u64>>);

impl OneMessage {
    /// Fails with the position of a record whose header names another message than the first that was met.
    pub fn check(&self, block: &Block) -> Result<(), (u64, String)> {
        for (header, record) in block.headers().zip(block.records()) {
            let indexes = || header.into_iter().flat_map(Header::message_indexes);
            let first = self.0.get_or_init(|| indexes().collect());
            if !indexes().eq(first.iter().copied()) {
                let [first, own] = [dotted(first.iter().copied()), dotted(indexes())];
                let advice = format!("choose among them, as with WHERE RECORD__MESSAGE__INDEX = '{first}'");
                let cause = format!("the records' headers name different messages, {first} and {own}; {advice}");
                return Err((record.position, cause));
            }
        }
        Ok(())
    }
}
