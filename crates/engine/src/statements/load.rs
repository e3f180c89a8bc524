//! Runs a query into a table's folder, and commits the result.

use std::sync::Arc;

use arrow::datatypes::Schema;
use osmia_catalog::PartitionStorage;
use osmia_formats::report::plural;
use osmia_hiveql::SqlError;
use osmia_hiveql::ast::Name;
use osmia_tables::commit::partitions::carry_out;
use osmia_tables::commit::sink::{ColumnMapping, Destination};
use osmia_tables::commit::{Changes, Transaction, recover};
use osmia_tables::monitor::Tracker;
use osmia_tables::store;
use osmia_types::cast::exact::convertible;
use osmia_types::{Column, Result, did_you_mean};

use super::overwrite::overlaps;
use super::target::Target;
use super::{Definition, Execution, is_true};
use crate::planner::PlannedQuery;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mode {
    Append,
    /// Of the partitions that get rows, or of the one that the statement names.
    Overwrite,
    /// Does nothing if the partition has appeared meanwhile.
    OverwriteIfNew,
    /// The folder must hold no data. The query's columns are matched by name.
    Create,
}

pub(super) struct Load<'a> {
    pub table: &'a Definition,
    /// For each partition column, its value unless that comes from the query.
    pub given: Vec<Option<String>>,
    /// The columns that the query fills; empty for all.
    pub named: &'a [Name],
    pub mode: Mode,
    /// That of the partition which is appended to, if it has its own.
    pub storage: Option<Arc<PartitionStorage>>,
    /// The table is in the catalog, where its new partitions then belong.
    pub is_registered: bool,
}

impl<'a> Load<'a> {
    pub fn unregistered(table: &'a Definition, mode: Mode) -> Self {
        let given = vec![None; table.partition_columns.len()];
        Self { table, given, named: &[], mode, storage: None, is_registered: false }
    }

    pub fn overwrites(&self) -> bool {
        matches!(self.mode, Mode::Overwrite | Mode::OverwriteIfNew)
    }

    pub fn has_partitions_in_catalog(&self) -> bool {
        self.is_registered && !self.given.is_empty()
    }

    /// The values of all the partition columns, unless `dynamic` has too few for those that are not given.
    pub fn partition_of(&self, dynamic: &[String]) -> Option<Vec<String>> {
        let mut dynamic = dynamic.iter();
        self.given.iter().map(|given| given.as_ref().or_else(|| dynamic.next()).cloned()).collect()
    }
}

