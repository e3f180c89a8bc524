//! Hive's functions, operators and implicit conversions. Internal to osmia.
//!
//! A function is bound while its query is planned: it takes [`Typed`] arguments, converts them by Hive's rules, and
//! returns a DataFusion expression of exactly the Arrow type that its Hive type has. DataFusion's own coercion is
//! left with nothing to do, and a name that is not in the allow-list here can't be called.
//!
//! `registry` lists the families of functions. They build on `numbers`, `convert`, `sealed` and `kernel`, in that order.

mod aggregates;
mod collections;
mod conditionals;
mod convert;
mod dates;
mod empty_structs;
mod function;
mod generators;
mod kernel;
mod maths;
mod numbers;
mod operators;
mod protobuf;
mod random;
mod registry;
mod sealed;
mod strings;
mod typed;
mod unsigned;
mod windows;

pub use aggregates::order_key;
pub use collections::{field, index};
pub use convert::{cast, common_type, comparable, literal, shrink, union_type};
pub use dates::interval;
pub use empty_structs::{padded_type, reshaped};
pub use function::{Function, Generated};
pub use kernel::{ValueError, opaque};
pub use random::with_own_draws;
pub use registry::{find, names};
pub use sealed::{bounded, is_larger, sealed};
pub use typed::{Context, Result, Typed};
