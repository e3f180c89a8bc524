//! Random schemas, and messages as no well-behaved writer would lay them out.

use fastrand::Rng;
use prost::encoding::encode_varint;
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};

const KEYS: [&str; 12] = [
    "int32", "int64", "uint32", "uint64", "sint32", "sint64", "fixed32", "fixed64", "sfixed32", "sfixed64", "bool",
    "string",
];
const OTHERS: [&str; 7] = [
    "float",
    "double",
    "bytes",
    "E",
    "google.protobuf.Timestamp",
    "google.protobuf.StringValue",
    "google.protobuf.UInt64Value",
];
/// No schema uses it.
const UNKNOWN: u32 = 18_999;

pub fn schema(rng: &mut Rng) -> String {
    let proto2 = rng.bool();
    let mut text = format!("syntax = 'proto{}';\n", if proto2 { 2 } else { 3 });
    text += "import 'google/protobuf/timestamp.proto'; import 'google/protobuf/wrappers.proto';\n";
    text += "enum E { ZERO = 0; ONE = 1; A_LONG_NEGATIVE_NAME = -5; }\n";
    let messages = rng.usize(1..4);
    for message in 0..messages {
        let mut numbers = vec![UNKNOWN];
        let mut body = String::new();
        for group in 0..rng.usize(1..9) {
            let mut field = |label: &str, rng: &mut Rng| {
                let number = std::iter::repeat_with(|| {
                    let limit = [16, 2048, 19_000, 1 << 29][rng.usize(..4)];
                    rng.u32(1..limit)
                });
                let number = number
                    .take(99)
                    .find(|number| !numbers.contains(number) && !(19_000..20_000).contains(number))
                    .unwrap();
                numbers.push(number);
                declaration(label, number, proto2, messages, rng)
            };
            body += &match rng.usize(..8) {
                0 => format!(
                    "oneof o{group} {{ {} {} {} }}\n",
                    field("oneof", rng),
                    field("oneof", rng),
                    field("oneof", rng)
                ),
                1 => field("map", rng),
                2 | 3 => field("repeated", rng),
                _ => field(if proto2 || rng.bool() { "optional" } else { "" }, rng),
            };
        }
        text += &format!("message M{message} {{\n{body}}}\n");
    }
    text
}

/// The message `M0`, as another compiler sees it.
pub fn descriptor(source: &str) -> MessageDescriptor {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("m.proto"), source).unwrap();
    let mut compiler = protox::Compiler::new([folder.path()]).unwrap();
    compiler.open_file("m.proto").expect(source).descriptor_pool().get_message_by_name("M0").unwrap()
}

fn declaration(label: &str, number: u32, proto2: bool, messages: usize, rng: &mut Rng) -> String {
    let ty = match rng.usize(..4) {
        0 => format!("M{}", rng.usize(..messages)),
        1 => OTHERS[rng.usize(..OTHERS.len())].to_owned(),
        _ => KEYS[rng.usize(..KEYS.len())].to_owned(),
    };
    let default = match ty.as_str() {
        _ if !proto2 || label != "optional" || rng.bool() => "",
        "string" | "bytes" => [" [default = 'é']", " [default = 'longer than a view holds']"][rng.usize(..2)],
        "sint32" | "int64" | "double" => " [default = -7]",
        "E" => " [default = ONE]",
        _ => "",
    };
    match label {
        "map" => format!("map<{}, {ty}> f{number} = {number};\n", KEYS[rng.usize(..KEYS.len())]),
        "oneof" => format!("{ty} f{number} = {number};"),
        _ if proto2 && rng.usize(..12) == 0 => {
            format!("{label} group G{number} = {number} {{ optional int32 a = 1; repeated string b = 2; }}\n")
        }
        _ => format!("{label} {ty} f{number} = {number}{default};\n"),
    }
}

/// Fields in any order, any number of times, among unknown ones.
pub fn message(descriptor: &MessageDescriptor, depth: usize, rng: &mut Rng) -> Vec<u8> {
    let fields: Vec<_> = descriptor.fields().collect();
    let mut bytes = Vec::new();
    for _ in 0..rng.usize(..=if depth > 3 { 0 } else { 2 * fields.len() / (depth / 2 + 1) }) {
        match rng.usize(..10) {
            0 if !descriptor.is_map_entry() => unknown(rng, &mut bytes),
            _ => occurrence(&fields[rng.usize(..fields.len())], message, depth, rng, &mut bytes),
        }
    }
    bytes
}

/// As one writer would lay them out, in an order of its own, but for a rare field that is unknown or out of place.
pub fn orderly_message(descriptor: &MessageDescriptor, depth: usize, rng: &mut Rng) -> Vec<u8> {
    let mut fields: Vec<_> = descriptor.fields().collect();
    fields.sort_by_key(|field| field.number().wrapping_mul(fields_order(descriptor)));
    let mut bytes = Vec::new();
    for field in fields.iter().filter(|_| depth < 3) {
        let count = match rng.usize(..8) {
            0 => 0,
            1 if field.is_list() && depth == 0 => rng.usize(..12),
            some if field.is_list() || field.is_map() => some % 3 + 1,
            some if field.containing_oneof().is_some_and(|oneof| oneof.fields().len() > 1) => usize::from(some < 3),
            _ => 1,
        };
        for _ in 0..count {
            occurrence(field, orderly_message, depth, rng, &mut bytes);
        }
        match rng.usize(..600) {
            0 if !descriptor.is_map_entry() => unknown(rng, &mut bytes),
            1 => occurrence(&fields[rng.usize(..fields.len())], orderly_message, depth, rng, &mut bytes),
            _ => {}
        }
    }
    bytes
}

