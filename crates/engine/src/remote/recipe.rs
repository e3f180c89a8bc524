//! All that an executor needs to know of a statement, but for its files. It holds no credentials.

use std::sync::Arc;

use arrow::datatypes::{DataType, Schema, TimeUnit};
use osmia_catalog::{Catalog, Properties, Storage};
use osmia_functions::Context;
use osmia_types::{Clock, Column};
use serde::{Deserialize, Serialize};

use super::bug;
use super::compiled::{Compiled, Encoded};
use super::plan::{Mode, Planned};
use crate::handler::Registry;
use crate::planner::{Transcript, View};
use crate::scan::portable::{ScanRecipe, Split};
use crate::scan::{Folders, Scannable};
use crate::settings::{Settings, names_a_secret};
use crate::write::sink::{Destination, Feed};
use crate::write::{Disk, Staging};
use crate::{Result, StorageHandler, Table};

#[derive(Serialize, Deserialize)]
pub(super) struct Recipe {
    /// With its variables filled in, and without its comments and lists of properties.
    pub text: String,
    pub mode: Mode,
    pub scans: Vec<ScanRecipe>,
    pub fingerprint: String,
    /// Those of the subqueries that have run. The job is the next subquery, or else the query itself.
    pub values: Vec<Vec<u8>>,
    pub sink: Option<SinkRecipe>,
    settings: Properties,
    zone: String,
    is_in_micros: bool,
    now: i64,
    database: String,
    user: Option<String>,
    is_printed: bool,
    views: Vec<View>,
    tables: Vec<InputRecipe>,
}

/// What is one task's own.
#[derive(Serialize, Deserialize)]
pub(super) struct Ticket {
    pub task: usize,
    /// By scan and partition.
    pub splits: Vec<((usize, usize), Vec<Split>)>,
}

#[derive(Serialize, Deserialize)]
struct TableRecipe {
    name: String,
    location: String,
    columns: Vec<Column>,
    properties: Properties,
    storage: Storage,
    schemas: Encoded,
}

#[derive(Serialize, Deserialize)]
struct InputRecipe {
    table: TableRecipe,
    partition_columns: Vec<Column>,
    /// If its partitions may have formats of their own.
    definition: Option<osmia_catalog::Table>,
    is_rejects: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct SinkRecipe {
    table: TableRecipe,
    staging: Staging,
    columns: Vec<Feed>,
    dynamic: Vec<Feed>,
}

/// An executor's side of a session.
pub(super) struct Equipment {
    pub registry: Arc<Registry>,
    /// It is never opened.
    pub catalog: Arc<dyn Catalog>,
}

impl Recipe {
    pub fn new(text: &str, transcript: &Transcript, mode: Mode, planned: &Planned) -> Result<Self> {
        let Transcript { context, settings, is_printed, views, tables } = transcript;
        let DataType::Timestamp(unit, Some(zone)) = context.clock.data_type() else {
            return Err(bug("the clock has no zone"));
        };
        let mut settings = settings.values.clone();
        // Ours may have a Java class's name in theirs, such as KeyValueTextInputFormat.
        settings.retain(|key, _| !is_secret(key) || key.starts_with("osmia.") && !is_store_secret(key));
        let mut views = views.clone();
        views.iter_mut().for_each(|view| without_credentials(&mut view.definition.properties));
        Ok(Self {
            text: osmia_hiveql::without_properties(text)?,
            mode,
            scans: planned.scans.iter().map(|scan| scan.recipe.clone()).collect(),
            fingerprint: planned.fingerprint.clone(),
            values: Vec::new(),
            sink: None,
            settings,
            zone: zone.to_string(),
            is_in_micros: unit == TimeUnit::Microsecond,
            now: context.now,
            database: context.database.clone(),
            user: context.user.clone(),
            is_printed: *is_printed,
            views,
            tables: tables.iter().map(|table| InputRecipe::of(table)).collect(),
        })
    }

