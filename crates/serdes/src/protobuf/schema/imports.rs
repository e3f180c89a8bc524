//! Gathers a schema's files: those that were named, and all that they import.

use std::collections::HashSet;

use prost::Message;
use prost_reflect::DescriptorPool;

use super::ReadFile;
use super::files::{File, FileSet};
use super::parser::parse;

const GOOGLE: &str = "google/protobuf/";

/// Columns and JSON rely on these files' types, which never change. For Google's others, a copy that is found wins.
pub(super) const WELL_KNOWN_FILES: [&str; 7] = [
    "google/protobuf/any.proto",
    "google/protobuf/duration.proto",
    "google/protobuf/empty.proto",
    "google/protobuf/field_mask.proto",
    "google/protobuf/struct.proto",
    "google/protobuf/timestamp.proto",
    "google/protobuf/wrappers.proto",
];

/// One of Google's files, by the name that imports give it.
pub(super) fn built_in(name: &str) -> Option<File> {
    let file = name.starts_with(GOOGLE).then(|| DescriptorPool::global().get_file_by_name(name))??;
    File::decode(file.file_descriptor_proto().encode_to_vec().as_slice()).ok()
}

pub(super) fn source(path: &str, bytes: &[u8]) -> Result<File, String> {
    // Other encodings can only matter in comments, which protoc doesn't check either.
    let (source, _, _) = encoding_rs::UTF_8.decode(bytes);
    parse(path, &if source.contains('\n') { source } else { source.replace('\r', "\n").into() })
}

/// A descriptor set's files, after those of Google's that it lacks.
pub(super) fn completed(FileSet { mut files }: FileSet) -> Result<Vec<File>, String> {
    // Sets that were joined end to end repeat the imports that they share.
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.encode_to_vec()));
    let mut gathering = Gathering::default();
    gathering.names.extend(files.iter().map(|file| file.name.clone()));
    for import in files.iter().flat_map(|file| &file.imports) {
        if !gathering.names.contains(import) {
            let lacking = || format!("it lacks the import {import} (protoc needs --include_imports)");
            gathering.add(built_in(import).ok_or_else(lacking)?, &[], &|_| Ok(None))?;
        }
    }
    Ok(gathering.files.into_iter().chain(files).collect())
}

type Read<'a> = &'a dyn Fn(&str) -> Result<Option<Vec<u8>>, String>;

/// A source is named by its path, so that one which is imported under two names is there once.
#[derive(Default)]
pub(super) struct Gathering {
    /// Each after its imports.
    pub files: Vec<File>,
    names: HashSet<String>,
}

impl Gathering {
    /// Imports are looked for under `include`, then under the nearest folder that has all the rest of the file's
    /// imports, and then under the file's folder and each folder above it.
    pub fn add_named(&mut self, file: File, include: &[String], read: &ReadFile) -> Result<(), String> {
        let mut roots: Vec<_> = include.iter().map(|root| root.trim_end_matches('/').to_owned()).collect();
        let folders: Vec<_> = file.name.rmatch_indices('/').map(|(slash, _)| file.name[..slash].to_owned()).collect();
        let has = |root: &String, import: &String| {
            let path = format!("{root}/{import}");
            self.names.contains(&path) || matches!(read(&path), Ok(Some(_)))
        };
        let sought = |import: &&String| !import.starts_with(GOOGLE) && !roots.iter().any(|root| has(root, import));
        let sought: Vec<_> = file.imports.iter().filter(sought).collect();
        let implied = folders.iter().find(|folder| sought.iter().all(|import| has(folder, import))).cloned();
        roots.extend(implied.into_iter().chain(folders));
        self.add(file, &roots, read.as_ref())
    }

    fn add(&mut self, file: File, roots: &[String], read: Read) -> Result<(), String> {
        // Each with the number of its imports that have been added.
        let mut open = Vec::from_iter(self.names.insert(file.name.clone()).then_some((file, 0)));
        while let Some((mut file, done)) = open.pop() {
            let Some(import) = file.imports.get_mut(done) else {
                self.files.push(file);
                continue;
            };
            let new =
                self.find(import, roots, read).map_err(|cause| format!("in an import of {}: {cause}", file.name))?;
            open.push((file, done + 1));
            open.extend(new.filter(|new| self.names.insert(new.name.clone())).map(|new| (new, 0)));
        }
        Ok(())
    }

    /// Renames `import` as its file is named. Gives the file, unless it is known.
    fn find(&self, import: &mut String, roots: &[String], read: Read) -> Result<Option<File>, String> {
        if self.names.contains(import) {
            return Ok(None);
        }
        let is_googles = import.starts_with(GOOGLE);
        let roots = if WELL_KNOWN_FILES.contains(&import.as_str()) { &[] } else { roots };
        for path in roots.iter().map(|root| format!("{root}/{import}")) {
            if self.names.contains(&path) {
                *import = path;
                return Ok(None);
            }
            if let Some(bytes) = read(&path)? {
                let file = source(&path, &bytes)?;
                // Under two roots, it would define its types twice.
                if !is_googles {
                    *import = path;
                }
                return Ok(Some(File { name: import.clone(), ..file }));
            }
        }
        // Those of Google's that are not built in declare options for its code generators.
        let empty = || is_googles.then(|| File { name: import.clone(), ..File::default() });
        let file = built_in(import).or_else(empty);
        file.map(Some).ok_or_else(|| format!("'{import}' was not found; set 'proto.include' to the import roots"))
    }
}
