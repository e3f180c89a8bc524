//! What a scan knows of its query's conditions, and how it applies them.
//!
//! A format can use [`Filters`] in two ways: to pass over stretches of rows by their [`Summaries`], and to build
//! columns only for the rows that are left (`apply`).

mod apply;

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use arrow::array::ArrayRef;
use arrow::buffer::BooleanBuffer;
use osmia_types::Result;

pub(crate) use apply::{ColumnSupply, Dictionary, Values};

/// One term of a query's condition on some of a scan's arrays.
pub trait RowFilter: Send + Sync {
    fn kind(&self) -> FilterKind;

    /// The arrays that it reads, by their indexes in a [`Rows`](crate::Rows). There is at least one.
    fn reads(&self) -> &[usize];

    /// A bit for each row, set if it passes. `arrays` are those of [`RowFilter::reads`], in that order.
    fn passes(&self, arrays: Vec<ArrayRef>) -> Result<BooleanBuffer>;

    /// A bit for each of `count` stretches of rows, unset only if none of its rows can pass. `summaries` are of the
    /// arrays that it reads.
    fn may_pass(&self, summaries: &[Option<Summaries>], count: usize) -> BooleanBuffer;

    /// If it reads one array, and passes no NULL and only a few values: an array that holds them all.
    fn passing_values(&self) -> Option<ArrayRef>;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FilterKind {
    /// It is quick, and can't fail.
    Plain,
    /// It may be slow or fail, so it sees only the rows that pass the others.
    Costly,
    /// The query drops the rows that fail it anyway, so it is applied only while that pays.
    Hint,
}

/// What a file says of one column's values, in each of some stretches of rows.
pub struct Summaries {
    /// Bounds of the values other than NaN, in the column's type. They need not be among them. NULL is unknown.
    pub least: ArrayRef,
    pub greatest: ArrayRef,
    pub may_have_nulls: BooleanBuffer,
    pub may_have_values: BooleanBuffer,
}

/// What filters have spared a scan.
#[derive(Debug, Default)]
pub struct Skipped {
    pub files: AtomicU64,
    /// Row groups and stripes.
    pub parts: AtomicU64,
    /// In other parts, by the summaries of their pages.
    pub page_rows: AtomicU64,
    /// Rows that were read, and failed a hint.
    pub hinted_rows: AtomicU64,
}

/// The terms of one scan, with what its threads have learned of them.
pub struct Filters {
    terms: Vec<Term>,
    /// For each array, whether it is wanted once the rows have passed.
    kept: Vec<bool>,
    pub(crate) skipped: Arc<Skipped>,
}

struct Term {
    filter: Arc<dyn RowFilter>,
    /// How many of [`ALL`] rows have passed of late.
    passing: AtomicU32,
    turns: AtomicU32,
}

const ALL: u32 = 1 << 16;
/// A hint that passes more than this is tried only on one batch in so many, in case the rows have changed.
const IDLE_HINT: u32 = ALL / 4 * 3;
const TURNS_A_TRY: u32 = 32;

impl Filters {
    pub fn new(filters: Vec<Arc<dyn RowFilter>>, kept: Vec<bool>, skipped: Arc<Skipped>) -> Self {
        let term = |filter| Term { filter, passing: AtomicU32::new(0), turns: AtomicU32::new(0) };
        Self { terms: filters.into_iter().map(term).collect(), kept, skipped }
    }

    /// For a scan of this many arrays that keeps every row.
    pub(crate) fn none(arrays: usize) -> Self {
        Self::new(Vec::new(), vec![true; arrays], Arc::default())
    }

    pub(crate) fn each(&self) -> impl Iterator<Item = &dyn RowFilter> {
        self.terms.iter().map(|term| term.filter.as_ref())
    }

    pub(crate) fn reads(&self, array: usize) -> bool {
        self.each().any(|filter| filter.reads().contains(&array))
    }

    /// The terms to apply to the next batch, by their indexes. Those that reject the most come first.
    fn due(&self) -> Vec<usize> {
        let mut due = Vec::new();
        for (index, Term { filter, passing, turns }) in self.terms.iter().enumerate() {
            let (kind, passing) = (filter.kind(), passing.load(Relaxed));
            if kind != FilterKind::Hint || passing < IDLE_HINT || turns.fetch_add(1, Relaxed) % TURNS_A_TRY == 0 {
                due.push((if kind == FilterKind::Costly { u32::MAX } else { passing }, index));
            }
        }
        due.sort_unstable();
        due.into_iter().map(|(_, index)| index).collect()
    }
}

impl Term {
    fn learn(&self, seen: usize, passed: usize) {
        let share = (passed as u64 * u64::from(ALL) / seen.max(1) as u64) as u32;
        self.passing.store((self.passing.load(Relaxed) * 3 + share) / 4, Relaxed);
    }
}
