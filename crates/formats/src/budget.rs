//! `on.error.limit`: how much of a table `skip` may leave out of one statement.

use std::collections::BTreeMap;
use std::sync::Arc;

use osmia_records::Damage;
use osmia_types::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use crate::InputFile;
use crate::report::{Report, plural};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Limit {
    /// Of damaged parts.
    Count(u64),
    Percent(f64),
}

impl Limit {
    /// `None` for `none`. `what` is for the message.
    pub fn parse(what: &str, text: &str) -> Result<Option<Self>> {
        let limit = match text.trim().strip_suffix('%') {
            _ if text.trim().eq_ignore_ascii_case("none") => return Ok(None),
            Some(share) => share.trim().parse().ok().filter(|it| (0.0..=100.0).contains(it)).map(Self::Percent),
            None => text.trim().parse().ok().map(Self::Count),
        };
        let wrong = || format!("{what} can't be '{text}': it is a count such as 100, a share such as 0.5%, or none");
        limit.map(Some).ok_or_else(|| wrong().into())
    }
}

/// What one table has used of its limit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spent {
    table: String,
    limit: Limit,
    /// By file and range, so that a query that reads one twice doesn't count it twice.
    parts: BTreeMap<String, u64>,
    count: u64,
    /// Each is what was left out, and all that was met.
    records: [u64; 2],
    bytes: [u64; 2],
}

impl Spent {
    pub fn absorb(&mut self, other: Self) {
        other.parts.into_iter().for_each(|(range, count)| self.reach(range, count));
        (0..2).for_each(|at| self.records[at] += other.records[at]);
        (0..2).for_each(|at| self.bytes[at] += other.bytes[at]);
    }

    fn reach(&mut self, range: String, count: u64) {
        let most = self.parts.entry(range).or_default();
        self.count += count.saturating_sub(*most);
        *most = count.max(*most);
    }

    /// A share is known only once all `is_read`.
    pub fn check(&self, is_read: bool) -> Result<()> {
        let percent = |[lost, all]: [u64; 2]| 100.0 * lost as f64 / all.max(1) as f64;
        let excess = match self.limit {
            Limit::Count(most) if self.count > most => plural(most, "damaged part"),
            Limit::Percent(most) if is_read && percent(self.records).max(percent(self.bytes)) > most => {
                format!("{most}% damage")
            }
            _ => return Ok(()),
        };
        let advice = "SELECT * FROM rejects('table') lists it";
        Err(Error::new(
            ErrorKind::Damage,
            format!("{} has more than its on.error.limit of {excess}; {advice}", self.table),
        ))
    }
}

/// A table's limit.
#[derive(Clone)]
pub(crate) struct Budget {
    pub table: String,
    pub location: String,
    pub limit: Limit,
}

/// Reports what is left out of one range of a file.
pub(crate) struct Skipping {
    report: Arc<Report>,
    budget: Option<Budget>,
    file: InputFile,
    pub count: u64,
    /// Those of the range, until they count as lost.
    bytes: u64,
}

impl Skipping {
    pub fn new(report: &Arc<Report>, budget: Option<&Budget>, file: &InputFile) -> Self {
        let bytes = file.range().end.min(file.size()).saturating_sub(file.range().start);
        let skipping = Self { report: report.clone(), budget: budget.cloned(), file: file.clone(), count: 0, bytes };
        skipping.spend(|spent| spent.bytes[1] += bytes);
        skipping
    }

    pub fn keep(&self, records: usize) {
        self.spend(|spent| spent.records[1] += records as u64);
    }

    /// Where nobody can tell how many records went with it, the whole range counts as lost.
    pub fn leave_out(&mut self, damage: &Damage, is_uncounted: bool) -> Result<()> {
        self.count += 1;
        let (name, start) = (self.file.name(), self.file.range().start);
        self.report.reject(name, start, self.count, damage);
        let lost = if is_uncounted { std::mem::take(&mut self.bytes) } else { 0 };
        let checked = self.spend(|spent| {
            spent.reach(format!("{start} {name}"), self.count);
            spent.records.iter_mut().for_each(|count| *count += 1);
            spent.bytes[0] += lost;
            spent.check(false)
        });
        checked.unwrap_or(Ok(()))
    }

    fn spend<T>(&self, change: impl FnOnce(&mut Spent) -> T) -> Option<T> {
        let Budget { table, location, limit } = self.budget.as_ref()?;
        let (parts, [records, bytes]) = Default::default();
        let nothing = || Spent { table: table.clone(), limit: *limit, parts, count: 0, records, bytes };
        Some(self.report.with_budgets(|all| change(all.entry(format!("{table} {location}")).or_insert_with(nothing))))
    }
}
