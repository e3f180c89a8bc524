//! Learns from a sample of records which fields their writers put in them, and in what orders.
//!
//! A route is only a guess. `lockstep` checks each byte that it relies on, so a wrong route costs time and nothing else.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use osmia_records::Block;
use osmia_records::wire::{self, Value};

use super::model::Model;
use super::plan::{Action, Walk};
use super::stop::{Form, Pattern, Stop};
use super::tags::{Entry, Tags};

/// A route is learnt from this many messages of each kind at most, and from this many fields of each.
const SAMPLE: usize = 256;
const MOST_FIELDS: usize = 2048;
/// It serves this many times its sample's bytes, up to a limit, and is then learnt again, as files may differ.
const USES: usize = 800;
const MOST_SERVED: usize = 64 << 20;
/// A stop costs every message about this many times less than a field costs without a route.
const STOPS_A_FIELD: usize = 10;

/// A sequence of fields that most messages' own are a part of. A field recurs in it if writers differ in their orders.
/// It has no stops if the fields are too sparse or disorderly to gain from them.
#[derive(Default)]
pub(super) struct Route {
    pub stops: Vec<Stop>,
    /// Its walk's tags and the unknown ones that the sample has, if it has any.
    pub tags: Option<Tags>,
    /// For each of its walk's nested fields.
    inner: Vec<Route>,
}

static NO_ROUTE: Route = Route { stops: Vec::new(), tags: None, inner: Vec::new() };

/// The route that a decoder's threads share.
#[derive(Default)]
pub(super) struct Routes(Mutex<Latest>);

#[derive(Default)]
struct Latest {
    route: Arc<Route>,
    bytes_left: usize,
}

impl Routes {
    pub fn for_block(&self, block: &Block, root: &Walk, model: &Model) -> Arc<Route> {
        let mut latest = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let size = block.data().len();
        if latest.bytes_left < size {
            let sample: Vec<_> = block.records().take(SAMPLE).map(|record| record.bytes).collect();
            let bytes = sample.iter().map(|record| record.len()).sum::<usize>() + Block::SLACK;
            let route = Arc::new(Route::learn(&sample, root, model));
            *latest = Latest { route, bytes_left: bytes.saturating_mul(USES).min(MOST_SERVED) };
        }
        latest.bytes_left = latest.bytes_left.saturating_sub(size);
        latest.route.clone()
    }
}

/// What a sample shows of one tag.
struct Sightings<'a> {
    number: u32,
    wire_type: u8,
    field: Option<usize>,
    form: Form,
    repeats: bool,
    bodies: Vec<&'a [u8]>,
}

/// A message's tags, by their indexes among the sightings, each with how many times it comes in a row.
type Order = Vec<(usize, usize)>;

impl Route {
    /// Through the fields inside one of its walk's nested fields.
    #[inline]
    pub fn inside(&self, walk: &Walk, field: usize) -> &Self {
        walk.nested.binary_search(&field).ok().and_then(|index| self.inner.get(index)).unwrap_or(&NO_ROUTE)
    }

    pub fn learn(sample: &[&[u8]], walk: &Walk, model: &Model) -> Self {
        let (seen, orders) = survey(sample, walk, model);
        let stop = |tag: usize| {
            let Sightings { number, wire_type, field, form, repeats, .. } = seen[tag];
            let [lead, tail] = Pattern::of_tag(number, wire_type);
            let field = field.filter(|field| !matches!(walk.steps[*field].action, Action::Skip));
            Stop { wire_type, lead, tail, form, repeats, field }
        };
        let inner = |field: &usize| {
            let sightings = seen.iter().find(|sightings| sightings.field == Some(*field))?;
            Some(Self::learn(&sightings.bodies, walk.steps[*field].action.inner()?, model))
        };
        let unknown = || seen.iter().filter(|sightings| sightings.field.is_none());
        let entry = |unknown: &Sightings| Entry::new(unknown.number, unknown.wire_type, walk.discard, None);
        Self {
            stops: merge(&orders, seen.len()).into_iter().map(stop).collect(),
            tags: unknown().next().map(|_| walk.tags.with(unknown().take(SAMPLE).map(entry))),
            inner: walk.nested.iter().map(|field| inner(field).unwrap_or_default()).collect(),
        }
    }
}

