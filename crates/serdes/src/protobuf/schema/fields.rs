//! What a field's or an enum's definition means for records, whichever syntax or edition it is in.

use arrow::array::StringViewArray;

use super::files::{ENUM, EnumDef, Features, FieldDef, GROUP, MESSAGE, MessageDef, REPEATED, REQUIRED, TYPE_NAMES};
use super::tokens::unescaped;
use crate::protobuf::model::{Constant, Enum, Field, Kind, Number, zigzag};

/// `named` is the type that it names, if that was found. `message` is its own, unless it is an extension. `features` are
/// those around it.
pub(super) fn field(
    definition: &FieldDef,
    named: Option<Kind>,
    is_map: bool,
    message: Option<&MessageDef>,
    mut features: Features,
) -> Result<Field, String> {
    let oneof = definition.oneof.filter(|_| !definition.is_proto3_optional).map(|index| index as usize);
    let repeated = definition.label == REPEATED;
    if let Some(index) = oneof {
        let own = message.and_then(|message| message.oneofs.get(index)).filter(|_| !repeated);
        features = features.with(own.ok_or("it can't be in that oneof")?.options.features);
    }
    let features = features.with(definition.options.features);
    let is_in_map = is_map || message.is_some_and(|message| message.options.is_map_entry);
    let kind = match (definition.kind, named) {
        (GROUP, Some(Kind::Message(index))) => Kind::Group(index),
        (0 | MESSAGE, Some(Kind::Message(index))) if features.messages == Features::DELIMITED && !is_in_map => {
            Kind::Group(index)
        }
        (0 | MESSAGE, Some(kind @ Kind::Message(_))) | (0 | ENUM, Some(kind @ Kind::Enum(_))) => kind,
        (kind, _) => {
            scalar(kind, features).ok_or_else(|| format!("the type {} is not defined", definition.type_name))?
        }
    };
    let always_has_presence =
        oneof.is_some() || definition.is_proto3_optional || message.is_none() || kind.message().is_some();
    let default = definition.default_text.as_ref().map(|text| {
        constant(text, &kind).filter(|_| !repeated).ok_or("the default does not suit its field".to_owned())
    });
    let packed = definition.options.packed.unwrap_or(features.lists == Features::PACKED);
    Ok(Field {
        name: definition.name.clone(),
        column: definition.name.to_lowercase(),
        number: u32::try_from(definition.number).unwrap_or(0),
        repeated,
        is_extension: message.is_none(),
        is_item: false,
        required: definition.label == REQUIRED || features.presence == Features::LEGACY_REQUIRED,
        packed: packed && repeated && matches!(kind, Kind::Number(_) | Kind::Enum(_)),
        has_presence: !repeated && (always_has_presence || features.presence != Features::IMPLICIT),
        oneof,
        default: default.transpose()?,
        kind,
    })
}

fn scalar(kind: i32, features: Features) -> Option<Kind> {
    Some(Kind::Number(match *TYPE_NAMES.get((kind as usize).wrapping_sub(1))? {
        "double" => Number::Double,
        "float" => Number::Float,
        "int32" => Number::Int32,
        "int64" => Number::Int64,
        "uint32" => Number::UInt32,
        "uint64" => Number::UInt64,
        "sint32" => Number::SInt32,
        "sint64" => Number::SInt64,
        "fixed32" => Number::Fixed32,
        "fixed64" => Number::Fixed64,
        "sfixed32" => Number::SFixed32,
        "sfixed64" => Number::SFixed64,
        "bool" => Number::Bool,
        "string" => return Some(Kind::String { checked: features.utf8 == Features::VERIFY }),
        "bytes" => return Some(Kind::Bytes),
        _ => return None,
    }))
}

fn constant(text: &[u8], kind: &Kind) -> Option<Constant> {
    // A column has only one NaN, and a writer must know the default when it comes back.
    let word = if text == b"-nan" { "nan" } else { str::from_utf8(text).unwrap_or_default() };
    Some(Constant::Bits(match kind {
        Kind::String { .. } => return Some(Constant::Bytes(text.to_vec())),
        Kind::Bytes => return unescaped(text).map(Constant::Bytes),
        Kind::Message(_) | Kind::Group(_) => return None,
        Kind::Enum(values) => *values.by_name.get(word)? as u64,
        Kind::Number(Number::Bool) => word.parse::<bool>().ok()?.into(),
        Kind::Number(Number::Int32 | Number::SFixed32) => word.parse::<i32>().ok()? as u64,
        Kind::Number(Number::Int64 | Number::SFixed64) => word.parse::<i64>().ok()? as u64,
        Kind::Number(Number::SInt32) => zigzag(word.parse::<i32>().ok()?.into()),
        Kind::Number(Number::SInt64) => zigzag(word.parse().ok()?),
        Kind::Number(Number::UInt32 | Number::Fixed32) => word.parse::<u32>().ok()?.into(),
        Kind::Number(Number::UInt64 | Number::Fixed64) => word.parse().ok()?,
        Kind::Number(Number::Float) => word.parse::<f32>().ok()?.to_bits().into(),
        Kind::Number(Number::Double) => word.parse::<f64>().ok()?.to_bits(),
    }))
}

/// `name` is its full one.
pub(super) fn enumeration(name: &str, definition: &EnumDef, features: Features) -> Result<Enum, String> {
    let mut values: Vec<_> = definition.values.iter().map(|value| (value.number, value.name.clone())).collect();
    let first = values.first().ok_or_else(|| format!("the enum {name} has no values"))?.0;
    let by_name = values.iter().map(|(number, name)| (name.clone(), *number)).collect();
    values.sort_by_key(|(number, _)| *number);
    values.dedup_by_key(|(number, _)| *number);
    Ok(Enum {
        names: StringViewArray::from_iter_values(values.iter().map(|(_, name)| name)),
        values,
        by_name,
        closed: features.with(definition.options.features).enums == Features::CLOSED,
        first,
        is_json_null: name == "google.protobuf.NullValue",
    })
}
