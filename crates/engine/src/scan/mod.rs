//! Tables as DataFusion scans them.
//!
//! `provider` has `finder` prune and list partitions and files, and `splits` pack them. `source` hands the splits to
//! DataFusion. `reader` reads each, and adds the columns that are constant in a file.

mod columns;
mod finder;
mod partition_format;
pub(crate) mod partitions;
pub(crate) mod portable;
mod provider;
mod prune;
mod reader;
mod row_filter;
mod source;
mod splits;

use std::sync::Arc;

use osmia_catalog::Catalog;
use osmia_types::Column;

pub(crate) use columns::is_virtual_name;
use columns::{Offer, Source};
pub(crate) use provider::{InFileOrder, Provider};
pub(crate) use prune::is_self_contained;
pub(crate) use row_filter::RowFilter;
pub(crate) use source::{describe_scan, is_per_file, with_filter};

use crate::report::Report;
use crate::statements::Execution;
use crate::store::Exclusions;
use crate::{Access, InputFormat, Result, StorageHandler, Table};

/// A table or a table function's result, ready to be scanned.
pub(crate) struct Scannable {
    pub(crate) table: Table,
    pub(crate) format: Arc<dyn InputFormat>,
    pub(crate) partition_columns: Vec<Column>,
    pub(crate) folders: Folders,
    /// It is `rejects(…)`, whose first column is the file's name and whose partition columns are hidden.
    pub(crate) is_rejects: bool,
    pub(crate) report: Arc<Report>,
}

/// Where the files are.
pub(crate) enum Folders {
    /// At the table's location.
    Whole,
    /// In the catalog's partitions, and if `discover` also in whatever partition folders exist.
    Partitioned { catalog: Arc<dyn Catalog>, definition: Box<osmia_catalog::Table>, discover: bool },
    /// In these files and folders, each with its partition values.
    Given(Vec<osmia_catalog::Partition>),
}

impl Scannable {
    pub fn of_table(definition: &osmia_catalog::Table, execution: &Execution) -> Result<Self> {
        let (table, handler) = execution.open(definition)?;
        handler.authorize(&table, Access::Read)?;
        Self::new(definition, table, handler.as_ref(), execution)
    }

    pub fn new(
        definition: &osmia_catalog::Table,
        table: Table,
        handler: &dyn StorageHandler,
        execution: &Execution,
    ) -> Result<Self> {
        // Settings can give a table properties too. Those in a metastore may be meant for another program.
        let is_foreign = execution.catalog().is_metastore() && !table.is_new;
        let foreign = if is_foreign { definition.all_properties() } else { Default::default() };
        crate::formats::check_property_names(table.properties.keys().filter(|key| !foreign.contains_key(*key)))?;
        if table.flag("transactional")? {
            return Err(format!(
                "{} is a transactional (ACID) table, which is not supported; copy its rows to a plain table in Hive",
                table.name()
            )
            .into());
        }
        let format = handler.input_format(&table).map_err(|error| error.within(format!("table {}", table.name())))?;
        let partition_columns: Vec<_> =
            definition.partition_columns.iter().map(|column| column.column.clone()).collect();
        if let Some(twice) =
            partition_columns.iter().find(|key| format.columns().iter().any(|column| column.name == key.name))
        {
            let advice = "rename the partition column, or list the columns without it";
            return Err(format!(
                "{} is both a column and a partition column of {}; {advice}",
                twice.name,
                table.name()
            )
            .into());
        }
        let folders = match partition_columns.is_empty() {
            true => Folders::Whole,
            false => {
                let discover = table.flag("discover.partitions")?;
                Folders::Partitioned {
                    catalog: execution.catalog().clone(),
                    definition: Box::new(definition.clone()),
                    discover,
                }
            }
        };
        let scannable =
            Self { table, format, partition_columns, folders, is_rejects: false, report: execution.report.clone() };
        scannable.table.exclusions().map(|_| scannable)
    }

    pub fn into_rejects(self) -> Result<Self> {
        let format = self
            .format
            .rejects()
            .ok_or_else(|| format!("{} is not made of records, so it has no rejects", self.name()))?;
        Ok(Self { format, is_rejects: true, ..self })
    }

    pub fn name(&self) -> &str {
        self.table.name()
    }

    /// Without the partition columns.
    pub fn columns(&self) -> &[Column] {
        self.format.columns()
    }

    /// Whether [`Scannable::provider`] takes structs with fields left out.
    pub fn narrows(&self) -> bool {
        self.format.finds_fields_by_name()
    }

    pub fn provider(self: &Arc<Self>, columns: Vec<Column>) -> Provider {
        Provider::new(self.clone(), columns::offers(self, columns))
    }
}

impl Table {
    pub(crate) fn exclusions(&self) -> Result<Exclusions> {
        let globs = [self.property("files.exclude"), self.setting(crate::settings::FILES_EXCLUDE)];
        Exclusions::new(&globs.into_iter().flatten().collect::<Vec<_>>().join(","), self.location())
    }
}
