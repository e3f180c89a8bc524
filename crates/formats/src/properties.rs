//! The names of osmia's own table properties.

use osmia_types::{Result, did_you_mean};

/// Properties that are osmia's own, so that a near miss is a mistake.
pub const OWN_PROPERTIES: [&str; 18] = [
    "proto.file",
    "proto.message",
    "proto.include",
    "proto.literal",
    "proto.oneof.columns",
    "proto.class",
    "proto.maptypes",
    "framing",
    "framing.allow.zeros",
    "framing.separator",
    "framing.tombstones",
    "record.header",
    "record.codec",
    "codec",
    "on.error",
    "on.error.limit",
    "files.exclude",
    "discover.partitions",
];

pub fn is_own_property(key: &str) -> bool {
    OWN_PROPERTIES.contains(&key)
}

pub fn check_property_names<'a>(keys: impl IntoIterator<Item = &'a String>) -> Result<()> {
    for key in keys.into_iter().filter(|key| !is_own_property(key)) {
        let near = did_you_mean(key.trim().trim_start_matches("osmia."), OWN_PROPERTIES);
        if !near.is_empty() {
            return Err(format!("unknown property '{key}'{near}").into());
        }
        if key.starts_with("proto.") {
            let known = OWN_PROPERTIES[..5].join(", ");
            return Err(format!("unknown property '{key}'; there are {known}").into());
        }
    }
    Ok(())
}
