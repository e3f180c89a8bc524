//! Schemas, from `.proto` source or a descriptor set.
//!
//! `tokens`, `options` and `parser` turn source into the descriptors of `files`. `imports` gathers those, and `pool` and
//! `fields` link them. This file picks a message.

mod fields;
mod files;
mod imports;
mod java;
mod options;
mod parser;
mod pool;
mod tokens;

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use osmia_types::did_you_mean;
use prost::Message;

use super::Model;
use super::model::Role;
use files::{File, FileSet};
use imports::Gathering;
pub(super) use pool::Pool;

/// Reads a whole file by its path: `None` if there is none, or else why it can't be read.
pub type ReadFile = Arc<dyn Fn(&str) -> Result<Option<Vec<u8>>, String> + Send + Sync>;

/// Google's types that an `Any` may hold though no schema imports them.
pub(super) static WELL_KNOWN: LazyLock<Option<Arc<Pool>>> = LazyLock::new(|| {
    let files = imports::WELL_KNOWN_FILES.into_iter().filter_map(imports::built_in);
    Pool::new(files.collect()).ok().map(Arc::new)
});

pub struct Schema {
    pool: Arc<Pool>,
    /// The files that the user named, as opposed to their imports.
    own_files: HashSet<String>,
}

impl Schema {
    /// From one file, whose imports are sought under `include` and then in the folders above it.
    pub fn load(path: &str, include: &[String], read: ReadFile) -> Result<Self, String> {
        let bytes = read(path)?.ok_or_else(|| format!("the schema {path} does not exist"))?;
        let is_set = |set: &FileSet| !set.files.is_empty() && set.files.iter().all(|it| it.name.ends_with(".proto"));
        let loaded = match FileSet::decode(bytes.as_slice()).ok().filter(is_set) {
            Some(set) => Self::of_set(set),
            None => imports::source(path, &bytes).and_then(|file| Self::of_sources(vec![file], include, &read)),
        };
        loaded.map_err(|cause| format!("cannot use the schema {path}: {cause}"))
    }

    /// From the `.proto` files among the `paths` in a folder.
    pub fn load_folder(folder: &str, paths: &[String], include: &[String], read: ReadFile) -> Result<Self, String> {
        // Google's files hold no records, and are imported where they are needed.
        let paths = paths.iter().filter(|path| path.ends_with(".proto") && !path.contains("/google/protobuf/"));
        let sources = paths.map(|path| imports::source(path, &read(path)?.ok_or(format!("{path} has gone"))?));
        let loaded = sources.collect::<Result<Vec<_>, _>>().and_then(|sources| match sources.is_empty() {
            true => Err("the folder has no .proto file".to_owned()),
            false => Self::of_sources(sources, include, &read),
        });
        loaded.map_err(|cause| format!("cannot use the schema {folder}: {cause}"))
    }

    /// From a `.proto`'s text. Its imports are Google's, or under `include`.
    pub fn of_text(text: &str, include: &[String], read: ReadFile) -> Result<Self, String> {
        let file = imports::source("proto.literal", text.as_bytes());
        file.and_then(|file| Self::of_sources(vec![file], include, &read))
    }

    fn of_set(set: FileSet) -> Result<Self, String> {
        let imported: HashSet<_> =
            set.files.iter().flat_map(|file| file.imports.iter().chain(&file.option_imports)).collect();
        let own_files =
            set.files.iter().map(|file| &file.name).filter(|name| !imported.contains(name)).cloned().collect();
        Ok(Self { own_files, pool: Arc::new(Pool::new(imports::completed(set)?)?) })
    }

    fn of_sources(sources: Vec<File>, include: &[String], read: &ReadFile) -> Result<Self, String> {
        let (own_files, mut gathering) = (sources.iter().map(|file| file.name.clone()).collect(), Gathering::default());
        sources.into_iter().try_for_each(|file| gathering.add_named(file, include, read))?;
        Ok(Self { own_files, pool: Arc::new(Pool::new(gathering.files)?) })
    }

