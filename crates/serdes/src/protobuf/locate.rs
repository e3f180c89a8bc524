//! The first pass: walks every record to its exact end, and notes where each wanted value lies.

use std::sync::atomic::Ordering::Relaxed;

use osmia_records::Block;
use osmia_records::wire::{self, Value};

use super::lockstep::Lockstep;
use super::model::Model;
use super::plan::Plan;
use super::route::Route;
use super::space::Space;
use super::walker::{Oddity, Walker};
use crate::{RecordError, Warnings};

pub(super) fn locate(
    plan: &Plan,
    route: &Route,
    model: &Model,
    block: &Block,
    warnings: &Warnings,
) -> Result<Vec<Space>, RecordError> {
    if u32::try_from(block.data().len()).is_err() {
        return Err(RecordError::misfit(
            block.records().last().map_or(0, |last| last.position),
            "the record is too large to decode",
        ));
    }
    let start = || Walker::new(plan, model, block.data(), block.records().len());
    let in_order = || {
        let mut walker = start();
        for (row, (range, record)) in block.ranges().zip(block.records()).enumerate() {
            let walked = walker.message(&plan.root, range, row);
            walked.map_err(|fault| RecordError::damage(record.position, fault.to_string()))?;
        }
        Ok(walker)
    };
    let walker = Lockstep::walk(start(), plan, route, block.ranges()).map_or_else(in_order, Ok)?;
    for ((message, field, oddity), count) in walker.oddities {
        let message = &model.messages[message];
        let (field, message) = (&message.fields[field].name, &message.name);
        let what = || match oddity {
            Oddity::WireType => {
                format!("field {field} had the wrong wire type and was ignored; is {message} the right message type?")
            }
            Oddity::EnumNumber => {
                format!("field {field} of {message} held a number that its enum lacks, and was ignored")
            }
        };
        warnings.add(what, count);
    }
    warn_if_foreign(model, block, warnings);
    plan.spaces.iter().zip(&walker.spaces).for_each(|(layout, space)| layout.last_rows.store(space.rows(), Relaxed));
    Ok(walker.spaces)
}

/// Records of another type can consist of unknown fields alone, and would be read as NULLs without a word.
fn warn_if_foreign(model: &Model, block: &Block, warnings: &Warnings) {
    let root = &model.messages[0];
    let is_known =
        |field: Result<(u32, Value), _>| field.is_ok_and(|field| root.index_of(root.as_field(field).0).is_some());
    let mut records = block.records().filter(|record| !record.bytes.is_empty());
    let first = records.next().filter(|first| !wire::fields(first.bytes, 0).any(is_known));
    if first.is_some() {
        let foreign = records.filter(|record| !wire::fields(record.bytes, 0).any(is_known)).count();
        warnings.add(
            || format!("a record had only unknown fields; is {} the right message type?", root.name),
            foreign as u64 + 1,
        );
    }
}
