//! The scheduler, the executor and their client. Internal to osmia: programs use `osmia::cluster`.
//!
//! The engine cuts a query into stages and runs their tasks (`osmia_engine::distributed`). Ballista places the tasks, moves
//! rows between them, and runs again what a lost executor had done. It sees each stage as one closed node (`stage`), so
//! it rewrites nothing. Clients and tasks reach the scheduler through a service of our own (`protocol`, `job_service`).

mod address;
mod client;
mod codec;
mod error;
mod executor;
mod inputs;
mod job_service;
mod protocol;
mod rpc;
mod scheduler;
mod slots;
mod stage;
mod statuses;
mod task;
mod threads;

pub use address::Exposure;
pub use client::connect;
pub use executor::Executor;
pub use scheduler::Scheduler;
