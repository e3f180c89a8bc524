//! What clients and tasks say to the scheduler.

use std::cell::RefCell;
use std::io::Read;

use arrow::datatypes::{Schema, SchemaRef};
use arrow::ipc::reader::StreamReader;
use arrow::ipc::writer::StreamWriter;
use ballista_core::serde::protobuf::PartitionLocation;
use osmia_types::Result;
use prost::Message;
use zstd::zstd_safe::{CCtx, DCtx, ResetDirective, compress_bound, get_error_name};

use crate::error::failed;

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A job's list of files is one message.
pub(crate) const LARGEST_MESSAGE: usize = 1 << 30;

pub(crate) const SERVICE: &str = "osmia.Desk";
/// Nothing to a [`Hello`].
pub(crate) const HELLO: &str = "/osmia.Desk/Hello";
/// A [`Job`] to how it [`Ended`]. The job is cancelled if its caller hangs up.
pub(crate) const RUN: &str = "/osmia.Desk/Run";
/// A job's handle to the [`Reading`] of its finished tasks.
pub(crate) const PROGRESS: &str = "/osmia.Desk/Progress";
/// Ballista's name for a job whose rows have been fetched, to nothing.
pub(crate) const CLEAN: &str = "/osmia.Desk/Clean";
/// A job's name to its recipe.
pub(crate) const RECIPE: &str = "/osmia.Desk/Recipe";
/// A job's name to whether it is still wanted.
pub(crate) const IS_WANTED: &str = "/osmia.Desk/IsWanted";
/// A [`Note`] to nothing.
pub(crate) const NOTE: &str = "/osmia.Desk/Note";

/// Every version must be able to read this.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Hello {
    #[prost(string, tag = "1")]
    pub version: String,
    #[prost(uint64, tag = "2")]
    pub slots: u64,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Job {
    #[prost(bytes = "vec", tag = "1")]
    pub recipe: Vec<u8>,
    /// Each after its inputs.
    #[prost(message, repeated, tag = "2")]
    pub stages: Vec<Stage>,
    /// The client picks it at random, since it never learns the job's name.
    #[prost(uint64, tag = "3")]
    pub handle: u64,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Stage {
    #[prost(bytes = "vec", tag = "1")]
    pub schema: Vec<u8>,
    #[prost(bytes = "vec", repeated, tag = "2")]
    pub tickets: Vec<Vec<u8>>,
    #[prost(message, repeated, tag = "3")]
    pub inputs: Vec<Input>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Input {
    #[prost(uint64, tag = "1")]
    pub stage: u64,
    #[prost(uint64, repeated, tag = "2")]
    pub keys: Vec<u64>,
    #[prost(uint64, tag = "3")]
    pub partitions: u64,
    #[prost(bool, tag = "4")]
    pub is_aligned: bool,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Ended {
    #[prost(string, optional, tag = "1")]
    pub failure: Option<String>,
    #[prost(string, tag = "2")]
    pub ballista_job: String,
    #[prost(message, repeated, tag = "3")]
    pub locations: Vec<PartitionLocation>,
    #[prost(message, repeated, tag = "4")]
    pub notes: Vec<Note>,
    /// A task gave a second note.
    #[prost(bool, tag = "5")]
    pub has_reruns: bool,
}

/// What a task has to say besides its rows. If the task runs again, the new note replaces the old.
#[derive(Clone, PartialEq, Message)]
pub(crate) struct Note {
    #[prost(string, tag = "1")]
    pub job: String,
    #[prost(uint64, tag = "2")]
    pub stage: u64,
    #[prost(uint64, tag = "3")]
    pub task: u64,
    #[prost(bytes = "vec", optional, tag = "4")]
    pub text: Option<Vec<u8>>,
    #[prost(message, optional, tag = "5")]
    pub read: Option<Reading>,
}

/// How much of their tables some tasks have read, as in [`osmia_tables::monitor::Progress`].
#[derive(Clone, Copy, PartialEq, Message)]
pub(crate) struct Reading {
    #[prost(uint64, tag = "1")]
    pub files: u64,
    #[prost(uint64, tag = "2")]
    pub bytes: u64,
    #[prost(uint64, tag = "3")]
    pub skipped_bytes: u64,
}

impl Reading {
    pub fn total<'n>(notes: impl IntoIterator<Item = &'n Note>) -> Self {
        notes.into_iter().filter_map(|note| note.read).fold(Self::default(), |sum, read| Self {
            files: sum.files + read.files,
            bytes: sum.bytes + read.bytes,
            skipped_bytes: sum.skipped_bytes + read.skipped_bytes,
        })
    }
}

thread_local! {
    /// Making either takes longer than a task's ticket does.
    static ZSTD: RefCell<(CCtx<'static>, DCtx<'static>)> = RefCell::new((CCtx::create(), DCtx::create()));
}

pub(crate) fn compress(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut compressed = Vec::with_capacity(compress_bound(bytes.len()));
    let done = ZSTD.with_borrow_mut(|(context, _)| context.compress(&mut compressed, bytes, 1));
    done.map_err(|code| failed("cannot compress a plan", get_error_name(code)))?;
    Ok(compressed.as_slice().to_vec())
}

pub(crate) fn decompress(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut plain = Vec::new();
    let done = ZSTD.with_borrow_mut(|(_, context)| {
        let _ = context.reset(ResetDirective::SessionOnly);
        zstd::Decoder::with_context(bytes, context).read_to_end(&mut plain)
    });
    done.map(|_| plain).map_err(|error| failed("cannot decompress a plan", error))
}

pub(crate) fn schema_bytes(schema: &Schema) -> Result<Vec<u8>> {
    Ok(StreamWriter::try_new(Vec::new(), schema)?.into_inner()?)
}

pub(crate) fn schema_of(bytes: &[u8]) -> Result<SchemaRef> {
    Ok(StreamReader::try_new(bytes, None)?.schema())
}

/// Ballista passes on a task's failure as text, quoted several times over. Hexadecimal comes through that unchanged.
const FAILURE_MARK: &str = "osmia-failure-";

pub(crate) fn failure_text(bytes: &[u8]) -> String {
    [FAILURE_MARK.to_owned()].into_iter().chain(bytes.iter().map(|byte| format!("{byte:02x}"))).collect()
}

/// `None` if the failure is the cluster's and not the statement's.
pub(crate) fn failure_in(text: &str) -> Option<Vec<u8>> {
    let digits: Vec<_> = text.split_once(FAILURE_MARK)?.1.chars().map_while(|digit| digit.to_digit(16)).collect();
    Some(digits.chunks(2).map(|pair| pair.iter().fold(0, |byte, digit| byte * 16 + digit) as u8).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_survives_quoting() {
        let bytes = b"\"a\\\n\xff\0";
        let quoted = format!("Job failed: {:?}", format!("{:?}", Some(failure_text(bytes))));
        assert_eq!(failure_in(&quoted).unwrap(), bytes);
        assert_eq!(failure_in("connection refused"), None);
    }
}
