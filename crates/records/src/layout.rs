//! A framing, and what some writers put around each record besides.

use crate::{Codec, Framing, Options};

/// They combine freely, except that a separator and tombstones need a length before each record.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Extras {
    /// It follows each frame, but the last may lack it.
    pub separator: String,
    /// A length of -1, as kcat writes for a Kafka message with no value, is passed over.
    pub tombstones: bool,
    /// Each record opens with a [`Header`](crate::Header).
    pub has_header: bool,
    /// Of each record on its own, after any header. Under gRPC, of those whose flag says so.
    pub codec: Option<Codec>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Layout {
    pub framing: Framing,
    pub extras: Extras,
}

impl From<Framing> for Layout {
    fn from(framing: Framing) -> Self {
        Self { framing, extras: Extras::default() }
    }
}

impl Layout {
    /// The table properties that say so.
    pub fn properties(&self) -> Vec<(&'static str, String)> {
        let Extras { separator, tombstones, has_header, codec } = &self.extras;
        let all = [
            ("framing", Some(self.framing.name())),
            ("framing.separator", Some(separator.as_str()).filter(|text| !text.is_empty())),
            ("framing.tombstones", tombstones.then_some("true")),
            ("record.header", has_header.then_some("confluent")),
            ("record.codec", codec.map(Codec::name)),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key, value?.to_owned()))).collect()
    }

    /// Such as `varint, framing.separator \n`.
    pub fn name(&self) -> String {
        let extras = self.properties().into_iter().skip(1);
        extras.fold(self.framing.name().to_owned(), |name, (key, value)| {
            format!("{name}, {key} {}", value.escape_default())
        })
    }

    pub fn options(&self) -> Options {
        Options { extras: self.extras.clone(), ..Options::new(self.framing.clone()) }
    }
}
