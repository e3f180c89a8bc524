//! How far a statement has come, and stopping it from another thread.
//!
//! A statement is planned, and its files are listed, on one thread, which knows the statement's [`Watch`]. Whatever
//! runs on other threads takes that with it.

use std::cell::RefCell;
use std::pin::pin;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use futures::future::{Either, select};
use tokio::sync::Notify;

use crate::{Error, ErrorKind, Result};

thread_local! {
    static CURRENT: RefCell<Option<Arc<Watch>>> = const { RefCell::new(None) };
}

/// Follows a session from any thread. It concerns the statement that was last started, or last asked for rows.
#[derive(Debug, Clone, Default)]
pub struct Monitor(Arc<Mutex<Arc<Watch>>>);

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

impl Monitor {
    /// The statement ends with [`ErrorKind::Cancelled`], and the session stays usable. A write changes nothing, unless
    /// it has begun to commit: then it succeeds.
    pub fn cancel(&self) {
        let watch = self.latest();
        watch.is_cancelled.store(true, SeqCst);
        watch.cancellation.notify_waiters();
    }

    pub fn progress(&self) -> Progress {
        *self.latest().progress()
    }

    /// Follows `work`, which runs on this thread, as a new statement.
    #[doc(hidden)]
    pub fn follow<T>(&self, work: impl FnOnce() -> T) -> T {
        self.begin().on_this_thread(work)
    }

    pub(crate) fn begin(&self) -> Arc<Watch> {
        let watch = Arc::new(Watch { monitor: Arc::downgrade(&self.0), ..Watch::default() });
        watch.take_the_monitor();
        watch
    }

    fn latest(&self) -> Arc<Watch> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// One statement's side of a [`Monitor`].
#[derive(Debug, Default)]
pub(crate) struct Watch {
    monitor: Weak<Mutex<Arc<Watch>>>,
    is_cancelled: AtomicBool,
    cancellation: Notify,
    progress: Mutex<Progress>,
}

impl Watch {
    /// That of this thread's statement. On any other thread, one that nobody looks at.
    pub fn current() -> Arc<Self> {
        CURRENT.with_borrow(Clone::clone).unwrap_or_default()
    }

    /// The last chance to cancel this thread's statement, before it changes anything.
    pub fn last_check() -> Result<()> {
        CURRENT.take().map_or(Ok(()), |watch| watch.check())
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
        if self.is_cancelled.load(SeqCst) { Err(cancelled()) } else { Ok(()) }
    }

    /// Drops `work` if the statement is cancelled first.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        // It hears of every cancellation from here on, even before it is polled.
        let cancellation = pin!(self.cancellation.notified());
        self.check()?;
        match select(pin!(work), cancellation).await {
            Either::Left((done, _)) => Ok(done),
            Either::Right(_) => Err(cancelled()),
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

    /// Counts the reading of one range of a file.
    pub fn meter(self: &Arc<Self>, range: &std::ops::Range<u64>) -> Meter {
        self.progress().files += u64::from(range.start == 0);
        Meter { watch: self.clone(), unread: AtomicU64::new(range.end.saturating_sub(range.start)) }
    }

    /// Counts a job on a cluster. A statement's jobs run one at a time.
    pub fn tally(self: &Arc<Self>) -> Tally {
        Tally { watch: self.clone(), before: *self.progress() }
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "the statement was cancelled")
}

/// It is told of each read from a file, so it costs nothing for a row.
#[derive(Debug)]
pub(crate) struct Meter {
    watch: Arc<Watch>,
    unread: AtomicU64,
}

impl Meter {
    /// Fails once the statement is cancelled. Headers are read twice, so no more counts than the range holds.
    pub fn count(&self, bytes: usize) -> Result<()> {
        let mut progress = self.watch.progress();
        let new = self.unread.load(Relaxed).min(bytes as u64);
        self.unread.fetch_sub(new, Relaxed);
        progress.bytes += new;
        self.watch.check()
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.watch.progress().skipped_bytes += self.unread.load(Relaxed);
    }
}

/// It is told what a job's tasks have read on other machines.
#[derive(Debug, Clone)]
pub struct Tally {
    watch: Arc<Watch>,
    before: Progress,
}

impl Tally {
    /// These replace the job's earlier counts, so a job that runs again counts once.
    pub fn set(&self, files: u64, bytes: u64, skipped_bytes: u64) {
        let mut progress = self.watch.progress();
        progress.files = self.before.files + files;
        progress.bytes = self.before.bytes + bytes;
        progress.skipped_bytes = self.before.skipped_bytes + skipped_bytes;
    }
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;

    use super::*;

    #[test]
    fn a_cancellation_ends_a_wait_and_spares_the_next_statement() {
        let monitor = Monitor::default();
        let endless = async {
            monitor.cancel();
            std::future::pending::<()>().await;
        };
        assert_eq!(block_on(monitor.begin().unless_cancelled(endless)).unwrap_err().kind(), ErrorKind::Cancelled);
        assert!(monitor.begin().check().is_ok());
    }

    #[test]
    fn nothing_is_cancelled_after_the_last_check() {
        let monitor = Monitor::default();
        monitor.follow(|| {
            Watch::last_check().unwrap();
            monitor.cancel();
            assert!(Watch::current().check().is_ok());
        });
    }

    #[test]
    fn each_byte_counts_once() {
        let monitor = Monitor::default();
        let watch = monitor.begin();
        watch.will_read([100]);
        watch.meter(&(0..60)).count(70).unwrap();
        watch.meter(&(60..100)).count(10).unwrap();
        let expected = Progress { files: 1, total_files: 1, bytes: 70, skipped_bytes: 30, total_bytes: 100 };
        assert_eq!(monitor.progress(), expected);
    }
}
