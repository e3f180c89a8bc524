//! How far a statement has come, and stopping it from another thread.

mod meter;
mod tracker;

use std::sync::{Arc, Mutex, PoisonError};

pub use meter::JobProgress;
pub(crate) use meter::Meter;
pub use tracker::{Progress, Tracker};

/// Follows a session from any thread. It concerns the statement that was last started, or last asked for rows.
#[derive(Debug, Clone, Default)]
pub struct Monitor(Arc<Mutex<Arc<Tracker>>>);

impl Monitor {
    /// The statement ends with [`Cancelled`](osmia_types::ErrorKind::Cancelled), and the session stays usable. A write changes nothing, unless
    /// it has begun to commit: then it succeeds.
    pub fn cancel(&self) {
        self.latest().stop(tracker::cancelled());
    }

    /// The same, with another error.
    #[doc(hidden)]
    pub fn fail(&self, error: osmia_types::Error) {
        self.latest().stop(error);
    }

    pub fn progress(&self) -> Progress {
        *self.latest().progress()
    }

    /// Follows `work`, which runs on this thread, as a new statement.
    #[doc(hidden)]
    pub fn follow<T>(&self, work: impl FnOnce() -> T) -> T {
        self.begin().on_this_thread(work)
    }

    #[doc(hidden)]
    pub fn begin(&self) -> Arc<Tracker> {
        let tracker = Arc::new(Tracker::under(&self.0));
        tracker.take_the_monitor();
        tracker
    }

    fn latest(&self) -> Arc<Tracker> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;
    use osmia_types::ErrorKind;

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
            Tracker::last_check().unwrap();
            monitor.cancel();
            assert!(Tracker::current().check().is_ok());
        });
    }

    #[test]
    fn each_byte_counts_once() {
        let monitor = Monitor::default();
        let tracker = monitor.begin();
        tracker.will_read([100]);
        Meter::new(&tracker, &(0..60)).count(70).unwrap();
        Meter::new(&tracker, &(60..100)).count(10).unwrap();
        let expected = Progress { files: 1, total_files: 1, bytes: 70, skipped_bytes: 30, total_bytes: 100 };
        assert_eq!(monitor.progress(), expected);
    }
}
