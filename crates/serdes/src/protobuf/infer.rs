//! A schema for records that come with none, with fields named by their numbers.

use std::collections::BTreeMap;

use osmia_records::wire::{self, Value};

/// Deeper messages are left as bytes, as are those past this many fields in all.
const MOST_DEPTH: usize = 12;
const MOST_FIELDS: usize = 2000;

/// The text of a `.proto` whose one top-level message has every field of these records.
pub fn infer_schema(records: &[&[u8]]) -> Result<String, String> {
    let fields = Fields::of(records);
    if fields.0.len() > MOST_FIELDS {
        return Err(format!("the records have more than {MOST_FIELDS} different fields; give their schema"));
    }
    Ok(format!("syntax = \"proto2\"; message Record {{ {}}}", fields.declared(0, &mut 0)))
}

/// What a person could have typed, unless it is likelier a message: a line feed is also the tag of field 1.
pub(super) fn as_text(bytes: &[u8]) -> Option<&str> {
    let is_typed = |text: &&str| text.chars().all(|it| !it.is_control() || "\t\r\n".contains(it));
    str::from_utf8(bytes).ok().filter(is_typed).filter(|text| !(text.starts_with('\n') && wire::check(bytes).is_ok()))
}

struct Fields<'a>(BTreeMap<u32, Sightings<'a>>);

#[derive(Default)]
struct Sightings<'a> {
    /// By wire type.
    counts: [usize; 6],
    /// Of length-delimited fields, and of groups.
    bodies: [Vec<&'a [u8]>; 2],
    is_repeated: bool,
    last_message: Option<usize>,
}

impl<'a> Fields<'a> {
    fn of(messages: &[&'a [u8]]) -> Self {
        let mut fields = BTreeMap::<u32, Sightings>::new();
        for (index, message) in messages.iter().enumerate() {
            for (number, value) in wire::fields(message, 0).flatten() {
                let seen = fields.entry(number).or_default();
                seen.is_repeated |= seen.last_message.replace(index) == Some(index);
                seen.counts[usize::from(value.wire_type())] += 1;
                if let Value::Bytes(body) | Value::Group(body) = value {
                    seen.bodies[usize::from(value.wire_type() == 3)].push(body);
                }
            }
        }
        Self(fields)
    }

    /// `count` has the fields so far.
    fn declared(&self, depth: usize, count: &mut usize) -> String {
        *count += self.0.len();
        self.0.iter().map(|(number, seen)| seen.declared(*number, depth, count)).collect()
    }
}

impl Sightings<'_> {
    fn declared(&self, number: u32, depth: usize, count: &mut usize) -> String {
        let [delimited, groups] = &self.bodies;
        let mut members = |bodies| {
            let fields = (depth < MOST_DEPTH).then(|| Fields::of(bodies))?;
            (*count + fields.0.len() <= MOST_FIELDS).then(|| fields.declared(depth + 1, count))
        };
        let commonest = |types: &[usize]| types.iter().copied().max_by_key(|ty| self.counts[*ty]).unwrap_or(0);
        // Numbers beside runs of them are a list that only some writers pack.
        let scalar = commonest(&[0, 1, 5]);
        let is_run = |mut run: &[u8]| {
            std::iter::from_fn(|| (!run.is_empty()).then(|| wire::value(&mut run, 0, scalar as u8, 0)))
                .all(|it| it.is_ok())
        };
        // Any ASCII would pass for a run of varints.
        let is_text = delimited.iter().all(|body| as_text(body).is_some());
        let has_runs = self.counts[scalar] > 0 && !is_text && delimited.iter().all(|run| is_run(run));
        let label = if self.is_repeated || has_runs { "repeated" } else { "optional" };
        let ty = match if has_runs { scalar } else { commonest(&[0, 1, 2, 3, 5]) } {
            0 => "int64",
            1 => "fixed64",
            5 => "fixed32",
            3 => {
                return format!(
                    "{label} group Field_{number} = {number} {{ {}}} ",
                    members(groups).unwrap_or_default()
                );
            }
            _ if is_text => "string",
            _ => match delimited.iter().all(|body| wire::check(body).is_ok()).then(|| members(delimited)).flatten() {
                Some(members) => {
                    return format!("message M{number} {{ {members}}} {label} M{number} field_{number} = {number}; ");
                }
                None => "bytes",
            },
        };
        format!("{label} {ty} field_{number} = {number}; ")
    }
}
