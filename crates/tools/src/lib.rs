//! `osmia inspect` and `osmia cat`: files without a table. Internal to osmia.
//!
//! [`inspect`] reads all of a folder, and says what its files are, where they are damaged and what DDL reads them.
//! [`cat`] prints protobuf records. Both detect what they are not told, only read, and need no catalog.

mod cat;
mod ddl;
mod drift;
mod inspect;
mod survey;
mod text;

pub use cat::{CatOptions, cat};
pub use inspect::inspect;

use std::sync::Arc;

use osmia_formats::protobuf::load_schema;
use osmia_formats::record::Judge;
use osmia_formats::settings::RECORD_MAX_SIZE;
use osmia_records::wire;
use osmia_serdes::protobuf::{Model, verify};
use osmia_tables::settings::Settings;
use osmia_types::Result;

/// `--proto`, `--include` and `--message`.
#[derive(Debug, Default)]
pub struct SchemaChoice {
    pub proto: Option<String>,
    pub include: Vec<String>,
    pub message: Option<String>,
}

impl SchemaChoice {
    /// The messages that the records could be.
    fn models(&self, settings: &Settings) -> Result<Vec<Arc<Model>>> {
        let Some(proto) = &self.proto else { return Ok(Vec::new()) };
        let schema = load_schema(Arc::new(settings.clone()), proto, &self.include.join(","))?;
        let models: Vec<_> = schema.models().map(Arc::new).collect();
        if self.message.is_none() && !models.is_empty() {
            return Ok(models);
        }
        Ok(vec![Arc::new(schema.message(self.message.as_deref())?)])
    }
}

/// `--hiveconf`. One of osmia's own settings that these commands would not honour is refused.
fn settings_of(hiveconf: &[(String, String)]) -> Result<Settings> {
    let mut settings = Settings::default();
    for (key, value) in hiveconf {
        settings.set(key, value)?;
    }
    let is_honoured = |key: &str| key == RECORD_MAX_SIZE || osmia_stores::is_setting(key);
    if let Some(key) = settings.values.keys().find(|key| key.starts_with("osmia.") && !is_honoured(key.as_str())) {
        return Err(format!("{key} is only for statements, not for inspect or cat").into());
    }
    Ok(settings)
}

/// Without a message type, only a record's top level can be judged.
fn judge(model: Option<Arc<Model>>) -> Judge {
    Arc::new(move |record| match &model {
        Some(model) => verify(model, record).map(drop),
        None => wire::check(record).map_err(|error| error.to_string()),
    })
}
