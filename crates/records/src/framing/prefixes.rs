//! The ways to write a record's length before it.

use std::hint::select_unpredictable;

use super::{Step, Window};
use crate::Damage;
use crate::wire::{self, WireError};

/// A prefix's size and the length that it gives; `None` if it is incomplete. An error says why no bytes that follow could
/// make a length.
type Length = Result<Option<(usize, u64)>, &'static str>;

pub(super) trait Prefix: Send + 'static {
    /// The size of an empty record's prefix, all of which is zeros.
    const EMPTY: usize;
    /// The length that stands for a Kafka tombstone.
    const TOMBSTONE: Option<u64> = None;

    fn read(bytes: &[u8]) -> Length;
}

pub(super) struct Big<const SIZE: usize>;
pub(super) struct Little<const SIZE: usize>;
pub(super) struct Varint;
pub(super) struct Grpc<const HAS_CODEC: bool>;

impl<const SIZE: usize> Prefix for Big<SIZE> {
    const EMPTY: usize = SIZE;
    const TOMBSTONE: Option<u64> = if SIZE == 4 { Some(u32::MAX as u64) } else { None };

    fn read(bytes: &[u8]) -> Length {
        let length = |bytes: &[u8; SIZE]| match *bytes.as_slice() {
            // The commonest is then one instruction.
            [a, b, c, d] => u32::from_be_bytes([a, b, c, d]).into(),
            _ => bytes.iter().fold(0, |length, byte| length << 8 | u64::from(*byte)),
        };
        Ok(bytes.first_chunk().map(|bytes| (SIZE, length(bytes))))
    }
}

impl<const SIZE: usize> Prefix for Little<SIZE> {
    const EMPTY: usize = SIZE;

    fn read(bytes: &[u8]) -> Length {
        let mut word = [0; 8];
        Ok(bytes.first_chunk::<SIZE>().map(|bytes| {
            word[..SIZE].copy_from_slice(bytes);
            (SIZE, u64::from_le_bytes(word))
        }))
    }
}

impl Prefix for Varint {
    const EMPTY: usize = 1;

    fn read(bytes: &[u8]) -> Length {
        // Lengths on both sides of 128 are common, so that one is no branch.
        if let Some(&[first, second]) = bytes.first_chunk()
            && first & second < 0x80
        {
            let high = select_unpredictable(first < 0x80, 0, u64::from(second) << 7);
            return Ok(Some((1 + usize::from(first >> 7), u64::from(first & 0x7F) | high)));
        }
        let mut rest = bytes;
        match wire::varint(&mut rest) {
            Ok(length) => Ok(Some((bytes.len() - rest.len(), length))),
            Err(WireError::Overrun) => Ok(None),
            Err(_) => Err("a record's length is not a varint"),
        }
    }
}

pub(super) const GRPC_PREFIX: usize = 5;

impl<const HAS_CODEC: bool> Prefix for Grpc<HAS_CODEC> {
    const EMPTY: usize = GRPC_PREFIX;

    fn read(bytes: &[u8]) -> Length {
        match bytes.split_first() {
            None => Ok(None),
            Some((1, _)) if !HAS_CODEC => Err("a gRPC frame is compressed, and no 'record.codec' says how"),
            Some((0 | 1, rest)) => Ok(Big::<4>::read(rest)?.map(|(_, length)| (GRPC_PREFIX, length))),
            Some(_) => Err("a gRPC frame's flag is neither 0 nor 1"),
        }
    }
}

/// Moves past a tombstone of this size. One that is not `expected` is damage, since a fill of 0xFF looks the same.
pub(super) fn pass_tombstone(window: &mut Window, size: usize, expected: bool) -> Option<Step> {
    let reason = "a record's length is -1, as a Kafka tombstone's is; 'framing.tombstones'='true' passes over those";
    let position = window.position();
    window.at += size;
    (!expected).then(|| Step::Damage(Damage::local(position, reason, &[])))
}
