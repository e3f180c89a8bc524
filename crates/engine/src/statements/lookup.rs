//! A session's answers to the planner.

use std::sync::Arc;

use osmia_formats::report::Report;
use osmia_functions::Context;
use osmia_hiveql::ast::{Name, TableName};
use osmia_tables::scannable::Scannable;
use osmia_tables::settings::Settings;
use osmia_types::Result;

use super::{Definition, Execution};
use crate::error::bug;
use crate::planner::{Lookup, TableArguments};

impl Lookup for Execution<'_> {
    fn settings(&self) -> &Arc<Settings> {
        &self.session.settings
    }

    fn context(&self) -> Result<Context> {
        let clock = self.settings().clock()?;
        let now = clock.ticks(self.started.timestamp(), i64::from(self.started.timestamp_subsec_millis()) * 1_000_000);
        let (database, user) = (self.session.database.clone(), Context::local_user());
        Ok(Context { now: now.map_err(|error| error.to_string())?, clock, database, user })
    }

    fn definition(&self, name: &TableName, default_database: &str) -> Result<Option<Definition>> {
        self.table_in(name, default_database).map(Some)
    }

    fn table(&self, _: usize, definition: Option<&Definition>) -> Result<Arc<Scannable>> {
        self.open_for_reading(definition.ok_or_else(|| bug("one of its tables is lost"))?).map(Arc::new)
    }

    fn table_function(&self, _: usize, name: &Name, args: &TableArguments) -> Result<Arc<Scannable>> {
        self.open_function(name, args).map(Arc::new)
    }

    fn report(&self) -> &Arc<Report> {
        &self.report
    }
}
