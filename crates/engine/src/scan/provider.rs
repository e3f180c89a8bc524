//! Plans one scan: which columns come from where, and which files make each split.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::{Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::logical_expr::{Expr, TableProviderFilterPushDown, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::union::UnionExec;
use osmia_catalog::{Partition, PartitionStorage};

use super::finder::{Finder, Found};
use super::partition_format::by_storage;
use super::portable::Asked;
use super::reader::{ColumnSource, SplitReader};
use super::source::{Summary, execution_plan};
use super::splits::Sizing;
use super::{Offer, Scannable, Source, prune};
use crate::monitor::Watch;
use crate::store::FileMeta;
use crate::{Result, RowColumn, ScanRequest};

/// In a session's configuration: each split is a partition of its own, so that the caller can take them in order.
pub(crate) struct InFileOrder {
    pub threads: usize,
}

pub(crate) struct Provider {
    scannable: Arc<Scannable>,
    offers: Vec<Offer>,
    schema: SchemaRef,
}

/// What all the scans of one table's files have in common.
struct Task<'a> {
    state: &'a dyn Session,
    /// Indexes of offers.
    wanted: &'a [usize],
    filters: &'a [Expr],
    limit: Option<usize>,
    partitions: &'a [Partition],
}

impl Provider {
    pub(super) fn new(scannable: Arc<Scannable>, offers: Vec<Offer>) -> Self {
        let field = |offer: &Offer| Field::new(offer.schema_name(), scannable.table.arrow_type(&offer.column.ty), true);
        let schema = Arc::new(Schema::new(offers.iter().map(field).collect::<Vec<_>>()));
        Self { scannable, offers, schema }
    }

    /// In the order of the schema.
    pub fn offered(&self) -> &[Offer] {
        &self.offers
    }

    fn finder(&self) -> Finder<'_> {
        Finder { scannable: &self.scannable, offers: &self.offers }
    }

    fn offset_limit(&self, filter: &Expr) -> Option<u64> {
        let offset = self.offers.iter().find(|offer| offer.source == Source::Row(RowColumn::Offset))?;
        prune::offset_limit(filter, &offset.schema_name())
    }

    fn plan(
        &self,
        state: &dyn Session,
        wanted: Vec<usize>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let table = &self.scannable.table;
        let Found { partitions, files, pruned_partitions, pruned_files } = self.finder().find(filters, state)?;
        let task = Task { state, wanted: &wanted, filters, limit, partitions: &partitions };
        let in_order = state.config().get_extension::<InFileOrder>().is_some();
        let mut scans = Vec::new();
        for files in by_storage(files, &partitions, in_order) {
            let first = files.first().map(|(_, partition)| &partitions[*partition as usize]);
            // EXPLAIN counts what was pruned once.
            let pruned = if scans.is_empty() { (pruned_partitions, pruned_files) } else { (0, 0) };
            let own = first.and_then(|partition| partition.storage.as_deref());
            scans.push(self.plan_files(&task, own, files, pruned).map_err(
                |error| match first.filter(|_| own.is_some()) {
                    Some(partition) => {
                        error.within(format!("the partition of {} at {}", table.name, partition.location))
                    }
                    None => error,
                },
            )?);
        }
        Ok(UnionExec::try_new(scans)?)
    }

    /// The scan of files that are all stored in one way: as `storage` says, or else as the table does.
    fn plan_files(
        &self,
        task: &Task,
        storage: Option<&PartitionStorage>,
        files: Vec<(FileMeta, u32)>,
        (pruned_partitions, pruned_files): (usize, usize),
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let Scannable { table, report, .. } = &*self.scannable;
        let Task { state, wanted, filters, limit, partitions } = *task;
        let format = self.scannable.format_of(storage)?;
        let offers = || wanted.iter().map(|index| &self.offers[*index]);
        let mut own: Vec<_> = wanted.iter().copied().filter(|index| !self.offers[*index].is_per_file()).collect();
        own.sort_unstable();
        let row_column =
            |index: &usize| if let Source::Row(column) = self.offers[*index].source { Some(column) } else { None };
        let request = ScanRequest {
            columns: own
                .iter()
                .filter(|index| row_column(index).is_none())
                .map(|index| self.offers[*index].column.clone())
                .collect(),
            row_columns: own.iter().filter_map(row_column).collect(),
            batch_size: table.settings.batch_size().min(limit.unwrap_or(usize::MAX)).max(1),
            offset_limit: filters.iter().filter_map(|filter| self.offset_limit(filter)).min().unwrap_or(u64::MAX),
            report: report.clone(),
        };
        let is_lacking = |offer: &&Offer| matches!(offer.source, Source::Row(column) if !format.has(column));
        if let Some(lacking) = offers().find(is_lacking) {
            return Err(format!("its format has no {}", lacking.schema_name()).into());
        }
        let sources = wanted.iter().zip(offers()).map(|(index, offer)| match own.binary_search(index) {
            Ok(at) => Ok(ColumnSource::Format(at)),
            Err(_) => self.finder().per_file_values(partitions, &files, offer).map(ColumnSource::PerFile),
        });
        let sources = sources.collect::<Result<_>>()?;

        let in_order = state.config().get_extension::<InFileOrder>();
        let threads = in_order.as_ref().map_or(state.config().target_partitions(), |in_order| in_order.threads);
        let sizes: Vec<_> = files.iter().map(|(file, _)| (file.size, format.is_splittable(&file.location))).collect();
        let splits = Sizing::new(&table.settings, threads).splits(&sizes)?;
        let read = partitions.iter().filter(|partition| partition.storage.as_deref() == storage).count();
        let summary = Summary {
            table: table.name.clone(),
            partitions: (!self.scannable.partition_columns.is_empty()).then_some((read, pruned_partitions)),
            files: files.len(),
            pruned_files,
            splits: splits.len(),
            bytes: sizes.iter().map(|(size, _)| size).sum(),
            columns: offers().map(|offer| format!("{} {}", offer.schema_name(), offer.column.ty)).collect(),
        };
        let asked = Asked { request: request.clone(), storage: storage.cloned() };
        let reader = SplitReader {
            batch_size: request.batch_size,
            scan: format.scan(request)?,
            is_filtered: false,
            stores: table.settings.stores(),
            files: files.into_iter().map(|(file, _)| Arc::new(file)).collect(),
            sources,
            schema: Arc::new(self.schema.project(wanted)?),
            threads_each: threads / splits.len().max(1),
            watch: Watch::current(),
        };
        reader.watch.will_read(sizes.iter().map(|(size, _)| *size));
        let lanes = if in_order.is_some() { splits.len() } else { threads.min(splits.len()) };
        Ok(execution_plan(reader, asked, summary, splits, lanes, limit))
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.scannable.name())
    }
}

#[async_trait]
impl TableProvider for Provider {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(
        &self,
        filters: &[&Expr],
    ) -> datafusion::common::Result<Vec<TableProviderFilterPushDown>> {
        let support = |filter: &&Expr| match prune::is_self_contained(filter) {
            true if prune::reads_only(filter, &self.offers, Offer::is_per_file) => TableProviderFilterPushDown::Exact,
            true if self.offset_limit(filter).is_some() => TableProviderFilterPushDown::Inexact,
            _ => TableProviderFilterPushDown::Unsupported,
        };
        Ok(filters.iter().map(support).collect())
    }

    async fn scan(
        &self,
        state: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> datafusion::common::Result<Arc<dyn ExecutionPlan>> {
        Ok(self.plan(state, projection.cloned().unwrap_or_else(|| (0..self.offers.len()).collect()), filters, limit)?)
    }
}
