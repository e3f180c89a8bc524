//! Snappy blocks, alone and in the two streams that announce themselves.

use super::snappy_block::{self, Element, Job};
use super::{Decoder, Input, Output, Stop, verify};
use crate::{masked_crc32c, wire};

pub(super) const JAVA_MAGIC: &[u8; 8] = b"\x82SNAPPY\0";
pub(super) const FRAMED_MAGIC: &[u8; 10] = b"\xFF\x06\0\0sNaPpY";

/// The best that snappy can do is 64 bytes from 3.
const MAX_RATIO: u64 = 22;

/// Up to this many blocks are decoded together, and no more once they reach this size, so as to stay in the cache.
pub(super) const TOGETHER: usize = 4;
const TOGETHER_SIZE: usize = 768 << 10;

/// The size that a block declares, if it could expand to that.
pub(super) fn plain_size(block: &[u8], output: &Output) -> Result<usize, Stop> {
    match wire::varint(&mut &*block) {
        Ok(size) if size <= block.len() as u64 * MAX_RATIO => output.limit(size),
        _ => Err("a chunk declares an impossible size".into()),
    }
}

pub(super) fn decode_block(block: &[u8], plain: &mut [u8]) -> Result<(), String> {
    let decoded = Job::new(block, plain).and_then(|job| snappy_block::decode(&mut [job]));
    decoded.ok_or_else(|| "a chunk does not decompress".into())
}

/// Decodes one block that stands alone, such as a Parquet page.
pub fn snappy_block(block: &[u8]) -> Result<Vec<u8>, String> {
    let size = wire::varint(&mut &*block).ok().filter(|size| *size <= block.len() as u64 * MAX_RATIO);
    let mut plain = vec![0; size.ok_or("a chunk declares an impossible size")? as usize];
    decode_block(block, &mut plain).map(|()| plain)
}

/// A stream of independent blocks.
pub(super) trait Chunked: Copy {
    /// Takes the next block, and any header before it. An error is left for [`Decoder::step`] to meet and explain.
    fn next_block<'a>(&mut self, input: &mut Input<'a>, output: &Output) -> Result<&'a [u8], Stop>;

    /// Decodes the next few blocks together, which is quicker, if they are all sound. Returns whether it did.
    fn decode_several(&mut self, input: &mut Input, output: &mut Output) -> Result<bool, Stop> {
        let (mut state, mut rest) = (*self, *input);
        let (mut blocks, mut total) = (Vec::new(), 0);
        while blocks.len() < TOGETHER && total < TOGETHER_SIZE && *output.unwanted == 0 {
            let (mut next_state, mut next_rest) = (state, rest);
            match next_state
                .next_block(&mut next_rest, output)
                .and_then(|block| Ok((block, plain_size(block, output)?)))
            {
                Ok((block, size)) => {
                    blocks.push((block, size));
                    (state, rest, total) = (next_state, next_rest, total + size);
                }
                Err(Stop::Short) if output.may_wait && input.bytes.len() < TOGETHER_SIZE => return Err(Stop::Short),
                Err(_) => break,
            }
        }
        if blocks.len() < 2 {
            return Ok(false);
        }
        let mut room = output.buffer.room(total);
        let jobs = blocks.into_iter().map(|(block, size)| Job::new(block, room.split_off_mut(..size)?));
        let decoded = jobs.collect::<Option<Vec<_>>>().and_then(|mut jobs| snappy_block::decode(&mut jobs)).is_some();
        if decoded {
            output.buffer.commit(total);
            (*self, *input) = (state, rest);
        }
        Ok(decoded)
    }
}

/// Whether `head` is a raw block, or if it is not `whole`, the start of one.
pub(super) fn is_raw(mut head: &[u8], whole: bool) -> bool {
    let Ok(size) = wire::varint(&mut head) else { return false };
    let mut produced = 0;
    while !head.is_empty() {
        let Some(Element { length, distance }) = snappy_block::element(&mut head) else { return !whole };
        if produced + length as u64 > size
            || distance.is_some_and(|distance| distance == 0 || distance as u64 > produced)
        {
            return false;
        }
        if distance.is_none() && head.split_off(..length).is_none() {
            return !whole;
        }
        produced += length as u64;
    }
    size > 0 && whole == (produced == size)
}

/// A file that is one block.
pub(super) struct Raw;

impl Decoder for Raw {
    fn step(&mut self, input: &mut Input, output: &mut Output) -> Result<(), Stop> {
        output.limit(input.bytes.len() as u64)?;
        if !input.last {
            return Err(Stop::Short);
        }
        let block = input.take(input.bytes.len())?;
        output.chunk(plain_size(block, output)?, |plain| decode_block(block, plain))
    }

    fn may_end(&self) -> Result<(), Stop> {
        Ok(())
    }
}

/// What snappy-java's `SnappyOutputStream` writes: a header, then blocks, each after its size.
#[derive(Default, Clone, Copy)]
pub(super) struct Java {
    started: bool,
}

impl Java {
    /// For what follows a stream's header.
    pub const STARTED: Self = Self { started: true };
}

impl Chunked for Java {
    fn next_block<'a>(&mut self, input: &mut Input<'a>, output: &Output) -> Result<&'a [u8], Stop> {
        let stored = output.limit(input.be32()?)?;
        input.take(stored)
    }
}

impl Decoder for Java {
    fn step(&mut self, input: &mut Input, output: &mut Output) -> Result<(), Stop> {
        // No size is this large, so it opens the header of an appended stream.
        if !self.started || input.bytes.starts_with(&JAVA_MAGIC[..4]) {
            if !input.take(16)?.starts_with(JAVA_MAGIC) {
                return Err("its header is missing".into());
            }
            self.started = true;
            return Ok(());
        }
        if self.decode_several(input, output)? {
            return Ok(());
        }
        let block = self.next_block(input, output)?;
        output.chunk(plain_size(block, output)?, |plain| decode_block(block, plain))
    }

    fn may_end(&self) -> Result<(), Stop> {
        Ok(())
    }
}

/// Snappy's own framing format, which has checksums.
#[derive(Default)]
pub(super) struct Framed {
    started: bool,
}

impl Decoder for Framed {
    fn step(&mut self, input: &mut Input, output: &mut Output) -> Result<(), Stop> {
        let [kind, low, middle, high] = input.array()?;
        if !self.started && kind != 0xFF {
            return Err("its header is missing".into());
        }
        let body = input.take(u32::from_le_bytes([low, middle, high, 0]) as usize)?;
        self.started = true;
        let (checksum, data) = match (kind, body.split_first_chunk()) {
            (0xFF, _) if body == &FRAMED_MAGIC[4..] => return Ok(()),
            (0x80..=0xFE, _) => return Ok(()),
            (0 | 1, Some((checksum, data))) => (u32::from_le_bytes(*checksum), data),
            _ => return Err("a chunk is of an unknown kind".into()),
        };
        let size = if kind == 0 { plain_size(data, output)? } else { data.len() };
        output.chunk(size, |plain| {
            match kind {
                0 => decode_block(data, plain)?,
                _ => plain.copy_from_slice(data),
            }
            verify("a chunk", checksum, masked_crc32c(plain))
        })
    }

    fn may_end(&self) -> Result<(), Stop> {
        Ok(())
    }
}
