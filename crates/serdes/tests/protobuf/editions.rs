//! Spells a random schema in an edition, with features in place of what its syntax implied.

use fastrand::Rng;

/// `source` is as `generate::schema` lays it out.
pub fn equivalent(source: &str, rng: &mut Rng) -> String {
    let proto2 = source.contains("'proto2'");
    let mut text = format!("edition = '{}';\n", 2023 + rng.u32(..2));
    // The features are set for the whole file, or else for each field, against a file's that would be wrong.
    let (by_file, delimited) = (rng.bool(), rng.bool());
    let presence = if proto2 == by_file { "EXPLICIT" } else { "IMPLICIT" };
    let (enums, utf8) = if proto2 == by_file { ("CLOSED", "NONE") } else { ("OPEN", "VERIFY") };
    text +=
        &format!("option features = {{ field_presence: {presence}, enum_type: {enums} utf8_validation: {utf8} }};\n");
    text += if delimited { "option features.message_encoding = DELIMITED;\n" } else { "" };
    for line in source.lines().skip(1) {
        if line.starts_with("enum") && !by_file {
            let own = if proto2 { "CLOSED" } else { "OPEN" };
            text += &line.replace('{', &format!("{{ option features.enum_type = {own};"));
        } else if let [label, "group", name, "=", number, ..] = line.split(' ').collect::<Vec<_>>()[..] {
            let (label, field) = (label.replace("optional", ""), name.to_lowercase());
            text += &format!(
                "message {name} {{ int32 a = 1 [features.field_presence = EXPLICIT]; repeated string b = 2; }}"
            );
            text += &format!("{label} {name} {field} = {number} [features.message_encoding = DELIMITED];");
        } else if line.contains(" f") && !line.starts_with("import") {
            let each = |field: &str| with_features(field, proto2, by_file, delimited);
            text.extend(line.split_inclusive(';').map(each));
        } else {
            text += line;
        }
        text.push('\n');
    }
    text
}

fn with_features(field: &str, proto2: bool, by_file: bool, delimited: bool) -> String {
    let Some(field) = field.strip_suffix(';') else { return field.to_owned() };
    let mut features = Vec::new();
    match (field.starts_with("optional"), by_file) {
        (true, _) => features.push("field_presence = EXPLICIT"),
        (false, false) if !proto2 => features.push("field_presence = IMPLICIT"),
        _ => {}
    }
    features.extend((!by_file).then_some(if proto2 { "utf8_validation = NONE" } else { "utf8_validation = VERIFY" }));
    // A map ignores it.
    features.extend((delimited && !field.starts_with("map")).then_some("message_encoding = LENGTH_PREFIXED"));
    let (field, default) =
        field.split_once('[').map_or((field, ""), |(field, rest)| (field, rest.trim_end_matches(']')));
    let options: Vec<_> = features.iter().map(|it| format!("features.{it}")).chain([default.to_owned()]).collect();
    let options = options.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", ");
    let options = if options.is_empty() { options } else { format!("[{options}]") };
    format!("{} {options};", field.trim_start_matches("optional"))
}
