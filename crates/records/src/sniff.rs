//! Evidence about a file's format from its first bytes.

use crate::codec::{self, Codec};
use crate::framing::{RCFILE_KEY, UTF16_MARKS};
use crate::{DEFAULT_MAX_SIZE, Fit, Framing, HEAD_SIZE, Options};

/// The container that `head` opens, as its word after STORED AS. Text can open with any of their magics, even before
/// a `\x01`, so what follows has to fit too.
pub fn container(head: &[u8]) -> Option<&'static str> {
    match head {
        [b'S', b'E', b'Q', 4..=6, rest @ ..] => {
            class_name(rest).map(|key| if key == RCFILE_KEY { "RCFILE" } else { "SEQUENCEFILE" })
        }
        [b'R', b'C', b'F', 1, 0, 0, 0, ..] => Some("RCFILE"),
        [b'R', b'C', b'F', 1, 1, codec @ ..] => class_name(codec).map(|_| "RCFILE"),
        [b'P', b'A', b'R', b'1', 0x15, 0..=6, ..] => Some("PARQUET"),
        [b'O', b'R', b'C', rest @ ..] if opens_orc_data(rest) => Some("ORC"),
        [b'O', b'b', b'j', 1, _, 0x14 | 0x16, b'a', b'v', b'r', b'o', b'.', ..] => Some("AVRO"),
        _ => None,
    }
}

/// The name of a Java class, if `bytes` opens with one after its length.
fn class_name(bytes: &[u8]) -> Option<&[u8]> {
    let (length, rest) = bytes.split_first()?;
    let name = rest.get(..usize::from(*length))?;
    let is_name = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._$".contains(byte));
    (is_name && name.contains(&b'.')).then_some(name)
}

/// The header of a compressed chunk of under 32 KB, a row index without positions or with them, or just a footer.
fn opens_orc_data(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [1..=0xFF, _, 0, ..]
            | [0, 1..=0xFF, 0, ..]
            | [0x0A, _, 0x12, _, 8, ..]
            | [0x0A, _, 0x0A, 1..=8, 0, ..]
            | [8, 3, 0x10, ..]
    )
}

/// Whether the first frames are well formed.
pub(crate) fn opens_well(options: &Options, head: &[u8], whole: bool) -> bool {
    let fit = opening(options, head, whole);
    fit.clean && (fit.good_bytes > 0 || whole)
}

/// Of the first frames, whatever the table's limits.
pub(crate) fn opening(options: &Options, head: &[u8], whole: bool) -> Fit {
    Fit::within(&Options { max_size: DEFAULT_MAX_SIZE, ..options.clone() }, head, whole, 8)
}

/// The codec that `auto` picks. `start` is any amount of the file's first bytes.
pub fn codec(name: &str, start: &[u8], whole: bool, options: &Options) -> Option<Codec> {
    codec::detect(name, &start[..start.len().min(HEAD_SIZE)], whole && start.len() <= HEAD_SIZE, options).ok()
}

/// The codec that a file's content suggests, where its suffix names another that gives nothing.
pub fn misnamed(name: &str, start: &[u8], whole: bool, options: &Options) -> Option<Codec> {
    let (named, unnamed) = (codec(name, start, whole, options)?, codec("", start, whole, options)?);
    let gives_nothing = named != unnamed && codec::decode_head(named, start, whole, 1).0.is_empty();
    let plausible = unnamed != Codec::None || options.framing.is_text() || opens_well(options, start, whole);
    (gives_nothing && plausible).then_some(unnamed)
}

/// A few of a file's first bytes, decompressed.
fn plain_start(name: &str, start: &[u8], whole: bool) -> Option<Vec<u8>> {
    let codec = codec(name, start, whole, &Options::new(Framing::Be32))?;
    let (plain, _) = codec::decode_head(codec, &start[..start.len().min(HEAD_SIZE)], false, 1);
    Some(plain.iter().take(16).copied().collect())
}

/// Whether a start that showed no whole record could be that of a very large one, as text can't.
pub fn may_open_a_large_record(name: &str, start: &[u8], whole: bool) -> bool {
    container(start).is_none()
        && plain_start(name, start, whole)
            .is_some_and(|plain| plain.is_empty() || plain.iter().any(|byte| !byte.is_ascii() || *byte == 0))
}

/// By its byte order mark, or else by a zero in each of its first characters.
pub fn is_utf16(name: &str, start: &[u8], whole: bool) -> bool {
    let plain = plain_start(name, start, whole).unwrap_or_default();
    let has_zeros_at = |side: usize| {
        plain.chunks_exact(2).all(|pair| pair[side] == 0 && matches!(pair[1 - side], 1 | b'\t'..=b'\r' | b' '..))
    };
    UTF16_MARKS.iter().any(|mark| plain.starts_with(mark)) || (plain.len() >= 8 && (has_zeros_at(0) || has_zeros_at(1)))
}
