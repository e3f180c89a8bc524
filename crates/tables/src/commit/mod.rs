//! Writing a table's folder so that a crash or a second writer can't spoil it: stage, sync, commit once.
//!
//! All state lies in the folder itself, under `_osmia` (see `log`), so every catalog and `protobuf(…)` agree on it.
//! `transaction` is the writers' side of the protocol, with `recovery` for all that follows a commit, and `snapshot` is
//! the readers'. `sink` turns rows into staged files. `trash` keeps what a commit removes, `partitions` and
//! `creation` have the catalog follow it, `rights` says who may see its files, and `late` deals with S3's copies.

pub mod creation;
mod disk;
mod late;
pub mod log;
pub mod overflow;
pub mod partitions;
mod preparation;
mod recovery;
pub(crate) mod rights;
pub mod sink;
pub mod snapshot;
mod staging;
mod transaction;
pub mod trash;

pub use disk::Disk;
pub use log::json;
pub(crate) use log::read_json;
pub use preparation::{Changes, StagedFile};
pub use recovery::recover;
pub use staging::{Staging, new_id};
pub use transaction::Transaction;
