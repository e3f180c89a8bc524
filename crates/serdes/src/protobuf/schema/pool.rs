//! Links a schema's files: finds each field's type, and settles its features.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use prost::Message as _;

use super::fields::{enumeration, field};
use super::files::{EnumDef, Features, FieldDef, File, FileSet, MessageDef};
use crate::protobuf::model::{Field, Kind, Message};

/// Every message type of a schema. Their fields name each other by their indexes here.
pub(in crate::protobuf) struct Pool {
    pub(super) files: Vec<File>,
    /// Each before those nested in it.
    pub messages: Vec<Message>,
    /// For each message.
    pub(super) homes: Vec<Home>,
    symbols: HashMap<String, Symbol>,
}

#[derive(Clone, Copy)]
pub(super) struct Home {
    pub file: usize,
    pub is_nested: bool,
}

enum Symbol {
    /// With the files that are in it, or in one below it.
    Package(Vec<usize>),
    /// With its file.
    Type(Kind, usize),
}

/// Where a definition stands.
#[derive(Clone)]
struct Scope {
    name: String,
    file: usize,
    features: Features,
}

impl Scope {
    fn name_of(&self, name: &str) -> String {
        if self.name.is_empty() { name.to_owned() } else { format!("{}.{name}", self.name) }
    }
}

impl Pool {
    pub(super) fn new(files: Vec<File>) -> Result<Self, String> {
        let pool = Self { files: Vec::new(), messages: Vec::new(), homes: Vec::new(), symbols: HashMap::new() };
        let indexes = files.iter().enumerate().map(|(index, file)| (file.name.as_str(), index)).collect();
        let mut linker =
            Linker { pool, files: &files, indexes, bodies: Vec::new(), extensions: Vec::new(), sight: None };
        for (index, file) in files.iter().enumerate() {
            let scope = Scope { name: file.package.clone(), file: index, features: Features::of(file)? };
            linker.declare_package(&scope)?;
            linker.declare(&scope, &file.messages, &file.enums, &file.extensions)?;
        }
        let pool = linker.link()?;
        Ok(Self { files, ..pool })
    }

    /// By its full name.
    pub fn find(&self, name: &str) -> Option<usize> {
        if let Symbol::Type(kind, _) = self.symbols.get(name)? { kind.message() } else { None }
    }

    pub fn encode(&self) -> Vec<u8> {
        FileSet { files: self.files.clone() }.encode_to_vec()
    }

    pub fn decode(set: &[u8]) -> Result<Self, String> {
        Self::new(FileSet::decode(set).map_err(|error| error.to_string())?.files)
    }
}

