//! The allow-list.

use crate::{Context, Result, Typed};
use crate::{aggregates, collections, conditionals, dates, generators, maths, operators, random, strings, windows};

/// One output column of a table function: its default name, and an ARRAY of its values for an input row.
/// A function's arrays are read side by side, with NULL for one that has run out.
pub struct Generated {
    pub name: String,
    pub values: Typed,
}

#[derive(Clone, Copy)]
pub enum Function {
    Scalar(fn(Vec<Typed>, &Context) -> Result<Typed>),
    /// Returns an expression over one or more `Expr::AggregateFunction`s; the flag is DISTINCT, and `count(*)` has no
    /// arguments. Under OVER, the planner turns each of them into a window function.
    Aggregate(fn(Vec<Typed>, bool, &Context) -> Result<Typed>),
    /// Returns an expression over `Expr::WindowFunction`s, whose partition, order and frame the planner fills in.
    Window(fn(Vec<Typed>, &Context) -> Result<Typed>),
    /// For LATERAL VIEW.
    Generator(fn(Vec<Typed>, &Context) -> Result<Vec<Generated>>),
}

pub(crate) type Entries = &'static [(&'static str, Function)];

fn all() -> impl Iterator<Item = &'static (&'static str, Function)> {
    let groups: [&[Entries]; 10] = [
        operators::FUNCTIONS,
        conditionals::FUNCTIONS,
        aggregates::FUNCTIONS,
        strings::FUNCTIONS,
        dates::FUNCTIONS,
        maths::FUNCTIONS,
        random::FUNCTIONS,
        collections::FUNCTIONS,
        generators::FUNCTIONS,
        windows::FUNCTIONS,
    ];
    groups.into_iter().flatten().copied().flatten()
}

/// `name` is in lower case.
pub fn find(name: &str) -> Option<Function> {
    all().find(|(known, _)| *known == name).map(|(_, function)| *function)
}

/// In alphabetical order.
pub fn names() -> Vec<&'static str> {
    let mut names: Vec<_> = all().map(|(name, _)| *name).collect();
    names.sort_unstable();
    names
}
