//! Runs one file's jobs on several threads.

use std::sync::{Arc, Mutex};

use futures::future::ready;
use futures::{Stream, StreamExt, stream};
use osmia_types::Result;
use tokio::sync::{mpsc, oneshot};

use crate::error::bug;

/// The results, in the jobs' order. Each thread takes its next job itself, so none has to be woken for it. They keep
/// only a little ahead of the stream, and stop when it is dropped.
pub(super) fn on_threads<J, T: Send + 'static>(
    jobs: impl Iterator<Item = J> + Send + 'static,
    threads: usize,
    work: impl Fn(J) -> T + Clone + Send + 'static,
) -> impl Stream<Item = Result<T>> + Send {
    let (jobs, (order, mut results)) = (Arc::new(Mutex::new(jobs.fuse())), mpsc::channel(2 * threads));
    for _ in 0..threads {
        let (jobs, order, work) = (jobs.clone(), order.clone(), work.clone());
        let next = move || {
            let (mut jobs, (result, awaited)) = (jobs.lock().ok()?, oneshot::channel());
            order.blocking_send(awaited).ok()?;
            Some((jobs.next(), result))
        };
        tokio::task::spawn_blocking(move || {
            while let Some((job, result)) = next() {
                let is_end = job.is_none();
                if result.send(job.map(&work)).is_err() || is_end {
                    return;
                }
            }
        });
    }
    // Only its own mark ends it, so that no thread's failure can pass for the end.
    let awaited = stream::poll_fn(move |context| results.poll_recv(context)).then(|awaited| awaited);
    let failed = || Err(bug("a thread that was reading a file has stopped"));
    let done = awaited.map(move |done| done.or_else(|_| failed())).chain(stream::once(async move { failed() }));
    done.map(Result::transpose).take_while(|done| ready(done.is_some())).filter_map(ready)
}
