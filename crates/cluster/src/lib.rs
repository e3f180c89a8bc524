//! The scheduler, the executor and their client. Internal to osmia: programs use `osmia::cluster`.
//!
//! The engine cuts a query into stages and runs their tasks (`osmia_engine::remote`). Ballista places the tasks, moves
//! rows between them, and runs again what a lost executor had done. It sees each stage as one closed node (`stage`), so
//! it rewrites nothing. Clients and tasks reach the scheduler through a service of our own (`protocol`, `desk`).

mod address;
mod client;
mod codec;
mod desk;
mod executor;
mod protocol;
mod rpc;
mod scheduler;
mod slots;
mod stage;
mod task;

use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

use osmia_engine::{Error, ErrorKind, Result, WORKER_STACK};
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::signal::unix::{SignalKind, signal};

pub use address::Exposure;
pub use client::connect;
pub use executor::Executor;
pub use scheduler::Scheduler;

/// A runtime that doesn't wait for its threads when it is dropped, which would panic in a caller's own async code.
struct Threads {
    runtime: Option<Runtime>,
    handle: Handle,
}

impl Threads {
    fn start(count: usize) -> Result<Self> {
        let runtime =
            Builder::new_multi_thread().worker_threads(count).thread_stack_size(WORKER_STACK).enable_all().build();
        let runtime = runtime.map_err(|error| trouble("cannot start threads", error))?;
        Ok(Self { handle: runtime.handle().clone(), runtime: Some(runtime) })
    }

    /// Starts at once. Dropping the future stops the work.
    fn run<T: Send + 'static, F: Future<Output = T> + Send + 'static>(
        &self,
        work: F,
    ) -> impl Future<Output = Result<T>> + Send + use<T, F> {
        let mut running = tokio::task::JoinSet::new();
        running.spawn_on(work, &self.handle);
        async move {
            let done = running.join_next().await.and_then(|done| done.ok());
            done.ok_or_else(|| Error::new(ErrorKind::Internal, "a bug in osmia stopped the query"))
        }
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

/// Ends on SIGTERM or SIGINT, counting from this call.
fn stop_signal() -> Result<impl Future<Output = ()> + Send> {
    let listen = |kind| signal(kind).map_err(|error| trouble("cannot listen for signals", error));
    let (mut terminate, mut interrupt) = (listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

fn trouble(what: impl Display, cause: impl Display) -> Error {
    Error::new(ErrorKind::Storage, format!("{what}: {cause}"))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
