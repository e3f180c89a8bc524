//! The planner's only way to learn anything that is not in the query's text.

use std::sync::Arc;

use osmia_catalog::Table as Definition;
use osmia_formats::Compiled;
use osmia_formats::report::Report;
use osmia_functions::Context;
use osmia_hiveql::ast::{Name, TableName};
use osmia_tables::scannable::Scannable;
use osmia_tables::settings::Settings;
use osmia_types::Result;

/// A session answers from its catalog and files, and an executor from a [`Transcript`](super::Transcript) of those
/// answers. The same answers must lead to the same plan. `scan` counts the tables that the query has named so far.
pub(crate) trait Lookup {
    fn settings(&self) -> &Arc<Settings>;

    /// It is the same for the length of a statement.
    fn context(&self) -> Result<Context>;

    /// An unknown name is an error. `None` stands for a table, not a view, that [`Lookup::table`] knows by its number.
    fn definition(&self, name: &TableName, default_database: &str) -> Result<Option<Definition>>;

    /// Opens what [`Lookup::definition`] found, if it may be read.
    fn table(&self, scan: usize, definition: Option<&Definition>) -> Result<Arc<Scannable>>;

    /// Such as `protobuf(…)`.
    fn table_function(&self, scan: usize, name: &Name, args: &TableArguments) -> Result<Arc<Scannable>>;

    /// Those that are known already, and so are not read again.
    fn schemas(&self) -> Compiled {
        Compiled::default()
    }

    fn report(&self) -> &Arc<Report>;
}

/// As text.
#[derive(Default)]
pub(crate) struct TableArguments {
    pub placed: Vec<String>,
    pub named: Vec<(Name, String)>,
}
