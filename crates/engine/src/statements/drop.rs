//! DROP DATABASE, TABLE and VIEW.

use osmia_catalog::{DEFAULT_DATABASE, TableKind};
use osmia_hiveql::ast::{Name, TableName};

use super::{Definition, Execution, is_view};
use crate::{Result, store};

impl Execution<'_> {
    pub(super) fn drop_database(&mut self, name: &Name, if_exists: bool, cascade: bool) -> Result<()> {
        if name.text == DEFAULT_DATABASE {
            return Err("the default database can't be dropped".into());
        }
        if if_exists && self.catalog().database(&name.text)?.is_none() {
            return Ok(());
        }
        self.database(name)?;
        self.session.temporary_tables.retain(|(database, _), _| !cascade || *database != name.text);
        for table in if cascade { self.catalog().table_names(&name.text)? } else { Vec::new() } {
            self.find(&name.text, &table)?.map(|table| self.drop_table(&table)).transpose()?;
        }
        Ok(self.catalog().drop_database(&name.text)?)
    }

    pub(super) fn drop(&mut self, name: &TableName, view: bool, if_exists: bool) -> Result<()> {
        let Some(table) = self.find(self.database_of(name), &name.table.text)? else {
            // Hive's scripts rely on this being no error.
            if let (Err(unknown), false) = (self.table(name), if_exists) {
                self.report.warn(format!("nothing was dropped: {unknown}"));
            }
            return Ok(());
        };
        match (view, is_view(&table)) {
            (true, false) if !if_exists => Err(format!("{} is a table; use DROP TABLE", table.qualified_name()).into()),
            (false, true) if !if_exists => Err(format!("{} is a view; use DROP VIEW", table.qualified_name()).into()),
            (asked, actual) if asked != actual => Ok(()),
            _ => self.drop_table(&table),
        }
    }

    fn drop_table(&mut self, table: &Definition) -> Result<()> {
        self.authorize_change(table)?;
        if let Ok((opened, handler)) = self.open(table) {
            handler.on_drop(&opened)?;
        }
        if self.session.temporary_tables.remove(&(table.database.clone(), table.name.clone())).is_none() {
            self.catalog().drop_table(table)?;
        }
        self.session.warehouse.scratch.retain(|scratch| scratch != store::path_of(&table.location));
        self.delete_if_managed(table, &[&table.location])
    }

    /// Deletes folders that a table has just given up, if it is managed and they are the warehouse's.
    pub(super) fn delete_if_managed(&self, table: &Definition, folders: &[&str]) -> Result<()> {
        let is_external = table.properties.get("EXTERNAL").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
        let own = folders
            .iter()
            .map(|folder| store::path_of(folder))
            .filter(|folder| folder.starts_with(store::path_of(&table.location)));
        match table.kind == TableKind::Managed && !is_external {
            true => self.session.warehouse.delete_unused(own, self.session.temporary_tables.values()),
            false => Ok(()),
        }
    }
}
