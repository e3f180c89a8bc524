//! Notices empty records that a reader would take for damage. The rules are those of `framing/prefixed.rs`.

use crate::framing::{ZERO_TAIL, wider_framing};
use crate::{Framing, HEAD_SIZE, Options};

const ALLOW_ZEROS: &str = "to write and read it, set the table property 'framing.allow.zeros'='true'";

pub(super) struct Zeros {
    /// The start of a varint file, unless its first record has proved not to be empty.
    head: Option<Vec<u8>>,
    /// Zeros at the end of the last record that was not empty.
    before: usize,
    /// Bytes of empty records since then.
    tail: usize,
}

impl Zeros {
    pub fn new(framing: &Framing) -> Self {
        Self { head: (*framing == Framing::Varint).then(Vec::new), before: 0, tail: 0 }
    }

    /// `frame` is the record with its prefix.
    #[inline]
    pub fn note(&mut self, frame: &[u8], record: &[u8]) {
        if record.is_empty() {
            self.tail += frame.len();
        } else {
            self.tail = 0;
            self.before = record.iter().rev().take(ZERO_TAIL).take_while(|byte| **byte == 0).count();
        }
        self.head.take_if(|head| head.is_empty() && !record.is_empty());
        if let Some(head) = &mut self.head {
            // One byte more shows that the head is not the whole file.
            head.extend_from_slice(&frame[..frame.len().min(HEAD_SIZE + 1 - head.len())]);
        }
    }

    pub fn check(&self) -> Result<(), String> {
        if self.tail > 0 && self.tail + self.before >= ZERO_TAIL {
            return Err(format!("a file would end in empty records that look like a crash's zeros; {ALLOW_ZEROS}"));
        }
        let Some(head) = &self.head else { return Ok(()) };
        let (whole, head) = (head.len() <= HEAD_SIZE, &head[..head.len().min(HEAD_SIZE)]);
        if wider_framing(&Options { is_own: true, ..Options::new(Framing::Varint) }, head, whole).is_some() {
            return Err(format!("a file would open with empty records that look like another framing; {ALLOW_ZEROS}"));
        }
        Ok(())
    }
}
