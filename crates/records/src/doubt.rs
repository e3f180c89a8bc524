//! A checksum that comes last can condemn records that have long been read. `skip` must not return those, so for the
//! codecs that have one it first decompresses the file to see how much of it can be trusted.

use crate::buffer::Buffer;
use crate::decompressor::{Decompressed, Decompressor};
use crate::{Codec, Damage, HEAD_SIZE, Options, sniff};

/// Where the first member or frame that proves corrupt starts in the decompressed file, and why. One that is only cut
/// short is not in doubt. `read` is as for [`Reader::next`](crate::Reader::next).
pub fn first_doubt<E>(
    name: &str,
    options: &Options,
    mut read: impl FnMut(u64, &mut [u8]) -> Result<usize, E>,
) -> Result<Option<Damage>, E> {
    let (mut source, mut plain) = (Decompressor::default(), Buffer::default());
    while source.head().len() <= HEAD_SIZE && !source.exhausted {
        source.feed(&mut plain, &mut read)?;
    }
    match options.codec.or_else(|| sniff::codec(name, source.head(), source.exhausted, options)) {
        Some(codec @ (Codec::Gzip | Codec::Deflate | Codec::Bzip2 | Codec::Zstd | Codec::Lz4Frame)) => {
            source.set_codec(codec, &mut plain)
        }
        _ => return Ok(None),
    }
    let mut position = 0;
    loop {
        let supply = source.supply(&mut plain, options.max_size);
        position += plain.len() as u64;
        plain.remove_front(plain.len());
        match supply {
            Decompressed::More => {}
            Decompressed::NeedInput => source.feed(&mut plain, &mut read)?,
            Decompressed::Fault { reason, .. } if source.doubted() > 0 => {
                let reason = format!("{reason}; none of its {} bytes from here on can be trusted", source.doubted());
                return Ok(Some(Damage::fatal(position - source.doubted(), reason, &[])));
            }
            Decompressed::End | Decompressed::NeedOffer | Decompressed::Fault { .. } => return Ok(None),
        }
    }
}