    pub fn transcript(&self, equipment: &Equipment) -> Result<Transcript> {
        let clock = Clock::new(&self.zone, self.is_in_micros).ok_or_else(|| bug("the time zone is unknown"))?;
        let settings = Settings { values: self.settings.clone(), ..Settings::default() };
        let context = Context { clock, now: self.now, database: self.database.clone(), user: self.user.clone() };
        let views = self.views.clone();
        let mut transcript = Transcript { context, settings, is_printed: self.is_printed, views, tables: Vec::new() };
        for input in &self.tables {
            let table = input.open(&transcript, equipment)?;
            transcript.tables.push(Arc::new(table));
        }
        Ok(transcript)
    }
}

impl TableRecipe {
    fn of(table: &Table) -> Self {
        let (mut properties, mut storage) = (table.properties.clone(), table.storage.clone());
        without_credentials(&mut properties);
        storage.serde_properties.clear();
        let (name, location, columns) = (table.name.clone(), table.location.clone(), table.columns.clone());
        Self { name, location, columns, properties, storage, schemas: table.schemas.encode() }
    }

    fn open(&self, transcript: &Transcript, equipment: &Equipment) -> Result<(Table, Arc<dyn StorageHandler>)> {
        let table = Table {
            name: self.name.clone(),
            location: self.location.clone(),
            columns: self.columns.clone(),
            properties: self.properties.clone(),
            serde_class: self.storage.serde.clone(),
            storage: self.storage.clone(),
            schemas: Compiled::decode(&self.schemas)?,
            is_new: false,
            settings: Arc::new(transcript.settings.clone()),
            clock: transcript.context.clock.clone(),
            registry: equipment.registry.clone(),
        };
        let handler = equipment.registry.handler(&table, &self.storage)?;
        Ok((table, handler))
    }
}

impl InputRecipe {
    fn of(scannable: &Scannable) -> Self {
        let mut definition = match &scannable.folders {
            Folders::Partitioned { definition, .. } => Some(osmia_catalog::Table::clone(definition)),
            _ => None,
        };
        if let Some(definition) = &mut definition {
            without_credentials(&mut definition.properties);
            without_credentials(&mut definition.storage.serde_properties);
        }
        let (table, partition_columns) = (TableRecipe::of(&scannable.table), scannable.partition_columns.clone());
        Self { table, partition_columns, definition, is_rejects: scannable.is_rejects }
    }

    fn open(&self, transcript: &Transcript, equipment: &Equipment) -> Result<Scannable> {
        let (table, handler) = self.table.open(transcript, equipment)?;
        let folders = self.definition.clone().map_or(Folders::Whole, |definition| Folders::Partitioned {
            catalog: equipment.catalog.clone(),
            definition: Box::new(definition),
            discover: false,
        });
        let (format, partition_columns) = (handler.input_format(&table)?, self.partition_columns.clone());
        let scannable =
            Scannable { table, format, partition_columns, folders, is_rejects: false, report: Arc::default() };
        if self.is_rejects { scannable.into_rejects() } else { Ok(scannable) }
    }
}

impl SinkRecipe {
    pub fn of(table: &Table, destination: &Destination) -> Self {
        let Destination { staging, columns, dynamic, .. } = destination;
        Self {
            table: TableRecipe::of(table),
            staging: staging.clone(),
            columns: columns.clone(),
            dynamic: dynamic.clone(),
        }
    }

    pub fn open(&self, transcript: &Transcript, equipment: &Equipment) -> Result<Destination> {
        let (table, handler) = self.table.open(transcript, equipment)?;
        let fields: Vec<_> = self.columns.iter().map(|(column, _)| column.to_arrow(&table.clock)).collect();
        Ok(Destination {
            staging: self.staging.clone(),
            disk: Disk::default().on(table.settings.stores()),
            format: handler.output_format(&table)?,
            columns: self.columns.clone(),
            dynamic: self.dynamic.clone(),
            schema: Arc::new(Schema::new(fields)),
            clock: table.clock.clone(),
            file_size: transcript.settings.file_size(),
        })
    }
}

/// A table's properties may hold a store's settings. Its others, such as `mapkey.delim`, decide how it is read.
pub(crate) fn without_credentials(properties: &mut Properties) {
    properties.retain(|key, _| !is_store_secret(key));
}

/// Also behind a prefix, such as `spark.hadoop.` or `osmia.table.t.`.
fn is_store_secret(key: &str) -> bool {
    is_secret(key) && key.split('.').any(|part| part.eq_ignore_ascii_case("fs"))
}

/// Such a setting stays on the client. That costs less than hiding one from its user, so any `key` counts.
fn is_secret(key: &str) -> bool {
    names_a_secret(key) || key.to_ascii_lowercase().contains("key")
}
