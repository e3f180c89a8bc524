//! Records that follow their lengths, with nothing to mark or check them.

use std::hint::select_unpredictable;
use std::marker::PhantomData;
use std::ops::Range;

use super::{Framer, Framing, Step, Window, ZERO_TAIL};
use crate::block::Span;
use crate::wire::{self, WireError};
use crate::{Damage, HEAD_SIZE, Options, sniff, within_limit};

const ALLOW_ZEROS: &str = "if they really are empty records, set the table property 'framing.allow.zeros'='true'";

/// A way to write a record's length before it. An error says why no bytes that follow could make a length.
pub(super) trait Prefix: Send {
    /// The size of an empty record's prefix, all of which is zeros.
    const EMPTY: usize;

    /// The prefix's size and the length that it gives; `None` if it is incomplete.
    fn read(bytes: &[u8]) -> Result<Option<(usize, u64)>, &'static str>;
}

pub(super) struct Be32;
pub(super) struct Le32;
pub(super) struct Varint;
pub(super) struct Grpc;

impl Prefix for Be32 {
    const EMPTY: usize = 4;

    fn read(bytes: &[u8]) -> Result<Option<(usize, u64)>, &'static str> {
        Ok(bytes.first_chunk().map(|word| (4, u32::from_be_bytes(*word).into())))
    }
}

impl Prefix for Le32 {
    const EMPTY: usize = 4;

    fn read(bytes: &[u8]) -> Result<Option<(usize, u64)>, &'static str> {
        Ok(bytes.first_chunk().map(|word| (4, u32::from_le_bytes(*word).into())))
    }
}

impl Prefix for Varint {
    const EMPTY: usize = 1;

    fn read(bytes: &[u8]) -> Result<Option<(usize, u64)>, &'static str> {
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

impl Prefix for Grpc {
    const EMPTY: usize = 5;

    fn read(bytes: &[u8]) -> Result<Option<(usize, u64)>, &'static str> {
        match bytes.split_first() {
            None => Ok(None),
            Some((0, rest)) => Ok(Be32::read(rest)?.map(|(_, length)| (5, length))),
            Some((1, _)) => Err("a gRPC frame is compressed, by a codec that the file does not name"),
            Some(_) => Err("a gRPC frame's flag is neither 0 nor 1"),
        }
    }
}

pub(super) struct Prefixed<P> {
    max_size: usize,
    allow_zeros: bool,
    /// The start has yet to be checked for a four- or five-byte prefix misread as empty varint records.
    check_start: bool,
    /// Where empty records lie that are held back until it is known that they are not a tail of zeros.
    held: Range<u64>,
    /// Zeros at the end of the last record that was not empty.
    zeros_before: usize,
    prefix: PhantomData<P>,
}

impl<P: Prefix> Prefixed<P> {
    pub fn new(options: &Options) -> Self {
        let Options { max_size, allow_zeros, .. } = *options;
        let check_start = P::EMPTY == 1 && !allow_zeros;
        Self { max_size, allow_zeros, check_start, held: 0..0, zeros_before: 0, prefix: PhantomData }
    }

    fn check_start(&mut self, window: &Window) -> Option<Step> {
        let whole = window.ended && window.rest().len() <= HEAD_SIZE;
        let head = &window.rest()[..window.rest().len().min(HEAD_SIZE)];
        if window.position() == 0 && head.first().is_none_or(|byte| *byte == 0) {
            if !whole && !window.broken && window.rest().len() <= HEAD_SIZE {
                return Some(Step::Starved);
            }
            if let Some(other) = [Framing::Be32, Framing::Grpc].iter().find(|f| sniff::fit(f, head, whole).is_likely())
            {
                let reason = format!("the file opens with zeros and fits framing {}; {ALLOW_ZEROS}", other.name());
                return Some(Step::Damage(Damage::fatal(0, reason, &[])));
            }
        }
        self.check_start = false;
        None
    }

    /// The usual case: whole records that are not empty.
    fn take_records(&mut self, window: &mut Window) {
        let mut last: Option<&[u8]> = None;
        // Each length waits for the one before, so what that takes is kept in registers.
        let (bytes, mut at, mut spans) = (window.bytes, window.at, std::mem::take(&mut window.found.spans));
        while spans.len() < window.found.max_records
            && let Ok(Some((prefix, length))) = P::read(&bytes[at..])
            && length.wrapping_sub(1) < self.max_size as u64
            && let (start, end) = (at + prefix, at + prefix + length as usize)
            && let Some(payload) = bytes.get(start..end)
        {
            spans.push(Span { start, end, position: window.start + at as u64, row: 0 });
            (last, at) = (Some(payload), end);
            // This fetches later lengths into the nearest cache.
            if let Some(ahead) = bytes.get(at + 1024..).and_then(<[u8]>::first_chunk::<256>) {
                std::hint::black_box(ahead[0] ^ ahead[64] ^ ahead[128] ^ ahead[192]);
            }
        }
        (window.at, window.found.spans) = (at, spans);
        if let Some(payload) = last {
            self.zeros_before = payload.iter().rev().take(ZERO_TAIL).take_while(|byte| **byte == 0).count();
        }
    }

    /// Holds back the empty records at `window.at`, and releases them once something else follows.
    fn pass_zeros(&mut self, window: &mut Window) -> Option<Step> {
        let zeros = window.rest().iter().take_while(|byte| **byte == 0).count();
        let to_the_end = zeros == window.rest().len();
        if self.held.is_empty() {
            self.held.start = window.position();
        }
        window.at += zeros - zeros % P::EMPTY;
        self.held.end = window.position();
        if to_the_end && !window.ended && !window.broken {
            return Some(Step::Starved);
        }
        let tail = self.held.end - self.held.start + (zeros % P::EMPTY) as u64;
        if to_the_end
            && !self.allow_zeros
            && !self.held.is_empty()
            && tail + self.zeros_before as u64 >= ZERO_TAIL as u64
        {
            let reason = format!("the file ends in {tail} zero bytes, as after a writer's crash; {ALLOW_ZEROS}");
            return Some(Step::Damage(Damage::fatal(self.held.start, reason, &[])));
        }
        while !self.held.is_empty() {
            if window.is_full() {
                return Some(Step::Full);
            }
            window.found.spans.push(Span { start: 0, end: 0, position: self.held.start, row: 0 });
            self.held.start += P::EMPTY as u64;
        }
        None
    }
}

impl<P: Prefix> Framer for Prefixed<P> {
    fn scan(&mut self, window: &mut Window) -> Step {
        if self.check_start
            && let Some(step) = self.check_start(window)
        {
            return step;
        }
        loop {
            if let Some(step) = self.pass_zeros(window) {
                return step;
            }
            self.take_records(window);
            if window.is_full() {
                return Step::Full;
            }
            let position = window.position();
            let reason = match P::read(window.rest()) {
                Ok(None) => return window.incomplete(None, &[]),
                Ok(Some((prefix, 0))) if prefix == P::EMPTY => continue,
                Ok(Some((prefix, length))) => match within_limit("a record", length, self.max_size) {
                    Ok(0) => {
                        window.take_frame(prefix, prefix..prefix);
                        continue;
                    }
                    Ok(size) => return window.incomplete(Some(size), &window.rest()[prefix..]),
                    Err(reason) => reason,
                },
                Err(reason) => reason.to_owned(),
            };
            return Step::Damage(Damage::fatal(position, reason, &[]));
        }
    }
}
