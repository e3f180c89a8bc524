//! What a join has learned of one key from the side that it holds, as a test for the rows of its other side.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, Int64Array, RecordBatch};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp::{gt, lt};
use arrow::compute::{cast, max, max_string_view, min, min_string_view};
use arrow::datatypes::{DataType, Date32Type, Int32Type, Int64Type, Schema};
use datafusion::common::hash_utils::{RandomState, create_hashes};
use datafusion::common::utils::normalize_float_zero;
use datafusion::common::{Result, ScalarValue, internal_datafusion_err};
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::PhysicalExpr;

/// Integers have a bit each if they span no more than this many, or this many for each key.
const SMALL_SPAN: u64 = 1 << 23;
const BITS_A_KEY: u64 = 64;
/// Up to this many keys are looked up in files' bloom filters.
const FEW: usize = 64;
/// It spreads consecutive numbers over the high bits.
pub(crate) const GOLDEN: u64 = 0x9E37_79B9_7F4A_7C15;

/// It passes every key of the join's, and few others.
#[derive(Debug)]
pub(crate) struct KeyFilter {
    words: Vec<u64>,
    /// For integers, dates and times: the least and the greatest.
    range: Option<(i64, i64)>,
    /// The words have a bit for each number in the range. Otherwise they are a bloom filter.
    is_exact: bool,
    /// For strings, the least and the greatest.
    texts: Option<[ScalarValue; 2]>,
    passes_null: bool,
    few: Option<ArrayRef>,
}

/// Integers, dates and times as the numbers that they are stored as.
pub(crate) fn as_longs(array: &ArrayRef) -> Option<Int64Array> {
    match array.data_type() {
        DataType::Int32 => Some(array.as_primitive::<Int32Type>().unary(i64::from)),
        DataType::Date32 => Some(array.as_primitive::<Date32Type>().unary(i64::from)),
        DataType::Int8 | DataType::Int16 | DataType::Int64 | DataType::Timestamp(..) => {
            Some(cast(array, &DataType::Int64).ok()?.as_primitive::<Int64Type>().clone())
        }
        _ => None,
    }
}

/// The same for values that are equal. Each `seed` gives other hashes.
pub(crate) fn hashes_of(columns: &[ArrayRef], rows: usize, seed: u64) -> Result<Vec<u64>> {
    let (columns, mut hashes) = (columns.iter().map(normalize_float_zero).collect::<Vec<_>>(), vec![0; rows]);
    create_hashes(&columns, &RandomState::with_seed(seed), &mut hashes)?;
    Ok(hashes)
}

impl KeyFilter {
    pub fn new(keys: &ArrayRef, nulls_match: bool) -> Result<Self> {
        let (longs, count) = (as_longs(keys), keys.len() as u64);
        let range = longs.as_ref().and_then(|longs| min(longs).zip(max(longs)));
        let span = range.map(|(least, greatest)| greatest.abs_diff(least));
        let span = span.filter(|span| *span < SMALL_SPAN.max(count * BITS_A_KEY));
        let words = span.map_or((count / 4).next_power_of_two().max(512), |span| span / 64 + 1);
        let text = |text: &str| ScalarValue::Utf8View(Some(text.to_owned()));
        let passes_null = nulls_match && keys.logical_null_count() > 0;
        let mut filter = Self {
            words: vec![0; words as usize],
            range,
            is_exact: span.is_some(),
            texts: keys
                .as_string_view_opt()
                .and_then(|it| Some([text(min_string_view(it)?), text(max_string_view(it)?)])),
            passes_null,
            few: (keys.len() <= FEW && !passes_null).then(|| keys.clone()),
        };
        match (longs, range) {
            (Some(longs), Some((least, _))) if filter.is_exact => {
                let bits = longs.iter().flatten().map(|key| key.abs_diff(least));
                bits.for_each(|bit| filter.words[bit as usize / 64] |= 1 << (bit % 64));
            }
            (Some(longs), _) => longs.iter().flatten().for_each(|key| filter.add(key as u64)),
            (None, _) => {
                hashes_of(std::slice::from_ref(keys), keys.len(), 0)?.into_iter().for_each(|hash| filter.add(hash))
            }
        }
        Ok(filter)
    }

    /// A word of the bloom filter, and three bits of it.
    #[inline(always)]
    fn place(&self, hash: u64) -> (usize, u64) {
        let spread = (hash ^ hash >> 32).wrapping_mul(GOLDEN);
        let bit = |shift: u32| 1 << (spread >> shift & 63);
        ((spread >> (64 - self.words.len().trailing_zeros())) as usize, bit(20) | bit(26) | bit(32))
    }

