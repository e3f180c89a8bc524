//! One statement's cancellation and progress.
//!
//! A statement is planned, and its files are listed, on one thread, which knows the statement's [`Tracker`]. Whatever
//! runs on other threads takes that with it.

use std::cell::RefCell;
use std::ops::Range;
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use futures::future::{Either, select};
use osmia_types::{Error, ErrorKind, Result};
use tokio::sync::Notify;

use super::Meter;

thread_local! {
    static CURRENT: RefCell<Option<Arc<Tracker>>> = const { RefCell::new(None) };
}

/// How much of its input a statement has read. The totals are zero until its files are listed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    pub files: u64,
    pub total_files: u64,
    /// As they are stored.
    pub bytes: u64,
    /// Bytes that need not be read after all, such as the other columns of a Parquet file.
    pub skipped_bytes: u64,
    pub total_bytes: u64,
}

/// One statement's side of a [`Monitor`](super::Monitor).
#[derive(Debug, Default)]
pub struct Tracker {
    monitor: Weak<Mutex<Arc<Tracker>>>,
    /// Why the statement has to stop, once it has.
    ending: OnceLock<Error>,
    cancellation: Notify,
    progress: Mutex<Progress>,
}

impl Tracker {
    pub(super) fn under(monitor: &Arc<Mutex<Arc<Self>>>) -> Self {
        Self { monitor: Arc::downgrade(monitor), ..Self::default() }
    }

    pub(super) fn stop(&self, why: Error) {
        self.ending.get_or_init(|| why);
        self.cancellation.notify_waiters();
    }

    /// That of this thread's statement. On any other thread, one that nobody looks at.
    pub fn current() -> Arc<Self> {
        CURRENT.with_borrow(Clone::clone).unwrap_or_default()
    }

    /// The last chance to cancel this thread's statement, before it changes anything.
    pub fn last_check() -> Result<()> {
        CURRENT.take().map_or(Ok(()), |tracker| tracker.check())
    }

    pub fn on_this_thread<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        let outer = CURRENT.replace(Some(self.clone()));
        let result = work();
        CURRENT.set(outer);
        result
    }

    pub fn take_the_monitor(self: &Arc<Self>) {
        if let Some(latest) = self.monitor.upgrade() {
            *latest.lock().unwrap_or_else(PoisonError::into_inner) = self.clone();
        }
    }

    pub fn check(&self) -> Result<()> {
        self.ending.get().cloned().map_or(Ok(()), Err)
    }

    /// Drops `work` if the statement is cancelled first.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        // It hears of every cancellation from here on, even before it is polled.
        let cancellation = pin!(self.cancellation.notified());
        self.check()?;
        match select(pin!(work), cancellation).await {
            Either::Left((done, _)) => Ok(done),
            Either::Right(_) => Err(self.ending.get().cloned().unwrap_or_else(cancelled)),
        }
    }

    /// Adds files of these sizes to the totals.
    pub fn will_read(&self, sizes: impl IntoIterator<Item = u64>) {
        let mut progress = self.progress();
        for size in sizes {
            progress.total_files += 1;
            progress.total_bytes += size;
        }
    }

    /// A range of a file need not be read after all.
    pub fn pass_over(self: &Arc<Self>, range: &Range<u64>) {
        drop(Meter::new(self, range));
    }

    pub(super) fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the statement was cancelled")
}
