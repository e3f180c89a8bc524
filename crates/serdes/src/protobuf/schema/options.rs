//! Options in a `.proto`. All are parsed, but only those that bear on records are looked into.

use super::files::{Features, FieldDef, TYPE_NAMES};
use super::tokens::{Parsed, Token, Tokens, integer};

pub(super) struct Setting<'a> {
    /// A custom option's part is in brackets.
    name: String,
    is_negative: bool,
    /// One token, or the outermost ones of a value in braces.
    value: Vec<Token<'a>>,
}

impl<'a> Tokens<'a> {
    /// `name = value`
    pub fn setting(&mut self) -> Parsed<Setting<'a>> {
        let mut parts = Vec::new();
        while parts.is_empty() || self.eat('.') {
            parts.push(match self.eat('(') {
                true => self.bracketed_name()?,
                false => self.word("an option's name")?.to_owned(),
            });
        }
        self.require('=')?;
        let is_negative = self.eat('-');
        let value = match self.peek(0) {
            Token::Sign('{') => self.require('{').and_then(|()| self.rest_of_block())?,
            Token::Sign(_) | Token::End => return Err(self.expected("an option's value")),
            _ => vec![self.take()],
        };
        Ok(Setting { name: parts.join("."), is_negative, value })
    }

    /// Its `(` has been taken. A built-in option may be named so too, in full.
    fn bracketed_name(&mut self) -> Parsed<String> {
        let name = self.name("an option's name")?;
        let in_google = name.trim_start_matches('.').strip_prefix("google.protobuf.");
        let built_in = in_google.and_then(|rest| rest.split_once("Options."));
        self.require(')').map(|()| built_in.map_or(format!("({name})"), |(_, name)| name.to_owned()))
    }

    /// What follows the word `option`. It may set `features`.
    pub fn option(&mut self, features: &mut Features) -> Parsed<Setting<'a>> {
        let setting = self.setting()?;
        setting.apply(features).map_err(|cause| self.mistake(&cause))?;
        self.require(';').map(|()| setting)
    }

    /// A list in square brackets, if one comes next.
    pub fn settings(&mut self) -> Parsed<Vec<Setting<'a>>> {
        let mut settings = Vec::new();
        if self.eat('[') {
            while settings.is_empty() || self.eat(',') {
                settings.push(self.setting()?);
            }
            self.require(']')?;
        }
        Ok(settings)
    }

    pub fn field_options(&mut self, field: &mut FieldDef) -> Parsed<()> {
        for setting in self.settings()? {
            setting.apply(&mut field.options.features).map_err(|cause| self.mistake(&cause))?;
            field.options.packed = setting.flag("packed").or(field.options.packed);
            if setting.name == "default" {
                let default = setting.default_of(field);
                field.default_text = Some(default.ok_or_else(|| self.mistake("the default does not suit its field"))?);
            }
        }
        Ok(())
    }
}

impl Setting<'_> {
    /// Its value, if it has this name.
    pub fn flag(&self, name: &str) -> Option<bool> {
        (self.name == name).then(|| self.value == [Token::Word("true")])
    }

    pub fn text(&self, name: &str) -> Option<Vec<u8>> {
        match self.value.as_slice() {
            [Token::Text(text)] if self.name == name => Some(text.clone()),
            _ => None,
        }
    }

    fn apply(&self, features: &mut Features) -> Result<(), String> {
        match (self.name.strip_prefix("features."), self.value.as_slice()) {
            (Some(name), [Token::Word(value)]) if !name.starts_with('(') => features.set(name, value),
            (Some(name), _) if !name.starts_with('(') => Err(format!("the feature {name} takes a word")),
            (None, tokens) if self.name == "features" => tokens.windows(3).try_for_each(|entry| match entry {
                [Token::Word(name), Token::Sign(':'), Token::Word(value) | Token::Number(value)] => {
                    features.set(name, value)
                }
                _ => Ok(()),
            }),
            _ => Ok(()),
        }
    }

    /// As a descriptor holds it.
    fn default_of(&self, field: &FieldDef) -> Option<Vec<u8>> {
        let ty = TYPE_NAMES.get((field.kind as usize).wrapping_sub(1)).copied();
        let sign = if self.is_negative { "-" } else { "" };
        let text = match (ty, self.value.as_slice()) {
            (Some("string"), [Token::Text(text)]) => return Some(text.clone()),
            (Some("bytes"), [Token::Text(bytes)]) => bytes.escape_ascii().to_string(),
            (Some("string" | "bytes"), _) => return None,
            (_, [Token::Number(text)]) => integer(text).map_or(format!("{sign}{text}"), |it| format!("{sign}{it}")),
            (_, [Token::Word(word)]) => format!("{sign}{word}"),
            _ => return None,
        };
        Some(text.into_bytes())
    }
}
