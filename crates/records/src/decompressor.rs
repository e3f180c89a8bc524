//! A file's stored bytes on their way to being plain ones.

use crate::buffer::Buffer;
use crate::codec::{Codec, Decoder, Input, Offers, Output, Stop, Unpacked};

const READ_SIZE: usize = 128 << 10;
/// A cache line. Reads land at an address that equals their offset modulo this, so that the system copies whole lines.
pub(crate) const ALIGNMENT: usize = 64;

#[derive(Default)]
pub(crate) struct Decompressor {
    stored: Buffer,
    used: usize,
    /// Where in the file the next bytes to be fed lie.
    pub wanted: u64,
    pub exhausted: bool,
    /// `None` until the codec is known.
    codec: Option<Codec>,
    /// `None` for an uncompressed file, whose bytes are fed straight to the plain buffer.
    decoder: Option<Box<dyn Decoder>>,
    /// Plain bytes still to be dropped, after a seek.
    unwanted: u64,
    pub offers: Option<Offers>,
}

pub(crate) enum Decompressed {
    More,
    NeedInput,
    NeedOffer,
    End,
    Fault {
        reason: String,
        /// How many plain bytes are lost, if decoding can go on.
        lost: Option<usize>,
        is_cut_short: bool,
    },
}

impl Decompressor {
    pub fn codec(&self) -> Option<Codec> {
        self.codec
    }

    /// After a fault: how many of the last plain bytes may be wrong.
    pub fn doubted(&self) -> u64 {
        self.decoder.as_ref().map_or(0, |decoder| decoder.doubted())
    }

    /// What has been fed before the codec is set.
    pub fn head(&self) -> &[u8] {
        &self.stored
    }

    pub fn set_codec(&mut self, codec: Codec, plain: &mut Buffer) {
        self.codec = Some(codec);
        self.decoder = codec.decoder();
        if self.decoder.is_none() {
            std::mem::swap(plain, &mut self.stored);
        }
    }

    pub fn feed<E>(
        &mut self,
        plain: &mut Buffer,
        read: impl FnOnce(u64, &mut [u8]) -> Result<usize, E>,
    ) -> Result<(), E> {
        self.stored.remove_front(self.used - self.used % ALIGNMENT);
        self.used %= ALIGNMENT;
        let buffer = if self.codec == Some(Codec::None) { plain } else { &mut self.stored };
        let size = read(self.wanted, buffer.room(READ_SIZE))?.min(READ_SIZE);
        buffer.commit(size);
        self.wanted += size as u64;
        self.exhausted = size == 0;
        Ok(())
    }

    /// Drops the next `count` plain bytes, without reading or decoding them where the codec allows.
    pub fn pass_over(&mut self, count: u64) {
        match self.decoder {
            Some(_) => self.unwanted += count,
            None => self.wanted = self.wanted.saturating_add(count),
        }
    }

    /// `None` if it has to decode the next bytes itself.
    fn take_offer(&mut self, plain: &mut Buffer) -> Option<Decompressed> {
        let mut waiting = self.offers.as_ref()?.waiting();
        let at = self.wanted - (self.stored.len() - self.used) as u64;
        waiting.runs.retain(|run| run.stored.end > at);
        if waiting.runs.is_empty() {
            return (!waiting.is_closed).then_some(Decompressed::NeedOffer);
        }
        let fits = |run: &mut Unpacked| {
            run.stored.start == at && run.plain.is_some() && Some(run.codec) == self.codec && self.unwanted == 0
        };
        let run = waiting.runs.pop_front_if(fits)?;
        plain.append(run.plain?);
        self.used = self.stored.len() - self.wanted.saturating_sub(run.stored.end) as usize;
        self.wanted = self.wanted.max(run.stored.end);
        Some(Decompressed::More)
    }

    /// Appends some plain bytes.
    pub fn supply(&mut self, plain: &mut Buffer, max_size: usize) -> Decompressed {
        if let Some(supplied) = self.take_offer(plain) {
            return supplied;
        }
        let (Some(codec), Some(decoder)) = (self.codec, &mut self.decoder) else {
            return if self.exhausted { Decompressed::End } else { Decompressed::NeedInput };
        };
        let mut input = Input { bytes: &self.stored[self.used..], last: self.exhausted };
        let stored_at = self.wanted - input.bytes.len() as u64;
        let may_wait = !self.exhausted;
        let result = match decoder.may_end() {
            Ok(()) if input.last && input.bytes.is_empty() => return Decompressed::End,
            Err(stop @ Stop::Corrupt(_)) if input.last && input.bytes.is_empty() => Err(stop),
            _ => decoder
                .step(&mut input, &mut Output { buffer: plain, unwanted: &mut self.unwanted, max_size, may_wait }),
        };
        if matches!(result, Err(Stop::Short)) && !self.exhausted {
            return Decompressed::NeedInput;
        }
        self.used = self.stored.len() - input.bytes.len();
        // The plain buffer was emptied when these became unwanted, so they are at its front.
        let dropped = self.unwanted.min(plain.len() as u64);
        plain.remove_front(dropped as usize);
        self.unwanted -= dropped;
        let Err(stop) = result else { return Decompressed::More };
        let lost = if let Stop::BadChunk { lost, .. } = stop { Some(lost) } else { None };
        // After a seek into a bad chunk, the reader's position already counts the bytes before its target.
        let passed = self.unwanted.min(lost.unwrap_or(0) as u64);
        self.unwanted -= passed;
        let lost = lost.map(|lost| lost - passed as usize);
        let reason = format!("{}, at or after stored byte {stored_at}", stop.describe(codec));
        Decompressed::Fault { reason, lost, is_cut_short: matches!(stop, Stop::Short) }
    }
}