struct Linker<'a> {
    pool: Pool,
    files: &'a [File],
    indexes: HashMap<&'a str, usize>,
    /// For each message, with the scope inside it.
    bodies: Vec<(&'a MessageDef, Scope)>,
    extensions: Vec<(&'a FieldDef, Scope)>,
    /// A file, and those whose types it can name.
    sight: Option<(usize, HashSet<usize>)>,
}

impl<'a> Linker<'a> {
    fn declare_package(&mut self, Scope { name, file, .. }: &Scope) -> Result<(), String> {
        if name.len() > 511 {
            return Err(format!("the package of {} has too long a name", self.files[*file].name));
        }
        for end in name.match_indices('.').map(|(dot, _)| dot).chain([name.len()]) {
            match self.pool.symbols.entry(name[..end].to_owned()).or_insert(Symbol::Package(Vec::new())) {
                Symbol::Package(files) => files.push(*file),
                Symbol::Type(..) => return Err(format!("{} is both a type and a package", &name[..end])),
            }
        }
        Ok(())
    }

    fn declare(
        &mut self,
        scope: &Scope,
        messages: &'a [MessageDef],
        enums: &[EnumDef],
        extensions: &'a [FieldDef],
    ) -> Result<(), String> {
        for message in messages {
            let (name, features) = (scope.name_of(&message.name), scope.features.with(message.options.features));
            self.define(&name, Kind::Message(self.bodies.len()), scope.file)?;
            self.pool.homes.push(Home { file: scope.file, is_nested: scope.name != self.files[scope.file].package });
            let inside = Scope { name, file: scope.file, features };
            self.bodies.push((message, inside.clone()));
            self.declare(&inside, &message.messages, &message.enums, &message.extensions)?;
        }
        for definition in enums {
            let name = scope.name_of(&definition.name);
            self.define(&name, Kind::Enum(Arc::new(enumeration(&name, definition, scope.features)?)), scope.file)?;
        }
        self.extensions.extend(extensions.iter().map(|extension| (extension, scope.clone())));
        Ok(())
    }

    fn define(&mut self, name: &str, kind: Kind, file: usize) -> Result<(), String> {
        match self.pool.symbols.insert(name.to_owned(), Symbol::Type(kind, file)) {
            None => Ok(()),
            Some(Symbol::Package(_)) => Err(format!("{name} is both a type and a package")),
            Some(Symbol::Type(_, first)) => {
                Err(format!("{name} is defined twice: in {} and in {}", self.files[first].name, self.files[file].name))
            }
        }
    }

    fn link(mut self) -> Result<Pool, String> {
        let mut fields = Vec::new();
        for (message, scope) in self.bodies.clone() {
            let own = message.fields.iter().map(|definition| self.field(definition, Some(message), &scope));
            fields.push(own.collect::<Result<Vec<_>, _>>()?);
        }
        for (extension, scope) in std::mem::take(&mut self.extensions) {
            let Some(Kind::Message(extended)) = self.find(&extension.extendee, &scope) else {
                return Err(self.within(extension, &scope, &format!("there is no message {}", extension.extendee)));
            };
            let field = self.field(extension, None, &scope)?;
            // protoc lets two files give one number to different options, and the first then counts.
            let is_taken = || fields[extended].iter().any(|other| other.number == field.number);
            if !(self.bodies[extended].1.name.starts_with("google.protobuf.") && is_taken()) {
                fields[extended].push(field);
            }
        }
        for ((definition, scope), fields) in self.bodies.iter().zip(fields) {
            let oneofs = definition.oneofs.iter().map(|oneof| oneof.name.to_lowercase()).collect();
            let message =
                Message::new(&scope.name, fields, oneofs, definition.options.is_map_entry, definition.options.is_set);
            self.pool.messages.push(message.map_err(|cause| format!("{}: {cause}", self.files[scope.file].name))?);
        }
        Ok(self.pool)
    }

    /// An extension has no `message`.
    fn field(&mut self, definition: &FieldDef, message: Option<&MessageDef>, scope: &Scope) -> Result<Field, String> {
        let named = self.find(&definition.type_name, scope);
        let is_entry = |index: usize| self.bodies[index].0.options.is_map_entry;
        let is_map = named.as_ref().and_then(Kind::message).is_some_and(is_entry);
        field(definition, named, is_map, message, scope.features)
            .map_err(|cause| self.within(definition, scope, &cause))
    }

    fn within(&self, field: &FieldDef, scope: &Scope, cause: &str) -> String {
        format!("{}: in the field {}: {cause}", self.files[scope.file].name, scope.name_of(&field.name))
    }

    /// As in protoc, a name's first part is sought from the innermost scope outwards, and the rest only in that.
    fn find(&mut self, name: &str, scope: &Scope) -> Option<Kind> {
        if name.is_empty() {
            return None;
        }
        self.sight.take_if(|(file, _)| *file != scope.file);
        let (_, seen) = self.sight.get_or_insert_with(|| (scope.file, in_sight(scope.file, self.files, &self.indexes)));
        let symbol = |name: &str| {
            self.pool.symbols.get(name).filter(|symbol| match symbol {
                Symbol::Package(files) => files.iter().any(|file| seen.contains(file)),
                Symbol::Type(_, file) => seen.contains(file),
            })
        };
        let first = name.split('.').next()?;
        let inside = format!("{}.", scope.name);
        let mut prefixes = inside.rmatch_indices('.').map(|(dot, _)| &inside[..=dot]);
        let prefix = prefixes.find(|prefix| match symbol(&format!("{prefix}{first}")) {
            Some(Symbol::Package(_)) => first != name,
            found => found.is_some(),
        });
        let full = name.strip_prefix('.').map_or_else(|| format!("{}{name}", prefix.unwrap_or("")), str::to_owned);
        if let Symbol::Type(kind, _) = symbol(&full)? { Some(kind.clone()) } else { None }
    }
}

/// The file, its imports, and whatever those import publicly.
fn in_sight(file: usize, files: &[File], indexes: &HashMap<&str, usize>) -> HashSet<usize> {
    let (mut seen, mut due) = (HashSet::from([file]), Vec::from_iter(&files[file].imports));
    while let Some(import) = due.pop() {
        if let Some(&index) = indexes.get(import.as_str()).filter(|index| seen.insert(**index)) {
            let File { imports, public_imports, .. } = &files[index];
            due.extend(public_imports.iter().filter_map(|public| imports.get(*public as usize)));
        }
    }
    seen
}