/// What one to three writers wrote, run together. So singular fields recur, and nested messages come in parts.
pub fn message_in_parts(descriptor: &MessageDescriptor, depth: usize, rng: &mut Rng) -> Vec<u8> {
    (0..rng.usize(1..=3)).flat_map(|_| orderly_message(descriptor, depth, rng)).collect()
}

/// Half of the messages have their fields in order of number.
fn fields_order(descriptor: &MessageDescriptor) -> u32 {
    [1, 0x9E37_79B1][descriptor.fields().len() % 2]
}

/// Now and then with a needless zero at its end.
fn varint(value: u64, rng: &mut Rng, bytes: &mut Vec<u8>) {
    encode_varint(value, bytes);
    if value < 1 << 28 && rng.usize(..100) == 0 {
        *bytes.last_mut().unwrap() |= 0x80;
        bytes.push(0);
    }
}

fn tag(number: u32, wire_type: u64, rng: &mut Rng, bytes: &mut Vec<u8>) {
    varint(u64::from(number) << 3 | wire_type, rng, bytes);
}

fn delimited(number: u32, body: &[u8], rng: &mut Rng, bytes: &mut Vec<u8>) {
    tag(number, 2, rng, bytes);
    varint(body.len() as u64, rng, bytes);
    bytes.extend(body);
}

fn unknown(rng: &mut Rng, bytes: &mut Vec<u8>) {
    let wire_type = [0, 1, 2, 3, 5][rng.usize(..5)];
    tag(UNKNOWN, wire_type, rng, bytes);
    match wire_type {
        0 => varint(rng.u64(..), rng, bytes),
        1 => bytes.extend([7; 8]),
        2 => bytes.extend([2, 0xFF, 0xFF]),
        5 => bytes.extend([7; 4]),
        _ => {
            unknown(rng, bytes);
            tag(UNKNOWN, 4, rng, bytes);
        }
    }
}

pub type Writer = fn(&MessageDescriptor, usize, &mut Rng) -> Vec<u8>;

fn occurrence(field: &FieldDescriptor, message: Writer, depth: usize, rng: &mut Rng, bytes: &mut Vec<u8>) {
    let number = field.number();
    match field.kind() {
        Kind::Message(inner) if field.is_group() => {
            tag(number, 3, rng, bytes);
            bytes.extend(message(&inner, depth + 1, rng));
            tag(number, 4, rng, bytes);
        }
        Kind::Message(inner) => delimited(number, &message(&inner, depth + 1, rng), rng, bytes),
        Kind::String | Kind::Bytes => {
            let piece: &[u8] =
                if field.kind() == Kind::Bytes { b"\xFF" } else { ["a", "é", "xyz"][rng.usize(..3)].as_bytes() };
            let count = if rng.usize(..300) == 0 { 6000 } else { [0, 1, 4, 6, 12, 13, 130][rng.usize(..7)] };
            delimited(number, &piece.repeat(count), rng, bytes);
        }
        _ if field.is_list() && rng.bool() => {
            let mut run = Vec::new();
            let most = [4, 4, 40][rng.usize(..3)];
            (0..rng.usize(..most)).for_each(|_| _ = scalar(field, rng, &mut run));
            delimited(number, &run, rng, bytes);
        }
        _ => {
            let mut value = Vec::new();
            tag(number, scalar(field, rng, &mut value), rng, bytes);
            bytes.extend(value);
        }
    }
}

/// Returns the wire type.
fn scalar(field: &FieldDescriptor, rng: &mut Rng, bytes: &mut Vec<u8>) -> u64 {
    let bits = match field.kind() {
        // serde_json may misread the last digit of a longer number.
        Kind::Double => (f64::from(rng.i32(..)) / 8.0).to_bits(),
        // Some fields are nearly always small.
        _ if field.number().is_multiple_of(3) && rng.usize(..200) > 0 => rng.u64(..2048) >> rng.u32(..11),
        _ => rng.u64(..) >> rng.u32(..64),
    };
    let value = match field.kind() {
        Kind::Fixed32 | Kind::Sfixed32 | Kind::Float => {
            bytes.extend((bits as u32).to_le_bytes());
            return 5;
        }
        Kind::Fixed64 | Kind::Sfixed64 | Kind::Double => {
            bytes.extend(bits.to_le_bytes());
            return 1;
        }
        // prost-reflect treats every enum as open, so a closed one gets only numbers that it lists.
        Kind::Enum(values) => [0, 1, -5_i64 as u64, 77]
            [rng.usize(..if values.parent_file().syntax() == prost_reflect::Syntax::Proto2 { 3 } else { 4 })],
        _ if field.parent_message().name() == "Timestamp" => bits % 1_000_000_000,
        _ => bits,
    };
    varint(value, rng, bytes);
    0
}
