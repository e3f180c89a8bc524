//! The built-in formats. They are registered as any other is.

mod classes;
mod conform;
mod containers;
pub(crate) mod detection;
pub(crate) mod diagnosis;
pub(crate) mod orc;
pub(crate) mod parquet;
pub(crate) mod protobuf;
pub(crate) mod record;
pub(crate) mod record_file;
mod record_output;
mod record_rejects;
mod record_scan;
mod rejects;
mod serdes;

use osmia_types::did_you_mean;

pub(crate) use classes::{COLUMNAR, HIVE_JSON, OPEN_CSV, complete_storage};

use crate::handler::Registry;
use crate::{Error, ErrorKind, Result};

/// Properties that are osmia's own, so that a near miss is a mistake.
const OWN_PROPERTIES: [&str; 11] = [
    "proto.file",
    "proto.message",
    "proto.include",
    "proto.class",
    "proto.maptypes",
    "framing",
    "framing.allow.zeros",
    "codec",
    "on.error",
    "files.exclude",
    "discover.partitions",
];

pub(crate) fn built_in() -> Registry {
    let mut registry = Registry::default();
    containers::register(&mut registry);
    protobuf::register(&mut registry);
    serdes::register(&mut registry);
    registry
}

fn write_failure(error: &std::io::Error) -> Error {
    Error::new(ErrorKind::Storage, error.to_string())
}

pub(crate) fn is_own_property(key: &str) -> bool {
    OWN_PROPERTIES.contains(&key)
}

pub(crate) fn check_property_names<'a>(keys: impl IntoIterator<Item = &'a String>) -> Result<()> {
    for key in keys.into_iter().filter(|key| !is_own_property(key)) {
        let near = did_you_mean(key.trim().trim_start_matches("osmia."), OWN_PROPERTIES);
        if !near.is_empty() {
            return Err(format!("unknown property '{key}'{near}").into());
        }
        if key.starts_with("proto.") {
            return Err(
                format!("unknown property '{key}'; there are proto.file, proto.message and proto.include").into()
            );
        }
    }
    Ok(())
}
