//! Lets other tasks run between a stream's batches.

use std::task::Poll;

use futures::{Stream, StreamExt, stream};

/// Before each item, its task goes to the back of the thread's queue.
///
/// Tokio keeps a task that has just been woken for the thread that woke it, where no idle thread can take it. So without
/// this, two partitions often share one thread. It also lets a task that never waits be aborted.
pub(crate) fn in_turns<S: Stream + Unpin>(mut items: S) -> impl Stream<Item = S::Item> + Unpin {
    let mut has_waited = false;
    stream::poll_fn(move |context| {
        if !std::mem::replace(&mut has_waited, true) {
            context.waker().wake_by_ref();
            return Poll::Pending;
        }
        let next = items.poll_next_unpin(context);
        has_waited = next.is_pending();
        next
    })
}
