//! Numbers the distinct values of some keys as they are met, for as long as they are few.
//!
//! Every value is taken as one of Arrow's views, which holds a short text whole. A number is made to look like one.

use std::hint::{cold_path, select_unpredictable};

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::buffer::{Buffer, ScalarBuffer};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Int64Type, Schema};

/// Of a key, and of all the keys together.
const MOST_VALUES: usize = 4096;
const SLOTS: usize = 4 * MOST_VALUES;
/// A view holds a value of up to this many bytes.
const INLINE: usize = 12;
/// As many as a view has room for, at two bytes each.
const MOST_KEYS: usize = INLINE / 2;
/// No other view has a byte after a length of 0.
const NULL: u128 = 1 << 32;

/// Each row's number, and the rows at which new numbers came.
type Numbers = (Vec<usize>, Vec<usize>);

pub(super) struct Numbering {
    keys: Vec<Values>,
    /// Of the keys' numbers, if there are several keys.
    combinations: Values,
}

impl Numbering {
    pub fn suits(keys: &Schema) -> bool {
        let types = || keys.fields().iter().map(|key| key.data_type());
        let is_text = |ty: &DataType| matches!(ty, DataType::Utf8View | DataType::BinaryView);
        let is_whole = |ty: &DataType| ty.is_signed_integer() || matches!(ty, DataType::Date32 | DataType::Boolean);
        types().len() <= MOST_KEYS && types().any(is_text) && types().all(|ty| is_text(ty) || is_whole(ty))
    }

    pub fn new(keys: usize) -> Self {
        Self { keys: (0..keys).map(|_| Values::default()).collect(), combinations: Values::default() }
    }

    pub fn size(&self) -> usize {
        self.keys.iter().map(|values| values.texts.len()).sum()
    }

    /// After `None`, for too many values, it is of no more use.
    pub fn groups_of(&mut self, keys: &RecordBatch) -> Option<Numbers> {
        if let ([values], [key]) = (self.keys.as_mut_slice(), keys.columns()) {
            return values.of_column(key);
        }
        let mut combined = vec![0_u128; keys.num_rows()];
        for (values, key) in self.keys.iter_mut().zip(keys.columns()) {
            let numbers = values.of_column(key)?.0;
            combined.iter_mut().zip(numbers).for_each(|(all, number)| *all = *all << 16 | (number as u128) << 32);
        }
        self.combinations.of_views(&combined, &[])
    }
}

#[derive(Default)]
struct Values {
    /// A hash table of numbers plus one.
    slots: Vec<u16>,
    /// By number. For a long value, the high half is where its `texts` start.
    views: Vec<u128>,
    /// By number: the first bytes of a long value.
    heads: Vec<Head>,
    texts: Vec<u8>,
}

/// Filled up with zeros. It holds most long keys whole, and they then take no branch on their length.
type Head = [u64; HEAD / 8];
const HEAD: usize = 32;

impl Values {
    fn of_column(&mut self, key: &ArrayRef) -> Option<Numbers> {
        let (views, buffers): (ScalarBuffer<u128>, &[Buffer]) = match key.data_type() {
            DataType::Utf8View => (key.as_string_view().views().clone(), key.as_string_view().data_buffers()),
            DataType::BinaryView => (key.as_binary_view().views().clone(), key.as_binary_view().data_buffers()),
            _ => {
                let numbers = cast(key, &DataType::Int64).ok()?;
                let numbers = numbers.as_primitive_opt::<Int64Type>()?.values().iter();
                (numbers.map(|number| u128::from(*number as u64) << 32 | 8).collect(), &[])
            }
        };
        let Some(nulls) = key.nulls() else { return self.of_views(&views, buffers) };
        let views: Vec<_> =
            views.iter().zip(nulls).map(|(view, valid)| select_unpredictable(valid, *view, NULL)).collect();
        self.of_views(&views, buffers)
    }

    fn of_views(&mut self, views: &[u128], buffers: &[Buffer]) -> Option<Numbers> {
        self.slots.resize(SLOTS, 0);
        let (mut numbers, mut firsts) = (vec![0; views.len()], Vec::new());
        let onwards = |view: u128| &buffers[(view >> 64) as u32 as usize][(view >> 96) as usize..];
        for (group, (numbers, views)) in numbers.chunks_mut(64).zip(views.chunks(64)).enumerate() {
            // Which values are long is too random for a branch, so each kind has a loop.
            let is_long = |view: &u128| u64::from(*view as u32 as usize > INLINE);
            let long =
                if buffers.is_empty() { 0 } else { views.iter().rev().fold(0, |rows, view| rows << 1 | is_long(view)) };
            let mut unknown = 0;
            for row in rows_in(!long & u64::MAX >> (64 - views.len())) {
                match self.find_short(views[row]) {
                    Ok(number) => numbers[row] = number,
                    Err(_) => unknown |= 1 << row,
                }
            }
            for row in rows_in(long) {
                match self.find_long(views[row], onwards(views[row])) {
                    Ok(number) => numbers[row] = number,
                    Err(_) => unknown |= 1 << row,
                }
            }
            for (row, view) in rows_in(unknown).map(|row| (row, views[row])) {
                let long = if long >> row & 1 == 1 { &onwards(view)[..view as u32 as usize] } else { &[] };
                numbers[row] = match if long.is_empty() { self.find_short(view) } else { self.find_long(view, long) } {
                    Ok(number) => number,
                    Err(slot) => {
                        firsts.push(group * 64 + row);
                        self.add(slot, view, long)?
                    }
                };
            }
        }
        Some((numbers, firsts))
    }

