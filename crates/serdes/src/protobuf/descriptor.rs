//! A message type in a form that another process can use.

use std::sync::Arc;

use super::Model;
use super::schema::Pool;

/// A schema, and the message's index in it.
#[derive(Clone)]
pub struct Descriptor(pub(super) Arc<Pool>, pub(super) usize);

impl Descriptor {
    pub fn model(&self) -> Model {
        Model::new(&self.0, self.1)
    }

    /// Its name, and a descriptor set of its whole schema, since any file there may extend it.
    pub fn encode(&self) -> (String, Vec<u8>) {
        (self.0.messages[self.1].name.clone(), self.0.encode())
    }

    pub fn decode(name: &str, set: &[u8]) -> Result<Self, String> {
        let pool = Pool::decode(set).map_err(|error| format!("cannot use the compiled schema: {error}"))?;
        let message = pool.find(name).ok_or_else(|| format!("the compiled schema has no message {name}"))?;
        Ok(Self(Arc::new(pool), message))
    }
}