    /// The message called `name` in full or by its last parts; or with no name, the only one that can be meant.
    pub fn message(&self, name: Option<&str>) -> Result<Model, String> {
        let Some(name) = name.map(|name| name.trim().trim_start_matches('.')) else {
            return self.only_message("set 'proto.message' to");
        };
        if let Some(message) = self.pool.find(name) {
            return Ok(self.model(message));
        }
        let suffix = format!(".{name}");
        let mut matches: Vec<_> = self.all().filter(|message| self.name(*message).ends_with(&suffix)).collect();
        if matches.iter().any(|message| self.is_own(*message)) {
            matches.retain(|message| self.is_own(*message));
        }
        match matches.as_slice() {
            [only] => Ok(self.model(*only)),
            [] => {
                let names = self.candidates().map(|message| self.name(message));
                let names = names.flat_map(|name| [name, name.rsplit('.').next().unwrap_or(name)]);
                let advice = match did_you_mean(name, names) {
                    none if none.is_empty() => format!("; it has {}", self.list(self.candidates())),
                    near => near,
                };
                Err(format!("the schema has no message {name}{advice}"))
            }
            _ => Err(format!("the message name {name} could be any of {}", self.list(matches))),
        }
    }

    /// The only message that can be meant. If there are several, the error starts with `how_to_choose`.
    pub fn only_message(&self, how_to_choose: &str) -> Result<Model, String> {
        match self.outermost().as_slice() {
            [] => Err("the schema defines no message".into()),
            [only] => Ok(self.model(*only)),
            _ => Err(format!("{how_to_choose} one of {}", self.list(self.likely_first()))),
        }
    }

    /// The message that protoc's Java output calls `class`, such as `com.acme.OrderProtos$Order`.
    pub fn message_of_java_class(&self, class: &str) -> Option<Model> {
        let class = class.replace('$', ".");
        let found = self.all().find(|message| java::is_class_of(&class, self.name(*message), self.file(*message)));
        found.map(|message| self.model(message))
    }

    /// Every message that a file's records could be, the likelier ones first.
    pub fn models(&self) -> impl Iterator<Item = Model> {
        self.likely_first().into_iter().map(|message| self.model(message))
    }

    fn likely_first(&self) -> Vec<usize> {
        let outermost = self.outermost();
        let others = self.candidates().filter(|message| outermost.binary_search(message).is_err());
        outermost.iter().copied().chain(others).collect()
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.pool.messages.len()
    }

    fn model(&self, message: usize) -> Model {
        Model::new(&self.pool, message)
    }

    fn name(&self, message: usize) -> &str {
        &self.pool.messages[message].name
    }

    fn file(&self, message: usize) -> &File {
        &self.pool.files[self.pool.homes[message].file]
    }

    fn is_own(&self, message: usize) -> bool {
        self.own_files.contains(&self.file(message).name)
    }

    fn candidates(&self) -> impl Iterator<Item = usize> {
        let is_googles = |message| self.file(message).package == "google.protobuf" && !self.is_own(message);
        self.all().filter(move |message| self.pool.messages[*message].role != Role::MapEntry && !is_googles(*message))
    }

    /// The named files' top-level messages that are not part of another; or all of them, if each is.
    fn outermost(&self) -> Vec<usize> {
        let mut parts = HashSet::new();
        for message in &self.pool.messages {
            let is_around = |part: &usize| {
                message.name.strip_prefix(self.name(*part)).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            };
            let declared = message.fields.iter().filter(|field| !field.is_extension);
            parts.extend(declared.filter_map(|field| field.kind.message()).filter(|part| !is_around(part)));
        }
        let all = || self.all().filter(|message| self.is_own(*message) && !self.pool.homes[*message].is_nested);
        let outermost: Vec<_> = all().filter(|message| !parts.contains(message)).collect();
        if outermost.is_empty() { all().collect() } else { outermost }
    }

    fn list(&self, messages: impl IntoIterator<Item = usize>) -> String {
        const SHOWN: usize = 20;
        let mut names = messages.into_iter().map(|message| self.name(message));
        names.by_ref().take(SHOWN).collect::<Vec<_>>().join(", ") + names.next().map_or("", |_| ", …")
    }
}

/// The message `M` of a schema that imports only Google's files.
#[cfg(test)]
pub(super) fn model_of(source: &str) -> Result<Model, String> {
    Schema::of_text(source, &[], Arc::new(|_| Ok(None)))?.message(Some("M"))
}
