//! Pairs columns with fields, in the order in which they are written. It mirrors the reader's `plan`.

use osmia_records::wire::MAX_DEPTH;
use osmia_types::{Column, HiveType};

use crate::protobuf::model::{Constant, Field, Model, Role};

/// A field, or one element of a repeated field.
pub(super) struct Member {
    /// Its place among the columns of its table or struct.
    pub column: usize,
    /// Such as `items.sku`.
    pub path: String,
    pub ty: HiveType,
    pub field: Field,
    pub shape: Shape,
    /// A value that is written as absent.
    pub left_out: Option<Constant>,
    /// Why it can't be NULL, if it can't.
    pub no_null: Option<&'static str>,
    /// The earlier members of its oneof.
    pub rivals: Vec<usize>,
}

pub(super) enum Shape {
    Scalar,
    Json { message: usize, depth: usize },
    Message(Parts, Vec<Member>),
    Repeated(Box<Member>),
}

/// Where a message's fields come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parts {
    Struct,
    MapEntry,
    Timestamp,
    Wrapper,
}

pub(super) fn of_record(model: &Model, columns: &[Column]) -> Result<Vec<Member>, String> {
    members(model, 0, columns, Parts::Struct, "", 0)
}

fn members(
    model: &Model,
    message: usize,
    columns: &[Column],
    parts: Parts,
    parent: &str,
    depth: usize,
) -> Result<Vec<Member>, String> {
    if depth > MAX_DEPTH {
        return Err(format!("the columns are nested deeper than the limit of {MAX_DEPTH} levels"));
    }
    let message = &model.messages[message];
    if let Some(oneof) = columns.iter().find(|column| message.oneof_called(&column.name).is_some()) {
        return Err(format!("its column for the oneof {} of {} can only be read", oneof.name, message.name));
    }
    let mut fields: Vec<_> = message.fields.iter().collect();
    fields.sort_by_key(|field| field.number);
    let mut members = Vec::<Member>::new();
    for field in fields {
        let path = match parts {
            Parts::Timestamp | Parts::Wrapper => parent.to_owned(),
            _ if parent.is_empty() => field.column.clone(),
            _ => format!("{parent}.{}", field.column),
        };
        let Some(column) = columns.iter().position(|column| column.name == field.column) else {
            if field.required {
                return Err(format!(
                    "{} requires the field {}, but there is no column {path}",
                    message.name, field.name
                ));
            }
            continue;
        };
        let ty = columns[column].ty.clone();
        let shape = if field.repeated {
            repeated(model, field, &ty, &path, depth)
        } else {
            single(model, field, &ty, &path, depth)
        }?;
        let (left_out, no_null) = match field {
            _ if parts == Parts::MapEntry => (None, Some("a protobuf map can't hold NULL")),
            Field { required: true, .. } => (None, Some("the value is NULL, but its field is required")),
            // A member with a default reads as that default while another member is set.
            Field { oneof: Some(_), .. } => (field.default.clone(), None),
            Field { has_presence: false, repeated: false, .. } => (Some(field.default_or_zero()), None),
            _ => (None, None),
        };
        let is_rival = |other: &usize| field.oneof.is_some() && members[*other].field.oneof == field.oneof;
        let rivals = (0..members.len()).filter(is_rival).collect();
        members.push(Member { column, path, ty, field: field.clone(), shape, left_out, no_null, rivals });
    }
    Ok(members)
}

fn repeated(model: &Model, field: &Field, ty: &HiveType, path: &str, depth: usize) -> Result<Shape, String> {
    let entry = field.kind.message().map(|index| (index, model.messages[index].fields.as_slice()));
    let (ty, shape) = match (ty, entry) {
        (HiveType::Array(element), _) => ((**element).clone(), single(model, field, element, path, depth)?),
        (HiveType::Map(key, value), Some((message, [key_field, value_field]))) => {
            let columns = vec![
                Column::new(&key_field.column, (**key).clone()),
                Column::new(&value_field.column, (**value).clone()),
            ];
            let members = members(model, message, &columns, Parts::MapEntry, path, depth + 1)?;
            (HiveType::Struct(columns), Shape::Message(Parts::MapEntry, members))
        }
        _ => return Err(format!("column {path} is declared {ty}, but its field is repeated")),
    };
    Ok(Shape::Repeated(Box::new(Member {
        column: 0,
        path: path.to_owned(),
        ty,
        field: field.clone(),
        shape,
        left_out: None,
        no_null: Some("an element is NULL, which a repeated field can't hold"),
        rivals: Vec::new(),
    })))
}

/// One value of a field, whether or not it is repeated.
fn single(model: &Model, field: &Field, ty: &HiveType, path: &str, depth: usize) -> Result<Shape, String> {
    let Some(message) = field.kind.message() else { return Ok(Shape::Scalar) };
    let (parts, columns) = match (ty, model.messages[message].role) {
        (HiveType::Struct(fields), _) => (Parts::Struct, fields.clone()),
        (_, Role::Timestamp) => {
            (Parts::Timestamp, vec![Column::new("seconds", HiveType::BigInt), Column::new("nanos", HiveType::BigInt)])
        }
        (_, Role::Wrapper) => (Parts::Wrapper, vec![Column::new("value", ty.clone())]),
        _ => return Ok(Shape::Json { message, depth: depth + 1 }),
    };
    Ok(Shape::Message(parts, members(model, message, &columns, parts, path, depth + 1)?))
}
