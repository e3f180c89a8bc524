//! Which partition's folder each of a load's staged files is for.

use std::collections::{BTreeMap, BTreeSet};

use osmia_catalog::Partition;

use super::Execution;
use super::load::{Load, Mode};
use super::target::Target;
use crate::write::sink::Written;
use crate::write::{StagedFile, Transaction};
use crate::{Result, store};

impl Execution<'_> {
    /// Gives each file its folder, and returns all the folders of the partitions that are written. New partitions are
    /// registered here, while they are still empty, so that the commit makes all the rows appear at once.
    pub(super) fn place(
        &self,
        load: &Load,
        target: &Target,
        written: &[Written],
        transaction: &Transaction,
    ) -> Result<(Vec<StagedFile>, BTreeSet<String>)> {
        let table = load.table;
        let mut known = if load.is_registered && !load.given.is_empty() {
            self.partitions_by_value(table)?
        } else {
            BTreeMap::new()
        };
        let (mut added, mut folders, mut new) = (Vec::new(), BTreeSet::new(), Vec::<Partition>::new());
        let files = written.iter().map(|file| (load.partition_of(&file.partition), Some(&file.path)));
        for (values, path) in
            [(load.partition_of(&[]), None)].into_iter().chain(files).filter_map(|(values, path)| Some((values?, path)))
        {
            let locations = known.entry(values.clone()).or_insert_with(|| {
                let location =
                    format!("{}/{}", table.location, table.partition_name(&values)).trim_end_matches('/').to_owned();
                new.push(Partition::new(values, location.clone()));
                vec![location]
            });
            folders.extend(locations.iter().cloned());
            if let Some((path, folder)) = path.zip(locations.first()) {
                added.push(target.assign(path.clone(), folder)?);
            }
        }
        let root = store::path_of(&table.location);
        for folder in &folders {
            let mut below = store::path_of(folder).ancestors().take_while(|part| *part != root);
            if !store::path_of(folder).starts_with(root) || below.any(|part| target.exclusions.leave_out(part)) {
                return Err(
                    format!("cannot write {folder}: it is outside its table's folder, or left out of it").into()
                );
            }
        }
        // In path order, a folder comes just before those inside it.
        let mut all: Vec<_> = known.values().flatten().collect();
        all.sort_by_key(|folder| store::path_of(folder));
        let is_shared = |pair: &&[&String]| {
            store::path_of(pair[1]).starts_with(store::path_of(pair[0]))
                && pair.iter().any(|folder| folders.contains(*folder))
        };
        if let Some(pair) = all.windows(2).find(is_shared) {
            return Err(format!("cannot write {}: it holds the files of two partitions", pair[0]).into());
        }
        let (is_append, report) = (load.mode == Mode::Append, &self.report);
        store::for_each(root, &new, |partition| {
            let may_be_taken = is_append && !partition.values.is_empty();
            if may_be_taken && !target.files([&partition.location])?.is_empty() {
                report
                    .warn(format!("{} already held files, and their rows join the new partition", partition.location));
            }
            transaction.disk.create_folder(store::path_of(&partition.location))
        })?;
        if load.is_registered && !load.given.is_empty() && !new.is_empty() {
            self.catalog().change_partitions(table, &[], &new)?;
        }
        Ok((added, folders))
    }
}
