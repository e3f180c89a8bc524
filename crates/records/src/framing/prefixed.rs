//! Records that follow their lengths, with nothing to mark or check them.

use std::marker::PhantomData;
use std::ops::Range;

use super::prefixes::{Prefix, pass_tombstone};
use super::{Framer, Framing, Step, Window, ZERO_TAIL};
use crate::block::Span;
use crate::guess::CONVINCING_RECORDS;
use crate::{Damage, Fit, HEAD_SIZE, Options, within_limit};

const ALLOW_ZEROS: &str = "if they really are empty records, set the table property 'framing.allow.zeros'='true'";

/// The framing that a file which opens with zeros seems to have, whose lengths' high bytes would pass for empty records.
pub(crate) fn wider_framing(options: &Options, head: &[u8], whole: bool) -> Option<Framing> {
    use Framing::{Be16, Be32, Be64, Grpc, U8, Varint};
    // Each comes with whether it takes several records to suspect it. Rows of NULLs can make such a pattern too, so osmia's
    // own files are taken at their word: it never writes those framings.
    let suspects: &[(Framing, bool)] = match options.framing {
        U8 => &[(Be64, false), (Be32, false), (Grpc, false), (Be16, false)],
        Be16 => &[(Be64, false), (Be32, false)],
        Varint => &[(Be64, true), (Be32, false), (Grpc, false), (Be16, true)],
        Be32 => &[(Be64, true)],
        _ => &[],
    };
    let fits = |(other, takes_several): &&(Framing, bool)| {
        let wider = Options { extras: options.extras.clone(), allow_zeros: true, ..Options::new(other.clone()) };
        let fit = Fit::of(&wider, head, whole);
        if *takes_several { !options.is_own && fit.clean && fit.records >= CONVINCING_RECORDS } else { fit.is_likely() }
    };
    suspects.iter().find(fits).map(|(other, _)| other.clone())
}

pub(super) struct Prefixed<P> {
    max_size: usize,
    options: Options,
    /// The start has yet to be checked for wider lengths.
    check_start: bool,
    /// Where empty records lie that are held back until it is known that they are not a tail of zeros.
    held: Range<u64>,
    /// Zeros at the end of the last record that was not empty.
    zeros_before: usize,
    prefix: PhantomData<P>,
}

impl<P: Prefix> Prefixed<P> {
    pub fn new(options: &Options) -> Self {
        let (max_size, check_start) = (options.max_size, !options.allow_zeros);
        Self { max_size, options: options.clone(), check_start, held: 0..0, zeros_before: 0, prefix: PhantomData }
    }

    fn check_start(&mut self, window: &Window) -> Option<Step> {
        let whole = window.ended && window.rest().len() <= HEAD_SIZE;
        let head = &window.rest()[..window.rest().len().min(HEAD_SIZE)];
        if window.position() == 0 && head.iter().take(P::EMPTY).all(|byte| *byte == 0) {
            if !whole && !window.broken && window.rest().len() <= HEAD_SIZE {
                return Some(Step::Starved);
            }
            if let Some(other) = wider_framing(&self.options, head, whole) {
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
            spans.push(Span::new(start..end, window.start + at as u64));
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
            && !self.options.allow_zeros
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
            window.found.spans.push(Span::new(0..0, self.held.start));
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
                Ok(Some((prefix, 0))) if prefix == P::EMPTY && window.rest()[0] == 0 => continue,
                Ok(Some((prefix, length))) if P::TOMBSTONE == Some(length) => {
                    match pass_tombstone(window, prefix, self.options.extras.tombstones) {
                        Some(step) => return step,
                        None => continue,
                    }
                }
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