    fn add(&mut self, hash: u64) {
        let (word, bits) = self.place(hash);
        self.words[word] |= bits;
    }

    fn passes(&self, keys: &ArrayRef) -> Result<BooleanBuffer> {
        let in_bloom = |hash: u64| {
            let (word, bits) = self.place(hash);
            self.words[word] & bits == bits
        };
        let passes = match (as_longs(keys), self.range) {
            (Some(longs), Some((least, _))) if self.is_exact => bits_of(longs.values(), |key| {
                let (bit, last) = (key.wrapping_sub(least) as u64, self.words.len() as u64 - 1);
                (bit / 64 <= last) & (self.words[(bit / 64).min(last) as usize] >> (bit % 64) & 1 == 1)
            }),
            (Some(longs), _) => bits_of(longs.values(), |key| in_bloom(key as u64)),
            (None, _) => bits_of(&hashes_of(std::slice::from_ref(keys), keys.len(), 0)?, in_bloom),
        };
        Ok(match keys.logical_nulls() {
            None => passes,
            Some(nulls) if self.passes_null => &passes | &!nulls.inner(),
            Some(nulls) => &passes & nulls.inner(),
        })
    }

    /// For each pair of bounds, whether a key may lie between them.
    pub(super) fn may_lie_between(&self, least: &ArrayRef, greatest: &ArrayRef) -> Option<BooleanBuffer> {
        if let Some([low, high]) = &self.texts {
            let beyond = [lt(greatest, &low.to_scalar().ok()?).ok()?, gt(least, &high.to_scalar().ok()?).ok()?];
            let is_beyond = |pair| beyond.iter().any(|beyond| beyond.is_valid(pair) && beyond.value(pair));
            return Some(BooleanBuffer::collect_bool(least.len(), |pair| !is_beyond(pair)));
        }
        let (low, high) = self.range?;
        let may = |(least, greatest): (Option<i64>, Option<i64>)| {
            let (least, greatest) = (least.map_or(low, |it| it.max(low)), greatest.map_or(high, |it| it.min(high)));
            let word = |key: i64| key.abs_diff(low) as usize / 64;
            least <= greatest
                && (!self.is_exact || self.words[word(least)..=word(greatest)].iter().any(|word| *word != 0))
        };
        Some(as_longs(least)?.iter().zip(&as_longs(greatest)?).map(may).collect())
    }

    /// All that pass, if they are few.
    pub(super) fn few(&self) -> Option<ArrayRef> {
        self.few.clone()
    }
}

#[inline(always)]
fn bits_of<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    let word = |values: &[T]| values.iter().rev().fold(0, |word, value| word << 1 | u64::from(test(*value)));
    BooleanBuffer::new(values.chunks(64).map(word).collect::<Vec<_>>().into(), 0, values.len())
}

/// True for the values of `key` that pass the filter, and for all if the join has set none.
#[derive(Debug)]
pub(crate) struct KeyTest {
    pub key: Arc<dyn PhysicalExpr>,
    pub filter: Arc<OnceLock<KeyFilter>>,
}

impl PartialEq for KeyTest {
    fn eq(&self, other: &Self) -> bool {
        self.key.eq(&other.key) && Arc::ptr_eq(&self.filter, &other.filter)
    }
}

impl Eq for KeyTest {}

impl Hash for KeyTest {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

impl fmt::Display for KeyTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} by a join", self.key)
    }
}

impl PhysicalExpr for KeyTest {
    fn data_type(&self, _: &Schema) -> Result<DataType> {
        Ok(DataType::Boolean)
    }

    fn nullable(&self, _: &Schema) -> Result<bool> {
        Ok(false)
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let Some(filter) = self.filter.get() else { return Ok(ColumnarValue::Scalar(true.into())) };
        let keys = self.key.evaluate(batch)?.into_array(batch.num_rows())?;
        Ok(ColumnarValue::Array(Arc::new(BooleanArray::new(filter.passes(&keys)?, None))))
    }

    fn children(&self) -> Vec<&Arc<dyn PhysicalExpr>> {
        vec![&self.key]
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn PhysicalExpr>>) -> Result<Arc<dyn PhysicalExpr>> {
        let key = children.pop().ok_or_else(|| internal_datafusion_err!("a join's filter lost its key"))?;
        Ok(Arc::new(Self { key, filter: self.filter.clone() }))
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
