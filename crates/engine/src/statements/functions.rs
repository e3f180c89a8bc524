//! The table functions: `protobuf(…)` and `rejects(…)`.

use osmia_catalog::{Properties, Storage, TableKind};
use osmia_formats::detection::{check_not_run_together, warn_of_a_better_message};
use osmia_formats::protobuf::load_schema;
use osmia_hiveql::SqlError;
use osmia_hiveql::ast::{Name, TableName};
use osmia_tables::commit::snapshot;
use osmia_tables::detection::framing_of_folder;
use osmia_tables::folder_layout::{FolderLayout, find_layout};
use osmia_tables::scannable::{Folders, Scannable};
use osmia_tables::store::{self, Exclusions};
use osmia_types::{Column, HiveType, Result, did_you_mean};

use super::{Definition, Execution, is_view};

impl Execution<'_> {
    pub(super) fn open_function(&self, name: &Name, args: &[&str]) -> Result<Scannable> {
        let usage = match (name.text.as_str(), args) {
            ("protobuf", [path, schema]) => return self.protobuf_files(path, schema, None),
            ("protobuf", [path, schema, message]) => return self.protobuf_files(path, schema, Some(message)),
            ("rejects", [table]) => return self.rejects(table, name),
            ("rejects", [path, schema]) => return self.protobuf_files(path, schema, None)?.into_rejects(),
            ("rejects", [path, schema, message]) => {
                return self.protobuf_files(path, schema, Some(message))?.into_rejects();
            }
            ("protobuf", _) => "write protobuf('path', 'schema.proto' [, 'Message'])".to_owned(),
            ("rejects", _) => "write rejects('table'), or give it the arguments of protobuf(…)".to_owned(),
            (other, _) => format!("unknown table function {other}{}", did_you_mean(other, ["protobuf", "rejects"])),
        };
        Err(SqlError::new(name.at, usage).into())
    }

    fn rejects(&self, table: &str, function: &Name) -> Result<Scannable> {
        let name = |text: &str| Name { text: text.trim().trim_matches('`').to_lowercase(), at: function.at };
        let table = self.table(&match table.split_once('.') {
            Some((database, table)) => TableName { database: Some(name(database)), table: name(table) },
            None => TableName { database: None, table: name(table) },
        })?;
        if is_view(&table) {
            return Err(format!("{} is a view; give rejects one of its tables", table.qualified_name()).into());
        }
        self.open_for_reading(&table)?.into_rejects()
    }

    fn protobuf_files(&self, path: &str, schema: &str, message: Option<&str>) -> Result<Scannable> {
        let stores = self.stores();
        let loaded = load_schema(self.session.settings.clone(), schema, "")?;
        let model =
            if message.is_some() { loaded.message(message) } else { loaded.only_message("add a third argument:") }?;
        let properties = [("proto.file", schema), ("proto.message", model.name())];
        let mut definition = Definition {
            database: self.session.database.clone(),
            name: "protobuf".to_owned(),
            kind: TableKind::External,
            columns: Vec::new(),
            partition_columns: Vec::new(),
            storage: Storage { handler: Some("protobuf".to_owned()), ..Storage::default() },
            location: store::absolute(&stores, path)?,
            properties: Properties::from(properties.map(|(key, value)| (key.to_owned(), value.to_owned()))),
        };
        let exclusions = Exclusions::of(&self.open(&definition)?.0)?;
        snapshot::pin(&stores, &definition.location, &self.listings)?;
        let FolderLayout { columns, mut partitions, lost_column } =
            find_layout(&stores, &definition.location, &exclusions)?;
        if let Some(lost_column) = lost_column {
            self.report.warn(lost_column);
        }
        if let Some((framing, records)) = framing_of_folder(&stores, &partitions, &exclusions, &model, &self.report)? {
            check_not_run_together(&framing, &model, &records)?;
            if message.is_none() {
                warn_of_a_better_message(&model, &loaded, &records, &self.report);
            }
            definition.properties.insert("framing".to_owned(), framing.name().to_owned());
        }
        let scannable = self.open_for_reading(&definition)?;
        // A folder's name gives way to a field of the same name.
        let is_free: Vec<_> =
            columns.iter().map(|name| scannable.columns().iter().all(|column| column.name != *name)).collect();
        for (name, _) in columns.iter().zip(&is_free).filter(|(_, free)| !**free) {
            self.report
                .warn(format!("the folders named {name}=… give no column, since the records have a field {name}"));
        }
        let free = |items: Vec<String>| items.into_iter().zip(&is_free).filter_map(|(item, free)| free.then_some(item));
        partitions
            .iter_mut()
            .for_each(|partition| partition.values = free(std::mem::take(&mut partition.values)).collect());
        let partition_columns = free(columns).map(|name| Column::new(&name, HiveType::String)).collect();
        Ok(Scannable { partition_columns, folders: Folders::Given(partitions), ..scannable })
    }
}
