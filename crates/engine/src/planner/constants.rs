//! Warns of a constant that can never equal what it is compared with. The answer stays as Hive's rules make it.

use chrono::DateTime;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::lit;
use osmia_functions::{self as functions, Typed};
use osmia_hiveql::ast;
use osmia_types::HiveType;

use super::Planner;
use super::scope::Scope;
use super::usage::Origin;
use crate::error::QueryResult;

const EQUALITIES: [&str; 5] = ["=", "==", "<=>", "<>", "!="];
const ORDERINGS: [&str; 5] = ["<", "<=", ">", ">=", "between"];
/// These compare a value with text as text.
const LOOKUPS: [&str; 3] = ["in", "case", "array_contains"];

pub(super) fn compares(function: &str) -> bool {
    [&EQUALITIES[..], &ORDERINGS, &LOOKUPS].iter().any(|names| names.contains(&function))
}

impl Planner<'_> {
    /// The arguments of a call that [`compares`].
    pub(super) fn compared(&mut self, call: &ast::Call, scope: &Scope) -> QueryResult<Vec<Typed>> {
        let args = call.args.iter().map(|arg| self.traced(arg, scope)).collect::<QueryResult<Vec<_>>>()?;
        args.iter().for_each(|(_, origin)| self.read_whole(origin));
        let (name, last) = (call.name.as_str(), args.len().saturating_sub(1));
        let pairs: Vec<_> = match name {
            "case" => (1..last).step_by(2).map(|at| (0, at)).collect(),
            _ if last == 1 && !LOOKUPS.contains(&name) => vec![(0, 1), (1, 0)],
            _ => (1..=last).map(|at| (0, at)).collect(),
        };
        for ((value, origin), (constant, _)) in
            pairs.into_iter().map(|(value, constant)| (&args[value], &args[constant]))
        {
            let text = self.text_of(constant).filter(|_| value.constant().is_none());
            let Some(text) = text else { continue };
            let ty = if let HiveType::Array(element) = &value.ty { element } else { &value.ty };
            let advice = match origin {
                Some(origin) if ty.is_text() && !ORDERINGS.contains(&name) => self.unlisted(origin, &text),
                Some(origin) if ty.is_text() && constant.ty.is_numeric() => self.unordered(origin, &text),
                _ if constant.ty.is_text() => self.misspelt(ty, &text, LOOKUPS.contains(&name)),
                _ => None,
            };
            if let Some(advice) = advice {
                let what = origin.as_ref().map_or(format!("a value of type {ty}"), |origin| origin.path.join("."));
                let shown = if constant.ty.is_text() { format!("'{text}'") } else { text };
                self.lookup.report().warn(format!("{shown} can never match {what}: {advice}"));
            }
        }
        Ok(args.into_iter().map(|(value, _)| value).collect())
    }

    /// If it is a constant, and not NULL.
    pub(super) fn text_of(&self, constant: &Typed) -> Option<String> {
        constant.constant()?;
        let text = functions::cast(constant.clone(), &HiveType::String, &self.context).ok()?;
        text.constant()?.try_as_str()?.map(str::to_owned)
    }

    fn unlisted(&self, origin: &Origin, text: &str) -> Option<String> {
        self.found.scans[origin.scan].0.format.unlisted(&origin.path, text)
    }

    /// An enum's names are neither above a number nor below it.
    fn unordered(&self, origin: &Origin, text: &str) -> Option<String> {
        let is_listed = self.unlisted(origin, &format!("{text} ")).is_some();
        is_listed.then(|| "it holds names; declare the column INT to compare an enum's numbers".to_owned())
    }

    /// `as_text` says that values of type `ty` are printed for the comparison.
    fn misspelt(&self, ty: &HiveType, text: &str, as_text: bool) -> Option<String> {
        let as_type = |value: Typed| self.text_of(&functions::cast(value, ty, &self.context).ok()?);
        let form = match ty {
            HiveType::Timestamp => "write a time as 'yyyy-MM-dd HH:mm:ss'",
            HiveType::Date => "write a date as 'yyyy-MM-dd'",
            _ if ty.is_numeric() => {
                let is_number = functions::literal(&HiveType::Double, text, &self.context).is_ok();
                return (!is_number).then(|| "it is not a number".to_owned());
            }
            _ => return None,
        };
        // One that lies beyond the clock is left uncomputed, and compares as it should.
        functions::cast(Typed::string(text), ty, &self.context).ok()?.constant()?;
        match as_type(Typed::string(text)) {
            Some(printed) => (as_text && printed != text).then(|| format!("write '{printed}'")),
            None => Some(self.instant(text).and_then(as_type).map_or(form.to_owned(), |it| format!("write '{it}'"))),
        }
    }

    /// In the spelling of protobuf's JSON.
    fn instant(&self, text: &str) -> Option<Typed> {
        let (time, clock) = (DateTime::parse_from_rfc3339(text).ok()?, &self.context.clock);
        let ticks = clock.ticks(time.timestamp(), time.timestamp_subsec_nanos().into()).ok()?;
        Some(Typed::new(
            lit(ScalarValue::try_from_array(&clock.array(vec![ticks].into()), 0).ok()?),
            HiveType::Timestamp,
        ))
    }
}
