//! Frame Streams, as dnstap writes it: records after big-endian lengths, between control frames that follow a length of 0.

use super::{Framer, Step, Window};
use crate::codec::{Input, Stop};
use crate::{Damage, Options, within_limit};

const START: u32 = 2;
const STOP: u32 = 3;
/// A capture of a socket also has ACCEPT, READY and FINISH.
const CONTROL_TYPES: std::ops::RangeInclusive<u32> = 1..=5;
/// As in libfstrm.
const CONTROL_SIZES: std::ops::RangeInclusive<u32> = 4..=512;

pub(super) struct FrameStreams {
    max_size: usize,
    is_started: bool,
}

impl FrameStreams {
    pub fn new(options: &Options) -> Self {
        Self { max_size: options.max_size, is_started: false }
    }

    /// The size of the frame's record, which ends it; `None` for a control frame.
    fn read_frame(&mut self, input: &mut Input) -> Result<Option<usize>, Stop> {
        let length = input.be32()?;
        if length > 0 {
            if !self.is_started {
                return Err("a record comes before any START frame of Frame Streams".into());
            }
            return Ok(Some(input.take(within_limit("a record", length.into(), self.max_size)?)?.len()));
        }
        let (size, kind) = (input.be32()?, input.be32()?);
        if !CONTROL_SIZES.contains(&size) || !CONTROL_TYPES.contains(&kind) {
            return Err("a control frame of Frame Streams is malformed".into());
        }
        input.take(size as usize - 4)?;
        self.is_started = kind == START || (self.is_started && kind != STOP);
        Ok(None)
    }
}

impl Framer for FrameStreams {
    fn scan(&mut self, window: &mut Window) -> Step {
        while !window.is_full() {
            let mut input = Input { bytes: window.rest(), last: window.ended };
            let frame = self.read_frame(&mut input);
            let size = window.rest().len() - input.bytes.len();
            match frame {
                Ok(Some(record)) => window.take_frame(size, size - record..size),
                Ok(None) => window.at += size,
                Err(Stop::Short) => return window.incomplete(None, input.bytes),
                Err(Stop::Corrupt(reason) | Stop::BadChunk { reason, .. }) => {
                    return Step::Damage(Damage::fatal(window.position(), reason, &[]));
                }
            }
        }
        Step::Full
    }

    fn start_at(&mut self, _position: u64) -> bool {
        self.is_started = true;
        true
    }
}
