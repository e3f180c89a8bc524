//! Records that lie between a length and a separator, as goflow2 writes them.

use std::marker::PhantomData;

use super::prefixes::{Prefix, pass_tombstone};
use super::{Framer, Step, Window};
use crate::{Damage, Extras, Options, within_limit};

pub(super) struct Separated<P> {
    extras: Extras,
    max_size: usize,
    prefix: PhantomData<P>,
}

impl<P: Prefix> Separated<P> {
    pub fn new(options: &Options) -> Self {
        Self { extras: options.extras.clone(), max_size: options.max_size, prefix: PhantomData }
    }

    /// An error ends the file.
    fn take_frame(&self, window: &mut Window) -> Result<Option<Step>, String> {
        let (rest, separator) = (window.rest(), self.extras.separator.as_bytes());
        let Some((prefix, length)) = P::read(rest)? else { return Ok(Some(window.incomplete(None, &[]))) };
        let is_tombstone = P::TOMBSTONE == Some(length);
        let end = prefix + if is_tombstone { 0 } else { within_limit("a record", length, self.max_size)? };
        let size = match rest.get(end..) {
            None => return Ok(Some(window.incomplete(Some(end - prefix), &rest[prefix..]))),
            Some(after) if after.starts_with(separator) => end + separator.len(),
            Some([]) if window.ended => end,
            Some(after) if separator.starts_with(after) => {
                return Ok(Some(window.incomplete(None, &rest[prefix..end])));
            }
            Some(_) => return Err("a record is not followed by the table's 'framing.separator'".to_owned()),
        };
        if is_tombstone {
            return Ok(pass_tombstone(window, size, self.extras.tombstones));
        }
        window.take_frame(size, prefix..end);
        Ok(None)
    }
}

impl<P: Prefix> Framer for Separated<P> {
    fn scan(&mut self, window: &mut Window) -> Step {
        while !window.is_full() {
            match self.take_frame(window) {
                Ok(None) => {}
                Ok(Some(step)) => return step,
                Err(reason) => return Step::Damage(Damage::fatal(window.position(), reason, &[])),
            }
        }
        Step::Full
    }
}
