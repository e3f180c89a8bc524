//! `min` and `max` of strings, which pick each batch's candidate before DataFusion sees it.
//!
//! Most values are ruled out by their views alone, and a run of one value, such as a file's name, costs one comparison.

use std::cmp::Ordering;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, GenericByteViewArray};
use arrow::datatypes::{ByteViewType, DataType};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::utils::AggregateOrderSensitivity;
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, GroupsAccumulator, ReversedUDAF, SetMonotonicity, Signature,
};

/// It is DataFusion's function in all but [`AggregateUDFImpl::accumulator`].
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct TextExtreme(pub Arc<AggregateUDF>);

impl AggregateUDFImpl for TextExtreme {
    fn accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        let better = if self.is_descending() == Some(true) { Ordering::Greater } else { Ordering::Less };
        Ok(Box::new(OfCandidates { inner: self.0.accumulator(args)?, better }))
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn signature(&self) -> &Signature {
        self.0.signature()
    }

    fn return_type(&self, types: &[DataType]) -> Result<DataType> {
        self.0.return_type(types)
    }

    fn coerce_types(&self, types: &[DataType]) -> Result<Vec<DataType>> {
        self.0.coerce_types(types)
    }

    fn groups_accumulator_supported(&self, args: AccumulatorArgs) -> bool {
        self.0.groups_accumulator_supported(args)
    }

    fn create_groups_accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        self.0.create_groups_accumulator(args)
    }

    fn create_sliding_accumulator(&self, args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        self.0.create_sliding_accumulator(args)
    }

    fn is_descending(&self) -> Option<bool> {
        self.0.is_descending()
    }

    fn order_sensitivity(&self) -> AggregateOrderSensitivity {
        self.0.order_sensitivity()
    }

    fn reverse_expr(&self) -> ReversedUDAF {
        ReversedUDAF::Identical
    }

    fn set_monotonicity(&self, data_type: &DataType) -> SetMonotonicity {
        self.0.inner().set_monotonicity(data_type)
    }
}

#[derive(Debug)]
struct OfCandidates {
    inner: Box<dyn Accumulator>,
    better: Ordering,
}

impl Accumulator for OfCandidates {
    fn update_batch(&mut self, arguments: &[ArrayRef]) -> Result<()> {
        let candidate = arguments.first().and_then(|values| {
            let row = match values.data_type() {
                DataType::Utf8View => best_row(values.as_string_view(), self.better),
                DataType::BinaryView => best_row(values.as_binary_view(), self.better),
                _ => None,
            };
            Some([values.slice(row?, 1)])
        });
        self.inner.update_batch(candidate.as_ref().map_or(arguments, |candidate| candidate))
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        self.inner.evaluate()
    }

    fn size(&self) -> usize {
        self.inner.size()
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        self.inner.state()
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        self.inner.merge_batch(states)
    }
}

fn best_row<T: ByteViewType>(values: &GenericByteViewArray<T>, better: Ordering) -> Option<usize> {
    match values.nulls() {
        Some(nulls) => best_of(values, nulls.valid_indices(), better),
        None => best_of(values, 0..values.len(), better),
    }
}

fn best_of<T: ByteViewType>(
    values: &GenericByteViewArray<T>,
    mut rows: impl Iterator<Item = usize>,
    better: Ordering,
) -> Option<usize> {
    let (views, bytes) = (values.views(), |row: usize| -> &[u8] { values.value(row).as_ref() });
    // The first four bytes, padded with zeros, as a number that is greater for a better value.
    let flip = if better == Ordering::Greater { 0 } else { u32::MAX };
    let rank = |view: u128| ((view >> 32) as u32).swap_bytes() ^ flip;
    let mut best = rows.next()?;
    let (mut best_view, mut best_bytes) = (views[best], bytes(best));
    for row in rows {
        let view = views[row];
        if rank(view) >= rank(best_view) && view != best_view && bytes(row).cmp(best_bytes) != better.reverse() {
            (best, best_view, best_bytes) = (row, view, bytes(row));
        }
    }
    Some(best)
}

#[cfg(test)]
mod tests {
    use arrow::array::BinaryViewArray;
    use fastrand::Rng;

    use super::*;

    #[test]
    fn the_best_row_holds_the_extreme() {
        let mut rng = Rng::with_seed(1);
        for _ in 0..2000 {
            let (count, longest) = (rng.usize(..30), rng.usize(1..20));
            let value =
                |_| rng.bool().then(|| (0..rng.usize(..longest)).map(|_| [0, 0, 0, 0xFF][rng.usize(..4)]).collect());
            let values: Vec<Option<Vec<u8>>> = (0..count).map(value).collect();
            let array: BinaryViewArray = values.iter().map(Option::as_ref).collect();
            let best = |better| best_row(&array, better).map(|row| values[row].as_ref().unwrap());
            assert_eq!(best(Ordering::Greater), values.iter().flatten().max());
            assert_eq!(best(Ordering::Less), values.iter().flatten().min());
        }
    }
}
