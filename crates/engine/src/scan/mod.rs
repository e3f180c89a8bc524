//! Tables as DataFusion scans them.
//!
//! `provider` has `finder` prune and list partitions and files, and packs them into splits for the plan node, `exec`.
//! `reader` reads each split, and adds the columns that are constant in a file. It applies the scan's `conditions`: to
//! files, through `bounds` to what they say of their rows, and to the rows. Joins add to those (`key_filter`).

mod bounds;
mod conditions;
mod estimate;
mod exec;
mod fetch;
mod finder;
pub(crate) mod key_filter;
mod provider;
mod prune;
pub(crate) mod reader;
mod threads;
mod turns;

pub(crate) use bounds::is_true;
pub(crate) use estimate::ScanEstimate;
pub(crate) use exec::{ScanExec, SentSplits, Split, Splits};
pub(crate) use provider::{InFileOrder, MemoryLimit, Provider, Substitute};
pub(crate) use prune::is_self_contained;
pub(crate) use turns::in_turns;
