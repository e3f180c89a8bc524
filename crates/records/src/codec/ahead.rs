//! Lets several threads decompress one snappy file, whose chunks are independent though its records are not.
//!
//! [`Runs`] cuts the file between chunks. Any thread can unpack a run, and offers it to the file's one reader in its turn.
//! The reader takes that in place of its own work. It still decodes whatever is odd or damaged itself, so what it finds
//! is the same either way.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::hadoop::{Blocks, Chunks};
use super::snappy::{JAVA_MAGIC, Java, TOGETHER};
use super::{Codec, Decoder, Input, decode_with, detect};
use crate::buffer::Buffer;
use crate::{HEAD_SIZE, Options, wire};

const JAVA_HEADER: usize = 16;
/// A run ends after a whole number of the groups of chunks that are decoded together, once it has this many plain bytes.
const RUN_SIZE: usize = 512 << 10;
/// A file is left to its reader from where a run would need more.
const LARGEST_RUN: usize = 4 << 20;
/// Room for the start of a record that began in the run before.
const CARRIED: usize = 16 << 10;
const READ_SIZE: usize = 128 << 10;

pub struct Runs {
    codec: Codec,
    max_size: usize,
    /// Bytes that have been read and are in no run yet, and where they start.
    rest: Buffer,
    offset: u64,
}

pub struct Run {
    codec: Codec,
    stored: Range<u64>,
    bytes: Buffer,
    max_size: usize,
}

pub struct Unpacked {
    pub(crate) codec: Codec,
    pub(crate) stored: Range<u64>,
    /// `None` if the reader has to decode it.
    pub(crate) plain: Option<Buffer>,
}

/// The runs that wait for a reader. Until it is closed, the reader pauses when it has used them all.
#[derive(Clone, Default)]
pub struct Offers(Arc<Mutex<Waiting>>);

#[derive(Default)]
pub(crate) struct Waiting {
    pub runs: VecDeque<Unpacked>,
    pub is_closed: bool,
}

impl Offers {
    /// Runs must come in their order.
    pub fn add(&self, run: Unpacked) {
        self.waiting().runs.push_back(run);
    }

    pub fn close(&self) {
        self.waiting().is_closed = true;
    }

    pub(crate) fn waiting(&self) -> MutexGuard<'_, Waiting> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Runs {
    /// `head` is the file's first [`HEAD_SIZE`] bytes. `None` unless it has more, in a codec that can be cut.
    pub fn new(name: &str, options: &Options, head: &[u8], offers: &Offers) -> Option<Self> {
        let codec = options.codec.or_else(|| detect(name, head, false, options).ok());
        let codec = codec.filter(|_| head.len() == HEAD_SIZE)?;
        let header = match codec {
            Codec::SnappyJava => JAVA_HEADER,
            Codec::HadoopSnappy => 0,
            _ => return None,
        };
        offers.add(Unpacked { codec, stored: 0..header as u64, plain: None });
        Some(Self { codec, max_size: options.max_size, rest: head[header..].into(), offset: header as u64 })
    }

    /// `read` is as for a reader. `None` at the file's end, or at anything odd.
    pub fn next<E>(&mut self, mut read: impl FnMut(u64, &mut [u8]) -> Result<usize, E>) -> Result<Option<Run>, E> {
        let (mut size, mut plain, mut count) = (0, 0, 0);
        while plain < RUN_SIZE || count % TOGETHER != 0 {
            if let Some((stored, more)) = self.unit(&self.rest[size..]).filter(|(_, more)| plain + more <= LARGEST_RUN)
            {
                (size, plain, count) = (size + stored, plain + more, count + 1);
            } else if self.rest.len() < LARGEST_RUN
                && let added @ 1.. = read(self.offset + self.rest.len() as u64, self.rest.room(READ_SIZE))?
            {
                self.rest.commit(added.min(READ_SIZE));
            } else {
                break;
            }
        }
        let later = Buffer::from(&self.rest[size..]);
        let (bytes, stored) = (std::mem::replace(&mut self.rest, later), self.offset..self.offset + size as u64);
        self.offset = stored.end;
        Ok((size > 0).then_some(Run { codec: self.codec, stored, bytes, max_size: self.max_size }))
    }

    /// The stored and plain sizes of the whole chunk or Hadoop block that opens `bytes`.
    fn unit(&self, bytes: &[u8]) -> Option<(usize, usize)> {
        let mut input = Input { bytes, last: false };
        if self.codec == Codec::SnappyJava && bytes.starts_with(JAVA_MAGIC) {
            return input.take(JAVA_HEADER).ok().map(|header| (header.len(), 0));
        }
        let owed = if self.codec == Codec::HadoopSnappy { input.be32().ok().filter(|size| *size > 0)? } else { 0 };
        let mut plain = 0;
        loop {
            let stored = input.be32().ok()?;
            plain += u64::from(u32::try_from(wire::varint(&mut input.take(stored as usize).ok()?).ok()?).ok()?);
            if plain >= owed.into() {
                return Some((input.since(bytes).len(), usize::try_from(plain).ok()?));
            }
        }
    }
}

impl Run {
    pub fn unpack(self) -> Unpacked {
        let (bytes, mut plain) =
            (&self.bytes[..(self.stored.end - self.stored.start) as usize], Buffer::after(CARRIED));
        let (mut java, mut hadoop) = (Java::STARTED, Blocks::new(Chunks::Snappy));
        let decoder: &mut dyn Decoder = if self.codec == Codec::SnappyJava { &mut java } else { &mut hadoop };
        let is_sound = decode_with(decoder, Input { bytes, last: true }, usize::MAX, self.max_size, &mut plain).is_ok();
        Unpacked { codec: self.codec, stored: self.stored, plain: is_sound.then_some(plain) }
    }
}
