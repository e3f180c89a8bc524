//! What DataFusion's errors mean to a user.
//!
//! The planner refuses whatever osmia can't run, and osmia's own errors come back through DataFusion as they were. So any
//! other failure is a bug, except for the few causes that are named here.

use arrow::error::ArrowError;
use datafusion::common::DataFusionError;
use osmia_catalog::CatalogError;
use osmia_functions::ValueError;
use osmia_hiveql::SqlError;
use osmia_types::{Error, ErrorKind};

/// DataFusion gives these errors no types of their own.
const TOO_MANY_ROWS: &str = "Scalar subquery returned more than one row";
const NO_ROOM_FOR_A_GROUP: &str = "hash aggregate ran out of memory";

/// An [`Error`] for code that calls DataFusion or is called by it, where `?` has to convert both ways. Both of those
/// types are other crates', so no such conversion can be written between them.
#[derive(Debug)]
pub(crate) struct QueryError(pub Error);

pub(crate) type QueryResult<T> = Result<T, QueryError>;

macro_rules! by_way_of_error {
    ($($cause:ty),*) => {$(
        impl From<$cause> for QueryError {
            fn from(cause: $cause) -> Self {
                Self(cause.into())
            }
        }
    )*};
}

by_way_of_error!(Error, String, &str, ArrowError, CatalogError, SqlError);

impl From<QueryError> for Error {
    fn from(error: QueryError) -> Self {
        error.0
    }
}

impl From<QueryError> for DataFusionError {
    fn from(error: QueryError) -> Self {
        to_datafusion(error.0)
    }
}

impl From<DataFusionError> for QueryError {
    fn from(error: DataFusionError) -> Self {
        Self(from_datafusion(error))
    }
}

/// [`from_datafusion`] gives it back as it was.
pub(crate) fn to_datafusion(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

pub(crate) fn from_datafusion(error: DataFusionError) -> Error {
    for cause in std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source()) {
        if let Some(ours) = cause.downcast_ref::<Error>() {
            return ours.clone();
        }
        if let Some(value) = cause.downcast_ref::<ValueError>() {
            return Error::new(ErrorKind::Value, value.to_string());
        }
    }
    let root = error.find_root();
    match root {
        DataFusionError::ResourcesExhausted(cause) => out_of_memory(cause),
        DataFusionError::Internal(cause) if cause.contains(NO_ROOM_FOR_A_GROUP) => out_of_memory("Aggregate"),
        DataFusionError::IoError(_) => Error::new(ErrorKind::Storage, root.message()),
        DataFusionError::Execution(cause) if cause.starts_with(TOO_MANY_ROWS) => {
            Error::new(ErrorKind::Value, TOO_MANY_ROWS)
        }
        DataFusionError::ArrowError(cause, _) => match cause.as_ref() {
            ArrowError::ArithmeticOverflow(_) | ArrowError::OffsetOverflowError(_) => {
                Error::new(ErrorKind::Value, cause.to_string())
            }
            ArrowError::IoError(message, _) => Error::new(ErrorKind::Storage, message),
            _ => unexpected(&cause.to_string()),
        },
        _ => unexpected(&root.message()),
    }
}

fn shows_all() -> bool {
    std::env::var_os("OSMIA_SHOW_PANICS").is_some()
}

/// DataFusion's messages can go on to whole plans and schemas, in names that the user never typed.
fn unexpected(message: &str) -> Error {
    let start = message.split(['\n', '[', '{', '(', '"']).next().unwrap_or_default().trim_end_matches([' ', ':', '.']);
    let cause = if shows_all() { message.to_owned() } else { format!("{start:.120}") };
    bug(cause)
}

pub(crate) fn bug(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Internal, format!("a bug in osmia stopped the query: {what}"))
}

/// DataFusion names the operator that asked for more.
fn out_of_memory(cause: &str) -> Error {
    let (what, advice) = match cause {
        _ if cause.contains("for Window") => ("one partition of a window", "partition it by more keys"),
        _ if cause.contains("TopK") => ("ORDER BY with LIMIT", "lower the LIMIT or leave it out"),
        _ if cause.contains("Sort") => ("a sort", "lower --threads or osmia.batch.size"),
        _ if cause.contains("Aggregate") => ("an aggregation", "lower --threads, or collect fewer distinct values"),
        _ => ("the query", "lower --threads"),
    };
    let detail = if shows_all() { format!("\n{cause}") } else { String::new() };
    Error::new(
        ErrorKind::Memory,
        format!("{what} needs more memory than the limit allows; raise --memory-limit, or {advice}{detail}"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_of_datafusions_is_a_bug_and_shows_no_plan() {
        let dump = "Plan: [\"SortExec: expr=[a#1@0 ASC]\",\n\"  UnionExec\"] does not satisfy order requirements";
        for failure in [
            DataFusionError::Plan(dump.into()).context("SanityCheckPlan"),
            DataFusionError::NotImplemented(dump.into()),
            DataFusionError::Execution(dump.into()),
            ArrowError::InvalidArgumentError(dump.into()).into(),
        ] {
            let error = from_datafusion(failure);
            assert_eq!(error.kind(), ErrorKind::Internal);
            assert!(error.to_string().starts_with("a bug in osmia") && !error.to_string().contains("Exec"), "{error}");
        }
    }
}
