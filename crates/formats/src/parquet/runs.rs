//! Parquet's mix of repeated and bit-packed runs, in which it keeps dictionary keys and the marks of NULLs.

use arrow::array::BooleanBufferBuilder;
use osmia_records::cpu::with_wide_vectors;
use osmia_records::wire;

use crate::columnar::Cause;

/// Eight values are unpacked from a window of this many bytes, whatever their width.
const WINDOW: usize = 40;
const TOO_FEW: &str = "a page holds fewer values than it declares";

pub(super) struct Runs {
    /// With [`WINDOW`] zeros after them.
    bytes: Vec<u8>,
    /// Bits in a value.
    width: usize,
    /// Where the next run starts.
    next: usize,
    run: Run,
    /// Values of the current run that are yet to be read.
    left: usize,
}

#[derive(Clone, Copy)]
enum Run {
    Repeated(u32),
    /// From this bit on.
    Packed(usize),
}

impl Runs {
    pub fn new(bytes: &[u8], width: u8) -> Result<Self, Cause> {
        if width > 32 {
            return Err("a page's keys are wider than 32 bits".into());
        }
        Ok(Self { bytes: [bytes, &[0; WINDOW]].concat(), width: width.into(), next: 0, run: Run::Repeated(0), left: 0 })
    }

    /// Gives `use_run` the next `count` values, a run at a time, with their number and all the bytes.
    #[inline(always)]
    fn take(&mut self, mut count: usize, mut use_run: impl FnMut(Run, usize, &[u8])) -> Result<(), Cause> {
        while count > 0 {
            if self.left == 0 {
                self.start_run()?;
            }
            let taken = count.min(self.left);
            use_run(self.run, taken, &self.bytes);
            if let Run::Packed(bit) = &mut self.run {
                *bit += taken * self.width;
            }
            (self.left, count) = (self.left - taken, count - taken);
        }
        Ok(())
    }

    #[inline(always)]
    fn start_run(&mut self) -> Result<(), Cause> {
        let end = self.bytes.len() - WINDOW;
        let mut rest = self.bytes.get(self.next..end).ok_or(TOO_FEW)?;
        let header = wire::varint(&mut rest).ok().and_then(|header| u32::try_from(header).ok()).ok_or(TOO_FEW)?;
        let (start, count) = (end - rest.len(), header as usize >> 1);
        if header & 1 == 0 {
            let value = rest.get(..self.width.div_ceil(8)).ok_or(TOO_FEW)?;
            self.run = Run::Repeated(value.iter().rev().fold(0, |value, byte| value << 8 | u32::from(*byte)));
            (self.left, self.next) = (count, start + value.len());
        } else {
            // Some writers leave out the padding of the last run.
            let size = (count * self.width).min(rest.len());
            (self.run, self.next) = (Run::Packed(start * 8), start + size);
            self.left = (size * 8).checked_div(self.width).unwrap_or(count * 8);
        }
        Ok(())
    }

    pub fn skip(&mut self, count: usize) -> Result<(), Cause> {
        self.take(count, |_, _, _| {})
    }

    /// The values must be one bit wide.
    pub fn bits(&mut self, count: usize) -> Result<BooleanBufferBuilder, Cause> {
        let mut bits = BooleanBufferBuilder::new(count);
        self.take(count, |run, taken, bytes| match run {
            Run::Repeated(value) => bits.append_n(taken, value != 0),
            Run::Packed(bit) => bits.append_packed_range(bit..bit + taken, bytes),
        })?;
        Ok(bits)
    }

    pub fn values(&mut self, count: usize) -> Result<Vec<u32>, Cause> {
        let (mut values, width, mut filled) = (vec![0; count], self.width, 0);
        self.take(count, |run, taken, bytes| {
            let room = &mut values[filled..filled + taken];
            filled += taken;
            match run {
                Run::Repeated(value) => room.fill(value),
                Run::Packed(bit) => unpack(bytes, bit, width, room),
            }
        })?;
        Ok(values)
    }

    /// Of the next `count` values, those at `places`, which are in order.
    pub fn values_at(&mut self, count: usize, places: &[u32]) -> Result<Vec<u32>, Cause> {
        if places.len() > count / 6 {
            let all = self.values(count)?;
            return Ok(places.iter().map(|place| all[*place as usize]).collect());
        }
        let (mut values, width, mut first) = (Vec::with_capacity(places.len()), self.width, 0);
        self.take(count, |run, taken, bytes| {
            while let Some(place) =
                places.get(values.len()).map(|place| *place as usize - first).filter(|at| *at < taken)
            {
                values.push(match run {
                    Run::Repeated(value) => value,
                    Run::Packed(bit) => value_at(bytes, bit + place * width, width),
                });
            }
            first += taken;
        })?;
        Ok(values)
    }
}

#[inline(always)]
fn value_at(bytes: &[u8], bit: usize, width: usize) -> u32 {
    let word = bytes[bit / 8..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
    (word >> (bit % 8) & ((1 << width) - 1)) as u32
}

fn unpack(bytes: &[u8], mut bit: usize, width: usize, mut values: &mut [u32]) {
    while !bit.is_multiple_of(8)
        && let Some(value) = values.split_off_first_mut()
    {
        (*value, bit) = (value_at(bytes, bit, width), bit + width);
    }
    let (eights, rest) = values.as_chunks_mut::<8>();
    macro_rules! by_width {
        ($($width:literal)*) => {
            match width {
                $($width => unpack_eights::<$width>(&bytes[bit / 8..], eights),)*
                _ => {}
            }
        };
    }
    by_width!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32);
    bit += eights.len() * 8 * width;
    rest.iter_mut().enumerate().for_each(|(index, value)| *value = value_at(bytes, bit + index * width, width));
}

/// With a constant width, every offset and shift is one too.
fn unpack_eights<const WIDTH: usize>(bytes: &[u8], eights: &mut [[u32; 8]]) {
    with_wide_vectors(
        #[inline(always)]
        || {
            for (index, eight) in eights.iter_mut().enumerate() {
                if let Some(window) = bytes[index * WIDTH..].first_chunk::<WINDOW>() {
                    *eight = std::array::from_fn(|value| value_at(window, value * WIDTH, WIDTH));
                }
            }
        },
    );
}
