//! Windows, and the lists of keys that they share with queries.

use super::Parser;
use crate::SqlError;
use crate::ast::{Expr, Frame, FrameBound, SortKey, Window};
use crate::error::Result;
use crate::lexer::Kind;

/// What can come after a whole list of keys, but not after one key of several.
const AFTER_KEYS: &[&str] = &[
    ")",
    ";",
    "WITH",
    "GROUPING",
    "HAVING",
    "WINDOW",
    "QUALIFY",
    "ORDER",
    "CLUSTER",
    "DISTRIBUTE",
    "SORT",
    "LIMIT",
    "ROWS",
    "RANGE",
    "UNION",
    "INTERSECT",
    "EXCEPT",
    "MINUS",
];

impl Parser<'_> {
    /// What follows OVER, or AS in a WINDOW clause.
    pub(super) fn window(&mut self) -> Result<Window> {
        let mut window = Window::default();
        if !self.eat("(") {
            window.base = Some(self.name()?);
            return Ok(window);
        }
        if self.sees_name() && !self.peek().is_any(&["PARTITION", "ORDER", "ROWS", "RANGE", "GROUPS"]) {
            window.base = Some(self.any_name()?);
        }
        if let Some(keys) = self.clause("CLUSTER BY", Self::cluster_keys)? {
            (window.partition_by, window.order_by) = keys;
        } else {
            let partition = if self.sees("DISTRIBUTE") { "DISTRIBUTE BY" } else { "PARTITION BY" };
            window.partition_by = self.clause(partition, |parser| parser.keys(Self::expr))?.unwrap_or_default();
            let order = if self.sees("SORT") { "SORT BY" } else { "ORDER BY" };
            window.order_by = self.clause(order, |parser| parser.keys(Self::sort_key))?.unwrap_or_default();
        }
        if self.peek().is_any(&["ROWS", "RANGE"]) {
            window.frame = Some(self.frame()?);
        }
        self.refuse("a frame with", &["GROUPS", "EXCLUDE"])?;
        self.require(")")?;
        Ok(window)
    }

    fn frame(&mut self) -> Result<Frame> {
        let token = self.take();
        let between = self.eat("BETWEEN");
        let start = self.frame_bound()?;
        let end = if between { self.require("AND").and_then(|()| self.frame_bound())? } else { FrameBound::CurrentRow };
        let backwards = start == FrameBound::Following(None) || end == FrameBound::Preceding(None);
        if backwards || start.distance() > end.distance() {
            return Err(SqlError::new(token.at, "this frame starts after it ends"));
        }
        Ok(Frame { rows: token.is("ROWS"), start, end })
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if self.eat("CURRENT") {
            return self.require("ROW").map(|()| FrameBound::CurrentRow);
        }
        self.refuse("a frame bounded by an", &["INTERVAL"])?;
        let amount = if self.eat("UNBOUNDED") { None } else { Some(self.whole_number()?) };
        if self.eat("PRECEDING") {
            Ok(FrameBound::Preceding(amount))
        } else if self.eat("FOLLOWING") {
            Ok(FrameBound::Following(amount))
        } else {
            Err(self.expected("PRECEDING or FOLLOWING"))
        }
    }

    /// A list, which Hive lets stand in one pair of brackets: `GROUP BY (a, b)` has two keys.
    pub(super) fn keys<T>(&mut self, key: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let after = self.after_brackets(0);
        if self.sees("(") && !self.sees_subquery() && (after.kind == Kind::End || after.is_any(AFTER_KEYS)) {
            self.bracketed_list(key)
        } else {
            self.list(key)
        }
    }

    pub(super) fn sort_key(&mut self) -> Result<SortKey> {
        let expr = self.expr()?;
        let descending = !self.eat("ASC") && self.eat("DESC");
        let nulls_first = if !self.eat("NULLS") {
            !descending
        } else if self.peek().is_any(&["FIRST", "LAST"]) {
            self.take().is("FIRST")
        } else {
            return Err(self.expected("FIRST or LAST"));
        };
        Ok(SortKey { expr, descending, nulls_first })
    }

    /// CLUSTER BY distributes and sorts by the same keys.
    pub(super) fn cluster_keys(&mut self) -> Result<(Vec<Expr>, Vec<SortKey>)> {
        let start = self.size();
        let keys = self.keys(Self::expr)?;
        self.allow_copies(self.size() - start, 1)?;
        let sorted =
            keys.iter().map(|key| SortKey { expr: key.clone(), descending: false, nulls_first: true }).collect();
        Ok((keys, sorted))
    }
}
