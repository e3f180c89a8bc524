//! A `.proto`'s source to its descriptor. No Rust library parses editions.
//!
//! It takes whatever protoc does. Of what protoc refuses, it refuses only what leaves a record's meaning in doubt.

use super::files::{
    EDITION_2023, EDITION_2024, EnumDef, FieldDef, File, GROUP, MessageDef, OPTIONAL, OneofDef, REPEATED, REQUIRED,
    ServiceDef, TYPE_NAMES, ValueDef,
};
use super::tokens::{Parsed, Token, Tokens};

/// Parsing and linking recurse on nested definitions.
const MAX_NESTING: usize = 100;

pub(super) fn parse(name: &str, source: &str) -> Result<File, String> {
    let file = File { name: name.to_owned(), ..File::default() };
    let parsed = Tokens::new(source).and_then(|tokens| Parser { tokens, file, depth: 0 }.file());
    parsed.map_err(|mistake| format!("{name}:{mistake}"))
}

struct Parser<'a> {
    tokens: Tokens<'a>,
    file: File,
    depth: usize,
}

impl Parser<'_> {
    fn file(mut self) -> Parsed<File> {
        self.syntax()?;
        let mut top = MessageDef::default();
        while *self.tokens.peek(0) != Token::End {
            if self.tokens.eat_word("import") {
                self.import()?;
            } else if self.tokens.eat_word("package") {
                self.file.package = self.tokens.name("a package's name")?;
                self.tokens.require(';')?;
            } else if self.tokens.eat_word("option") {
                let options = &mut self.file.options;
                let setting = self.tokens.option(&mut options.features)?;
                options.java_package = setting.text("java_package").or(options.java_package.take());
                options.java_outer_classname =
                    setting.text("java_outer_classname").or(options.java_outer_classname.take());
                options.java_multiple_files |= setting.flag("java_multiple_files") == Some(true);
            } else if self.tokens.eat_word("service") {
                self.file.services.push(ServiceDef { name: self.tokens.word("a service's name")?.to_owned() });
                self.tokens.require('{').and_then(|()| self.tokens.rest_of_block())?;
            } else if !self.tokens.eat(';') && !self.definition(&mut top)? {
                return Err(self.tokens.expected("a definition such as 'message'"));
            }
        }
        Ok(File { messages: top.messages, enums: top.enums, extensions: top.extensions, ..self.file })
    }

    fn syntax(&mut self) -> Parsed<()> {
        let Token::Word(word @ ("syntax" | "edition")) = *self.tokens.peek(0) else { return Ok(()) };
        self.tokens.take();
        self.tokens.require('=')?;
        let (syntax, edition) = match (word, self.tokens.text("a name in quotes")?.as_str()) {
            ("syntax", "proto2") => ("proto2", 0),
            ("syntax", "proto3") => ("proto3", 0),
            ("edition", "2023") => ("editions", EDITION_2023),
            ("edition", "2024") => ("editions", EDITION_2024),
            (_, other) => {
                let known = "osmia reads proto2, proto3 and the editions 2023 and 2024";
                return Err(self.tokens.mistake(&format!("unknown {word} {other:?}; {known}")));
            }
        };
        (self.file.syntax, self.file.edition) = (syntax.to_owned(), edition);
        self.tokens.require(';')
    }

    fn import(&mut self) -> Parsed<()> {
        let kind = ["public", "weak", "option"].into_iter().find(|kind| self.tokens.eat_word(kind));
        let name = self.tokens.text("a file's name in quotes")?;
        self.file.public_imports.extend((kind == Some("public")).then_some(self.file.imports.len() as i32));
        self.file.imports.extend((kind != Some("option")).then_some(name));
        self.tokens.require(';')
    }

    /// Statements in braces.
    fn block(&mut self, mut statement: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        self.tokens.require('{')?;
        self.depth += 1;
        if self.depth > MAX_NESTING {
            let cause = format!("definitions are nested deeper than the limit of {MAX_NESTING} levels");
            return Err(self.tokens.mistake(&cause));
        }
        while !self.tokens.eat('}') {
            if !self.tokens.eat(';') {
                statement(self)?;
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Adds a message, an enum or some extensions to `parent`, if that is what comes next.
    fn definition(&mut self, parent: &mut MessageDef) -> Parsed<bool> {
        if let [Token::Word("export" | "local"), Token::Word("message" | "enum"), Token::Word(_)] =
            [0, 1, 2].map(|ahead| self.tokens.peek(ahead))
        {
            self.tokens.take();
        }
        if self.tokens.eat_word("message") {
            let name = self.tokens.word("a message's name")?;
            parent.messages.push(self.message(name)?);
        } else if self.tokens.eat_word("enum") {
            parent.enums.push(self.enumeration()?);
        } else if self.tokens.eat_word("extend") {
            let extendee = self.tokens.name("a message's name")?;
            self.block(|parser| {
                let field = parser.field(&mut parent.messages, None)?;
                parent.extensions.push(FieldDef { extendee: extendee.clone(), ..field });
                Ok(())
            })?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn message(&mut self, name: &str) -> Parsed<MessageDef> {
        let mut message = MessageDef { name: name.to_owned(), ..MessageDef::default() };
        self.block(|parser| parser.member(&mut message))?;
        Ok(message)
    }

    fn member(&mut self, message: &mut MessageDef) -> Parsed<()> {
        if self.tokens.eat_word("option") {
            let setting = self.tokens.option(&mut message.options.features)?;
            message.options.is_set |= setting.flag("message_set_wire_format") == Some(true);
            message.options.is_map_entry |= setting.flag("map_entry") == Some(true);
        } else if self.tokens.eat_word("reserved") || self.tokens.eat_word("extensions") {
            self.ranges()?;
        } else if self.tokens.eat_word("oneof") {
            let mut oneof = OneofDef { name: self.tokens.word("a oneof's name")?.to_owned(), ..OneofDef::default() };
            self.block(|parser| match parser.tokens.eat_word("option") {
                true => parser.tokens.option(&mut oneof.options.features).map(drop),
                false => {
                    let field = parser.field(&mut message.messages, Some(message.oneofs.len() as i32))?;
                    message.fields.push(field);
                    Ok(())
                }
            })?;
            message.oneofs.push(oneof);
        } else if !self.definition(message)? {
            message.fields.push(self.field(&mut message.messages, None)?);
        }
        Ok(())
    }

    /// Of numbers or names, which say nothing about records.
    fn ranges(&mut self) -> Parsed<()> {
        loop {
            self.tokens.eat('-');
            if matches!(self.tokens.peek(0), Token::Sign(_) | Token::End) {
                return Err(self.tokens.expected("a number or a name"));
            }
            self.tokens.take();
            if !self.tokens.eat_word("to") && !self.tokens.eat(',') {
                return self.tokens.settings().and_then(|_| self.tokens.require(';'));
            }
        }
    }

    fn enumeration(&mut self) -> Parsed<EnumDef> {
        let mut definition = EnumDef { name: self.tokens.word("an enum's name")?.to_owned(), ..EnumDef::default() };
        self.block(|parser| match parser.tokens.word("a value's name")? {
            "option" => parser.tokens.option(&mut definition.options.features).map(drop),
            "reserved" => parser.ranges(),
            name => {
                parser.tokens.require('=')?;
                definition.values.push(ValueDef { name: name.to_owned(), number: parser.tokens.number("a number")? });
                parser.tokens.settings().and_then(|_| parser.tokens.require(';'))
            }
        })?;
        Ok(definition)
    }

    /// The type of a group or of a map's entries joins `messages`.
    fn field(&mut self, messages: &mut Vec<MessageDef>, oneof: Option<i32>) -> Parsed<FieldDef> {
        if let [Token::Word("map"), Token::Sign('<')] = [0, 1].map(|ahead| self.tokens.peek(ahead)) {
            return Ok(FieldDef { oneof, ..self.map(messages)? });
        }
        let labels = [("optional", OPTIONAL), ("required", REQUIRED), ("repeated", REPEATED)];
        let label = labels.into_iter().find(|(word, _)| self.tokens.eat_word(word)).map(|(_, label)| label);
        if label.is_none() && oneof.is_none() && matches!(self.file.syntax.as_str(), "" | "proto2") {
            return Err(self.tokens.expected("'optional', 'required' or 'repeated', as the syntax is proto2"));
        }
        let is_proto3_optional = label == Some(OPTIONAL) && self.file.syntax == "proto3";
        let mut field = FieldDef { label: label.unwrap_or(OPTIONAL), oneof, is_proto3_optional, ..self.field_type()? };
        self.name_and_number(&mut field)?;
        if field.type_name == "group" {
            messages.push(self.message(&field.name)?);
            return Ok(FieldDef { kind: GROUP, name: field.name.to_ascii_lowercase(), type_name: field.name, ..field });
        }
        self.tokens.require(';').map(|()| field)
    }

    fn field_type(&mut self) -> Parsed<FieldDef> {
        let type_name = self.tokens.name("a field's type")?;
        Ok(match TYPE_NAMES.iter().position(|scalar| *scalar == type_name) {
            Some(index) => FieldDef { kind: index as i32 + 1, ..FieldDef::default() },
            None => FieldDef { type_name, ..FieldDef::default() },
        })
    }

    fn name_and_number(&mut self, field: &mut FieldDef) -> Parsed<()> {
        field.name = self.tokens.word("a field's name")?.to_owned();
        self.tokens.require('=')?;
        field.number = self.tokens.number("a field's number")?;
        self.tokens.field_options(field)
    }

    fn map(&mut self, messages: &mut Vec<MessageDef>) -> Parsed<FieldDef> {
        self.tokens.take();
        let (mut entry, mut field) = (MessageDef::default(), FieldDef { label: REPEATED, ..FieldDef::default() });
        for (before, name, number) in [('<', "key", 1), (',', "value", 2)] {
            self.tokens.require(before)?;
            entry.fields.push(FieldDef { name: name.to_owned(), number, label: OPTIONAL, ..self.field_type()? });
        }
        self.tokens.require('>')?;
        self.name_and_number(&mut field)?;
        entry.fields.iter_mut().for_each(|part| part.options.features = field.options.features);
        let capitalised = |word: &str| word.get(..1).map(|first| first.to_ascii_uppercase() + &word[1..]);
        entry.name = field.name.split('_').filter_map(capitalised).collect::<String>() + "Entry";
        entry.options.is_map_entry = true;
        field.type_name.clone_from(&entry.name);
        messages.push(entry);
        self.tokens.require(';').map(|()| field)
    }
}
