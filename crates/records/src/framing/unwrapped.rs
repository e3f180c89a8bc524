//! Takes the header off each record of another framer, and decompresses it.

use super::prefixes::GRPC_PREFIX;
use super::{Found, Framer, Framing, Step, Window};
use crate::block::Span;
use crate::buffer::Buffer;
use crate::codec::decompress;
use crate::reader::BLOCK_SIZE;
use crate::{Damage, Header, Options};

pub(super) struct Unwrapped {
    inner: Box<dyn Framer>,
    /// One record at a time, so that damage in it comes in its turn.
    found: Found,
    /// What the inner framer met after that record.
    pending: Option<Step>,
    plain: Buffer,
    options: Options,
}

impl Unwrapped {
    pub fn new(inner: Box<dyn Framer>, options: &Options) -> Self {
        Self { inner, found: Found::up_to(1), pending: None, plain: Buffer::default(), options: options.clone() }
    }

    fn unwrap(&mut self, span: Span, window: &mut Window) -> Result<(), Damage> {
        let data = self.found.decoded.as_deref().unwrap_or(window.bytes);
        let stored = &data[span.start..span.end];
        let damage = |reason: &str| Damage::local(span.position, reason, stored);
        let mut record = stored;
        if self.options.extras.has_header {
            Header::take(&mut record).map_err(damage)?;
        }
        let header = &stored[..stored.len() - record.len()];
        let is_flagged = || self.options.framing != Framing::Grpc || data[span.start - GRPC_PREFIX] == 1;
        if let Some(codec) = self.options.extras.codec.filter(|_| !record.is_empty() && is_flagged()) {
            self.plain.clear();
            decompress(codec, record, self.options.max_size, &mut self.plain).map_err(|reason| damage(&reason))?;
            record = &self.plain;
        }
        let decoded = window.found.decoded.get_or_insert_default();
        decoded.extend(header);
        let start = decoded.len();
        decoded.extend(record);
        window.found.spans.push(Span { start, end: decoded.len(), header: header.len() as u32, ..span });
        Ok(())
    }
}

impl Framer for Unwrapped {
    fn scan(&mut self, window: &mut Window) -> Step {
        loop {
            if let Some(step) = self.pending.take() {
                return step;
            }
            if window.is_full() || window.found.decoded.as_ref().is_some_and(|decoded| decoded.len() >= BLOCK_SIZE) {
                return Step::Full;
            }
            self.found.decoded.iter_mut().for_each(Buffer::clear);
            let mut inner = Window { found: &mut self.found, ..*window };
            let step = self.inner.scan(&mut inner);
            window.at = inner.at;
            let Some(span) = self.found.spans.pop() else { return step };
            self.pending = Some(step).filter(|step| !matches!(step, Step::Full | Step::Starved));
            if let Err(damage) = self.unwrap(span, window) {
                return Step::Damage(damage);
            }
        }
    }

    fn resynchronise(&mut self) -> bool {
        self.inner.resynchronise()
    }

    fn start_at(&mut self, position: u64) -> bool {
        self.inner.start_at(position)
    }
}
