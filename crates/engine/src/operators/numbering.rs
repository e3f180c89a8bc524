//! Numbers the distinct values of some keys as they are met, for as long as they are few.

use std::hint::{cold_path, select_unpredictable};

use arrow::array::{Array, ArrayRef, AsArray, BinaryViewArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type, Schema};

/// Of a key, and of all the keys together.
const MOST_VALUES: usize = 4096;
const SLOTS: usize = 4 * MOST_VALUES;
/// As many numbers as fit in the first two words of a [`Print`].
const MOST_KEYS: usize = 8;
/// Arrow keeps a value of up to this many bytes inside its view.
const INLINE: usize = 12;
/// A [`Print`] holds all of a value of up to this many bytes.
const PRINTED: usize = 32;

/// Equal values have equal prints. So do no others, unless they are longer than [`PRINTED`].
type Print = [u64; 5];
/// No value is this long.
const NULL: Print = [u64::MAX; 5];

pub(super) struct Numbering {
    keys: Vec<Values>,
    /// Of the keys' numbers, if there are several keys.
    combinations: Values,
}

impl Numbering {
    pub fn suits(keys: &Schema) -> bool {
        let types = || keys.fields().iter().map(|key| key.data_type());
        let is_whole = |ty: &DataType| ty.is_signed_integer() || matches!(ty, DataType::Date32 | DataType::Boolean);
        types().len() <= MOST_KEYS && types().any(is_text) && types().all(|ty| is_text(ty) || is_whole(ty))
    }

    pub fn new(keys: usize) -> Self {
        Self { keys: (0..keys).map(|_| Values::default()).collect(), combinations: Values::default() }
    }

    pub fn size(&self) -> usize {
        self.keys.iter().map(|values| values.long_bytes).sum()
    }

    /// Each row's number, and the rows at which new numbers came. After `None`, for too many, it is of no more use.
    pub fn groups_of(&mut self, keys: &RecordBatch) -> Option<(Vec<usize>, Vec<usize>)> {
        if let ([values], [key]) = (self.keys.as_mut_slice(), keys.columns()) {
            return values.of_column(key);
        }
        let mut combined = vec![0_u128; keys.num_rows()];
        for (values, key) in self.keys.iter_mut().zip(keys.columns()) {
            let numbers = values.of_column(key)?.0;
            combined.iter_mut().zip(numbers).for_each(|(all, number)| *all = *all << 16 | number as u128);
        }
        self.combinations.of_rows(combined.len(), |row| (of_number(combined[row]), &[]))
    }
}

fn is_text(ty: &DataType) -> bool {
    matches!(ty, DataType::Utf8View | DataType::BinaryView)
}

#[derive(Default)]
struct Values {
    /// A hash table of numbers plus one.
    slots: Vec<u16>,
    prints: Vec<Print>,
    /// Empty for a value that its print holds.
    long: Vec<Box<[u8]>>,
    long_bytes: usize,
}

impl Values {
    fn of_column(&mut self, key: &ArrayRef) -> Option<(Vec<usize>, Vec<usize>)> {
        let nulls = key.nulls().filter(|nulls| nulls.null_count() > 0);
        let or_null = |row: usize, print: Print| match nulls {
            Some(nulls) => select_unpredictable(nulls.is_valid(row), print, NULL),
            None => print,
        };
        if !is_text(key.data_type()) {
            let numbers = cast(key, &DataType::Int64).ok()?;
            let numbers = numbers.as_primitive_opt::<Int64Type>()?.values();
            return self.of_rows(key.len(), |row| (or_null(row, of_number(numbers[row] as u128)), &[]));
        }
        let texts = key.as_binary_view_opt().cloned().or_else(|| Some(key.as_string_view_opt()?.clone().to_binary_view()))?;
        if texts.data_buffers().is_empty() {
            let views = texts.views();
            return self.of_rows(key.len(), |row| (or_null(row, of_view(views[row])), &[]));
        }
        let text = texts_of(&texts);
        self.of_rows(key.len(), |row| {
            let (length, bytes) = text(row);
            (or_null(row, of_text(length, bytes)), bytes)
        })
    }

    /// `value` gives a row's print, and its bytes if the print says that it is long.
    #[inline(always)]
    fn of_rows<'v>(&mut self, rows: usize, value: impl Fn(usize) -> (Print, &'v [u8])) -> Option<(Vec<usize>, Vec<usize>)> {
        self.slots.resize(SLOTS, 0);
        let (mut numbers, mut firsts) = (vec![0; rows], Vec::new());
        for (row, number) in numbers.iter_mut().enumerate() {
            let (print, bytes) = value(row);
            let is_long = (PRINTED as u64 + 1..NULL[0]).contains(&print[0]);
            let mut slot = hash(print);
            *number = loop {
                let number = usize::from(self.slots[slot % SLOTS]).wrapping_sub(1);
                let Some(known) = self.prints.get(number) else {
                    cold_path();
                    firsts.push(row);
                    break self.add(slot % SLOTS, print, if is_long { bytes } else { &[] })?;
                };
                let difference = known.iter().zip(print).fold(0, |bits, (known, word)| bits | known ^ word);
                if difference == 0 && (!is_long || *self.long[number] == *bytes) {
                    break number;
                }
                slot += 1;
            };
        }
        Some((numbers, firsts))
    }

    fn add(&mut self, slot: usize, print: Print, long: &[u8]) -> Option<usize> {
        let number = Some(self.prints.len()).filter(|number| *number < MOST_VALUES)?;
        self.slots[slot] = number as u16 + 1;
        self.prints.push(print);
        self.long.push(long.into());
        self.long_bytes += long.len();
        Some(number)
    }
}