/// The sample's tags, and each message's order as far as a route could take it.
fn survey<'a>(sample: &[&'a [u8]], walk: &Walk, model: &Model) -> (Vec<Sightings<'a>>, Vec<Order>) {
    let message = &model.messages[walk.message];
    let (mut indexes, mut seen, mut orders) = (BTreeMap::new(), Vec::new(), Vec::new());
    for bytes in sample {
        let mut order = Order::new();
        for (number, value) in wire::fields(bytes, 0).flatten().take(MOST_FIELDS) {
            let (wire_type, field) = (value.wire_type(), message.index_of(number));
            let is_mistyped = field.is_some_and(|field| !message.fields[field].accepts(wire_type));
            let Some(form) = Form::of(value).filter(|_| !is_mistyped) else { break };
            let tag = *indexes.entry((number, wire_type)).or_insert_with(|| {
                seen.push(Sightings { number, wire_type, field, form, repeats: false, bodies: Vec::new() });
                seen.len() - 1
            });
            let sightings = &mut seen[tag];
            sightings.form = sightings.form.max(form);
            let action = field.map_or(&Action::Skip, |field| &walk.steps[field].action);
            if let (Value::Bytes(body), Some(_), ..SAMPLE) = (value, action.inner(), sightings.bodies.len()) {
                sightings.bodies.push(body);
            }
            match order.last_mut() {
                Some((last, times)) if *last == tag && !matches!(action, Action::Note { .. }) => {
                    *times += 1;
                    sightings.repeats = true;
                }
                _ => order.push((tag, 1)),
            }
        }
        orders.push(order);
    }
    (seen, orders)
}

/// A sequence that holds the orders, cut where it has saved the most.
///
/// The next tag is the one that the greatest share of its messages stand at. So if the orders agree, each comes once.
fn merge(orders: &[Order], tags: usize) -> Vec<usize> {
    let (mut left, mut waiting) = (vec![0_usize; tags], vec![Vec::new(); tags]);
    for order in orders {
        order.iter().for_each(|(tag, _)| left[*tag] += 1);
        order.first().into_iter().for_each(|(tag, _)| waiting[*tag].push(order.as_slice()));
    }
    let most = (left.iter().sum::<usize>() * STOPS_A_FIELD / orders.len().max(1)).min(MOST_FIELDS);
    let (mut route, mut saved, mut best) = (Vec::new(), 0, (0, 0));
    while route.len() < most && tags <= MOST_FIELDS {
        let by_share = |a: &usize, b: &usize| (waiting[*a].len() * left[*b]).cmp(&(waiting[*b].len() * left[*a]));
        let Some(tag) = (0..tags).filter(|tag| !waiting[*tag].is_empty()).max_by(by_share) else { break };
        for order in std::mem::take(&mut waiting[tag]) {
            left[tag] -= 1;
            saved += (order[0].1 * STOPS_A_FIELD) as isize;
            order.get(1).into_iter().for_each(|(next, _)| waiting[*next].push(&order[1..]));
        }
        route.push(tag);
        saved -= orders.len() as isize;
        best = if saved > best.0 { (saved, route.len()) } else { best };
    }
    route.truncate(best.1);
    route
}

#[cfg(test)]
mod tests {
    use super::*;

    fn merged(orders: &[&[usize]]) -> Vec<usize> {
        merge(&orders.iter().map(|order| order.iter().map(|tag| (*tag, 1)).collect()).collect::<Vec<_>>(), 40)
    }

    #[test]
    fn orders_that_agree_have_each_tag_once() {
        assert_eq!(merged(&[&[5, 3], &[5, 3], &[5, 9, 3], &[7, 5, 3, 1]]), [7, 5, 9, 3, 1]);
    }

    #[test]
    fn parts_in_any_order_are_all_on_the_route() {
        let parts = [[0, 1, 2], [3, 4, 5], [6, 7, 8]];
        let orders = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
        let orders = orders.map(|order| order.map(|part| parts[part]).concat());
        let route = merged(&orders.each_ref().map(Vec::as_slice));
        assert_eq!(route.len(), 7 * 3, "{route:?}");
        for order in orders {
            let mut stops = route.iter();
            assert!(order.iter().all(|tag| stops.any(|stop| stop == tag)), "{order:?} in {route:?}");
        }
    }

    #[test]
    fn sparse_messages_have_no_route() {
        let orders: Vec<_> = (0..40).map(|tag| [tag]).collect();
        assert_eq!(merged(&orders.iter().map(|order| &order[..]).collect::<Vec<_>>()), [0; 0]);
    }
}
