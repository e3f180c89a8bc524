//! The classes that protoc's Java output has for messages.

use super::files::{EDITION_2024, File, MessageDef};

/// Whether the message of this full name is that class, which has dots for `$`.
pub(super) fn is_class_of(class: &str, message: &str, file: &File) -> bool {
    let text = |option: &Option<Vec<u8>>| String::from_utf8(option.clone()?).ok();
    let package = text(&file.options.java_package).unwrap_or_else(|| file.package.clone());
    let inner = message[file.package.len()..].trim_start_matches('.');
    let is_in = |outer: &str| {
        [&package, outer, inner].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".") == class
    };
    let outer = || text(&file.options.java_outer_classname).unwrap_or_else(|| default_outer_class(file));
    match file.edition {
        // A feature of each message decides.
        EDITION_2024 => is_in("") || is_in(&outer()),
        _ if file.options.java_multiple_files => is_in(""),
        _ => class.ends_with(inner) && is_in(&outer()),
    }
}

fn default_outer_class(file: &File) -> String {
    let stem = file.name.rsplit('/').next().unwrap_or_default().trim_end_matches(".proto");
    let mut class = String::new();
    let mut starts_word = true;
    for character in stem.chars() {
        if character.is_ascii_alphanumeric() {
            class.push(if starts_word { character.to_ascii_uppercase() } else { character });
        }
        starts_word = !character.is_ascii_alphabetic();
    }
    let is_taken = file.messages.iter().any(|message| declares(message, &class))
        || file.enums.iter().any(|it| it.name == class)
        || file.services.iter().any(|service| service.name == class);
    match file.edition {
        EDITION_2024 => class + "Proto",
        _ if is_taken => class + "OuterClass",
        _ => class,
    }
}

fn declares(message: &MessageDef, name: &str) -> bool {
    message.name == name
        || message.enums.iter().any(|it| it.name == name)
        || message.messages.iter().any(|nested| declares(nested, name))
}