    #[inline(always)]
    fn find_short(&self, view: u128) -> Result<usize, usize> {
        self.find(mix(view as u64, (view >> 64) as u64), |number| self.views[number] == view)
    }

    /// The value opens `bytes`.
    #[inline(always)]
    fn find_long(&self, view: u128, bytes: &[u8]) -> Result<usize, usize> {
        let length = view as u32 as usize;
        let (own, tail) = (head(bytes, length), bytes.get(HEAD..length).unwrap_or_default());
        let mut hash = mix(own[0], own[1]).rotate_left(7) ^ mix(own[2], own[3] ^ length as u64);
        for at in (0..tail.len()).step_by(HEAD) {
            let more = head(&bytes[HEAD + at..], tail.len() - at);
            hash = mix(more[0] ^ hash, more[1]).rotate_left(7) ^ mix(more[2], more[3]);
        }
        self.find(
            hash,
            #[inline(always)]
            |number| {
                let (known, [a, b, c, d]) = (self.views[number], self.heads[number]);
                (known ^ view) as u64 | (a ^ own[0]) | (b ^ own[1]) | (c ^ own[2]) | (d ^ own[3]) == 0
                    && (tail.is_empty() || self.texts[(known >> 64) as usize + HEAD..].starts_with(tail))
            },
        )
    }

    /// A value's number, or else its free slot.
    #[inline(always)]
    fn find(&self, hash: u64, is_it: impl Fn(usize) -> bool) -> Result<usize, usize> {
        let mut slot = (hash >> 32) as usize % SLOTS;
        loop {
            let number = usize::from(self.slots[slot]).checked_sub(1).ok_or(slot)?;
            if is_it(number) {
                return Ok(number);
            }
            cold_path();
            slot = (slot + 1) % SLOTS;
        }
    }

    fn add(&mut self, slot: usize, view: u128, long: &[u8]) -> Option<usize> {
        let number = Some(self.views.len()).filter(|number| *number < MOST_VALUES)?;
        self.slots[slot] = number as u16 + 1;
        self.views.push(if long.is_empty() {
            view
        } else {
            (self.texts.len() as u128) << 64 | u128::from(view as u64)
        });
        self.heads.push(head(long, long.len()));
        self.texts.extend_from_slice(long);
        Some(number)
    }
}

/// The places of the bits that are set.
#[inline(always)]
fn rows_in(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || (bits != 0).then(|| (bits.trailing_zeros() as usize, bits &= bits - 1).0))
}

/// Of the first `length` bytes.
#[inline(always)]
fn head(bytes: &[u8], length: usize) -> Head {
    const MASKS: [[u8; HEAD]; 2] = [[0xFF; HEAD], [0; HEAD]];
    let mut padded = [0; HEAD];
    let whole = bytes.first_chunk().unwrap_or_else(|| {
        cold_path();
        padded[..bytes.len()].copy_from_slice(bytes);
        &padded
    });
    let (words, masks) = (whole.as_chunks().0, MASKS.as_flattened()[HEAD - length.min(HEAD)..][..HEAD].as_chunks().0);
    let word = |index: usize| u64::from_le_bytes(words[index]) & u64::from_le_bytes(masks[index]);
    [word(0), word(1), word(2), word(3)]
}

#[inline(always)]
fn mix(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9E37_79B9_7F4A_7C15) * u128::from(b ^ 0xD1B5_4A32_D192_ED03);
    product as u64 ^ (product >> 64) as u64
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
                let longest = [12, 14, 70][rng.usize(..3)];
                let mut text = |_| {
                    let (length, odd) = (rng.usize(..=longest), rng.usize(..70));
                    (rng.usize(..9) > 0).then(|| (0..length).map(|at| if at == odd { 'x' } else { '\0' }).collect())
                };
                let texts: Vec<Option<String>> = (0..300).map(&mut text).collect();
                let wholes: Vec<_> =
                    (0..300).map(|_| [None, Some(0), Some(-1)][rng.usize(..3) * (round % 2)]).collect();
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