/// Gives a row's length and bytes, with no branch on where they lie. A short value is filled up with zeros.
#[inline(always)]
fn texts_of<'a>(texts: &'a BinaryViewArray) -> impl Fn(usize) -> (usize, &'a [u8]) {
    let (views, buffers) = (texts.views().inner().as_chunks::<16>().0, texts.data_buffers());
    #[inline(always)]
    move |row| {
        let view = &views[row];
        let word = |at: usize| u32::from_le_bytes([view[at], view[at + 1], view[at + 2], view[at + 3]]) as usize;
        let is_inline = word(0) <= INLINE;
        let [buffer, offset] = [8, 12].map(|at| select_unpredictable(is_inline, 0, word(at)));
        let outside = buffers.get(buffer).and_then(|buffer| buffer.get(offset..offset + word(0))).unwrap_or_default();
        (word(0), select_unpredictable(is_inline, &view[4..], outside))
    }
}

#[inline(always)]
fn of_text(length: usize, bytes: &[u8]) -> Print {
    let Some(last) = bytes.len().checked_sub(8) else { return NULL };
    let word = |at: usize| bytes[at.min(last)..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
    let mut middle = word(16);
    for at in (PRINTED - 8..last).step_by(8) {
        middle = mix(middle, word(at));
    }
    [length as u64, word(0), word(8), middle, word(last)]
}

/// What [`of_text`] gives for a value inside its view.
#[inline(always)]
fn of_view(view: u128) -> Print {
    let last = (view >> 64) as u64;
    [u64::from(view as u32), (view >> 32) as u64, last, last, last]
}

#[inline(always)]
fn of_number(number: u128) -> Print {
    [0, number as u64, (number >> 64) as u64, 0, 0]
}

#[inline(always)]
fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9E37_79B9_7F4A_7C15) * u128::from(b ^ 0xD1B5_4A32_D192_ED03);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn hash([length, first, second, middle, last]: Print) -> usize {
    (mix(mix(first, last), mix(second ^ length, middle)) >> 32) as usize
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow::array::{Int32Array, StringViewArray};
    use indexmap::IndexSet;

    use super::*;

    #[test]
    fn equal_keys_and_no_others_have_equal_numbers() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..60 {
            let (mut numbering, mut seen) = (Numbering::new(1 + round % 2), IndexSet::new());
            for _ in 0..6 {
                // Texts that differ in one byte anywhere, or only in their zeros at the end.
                let longest = [12, 14, 45][rng.usize(..3)];
                let mut text = |_| {
                    let (length, odd) = (rng.usize(..=longest), rng.usize(..50));
                    (rng.usize(..9) > 0).then(|| (0..length).map(|at| if at == odd { 'x' } else { '\0' }).collect())
                };
                let texts: Vec<Option<String>> = (0..300).map(&mut text).collect();
                let wholes: Vec<_> = (0..300).map(|_| [None, Some(0), Some(-1)][rng.usize(..3) * (round % 2)]).collect();
                let columns: [ArrayRef; 2] =
                    [Arc::new(StringViewArray::from(texts.clone())), Arc::new(Int32Array::from(wholes.clone()))];
                let keys = RecordBatch::try_from_iter(["a", "b"].into_iter().zip(columns).take(1 + round % 2)).unwrap();
                let (mut numbers, mut firsts) = (Vec::new(), Vec::new());
                for (row, key) in texts.into_iter().zip(wholes).skip(7).enumerate() {
                    let (number, is_new) = seen.insert_full(key);
                    numbers.push(number);
                    firsts.extend(is_new.then_some(row));
                }
                assert_eq!(numbering.groups_of(&keys.slice(7, 293)), Some((numbers, firsts)), "round {round}");
            }
        }
    }

    #[test]
    fn it_gives_up_on_many_values() {
        let keys = |count: usize| {
            let texts = StringViewArray::from_iter_values((0..count).map(|number| number.to_string()));
            RecordBatch::try_from_iter([("a", Arc::new(texts) as ArrayRef)]).unwrap()
        };
        assert!(Numbering::new(1).groups_of(&keys(MOST_VALUES)).is_some());
        assert!(Numbering::new(1).groups_of(&keys(MOST_VALUES + 1)).is_none());
    }
}
