//! Which zone and calendar a file's dates and times are in, by what its footer says of its writer.

use osmia_types::Result;
use parquet::file::metadata::FileMetaData;

use crate::columnar::times::{Era, Zone, zone};

#[derive(Clone, Copy)]
pub(super) struct Eras {
    /// Of dates, and of 64-bit instants.
    pub plain: Era,
    pub int96: Era,
}

impl Eras {
    pub fn of(about: &FileMetaData) -> Result<Self> {
        let pairs = about.key_value_metadata().map_or(&[][..], Vec::as_slice);
        let has = |key: &str| pairs.iter().any(|pair| pair.key == key);
        let value = |key: &str| pairs.iter().find(|pair| pair.key == key)?.value.as_deref();
        let era = |is_old: bool| Era { zone: Zone::Session, is_julian: is_old, has_old_offsets: is_old };
        // Hive's own test. Impala, pyarrow and others store an INT96 as the clock showed it.
        if !about.created_by().is_some_and(|writer| writer.starts_with("parquet-mr")) {
            return Ok(Self { plain: era(false), int96: Era::WALL });
        }
        // osmia's first files don't name their calendar.
        if about.created_by().is_some_and(|writer| writer.starts_with("parquet-mr-osmia")) {
            return Ok(Self { plain: era(false), int96: era(false) });
        }
        if has("org.apache.spark.sql.parquet.row.metadata") {
            // Before 2.4 it gave no version.
            let version = value("org.apache.spark.version").unwrap_or_default();
            let plain = era(version < "3.0" || has("org.apache.spark.legacyDateTime"));
            return Ok(Self { plain, int96: era(version < "3.1" || has("org.apache.spark.legacyINT96")) });
        }
        let is_hives = about.schema_descr().name() == "hive_schema";
        let plain = era(value("writer.date.proleptic").map_or(is_hives, |is_proleptic| is_proleptic == "false"));
        let own = value("writer.time.zone").map(zone).transpose()?;
        let int96 = match value("writer.zone.conversion.legacy") {
            Some(is_legacy) => era(is_legacy == "true"),
            // Hive 3.1.2 began to note its zone, and had the newer offsets with the older calendar.
            None => Era { has_old_offsets: own.is_none(), ..era(true) },
        };
        Ok(Self { plain, int96: Era { zone: own.map_or(Zone::Session, Zone::Writer), ..int96 } })
    }
}
