//! Learns from a sample of records which fields their writer puts in them, and in what order.
//!
//! A route is only a guess. `lockstep` checks each byte that it relies on, so a wrong route costs time and nothing else.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use osmia_records::Block;
use osmia_records::wire::{self, Value};

use super::model::Model;
use super::plan::{Action, Walk};
use super::stop::{Form, Pattern, Stop};

/// A route is learnt from this many messages at most.
const SAMPLE: usize = 256;
/// It serves this many times as many records and is then learnt again, as files may differ.
const USES: usize = 800;
/// Fewer messages than this are quicker to walk one by one.
pub(super) const FEWEST: usize = 16;
/// A stop costs every message about this many times less than a field costs without a route.
const STOPS_A_FIELD: usize = 3;
const MOST_STOPS: usize = 2048;

/// A message's fields in their usual order. It is empty if they are too sparse or disorderly to gain from it.
#[derive(Default)]
pub(super) struct Route {
    pub stops: Vec<Stop>,
}

/// The route that a decoder's threads share.
#[derive(Default)]
pub(super) struct Routes(Mutex<Latest>);

#[derive(Default)]
struct Latest {
    route: Arc<Route>,
    records_left: usize,
}

impl Routes {
    pub fn for_block(&self, block: &Block, root: &Walk, model: &Model) -> Arc<Route> {
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let records = block.records().len();
        if latest.records_left < records && records >= FEWEST {
            let sample: Vec<_> = block.records().take(SAMPLE).map(|record| record.bytes).collect();
            *latest = Latest { route: Arc::new(Route::learn(&sample, root, model)), records_left: sample.len() * USES };
        }
        latest.records_left = latest.records_left.saturating_sub(records);
        latest.route.clone()
    }
}

/// A field's number and wire type.
type Tag = (u32, u8);

/// What a sample shows of one tag.
struct Sightings<'a> {
    form: Form,
    repeats: bool,
    follows: BTreeSet<Tag>,
    bodies: Vec<&'a [u8]>,
}

impl Route {
    fn learn(sample: &[&[u8]], walk: &Walk, model: &Model) -> Self {
        let (mut seen, orders) = survey(sample);
        let is_too_sparse = |stops: usize, fields: usize| stops * sample.len() > fields * STOPS_A_FIELD;
        if seen.len() > MOST_STOPS || is_too_sparse(seen.len(), orders.iter().map(Vec::len).sum()) {
            return Self::default();
        }
        let route: Vec<_> = std::iter::from_fn(|| take_earliest(&mut seen)).collect();
        let ranks: BTreeMap<Tag, usize> = route.iter().map(|(tag, _)| *tag).zip(0..).collect();
        let on_the_way =
            |order: &Vec<Tag>| order.chunk_by(|a, b| ranks.get(a) <= ranks.get(b)).next().map_or(0, <[_]>::len);
        if is_too_sparse(route.len(), orders.iter().map(on_the_way).sum()) {
            return Self::default();
        }
        let message = &model.messages[walk.message];
        let mut stops = Vec::new();
        for (tag, Sightings { form, repeats, bodies, .. }) in route {
            let field = message.index_of(tag.0);
            if field.is_some_and(|field| !message.fields[field].accepts(tag.1)) {
                continue;
            }
            let action = field.map_or(&Action::Skip, |field| &walk.steps[field].action);
            let inner = action.inner().map(|inner| Self::learn(&bodies, inner, model)).unwrap_or_default();
            // The second occurrence of a singular message must wait until the first has been walked.
            let repeats = repeats && !matches!(action, Action::Note { .. });
            let [lead, tail] = Pattern::of_tag(tag.0, tag.1);
            stops.push(Stop { wire_type: tag.1, lead, tail, form, repeats, field, inner });
        }
        Self { stops }
    }
}

/// The sample's tags, and those of each message in order.
fn survey<'a>(sample: &[&'a [u8]]) -> (BTreeMap<Tag, Sightings<'a>>, Vec<Vec<Tag>>) {
    let (mut seen, mut orders) = (BTreeMap::new(), Vec::new());
    for message in sample {
        let mut order = Vec::new();
        for (number, value) in wire::fields(message, 0).flatten().take(4 * MOST_STOPS) {
            let form = match value {
                Value::Fixed32(_) => Form::Fixed(4),
                Value::Fixed64(_) => Form::Fixed(8),
                // With room for values that the sample lacks.
                Value::Varint(..2048) => Form::ShortVarint,
                Value::Varint(value) if value >> (7 * 6) == 0 => Form::Varint,
                Value::Varint(_) => Form::LongVarint,
                Value::Bytes(body) if body.len() < 0x80 => Form::Delimited,
                Value::Bytes(_) => Form::LongDelimited,
                Value::Group(_) => break,
            };
            let tag = (number, value.wire_type());
            let unseen = || Sightings { form, repeats: false, follows: BTreeSet::new(), bodies: Vec::new() };
            let sightings = seen.entry(tag).or_insert_with(unseen);
            sightings.form = sightings.form.max(form);
            sightings.repeats |= order.last() == Some(&tag);
            sightings.follows.extend(order.last().filter(|previous| **previous != tag));
            if let (Value::Bytes(body), ..SAMPLE) = (value, sightings.bodies.len()) {
                sightings.bodies.push(body);
            }
            order.push(tag);
        }
        orders.push(order);
    }
    (seen, orders)
}

/// The lowest tag that follows none of those left; or the lowest of all, if the sample has no one order.
fn take_earliest<'a>(left: &mut BTreeMap<Tag, Sightings<'a>>) -> Option<(Tag, Sightings<'a>)> {
    let is_free = |sightings: &Sightings| !sightings.follows.iter().any(|earlier| left.contains_key(earlier));
    let tag = *left.iter().find(|(_, sightings)| is_free(sightings)).or(left.first_key_value())?.0;
    left.remove_entry(&tag)
}
