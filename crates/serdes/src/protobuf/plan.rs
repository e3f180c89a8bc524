//! Compiles wanted columns into what the two passes need.
//!
//! A *space* is a table of slots with a row for each record, or for each element of one repeated field. A singular
//! message's fields have their slots in its parent's row, so that its occurrences merge by themselves.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicUsize;

use osmia_records::wire::MAX_DEPTH;
use osmia_types::cast::exact::convertible;
use osmia_types::{Column, HiveType, did_you_mean};

use super::columns::{Mapping, scalar_type};
use super::model::{Constant, Field, Kind, Model, Role};
use super::tags::{Entry, Tags};

pub(super) struct Plan {
    pub root: Walk,
    /// How many there are, with the root.
    pub walks: usize,
    /// Space 0 has a row for each record. Each of the others comes after its owner.
    pub spaces: Vec<SpaceShape>,
    pub columns: Vec<Output>,
    /// What is wrong with each column that has no field.
    pub missing: Vec<String>,
}

#[derive(Default)]
pub(super) struct SpaceShape {
    /// Slots in a row.
    pub width: usize,
    /// For elements: the space of the rows that own them, and the slot there that counts them.
    pub owner: Option<(usize, usize)>,
    /// In the block before, as a guess at the room that the next needs.
    pub last_rows: AtomicUsize,
    /// Those that have a wanted member.
    pub oneofs: Vec<Oneof>,
}

pub(super) struct Oneof {
    /// Of its members. The unwanted ones share one.
    pub slots: Vec<usize>,
    /// Each slot holds a place, and nothing else is noted of any member.
    pub are_scalars: bool,
}

/// How to walk one message type at one place in the schema.
pub(super) struct Walk {
    /// No other walk of the plan has it.
    pub number: usize,
    pub message: usize,
    /// The field's number, if the message is a group.
    pub group: Option<u32>,
    /// How many messages it lies in.
    pub depth: usize,
    pub space: usize,
    pub tags: Tags,
    /// The slot where unwanted fields are noted, which spares the walk a branch.
    pub discard: usize,
    /// One for each of the message's fields.
    pub steps: Vec<Step>,
    /// The wanted fields that are lists or have a walk, in order.
    pub nested: Vec<usize>,
}

pub(super) struct Step {
    pub action: Action,
    /// Wanted fields that this one clears, being of the same oneof.
    pub rivals: Vec<usize>,
    /// It is wanted, and a closed enum may lack an occurrence's number.
    pub may_disown: bool,
    /// The wire type of the values in a packed run, if the field can have one.
    pub packed: Option<u8>,
}

pub(super) enum Action {
    Skip,
    /// Note the value's place in a slot, and walk it if it is a message.
    Note {
        slot: usize,
        inner: Option<Box<Walk>>,
    },
    /// Count in a slot, and add a row to `space`, with the value's place in [`ELEMENT`].
    Append {
        count: usize,
        space: usize,
        inner: Option<Box<Walk>>,
    },
}

impl Step {
    /// The wire type of the values in an occurrence, if it is a packed run.
    #[inline]
    pub fn run(&self, wire_type: u8) -> Option<u8> {
        self.packed.filter(|_| wire_type == 2)
    }
}

impl Action {
    /// The one that says whether the field is present.
    fn slot(&self) -> Option<usize> {
        match self {
            Self::Skip => None,
            Self::Note { slot, .. } | Self::Append { count: slot, .. } => Some(*slot),
        }
    }

    fn is_nested(&self) -> bool {
        matches!(self, Self::Note { inner: Some(_), .. } | Self::Append { .. })
    }

    pub fn inner(&self) -> Option<&Walk> {
        match self {
            Self::Skip => None,
            Self::Note { inner, .. } | Self::Append { inner, .. } => inner.as_deref(),
        }
    }
}

pub(super) const ELEMENT: usize = 0;

/// How to build one array from the rows of a space.
pub(super) struct Output {
    /// Such as `items.sku`.
    pub path: String,
    pub ty: HiveType,
    pub slot: usize,
    pub shape: Shape,
}

