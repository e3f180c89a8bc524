//! Adding, dropping and finding partitions.

use std::collections::{BTreeMap, HashSet};

use osmia_catalog::Partition;
use osmia_hiveql::ast::{PartitionSpec, TableName};

use super::{Definition, Execution};
use crate::report::plural;
use crate::scan::partitions::discover;
use crate::{Result, store};

impl Execution<'_> {
    pub(super) fn add_partitions(
        &self,
        table: &Definition,
        specs: Vec<(PartitionSpec, Option<String>)>,
        if_not_exists: bool,
    ) -> Result<()> {
        let known = self.with_plain_values(table, self.listed_partitions(table)?)?;
        let mut known: HashSet<_> = known.into_iter().map(|partition| partition.values).collect();
        let (stores, mut added) = (self.stores(), Vec::new());
        for (spec, location) in specs {
            let (typed_as, values): (Vec<_>, Vec<_>) = self.whole_spec(table, &spec)?.into_iter().unzip();
            let name = table.partition_name(&values);
            if !known.insert(values.clone()) {
                if if_not_exists {
                    continue;
                }
                return Err(format!("the partition {name} already exists").into());
            }
            // `hr='07'` is the partition `hr=7`, but its folder may well be spelt as it was typed.
            let [plain, as_typed] =
                [name, table.partition_name(&typed_as)].map(|name| format!("{}/{name}", table.location));
            let location = match location {
                Some(relative) if !relative.starts_with(['/', '~']) && !relative.contains(":/") => {
                    store::absolute(&stores, &format!("{}/{relative}", table.location))?
                }
                Some(location) => store::on_default(&stores, &location)?,
                None if !store::exists(&stores, &plain)? && store::exists(&stores, &as_typed)? => as_typed,
                None => plain,
            };
            if !store::exists(&stores, &location)? {
                self.report.note(format!("{location} does not exist yet"));
            }
            added.push(Partition::new(values, location));
        }
        Ok(self.catalog().change_partitions(table, &[], &added)?)
    }

    pub(super) fn drop_partitions(&self, table: &Definition, specs: &[PartitionSpec], if_exists: bool) -> Result<()> {
        let all = self.listed_partitions(table)?;
        let mut dropped: Vec<Partition> = Vec::new();
        for spec in specs {
            let matching = self.matching(table, all.clone(), spec)?;
            if matching.is_empty() && !if_exists {
                self.report.warn("nothing was dropped for a PARTITION that matches none");
            }
            dropped.extend(matching);
        }
        let mut seen = HashSet::new();
        dropped.retain(|partition| seen.insert(partition.values.clone()));
        let dropped = self.catalog().complete_partitions(table, dropped)?;
        self.catalog().change_partitions(table, &dropped, &[])?;
        self.report.note(format!("dropped {}", plural(dropped.len() as u64, "partition")));
        self.delete_if_managed(table, &dropped.iter().map(|partition| partition.location.as_str()).collect::<Vec<_>>())
    }

    pub(super) fn move_partition(&self, table: &Definition, spec: &PartitionSpec, location: &str) -> Result<()> {
        let old = self.one_partition(table, spec)?;
        let new = Partition { location: store::on_default(&self.stores(), location)?, ..old.clone() };
        Ok(self.catalog().change_partitions(table, &[old], &[new])?)
    }

    pub(super) fn msck(&self, name: &TableName, add: bool, drop: bool) -> Result<()> {
        let table = self.table(name)?;
        if table.partition_columns.is_empty() {
            self.report.note(format!("{} is not partitioned", table.qualified_name()));
            return Ok(());
        }
        self.authorize_change(&table)?;
        let registered = self.partitions(&table)?;
        let new = self.unregistered(&table, &registered)?;
        let stores = self.stores();
        let gone = store::for_each(store::path_of(&table.location), &registered, |partition| {
            Ok((!store::exists(&stores, &partition.location)?).then(|| partition.clone()))
        })?;
        let gone: Vec<Partition> = gone.into_iter().flatten().collect();
        let mut distinct = HashSet::new();
        if let Some(twin) = new.iter().find(|partition| !distinct.insert(&partition.values)) {
            return Err(format!(
                "two folders are the partition {}; one is {}",
                table.partition_name(&twin.values),
                twin.location
            )
            .into());
        }
        self.catalog().change_partitions(&table, if drop { &gone } else { &[] }, if add { &new } else { &[] })?;
        let found = plural(new.len() as u64, "partition");
        self.report.note(if add { format!("added {found}") } else { format!("{found} on disk can be added") });
        if !gone.is_empty() {
            let outcome = if drop { "dropped" } else { "SYNC PARTITIONS drops them" };
            self.report.note(format!("{} with no folder: {outcome}", plural(gone.len() as u64, "partition")));
        }
        Ok(())
    }

    /// The registered partitions, and any others that the table discovers.
    pub(super) fn all_partitions(&self, table: &Definition) -> Result<Vec<Partition>> {
        let mut all = self.partitions(table)?;
        if self.open(table)?.0.flag("discover.partitions")? {
            let discovered = self.unregistered(table, &all)?;
            all.extend(discovered);
        }
        Ok(all)
    }

    /// The partitions on disk that share neither their values nor their folder with a registered one.
    fn unregistered(&self, table: &Definition, registered: &[Partition]) -> Result<Vec<Partition>> {
        let values: HashSet<_> = registered.iter().map(|partition| &partition.values).collect();
        let places: HashSet<_> = registered.iter().map(|partition| &partition.location).collect();
        let mut found = self.on_disk(table)?;
        found.retain(|partition| !values.contains(&partition.values) && !places.contains(&partition.location));
        Ok(found)
    }

    /// Partitions' folders by their plain values.
    pub(super) fn partitions_by_value(&self, table: &Definition) -> Result<BTreeMap<Vec<String>, Vec<String>>> {
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for partition in self.with_plain_values(table, self.all_partitions(table)?)? {
            folders.entry(partition.values).or_default().push(partition.location);
        }
        Ok(folders)
    }

    pub(super) fn on_disk(&self, table: &Definition) -> Result<Vec<Partition>> {
        let columns: Vec<_> = table.partition_columns.iter().map(|column| column.column.clone()).collect();
        discover(
            &self.stores(),
            &table.location,
            &columns,
            &self.open(table)?.0.exclusions()?,
            &self.report,
            |found, _| Ok(found),
        )
    }

    fn partitions(&self, table: &Definition) -> Result<Vec<Partition>> {
        Ok(self.catalog().complete_partitions(table, self.listed_partitions(table)?)?)
    }

    /// Only their values are sure to be there.
    pub(super) fn listed_partitions(&self, table: &Definition) -> Result<Vec<Partition>> {
        if table.partition_columns.is_empty() {
            return Err(format!("{} is not partitioned", table.qualified_name()).into());
        }
        Ok(self.catalog().list_partitions(table)?)
    }

    pub(super) fn one_partition(&self, table: &Definition, spec: &PartitionSpec) -> Result<Partition> {
        let values: Vec<_> = self.whole_spec(table, spec)?.into_iter().map(|(_, plain)| plain).collect();
        let found = self.matching(table, self.listed_partitions(table)?, spec)?;
        let found = self.catalog().complete_partitions(table, found)?.pop();
        Ok(found.ok_or_else(|| format!("the partition {} does not exist", table.partition_name(&values)))?)
    }
}
