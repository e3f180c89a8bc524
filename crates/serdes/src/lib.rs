//! Records to Arrow columns. Internal to osmia.
//!
//! A [`SerDe`] knows a table's columns. For each scan it makes one [`Decoder`] for the columns that the query reads,
//! and that turns blocks of records into arrays, on any number of threads.

pub mod hive;
pub mod maps;
pub mod protobuf;
mod serde;
mod wide;

pub use serde::{Decoder, Encoder, Located, RecordError, SerDe, StagedDecoder, Warnings};