pub(super) enum Shape {
    Null,
    /// Built as `natural`, then converted. `absent` is `None` for NULL.
    Scalar {
        kind: Kind,
        natural: HiveType,
        absent: Option<Constant>,
    },
    /// The name of the member of a oneof that is set. Each comes with its slot.
    Choice(Vec<(usize, String)>),
    /// `always` is for a struct that is not NULL when absent.
    Struct {
        fields: Vec<Output>,
        always: bool,
    },
    List {
        space: usize,
        element: Box<Output>,
        null_if_empty: bool,
    },
    Map {
        space: usize,
        key: Box<Output>,
        value: Box<Output>,
        null_if_empty: bool,
    },
    Timestamp {
        seconds: Box<Output>,
        nanos: Box<Output>,
        always: bool,
    },
    Wrapper {
        value: Box<Output>,
        always: bool,
    },
    /// A singular message can come in parts, which are the rows of `parts`. An element is whole, at its own place.
    Json {
        message: usize,
        group: Option<u32>,
        parts: Option<usize>,
        always: bool,
    },
}

impl Plan {
    pub fn new(model: &Model, wanted: &[Column], mapping: &Mapping) -> Result<Self, String> {
        let spaces = vec![SpaceShape::default()];
        let mut planner = Planner { model, mapping, spaces, missing: Vec::new(), depth: 0, walks: 0 };
        let (root, columns) = planner.message(0, 0, wanted, "", false)?;
        Ok(Self { root, walks: planner.walks, spaces: planner.spaces, columns, missing: planner.missing })
    }
}

struct Planner<'a> {
    model: &'a Model,
    mapping: &'a Mapping,
    spaces: Vec<SpaceShape>,
    missing: Vec<String>,
    depth: usize,
    walks: usize,
}

/// Where a value's place is noted, and whether it has a value even when absent, as in a map's entry.
#[derive(Clone, Copy)]
struct Site<'a> {
    path: &'a str,
    space: usize,
    slot: usize,
    always: bool,
}