impl Execution<'_> {
    pub(super) fn load(&self, load: Load, query: PlannedQuery) -> Result<()> {
        let stored = load.storage.as_ref().map(|own| load.table.stored_as(own));
        let (target, columns) = self.target(stored.as_ref().unwrap_or(load.table))?;
        let dynamic = load.table.partition_columns.iter().zip(&load.given).filter(|(_, given)| given.is_none());
        let width = columns.len();
        let mut columns = mappings(
            columns.into_iter().chain(dynamic.map(|(column, _)| column.column.clone())).collect(),
            &load,
            &query,
        )?;
        let dynamic = columns.split_off(width);
        let schema = Arc::new(Schema::new(
            columns.iter().map(|(column, _)| column.to_arrow(&target.table.clock)).collect::<Vec<_>>(),
        ));

        let root = &load.table.location;
        match load.mode {
            Mode::Append => {}
            Mode::Overwrite | Mode::OverwriteIfNew => self.require_overwritable(root)?,
            Mode::Create => {
                recover(&self.disk(), store::path_of(root), &self.report)?;
                self.creation(load.table, &target)?;
            }
        }
        self.require_mutable(&load, &target)?;
        let transaction = Transaction::begin(root, self.disk(), self.report.clone())?;
        // If the query reads what it replaces, then whatever arrives after this must not be replaced unread.
        let read = (load.overwrites() && query.locations.iter().any(|other| overlaps(other, root)))
            .then(|| transaction.settled(|| target.files([root])))
            .transpose()?;

        let (format, clock, file_size) =
            (target.format.clone(), target.table.clock.clone(), self.settings().file_size());
        let (staging, disk) = (transaction.staging(), self.disk());
        let destination = Arc::new(Destination { staging, disk, format, columns, dynamic, schema, clock, file_size });
        let stage = || self.stage(&query, &target.table, &destination, &transaction);
        let (written, scanned) = if read.is_some() { self.listings.with_scanned(stage) } else { (stage(), [].into()) };
        let written = written?;
        self.report.check_budgets(true)?;
        Tracker::last_check()?;
        let (mut unchecked, mut has_written) = (Some(scanned), true);
        transaction.commit(|| {
            if load.has_partitions_in_catalog() {
                carry_out(&transaction.disk, self.catalog().as_ref(), load.table)?;
            }
            let named = load.partition_of(&[]).filter(|_| load.mode == Mode::OverwriteIfNew);
            has_written = named.map(|values| self.has_partition(load.table, &values)).transpose()? != Some(true);
            if !has_written {
                return Ok(Changes::default());
            }
            self.prepare_load(&load, &written)?;
            let placed = self.place(&load, &target, &written)?;
            let mut changes = Changes::default();
            match load.mode {
                Mode::Append => self.require_mutable(&load, &target)?,
                Mode::Create => changes = self.creation(load.table, &target)?,
                Mode::Overwrite | Mode::OverwriteIfNew => {
                    changes = self.replacement(&load, &target, &placed, read.as_deref())?;
                    // Another attempt removes the same files, or fails.
                    if let Some(scanned) = unchecked.take() {
                        self.require_lossless(&changes.removed, &scanned)?;
                    }
                }
            }
            placed.create_folders(&transaction.disk, root)?;
            Ok(Changes { added: placed.added, partitions: placed.change, ..changes })
        })?;
        if load.is_registered {
            self.follow_commit(load.table)?;
        }
        let (rows, files) = (written.iter().map(|file| file.rows).sum(), written.len() as u64);
        self.report.note(match has_written {
            true => format!("wrote {} in {} to {root}", plural(rows, "row"), plural(files, "file")),
            false => "the partition exists, so nothing was written".to_owned(),
        });
        Ok(())
    }

    /// Hive's guard against a job that is run twice. With dynamic partitions it looks at the whole table.
    fn require_mutable(&self, load: &Load, target: &Target) -> Result<()> {
        if load.mode != Mode::Append || !is_true(load.table, "immutable") {
            return Ok(());
        }
        let folders = match load.partition_of(&[]).filter(|values| !values.is_empty()) {
            Some(values) => {
                let partitions = self.partitions_by_value(load.table)?.remove(&values).unwrap_or_default();
                partitions.into_iter().map(|partition| partition.location).collect()
            }
            None => vec![load.table.location.clone()],
        };
        if target.files(&folders)?.is_empty() {
            return Ok(());
        }
        let name = load.table.qualified_name();
        Err(format!("{name} has 'immutable'='true', so where it has rows it takes only INSERT OVERWRITE").into())
    }
}

/// Pairs the table's columns, and then its dynamic partition columns, with the query's.
fn mappings(columns: Vec<Column>, load: &Load, query: &PlannedQuery) -> Result<Vec<ColumnMapping>> {
    let names = || columns.iter().map(|column| column.name.as_str());
    let order: Vec<&str> = match load.named {
        [] if load.mode == Mode::Create => query.columns.iter().map(|column| column.name.as_str()).collect(),
        [] => names().collect(),
        named => named.iter().map(|name| name.text.as_str()).collect(),
    };
    for (index, name) in load.named.iter().enumerate() {
        if !names().any(|known| known == name.text) || order[..index].contains(&name.text.as_str()) {
            return Err(SqlError::new(
                name.at,
                format!(
                    "unknown or repeated column {}{}",
                    name.text,
                    did_you_mean(&name.text, names().filter(|known| *known != name.text))
                ),
            )
            .into());
        }
    }
    if order.len() != query.columns.len() {
        let (wanted, found) = (plural(order.len() as u64, "column"), query.columns.len());
        return Err(format!(
            "{} takes {wanted} ({}), but the query has {found}",
            load.table.qualified_name(),
            order.join(", ")
        )
        .into());
    }
    let feed = |column: &Column| {
        let source =
            order.iter().position(|name| *name == column.name).map(|index| (index, query.columns[index].ty.clone()));
        match &source {
            Some((_, ty)) if !convertible(ty, &column.ty) => {
                Err(format!("column {} is {}, and the query gives it {ty}; use CAST", column.name, column.ty).into())
            }
            None if load.table.partition_columns.iter().any(|key| key.column == *column) => {
                Err(format!("the partition column {} needs a value", column.name).into())
            }
            _ => Ok((column.clone(), source)),
        }
    };
    columns.iter().map(feed).collect()
}