impl Planner<'_> {
    fn new_slot(&mut self, space: usize) -> usize {
        self.spaces[space].width += 1;
        self.spaces[space].width - 1
    }

    /// For the elements that are counted at `site`.
    fn new_space(&mut self, site: Site) -> usize {
        self.spaces.push(SpaceShape {
            width: ELEMENT + 1,
            owner: Some((site.space, site.slot)),
            ..SpaceShape::default()
        });
        self.spaces.len() - 1
    }

    fn message(
        &mut self,
        index: usize,
        space: usize,
        wanted: &[Column],
        prefix: &str,
        always: bool,
    ) -> Result<(Walk, Vec<Output>), String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH + 1 {
            return Err(format!("the columns are nested deeper than the limit of {MAX_DEPTH} levels"));
        }
        let message = &self.model.messages[index];
        let by_name: HashMap<_, _> = message.fields.iter().enumerate().map(|(at, field)| (&field.column, at)).collect();
        let mut actions: Vec<_> = message.fields.iter().map(|_| Action::Skip).collect();
        let mut outputs = Vec::new();
        for Column { name, ty } in wanted {
            let path = if prefix.is_empty() { name.clone() } else { format!("{prefix}.{name}") };
            let slot = self.new_slot(space);
            let shape = match by_name.get(name) {
                Some(&at) if matches!(actions[at], Action::Skip) => {
                    let (action, shape) =
                        self.field(&message.fields[at], ty, Site { path: &path, space, slot, always })?;
                    actions[at] = action;
                    shape
                }
                Some(_) => return Err(format!("column {path} is declared twice")),
                None if *ty == HiveType::String && message.oneof_called(name).is_some() => Shape::Choice(Vec::new()),
                None if message.oneof_called(name).is_some() => {
                    return Err(format!("column {path} is declared {ty}, but it is a oneof; use STRING"));
                }
                None => {
                    let near = did_you_mean(name, message.fields.iter().map(|field| &field.column));
                    self.missing.push(format!("column {path} has no field in {}{near}", message.name));
                    Shape::Null
                }
            };
            outputs.push(Output { path, ty: ty.clone(), slot, shape });
        }
        for (column, output) in wanted.iter().zip(&mut outputs) {
            let Shape::Choice(members) = &mut output.shape else { continue };
            for at in message.oneof_called(&column.name).unwrap_or_default() {
                if matches!(actions[at], Action::Skip) {
                    actions[at] = Action::Note { slot: self.new_slot(space), inner: None };
                }
                members.extend(actions[at].slot().map(|slot| (slot, message.fields[at].column.clone())));
            }
        }
        self.depth -= 1;
        Ok((self.walk(index, space, actions), outputs))
    }

    fn walk(&mut self, message: usize, space: usize, actions: Vec<Action>) -> Walk {
        let fields = &self.model.messages[message].fields;
        let step = |(action, field): (Action, &Field)| {
            let packed = field.is_packable().then(|| field.kind.wire_type());
            Step { action, rivals: Vec::new(), may_disown: false, packed }
        };
        let mut steps: Vec<_> = actions.into_iter().zip(fields).map(step).collect();
        let mut oneofs = BTreeMap::<_, Vec<usize>>::new();
        for (at, oneof) in fields.iter().enumerate().filter_map(|(at, field)| Some((at, field.oneof?))) {
            oneofs.entry(oneof).or_default().push(at);
        }
        oneofs.values().for_each(|members| self.oneof(space, members, &mut steps));
        let (discard, mut entries) = (self.new_slot(space), Vec::new());
        for (at, (field, step)) in fields.iter().zip(&mut steps).enumerate() {
            step.may_disown = step.action.slot().is_some() && self.model.may_disown(field);
            if let Action::Note { inner: Some(inner), .. } | Action::Append { inner: Some(inner), .. } =
                &mut step.action
            {
                inner.group = matches!(field.kind, Kind::Group(_)).then_some(field.number);
            }
            let special = (step.may_disown || step.action.is_nested()).then_some(at);
            let slot = step.action.slot().filter(|_| special.is_none()).unwrap_or(discard);
            // A group has no length, so it is left to the plain reading.
            let wire_types = [Some(field.kind.wire_type()).filter(|wire_type| *wire_type != 3), step.packed.map(|_| 2)];
            entries.extend(wire_types.into_iter().flatten().map(|it| Entry::new(field.number, it, slot, special)));
        }
        let nested = (0..steps.len()).filter(|at| steps[*at].action.is_nested()).collect();
        let (number, depth, tags) = (self.walks, self.depth, Tags::new(&entries));
        self.walks += 1;
        Walk { number, message, group: None, depth, space, tags, discard, steps, nested }
    }

    /// An unwanted member is noted too, since it replaces a wanted one.
    fn oneof(&mut self, space: usize, members: &[usize], steps: &mut [Step]) {
        let (wanted, unwanted): (Vec<usize>, Vec<usize>) =
            members.iter().partition(|at| steps[**at].action.slot().is_some());
        if wanted.is_empty() || members.len() == 1 {
            return;
        }
        let mut slots: Vec<_> = wanted.iter().filter_map(|at| steps[*at].action.slot()).collect();
        if !unwanted.is_empty() {
            let slot = self.new_slot(space);
            unwanted.iter().for_each(|at| steps[*at].action = Action::Note { slot, inner: None });
            slots.push(slot);
        }
        for at in members {
            steps[*at].rivals = wanted.iter().copied().filter(|other| other != at).collect();
        }
        let are_scalars = !wanted.iter().any(|at| steps[*at].action.is_nested());
        self.spaces[space].oneofs.push(Oneof { slots, are_scalars });
    }

    fn field(&mut self, field: &Field, ty: &HiveType, site: Site) -> Result<(Action, Shape), String> {
        if !field.repeated {
            let (inner, mut shape) = self.value(field, ty, site)?;
            let Shape::Json { parts, .. } = &mut shape else {
                return Ok((Action::Note { slot: site.slot, inner }, shape));
            };
            let space = *parts.insert(self.new_space(site));
            return Ok((Action::Append { count: site.slot, space, inner }, shape));
        }
        let space = self.new_space(site);
        let null_if_empty = matches!(self.mapping, Mapping::Hive { .. });
        let entry = self.model.message_of(field).map(|message| message.fields.as_slice());
        let (inner, shape) = match (ty, field.kind.message(), entry) {
            (HiveType::Array(element), ..) => {
                let (inner, shape) = self.value(field, element, Site { space, slot: ELEMENT, always: true, ..site })?;
                let element = Output { path: site.path.to_owned(), ty: (**element).clone(), slot: ELEMENT, shape };
                (inner, Shape::List { space, element: Box::new(element), null_if_empty })
            }
            (HiveType::Map(key, value), Some(message), Some([key_field, value_field]))
                if !key_field.repeated && key.is_primitive() =>
            {
                let wanted = [
                    Column::new(&key_field.column, (**key).clone()),
                    Column::new(&value_field.column, (**value).clone()),
                ];
                let (inner, [key, value]) = self.parts(message, wanted, Site { space, ..site })?;
                (Some(inner), Shape::Map { space, key, value, null_if_empty })
            }
            _ => return Err(format!("column {} is declared {ty}, but its field is repeated", site.path)),
        };
        Ok((Action::Append { count: site.slot, space, inner }, shape))
    }

    /// The fields of a map's entry, a timestamp or a wrapper, none of which is ever NULL.
    fn parts<const N: usize>(
        &mut self,
        message: usize,
        wanted: [Column; N],
        site: Site,
    ) -> Result<(Box<Walk>, [Box<Output>; N]), String> {
        let (walk, outputs) = self.message(message, site.space, &wanted, site.path, true)?;
        let outputs: Vec<_> = outputs.into_iter().map(Box::new).collect();
        Ok((Box::new(walk), outputs.try_into().map_err(|_| format!("column {} has an unusable type", site.path))?))
    }

    /// One value of a field, whether or not it is repeated.
    fn value(&mut self, field: &Field, ty: &HiveType, site: Site) -> Result<(Option<Box<Walk>>, Shape), String> {
        let Some(message) = field.kind.message() else { return Ok((None, self.scalar(field, ty, site)?)) };
        let always = site.always || *self.mapping == Mapping::ElephantBird;
        Ok(match (ty, self.model.messages[message].role) {
            (HiveType::Struct(wanted), role) => {
                let (walk, fields) = self.message(message, site.space, wanted, site.path, role == Role::MapEntry)?;
                (Some(Box::new(walk)), Shape::Struct { fields, always })
            }
            (_, Role::Timestamp) if convertible(&HiveType::Timestamp, ty) => {
                let wanted = [Column::new("seconds", HiveType::BigInt), Column::new("nanos", HiveType::Int)];
                let (walk, [seconds, nanos]) = self.parts(message, wanted, site)?;
                (Some(walk), Shape::Timestamp { seconds, nanos, always })
            }
            (_, Role::Wrapper) => {
                let (walk, [value]) = self.parts(message, [Column::new("value", ty.clone())], site)?;
                (Some(walk), Shape::Wrapper { value, always })
            }
            _ if ty.is_text() => {
                let group = matches!(field.kind, Kind::Group(_)).then_some(field.number);
                (None, Shape::Json { message, group, parts: None, always })
            }
            _ => {
                let name = &self.model.messages[message].name;
                return Err(format!(
                    "column {} is declared {ty}, but its field is a {name}; use STRUCT or STRING",
                    site.path
                ));
            }
        })
    }

    fn scalar(&self, field: &Field, ty: &HiveType, site: Site) -> Result<Shape, String> {
        let natural = match &field.kind {
            Kind::Enum(_) if ty.is_numeric() => HiveType::Int,
            Kind::Bytes if ty.is_text() => HiveType::String,
            Kind::String { .. } if *ty == HiveType::Binary => HiveType::Binary,
            kind => scalar_type(kind, self.mapping),
        };
        if !convertible(&natural, ty) {
            return Err(format!("column {} is declared {ty}, but its field is {natural}", site.path));
        }
        let kind = match &field.kind {
            Kind::Number(number) => Kind::Number(self.mapping.number(*number)),
            kind => kind.clone(),
        };
        let absent = if site.always { Some(field.default_or_zero()) } else { self.mapping.absent(field) };
        Ok(Shape::Scalar { kind, natural, absent })
    }
}
